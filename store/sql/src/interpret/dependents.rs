//! What depends on an object, as `pg_depend` would tell.

use crowfoot_schema::*;

use super::find::{Target, has_index};
use super::inheritance::is_like_key;
use super::lookup::Holder;
use super::references::same_set;
use super::text::rewrite_texts;
use super::{Dropped, DroppedKind, Interpreter, constraints};
use crate::mentions::TextKind;
use crate::rules::DroppedColumn;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bond {
    /// It goes with the object, unasked.
    Part,
    /// It keeps the object from being dropped, unless `CASCADE` takes it too.
    Dependent,
}

type Bonds = Vec<(Target, Bond)>;

pub(super) fn noun_of(kind: AttachmentKind) -> &'static str {
    match kind {
        AttachmentKind::Policy => "policy",
        AttachmentKind::Grant => "grant",
        AttachmentKind::Owner => "owner",
        AttachmentKind::Rule => "rule",
        AttachmentKind::Other => "object",
    }
}

impl Interpreter {
    pub(super) fn bonds(&self, target: Target) -> Bonds {
        let dependents = |dependency| self.users(dependency).into_iter().map(|user| (user, Bond::Dependent)).collect();
        let table = |id| self.table(id).ok();
        let bonds = match target {
            Target::Namespace(id) => self.schema.namespaces.get(id).map(|it| self.contents(&it.name.name)),
            Target::DefaultNamespace => self.dialect().default_schema().map(|name| self.contents(name)),
            Target::Relation(id) => Some(self.relation_bonds(id)),
            Target::Column(id, column) => table(id).and_then(|it| Some(self.column_bonds(&it, it.column(column)?))),
            Target::Constraint(id, own) => {
                table(id).and_then(|it| Some(self.constraint_bonds(&it, it.constraint(own)?)))
            }
            Target::Index(id, own) => {
                table(id).and_then(|it| Some(self.index_bonds(&it, it.indexes.iter().find(|index| index.id == own)?)))
            }
            Target::Type(id) => Some(dependents(Dependency::Type(id))),
            Target::Sequence(id) => Some(dependents(Dependency::Sequence(id))),
            Target::Function(id) => Some(dependents(Dependency::Function(id))),
            _ => None,
        };
        bonds.unwrap_or_default()
    }

    pub(super) fn contents(&self, namespace: &str) -> Bonds {
        fn within<T: Object>(objects: &Objects<T>, namespace: &str, target: fn(T::Id) -> Target) -> Bonds {
            let inside = objects.iter().filter(|object| object.name().schema.as_deref() == Some(namespace));
            inside.map(|object| (target(object.id()), Bond::Dependent)).collect()
        }
        let Schema { extensions, types, sequences, tables, views, functions, .. } = &self.schema;
        [
            within(tables, namespace, Target::Relation),
            within(views, namespace, Target::Relation),
            within(types, namespace, Target::Type),
            within(sequences, namespace, Target::Sequence),
            within(functions, namespace, Target::Function),
            within(extensions, namespace, Target::Extension),
        ]
        .concat()
    }

    /// Whatever names `target` in a way that the engine tracks.
    fn users(&self, target: Dependency) -> Vec<Target> {
        let mut users = Vec::new();
        let lists = |all: &[Dependency]| {
            let is_it = |it: &Dependency| *it == target || it.table().map(Dependency::Table) == Some(target);
            self.habits().views_bind && all.iter().any(is_it)
        };
        let Schema { views, functions, triggers, attachments, .. } = &self.schema;
        let mut unchanged = self.schema.clone();
        for holder in self.mentioners(target) {
            users.extend(match holder {
                Holder::Relation(id) => views.get(id).filter(|it| lists(&it.depends_on)).map(|_| Target::Relation(id)),
                Holder::Function(id) => {
                    functions.get(id).filter(|it| lists(&it.depends_on)).map(|_| Target::Function(id))
                }
                Holder::Trigger(id) => triggers.get(id).filter(|it| lists(&it.depends_on)).map(|_| Target::Trigger(id)),
                Holder::Attachment(id) => {
                    attachments.get(id).filter(|it| lists(&it.depends_on)).map(|_| Target::Attachment(id))
                }
                Holder::Type(_) | Holder::Sequence(_) => None,
            });
            if matches!(holder, Holder::Relation(_) | Holder::Type(_)) {
                rewrite_texts(&self.schema, &mut unchanged, holder, &mut |text| {
                    // Keys and indexes list their own columns, and go with them unasked.
                    let is_listed = matches!(target, Dependency::Column(..))
                        && (text.kind == TextKind::Type
                            || !matches!(text.part, Target::Column(..) | Target::Relation(_)));
                    if text.kind != TextKind::Query && !is_listed && text.mentions(&self.schema).has(target) {
                        users.push(text.part);
                    }
                    None
                });
            }
        }
        users
    }

