//! Constraints and indexes.

use std::sync::Arc;

use crowfoot_schema::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Converter;
use super::expression::Translator;

/// InnoDB indexes 3,072 bytes, and a character may take four. The rest is for numbers and dates.
const MYSQL_KEY_CHARACTERS: i64 = 750;
/// How long a chain of foreign keys may be for a type to be handed all the way down.
const LONGEST_CHAIN: usize = 8;

pub fn keyed_columns(schema: &Schema) -> FxHashSet<ColumnId> {
    let constraints = schema.tables.iter().flat_map(|table| &table.constraints);
    let keys = constraints.filter(|own| own.key().is_some() || matches!(own.kind, ConstraintKind::ForeignKey(_)));
    let indexes =
        schema.tables.iter().flat_map(|table| &table.indexes).filter(|index| index.unique && index.predicate.is_none());
    keys.flat_map(Constraint::columns).copied().chain(indexes.flat_map(Index::columns)).collect()
}

fn is_long(column: &Column) -> bool {
    let base = column.data_type.base();
    ["text", "blob", "json"].iter().any(|word| base.ends_with(word)) || column.data_type.arguments() == "max"
}

impl Converter<'_> {
    /// Most engines want a foreign key's columns to have exactly the types of those it refers to.
    pub(super) fn match_key_types(&mut self, tables: &[&Arc<Table>]) {
        for _ in 0..LONGEST_CHAIN {
            let mut is_settled = true;
            for (table, key) in tables.iter().flat_map(|table| table.foreign_keys().map(move |(_, key)| (table, key))) {
                for (&own, &referred) in key.columns.iter().zip(&key.parent_columns) {
                    let type_of = |table, id| Some(self.target.tables.get(table)?.column(id)?.data_type.clone());
                    let Some((had, wanted)) = type_of(table.id, own).zip(type_of(key.parent, referred)) else {
                        continue;
                    };
                    if !self.can_refer(&had, &wanted) {
                        self.target
                            .tables
                            .update(table.id, |table| table.column_mut(own).map(|own| own.data_type = wanted.clone()));
                        self.lose_in(
                            table,
                            &table.column_names(&[own]).concat(),
                            format!("{had} becomes {wanted}, like its parent's"),
                        );
                        is_settled = false;
                    }
                }
            }
            if is_settled {
                break;
            }
        }
    }

    fn can_refer(&self, own: &DataType, referred: &DataType) -> bool {
        match self.to {
            Dialect::Sqlite => true,
            _ if own == referred => true,
            Dialect::Postgres => own.family() == referred.family() && own.family() != TypeFamily::Other,
            Dialect::MySql | Dialect::MariaDb => own.base() == "varchar" && referred.base() == "varchar",
            Dialect::SqlServer => false,
        }
    }

    fn part_name(&mut self, table: &Table, name: &str) -> Name {
        self.names.claim(table.name.schema.as_deref(), &table.name.name, name)
    }

    pub(super) fn convert_keys_and_indexes(&mut self, table: &Table) {
        let Some(typed) = self.target.tables.get(table.id).cloned() else { return };
        let (mut converted, translator) = (Table::clone(&typed), Translator::new(self.from, self.to, &typed.columns));
        for constraint in table.constraints.iter().filter(|constraint| constraint.relation().is_none()) {
            let kind = match &constraint.kind {
                ConstraintKind::PrimaryKey(key) => self.convert_key(&typed, key).map(ConstraintKind::PrimaryKey),
                ConstraintKind::Unique(key) => self.convert_key(&typed, key).map(ConstraintKind::Unique),
                ConstraintKind::Check(check) if self.allows_check(table, &typed, check) => translator
                    .condition(&check.expression)
                    .map(|expression| ConstraintKind::Check(Check { expression, columns: check.columns.clone() })),
                _ => None,
            };
            match kind {
                Some(kind) => converted.constraints.push(self.constraint(table, &typed, constraint, kind)),
                None => self.lose_constraint(table, constraint, "is left out"),
            }
        }
        for index in &table.indexes {
            match self.convert_index(&typed, index, &translator) {
                Some(own) => converted.indexes.push(Index { name: self.part_name(&typed, &index.name), ..own }),
                None if index.unique => self.lose_in(
                    table,
                    &index.name,
                    "the unique index is left out, so duplicates are no longer refused",
                ),
                None => self.lose_in(table, &index.name, "the index is left out"),
            }
            if index.predicate.is_some()
                && converted.indexes.last().is_some_and(|own| own.id == index.id && own.predicate.is_none())
            {
                self.lose_in(table, &index.name, "the index covers all rows");
            }
        }
        self.target.tables.insert(converted);
    }

    fn lose_constraint(&mut self, table: &Table, constraint: &Constraint, fate: &str) {
        let columns = || format!("({})", table.column_names(constraint.columns()).join(", "));
        let name = constraint.name.as_ref().map_or_else(columns, Name::to_string);
        self.lose_in(table, &name, format!("the {} {fate}", constraint.kind.noun()));
    }

    fn constraint(
        &mut self,
        table: &Table,
        converted: &Table,
        constraint: &Constraint,
        kind: ConstraintKind,
    ) -> Constraint {
        let is_nameless = matches!(kind, ConstraintKind::PrimaryKey(_)) && self.to.is_mysql_family();
        let name = constraint.name.as_ref().filter(|_| !is_nameless && !constraint.has_made_up_name(self.from));
        let can_defer = self.to == Dialect::Postgres || self.to == Dialect::Sqlite && constraint.relation().is_some();
        if !can_defer && constraint.deferral != Deferral::NotDeferrable {
            self.lose_constraint(table, constraint, "can no longer be deferred");
        }
        Constraint {
            id: constraint.id,
            deferral: if can_defer { constraint.deferral } else { Deferral::NotDeferrable },
            ..Constraint::new(name.map(|name| self.part_name(converted, name)), kind)
        }
    }

    /// MySQL refuses a check on a column that it changes by itself.
    fn allows_check(&self, table: &Table, converted: &Table, check: &Check) -> bool {
        let acts = |action| !matches!(action, Action::NoAction | Action::Restrict);
        let is_set = |key: &ForeignKey| acts(key.on_update) || acts(key.on_delete) && key.on_delete != Action::Cascade;
        let is_changed = |id: &ColumnId| {
            converted.column(*id).is_some_and(|column| column.identity.is_some())
                || table.foreign_keys().any(|(_, key)| key.columns.contains(id) && is_set(key))
        };
        !self.to.is_mysql_family() || !check.columns.iter().any(is_changed)
    }

    fn convert_key(&self, table: &Table, key: &Key) -> Option<Key> {
        let prefixes = self.prefixes(table, &key.columns)?;
        Some(Key { prefixes, ..Key::new(key.columns.clone()) })
            .filter(|key| key.prefixes.is_empty() || self.to.is_mysql_family())
    }

    /// The prefix lengths with which the columns fit into one index; `None` if they cannot.
    fn prefixes(&self, table: &Table, ids: &[ColumnId]) -> Option<Vec<(ColumnId, u32)>> {
        let columns: Vec<_> = ids.iter().map(|&id| table.column(id)).collect::<Option<_>>()?;
        match self.to {
            Dialect::Postgres | Dialect::Sqlite => Some(Vec::new()),
            Dialect::SqlServer => (!columns.iter().any(|column| is_long(column))).then(Vec::new),
            _ if columns.iter().any(|column| column.data_type.family() == TypeFamily::Json) => None,
            _ => {
                let length = |column: &Column| match column.data_type.family() {
                    TypeFamily::Text | TypeFamily::Binary => {
                        Some(column.data_type.sizes().first().copied().unwrap_or(1 << 16))
                    }
                    _ => None,
                };
                let strings: Vec<_> = columns.iter().filter_map(|column| Some((column.id, length(column)?))).collect();
                let fits = strings.iter().map(|(_, length)| length).sum::<i64>() <= MYSQL_KEY_CHARACTERS;
                let share = MYSQL_KEY_CHARACTERS / strings.len().max(1) as i64;
                let cut = strings.into_iter().filter(|&(_, length)| !fits && length > share);
                Some(cut.map(|(id, _)| (id, share.min(255) as u32)).collect())
            }
        }
    }

    fn convert_index(&self, table: &Table, index: &Index, translator: &Translator<'_>) -> Option<Index> {
        if index.method.as_ref().is_some_and(|method| !["hash", "brin", "clustered"].contains(&method.as_str())) {
            return None;
        }
        let plain: Vec<_> = index.parts.iter().filter_map(IndexPart::column).collect();
        let prefixes = self.prefixes(table, &plain)?;
        let part = |part: &IndexPart| {
            let target = match &part.target {
                IndexTarget::Expression(_) if !matches!(self.to, Dialect::Postgres | Dialect::Sqlite) => return None,
                IndexTarget::Expression(expression) => IndexTarget::Expression(translator.value(expression)?.0),
                column => column.clone(),
            };
            let prefix = prefixes.iter().find(|(id, _)| Some(*id) == part.column()).map(|&(_, length)| length);
            Some(IndexPart { descending: part.descending, prefix, ..IndexPart::new(target) })
        };
        let predicate = index.predicate.as_ref().and_then(|predicate| translator.filter(predicate));
        let is_stricter = index.unique && index.predicate.is_some() && predicate.is_none();
        let includes = matches!(self.to, Dialect::Postgres | Dialect::SqlServer);
        let repeats_column = plain.iter().collect::<FxHashSet<_>>().len() < plain.len();
        (!is_stricter && !repeats_column).then_some(Index {
            id: index.id,
            unique: index.unique,
            included: index.included.iter().copied().filter(|_| includes).collect(),
            expression_columns: index.expression_columns.clone(),
            predicate,
            ..Index::new(&index.name, index.parts.iter().map(part).collect::<Option<_>>()?)
        })
    }

    pub(super) fn convert_foreign_keys(&mut self, tables: &[&Arc<Table>]) {
        let mut cascades = Cascades::default();
        for table in tables {
            let Some(mut converted) = self.target.tables.get(table.id).map(|own| Table::clone(own)) else { continue };
            for (constraint, key) in table.relations() {
                let Some(parent) = self.target.tables.get(key.parent).cloned() else {
                    self.lose_constraint(table, constraint, "is left out");
                    continue;
                };
                let mut own = ForeignKey::new(key.columns.clone(), key.parent, key.parent_columns.clone());
                let kind = if constraint.is_virtual() || !self.can_enforce(&converted, &parent, key) {
                    ConstraintKind::VirtualRelation(own)
                } else {
                    [own.on_delete, own.on_update] = self.actions(&converted, key, &mut cascades);
                    let is_same = |had: Action, has: Action| had == has || had == Action::Restrict;
                    if !is_same(key.on_delete, own.on_delete) || !is_same(key.on_update, own.on_update) {
                        self.lose_constraint(table, constraint, "refuses a change that it used to follow");
                    }
                    ConstraintKind::ForeignKey(own)
                };
                let constraint_in_target = self.constraint(table, &converted, constraint, kind);
                if constraint_in_target.is_virtual() && !constraint.is_virtual() {
                    self.lose_constraint(table, constraint, "is left out, as its parent has no fitting unique key");
                }
                converted.constraints.push(constraint_in_target);
            }
            self.target.tables.insert(converted);
        }
    }

    fn can_enforce(&self, table: &Table, parent: &Table, key: &ForeignKey) -> bool {
        let is_key = |set: Vec<ColumnId>| match self.to {
            Dialect::Postgres | Dialect::Sqlite => {
                set.len() == key.parent_columns.len() && set.iter().all(|id| key.parent_columns.contains(id))
            }
            _ => set == key.parent_columns,
        };
        let fits = |(&own, &referred)| {
            table
                .column(own)
                .zip(parent.column(referred))
                .is_some_and(|(own, referred)| self.can_refer(&own.data_type, &referred.data_type))
        };
        let is_whole = |table, columns| self.prefixes(table, columns).is_some_and(|prefixes| prefixes.is_empty());
        parent.unique_column_sets().any(is_key)
            && key.columns.iter().zip(&key.parent_columns).all(fits)
            && is_whole(table, &key.columns)
            && is_whole(parent, &key.parent_columns)
    }

    /// What it does on delete and on update.
    fn actions(&self, table: &Table, key: &ForeignKey, cascades: &mut Cascades) -> [Action; 2] {
        let columns = || key.columns.iter().filter_map(|&id| table.column(id));
        let is_strict = !matches!(self.to, Dialect::Postgres | Dialect::Sqlite);
        let actions = [key.on_delete, key.on_update].map(|action| match action {
            Action::SetNull if !key.on_delete_columns.is_empty() => Action::NoAction,
            Action::SetNull if is_strict && columns().any(|column| !column.nullable) => Action::NoAction,
            Action::SetDefault if is_strict => Action::NoAction,
            Action::Restrict if self.to == Dialect::SqlServer => Action::NoAction,
            other => other,
        });
        let is_refused =
            self.to == Dialect::SqlServer && actions != [Action::NoAction; 2] && !cascades.add(table.id, key.parent);
        if is_refused { [Action::NoAction; 2] } else { actions }
    }
}

/// SQL Server lets a change cascade from one table to another along one path only.
#[derive(Default)]
struct Cascades {
    parents: FxHashMap<TableId, Vec<TableId>>,
    children: FxHashMap<TableId, Vec<TableId>>,
}

fn reach(edges: &FxHashMap<TableId, Vec<TableId>>, starts: impl IntoIterator<Item = TableId>) -> FxHashSet<TableId> {
    let (mut waiting, mut reached) = (Vec::from_iter(starts), FxHashSet::default());
    while let Some(table) = waiting.pop() {
        if reached.insert(table) {
            waiting.extend(edges.get(&table).into_iter().flatten());
        }
    }
    reached
}

impl Cascades {
    fn add(&mut self, child: TableId, parent: TableId) -> bool {
        let is_only_path =
            reach(&self.parents, reach(&self.children, [child])).is_disjoint(&reach(&self.parents, [parent]));
        if is_only_path {
            self.parents.entry(child).or_default().push(parent);
            self.children.entry(parent).or_default().push(child);
        }
        is_only_path
    }
}
