//! Which rows each table and view holds at this point of the migration.

use crowfoot_schema::{DataType, Dialect, Name, QualifiedName, Table, TableId, View};
use crowfoot_sql::quote::qualified;
use itertools::Itertools;

use super::{Content, Nulls, Rows, Source, Told};
use crate::impact::walk::Analyser;

/// The most views that one reading may go through.
const MOST_VIEWS: usize = 32;

impl Analyser<'_> {
    /// The rows that the table itself holds, without those of its partitions and heirs.
    pub fn own_rows(&self, id: TableId) -> Rows {
        let (since, rows) = match (self.state.rows.get(&id), self.before.tables.get(id)) {
            (Some((since, rows)), _) => (*since, rows.clone()),
            (None, Some(table)) if table.partition_by.is_some() && self.dialect == Dialect::Postgres => {
                (0, self.no_rows(table))
            }
            (None, Some(table)) => (0, self.stored_rows(table, true)),
            (None, None) => (0, Rows { source: Source::Empty, columns: Default::default() }),
        };
        let holds_rows = self.schema().tables.get(id).is_none_or(|table| !self.is_partitioned(table));
        if since < self.state.blind_spots && holds_rows {
            rows.untold("an earlier statement was not analysed")
        } else {
            rows
        }
    }

    pub fn set_rows(&mut self, id: TableId, rows: Rows) {
        self.state.rows.insert(id, (self.state.blind_spots, rows.tidied()));
    }

    /// Whether its rows are those of its partitions, which are tables of their own.
    pub fn is_partitioned(&self, table: &Table) -> bool {
        table.partition_by.is_some() && self.dialect == Dialect::Postgres
    }

    /// The rows that a query of the table or view sees.
    pub fn rows(&self, id: TableId) -> Rows {
        if let Some(view) = self.schema().views.get(id) {
            return self.view_rows(view);
        }
        let (family, own) = (self.interpreter.family(id, true), self.own_rows(id));
        if family.len() == 1 {
            return own;
        }
        let parts = family.iter().map(|&member| self.own_rows(member)).collect_vec();
        let mut whole = self.united(&own, &parts);
        let Some(first) = parts.iter().find(|part| !part.is_empty()) else { return whole };
        let is_as_stored = |part: &Rows| {
            let is_alike =
                |name: &Name| part.columns.get(name).map(|it| &it.sql) == first.columns.get(name).map(|it| &it.sql);
            matches!(part.source, Source::Stored { .. }) && whole.columns.keys().all(is_alike)
        };
        let is_untouched = |(&member, part): (&TableId, &Rows)| {
            is_as_stored(part)
                || (part.is_empty() && self.before.tables.get(member).is_some_and(|it| self.is_partitioned(it)))
        };
        if let Some(old) = self.before.tables.get(id)
            && self.start.family(id, true) == family
            && family.iter().zip(&parts).all(is_untouched)
        {
            whole.source = self.stored_rows(old, false).source;
            whole.columns.iter_mut().for_each(|(name, content)| content.sql = first.columns[name].sql.clone());
        }
        whole
    }

    pub fn rows_named(&self, name: &QualifiedName, is_only: bool) -> Told<Rows> {
        let named = self.named_rows.iter().rev().find(|(own, _)| *own == name.name).map(|(_, rows)| rows);
        if let Some(rows) = named.or(self.sequences.get(&name.name)).filter(|_| name.schema.is_none()) {
            return Ok(rows.clone());
        }
        let id = self
            .interpreter
            .find_relation(name)
            .ok_or_else(|| format!("it reads {name}, which is not in the schema"))?;
        Ok(if is_only { self.own_rows(id) } else { self.rows(id) })
    }

    /// A view is never read itself, since its query could call anything.
    fn view_rows(&self, view: &View) -> Rows {
        let content = |data_type: &DataType| Content { sql: Ok(String::new()), ..Content::of_type(data_type.clone()) };
        let columns = view.columns.iter().map(|column| (self.key(&column.name), content(&column.data_type)));
        let old = self.before.views.get(view.id).filter(|old| old.materialized && !self.refreshed.contains(&old.id));
        if let Some(old) = old.filter(|old| old.columns == view.columns) {
            return Rows {
                source: self.stored(&old.name, "", columns.clone().map(|(name, _)| name)),
                ..self.step(Err(String::new()), columns)
            };
        }
        let depth = self.views_read.replace(self.views_read.get() + 1);
        let query =
            if depth < MOST_VIEWS { self.translate(&view.query, &[]) } else { Err("it reads too many views".into()) };
        if depth == 0 {
            self.views_read.set(0);
        }
        self.step(query, columns)
    }

    pub fn stored(&self, name: &QualifiedName, prefix: &str, columns: impl Iterator<Item = Name>) -> Source {
        Source::Stored { sql: format!("{prefix}{}", qualified(name, self.dialect)), columns: columns.collect() }
    }

    /// The rows of a table of the schema before the migration.
    pub fn stored_rows(&self, table: &Table, is_only: bool) -> Rows {
        let has_heirs = is_only && self.dialect == Dialect::Postgres && !self.start.children(table.id).is_empty();
        let unique = table.unique_column_sets().collect_vec();
        let content = |column: &crowfoot_schema::Column| Content {
            sql: Ok(self.quoted(&self.key(&column.name))),
            nulls: if column.nullable { Nulls::Some } else { Nulls::None },
            is_distinct: unique.iter().any(|set| *set == [column.id]),
            sources: vec![(table.id, column.id)],
            keeps: vec![(table.id, column.id)],
            copy_of: Some((table.id, column.id)),
            ..Content::of_type(column.data_type.clone())
        };
        let mut columns: indexmap::IndexMap<_, _> =
            table.columns.iter().map(|it| (self.key(&it.name), content(it))).collect();
        let source = match table.options.contains_key("server") {
            true => Source::Untold(format!("{} is on another server", table.name.short(self.dialect))),
            false => self.stored(&table.name, if has_heirs { "ONLY " } else { "" }, columns.keys().cloned()),
        };
        if let Some(address) = self.row_address.filter(|_| !table.options.contains_key("without rowid")) {
            columns.entry(address.into()).or_insert(Content { sql: Ok(address.into()), ..Content::hidden() });
        }
        Rows { source, columns }
    }

    pub fn no_rows(&self, table: &Table) -> Rows {
        let columns = table.columns.iter().map(|it| (self.key(&it.name), self.all_null(&it.data_type, false)));
        Rows { source: Source::Empty, columns: columns.collect() }
    }

    pub fn all_null(&self, data_type: &DataType, is_hidden: bool) -> Content {
        let is_typed = self.dialect == Dialect::Postgres && !data_type.as_str().is_empty();
        let sql = if is_typed {
            self.probe_type(data_type).map(|it| format!("CAST(NULL AS {it})"))
        } else {
            Ok("NULL".into())
        };
        Content { sql: sql.or(Ok("NULL".into())), nulls: Nulls::All, is_hidden, ..Content::of_type(data_type.clone()) }
    }
}
