//! The timeline under the canvas, and the read-only past that it shows.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use crowfoot_layout::{Picture, Rect, Rows};
use crowfoot_render::{Item, Scene, Tints, with_dropped};
use crowfoot_schema::{Diagram, DiagramId, TableId, map_changes};
use crowfoot_workspace::{Refusal, State, Step, Workspace};
use egui::{Align, Id, Key, Label, Layout, Modifiers, Panel, RichText, Role, Sense, Ui, WidgetInfo, pos2, vec2};

use super::listing::Numbers;
use super::{Compare, byline, can_be_reverted};
use crate::kit::{self, Button, Icon};
use crate::panels::Drawer;
use crate::{Action, Aim, App, Mode, Overlay, Task, View};

/// How long a step is shown while playing at the slowest speed.
const STEP_SECONDS: f64 = 1.0;
const SPEEDS: [f64; 3] = [1.0, 4.0, 16.0];
/// Closer ticks would run together.
const LEAST_TICK_GAP: f32 = 7.0;

/// The diagram after a step, with what that step dropped still in its place.
struct Moment {
    step: Step,
    diagram: Diagram,
    tints: Tints,
    touched: Vec<TableId>,
    /// Only for the first; later ones update it.
    picture: Option<Picture>,
}

impl Moment {
    fn read(workspace: &Workspace, id: DiagramId, number: u64, picture_with: Option<Rows>) -> Result<Self, Refusal> {
        let (before, after) = (workspace.diagram_at(id, number - 1)?, workspace.diagram_at(id, number)?);
        let (diagram, tints) = (with_dropped(&before, &after), Tints::between(&before.schema, &after.schema));
        let mut touched = tints.tables();
        if touched.is_empty() {
            touched.extend(map_changes(&before.sheet.placements, &after.sheet.placements).map(|(table, _)| table));
        }
        let picture = picture_with.map(|rows| Picture::new(&diagram, None, rows));
        Ok(Self { step: workspace.step(id, number)?, diagram, tints, touched, picture })
    }

    fn show_in(self, view: &mut View) -> Step {
        view.update(&self.diagram);
        view.scene.set_tints(self.tints);
        if let Some(area) =
            Rect::around(self.touched.iter().filter_map(|&table| view.scene.bounds_of(Item::Card(table))))
        {
            // With some of its surroundings, and clear of the bar at the top.
            let (room, area) = (view.destination().visible(), area.grown(60));
            let fits = self.touched.len() == 1 || (area.width() < room.width() && area.height() < room.height());
            view.fly(if fits { Aim::Reveal(area) } else { Aim::Fit(area) });
        }
        self.step
    }
}

/// The overlay's part. It holds the number of the step on the canvas.
struct Past(Rc<Cell<u64>>);

impl Mode for Past {
    fn controls(&mut self, ui: &mut Ui, app: &mut App) {
        let Some(state) = app.state() else { return };
        let button = Button::new("Restore this state").primary().tooltip("Adds a step, so nothing is lost", "");
        if ui.add_enabled(self.0.get() < state.revision, button).clicked() {
            app.restore(state.id, self.0.get());
        }
    }

    fn panels(&mut self, ui: &mut Ui, app: &mut App) {
        if app.drawer != Some(Drawer::History) || super::show(ui, app) {
            app.drawer.take_if(|drawer| *drawer == Drawer::History);
            app.leave_the_past();
        }
    }
}

#[derive(Default)]
pub struct Timeline {
    /// `None` is the present.
    wanted: Option<u64>,
    shown: Option<Step>,
    /// Dead once the person has left the past.
    overlay: Weak<Cell<u64>>,
    reading: Option<Task<Result<Moment, Refusal>>>,
    is_playing: bool,
    speed: usize,
    /// In egui's seconds.
    shown_since: f64,
}

impl App {
    pub(super) fn leave_the_past(&mut self) {
        self.tab_mut().map(|tab| tab.overlay.take_if(|overlay| overlay.allowed.contains(&Action::History)));
    }
}

impl Timeline {
    pub fn position(&self) -> Option<u64> {
        self.wanted
    }

    pub fn go_to(&mut self, number: u64) {
        (self.wanted, self.is_playing) = (Some(number), false);
    }

