//! Lint: what in a design will fail, is not enforced, costs for ever, or breaks its own convention.

mod fix;
mod rules;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use crowfoot_schema::{ColumnId, Diagram, Dialect, Estimates, LintIgnore, Schema, Table, TableId};
pub use fix::Fix;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

/// A hint found more often than this is the schema's way of doing things, and is said once.
const MOST_REPEATS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Hint,
    Warning,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Consequence {
    FailsAtRunTime,
    Unenforced,
    LastingCost,
    Convention,
}

#[derive(Debug)]
pub struct Rule {
    /// Stable: ignores in diagram files name it.
    pub id: &'static str,
    pub severity: Severity,
    pub dialects: &'static [Dialect],
    pub reason: &'static str,
    check: Check,
}

#[derive(Debug)]
enum Check {
    Schema(fn(&mut Lint)),
    Table(fn(&mut Lint, &Table)),
    /// Gives what is wrong with the column, to follow its name.
    Column(fn(&Lint, &Table, &crowfoot_schema::Column) -> Option<Fault>),
    /// Gives what is wrong with the foreign key, to follow its description.
    Key(fn(&Lint, &rules::Relation) -> Option<Fault>),
}

struct Fault {
    message: String,
    fix: Option<Fix>,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    pub consequence: Consequence,
    /// `None` for a finding that stands for many.
    pub table: Option<TableId>,
    pub column: Option<ColumnId>,
    pub message: String,
    pub fix: Option<Fix>,
}

/// A finding by name, as scripts and agents get it.
#[derive(Clone, Debug, Serialize)]
pub struct NamedFinding {
    pub rule: &'static str,
    pub severity: Severity,
    pub consequence: Consequence,
    pub table: Option<String>,
    pub column: Option<String>,
    pub message: String,
    pub fix: Option<String>,
}

/// One rule's pass over a schema.
struct Lint<'a> {
    schema: &'a Schema,
    estimates: &'a Estimates,
    /// By name, without partitions, which repeat their parent, and tables that live elsewhere.
    tables: &'a [&'a Table],
    found: Vec<(TableId, Option<ColumnId>, Fault)>,
}

pub fn all_rules() -> impl Iterator<Item = (Consequence, &'static Rule)> {
    rules::GROUPS.into_iter().flat_map(|(consequence, rules)| rules.iter().map(move |rule| (consequence, rule)))
}

/// Every finding that the diagram does not ignore, by consequence, severity, rule and table.
pub fn lint(diagram: &Diagram, estimates: &Estimates) -> Vec<Finding> {
    let (schema, ignores) = (&diagram.schema, &diagram.properties.lint_ignores);
    let is_stored_here = |table: &Table| !table.options.contains_key("using") && !table.options.contains_key("server");
    let tables = schema.tables.sorted().into_iter().map(|table| &**table);
    let tables: Vec<_> = tables.filter(|table| table.partition_of.is_none() && is_stored_here(table)).collect();
    let rules: Vec<_> = all_rules().filter(|(_, rule)| rule.dialects.contains(&schema.dialect)).collect();
    let run = |(consequence, rule): (Consequence, &'static Rule)| {
        let mut lint = Lint { schema, estimates, tables: &tables, found: Vec::new() };
        lint.run(&rule.check);
        let is_ignored = move |table, column| {
            let scopes = [(None, None), (Some(table), None), (Some(table), column)];
            scopes
                .into_iter()
                .any(|(table, column)| ignores.contains(&LintIgnore { rule: rule.id.into(), table, column }))
        };
        let found =
            lint.found.into_iter().filter(move |&(table, column, _)| ignores.is_empty() || !is_ignored(table, column));
        found.map(move |(table, column, Fault { message, fix })| Finding {
            rule,
            consequence,
            table: Some(table),
            column,
            message,
            fix,
        })
    };
    let mut findings: Vec<_> = rules.into_par_iter().flat_map_iter(run).collect();
    findings.sort_by_key(|finding| (finding.consequence, Reverse(finding.rule.severity)));
    findings
}

/// Puts one finding in the place of a hint's many.
pub fn fold(findings: Vec<Finding>) -> Vec<Finding> {
    let mut folded = Vec::new();
    for (_, run) in &findings.into_iter().chunk_by(|finding| finding.rule.id) {
        let run: Vec<_> = run.collect();
        match run.first() {
            Some(first) if first.rule.severity == Severity::Hint && run.len() > MOST_REPEATS => {
                let message = format!("{} places, such as: {}", run.len(), first.message);
                folded.push(Finding { table: None, column: None, message, fix: None, ..first.clone() });
            }
            _ => folded.extend(run),
        }
    }
    folded
}

