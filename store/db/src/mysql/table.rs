//! One table's catalog rows, as the `CREATE TABLE` that the engine would show.

use crowfoot_connection::Row;
use crowfoot_schema::Dialect;
use itertools::Itertools;

use super::{literal, name};

pub(super) struct TableRows {
    pub dialect: Dialect,
    pub table: Row,
    pub columns: Vec<Row>,
    pub index_parts: Vec<Row>,
    pub key_parts: Vec<Row>,
    pub key_rules: Vec<Row>,
    pub checks: Vec<Row>,
}

impl TableRows {
    pub fn name(&self) -> &str {
        self.table.text("table_name")
    }

    pub fn is_sequence(&self) -> bool {
        self.table.text("table_type") == "SEQUENCE"
    }

    /// Whether `information_schema` tells all. It has no place for some features, turns characters
    /// outside utf8mb3 into `?`, and on MariaDB hides a key's actions from a role that can only read.
    pub fn is_complete(&self) -> bool {
        let is_plain =
            self.table.text("table_type") == "BASE TABLE" && !self.table.text("create_options").contains("partitioned");
        let texts = ["column_type", "column_default", "generation_expression", "check_clause", "expression"];
        let is_garbled = |row: &Row| {
            let is_suspect =
                |text: &str| text.contains(['?', '\u{fffd}']) || (text.contains("\\'") && !text.is_ascii());
            texts.iter().any(|column| is_suspect(row.text(column)))
        };
        let may_have_parser = |row: &Row| self.dialect == Dialect::MySql && row.text("index_type") == "FULLTEXT";
        is_plain
            && !self.columns.iter().chain(&self.checks).chain(&self.index_parts).any(is_garbled)
            && !self.index_parts.iter().any(may_have_parser)
            && self.foreign_keys().count() <= self.key_rules.len()
    }

    pub fn keys_to_other_databases(&self) -> usize {
        self.foreign_keys().filter(|parts| !stays_inside(parts[0])).count()
    }

    pub fn create_statement(&self) -> String {
        let columns = self.columns.iter().map(|row| self.column(row));
        let indexes = groups(self.index_parts.iter(), "index_name").map(|parts| self.index(&parts));
        let keys = self.foreign_keys().filter(|parts| stays_inside(parts[0])).map(|parts| self.foreign_key(&parts));
        let checks = self.checks.iter().filter(|row| row.text("level") != "Column").map(|row| self.check(row));
        let body = columns.chain(indexes).chain(keys).chain(checks).join(",\n");
        format!("CREATE TABLE {} (\n{body}\n) {}", name(self.name()), self.options())
    }

    fn foreign_keys(&self) -> impl Iterator<Item = Vec<&Row>> {
        groups(self.key_parts.iter().filter(|row| row.optional("referenced_table_name").is_some()), "constraint_name")
    }

    fn options(&self) -> String {
        let engine = self.table.filled("engine").map(|engine| format!("ENGINE={engine}"));
        let collation = self.table.filled("table_collation").map(|collation| {
            format!("DEFAULT CHARSET={} COLLATE={collation}", collation.split('_').next().unwrap_or_default())
        });
        let stated = self.table.filled("create_options").map(|options| options.replace("partitioned", ""));
        let comment = self.table.filled("table_comment").map(|text| format!("COMMENT={}", literal(text)));
        words([engine, collation, stated, comment])
    }

    fn column(&self, row: &Row) -> String {
        let extra = row.text("extra").to_lowercase();
        let flag = |word: &str| extra.contains(word).then(|| word.to_uppercase());
        let collation =
            row.filled("collation_name").filter(|&collation| collation != self.table.text("table_collation"));
        let generated = row.filled("generation_expression").map(|text| {
            format!(
                "GENERATED ALWAYS AS ({}) {}",
                self.expression(text),
                flag("stored").as_deref().unwrap_or("VIRTUAL")
            )
        });
        // MariaDB takes no nullability after a generated column's expression.
        let nullability =
            if row.flag("is_nullable") { generated.is_none().then_some("NULL") } else { Some("NOT NULL") };
        let on_update = extra.split_once("on update ").and_then(|(_, rest)| rest.split([' ', ',']).next());
        let is_own_check =
            |check: &&Row| check.text("level") == "Column" && check.text("constraint_name") == row.text("column_name");
        words([
            Some(format!("{} {}", name(row.text("column_name")), row.text("column_type"))),
            collation.map(|collation| format!("CHARACTER SET {} COLLATE {collation}", row.text("character_set_name"))),
            generated,
            nullability.map(str::to_owned),
            row.filled("srs_id").map(|id| format!("SRID {id}")),
            self.default(row).map(|value| format!("DEFAULT {value}")),
            on_update.map(|value| format!("ON UPDATE {value}")),
            flag("auto_increment"),
            flag("invisible"),
            row.filled("column_comment").map(|text| format!("COMMENT {}", literal(text))),
            self.checks.iter().find(is_own_check).map(|check| format!("CHECK ({})", check.text("check_clause"))),
        ])
    }

