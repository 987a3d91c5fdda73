//! Writes the next migration of a folder as its tool would.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use crowfoot_schema::Dialect;
use crowfoot_sql::split::Splitter;
use heck::ToSnakeCase;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::find::{DRIZZLE_JOURNAL, error_at, flyway_name, read};
use super::{Folder, Tool};
use crate::Error;

pub struct NewMigration<'a> {
    /// A few words, which become part of the file's name.
    pub name: &'a str,
    pub up: &'a str,
    /// Left out where the folder's tool has no place for it.
    pub down: Option<&'a str>,
    pub dialect: Dialect,
    /// Whether the tool may wrap it in a transaction. If so, the SQL has no `BEGIN` of its own.
    pub runs_in_transaction: bool,
}

impl Folder {
    /// Gives the files that it wrote. If one of them exists, none is written.
    pub fn save_next(&self, new: &NewMigration) -> Result<Vec<PathBuf>, Error> {
        let now = Timestamp::now();
        let words: String = new.name.to_snake_case().chars().take(60).collect();
        let words = if words.is_empty() { "change" } else { &words };
        let version = self.next_version(now);
        let stem = if self.tool == Tool::Flyway { format!("{version}__{words}") } else { format!("{version}_{words}") };
        let journal = self.path.join(DRIZZLE_JOURNAL);
        let has_journal = self.tool == Tool::Drizzle && journal.is_file();
        let mut written = Vec::new();
        let saved = self.files(&stem, new, has_journal)?.into_iter().try_for_each(|(name, text)| {
            let path = self.path.join(name);
            create(&path, &text).map_err(|error| error_at(&path, error))?;
            written.push(path);
            Ok(())
        });
        if let Err(error) = saved.and_then(|()| if has_journal { add_to_journal(&journal, &stem, now) } else { Ok(()) })
        {
            // Half a migration would still be run. The first error is the one to tell of.
            written.iter().for_each(|path| drop(fs::remove_file(path)));
            return Err(error);
        }
        Ok(written)
    }

    /// After the last version and in its form: the time, if versions are times, or else the next number.
    fn next_version(&self, now: Timestamp) -> String {
        let last = self.migrations.iter().rev().find_map(|migration| match self.tool {
            Tool::Flyway => migration.name.get(1..)?.split("__").next().filter(|version| !version.is_empty()),
            _ => {
                let end = migration.name.find(|character: char| !character.is_ascii_digit() && character != '-');
                Some(migration.name[..end.unwrap_or(migration.name.len())].trim_end_matches('-'))
                    .filter(|version| !version.is_empty())
            }
        });
        let last = last.unwrap_or("0");
        let (head, number) = last.split_at(last.rfind(['.', '_', '-']).map_or(0, |at| at + 1));
        let counted = format!("{head}{:01$}", number.parse::<u128>().unwrap_or(0).saturating_add(1), number.len());
        let timed = match last.len() {
            14 if head.is_empty() => now.strftime("%Y%m%d%H%M%S").to_string(),
            17.. if self.tool == Tool::Diesel => now.strftime("%Y-%m-%d-%H%M%S").to_string(),
            _ => String::new(),
        };
        counted.max(timed)
    }

