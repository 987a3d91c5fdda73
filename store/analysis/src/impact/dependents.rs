//! What happens to the views, triggers and functions around a change, and how far it spreads.

use std::sync::Arc;

use crowfoot_schema::*;
use crowfoot_sql::statement::TableAction;
use crowfoot_sql::{DroppedKind, Outcome, named_in_body};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::evidence::Note;
use super::routine::body_of;
use super::walk::Analyser;
use super::{Kind, Severity, Spread};
use crate::dependencies::{Relations, Towards};

/// SQL that the engine keeps as text, and reads only when it runs.
struct Body {
    noun: &'static str,
    name: Name,
    text: String,
    /// The table that `NEW` and `OLD` are rows of.
    table: Option<TableId>,
    own: Option<Dependency>,
    /// The number of changes to the schema up to the one that made it.
    since: usize,
}

impl Analyser<'_> {
    pub fn report_cascade(&mut self, outcome: &Outcome, old: &Schema) {
        for dropped in &outcome.cascaded {
            let severity = match dropped.kind {
                DroppedKind::Sequence | DroppedKind::Column | DroppedKind::Table => continue,
                DroppedKind::Index | DroppedKind::Constraint | DroppedKind::Default => Severity::Note,
                _ => Severity::Warning,
            };
            let note =
                Note::new(Kind::Dependent, format!("{} {} is dropped with it", dropped.kind.noun(), dropped.name));
            let safer = (severity == Severity::Warning)
                .then(|| "Drop it by name, so that the migration says so, and create it again if it is needed.".into());
            self.report(Note { table: dropped.table, safer, ..note.severity(severity) });
        }
        let named = old
            .views
            .changes(&self.schema().views)
            .into_iter()
            .filter(|it| it.after.is_none())
            .filter_map(|it| it.before);
        for view in named
            .filter(|view| outcome.cascaded.iter().all(|it| it.table != Some(view.id)))
            .sorted_by_key(|it| it.name.clone())
        {
            let note = Note::new(
                Kind::Dependent,
                format!("view {} is dropped, with its grants", view.name.short(self.dialect)),
            );
            self.report(note.on(view.id).severity(Severity::Note));
        }
        for (before, after) in old
            .views
            .changes(&self.schema().views)
            .iter()
            .filter_map(Change::both)
            .sorted_by_key(|(view, _)| &view.name)
        {
            if before.query != after.query && !self.statement_text().has("view") {
                let note =
                    Note::new(Kind::Dependent, format!("view {} follows the new name", after.name.short(self.dialect)));
                self.report(note.on(after.id).severity(Severity::Note));
            }
        }
    }

    /// `kind:name` of what is gone, although the migration never names it.
    pub fn dropped_dependents(&self) -> Vec<String> {
        fn gone<T: Object>(before: &Objects<T>, after: &Objects<T>) -> Vec<Arc<T>> {
            let dropped = before.changes(after).into_iter().filter(|it| it.after.is_none()).filter_map(|it| it.before);
            dropped.filter(|it| after.alike(&it.name().name).next().is_none()).collect()
        }
        let (before, after) = (self.before, self.schema());
        let views = gone(&before.views, &after.views)
            .into_iter()
            .map(|it| (if it.materialized { "materialized_view" } else { "view" }, it.name.name.clone()));
        let functions =
            gone(&before.functions, &after.functions).into_iter().map(|it| ("function", it.name.name.clone()));
        let triggers = gone(&before.triggers, &after.triggers).into_iter().map(|it| ("trigger", it.name.name.clone()));
        let tables = before.tables.changes(&after.tables);
        let keys = tables.iter().filter_map(Change::both).flat_map(|(old, new)| {
            let is_left = |key: &Constraint| new.constraints.iter().any(|it| it.id == key.id || it.name == key.name);
            old.foreign_keys()
                .filter(move |(key, _)| !is_left(key))
                .filter_map(|(key, _)| Some(("foreign_key", key.name.clone()?)))
        });
        let unnamed = views
            .chain(functions)
            .chain(triggers)
            .chain(keys)
            .filter(|(_, name)| !self.named.contains(&self.key(name)));
        unnamed.map(|(kind, name)| format!("{kind}:{name}")).sorted().dedup().collect()
    }

    fn bodies(&self) -> Vec<Body> {
        let schema = self.schema();
        let since = |is_there: &dyn Fn(&Schema) -> bool| match is_there(self.before) {
            true => 0,
            false => self.history.partition_point(|(_, schema)| !is_there(schema)) + 1,
        };
        let mut tables = FxHashMap::<Dependency, Vec<TableId>>::default();
        for trigger in schema.triggers.sorted() {
            trigger.depends_on.iter().for_each(|&it| tables.entry(it).or_default().push(trigger.table));
        }
        let mut bodies = Vec::new();
        for function in schema.functions.sorted() {
            let (own, text) = (Dependency::Function(function.id), body_of(function, self.dialect));
            let is_trigger = function.returns.as_deref() == Some("trigger");
            let subjects = if is_trigger {
                tables.get(&own).into_iter().flatten().copied().map(Some).collect()
            } else {
                vec![None]
            };
            let since =
                since(&|schema| schema.functions.get(function.id).is_some_and(|it| body_of(it, self.dialect) == text));
            let is_tracked = self.dialect == Dialect::Postgres && function.definition.ends_with(&text);
            let body = |table| Body {
                noun: "function",
                name: function.name.name.clone(),
                text: text.clone(),
                table,
                own: Some(own),
                since,
            };
            bodies.extend(subjects.into_iter().filter(|_| !is_tracked).map(body));
        }
        if self.dialect != Dialect::Postgres {
            bodies.extend(schema.triggers.sorted().into_iter().map(|it| {
                let (text, since) = (
                    self.parts_of(it).1.unwrap_or_default(),
                    since(&|schema| schema.triggers.get(it.id).is_some_and(|own| own.definition == it.definition)),
                );
                Body { noun: "trigger", name: it.name.name.clone(), text, table: Some(it.table), own: None, since }
            }));
            bodies.extend(schema.views.sorted().into_iter().map(|it| {
                let since = since(&|schema| schema.views.get(it.id).is_some_and(|own| own.query == it.query));
                Body {
                    noun: "view",
                    name: it.name.name.clone(),
                    text: it.query.clone(),
                    table: None,
                    own: Some(Dependency::Table(it.id)),
                    since,
                }
            }));
        }
        bodies
    }

    /// The first thing that a body named in `then`, and that its words no longer find in `now`.
    fn missing(&self, body: &Body, then: &Schema, now: &Schema) -> Option<String> {
        let found: FxHashSet<_> = named_in_body(&body.text, body.table, now).into_iter().map(|(at, _)| at).collect();
        let (_, target) = named_in_body(&body.text, body.table, then)
            .into_iter()
            .filter(|(at, _)| !found.contains(at))
            .min_by_key(|(_, it)| *it)?;
        Some(match target {
            Dependency::Table(id) => then.short_name(id),
            Dependency::Column(table, id) => {
                format!("{}.{}", then.short_name(table), then.columns_of(table).iter().find(|it| it.id == id)?.name)
            }
            Dependency::Type(id) => format!("type {}", then.types.get(id)?.name.name),
            Dependency::Sequence(id) => format!("sequence {}", then.sequences.get(id)?.name.name),
            Dependency::Function(id) => format!("{}()", then.functions.get(id)?.name.name),
        })
    }

    fn schema_after(&self, changes: usize) -> &Schema {
        changes.checked_sub(1).and_then(|at| self.history.get(at)).map_or(self.before, |(_, schema)| schema)
    }

    /// Every name that stood for something at some point, and no longer does in the same place.
    fn vanished_names(&self) -> FxHashSet<Name> {
        fn moved<T: Object>(old: &Objects<T>, new: &Objects<T>) -> impl Iterator<Item = Name> {
            let changes = old.changes(new).into_iter();
            changes
                .filter_map(|it| it.before.filter(|old| it.after.is_none_or(|new| new.name() != old.name())))
                .map(|old| old.name().name.clone())
        }
        let mut names = FxHashSet::default();
        for (old, new) in (0..=self.history.len()).map(|at| self.schema_after(at)).tuple_windows() {
            names.extend(
                moved(&old.tables, &new.tables)
                    .chain(moved(&old.views, &new.views))
                    .chain(moved(&old.functions, &new.functions)),
            );
            names.extend(moved(&old.types, &new.types).chain(moved(&old.sequences, &new.sequences)));
            for (old, new) in old.tables.changes(&new.tables).iter().filter_map(Change::both) {
                names.extend(
                    old.columns
                        .iter()
                        .filter(|it| new.column(it.id).is_none_or(|new| new.name != it.name))
                        .map(|it| it.name.clone()),
                );
            }
        }
        names.into_iter().map(|name| name.to_lowercase()).collect()
    }

    /// Reports each body that names something which is gone, and gives the names of such functions.
    pub fn judge_broken_bodies(&mut self) -> Vec<String> {
        let mut suspect = self.vanished_names();
        let mut waiting = if suspect.is_empty() { Vec::new() } else { self.bodies() };
        let (mut broken, mut functions) = (FxHashMap::<Dependency, (Name, usize)>::default(), Vec::new());
        // Each round finds those that use what the last one found broken.
        while !suspect.is_empty() {
            let words = std::mem::take(&mut suspect);
            let has_word = |body: &Body| {
                body.text
                    .to_lowercase()
                    .split(|it: char| !it.is_alphanumeric() && it != '_')
                    .any(|word| words.contains(word))
            };
            let has_odd_word = |body: &Body| {
                words.iter().any(|it| it.contains([' ', '-']) && body.text.to_lowercase().contains(it.as_str()))
            };
            for body in std::mem::take(&mut waiting) {
                let then = self.schema_after(body.since);
                let is_suspect = has_word(&body) || has_odd_word(&body);
                let missing = is_suspect.then(|| self.missing(&body, then, self.schema())).flatten().map(|what| {
                    let later = self.history.get(body.since..).unwrap_or_default();
                    (
                        format!("{what}, which is gone"),
                        body.since + later.partition_point(|(_, now)| self.missing(&body, then, now).is_none()),
                    )
                });
                let used = || {
                    named_in_body(&body.text, body.table, self.schema())
                        .into_iter()
                        .find_map(|(_, it)| broken.get(&it).cloned())
                };
                let Some((cause, at)) = missing
                    .or_else(|| is_suspect.then(used)?.map(|(name, at)| (format!("{name}, which is broken"), at)))
                else {
                    waiting.push(body);
                    continue;
                };
                broken.extend(body.own.map(|own| (own, (body.name.clone(), at))));
                suspect.insert(body.name.to_lowercase());
                functions.extend((body.noun == "function").then(|| body.name.to_string()));
                self.move_to(self.history.get(at).map_or(&self.place, |(place, _)| place).clone());
                let note = Note::new(
                    Kind::Dependent,
                    format!("{} {} stays, but will raise an error: it uses {cause}", body.noun, body.name),
                );
                self.report(Note {
                    table: body.table,
                    ..note.severity(Severity::Danger).safer("Replace it in the same migration.")
                });
            }
        }
        functions.into_iter().sorted().dedup().collect()
    }

    /// SQLite reads every view and trigger when it alters a table, and refuses if one is broken.
    pub fn check_sqlite_bodies(&mut self, table: &Table, action: &TableAction) {
        let is_legacy = self.interpreter.is_set_to("legacy_alter_table", "1 on true yes")
            && matches!(action, TableAction::RenameTo(_));
        let mut now = self.schema().clone();
        if let TableAction::DropColumn { name, .. } = action {
            now.tables.update(table.id, |table| table.columns.retain(|it| !self.dialect.same_name(&it.name, name)));
        }
        let bodies = if is_legacy { Vec::new() } else { self.bodies() };
        if let Some((body, what)) =
            bodies.iter().find_map(|body| Some((body, self.missing(body, self.schema_after(body.since), &now)?)))
        {
            let message = format!(
                "SQLite refuses to alter {}, because {} {} uses {what}, which is gone",
                self.table_words(table),
                body.noun,
                body.name
            );
            self.report(
                Note::failure("", message).on(table.id).safer("Drop it first, and create it again afterwards."),
            );
        }
    }

    pub fn spread(&self, diagram: &Diagram) -> Spread {
        let altered = self
            .before
            .tables
            .changes(&self.schema().tables)
            .into_iter()
            .filter_map(|it| it.latest().map(|table| table.id));
        let by_name = |id: &TableId| self.schema_with(*id).name_of(*id).cloned();
        let changed =
            altered.chain(self.written.iter().copied()).map(|id| self.schema_with(id).partition_root(id)).unique();
        let changed = changed.filter(|id| by_name(id).is_some()).sorted_by_cached_key(by_name).collect_vec();
        let referring = if changed.is_empty() {
            Vec::new()
        } else {
            Relations::of(self.before).neighbours(&changed, usize::MAX, Towards::Children)
        };
        let uses = self
            .before
            .views
            .iter()
            .flat_map(|view| view.depends_on.iter().filter_map(|it| Some((it.table()?, view.id))));
        let readers = uses.into_group_map();
        let (mut reached, mut next): (indexmap::IndexSet<_>, _) = (changed.iter().copied().collect(), 0);
        while let Some(id) = reached.get_index(next).copied() {
            reached.extend(readers.get(&id).into_iter().flatten());
            next += 1;
        }
        let contexts = diagram.contexts.iter().filter(|(_, view)| view.tables.iter().any(|it| reached.contains(it)));
        let contexts = contexts.sorted_by_key(|(_, view)| &view.name).map(|(&id, _)| id).collect();
        Spread {
            views: reached.into_iter().skip(changed.len()).sorted_by_cached_key(by_name).collect(),
            changed,
            referring,
            contexts,
        }
    }
}
