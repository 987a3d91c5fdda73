//! Reads the condition of an `IF` in a `DO` block as a question about the schema.

use crowfoot_schema::{Dialect, Name, QualifiedName};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::SyntaxNode;

use super::node::{Node, unwrapped};
use crate::search::name_in;
use crate::statement::{Catalog, CatalogQuery, Condition, Fact, ObjectName};
use crate::tokens::{Token, TokenKind, tokens};

/// The engine's catalogs, with their columns that hold an object's name. Of several that a query
/// joins, it asks about the first.
const CATALOGS: [(&str, Catalog, &str); 14] = [
    ("pg_enum", Catalog::Labels, "enumlabel"),
    (
        "pg_constraint table_constraints referential_constraints check_constraints",
        Catalog::Constraints,
        "conname constraint_name",
    ),
    ("pg_attribute columns", Catalog::Columns, "attname column_name"),
    ("pg_trigger triggers", Catalog::Triggers, "tgname trigger_name"),
    ("pg_policy pg_policies", Catalog::Policies, "polname policyname"),
    ("pg_indexes", Catalog::Indexes, "indexname"),
    ("pg_type domains", Catalog::Types, "typname domain_name"),
    ("pg_proc routines", Catalog::Functions, "proname routine_name"),
    ("pg_tables", Catalog::Tables, "tablename"),
    ("pg_views pg_matviews views", Catalog::Views, "viewname matviewname table_name"),
    ("pg_sequences sequences", Catalog::Sequences, "sequencename sequence_name"),
    ("pg_class tables", Catalog::Relations, "relname table_name"),
    ("pg_extension", Catalog::Extensions, "extname"),
    ("pg_namespace schemata", Catalog::Namespaces, "nspname schema_name"),
];
const SCHEMAS: &str = "nspname schemaname table_schema constraint_schema trigger_schema routine_schema sequence_schema \
    domain_schema relnamespace connamespace typnamespace pronamespace";
const OWNER_NAMES: &str = "relname tablename table_name event_object_table";
const OWNER_IDS: &str = "conrelid attrelid tgrelid polrelid enumtypid";
const MOST_CONDITIONS: usize = 100;

/// The variables of a block that tell whether something exists.
pub(super) type Variables = FxHashMap<Name, Variable>;

#[derive(Clone, Copy)]
pub(super) struct Variable {
    /// It holds a count or a truth value, and not a column of the row that was found.
    pub is_count: bool,
    /// The nesting of the statement that set it.
    pub depth: usize,
}

/// What a `SELECT` without its `INTO` finds out, and whether it gives that as a count or a truth value.
pub(super) fn finding(query: &str, variables: &Variables) -> Option<(Condition, bool)> {
    let words = tokens(query, Dialect::Postgres).take(3).collect_vec();
    match &words[..] {
        [_, first, ..] if first.is_any("exists not (") => Some((condition(&query[first.start..], variables)?, true)),
        [_, first, ..] => Some((catalog_query(query)?, first.is("count"))),
        _ => None,
    }
}

pub(super) fn condition(text: &str, variables: &Variables) -> Option<Condition> {
    let is_small = tokens(text, Dialect::Postgres).filter(|it| it.is_any("and or not")).nth(MOST_CONDITIONS).is_none();
    is_small.then(|| super::with_tree(&format!("SELECT {text}"), |select| Ok(question(select, variables))).ok()?)?
}

fn question(node: &SyntaxNode, variables: &Variables) -> Option<Condition> {
    let node = unwrapped(node.clone());
    let question = |node: &SyntaxNode| question(node, variables);
    let variable = |node: &SyntaxNode| {
        let (name, variable) = variables.get_key_value(node.written().to_lowercase().as_str())?;
        Some((Condition::Noted(name.clone()), variable.is_count))
    };
    if let Some((holds, true)) = variable(&node) {
        return Some(holds);
    }
    let not = |condition| Condition::Not(Box::new(condition));
    let (first, last) = (node.first_child()?, node.last_child()?);
    match node.kind() {
        PREFIX_EXPR if node.has(NOT_KW) => question(&last).map(not),
        BIN_EXPR if node.has(AND_KW) => Some(Condition::All(vec![question(&first)?, question(&last)?])),
        BIN_EXPR if node.has(OR_KW) => Some(Condition::Any(vec![question(&first)?, question(&last)?])),
        CALL_EXPR if first.kind() == EXISTS_FN => catalog_query(&first.first_child()?.written()),
        SELECT if !node.has(FROM_CLAUSE) => {
            question(&node.child(SELECT_CLAUSE)?.child(TARGET_LIST)?.first_child()?.first_child()?)
        }
        BIN_EXPR | POSTFIX_EXPR => {
            let (subject, test) = (unwrapped(first.clone()), node.written().split_off(first.written().len()));
            let test: String = test.to_lowercase().split_whitespace().collect();
            let is_count =
                subject.child(SELECT_CLAUSE).is_some_and(|list| list.written().to_lowercase().contains("count"));
            let (exists, is_count) = variable(&subject).or_else(|| {
                let exists =
                    if subject.kind() == SELECT { catalog_query(&subject.written()) } else { lookup(&subject) };
                Some((exists?, is_count))
            })?;
            match (test.as_str(), is_count) {
                ("isnotnull", false) | (">0" | "=1" | ">=1" | "<>0" | "!=0" | "=true" | "istrue", true) => Some(exists),
                ("isnull", false) | ("=0" | "<1" | "=false" | "isfalse", true) => Some(not(exists)),
                _ => None,
            }
        }
        _ => None,
    }
}

