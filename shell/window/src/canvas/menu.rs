//! The canvas's context menu, which offers what fits the selection.

use crowfoot_render::Item;
use egui::Response;

use crate::Action::*;
use crate::{Action, App, bars};

fn sections(app: &App) -> Option<&'static [&'static [Action]]> {
    let view = app.view()?;
    Some(match view.selection[..] {
        [] => {
            &[&[NewTable, NewNote, AddToView, Paste], &[ArrangeAll, SuggestGroups, InferRelations], &[SelectAll, Fit]]
        }
        [Item::Card(_)] if view.row.is_some() => {
            &[&[Rename, AddColumn, Delete], &[NewRelatedTable, Relate, Focus, JoinPath], &[WhoChanged]]
        }
        [Item::Card(_)] => &[
            &[AddColumn, Rename, NewRelatedTable, Relate],
            &[Focus, JoinPath, WhoChanged],
            &[Group, Ungroup, Pin, NewView, RemoveFromView],
            &[Copy, Duplicate, Delete],
        ],
        [Item::Line(_)] => &[&[ReleaseLines, ZoomToSelection], &[Delete]],
        [Item::Note(_)] => &[&[Rename, Delete]],
        [Item::Group(_)] => &[&[Rename, ArrangeSelection, ZoomToSelection], &[NewView, Focus, Export], &[Ungroup]],
        _ => &[
            &[Group, Ungroup, NewView, RemoveFromView],
            &[Focus, JoinPath, ArrangeSelection, Pin],
            &[AlignLeft, AlignTop, SpreadAcross, SpreadDown],
            &[Copy, Duplicate, Export, Delete],
        ],
    })
}

pub fn show(response: &Response, app: &mut App) {
    response.context_menu(|ui| {
        let possible =
            |section: &&[Action]| section.iter().copied().filter(|&action| app.can(action)).collect::<Vec<_>>();
        let mut sections: Vec<_> =
            sections(app).unwrap_or_default().iter().map(possible).filter(|section| !section.is_empty()).collect();
        if sections.is_empty() {
            sections.push(vec![Fit]);
        }
        bars::menu_items(ui, app, &sections);
    });
}
