//! Finds what a piece of SQL text names, and where: the tables, columns, types, functions and
//! sequences in a view's query, an expression or a definition.
//!
//! It works on tokens and scopes rather than on a grammar, so one reading serves every dialect, and
//! syntax that it has never met costs at most a missed name.

mod definition;
mod expression;
mod query;
mod sources;
mod value;

use std::ops::Range;

use crowfoot_schema::{Column, ColumnId, DataType, Dependency, Dialect, Name, QualifiedName, TableId};
use itertools::Itertools;

use crate::search::{Search, name_of_parts};
use crate::split::MAX_NESTING;
use crate::tokens::{Token, tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TextKind {
    Query,
    Expression,
    Type,
    /// The statement that makes a trigger, a policy, a rule or a grant.
    Statement,
    /// The statement that makes a function.
    Routine,
}

#[derive(Clone, Debug)]
pub(crate) struct Mention {
    pub target: Dependency,
    pub span: Range<usize>,
    pub role: Role,
    /// Where it gives a result column its name: the offset at which an alias would keep that name.
    pub alias_at: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Bare,
    /// Written with its schema.
    Qualified,
    /// The `t` of `t.c`.
    Qualifier,
    /// Inside a string, as in `nextval('s')`. The span is the whole literal.
    Literal,
    /// Not written at all: a column that `*` or `NATURAL` reads.
    Implied,
}

/// A column of a query's result, or of something that it reads.
#[derive(Clone, Debug, Default)]
pub(crate) struct Output {
    pub name: Name,
    /// Empty where it cannot be told.
    pub data_type: DataType,
    origin: Option<(TableId, ColumnId)>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Rows {
    pub columns: Vec<Output>,
    /// There may be more columns, from a function or an unknown table.
    pub is_partial: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Mentions {
    pub found: Vec<Mention>,
    pub rows: Rows,
    /// Each `*`, and the list that it stands for.
    pub stars: Vec<(Range<usize>, String)>,
    /// The columns that `USING` or `NATURAL` pairs by their names.
    pub paired: Vec<(TableId, ColumnId)>,
    /// Each table in a `FROM` that has no list of column names: where one would go, and whether an alias stands there.
    pub unlisted: Vec<(TableId, usize, bool)>,
    /// Each table that has such a list, with the span of that list and of each name in it.
    pub listed: Vec<(TableId, Range<usize>, Vec<Range<usize>>)>,
    pub unknown_tables: Vec<QualifiedName>,
    pub unknown_columns: Vec<Name>,
}

/// The table whose columns an expression or a definition may name. It need not be stored yet.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub id: TableId,
    pub name: &'a QualifiedName,
    pub columns: &'a [Column],
}

impl<'a> From<&'a crowfoot_schema::Table> for Subject<'a> {
    fn from(table: &'a crowfoot_schema::Table) -> Self {
        Self { id: table.id, name: &table.name, columns: &table.columns }
    }
}

pub(crate) fn mentions(text: &str, kind: TextKind, subject: Option<Subject>, search: Search) -> Mentions {
    let mut walker = Walker::new(text, search);
    let all = 0..walker.tokens.len();
    walker.scopes.push(sources::Scope::of(subject, kind == TextKind::Statement));
    match kind {
        TextKind::Query => walker.result.rows = walker.query(all),
        TextKind::Expression => drop(walker.expression(all)),
        TextKind::Type => drop(walker.type_name(0, all.end)),
        TextKind::Statement => walker.statements(all),
        TextKind::Routine => walker.routine(all),
    }
    walker.result
}

/// What the body of a function, a trigger or a view names, each with its offset. `table` is what
/// `NEW` and `OLD` are rows of.
pub fn named_in_body(body: &str, table: Option<TableId>, schema: &crowfoot_schema::Schema) -> Vec<(usize, Dependency)> {
    let mut walker = Walker::new(body, Search::stored(schema));
    let subject = table.and_then(|table| schema.tables.get(table)).map(|table| Subject::from(&**table));
    let mut scope = sources::Scope::of(subject, true);
    // A bare name in a body is never a column of the trigger's row.
    scope.is_qualified_only = true;
    walker.scopes.push(scope);
    for part in walker.split(0..walker.tokens.len(), "; then loop begin else") {
        walker.body_statement(part);
    }
    let written = walker.result.found.into_iter().filter(|mention| mention.role != Role::Implied);
    written.map(|mention| (mention.span.start, mention.target)).collect()
}

/// The name that PostgreSQL would give to a column of this expression, if any.
pub(crate) fn result_name(expression: &str) -> Option<Name> {
    let schema = crowfoot_schema::Schema::new(Dialect::Postgres);
    let mut walker = Walker::new(expression, Search::stored(&schema));
    walker.expression(0..walker.tokens.len()).name
}

impl Mentions {
    pub fn dependencies(&self) -> Vec<Dependency> {
        self.found.iter().map(|mention| mention.target).unique().collect()
    }

    /// The columns of `table`, in the order of their first mention.
    pub fn columns_of(&self, table: TableId) -> Vec<ColumnId> {
        let column = |mention: &Mention| match mention.target {
            Dependency::Column(owner, column) if owner == table => Some(column),
            _ => None,
        };
        self.found.iter().filter_map(column).unique().collect()
    }

    pub fn has(&self, target: Dependency) -> bool {
        self.found.iter().any(|mention| mention.target == target)
    }
}

/// `text` with each span replaced. Of two spans that overlap, the first is taken.
pub(crate) fn replaced(text: &str, mut replacements: Vec<(Range<usize>, String)>) -> String {
    replacements.sort_by_key(|(span, _)| span.start);
    let (mut result, mut end) = (String::with_capacity(text.len()), 0);
    for (span, replacement) in replacements {
        if let Some(kept) = text.get(end..span.start) {
            result.extend([kept, &replacement]);
            end = span.end;
        }
    }
    result + &text[end..]
}

/// Positions are indexes of tokens.
struct Walker<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    /// For `(`, `[` and `CASE`, the position of the token that closes it; else the token's own.
    closers: Vec<usize>,
    search: Search<'a>,
    dialect: Dialect,
    scopes: Vec<sources::Scope>,
    /// The `WITH` queries in sight.
    named_queries: Vec<(Name, Rows)>,
    depth: usize,
    result: Mentions,
}