    /// MariaDB gives SQL. MySQL gives a bare value, or marks an expression `DEFAULT_GENERATED`.
    fn default(&self, row: &Row) -> Option<String> {
        let value = row.optional("column_default")?;
        if self.dialect == Dialect::MariaDb {
            return (value != "NULL").then(|| value.to_owned());
        }
        Some(match row.text("data_type") {
            "timestamp" | "datetime" if value.starts_with("CURRENT_TIMESTAMP") => value.to_owned(),
            _ if row.text("extra").contains("DEFAULT_GENERATED") => format!("({})", self.expression(value)),
            "bit" => value.to_owned(),
            "binary" | "varbinary" if value.starts_with("0x") => format!("x'{}'", &value[2..]),
            _ => literal(value),
        })
    }

    /// MySQL's catalog holds expressions with one more level of backslashes.
    fn expression(&self, text: &str) -> String {
        if self.dialect == Dialect::MariaDb {
            return text.to_owned();
        }
        text.split("\\\\").map(|piece| piece.replace("\\'", "'")).join("\\")
    }

    fn index(&self, parts: &[&Row]) -> String {
        let first = parts[0];
        let (index, method) = (first.text("index_name"), first.text("index_type"));
        let head = match method {
            _ if index == "PRIMARY" => "PRIMARY KEY".to_owned(),
            "FULLTEXT" | "SPATIAL" | "VECTOR" => format!("{method} KEY {}", name(index)),
            _ if first.flag("non_unique") => format!("KEY {}", name(index)),
            _ => format!("UNIQUE KEY {}", name(index)),
        };
        let part = |row: &&Row| {
            let prefix = row.filled("sub_part").filter(|_| method != "SPATIAL").map(|length| format!("({length})"));
            let target = match row.optional("column_name") {
                Some(column) => name(column) + &prefix.unwrap_or_default(),
                None => format!("({})", self.expression(row.text("expression"))),
            };
            target + if row.text("collation") == "D" { " DESC" } else { "" }
        };
        let unusual_method = if self.table.text("engine") == "MEMORY" { "BTREE" } else { "HASH" };
        words([
            Some(format!("{head} ({})", parts.iter().map(part).join(","))),
            (method == unusual_method).then(|| format!("USING {method}")),
            first.filled("index_comment").map(|text| format!("COMMENT {}", literal(text))),
            first.flag("ignored").then(|| "IGNORED".to_owned()),
            (first.text("is_visible") == "NO").then(|| "INVISIBLE".to_owned()),
        ])
    }

    fn foreign_key(&self, parts: &[&Row]) -> String {
        let key = parts[0].text("constraint_name");
        let list = |column| parts.iter().map(|row| name(row.text(column))).join(", ");
        let rules = self.key_rules.iter().find(|row| row.text("constraint_name") == key);
        let unstated = if self.dialect == Dialect::MariaDb { "RESTRICT" } else { "NO ACTION" };
        let action = |event: &str, column| {
            Some(format!("ON {event} {}", rules?.filled(column).filter(|&action| action != unstated)?))
        };
        words([
            Some(format!("CONSTRAINT {} FOREIGN KEY ({})", name(key), list("column_name"))),
            Some(format!(
                "REFERENCES {} ({})",
                name(parts[0].text("referenced_table_name")),
                list("referenced_column_name")
            )),
            action("DELETE", "delete_rule"),
            action("UPDATE", "update_rule"),
        ])
    }

    fn check(&self, row: &Row) -> String {
        let enforcement = if row.text("enforced") == "NO" { " NOT ENFORCED" } else { "" };
        let expression = self.expression(row.text("check_clause"));
        format!("CONSTRAINT {} CHECK ({expression}){enforcement}", name(row.text("constraint_name")))
    }
}

/// The rows of each index or key, in the order of their first rows. No group is empty.
fn groups<'a>(rows: impl Iterator<Item = &'a Row> + Clone, key: &'static str) -> impl Iterator<Item = Vec<&'a Row>> {
    let names = rows.clone().map(move |row| row.text(key)).unique();
    names.map(move |name| rows.clone().filter(|row| row.text(key) == name).collect())
}

fn stays_inside(key_part: &Row) -> bool {
    key_part.text("referenced_table_schema") == key_part.text("table_schema")
}

pub(super) fn words<const N: usize>(clauses: [Option<String>; N]) -> String {
    clauses.into_iter().flatten().join(" ")
}
