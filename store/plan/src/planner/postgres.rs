//! Alters a PostgreSQL table in place.

use std::cmp::Reverse;

use crowfoot_schema::*;
use itertools::Itertools;

use super::alteration::Alteration;
use super::create::Pending;
use super::{Phase, Planner};
use crate::write::{Words, is_table_clause};

impl Planner<'_> {
    /// Does for a new table what `CREATE TABLE` cannot.
    pub(super) fn finish_postgres_table(&mut self, table: &Table) {
        for column in &table.columns {
            let plain = Column { options: Options::new(), ..column.clone() };
            let made = self.handed_down(table, column).filter(|_| column.inherited && table.partition_of.is_none());
            if let Some(made) = made {
                self.change_default_and_null(table, made, column, &Pending::default());
            }
            self.change_column_options(table, &plain, column);
        }
        let made = table.options.iter().filter(|(name, _)| !is_set_afterwards(name));
        self.change_table_options(&made.map(|(name, value)| (name.clone(), value.clone())).collect(), table);
        if let Some(partition) = &table.partition_of {
            self.attach(Phase::Create, table, partition);
        }
    }

    pub(super) fn alter_postgres_table(&mut self, alteration: &Alteration<'_>, pending: &Pending) {
        let Alteration { old, new, columns, constraints, .. } = alteration;
        self.change_parents(old, new);
        for &(before, after) in &columns.kept {
            self.change_column(alteration, before, after, pending);
        }
        let added = columns.added.iter().filter(|column| !column.inherited);
        for column in added.sorted_by_key(|column| column.generated.is_some()) {
            self.alter(Phase::Create, new, format!("ADD COLUMN {}", self.new.column(new, column)));
            self.change_column_options(new, &Column::new(&column.name, DataType::default()), column);
        }
        // A detached partition keeps the foreign keys that it had from its parent.
        let left = old.partition_of.as_ref().and_then(|partition| self.old.schema.tables.get(partition.parent));
        let is_there =
            |own: &Constraint| left.is_some_and(|parent| parent.foreign_keys().any(|(key, _)| key.name == own.name));
        let added = constraints.added.iter().filter(|own| own.key().is_none() && !own.inherited && !is_there(own));
        self.add_constraints(new, &added.copied().collect::<Vec<_>>(), pending);
        if new.partition_by.is_none() {
            self.add_keys_and_indexes(alteration, pending);
        }
        for (_, validated) in constraints.kept.iter().filter(|(old, new)| old.not_valid && !new.not_valid) {
            let name = self.new.name(validated.name.as_deref().unwrap_or_default());
            self.alter(Phase::ForeignKeys, new, format!("VALIDATE CONSTRAINT {name}"));
        }
        self.change_table_options(&old.options, new);
        let keys = old.partition_by.as_ref().zip(new.partition_by.as_ref());
        if keys.map_or(old.partition_by != new.partition_by, |(old, new)| {
            !alteration.scope(self.new.schema).same_partitioning(old, new)
        }) {
            self.cannot_alter(new, "partition key");
        }
    }

    fn add_keys_and_indexes(&mut self, alteration: &Alteration<'_>, pending: &Pending) {
        let keys: Vec<_> = alteration.constraints.added.iter().copied().filter(|own| own.key().is_some()).collect();
        self.add_constraints(alteration.new, &keys, pending);
        self.add_indexes(alteration.new, alteration.indexes.added.iter().copied(), pending);
    }

    /// Partitions first: their parent then adopts their indexes, with the names that they have.
    pub(super) fn index_partitioned_tables(&mut self) {
        let parents = self.work.sorted_alterations().into_iter().filter(|own| own.new.partition_by.is_some());
        for alteration in parents.sorted_by_cached_key(|own| Reverse(self.new.schema.ancestors(own.new).len())) {
            self.add_keys_and_indexes(alteration, &Pending::default());
        }
    }

    pub(super) fn cannot_alter(&mut self, table: &Table, aspect: &str) {
        let (dialect, name) = (self.dialect, self.spoken(&table.name));
        self.warnings.push(format!(
            "{dialect} cannot change the {aspect} of {name} in place, so the plan leaves it; copy the rows to a new table"
        ));
    }

    fn attach(&mut self, phase: Phase, table: &Table, partition: &Partition) {
        let (parent, name) = (self.new.relation(partition.parent), self.new.qualified(&table.name));
        self.add(phase, format!("ALTER TABLE {parent} ATTACH PARTITION {name} {}", partition.bound));
    }

    fn change_parents(&mut self, old: &Table, new: &Table) {
        if old.partition_of != new.partition_of {
            if let Some(partition) = &old.partition_of {
                let (parent, name) = (self.old.relation(partition.parent), self.old.qualified(&old.name));
                self.add(Phase::Detach, format!("ALTER TABLE {parent} DETACH PARTITION {name}"));
            }
            new.partition_of.iter().for_each(|partition| self.attach(Phase::Complete, new, partition));
        }
        for &parent in old.inherits.iter().filter(|parent| !new.inherits.contains(parent)) {
            self.alter(Phase::Detach, old, format!("NO INHERIT {}", self.old.relation(parent)));
        }
        for &parent in new.inherits.iter().filter(|parent| !old.inherits.contains(parent)) {
            self.alter(Phase::Complete, new, format!("INHERIT {}", self.new.relation(parent)));
        }
    }

    fn alter_column(&mut self, phase: Phase, table: &Table, column: &Column, clause: &str) {
        self.alter(phase, table, format!("ALTER COLUMN {} {clause}", self.new.name(&column.name)));
    }

    fn change_column(&mut self, alteration: &Alteration<'_>, old: &Column, new: &Column, pending: &Pending) {
        let table = alteration.new;
        let mut now = old.clone();
        if old.default.as_ref().is_some_and(|default| self.work.calls_remade_function(default)) {
            self.alter_column(Phase::DropParts, alteration.old, old, "DROP DEFAULT");
            now.default = None;
        }
        match self.parent_change(alteration, old) {
            // The parent's statements have reached this table too.
            Some((before, after, is_upset)) => {
                if before.default != after.default || is_upset && before.default.is_some() {
                    now.default.clone_from(&after.default);
                }
                now.nullable = if before.nullable == after.nullable { now.nullable } else { after.nullable };
                self.change_default_and_null(table, &now, new, pending);
            }
            None => {
                if old.generated.is_some() && new.generated.is_none() {
                    // Before the columns that it is computed from are dropped or retyped.
                    self.alter_column(Phase::DropParts, alteration.old, old, "DROP EXPRESSION");
                }
                if old.identity.is_some() && new.identity.is_none() {
                    self.alter_column(Phase::DropParts, alteration.old, old, "DROP IDENTITY");
                }
                if alteration.upset.contains(&old.id) && now.default.take().is_some() {
                    self.alter_column(Phase::Create, table, new, "DROP DEFAULT");
                }
                if alteration.retyped.contains(&old.id) {
                    self.change_type(alteration, old, new);
                }
                self.change_default_and_null(table, &now, new, pending);
                self.change_numbering(table, old, new);
            }
        }
        self.change_column_options(table, old, new);
    }

    /// The column of a parent table from which this one comes.
    fn handed_down<'s>(&self, table: &'s Table, column: &Column) -> Option<&'s Column>
    where
        Self: 's,
    {
        self.new.schema.ancestors(table).into_iter().find_map(|parent| parent.column_named(&column.name, self.dialect))
    }

    /// The parent's column before and after, and whether it is upset, if this column has a parent.
    fn parent_change(&self, alteration: &Alteration<'_>, old: &Column) -> Option<(Column, Column, bool)> {
        let still_parents = self.new.schema.ancestors(alteration.new);
        let parents = self.old.schema.ancestors(alteration.old);
        parents.into_iter().find_map(|parent| {
            let before = parent.column_named(&old.name, self.dialect)?;
            let after = still_parents.iter().find(|still| still.id == parent.id)?.column(before.id)?;
            let is_upset = self.work.alterations.get(&parent.id).is_some_and(|own| own.upset.contains(&before.id));
            Some((before.clone(), after.clone(), is_upset))
        })
    }

    fn change_type(&mut self, alteration: &Alteration<'_>, old: &Column, new: &Column) {
        let clause = Words::new("ALTER COLUMN")
            .and(self.new.name(&new.name))
            .and("TYPE")
            .and(new.data_type.as_str())
            .with("COLLATE", self.new.collation(new))
            .with("USING", alteration.upset.contains(&old.id).then(|| self.cast(old, new)));
        let sql = self.alter_sql(alteration.new, &clause.end());
        self.add_losing(Phase::Create, sql, self.change_loss(alteration.old, old, new));
    }

    fn cast(&self, old: &Column, new: &Column) -> String {
        use TypeFamily::*;
        let (name, from, to) = (self.new.name(&new.name), &old.data_type, &new.data_type);
        let text = if from.is_array() && to.is_array() { "text[]" } else { "text" };
        let is_own_kind = |schema: &Schema, own: &DataType| {
            schema.user_type(own).is_some_and(|user_type| !matches!(user_type.kind, TypeKind::Domain(_)))
        };
        match (from.family(), DataType::new(to.element()).family()) {
            _ if to.is_array() && !from.is_array() && from.family() != Text => {
                format!("CASE WHEN {name} IS NOT NULL THEN ARRAY[{name}]::{to} END")
            }
            // A cast to `varchar(5)` cuts longer values without a word, where an assignment refuses them.
            (_, Text) => format!("{name}::{text}"),
            (Integer | Decimal | Float, Boolean) => format!("{name} <> 0"),
            (Boolean, Integer | Decimal | Float) => format!("{name}::integer"),
            (Text, _) => format!("{name}::{to}"),
            (Integer | Decimal | Float | Boolean | Uuid, Json) => format!("to_jsonb({name})"),
            (Json, Uuid) => format!("({name} #>> '{{}}')::{to}"),
            _ if is_own_kind(self.old.schema, from) || is_own_kind(self.new.schema, to) => {
                format!("{name}::{text}::{to}")
            }
            _ => format!("{name}::{to}"),
        }
    }

    fn change_default_and_null(&mut self, table: &Table, old: &Column, new: &Column, pending: &Pending) {
        if old.default != new.default {
            let waits = new.default.as_ref().is_some_and(|default| self.must_wait(default, pending));
            self.set_default(if waits { Phase::Complete } else { Phase::Create }, table, new);
        }
        if old.nullable != new.nullable {
            self.alter_column(Phase::Create, table, new, if new.nullable { "DROP NOT NULL" } else { "SET NOT NULL" });
        }
    }

    /// A column that starts to number its rows goes on from the highest number that it holds.
    fn change_numbering(&mut self, table: &Table, old: &Column, new: &Column) {
        let name = self.new.name(&new.name);
        match (&old.identity, &new.identity) {
            (Some(before), Some(after)) if (before.always, &before.sequence) != (after.always, &after.sequence) => {
                self.alter_column(Phase::Create, table, new, &self.new.identity_changes(before, after));
            }
            (None, Some(identity)) => {
                self.alter_column(
                    Phase::Create,
                    table,
                    new,
                    &format!("ADD GENERATED {}", self.new.identity(table, new, identity)),
                );
            }
            _ => {}
        }
        let mut created = self.work.diff.sequences.iter().filter(|own| own.before.is_none()).filter_map(Change::latest);
        let is_new_serial = old.default != new.default && created.any(|own| own.owned_by == Some((table.id, new.id)));
        if is_new_serial || old.identity.is_none() && new.identity.is_some() {
            let table = self.new.qualified(&table.name);
            let sequence =
                format!("pg_get_serial_sequence({}, {})", self.new.literal(&table), self.new.literal(&new.name));
            self.add(
                Phase::ForeignKeys,
                format!("SELECT setval({sequence}, max({name})) FROM {table} HAVING max({name}) > 0"),
            );
        }
    }

    fn change_column_options(&mut self, table: &Table, old: &Column, new: &Column) {
        for (name, value) in changed_options(&old.options, &new.options) {
            let clause = match (name, value) {
                // Before PostgreSQL 16 there is no `SET STORAGE DEFAULT`.
                ("storage", _) => format!("SET STORAGE {}", value.unwrap_or("extended").to_uppercase()),
                ("compression", _) => format!("SET COMPRESSION {}", value.unwrap_or("default")),
                ("statistics", _) => format!("SET STATISTICS {}", value.unwrap_or("-1")),
                (_, Some(value)) => format!("SET ({})", self.new.setting(name, value)),
                (_, None) => format!("RESET ({name})"),
            };
            let (table, column) = (self.new.qualified(&table.name), self.new.name(&new.name));
            self.add(Phase::Create, format!("ALTER TABLE ONLY {table} ALTER COLUMN {column} {clause}"));
        }
    }

    fn change_table_options(&mut self, old: &Options, table: &Table) {
        let sql = self.new;
        for (name, value) in changed_options(old, &table.options) {
            let clause = match (name, value) {
                ("unlogged", _) => format!("SET {}", if value.is_some() { "UNLOGGED" } else { "LOGGED" }),
                ("row level security", _) => {
                    format!("{} ROW LEVEL SECURITY", if value.is_some() { "ENABLE" } else { "DISABLE" })
                }
                ("force row level security", _) => {
                    format!("{}FORCE ROW LEVEL SECURITY", if value.is_some() { "" } else { "NO " })
                }
                ("replica identity", _) => match value.and_then(|value| value.strip_prefix("using index ")) {
                    Some(index) => format!("REPLICA IDENTITY USING INDEX {}", sql.name(index)),
                    None => format!("REPLICA IDENTITY {}", value.unwrap_or("default").to_uppercase()),
                },
                ("cluster on", Some(index)) => format!("CLUSTER ON {}", sql.name(index)),
                ("cluster on", None) => "SET WITHOUT CLUSTER".to_owned(),
                ("tablespace", _) => format!("SET TABLESPACE {}", sql.name(value.unwrap_or("pg_default"))),
                ("access method", _) => format!("SET ACCESS METHOD {}", sql.name(value.unwrap_or("heap"))),
                ("of type", _) => value.map_or("NOT OF".to_owned(), |data_type| format!("OF {data_type}")),
                _ if is_table_clause(name) => {
                    self.cannot_alter(table, name);
                    continue;
                }
                (_, Some(value)) => format!("SET ({})", sql.setting(name, value)),
                (_, None) => format!("RESET ({name})"),
            };
            self.alter(Phase::Complete, table, clause);
        }
    }
}

fn is_set_afterwards(option: &str) -> bool {
    ["row level security", "force row level security", "replica identity", "cluster on"].contains(&option)
}

/// Each option that differs, with its new value if it has one.
pub fn changed_options<'o>(old: &'o Options, new: &'o Options) -> impl Iterator<Item = (&'o str, Option<&'o str>)> {
    let names = new.keys().chain(old.keys()).unique().filter(|&name| old.get(name) != new.get(name));
    names.map(|name| (name.as_str(), new.get(name).map(String::as_str)))
}
