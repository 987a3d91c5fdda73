//! Tells a script's dialect from the words and quotes that only some engines take.

use std::io::Read;

use crowfoot_schema::Dialect;
use rustc_hash::FxHashMap;

use crate::split::decoded;
use crate::tokens::{Token, TokenKind, tokens};

/// How much of a script's start is looked at.
pub const DETECT_BYTES: usize = 256 * 1024;

/// Words and pairs of tokens, with the weight of each sighting. `+` joins a pair.
const SIGNS: [(Dialect, u32, &str); 9] = [
    (
        Dialect::Postgres,
        8,
        "pg_catalog plpgsql search_path from+stdin owner+to create+extension as+enum table+only comment+on jsonb \
         timestamptz bytea bigserial time+zone nextval+( create+domain as+identity gen_random_uuid concurrently",
    ),
    (
        Dialect::Postgres,
        3,
        ":: serial public+. character+varying partition+of inherits+( now+( uuid add+constraint alter+column create+type create+schema create+sequence materialized",
    ),
    (
        Dialect::MySql,
        8,
        "auto_increment engine+= innodb myisam utf8mb4 charset delimiter lock+tables foreign_key_checks sql_mode \
         mediumtext longtext longblob mediumblob tinytext unique+key fulltext+key enum+( drop+foreign \
         modify+column change+column zerofill update+current_timestamp",
    ),
    (Dialect::MySql, 3, "unsigned ,+key tinyint+( int+( datetime+( modify now+( add+constraint"),
    (
        Dialect::Sqlite,
        20,
        "autoincrement pragma without+rowid sqlite_sequence sqlite_master virtual+table collate+nocase raise+( \
         strftime+( unixepoch+( )+strict",
    ),
    (Dialect::Sqlite, 3, "blob datetime integer+primary trigger+if nvarchar"),
    (
        Dialect::SqlServer,
        20,
        "dbo nonclustered clustered uniqueidentifier datetime2 (+max getdate+( getutcdate+( newid+( ansi_nulls \
         quoted_identifier nocount object_id+( sp_addextendedproperty sp_rename identity_insert rowversion persisted",
    ),
    (Dialect::SqlServer, 3, "nvarchar identity add+constraint"),
    (Dialect::MariaDb, 1, "persistent system+versioning inet6 aria create+sequence json_valid+( column+if"),
];

/// The likeliest dialect of the script that starts with these bytes; PostgreSQL if nothing tells.
pub fn detect(start: &[u8]) -> Dialect {
    let mut bytes = Vec::new();
    // Reading from memory cannot fail.
    decoded(start).take(DETECT_BYTES as u64).read_to_end(&mut bytes).ok();
    let text = String::from_utf8_lossy(&bytes).to_ascii_lowercase();
    if let Some(dialect) = named_in_header(&text) {
        return dialect;
    }
    let scores = score(&text);
    let points = |dialect| scores.get(&dialect).copied().unwrap_or(0);
    // Of equals, the last wins.
    let candidates = [Dialect::SqlServer, Dialect::Sqlite, Dialect::MySql, Dialect::Postgres];
    match candidates.into_iter().max_by_key(|&dialect| points(dialect)).unwrap_or_default() {
        Dialect::MySql if points(Dialect::MariaDb) > 0 || text.contains("/*m!") || has_inline_references(&text) => {
            Dialect::MariaDb
        }
        dialect => dialect,
    }
}

/// MariaDB makes foreign keys of them, as their author meant; MySQL 8 ignores them.
fn has_inline_references(text: &str) -> bool {
    let mut declared = false;
    tokens(text, Dialect::MySql).any(|token| {
        declared |= token.is_any("foreign grant");
        token.is("references") && !std::mem::take(&mut declared)
    })
}

/// Dump programs say in their opening comments what they are, and which server they read.
fn named_in_header(text: &str) -> Option<Dialect> {
    let comments = text.lines().take(40).filter(|line| line.starts_with(['-', '#', '/']));
    let header: String = comments.collect();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| header.contains(phrase));
    if says(&["postgresql database dump", "postgresql database cluster dump"]) {
        Some(Dialect::Postgres)
    } else if says(&["-mariadb", "mariadb dump"]) {
        Some(Dialect::MariaDb)
    } else {
        says(&["mysql dump", "phpmyadmin sql dump", "mysql workbench"]).then_some(Dialect::MySql)
    }
}

