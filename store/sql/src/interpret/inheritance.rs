//! Partitions and `INHERITS`: what a child gets from its parent, and keeps when it leaves.

use crowfoot_schema::*;
use itertools::Itertools;

use super::create_table::bare_copy;
use super::find::has_index;
use super::lookup::Question;
use super::{Interpreter, Result, constraints, indexes, unless};
use crate::mentions::TextKind;
use crate::statement::*;
use crate::tokens::tokens;
use crate::{ErrorKind, MAX_PARTITION_DEPTH, postgres};

pub(super) fn parents(table: &Table) -> impl Iterator<Item = TableId> {
    table.inherits.iter().copied().chain(table.partition_of.as_ref().map(|partition| partition.parent))
}

pub(super) fn inherited_copy(column: &Column) -> Column {
    Column {
        default: column.default.clone(),
        generated: column.generated.clone(),
        inherited: true,
        ..bare_copy(column)
    }
}

impl Interpreter {
    /// A table's own partitions and heirs, in order of name.
    pub fn children(&self, id: TableId) -> Vec<TableId> {
        if !self.is_postgres() {
            return Vec::new();
        }
        let children = self.tables_answering(Question::ChildOf(id)).filter(|child| parents(child).contains(&id));
        children.sorted_by(|left, right| left.name.cmp(&right.name)).map(|child| child.id).collect()
    }

    pub(super) fn partitions(&self, table: &Table) -> Vec<TableId> {
        if table.partition_by.is_some() { self.children(table.id) } else { Vec::new() }
    }

    /// Gives a table that is being created its parents' columns and checks.
    pub(super) fn take_from_parents(&mut self, table: &mut Table, create: &CreateTable) -> Result {
        for name in create.inherits.iter().chain(create.partition_of.as_ref().map(|(parent, _)| parent)) {
            let parent = self.relation_named(name)?;
            match &create.partition_of {
                Some((_, bound)) => table.partition_of = Some(self.partition_of(&parent, table, bound)?),
                None => {
                    self.expect_unpartitioned(&parent)?;
                    self.expect_unpartitioned(&Table { partition_by: create.partition_by.clone(), ..table.head() })?;
                    table.inherits.push(parent.id);
                }
            }
            for column in &parent.columns {
                match table.columns.iter_mut().find(|own| own.name == column.name) {
                    Some(own) => {
                        own.nullable &= column.nullable;
                        own.default = own.default.take().or(column.default.clone());
                        self.expect_same_type(own, column)?;
                    }
                    None => table.columns.push(inherited_copy(column)),
                }
            }
            for check in
                parent.constraints.iter().filter_map(|check| inherited_check(&parent, check, table)).collect_vec()
            {
                if !table.constraints.iter().any(|own| own.name == check.name) {
                    table.constraints.push(Constraint { not_valid: false, ..check });
                }
            }
        }
        Ok(())
    }

    pub(super) fn expect_unpartitioned(&self, table: &Table) -> Result {
        let message =
            format!("{} is part of a partitioned table, so it cannot take part in inheritance", self.said(&table.name));
        unless(
            table.partition_by.is_none() && table.partition_of.is_none(),
            ErrorKind::WrongObjectType.because(message),
        )
    }

    /// The columns that the table is partitioned by.
    pub(super) fn partition_columns(&self, table: &Table) -> Vec<ColumnId> {
        let key = table.partition_by.as_deref().filter(|_| self.is_postgres());
        key.map_or(Vec::new(), |key| {
            self.read_text(key, TextKind::Expression, Some(table.into())).1.columns_of(table.id)
        })
    }

    /// Each partition checks only its own rows, so a unique key must decide the partition.
    pub(super) fn expect_partition_columns(&mut self, table: &Table, unique: &[ColumnId]) -> Result {
        let lacking = self.partition_columns(table).into_iter().find(|column| !unique.contains(column));
        let Some(column) = lacking.and_then(|column| table.column(column)) else { return Ok(()) };
        let (name, column) = (self.said(&table.name), &column.name);
        let message = format!("a unique key of {name} must include \"{column}\", by which the table is partitioned");
        self.object_to(ErrorKind::NotSupported.because(message))
    }

