//! Groups and context views.

use std::collections::BTreeSet;
use std::sync::Arc;

use crowfoot_schema::{ContextId, Diagram, Group, GroupId, Schema, TableId};

use super::lookup::{find_card, find_context, missing, same_label};
use super::{Result, Target};
use crate::Refusal;

const LONGEST_LABEL: usize = 120;

fn label(text: &str) -> Result<String> {
    match text.trim() {
        "" => Err(Refusal::new("a name cannot be empty")),
        long if long.chars().count() > LONGEST_LABEL => {
            Err(Refusal::new(format!("a name may have at most {LONGEST_LABEL} characters")))
        }
        label => Ok(label.replace(char::is_control, " ")),
    }
}

fn cards(schema: &Schema, targets: Option<Vec<Target>>) -> Result<Option<BTreeSet<TableId>>> {
    let card = |target: &Target| Ok(schema.partition_root(find_card(schema, target)?));
    targets.map(|targets| targets.iter().map(card).collect()).transpose()
}

pub fn set_context(
    diagram: &mut Diagram,
    name: &str,
    tables: Option<Vec<Target>>,
    description: Option<String>,
    rename_to: Option<String>,
) -> Result<String> {
    let (existing, tables) = (find_context(diagram, name).ok(), cards(&diagram.schema, tables)?);
    let name = label(rename_to.as_deref().unwrap_or(name))?;
    if find_context(diagram, &name).is_ok_and(|other| Some(other) != existing) {
        return Err(Refusal::new(format!("there is already a context view {name}")));
    }
    let view = diagram.contexts.entry(existing.unwrap_or_else(ContextId::random)).or_default();
    view.name.clone_from(&name);
    if let Some(tables) = tables {
        view.tables = tables;
    }
    if let Some(text) = description {
        view.description = Some(text).filter(|text| !text.trim().is_empty());
    }
    Ok(format!("{} context view {name}", if existing.is_some() { "Change" } else { "Create" }))
}

pub fn drop_context(diagram: &mut Diagram, name: &str) -> Result<String> {
    diagram.contexts.remove(&find_context(diagram, name)?);
    Ok(format!("Drop context view {name}"))
}

fn find_group(diagram: &Diagram, name: &str) -> Result<GroupId> {
    let groups = &diagram.sheet.groups;
    let found = groups.iter().find(|(_, group)| same_label(&group.name, name)).map(|(&id, _)| id);
    found.ok_or_else(|| missing("there is no group", name, groups.values().map(|group| &group.name)))
}

pub fn set_group(
    diagram: &mut Diagram,
    name: &str,
    tables: Option<Vec<Target>>,
    colour: Option<u8>,
    rename_to: Option<String>,
) -> Result<String> {
    let (existing, tables) = (find_group(diagram, name).ok(), cards(&diagram.schema, tables)?);
    let name = label(rename_to.as_deref().unwrap_or(name))?;
    if find_group(diagram, &name).is_ok_and(|other| Some(other) != existing) {
        return Err(Refusal::new(format!("there is already a group {name}")));
    }
    let groups = &mut diagram.sheet.groups;
    let unused_colour = (0..=u8::MAX).find(|colour| groups.values().all(|group| group.colour != *colour)).unwrap_or(0);
    let old = existing.and_then(|id| groups.remove(&id)).map(Arc::unwrap_or_clone);
    let old = old.unwrap_or(Group { colour: unused_colour, ..Group::default() });
    let group =
        Group { name: name.clone(), colour: colour.unwrap_or(old.colour), tables: tables.unwrap_or(old.tables) };
    if group.tables.is_empty() {
        return Err(Refusal::new(format!("the group {name} needs at least one table")));
    }
    for (id, other) in groups.clone().into_iter().filter(|(_, other)| !other.tables.is_disjoint(&group.tables)) {
        match &other.tables - &group.tables {
            tables if tables.is_empty() => groups.remove(&id),
            tables => groups.insert(id, Arc::new(Group { tables, ..(*other).clone() })),
        };
    }
    groups.insert(existing.unwrap_or_else(GroupId::random), Arc::new(group));
    Ok(format!("{} group {name}", if existing.is_some() { "Change" } else { "Create" }))
}

pub fn drop_group(diagram: &mut Diagram, name: &str) -> Result<String> {
    diagram.sheet.groups.remove(&find_group(diagram, name)?);
    Ok(format!("Ungroup {name}"))
}
