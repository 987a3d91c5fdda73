//! A step as a row of two lines: what was done, and by whom and when.

use crowfoot_workspace::{AuthorKind, Cause, Step};
use egui::{Color32, Response, Role, Sense, Ui, WidgetInfo, pos2, vec2};

use crate::kit::{self, Icon};
use crate::review::widgets::moment;

pub const STEP_HEIGHT: f32 = 46.0;

pub fn icon(ui: &Ui, step: &Step) -> (Icon, Color32) {
    let (colours, is_agent) = (kit::colours(ui), step.author.kind == AuthorKind::Agent);
    let icon = match step.cause {
        Cause::Migrated => return (Icon::DATABASE, colours.warning),
        Cause::Import | Cause::FileChanged => Icon::FILE,
        Cause::Refresh => Icon::REFRESH,
        Cause::Undo { .. } | Cause::Revert { .. } => Icon::UNDO,
        Cause::Redo { .. } => Icon::REDO,
        Cause::Restore { .. } => Icon::HISTORY,
        Cause::Probe => Icon::SEARCH,
        Cause::Edit | Cause::Refine { .. } if is_agent => Icon::AGENT,
        Cause::Edit | Cause::Refine { .. } if step.changes_schema => Icon::EDIT,
        Cause::Edit | Cause::Refine { .. } => Icon::ARRANGE,
    };
    (icon, if is_agent { colours.accent } else { colours.muted })
}

/// `Step 12 · claude-code (MCP) · 14:03`.
pub fn byline(step: &Step) -> String {
    let through = if step.author.kind == AuthorKind::Agent { " (MCP)" } else { "" };
    format!("Step {}  ·  {}{through}  ·  {}", step.number, step.author, moment(step.time))
}

/// `tag` is a word for the second line's end, such as the step's name. `room` is kept free on the right.
pub fn step_row(ui: &mut Ui, step: &Step, tag: Option<&str>, is_selected: bool, room: f32) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), STEP_HEIGHT), Sense::click());
    let (colours, painter, byline) = (kit::colours(ui), ui.painter(), byline(step));
    let spoken = [&step.summary, &byline].map(String::as_str).into_iter().chain(tag).collect::<Vec<_>>().join("  ·  ");
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_selected, &spoken));
    if is_selected || response.has_focus() || ui.rect_contains_pointer(rect) {
        painter.rect_filled(rect.shrink2(vec2(0.0, 1.0)), 6, if is_selected { colours.wash } else { colours.hover });
    }
    let (icon, colour) = icon(ui, step);
    icon.paint(painter, rect.min + vec2(16.0, 15.0), 15.0, colour);

    let (left, right) = (rect.left() + 32.0, rect.right() - 8.0 - room);
    let tag = tag.map(|tag| kit::one_line(ui, tag, kit::strong(10.5), (right - left) * 0.4));
    let tag_room = tag.as_ref().map_or(0.0, |tag| tag.size().x + 18.0);
    let summary = kit::one_line(ui, &step.summary, kit::sans(13.0), right - left - tag_room);
    let is_cut = summary.elided;
    painter.galley(pos2(left, rect.top() + 15.0 - summary.size().y / 2.0), summary, colours.text);
    painter.galley(
        pos2(left, rect.top() + 25.0),
        kit::one_line(ui, &byline, kit::sans(11.5), right - left),
        colours.muted,
    );
    if let Some(tag) = tag {
        let pill = egui::Align2::RIGHT_CENTER.anchor_size(pos2(right, rect.top() + 15.0), vec2(tag_room - 6.0, 17.0));
        painter.rect_filled(pill, 9, colours.accent.gamma_multiply(0.15));
        painter.galley(pill.center() - tag.size() / 2.0, tag, colours.accent);
    }
    if is_cut { response.on_hover_text(&step.summary) } else { response }
}
