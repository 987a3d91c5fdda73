//! Tables and views, with their columns and constraints.

use crowfoot_connection::Row;
use crowfoot_schema::{
    Action, Check, Column, Constraint, ConstraintKind, DataType, Deferral, ForeignKey, Generated, Identity, Options,
    Partition, Table, View,
};
use itertools::Itertools;

use super::catalog::{Catalog, Oid, attnum, flag, numbers, oid, set, storage_options};
use super::objects::{sequence_options, statement};

impl Catalog<'_> {
    pub(super) fn table(&self, row: &Row) -> Option<Table> {
        let relation = oid(row, "oid");
        let id = self.table_id(relation).filter(|_| !matches!(row.text("relkind"), "v" | "m"))?;
        let mut parents = self.parents.all(relation).filter_map(|link| self.table_id(oid(link, "parent")));
        let partition_of =
            row.optional("bound").and_then(|bound| Some(Partition { parent: parents.next()?, bound: bound.into() }));
        Some(Table {
            id,
            columns: self.columns_of(relation),
            constraints: self.constraints.all(relation).filter_map(|row| self.constraint(row)).collect(),
            indexes: self.indexes_of(relation),
            partition_by: row.optional("partition_by").map(str::to_owned),
            partition_of,
            inherits: parents.collect(),
            options: self.relation_options(row),
            comment: self.comment("pg_class", row),
            ..Table::new(self.name(row))
        })
    }

    /// A view's query is held by its `_RETURN` rule, and so are its dependencies.
    pub(super) fn views(&self) -> impl Iterator<Item = View> {
        self.rows.attachments.iter().filter(|rule| rule.optional("definition").is_none()).filter_map(|rule| {
            let relation = oid(rule, "relation");
            let (id, row) = (self.table_id(relation)?, self.relations.one(relation)?);
            let mut depends_on = self.depends_on("pg_rewrite", rule);
            depends_on.retain(|dependency| dependency.table() != Some(id));
            Some(View {
                id,
                name: self.name(row),
                query: statement(row.optional("query")?),
                materialized: row.text("relkind") == "m",
                columns: self.columns_of(relation),
                lists_columns: false,
                indexes: self.indexes_of(relation),
                depends_on,
                options: self.relation_options(row),
                comment: self.comment("pg_class", row),
                former_names: Vec::new(),
            })
        })
    }

    fn relation_options(&self, row: &Row) -> Options {
        let index_with = |mark| Some(self.indexes.all(oid(row, "oid")).find(|index| index.flag(mark))?.text("name"));
        let replica_identity = match (row.text("relkind"), row.text("relreplident")) {
            ("r" | "p", "f") => Some("full".to_owned()),
            ("r" | "p", "n") => Some("nothing".to_owned()),
            (_, "i") => index_with("indisreplident").map(|index| format!("using index {index}")),
            _ => None,
        };
        let mut options = storage_options(row);
        let values = [
            ("unlogged", flag(row.text("relpersistence") == "u")),
            ("row level security", flag(row.flag("relrowsecurity"))),
            ("force row level security", flag(row.flag("relforcerowsecurity"))),
            ("replica identity", replica_identity.as_deref()),
            ("cluster on", index_with("indisclustered")),
            ("access method", row.optional("method")),
            ("of type", row.optional("of_type")),
            ("server", row.optional("server")),
            ("foreign options", row.optional("foreign_options")),
        ];
        set(&mut options, values);
        options
    }

    pub(super) fn columns_of(&self, relation: Oid) -> Vec<Column> {
        self.columns.all(relation).filter_map(|row| self.column(relation, row)).collect()
    }

    fn column(&self, relation: Oid, row: &Row) -> Option<Column> {
        let number = attnum(row);
        let default = self.defaults.all(relation).find(|default| attnum(default) == number);
        let expression = default.map(|default| default.text("expression").to_owned());
        let (default, generated) = match row.text("attgenerated") {
            "" => (expression, None),
            kind => (None, expression.map(|expression| Box::new(Generated { expression, stored: kind == "s" }))),
        };
        let has_own_collation = row.text("attcollation") != row.text("typcollation");
        Some(Column {
            id: self.column_id(relation, number)?,
            nullable: !row.flag("attnotnull"),
            default,
            identity: row.filled("attidentity").and_then(|kind| self.identity(relation, number, kind == "a")),
            generated,
            collation: has_own_collation.then(|| self.collation(oid(row, "attcollation")).unwrap_or("default".into())),
            options: column_options(row),
            inherited: !row.flag("attislocal"),
            comment: self.column_comment(relation, number),
            ..Column::new(row.text("name"), DataType::new(row.text("type")))
        })
    }

    /// `None` for a partition's column, which uses its table's sequence.
    fn identity(&self, relation: Oid, number: i16, always: bool) -> Option<Box<Identity>> {
        let link =
            self.owned_sequences.all(relation).find(|link| attnum(link) == number && link.text("deptype") == "i")?;
        let row = self.sequences.one(oid(link, "oid"))?;
        let mut sequence = sequence_options(row);
        sequence.data_type = None;
        Some(Box::new(Identity { always, sequence_name: Some(self.name(row)), sequence }))
    }

    fn constraint(&self, row: &Row) -> Option<Constraint> {
        let relation = oid(row, "relation");
        let columns = self.column_ids(relation, &numbers(row, "conkey"));
        let index = self.indexes_by_id.one(oid(row, "conindid")).filter(|_| row.text("contype") != "f");
        let kind = match row.text("contype") {
            "p" => ConstraintKind::PrimaryKey(self.key(index?)),
            "u" => ConstraintKind::Unique(self.key(index?)),
            "c" => ConstraintKind::Check(Check { expression: row.text("expression").to_owned(), columns }),
            "x" => {
                let columns = columns.into_iter().chain(self.expression_columns(index?)).unique().collect();
                ConstraintKind::Exclusion(Check { expression: exclusion(row.text("expression")), columns })
            }
            _ => ConstraintKind::ForeignKey(ForeignKey {
                columns,
                parent: self.table_id(oid(row, "confrelid"))?,
                parent_columns: self.column_ids(oid(row, "confrelid"), &numbers(row, "confkey")),
                on_delete: action(row.text("confdeltype")),
                on_update: action(row.text("confupdtype")),
                on_delete_columns: self.column_ids(relation, &numbers(row, "set_columns")),
                match_full: row.text("confmatchtype") == "f",
            }),
        };
        // An exclusion constraint's text has its index's options already.
        let mut options = index.filter(|_| row.text("contype") != "x").map(storage_options).unwrap_or_default();
        let is_enforced = row.text("enforced") != "f";
        let values = [
            ("no inherit", flag(row.text("contype") == "c" && row.flag("connoinherit"))),
            ("not enforced", flag(!is_enforced)),
            (if index.is_some() { "without overlaps" } else { "period" }, flag(row.flag("period"))),
        ];
        set(&mut options, values);
        Some(Constraint {
            deferral: match (row.flag("condeferrable"), row.flag("condeferred")) {
                (false, _) => Deferral::NotDeferrable,
                (true, false) => Deferral::InitiallyImmediate,
                (true, true) => Deferral::InitiallyDeferred,
            },
            not_valid: is_enforced && !row.flag("convalidated"),
            inherited: !row.flag("is_local"),
            options,
            comment: self.comment("pg_constraint", row),
            ..Constraint::new(Some(row.text("name").into()), kind)
        })
    }
}

fn column_options(row: &Row) -> Options {
    let word = |column, words: &[&'static str], letters: &str| words.get(letters.find(row.filled(column)?)?).copied();
    let mut options = storage_options(row);
    let values = [
        ("storage", word("storage", &["plain", "external", "main", "extended"], "pemx")),
        ("compression", word("compression", &["pglz", "lz4"], "pl")),
        ("statistics", row.optional("statistics")),
    ];
    set(&mut options, values);
    options
}

fn action(letter: &str) -> Action {
    match letter {
        "r" => Action::Restrict,
        "c" => Action::Cascade,
        "n" => Action::SetNull,
        "d" => Action::SetDefault,
        _ => Action::NoAction,
    }
}

fn exclusion(definition: &str) -> String {
    let body = definition.trim_start_matches("EXCLUDE ");
    body.trim_end_matches(" INITIALLY DEFERRED").trim_end_matches(" DEFERRABLE").to_owned()
}
