//! How the person's edits reach the workspace. Each is one step.

use std::sync::mpsc;
use std::time::Duration;

use crowfoot_layout::Settler;
use crowfoot_render::Item;
use crowfoot_schema::{Diagram, DiagramId, Progress};
use crowfoot_workspace::edit::{Command, OnSheet, apply, new_cards};
use crowfoot_workspace::{EditOptions, Outcome, Refusal};

use crate::{Aim, App, Tab};

/// More cards than this are moved or dropped with a progress bar, and can be cancelled.
pub const MOST_CARDS_AT_ONCE: usize = 30;
/// How long a frame waits for an edit that may or may not be quick.
const PATIENCE: Duration = Duration::from_millis(6);

/// The summary of what was done, or why it was not.
pub type Edited = Result<String, Refusal>;

impl App {
    fn editable_tab(&self) -> Result<&Tab, Refusal> {
        self.tab()
            .filter(|tab| !tab.is_read_only())
            .ok_or_else(|| Refusal::new("this view is read-only; Escape leaves it"))
    }

    /// The workspace and the interpreter build their caches in a diagram's first edits, which the person
    /// would feel. So a table is created and dropped in a dry run.
    pub(crate) fn prepare_for_edits(&mut self, id: DiagramId) {
        const NAME: &str = "crowfoot_rehearsal";
        let rehearse = |diagram: &mut Diagram| {
            let create =
                Command::CreateTable { name: NAME.into(), columns: Vec::new(), primary_key: None, description: None };
            apply(diagram, create)
                .and_then(|_| apply(diagram, Command::DropTable { table: NAME.into(), cascade: false }))
        };
        let (workspace, author) = (self.workspace.clone(), self.author.clone());
        let options = EditOptions { dry_run: true, ..EditOptions::default() };
        // Whatever goes wrong here is reported by the first real edit.
        self.spawn("", move |_| _ = workspace.edit(id, &author, &options, rehearse), |_, ()| {});
    }

    /// For quick edits: the canvas shows the result in this frame.
    pub fn edit(&mut self, change: impl FnOnce(&mut OnSheet) -> Edited) -> Result<Outcome, Refusal> {
        let (id, context) = self.editable_tab().map(|tab| (tab.id(), tab.context()))?;
        let outcome = self
            .workspace
            .edit(id, &self.author, &EditOptions::default(), |diagram| change(&mut OnSheet { diagram, context }));
        self.catch_up(id);
        outcome
    }

    pub fn command(&mut self, command: Command) -> Result<Outcome, Refusal> {
        self.edit(|sheet| sheet.apply(command))
    }

    /// For an edit with no field of its own to show a refusal in.
    pub fn try_command(&mut self, command: Command) -> Option<Outcome> {
        let outcome = self.command(command);
        self.accept(outcome)
    }

    /// For an edit that may take long. It holds no lock, shows its progress and can be cancelled.
    pub fn edit_slowly(
        &mut self,
        label: &str,
        change: impl FnOnce(&mut OnSheet, &Progress) -> Edited + Send + 'static,
        finish: impl FnOnce(&mut App, Result<Outcome, Refusal>) + Send + 'static,
    ) {
        let (state, context) = match self.editable_tab() {
            Ok(tab) => (tab.state.clone(), tab.context()),
            Err(refusal) => return finish(self, Err(refusal)),
        };
        let (id, workspace, author) = (state.id, self.workspace.clone(), self.author.clone());
        let work = move |progress: &Progress| {
            let mut diagram = state.diagram.clone();
            let summary = change(&mut OnSheet { diagram: &mut diagram, context }, progress)?;
            Settler::default().settle(&state.diagram, &mut diagram, progress)?;
            progress.check()?;
            workspace.commit(id, &author, &EditOptions::default(), &state.diagram, &diagram, &summary)
        };
        self.spawn(label, work, move |app, outcome| app.catch_up_and(id, |app| finish(app, outcome)));
    }

    /// For an edit that moves or drops so many cards. Mending their lines may take long, even if they are few.
    pub(crate) fn edit_cards(
        &mut self,
        label: &str,
        cards: usize,
        change: impl FnOnce(&mut OnSheet) -> Edited + Send + 'static,
        finish: impl FnOnce(&mut App, Result<Outcome, Refusal>) + Send + 'static,
    ) {
        if cards > MOST_CARDS_AT_ONCE {
            return self.edit_slowly(label, |sheet, _| change(sheet), finish);
        }
        let (id, context) = match self.editable_tab() {
            Ok(tab) => (tab.id(), tab.context()),
            Err(refusal) => return finish(self, Err(refusal)),
        };
        let (workspace, author, (worker, signals)) = (self.workspace.clone(), self.author.clone(), mpsc::channel());
        let work = move |_: &Progress| {
            workspace.edit(id, &author, &EditOptions::default(), |diagram| {
                _ = worker.send(());
                change(&mut OnSheet { diagram, context })
            })
        };
        self.spawn("", work, move |app, outcome| app.catch_up_and(id, |app| finish(app, outcome)));
        // Once it holds the lock, no later edit can overtake it. It hangs up when it is done.
        _ = signals.recv().map(|()| signals.recv_timeout(PATIENCE));
        self.catch_up(id);
    }

    /// For an edit of the geometry of so many cards. In a focus it moves only the gathered copies.
    pub(crate) fn rearrange(&mut self, cards: usize, change: impl FnOnce(&mut OnSheet) -> Edited + Send + 'static) {
        let Some(tab) = self.tab_mut().filter(|tab| !tab.is_read_only()) else { return };
        let id = tab.id();
        if let Some(focus) = &mut tab.focus {
            let outcome = focus.rearrange(change);
            self.accept(outcome);
        } else {
            self.edit_cards("Routing lines", cards, change, move |app, outcome| app.end_move(id, outcome));
        }
    }

    /// A move that was refused or changed nothing leaves no trace of its drag.
    fn end_move(&mut self, id: DiagramId, outcome: Result<Outcome, Refusal>) {
        if let Some(tab) = self.tab_of(id) {
            tab.sheet.update(&tab.state.diagram);
        }
        self.accept(outcome);
    }

    /// Selects the tables that an edit added, and brings them into sight.
    pub(crate) fn show_added(&mut self, outcome: &Outcome) {
        let added = new_cards(&outcome.before.schema, &outcome.after.schema);
        let Some(view) = self.view_mut().filter(|_| !added.is_empty()) else { return };
        view.select(added.iter().copied().map(Item::Card));
        if let Some(area) = view.selection_bounds() {
            let room = view.camera.visible();
            let fits = area.width() < room.width() && area.height() < room.height();
            view.fly(if fits || added.len() == 1 { Aim::Reveal(area) } else { Aim::Fit(area) });
        }
    }
}
