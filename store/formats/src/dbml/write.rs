//! Writes a diagram as DBML. The language has no views, functions, triggers or partial indexes.

use crowfoot_schema::*;
use itertools::Itertools;

pub fn write(diagram: &Diagram) -> String {
    let schema = &diagram.schema;
    let project = format!("Project {}", name(&diagram.properties.name));
    let mut blocks = vec![block(&project, [format!("database_type: {}", text(&schema.dialect.to_string()))])];
    for user_type in schema.types.sorted() {
        if let TypeKind::Enum(labels) = &user_type.kind {
            let heading = format!("Enum {}", qualified(schema, &user_type.name));
            blocks.push(block(&heading, labels.iter().map(|label| name(&label.name))));
        }
    }
    let tables = schema.tables.sorted();
    blocks.extend(tables.iter().map(|table| table_block(schema, table)));
    // DBML refuses a second reference between the same columns.
    let relations =
        tables.iter().flat_map(|table| table.relations().map(move |(constraint, key)| (table, constraint, key)));
    let references: Vec<_> = relations
        .unique_by(|(table, _, key)| (table.id, &key.columns, key.parent, &key.parent_columns))
        .filter_map(|(table, constraint, key)| reference(schema, table, constraint, key))
        .collect();
    blocks.extend((!references.is_empty()).then(|| references.join("\n")));
    let mut groups: Vec<_> = diagram.sheet.groups.values().collect();
    groups.sort_by_key(|group| &group.name);
    for group in groups {
        let mut members: Vec<_> =
            group.tables.iter().filter_map(|&id| Some(qualified(schema, &schema.tables.get(id)?.name))).collect();
        members.sort();
        blocks.push(block(&format!("TableGroup {}", name(&group.name)), members));
    }
    let mut notes: Vec<_> = diagram.sheet.notes.values().collect();
    notes.sort_by_key(|note| note.at);
    blocks
        .extend(notes.iter().zip(1..).map(|(note, number)| block(&format!("Note note_{number}"), [text(&note.text)])));
    blocks.join("\n\n") + "\n"
}

fn block(heading: &str, lines: impl IntoIterator<Item = String>) -> String {
    let body: String = lines.into_iter().map(|line| format!("  {}\n", line.replace('\n', "\n  "))).collect();
    format!("{heading} {{\n{body}}}")
}

fn table_block(schema: &Schema, table: &Table) -> String {
    let mut lines: Vec<_> = table.columns.iter().map(|column| column_line(schema, table, column)).collect();
    let (mut indexes, mut checks) = (Vec::new(), Vec::new());
    for constraint in &table.constraints {
        let named = constraint.name.as_deref().map(|name| format!("name: {}", text(name)));
        let columns = || column_list(table, constraint.columns());
        match &constraint.kind {
            ConstraintKind::PrimaryKey(key) if key.columns.len() > 1 => {
                indexes.push(columns() + &settings([flag(true, "pk"), named]))
            }
            ConstraintKind::Unique(_) => indexes.push(columns() + &settings([flag(true, "unique"), named])),
            ConstraintKind::Check(check) => checks.push(code(schema, &check.expression) + &settings([named])),
            _ => {}
        }
    }
    indexes.extend(table.indexes.iter().map(|index| index_line(schema, table, index)));
    for (heading, entries) in [("indexes", indexes), ("checks", checks)] {
        lines.extend((!entries.is_empty()).then(|| block(heading, entries)));
    }
    lines.extend(table.comment.as_deref().map(|comment| format!("Note: {}", text(comment))));
    block(&format!("Table {}", qualified(schema, &table.name)), lines)
}

fn column_line(schema: &Schema, table: &Table, column: &Column) -> String {
    let is_serial = column.serial_type().is_some();
    let default = column.default.as_deref().filter(|_| !is_serial);
    let all = settings([
        flag(table.primary_key() == [column.id], "pk"),
        flag(column.identity.is_some() || is_serial, "increment"),
        flag(!column.nullable, "not null"),
        default.map(|default| format!("default: {}", code(schema, default))),
        note(column.comment.as_deref()),
    ]);
    let data_type = match schema.user_type(&column.data_type) {
        Some(named) if !column.data_type.is_array() => qualified(schema, &named.name),
        _ if column.data_type.as_str().is_empty() => "any".to_owned(),
        _ => name(column.data_type.as_str()),
    };
    format!("{} {data_type}{all}", name(&column.name))
}

