//! Cuts a schema down to some of its tables, leaving nothing that refers to the others.

use rustc_hash::FxHashSet;

use crate::*;

impl Schema {
    /// Keeps these tables and views with their triggers and sequences. Relations to any
    /// other table go.
    pub fn retain_tables(&mut self, wanted: impl Fn(TableId) -> bool) {
        let tables = self.tables.iter().map(|table| table.id);
        let kept: FxHashSet<_> = tables.chain(self.views.iter().map(|view| view.id)).filter(|&id| wanted(id)).collect();
        self.tables =
            self.tables.iter().filter(|table| kept.contains(&table.id)).map(|table| cut_loose(table, &kept)).collect();
        self.views.retain(|view| kept.contains(&view.id));
        self.triggers.retain(|trigger| kept.contains(&trigger.table));
        self.attachments.retain(|attachment| attachment.table.is_none_or(|table| kept.contains(&table)));
        self.sequences.retain(|sequence| sequence.owned_by.is_none_or(|(table, _)| kept.contains(&table)));
        self.forget_lost_dependencies();
    }

    fn forget_lost_dependencies(&mut self) {
        let whole = self.clone();
        let exists = |dependency: &Dependency| match *dependency {
            Dependency::Table(id) | Dependency::Column(id, _) => whole.name_of(id).is_some(),
            Dependency::Sequence(id) => whole.sequences.contains(id),
            Dependency::Type(_) | Dependency::Function(_) => true,
        };
        update_all(&mut self.views, |view| view.depends_on.retain(exists));
        update_all(&mut self.functions, |function| function.depends_on.retain(exists));
        update_all(&mut self.triggers, |trigger| trigger.depends_on.retain(exists));
        update_all(&mut self.attachments, |attachment| attachment.depends_on.retain(exists));
    }
}

fn update_all<T: Object>(objects: &mut Objects<T>, change: impl Fn(&mut T)) {
    for id in objects.iter().map(|object| object.id()).collect::<Vec<_>>() {
        objects.update(id, &change);
    }
}

fn cut_loose(table: &Table, kept: &FxHashSet<TableId>) -> Table {
    let mut table = table.clone();
    table.constraints.retain(|constraint| constraint.relation().is_none_or(|key| kept.contains(&key.parent)));
    table.inherits.retain(|parent| kept.contains(parent));
    table.partition_of.take_if(|partition| !kept.contains(&partition.parent));
    if table.inherits.is_empty() && table.partition_of.is_none() {
        table.columns.iter_mut().for_each(|column| column.inherited = false);
        table.constraints.iter_mut().for_each(|constraint| constraint.inherited = false);
        table.indexes.iter_mut().for_each(|index| index.attached_to = None);
    }
    table
}
