//! The data dictionary: one document, written as Markdown or as a page of HTML.

mod html;
mod markdown;
#[cfg(test)]
mod tests;

use crowfoot_schema::*;
pub use html::html;
pub use markdown::{markdown, markdown_section};
use rustc_hash::FxHashMap;

/// What is said of one table, view or type.
pub struct Section {
    pub title: String,
    kind: &'static str,
    description: Option<String>,
    grids: Vec<Grid>,
    query: Option<String>,
}

struct Grid {
    headings: &'static [&'static str],
    rows: Vec<Vec<Cell>>,
}

enum Cell {
    Text(String),
    Code(String),
    /// The title of another section, and some of its columns.
    Link(String, String),
}

/// Tables, then views, then types, each by name. A partition is listed under its parent.
pub fn sections(schema: &Schema) -> Vec<Section> {
    let tables = schema.tables.sorted();
    let (mut referrers, mut partitions) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
    for table in &tables {
        for (_, key) in table.relations() {
            let row = vec![link(schema, table, &key.columns), Cell::Text(key.on_delete.words().to_owned())];
            referrers.entry(schema.partition_root(key.parent)).or_default().push(row);
        }
        if let Some(partition) = &table.partition_of {
            let row = vec![Cell::Code(schema.short_name(table.id)), Cell::Code(partition.bound.clone())];
            partitions.entry(schema.partition_root(table.id)).or_default().push(row);
        }
    }
    let mut triggers = FxHashMap::<_, Vec<_>>::default();
    for trigger in schema.triggers.sorted() {
        triggers.entry(trigger.table).or_default().push(vec![Cell::Code(trigger.name.name.to_string())]);
    }
    let tables = tables.iter().filter(|table| table.partition_of.is_none()).map(|table| {
        let mut section = table_section(schema, table);
        section.grids.extend([
            Grid { headings: &["Referenced by", "On delete"], rows: referrers.remove(&table.id).unwrap_or_default() },
            Grid { headings: &["Partition", "Holds"], rows: partitions.remove(&table.id).unwrap_or_default() },
            Grid { headings: &["Trigger"], rows: triggers.remove(&table.id).unwrap_or_default() },
        ]);
        section
    });
    let views = schema.views.sorted().into_iter().map(|view| view_section(schema, view));
    let types = schema.types.sorted().into_iter().map(|user_type| type_section(schema, user_type));
    let mut sections: Vec<_> = tables.chain(views).chain(types).collect();
    sections.iter_mut().for_each(|section| section.grids.retain(|grid| !grid.rows.is_empty()));
    sections
}

fn link(schema: &Schema, table: &Table, columns: &[ColumnId]) -> Cell {
    Cell::Link(schema.short_name(schema.partition_root(table.id)), table.column_names(columns).join(", "))
}

fn table_section(schema: &Schema, table: &Table) -> Section {
    let constraints = table.constraints.iter().map(|constraint| constraint_row(schema, table, constraint));
    let grids = vec![
        Grid {
            headings: &["Column", "Type", "Null", "Default", "Description"],
            rows: table.columns.iter().map(column_row).collect(),
        },
        Grid { headings: &["Constraint", "Kind", "Columns", "Rule"], rows: constraints.collect() },
        Grid {
            headings: &["Index", "Kind", "On", "Where"],
            rows: table.indexes.iter().map(|index| index_row(table, index)).collect(),
        },
    ];
    Section {
        title: table.name.short(schema.dialect),
        kind: "table",
        description: table.comment.clone(),
        grids,
        query: None,
    }
}

fn column_row(column: &Column) -> Vec<Cell> {
    let default = match (&column.generated, &column.identity) {
        (Some(generated), _) => Cell::Code(format!("generated as {}", generated.expression)),
        (_, Some(_)) => Cell::Text("identity".to_owned()),
        _ => Cell::Code(column.default.clone().unwrap_or_default()),
    };
    vec![
        Cell::Code(column.name.to_string()),
        Cell::Code(column.data_type.to_string()),
        Cell::Text(if column.nullable { "yes" } else { "no" }.to_owned()),
        default,
        Cell::Text(column.comment.clone().unwrap_or_default()),
    ]
}

