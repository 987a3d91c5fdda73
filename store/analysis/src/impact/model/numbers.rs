//! The numbers that sequences, identities and `AUTO_INCREMENT` give to new rows.

use crowfoot_schema::{Column, Dialect, Name, QualifiedName, SequenceId, SequenceOptions, Table, TableId};
use crowfoot_sql::phrase::Phrase;
use crowfoot_sql::statement::{ColumnChange, Statement, TableAction};

use super::{Content, Origin, Rows, Told};
use crate::impact::walk::Analyser;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Counter {
    Sequence(SequenceId),
    Identity(Origin),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// It has given this many numbers since the migration began.
    Advanced(i64),
    /// The next number is this one.
    Before(i64),
    /// It goes on from the column's highest value.
    Highest,
    Unknown,
}

impl Analyser<'_> {
    /// The numbers that the engine gives to the next rows, of which there are `count`.
    pub fn next_numbers(&mut self, table: &Table, column: &Column, count: Option<usize>) -> Told<String> {
        let table_name = crowfoot_sql::quote::qualified(&table.name, self.dialect);
        let highest = format!("(SELECT coalesce(max({}), 0) FROM {table_name})", self.quoted(&column.name));
        let Some(counter) = self.counter_of(table, column) else {
            return Ok(format!("({highest} + row_number() OVER ())"));
        };
        let options = self.options_of(counter);
        let (step, stored) = (options.increment.unwrap_or(1), self.stored_sequence(counter));
        let unmoved = if stored.is_some() { Position::Advanced(0) } else { first_of(&options) };
        let position = self.state.counters.get(&counter).copied().unwrap_or(unmoved);
        if let Some(count) = count.and_then(|count| i64::try_from(count).ok()) {
            let moved = match position {
                Position::Advanced(given) => Position::Advanced(given.saturating_add(count)),
                Position::Before(next) => Position::Before(next.saturating_add(count.saturating_mul(step))),
                other => other,
            };
            self.state.counters.insert(counter, moved);
        }
        let last = match (position, stored) {
            (Position::Advanced(given), Some(sequence)) => {
                let name = self.offer_sequence(&sequence);
                format!("(SELECT last_value + {step} * ({given} - CAST(NOT is_called AS integer)) FROM {name})")
            }
            (Position::Before(next), _) => next.saturating_sub(step).to_string(),
            (Position::Highest, _) => highest,
            _ => return Err("it is not known where its sequence stands".into()),
        };
        Ok(format!("({last} + {step} * row_number() OVER ())"))
    }

    /// Only PostgreSQL has counters that may lag behind their columns.
    fn counter_of(&self, table: &Table, column: &Column) -> Option<Counter> {
        (self.dialect == Dialect::Postgres).then_some(())?;
        if column.identity.is_some() {
            return Some(Counter::Identity((table.id, column.id)));
        }
        self.counter_named(self.phrase(column.default.as_deref()?).call()?.1.first().copied()?)
    }

    /// The counter that an argument of `nextval` or `setval` stands for.
    fn counter_named(&self, argument: Phrase) -> Option<Counter> {
        let argument = argument.cast().map_or(argument, |(operand, _)| operand);
        if let Some((_, arguments)) = argument.call().filter(|(name, _)| name == "pg_get_serial_sequence") {
            let table = self.table_named(&self.phrase(&arguments.first()?.string()?).dotted()?)?;
            return self.counter_of(&table, table.column_named(&arguments.get(1)?.string()?, self.dialect)?);
        }
        self.counter_at(&self.phrase(&argument.string()?).dotted()?)
    }

    fn counter_at(&self, name: &QualifiedName) -> Option<Counter> {
        let identity = self.interpreter.find_identity(name).map(Counter::Identity);
        self.interpreter.find_sequence(name).map(Counter::Sequence).or(identity)
    }

    fn options_of(&self, counter: Counter) -> SequenceOptions {
        let options = match counter {
            Counter::Sequence(id) => self.schema().sequences.get(id).map(|it| &it.options),
            Counter::Identity((table, column)) => {
                self.schema().tables.get(table).and_then(|it| Some(&it.column(column)?.identity.as_ref()?.sequence))
            }
        };
        options.cloned().unwrap_or_default()
    }

    /// Its name before the migration, unless it is new.
    fn stored_sequence(&self, counter: Counter) -> Option<QualifiedName> {
        match counter {
            Counter::Sequence(id) => Some(self.before.sequences.get(id)?.name.clone()),
            Counter::Identity((table, column)) => {
                self.before.tables.get(table)?.column(column)?.identity.as_ref()?.sequence_name.clone()
            }
        }
    }

    /// Lets probes read the sequence's state, and gives the name to read it by.
    fn offer_sequence(&mut self, sequence: &QualifiedName) -> String {
        let columns = ["last_value", "is_called"]
            .map(|name| (Name::from(name), Content { sql: Ok(name.into()), ..Content::hidden() }));
        let source = self.stored(sequence, "", columns.iter().map(|(name, _)| name.clone()));
        let name = format!("_sequence {sequence}");
        self.sequences.insert(name.as_str().into(), Rows { source, columns: columns.into() });
        self.quoted(&name)
    }

    /// The rows that a table has were just numbered in this new column.
    pub fn note_numbering(&mut self, table: &Table, column: &Column) {
        let counter = self.counter_of(table, column);
        self.state.counters.extend(counter.map(|counter| (counter, Position::Highest)));
    }

    /// Follows `RESTART`, and an identity that is added.
    pub fn follow_restarts(&mut self, statement: &Statement) {
        let text = self.place.clone();
        let restart = self.phrase(&text.text).cut("restart").map(|(_, rest)| rest.after("with").unwrap_or(rest));
        let counters = match statement {
            Statement::AlterSequence { name, .. } if restart.is_some() => Vec::from_iter(self.counter_at(name)),
            Statement::AlterTable(alter) => {
                let restarted = alter.actions.iter().filter_map(|action| match action {
                    TableAction::AlterColumn { name, change: ColumnChange::AddIdentity(_) } => Some(name),
                    TableAction::AlterColumn { name, change: ColumnChange::AlterIdentity { .. } } => {
                        restart.and(Some(name))
                    }
                    _ => None,
                });
                let Some(table) = self.table_named(&alter.table) else { return };
                restarted.filter_map(|name| self.counter_of(&table, table.column_named(name, self.dialect)?)).collect()
            }
            _ => return,
        };
        let stated = restart.and_then(|rest| rest.tokens().next()?.text.parse().ok()).map(Position::Before);
        for counter in counters {
            self.state.counters.insert(counter, stated.unwrap_or(first_of(&self.options_of(counter))));
        }
    }

    /// `TRUNCATE ... RESTART IDENTITY`.
    pub fn restart_numbers(&mut self, table: TableId) {
        let Some(table) = self.table(table) else { return };
        for column in &table.columns {
            if let Some(counter) = self.counter_of(&table, column) {
                self.state.counters.insert(counter, first_of(&self.options_of(counter)));
            }
        }
    }

    /// Follows each `setval` in a query.
    pub fn follow_setval(&mut self, query: Phrase) {
        for word in query.tokens().filter(|word| word.is("setval")) {
            let call = self.phrase(&query.text[word.start..]);
            let arguments = call.groups().first().map(|list| list.split(",")).unwrap_or_default();
            let [name, value, ref is_called @ ..] = arguments[..] else { continue };
            let Some(counter) = self.counter_named(name) else { continue };
            let is_called = is_called.first().is_none_or(|it| it.is("true"));
            let step = self.options_of(counter).increment.unwrap_or(1);
            let position = match value.text.parse::<i64>() {
                Ok(number) => Position::Before(number.saturating_add(if is_called { step } else { 0 })),
                Err(_) if value.has("max") && !value.has("-") && (is_called || value.has("+")) => Position::Highest,
                Err(_) => Position::Unknown,
            };
            self.state.counters.insert(counter, position);
        }
    }
}

fn first_of(options: &SequenceOptions) -> Position {
    let first = if options.increment.is_some_and(i64::is_negative) { options.max.or(Some(-1)) } else { options.min };
    Position::Before(options.start.or(first).unwrap_or(1))
}
