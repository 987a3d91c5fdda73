//! A difference in words.

use std::sync::Arc;

use crate::*;

impl Diff {
    /// One line for each change, marked `+`, `-` or `~`.
    pub fn lines(&self, dialect: Dialect) -> Vec<String> {
        let mut lines = Vec::new();
        object_lines("schema", &self.namespaces, dialect, &mut lines);
        object_lines("extension", &self.extensions, dialect, &mut lines);
        object_lines("type", &self.types, dialect, &mut lines);
        object_lines("sequence", &self.sequences, dialect, &mut lines);
        for table in &self.tables {
            table_lines(table, dialect, &mut lines);
        }
        object_lines("view", &self.views, dialect, &mut lines);
        object_lines("function", &self.functions, dialect, &mut lines);
        object_lines("trigger", &self.triggers, dialect, &mut lines);
        lines
    }
}

fn line<T>(change: &Change<T>, subject: &str, details: impl FnOnce(&T, &T) -> Vec<String>) -> String {
    match (&change.before, &change.after) {
        (Some(before), Some(after)) => match details(before, after).join(", ") {
            details if details.is_empty() => format!("~ {subject}"),
            details => format!("~ {subject} ({details})"),
        },
        (None, _) => format!("+ {subject}"),
        (_, None) => format!("- {subject}"),
    }
}

fn renamed(before: &str, after: &str) -> Vec<String> {
    (before != after).then(|| format!("was {before}")).into_iter().collect()
}

fn object_lines<T: Object>(noun: &str, changes: &[Change<Arc<T>>], dialect: Dialect, lines: &mut Vec<String>) {
    let name = |object: &T| object.name().short(dialect);
    lines.extend(changes.iter().filter_map(|change| {
        let subject = format!("{noun} {}", name(change.latest()?));
        Some(line(change, &subject, |before, after| renamed(&name(before), &name(after))))
    }));
}

fn table_lines(diff: &TableDiff, dialect: Dialect, lines: &mut Vec<String>) {
    let Some(table) = diff.table.latest() else { return };
    let name = table.name.short(dialect);
    let head = line(&diff.table, &format!("table {name}"), |before, after| table_details(before, after, dialect));
    if head != format!("~ table {name}") {
        lines.push(head);
    }
    lines.extend(diff.columns.iter().filter_map(|change| {
        let column = change.latest()?;
        let subject = match change.before {
            None => format!("column {name}.{} {}", column.name, column.data_type),
            Some(_) => format!("column {name}.{}", column.name),
        };
        Some(line(change, subject.trim_end(), column_details))
    }));
    lines.extend(diff.constraints.iter().filter_map(|change| {
        let constraint = change.latest()?;
        let owner = if change.after.is_some() { table } else { diff.table.before.as_ref()? };
        let label = constraint.name.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
        let columns = owner.column_names(constraint.columns()).join(", ");
        let subject = format!("{}{label} on {name}({columns})", constraint.kind.noun());
        Some(line(change, &subject, |before, after| {
            renamed(before.name.as_deref().unwrap_or("unnamed"), after.name.as_deref().unwrap_or("unnamed"))
        }))
    }));
    lines.extend(diff.indexes.iter().filter_map(|change| {
        let subject = format!("index {} on {name}", change.latest()?.name);
        Some(line(change, &subject, |before, after| renamed(&before.name, &after.name)))
    }));
}

fn changed<const N: usize>(aspects: [(bool, &str); N]) -> impl Iterator<Item = String> {
    aspects.into_iter().filter(|(differs, _)| *differs).map(|(_, aspect)| format!("{aspect} changed"))
}

fn table_details(before: &Table, after: &Table, dialect: Dialect) -> Vec<String> {
    let mut details = renamed(&before.name.short(dialect), &after.name.short(dialect));
    details.extend(changed([
        (before.partition_by != after.partition_by || before.partition_of != after.partition_of, "partitioning"),
        (before.inherits != after.inherits, "inheritance"),
        (before.options != after.options, "options"),
        (before.comment != after.comment, "description"),
    ]));
    details
}

fn column_details(before: &Column, after: &Column) -> Vec<String> {
    let mut details = renamed(&before.name, &after.name);
    if before.data_type != after.data_type {
        details.push(format!("{} to {}", before.data_type, after.data_type));
    }
    if before.nullable != after.nullable {
        details.push(if after.nullable { "now nullable" } else { "now NOT NULL" }.to_owned());
    }
    if before.default != after.default {
        details.push(after.default.as_ref().map_or("no default".to_owned(), |value| format!("default {value}")));
    }
    details.extend(changed([
        (before.identity != after.identity, "identity"),
        (before.generated != after.generated, "generation"),
        (before.collation != after.collation, "collation"),
        (before.on_update != after.on_update, "ON UPDATE"),
        (before.options != after.options, "options"),
        (before.comment != after.comment, "description"),
    ]));
    details
}
