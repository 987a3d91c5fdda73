//! Alters a SQLite table: in place where `ALTER TABLE` can, else by copying it into a new one.

use crowfoot_schema::*;
use itertools::Itertools;

use super::alteration::Alteration;
use super::create::Pending;
use super::rename::aside;
use super::{Phase, Planner};
use crate::write::{Inline, Writer};

pub fn needs_rebuild(alteration: &Alteration<'_>, schema: &Schema) -> bool {
    let Alteration { old, new, columns, constraints, .. } = alteration;
    let can_be_added = |column: &&Column| {
        let default = column.default.as_deref().filter(|default| !default.eq_ignore_ascii_case("null"));
        default
            .map_or(column.nullable || column.generated.is_some(), |default| Writer::new(schema).is_constant(default))
            && column.generated.as_ref().is_none_or(|generated| !generated.stored)
    };
    old.options != new.options
        || constraints.comes_or_goes()
        || columns.kept.is_empty()
        || !columns.added.iter().all(can_be_added)
        || !columns.kept.iter().all(|(old, new)| alteration.is_same_column(schema, old, new))
}

impl Planner<'_> {
    /// With foreign keys on, `DROP TABLE` first deletes the rows, and so those of the table's children.
    pub(super) fn suspend_foreign_keys(&mut self) {
        if self.old.schema.tables.iter().any(|table| self.work.is_dropped(Dependency::Table(table.id))) {
            self.add_outside_transaction(Phase::Begin, "PRAGMA foreign_keys = OFF".to_owned());
            self.add(Phase::End, "PRAGMA foreign_key_check".to_owned());
            self.add_outside_transaction(Phase::End, "PRAGMA foreign_keys = ON".to_owned());
        }
    }

    pub(super) fn alter_sqlite_table(&mut self, alteration: &Alteration<'_>, pending: &Pending) {
        let table = alteration.new;
        if self.work.remade.contains(&Dependency::Table(table.id)) {
            self.rebuild(alteration);
            return self.add_indexes(table, table.indexes.iter(), pending);
        }
        for column in alteration.columns.added.iter().sorted_by_key(|column| column.generated.is_some()) {
            self.alter(Phase::Create, table, format!("ADD COLUMN {}", self.new.column(table, column)));
        }
        self.add_indexes(table, alteration.indexes.added.iter().copied(), pending);
    }

    /// The new table takes the old one's name last: renaming the old one first would drag its
    /// children's foreign keys along.
    fn rebuild(&mut self, alteration: &Alteration<'_>) {
        let (Alteration { old, new, columns, .. }, sql) = (alteration, self.new);
        let spare = QualifiedName::new(None, &aside(&new.name.name, "new"));
        let (name, spare_name) = (sql.qualified(&new.name), sql.qualified(&spare));
        let constraints = new.constraints.iter().filter(|constraint| !constraint.is_virtual()).collect();
        self.add(
            Phase::Create,
            sql.create_table(new, &spare, &Inline { columns: new.columns.iter().collect(), constraints }),
        );

        let copied = columns.kept.iter().filter(|(_, new)| new.generated.is_none());
        let list = copied.map(|(_, column)| sql.name(&column.name)).join(", ");
        let list = if list.is_empty() { "rowid" } else { &list };
        let changed = columns.kept.iter().filter_map(|(before, after)| self.change_loss(old, before, after));
        let losses: Vec<_> =
            changed.chain(columns.dropped.iter().filter_map(|column| self.column_loss(old, column))).collect();
        // OR ABORT overrides a constraint's own ON CONFLICT, which could drop rows without a word.
        let has_policy =
            new.constraints.iter().map(|own| &own.options).chain(new.columns.iter().map(|own| &own.options));
        let verb = if has_policy.into_iter().any(|options| options.contains_key("on conflict")) {
            "INSERT OR ABORT"
        } else {
            "INSERT"
        };
        self.add_losing(Phase::Create, format!("{verb} INTO {spare_name} ({list}) SELECT {list} FROM {name}"), losses);

        if [old, new].iter().all(|table| table.columns.iter().any(|column| column.identity.is_some())) {
            // The counter must not go back to numbers that deleted rows had.
            let (from, to) = (sql.literal(&new.name.name), sql.literal(&spare.name));
            self.add(Phase::Create, format!("DELETE FROM sqlite_sequence WHERE name = {to}"));
            self.add(Phase::Create, format!("UPDATE sqlite_sequence SET name = {to} WHERE name = {from}"));
        }
        self.add(Phase::Create, format!("DROP TABLE {name}"));
        self.add(Phase::Create, format!("ALTER TABLE {spare_name} RENAME TO {name}"));
    }
}
