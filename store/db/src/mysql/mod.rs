//! MySQL and MariaDB: `information_schema` is written out as `CREATE` statements, which are then read
//! as a dump would be.

mod programs;
mod table;

use crowfoot_connection::{Failure, Row, Session};
use crowfoot_schema::{Dialect, Estimate, Progress, counted};
use crowfoot_sql::quote;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::Found;
use crate::definitions::{Definition, Kind, interpret};
use table::TableRows;

const MISSING_TABLE: u16 = 1146;

/// MySQL names checks within the database, and MariaDB within the table.
const MYSQL_CHECKS: &str = "
    SELECT t.table_name, t.enforced, c.* FROM information_schema.check_constraints c
    JOIN information_schema.table_constraints t USING (constraint_schema, constraint_name)
    WHERE c.constraint_schema = DATABASE() AND t.table_schema = DATABASE() AND t.constraint_type = 'CHECK'";

pub(crate) fn read(session: &mut Session, database: &str, progress: &Progress) -> Result<Found, Failure> {
    let dialect = session.dialect();
    session.run("SET SESSION sql_quote_show_create = 1")?;
    let tables = table_rows(session)?;
    let mut warnings = privilege_warnings(session)?;
    let mut definitions = table_definitions(session, &tables, &mut warnings)?;
    definitions.extend(programs::read(session, database, &mut warnings)?);
    let mut found = interpret(dialect, &definitions, progress)?;
    found.warnings = warnings;
    for TableRows { table: row, .. } in &tables {
        if let Some(table) = found.schema.tables.named(&found.schema.qualify(row.text("table_name"))) {
            let bytes = row.number::<u64>("data_length").map(|data| data + row.number("index_length").unwrap_or(0));
            let last_number = row.number::<u64>("auto_increment").and_then(|next| next.checked_sub(1));
            found.estimates.insert(table.id, Estimate { rows: row.number("table_rows"), bytes, last_number });
        }
    }
    Ok(found)
}

/// All columns are asked for, since engines and versions differ in which they have.
fn catalog(session: &mut Session, view: &str, database_column: &str) -> Result<Vec<Row>, Failure> {
    session.rows(&format!("SELECT * FROM information_schema.{view} WHERE {database_column} = DATABASE()"))
}

/// Groups rows by the value in one column, each group ordered by the number in another.
fn grouped(rows: Vec<Row>, key: &str, position: &str) -> FxHashMap<String, Vec<Row>> {
    let mut groups = FxHashMap::<_, Vec<_>>::default();
    for row in rows.into_iter().sorted_by_cached_key(|row| row.number::<u32>(position)) {
        groups.entry(row.text(key).to_owned()).or_default().push(row);
    }
    groups
}

/// Joined here, because MariaDB joins its catalog views in quadratic time.
fn table_rows(session: &mut Session) -> Result<Vec<TableRows>, Failure> {
    let by_table = |rows, position| grouped(rows, "table_name", position);
    let mut columns = by_table(catalog(session, "columns", "table_schema")?, "ordinal_position");
    let mut index_parts = by_table(catalog(session, "statistics", "table_schema")?, "seq_in_index");
    let mut key_parts = by_table(catalog(session, "key_column_usage", "table_schema")?, "ordinal_position");
    let mut key_rules = by_table(catalog(session, "referential_constraints", "constraint_schema")?, "");
    let checks = match session.dialect() {
        Dialect::MySql => session.rows(MYSQL_CHECKS)?,
        _ => catalog(session, "check_constraints", "constraint_schema")?,
    };
    let mut checks = by_table(checks, "");
    let tables = catalog(session, "tables", "table_schema")?.into_iter().filter(|row| row.text("table_type") != "VIEW");
    let sorted = tables.sorted_by(|left, right| left.text("table_name").cmp(right.text("table_name")));
    let gather = |table: Row| {
        let own = |groups: &mut FxHashMap<_, Vec<Row>>| groups.remove(table.text("table_name")).unwrap_or_default();
        TableRows {
            dialect: session.dialect(),
            columns: own(&mut columns),
            index_parts: own(&mut index_parts),
            key_parts: own(&mut key_parts),
            key_rules: own(&mut key_rules),
            checks: own(&mut checks),
            table,
        }
    };
    Ok(sorted.map(gather).collect())
}

fn table_definitions(
    session: &mut Session,
    tables: &[TableRows],
    warnings: &mut Vec<String>,
) -> Result<Vec<Definition>, Failure> {
    let incomplete: Vec<_> = tables.iter().filter(|table| !table.is_complete()).collect();
    let shown = show_create(session, &incomplete)?;
    if shown.len() < incomplete.len() {
        let count = counted(incomplete.len() - shown.len(), "table");
        warnings.push(format!("this role may not see whole definitions, so details of {count} may be missing"));
    }
    let outside = tables.iter().map(TableRows::keys_to_other_databases).sum::<usize>();
    if outside > 0 {
        warnings.push(format!("left out {} to other databases", counted(outside, "foreign key")));
    }
    let definition = |table: &TableRows| Definition {
        kind: if table.is_sequence() { Kind::Sequence } else { Kind::Table },
        name: table.name().to_owned(),
        sql: shown.get(table.name()).cloned().unwrap_or_else(|| table.create_statement()),
    };
    Ok(tables.iter().map(definition).collect())
}

/// The engine's own statements for these tables, in one request; none if the role may not see them.
fn show_create(session: &mut Session, tables: &[&TableRows]) -> Result<FxHashMap<String, String>, Failure> {
    let ask = |table: &&TableRows| {
        format!("SHOW CREATE {} {};", if table.is_sequence() { "SEQUENCE" } else { "TABLE" }, name(table.name()))
    };
    let request: String = tables.iter().map(ask).collect();
    let rows = match if request.is_empty() { Ok(Vec::new()) } else { session.rows(&request) } {
        Err(Failure::Refused { number: Some(1142 | 1143), .. }) => Vec::new(),
        rows => rows?,
    };
    Ok(rows.iter().filter_map(|row| row.values().map(str::to_owned).next_tuple()).collect())
}

/// The catalog hides things without a trace, so only the role's privileges can tell.
fn privilege_warnings(session: &mut Session) -> Result<Vec<String>, Failure> {
    // Only a role that may read every table, by whatever grant, is told that one does not exist.
    let sees_all = match session.run("SELECT 1 FROM `crowfoot has no such table` LIMIT 0") {
        Ok(()) => true,
        Err(Failure::Refused { number, .. }) => number == Some(MISSING_TABLE),
        Err(failure) => return Err(failure),
    };
    let grants = session.rows("SHOW GRANTS")?;
    let mut privileges = grants.iter().flat_map(Row::values).filter_map(|grant| grant.split(" ON ").next());
    let sees_triggers = privileges.any(|list| list.contains("ALL PRIVILEGES") || list.contains("TRIGGER"));
    let warning = match (sees_all, sees_triggers) {
        (false, _) => {
            Some("this role may see only part of the database: tables on which it has no privilege are left out")
        }
        (_, false) => Some("this role may see only part of the database: triggers need the TRIGGER privilege"),
        _ => None,
    };
    Ok(warning.into_iter().map(str::to_owned).collect())
}

/// Always quoted, since each version reserves other words.
fn name(text: &str) -> String {
    format!("`{}`", text.replace('`', "``"))
}

fn literal(text: &str) -> String {
    quote::literal(text, Dialect::MySql)
}