fn score(text: &str) -> FxHashMap<Dialect, u32> {
    let mut signs: FxHashMap<(&str, &str), Vec<(Dialect, u32)>> = FxHashMap::default();
    for (dialect, weight, list) in SIGNS {
        for sign in list.split(' ') {
            signs.entry(sign.split_once('+').unwrap_or(("", sign))).or_default().push((dialect, weight));
        }
    }
    // SQLite's lexer takes the quoted names of every dialect.
    let mut seen: FxHashMap<(&str, &str), u32> = FxHashMap::default();
    let mut scores = FxHashMap::default();
    let mut previous = "";
    let uncommented: String = text.split_inclusive(['\n', '\r']).filter(|line| !line.starts_with("# ")).collect();
    for token in tokens(&uncommented, Dialect::Sqlite) {
        // A word where a column's name stands tells nothing.
        let word = if matches!(previous, "(" | ",") { "" } else { token.text.trim_matches(['[', ']']) };
        let (quoting, by_quoting) = quoting_sign(&token, previous, &uncommented);
        let found =
            [("", word), (previous, token.text)].map(|key| (key, signs.get(&key).map_or(&[][..], Vec::as_slice)));
        for (key, points) in
            found.into_iter().chain([((quoting, ""), by_quoting)]).filter(|(_, points)| !points.is_empty())
        {
            // One habit, however often repeated, does not outweigh several others.
            let sightings = seen.entry(key).or_default();
            *sightings += 1;
            for &(dialect, weight) in points.iter().filter(|_| *sightings <= 3) {
                *scores.entry(dialect).or_default() += weight;
            }
        }
        previous = token.text;
    }
    *scores.entry(Dialect::MySql).or_default() += 20 * u32::from(text.contains("/*!"));
    scores
}

fn quoting_sign(token: &Token, previous: &str, text: &str) -> (&'static str, &'static [(Dialect, u32)]) {
    let is_alone = || {
        text[..token.start].ends_with('\n')
            && text[token.end()..].lines().next().is_none_or(|rest| rest.trim().is_empty())
    };
    match token.text.as_bytes() {
        [b'`', ..] => ("`", &[(Dialect::MySql, 5), (Dialect::Sqlite, 5)]),
        [b'[', b'a'..=b'z', ..] if previous != "array" => ("[", &[(Dialect::SqlServer, 5), (Dialect::Sqlite, 4)]),
        [b'[', b']'] | [b'$', .., b'$'] if matches!(previous, "as" | "do") || token.kind == TokenKind::QuotedName => {
            ("$", &[(Dialect::Postgres, 8)])
        }
        b"go" if is_alone() => ("go", &[(Dialect::SqlServer, 20)]),
        _ => ("", &[]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_are_told_apart_by_their_code_and_not_their_names() {
        for (dialect, script) in [
            (Dialect::Postgres, "create table a (id int primary key, engine text, pragma text) -- not AUTO_INCREMENT"),
            (Dialect::Postgres, "CREATE TABLE a (tags text[], data blob)"),
            (Dialect::MySql, "CREATE TABLE `a` (`id` int(11), `at` datetime, KEY (`id`))"),
            (Dialect::MariaDb, "-- MySQL dump\n-- Server version 10.11.2-MariaDB\nCREATE TABLE a (id int)"),
            (Dialect::Sqlite, "CREATE TABLE `a` (`id` integer PRIMARY KEY NOT NULL, `name` text)"),
            (Dialect::Sqlite, "CREATE TABLE \"a\" (\"at\" DATETIME NOT NULL)"),
            (Dialect::SqlServer, "CREATE TABLE a (id int)\r\nGO\r\n"),
            (Dialect::SqlServer, "CREATE TABLE [dbo].[a] ([id] int)"),
        ] {
            assert_eq!(detect(script.as_bytes()), dialect, "{script}");
        }
    }
}
