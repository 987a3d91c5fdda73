//! Rows that are never seen: each table is a query over the tables as they were before the migration.
//!
//! A statement that changes rows adds a step, which is one `WITH` query over earlier steps. A probe
//! is a count over the steps that it needs. Beside its SQL, each column carries what is known
//! without counting, such as that it holds no NULL or still holds every value of some old column.

mod built_ins;
pub mod casts;
pub mod charsets;
mod facts;
mod gate;
mod numbers;
mod partitions;
mod queries;
mod tables;
mod values;

use std::sync::Arc;

use crowfoot_schema::{ColumnId, DataType, Dialect, Name, TableId};
use crowfoot_sql::quote::identifier;
use indexmap::IndexMap;
use itertools::Itertools;
pub use numbers::{Counter, Position};
pub use queries::{Addition, Frame};
use rustc_hash::FxHashSet;
pub use values::Assignment;

/// A column as it was before the migration.
pub type Origin = (TableId, ColumnId);

/// The error says why something cannot be told.
pub type Told<T> = Result<T, String>;

/// The hidden column that is 1 in the rows that a statement touches, and 0 in the others.
pub const HIT: &str = "#hit";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Nulls {
    None,
    #[default]
    Some,
    All,
}

/// What one column holds.
#[derive(Clone, Debug)]
pub struct Content {
    /// Over the source's columns. It holds nothing from the migration: that is what steps are for.
    pub sql: Told<String>,
    /// Empty where it is not known.
    pub data_type: DataType,
    pub nulls: Nulls,
    pub is_distinct: bool,
    /// The engine gave every value, from the column's own counter.
    pub is_numbered: bool,
    /// Left out of `*`.
    pub is_hidden: bool,
    /// The old columns that its values may come from.
    pub sources: Vec<Origin>,
    /// The old columns whose every value it surely holds.
    pub keeps: Vec<Origin>,
    /// The old column that it equals, row for row, in those rows that are left.
    pub copy_of: Option<Origin>,
}

#[derive(Clone, Debug)]
pub struct Rows {
    pub source: Source,
    /// By folded name.
    pub columns: IndexMap<Name, Content>,
}

#[derive(Clone, Debug)]
pub enum Source {
    Empty,
    Stored { sql: String, columns: Arc<[Name]> },
    Step(Arc<Step>),
    Untold(String),
}

#[derive(Debug)]
pub struct Step {
    number: usize,
    columns: Vec<Name>,
    query: Query,
}

/// SQL that has passed the gate, with every step that it needs, oldest first.
#[derive(Clone, Debug, Default)]
pub struct Query {
    sql: String,
    steps: Vec<Arc<Step>>,
}

/// The names in a query, which decide the columns that each of its tables must offer.
#[derive(Default)]
struct Wanted {
    names: FxHashSet<Name>,
    has_star: bool,
}

impl Content {
    /// Its SQL is still to be filled in.
    pub fn of_type(data_type: DataType) -> Self {
        Self {
            sql: Err("its values are not known".into()),
            data_type,
            nulls: Nulls::Some,
            is_distinct: false,
            is_numbered: false,
            is_hidden: false,
            sources: Vec::new(),
            keeps: Vec::new(),
            copy_of: None,
        }
    }

    pub fn hidden() -> Self {
        Self { is_hidden: true, ..Self::of_type(DataType::default()) }
    }
}

impl Nulls {
    pub fn mixed_with(self, other: Self) -> Self {
        if self == other { self } else { Self::Some }
    }
}

impl Rows {
    pub fn is_empty(&self) -> bool {
        matches!(self.source, Source::Empty)
    }

    /// The same columns, after something that may have put any rows there.
    pub fn untold(mut self, reason: &str) -> Self {
        self.source = Source::Untold(reason.into());
        for content in self.columns.values_mut() {
            (content.nulls, content.is_distinct, content.copy_of) = (Nulls::Some, false, None);
        }
        self
    }

    /// Without the columns that one statement needed.
    pub fn tidied(mut self) -> Self {
        self.columns.retain(|name, content| !(content.is_hidden && name.starts_with('#')));
        self
    }

    /// What to write after `FROM`. The steps that it needs are added to `steps`.
    fn relation(&self, wanted: &Wanted, steps: &mut Vec<Arc<Step>>, dialect: Dialect) -> Told<String> {
        let (from, offered): (String, &[Name]) = match &self.source {
            Source::Untold(reason) => return Err(reason.clone()),
            Source::Empty => ("(SELECT 1 AS one) AS no_rows WHERE 1 = 0".into(), &[]),
            Source::Stored { sql, columns } => (sql.clone(), columns),
            Source::Step(step) => {
                steps.extend(step.query.steps.iter().chain([step]).cloned());
                (step.name(), &step.columns)
            }
        };
        let is_wanted =
            |name: &Name, content: &Content| wanted.names.contains(name) || (wanted.has_star && !content.is_hidden);
        let (mut list, mut is_as_offered) = (Vec::new(), !self.is_empty());
        for (name, content) in self.columns.iter().filter(|(name, content)| is_wanted(name, content)) {
            let (name, sql) = (identifier(name, dialect), content.sql.as_ref().map_err(Clone::clone)?);
            is_as_offered &= name == *sql;
            list.push(if name == *sql { sql.clone() } else { format!("{sql} AS {name}") });
        }
        let shown = || self.columns.iter().filter(|(_, content)| !content.is_hidden).map(|(name, _)| name);
        is_as_offered &= offered.iter().all(|name| self.columns.contains_key(name) || !wanted.names.contains(name))
            && (!wanted.has_star || shown().eq(offered));
        list.extend(list.is_empty().then(|| "1 AS one".to_owned()));
        Ok(if is_as_offered { from } else { format!("(SELECT {} FROM {from})", list.join(", ")) })
    }
}

impl Step {
    fn name(&self) -> String {
        format!("crowfoot_step_{}", self.number)
    }
}

impl Query {
    /// The statement that counts its rows.
    fn counting(&self, dialect: Dialect) -> String {
        let step = |step: &Arc<Step>| {
            let columns = step.columns.iter().map(|name| identifier(name, dialect)).join(", ");
            format!("  {} ({columns}) AS ({})", step.name(), step.query.sql)
        };
        match self.sql.strip_prefix("SELECT 1 FROM ") {
            Some(rest) if self.steps.is_empty() => format!("SELECT count(*) FROM {rest}"),
            _ if self.steps.is_empty() => format!("SELECT count(*) FROM ({}) AS counted", self.sql),
            _ => {
                let steps = self.steps.iter().map(step).join(",\n");
                format!(
                    "SELECT count(*) FROM (WITH\n{steps}\n  SELECT 1 AS one FROM ({}) AS found) AS counted",
                    self.sql
                )
            }
        }
    }
}
