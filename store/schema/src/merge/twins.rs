//! Recognises what two sides each created under the same name, such as the column that both added.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::*;

/// [`merge`] for sides that were edited apart. What has one name on both sides is one object, and
/// takes their id, so even a file that was imported afresh merges field by field.
pub fn merge_by_name(base: &Diagram, ours: &Diagram, theirs: &Diagram) -> Merged {
    let (base, ours) = (with_ids_of(&theirs.schema, base), with_ids_of(&theirs.schema, ours));
    merge(&base, &ours, theirs)
}

fn with_ids_of(reference: &Schema, diagram: &Diagram) -> Diagram {
    let old = &diagram.schema;
    let schema = align(reference, old, &[]).map_or_else(|_| old.clone(), |aligned| aligned.schema);
    let mut ids = NewIds::default();
    // Aligning changes neither names nor order.
    for (before, after) in old.tables.sorted().into_iter().zip(schema.tables.sorted()) {
        ids.tables.insert(before.id, after.id);
        ids.columns.extend(before.columns.iter().zip(&after.columns).map(|(a, b)| (a.id, b.id)));
        ids.relations.extend(before.constraints.iter().zip(&after.constraints).map(|(a, b)| (a.id, b.id)));
    }
    ids.tables.extend(old.views.sorted().into_iter().zip(schema.views.sorted()).map(|(a, b)| (a.id, b.id)));
    let ignores = diagram.properties.lint_ignores.iter().map(|ignore| LintIgnore {
        rule: ignore.rule.clone(),
        table: ignore.table.map(|id| new_id(&ids.tables, id)),
        column: ignore.column.map(|id| new_id(&ids.columns, id)),
    });
    let contexts = diagram.contexts.iter().map(|(&id, view)| {
        (id, ContextView { tables: ids.members(&view.tables), sheet: ids.sheet(&view.sheet), ..view.clone() })
    });
    Diagram {
        properties: Properties { lint_ignores: ignores.collect(), ..diagram.properties.clone() },
        schema,
        sheet: ids.sheet(&diagram.sheet),
        contexts: contexts.collect(),
    }
}

#[derive(Default)]
struct NewIds {
    tables: FxHashMap<TableId, TableId>,
    columns: FxHashMap<ColumnId, ColumnId>,
    relations: FxHashMap<ConstraintId, ConstraintId>,
}

fn new_id<Id: Copy + Eq + std::hash::Hash>(ids: &FxHashMap<Id, Id>, id: Id) -> Id {
    ids.get(&id).copied().unwrap_or(id)
}

impl NewIds {
    fn members(&self, tables: &BTreeSet<TableId>) -> BTreeSet<TableId> {
        tables.iter().map(|&id| new_id(&self.tables, id)).collect()
    }

    fn sheet(&self, sheet: &Sheet) -> Sheet {
        let group = |group: &Group| Group { tables: self.members(&group.tables), ..group.clone() };
        Sheet {
            placements: sheet.placements.iter().map(|(&id, &at)| (new_id(&self.tables, id), at)).collect(),
            routes: sheet.routes.iter().map(|(&id, route)| (new_id(&self.relations, id), route.clone())).collect(),
            groups: sheet.groups.iter().map(|(&id, old)| (id, group(old))).collect(),
            notes: sheet.notes.clone(),
        }
    }
}
