//! Alters a MySQL or MariaDB table. All but its foreign keys and checks change in one statement:
//! the table is copied at most once, and is never without the key that `AUTO_INCREMENT` needs.

use crowfoot_schema::*;

use super::alteration::Alteration;
use super::create::Pending;
use super::postgres::changed_options;
use super::{Phase, Planner};
use crate::script::Loss;

impl Planner<'_> {
    pub(super) fn alter_mysql_table(&mut self, alteration: &Alteration<'_>) {
        let Alteration { old, new, constraints, indexes, .. } = alteration;
        let sql = self.new;
        let mut clauses: Vec<_> = (constraints.dropped.iter().filter(|constraint| constraint.key().is_some()))
            .map(|key| match key.kind {
                ConstraintKind::PrimaryKey(_) => "DROP PRIMARY KEY".to_owned(),
                _ => format!("DROP INDEX {}", sql.name(key.name.as_deref().unwrap_or_default())),
            })
            .chain(indexes.dropped.iter().map(|index| format!("DROP INDEX {}", sql.name(&index.name))))
            .collect();
        let losses = self.column_clauses(alteration, &mut clauses);
        let uniques = constraints.kept.iter().filter(|(old, _)| matches!(old.kind, ConstraintKind::Unique(_)));
        let names = (uniques.filter_map(|(old, new)| old.name.as_ref().zip(new.name.as_ref())))
            .chain(indexes.kept.iter().map(|(old, new)| (&old.name, &new.name)));
        for (from, to) in names.filter(|(from, to)| from != to) {
            clauses.push(format!("RENAME INDEX {} TO {}", sql.name(from), sql.name(to)));
        }
        let (keys, others): (Vec<&Constraint>, Vec<_>) = constraints.added.iter().partition(|own| own.key().is_some());
        clauses.extend(keys.iter().map(|key| sql.add_constraint(new, key)));
        clauses.extend(indexes.added.iter().map(|index| format!("ADD {}", sql.mysql_index(&new.columns, index))));
        self.option_clauses(old, new, &mut clauses);
        if !clauses.is_empty() {
            let gap = if clauses.len() > 1 { "\n    " } else { " " };
            let statement = format!("ALTER TABLE {}{gap}{}", sql.qualified(&new.name), clauses.join(",\n    "));
            self.add_losing(Phase::Create, statement, losses);
        }
        for constraint in others.into_iter().filter(|own| sql.column_of(new, own).is_none()) {
            let constraint = with_free_name(constraint, alteration, self.dialect);
            self.add_constraints(new, &[&constraint], &Pending::default());
        }
        if old.partition_by != new.partition_by {
            let clause = new.partition_by.as_ref().map(|key| format!("PARTITION BY {key}"));
            self.alter(Phase::Create, new, clause.as_deref().unwrap_or("REMOVE PARTITIONING"));
        }
    }

    fn column_clauses(&self, alteration: &Alteration<'_>, clauses: &mut Vec<String>) -> Vec<Loss> {
        let (Alteration { old: old_table, new: table, columns, constraints, .. }, sql) = (alteration, self.new);
        let mut losses = Vec::new();
        for column in &columns.dropped {
            clauses.push(format!("DROP COLUMN {}", sql.name(&column.name)));
            losses.extend(self.column_loss(old_table, column));
        }
        let dropped_checks = constraints.dropped.iter().filter_map(|own| self.old.column_of(old_table, own));
        let rechecked: Vec<_> =
            dropped_checks.chain(constraints.added.iter().filter_map(|own| sql.column_of(table, own))).collect();
        // A column that states no character set takes the table's new one only when it is redefined.
        let changes_set =
            changed_options(&old_table.options, &table.options).any(|(name, _)| ["charset", "collate"].contains(&name));
        for &(old, new) in &columns.kept {
            let is_same = alteration.is_same_column(sql.schema, old, new)
                && (&old.comment, self.dialect == Dialect::MariaDb || old.generated == new.generated)
                    == (&new.comment, true)
                && rechecked.iter().all(|column| column.id != old.id)
                && !(changes_set && (new.data_type.family() == TypeFamily::Text || new.data_type.base() == "enum"));
            let (from, definition) = (sql.name(&old.name), sql.column(table, new));
            match (is_same, old.name == new.name) {
                (true, true) => {}
                (true, false) => clauses.push(format!("RENAME COLUMN {from} TO {}", sql.name(&new.name))),
                (false, true) => clauses.push(format!("MODIFY COLUMN {definition}")),
                (false, false) => clauses.push(format!("CHANGE COLUMN {from} {definition}")),
            }
            losses.extend(self.change_loss(old_table, old, new));
        }
        for (position, column) in table.columns.iter().enumerate().filter(|(_, column)| columns.added.contains(column))
        {
            let is_at_end = table.columns[position..].iter().all(|later| columns.added.contains(&later));
            let place = match position.checked_sub(1) {
                _ if is_at_end => String::new(),
                Some(previous) => format!(" AFTER {}", sql.name(&table.columns[previous].name)),
                None => " FIRST".to_owned(),
            };
            clauses.push(format!("ADD COLUMN {}{place}", sql.column(table, column)));
        }
        losses
    }

    fn option_clauses(&mut self, old: &Table, new: &Table, clauses: &mut Vec<String>) {
        for (name, value) in changed_options(&old.options, &new.options) {
            match (name, value) {
                ("system versioning", _) => {
                    clauses.push(format!("{} SYSTEM VERSIONING", if value.is_some() { "ADD" } else { "DROP" }))
                }
                _ if name.starts_with("period for ") => self.cannot_alter(new, name),
                ("engine", None) => clauses.push("ENGINE = InnoDB".to_owned()),
                ("key_block_size" | "max_rows" | "min_rows" | "avg_row_length" | "checksum", None) => {
                    clauses.push(self.new.mysql_option(name, "0"));
                }
                _ => clauses.push(self.new.mysql_option(name, value.unwrap_or("DEFAULT"))),
            }
        }
        if old.comment != new.comment {
            clauses.push(format!("COMMENT = {}", self.new.literal(new.comment.as_deref().unwrap_or_default())));
        }
    }
}

/// A numbered name may belong to another constraint in the database; the engine then picks the number.
fn with_free_name(constraint: &Constraint, alteration: &Alteration<'_>, dialect: Dialect) -> Constraint {
    let number = |own: &Constraint| {
        let name = own.name.as_ref().filter(|_| own.has_made_up_name(dialect))?;
        Some((own.kind.noun(), name.rsplit('_').next()?.to_owned()))
    };
    let is_taken = number(constraint).is_some()
        && alteration.constraints.kept.iter().any(|(old, new)| number(old) != number(new) && number(old).is_some());
    Constraint { name: constraint.name.clone().filter(|_| !is_taken), ..constraint.clone() }
}