fn constraint_row(schema: &Schema, table: &Table, constraint: &Constraint) -> Vec<Cell> {
    let mut kind = constraint.kind.noun().to_owned();
    let rule = match (&constraint.kind, constraint.relation()) {
        (ConstraintKind::Check(check) | ConstraintKind::Exclusion(check), _) => Cell::Code(check.expression.clone()),
        (_, Some(key)) if let Some(parent) = schema.tables.get(key.parent) => {
            if key.on_delete != Action::NoAction {
                kind = format!("{kind}, on delete {}", key.on_delete.words());
            }
            link(schema, parent, &key.parent_columns)
        }
        _ => Cell::Text(String::new()),
    };
    let name = constraint.name.as_deref().unwrap_or_default().to_owned();
    vec![Cell::Code(name), Cell::Text(kind), Cell::Code(table.column_names(constraint.columns()).join(", ")), rule]
}

fn index_row(table: &Table, index: &Index) -> Vec<Cell> {
    let kind: Vec<_> = index.unique.then_some("unique").into_iter().chain(index.method.as_deref()).collect();
    let predicate = index.predicate.clone().unwrap_or_default();
    vec![
        Cell::Code(index.name.to_string()),
        Cell::Text(kind.join(" ")),
        Cell::Code(table.index_parts(index).join(", ")),
        Cell::Code(predicate),
    ]
}

fn typed_names(columns: &[Column]) -> Grid {
    let row = |column: &Column| vec![Cell::Code(column.name.to_string()), Cell::Code(column.data_type.to_string())];
    Grid { headings: &["Column", "Type"], rows: columns.iter().map(row).collect() }
}

fn view_section(schema: &Schema, view: &View) -> Section {
    Section {
        title: view.name.short(schema.dialect),
        kind: if view.materialized { "materialized view" } else { "view" },
        description: view.comment.clone(),
        grids: vec![typed_names(&view.columns)],
        query: Some(view.query.clone()),
    }
}

fn type_section(schema: &Schema, user_type: &UserType) -> Section {
    let list = |headings, cells: Vec<String>| Grid {
        headings,
        rows: cells.into_iter().map(|cell| vec![Cell::Code(cell)]).collect(),
    };
    let (kind, grids) = match &user_type.kind {
        TypeKind::Enum(labels) => {
            ("enum", vec![list(&["Value"], labels.iter().map(|label| label.name.to_string()).collect())])
        }
        TypeKind::Domain(domain) => {
            let checks = domain.checks.iter().map(|check| check.expression.clone()).collect();
            ("domain", vec![list(&["Base type"], vec![domain.base.to_string()]), list(&["Check"], checks)])
        }
        TypeKind::Composite(attributes) => ("composite type", vec![typed_names(attributes)]),
        TypeKind::Other(definition) => ("type", vec![list(&["Definition"], vec![definition.clone()])]),
    };
    Section {
        title: user_type.name.short(schema.dialect),
        kind,
        description: user_type.comment.clone(),
        grids,
        query: None,
    }
}

/// `PostgreSQL: 25 tables, 1 view, 31 relations.`
fn overview(schema: &Schema) -> String {
    let tables = schema.tables.iter().filter(|table| table.partition_of.is_none()).count();
    let counts = [(tables, "table"), (schema.views.len(), "view"), (schema.relations().count(), "relation")];
    let counts = counts.map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }));
    format!("{}: {}.", schema.dialect, counts.join(", "))
}

/// The text with each control character, but line breaks and tabs, as a visible mark.
fn printable(text: &str) -> String {
    text.replace("\r\n", "\n")
        .replace(|character: char| character.is_control() && !matches!(character, '\n' | '\t'), "\u{fffd}")
}
