//! Turns what a person types into a card, or drags between two, into commands.

use crowfoot_analysis::convention::Convention;
use crowfoot_analysis::type_names::likely_type;
use crowfoot_schema::{Column, ColumnId, ConstraintId, ConstraintKind, Diagram, IndexPart, Schema, Table, TableId};

use super::{ColumnChanges, Command, NewColumn, NewRelation, OnChange, Result, Target, apply, find_table};
use crate::Refusal;

/// A column as its row's editor holds it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ColumnDraft {
    pub name: String,
    /// Blank takes the type that suits the name. It may end in `not null`, `unique` or `primary key`.
    pub data_type: String,
    pub required: bool,
    pub primary: bool,
    pub unique: bool,
}

/// The constraint or index that keeps this column unique by itself.
fn uniqueness_of(table: &Table, column: ColumnId) -> Option<Target> {
    let mut constraints = table.constraints.iter();
    let constraint = constraints.find(|it| matches!(&it.kind, ConstraintKind::Unique(key) if key.columns == [column]));
    let mut whole_indexes = table.indexes.iter().filter(|index| index.unique && index.predicate.is_none());
    let index = whole_indexes.find(|index| index.parts.iter().map(IndexPart::column).eq([Some(column)]));
    constraint.map(|constraint| constraint.id.into()).or(index.map(|index| index.id.into()))
}

impl ColumnDraft {
    pub fn of(table: &Table, column: &Column) -> Self {
        Self {
            name: column.name.to_string(),
            data_type: column.data_type.to_string(),
            required: !column.nullable,
            primary: table.primary_key().contains(&column.id),
            unique: uniqueness_of(table, column.id).is_some(),
        }
    }

    /// Moves the words that follow the type into the flags.
    fn with_trailing_words_read(mut self) -> Self {
        loop {
            let text = format!(" {}", self.data_type.trim());
            let ends_in = |words: &&str| text.to_ascii_lowercase().ends_with(*words);
            let Some(words) = [" not null", " null", " unique", " primary key"].into_iter().find(ends_in) else {
                return self;
            };
            match words {
                " unique" => self.unique = true,
                " primary key" => self.primary = true,
                _ => self.required = words == " not null",
            }
            self.data_type = text[..text.len() - words.len()].trim().to_owned();
        }
    }

    /// Adds the column, or changes the one with that id to match.
    pub fn store(&self, diagram: &mut Diagram, table: TableId, column: Option<ColumnId>) -> Result<String> {
        let (target, mut new) = (|| Target::from(table), self.clone().with_trailing_words_read());
        let table = find_table(&diagram.schema, &target())?;
        let old = match column.map(|id| table.column(id)) {
            Some(None) => return Err(Refusal::new("this column has been dropped")),
            found => found.flatten().map(|column| Self::of(&table, column)).unwrap_or_default(),
        };
        new.name = new.name.trim().to_owned();
        if new.name != old.name && new.name.contains(' ') {
            new.name = Convention::of(&diagram.schema).column_case.spell(&new.name);
        }
        if new.data_type.trim().is_empty() {
            likely_type(diagram.dialect(), &new.name).clone_into(&mut new.data_type);
        }
        let mut key: Vec<_> = table.column_names(table.primary_key()).into_iter().map(str::to_owned).collect();
        if old.primary && !new.primary {
            key.retain(|name| *name != old.name);
            apply(diagram, Command::SetPrimaryKey { table: target(), columns: key.clone() })?;
        }
        let (name, nullable) = (new.name.clone(), Some(!new.required && !new.primary));
        let main = if column.is_some() {
            let data_type = Some(new.data_type).filter(|text| *text != old.data_type);
            let set = ColumnChanges { name: Some(name), data_type, nullable, ..ColumnChanges::default() };
            Command::AlterColumn { table: target(), column: old.name, set }
        } else {
            Command::AddColumn {
                table: target(),
                column: NewColumn { name, data_type: new.data_type, nullable, ..NewColumn::default() },
            }
        };
        let summary = apply(diagram, main)?;
        if new.primary && !old.primary {
            key.push(new.name.clone());
            apply(diagram, Command::SetPrimaryKey { table: target(), columns: key })?;
        }
        match column.and_then(|id| uniqueness_of(&table, id)) {
            Some(constraint) if !new.unique => {
                apply(diagram, Command::DropConstraint { table: target(), constraint }).map(drop)
            }
            None if new.unique => {
                apply(diagram, Command::AddUnique { table: target(), columns: vec![new.name], name: None }).map(drop)
            }
            _ => Ok(()),
        }?;
        Ok(summary)
    }
}

