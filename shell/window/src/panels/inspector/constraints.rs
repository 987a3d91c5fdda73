//! A table's keys, checks and indexes in the inspector, and the forms that add them.

use crowfoot_schema::{ConstraintKind, Table, TableId};
use crowfoot_workspace::edit::{Command, Target};
use egui::Ui;

use crate::App;
use crate::kit::{self, Button, Field, Icon, LiveField, Row};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Key,
    Check,
    Index,
}

pub struct Form {
    table: TableId,
    kind: Kind,
    columns: Vec<String>,
    /// A check's expression, or an index's.
    expression: String,
    predicate: String,
    name: String,
    /// A primary key rather than a unique one; a unique index rather than a plain one.
    is_stronger: bool,
    refusal: Option<String>,
}

struct Entry {
    id: Target,
    icon: Icon,
    name: String,
    content: String,
    remark: &'static str,
}

fn entries(table: &Table, kind: Kind) -> Vec<Entry> {
    let constraints = table.constraints.iter().filter_map(|constraint| {
        let columns = || table.column_names(constraint.columns()).join(", ");
        let (icon, content, remark) = match (&constraint.kind, kind) {
            (ConstraintKind::PrimaryKey(_), Kind::Key) => (Icon::KEY, columns(), "primary"),
            (ConstraintKind::Unique(_), Kind::Key) => (Icon::UNIQUE, columns(), "unique"),
            (ConstraintKind::Check(check), Kind::Check) => (Icon::CHECK, check.expression.clone(), ""),
            (ConstraintKind::Exclusion(check), Kind::Check) => (Icon::CHECK, check.expression.clone(), "exclude"),
            _ => return None,
        };
        Some(Entry {
            id: constraint.id.into(),
            icon,
            name: constraint.name.clone().unwrap_or_default().into(),
            content,
            remark,
        })
    });
    let indexes = table.indexes.iter().filter(|_| kind == Kind::Index).map(|index| {
        let method = index.method.as_ref().map(|method| format!("{method}: ")).unwrap_or_default();
        let predicate = index.predicate.as_ref().map(|predicate| format!(" where {predicate}")).unwrap_or_default();
        let content = format!("{method}{}{predicate}", table.index_parts(index).join(", "));
        Entry {
            id: index.id.into(),
            icon: Icon::INDEX,
            name: index.name.to_string(),
            content,
            remark: if index.unique { "unique" } else { "" },
        }
    });
    constraints.chain(indexes).collect()
}

pub fn show(ui: &mut Ui, app: &mut App, table: &Table) -> Option<()> {
    let mut form = app.tab_mut()?.inspector.form.take().filter(|form| form.table == table.id);
    for (kind, title, add) in
        [(Kind::Key, "Keys", "Add key"), (Kind::Index, "Indexes", "Add index"), (Kind::Check, "Checks", "Add check")]
    {
        let opens = kit::section(ui, title, Some(add));
        if opens {
            form = Some(Form::new(table, kind));
        }
        let entries = entries(table, kind);
        super::folding(ui, &title.to_lowercase(), entries.len(), 0, |ui, count| {
            entries
                .iter()
                .take(count)
                .for_each(|entry| _ = ui.push_id(&entry.id.0, |ui| entry.show(ui, app, table.id)));
            form.take_if(|form| form.kind == kind && super::details(ui, |ui| form.show(ui, app, table)));
            if opens {
                ui.scroll_to_cursor(None);
            }
        });
    }
    app.tab_mut()?.inspector.form = form;
    Some(())
}