impl<'a> Walker<'a> {
    fn new(text: &'a str, search: Search<'a>) -> Self {
        let dialect = search.schema.dialect;
        let tokens: Vec<_> = tokens(text, dialect).collect();
        let mut closers: Vec<_> = (0..tokens.len()).collect();
        let mut open: Vec<usize> = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            let is_label = at > 0 && tokens[at - 1].is_any(". as end");
            if token.is("(") || token.is("[") || (token.is("case") && !is_label) {
                open.push(at);
            } else if token.is(")") || token.is("]") || token.is("end") {
                let closes = |opener: &mut usize| tokens[*opener].is("case") == token.is("end");
                if let Some(opener) = open.pop_if(closes) {
                    closers[opener] = at;
                }
            }
        }
        let (scopes, named_queries, result) = Default::default();
        Self { text, tokens, closers, search, dialect, scopes, named_queries, depth: 0, result }
    }

    /// Whether the token is one of a list of words and symbols.
    fn is(&self, at: usize, list: &str) -> bool {
        self.tokens.get(at).is_some_and(|token| token.is_any(list))
    }

    fn follows(&self, at: usize, list: &str) -> bool {
        at > 0 && self.is(at - 1, list)
    }

    fn name(&self, at: usize) -> Option<Name> {
        self.tokens.get(at)?.name()
    }

    /// The position after a token, or after the whole group that it opens.
    fn after(&self, at: usize) -> usize {
        self.closers.get(at).map_or(at, |&closer| closer) + 1
    }

    fn inside(&self, opener: usize) -> Range<usize> {
        opener + 1..self.after(opener) - 1
    }

    /// The positions in `range` that no group encloses.
    fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(range.start), |&at| Some(self.after(at))).take_while(move |&at| at < range.end)
    }

    /// The first of these keywords outside any group, or the end of `range`.
    fn find(&self, range: Range<usize>, list: &str) -> usize {
        let is_keyword = |&at: &usize| self.is(at, list) && !self.follows(at, ". as within");
        self.outermost(range.clone()).find(is_keyword).unwrap_or(range.end)
    }

    fn split(&self, range: Range<usize>, separators: &str) -> Vec<Range<usize>> {
        let (mut parts, mut start) = (Vec::new(), range.start);
        while start < range.end {
            let end = self.find(start..range.end, separators);
            parts.push(start..end);
            start = end + 1;
        }
        parts
    }

    /// The parts of a dotted name, and the position after it.
    fn dotted(&self, mut at: usize) -> (Vec<Name>, usize) {
        let mut parts = Vec::from_iter(self.name(at));
        while let Some(part) = self.name(at + 2).filter(|_| !parts.is_empty() && self.is(at + 1, ".")) {
            parts.push(part);
            at += 2;
        }
        (parts, at + 1)
    }

    fn names_inside(&self, opener: usize) -> Vec<Name> {
        self.split(self.inside(opener), ",").into_iter().filter_map(|item| self.name(item.start)).collect()
    }

    fn span(&self, range: Range<usize>) -> Range<usize> {
        match self.tokens.get(range) {
            Some([first, .., last]) => first.start..last.end(),
            Some([only]) => only.span(),
            _ => 0..0,
        }
    }

    fn mention(&mut self, target: Dependency, range: Range<usize>, role: Role) {
        self.result.found.push(Mention { target, span: self.span(range), role, alias_at: None });
    }

    fn mention_object(&mut self, target: Dependency, range: Range<usize>) {
        let role = if range.len() > 1 { Role::Qualified } else { Role::Bare };
        self.mention(target, range, role);
    }

    /// Notes the table or view whose name starts here, and gives the position after the name.
    fn relation(&mut self, at: usize) -> (Option<TableId>, usize) {
        let (parts, end) = self.dotted(at);
        let found = self.search.relation(&name_of_parts(&parts));
        if let Some(id) = found {
            self.mention_object(Dependency::Table(id), at..end);
        }
        (found, end)
    }

    /// Bounds the recursion: text from a diagram file has passed no parser.
    fn nested<T: Default>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth > MAX_NESTING {
            return T::default();
        }
        self.depth += 1;
        let result = stacker::maybe_grow(64 << 10, 1 << 20, || walk(self));
        self.depth -= 1;
        result
    }
}
