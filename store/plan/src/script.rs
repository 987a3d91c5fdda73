//! A plan, and its text for an engine's command-line client.

use crowfoot_schema::{ColumnId, Dialect, TableId};
use crowfoot_sql::tokens::tokens;
use itertools::Itertools;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    pub dialect: Dialect,
    pub statements: Vec<Planned>,
    /// What the plan leaves undone, and what it loses that is not rows.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Planned {
    /// One statement, without a closing semicolon.
    pub sql: String,
    /// If not, the open transaction must be committed before it.
    pub runs_in_transaction: bool,
    pub losses: Vec<Loss>,
}

/// Values that a statement destroys or may round. The ids are the old schema's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loss {
    pub table: TableId,
    /// `None` if the whole table goes.
    pub column: Option<ColumnId>,
    pub message: String,
}

impl Plan {
    pub fn loses_data(&self) -> bool {
        self.statements.iter().any(|statement| !statement.losses.is_empty())
    }

    /// Whether a migration tool may wrap the whole script in a transaction. MySQL commits each
    /// statement regardless, and comes to no harm by it.
    pub fn fits_one_transaction(&self) -> bool {
        self.dialect.is_mysql_family() || self.statements.iter().all(|statement| statement.runs_in_transaction)
    }

    /// The text to save or copy. Only a SQLite table rebuild brings its own transaction: migration
    /// tools open one themselves, and a rebuild must switch foreign keys off before that.
    pub fn script(&self) -> String {
        let mut blocks: Vec<_> = self.warnings.iter().map(|warning| remark("Warning", warning)).collect();
        if self.dialect.is_mysql_family() && self.statements.iter().any(|statement| !statement.sql.is_ascii()) {
            blocks.push("SET NAMES utf8mb4;\n".to_owned());
        }
        let is_rebuild = self.dialect == Dialect::Sqlite && !self.fits_one_transaction();
        if is_rebuild {
            blocks.push(remark("Note", "run this outside a transaction, and stop at the first error (sqlite3 -bail)."));
        }
        for (in_transaction, run) in &self.statements.iter().chunk_by(|statement| statement.runs_in_transaction) {
            let is_wrapped = is_rebuild && in_transaction;
            blocks.extend(is_wrapped.then(|| "BEGIN;\n".to_owned()));
            blocks.extend(run.map(|statement| {
                let losses = statement.losses.iter().map(|loss| remark("Loses data", &loss.message));
                losses.chain([terminated(&statement.sql, self.dialect)]).collect()
            }));
            blocks.extend(is_wrapped.then(|| "COMMIT;\n".to_owned()));
        }
        let mut script = String::new();
        let mut was_long = false;
        for block in blocks {
            let is_long = block.trim_end().contains('\n');
            let gap = if !script.is_empty() && (is_long || was_long) { "\n" } else { "" };
            script.extend([gap, &block]);
            was_long = is_long;
        }
        script
    }
}

/// A line break in a name would end the comment.
fn remark(heading: &str, text: &str) -> String {
    format!("-- {heading}: {}\n", text.replace(char::is_control, " "))
}

fn terminated(sql: &str, dialect: Dialect) -> String {
    if dialect == Dialect::SqlServer {
        return format!("{sql}{}\nGO\n", if sql.ends_with(';') { "" } else { ";" });
    }
    if dialect.is_mysql_family() && sql.contains(';') && tokens(sql, dialect).any(|token| token.is(";")) {
        let delimiter = (2..).map(|length| ";".repeat(length)).find(|delimiter| !sql.contains(delimiter));
        let delimiter = delimiter.unwrap_or_default();
        return format!("DELIMITER {delimiter}\n{sql} {delimiter}\nDELIMITER ;\n");
    }
    format!("{sql};\n")
}