    pub fn reset(&mut self) {
        *self = Self { speed: self.speed, ..Self::default() };
    }

    fn has_arrived(&self) -> bool {
        self.wanted == self.shown.as_ref().map(|step| step.number)
    }

    /// Brings the canvas to the wanted step. A scrub skips those that passed while one was being read.
    pub fn follow(&mut self, app: &mut App, state: &State) -> Option<()> {
        if self.shown.is_some() && self.overlay.strong_count() == 0 {
            self.reset();
        }
        if let Some(moment) = Task::take(&mut self.reading) {
            self.shown = app.accept(moment).and_then(|moment| self.enter(app, moment));
            self.shown_since = app.context.time();
            if self.shown.is_none() {
                self.reset();
                app.leave_the_past();
            }
        }
        let number = self.wanted.filter(|_| !self.has_arrived() && self.reading.is_none())?;
        let rows = Some(app.tab()?.sheet.picture().rows()).filter(|_| self.shown.is_none());
        let (workspace, id) = (app.workspace.clone(), state.id);
        self.reading = Some(app.task("", move |_| Moment::read(&workspace, id, number, rows)));
        Some(())
    }

    fn enter(&mut self, app: &mut App, mut moment: Moment) -> Option<Step> {
        let theme = kit::theme(&app.context);
        let tab = app.tab_mut()?;
        if let Some(picture) = moment.picture.take() {
            let number = Rc::new(Cell::new(0));
            self.overlay = Rc::downgrade(&number);
            let mut overlay = Overlay::new("", Scene::new(picture, theme), Past(number));
            overlay.allowed = &[Action::History, Action::CompareSteps];
            if tab.context().is_none() {
                (overlay.view.camera, overlay.view.rect) = (tab.sheet.camera, tab.sheet.rect);
                overlay.view.stop_flying();
            }
            tab.overlay = Some(overlay);
        }
        let overlay = tab.overlay.as_mut()?;
        self.overlay.upgrade()?.set(moment.step.number);
        overlay.title = format!("After step {}", moment.step.number);
        Some(moment.show_in(&mut overlay.view))
    }

    fn next(&self, numbers: &Numbers) -> Option<u64> {
        numbers.get(numbers.below(self.wanted? + 1))
    }

    fn previous(&self, numbers: &Numbers) -> Option<u64> {
        numbers.get(self.wanted.map_or(numbers.count(), |number| numbers.below(number)).checked_sub(1)?)
    }

    fn play(&mut self, ui: &Ui, numbers: &Numbers) {
        if !self.is_playing || !self.has_arrived() {
            return;
        }
        let left = self.shown_since + STEP_SECONDS / SPEEDS[self.speed] - ui.time();
        match self.next(numbers) {
            None => self.is_playing = false,
            Some(next) if left <= 0.0 => self.wanted = Some(next),
            Some(_) => {}
        }
        ui.request_repaint_after_secs(left.max(0.0) as f32);
    }