    pub(super) fn expect_partitioned(&self, table: &Table) -> Result {
        let message = format!("{} is not partitioned", self.said(&table.name));
        unless(table.partition_by.is_some(), ErrorKind::InvalidPartition.because(message))
    }

    fn partition_of(&mut self, parent: &Table, partition: &Table, bound: &str) -> Result<Partition> {
        self.expect_partitioned(parent)?;
        self.expect_shallow(parent.id, 1)?;
        self.claim_bound(parent, partition, bound)?;
        Ok(Partition { parent: parent.id, bound: self.read_default(Some(bound)).unwrap_or_default() })
    }

    /// Keys and indexes reach partitions by recursion, which this bounds.
    fn expect_shallow(&self, parent: TableId, added_levels: usize) -> Result {
        let levels = self.ancestors(parent).take(MAX_PARTITION_DEPTH).count() + added_levels;
        let message = format!("partitions nest deeper than the limit of {MAX_PARTITION_DEPTH}");
        unless(levels <= MAX_PARTITION_DEPTH, ErrorKind::InvalidDefinition.because(message))
    }

    /// The table, and then each that it is a partition of.
    fn ancestors(&self, id: TableId) -> impl Iterator<Item = TableId> {
        std::iter::successors(Some(id), |&id| Some(self.schema.tables.get(id)?.partition_of.as_ref()?.parent))
    }

    pub(super) fn expect_same_type(&self, inherited: &Column, own: &Column) -> Result {
        let own_type = postgres::serial_type(&own.data_type).unwrap_or(own.data_type.clone());
        if inherited.data_type == own_type {
            return Ok(());
        }
        let message = format!("column \"{}\" is {own_type}, but its parent's is {}", own.name, inherited.data_type);
        Err(ErrorKind::TypeMismatch.because(message))
    }

    pub(super) fn attach_partition(&mut self, parent: &Table, name: &QualifiedName, bound: &str) -> Result {
        let child = self.relation_named(name)?;
        if parents(&child).next().is_some() {
            return Err(ErrorKind::WrongObjectType.because(format!("{} already has a parent", self.said(name))));
        }
        self.expect_fit(&child, parent)?;
        let depths =
            self.family(child.id, true).into_iter().map(|id| self.ancestors(id).take(MAX_PARTITION_DEPTH).count());
        self.expect_shallow(parent.id, depths.max().unwrap_or(1))?;
        if let Some(extra) = child.columns.iter().find(|it| parent.column_named(&it.name, self.dialect()).is_none()) {
            let message =
                format!("{} has no column \"{}\", so its partition cannot", self.said(&parent.name), extra.name);
            return Err(ErrorKind::TypeMismatch.because(message));
        }
        let partition = self.partition_of(parent, &child, bound)?;
        self.edit(child.id, |child| {
            child.partition_of = Some(partition);
            child.columns.iter_mut().for_each(|column| column.inherited = true);
            for check in child.constraints.iter_mut().filter(|it| matches!(it.kind, ConstraintKind::Check(_))) {
                check.inherited = parent.constraints.iter().any(|other| other.name == check.name);
            }
        });
        self.absorb_foreign_keys(parent, None, child.id)?;
        self.give_indexes(parent.id, child.id)
    }

    pub(super) fn inherit(&mut self, child: &Table, parent: &Table) -> Result {
        let message = format!("{} already inherits from {}", self.said(&child.name), self.said(&parent.name));
        unless(!child.inherits.contains(&parent.id), ErrorKind::DuplicateTable.because(message))?;
        self.expect_unpartitioned(child).and(self.expect_unpartitioned(parent))?;
        self.expect_fit(child, parent)?;
        self.edit(child.id, |child| child.inherits.push(parent.id));
        Ok(())
    }

