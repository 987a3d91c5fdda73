//! What MySQL, MariaDB, SQLite and SQL Server do unasked: names, indexes and nullability.

use crowfoot_schema::{ColumnId, Constraint, ConstraintKind, DataType, Dialect, Index, IndexPart, Name, Table};
use rustc_hash::FxHashSet;

use super::alter::CONVERTED;
use super::column::BINARY_COLLATION;
use super::constraint::FOR_FOREIGN_KEY;
use crate::rules::{DroppedColumn, Habits, Rules};

pub(crate) struct MySql(pub Dialect);
pub(crate) struct Sqlite;
pub(crate) struct SqlServer;

impl Rules for MySql {
    fn habits(&self) -> Habits {
        Habits {
            tables_ignore_case: false,
            indexes_per_table: true,
            triggers_per_table: false,
            views_bind: false,
            renames_follow: false,
            dangling_references: false,
            references_need_key: false,
            primary_key_forbids_null: true,
            dropped_column: DroppedColumn::LeavesThem,
        }
    }

    fn constraint_name(&self, table: &Table, kind: &ConstraintKind, _: &dyn Fn(&str) -> bool) -> Option<Name> {
        match kind {
            ConstraintKind::Unique(key) => Some(key_name(table, &key.columns)),
            ConstraintKind::ForeignKey(_) => Some(after_the_highest(table, "ibfk")),
            ConstraintKind::Check(_) if self.0 == Dialect::MySql => Some(after_the_highest(table, "chk")),
            ConstraintKind::Check(_) => {
                let taken = table.constraints.iter().filter_map(|constraint| constraint.name.as_deref());
                Some(first_free((1..).map(|number| format!("CONSTRAINT_{number}").into()), taken))
            }
            _ => None,
        }
    }

    fn index_name(&self, table: &Table, index: &Index, _: &dyn Fn(&str) -> bool) -> Name {
        match index.options.contains_key(FOR_FOREIGN_KEY) {
            // It gets its real name in `finish_table`, if it turns out to be needed.
            true => index.id.to_string().into(),
            false => key_name(table, &index.parts.iter().map_while(IndexPart::column).collect::<Vec<_>>()),
        }
    }

    fn finish_table(&self, before: Option<&Table>, table: &mut Table) {
        if let Some(before) = before.filter(|before| before.name != table.name) {
            follow_rename(&before.name.name, table);
        }
        drop_whole_prefixes(table);
        drop_usual_methods(table);
        settle_implicit_indexes(table);
        settle_character_sets(before, table);
        // These engines parse a foreign key and forget it, but keep its index.
        let engine = table.options.get("engine").map(String::as_str);
        if matches!(engine, Some("MyISAM" | "MEMORY" | "Aria" | "ARCHIVE" | "CSV" | "BLACKHOLE" | "MRG_MyISAM")) {
            table.indexes.iter_mut().for_each(|index| index.implicit = false);
            for constraint in &mut table.constraints {
                if let ConstraintKind::ForeignKey(key) = &constraint.kind {
                    constraint.kind = ConstraintKind::VirtualRelation(key.clone());
                }
            }
        }
    }
}

/// A key is named after its first column: `a`, `a_2`, `a_3`. An implicit index that it replaces gives up its name.
fn key_name(table: &Table, columns: &[ColumnId]) -> Name {
    let base = columns.first().and_then(|&id| table.column(id)).map_or("functional_index", |column| &column.name);
    let keys =
        table.constraints.iter().filter(|constraint| constraint.key().is_some()).filter_map(|key| key.name.as_deref());
    let indexes = table.indexes.iter().filter(|index| !(index.implicit && columns.starts_with(&usable_columns(index))));
    let taken = keys.chain(indexes.map(|index| index.name.as_str())).chain(["primary"]);
    let numbered = (2..).map(|number| format!("{base}_{number}").into());
    first_free(std::iter::once(base.into()).chain(numbered), taken)
}

