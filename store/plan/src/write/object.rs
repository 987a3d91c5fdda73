//! Types, sequences, views, functions and triggers.

use crowfoot_schema::*;
use crowfoot_sql::tokens::tokens;
use itertools::Itertools;

use super::{Words, Writer};
use crate::text::{parenthesized, trimmed};

pub fn type_keyword(user_type: &UserType, dialect: Dialect) -> &'static str {
    if matches!(user_type.kind, TypeKind::Domain(_)) && dialect == Dialect::Postgres { "DOMAIN" } else { "TYPE" }
}

pub fn view_keyword(view: &View) -> &'static str {
    if view.materialized { "MATERIALIZED VIEW" } else { "VIEW" }
}

pub fn function_keyword(function: &Function) -> &'static str {
    match function.kind {
        FunctionKind::Function => "FUNCTION",
        FunctionKind::Procedure => "PROCEDURE",
        FunctionKind::Aggregate => "AGGREGATE",
    }
}

/// The clauses that give a sequence the options `new`, where it had `old` or is being created.
pub fn sequence_clauses(old: Option<&SequenceOptions>, new: &SequenceOptions) -> String {
    sequence_changes(old.unwrap_or(&SequenceOptions::default()), new).join(" ")
}

fn sequence_changes(old: &SequenceOptions, new: &SequenceOptions) -> Vec<String> {
    let is_descending = new.increment.is_some_and(|step| step < 0);
    let first = if is_descending { new.max.unwrap_or(-1) } else { new.min.unwrap_or(1) };
    let limit = |word: &str, limit: Option<i64>| limit.map_or(format!("NO {word}"), |limit| format!("{word} {limit}"));
    let data_type = new.data_type.as_ref().map_or("bigint", DataType::as_str);
    [
        (old.data_type != new.data_type, format!("AS {data_type}")),
        (old.start != new.start, format!("START WITH {}", new.start.unwrap_or(first))),
        (old.increment != new.increment, format!("INCREMENT BY {}", new.increment.unwrap_or(1))),
        (old.min != new.min, limit("MINVALUE", new.min)),
        (old.max != new.max, limit("MAXVALUE", new.max)),
        (old.cache != new.cache, format!("CACHE {}", new.cache.unwrap_or(1))),
        (old.cycle != new.cycle, if new.cycle { "CYCLE" } else { "NO CYCLE" }.to_owned()),
    ]
    .into_iter()
    .filter_map(|(differs, clause)| differs.then_some(clause))
    .collect()
}