    fn expect_fit(&mut self, child: &Table, parent: &Table) -> Result {
        if self.family(child.id, true).contains(&parent.id) {
            return Err(
                ErrorKind::DuplicateTable.because(format!("{} would be its own parent", self.said(&child.name)))
            );
        }
        for column in &parent.columns {
            let own = self.column_of(child, &column.name).map_err(|it| ErrorKind::TypeMismatch.because(it.message))?;
            self.expect_same_type(column, own)?;
        }
        let is_looser = |column: &&Column| {
            !column.nullable && child.column_named(&column.name, self.dialect()).is_some_and(|own| own.nullable)
        };
        let not_null = parent.columns.iter().find(is_looser).map(|column| format!("NOT NULL on \"{}\"", column.name));
        let checks = parent.constraints.iter().filter_map(|check| inherited_check(parent, check, child)?.name);
        let mut lacking = checks.filter(|name| !child.constraints.iter().any(|own| own.name.as_ref() == Some(name)));
        let Some(lack) = not_null.or_else(|| lacking.next().map(|name| format!("check \"{name}\""))) else {
            return Ok(());
        };
        self.object_to(ErrorKind::TypeMismatch.because(format!("{} lacks its parent's {lack}", self.said(&child.name))))
    }

    /// `DETACH PARTITION` and `NO INHERIT`: what the child had from this parent becomes its own.
    pub(super) fn disinherit(&mut self, child: &Table, parent: &Table) -> Result {
        let message = format!("{} is not a child of {}", self.said(&child.name), self.said(&parent.name));
        unless(parents(child).contains(&parent.id), ErrorKind::UndefinedTable.because(message))?;
        let others: Vec<_> = parents(child).filter(|&id| id != parent.id).map(|id| self.table(id)).try_collect()?;
        self.edit(child.id, |child| {
            child.partition_of = None;
            child.inherits.retain(|&id| id != parent.id);
            for column in &mut child.columns {
                column.inherited &= others.iter().flat_map(|it| &it.columns).any(|it| it.name == column.name);
            }
            for constraint in &mut child.constraints {
                constraint.inherited &=
                    others.iter().flat_map(|it| &it.constraints).any(|it| it.name == constraint.name);
            }
            child.indexes.iter_mut().for_each(|index| index.attached_to = None);
        });
        if child.partition_of.is_some() {
            self.keep_foreign_keys(child, parent.id)?;
        }
        Ok(())
    }

    /// A partition's foreign key that is like its parent's becomes part of that one, and no longer shows.
    pub(super) fn absorb_foreign_keys(
        &mut self,
        parent: &Table,
        only: Option<ConstraintId>,
        partition: TableId,
    ) -> Result {
        for id in self.family(partition, true) {
            let table = self.table(id)?;
            for (constraint, key) in parent.foreign_keys().filter(|(it, _)| only.is_none_or(|only| only == it.id)) {
                let key = key_for(parent, key, &table);
                let is_like = |(own, own_key): &(&Constraint, &ForeignKey)| {
                    **own_key == key && own.deferral == constraint.deferral && !own.not_valid
                };
                if let Some((own, _)) = table.foreign_keys().find(is_like) {
                    self.edit(id, |table| table.constraints.retain(|other| other.id != own.id));
                }
            }
        }
        Ok(())
    }

    /// The engine had cloned its ancestors' foreign keys onto the partition, where they now show.
    fn keep_foreign_keys(&mut self, child: &Table, parent: TableId) -> Result {
        let ancestors: Vec<_> =
            self.ancestors(parent).take(MAX_PARTITION_DEPTH).map(|id| self.table(id)).try_collect()?;
        for ancestor in ancestors {
            for (constraint, key) in ancestor.foreign_keys() {
                let key = key_for(&ancestor, key, child);
                if !child.foreign_keys().any(|(_, other)| *other == key) {
                    let copy = Constraint::new(constraint.name.clone(), ConstraintKind::ForeignKey(key));
                    self.wait_like(constraint.id, child.id, copy.id);
                    self.edit(child.id, |child| {
                        child.constraints.push(Constraint { deferral: constraint.deferral, ..copy })
                    });
                }
            }
        }
        Ok(())
    }

    pub(super) fn give_check(&mut self, parent: &Table, check: &Constraint, heir: TableId) -> Result {
        let table = self.table(heir)?;
        let is_new = !table.constraints.iter().any(|own| own.name == check.name);
        if let Some(copy) = inherited_check(parent, check, &table).filter(|_| is_new) {
            self.edit(heir, |heir| heir.constraints.push(copy));
        }
        Ok(())
    }