fn first_free<'a>(mut names: impl Iterator<Item = Name>, taken: impl Iterator<Item = &'a str>) -> Name {
    let taken: FxHashSet<_> = taken.map(Name::from_str_to_lowercase).collect();
    names.find(|name| !taken.contains(&name.to_lowercase())).unwrap_or_default()
}

/// The number in a generated name such as `orders_ibfk_3`.
fn generated_number(constraint: &Constraint, table: &str, label: &str) -> Option<u32> {
    constraint
        .name
        .as_ref()?
        .strip_prefix(table)?
        .strip_prefix('_')?
        .strip_prefix(label)?
        .strip_prefix('_')?
        .parse()
        .ok()
}

fn after_the_highest(table: &Table, label: &str) -> Name {
    let name = &table.name.name;
    let highest = table.constraints.iter().filter_map(|constraint| generated_number(constraint, name, label)).max();
    format!("{name}_{label}_{}", highest.unwrap_or(0).saturating_add(1)).into()
}

fn follow_rename(former: &str, table: &mut Table) {
    for constraint in &mut table.constraints {
        let label = if constraint.relation().is_some() { "ibfk" } else { "chk" };
        if let Some(number) = generated_number(constraint, former, label) {
            constraint.name = Some(format!("{}_{label}_{number}", table.name.name).into());
        }
    }
}

/// An index is a B-tree anyway, except in a `MEMORY` table.
fn drop_usual_methods(table: &mut Table) {
    if table.options.get("engine").is_none_or(|engine| engine != "MEMORY") {
        let keys = table.constraints.iter_mut().map(|constraint| &mut constraint.options);
        for options in keys.chain(table.indexes.iter_mut().map(|index| &mut index.options)) {
            options.retain(|name, value| name != "using" || value != "btree");
        }
    }
}

/// A prefix as long as its column is no prefix.
fn drop_whole_prefixes(table: &mut Table) {
    let columns = &table.columns;
    let is_whole = |id: ColumnId, prefix: u32| {
        let data_type = columns.iter().find(|column| column.id == id).map(|column| &column.data_type);
        let sized = data_type.filter(|it| matches!(it.base().as_str(), "char" | "varchar" | "binary" | "varbinary"));
        sized.is_some_and(|it| it.sizes().first().is_some_and(|&length| length <= prefix.into()))
    };
    for part in table.indexes.iter_mut().flat_map(|index| &mut index.parts) {
        part.prefix = part.prefix.filter(|&prefix| !part.column().is_some_and(|id| is_whole(id, prefix)));
    }
    for constraint in &mut table.constraints {
        if let ConstraintKind::PrimaryKey(key) | ConstraintKind::Unique(key) = &mut constraint.kind {
            key.prefixes.retain(|&(id, prefix)| !is_whole(id, prefix));
        }
    }
}

/// The leading whole columns of an index, by which a foreign key can use it.
fn usable_columns(index: &Index) -> Vec<ColumnId> {
    let parts = index.parts.iter().filter(|_| matches!(index.method.as_deref(), None | Some("hash")));
    parts.map_while(|part| part.column().filter(|_| part.prefix.is_none())).collect()
}

/// An index made for a foreign key goes when another key starts with its columns. Of two alike, the later stays.
fn settle_implicit_indexes(table: &mut Table) {
    for index in &mut table.indexes {
        index.implicit |= index.options.contains_key(FOR_FOREIGN_KEY);
    }
    if !table.indexes.iter().any(|index| index.implicit) {
        return;
    }
    let keys: Vec<Vec<_>> = (table.constraints.iter().filter_map(Constraint::key))
        .map(|key| {
            key.columns.iter().copied().take_while(|id| key.prefixes.iter().all(|(column, _)| column != id)).collect()
        })
        .collect();
    let indexes: Vec<_> = table.indexes.iter().map(|index| (usable_columns(index), index.implicit)).collect();
    let mut needed = indexes.iter().enumerate().map(|(at, (columns, is_implicit))| {
        let is_covered = || {
            let mut others = indexes.iter().enumerate().filter(|(_, (other, _))| other.starts_with(columns));
            keys.iter().any(|key| key.starts_with(columns))
                || others.any(|(other_at, (other, implicit))| !implicit || other.len() > columns.len() || other_at > at)
        };
        !is_implicit || !is_covered()
    });
    table.indexes.retain(|_| needed.next().unwrap_or(true));
    for at in 0..table.indexes.len() {
        if let Some(name) = table.indexes[at].options.shift_remove(FOR_FOREIGN_KEY) {
            let columns = usable_columns(&table.indexes[at]);
            table.indexes[at].name = if name.is_empty() { key_name(table, &columns) } else { name.into() };
        }
    }
}

