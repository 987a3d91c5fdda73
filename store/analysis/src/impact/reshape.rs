//! What a change of the schema does to the rows, and asks of them. It goes by the difference that the
//! statement made, so each dialect's many ways of saying one thing have one path.

use std::sync::Arc;

use crowfoot_schema::*;
use crowfoot_sql::statement::{ColumnChange, ObjectName, Statement, TableAction, TypeAction};
use itertools::Itertools;

use super::evidence::{Note, Test};
use super::loss::Harm;
use super::model::{Addition, Assignment, Content, Frame, Nulls, Rows, casts, partitions};
use super::walk::Analyser;

impl Analyser<'_> {
    /// What must be done while the schema is still the old one.
    pub fn before_change(&mut self, statement: &Statement) {
        let Statement::Drop(drop) = statement else { return };
        for object in &drop.objects {
            if let (ObjectName::Table(name), Dialect::Sqlite) = (object, self.dialect)
                && let Some(table) = self.table_named(name)
            {
                self.delete_for_drop(&table);
            }
        }
    }

    pub fn reshape(&mut self, old: &Schema, statement: &Statement) {
        for change in old.types.changes(&self.schema().types) {
            change.both().into_iter().for_each(|(old, new)| self.follow_type(old, new, statement));
        }
        let mut changes = old.tables.changes(&self.schema().tables);
        // USING may change every value and leave the definition as it was.
        if let (Statement::AlterTable(alter), true) =
            (statement, changes.is_empty() && self.statement_text().has("using"))
        {
            let family = self.table_named(&alter.table).into_iter().flat_map(|it| self.interpreter.family(it.id, true));
            changes.extend(family.map(|id| Change { before: self.table(id), after: self.table(id) }));
        }
        let changes = changes.into_iter();
        let changes = changes.sorted_by_key(|change| change.latest().map(|table| table.name.clone())).collect_vec();
        let mut changed_columns = Vec::new();
        for change in &changes {
            match (&change.before, &change.after) {
                (Some(before), Some(after)) => changed_columns.push(self.follow_columns(before, after, statement)),
                (None, Some(table)) => self.set_rows(table.id, self.no_rows(table)),
                (Some(table), None) => {
                    self.note_removal(
                        table,
                        &self.own_rows(table.id),
                        format!("dropping {} loses its rows", table.name.short(self.dialect)),
                    );
                    self.state.rows.remove(&table.id);
                }
                (None, None) => {}
            }
        }
        // Keys read other tables, so they come after every table's columns.
        for ((before, after), changed) in changes.iter().filter_map(Change::both).zip(changed_columns) {
            self.follow_constraints(before, after, &changed);
        }
        for change in &changes {
            let was_partition = change.before.as_ref().is_some_and(|table| table.partition_of.is_some());
            change.after.iter().filter(|_| !was_partition).for_each(|table| self.follow_attachment(table));
        }
        self.follow_statement(statement);
    }

    fn follow_statement(&mut self, statement: &Statement) {
        match statement {
            Statement::CreateTable(create) => {
                let query = create.query.as_ref().filter(|query| query.with_data);
                if let Some((table, query)) = self
                    .table_named(&create.name)
                    .zip(query)
                    .filter(|(table, _)| !self.before.tables.contains(table.id))
                {
                    self.insert(&table, Frame::of(&table), &[], &query.query, None);
                }
            }
            Statement::CreateIndex(create) if create.index.unique => {
                let view = self.interpreter.find_relation(&create.table).filter(|&id| self.schema().views.contains(id));
                if let Some(view) = view.and_then(|id| self.interpreter.table(id).ok())
                    && let Some(index) = view.indexes.last()
                {
                    self.require_unique(&view, &self.index_uniqueness(&view, index), &self.rows(view.id));
                }
            }
            Statement::AlterType { name, action: TypeAction::ValidateCheck(wanted) } => {
                let Some(domain) = self.interpreter.find_type(name).and_then(|id| self.schema().types.get(id).cloned())
                else {
                    return;
                };
                let TypeKind::Domain(Domain { checks, .. }) = &domain.kind else { return };
                let checks = checks.iter().filter(|check| check.name == *wanted);
                for (check, (table, column)) in checks.cartesian_product(self.columns_of_type(&domain)) {
                    self.require_domain_check(&table, &column, check, &self.own_rows(table.id));
                }
            }
            Statement::CreateView(create) if create.materialized && !self.statement_text().has_run("no data") => {
                self.fill_view(&create.name)
            }
            Statement::AlterSequence { .. } => self.state.has_moved_sequences = true,
            Statement::AlterTable(alter) => {
                self.state.has_moved_sequences |= self.statement_text().has("restart");
                let moves_rows = |action: &TableAction| {
                    matches!(action, TableAction::Skipped(words) if ["TRUNCATE", "EXCHANGE", "DISCARD", "IMPORT"].iter().any(|it| words.starts_with(it)))
                        || matches!(action, TableAction::ChangePartitions(change) if !change.removed.is_empty())
                        || matches!(action, TableAction::SetPartitioning(Some(_)))
                };
                if alter.actions.iter().any(moves_rows) && self.dialect.is_mysql_family() {
                    self.not_analysed("which rows a partition holds is not followed", Test::Always);
                }
            }
            _ => {}
        }
    }

    /// A materialized view runs its query, and its rows must suit its indexes.
    pub fn fill_view(&mut self, name: &QualifiedName) {
        let Some(view) = self.interpreter.find_relation(name).and_then(|id| self.interpreter.table(id).ok()) else {
            return;
        };
        self.refreshed.insert(view.id);
        let (rows, what) = (self.rows(view.id), format!("rows of {name} that cannot be computed"));
        let computed =
            rows.columns.keys().map(|name| format!("length(CAST({} AS text)) < 0", self.quoted(name))).join(" OR ");
        let is_sound = self.schema().views.get(view.id).is_some_and(|it| !self.phrase(&it.query).has(":: cast / %"));
        let test = self.any_row(&what, &rows, Frame::PLAIN, Some(&computed)).raising().presumed_if(is_sound);
        self.report(Note::failure("22000", format!("the statement fails on {what}")).on(view.id).when(test));
        self.uniquenesses(&view).iter().for_each(|unique| self.require_unique(&view, unique, &rows));
    }

    /// Gives the columns whose values it converted.
    fn follow_columns(&mut self, before: &Arc<Table>, after: &Arc<Table>, statement: &Statement) -> Vec<ColumnId> {
        if before.columns == after.columns && !matches!(statement, Statement::AlterTable(_)) {
            return Vec::new();
        }
        let old_rows = self.own_rows(after.id);
        if old_rows.is_empty() {
            self.set_rows(after.id, self.no_rows(after));
            return Vec::new();
        }
        let mut conversions = Vec::new();
        for (old, new) in after.columns.iter().filter_map(|new| Some((before.column(new.id)?, new))) {
            let Statement::AlterTable(alter) = statement else { break };
            let using = alter.actions.iter().find_map(|action| match action {
                TableAction::AlterColumn { name, change: ColumnChange::SetType { using, .. } } if *name == new.name => {
                    using.as_deref()
                }
                _ => None,
            });
            if old.data_type != new.data_type || using.is_some() {
                // It is converted under its old name, since that is what the rows still call it.
                let column = Column { name: old.name.clone(), ..new.clone() };
                let name = self.quoted(&old.name);
                let expression = using.unwrap_or(&name);
                let assignment = Assignment {
                    table: after,
                    column: &column,
                    expression,
                    condition: None,
                    is_plain: using.is_none(),
                };
                conversions.push((new.id, self.convert(&old_rows, &assignment)));
            }
        }
        let (mut changed, conversions): (Vec<_>, Vec<_>) = conversions.into_iter().unzip();
        let mut rows = self.extended(&old_rows, Frame::of(before), conversions.into_iter().flatten().collect());
        let mut contents = std::mem::take(&mut rows.columns);
        for old in &before.columns {
            let Some(content) = contents.swap_remove(&self.key(&old.name)) else { continue };
            match after.column(old.id) {
                Some(new) => drop(
                    rows.columns.insert(self.key(&new.name), Content { data_type: new.data_type.clone(), ..content }),
                ),
                None => self.note_harm(before, old, &content, Harm::Dropped, Test::Always),
            }
        }
        rows.columns.extend(contents);
        let is_computed = |new: &&Column| {
            new.generated.is_some()
                && before.column(new.id).is_some_and(|old| {
                    old.generated.as_ref().map(|it| &it.expression) != new.generated.as_ref().map(|it| &it.expression)
                })
        };
        let renames = before.columns.iter().any(|old| after.column(old.id).is_some_and(|new| new.name != old.name));
        let fresh =
            after.columns.iter().filter(|new| before.column(new.id).is_none() || (is_computed(new) && !renames));
        for column in fresh.sorted_by_key(|column| column.generated.is_some()) {
            if let Some(old) = rows.columns.get(&self.key(&column.name)).filter(|_| before.column(column.id).is_some())
            {
                self.note_harm(after, column, &old.clone(), Harm::Overwritten, Test::Always);
                changed.push(column.id);
            }
            rows = self.with_new_column(rows, after, column);
        }
        let place = |name: &Name| {
            after.columns.iter().position(|it| self.dialect.same_name(&it.name, name)).unwrap_or(usize::MAX)
        };
        rows.columns.sort_by_cached_key(|name, _| place(name));
        self.set_rows(after.id, rows);
        changed
    }

    /// Gives nothing where the values stay as they are.
    fn convert(&mut self, rows: &Rows, assignment: &Assignment) -> Option<Addition> {
        let Assignment { table, column, expression, .. } = *assignment;
        let old = rows.columns.get(&self.key(&column.name))?;
        let addition = self.assigned(rows, Frame::of(table), assignment);
        let is_copy = self.copied(self.phrase(expression), rows).is_some_and(|it| std::ptr::eq(it, old));
        let is_lossless = is_copy && self.widens(&old.data_type, &column.data_type);
        if !is_lossless && (old.keeps.is_empty() || addition.content.keeps != old.keeps) {
            self.note_harm(table, column, old, Harm::Converted, Test::Always);
        }
        let is_alike =
            old.data_type.family() == column.data_type.family() && column.data_type.family() == TypeFamily::Text;
        let is_as_stored =
            is_lossless && is_alike && ![&old.data_type, &column.data_type].iter().any(|it| it.base() == "citext");
        (!is_as_stored).then_some(addition)
    }

    fn with_new_column(&mut self, mut rows: Rows, table: &Table, column: &Column) -> Rows {
        let implicit = || match column.data_type.family() {
            _ if column.nullable || !self.dialect.is_mysql_family() => None,
            TypeFamily::Integer | TypeFamily::Decimal | TypeFamily::Float => Some("0".to_owned()),
            // MySQL's default mode refuses the date of zeros, where MariaDB's takes it.
            TypeFamily::Date | TypeFamily::Timestamp if self.dialect == Dialect::MySql => None,
            _ => Some("''".to_owned()),
        };
        let is_numbered = self.is_numbered(table, column);
        let given = column.generated.as_ref().map(|it| it.expression.clone()).or_else(|| self.default_of(column));
        let mut content = self.all_null(&column.data_type, false);
        let addition = match (given, implicit()) {
            _ if is_numbered => {
                self.state.numbers_given.insert((table.id, column.id), None);
                (content.nulls, content.is_distinct, content.is_numbered) = (Nulls::None, true, true);
                let expression = Ok(self.converted("row_number() OVER ()", &column.data_type, true));
                Addition { name: self.key(&column.name), expression, content }
            }
            (Some(expression), _) => {
                self.check_calls(&expression, Test::Always);
                self.assigned(
                    &rows,
                    Frame::of(table),
                    &Assignment { table, column, expression: &expression, condition: None, is_plain: false },
                )
            }
            (_, Some(zero)) => Addition {
                name: self.key(&column.name),
                expression: Ok(zero),
                content: Content { nulls: Nulls::None, ..content },
            },
            _ => {
                rows.columns.insert(self.key(&column.name), content);
                // A domain's check may refuse NULL, too.
                let checks =
                    casts::domains(self.schema(), &column.data_type).into_iter().flat_map(|it| it.checks.clone());
                checks.collect_vec().iter().for_each(|check| self.require_domain_check(table, column, check, &rows));
                return rows;
            }
        };
        self.extended(&rows, Frame::of(table), vec![addition])
    }

    fn require_domain_check(&mut self, table: &Table, column: &Column, check: &DomainCheck, rows: &Rows) {
        let expression = self.domain_check_on(&check.expression, &self.quoted(&column.name));
        let check = Constraint::new(
            Some(check.name.clone()),
            ConstraintKind::Check(Check { expression, columns: vec![column.id] }),
        );
        self.require_check(table, &check, rows, None);
    }

    fn follow_constraints(&mut self, before: &Table, table: &Table, converted: &[ColumnId]) {
        let mut rows = self.own_rows(table.id);
        let is_new = |constraint: &&Constraint| {
            !constraint.not_valid && before.constraint(constraint.id).is_none_or(|old| old.not_valid)
        };
        let is_converted = |columns: &[ColumnId]| columns.iter().any(|it| converted.contains(it));
        if self.enforces_keys() || self.dialect == Dialect::Postgres {
            let is_due = |key: &&Constraint| {
                is_new(key) || (!key.not_valid && is_converted(key.columns()) && self.dialect == Dialect::Postgres)
            };
            for key in table.foreign_keys().map(|(key, _)| key).filter(is_due).collect_vec() {
                let whole = if self.is_partitioned(table) { self.rows(table.id) } else { rows.clone() };
                self.require_parents(table, key, &whole, None);
            }
        }
        if rows.is_empty() {
            return;
        }
        for column in table.columns.iter().filter(|it| before.column(it.id).is_none_or(|old| old.nullable)) {
            if self.forbids_null(column) {
                self.require_not_null(table, column, &rows, None);
                rows.columns.entry(self.key(&column.name)).and_modify(|content| content.nulls = Nulls::None);
            }
        }
        let sorts_anew = |new: &&Column| {
            before.column(new.id).is_some_and(|old| old.collation != new.collation)
                || (self.statement_text().has_run("convert to") && new.data_type.family() == TypeFamily::Text)
        };
        let changed =
            table.columns.iter().filter(sorts_anew).map(|it| it.id).chain(converted.iter().copied()).collect_vec();
        self.require_all(table, &changed, &rows, None);
        for constraint in table.constraints.iter().filter(is_new).filter(|it| !is_converted(it.columns())) {
            self.require_check(table, constraint, &rows, None);
            self.require_exclusion(table, constraint, &rows);
            let takes_index = before.indexes.iter().any(|index| {
                index.unique && index.columns().eq(constraint.columns().iter().copied()) && index.predicate.is_none()
            });
            self.key_uniqueness(table, constraint)
                .iter()
                .filter(|_| !takes_index)
                .for_each(|unique| self.require_unique(table, unique, &rows));
        }
        for index in table.indexes.iter().filter(|index| before.indexes.iter().all(|old| old.id != index.id)) {
            match index.unique {
                true => self.require_unique(table, &self.index_uniqueness(table, index), &rows),
                false => self.require_indexable(table, index, &rows),
            }
        }
        self.set_rows(table.id, rows);
        self.follow_referrers(table, converted);
    }

    /// The foreign keys that refer to converted columns are checked again.
    fn follow_referrers(&mut self, table: &Table, converted: &[ColumnId]) {
        let keys = if converted.is_empty() || self.dialect != Dialect::Postgres {
            Vec::new()
        } else {
            self.interpreter.keys_to(table.id)
        };
        for (child, key) in keys {
            let is_converted =
                key.relation().is_some_and(|it| it.parent_columns.iter().any(|it| converted.contains(it)));
            if let Some(child) = self.table(child).filter(|_| is_converted && !key.not_valid) {
                self.require_parents(&child, &key, &self.rows(child.id), None);
            }
        }
    }

    /// A table that has just become a partition.
    fn follow_attachment(&mut self, table: &Arc<Table>) {
        let Some((own, parent)) = table.partition_of.as_ref().and_then(|own| Some((own, self.table(own.parent)?)))
        else {
            return;
        };
        let (name, rows) = (table.name.short(self.dialect), self.rows(table.id));
        self.require_bound(
            table,
            self.path_condition(table),
            &rows,
            None,
            &format!("rows of {name} outside its bounds"),
        );
        parent.foreign_keys().for_each(|(key, _)| self.require_parents(&parent, key, &rows, None));
        if partitions::is_empty_range(&own.bound) {
            self.report(Note::failure("42P17", format!("the range of {name} is empty")).on(parent.id));
        }
        for sibling in self.partitions(&parent).iter().filter(|it| it.id != table.id) {
            let (Some(other), other_name) = (&sibling.partition_of, sibling.name.short(self.dialect)) else { continue };
            let overlaps = match partitions::overlap(&own.bound, &other.bound) {
                Some(overlaps) => {
                    if overlaps {
                        Test::Always
                    } else {
                        Test::Never
                    }
                }
                None => Test::Untold("the bounds cannot be compared".into()),
            };
            self.report(
                Note::failure("42P17", format!("the bounds of {name} overlap those of {other_name}"))
                    .on(parent.id)
                    .when(overlaps),
            );
            if partitions::is_default(&other.bound) {
                let outside = self.bound_condition(table).map(|inside| format!("NOT {inside}"));
                self.require_bound(
                    sibling,
                    outside,
                    &self.rows(sibling.id),
                    None,
                    &format!("rows of {other_name} that belong in {name}"),
                );
            }
        }
    }

    /// Each column of a type, with its table.
    pub fn columns_of_type(&self, user_type: &UserType) -> Vec<(Arc<Table>, Column)> {
        let has_it = |column: &&Column| {
            column.data_type.as_str().contains(user_type.name.name.split('"').next().unwrap_or_default())
                && self.schema().user_type(&column.data_type).is_some_and(|it| it.id == user_type.id)
        };
        let tables = self.schema().tables.iter();
        let columns =
            tables.flat_map(|table| table.columns.iter().filter(has_it).map(|it| (table.clone(), it.clone())));
        columns.sorted_by(|a, b| a.0.name.cmp(&b.0.name)).collect()
    }

    fn follow_type(&mut self, old: &UserType, new: &UserType, statement: &Statement) {
        let is_unchecked = matches!(
            statement,
            Statement::AlterType {
                action: TypeAction::AddCheck { not_valid: true, .. } | TypeAction::RenameCheck { .. },
                ..
            }
        );
        for (table, column) in self.columns_of_type(new).into_iter().filter(|_| old.kind != new.kind) {
            let (mut rows, name) = (self.own_rows(table.id), self.key(&column.name));
            match (&old.kind, &new.kind, rows.columns.get(&name).cloned()) {
                (TypeKind::Enum(old), TypeKind::Enum(new), Some(content)) => {
                    self.is_approximate.set(true);
                    let expression = match column.data_type.is_array() {
                        true if old.len() == new.len() => Err("a label in an array was renamed".into()),
                        true => Ok(format!("CAST({} AS text[])", self.quoted(&name))),
                        false => Ok(self.relabelled(&self.quoted(&name), old, new)),
                    };
                    rows = self.extended(&rows, Frame::PLAIN, vec![Addition { name, expression, content }]);
                    self.set_rows(table.id, rows);
                }
                (TypeKind::Domain(old), TypeKind::Domain(new), _) if !is_unchecked => {
                    if new.not_null && !old.not_null {
                        self.require_not_null(&table, &column, &rows, None);
                    }
                    for check in new.checks.iter().filter(|check| !old.checks.contains(check)) {
                        self.require_domain_check(&table, &column, check, &rows);
                    }
                }
                (TypeKind::Composite(old), TypeKind::Composite(new), Some(content)) if new.len() < old.len() => {
                    self.note_harm(&table, &column, &content, Harm::Overwritten, Test::Always);
                    rows.columns
                        .insert(name, Content { sources: content.sources, ..Content::of_type(content.data_type) });
                    self.set_rows(table.id, rows);
                }
                _ => {}
            }
        }
    }
}
