//! Text fields.

use std::fmt::Display;

use egui::text::{CCursor, CCursorRange};
use egui::text_edit::TextEditState;
use egui::{FontId, Frame, Id, Key, Margin, Modifiers, Response, TextEdit, Ui, Widget, vec2};

use super::{Icon, caption, colours, mono, problem, sans};

#[must_use]
pub struct Field<'a> {
    text: &'a mut String,
    label: &'a str,
    hint: &'a str,
    id: Option<Id>,
    font: FontId,
    icon: Option<Icon>,
    lines: usize,
    is_secret: bool,
    is_framed: bool,
    takes_focus: bool,
}

impl<'a> Field<'a> {
    /// The label is what a screen reader says. It is not shown.
    pub fn new(text: &'a mut String, label: &'a str) -> Self {
        Self {
            text,
            label,
            hint: "",
            id: None,
            font: sans(13.0),
            icon: None,
            lines: 1,
            is_secret: false,
            is_framed: true,
            takes_focus: false,
        }
    }

    pub fn hint(self, hint: &'a str) -> Self {
        Self { hint, ..self }
    }

    pub fn id(self, id: Id) -> Self {
        Self { id: Some(id), ..self }
    }

    pub fn font(self, font: FontId) -> Self {
        Self { font, ..self }
    }

    pub fn mono(self) -> Self {
        self.font(mono(12.0))
    }

    pub fn icon(self, icon: Icon) -> Self {
        Self { icon: Some(icon), ..self }
    }

    pub fn lines(self, lines: usize) -> Self {
        Self { lines, ..self }
    }

    pub fn secret(self) -> Self {
        Self { is_secret: true, ..self }
    }

    pub fn unframed(self) -> Self {
        Self { is_framed: false, ..self }
    }

    /// Takes the keyboard whenever nothing else has it, with its text selected.
    pub fn autofocus(self) -> Self {
        Self { takes_focus: true, ..self }
    }

    /// Shows the label above the field.
    pub fn captioned(self, ui: &mut Ui) -> Response {
        caption(ui, self.label);
        ui.add(self)
    }

    /// Gives the keyboard to the field with this id, and selects all of its text.
    pub fn focus(context: &egui::Context, id: Id) {
        context.memory_mut(|memory| memory.request_focus(id));
        let mut state = TextEditState::default();
        // The cursor is clamped to the text when the field is next shown.
        state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(0), CCursor::new(u32::MAX as usize))));
        state.store(context, id);
    }
}

impl Widget for Field<'_> {
    fn ui(self, ui: &mut Ui) -> Response {
        let (id, colours) = (self.id.unwrap_or_else(|| ui.make_persistent_id(self.label)), colours(ui));
        if self.takes_focus && ui.is_enabled() && ui.memory(|memory| memory.focused().is_none()) {
            Self::focus(ui, id);
        }
        let border = if ui.memory(|memory| memory.has_focus(id)) { colours.accent } else { colours.border };
        let margin = Margin { left: if self.icon.is_some() { 28 } else { 8 }, right: 8, top: 5, bottom: 5 };
        let frame = Frame::new().inner_margin(margin).corner_radius(6);
        let edit = if self.lines > 1 {
            TextEdit::multiline(self.text)
        } else {
            TextEdit::singleline(self.text).align(egui::Align2::LEFT_CENTER)
        };
        let edit = edit
            .id(id)
            .hint_text(egui::RichText::new(self.hint).font(self.font.clone()))
            .font(self.font)
            .password(self.is_secret)
            .frame(if self.is_framed { frame.fill(colours.card).stroke((1.0, border)) } else { frame })
            .desired_rows(self.lines)
            .desired_width(f32::INFINITY)
            .min_size(vec2(0.0, 28.0));
        let response = ui.add(edit).accessible_name(self.label);
        if let Some(icon) = self.icon {
            icon.paint(ui.painter(), response.rect.left_center() + vec2(15.0, 0.0), 15.0, colours.muted);
        }
        response
    }
}

/// Whether Enter was pressed in a form: in one of its fields, which then lets go, or in none.
pub fn submitted(ui: &Ui) -> bool {
    ui.memory(|memory| memory.focused().is_none())
        && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter))
}

/// A field that shows a value of the diagram, and stores what was typed when the person leaves it.
#[must_use]
pub struct LiveField<'a> {
    label: &'a str,
    value: &'a str,
    style: fn(Field) -> Field,
    is_captioned: bool,
}

#[derive(Clone, Default)]
struct Draft {
    text: String,
    refusal: Option<String>,
    /// A draft is forgotten once its field has been off the screen.
    shown_in_pass: u64,
}

impl<'a> LiveField<'a> {
    pub fn new(label: &'a str, value: &'a str) -> Self {
        Self { label, value, style: |field| field, is_captioned: true }
    }

    pub fn style(self, style: fn(Field) -> Field) -> Self {
        Self { style, ..self }
    }

    pub fn uncaptioned(self) -> Self {
        Self { is_captioned: false, ..self }
    }

    /// Refused text stays in the field, above the reason, until it is mended or Escape drops it.
    pub fn show<T, E: Display>(self, ui: &mut Ui, store: impl FnOnce(String) -> Result<T, E>) -> Response {
        let (id, pass) = (ui.make_persistent_id(self.label), ui.cumulative_pass_nr());
        let kept = ui.data_mut(|data| data.remove_temp::<Draft>(id)).filter(|draft| draft.shown_in_pass + 1 >= pass);
        let mut is_edited = kept.is_some();
        let mut draft = kept.unwrap_or_else(|| Draft { text: self.value.to_owned(), ..Draft::default() });
        let field = (self.style)(Field::new(&mut draft.text, self.label).id(id));
        let response = if self.is_captioned { field.captioned(ui) } else { ui.add(field) };
        is_edited |= response.changed();
        if response.lost_focus() && is_edited {
            let is_wanted = draft.text != self.value && !ui.input(|input| input.key_pressed(Key::Escape));
            draft.refusal =
                is_wanted.then(|| store(draft.text.clone()).err()).flatten().map(|reason| reason.to_string());
            is_edited = draft.refusal.is_some();
            if is_edited && submitted(ui) {
                response.request_focus();
            }
        }
        if let Some(reason) = &draft.refusal {
            problem(ui, reason);
        }
        if is_edited {
            ui.data_mut(|data| data.insert_temp(id, Draft { shown_in_pass: pass, ..draft }));
        }
        response
    }
}
