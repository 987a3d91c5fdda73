//! SQLite keeps each object's `CREATE` statement, which says more than its pragmas do.

use crowfoot_connection::{Failure, Row, Session};
use crowfoot_schema::{Dialect, Estimate, Progress};

use crate::Found;
use crate::definitions::{Definition, Kind, interpret};

/// Without SQLite's own tables, and those in which a virtual table keeps its rows.
const OBJECTS: &str = "
    SELECT type, name, sql FROM sqlite_master
    WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite~_%' ESCAPE '~'
      AND tbl_name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')
    ORDER BY rowid";

/// The first number of each line is the rows in that index, of which a partial one has fewer.
const ROW_ESTIMATES: &str = "SELECT tbl, max(CAST(stat AS integer)) AS rows FROM sqlite_stat1 GROUP BY tbl";

pub(crate) fn read(session: &mut Session, progress: &Progress) -> Result<Found, Failure> {
    let definitions: Vec<_> = session.rows(OBJECTS)?.iter().map(definition).collect();
    let is_analysed = !session.rows("SELECT 1 FROM sqlite_master WHERE name = 'sqlite_stat1'")?.is_empty();
    let estimates = if is_analysed { session.rows(ROW_ESTIMATES)? } else { Vec::new() };
    // An open transaction would keep writers waiting while the statements are parsed.
    session.run("ROLLBACK")?;
    let mut found = interpret(Dialect::Sqlite, &definitions, progress)?;
    for row in estimates {
        if let Some(table) = found.schema.tables.named(&found.schema.qualify(row.text("tbl"))) {
            found.estimates.insert(table.id, Estimate { rows: row.number("rows"), ..Estimate::default() });
        }
    }
    Ok(found)
}

fn definition(row: &Row) -> Definition {
    let kind = match row.text("type") {
        "table" => Kind::Table,
        "index" => Kind::Index,
        "view" => Kind::View,
        _ => Kind::Trigger,
    };
    Definition { kind, name: row.text("name").to_owned(), sql: row.text("sql").to_owned() }
}
