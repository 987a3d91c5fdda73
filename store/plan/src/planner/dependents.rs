//! Finds the views, functions and triggers that must be taken down and put up again.

use crowfoot_schema::*;
use crowfoot_sql::tokens::tokens;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::work::Work;
use crate::text::{mentions, names, words};

impl Work<'_> {
    pub(super) fn find_dependents(&mut self) {
        let mut waiting: Vec<Dependency> = Vec::new();
        let mut dependents: FxHashMap<Dependency, Vec<Dependency>> = FxHashMap::default();
        let views = self.old.views.iter().map(|view| (Dependency::Table(view.id), &view.depends_on, &view.query));
        let bound = self.old.functions.iter().filter(|_| self.old.dialect == Dialect::Postgres);
        let functions = bound.map(|own| (Dependency::Function(own.id), &own.depends_on, &own.definition));
        for (object, needs, text) in views.chain(functions) {
            if self.is_dropped(object) || self.is_in_the_way(needs, text) || self.view_changes(object) {
                waiting.push(object);
            }
            for &needed in needs.iter().filter(|_| !self.old.dialect.is_mysql_family()) {
                dependents.entry(needed.table().map_or(needed, Dependency::Table)).or_default().push(object);
            }
        }
        while let Some(object) = waiting.pop() {
            self.remade.insert(object);
            waiting.extend(dependents.remove(&object).unwrap_or_default());
        }
        let remade = self.old.triggers.iter().filter(|trigger| self.trigger_must_go(trigger));
        self.remade_triggers = remade.map(|trigger| trigger.id).collect();
    }

    /// The old and new names of these tables and views and of their columns, where those differ.
    pub fn renames(&self, tables: impl Iterator<Item = TableId>) -> FxHashSet<(Name, Name)> {
        let names = tables.unique().flat_map(|table| {
            let own = self.old.name_of(table).zip(self.new.name_of(table)).map(|(old, new)| (&old.name, &new.name));
            let columns = self.alterations.get(&table).into_iter().flat_map(|alteration| &alteration.renamed);
            columns.map(|(old, new)| (old, new)).chain(own)
        });
        let dialect = self.old.dialect;
        names.filter(|(old, new)| old != new).map(|(old, new)| (dialect.fold(old), dialect.fold(new))).collect()
    }

    /// Whether an object with these needs and this text would block a change, or be broken by one.
    pub fn is_in_the_way(&self, needs: &[Dependency], text: &str) -> bool {
        let dialect = self.old.dialect;
        needs.iter().any(|&needed| {
            let Some(alteration) = needed.table().and_then(|table| self.alterations.get(&table)) else {
                return !dialect.is_mysql_family() && self.is_dropped(needed.table().map_or(needed, Dependency::Table));
            };
            let is_disturbed = |id: &ColumnId| alteration.upset.contains(id) || alteration.retyped.contains(id);
            // Where the reader could not tell which columns are used, the text decides.
            let knows_columns = needs.iter().any(|other| matches!(other, Dependency::Column(table, _) if *table == alteration.old.id));
            let is_used = |column: &Column| mentions(text, &column.name, dialect) || selects_all(text, dialect);
            let loses_key = alteration.constraints.dropped.iter().any(|own| matches!(own.kind, ConstraintKind::PrimaryKey(_)));
            self.remade.contains(&Dependency::Table(alteration.old.id))
                // PostgreSQL lets a query that groups by the primary key select the other columns too.
                || dialect == Dialect::Postgres && loses_key && mentions(text, "group", dialect)
                || match needed {
                    Dependency::Column(_, column) => is_disturbed(&column),
                    _ => !knows_columns && alteration.old.columns.iter().any(|own| is_disturbed(&own.id) && is_used(own)),
                }
        })
    }

    fn view_changes(&self, object: Dependency) -> bool {
        let both = object.table().and_then(|id| self.old.views.get(id).zip(self.new.views.get(id)));
        both.is_some_and(|(old, new)| {
            let names = |view: &View| view.columns.iter().map(|column| column.name.clone()).collect::<Vec<_>>();
            let keeps_names = old.query == new.query && !new.lists_columns || names(old) == names(new);
            !keeps_names
                || !self.follows(&old.query, &new.query, tables_in(&old.depends_on))
                || (old.materialized, &old.options) != (new.materialized, &new.options)
                || old.name != new.name && self.new.dialect != Dialect::Postgres
        })
    }

    fn trigger_must_go(&self, old: &Trigger) -> bool {
        let Some(new) = self.new.triggers.get(old.id) else { return true };
        // SQLite checks every trigger's body whenever it alters any table.
        let names_dropped_table = || {
            names(&old.definition, Dialect::Sqlite).any(|name| {
                let tables = self.old.tables.alike(&name).map(|table| table.id);
                tables
                    .chain(self.old.views.alike(&name).map(|view| view.id))
                    .any(|id| self.is_dropped(Dependency::Table(id)))
            })
        };
        old.table != new.table
            || self.is_dropped(Dependency::Table(old.table))
            || !self.follows(&old.definition, &new.definition, tables_in(&old.depends_on).chain([old.table]))
            || self.is_in_the_way(&old.depends_on, &old.definition)
            || self.old.dialect == Dialect::Sqlite && names_dropped_table()
    }

    /// Whether `new` is what the engine itself makes of `old` when it renames things in `tables`.
    fn follows(&self, old: &str, new: &str, tables: impl Iterator<Item = TableId>) -> bool {
        let (dialect, renames) = (self.new.dialect, self.renames(tables));
        if renames.is_empty() || !matches!(dialect, Dialect::Postgres | Dialect::Sqlite) {
            return old == new;
        }
        let mut after = words(new, dialect).into_iter().peekable();
        let is_followed = words(old, dialect).into_iter().all(|before| match after.next() {
            // A name that stays though its bearer is renamed may now mean something else.
            Some(word) if word == before => renames.iter().all(|(from, _)| *from != word),
            Some(word) => {
                // A view's column keeps its name, so `a` becomes `b AS a`.
                after.next_if(|alias| *alias == before && dialect == Dialect::Postgres);
                renames.contains(&(before, word))
            }
            None => false,
        });
        is_followed && after.next().is_none()
    }
}

pub fn tables_in(needs: &[Dependency]) -> impl Iterator<Item = TableId> {
    needs.iter().filter_map(|needed| needed.table())
}

fn selects_all(query: &str, dialect: Dialect) -> bool {
    let following = tokens(query, dialect).skip(1);
    tokens(query, dialect).zip(following).any(|(token, next)| next.is("*") && token.is_any("select distinct , ."))
}