    /// Something that PostgreSQL will not rebuild for a column's new type.
    pub(super) fn fixes_type_of(&self, table: TableId, column: ColumnId) -> Option<Target> {
        let users = if self.is_postgres() { self.users(Dependency::Column(table, column)) } else { Vec::new() };
        users.into_iter().min_by_key(|&user| self.dropped(user))
    }

    fn relation_bonds(&self, id: TableId) -> Bonds {
        let mut bonds = Bonds::new();
        for holder in self.belongings(id) {
            let part = match holder {
                Holder::Trigger(own) => {
                    self.schema.triggers.get(own).filter(|it| it.table == id).map(|_| Target::Trigger(own))
                }
                Holder::Attachment(own) => {
                    self.schema.attachments.get(own).filter(|it| it.table == Some(id)).map(|_| Target::Attachment(own))
                }
                _ => None,
            };
            bonds.extend(part.map(|part| (part, Bond::Part)));
        }
        bonds.extend(self.owned_sequences(id, None).into_iter().map(|it| (Target::Sequence(it), Bond::Part)));
        let is_partitioned = self.schema.tables.get(id).is_some_and(|table| table.partition_by.is_some());
        let bond = if is_partitioned { Bond::Part } else { Bond::Dependent };
        bonds.extend(self.children(id).into_iter().map(|child| (Target::Relation(child), bond)));
        // Where keys may dangle they stay, and wait for another table of this name.
        let keys = self.keys_to(id).into_iter().filter(|(_, key)| key.is_virtual() || !self.allows_dangling_keys());
        bonds.extend(keys.map(key_bond));
        bonds.extend(self.users(Dependency::Table(id)).into_iter().map(|user| (user, Bond::Dependent)));
        bonds
    }

    pub(super) fn owned_sequences(&self, table: TableId, column: Option<ColumnId>) -> Vec<SequenceId> {
        let sequences = self.belongings(table).into_iter().filter_map(|holder| match holder {
            Holder::Sequence(id) => self.schema.sequences.get(id),
            _ => None,
        });
        let is_owner = |(own_table, own_column)| own_table == table && column.is_none_or(|it| it == own_column);
        sequences.filter(|sequence| sequence.owned_by.is_some_and(is_owner)).map(|sequence| sequence.id).collect()
    }

