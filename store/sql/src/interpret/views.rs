//! `CREATE VIEW`.

use crowfoot_schema::{Column, DataType, Dependency, Name, TableId, View};
use itertools::{EitherOrBoth, Itertools};

use super::{Interpreter, Result, unless};
use crate::ErrorKind;
use crate::mentions::{Mentions, TextKind};
use crate::search::TEMPORARY;
use crate::statement::CreateView;

impl Interpreter {
    pub(super) fn create_view(&mut self, create: &CreateView) -> Result {
        let (query, found) = self.read_text(&self.without_own_database(&create.query), TextKind::Query, None);
        let mut depends_on = found.dependencies();
        let is_temporary = |id| self.schema.name_of(id).is_some_and(|name| name.schema.as_deref() == Some(TEMPORARY));
        let reads_temporary = depends_on.iter().filter_map(|it| it.table()).any(is_temporary);
        let name = self.place(&create.name, create.temporary || reads_temporary)?;
        let old = self.search().at(&self.schema.views, name.schema.as_deref(), &name.name).cloned();
        let old = old.filter(|_| create.or_replace);
        if old.is_none() {
            if let Err(refusal) = self.expect_free_relation(&name) {
                return unless(create.if_not_exists, refusal);
            }
            self.expect_free_type(&name)?;
        }
        self.expect_known_names(&found)?;

        let mut columns = result_columns(&found, &create.column_names);
        columns.iter_mut().for_each(|column| column.data_type = DataType::default());
        if let Some(twin) = columns.iter().map(|column| &column.name).duplicates().next().filter(|_| self.is_postgres())
        {
            let message = format!("view {} would have two columns named \"{twin}\"", self.said(&name));
            self.object_to(ErrorKind::DuplicateColumn.because(message))?;
        }
        let mut view = View {
            id: old.as_ref().map_or_else(TableId::random, |old| old.id),
            name,
            query,
            materialized: create.materialized,
            columns,
            lists_columns: !create.column_names.is_empty(),
            indexes: Vec::new(),
            depends_on: Vec::new(),
            options: create.options.clone(),
            comment: None,
            former_names: Vec::new(),
        };
        depends_on.retain(|&dependency: &Dependency| dependency.table() != Some(view.id));
        view.depends_on = depends_on;
        if let Some(old) = old {
            self.succeed(&old, &mut view, found.rows.is_partial)?;
        }
        self.schema.views.insert(view);
        Ok(())
    }

    /// A replaced view keeps its columns' ids, on which other views depend.
    fn succeed(&mut self, old: &View, view: &mut View, is_partial: bool) -> Result {
        (view.comment, view.former_names) = (old.comment.clone(), old.former_names.clone());
        for column in &mut view.columns {
            if let Some(kept) = old.columns.iter().find(|kept| self.same(&kept.name, &column.name)) {
                *column = Column { name: column.name.clone(), ..kept.clone() };
            }
        }
        let new_ids = view.columns.iter().map(|column| Some(column.id)).chain(std::iter::repeat(None));
        match old.columns.iter().zip(new_ids).find(|(kept, id)| Some(kept.id) != *id) {
            Some((lost, _)) if self.is_postgres() && !is_partial => {
                self.object_to(ErrorKind::InvalidDefinition.because(format!(
                    "replacing view {} cannot drop, rename or move its column \"{}\"",
                    self.said(&view.name),
                    lost.name
                )))
            }
            _ => Ok(()),
        }
    }

    /// Objects to a query that names a table or a column that is not there.
    pub(super) fn expect_known_names(&mut self, found: &Mentions) -> Result {
        if !self.habits().views_bind {
            return Ok(());
        }
        if let Err(refusal) = self.expect_tables(&found.unknown_tables) {
            return self.object_to(refusal);
        }
        let Some(name) = found.unknown_columns.first() else { return Ok(()) };
        let tables = found.found.iter().filter_map(|mention| mention.target.table()).unique();
        let known = tables.flat_map(|table| self.schema.columns_of(table)).map(|column| &column.name);
        self.object_to(super::missing::missing(ErrorKind::UndefinedColumn, format!("column \"{name}\""), name, known))
    }
}

/// The columns of a query's result. The first ones take the names that were listed.
pub(super) fn result_columns(found: &Mentions, names: &[Name]) -> Vec<Column> {
    let column = |pair: EitherOrBoth<&Name, &crate::mentions::Output>| match pair {
        EitherOrBoth::Both(name, output) => Column::new(name, output.data_type.clone()),
        EitherOrBoth::Left(name) => Column::new(name, DataType::default()),
        EitherOrBoth::Right(output) => Column::new(&output.name, output.data_type.clone()),
    };
    names.iter().zip_longest(&found.rows.columns).map(column).collect()
}
