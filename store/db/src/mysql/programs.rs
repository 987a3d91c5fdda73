//! Views, routines and triggers as `CREATE` statements.

use crowfoot_connection::{Failure, Row, Session};
use crowfoot_schema::{Dialect, counted};
use crowfoot_sql::tokens::{Token, tokens};
use itertools::Itertools;

use super::table::words;
use super::{catalog, grouped, literal, name};
use crate::definitions::{Definition, Kind};

pub(super) fn read(
    session: &mut Session,
    database: &str,
    warnings: &mut Vec<String>,
) -> Result<Vec<Definition>, Failure> {
    let parameters = grouped(catalog(session, "parameters", "specific_schema")?, "specific_name", "ordinal_position");
    let mut triggers = catalog(session, "triggers", "trigger_schema")?;
    triggers.sort_by_key(|row| row.number::<u32>("action_order"));
    let sources = [
        (Kind::View, catalog(session, "views", "table_schema")?, "table_name", "view_definition", "view"),
        (
            Kind::Routine,
            catalog(session, "routines", "routine_schema")?,
            "routine_name",
            "routine_definition",
            "routine",
        ),
        (Kind::Trigger, triggers, "trigger_name", "action_statement", "trigger"),
    ];
    let mut definitions = Vec::new();
    for (kind, rows, name_column, body_column, noun) in sources {
        let (shown, hidden): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.filled(body_column).is_some());
        if !hidden.is_empty() {
            warnings.push(format!("left out {} whose definition this role may not see", counted(hidden.len(), noun)));
        }
        definitions.extend(shown.into_iter().map(|row| {
            let (own_name, body) = (row.text(name_column), row.text(body_column));
            let sql = match kind {
                Kind::View => view(row, &without_database(body, database)),
                Kind::Routine => routine(row, parameters.get(own_name).map_or(&[], Vec::as_slice), body),
                _ => trigger(row, body),
            };
            Definition { kind, name: own_name.to_owned(), sql }
        }));
    }
    Ok(definitions)
}

/// The column's value after `prefix`, unless it is the engine's default.
fn unless(row: &Row, column: &str, default: &str, prefix: &str) -> Option<String> {
    row.filled(column).filter(|&value| value != default).map(|value| format!("{prefix}{value}"))
}

fn view(row: &Row, query: &str) -> String {
    words([
        Some("CREATE".to_owned()),
        unless(row, "algorithm", "UNDEFINED", "ALGORITHM="),
        unless(row, "security_type", "DEFINER", "SQL SECURITY "),
        Some(format!("VIEW {} AS {query}", name(row.text("table_name")))),
        unless(row, "check_option", "NONE", "WITH ").map(|level| level + " CHECK OPTION"),
    ])
}

/// The catalog qualifies every name in a view, which would tie an export to this database's name.
fn without_database(query: &str, database: &str) -> String {
    let words: Vec<_> = tokens(query, Dialect::MySql).collect();
    let is = |position: usize, list| words.get(position).is_some_and(|word: &Token| word.is_any(list));
    let (mut result, mut end) = (String::new(), 0);
    let mut opens_from = false;
    for (position, word) in words.iter().enumerate() {
        let starts_name = position > 0 && !is(position - 1, ".") && is(position + 1, ".");
        // Anywhere else, a name of two parts starts with a table or an alias.
        let has_database = opens_from || is(position + 3, ". (");
        if starts_name && has_database && word.name().is_some_and(|name| name == database) {
            result += &query[end..word.start];
            end = words[position + 1].end();
        }
        opens_from = word.is_any("from join straight_join") || (opens_from && word.is("("));
    }
    result + &query[end..]
}

fn routine(row: &Row, parameters: &[Row], body: &str) -> String {
    let kind = row.text("routine_type");
    let parameter = |parameter: &Row| {
        let parameter_name = parameter.filled("parameter_name").filter(|_| parameter.text("routine_type") == kind)?;
        let mode = parameter.filled("parameter_mode").filter(|&mode| kind == "PROCEDURE" || mode != "IN");
        let declaration = format!("{} {}", name(parameter_name), parameter.text("dtd_identifier"));
        Some(words([mode.map(str::to_owned), Some(declaration)]))
    };
    let head = words([
        Some(format!(
            "CREATE {kind} {}({})",
            name(row.text("routine_name")),
            parameters.iter().filter_map(parameter).join(", ")
        )),
        row.filled("dtd_identifier").map(|data_type| format!("RETURNS {data_type}")),
        row.flag("is_deterministic").then(|| "DETERMINISTIC".to_owned()),
        unless(row, "sql_data_access", "CONTAINS SQL", ""),
        unless(row, "security_type", "DEFINER", "SQL SECURITY "),
        row.filled("routine_comment").map(|text| format!("COMMENT {}", literal(text))),
    ]);
    format!("{head}\n{body}")
}

fn trigger(row: &Row, body: &str) -> String {
    let (timing, event) = (row.text("action_timing"), row.text("event_manipulation"));
    let (trigger, table) = (name(row.text("trigger_name")), name(row.text("event_object_table")));
    format!("CREATE TRIGGER {trigger} {timing} {event} ON {table} FOR EACH ROW {body}")
}

#[cfg(test)]
mod tests {
    use super::without_database;

    #[test]
    fn a_view_loses_its_database_but_keeps_a_table_or_alias_of_that_name() {
        let query =
            "select `s`.`s`.`a` AS `a`,`s`.`b` AS `b`,`s`.`f`('`s`.x') from ((`s`.`s` join `s`.`t` `s`) join `o`.`s`)";
        let expected = "select `s`.`a` AS `a`,`s`.`b` AS `b`,`f`('`s`.x') from ((`s` join `t` `s`) join `o`.`s`)";
        assert_eq!(without_database(query, "s"), expected);
    }
}
