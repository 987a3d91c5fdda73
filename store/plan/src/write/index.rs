//! Indexes.

use crowfoot_schema::{Column, Dialect, Index, IndexPart, IndexTarget, Options, QualifiedName};
use itertools::Itertools;

use super::{Words, Writer};
use crate::text::{around_parentheses, parenthesized, trimmed};

impl Writer<'_> {
    /// `owner` and `columns` are those of its table or view.
    pub fn create_index(&self, owner: &QualifiedName, columns: &[Column], index: &Index) -> String {
        let (is_postgres, method) = (self.dialect == Dialect::Postgres, index.method.as_ref());
        let predicate = index.predicate.as_ref().map(|predicate| trimmed(predicate, self.dialect));
        let words = Words::new("CREATE")
            .when(index.unique, "UNIQUE")
            .with("", method.filter(|_| self.dialect == Dialect::SqlServer).map(|method| method.to_uppercase()))
            .and("INDEX")
            .and(self.name(&index.name))
            .and("ON")
            .and(self.qualified(owner))
            .with("USING", method.filter(|_| is_postgres).map(|method| self.name(method)))
            .list("", self.index_parts(columns, index))
            .list("INCLUDE", self.column_list(columns, &index.included))
            .when(index.nulls_not_distinct, "NULLS NOT DISTINCT")
            .with("WHERE", predicate.filter(|_| !is_postgres));
        self.index_options(words, &index.options, None)
            .with("TABLESPACE", index.options.get("tablespace").map(|space| self.name(space)))
            .with("WHERE", predicate.filter(|_| is_postgres))
            .end()
    }

    /// The index as an item of `CREATE TABLE`, or as what follows `ADD`.
    pub fn mysql_index(&self, columns: &[Column], index: &Index) -> String {
        let (hash, kind) = (index.method.as_deref() == Some("hash"), index.method.as_ref());
        let words = Words::default()
            .when(index.unique, "UNIQUE")
            .with("", kind.filter(|_| !hash).map(|kind| kind.to_uppercase()))
            .and("INDEX")
            .and(self.name(&index.name))
            .list("", self.index_parts(columns, index))
            .when(hash, "USING HASH");
        self.index_options(words, &index.options, index.comment.as_deref()).end()
    }

    fn index_parts(&self, columns: &[Column], index: &Index) -> String {
        index.parts.iter().map(|part| self.index_part(columns, part)).join(", ")
    }

    fn index_part(&self, columns: &[Column], part: &IndexPart) -> String {
        let target = match &part.target {
            IndexTarget::Column(id) => self.column_name(columns, *id),
            IndexTarget::Expression(expression) => self.index_expression(expression),
        };
        Words::new(target + &part.prefix.map(|length| format!("({length})")).unwrap_or_default())
            .with("COLLATE", part.collation.as_ref().map(|collation| self.name(collation)))
            .with("", part.operator_class.as_ref())
            .when(part.descending, "DESC")
            .with("NULLS", part.nulls_first.map(|first| if first { "FIRST" } else { "LAST" }))
            .end()
    }

    fn index_expression(&self, expression: &str) -> String {
        let is_call = around_parentheses(expression, self.dialect).is_some_and(|(name, _, rest)| {
            rest.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
        });
        let is_bare = is_call && !self.dialect.is_mysql_family();
        if is_bare { expression.to_owned() } else { parenthesized(expression, self.dialect) }
    }

    /// The settings of an index, or of the one behind a key.
    pub(super) fn index_options(&self, start: Words, options: &Options, comment: Option<&str>) -> Words {
        const CLAUSES: [&str; 6] = ["tablespace", "clustered", "nonclustered", "using", "invisible", "parser"];
        let settings = options.iter().filter(|(name, _)| !name.contains(' ') && !CLAUSES.contains(&name.as_str()));
        match self.dialect {
            Dialect::Postgres | Dialect::SqlServer => {
                start.with("USING", options.get("using")).list("WITH", self.settings(settings))
            }
            Dialect::MySql | Dialect::MariaDb => start
                .with("USING", options.get("using").map(|method| method.to_uppercase()))
                .with("WITH PARSER", options.get("parser"))
                .and(settings.map(|(name, value)| self.setting(name, value)).join(" "))
                .with("COMMENT", comment.map(|comment| self.literal(comment)))
                .when(
                    options.contains_key("invisible"),
                    if self.dialect == Dialect::MySql { "INVISIBLE" } else { "IGNORED" },
                ),
            Dialect::Sqlite => start,
        }
    }
}