    fn column_bonds(&self, table: &Table, column: &Column) -> Bonds {
        let (id, habit) = (table.id, self.habits().dropped_column);
        let bond = |is_left_with_others: bool, may_refuse: bool| match habit {
            DroppedColumn::LeavesThem if is_left_with_others => None,
            DroppedColumn::IsRefused | DroppedColumn::LeavesThem if may_refuse => Some(Bond::Dependent),
            _ => Some(Bond::Part),
        };
        let is_strict = habit == DroppedColumn::IsRefused;
        let mut bonds = Bonds::new();
        for constraint in &table.constraints {
            let included = constraint.key().map_or(&[][..], |key| &key.included);
            if constraint.columns().iter().chain(included).any(|&own| own == column.id) {
                let bond = match &constraint.kind {
                    ConstraintKind::VirtualRelation(_) => Some(Bond::Part),
                    // SQLite drops what was written on the column itself.
                    ConstraintKind::ForeignKey(_) | ConstraintKind::Check(_)
                        if self.dialect() == Dialect::Sqlite && constraint.columns().len() == 1 =>
                    {
                        Some(Bond::Part)
                    }
                    ConstraintKind::ForeignKey(_) => bond(false, true),
                    kind => bond(has_index(kind) && constraint.columns().len() > 1, is_strict),
                };
                bonds.extend(bond.map(|bond| (Target::Constraint(id, constraint.id), bond)));
            }
        }
        for index in table.indexes.iter().filter(|index| index.columns().any(|own| own == column.id)) {
            let has_others = index.parts.len() > 1 && !index.expression_columns.contains(&column.id);
            bonds.extend(bond(has_others, is_strict).map(|bond| (Target::Index(id, index.id), bond)));
        }
        bonds
            .extend(self.owned_sequences(id, Some(column.id)).into_iter().map(|it| (Target::Sequence(it), Bond::Part)));
        for child in self.children(id).into_iter().filter_map(|child| self.schema.tables.get(child)) {
            let has_it = |other: &TableId| {
                *other != id && self.schema.columns_of(*other).iter().any(|it| it.name == column.name)
            };
            let copy = child.column_named(&column.name, self.dialect()).filter(|it| it.inherited);
            let copy = copy.filter(|_| !child.inherits.iter().any(has_it));
            bonds.extend(copy.map(|copy| (Target::Column(child.id, copy.id), Bond::Part)));
        }
        let is_target = |key: &Constraint| key.relation().is_some_and(|key| key.parent_columns.contains(&column.id));
        bonds.extend(self.keys_to(id).into_iter().filter(|(_, key)| is_target(key)).map(key_bond));
        bonds.extend(self.users(Dependency::Column(id, column.id)).into_iter().map(|user| (user, Bond::Dependent)));
        bonds
    }

    fn constraint_bonds(&self, table: &Table, constraint: &Constraint) -> Bonds {
        let mut bonds = constraint.key().map(|key| self.keys_resting_on(table, &key.columns)).unwrap_or_default();
        let Some(definition) = constraints::definition_of(table, constraint) else { return bonds };
        for child in self.children(table.id).into_iter().filter_map(|child| self.schema.tables.get(child)) {
            let is_copy = |own: &&Constraint| {
                if has_index(&own.kind) {
                    is_like_key(child, own, &definition.rule)
                } else {
                    own.name == constraint.name
                }
            };
            let copy = child.constraints.iter().filter(|own| own.inherited).find(is_copy);
            bonds.extend(copy.map(|copy| (Target::Constraint(child.id, copy.id), Bond::Part)));
        }
        bonds
    }

    fn index_bonds(&self, table: &Table, index: &Index) -> Bonds {
        let columns: Option<Vec<_>> = index.parts.iter().map(IndexPart::column).collect();
        let columns = columns.filter(|_| index.unique && index.predicate.is_none());
        let mut bonds = columns.map(|columns| self.keys_resting_on(table, &columns)).unwrap_or_default();
        for child in self.partitions(table).into_iter().filter_map(|child| self.schema.tables.get(child)) {
            let attached = child.indexes.iter().filter(|own| own.attached_to.as_ref() == Some(&index.name));
            bonds.extend(attached.map(|own| (Target::Index(child.id, own.id), Bond::Part)));
        }
        bonds
    }

    /// The foreign keys that need the one key or index on these columns.
    fn keys_resting_on(&self, table: &Table, columns: &[ColumnId]) -> Bonds {
        let supports = table.unique_column_sets().filter(|set| same_set(set, columns)).count();
        if supports > 1 || !self.habits().references_need_key {
            return Bonds::new();
        }
        let rests = |key: &Constraint| {
            !key.is_virtual() && key.relation().is_some_and(|it| same_set(&it.parent_columns, columns))
        };
        self.keys_to(table.id).into_iter().filter(|(_, key)| rests(key)).map(key_bond).collect()
    }

