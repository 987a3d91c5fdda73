//! What MySQL and MariaDB refuse.

use crowfoot_schema::*;
use crowfoot_sql::statement::*;
use itertools::Itertools;

use crate::impact::model::charsets::{character_set, is_inno_db, widest_character};
use crate::impact::requirements::words_for;
use crate::impact::walk::Analyser;

const MOST_COLUMN_BYTES: i64 = 65_535;
const MOST_KEY_BYTES: i64 = 3_072;

/// A key or an index: each column with its prefix, and whether MariaDB shortens or hashes it to make it fit.
type Parts = (Vec<(ColumnId, Option<u32>)>, bool);

fn indexed(table: &Table) -> impl Iterator<Item = Parts> {
    let keys = table.constraints.iter().filter_map(|constraint| {
        let key = constraint.key()?;
        let prefix = |id| key.prefixes.iter().find(|(own, _)| *own == id).map(|&(_, length)| length);
        Some((
            key.columns.iter().map(|&id| (id, prefix(id))).collect(),
            matches!(constraint.kind, ConstraintKind::Unique(_)),
        ))
    });
    let indexes = table.indexes.iter().filter(|index| index.method.as_deref().is_none_or(|method| method == "hash"));
    keys.chain(indexes.map(|index| {
        let parts = index.parts.iter().map_while(|part| Some((part.column()?, part.prefix)));
        (parts.collect(), index.unique || index.parts.len() == 1)
    }))
}

fn has_index_on(table: &Table, columns: &[ColumnId]) -> bool {
    indexed(table).any(|(parts, _)| parts.iter().map(|(id, _)| id).take(columns.len()).eq(columns))
}

/// The most bytes of a string column or of its prefix, if its character set is known.
fn bytes(table: &Table, column: &Column, prefix: Option<u32>) -> Option<i64> {
    let length = prefix.map(i64::from).or(column.data_type.sizes().first().copied())?;
    match column.data_type.family() {
        TypeFamily::Text => Some(length.saturating_mul(widest_character(character_set(table, column)?))),
        TypeFamily::Binary => Some(length),
        _ => None,
    }
}

fn can_refer(from: &DataType, to: &DataType) -> bool {
    let kind = |it: &DataType| it.base().replace(" zerofill", "");
    let are_integers = [from, to].map(|it| it.family() == TypeFamily::Integer);
    match are_integers {
        [true, true] => kind(from) == kind(to),
        [false, false] => true,
        _ => ![from, to].iter().any(|it| it.family() == TypeFamily::Text),
    }
}

