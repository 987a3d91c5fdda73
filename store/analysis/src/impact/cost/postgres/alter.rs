//! What each action of `ALTER TABLE` costs.

use crowfoot_schema::*;
use crowfoot_sql::phrase::Phrase;
use crowfoot_sql::statement::LockMode::*;
use crowfoot_sql::statement::*;
use itertools::Itertools;

use super::REPACK;
use crate::impact::cost::{COPY_IN_BATCHES, Doubt, FILL_IN_BATCHES, Toll};
use crate::impact::model::casts;
use crate::impact::walk::Analyser;

const VALIDATE_LATER: &str = "Add it as NOT VALID, and VALIDATE CONSTRAINT in a later transaction.";
const INDEX_FIRST: &str = "Create a unique index CONCURRENTLY, and add the constraint USING INDEX.";
const CHECK_FIRST: &str =
    "Add CHECK (column IS NOT NULL) NOT VALID and validate it first; SET NOT NULL then reads nothing.";

impl Analyser<'_> {
    pub(super) fn action_tolls(&self, table: &Table, action: &TableAction, recurse: bool) -> Vec<Toll> {
        use TableAction::*;
        let (exclusive, light) = (Toll::lock(table.id, AccessExclusive), Toll::lock(table.id, ShareUpdateExclusive));
        let all = |toll| self.with_family(toll, recurse);
        let other = |name: &QualifiedName, mode| self.table_named(name).map(|it| Toll::lock(it.id, mode));
        let moved =
            |is_moved: bool| self.with_family(if is_moved { exclusive.rewriting(REPACK) } else { exclusive }, false);
        let option =
            |name: &str, default: &'static str| table.options.get(name).map_or(default.to_owned(), Clone::clone);
        let setting = |mut names: Box<dyn Iterator<Item = &Name> + '_>| {
            let is_heavy = names.any(|name| {
                ["row level", "replica identity", "of type", "user_catalog"].iter().any(|it| name.contains(it))
            });
            vec![if is_heavy { exclusive } else { light }]
        };
        match action {
            AddColumn { definition, .. } if table.column_named(&definition.column.name, self.dialect).is_some() => {
                vec![exclusive]
            }
            AddColumn { definition, .. } => all(self.new_column_toll(exclusive, definition)),
            AlterColumn { name, change } => {
                let Some(column) = table.column_named(name, self.dialect) else { return all(exclusive) };
                match change {
                    ColumnChange::SetType { data_type, using, collation } => {
                        self.type_tolls(table, column, data_type, using.as_deref(), *collation != column.collation)
                    }
                    ColumnChange::SetNullable(false)
                        if column.nullable && !self.is_checked_not_null(table, column.id) =>
                    {
                        all(exclusive.scanning(CHECK_FIRST))
                    }
                    ColumnChange::SetNullable(false) if !column.nullable && table.partition_by.is_some() => {
                        vec![exclusive]
                    }
                    ColumnChange::SetExpression(_) => all(exclusive.rewriting(COPY_IN_BATCHES)),
                    ColumnChange::SetOption(name, _) if name == "storage" => all(exclusive),
                    ColumnChange::SetOption(name, _) if name != "compression" => all(light),
                    ColumnChange::SetNullable(_)
                    | ColumnChange::SetDefault(_)
                    | ColumnChange::DropExpression { .. } => all(exclusive),
                    _ => vec![exclusive],
                }
            }
            AddConstraint(constraint) => self.constraint_tolls(table, constraint, recurse),
            ValidateConstraint(name) => {
                let constraint =
                    table.constraints.iter().find(|it| it.name.as_ref() == Some(name)).filter(|it| it.not_valid);
                let parent = constraint.and_then(Constraint::relation).map(|key| Toll::lock(key.parent, RowShare));
                let own =
                    if constraint.is_some() { light.scanning("Validate it in a later transaction.") } else { light };
                all(own).into_iter().chain(parent).collect()
            }
            // Even with ONLY, the heirs' copies are marked as their own.
            DropColumn { .. } => self.with_family(exclusive, true),
            RenameColumn { .. } => all(exclusive),
            DropConstraint { name, .. } | RenameConstraint { from: name, .. } => {
                let kind = table.constraints.iter().find(|it| it.name.as_ref() == Some(name)).map(|it| &it.kind);
                let is_check = matches!(kind, Some(ConstraintKind::Check(_)));
                self.with_family(
                    exclusive,
                    is_check || (table.partition_by.is_some() && matches!(action, DropConstraint { .. })),
                )
            }
            AttachPartition { partition, .. } => {
                let toll = other(partition, AccessExclusive)
                    .map(|it| it.scanning("Give the table a valid check that matches the bounds first."));
                toll.into_iter()
                    .flat_map(|toll| self.with_family(toll, true))
                    .chain(self.partitioning_tolls(table, ShareUpdateExclusive, true))
                    .collect()
            }
            DetachPartition { partition, concurrently } => {
                let own = self.partitioning_tolls(
                    table,
                    if *concurrently { ShareUpdateExclusive } else { AccessExclusive },
                    false,
                );
                other(partition, AccessExclusive)
                    .into_iter()
                    .flat_map(|toll| self.with_family(toll, true))
                    .chain(own)
                    .collect()
            }
            Inherit(parent) => [exclusive].into_iter().chain(other(parent, ShareUpdateExclusive)).collect(),
            SetLogged(is_logged) => moved(*is_logged == table.options.contains_key("unlogged")),
            SetTablespace(name) => moved(*name != option("tablespace", "pg_default")),
            SetAccessMethod(name) => moved(*name != option("access method", "heap")),
            SetOptions(options) => setting(Box::new(options.keys())),
            ResetOptions(names) => setting(Box::new(names.iter())),
            SetTriggerState { .. } => {
                let has_triggers = self.interpreter.triggers_of(table.id).next().is_some();
                self.with_family(Toll::lock(table.id, ShareRowExclusive), has_triggers && table.partition_by.is_some())
            }
            _ => vec![exclusive],
        }
    }

    fn new_column_toll(&self, toll: Toll, ColumnDefinition { column, constraints, .. }: &ColumnDefinition) -> Toll {
        let is_constrained =
            casts::domains(self.schema(), &column.data_type).iter().any(|it| it.not_null || !it.checks.is_empty());
        let is_numbered = column.identity.is_some() || column.data_type.as_str().ends_with("serial");
        let is_checked =
            |it: &ConstraintDefinition| !matches!(it.rule, Rule::ForeignKey(_)) || column.default.is_some();
        let default = self.default_of(column).unwrap_or_default();
        let toll = Toll { doubt: self.strangers(self.phrase(&default)).first().map(|_| Doubt::Volatile), ..toll };
        if is_numbered || self.is_volatile(self.phrase(&default)) {
            toll.rewriting(FILL_IN_BATCHES)
        } else if is_constrained {
            toll.rewriting("Use the domain's base type with a NOT VALID check.")
        } else if column.generated.as_ref().is_some_and(|it| it.stored) {
            toll.rewriting("Add a plain column that a trigger keeps up, and fill it in batches.")
        } else if constraints.iter().any(is_checked) || (!column.nullable && column.default.is_none()) {
            toll.scanning("Add the column first, and its constraints in statements of their own.")
        } else {
            toll
        }
    }

    fn constraint_tolls(&self, table: &Table, constraint: &ConstraintDefinition, recurse: bool) -> Vec<Toll> {
        let exclusive = Toll::lock(table.id, AccessExclusive);
        let checked = |toll: Toll| if constraint.not_valid { toll } else { toll.scanning(VALIDATE_LATER) };
        match &constraint.rule {
            Rule::ForeignKey(reference) => {
                let parent = self.table_named(&reference.parent).filter(|_| !self.own_rows(table.id).is_empty());
                let tables = [table.id].into_iter().chain(parent.map(|it| it.id));
                tables.flat_map(|id| self.with_partitions(checked(Toll::lock(id, ShareRowExclusive)))).collect()
            }
            Rule::Check(_) | Rule::NotNull(_) => {
                self.with_family(checked(exclusive), recurse && !constraint.options.contains_key("no inherit"))
            }
            Rule::PrimaryKey(key) | Rule::Unique(key) => {
                let index = table.indexes.iter().find(|it| Some(&it.name) == key.using_index.as_ref());
                let named = key.parts.iter().filter_map(|part| table.column_named(part.column_name()?, self.dialect));
                let mut columns =
                    named.chain(index.into_iter().flat_map(|it| it.columns()).filter_map(|id| table.column(id)));
                let sets_not_null = matches!(constraint.rule, Rule::PrimaryKey(_)) && columns.any(|it| it.nullable);
                match index {
                    Some(_) if sets_not_null => vec![exclusive.scanning(CHECK_FIRST)],
                    Some(_) => vec![exclusive],
                    None => {
                        let lock = if sets_not_null { AccessExclusive } else { Share };
                        let recurses = recurse && (table.partition_by.is_some() || sets_not_null);
                        [exclusive]
                            .into_iter()
                            .chain(self.with_family(Toll::lock(table.id, lock).scanning(INDEX_FIRST), recurses))
                            .collect()
                    }
                }
            }
            Rule::Exclusion(_) => vec![exclusive.scanning("Run it when the table is quiet.")],
        }
    }

    fn type_tolls(
        &self,
        table: &Table,
        column: &Column,
        to: &DataType,
        using: Option<&str>,
        sorts_anew: bool,
    ) -> Vec<Toll> {
        let mut types = vec![to.clone()];
        let mut value = using.map(|using| self.phrase(using));
        while let Some((operand, cast)) = value.and_then(Phrase::cast) {
            types.push(self.type_named(cast).unwrap_or_default());
            value = Some(operand);
        }
        types.push(column.data_type.clone());
        let is_utc = self.sets_utc() != Some(false);
        let keeps_bytes = |(new, old): (&DataType, &DataType)| {
            let is_checked = casts::domains(self.schema(), new).iter().any(|it| it.not_null || !it.checks.is_empty());
            // A domain does not pass on the limits of its base type.
            let base = casts::underlying(self.schema(), old);
            let base = if base == *old || base.is_array() { base } else { DataType::new(&base.base()) };
            new == old || (!is_checked && casts::is_relabelled(&base, &casts::underlying(self.schema(), new), is_utc))
        };
        let is_in_place = value.is_none_or(|it| it.column().as_ref() == Some(&column.name))
            && types.iter().tuple_windows().all(keeps_bytes);
        let exclusive = Toll::lock(table.id, AccessExclusive);
        let is_checked = table.constraints.iter().any(|it| {
            matches!(it.kind, ConstraintKind::Check(_)) && !it.not_valid && it.columns().contains(&column.id)
        });
        let is_zoned = types.iter().tuple_windows().any(|(new, old)| self.changes_zoning(old, new));
        let is_reindexed = table.indexes.iter().any(|it| {
            it.expression_columns.contains(&column.id)
                || ((sorts_anew || is_zoned) && it.columns().contains(&column.id))
        });
        let toll = match is_in_place {
            false => exclusive.rewriting(COPY_IN_BATCHES),
            true if is_checked || is_reindexed => exclusive
                .scanning("Drop the checks and indexes on the column first, and add them again without blocking."),
            true => exclusive,
        };
        let toll = Toll { doubt: (is_zoned && self.sets_utc().is_none()).then_some(Doubt::OutsideUtc), ..toll };
        // Its foreign keys are dropped and added again.
        let parents =
            table.foreign_keys().filter(|(_, key)| key.columns.contains(&column.id)).map(|(_, key)| key.parent);
        let refers = |key: &Constraint| {
            !key.is_virtual() && key.relation().is_some_and(|it| it.parent_columns.contains(&column.id))
        };
        let children =
            self.interpreter.keys_to(table.id).into_iter().filter(|(_, key)| refers(key)).map(|(child, _)| child);
        let partner = |it: Toll| {
            if is_in_place { it } else { it.scanning("Drop the foreign key first, and add it again as NOT VALID.") }
        };
        let partners =
            parents.chain(children).flat_map(|id| self.with_partitions(partner(Toll::lock(id, AccessExclusive))));
        self.with_family(toll, true).into_iter().chain(partners).collect()
    }
}
