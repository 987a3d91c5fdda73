//! `INSERT`, `UPDATE` and `DELETE`, in outline.

use crowfoot_schema::{Name, QualifiedName};
use itertools::Itertools;

use super::parser::{Parsed, Parser};
use crate::statement::*;

const AFTER_TABLE: &str = "set|where|from|using|join|inner|left|right|cross|natural|straight_join|order|limit|returning|\
    with|output|partition|indexed|not|use|force|ignore";

impl Parser<'_> {
    pub fn change_rows(&mut self, with: Option<&str>) -> Parsed<Statement> {
        let verb = self.take("_").unwrap_or_default();
        let mut conflict = if verb == "replace" { verb.clone() } else { Name::default() };
        while let Some(word) = self.take("or _").or_else(|| self.take("ignore|low_priority|delayed|quick")) {
            conflict = ["ignore", "replace"].into_iter().find(|it| word.ends_with(it)).map_or(conflict, Name::from);
        }
        let deleted = self.sees("_ from").then(|| self.name()).transpose()?.filter(|_| verb == "delete");
        self.eat("into|from");
        if self.is_sqlite() && self.sees("sqlite_master|sqlite_schema") {
            return self.catalog_write(&verb);
        }
        let table: QualifiedName = self.qualified()?;
        let is_insert = verb == "insert" || verb == "replace";
        let has_alias = self.eat("as") || !(is_insert || self.is_done() || self.sees(AFTER_TABLE) || self.sees(",|("));
        let alias = has_alias.then(|| self.name()).transpose()?;
        let own = alias.as_ref().unwrap_or(&table.name);
        let change = match verb.as_str() {
            _ if is_insert => self.insert(&conflict)?,
            "update" => self.update(own)?,
            "delete" if deleted.is_some_and(|name| !self.dialect.same_name(&name, own)) => return Err(SEVERAL.into()),
            "delete" if self.sees("using") => RowChange::Other,
            "delete" => RowChange::Delete { using: self.joins("where|order|limit|returning"), filter: self.filter() },
            _ => RowChange::Other,
        };
        // What is left, such as LIMIT, changes which rows are touched.
        let is_whole = (self.sees("returning") | self.rest().is_empty()) && (is_insert || conflict.is_empty());
        let change = if is_whole { change } else { RowChange::Other };
        Ok(Statement::ChangeRows(Box::new(ChangeRows { table, alias, change, with: with.map(Into::into) })))
    }

    fn insert(&mut self, conflict: &str) -> Parsed<RowChange> {
        let (columns, source) = if self.eat("set") {
            let (columns, values): (_, Vec<_>) = self.list(|parser| parser.assignment(""))?.into_iter().unzip();
            (columns, format!("VALUES ({})", values.iter().join(", ")))
        } else {
            let columns = if self.eat("( )") || self.sees("( select") { Vec::new() } else { self.names()? };
            (columns, self.until("on conflict|duplicate").into())
        };
        let on_conflict = match conflict {
            "ignore" => Some("ON CONFLICT DO NOTHING".into()),
            "replace" => Some("ON CONFLICT REPLACE".into()),
            _ => self.sees("on").then(|| self.rest().into()),
        };
        Ok(RowChange::Insert { columns, source, on_conflict })
    }

    fn update(&mut self, own: &str) -> Parsed<RowChange> {
        let joins = self.joins("set");
        self.expect("set")?;
        Ok(RowChange::Update {
            assignments: self.list(|parser| parser.assignment(own))?,
            from: joins.or_else(|| self.eat("from").then(|| self.until("where").into())),
            filter: self.filter(),
        })
    }

    /// MySQL's joins to the changed table, as a list of their own in which one row stands for it.
    fn joins(&mut self, end: &str) -> Option<String> {
        Some(self.until(end))
            .filter(|joins| !joins.is_empty())
            .map(|joins| format!("(SELECT 1) AS changed_row {joins}"))
    }

    fn assignment(&mut self, own: &str) -> Parsed<(Name, String)> {
        let mut path = self.path()?;
        let name = path.pop().unwrap_or_default();
        if path.pop().is_some_and(|table| !own.is_empty() && !self.dialect.same_name(&table, own)) {
            return Err(SEVERAL.into());
        }
        self.expect("=")?;
        Ok((name, self.until(",|from|where|order|limit|returning|on").into()))
    }

    fn filter(&mut self) -> Option<String> {
        self.eat("where").then(|| self.until("order|limit|returning").into())
    }
}

const SEVERAL: &str = "it changes rows of a table other than the first that it names";
