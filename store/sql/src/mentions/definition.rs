//! Walks the statements that the model keeps whole: functions, triggers, policies, rules and grants.

use std::ops::Range;

use super::Walker;
use super::sources::Scope;

impl Walker<'_> {
    pub(super) fn statements(&mut self, range: Range<usize>) {
        for statement in self.split(range, ";") {
            self.scopes.push(Scope::default());
            self.nested(|walker| walker.statement(statement));
            self.scopes.pop();
        }
    }

    /// A step of a procedural body, which may be a query, a change of rows or an expression.
    pub(super) fn body_statement(&mut self, range: Range<usize>) {
        let start = self.find(range.clone(), "with select insert update delete truncate perform");
        let openers =
            (range.start..start).take_while(|&at| self.is(at, "if elsif elseif while return next query assert set"));
        for side in self.split(range.start + openers.count()..start, ":=") {
            self.expression(side);
        }
        if self.is(start, "with") {
            self.query(start..range.end);
        } else if self.is(start, "perform") {
            let from = self.find(start..range.end, "from");
            let filter = self.find(from..range.end, "where");
            self.scopes.push(Scope::default());
            self.sources(from + 1..filter);
            self.expression(start + 1..from);
            self.expression(filter + 1..range.end);
            self.scopes.pop();
        } else if self.is(start, "truncate") {
            self.relation(start + 1 + usize::from(self.is(start + 1, "table")));
        } else {
            self.statements(start..range.end);
        }
    }

    fn statement(&mut self, range: Range<usize>) {
        let is_grant = self.is(range.start, "grant revoke");
        let mut at = range.start;
        while at < range.end {
            at = if self.is(at, "select") && !is_grant && !self.follows(at, "for on") {
                self.query(at..range.end);
                range.end
            } else if self.is(at, "(") && self.is(at + 1, "insert update delete") {
                self.statements(self.inside(at));
                self.after(at)
            } else if self.is(at, "(") || self.is(at + 1, ".") && self.is(at, "new old") {
                let end = if self.is(at, "(") { self.after(at) } else { at + 3 };
                self.expression(at..end);
                end
            } else if self.is(at, "of") && self.follows(at, "update") {
                let end = self.find(at..range.end, "on or");
                self.expression(at + 1..end);
                end
            } else if self.is(at, "where set return") && !is_grant {
                self.expression(at + 1..range.end);
                range.end
            } else if self.is(at, "function procedure") && self.follows(at, "execute") {
                self.function(at + 1, Some(0));
                range.end
            } else if self.introduces_table(at) {
                self.changed_table(at + 1)
            } else {
                at + 1
            };
        }
    }

    fn introduces_table(&self, at: usize) -> bool {
        let is_followed_by_name = !self.is(at + 1, "table only on of or to select insert update delete (");
        is_followed_by_name
            && (self.is(at, "on table only into update")
                || (self.is(at, "from") && self.follows(at, "delete"))
                || (self.is(at, "to") && self.follows(at, "select insert update delete")))
    }

    /// Brings a table into sight for the rest of the statement.
    fn changed_table(&mut self, at: usize) -> usize {
        let (table, end) = self.relation(at);
        let source = table.map(|table| self.stored_source(table));
        if let (Some(source), Some(scope)) = (source, self.scopes.last_mut()) {
            scope.sources.insert(0, source);
        }
        if table.is_some() { end } else { at }
    }

    /// What PostgreSQL tracks of a function: its signature, and a body that is not a string.
    pub(super) fn routine(&mut self, range: Range<usize>) {
        let body = self.find(range.clone(), "atomic return");
        for at in self.outermost(range.start..body).collect::<Vec<_>>() {
            if self.is(at, "(") {
                self.split(self.inside(at), ",").into_iter().for_each(|parameter| self.parameter(parameter));
            } else if self.follows(at, "returns setof") {
                self.type_name(at, body);
            }
        }
        self.statements(body..range.end);
    }

    fn parameter(&mut self, range: Range<usize>) {
        let end = self.find(range.clone(), "default =");
        if self.is(range.start, "sfunc finalfunc combinefunc msfunc minvfunc mfinalfunc serialfunc deserialfunc") {
            self.function(end + 1, None);
        } else if self.is(range.start, "stype mstype") {
            self.type_name(end + 1, range.end);
        } else {
            let starts_name = |&at: &usize| self.name(at).is_some() && !self.follows(at, ".");
            if let Some(last) = self.outermost(range.start..end).filter(starts_name).last() {
                self.type_name(last, end);
            }
            self.expression(end + 1..range.end);
        }
    }
}
