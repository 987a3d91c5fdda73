//! The one gate that all of a probe's SQL passes. It lets through columns, literals, operators and
//! immutable built-ins, and puts each table's modelled rows in place of its name.

use crowfoot_schema::{DataType, Dialect, Name, QualifiedName, TypeKind};
use crowfoot_sql::phrase::is_among;
use crowfoot_sql::quote::{identifier, is_reserved, qualified};
use crowfoot_sql::tokens::{Token, TokenKind};
use itertools::Itertools;

use super::built_ins::{self, KEYWORDS};
use super::{Query, Rows, Told, Wanted};
use crate::impact::walk::Analyser;

/// The most steps in one probe. MariaDB takes no more than 64 `WITH` queries.
const MOST_STEPS: usize = 60;
const MOST_BYTES: usize = 256 << 10;

const REFUSED: &str = "; := into table insert update delete merge lock tablesample operator procedure current_user session_user \
                       current_role current_schema current_catalog system_user";
const TYPE_WORDS: &str = "precision varying with without time zone";
const ENDS_ALIAS: &str = "on using join inner left right full cross natural straight_join where group having order limit offset \
                          union intersect except window fetch use force ignore indexed not";

/// What the gate knows inside one pair of parentheses.
#[derive(Clone, Default)]
struct Level {
    is_query: bool,
    is_cast: bool,
    in_from: bool,
    expects_table: bool,
    /// Inside a `WITH` clause, and whether that is recursive.
    with: Option<bool>,
    /// The `WITH` query whose body is being read.
    defining: Option<Name>,
    named_queries: Vec<Name>,
}

struct Gate<'a> {
    analyser: &'a Analyser<'a>,
    dialect: Dialect,
    text: &'a str,
    words: Vec<Token<'a>>,
    bound: &'a [(&'a str, &'a Rows)],
    wanted: Wanted,
    outer: Vec<Level>,
    level: Level,
    query: Query,
}

impl Analyser<'_> {
    /// `bound` names rows that are no table of the schema.
    pub fn translate(&self, sql: &str, bound: &[(&str, &Rows)]) -> Told<Query> {
        let phrase = self.phrase(sql);
        let words = phrase.tokens().collect_vec();
        let is_star = |pair: &[Token]| pair[1].is("*") && pair[0].is_any("select distinct . ,");
        let wanted = Wanted {
            names: phrase.names().collect(),
            has_star: words.windows(2).any(is_star) || phrase.has("natural"),
        };
        let (outer, level, query) = Default::default();
        let mut query = Gate {
            analyser: self,
            dialect: self.dialect,
            text: phrase.text,
            words,
            bound,
            wanted,
            outer,
            level,
            query,
        }
        .pass()?;
        query.steps.sort_by_key(|step| step.number);
        query.steps.dedup_by_key(|step| step.number);
        let bytes: usize = query.steps.iter().map(|step| step.query.sql.len()).sum();
        if query.steps.len() > MOST_STEPS || bytes + query.sql.len() > MOST_BYTES {
            return Err("too many changes lead up to it".into());
        }
        Ok(query)
    }

    /// A PostgreSQL type that exists before the migration and holds the same values. A domain gives
    /// way to its base type, since its checks could call anything.
    pub fn probe_type(&self, data_type: &DataType) -> Told<String> {
        let data_type = super::casts::underlying(self.schema(), data_type);
        let brackets = if data_type.is_array() { "[]" } else { "" };
        let as_text = || {
            self.is_approximate.set(true);
            Ok(format!("text{brackets}"))
        };
        let refusal = || Err(format!("it needs the type {data_type}"));
        let Some(user_type) = self.schema().user_type(&data_type) else {
            let base = data_type.base();
            let is_installed = self.before.extensions.alike(&base).next().is_some();
            return match base.as_str() {
                _ if built_ins::is_postgres_type(&base) => Ok(data_type.to_string()),
                "citext" | "hstore" | "ltree" | "vector" if is_installed => Ok(data_type.to_string()),
                "citext" => as_text(),
                _ => refusal(),
            };
        };
        match (&user_type.kind, self.before.types.get(user_type.id)) {
            (TypeKind::Enum(_), Some(old)) if old.kind == user_type.kind => {
                Ok(qualified(&old.name, self.dialect) + brackets)
            }
            (TypeKind::Enum(_), _) => as_text(),
            _ => refusal(),
        }
    }
}

