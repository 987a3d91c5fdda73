//! Adds and changes indexes.

use crowfoot_schema::*;
use itertools::Itertools;

use super::alter_table::set_tablespace;
use super::find::Target;
use super::{Interpreter, Result, unless};
use crate::ErrorKind;
use crate::statement::*;

impl Interpreter {
    pub(super) fn create_index(&mut self, create: &CreateIndex) -> Result {
        let id = self.find_required_relation(&create.table).ok_or_else(|| self.no_table(&create.table))?;
        if self.is_postgres() && self.schema.views.get(id).is_some_and(|view| !view.materialized) {
            let message = format!("{} is a view, which cannot have an index", self.said(&create.table));
            return Err(ErrorKind::WrongObjectType.because(message));
        }
        self.add_index(id, &create.index, !create.only).map(drop)
    }

    /// Gives the new index, unless `IF NOT EXISTS` found one.
    pub(super) fn add_index(
        &mut self,
        id: TableId,
        definition: &IndexDefinition,
        recurse: bool,
    ) -> Result<Option<IndexId>> {
        let table = self.table(id)?;
        let mut index = self.index(&table, definition)?;
        index.name = match &definition.name {
            Some(name) => match self.expect_free_index(&table, name) {
                Ok(()) => name.clone(),
                Err(refusal) => return unless(definition.if_not_exists, refusal).map(|()| None),
            },
            None => self.rules().index_name(&table, &index, &|name| self.expect_free_index(&table, name).is_err()),
        };
        if index.unique {
            self.expect_partition_columns(&table, &index.parts.iter().filter_map(IndexPart::column).collect_vec())?;
        }
        for partition in self.partitions(&table).into_iter().filter(|_| recurse) {
            self.give_index(&table, &index, partition)?;
        }
        let added = index.id;
        self.edit(id, |table| table.indexes.push(index));
        if definition.unique {
            self.attach_waiting_keys(id)?;
        }
        Ok(Some(added))
    }

    fn index(&mut self, table: &Table, definition: &IndexDefinition) -> Result<Index> {
        let mut expression_columns = Vec::new();
        let mut expression = |interpreter: &mut Self, text: &str| -> Result<String> {
            let (text, columns) = interpreter.read_expression(text, table)?;
            expression_columns.extend(columns);
            Ok(text)
        };
        let mut parts = Vec::new();
        for part in &definition.parts {
            let target = match &part.target {
                PartTarget::Column(name) => IndexTarget::Column(self.column_of(table, name)?.id),
                PartTarget::Expression(text) => IndexTarget::Expression(expression(self, text)?),
            };
            let PartDefinition { descending, nulls_first, operator_class, collation, prefix, .. } = part.clone();
            parts.push(IndexPart { target, descending, nulls_first, operator_class, collation, prefix });
        }
        // SQL Server's clustered columnstore holds the whole table.
        let is_whole = definition.method.as_deref() == Some("clustered columnstore");
        unless(
            is_whole || !parts.is_empty(),
            ErrorKind::InvalidDefinition.because("an index needs a column or an expression"),
        )?;
        let predicate = definition.predicate.as_deref().map(|text| expression(self, text)).transpose()?;
        Ok(Index {
            unique: definition.unique,
            nulls_not_distinct: definition.nulls_not_distinct,
            method: definition.method.clone(),
            included: self.column_ids(table, &definition.included)?,
            predicate,
            expression_columns: expression_columns.into_iter().unique().collect(),
            options: definition.options.clone(),
            comment: definition.comment.clone(),
            ..Index::new("", parts)
        })
    }

    pub(super) fn expect_free_index(&self, table: &Table, name: &str) -> Result {
        if !self.habits().indexes_per_table {
            return self.expect_free_relation(&QualifiedName::new(table.name.schema.as_deref(), name));
        }
        // An index that the engine made for a foreign key gives way.
        let gives_way = |id| table.indexes.iter().any(|index| index.id == id && index.implicit);
        match self.owned_relation_of(table, name) {
            Some(Target::Index(_, id)) if gives_way(id) => Ok(()),
            Some(other) => Err(ErrorKind::DuplicateTable.because(format!("{} already exists", self.describe(other)))),
            None => Ok(()),
        }
    }

    pub(super) fn edit_index(&mut self, table: TableId, id: IndexId, change: impl FnOnce(&mut Index)) {
        self.edit(table, |table| table.indexes.iter_mut().find(|index| index.id == id).map_or((), change));
    }

    pub(super) fn alter_index(&mut self, name: &QualifiedName, if_exists: bool, action: &IndexAction) -> Result {
        let find = |name: &QualifiedName, if_exists| {
            self.object(&ObjectName::Index { name: name.clone(), table: None }, if_exists)
        };
        let Some(target) = find(name, if_exists)? else { return Ok(()) };
        let change = |options: &mut Options| match action {
            IndexAction::SetOptions(added) => options.extend(added.clone()),
            IndexAction::ResetOptions(names) => options.retain(|name, _| !names.contains(name)),
            IndexAction::SetTablespace(name) => set_tablespace(options, name),
            IndexAction::AttachPartition(_) => {}
        };
        match (action, target) {
            (IndexAction::AttachPartition(child), _) => match find(child, false)? {
                Some(Target::Index(table, id)) => {
                    self.edit_index(table, id, |it| it.attached_to = Some(name.name.clone()))
                }
                Some(Target::Constraint(table, id)) => self.edit_constraint(table, id, |it| it.inherited = true),
                _ => {}
            },
            (_, Target::Index(table, id)) => self.edit_index(table, id, |index| change(&mut index.options)),
            (_, Target::Constraint(table, id)) => self.edit_constraint(table, id, |key| change(&mut key.options)),
            _ => {}
        }
        Ok(())
    }
}

/// The index by column names and without a name of its own, as another table could take it.
pub(super) fn definition_of(table: &Table, index: &Index) -> IndexDefinition {
    let part = |part: &IndexPart| {
        let IndexPart { target, descending, nulls_first, operator_class, collation, prefix } = part.clone();
        let target = match target {
            IndexTarget::Column(id) => PartTarget::Column(table.column(id)?.name.clone()),
            IndexTarget::Expression(text) => PartTarget::Expression(text),
        };
        Some(PartDefinition { target, descending, nulls_first, operator_class, collation, prefix })
    };
    IndexDefinition {
        parts: index.parts.iter().filter_map(part).collect(),
        unique: index.unique,
        nulls_not_distinct: index.nulls_not_distinct,
        method: index.method.clone(),
        included: table.column_names(&index.included).into_iter().map_into().collect(),
        predicate: index.predicate.clone(),
        options: index.options.clone(),
        ..IndexDefinition::default()
    }
}
