//! Arranging and routing on request. A cancelled call leaves the diagram as it was.

use std::sync::Arc;

use crowfoot_schema::{Cancelled, ConstraintId, ContextId, ContextView, Diagram, GroupId, Progress, TableId};

use crate::groups::add_groups_if_large;
use crate::picture::{Picture, Rows};

#[derive(Clone, Copy, Debug)]
pub enum Scope<'a> {
    Everything,
    Tables(&'a [TableId]),
    Group(GroupId),
}

/// Places the tables and routes their lines. Groups stay together; pinned tables, and all outside
/// the scope, stay where they are.
pub fn arrange(
    diagram: &mut Diagram,
    context: Option<ContextId>,
    scope: Scope,
    progress: &Progress,
) -> Result<(), Cancelled> {
    *diagram = arranged(diagram, context, Rows::All, scope, progress)?.diagram().clone();
    Ok(())
}

fn arranged(
    diagram: &Diagram,
    context: Option<ContextId>,
    rows: Rows,
    scope: Scope,
    progress: &Progress,
) -> Result<Picture, Cancelled> {
    let mut picture = Picture::blank(context, rows);
    let mut pending = picture.follow(diagram);
    let tables = match scope {
        Scope::Everything => picture.cards().map(|card| card.id).collect(),
        Scope::Tables(tables) => tables.to_vec(),
        Scope::Group(group) => picture.cards().filter(|card| card.group == Some(group)).map(|card| card.id).collect(),
    };
    picture.arrange(tables, &mut pending, progress)?;
    picture.commit(pending, progress)?;
    Ok(picture)
}

/// Routes these lines afresh, or all for `None`, through their waypoints. No placed table moves.
pub fn route(
    diagram: &mut Diagram,
    context: Option<ContextId>,
    lines: Option<&[ConstraintId]>,
    progress: &Progress,
) -> Result<(), Cancelled> {
    let mut unrouted = diagram.clone();
    if let Some(sheet) = unrouted.sheet_of_mut(context) {
        for id in lines.map_or_else(|| sheet.routes.keys().copied().collect(), <[_]>::to_vec) {
            if let Some(route) = sheet.routes.get_mut(&id) {
                Arc::make_mut(route).points.clear();
            }
        }
    }
    *diagram = completed(&unrouted, context, progress)?.diagram().clone();
    Ok(())
}

fn completed(diagram: &Diagram, context: Option<ContextId>, progress: &Progress) -> Result<Picture, Cancelled> {
    let mut picture = Picture::blank(context, Rows::All);
    let pending = picture.follow(diagram);
    picture.commit(pending, progress)?;
    Ok(picture)
}

/// Gives a freshly read diagram whatever places and routes it lacks, on every sheet. A large one
/// with no places and no groups is grouped first, so that it opens as a map of its domains.
pub fn arrange_import(diagram: &mut Diagram, progress: &Progress) -> Result<(), Cancelled> {
    let mut result = diagram.clone();
    add_groups_if_large(&mut result);
    for context in sheets(diagram) {
        result = completed(&result, context, progress)?.diagram().clone();
    }
    *diagram = result;
    Ok(())
}

/// One sheet as [`arrange_import`] would leave it.
pub fn arranged_picture(
    diagram: &Diagram,
    context: Option<ContextId>,
    progress: &Progress,
) -> Result<Picture, Cancelled> {
    let mut grouped = diagram.clone();
    add_groups_if_large(&mut grouped);
    completed(&grouped, context, progress)
}

pub(crate) fn sheets(diagram: &Diagram) -> Vec<Option<ContextId>> {
    [None].into_iter().chain(diagram.contexts.keys().copied().map(Some)).collect()
}

/// These tables laid out and routed on their own, as a context view of a private copy of the diagram.
pub fn gather(diagram: &Diagram, tables: &[TableId], rows: Rows, progress: &Progress) -> Result<Picture, Cancelled> {
    let (mut copy, context) = (diagram.clone(), ContextId::random());
    copy.contexts.insert(context, ContextView { tables: tables.iter().copied().collect(), ..ContextView::default() });
    arranged(&copy, Some(context), rows, Scope::Everything, progress)
}
