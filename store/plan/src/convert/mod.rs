//! Converts a schema to another dialect. Whatever is not known to work there is left out and
//! listed, so that the result runs.

mod column;
mod default;
mod expression;
mod keys;
mod kin;
mod names;
mod types;
mod view;

use crowfoot_schema::*;
use names::Names;
use rustc_hash::FxHashSet;

#[derive(Clone, Debug)]
pub struct Converted {
    /// Objects keep their ids.
    pub schema: Schema,
    /// One line for each thing that was left out or made weaker.
    pub losses: Vec<String>,
}

pub fn convert(schema: &Schema, to: Dialect) -> Converted {
    if schema.dialect == to {
        return Converted { schema: schema.clone(), losses: Vec::new() };
    }
    if schema.dialect.is_mysql_family() && to.is_mysql_family() {
        return kin::convert(schema, to);
    }
    let mut converter = Converter {
        source: schema,
        from: schema.dialect,
        to,
        target: Schema::new(to),
        names: Names::new(to),
        keyed: keys::keyed_columns(schema),
        losses: Vec::new(),
    };
    converter.convert_namespaces();
    let (left_out, tables): (Vec<_>, Vec<_>) = schema
        .tables
        .sorted()
        .into_iter()
        .partition(|table| table.partition_of.is_some() || table.columns.is_empty() && to != Dialect::Postgres);
    converter.name_tables(&tables);
    tables.iter().for_each(|table| converter.convert_columns(table));
    converter.match_key_types(&tables);
    tables.iter().for_each(|table| converter.convert_expressions(table));
    tables.iter().for_each(|table| converter.convert_keys_and_indexes(table));
    converter.convert_foreign_keys(&tables);
    converter.convert_views();
    for table in left_out {
        let is_partition = table.partition_of.is_some();
        converter.lose(
            &table.name,
            if is_partition {
                "the partition is folded into its parent"
            } else {
                "the table has no columns, and is left out"
            },
        );
    }
    converter.list_the_rest();
    Converted { schema: converter.target, losses: converter.losses }
}

struct Converter<'a> {
    source: &'a Schema,
    from: Dialect,
    to: Dialect,
    target: Schema,
    names: Names,
    /// The columns in a key or an index, whose types some engines restrict.
    keyed: FxHashSet<ColumnId>,
    losses: Vec<String>,
}

impl Converter<'_> {
    fn lose(&mut self, object: &QualifiedName, what: impl AsRef<str>) {
        self.losses.push(format!("{}: {}", object.short(self.from), what.as_ref()));
    }

    fn lose_in(&mut self, table: &Table, part: &str, what: impl AsRef<str>) {
        self.losses.push(format!("{}.{part}: {}", table.name.short(self.from), what.as_ref()));
    }

    fn convert_namespaces(&mut self) {
        if self.to.default_schema().is_some() {
            self.target.namespaces = self.source.namespaces.clone();
            self.target.namespaces.retain(|namespace| Some(namespace.name.name.as_str()) != self.to.default_schema());
            return;
        }
        for namespace in self.source.namespaces.sorted() {
            self.lose(&namespace.name, format!("{} has no schemas, so its tables join the others", self.to));
        }
    }

    fn object_name(&mut self, name: &QualifiedName) -> QualifiedName {
        let is_default = name.schema.as_deref() == self.from.default_schema();
        let schema =
            self.to.default_schema().map(|default| name.schema.as_deref().filter(|_| !is_default).unwrap_or(default));
        let free = self.names.claim(schema, name.schema.as_deref().unwrap_or_default(), &name.name);
        if free != name.name {
            self.lose(name, format!("renamed to {free}"));
        }
        QualifiedName::new(schema, &free)
    }

    /// Tables choose their names before anything else does, and those of the default schema first.
    fn name_tables(&mut self, tables: &[&std::sync::Arc<Table>]) {
        let (first, others): (Vec<&&_>, Vec<_>) =
            tables.iter().partition(|table| table.name.schema.as_deref() == self.from.default_schema());
        for table in first.into_iter().chain(others) {
            let name = self.object_name(&table.name);
            self.target.tables.insert(Table { id: table.id, comment: table.comment.clone(), ..Table::new(name) });
            let is_usual = |option: &&Name| ["engine", "charset", "collate"].contains(&option.as_str());
            for option in table.options.keys().filter(|option| !is_usual(option)) {
                self.lose(&table.name, format!("the option \"{option}\" is left out"));
            }
            if table.partition_by.is_some() {
                self.lose(&table.name, "it is no longer partitioned");
            }
            if !table.inherits.is_empty() {
                self.lose(&table.name, "it has its parents' columns, but no longer inherits");
            }
        }
    }

    fn list_the_rest(&mut self) {
        let source = self.source;
        let sequences = source.sequences.sorted().into_iter().filter(|sequence| sequence.owned_by.is_none());
        let attachments = source.attachments.sorted().into_iter().filter(|own| own.kind != AttachmentKind::Owner);
        let left_out = (source.extensions.sorted().into_iter().map(|own| (&own.name, "extension")))
            .chain(sequences.map(|own| (&own.name, "sequence")))
            .chain(source.functions.sorted().into_iter().map(|own| (&own.name, "function")))
            .chain(source.triggers.sorted().into_iter().map(|own| (&own.name, "trigger")))
            .chain(attachments.map(|own| (&own.name, own.kind.noun())));
        for (name, noun) in left_out {
            self.lose(name, format!("the {noun} is left out"));
        }
        let is_described =
            |table: &Table| table.comment.is_some() || table.columns.iter().any(|own| own.comment.is_some());
        if self.to == Dialect::Sqlite && source.tables.iter().any(|table| is_described(table)) {
            self.losses.push("SQLite keeps no descriptions of tables and columns".to_owned());
        }
        self.losses.dedup();
    }
}
