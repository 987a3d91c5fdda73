//! Brings a tab up to its diagram's latest state: at once, unless most of a very large sheet has changed.

use std::sync::Arc;

use crowfoot_layout::Picture;
use crowfoot_schema::{DiagramId, map_changes};
use crowfoot_workspace::State;

use crate::{App, Tab};

/// Following more changed cards and lines than this would freeze the window for longer than a blink.
const MOST_CHANGES_AT_ONCE: usize = 8000;

/// What waits for a tab to show the latest state.
pub type Sequel = Box<dyn FnOnce(&mut App)>;

impl App {
    /// Closes the tab if its diagram has been deleted.
    pub(crate) fn catch_up(&mut self, id: DiagramId) {
        self.catalogue_revision += 1;
        let Some(place) = self.tabs.iter().position(|tab| tab.id() == id) else { return };
        match self.workspace.state(id) {
            Err(_) => self.close_tab(place),
            Ok(_) if self.tabs[place].sequels.is_some() => {}
            Ok(state) if is_far_behind(&self.tabs[place], &state) => self.draw_anew(place, state),
            Ok(state) => self.tabs[place].follow(state),
        }
    }

    pub(crate) fn catch_up_and(&mut self, id: DiagramId, sequel: impl FnOnce(&mut App) + 'static) {
        self.catch_up(id);
        match self.tab_of(id).and_then(|tab| tab.sequels.as_mut()) {
            Some(sequels) => sequels.push(Box::new(sequel)),
            None => sequel(self),
        }
    }

    /// The tab keeps its old state until the picture of the new one is ready.
    fn draw_anew(&mut self, place: usize, state: Arc<State>) {
        let look = |tab: &Tab| (tab.context(), tab.sheet.picture().rows());
        let (id, (context, rows)) = (state.id, look(&self.tabs[place]));
        self.tabs[place].sequels = Some(Vec::new());
        let draw = move |_: &_| (Picture::new(&state.diagram, context, rows), state);
        self.spawn("", draw, move |app, (picture, state)| {
            let Some((sequels, tab)) = app.tab_of(id).and_then(|tab| Some((tab.sequels.take()?, tab))) else { return };
            if look(tab) == (context, rows) {
                tab.sheet.set_picture(picture);
            }
            tab.follow(state);
            app.catch_up_and(id, |app| sequels.into_iter().for_each(|sequel| sequel(app)));
        });
    }
}

fn is_far_behind(tab: &Tab, state: &State) -> bool {
    let sheets = tab.state.diagram.sheet_of(tab.context()).zip(state.diagram.sheet_of(tab.context()));
    sheets.is_some_and(|(old, new)| {
        let cards = map_changes(&old.placements, &new.placements).map(drop);
        cards.chain(map_changes(&old.routes, &new.routes).map(drop)).nth(MOST_CHANGES_AT_ONCE).is_some()
    })
}
