//! Typing on the canvas: names and notes here, columns in `column_editor`.

use crowfoot_analysis::convention::Convention;
use crowfoot_layout::metrics::{GROUP_PADDING, GROUP_TITLE_HEIGHT, HEADER_HEIGHT};
use crowfoot_layout::{Rect, Rows};
use crowfoot_render::Item;
use crowfoot_schema::{ColumnId, GroupId, Note, NoteId, Point, TableId};
use crowfoot_workspace::Refusal;
use crowfoot_workspace::edit::{Command, NewRelation, new_cards, typed_table_name, unused_name};
use egui::{Align2, Id, Key, Modifiers, Ui, vec2};

use super::column_editor::ColumnEditor;
use super::relating::KindMenu;
use crate::kit::{self, Field};
use crate::{Aim, App, View};

/// The room that a new table is given to grow into.
const NEW_TABLE_SIZE: Point = Point::new(240, 120);
const NEW_NOTE_SIZE: Point = Point::new(240, 128);

pub enum Editor {
    Text(TextEditor),
    Column(ColumnEditor),
    Relation(Box<KindMenu>),
}

pub enum Ending {
    Dropped,
    /// It stored its text, and hands on to this one.
    Next(Editor),
}

pub struct TextEditor {
    subject: Subject,
    text: String,
    /// Where on the canvas it stands.
    area: Rect,
    hint: String,
}

enum Subject {
    /// With no place, it goes where there is room, beside its parent if it has one.
    NewTable {
        at: Option<Point>,
        parent: Option<TableId>,
    },
    Table(TableId),
    NewGroup(Vec<TableId>),
    Group(GroupId),
    Note(NoteId, Note),
}

/// Something of this size at the pointer or, if that is elsewhere, in the middle of the view.
fn area_for_new(view: &View, size: Point) -> Rect {
    let middle = view.camera.visible().centre();
    let at = view.pointer.unwrap_or(Point::new(middle.x - size.x / 2, middle.y - size.y));
    Rect::new(
        Point::new(at.x - at.x.rem_euclid(super::moving::GRID), at.y - at.y.rem_euclid(super::moving::GRID)),
        size,
    )
}

fn strip(at: Point, width: i32) -> Rect {
    Rect::new(at, Point::new(width, HEADER_HEIGHT))
}

impl Editor {
    fn text(subject: Subject, text: String, area: Rect, hint: String) -> Self {
        Self::Text(TextEditor { subject, text, area, hint })
    }

    pub fn new_table(view: &View, parent: Option<TableId>) -> Self {
        let beside =
            parent.and_then(|id| view.picture().card(id)).map(|card| Point::new(card.rect.max.x + 48, card.rect.min.y));
        let area = beside.map_or(area_for_new(view, NEW_TABLE_SIZE), |at| Rect::new(at, NEW_TABLE_SIZE));
        let at = Some(area.min).filter(|_| parent.is_none() && view.picture().cards_in(area).next().is_none());
        let hint = format!("Name, such as {}", Convention::of(&view.diagram().schema).table_name("order item"));
        Self::text(Subject::NewTable { at, parent }, String::new(), strip(area.min, area.width()), hint)
    }

    pub fn new_group(view: &View) -> Self {
        let corner = view.selection_bounds().unwrap_or_default().min;
        let name = unused_name("Group", |name| view.picture().groups().any(|group| group.name == name));
        let area = strip(Point::new(corner.x - GROUP_PADDING / 2, corner.y - GROUP_PADDING - GROUP_TITLE_HEIGHT), 240);
        Self::text(Subject::NewGroup(view.carried_cards()), name, area, String::new())
    }

    pub fn new_note(view: &View) -> Self {
        let area = area_for_new(view, NEW_NOTE_SIZE);
        let note = Note { at: area.min, size: NEW_NOTE_SIZE, ..Note::default() };
        Self::text(Subject::Note(NoteId::random(), note), String::new(), area, "Write a note".to_owned())
    }

    /// With no column, it adds one.
    pub fn column(view: &View, table: TableId, column: Option<ColumnId>) -> Option<Self> {
        ColumnEditor::new(&view.diagram().schema, table, column).map(Self::Column)
    }

    pub fn of_selection(view: &View) -> Option<Self> {
        if let Some((table, column)) = view.row {
            return Self::column(view, table, Some(column));
        }
        let item = view.only_selected()?;
        let bounds = view.scene.bounds_of(item)?;
        let (subject, text, area) = match item {
            Item::Card(id) => {
                (Subject::Table(id), view.diagram().schema.short_name(id), strip(bounds.min, bounds.width()))
            }
            Item::Group(id) => {
                let at = Point::new(bounds.min.x + GROUP_PADDING / 2, bounds.min.y + GROUP_PADDING / 4);
                (Subject::Group(id), view.picture().group(id)?.name.clone(), strip(at, 240))
            }
            Item::Note(id) => (Subject::Note(id, view.note(id)?.clone()), view.note(id)?.text.clone(), bounds),
            Item::Line(_) => return None,
        };
        Some(Self::text(subject, text, area, String::new()))
    }

