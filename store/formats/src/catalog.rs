//! The catalog: the plain facts that an engine would report after loading the schema, as JSON.

use crowfoot_schema::{ConstraintKind, Dialect, ForeignKey, Schema, Table};
use serde_json::{Value, json};

/// One table on each line, so that two catalogs compare well as text.
pub fn write(schema: &Schema) -> String {
    let tables: Vec<_> =
        schema.tables.sorted().into_iter().map(|table| table_facts(schema, table).to_string()).collect();
    let views: Vec<_> = schema.views.sorted().into_iter().map(|view| &view.name.name).collect();
    format!(
        "{{\"engine\": {},\n \"tables\": [\n  {}\n ],\n \"views\": {}}}\n",
        json!(schema.dialect.to_string()),
        tables.join(",\n  "),
        json!(views)
    )
}

fn table_facts(schema: &Schema, table: &Table) -> Value {
    let columns = table
        .columns
        .iter()
        .map(|column| json!({"name": column.name, "type": column.data_type, "nullable": column.nullable}));
    // A partition's copy of its parent's foreign key is the engine's doing.
    let declared = table.foreign_keys().filter(|(constraint, _)| !constraint.inherited);
    let parent = table.partition_of.as_ref().and_then(|partition| schema.name_of(partition.parent));
    json!({
        "schema": table.name.schema,
        "name": table.name.name,
        "partition_of": parent.map(|name| &name.name),
        "columns": columns.collect::<Value>(),
        "primary_key": table.column_names(table.primary_key()),
        "foreign_keys": declared.filter_map(|(_, key)| key_facts(schema, table, key)).collect::<Value>(),
        "indexes": index_names(schema.dialect, table),
    })
}

fn key_facts(schema: &Schema, table: &Table, key: &ForeignKey) -> Option<Value> {
    let parent = schema.tables.get(key.parent)?;
    Some(json!({
        "columns": table.column_names(&key.columns),
        "ref_schema": parent.name.schema,
        "ref_table": parent.name.name,
        "ref_columns": parent.column_names(&key.parent_columns),
        "on_delete": key.on_delete.words(),
    }))
}

/// Every index but the primary key's. SQLite does not give a constraint's name to its index.
fn index_names(dialect: Dialect, table: &Table) -> Vec<&str> {
    let constraints = table.constraints.iter().filter(|constraint| {
        dialect != Dialect::Sqlite
            && matches!(constraint.kind, ConstraintKind::Unique(_) | ConstraintKind::Exclusion(_))
    });
    let behind_constraints = constraints.filter_map(|constraint| constraint.name.as_deref());
    let mut names: Vec<_> = table.indexes.iter().map(|index| index.name.as_str()).chain(behind_constraints).collect();
    names.sort_unstable();
    names
}