    pub(super) fn dropped(&self, target: Target) -> Option<Dropped> {
        use DroppedKind as Kind;
        fn whole<T: Object>(kind: Kind, object: Option<&std::sync::Arc<T>>) -> Option<Dropped> {
            Some(Dropped { kind, name: object?.name().name.clone(), table: None })
        }
        let part = |kind, name: &Name, table| Dropped { kind, name: name.clone(), table: Some(table) };
        let schema = &self.schema;
        let column = |table, id| schema.columns_of(table).iter().find(|column| column.id == id);
        match target {
            Target::Namespace(id) => whole(Kind::Namespace, schema.namespaces.get(id)),
            Target::DefaultNamespace => {
                Some(Dropped { kind: Kind::Namespace, name: schema.dialect.default_schema()?.into(), table: None })
            }
            Target::Extension(id) => whole(Kind::Extension, schema.extensions.get(id)),
            Target::Type(id) => whole(Kind::Type, schema.types.get(id)),
            Target::Sequence(id) => whole(Kind::Sequence, schema.sequences.get(id)),
            Target::Function(id) => whole(Kind::Function, schema.functions.get(id)),
            Target::Relation(id) => {
                let view =
                    schema.views.get(id).map(|it| if it.materialized { Kind::MaterializedView } else { Kind::View });
                Some(part(view.unwrap_or(Kind::Table), &schema.name_of(id)?.name, id))
            }
            Target::Column(table, id) => Some(part(Kind::Column, &column(table, id)?.name, table)),
            Target::Default(table, id) => Some(part(Kind::Default, &column(table, id)?.name, table)),
            Target::Identity(table, id) => {
                Some(part(Kind::Sequence, &column(table, id)?.identity.as_ref()?.sequence_name.as_ref()?.name, table))
            }
            Target::Constraint(table, id) => {
                let constraint = schema.tables.get(table)?.constraint(id)?;
                let kind = if constraint.relation().is_some() { Kind::ForeignKey } else { Kind::Constraint };
                Some(part(kind, &constraint.name.clone().unwrap_or_default(), table))
            }
            Target::Index(table, id) => {
                Some(part(Kind::Index, &self.table(table).ok()?.indexes.iter().find(|it| it.id == id)?.name, table))
            }
            Target::Trigger(id) => schema.triggers.get(id).map(|it| part(Kind::Trigger, &it.name.name, it.table)),
            Target::Attachment(id) => {
                let attachment = schema.attachments.get(id)?;
                Some(Dropped { kind: Kind::Attachment, name: attachment.name.name.clone(), table: attachment.table })
            }
        }
    }

    /// An object in a message: `foreign key "f" of "orders"`.
    pub(super) fn describe(&self, target: Target) -> String {
        let Some(Dropped { kind, name, table }) = self.dropped(target) else { return "an object".to_owned() };
        let attachment = if let Target::Attachment(id) = target { self.schema.attachments.get(id) } else { None };
        let noun = attachment.map_or(kind.noun(), |attachment| noun_of(attachment.kind));
        match (target, table.and_then(|table| self.schema.name_of(table))) {
            (Target::Relation(_), Some(own)) => format!("{noun} {}", self.said(own)),
            (_, Some(table)) if name.is_empty() => format!("a {noun} of {}", self.said(table)),
            (_, Some(table)) => format!("{noun} \"{name}\" of {}", self.said(table)),
            (_, None) => format!("{noun} \"{name}\""),
        }
    }
}

fn key_bond((table, key): (TableId, Constraint)) -> (Target, Bond) {
    (Target::Constraint(table, key.id), if key.is_virtual() { Bond::Part } else { Bond::Dependent })
}

impl DroppedKind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Namespace => "schema",
            Self::Extension => "extension",
            Self::Table => "table",
            Self::View => "view",
            Self::MaterializedView => "materialized view",
            Self::Column => "column",
            Self::Default => "the default of column",
            Self::ForeignKey => "foreign key",
            Self::Constraint => "constraint",
            Self::Index => "index",
            Self::Type => "type",
            Self::Sequence => "sequence",
            Self::Function => "function",
            Self::Trigger => "trigger",
            Self::Attachment => "policy, rule or grant",
        }
    }
}
