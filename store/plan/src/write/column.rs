//! A column's definition.

use crowfoot_schema::{Column, Constraint, ConstraintKind, Dialect, Identity, Table};
use crowfoot_sql::tokens::{TokenKind, tokens};

use super::{Words, Writer, sequence_clauses};
use crate::text::{parenthesized, trimmed, with_depth};

impl Writer<'_> {
    pub fn column(&self, table: &Table, column: &Column) -> String {
        let start = Words::new(self.name(&column.name));
        match self.dialect {
            Dialect::Postgres => self.postgres_column(start, table, column),
            Dialect::MySql | Dialect::MariaDb => self.mysql_column(start, table, column),
            Dialect::Sqlite => self.sqlite_column(start, table, column),
            Dialect::SqlServer => self.sqlserver_column(start, column),
        }
        .end()
    }

    pub fn collation(&self, column: &Column) -> Option<String> {
        column.collation.as_ref().map(|collation| self.name(collation).into_owned())
    }

    fn generation(&self, column: &Column) -> Option<String> {
        let generated = column.generated.as_ref()?;
        let storage = if generated.stored { "STORED" } else { "VIRTUAL" };
        Some(format!("{} {storage}", parenthesized(&generated.expression, self.dialect)))
    }

    /// The default, in parentheses where the engine takes it only so.
    pub fn default_value(&self, column: &Column) -> Option<String> {
        let text = trimmed(column.default.as_ref()?, self.dialect);
        let stands_alone = match self.dialect {
            Dialect::Postgres => !with_depth(text, self.dialect)
                .any(|(depth, token)| depth == 0 && token.is_any("at and or not is in like ilike between collate")),
            Dialect::SqlServer => true,
            _ => self.is_constant(text) || self.is_clock(text),
        };
        Some(if stands_alone { text.to_owned() } else { parenthesized(text, self.dialect) })
    }

    /// A number, a string or a truth value, with any sign or character set before it.
    pub fn is_constant(&self, text: &str) -> bool {
        let mut value =
            tokens(text, self.dialect).skip_while(|token| token.is_any("+ -") || token.text.starts_with('_'));
        let is_literal = value.next().is_some_and(|token| {
            matches!(token.kind, TokenKind::String | TokenKind::Number) || token.is_any("true false null")
        });
        is_literal && value.next().is_none()
    }

    fn is_clock(&self, text: &str) -> bool {
        let mut words = tokens(text, self.dialect);
        if self.dialect == Dialect::Sqlite {
            // SQLite also takes a bare name, as a string.
            return words.count() == 1;
        }
        words.next().is_some_and(|first| first.is_any("current_timestamp now localtime localtimestamp"))
            && words.all(|token| token.is_any("( )") || token.kind == TokenKind::Number)
    }

    /// What follows `GENERATED` for a PostgreSQL identity column.
    pub fn identity(&self, table: &Table, column: &Column, identity: &Identity) -> String {
        let usual = format!("{}_{}_seq", table.name.name, column.name);
        let name = identity.sequence_name.as_ref().filter(|name| name.name != usual);
        let options = Words::default().with("SEQUENCE NAME", name.map(|name| self.qualified(name)));
        Words::new(if identity.always { "ALWAYS" } else { "BY DEFAULT" })
            .and("AS IDENTITY")
            .list("", options.and(sequence_clauses(None, &identity.sequence)).end())
            .end()
    }

    fn postgres_column(&self, start: Words, table: &Table, column: &Column) -> Words {
        // A partition uses its parent's identity.
        let identity = column.identity.as_ref().filter(|_| table.partition_of.is_none());
        start
            .and(column.data_type.as_str())
            .with("COLLATE", self.collation(column))
            .with("GENERATED ALWAYS AS", self.generation(column))
            .with("GENERATED", identity.map(|identity| self.identity(table, column, identity)))
            .when(!column.nullable, "NOT NULL")
            .with("DEFAULT", self.default_value(column))
    }

    fn mysql_column(&self, start: Words, table: &Table, column: &Column) -> Words {
        let option = |name: &str| column.options.get(name);
        let takes_null_clause = column.generated.is_none() || self.dialect == Dialect::MySql;
        let takes_null_clause = takes_null_clause && option("row").is_none();
        let check = table.constraints.iter().find_map(|constraint| match &constraint.kind {
            ConstraintKind::Check(check) if self.column_of(table, constraint) == Some(column) => {
                Some(&check.expression)
            }
            _ => None,
        });
        start
            .and(column.data_type.as_str())
            .when(option("compressed").is_some(), "COMPRESSED")
            .with("CHARACTER SET", option("charset"))
            .with("COLLATE", self.collation(column))
            .with("GENERATED ALWAYS AS", self.generation(column))
            .with("GENERATED ALWAYS AS ROW", option("row").map(|end| end.to_uppercase()))
            .when(!column.nullable && takes_null_clause, "NOT NULL")
            // Older servers make a timestamp NOT NULL unless told otherwise.
            .when(column.nullable && takes_null_clause && column.data_type.base() == "timestamp", "NULL")
            .with("SRID", option("srid"))
            .with("DEFAULT", self.default_value(column))
            .with("ON UPDATE", column.on_update.as_ref())
            .when(column.identity.is_some(), "AUTO_INCREMENT")
            .when(option("invisible").is_some(), "INVISIBLE")
            .with("COMMENT", column.comment.as_ref().map(|comment| self.literal(comment)))
            .with("CHECK", check.map(|check| parenthesized(check, self.dialect)))
    }

    /// The column in whose definition the constraint must stand, if it cannot stand by itself.
    pub fn column_of<'t>(&self, table: &'t Table, constraint: &Constraint) -> Option<&'t Column> {
        match (&constraint.kind, self.dialect) {
            (ConstraintKind::Check(check), Dialect::MariaDb) if constraint.options.contains_key("column") => {
                let named = table.column_named(constraint.name.as_ref()?, self.dialect);
                named.or_else(|| table.column(*check.columns.first()?))
            }
            (ConstraintKind::PrimaryKey(key), Dialect::Sqlite) if key.columns.len() == 1 => {
                table.column(*key.columns.first()?).filter(|column| column.identity.is_some())
            }
            _ => None,
        }
    }

    fn sqlite_column(&self, start: Words, table: &Table, column: &Column) -> Words {
        let on_conflict = |options: &crowfoot_schema::Options| options.get("on conflict").map(|way| way.to_uppercase());
        let mut words = start.and(column.data_type.as_str().to_uppercase());
        if let Some(key) = table.constraints.iter().find(|key| self.column_of(table, key) == Some(column)) {
            words = words
                .with("CONSTRAINT", key.name.as_ref().map(|name| self.name(name)))
                .and("PRIMARY KEY")
                .with("ON CONFLICT", on_conflict(&key.options))
                .and("AUTOINCREMENT");
        }
        words
            .when(!column.nullable, "NOT NULL")
            .with("ON CONFLICT", on_conflict(&column.options).filter(|_| !column.nullable))
            .with("COLLATE", self.collation(column))
            .with("DEFAULT", self.default_value(column))
            .with("GENERATED ALWAYS AS", self.generation(column))
    }

    fn sqlserver_column(&self, start: Words, column: &Column) -> Words {
        if let Some(generated) = &column.generated {
            return start
                .with("AS", Some(parenthesized(&generated.expression, self.dialect)))
                .when(generated.stored, "PERSISTED")
                .when(generated.stored && !column.nullable, "NOT NULL");
        }
        let option = |name: &str| column.options.get(name);
        let identity = column.identity.as_ref().map(|identity| {
            format!("IDENTITY({}, {})", identity.sequence.start.unwrap_or(1), identity.sequence.increment.unwrap_or(1))
        });
        start
            .and(column.data_type.as_str())
            .when(option("filestream").is_some(), "FILESTREAM")
            .with("COLLATE", column.collation.as_ref())
            .when(option("sparse").is_some(), "SPARSE")
            .list("MASKED WITH", option("masked with").map_or("", String::as_str))
            .with("", identity)
            .with("GENERATED ALWAYS AS ROW", option("row").map(|end| end.to_uppercase()))
            .when(option("hidden").is_some(), "HIDDEN")
            .and(if column.nullable { "NULL" } else { "NOT NULL" })
            .when(option("rowguidcol").is_some(), "ROWGUIDCOL")
            .list("ENCRYPTED WITH", option("encrypted with").map_or("", String::as_str))
            .with("", self.default_constraint(column))
    }

    /// SQL Server holds a default as a constraint, which may have a name.
    pub fn default_constraint(&self, column: &Column) -> Option<String> {
        let name = column.options.get("default name").map(|name| self.name(name));
        Some(Words::default().with("CONSTRAINT", name).and("DEFAULT").and(self.default_value(column)?).end())
    }
}
