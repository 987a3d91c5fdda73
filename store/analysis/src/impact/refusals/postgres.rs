//! What PostgreSQL refuses in `ALTER TABLE`.

use crowfoot_schema::*;
use crowfoot_sql::phrase::is_among;
use crowfoot_sql::statement::*;
use itertools::Itertools;

use crate::impact::evidence::{Note, Test};
use crate::impact::model::casts;
use crate::impact::walk::Analyser;

impl Analyser<'_> {
    pub(super) fn check_postgres_action(&mut self, table: &Table, alter: &AlterTable, action: &TableAction) {
        let (rows, subject) = (self.no_rows(table), self.table_words(table));
        let column_of = |name: &Name| table.column_named(name, Dialect::Postgres);
        let changes = |wanted: &Name| {
            let of_column = alter.actions.iter().filter_map(|action| match action {
                TableAction::AlterColumn { name, change } if name == wanted => Some(change),
                _ => None,
            });
            of_column.collect_vec()
        };
        if alter.only && self.must_recurse(table, action) {
            let message = format!("this change cannot be made to {subject} without the tables below it");
            return self.refuse(table, "42P16", message, "Leave out ONLY.");
        }
        match action {
            TableAction::RenameTo(_) | TableAction::RenameColumn { .. } | TableAction::RenameConstraint { .. }
                if alter.actions.len() > 1 =>
            {
                self.refuse(
                    table,
                    "42601",
                    "RENAME cannot share a statement with other actions".into(),
                    "Give it a statement of its own.",
                );
            }
            TableAction::AddColumn { definition, .. } if column_of(&definition.column.name).is_none() => {
                self.check_column(table, &definition.column, &rows);
                self.check_length_of_default(table, &definition.column);
            }
            TableAction::SetOptions(options) => self.check_options(table, options),
            TableAction::AlterColumn { name, change } => {
                let Some(column) = column_of(name) else { return };
                let others = changes(name);
                let sets_type = others.iter().any(|it| matches!(it, ColumnChange::SetType { .. }));
                match change {
                    ColumnChange::SetType { data_type, using, .. } => {
                        let keeps_default = !others.iter().any(|it| matches!(it, ColumnChange::SetDefault(None)));
                        let is_dropped = |own: &Constraint| {
                            alter.actions.iter().any(|it| matches!(it, TableAction::DropConstraint { name, .. } if Some(name) == own.name.as_ref()))
                        };
                        let mut rest = table.clone();
                        rest.constraints.retain(|constraint| !is_dropped(constraint));
                        self.check_new_type(&rest, column, data_type, using.as_deref(), keeps_default);
                    }
                    ColumnChange::SetDefault(Some(default)) if !sets_type => {
                        self.check_default(table, column, self.phrase(default), &rows)
                    }
                    ColumnChange::AddIdentity(_) if column.nullable && others.len() == 1 => {
                        self.refuse(
                            table,
                            "55000",
                            format!("{subject}.{name} must be NOT NULL before it can be an identity"),
                            "Set NOT NULL first.",
                        );
                    }
                    _ => {}
                }
            }
            TableAction::AddConstraint(ConstraintDefinition { rule: Rule::ForeignKey(_), not_valid: true, .. })
                if table.partition_by.is_some() =>
            {
                let safer = "Add and validate it on each partition, and then add it to the parent.";
                self.refuse(
                    table,
                    "42809",
                    format!("before PostgreSQL 18, partitioned {subject} takes no NOT VALID foreign key"),
                    safer,
                );
            }
            TableAction::AddConstraint(ConstraintDefinition {
                rule: Rule::PrimaryKey(_) | Rule::Unique(_),
                not_valid: true,
                ..
            }) => {
                self.refuse(
                    table,
                    "0A000",
                    "a key cannot be NOT VALID".into(),
                    "Create a unique index concurrently, and add the key USING INDEX.",
                );
            }
            TableAction::AddConstraint(ConstraintDefinition { rule: Rule::Check(check), .. })
                if self.phrase(check).has("select") =>
            {
                self.refuse(table, "0A000", "a check cannot hold a subquery".into(), "Use a foreign key or a trigger.");
            }
            TableAction::DetachPartition { concurrently: true, .. } if self.default_partition(table).is_some() => {
                self.refuse(
                    table,
                    "55000",
                    format!("{subject} has a default partition, so none can be detached concurrently"),
                    "Leave out CONCURRENTLY.",
                );
            }
            TableAction::SetLogged(is_logged) if *is_logged == table.options.contains_key("unlogged") => {
                let children = self
                    .interpreter
                    .keys_to(table.id)
                    .into_iter()
                    .filter(|(_, key)| !key.is_virtual())
                    .map(|(child, _)| child)
                    .collect_vec();
                let others =
                    if *is_logged { table.foreign_keys().map(|(_, key)| key.parent).collect() } else { children };
                let mut others = others.into_iter().filter(|&id| id != table.id).filter_map(|id| self.table(id));
                if let Some(other) = others.find(|it| it.options.contains_key("unlogged") == *is_logged) {
                    self.refuse(
                        table,
                        "42P16",
                        format!(
                            "a logged table cannot refer to an unlogged one, as {subject} and {} would",
                            self.table_words(&other)
                        ),
                        "Change both tables.",
                    );
                }
            }
            _ => {}
        }
    }

    fn must_recurse(&self, table: &Table, action: &TableAction) -> bool {
        let (children, is_partitioned) = (self.partitions(table), table.partition_by.is_some());
        let must = match action {
            TableAction::AddColumn { .. } | TableAction::RenameColumn { .. } => true,
            TableAction::AlterColumn { change: ColumnChange::SetType { .. }, .. } => true,
            TableAction::AlterColumn { name, change: ColumnChange::SetNullable(false) } => {
                let is_nullable = |child: &Table| child.column_named(name, self.dialect).is_some_and(|it| it.nullable);
                is_partitioned && children.iter().any(|child| is_nullable(child))
            }
            TableAction::AddConstraint(ConstraintDefinition { rule: Rule::Check(_), options, .. }) => {
                !options.contains_key("no inherit")
            }
            TableAction::DropColumn { .. }
            | TableAction::AddConstraint(ConstraintDefinition { rule: Rule::ForeignKey(_), .. }) => is_partitioned,
            _ => false,
        };
        must && !children.is_empty()
    }

    /// The default of a new column is converted at once, even for a table without rows.
    fn check_length_of_default(&mut self, table: &Table, column: &Column) {
        let text = column.default.as_deref().and_then(|default| self.phrase(default).string());
        let limit = casts::length_limit(&column.data_type, self.dialect);
        if let Some((_, limit)) =
            text.zip(limit).filter(|(text, limit)| text.trim_end().chars().count() as i64 > *limit)
        {
            let message =
                format!("the default of {} is longer than {limit} characters", self.column_words(table, column));
            self.refuse(table, "22001", message, "Choose a type that holds it.");
        }
    }

    fn check_options(&mut self, table: &Table, options: &Options) {
        let subject = self.table_words(table);
        let index = options.get("cluster on").map(String::as_str);
        let index = index.or_else(|| options.get("replica identity")?.strip_prefix("using index "));
        let is_own = |name: &&str| {
            self.interpreter.find_index(&QualifiedName::new(table.name.schema.as_deref(), name)) == Some(table.id)
        };
        if let Some(name) = index.filter(|name| !is_own(name) && !self.has_lost_track) {
            self.refuse(table, "42704", format!("{subject} has no index \"{name}\""), "Create it first.");
        } else if table.partition_by.is_some() && options.keys().any(|name| !name.contains([' ', '.'])) {
            let message = format!("{subject} is partitioned, so it takes no storage parameters");
            self.refuse(table, "22023", message, "Set them on each partition.");
        } else if options
            .get("fillfactor")
            .and_then(|it| it.trim_matches('\'').parse().ok())
            .is_some_and(|it: u32| !(10..=100).contains(&it))
        {
            self.refuse(table, "22023", "fillfactor is from 10 to 100".into(), "Give it as a percentage.");
        }
        let is_table = self.schema().tables.contains(table.id);
        for name in options.keys().filter(|name| is_table && !name.contains([' ', '.']) && !is_storage_parameter(name))
        {
            let note =
                Note::failure("22023", format!("{name} is no storage parameter up to PostgreSQL 18")).on(table.id);
            self.report(note.when(Test::Untold("a later version or an extension may have it".into())));
        }
    }

    fn check_new_type(
        &mut self,
        table: &Table,
        column: &Column,
        to: &DataType,
        using: Option<&str>,
        keeps_default: bool,
    ) {
        let (subject, name, rows) = (self.column_words(table, column), self.quoted(&column.name), self.no_rows(table));
        self.require_extension_for(to.base().rsplit('.').next().unwrap_or_default());
        let value = self.phrase(using.unwrap_or(&name));
        let is_assignable = |from: &DataType| casts::is_assignable(self.schema(), from, to);
        let default = column.default.as_deref().map(|it| self.phrase(it)).filter(|_| keeps_default);
        let default_type = default.map(|it| match it.call() {
            Some((function, _)) if function == "nextval" => DataType::new("bigint"),
            _ => self.type_of(it, &rows).unwrap_or(column.data_type.clone()),
        });
        let is_stuck = |other: &Column| {
            !casts::is_assignable(self.schema(), &other.data_type, to)
                || !casts::is_assignable(self.schema(), to, &other.data_type)
        };
        let parents = table
            .foreign_keys()
            .flat_map(|(_, key)| {
                key.columns.iter().zip(&key.parent_columns).map(|(&own, &other)| (own, key.parent, other))
            })
            .collect_vec();
        let children = self.interpreter.keys_to(table.id).into_iter().filter(|(_, key)| !key.is_virtual()).flat_map(
            |(child, key)| {
                key.relation().map(|key| {
                    key.parent_columns.iter().zip(&key.columns).map(|(&own, &other)| (own, child, other)).collect_vec()
                })
            },
        );
        let mut partners = parents
            .into_iter()
            .chain(children.flatten())
            .filter(|(own, other, _)| *own == column.id && *other != table.id);
        let partner =
            partners.find_map(|(_, other, id)| self.table(other).filter(|it| it.column(id).is_some_and(is_stuck)));
        if using.is_none() && !is_assignable(&column.data_type) {
            // The interpreter refuses this.
        } else if let Some(from) = self.type_of(value, &rows).filter(|from| !is_assignable(from)) {
            let safer = format!("Cast it: USING ({})::{}.", value.text, to.abbreviated());
            self.refuse(
                table,
                "42804",
                format!("{subject} cannot change to {to} without a cast, since USING gives {from}"),
                &safer,
            );
        } else if default_type.is_some_and(|from| !is_assignable(&from)) {
            self.refuse(
                table,
                "42804",
                format!("the default of {subject} cannot change to {to}"),
                "Drop the default first, and set it again afterwards.",
            );
        } else if let Some(other) = partner {
            let message =
                format!("{subject} cannot become {to} while a foreign key joins it to {}", self.table_words(&other));
            self.refuse(table, "42804", message, "Drop the foreign key, change both columns, and add it again.");
        } else if column.identity.is_some() && to.family() != TypeFamily::Integer {
            self.refuse(
                table,
                "22023",
                format!("{subject} is an identity, so it must be an integer"),
                "Drop the identity first.",
            );
        } else if value.has("select") {
            self.refuse(
                table,
                "0A000",
                "USING cannot hold a subquery".into(),
                "Add a new column and fill it with UPDATE.",
            );
        } else if casts::labels(self.schema(), to).is_some()
            || casts::labels(self.schema(), &column.data_type).is_some()
            || is_stuck(column)
        {
            self.check_expressions_on(table, column, to);
        }
        self.check_cast(table, value, &rows);
    }

    /// Checks and partial indexes are read again for the new type, with the casts that they were stored with.
    fn check_expressions_on(&mut self, table: &Table, column: &Column, to: &DataType) {
        let checks = table.constraints.iter().filter_map(|it| match &it.kind {
            ConstraintKind::Check(check) if check.columns.contains(&column.id) => Some(&check.expression),
            _ => None,
        });
        let predicates = table
            .indexes
            .iter()
            .filter(|it| it.expression_columns.contains(&column.id))
            .filter_map(|it| it.predicate.as_ref());
        let compares = |text: &&String| {
            let words = self.phrase(text).tokens().collect_vec();
            words.windows(2).any(|pair| {
                pair[0].name().is_some_and(|it| it == column.name) && pair[1].is_any("= <> < > <= >= ~ in like between")
            })
        };
        if *to != column.data_type && checks.chain(predicates).any(|text| compares(&text)) {
            let message = format!(
                "a check or a partial index compares {} with a value of its old type",
                self.column_words(table, column)
            );
            self.refuse(table, "42883", message, "Drop it first, and create it again for the new type.");
        }
    }
}

fn is_storage_parameter(name: &str) -> bool {
    const OF_AUTOVACUUM: &str = "enabled vacuum_threshold vacuum_max_threshold vacuum_scale_factor vacuum_insert_threshold \
        vacuum_insert_scale_factor analyze_threshold analyze_scale_factor vacuum_cost_delay vacuum_cost_limit freeze_min_age \
        freeze_max_age freeze_table_age multixact_freeze_min_age multixact_freeze_max_age multixact_freeze_table_age";
    const OTHERS: &str = "fillfactor toast_tuple_target parallel_workers vacuum_index_cleanup vacuum_truncate \
        vacuum_max_eager_freeze_failure_rate log_autovacuum_min_duration user_catalog_table";
    name.strip_prefix("autovacuum_").map_or_else(|| is_among(name, OTHERS), |rest| is_among(rest, OF_AUTOVACUUM))
}