/// Words such as `order item` are spelled as the diagram spells its tables. One word stays as typed.
pub fn typed_table_name(schema: &Schema, text: &str) -> String {
    match text.trim() {
        words if words.contains(' ') && !words.contains('.') => Convention::of(schema).table_name(words),
        name => name.to_owned(),
    }
}

/// The relation that a drag from a row to a row or a header means. It may start at either end: the
/// one that is more of a key is the parent. One column of a composite key brings the others along.
pub fn relation_between(
    schema: &Schema,
    from: (TableId, ColumnId),
    to: (TableId, Option<ColumnId>),
) -> Result<NewRelation> {
    let end = |table: TableId, column| Ok::<_, Refusal>((find_table(schema, &table.into())?, column));
    let (mut child, mut parent) = (end(from.0, Some(from.1))?, end(to.0, to.1)?);
    let weight = |table: &Table, column: Option<ColumnId>| match column {
        Some(id) if table.relations().any(|(_, key)| key.columns.contains(&id)) && !table.is_unique(&[id]) => 0,
        Some(id) if table.primary_key().contains(&id) => 3,
        Some(id) if table.is_unique(&[id]) => 2,
        Some(_) => 0,
        None => 2,
    };
    if weight(&child.0, child.1) > weight(&parent.0, parent.1) {
        std::mem::swap(&mut child, &mut parent);
    }
    let ((child, referring), (parent, referred)) = (child, parent);
    let key = match referred {
        Some(id) if !parent.primary_key().contains(&id) => {
            parent.unique_column_sets().filter(|set| set.contains(&id)).min_by_key(Vec::len).unwrap_or(vec![id])
        }
        _ => parent.primary_key().to_vec(),
    };
    let referred = referred.or(key.last().copied());
    // From one table's own id to another's, the person means a new column.
    let is_own_id = |column: &&Column| {
        child.primary_key() == [column.id] && (column.identity.is_some() || column.default.is_some())
    };
    let columns = referring.and_then(|id| child.column(id)).filter(|column| !is_own_id(column)).map(|dragged| {
        let convention = Convention::of(schema);
        let name_for = |target: &Column| match child.column_named(&target.name, schema.dialect) {
            _ if Some(target.id) == referred => dragged.name.to_string(),
            Some(namesake) if namesake.id != dragged.id && child.primary_key() != [namesake.id] => {
                namesake.name.to_string()
            }
            _ => convention.reference_name(&parent.name.name, &target.name),
        };
        key.iter().filter_map(|&id| parent.column(id)).map(name_for).collect()
    });
    Ok(NewRelation {
        child: child.id.into(),
        parent: parent.id.into(),
        columns: columns.unwrap_or_default(),
        parent_columns: parent.column_names(&key).into_iter().map(str::to_owned).collect(),
        ..NewRelation::default()
    })
}

/// Gives a relation other columns: each of the child's, with the parent's that it refers to.
pub fn repoint_relation(
    diagram: &mut Diagram,
    table: TableId,
    relation: ConstraintId,
    pairs: &[(String, String)],
) -> Result<String> {
    let child = find_table(&diagram.schema, &table.into())?;
    let (old, key) =
        child.relations().find(|(it, _)| it.id == relation).ok_or(Refusal::new("this relation has been dropped"))?;
    let (columns, parent_columns) = pairs.iter().cloned().unzip();
    let new = NewRelation {
        child: table.into(),
        parent: key.parent.into(),
        columns,
        parent_columns,
        on_delete: Some(OnChange(key.on_delete)),
        on_update: Some(OnChange(key.on_update)),
        name: old.name.as_ref().map(ToString::to_string),
        is_virtual: old.is_virtual(),
        ..NewRelation::default()
    };
    apply(diagram, Command::DropConstraint { table: table.into(), constraint: relation.into() })?;
    let summary = apply(diagram, Command::Relate(new))?;
    // It stays the same relation, with its line.
    diagram.schema.tables.update(table, |table| {
        let added =
            table.constraints.iter_mut().find(|it| it.relation().is_some() && child.constraint(it.id).is_none());
        added.map(|added| (added.id, added.deferral, added.comment) = (old.id, old.deferral, old.comment.clone()))
    });
    Ok(summary)
}
