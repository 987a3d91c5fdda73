//! Relating two tables, with the columns, index and link table that this takes.

use crowfoot_analysis::convention::{Convention, singular};
use crowfoot_analysis::implied::implied_relations;
use crowfoot_schema::{Action, Column, Constraint, ConstraintKind, ForeignKey, Name, Schema, Table};
use crowfoot_sql::statement::*;

use super::constraint::{self, Part, find_part};
use super::lookup::{find_column, find_table, new_name, unused_name};
use super::{Cardinality, NewRelation, OnChange, Result, Target, table};
use crate::Refusal;

pub fn relate(schema: &mut Schema, new: &NewRelation) -> Result<String> {
    let (child, parent) = (find_table(schema, &new.child)?, find_table(schema, &new.parent)?);
    if new.kind == Cardinality::ManyToMany {
        return link(schema, new, [&child, &parent]);
    }
    let targets = referred_columns(schema, &parent, &new.parent_columns)?;
    let names = child_column_names(schema, new, &child, &parent, &targets)?;
    for (name, target) in names.iter().zip(&targets) {
        let action = match child.column_named(name, schema.dialect) {
            Some(_) if !new.required => continue,
            Some(_) => TableAction::AlterColumn { name: name.clone(), change: ColumnChange::SetNullable(false) },
            None => TableAction::AddColumn {
                definition: referring_column(name, target, !new.required).into(),
                if_not_exists: false,
            },
        };
        super::alter(schema, &child, [action])?;
    }
    let child = find_table(schema, &child.id.into())?;
    let columns =
        names.iter().map(|name| Ok(find_column(&child, name, schema.dialect)?.id)).collect::<Result<Vec<_>>>()?;
    let action = |choice: Option<OnChange>| choice.map_or(Action::NoAction, |choice| choice.0);
    let key = ForeignKey {
        on_delete: action(new.on_delete),
        on_update: action(new.on_update),
        ..ForeignKey::new(columns, parent.id, targets.iter().map(|column| column.id).collect())
    };
    let summary =
        format!("Relate {}({}) to {}", schema.short_name(child.id), names.join(", "), schema.short_name(parent.id));
    if child.relations().any(|(_, other)| other.columns == key.columns && other.parent == parent.id) {
        return Err(Refusal::new(format!(
            "{}({}) already refers to {}",
            child.name.name,
            names.join(", "),
            parent.name.name
        )));
    }
    if key.columns == key.parent_columns && child.id == parent.id {
        return Err(Refusal::new("a column cannot refer to itself"));
    }
    if new.kind == Cardinality::OneToOne && !child.is_unique(&key.columns) {
        constraint::add(schema, &child, None, Rule::Unique(KeyDefinition::new(&names)))?;
    } else if !new.is_virtual && !schema.dialect.is_mysql_family() && !child.is_indexed(&key.columns) {
        // Without it every delete from the parent scans the child. MySQL adds its own.
        constraint::create_index(
            schema,
            &child,
            IndexDefinition { parts: KeyDefinition::new(&names).parts, ..IndexDefinition::default() },
        )?;
    }
    add(schema, &child, new.name.as_deref(), key, new.is_virtual)?;
    Ok(summary)
}

fn referred_columns<'a>(schema: &Schema, parent: &'a Table, given: &[String]) -> Result<Vec<&'a Column>> {
    match (given, parent.primary_key()) {
        ([], []) => {
            Err(Refusal::new(format!("{} has no primary key to refer to; give it one first", parent.name.name)))
        }
        ([], key) => Ok(key.iter().filter_map(|&id| parent.column(id)).collect()),
        _ => given.iter().map(|name| find_column(parent, name, schema.dialect)).collect(),
    }
}

/// A column with the usual name is used if the child has one that refers to nothing yet.
fn child_column_names(
    schema: &Schema,
    new: &NewRelation,
    child: &Table,
    parent: &Table,
    targets: &[&Column],
) -> Result<Vec<Name>> {
    if !new.columns.is_empty() {
        if new.columns.len() != targets.len() {
            return Err(Refusal::new(format!(
                "the key of {} has {} columns, not {}",
                parent.name.name,
                targets.len(),
                new.columns.len()
            )));
        }
        return new.columns.iter().map(|name| new_name(schema.dialect, name)).collect();
    }
    let convention = Convention::of(schema);
    let is_taken = |name: &str| {
        child.column_named(name, schema.dialect).is_some_and(|column| {
            child.primary_key() == [column.id]
                || (targets.len() == 1 && child.relations().any(|(_, key)| key.columns == [column.id]))
        })
    };
    let name = |target: &&Column| match child.id == parent.id {
        true => convention.column_case.spell(&format!("parent_{}", target.name)),
        false => convention.reference_name(&parent.name.name, &target.name),
    };
    targets.iter().map(|target| new_name(schema.dialect, &unused_name(&name(target), is_taken))).collect()
}

fn referring_column(name: &str, target: &Column, nullable: bool) -> Column {
    Column { nullable, collation: target.collation.clone(), ..Column::new(name, target.data_type.clone()) }
}