/// The most bytes that a character of this set or collation takes.
pub fn character_width(charset: &str) -> u8 {
    match charset.split('_').next().unwrap_or_default() {
        "utf8mb4" | "utf16" | "utf32" | "gb18030" => 4,
        "utf8mb3" | "ujis" => 3,
        "ucs2" | "gbk" | "gb2312" | "big5" | "sjis" | "euckr" => 2,
        _ => 1,
    }
}

fn settle_character_sets(before: Option<&Table>, table: &mut Table) {
    let is_converted = table.options.shift_remove(CONVERTED).is_some();
    for column in &mut table.columns {
        if is_converted {
            let of_table = |option| before?.options.get(option).cloned();
            let former = (column.options.shift_remove("charset").or(column.collation.take().map(String::from)))
                .or_else(|| of_table("charset").or(of_table("collate")));
            // A text type grows, so as to hold as many characters as before.
            let widths =
                former.zip(table.options.get("charset")).map(|(from, to)| character_width(&from) < character_width(to));
            let sizes = ["tinytext", "text", "mediumtext", "longtext"];
            if let Some(pair) =
                sizes.windows(2).find(|pair| widths == Some(true) && pair[0] == column.data_type.as_str())
            {
                column.data_type = DataType::new(pair[1]);
            }
        } else if column.collation.as_deref() == Some(BINARY_COLLATION) {
            let charset = column.options.get("charset").or(table.options.get("charset"));
            column.collation = Some(format!("{}_bin", charset.map_or("utf8mb4", String::as_str)).into());
        }
    }
}

impl Rules for Sqlite {
    fn habits(&self) -> Habits {
        Habits {
            tables_ignore_case: true,
            indexes_per_table: false,
            triggers_per_table: false,
            views_bind: false,
            renames_follow: true,
            dangling_references: true,
            references_need_key: false,
            primary_key_forbids_null: false,
            dropped_column: DroppedColumn::IsRefused,
        }
    }

    /// Only the affinity is copied.
    fn copied_type(&self, data_type: DataType) -> DataType {
        let affinities: [(&str, &[&str]); 4] = [
            ("int", &["int"]),
            ("text", &["char", "clob", "text"]),
            ("", &["blob"]),
            ("real", &["real", "floa", "doub"]),
        ];
        let found =
            affinities.into_iter().find(|(_, parts)| parts.iter().any(|part| data_type.as_str().contains(part)));
        DataType::new(found.map_or(if data_type.as_str().is_empty() { "" } else { "num" }, |(affinity, _)| affinity))
    }

    fn finish_table(&self, _: Option<&Table>, table: &mut Table) {
        let (key, has) = (table.primary_key().to_vec(), |flag| table.options.contains_key(flag));
        let (is_strict, is_without_rowid) = (has("strict"), has("without rowid"));
        for column in table.columns.iter_mut().filter(|column| key.contains(&column.id)) {
            let is_rowid = key.len() == 1 && column.data_type.as_str() == "integer";
            column.nullable &= !(is_without_rowid || (is_strict && !is_rowid));
        }
    }
}

impl Rules for SqlServer {
    fn habits(&self) -> Habits {
        Habits {
            tables_ignore_case: true,
            indexes_per_table: true,
            triggers_per_table: false,
            views_bind: false,
            renames_follow: false,
            dangling_references: false,
            references_need_key: true,
            primary_key_forbids_null: true,
            dropped_column: DroppedColumn::IsRefused,
        }
    }
}