impl Analyser<'_> {
    pub(super) fn check_mysql_action(&mut self, table: &Table, alter: &AlterTable, action: &TableAction) {
        match action {
            TableAction::AddIndex(index) => self.check_index(table, index, false),
            TableAction::AddColumn { .. } if self.statement_text().has_run("not null default null") => {
                self.refuse(
                    table,
                    "",
                    "a column that is NOT NULL cannot default to NULL".into(),
                    "Give it another default, or none.",
                );
            }
            TableAction::DropColumn { name, .. } if self.dialect == Dialect::MariaDb && alter.actions.len() == 1 => {
                let has_it = |key: &Key| {
                    key.columns.len() > 1
                        && table.column_names(&key.columns).iter().any(|it| self.dialect.same_name(it, name))
                };
                if table.constraints.iter().filter_map(Constraint::key).any(has_it) {
                    let message =
                        format!("{}.{name} is part of a unique key of several columns", self.table_words(table));
                    self.refuse(table, "", message, "Drop the key first.");
                }
            }
            TableAction::RedefineColumn { name, definition, .. }
                if self.enforces_keys() || self.dialect == Dialect::MariaDb =>
            {
                let Some(column) = table.column_named(name, self.dialect) else { return };
                let new = &definition.column.data_type;
                let is_longer =
                    new.base() == "varchar" && column.data_type.base() == "varchar" && self.dialect == Dialect::MySql;
                let is_dropped = |key: &Constraint| {
                    alter.actions.iter().any(|it| matches!(it, TableAction::DropForeignKey { name, .. } | TableAction::DropConstraint { name, .. } if Some(name) == key.name.as_ref()))
                };
                let own = table
                    .foreign_keys()
                    .map(|(key, _)| key.clone())
                    .filter(|key| key.columns().contains(&column.id) && !is_dropped(key));
                let others = self.interpreter.keys_to(table.id).into_iter().map(|(_, key)| key);
                let mut keys = own.chain(others.filter(|key| {
                    !key.is_virtual() && key.relation().is_some_and(|it| it.parent_columns.contains(&column.id))
                }));
                if let Some(key) = keys.next().filter(|_| *new != column.data_type && !is_longer) {
                    let message = format!(
                        "{} cannot change its type while {} uses it",
                        self.column_words(table, column),
                        words_for(&key)
                    );
                    self.refuse(table, "", message, "Drop the foreign key, change both columns, and add it again.");
                }
            }
            _ => {}
        }
    }

    /// Judges the tables as a statement has left them.
    pub fn check_mysql_tables(&mut self, old: &Schema) {
        if !self.dialect.is_mysql_family() || self.has_lost_track {
            return;
        }
        let changes = old.tables.changes(&self.schema().tables).into_iter();
        for Change { before, after } in changes.sorted_by_key(|it| it.latest().map(|table| table.name.clone())) {
            let Some(table) = after else { continue };
            let before = before.unwrap_or_else(|| Table::new(table.name.clone()).into());
            let faults = [
                self.numbering_fault(&before, &table),
                self.size_fault(&before, &table),
                self.new_key_fault(&before, &table),
                self.kept_key_fault(&before, &table),
            ];
            faults.into_iter().flatten().for_each(|(message, safer)| self.refuse(&table, "", message, safer));
        }
    }

    fn numbering_fault(&self, before: &Table, table: &Table) -> Option<(String, &'static str)> {
        let is_sound = |table: &Table| match table.columns.iter().filter(|it| it.identity.is_some()).at_most_one() {
            Ok(column) => column.is_none_or(|it| has_index_on(table, &[it.id]) || !is_inno_db(table)),
            Err(_) => false,
        };
        let message = format!("{} can have one AUTO_INCREMENT column, which must start a key", self.table_words(table));
        (is_sound(before) && !is_sound(table)).then_some((message, "Add the key in the same statement."))
    }

    fn size_fault(&self, before: &Table, table: &Table) -> Option<(String, &'static str)> {
        let is_too_long = |column: &&Column| {
            column.data_type.base().starts_with("var") && bytes(table, column, None) > Some(MOST_COLUMN_BYTES)
        };
        if let Some(column) = table.columns.iter().find(is_too_long).filter(|_| self.is_strict(table)) {
            let message = format!("{} may take more than {MOST_COLUMN_BYTES} bytes", self.column_words(table, column));
            return Some((message, "Use text, or a shorter length."));
        }
        let overlong = |table: &Table| {
            let mut keys = indexed(table).filter(|(_, is_eased)| !is_eased || self.dialect == Dialect::MySql);
            let length = |&(id, prefix): &(ColumnId, Option<u32>)| bytes(table, table.column(id)?, prefix);
            keys.find(|(parts, _)| parts.iter().filter_map(length).fold(0, i64::saturating_add) > MOST_KEY_BYTES)
        };
        let (parts, _) = overlong(table).filter(|_| overlong(before).is_none())?;
        let names = table.column_names(&parts.iter().map(|&(id, _)| id).collect_vec()).join(", ");
        let message =
            format!("an index of {} on ({names}) is longer than {MOST_KEY_BYTES} bytes", self.table_words(table));
        Some((message, "Index a prefix of each long column, as in (name(191))."))
    }

    fn new_key_fault(&self, before: &Table, table: &Table) -> Option<(String, &'static str)> {
        let mut added = table.foreign_keys().filter(|(it, _)| before.constraint(it.id).is_none());
        added.find_map(|(constraint, key)| {
            let parent = self.table(key.parent)?;
            let pairs = key.columns.iter().zip(&key.parent_columns);
            let pairs = pairs.filter_map(|(&own, &other)| table.column(own).zip(parent.column(other))).collect_vec();
            let sets_null = [key.on_delete, key.on_update].contains(&Action::SetNull);
            let mut namesakes = constraint.name.iter().flat_map(|name| self.interpreter.foreign_keys_named(name));
            let (fault, safer) = if let Some((own, other)) =
                pairs.iter().find(|(own, other)| !can_refer(&own.data_type, &other.data_type))
            {
                (format!("joins {} to {}", own.data_type, other.data_type), "Give both columns the same type.")
            } else if sets_null && pairs.iter().any(|(own, _)| !own.nullable) {
                (
                    "would set a NOT NULL column to NULL".to_owned(),
                    "Make the column nullable, or choose another action.",
                )
            } else if !has_index_on(&parent, &key.parent_columns) && self.enforces_keys() {
                (
                    format!("needs an index on the columns of {}", self.table_words(&parent)),
                    "Add a unique key there first.",
                )
            } else {
                let other = namesakes.find(|&other| other != table.id)?;
                (format!("has the name of one on {}", self.schema().short_name(other)), "Choose another name.")
            };
            Some((format!("{} on {} {fault}", words_for(constraint), self.table_words(table)), safer))
        })
    }

    /// A foreign key needs its indexes, and InnoDB at both ends.
    fn kept_key_fault(&self, before: &Table, table: &Table) -> Option<(String, &'static str)> {
        let own = table.relations().filter(|(it, _)| before.constraint(it.id).is_some_and(|old| !old.is_virtual()));
        let own = own.map(|(constraint, key)| (constraint.clone(), key.columns.clone()));
        let others = self.interpreter.keys_to(table.id).into_iter().filter(|(_, it)| !it.is_virtual());
        let others = others.filter_map(|(_, it)| Some((it.clone(), it.relation()?.parent_columns.clone())));
        let loses_engine = !before.columns.is_empty() && is_inno_db(before) && !is_inno_db(table);
        let loses_index = |columns: &[ColumnId]| has_index_on(before, columns) && !has_index_on(table, columns);
        let (key, _) =
            own.chain(others).find(|(_, columns)| self.enforces_keys() && (loses_engine || loses_index(columns)))?;
        let needed = if loses_engine { "engine" } else { "index" };
        let message = format!("{} needs the {needed} that {} would lose", words_for(&key), self.table_words(table));
        Some((message, "Drop the foreign key first."))
    }
}