fn add(schema: &mut Schema, child: &Table, name: Option<&str>, key: ForeignKey, is_virtual: bool) -> Result<()> {
    if is_virtual {
        let relation = Constraint::new(constraint::optional_name(schema, name)?, ConstraintKind::VirtualRelation(key));
        schema.tables.update(child.id, |table| table.constraints.push(relation));
        return Ok(());
    }
    let parent = find_table(schema, &key.parent.into())?;
    if !parent.is_unique(&key.parent_columns) {
        let columns = parent.column_names(&key.parent_columns).join(", ");
        return Err(Refusal::new(format!(
            "{}({columns}) is not unique, so a foreign key cannot refer to it",
            parent.name.name
        )));
    }
    check_actions(child, &key)?;
    constraint::add(schema, child, name, Rule::ForeignKey(Reference::of(child, &parent, &key)))
}

fn check_actions(child: &Table, key: &ForeignKey) -> Result<()> {
    let sets_null = [key.on_delete, key.on_update].contains(&Action::SetNull) && key.on_delete_columns.is_empty();
    match key.columns.iter().filter_map(|&id| child.column(id)).find(|column| sets_null && !column.nullable) {
        Some(column) => Err(Refusal::new(format!(
            "{} is NOT NULL, so it cannot be set to NULL; make it nullable first",
            column.name
        ))),
        None => Ok(()),
    }
}

fn link(schema: &mut Schema, new: &NewRelation, ends: [&Table; 2]) -> Result<String> {
    let usual = Convention::of(schema).table_name(&format!("{}_{}", singular(&ends[0].name.name), ends[1].name.name));
    let usual = unused_name(&usual, |name| schema.tables.alike(name).next().is_some());
    let home = ends[0].name.schema.as_ref().map(|home| format!("{home}.")).unwrap_or_default();
    let name = new.name.clone().unwrap_or(home + &usual);
    let convention = Convention::of(schema);
    let mut sides: [Vec<String>; 2] = Default::default();
    let mut columns = Vec::<super::NewColumn>::new();
    for (end, side) in ends.iter().zip(&mut sides) {
        for target in referred_columns(schema, end, &[])? {
            let mut name = convention.reference_name(&end.name.name, &target.name);
            if columns.iter().any(|column| column.name == name) {
                name = convention.column_case.spell(&format!("other_{name}"));
            }
            side.push(name.clone());
            columns.push(super::NewColumn {
                name,
                data_type: target.data_type.to_string(),
                nullable: Some(false),
                ..Default::default()
            });
        }
    }
    table::create(schema, &name, &columns, Some(sides.concat()), None)?;
    for (end, columns) in ends.iter().zip(sides) {
        let on_delete = new.on_delete.or(Some(OnChange(Action::Cascade)));
        let (child, parent) = (name.as_str().into(), end.id.into());
        relate(
            schema,
            &NewRelation {
                child,
                parent,
                columns,
                on_delete,
                on_update: new.on_update,
                is_virtual: new.is_virtual,
                ..NewRelation::default()
            },
        )?;
    }
    let [left, right, link] =
        [ends[0].id, ends[1].id, find_table(schema, &name.as_str().into())?.id].map(|id| schema.short_name(id));
    Ok(format!("Relate {left} and {right} through {link}"))
}

pub fn alter(
    schema: &mut Schema,
    target: &Target,
    part: &Target,
    actions: [Option<OnChange>; 2],
    is_virtual: Option<bool>,
) -> Result<String> {
    let child = find_table(schema, target)?;
    let (old, mut key) = match find_part(schema, &child, part)? {
        Part::Constraint(old) if let Some(key) = old.relation() => (old, key.clone()),
        _ => return Err(Refusal::new(format!("{part} is not a relation"))),
    };
    for (action, choice) in [&mut key.on_delete, &mut key.on_update].into_iter().zip(actions) {
        *action = choice.map_or(*action, |choice| choice.0);
    }
    if !matches!(key.on_delete, Action::SetNull | Action::SetDefault) {
        key.on_delete_columns.clear();
    }
    let summary =
        format!("Change the relation from {} to {}", schema.short_name(child.id), schema.short_name(key.parent));
    match (old.is_virtual(), is_virtual.unwrap_or(old.is_virtual())) {
        (true, false) => {
            constraint::remove(schema, &child, old)?;
            add(schema, &child, old.name.as_deref(), key, false)?;
        }
        (_, true) => {
            constraint::update(schema, &child, Constraint { kind: ConstraintKind::VirtualRelation(key), ..old.clone() })
        }
        (false, false) => {
            check_actions(&child, &key)?;
            constraint::update(schema, &child, Constraint { kind: ConstraintKind::ForeignKey(key), ..old.clone() });
        }
    }
    Ok(summary)
}

pub fn infer(schema: &mut Schema) -> Result<String> {
    let before = schema.clone();
    let implied = implied_relations(&before);
    let summary = match implied.len() {
        0 => return Err(Refusal::new("no column's name and type point to another table's primary key")),
        1 => "Infer 1 virtual relation".to_owned(),
        several => format!("Infer {several} virtual relations"),
    };
    implied.into_iter().try_for_each(|(child, key)| add(schema, child, None, key, true))?;
    Ok(summary)
}
