//! MySQL's character sets and engines, as a table's options give them.

use crowfoot_schema::{Column, Table};

/// `None` where it is the database's, which no schema holds.
pub fn character_set<'a>(table: &'a Table, column: &'a Column) -> Option<&'a str> {
    let of_table = |name| table.options.get(name).map(String::as_str);
    let own = column.options.get("charset").map(String::as_str).or(column.collation.as_deref());
    own.or(of_table("charset")).or(of_table("collate"))?.split('_').next()
}

/// In bytes.
pub fn widest_character(character_set: &str) -> i64 {
    crowfoot_sql::character_width(character_set).into()
}

pub fn is_inno_db(table: &Table) -> bool {
    table.options.get("engine").is_none_or(|engine| engine.eq_ignore_ascii_case("innodb"))
}
