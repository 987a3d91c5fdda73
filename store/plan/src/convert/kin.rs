//! Between MySQL and MariaDB, which share all but a few features.

use crowfoot_schema::*;

use super::Converted;

/// The marks of collations that only the one or the other has.
const OWN_COLLATIONS: [&str; 3] = ["_0900_", "_uca1400_", "_nopad_"];

pub fn convert(source: &Schema, to: Dialect) -> Converted {
    let (mut schema, mut losses) = (Schema { dialect: to, ..source.clone() }, Vec::new());
    for table in source.tables.sorted() {
        let mut lose = |what: String| losses.push(format!("{}: {what}", table.name));
        schema.tables.update(table.id, |table| convert_table(table, to, &mut lose));
    }
    schema.sequences = Objects::default();
    losses.extend(source.sequences.sorted().into_iter().map(|own| format!("{}: the sequence is left out", own.name)));
    Converted { schema, losses }
}

fn is_foreign_collation(name: &str) -> bool {
    OWN_COLLATIONS.iter().any(|mark| name.contains(mark))
}

fn convert_table(table: &mut Table, to: Dialect, lose: &mut impl FnMut(String)) {
    table.options.retain(|name, value| {
        let is_foreign = name.starts_with("period for ")
            || ["system versioning", "page_checksum", "transactional", "encryption"].contains(&name.as_str())
            || ["Aria", "aria"].contains(&value.as_str())
            || name == "collate" && is_foreign_collation(value);
        if is_foreign {
            lose(format!("the option \"{name}\" is left out"));
        }
        !is_foreign
    });
    for column in &mut table.columns {
        if let Some(collation) = column.collation.take_if(|collation| is_foreign_collation(collation)) {
            lose(format!("the collation {collation} of {} is left out", column.name));
        }
        column.options.retain(|name, _| ["charset", "invisible"].contains(&name.as_str()));
        let as_text = match column.data_type.as_str() {
            "uuid" => "char(36)",
            "inet4" | "inet6" => "varchar(45)",
            _ => "",
        };
        if !as_text.is_empty() {
            lose(format!("{} of {} becomes {as_text}", column.data_type, column.name));
            column.data_type = DataType::new(as_text);
        }
        let is_long = ["text", "blob", "json"].iter().any(|word| column.data_type.base().ends_with(word));
        if let Some(default) = column.default.as_mut().filter(|_| is_long && to == Dialect::MySql) {
            *default = crate::text::parenthesized(default, to);
        }
        if let Some(default) = column.default.take_if(|default| default.contains("nextval(")) {
            lose(format!("the default {default} of {} is left out", column.name));
        }
        column.nullable |= to == Dialect::MariaDb && column.generated.is_some();
    }
    for constraint in table.constraints.iter_mut().filter(|own| matches!(own.kind, ConstraintKind::Check(_))) {
        // MySQL wants a check's name to be unique in the whole database.
        if constraint.has_made_up_name(Dialect::MariaDb) || constraint.options.contains_key("column") {
            constraint.name = None;
        }
        constraint.options.shift_remove("column");
    }
    table.constraints.retain(|constraint| !constraint.options.contains_key("not enforced"));
    table.indexes.retain(|index| {
        let is_functional = index.parts.iter().any(|part| part.column().is_none());
        if is_functional {
            lose(format!("the index {} is left out", index.name));
        }
        !is_functional
    });
}
