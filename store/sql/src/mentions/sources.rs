//! What a `FROM` clause brings into sight, and which of its columns a name means.

use std::ops::Range;

use crowfoot_schema::{Dependency, Name, TableId};

use super::{Output, Role, Rows, Subject, Walker};
use crate::search::name_of_parts;

#[derive(Default)]
pub(super) struct Scope {
    pub sources: Vec<Source>,
    /// What `*` stands for: each column with its source's name, which a merged column lacks.
    pub star: Vec<(Option<Name>, Output)>,
    /// The select list's own names, which later clauses may use.
    pub aliases: Vec<Name>,
    pub is_qualified_only: bool,
}

#[derive(Clone, Default)]
pub(super) struct Source {
    pub name: Name,
    /// Set where `name` is this table's own and not an alias.
    pub table: Option<TableId>,
    pub rows: Rows,
}

/// The words that may follow an item of `FROM` and are not its alias.
const NOT_ALIASES: &str = "on using join inner left right full cross natural outer straight_join tablesample with \
                           use force ignore indexed not partition for pivot unpivot";

impl Scope {
    pub fn of(subject: Option<Subject>, has_new_and_old: bool) -> Self {
        let mut sources = Vec::from_iter(subject.map(Source::of));
        if let Some(rows) = sources.first().filter(|_| has_new_and_old).map(|source| source.rows.clone()) {
            sources.extend(["new", "old"].map(|name| Source { name: name.into(), table: None, rows: rows.clone() }));
        }
        Self { sources, ..Self::default() }
    }
}

impl Source {
    fn of(table: Subject) -> Self {
        let columns = table.columns.iter().map(|column| Output {
            name: column.name.clone(),
            data_type: column.data_type.clone(),
            origin: Some((table.id, column.id)),
        });
        let rows = Rows { columns: columns.collect(), is_partial: table.columns.is_empty() };
        Self { name: table.name.name.clone(), table: Some(table.id), rows }
    }
}

impl Rows {
    pub(super) fn unknown() -> Self {
        Self { columns: Vec::new(), is_partial: true }
    }

    /// Gives the first columns other names, under which a rename no longer reaches them.
    pub(super) fn relabel(&mut self, names: Vec<Name>) {
        self.columns.resize_with(self.columns.len().max(names.len()), Output::default);
        for (column, name) in self.columns.iter_mut().zip(names) {
            (column.name, column.origin) = (name, None);
        }
    }
}

