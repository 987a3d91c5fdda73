//! PostgreSQL's locks and rewrites.

mod alter;

use std::sync::Arc;

use crowfoot_schema::*;
use crowfoot_sql::bounds::Bound;
use crowfoot_sql::statement::LockMode::*;
use crowfoot_sql::statement::*;
use indexmap::IndexSet;
use itertools::Itertools;

use super::Toll;
use crate::impact::walk::Analyser;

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

    /// A lock on a view is also one on all that it reads.
    fn with_tables_read(&self, named: impl Iterator<Item = TableId>) -> IndexSet<TableId> {
        let (mut locked, mut next) = (IndexSet::from_iter(named), 0);
        while let Some(&id) = locked.get_index(next) {
            let view = self.schema().views.get(id).filter(|view| !view.materialized);
            locked.extend(view.into_iter().flat_map(|view| &view.depends_on).filter_map(|it| it.table()));
            next += 1;
        }
        locked
    }

    pub fn default_partition(&self, parent: &Table) -> Option<Arc<Table>> {
        self.partitions(parent)
            .into_iter()
            .find(|it| it.partition_of.as_ref().is_some_and(|own| Bound::written(&own.bound).is_default()))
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
                let named = tables.iter().filter_map(|name| self.interpreter.find_relation(name));
                let locked = self.with_tables_read(named).into_iter().map(|id| Toll::lock(id, *mode));
                locked.flat_map(|toll| self.with_family(toll, !self.statement_text().has("only"))).collect()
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
