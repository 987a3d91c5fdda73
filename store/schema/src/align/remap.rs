//! Replaces ids throughout a schema, in objects and in every reference to them.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::*;

/// From each id that changes to its replacement.
#[derive(Default)]
pub(super) struct IdMap {
    pub namespaces: FxHashMap<NamespaceId, NamespaceId>,
    pub extensions: FxHashMap<ExtensionId, ExtensionId>,
    pub types: FxHashMap<TypeId, TypeId>,
    pub labels: FxHashMap<LabelId, LabelId>,
    pub attributes: FxHashMap<ColumnId, ColumnId>,
    pub sequences: FxHashMap<SequenceId, SequenceId>,
    pub tables: FxHashMap<TableId, TableId>,
    pub columns: FxHashMap<(TableId, ColumnId), ColumnId>,
    pub constraints: FxHashMap<ConstraintId, ConstraintId>,
    pub indexes: FxHashMap<IndexId, IndexId>,
    pub functions: FxHashMap<FunctionId, FunctionId>,
    pub triggers: FxHashMap<TriggerId, TriggerId>,
    pub attachments: FxHashMap<AttachmentId, AttachmentId>,
}

fn replace<Id: Copy + Eq + Hash>(id: &mut Id, replacements: &FxHashMap<Id, Id>) {
    *id = replacements.get(id).copied().unwrap_or(*id);
}

/// Objects that stay as they are stay shared, which keeps a later diff cheap.
fn remapped<T: Object>(objects: &Objects<T>, ids: &FxHashMap<T::Id, T::Id>, change: impl Fn(&mut T)) -> Objects<T> {
    let remap = |object: &Arc<T>| {
        let mut changed = T::clone(object);
        change(&mut changed);
        changed.set_id(ids.get(&object.id()).copied().unwrap_or(object.id()));
        if changed == **object { Arc::clone(object) } else { Arc::new(changed) }
    };
    objects.iter().map(remap).collect()
}

impl IdMap {
    pub fn table(&self, id: TableId) -> TableId {
        self.tables.get(&id).copied().unwrap_or(id)
    }

    pub fn column(&self, table: TableId, id: ColumnId) -> ColumnId {
        self.columns.get(&(table, id)).copied().unwrap_or(id)
    }

    pub fn owner(&self, (table, column): (TableId, ColumnId)) -> (TableId, ColumnId) {
        (self.table(table), self.column(table, column))
    }

    pub fn apply(&self, schema: &Schema) -> Schema {
        Schema {
            dialect: schema.dialect,
            namespaces: remapped(&schema.namespaces, &self.namespaces, |_| {}),
            extensions: remapped(&schema.extensions, &self.extensions, |_| {}),
            types: remapped(&schema.types, &self.types, |user_type| self.remap_type(user_type)),
            sequences: remapped(&schema.sequences, &self.sequences, |sequence| {
                sequence.owned_by = sequence.owned_by.map(|owner| self.owner(owner));
            }),
            tables: remapped(&schema.tables, &self.tables, |table| self.remap_table(table)),
            views: remapped(&schema.views, &self.tables, |view| {
                self.remap_columns(view.id, view.columns.iter_mut().map(|column| &mut column.id));
                self.remap_indexes(view.id, &mut view.indexes);
                self.remap_dependencies(&mut view.depends_on);
            }),
            functions: remapped(&schema.functions, &self.functions, |function| {
                self.remap_dependencies(&mut function.depends_on);
            }),
            triggers: remapped(&schema.triggers, &self.triggers, |trigger| {
                replace(&mut trigger.table, &self.tables);
                self.remap_dependencies(&mut trigger.depends_on);
            }),
            attachments: remapped(&schema.attachments, &self.attachments, |attachment| {
                attachment.table = attachment.table.map(|table| self.table(table));
                self.remap_dependencies(&mut attachment.depends_on);
            }),
        }
    }

    fn remap_type(&self, user_type: &mut UserType) {
        match &mut user_type.kind {
            TypeKind::Enum(labels) => labels.iter_mut().for_each(|label| replace(&mut label.id, &self.labels)),
            TypeKind::Composite(attributes) => {
                attributes.iter_mut().for_each(|attribute| replace(&mut attribute.id, &self.attributes));
            }
            TypeKind::Domain(_) | TypeKind::Other(_) => {}
        }
    }

    fn remap_table(&self, table: &mut Table) {
        self.remap_columns(table.id, table.columns.iter_mut().map(|column| &mut column.id));
        self.remap_indexes(table.id, &mut table.indexes);
        for constraint in &mut table.constraints {
            replace(&mut constraint.id, &self.constraints);
            self.remap_constraint(table.id, &mut constraint.kind);
        }
        let parents = table.partition_of.iter_mut().map(|partition| &mut partition.parent);
        parents.chain(&mut table.inherits).for_each(|parent| replace(parent, &self.tables));
    }

    fn remap_constraint(&self, table: TableId, kind: &mut ConstraintKind) {
        match kind {
            ConstraintKind::PrimaryKey(key) | ConstraintKind::Unique(key) => {
                self.remap_columns(table, key.columns.iter_mut().chain(&mut key.included).chain(&mut key.descending));
                self.remap_columns(table, key.prefixes.iter_mut().map(|(column, _)| column));
            }
            ConstraintKind::ForeignKey(key) | ConstraintKind::VirtualRelation(key) => {
                self.remap_columns(table, key.columns.iter_mut().chain(&mut key.on_delete_columns));
                self.remap_columns(key.parent, &mut key.parent_columns);
                replace(&mut key.parent, &self.tables);
            }
            ConstraintKind::Check(check) | ConstraintKind::Exclusion(check) => {
                self.remap_columns(table, &mut check.columns);
            }
        }
    }

    fn remap_indexes(&self, table: TableId, indexes: &mut [Index]) {
        for index in indexes {
            replace(&mut index.id, &self.indexes);
            self.remap_columns(table, index.included.iter_mut().chain(&mut index.expression_columns));
            for part in &mut index.parts {
                if let IndexTarget::Column(column) = &mut part.target {
                    *column = self.column(table, *column);
                }
            }
        }
    }

    fn remap_columns<'a>(&self, table: TableId, columns: impl IntoIterator<Item = &'a mut ColumnId>) {
        columns.into_iter().for_each(|column| *column = self.column(table, *column));
    }

    fn remap_dependencies(&self, dependencies: &mut [Dependency]) {
        for dependency in dependencies {
            match dependency {
                Dependency::Table(table) => replace(table, &self.tables),
                Dependency::Column(table, column) => (*table, *column) = self.owner((*table, *column)),
                Dependency::Type(id) => replace(id, &self.types),
                Dependency::Sequence(id) => replace(id, &self.sequences),
                Dependency::Function(id) => replace(id, &self.functions),
            }
        }
    }
}
