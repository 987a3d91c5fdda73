//! PostgreSQL's locks and rewrites.

use std::sync::Arc;

use crowfoot_schema::*;
use crowfoot_sql::statement::LockMode::*;
use crowfoot_sql::statement::*;
use itertools::Itertools;

use super::{COPY_IN_BATCHES, Toll};
use crate::impact::model::{casts, partitions};
use crate::impact::phrase::Phrase;
use crate::impact::walk::Analyser;

const VALIDATE_LATER: &str = "Add it as NOT VALID, and VALIDATE CONSTRAINT in a later transaction.";
const INDEX_FIRST: &str = "Create a unique index CONCURRENTLY, and add the constraint USING INDEX.";
const CHECK_FIRST: &str =
    "Add CHECK (column IS NOT NULL) NOT VALID and validate it first; SET NOT NULL then reads nothing.";
const REPACK: &str = "Run it when the table is quiet, or rebuild the table online with pg_repack.";

impl Analyser<'_> {
    /// The toll for a table, and for each table below it.
    fn with_family(&self, toll: Toll, recurse: bool) -> Vec<Toll> {
        let members = self.interpreter.family(toll.table, recurse).into_iter().filter_map(|id| self.table(id));
        members
            .map(
                |it| {
                    if it.partition_by.is_some() { Toll::lock(it.id, toll.lock) } else { Toll { table: it.id, ..toll } }
                },
            )
            .collect()
    }

    /// The same where only partitions follow their parent.
    fn with_partitions(&self, toll: Toll) -> Vec<Toll> {
        self.with_family(toll, self.table(toll.table).is_some_and(|it| it.partition_by.is_some()))
    }

    pub fn default_partition(&self, parent: &Table) -> Option<Arc<Table>> {
        self.partitions(parent)
            .into_iter()
            .find(|it| it.partition_of.as_ref().is_some_and(|own| partitions::is_default(&own.bound)))
    }

    pub(super) fn postgres_tolls(&self, statement: &Statement) -> Vec<Toll> {
        let lock = |name: &QualifiedName, mode| self.table_named(name).map(|table| Toll::lock(table.id, mode));
        let each = |toll: Option<Toll>, recurse| toll.map(|toll| self.with_family(toll, recurse)).unwrap_or_default();
        let each_partition = |toll: Option<Toll>| toll.map(|toll| self.with_partitions(toll)).unwrap_or_default();
        match statement {
            Statement::AlterTable(alter) => {
                let actions = self.table_named(&alter.table).into_iter().cartesian_product(&alter.actions);
                actions.flat_map(|(table, action)| self.action_tolls(&table, action, !alter.only)).collect()
            }
            Statement::CreateIndex(create) if create.concurrently => {
                each(lock(&create.table, ShareUpdateExclusive), false)
            }
            Statement::CreateIndex(create) => {
                let exists = create.index.name.as_ref().is_some_and(|name| {
                    self.interpreter.find_index(&QualifiedName { name: name.clone(), ..create.table.clone() }).is_some()
                });
                let toll = lock(&create.table, Share).map(|it| {
                    if exists { it } else { it.scanning("Use CREATE INDEX CONCURRENTLY, outside a transaction.") }
                });
                if create.only { each(toll, false) } else { each_partition(toll) }
            }
            Statement::CreateTable(create) => {
                let parent = create.partition_of.as_ref().and_then(|(parent, _)| self.table_named(parent));
                let parents = create.inherits.iter().filter_map(|name| lock(name, ShareUpdateExclusive));
                let is_new = self.table_named(&create.name).is_none();
                parents
                    .chain(parent.iter().flat_map(|parent| self.partitioning_tolls(parent, AccessExclusive, true)))
                    .filter(|_| is_new)
                    .collect()
            }
            Statement::CreateTrigger(create) => each_partition(lock(&create.table, ShareRowExclusive)),
            Statement::CreateAttachment(create)
                if matches!(create.kind, AttachmentKind::Policy | AttachmentKind::Rule) =>
            {
                each(create.table.as_ref().and_then(|name| lock(name, AccessExclusive)), false)
            }
            Statement::Drop(drop) => {
                let indexed = drop.objects.iter().filter_map(|object| match object {
                    ObjectName::Index { name, .. } => self.interpreter.find_index(name),
                    _ => None,
                });
                let concurrently = Toll::lock(TableId(0), ShareUpdateExclusive);
                let plainly = Toll {
                    safer: Some("Use DROP INDEX CONCURRENTLY, outside a transaction."),
                    ..Toll::lock(TableId(0), AccessExclusive)
                };
                indexed
                    .flat_map(|table| {
                        self.with_partitions(Toll { table, ..if drop.concurrently { concurrently } else { plainly } })
                    })
                    .collect()
            }
            Statement::Rename { object, .. } | Statement::SetSchema { object, .. } => match object {
                ObjectName::Table(table)
                | ObjectName::Trigger { table: Some(table), .. }
                | ObjectName::Attachment { table: Some(table), .. } => each(lock(table, AccessExclusive), false),
                _ => Vec::new(),
            },
            Statement::Comment { object: ObjectName::Table(table) | ObjectName::Column { table, .. }, .. } => {
                each(lock(table, ShareUpdateExclusive), false)
            }
            Statement::Lock { tables, mode } => {
                tables.iter().flat_map(|name| each(lock(name, *mode), !self.statement_text().has("only"))).collect()
            }
            Statement::Maintain(work) => self.maintenance_tolls(work),
            Statement::AlterType {
                name,
                action:
                    action @ (TypeAction::AddCheck { not_valid: false, .. }
                    | TypeAction::SetNotNull(true)
                    | TypeAction::ValidateCheck(_)),
            } => {
                let domain = self.interpreter.find_type(name).and_then(|id| self.schema().types.get(id));
                let safer = if matches!(action, TypeAction::AddCheck { .. }) {
                    "Add it as NOT VALID."
                } else {
                    "Run it when the tables are quiet."
                };
                let columns = domain.map(|domain| self.columns_of_type(domain)).unwrap_or_default();
                columns
                    .iter()
                    .filter(|(table, _)| table.partition_by.is_none())
                    .map(|(table, _)| Toll::lock(table.id, Share).scanning(safer))
                    .collect()
            }
            _ => {
                let policy = self
                    .statement_text()
                    .after("alter policy")
                    .and_then(|rest| rest.cut("on")?.1.before("to using with").dotted());
                each(policy.and_then(|name| lock(&name, AccessExclusive)), false)
            }
        }
    }

    fn maintenance_tolls(&self, work: &Maintenance) -> Vec<Toll> {
        let find = |name| {
            if work.kind == MaintenanceKind::ReindexIndex {
                self.interpreter.find_index(name)
            } else {
                self.interpreter.find_relation(name)
            }
        };
        let is_meant =
            |table: &&Arc<Table>| work.kind != MaintenanceKind::Cluster || table.options.contains_key("cluster on");
        let tables = match &work.targets[..] {
            [] => self.schema().tables.sorted().into_iter().filter(is_meant).map(|table| table.id).collect_vec(),
            names => names.iter().filter_map(find).collect(),
        };
        let toll = |table| match work.kind {
            MaintenanceKind::VacuumFull | MaintenanceKind::Cluster => {
                Toll::lock(table, AccessExclusive).rewriting(REPACK)
            }
            MaintenanceKind::ReindexTable | MaintenanceKind::ReindexIndex if !work.concurrently => {
                Toll::lock(table, Share).scanning("Use REINDEX CONCURRENTLY, outside a transaction.")
            }
            _ => Toll::lock(table, ShareUpdateExclusive),
        };
        tables.into_iter().flat_map(|table| self.with_partitions(toll(table))).collect()
    }

    /// What a partition that comes or goes costs its parent, and the tables around that.
    fn partitioning_tolls(&self, parent: &Table, mode: LockMode, is_added: bool) -> Vec<Toll> {
        let default = self.default_partition(parent).map(|it| Toll::lock(it.id, AccessExclusive));
        let default = default.map(|it| {
            if is_added {
                it.scanning("Keep the default partition small, or give it a check that excludes the new bounds.")
            } else {
                it
            }
        });
        let referenced = parent.foreign_keys().map(|(_, key)| Toll::lock(key.parent, ShareRowExclusive));
        let referring = self.interpreter.keys_to(parent.id).into_iter().filter(|(_, key)| !key.is_virtual());
        let referring =
            referring.map(|(child, _)| Toll::lock(child, if is_added { ShareRowExclusive } else { AccessExclusive }));
        [Toll::lock(parent.id, mode)].into_iter().chain(default).chain(referenced).chain(referring).collect()
    }

    fn action_tolls(&self, table: &Table, action: &TableAction, recurse: bool) -> Vec<Toll> {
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
            DropColumn { .. } | RenameColumn { .. } => all(exclusive),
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
        if is_numbered || self.default_of(column).is_some_and(|default| self.is_volatile(self.phrase(&default))) {
            toll.rewriting("Add the column without a default, then set the default, and fill the old rows in batches.")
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
        let is_utc = self.interpreter.setting("timezone").is_none()
            || self.interpreter.is_set_to("timezone", "utc etc/utc gmt etc/gmt uct zulu 0 +00 +00:00");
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
        let is_zoned = column.data_type.family() == TypeFamily::Timestamp && column.data_type.base() != to.base();
        let is_reindexed = table.indexes.iter().any(|it| {
            it.expression_columns.contains(&column.id)
                || ((sorts_anew || is_zoned) && it.columns().contains(&column.id))
        });
        let toll = match is_in_place {
            false => exclusive.rewriting(COPY_IN_BATCHES),
            true if is_checked || is_reindexed => exclusive
                .scanning("Drop the checks and indexes on the column first, and add them again without blocking."),
            true if is_zoned && self.interpreter.setting("timezone").is_none() => Toll {
                safer: Some("SET timezone = 'UTC' first: in any other zone this rewrites the table."),
                ..exclusive
            },
            true => exclusive,
        };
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

    /// The locks on what a statement reaches without naming it.
    pub(super) fn postgres_side_tolls(&self, old: &Schema, statement: &Statement) -> Vec<Toll> {
        let drops = matches!(statement, Statement::Drop(drop) if !drop.concurrently);
        let (mut locks, mut alone) = (Vec::new(), Vec::new());
        for Change { before, after } in old.tables.changes(&self.schema().tables) {
            let keys = |own: &Option<Arc<Table>>, other: &Option<Arc<Table>>| {
                let keys = own.iter().flat_map(|table| table.foreign_keys());
                keys.filter(|(key, _)| other.as_ref().is_none_or(|it| it.constraint(key.id).is_none()))
                    .map(|(_, key)| key.parent)
                    .collect_vec()
            };
            let lost = keys(&before, &after);
            let is_reached = drops || !lost.is_empty();
            locks.extend(lost.into_iter().map(|parent| (parent, AccessExclusive)));
            locks.extend(keys(&after, &before).into_iter().map(|parent| (parent, ShareRowExclusive)));
            let Some(table) = before else { continue };
            locks.extend(is_reached.then_some((table.id, AccessExclusive)));
            if let Some(parent) =
                table.partition_of.as_ref().filter(|_| after.is_none()).and_then(|it| self.table(it.parent))
            {
                let others = [parent.id].into_iter().chain(self.default_partition(&parent).map(|it| it.id));
                alone.extend(others.map(|id| Toll::lock(id, AccessExclusive)));
            }
        }
        let triggers = old
            .triggers
            .changes(&self.schema().triggers)
            .into_iter()
            .filter(|it| it.after.is_none())
            .filter_map(|it| Some(it.before?.table));
        let attachments =
            old.attachments.changes(&self.schema().attachments).into_iter().filter(|it| it.after.is_none());
        let policies = attachments.filter_map(|it| {
            it.before.filter(|it| matches!(it.kind, AttachmentKind::Policy | AttachmentKind::Rule))?.table
        });
        locks.extend(triggers.chain(policies).map(|table| (table, AccessExclusive)));
        let tolls = locks.into_iter().map(|(table, lock)| Toll::lock(table, lock));
        tolls
            .flat_map(|toll| [toll].into_iter().chain(self.with_partitions(toll)))
            .chain(alone)
            .sorted_by_key(|toll| old.name_of(toll.table))
            .collect()
    }
}
