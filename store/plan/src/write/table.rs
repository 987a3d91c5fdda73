//! `CREATE TABLE` and the clauses of constraints.

use crowfoot_schema::*;
use itertools::Itertools;

use super::{Words, Writer};
use crate::text::{parenthesized, trimmed};

/// The parts of a table that go inside its `CREATE TABLE`.
pub struct Inline<'t> {
    pub columns: Vec<&'t Column>,
    pub constraints: Vec<&'t Constraint>,
}

/// Whether this option of a PostgreSQL table has syntax of its own, and is no storage parameter.
pub fn is_table_clause(option: &str) -> bool {
    option.contains(' ') || ["unlogged", "tablespace", "server"].contains(&option)
}

impl Writer<'_> {
    /// `name` is the table's own, except while a SQLite table is being rebuilt.
    pub fn create_table(&self, table: &Table, name: &QualifiedName, inline: &Inline<'_>) -> String {
        let option = |name: &str| table.options.get(name);
        if let Some(module) = option("using").filter(|_| self.dialect == Dialect::Sqlite) {
            return format!("CREATE VIRTUAL TABLE {} USING {module}", self.qualified(name));
        }
        let columns = inline.columns.iter().filter(|_| option("of type").is_none());
        let constraints = inline.constraints.iter().filter(|constraint| self.column_of(table, constraint).is_none());
        let indexes = table.indexes.iter().filter(|_| self.dialect.is_mysql_family());
        let periods = table.options.iter().filter_map(|(option, columns)| {
            Some(format!("PERIOD FOR {} ({columns})", option.strip_prefix("period for ")?))
        });
        let body = columns
            .map(|column| self.column(table, column))
            .chain(constraints.map(|constraint| self.constraint(table, constraint)))
            .chain(indexes.map(|index| self.mysql_index(&table.columns, index)))
            .chain(periods)
            .join(",\n    ");
        let start = Words::new("CREATE")
            .when(option("unlogged").is_some(), "UNLOGGED")
            .when(option("server").is_some(), "FOREIGN")
            .and("TABLE")
            .and(self.qualified(name))
            .with("OF", option("of type"))
            .when(body.is_empty() && option("of type").is_none(), "()")
            .when(!body.is_empty(), &format!("(\n    {body}\n)"));
        self.table_options(start, table).end()
    }

    fn table_options(&self, start: Words, table: &Table) -> Words {
        let option = |name: &str| table.options.get(name);
        let settings = || table.options.iter().filter(|(name, _)| !name.starts_with("period for "));
        let partitioning = table.partition_by.as_ref().map(|key| trimmed(key, self.dialect));
        match self.dialect {
            Dialect::Postgres => start
                .list("INHERITS", table.inherits.iter().map(|&parent| self.relation(parent)).join(", "))
                .with("PARTITION BY", partitioning)
                .with("USING", option("access method").map(|method| self.name(method)))
                .list("WITH", self.settings(settings().filter(|(name, _)| !is_table_clause(name))))
                .with("TABLESPACE", option("tablespace").map(|space| self.name(space)))
                .with("SERVER", option("server").map(|server| self.name(server)))
                .list("OPTIONS", option("foreign options").map_or("", String::as_str)),
            Dialect::MySql | Dialect::MariaDb => start
                .and(settings().map(|(name, value)| self.mysql_option(name, value)).join(" "))
                .with("COMMENT =", table.comment.as_ref().map(|comment| self.literal(comment)))
                .with("PARTITION BY", partitioning),
            Dialect::Sqlite => start.and(settings().map(|(flag, _)| flag.to_uppercase()).join(", ")),
            Dialect::SqlServer => start.list("WITH", self.settings(settings())),
        }
    }

    pub fn mysql_option(&self, name: &str, value: &str) -> String {
        match name {
            "system versioning" => "WITH SYSTEM VERSIONING".to_owned(),
            "charset" => self.setting("default charset", value),
            "encryption" | "compression" | "connection" if !value.starts_with('\'') => {
                self.setting(name, &self.literal(value))
            }
            _ => self.setting(name, value),
        }
    }

    /// What follows `ADD` in `ALTER TABLE`, but for `NOT VALID`.
    pub fn constraint(&self, table: &Table, constraint: &Constraint) -> String {
        let has = |flag: &str| constraint.options.contains_key(flag);
        let name = constraint.name.as_ref().filter(|name| !name.starts_with("sqlite_autoindex_"));
        let start = Words::default().with("CONSTRAINT", name.map(|name| self.name(name)));
        let words = match &constraint.kind {
            ConstraintKind::PrimaryKey(key) if self.dialect.is_mysql_family() => {
                self.key(Words::new("PRIMARY KEY"), table, constraint, key)
            }
            ConstraintKind::PrimaryKey(key) => self.key(start.and("PRIMARY KEY"), table, constraint, key),
            ConstraintKind::Unique(key) => self.key(start.and("UNIQUE"), table, constraint, key),
            ConstraintKind::ForeignKey(key) | ConstraintKind::VirtualRelation(key) => {
                self.foreign_key(start, table, key, has("period"))
            }
            ConstraintKind::Check(check) => start
                .and("CHECK")
                .and(parenthesized(&check.expression, self.dialect))
                .when(has("no inherit"), "NO INHERIT"),
            ConstraintKind::Exclusion(rule) => start.and("EXCLUDE").and(trimmed(&rule.expression, self.dialect)),
        };
        words
            .when(constraint.deferral != Deferral::NotDeferrable, "DEFERRABLE")
            .when(constraint.deferral == Deferral::InitiallyDeferred, "INITIALLY DEFERRED")
            .when(has("not enforced"), "NOT ENFORCED")
            .end()
    }

    fn key(&self, start: Words, table: &Table, constraint: &Constraint, key: &Key) -> Words {
        let option = |name: &str| constraint.options.get(name);
        let part = |&id: &ColumnId| {
            let prefix = key.prefixes.iter().find(|(column, _)| *column == id).map(|(_, length)| format!("({length})"));
            let collation = table.column(id).and_then(|column| option(&format!("collate {}", column.name)));
            Words::new(self.column_name(&table.columns, id) + &prefix.unwrap_or_default())
                .with("COLLATE", collation.map(|collation| self.name(collation)))
                .when(key.descending.contains(&id), "DESC")
                .end()
        };
        let parts = Words::new(key.columns.iter().map(part).join(", "));
        let words = start
            .when(key.nulls_not_distinct, "NULLS NOT DISTINCT")
            .when(option("clustered").is_some(), "CLUSTERED")
            .when(option("nonclustered").is_some(), "NONCLUSTERED")
            .list("", parts.when(option("without overlaps").is_some(), "WITHOUT OVERLAPS").end())
            .list("INCLUDE", self.column_list(&table.columns, &key.included))
            .with("ON CONFLICT", option("on conflict").map(|way| way.to_uppercase()));
        self.index_options(words, &constraint.options, constraint.comment.as_deref())
            .with("USING INDEX TABLESPACE", option("tablespace").map(|space| self.name(space)))
    }

    fn foreign_key(&self, start: Words, table: &Table, key: &ForeignKey, has_period: bool) -> Words {
        let list = |columns: &[Column], ids: &[ColumnId]| match ids.split_last() {
            Some((&period, others)) if has_period => {
                format!("{}, PERIOD {}", self.column_list(columns, others), self.column_name(columns, period))
            }
            _ => self.column_list(columns, ids),
        };
        let action = |action: Action| (action != Action::NoAction).then(|| action.words().to_uppercase());
        start
            .list("FOREIGN KEY", list(&table.columns, &key.columns))
            .and("REFERENCES")
            .and(self.relation(key.parent))
            .list("", list(self.schema.columns_of(key.parent), &key.parent_columns))
            .when(key.match_full, "MATCH FULL")
            .with("ON DELETE", action(key.on_delete))
            .list("", self.column_list(&table.columns, &key.on_delete_columns))
            .with("ON UPDATE", action(key.on_update))
    }

    /// The clause of `ALTER TABLE` that adds it.
    pub fn add_constraint(&self, table: &Table, constraint: &Constraint) -> String {
        Words::default()
            .when(constraint.not_valid && self.dialect == Dialect::SqlServer, "WITH NOCHECK")
            .and("ADD")
            .and(self.constraint(table, constraint))
            .when(constraint.not_valid && self.dialect == Dialect::Postgres, "NOT VALID")
            .end()
    }
}