/// `to_regclass('t')` and its like.
fn lookup(call: &SyntaxNode) -> Option<Condition> {
    let name = name_in(&call.child(ARG_LIST)?.string()?, Dialect::Postgres);
    match call.first_child()?.name().as_str() {
        "to_regclass" => Some(Condition::Any(vec![
            Condition::Exists(ObjectName::Table(name.clone())),
            Condition::Exists(ObjectName::Sequence(name.clone())),
            Condition::Exists(ObjectName::Index { name, table: None }),
        ])),
        "to_regtype" => Some(Condition::Exists(ObjectName::Type(name))),
        "to_regnamespace" => Some(Condition::Exists(ObjectName::Namespace(name.name))),
        _ => None,
    }
}

/// A query that only joins catalogs and compares their columns with constants.
fn catalog_query(text: &str) -> Option<Condition> {
    let words = tokens(text, Dialect::Postgres).skip_while(|word| !word.is("from")).collect_vec();
    let is_source = |at: usize| {
        words[at - 1].is_any("from join , pg_catalog information_schema")
            || (at > 1 && words[at - 2].is_any("pg_catalog information_schema"))
    };
    let names = |list: &str| (1..words.len()).any(|at| words[at].is_any(list) && is_source(at));
    let &(_, catalog, name_columns) = CATALOGS.iter().find(|(list, ..)| names(list))?;
    let mut query = CatalogQuery { catalog, ..CatalogQuery::default() };
    for (at, word) in words.iter().enumerate().skip(1) {
        let rest = &words[at + 1..];
        if words[at - 1].is("tgenabled") && word.is_any("= <> !=") {
            let states = [("O", None), ("D", Some("disabled")), ("A", Some("always")), ("R", Some("replica"))];
            let code = rest.first()?.string()?;
            query.facts.push(Fact::TriggerState(states.into_iter().find(|(own, _)| *own == code)?.1, word.is("=")));
            continue;
        }
        let is_routine =
            words[at - 1].is("attnum") || rest.iter().take(3).any(|it| it.is_any("attisdropped tgisinternal"));
        if word.is_any("or not in like ilike is <> != < > ~ any having left union") && !is_routine {
            return None;
        }
        if word.is("=") {
            let (column, value) = (&words[at - 1], rest.iter().take(3).take_while(|it| !it.is_any("and where join")));
            match value.filter_map(Token::string).next() {
                Some(value) if column.is_any(name_columns) => query.name = Some(value.into()),
                Some(value) => restrict(&mut query, column, value)?,
                None if is_join(column, rest) => {}
                None => return None,
            }
        }
    }
    Some(Condition::Catalog(query))
}

/// Whether a comparison only ties two catalogs together, or keeps to the current schema or database.
fn is_join(column: &Token, rest: &[Token]) -> bool {
    let is_current = rest.first().is_some_and(|it| it.is_any("current_schema current_database current_catalog"));
    let is_column = rest.get(1).is_some_and(|it| it.is(".")) || rest.first().is_some_and(|it| it.is_any("( oid"));
    column.kind != TokenKind::String && (is_current || is_column || column.is("oid"))
}

fn restrict(query: &mut CatalogQuery, column: &Token, value: String) -> Option<()> {
    let is = |list| column.is_any(list);
    match value.as_str() {
        _ if is(SCHEMAS) => query.schema = Some(value.into()),
        _ if is(OWNER_IDS) => query.owner = Some(name_in(&value, Dialect::Postgres)),
        _ if is(OWNER_NAMES) || (is("typname") && query.catalog == Catalog::Labels) => {
            query.owner = Some(QualifiedName { schema: None, name: Name::from(value) });
        }
        _ if is("data_type udt_name typname") => query.facts.push(Fact::Type(value)),
        _ if is("is_nullable") => query.facts.push(Fact::Nullable(value == "YES")),
        "p" | "PRIMARY KEY" if is("contype constraint_type") => query.facts.push(Fact::ConstraintKind("primary key")),
        "f" | "FOREIGN KEY" if is("contype constraint_type") => query.facts.push(Fact::ConstraintKind("foreign key")),
        "u" | "UNIQUE" if is("contype constraint_type") => query.facts.push(Fact::ConstraintKind("unique constraint")),
        "c" | "CHECK" if is("contype constraint_type") => query.facts.push(Fact::ConstraintKind("check")),
        "r" | "BASE TABLE" if is("relkind table_type") && query.catalog == Catalog::Relations => {
            query.catalog = Catalog::Tables
        }
        "v" | "m" | "VIEW" if is("relkind table_type") && query.catalog == Catalog::Relations => {
            query.catalog = Catalog::Views
        }
        "i" | "S" | "e" if is("relkind typtype") => {}
        _ => return None,
    }
    Some(())
}