    pub fn show(&mut self, ui: &mut Ui, app: &mut App, numbers: &Numbers) {
        let before = self.wanted;
        self.play(ui, numbers);
        Panel::bottom("timeline").frame(kit::bar(ui)).exact_size(72.0).show(ui, |ui| {
            ui.spacing_mut().item_spacing = vec2(2.0, 0.0);
            ui.add_space(8.0);
            ui.horizontal(|ui| {
                self.transport(ui, app, numbers);
                ui.add_space(8.0);
                kit::trailing(ui, |ui| {
                    self.step_tools(ui, app);
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| self.caption(ui, numbers));
                });
            });
            self.track(ui, numbers);
        });
        if self.wanted != before {
            ui.request_repaint();
        }
    }

    fn transport(&mut self, ui: &mut Ui, app: &App, numbers: &Numbers) {
        let has_keys = self.wanted.is_some() && app.dialogs.is_empty() && !ui.text_edit_focused();
        let pressed = |ui: &mut Ui, icon: Icon, label: &str, key: Key, is_possible: bool| {
            let button = Button::tool(icon, label).tooltip(label, key.symbol_or_name());
            let by_key = has_keys && ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
            ui.add_enabled(is_possible, button).clicked() || (by_key && is_possible)
        };
        let (previous, next) = (self.previous(numbers), self.next(numbers));
        let goes_back = pressed(ui, Icon::CHEVRON_LEFT, "Previous step", Key::Comma, previous.is_some());
        let (icon, label) = if self.is_playing { (Icon::PAUSE, "Pause") } else { (Icon::PLAY, "Play") };
        if pressed(ui, icon, label, Key::K, numbers.count() > 0) {
            self.is_playing ^= true;
            self.wanted = if self.is_playing { next.or(numbers.get(0)) } else { self.wanted };
        }
        let goes_on = pressed(ui, Icon::CHEVRON_RIGHT, "Next step", Key::Period, next.is_some());
        if let Some(number) = previous.filter(|_| goes_back).or(next.filter(|_| goes_on)) {
            self.go_to(number);
        }
        let speed = format!("{}×", SPEEDS[self.speed]);
        if ui.add(Button::new(&speed).small().quiet().width(36.0).tooltip("Speed", "")).clicked() {
            self.speed = (self.speed + 1) % SPEEDS.len();
        }
    }

    /// From right to left.
    fn step_tools(&self, ui: &mut Ui, app: &mut App) -> Option<()> {
        let state = app.state()?;
        if let Some(step) = &self.shown {
            let revert =
                Button::new("Revert").icon(Icon::UNDO).quiet().tooltip("Take back this step, and keep later work", "");
            if ui.add_enabled(can_be_reverted(step), revert).clicked() {
                app.revert(state.id, vec![step.number]);
            }
            if ui.add(Button::new("Name…").icon(Icon::TAG).quiet()).clicked() {
                app.ask_for_step_name(&state, step);
            }
        }
        if ui.add(Button::new("Compare…").icon(Icon::COMPARE).quiet()).clicked() {
            app.show_dialog(Compare::new(&state, self.wanted));
        }
        Some(())
    }

    fn caption(&self, ui: &mut Ui, numbers: &Numbers) {
        let hint = || {
            ("Now", format!("Drag the handle or press play to go through {}", kit::counted(numbers.count(), "step")))
        };
        let (summary, detail) = self.shown.as_ref().map_or_else(hint, |step| (&step.summary, byline(step)));
        ui.add(Label::new(RichText::new(summary.replace(char::is_control, " ")).font(kit::strong(12.5))).truncate());
        ui.add_space(8.0);
        if ui.available_width() > 60.0 {
            ui.add(Label::new(RichText::new(detail).font(kit::sans(12.0)).color(kit::colours(ui).muted)).truncate());
        }
    }

    fn track(&mut self, ui: &mut Ui, numbers: &Numbers) {
        let (rect, colours) = (ui.allocate_space(vec2(ui.available_width(), 30.0)).1, kit::colours(ui));
        let response = ui.interact(rect, Id::unique("timeline track"), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(Role::Slider, true, "Timeline"));
        let (line, last) = (rect.shrink2(vec2(12.0, 13.0)), numbers.count().saturating_sub(1));
        if let Some(pointer) = response.interact_pointer_pos() {
            let share = f64::from((pointer.x - line.left()) / line.width()).clamp(0.0, 1.0);
            numbers.get((share * last as f64).round() as usize).into_iter().for_each(|number| self.go_to(number));
        }
        let x_of = |place: usize| {
            line.left() + line.width() * if last == 0 { 1.0 } else { place.min(last) as f32 / last as f32 }
        };
        let (painter, handle) = (ui.painter(), x_of(self.wanted.map_or(last, |number| numbers.below(number))));
        painter.rect_filled(line, 2, colours.border);
        painter.rect_filled(line.with_max_x(handle), 2, colours.accent);
        if line.width() >= last as f32 * LEAST_TICK_GAP {
            for x in (0..=last).map(x_of) {
                painter.circle_filled(
                    pos2(x, line.center().y),
                    3.5,
                    if x <= handle { colours.accent } else { colours.border },
                );
            }
        }
        let radius = if response.hovered() || response.dragged() || response.has_focus() { 8.0 } else { 7.0 };
        painter.circle(pos2(handle, line.center().y), radius, colours.card, (2.0, colours.accent));
    }
}
