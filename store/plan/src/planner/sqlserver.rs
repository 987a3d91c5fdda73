//! Alters a SQL Server table.

use crowfoot_schema::*;
use itertools::Itertools;

use super::alteration::Alteration;
use super::create::Pending;
use super::postgres::changed_options;
use super::{Phase, Planner};
use crate::write::Words;

impl Planner<'_> {
    pub(super) fn alter_sqlserver_table(&mut self, alteration: &Alteration<'_>, pending: &Pending) {
        let Alteration { old, new, columns, constraints, indexes, .. } = alteration;
        for &(before, after) in &columns.kept {
            self.change_sqlserver_column(alteration, before, after);
        }
        for column in columns.added.iter().sorted_by_key(|column| column.generated.is_some()) {
            let fills_rows = column.nullable && column.default.is_some();
            let clause = Words::new("ADD").and(self.new.column(new, column)).when(fills_rows, "WITH VALUES");
            self.alter(Phase::Create, new, clause.end());
        }
        self.add_constraints(new, &constraints.added, pending);
        self.add_indexes(new, indexes.added.iter().copied(), pending);
        let trusted = constraints.kept.iter().filter(|(old, new)| old.not_valid && !new.not_valid);
        for name in trusted.filter_map(|(_, new)| new.name.as_ref()) {
            self.alter(Phase::ForeignKeys, new, format!("WITH CHECK CHECK CONSTRAINT {}", self.new.name(name)));
        }
        for (option, _) in changed_options(&old.options, &new.options) {
            self.cannot_alter(new, option);
        }
    }

    fn change_sqlserver_column(&mut self, alteration: &Alteration<'_>, old: &Column, new: &Column) {
        let (table, name) = (alteration.new, self.new.name(&new.name));
        let is_upset = alteration.upset.contains(&old.id);
        let resets_default = alteration.retyped.contains(&old.id)
            || self.old.default_constraint(old) != self.new.default_constraint(new);
        if resets_default {
            self.drop_sqlserver_default(alteration.old, old);
        }
        if is_upset {
            let clause = Words::new("ALTER COLUMN")
                .and(&name)
                .and(new.data_type.as_str())
                .with("COLLATE", new.collation.as_ref())
                .and(if new.nullable { "NULL" } else { "NOT NULL" });
            self.add_losing(
                Phase::Create,
                self.alter_sql(table, &clause.end()),
                self.change_loss(alteration.old, old, new),
            );
        }
        if resets_default && new.default.is_some() {
            self.set_default(Phase::Create, table, new);
        }
        if old.identity != new.identity {
            self.cannot_alter(table, &format!("identity of the column {}", new.name));
        }
        for (option, value) in changed_options(&old.options, &new.options) {
            let verb = if value.is_some() { "ADD" } else { "DROP" };
            let clause = match option {
                "default name" => continue,
                "rowguidcol" | "sparse" | "hidden" => Words::new(verb).and(option.to_uppercase()),
                "masked with" => Words::new(verb).and("MASKED").list("WITH", value.unwrap_or_default()),
                _ => {
                    self.cannot_alter(table, &format!("option \"{option}\" of the column {}", new.name));
                    continue;
                }
            };
            self.alter(Phase::Create, table, format!("ALTER COLUMN {name} {}", clause.end()));
        }
    }

    pub(super) fn drop_sqlserver_default(&mut self, table: &Table, column: &Column) {
        match column.options.get("default name") {
            _ if column.default.is_none() => {}
            Some(name) => self.alter(Phase::DropParts, table, format!("DROP CONSTRAINT {}", self.old.name(name))),
            None => {
                let condition =
                    format!("COL_NAME(parent_object_id, parent_column_id) = {}", self.old.literal(&column.name));
                self.drop_by_lookup(Phase::DropParts, table, "sys.default_constraints", &condition);
            }
        }
    }

    pub(super) fn drop_unnamed_constraint(&mut self, phase: Phase, table: &Table, constraint: &Constraint) {
        let columns = table.column_names(constraint.columns());
        let names = columns.iter().map(|name| self.old.literal(name)).join(", ");
        let covers = |parts: &str, link: &str, name: &str| {
            let count = format!("SELECT count(*) FROM {parts} AS part WHERE {link}");
            format!("({count}) = {0} AND ({count} AND {name} IN ({names})) = {0}", columns.len())
        };
        let (catalog, condition) = match &constraint.kind {
            ConstraintKind::PrimaryKey(_) => ("sys.key_constraints", "type = 'PK'".to_owned()),
            ConstraintKind::Unique(_) => {
                let link = "part.object_id = own.parent_object_id AND part.index_id = own.unique_index_id AND part.key_ordinal > 0";
                let covers = covers("sys.index_columns", link, "COL_NAME(part.object_id, part.column_id)");
                ("sys.key_constraints", format!("type = 'UQ' AND {covers}"))
            }
            ConstraintKind::ForeignKey(key) | ConstraintKind::VirtualRelation(key) => {
                let (link, name) = (
                    "part.constraint_object_id = own.object_id",
                    "COL_NAME(part.parent_object_id, part.parent_column_id)",
                );
                let parent = self.old.literal(&self.old.relation(key.parent));
                (
                    "sys.foreign_keys",
                    format!(
                        "referenced_object_id = OBJECT_ID({parent}) AND {}",
                        covers("sys.foreign_key_columns", link, name)
                    ),
                )
            }
            ConstraintKind::Check(_) | ConstraintKind::Exclusion(_) => {
                let named = columns
                    .iter()
                    .map(|name| format!("CHARINDEX(QUOTENAME({}), definition) > 0", self.old.literal(name)));
                ("sys.check_constraints", named.chain(["is_system_named = 1".to_owned()]).join(" AND "))
            }
        };
        self.drop_by_lookup(phase, table, catalog, &condition);
    }

    /// SQL Server gives an unnamed constraint a random name, which only the database knows. The
    /// subquery fails if it finds more than one.
    fn drop_by_lookup(&mut self, phase: Phase, table: &Table, catalog: &str, condition: &str) {
        let (name, start) =
            (self.old.literal(&self.old.qualified(&table.name)), self.alter_sql(table, "DROP CONSTRAINT "));
        let lookup = format!(
            "SELECT QUOTENAME(name) FROM {catalog} AS own\n    WHERE parent_object_id = OBJECT_ID({name}) AND {condition}"
        );
        self.add(
            phase,
            format!("DECLARE @drop nvarchar(max) = {} + (\n    {lookup});\nEXEC (@drop)", self.old.literal(&start)),
        );
    }
}
