//! Checks of names.

use crowfoot_schema::{Column, Table};
use crowfoot_sql::quote::is_reserved;

use crate::convention::{Case, Convention};
use crate::lint::{Fault, Fix, Lint};

/// A style counts as the diagram's once this share of the names that show one are in it.
const SETTLED_PERCENT: usize = 75;

/// The table's own name, then each of its own columns'.
fn names(table: &Table) -> impl Iterator<Item = (&str, Option<&Column>)> {
    let columns =
        table.columns.iter().filter(|column| !column.inherited).map(|column| (column.name.as_str(), Some(column)));
    std::iter::once((table.name.name.as_str(), None)).chain(columns)
}

fn report(lint: &mut Lint, table: &Table, column: Option<&Column>, fault: Fault) {
    match column {
        Some(column) => lint.report_on(format!("{}.{}", lint.name(table), column.name), table, &[column.id], fault),
        None => lint.report(table, &[], fault),
    }
}

pub fn too_long(lint: &mut Lint, table: &Table) {
    let dialect = lint.dialect();
    let parts = table
        .constraints
        .iter()
        .filter_map(|constraint| constraint.name.as_deref())
        .chain(table.indexes.iter().map(|index| index.name.as_str()));
    for (name, column) in names(table).chain(parts.map(|name| (name, None))) {
        if dialect.name_length(name) > dialect.longest_name() {
            report(
                lint,
                table,
                column,
                Fault::new(format!(
                    "has the name {name}, longer than the {} that {dialect} allows",
                    dialect.longest_name()
                )),
            );
        }
    }
}

pub fn reserved(lint: &mut Lint, table: &Table) {
    let dialect = lint.dialect();
    for (_, column) in names(table).filter(|(name, _)| is_reserved(name, dialect)) {
        report(lint, table, column, Fault::new(format!("is a reserved word in {dialect}")));
    }
}

pub fn needs_quotes(lint: &mut Lint, table: &Table) {
    let is_odd = |name: &str| {
        name.starts_with(char::is_numeric)
            || name.contains(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter))
    };
    for (_, column) in names(table).filter(|(name, _)| is_odd(name)) {
        report(lint, table, column, Fault::new("starts with a digit, or holds a space or a symbol"));
    }
}

pub fn differ_only_in_case(lint: &mut Lint, table: &Table) {
    let schema = lint.schema;
    for (name, column) in names(table).filter(|(name, _)| name.contains(char::is_uppercase)) {
        let has_twin = match column {
            Some(column) => {
                table.columns.iter().any(|other| other.id != column.id && other.name.eq_ignore_ascii_case(name))
            }
            None => schema
                .tables
                .alike_in(table.name.schema.as_deref(), name)
                .any(|other| other.id != table.id && other.name.schema == table.name.schema),
        };
        if has_twin {
            report(lint, table, column, Fault::new("differs from another name only in letter case"));
        }
    }
}

pub fn off_convention(lint: &mut Lint) {
    let convention = Convention::of(lint.schema);
    for (usual, of_columns) in [(convention.table_case, false), (convention.column_case, true)] {
        let all = lint.tables.iter().flat_map(|table| names(table).map(move |(name, column)| (table, name, column)));
        let of_this_kind = all.filter(|(.., column)| column.is_some() == of_columns);
        // One word in lower case fits both styles that start so.
        let fits = |name| {
            Case::of(name)
                .map_or(matches!(usual, Case::Snake | Case::Camel) || !name.contains(char::is_lowercase), |case| {
                    case == usual
                })
        };
        let (fitting, odd): (Vec<_>, Vec<_>) = of_this_kind.partition(|(_, name, _)| fits(name));
        if fitting.len() * 100 < (fitting.len() + odd.len()) * SETTLED_PERCENT {
            continue;
        }
        for (table, name, column) in odd {
            let better = usual.spell(name);
            if better != name && !better.is_empty() {
                let fault = Fault::new(format!("would be {better} in the style of the other names"));
                report(lint, table, column, fault.fixed_by(Fix::rename(table, column, &better)));
            }
        }
    }
}

pub fn repeating(lint: &mut Lint, table: &Table) {
    let numbered =
        |stem: &str, number: char| table.columns.iter().any(|column| column.name.strip_suffix(number) == Some(stem));
    let thirds = table.columns.iter().filter_map(|column| Some((column, column.name.strip_suffix('3')?)));
    for (column, stem) in thirds.filter(|(_, stem)| numbered(stem, '1') && numbered(stem, '2')) {
        lint.report(
            table,
            &[column.id],
            Fault::new(format!("has {stem}1, {stem}2 and {stem}3, which could be rows of a table of their own")),
        );
    }
}
