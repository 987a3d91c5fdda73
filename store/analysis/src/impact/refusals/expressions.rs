//! Expressions that PostgreSQL refuses before it has read any row.
//!
//! Its rules for operators and functions are not repeated here. A probe over no rows has the engine apply them, and
//! until that is counted the expression is taken to be sound.

use crowfoot_schema::*;
use crowfoot_sql::phrase::{Phrase, is_among};
use crowfoot_sql::quote::{literal, qualified};
use itertools::Itertools;

use crate::impact::evidence::{Note, Test};
use crate::impact::walk::Analyser;

/// Other engines' functions that find their way into migrations.
const FOREIGN_TO_SQLITE: &str = "now getdate gen_random_uuid uuid md5 greatest least nvl len";
const FOREIGN_TO_POSTGRES: &str =
    "getdate getutcdate ifnull iif nvl len newid curdate utc_timestamp sysdate rand datediff";

impl Analyser<'_> {
    /// Looks at the expressions that a statement added and that no probe over rows has evaluated.
    pub fn check_expressions(&mut self, old: &Schema) {
        if self.dialect != Dialect::Postgres || self.has_lost_track {
            return;
        }
        let changes = old.tables.changes(&self.schema().tables).into_iter();
        for Change { before, after } in changes.sorted_by_key(|it| it.latest().map(|table| table.name.clone())) {
            let Some(table) = after.filter(|it| it.partition_of.is_none()) else { continue };
            let is_empty = self.own_rows(table.id).is_empty() && table.partition_by.is_none();
            for constraint in
                table.constraints.iter().filter(|it| before.as_ref().is_none_or(|old| old.constraint(it.id).is_none()))
            {
                if let ConstraintKind::Check(check) = &constraint.kind {
                    self.check_condition(&table, &check.expression, is_empty || constraint.not_valid);
                }
            }
            let is_new = |index: &&Index| before.iter().flat_map(|old| &old.indexes).all(|old| old.id != index.id);
            for index in table.indexes.iter().filter(is_new) {
                let is_unread = is_empty || !index.unique;
                index.predicate.iter().for_each(|predicate| self.check_condition(&table, predicate, is_unread));
                for part in &index.parts {
                    if let IndexTarget::Expression(expression) = &part.target {
                        self.check_condition(&table, &format!("({expression}) IS NULL"), is_unread);
                    }
                }
            }
        }
        let creates = self.statement_text().after("create").is_some();
        let views = old.views.changes(&self.schema().views).into_iter().filter(|_| creates);
        for Change { before, after } in views {
            let Some(view) = after.filter(|view| !view.materialized) else { continue };
            let what = format!("the query of {}", view.name.short(self.dialect));
            self.check_query(&what, &format!("SELECT 1 FROM ({}) AS viewed WHERE false", view.query));
            before.iter().for_each(|old| self.check_replaced_view(old, &view));
        }
    }

    /// Joined to nothing, each query gives one row of NULLs that have the types of its columns.
    fn check_replaced_view(&mut self, old: &View, new: &View) {
        let labels = (0..old.columns.len()).map(|at| format!("c{at}")).collect_vec();
        let joined = |view: &View, alias: &str| {
            format!("LEFT JOIN ({}) AS {alias} ({}) ON false", view.query, labels.join(", "))
        };
        let differs =
            labels.iter().map(|label| format!("pg_typeof(was.{label}) <> pg_typeof(will.{label})")).join(" OR ");
        let query =
            format!("SELECT 1 FROM (SELECT 1) AS one {} {} WHERE {differs}", joined(old, "was"), joined(new, "will"));
        let name = new.name.short(self.dialect);
        if self.has_stand_ins(&query) {
            let test = self.finds(&format!("whether a column of {name} changes its type"), &query, &[]);
            let note = Note::failure("42P16", format!("replacing view {name} cannot change the type of a column"));
            let test = if self.is_approximate.get() { Test::Never } else { test.presumed_if(true) };
            self.report(note.when(test).quiet().safer("Cast the column to its old type, or drop the view first."));
        }
    }

    /// A probe has no stand-in for a column of some types, and a wrong one would be refused.
    fn has_stand_ins(&self, query: &str) -> bool {
        let names = self.phrase(query).names().unique().collect_vec();
        let tables = names.iter().flat_map(|name| self.schema().tables.alike(name));
        let mut columns = tables.flat_map(|table| &table.columns).filter(|column| names.contains(&column.name));
        columns.all(|column| self.probe_type(&column.data_type).is_ok())
    }

    pub(super) fn check_condition(&mut self, table: &Table, condition: &str, asks_engine: bool) {
        let reported = self.evidence.hazards.len();
        self.check_comparisons(table, self.phrase(condition));
        self.check_functions(self.phrase(condition));
        if asks_engine && reported == self.evidence.hazards.len() {
            let query = format!("SELECT 1 FROM {} WHERE false AND ({condition})", qualified(&table.name, self.dialect));
            self.check_query(&format!("an expression on {}", self.table_words(table)), &query);
        }
    }

    fn check_query(&mut self, what: &str, query: &str) {
        if self.has_stand_ins(query)
            && let test @ Test::Raises(_) = self.finds(&format!("faults in {what}"), query, &[]).raising()
        {
            let note = Note::failure("42883", format!("{what} is not valid")).when(test.presumed_if(true));
            self.report(note.safer("Check its columns, its operators and the types of its values."));
        }
    }

    /// Reports a constant that the column which it is compared with cannot hold.
    pub fn check_comparisons(&mut self, table: &Table, condition: Phrase) {
        for (left, right) in
            condition.conjuncts().into_iter().flat_map(|it| it.split("or")).filter_map(|it| it.cut("= <> != in"))
        {
            if let Some(column) = left.column().and_then(|name| table.column_named(&name, self.dialect)) {
                right.bare().split(",").into_iter().for_each(|value| self.require_valid_constant(table, column, value));
            }
        }
    }

    pub fn check_foreign_calls(&mut self, text: Phrase) {
        let foreign = match self.dialect {
            _ if self.has_lost_track => "",
            Dialect::Postgres => FOREIGN_TO_POSTGRES,
            Dialect::Sqlite => FOREIGN_TO_SQLITE,
            _ => "",
        };
        let is_foreign = |name: &Name| is_among(name, foreign) && self.schema().functions.alike(name).next().is_none();
        for name in text.called().filter(is_foreign).unique().collect_vec() {
            // An extension, or the program that opens a SQLite file, may have brought it.
            let test = match self.dialect {
                Dialect::Sqlite => Test::Untold("a program may define it".into()),
                _ if self.schema().extensions.is_empty() => Test::Always,
                _ => self.lacks_function(&name),
            };
            self.report(Note::failure("42883", format!("there is no function {name}()")).when(test).quiet());
        }
    }

    pub(super) fn check_functions(&mut self, expression: Phrase) {
        let reported = self.evidence.hazards.len();
        expression.called().unique().for_each(|name| self.require_extension_for(&name));
        self.check_foreign_calls(expression);
        if reported == self.evidence.hazards.len() && !self.has_lost_track {
            for name in self.strangers(expression) {
                let test = self.lacks_function(&name).presumed_if(true);
                self.report(Note::failure("42883", format!("there is no function {name}()")).when(test).quiet());
            }
        }
    }

    fn has_new_extension(&self) -> bool {
        self.schema().extensions.iter().any(|it| !self.before.extensions.contains(it.id))
    }

    /// A type's name may be called, too.
    fn lacks_function(&mut self, name: &str) -> Test {
        if self.has_new_extension() || self.schema().types.alike(name).next().is_some() {
            return Test::Never;
        }
        let wanted = literal(name, self.dialect);
        let from = format!(
            "(SELECT 1) AS wanted WHERE NOT EXISTS (SELECT 1 FROM pg_catalog.pg_proc WHERE proname = {wanted}) \
             AND NOT EXISTS (SELECT 1 FROM pg_catalog.pg_type WHERE typname = {wanted})"
        );
        self.ask_catalog(&format!("whether the function {name} is missing"), &from)
    }

    /// Whether the statement calls a volatile function that the schema does not describe.
    pub fn calls_volatile_stranger(&mut self) -> Test {
        let names = self.strangers(self.statement_text()).iter().map(|name| literal(name, self.dialect)).join(", ");
        if self.has_new_extension() || names.is_empty() {
            return Test::Untold("the catalog does not have the function".into());
        }
        let from = format!("pg_catalog.pg_proc WHERE provolatile = 'v' AND proname IN ({names})");
        self.ask_catalog("volatile functions in a default", &from)
    }
}