impl Gate<'_> {
    fn pass(mut self) -> Told<Query> {
        let mut at = 0;
        while let Some(&token) = self.words.get(at) {
            if at > 0 && self.words[at - 1].end() < token.start {
                self.query.sql.push(' ');
            }
            let replaced = self.replacement(at, token)?;
            self.query.sql.push_str(replaced.as_ref().map_or(token.text, |(text, _)| text));
            at = replaced.map_or(at + 1, |(_, end)| end);
        }
        if self.outer.is_empty() { Ok(self.query) } else { Err(UNBALANCED.into()) }
    }

    fn is(&self, at: usize, list: &str) -> bool {
        self.words.get(at).is_some_and(|token| token.is_any(list))
    }

    fn follows(&self, at: usize, list: &str) -> bool {
        at > 0 && self.is(at - 1, list)
    }

    fn name(&self, at: usize) -> Option<Name> {
        self.words.get(at)?.name()
    }

    /// What to write instead of the tokens from here on, and the position after them.
    fn replacement(&mut self, at: usize, token: Token) -> Told<Option<(String, usize)>> {
        let is_label = self.follows(at, ". as");
        let is_refused = matches!(token.kind, TokenKind::Variable | TokenKind::Unterminated)
            || (token.is_any(REFUSED) && !self.follows(at, "."))
            || (token.is("for") && (self.level.is_query || self.follows(at, "value")))
            // PostgreSQL reads `(x).f` as `f(x)`, and SQLite `IN t` as a subquery.
            || (token.is(".") && self.follows(at, ") ]"))
            || (token.is("in") && self.dialect == Dialect::Sqlite && !self.is(at + 1, "("));
        if is_refused {
            return Err(format!(
                "it uses {}",
                if token.kind == TokenKind::Unterminated { "an open quote" } else { token.text }
            ));
        }
        let expects_table = std::mem::take(&mut self.level.expects_table);
        if token.is("(") {
            let is_join = expects_table && !self.is(at + 1, "select with values");
            let level = Level {
                is_cast: self.follows(at, "cast"),
                in_from: is_join,
                expects_table: is_join,
                ..Level::default()
            };
            self.outer.push(std::mem::replace(&mut self.level, level));
        } else if token.is(")") {
            self.level = self.outer.pop().ok_or(UNBALANCED)?;
            let is_body = !self.is(at + 1, "as");
            self.level.named_queries.extend(self.level.defining.take_if(|_| is_body));
        } else if expects_table && token.is("lateral") && self.is(at + 1, "(") {
            self.level.expects_table = true;
        } else if expects_table {
            return self.table(at).map(Some);
        } else if self.dialect == Dialect::Postgres && (token.is("::") || (token.is("as") && self.level.is_cast)) {
            let (data_type, end) = self.data_type(at + 1)?;
            return Ok(Some((format!("{}{data_type}", if token.is("::") { "::" } else { "AS " }), end)));
        } else if self.level.with.is_some() && self.follows(at, "with recursive ,") && !token.is("recursive") {
            return self.define(at).map(Some);
        } else if is_label || !self.enter_clause(at, token) {
            return self.name(at).map_or(Ok(None), |name| self.word(at, &name.to_lowercase()));
        }
        Ok(None)
    }

    /// Whether the token starts a clause, or the next item of one.
    fn enter_clause(&mut self, at: usize, token: Token) -> bool {
        let is_comparison = self.follows(at, "distinct") && self.follows(at - 1, "is not");
        if token.is("select") {
            (self.level.is_query, self.level.in_from, self.level.with) = (true, false, None);
        } else if token.is("with") && (at == 0 || self.follows(at, "(")) {
            self.level.with = Some(self.is(at + 1, "recursive"));
        } else if token.is("from") && self.level.is_query && !is_comparison {
            (self.level.in_from, self.level.expects_table) = (true, true);
        } else if token.is_any("join straight_join ,") {
            self.level.expects_table = self.level.in_from;
        } else if token.is_any("where group having order limit union") {
            self.level.in_from = false;
        } else {
            return false;
        }
        true
    }

    /// A `WITH` query gets a name that no table has, so that no use of it can reach one.
    fn define(&mut self, at: usize) -> Told<(String, usize)> {
        let name = self.dialect.fold(&self.name(at).ok_or("a WITH query has no name")?);
        self.level.named_queries.extend((self.level.with == Some(true)).then(|| name.clone()));
        self.level.defining = Some(name.clone());
        Ok((self.query_name(&name), at + 1))
    }

    fn query_name(&self, name: &str) -> String {
        identifier(&format!("crowfoot_with_{name}"), self.dialect).into_owned()
    }

    fn table(&mut self, start: usize) -> Told<(String, usize)> {
        let is_only = self.dialect == Dialect::Postgres && self.is(start, "only");
        let at = start + usize::from(is_only);
        let (schema, last) = if self.is(at + 1, ".") { (self.name(at), at + 2) } else { (None, at) };
        let name = QualifiedName { schema, name: self.name(last).ok_or("it reads something that is no table")? };
        if self.is(last + 1, "( .") {
            return Err(format!("it reads from {name}()"));
        }
        let bare = Some(self.dialect.fold(&name.name)).filter(|_| name.schema.is_none());
        let is_named_query =
            self.outer.iter().chain([&self.level]).flat_map(|it| &it.named_queries).any(|it| Some(it) == bare.as_ref());
        let relation = match self.bound.iter().find(|(own, _)| Some(*own) == bare.as_deref()) {
            Some((_, rows)) => rows.relation(&self.wanted, &mut self.query.steps, self.dialect)?,
            None if is_named_query => self.query_name(&bare.unwrap_or_default()),
            None if self.dialect.is_mysql_family() && self.is(at, "dual") => "(SELECT 1)".into(),
            None => {
                self.analyser.rows_named(&name, is_only)?.relation(&self.wanted, &mut self.query.steps, self.dialect)?
            }
        };
        let has_alias = self.name(last + 1).is_some() && !self.is(last + 1, ENDS_ALIAS);
        Ok((
            if has_alias { relation } else { format!("{relation} AS {}", identifier(&name.name, self.dialect)) },
            last + 1,
        ))
    }

    fn data_type(&self, start: usize) -> Told<(String, usize)> {
        let mut end = start + if self.is(start + 1, ".") { 3 } else { 1 };
        while self.is(end, TYPE_WORDS) || self.is(end, "( [") {
            end = if self.is(end, "( [") {
                (end..self.words.len()).find(|&at| self.is(at, ") ]")).ok_or(UNBALANCED)?
            } else {
                end
            } + 1;
        }
        let (first, last) = self.words.get(start).zip(self.words.get(end - 1)).ok_or("a cast has no type")?;
        Ok((self.analyser.probe_type(&self.analyser.type_named(&self.text[first.start..last.end()])?)?, end))
    }

    fn word(&mut self, at: usize, name: &str) -> Told<Option<(String, usize)>> {
        let (analyser, token) = (self.analyser, self.words[at]);
        let (is_call, is_qualified) = (self.is(at + 1, "("), self.follows(at, "."));
        if self.is(at + 1, ".")
            && !is_qualified
            && (self.is(at + 3, ".") || (self.is(at + 3, "(") && is_among(name, "pg_catalog public")))
        {
            // The schema of a column's table, or of a function that is then judged by its bare name.
            self.words.drain(at..at + 2);
            let bare = self.replacement(at, self.words[at])?;
            return Ok(bare.or(Some((self.words[at].text.to_owned(), at + 1))));
        }
        let is_users = [analyser.before, analyser.schema()].iter().any(|it| it.functions.alike(name).next().is_some());
        let is_typed_literal = self.words.get(at + 1).is_some_and(|next| next.kind == TokenKind::String);
        if is_typed_literal && analyser.before.types.alike(name).next().is_some() {
            return Err(format!("it needs the type {name}"));
        }
        // Parentheses may hold a precision, or nothing.
        let bare_end = if is_call { (at + 2..at + 4).find(|&end| self.is(end, ")")) } else { Some(at) };
        let is_clock_word =
            is_among(name, "current_timestamp current_date localtimestamp") && token.kind == TokenKind::Word;
        if let Some(end) = bare_end.filter(|_| !is_qualified && (is_call || is_clock_word)) {
            let stand_in = match is_users {
                true => analyser
                    .result_of(name)
                    .filter(|it| analyser.is_constant(analyser.phrase(it)))
                    .map(|it| format!("({it})")),
                false => built_ins::stand_in(name, self.dialect, &analyser.now, analyser.next_number()),
            };
            if let Some(stand_in) = stand_in {
                return Ok(Some((stand_in, end + 1)));
            }
        }
        let is_alias = self.level.in_from && self.follows(at, ") as");
        let is_keyword =
            token.kind == TokenKind::Word && is_among(name, KEYWORDS) && (!is_users || is_reserved(name, self.dialect));
        let is_allowed = match (is_call, is_qualified) {
            // PostgreSQL reads `t.f` as `f(t)`.
            (false, _) => !(is_qualified && is_users && self.dialect == Dialect::Postgres),
            (true, true) => false,
            (true, false) => {
                is_alias
                    || is_keyword
                    || (!is_users
                        && built_ins::is_immutable(name, self.dialect)
                        && token.name().as_deref().is_some_and(|it| self.dialect.same_name(it, name)))
            }
        };
        if is_allowed { Ok(None) } else { Err(format!("it calls {name}(), which is not an immutable built-in")) }
    }
}

const UNBALANCED: &str = "its parentheses do not match";