impl Walker<'_> {
    pub(super) fn stored_source(&self, id: TableId) -> Source {
        let schema = self.search.schema;
        let subject = schema.name_of(id).map(|name| Subject { id, name, columns: schema.columns_of(id) });
        subject.map(Source::of).unwrap_or_default()
    }

    fn star_length(&self) -> usize {
        self.scopes.last().map_or(0, |scope| scope.star.len())
    }

    /// Adds the items of a `FROM` clause to the innermost scope.
    pub(super) fn sources(&mut self, range: Range<usize>) {
        for joined in self.split(range, ",") {
            let (left, mut is_natural) = (self.star_length(), false);
            for item in self.split(joined, "join straight_join apply") {
                let right = self.star_length();
                let rest = self.source(item.clone())..item.end;
                if self.is(rest.start, "using") {
                    self.merge(left, right, Some(rest.start + 1));
                } else if is_natural {
                    self.merge(left, right, None);
                } else {
                    self.expression(self.find(rest.clone(), "on") + 1..rest.end);
                }
                is_natural = self.find(rest.clone(), "natural") < rest.end;
            }
        }
    }

    /// Adds one item with its alias, and gives the position after them.
    fn source(&mut self, item: Range<usize>) -> usize {
        let start = item.start + usize::from(self.is(item.start, "lateral only"));
        let (parts, end) = self.dotted(start);
        let (mut source, mut at) = if self.is(start, "(") && !self.starts_query(start + 1..self.after(start) - 1) {
            self.nested(|walker| walker.sources(walker.inside(start)));
            (Source::default(), self.after(start))
        } else if self.is(start, "(") {
            (Source { rows: self.query(self.inside(start)), ..Source::default() }, self.after(start))
        } else if self.is(end, "(") || (self.is(start, "rows") && self.is(end, "from")) {
            let end = self.after(end + usize::from(self.is(end, "from")));
            self.expression(start..end);
            (Source { name: name_of_parts(&parts).name, table: None, rows: Rows::unknown() }, end)
        } else {
            (self.named_source(start), end)
        };
        let stored = source.table;
        let is_scalar = self.is(start, "generate_series generate_subscripts unnest regexp_split_to_table");
        at += if self.is(at + 1, "ordinality") { 2 } else { usize::from(self.is(at, "*")) };
        at += usize::from(self.is(at, "as"));
        if let Some(alias) = self.name(at).filter(|_| at < item.end && !self.is(at, NOT_ALIASES)) {
            // The alias of a whole join has the columns of its parts, which are already in sight.
            source.rows.is_partial |= source.name.is_empty() && source.rows.columns.is_empty();
            (source.name, source.table) = (alias, None);
            at += 1;
        }
        if at < item.end && self.is(at, "(") {
            source.rows.is_partial &= source.table.is_some() || !self.is(end, "(");
            source.rows.relabel(self.names_inside(at));
            if let Some(table) = stored {
                let names = self.split(self.inside(at), ",").into_iter().map(|name| self.span(name)).collect();
                self.result.listed.push((table, self.span(at..self.after(at)), names));
            }
            at = self.after(at);
        } else if is_scalar && self.is(end, "(") {
            source.rows.relabel(vec![source.name.clone()]);
        } else if let Some((table, last)) = stored.zip(self.tokens.get(at.saturating_sub(1))) {
            self.result.unlisted.push((table, last.end(), source.table.is_none()));
        }
        if let Some(scope) = self.scopes.last_mut() {
            scope.star.extend(source.rows.columns.iter().map(|column| (Some(source.name.clone()), column.clone())));
            scope.sources.push(source);
        }
        at.min(item.end)
    }

    pub(super) fn named_source(&mut self, at: usize) -> Source {
        let name = name_of_parts(&self.dotted(at).0);
        let is_it = |(own, _): &&(Name, Rows)| name.schema.is_none() && self.dialect.same_name(own, &name.name);
        if let Some((_, rows)) = self.named_queries.iter().rev().find(is_it) {
            return Source { rows: rows.clone(), name: name.name, table: None };
        }
        if let (Some(id), _) = self.relation(at) {
            return self.stored_source(id);
        }
        self.result.unknown_tables.extend((!name.name.is_empty()).then(|| name.clone()));
        Source { name: name.name, table: None, rows: Rows::unknown() }
    }

    /// `USING` and `NATURAL` make one column of two, and put it first.
    fn merge(&mut self, left: usize, right: usize, list: Option<usize>) {
        let Some(scope) = self.scopes.last_mut() else { return };
        let mut right_side = scope.star.split_off(right);
        let mut left_side = scope.star.split_off(left);
        let names = match list {
            Some(opener) => self.names_inside(opener),
            None => left_side.iter().map(|(_, column)| column.name.clone()).collect(),
        };
        let mut merged = Vec::new();
        for name in names {
            let position = |side: &[(Option<Name>, Output)]| {
                side.iter().position(|(_, column)| self.dialect.same_name(&column.name, &name))
            };
            if let (Some(in_left), Some(in_right)) = (position(&left_side), position(&right_side)) {
                let pair = [left_side.remove(in_left).1, right_side.remove(in_right).1];
                pair.iter().for_each(|column| self.mention_column(column, 0..0, Role::Implied));
                self.result.paired.extend(pair.iter().filter_map(|column| column.origin));
                merged.extend(pair.into_iter().next().map(|column| (None, column)));
            }
        }
        if let Some(scope) = self.scopes.last_mut() {
            scope.star.extend(merged.into_iter().chain(left_side).chain(right_side));
        }
    }

    pub(super) fn mention_column(&mut self, column: &Output, range: Range<usize>, role: Role) {
        if let Some((table, id)) = column.origin {
            self.mention(Dependency::Column(table, id), range, role);
        }
    }

    /// The source that a qualifier names. Notes the mention where that is a table's own name.
    pub(super) fn qualifier(&mut self, range: Range<usize>) -> Option<Source> {
        let name = self.name(range.end.checked_sub(1)?)?;
        let mut sources = self.scopes.iter().rev().flat_map(|scope| &scope.sources);
        let source = sources.find(|source| self.dialect.same_name(&source.name, &name))?.clone();
        if let Some(table) = source.table {
            self.mention(Dependency::Table(table), range, Role::Qualifier);
        }
        Some(source)
    }

    /// Notes the column that a dotted name means.
    pub(super) fn column(&mut self, range: Range<usize>) -> Option<Output> {
        let (last, dialect) = (range.end - 1, self.dialect);
        let name = self.name(last)?;
        let within = |rows: &Rows| rows.columns.iter().find(|column| dialect.same_name(&column.name, &name)).cloned();
        let (column, is_sure) = if range.len() > 1 {
            let rows = self.qualifier(range.start..last - 1)?.rows;
            (within(&rows), !rows.is_partial)
        } else {
            let scopes = || self.scopes.iter().rev().filter(|scope| !scope.is_qualified_only);
            let sources = || scopes().flat_map(|scope| &scope.sources);
            let column = sources().find_map(|source| within(&source.rows));
            let is_sure = column.is_none()
                && !sources().any(|source| source.rows.is_partial)
                && !self.scopes.iter().any(|scope| scope.aliases.contains(&name))
                && !self.may_be_keyword(last);
            (column, is_sure && self.qualifier(range).is_none())
        };
        match &column {
            Some(column) => self.mention_column(column, last..last + 1, Role::Bare),
            None if is_sure && !self.is(last, "tableoid ctid xmin xmax cmin cmax") => {
                self.result.unknown_columns.push(name);
            }
            None => {}
        }
        column
    }

    fn may_be_keyword(&self, at: usize) -> bool {
        let word = self.tokens.get(at).map(|token| token.text.to_ascii_uppercase()).unwrap_or_default();
        sqlparser::keywords::ALL_KEYWORDS.binary_search(&word.as_str()).is_ok()
    }
}