    /// Gives a partition each key and index of its parent.
    pub(super) fn give_indexes(&mut self, parent: TableId, partition: TableId) -> Result {
        let parent = self.table(parent)?;
        let mut keys = parent.constraints.iter().filter(|constraint| has_index(&constraint.kind));
        keys.try_for_each(|key| self.give_key(&parent, key, partition))?;
        parent.indexes.iter().try_for_each(|index| self.give_index(&parent, index, partition))
    }

    /// The partition's own like key is adopted; failing that, it gets a new one.
    pub(super) fn give_key(&mut self, parent: &Table, key: &Constraint, partition: TableId) -> Result {
        let Some(wanted) = constraints::definition_of(parent, key) else { return Ok(()) };
        let table = self.table(partition)?;
        let own = table.constraints.iter().find(|own| !own.inherited && is_like_key(&table, own, &wanted.rule));
        let id = match own {
            Some(own) => Some(own.id),
            None => self.add_constraint(partition, &ConstraintDefinition { name: None, ..wanted }, true)?,
        };
        id.into_iter().for_each(|id| self.edit_constraint(partition, id, |key| key.inherited = true));
        Ok(())
    }

    pub(super) fn give_index(&mut self, parent: &Table, index: &Index, partition: TableId) -> Result {
        let (wanted, table) = (indexes::definition_of(parent, index), self.table(partition)?);
        let is_like = |own: &&Index| essence(&indexes::definition_of(&table, own)) == essence(&wanted);
        let id = match table.indexes.iter().filter(|own| own.attached_to.is_none()).find(is_like) {
            Some(own) => Some(own.id),
            None => self.add_index(partition, &wanted, true)?,
        };
        id.into_iter().for_each(|id| self.edit_index(partition, id, |own| own.attached_to = Some(index.name.clone())));
        Ok(())
    }
}

pub(super) fn is_like_key(table: &Table, key: &Constraint, wanted: &Rule) -> bool {
    match (constraints::definition_of(table, key).map(|definition| definition.rule), wanted) {
        (Some(Rule::PrimaryKey(own) | Rule::Unique(own)), Rule::PrimaryKey(key) | Rule::Unique(key)) => own == *key,
        (Some(Rule::Exclusion(own)), Rule::Exclusion(text)) => bare_text(&own) == bare_text(text),
        _ => false,
    }
}

/// What PostgreSQL compares to tell whether two indexes are alike.
fn essence(index: &IndexDefinition) -> impl PartialEq {
    let part = |part: &PartDefinition| {
        let text = match &part.target {
            PartTarget::Column(name) => name.to_string(),
            PartTarget::Expression(text) => bare_text(text),
        };
        (text, part.operator_class.clone(), part.collation.clone())
    };
    let flags = (index.unique, index.nulls_not_distinct, &index.method);
    (index.parts.iter().map(part).collect_vec(), flags, &index.included, index.predicate.as_deref().map(bare_text))
}

fn bare_text(text: &str) -> String {
    let words = tokens(text, Dialect::Postgres).filter(|token| !token.is_any("( )"));
    words.map(|token| token.name().unwrap_or_else(|| token.text.into())).join(" ")
}

/// The columns of `table` that have the names of these columns of `parent`.
fn counterparts(parent: &Table, columns: &[ColumnId], table: &Table) -> Vec<ColumnId> {
    let names = parent.column_names(columns).into_iter();
    names.filter_map(|name| table.column_named(name, Dialect::Postgres)).map(|column| column.id).collect()
}

fn key_for(parent: &Table, key: &ForeignKey, partition: &Table) -> ForeignKey {
    let own = |columns| counterparts(parent, columns, partition);
    ForeignKey { columns: own(&key.columns), on_delete_columns: own(&key.on_delete_columns), ..key.clone() }
}

fn inherited_check(parent: &Table, constraint: &Constraint, heir: &Table) -> Option<Constraint> {
    let ConstraintKind::Check(check) = &constraint.kind else { return None };
    let check = Check { expression: check.expression.clone(), columns: counterparts(parent, &check.columns, heir) };
    let copy = Constraint::new(constraint.name.clone(), ConstraintKind::Check(check));
    let copy =
        Constraint { inherited: true, not_valid: constraint.not_valid, options: constraint.options.clone(), ..copy };
    (!constraint.options.contains_key("no inherit")).then_some(copy)
}