/// The findings of `after` that `before` did not have.
pub fn introduced(before: &[Finding], mut after: Vec<Finding>) -> Vec<Finding> {
    let place = |finding: &Finding| (finding.rule.id, finding.table, finding.column);
    let mut known = before.iter().map(place).counts();
    after.retain(|finding| known.get_mut(&place(finding)).filter(|left| **left > 0).map(|left| *left -= 1).is_none());
    after
}

/// The rules as a page of Markdown.
pub fn reference() -> String {
    let mut page = String::from(include_str!("introduction.md"));
    for (consequence, rules) in rules::GROUPS {
        page += &format!("\n## {}\n\n| Rule | Severity | Engines | Why |\n|---|---|---|---|\n", consequence.title());
        for rule in rules {
            let engines =
                if rule.dialects == Dialect::ALL { "all".to_owned() } else { rule.dialects.iter().join(", ") };
            page += &format!("| `{}` | {} | {engines} | {} |\n", rule.id, rule.severity.word(), rule.reason);
        }
    }
    page
}

impl Severity {
    pub fn word(self) -> &'static str {
        match self {
            Self::Hint => "hint",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

impl Consequence {
    pub fn title(self) -> &'static str {
        match self {
            Self::FailsAtRunTime => "Fails at run time",
            Self::Unenforced => "Unenforced",
            Self::LastingCost => "Lasting cost",
            Self::Convention => "Convention",
        }
    }
}

impl Finding {
    /// What silences this finding and no other of its table.
    pub fn ignore(&self) -> LintIgnore {
        LintIgnore { rule: self.rule.id.into(), table: self.table, column: self.column }
    }

    pub fn named(&self, schema: &Schema) -> NamedFinding {
        let column = self.table.zip(self.column).and_then(|(table, column)| schema.tables.get(table)?.column(column));
        NamedFinding {
            rule: self.rule.id,
            severity: self.rule.severity,
            consequence: self.consequence,
            table: self.table.map(|table| schema.short_name(table)),
            column: column.map(|column| column.name.to_string()),
            message: self.message.clone(),
            fix: self.fix.as_ref().map(|fix| fix.summary.clone()),
        }
    }
}

impl Fault {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), fix: None }
    }

    fn fixed_by(self, fix: impl Into<Option<Fix>>) -> Self {
        Self { fix: fix.into(), ..self }
    }
}

impl Lint<'_> {
    fn run(&mut self, check: &Check) {
        match check {
            Check::Schema(check) => check(self),
            Check::Table(check) => self.tables.iter().for_each(|table| check(self, table)),
            Check::Column(check) => {
                for table in self.tables {
                    for column in table.columns.iter().filter(|column| !column.inherited) {
                        if let Some(fault) = check(self, table, column) {
                            self.report_on(format!("{}.{}", self.name(table), column.name), table, &[column.id], fault);
                        }
                    }
                }
            }
            Check::Key(check) => {
                for relation in self.tables.iter().flat_map(|table| rules::Relation::all(self.schema, table)) {
                    if let Some(fault) = check(self, &relation) {
                        let (child, columns) = (relation.child, &relation.key.columns);
                        let subject = format!(
                            "the foreign key from {} to {}",
                            self.list(child, columns),
                            self.name(relation.parent)
                        );
                        self.report_on(subject, child, columns, fault);
                    }
                }
            }
        }
    }

    /// The message follows the table's name. It is marked on the first of the columns.
    fn report(&mut self, table: &Table, columns: &[ColumnId], fault: Fault) {
        self.report_on(self.name(table), table, columns, fault);
    }

    fn report_on(&mut self, subject: String, table: &Table, columns: &[ColumnId], fault: Fault) {
        self.found.push((
            table.id,
            columns.first().copied(),
            Fault { message: format!("{subject} {}", fault.message), ..fault },
        ));
    }

    fn dialect(&self) -> Dialect {
        self.schema.dialect
    }

    fn name(&self, table: &Table) -> String {
        table.name.short(self.dialect())
    }

    /// `orders(customer_id)`.
    fn list(&self, table: &Table, columns: &[ColumnId]) -> String {
        format!("{}({})", self.name(table), table.column_names(columns).join(", "))
    }
}