impl Writer<'_> {
    /// The clauses of `ALTER COLUMN` that change an identity column.
    pub fn identity_changes(&self, old: &Identity, new: &Identity) -> String {
        let kind = format!("GENERATED {}", if new.always { "ALWAYS" } else { "BY DEFAULT" });
        let changes = (old.always != new.always).then_some(kind).into_iter();
        changes.chain(sequence_changes(&old.sequence, &new.sequence)).map(|clause| format!("SET {clause}")).join(" ")
    }

    pub fn create_type(&self, user_type: &UserType) -> String {
        let start =
            Words::new("CREATE").and(type_keyword(user_type, self.dialect)).and(self.qualified(&user_type.name));
        match &user_type.kind {
            TypeKind::Enum(labels) => {
                start.and(format!("AS ENUM ({})", labels.iter().map(|label| self.literal(&label.name)).join(", ")))
            }
            TypeKind::Composite(attributes) => {
                start.and(format!("AS ({})", attributes.iter().map(|attribute| self.attribute(attribute)).join(", ")))
            }
            TypeKind::Domain(domain) => start
                .and(if self.dialect == Dialect::SqlServer { "FROM" } else { "AS" })
                .and(domain.base.as_str())
                .with("COLLATE", domain.collation.as_ref().map(|collation| self.name(collation)))
                .when(domain.not_null, "NOT NULL")
                .with("DEFAULT", domain.default.as_ref())
                .and(domain.checks.iter().map(|check| self.domain_check(check)).join(" ")),
            TypeKind::Other(definition) => start.and(trimmed(definition, self.dialect)),
        }
        .end()
    }

    pub fn attribute(&self, attribute: &Column) -> String {
        let start = Words::new(self.name(&attribute.name)).and(attribute.data_type.as_str());
        start.with("COLLATE", self.collation(attribute)).end()
    }

    pub fn domain_check(&self, check: &DomainCheck) -> String {
        format!("CONSTRAINT {} CHECK {}", self.name(&check.name), parenthesized(&check.expression, self.dialect))
    }

    pub fn create_view(&self, view: &View) -> String {
        let option = |name: &str| view.options.get(name).map(|value| value.to_uppercase());
        let is_postgres = self.dialect == Dialect::Postgres;
        let settings = view.options.iter().filter(|(name, _)| *name != "check_option");
        let parameters = settings.clone().filter(|(name, _)| is_postgres && !super::is_table_clause(name));
        let flags =
            settings.filter(|_| self.dialect == Dialect::SqlServer).map(|(flag, _)| flag.to_uppercase()).join(", ");
        let listed =
            view.columns.iter().filter(|_| view.lists_columns).map(|column| self.name(&column.name)).join(", ");
        let check =
            option("check_option").map(|level| if self.dialect == Dialect::SqlServer { String::new() } else { level });
        Words::new("CREATE")
            .with("ALGORITHM =", option("algorithm"))
            .with("SQL SECURITY", option("sql security"))
            .and(view_keyword(view))
            .and(self.qualified(&view.name))
            .list("", listed)
            .list("WITH", self.settings(parameters))
            .with("WITH", Some(flags).filter(|flags| !flags.is_empty()))
            .with("TABLESPACE", view.options.get("tablespace").map(|space| self.name(space)))
            .and(format!("AS\n{}", trimmed(&view.query, self.dialect)))
            .with("WITH", check.map(|level| Words::new(level).and("CHECK OPTION").end()))
            .end()
    }

    /// The name by which `DROP` and `COMMENT` know a function.
    pub fn signature(&self, function: &Function) -> String {
        let (name, arguments) = (self.qualified(&function.name), function.arguments.iter().join(", "));
        match self.dialect {
            Dialect::Postgres if arguments.is_empty() && function.kind == FunctionKind::Aggregate => {
                format!("{name}(*)")
            }
            Dialect::Postgres => format!("{name}({arguments})"),
            _ => name,
        }
    }

    pub fn create_function(&self, function: &Function, replaces: bool) -> String {
        let definition = self.with_name(&function.definition, "function procedure proc aggregate", &function.name);
        let kind = tokens(&definition, self.dialect).nth(1).filter(|second| replaces && !second.is("or"));
        match kind {
            Some(kind) if self.dialect == Dialect::SqlServer => {
                format!("CREATE OR ALTER {}", &definition[kind.start..])
            }
            Some(kind) => format!("CREATE OR REPLACE {}", &definition[kind.start..]),
            None => definition,
        }
    }

    pub fn create_trigger(&self, trigger: &Trigger) -> String {
        match self.schema.name_of(trigger.table) {
            Some(table) => self.with_name(&trigger.definition, "on", table),
            None => trigger.definition.clone(),
        }
    }

    /// The statement with `name` after the first of `keywords`. As it was written, the name may
    /// have leaned on a search path, or be one that the object no longer has.
    fn with_name(&self, definition: &str, keywords: &str, name: &QualifiedName) -> String {
        let definition = trimmed(definition, self.dialect);
        let mut rest = tokens(definition, self.dialect)
            .skip_while(|token| !token.is_any(keywords))
            .skip(1)
            .skip_while(|token| token.is_any("if not exists"));
        let Some(first) = rest.next() else { return definition.to_owned() };
        let last = rest.tuples().take_while(|(dot, _)| dot.is(".")).last().map_or(first, |(_, part)| part);
        [&definition[..first.start], &self.qualified(name), &definition[last.end()..]].concat()
    }
}