impl Entry {
    fn show(&self, ui: &mut Ui, app: &mut App, table: TableId) -> Option<()> {
        let opened = &mut app.tab_mut()?.inspector.opened;
        let is_open = opened.as_ref() == Some(&self.id.0);
        let row = Row::new(&self.content).mono().icon(self.icon).detail(self.remark).selected(is_open);
        let (toggles, drops) = super::removable(ui, row, "Drop");
        if toggles {
            *opened = Some(self.id.0.clone()).filter(|_| !is_open);
        }
        if drops {
            let outcome = app.command(Command::DropConstraint { table: table.into(), constraint: self.id.clone() });
            app.report(outcome);
        } else if is_open {
            super::details(ui, |ui| {
                let rename = |to| {
                    app.command(Command::RenameConstraint { table: table.into(), constraint: self.id.clone(), to })
                };
                LiveField::new("Constraint or index name", &self.name).show(ui, rename);
                kit::code(ui, &self.content);
            });
        }
        Some(())
    }
}

impl Form {
    fn new(table: &Table, kind: Kind) -> Self {
        let (blank, is_stronger) = (String::new, kind == Kind::Key && table.primary_key().is_empty());
        Self {
            table: table.id,
            kind,
            columns: Vec::new(),
            expression: blank(),
            predicate: blank(),
            name: blank(),
            is_stronger,
            refusal: None,
        }
    }

    fn command(&self) -> Command {
        let given = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let (table, columns, name) = (self.table.into(), self.columns.clone(), given(&self.name));
        match self.kind {
            Kind::Key if self.is_stronger => Command::SetPrimaryKey { table, columns },
            Kind::Key => Command::AddUnique { table, columns, name },
            Kind::Check => Command::AddCheck { table, expression: self.expression.clone(), name },
            Kind::Index => {
                let on = columns.into_iter().chain(given(&self.expression)).collect();
                Command::AddIndex { table, on, name, unique: self.is_stronger, predicate: given(&self.predicate) }
            }
        }
    }

    /// The chosen columns in order. Clicking one takes it out again.
    fn pick_columns(&mut self, ui: &mut Ui, table: &Table) {
        kit::caption(ui, "Columns");
        if !self.columns.is_empty() {
            ui.horizontal_wrapped(|ui| {
                self.columns
                    .retain(|name| !ui.add(Button::new(name).icon(Icon::CLOSE).small().selected(true)).clicked())
            });
        }
        let others =
            table.columns.iter().map(|column| column.name.to_string()).filter(|name| !self.columns.contains(name));
        let picked = kit::dropdown(ui, "Columns", "Add a column", || others.map(|name| (name.clone(), name)).collect());
        self.columns.extend(picked);
    }

    /// Says whether it is done with.
    fn show(&mut self, ui: &mut Ui, app: &mut App, table: &Table) -> bool {
        if self.kind == Kind::Check {
            Field::new(&mut self.expression, "Expression").mono().hint("price >= 0").autofocus().captioned(ui);
        } else {
            self.pick_columns(ui, table);
        }
        if self.kind == Kind::Index {
            Field::new(&mut self.expression, "And an expression")
                .mono()
                .hint("lower(email), or placed_at DESC")
                .captioned(ui);
            Field::new(&mut self.predicate, "Only where").mono().hint("deleted_at IS NULL").captioned(ui);
        }
        if !(self.kind == Kind::Key && self.is_stronger) {
            Field::new(&mut self.name, "Its name").hint("Chosen for you").captioned(ui);
        }
        if self.kind != Kind::Check {
            kit::switch(
                ui,
                if self.kind == Kind::Key { "As the primary key" } else { "Unique index" },
                &mut self.is_stronger,
            );
        }
        if let Some(reason) = &self.refusal {
            kit::problem(ui, reason);
        }
        let is_filled = !self.columns.is_empty() || !self.expression.trim().is_empty();
        let (adds, cancels) = kit::footer(ui, |ui| {
            (ui.add_enabled(is_filled, Button::new("Add").primary()).clicked(), ui.add(Button::new("Cancel")).clicked())
        });
        if is_filled && (adds || (app.was_typing && kit::submitted(ui))) {
            self.refusal = app.command(self.command()).err().map(|refusal| refusal.to_string());
            return self.refusal.is_none();
        }
        cancels || ui.input(|input| input.key_pressed(egui::Key::Escape))
    }
}
