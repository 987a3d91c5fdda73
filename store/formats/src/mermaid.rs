//! A Mermaid entity-relationship diagram.

use crowfoot_schema::{Column, Schema, Table, TableId};

/// Partitions fold into their parents, as on the canvas.
pub fn write(schema: &Schema) -> String {
    let mut tables = schema.tables.sorted();
    tables.retain(|table| table.partition_of.is_none());
    let entity = |id: TableId| quoted(&schema.short_name(schema.partition_root(id)));
    let mut lines = vec!["erDiagram".to_owned()];
    for table in &tables {
        lines.push(format!("    {} {{", entity(table.id)));
        lines.extend(table.columns.iter().map(|column| format!("        {}", attribute(table, column))));
        lines.push("    }".to_owned());
    }
    for table in &tables {
        for (constraint, key) in table.relations() {
            let is_optional = key.columns.iter().filter_map(|&id| table.column(id)).any(|column| column.nullable);
            let parent_end = if is_optional { "|o" } else { "||" };
            let stroke = if constraint.is_virtual() { ".." } else { "--" };
            let child_end = if table.is_unique(&key.columns) { "o|" } else { "o{" };
            let label = quoted(&table.column_names(&key.columns).join(", "));
            lines.push(format!(
                "    {} {parent_end}{stroke}{child_end} {} : {label}",
                entity(key.parent),
                entity(table.id)
            ));
        }
    }
    lines.join("\n") + "\n"
}

fn attribute(table: &Table, column: &Column) -> String {
    let is_key = table.primary_key().contains(&column.id);
    let refers = table.relations().any(|(_, key)| key.columns.contains(&column.id));
    let keys = [(is_key, "PK"), (refers, "FK"), (!is_key && table.is_unique(&[column.id]), "UK")];
    let keys: Vec<_> = keys.into_iter().filter_map(|(applies, key)| applies.then_some(key)).collect();
    let name = word(&column.name);
    // An attribute cannot be quoted, so a name that had to change is given exactly in its comment.
    let comment: Vec<_> =
        (name != column.name).then_some(column.name.as_str()).into_iter().chain(column.comment.as_deref()).collect();
    let comment = if comment.is_empty() { String::new() } else { quoted(&comment.join(": ")) };
    let parts = [word(&column.data_type.abbreviated()), name, keys.join(", "), comment];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

fn word(text: &str) -> String {
    let is_allowed = |character: char| character.is_alphanumeric() || "_()[]".contains(character);
    let word: String = text.chars().map(|character| if is_allowed(character) { character } else { '_' }).collect();
    let is_key_mark = ["pk", "fk", "uk"]
        .iter()
        .any(|mark| word.split(['(', ')', '[', ']']).next().is_some_and(|head| head.eq_ignore_ascii_case(mark)));
    if word.starts_with(|first: char| first.is_alphabetic() || first == '_') && !is_key_mark {
        word
    } else {
        format!("_{word}")
    }
}

/// Mermaid reads Markdown and HTML inside quotes. Its entity codes keep such characters as text.
fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|character| match character {
        '"' | '#' | '%' | '&' | '<' | '>' | '\\' | '`' | '*' | '~' | ';' => format!("#{};", u32::from(character)),
        _ if character.is_control() => " ".to_owned(),
        _ => character.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