    /// The table whose columns it edits.
    pub fn table(&self) -> Option<TableId> {
        if let Self::Column(editor) = self { Some(editor.table) } else { None }
    }

    /// What the status bar says while it is open.
    pub fn help(&self) -> &'static str {
        match self {
            Self::Text(TextEditor { subject: Subject::Note(..), .. }) => "Click elsewhere or press Esc when done",
            Self::Text(_) => "Enter stores it  ·  Esc cancels",
            Self::Column(_) => {
                "Tab goes to the type, which may end in not null or unique  ·  Enter stores it  ·  Esc ends"
            }
            Self::Relation(_) => "Enter takes the marked kind  ·  Esc cancels",
        }
    }
}

impl TextEditor {
    fn store(&self, app: &mut App) -> Result<Ending, Refusal> {
        let text = self.text.trim().to_owned();
        match &self.subject {
            Subject::Note(id, note) => {
                _ = app.edit(|sheet| sheet.set_note(*id, (!text.is_empty()).then(|| Note { text, ..note.clone() })))?
            }
            _ if text.is_empty() => {}
            &Subject::NewTable { at, parent } => return create_table(app, &text, at, parent),
            &Subject::Table(id) => {
                let is_same = app.view().is_some_and(|view| view.diagram().schema.short_name(id) == text);
                (!is_same).then(|| app.command(Command::RenameTable { table: id.into(), to: text })).transpose()?;
            }
            Subject::NewGroup(tables) => _ = app.create_group(text, tables.clone()),
            &Subject::Group(id) => {
                let name = app.view().and_then(|view| view.picture().group(id)).map(|group| group.name.clone());
                name.map(|name| {
                    app.command(Command::SetGroup { name, tables: None, colour: None, rename_to: Some(text) })
                })
                .transpose()?;
            }
        }
        Ok(Ending::Dropped)
    }

    fn show(&mut self, ui: &Ui, app: &mut App, refusal: &mut Option<String>) -> Option<Ending> {
        let view = app.view()?;
        let area = view.window_rect(self.area);
        let remark = match &self.subject {
            Subject::NewTable { parent: None, .. } => Some("A new table. Enter goes on to its columns.".to_owned()),
            &Subject::NewTable { parent: Some(id), .. } => {
                Some(format!("A new table that refers to {}.", view.diagram().schema.short_name(id)))
            }
            Subject::NewGroup(tables) => Some(format!("A new group of {}.", kit::counted(tables.len(), "table"))),
            _ => None,
        };
        let (label, is_note) = match self.subject {
            Subject::NewTable { .. } | Subject::Table(_) => ("Table name", false),
            Subject::NewGroup(_) | Subject::Group(_) => ("Group name", false),
            Subject::Note(..) => ("Note", true),
        };
        let pressed = |modifiers, key| ui.input_mut(|input| input.consume_key(modifiers, key));
        let confirms = if is_note {
            pressed(Modifiers::COMMAND, Key::Enter) || pressed(Modifiers::NONE, Key::Escape)
        } else {
            pressed(Modifiers::NONE, Key::Enter) || pressed(Modifiers::NONE, Key::Tab)
        };
        let shown = kit::bubble(ui, "Editor", Align2::LEFT_TOP, area.min - vec2(2.0, 2.0), |ui| {
            ui.set_width((area.width() - 8.0).max(280.0));
            let field = Field::new(&mut self.text, label).hint(&self.hint).id(keep_focus(ui, label));
            ui.add(if is_note {
                field.lines(((area.height() - 20.0) / 18.0).clamp(3.0, 24.0) as usize)
            } else {
                field.font(kit::strong(14.0))
            });
            if let Some(reason) = &*refusal {
                kit::problem(ui, reason);
            } else if let Some(remark) = remark {
                egui::Frame::new().inner_margin(egui::Margin::symmetric(8, 2)).show(ui, |ui| kit::muted(ui, remark));
            }
        });
        if is_pressed_outside(ui, &[shown.response.rect]) {
            let stored = self.store(app);
            app.accept(stored);
            return Some(Ending::Dropped);
        }
        confirms.then(|| self.store(app).map_err(|reason| *refusal = Some(reason.to_string())).ok())?
    }
}