    fn files(&self, stem: &str, new: &NewMigration, has_journal: bool) -> Result<Vec<(String, String)>, Error> {
        let ended = |sql: &str| format!("{}\n", sql.trim_end());
        let (up, down) = (ended(new.up), new.down.map(ended));
        let unless_wrapped = |text: &str| (!new.runs_in_transaction).then(|| text.to_owned());
        let flag = |text: &str| unless_wrapped(text).unwrap_or_default();
        let files = match self.tool {
            Tool::Prisma => vec![(format!("{stem}/migration.sql"), Some(up)), (format!("{stem}/down.sql"), down)],
            Tool::Drizzle => {
                let name = if has_journal { format!("{stem}.sql") } else { format!("{stem}/migration.sql") };
                vec![(name, Some(statements(&up, new.dialect).join("--> statement-breakpoint\n")))]
            }
            Tool::Flyway => vec![
                (format!("V{stem}.sql"), Some(up)),
                (format!("V{stem}.sql.conf"), unless_wrapped("executeInTransaction=false\n")),
                (format!("U{stem}.sql"), down.filter(|_| self.has_undo_files())),
            ],
            Tool::GolangMigrate => {
                let marked = |sql: String| flag("-- no-transaction\n") + &sql;
                vec![(format!("{stem}.up.sql"), Some(marked(up))), (format!("{stem}.down.sql"), down.map(marked))]
            }
            Tool::Goose => {
                let [up, down] = [up, down.unwrap_or_default()].map(|sql| for_goose(&sql, new.dialect));
                let text = format!("{}-- +goose Up\n{up}\n-- +goose Down\n{down}", flag("-- +goose NO TRANSACTION\n"));
                vec![(format!("{stem}.sql"), Some(text))]
            }
            Tool::Dbmate => {
                let (flag, down) = (flag(" transaction:false"), down.unwrap_or_default());
                vec![(format!("{stem}.sql"), Some(format!("-- migrate:up{flag}\n{up}\n-- migrate:down{flag}\n{down}")))]
            }
            Tool::Sqlx => vec![(format!("{stem}.sql"), Some(flag("-- no-transaction\n") + &up))],
            Tool::Diesel => vec![
                (format!("{stem}/up.sql"), Some(up)),
                (format!("{stem}/down.sql"), down),
                (format!("{stem}/metadata.toml"), unless_wrapped("run_in_transaction = false\n")),
            ],
            Tool::Alembic => {
                return Err(error_at(
                    &self.path,
                    "Alembic's SQL is generated; put this SQL in a revision with op.execute",
                ));
            }
        };
        Ok(files.into_iter().filter_map(|(name, text)| Some((name, text?))).collect())
    }

    /// Only Flyway's paid editions take them.
    fn has_undo_files(&self) -> bool {
        let mut entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        entries.any(|entry| flyway_name(&entry.path()).is_some_and(|(prefix, _)| prefix == 'U'))
    }
}

/// The script cut at the lines where its statements start.
fn statements(sql: &str, dialect: Dialect) -> Vec<String> {
    let starts: Vec<_> = Splitter::new(sql.as_bytes(), dialect).flatten().map(|piece| piece.line).skip(1).collect();
    let mut parts = vec![String::new()];
    for (index, line) in sql.split_inclusive('\n').enumerate() {
        match parts.last_mut().filter(|_| starts.binary_search(&(index + 1)).is_err()) {
            Some(part) => part.push_str(line),
            None => parts.push(line.to_owned()),
        }
    }
    parts
}

/// goose cuts at every line that ends in a semicolon, unless told where a statement ends.
fn for_goose(sql: &str, dialect: Dialect) -> String {
    let marked = |statement: String| match statement.matches(';').count() {
        0 | 1 => statement,
        _ => format!("-- +goose StatementBegin\n{statement}-- +goose StatementEnd\n"),
    };
    statements(sql, dialect).into_iter().map(marked).collect()
}

fn create(path: &Path, text: &str) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = File::create_new(path)?;
    file.write_all(text.as_bytes()).and_then(|()| file.sync_all()).inspect_err(|_| drop(fs::remove_file(path)))
}

fn add_to_journal(path: &Path, tag: &str, now: Timestamp) -> Result<(), Error> {
    let mut journal: Value = serde_json::from_slice(&read(path)?).map_err(|error| error_at(path, error))?;
    let entries =
        journal.get_mut("entries").and_then(Value::as_array_mut).ok_or_else(|| error_at(path, "it has no entries"))?;
    let last = entries.last().cloned().unwrap_or_default();
    let after = |field: &str| last[field].as_i64().map_or(0, |value| value.saturating_add(1));
    // Drizzle runs only what is later than the last one that it ran.
    let when = after("when").max(now.as_millisecond());
    entries
        .push(json!({"idx": after("idx"), "version": last["version"], "when": when, "tag": tag, "breakpoints": true}));
    let written = AtomicWriteFile::open(path).and_then(|mut file| {
        write!(file, "{journal:#}")?;
        file.commit()
    });
    written.map_err(|error| error_at(path, error))
}