fn index_line(schema: &Schema, table: &Table, index: &Index) -> String {
    let part = |part: &IndexPart| match &part.target {
        IndexTarget::Column(id) => column_list(table, &[*id]),
        IndexTarget::Expression(expression) => code(schema, expression),
    };
    // Without its predicate a partial index must not claim to be unique, so the note says what it is.
    let partial = index
        .predicate
        .as_ref()
        .map(|predicate| format!("{}WHERE {predicate}", if index.unique { "UNIQUE " } else { "" }));
    let all = settings([
        flag(index.unique && partial.is_none(), "unique"),
        Some(format!("name: {}", text(&index.name))),
        index.method.as_ref().map(|method| format!("type: {}", name(method))),
        note(partial.as_deref().or(index.comment.as_deref())),
    ]);
    format!("({}){all}", index.parts.iter().map(part).collect::<Vec<_>>().join(", "))
}

fn reference(schema: &Schema, table: &Table, constraint: &Constraint, key: &ForeignKey) -> Option<String> {
    let end = |table: &Table, columns| format!("{}.{}", qualified(schema, &table.name), column_list(table, columns));
    let (child, parent) = (end(table, &key.columns), end(schema.tables.get(key.parent)?, &key.parent_columns));
    let action =
        |event: &str, action: Action| (action != Action::NoAction).then(|| format!("{event}: {}", action.words()));
    let all = settings([
        action("delete", key.on_delete),
        action("update", key.on_update),
        flag(constraint.is_virtual(), "inactive"),
    ]);
    let label = constraint.name.as_deref().map(|label| format!(" {}", name(label))).unwrap_or_default();
    Some(format!("Ref{label}: {parent} {} {child}{all}", if table.is_unique(&key.columns) { '-' } else { '<' }))
}

fn column_list(table: &Table, columns: &[ColumnId]) -> String {
    match table.column_names(columns).into_iter().map(name).collect::<Vec<_>>().as_slice() {
        [only] => only.clone(),
        several => format!("({})", several.join(", ")),
    }
}

fn flag(is_set: bool, words: &str) -> Option<String> {
    is_set.then(|| words.to_owned())
}

fn note(comment: Option<&str>) -> Option<String> {
    comment.map(|comment| format!("note: {}", text(comment)))
}

fn settings<const N: usize>(settings: [Option<String>; N]) -> String {
    let present: Vec<_> = settings.into_iter().flatten().collect();
    if present.is_empty() { String::new() } else { format!(" [{}]", present.join(", ")) }
}

fn qualified(schema: &Schema, object: &QualifiedName) -> String {
    match object.schema.as_deref().filter(|&own| Some(own) != schema.dialect.default_schema()) {
        Some(own) => format!("{}.{}", name(own), name(&object.name)),
        None => name(&object.name),
    }
}

fn name(name: &str) -> String {
    let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    let is_keyword = ["note", "indexes", "checks", "records", "as"].iter().any(|word| word.eq_ignore_ascii_case(name));
    if is_word && !is_keyword { name.to_owned() } else { quoted(name, '"') }
}

fn text(text: &str) -> String {
    quoted(text, '\'')
}

fn quoted(text: &str, quote: char) -> String {
    let mut quoted = String::from(quote);
    for character in text.chars() {
        match character {
            '\n' => quoted.push_str("\\n"),
            _ if character == quote || character == '\\' => quoted.extend(['\\', character]),
            _ if character.is_control() => quoted.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => quoted.push(character),
        }
    }
    quoted.push(quote);
    quoted
}

/// DBML cannot escape a backtick. MySQL's, round a name, can go; any other becomes its look-alike.
fn code(schema: &Schema, expression: &str) -> String {
    format!("`{}`", expression.replace('`', if schema.dialect.is_mysql_family() { "" } else { "\u{2cb}" }))
}
