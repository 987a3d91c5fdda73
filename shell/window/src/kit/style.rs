//! Fonts, colours and spacing.

use std::sync::Arc;

use crowfoot_render::{Colour, Font, Theme, fallback_fonts};
use egui::epaint::text::{FallbackRequest, FontInsert};
use egui::style::{ScrollStyle, Selection, WidgetVisuals};
use egui::{
    Color32, Context, FontData, FontDefinitions, FontFamily, FontId, Margin, Shadow, Stroke, Style, TextStyle, vec2,
};

const STRONG: &str = "strong";

pub fn sans(size: f32) -> FontId {
    FontId::proportional(size)
}

pub fn strong(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(STRONG.into()))
}

pub fn mono(size: f32) -> FontId {
    FontId::monospace(size)
}

pub fn colour(Colour(red, green, blue): Colour) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

pub fn theme(context: &Context) -> Theme {
    theme_for(context.theme())
}

fn theme_for(theme: egui::Theme) -> Theme {
    if theme == egui::Theme::Dark { Theme::DARK } else { Theme::LIGHT }
}

/// The theme as egui paints it.
#[derive(Clone, Copy)]
pub struct Colours {
    pub canvas: Color32,
    pub panel: Color32,
    pub card: Color32,
    pub hover: Color32,
    pub border: Color32,
    /// Between panels, and between the parts of one.
    pub hairline: Color32,
    pub text: Color32,
    pub muted: Color32,
    pub faint: Color32,
    pub accent: Color32,
    pub on_accent: Color32,
    /// Behind what is selected.
    pub wash: Color32,
    pub key: Color32,
    pub added: Color32,
    pub danger: Color32,
    pub warning: Color32,
}

pub fn colours(context: &Context) -> Colours {
    Colours::of(&theme(context))
}

impl Colours {
    fn of(theme: &Theme) -> Self {
        Self {
            canvas: colour(theme.canvas),
            panel: colour(theme.panel),
            card: colour(theme.card),
            hover: colour(theme.hover),
            border: colour(theme.border),
            hairline: colour(theme.panel.mix(theme.border, 0.6)),
            text: colour(theme.text),
            muted: colour(theme.muted),
            faint: colour(theme.faint),
            accent: colour(theme.accent),
            on_accent: colour(theme.on_accent),
            wash: colour(theme.card.mix(theme.accent, if theme.is_dark { 0.18 } else { 0.11 })),
            key: colour(theme.key),
            added: colour(theme.added),
            danger: colour(theme.dropped),
            warning: colour(theme.warning),
        }
    }
}

/// Call it before the first frame.
pub fn install(context: &Context) {
    let mut fonts = FontDefinitions::empty();
    let families = [
        (FontFamily::Proportional, Font::Sans),
        (strong(0.0).family, Font::Strong),
        (FontFamily::Monospace, Font::Mono),
    ];
    for (family, font) in families {
        fonts.font_data.insert(family.to_string(), Arc::new(FontData::from_static(font.bytes())));
        fonts.families.insert(family.clone(), vec![family.to_string()]);
    }
    context.set_fonts(fonts);
    context.add_font_provider(Arc::new(|request: &FallbackRequest<'_>| {
        let font = fallback_fonts(request.cluster).into_iter().next()?;
        Some(FontInsert::new(&font.name, FontData::from_blob(Arc::new(font.bytes), font.index), Vec::new()))
    }));
    for theme in [egui::Theme::Light, egui::Theme::Dark] {
        context.style_mut_of(theme, |style| {
            space(style);
            paint(style, &theme_for(theme));
        });
    }
    context.options_mut(|options| {
        options.fallback_theme = egui::Theme::Light;
        options.zoom_with_keyboard = false;
        // A slow frame between the press and the release must not turn a click into a drag.
        options.input_options.max_click_duration = f64::INFINITY;
        options.input_options.max_click_dist = 4.0;
        options.input_options.max_double_click_delay = 0.4;
        options.input_options.surrender_focus_on = egui::SurrenderFocusOn::Presses;
    });
}

fn space(style: &mut Style) {
    style.text_styles = [
        (TextStyle::Small, sans(11.5)),
        (TextStyle::Body, sans(13.0)),
        (TextStyle::Button, sans(13.0)),
        (TextStyle::Heading, strong(15.0)),
        (TextStyle::Monospace, mono(12.0)),
    ]
    .into();
    style.interaction.selectable_labels = false;
    style.interaction.tooltip_delay = 0.45;
    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(6.0, 6.0);
    spacing.button_padding = vec2(10.0, 5.0);
    spacing.interact_size = vec2(28.0, 28.0);
    spacing.menu_margin = Margin::same(6);
    spacing.tooltip_width = 380.0;
    spacing.extra_text_line_spacing = 2.0;
    spacing.scroll =
        ScrollStyle { bar_width: 8.0, floating_width: 4.0, foreground_color: true, ..ScrollStyle::floating() };
    spacing.scroll.active_background_opacity = 0.0;
    spacing.scroll.interact_background_opacity = 0.0;
    spacing.scroll.active_handle_opacity = 0.25;
    spacing.scroll.interact_handle_opacity = 0.45;
}

fn paint(style: &mut Style, theme: &Theme) {
    let (colours, visuals) = (Colours::of(theme), &mut style.visuals);
    let widget = |fill, border| WidgetVisuals {
        bg_fill: fill,
        weak_bg_fill: fill,
        bg_stroke: Stroke::new(1.0, border),
        corner_radius: 6.into(),
        fg_stroke: Stroke::new(1.4, colours.text),
        expansion: 0.0,
    };
    visuals.widgets.noninteractive = widget(colours.panel, colours.hairline);
    visuals.widgets.inactive = widget(colours.hover, colours.border);
    visuals.widgets.hovered = widget(colours.hover, colours.faint);
    visuals.widgets.active = widget(colours.wash, colours.accent);
    visuals.widgets.open = widget(colours.hover, colours.border);
    visuals.selection =
        Selection { bg_fill: colour(theme.card.mix(theme.accent, 0.3)), stroke: Stroke::new(1.0, colours.text) };
    visuals.weak_text_color = Some(colour(theme.muted.mix(theme.faint, 0.5)));
    visuals.hyperlink_color = colours.accent;
    visuals.extreme_bg_color = colours.card;
    visuals.faint_bg_color = colours.hover;
    visuals.warn_fg_color = colours.warning;
    visuals.error_fg_color = colours.danger;
    visuals.panel_fill = colours.panel;
    visuals.window_fill = colours.card;
    visuals.window_stroke = Stroke::new(1.0, colours.border);
    visuals.window_corner_radius = 12.into();
    visuals.menu_corner_radius = 10.into();
    let shade = Color32::from_black_alpha(if theme.is_dark { 110 } else { 26 });
    visuals.window_shadow = Shadow { offset: [0, 14], blur: 44, spread: 0, color: shade };
    visuals.popup_shadow = Shadow { offset: [0, 4], blur: 16, spread: 0, color: shade };
    visuals.text_cursor.stroke = Stroke::new(1.5, colours.accent);
    // A blinking cursor would keep an idle window drawing.
    visuals.text_cursor.blink = false;
    visuals.slider_trailing_fill = true;
}