fn create_table(app: &mut App, text: &str, at: Option<Point>, parent: Option<TableId>) -> Result<Ending, Refusal> {
    let is_on_sheet = app.tab().is_some_and(|tab| tab.focus.is_none());
    let group = app.tab().and_then(|tab| {
        let picture = tab.sheet.picture();
        let under = at.filter(|_| is_on_sheet).and_then(|at| picture.groups().find(|group| group.rect.contains(at)));
        under.map(|group| group.id).or_else(|| picture.card(parent?)?.group)
    });
    let mut created = None;
    let outcome = app.edit(|sheet| {
        let before = sheet.diagram.schema.clone();
        let name = typed_table_name(&before, text);
        let summary =
            sheet.apply(Command::CreateTable { name, columns: Vec::new(), primary_key: None, description: None })?;
        created = new_cards(&before, &sheet.diagram.schema).first().copied();
        created.zip(at.filter(|_| is_on_sheet)).map(|(table, at)| sheet.place(table, at)).transpose()?;
        group.map(|group| sheet.regroup(created.as_slice(), Some(group))).transpose()?;
        let Some((child, parent)) = created.zip(parent) else { return Ok(summary) };
        sheet.apply(Command::Relate(NewRelation {
            child: child.into(),
            parent: parent.into(),
            required: true,
            ..NewRelation::default()
        }))?;
        Ok(format!("{summary}, related to {}", before.short_name(parent)))
    })?;
    app.show_added(&outcome);
    let next = app.view().zip(created).and_then(|(view, table)| Editor::column(view, table, None));
    Ok(next.map_or(Ending::Dropped, Ending::Next))
}

/// An editor has the keyboard for as long as it is open. Gives its field's id.
pub fn keep_focus(ui: &Ui, label: &str) -> Id {
    let id = Id::unique(("editor", label));
    ui.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
    if ui.is_enabled() && !ui.memory(|memory| memory.has_focus(id)) {
        Field::focus(ui, id);
    }
    id
}

pub fn is_pressed_outside(ui: &Ui, own: &[egui::Rect]) -> bool {
    ui.input(|input| {
        input.pointer.any_pressed()
            && input.pointer.interact_pos().is_some_and(|at| own.iter().all(|rect| !rect.contains(at)))
    })
}

impl App {
    pub(crate) fn start_editing(&mut self, editor: Editor) -> Option<()> {
        let tab = self.tab_mut()?;
        let view = tab.view_mut();
        match &editor {
            Editor::Text(TextEditor { subject: Subject::NewGroup(_) | Subject::Group(_), area, .. }) => {
                view.fly(Aim::Reveal(*area))
            }
            Editor::Text(text) => view.fly(Aim::Edit(text.area)),
            Editor::Column(column) => column.aim(view)?,
            Editor::Relation(_) => {}
        }
        // A column that is typed must be seen to arrive.
        let needs_all_rows = editor.table().is_some() && view.picture().rows() != Rows::All;
        (tab.editor, tab.refusal) = (Some(editor), None);
        if needs_all_rows {
            self.show_rows(Rows::All);
        }
        self.context.memory_mut(|memory| memory.stop_text_input());
        self.context.request_repaint();
        Some(())
    }
}

/// Stores what is being typed, as leaving a field does.
pub fn finish_editing(app: &mut App) {
    let stored = match app.tab_mut().and_then(|tab| tab.editor.take()) {
        Some(Editor::Text(editor)) => editor.store(app).map(drop),
        Some(Editor::Column(editor)) => editor.store(app),
        Some(Editor::Relation(_)) | None => Ok(()),
    };
    app.accept(stored);
}

pub fn show(ui: &Ui, app: &mut App) -> Option<()> {
    if !app.dialogs.is_empty() {
        return None;
    }
    let tab = app.tab_mut()?;
    let (mut editor, mut refusal) = (tab.editor.take().filter(|_| !tab.is_read_only())?, tab.refusal.take());
    let ending = match &mut editor {
        Editor::Text(editor) => editor.show(ui, app, &mut refusal),
        Editor::Column(editor) => editor.show(ui, app, &mut refusal),
        Editor::Relation(menu) => menu.show(ui, app, &mut refusal),
    };
    match ending
        .or_else(|| ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Escape)).then_some(Ending::Dropped))
    {
        Some(Ending::Next(next)) => app.start_editing(next)?,
        Some(Ending::Dropped) => {
            ui.memory_mut(|memory| memory.stop_text_input());
            ui.request_repaint();
        }
        None => (app.tab_mut()?.editor, app.tab_mut()?.refusal) = (Some(editor), refusal),
    }
    Some(())
}
