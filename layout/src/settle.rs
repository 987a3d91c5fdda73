//! Brings a diagram's geometry back in line with its schema after an edit.

use crowfoot_schema::{Cancelled, ContextId, Diagram, Progress};
use rustc_hash::FxHashMap;

use crate::arrange::sheets;
use crate::groups::add_groups_if_large;
use crate::picture::{Picture, Rows};

/// Keeps a picture of each sheet between edits, so that an edit costs what it changes. It is only a
/// cache, and serves any diagram.
#[derive(Debug, Default)]
pub struct Settler {
    pictures: FxHashMap<Option<ContextId>, Picture>,
}

impl Settler {
    /// A sheet of any diagram, at a cost that follows how much it differs from the last.
    pub fn picture(&mut self, diagram: &Diagram, context: Option<ContextId>) -> &Picture {
        let picture = self.pictures.entry(context).or_insert_with(|| Picture::blank(context, Rows::All));
        picture.update(diagram);
        picture
    }

    /// Drops the entries of what is gone, places what is new, makes room for cards that grew and
    /// reroutes the lines that no longer fit. If it is cancelled, `after` is as it was.
    pub fn settle(&mut self, before: &Diagram, after: &mut Diagram, progress: &Progress) -> Result<(), Cancelled> {
        let mut settled = after.clone();
        drop_lost_members(&mut settled);
        add_groups_if_large(&mut settled);
        self.pictures.retain(|&context, _| after.sheet_of(context).is_some());
        for context in sheets(after) {
            // Taken out, so that a picture left half done by cancelling is not used again.
            let mut picture = self.pictures.remove(&context).unwrap_or_else(|| Picture::blank(context, Rows::All));
            picture.update(before);
            let pending = picture.reopen(&settled);
            picture.commit(pending, progress)?;
            settled = picture.diagram().clone();
            self.pictures.insert(context, picture);
        }
        *after = settled;
        Ok(())
    }
}

fn drop_lost_members(diagram: &mut Diagram) {
    let Diagram { schema, contexts, .. } = diagram;
    let has_lost = contexts.iter().filter(|(_, view)| view.tables.iter().any(|&id| schema.name_of(id).is_none()));
    for id in has_lost.map(|(&id, _)| id).collect::<Vec<_>>() {
        if let Some(view) = contexts.get_mut(&id) {
            view.tables.retain(|&id| schema.name_of(id).is_some());
        }
    }
}
