//! Checks of a table as a whole.

use crowfoot_schema::{AttachmentKind, Column, ColumnId, ConstraintKind, Dialect, Options, Table, TypeFamily};
use crowfoot_sql::statement::TableAction;
use crowfoot_sql::tokens::tokens;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::lint::{Fault, Fix, Lint};

const MOST_COLUMNS: usize = 100;
const MYSQL_ROW_BYTES: i64 = 65_535;

pub fn no_columns(lint: &mut Lint, table: &Table) {
    if table.columns.is_empty() {
        lint.report(table, &[], Fault::new("has no columns"));
    }
}

pub fn wide(lint: &mut Lint, table: &Table) {
    if table.columns.len() > MOST_COLUMNS {
        lint.report(table, &[], Fault::new(format!("has {} columns", table.columns.len())));
    }
}

pub fn no_primary_key(lint: &mut Lint, table: &Table) {
    if !table.primary_key().is_empty() || table.columns.is_empty() {
        return;
    }
    let is_required = |set: &Vec<_>| set.iter().filter_map(|&id| table.column(id)).all(|column| !column.nullable);
    let id = table.columns.iter().find(|column| column.name.eq_ignore_ascii_case("id")).map(|column| vec![column.id]);
    let candidate = table.unique_column_sets().find(is_required).or(id).or_else(|| linked_columns(table));
    lint.report(
        table,
        &[],
        Fault::new("has no primary key").fixed_by(candidate.map(|columns| Fix::add_key(table, &columns, true))),
    );
}

/// The columns of its two required relations, if it holds little else: its own id and some times.
fn linked_columns(table: &Table) -> Option<Vec<ColumnId>> {
    let ((_, left), (_, right)) = table.relations().collect_tuple()?;
    let linked: Vec<_> = left.columns.iter().chain(&right.columns).copied().unique().collect();
    let is_bookkeeping =
        |column: &Column| table.primary_key() == [column.id] || column.data_type.family() == TypeFamily::Timestamp;
    table.columns.iter().all(|column| linked.contains(&column.id) || is_bookkeeping(column)).then_some(linked)
}

pub fn link_not_unique(lint: &mut Lint, table: &Table) {
    if let Some(columns) = linked_columns(table).filter(|columns| !table.is_unique(columns)) {
        let fault = Fault::new(format!("can hold one ({}) twice", table.column_names(&columns).join(", ")));
        lint.report(table, &columns, fault.fixed_by(Fix::add_key(table, &columns, table.primary_key().is_empty())));
    }
}

pub fn not_validated(lint: &mut Lint, table: &Table) {
    for constraint in table.constraints.iter().filter(|constraint| constraint.not_valid) {
        let name = constraint.name.clone();
        let fault = Fault::new(format!("has not validated {}", name.as_deref().unwrap_or(constraint.kind.noun())));
        let fix =
            name.map(|name| Fix::alter(format!("Validate {name}"), table, [TableAction::ValidateConstraint(name)]));
        lint.report(table, constraint.columns(), fault.fixed_by(fix));
    }
}

pub fn check_compares_with_null(lint: &mut Lint, table: &Table) {
    for constraint in &table.constraints {
        if let ConstraintKind::Check(check) = &constraint.kind
            && tokens(&check.expression, lint.dialect())
                .tuple_windows()
                .any(|(left, right)| left.is_any("= <> !=") && right.is("null"))
        {
            lint.report(
                table,
                &check.columns,
                Fault::new(format!("has the check {}, which needs IS NULL or IS NOT NULL", check.expression)),
            );
        }
    }
}

pub fn no_partitions(lint: &mut Lint) {
    let parents: FxHashSet<_> =
        lint.schema.tables.iter().filter_map(|table| Some(table.partition_of.as_ref()?.parent)).collect();
    for table in lint.tables.iter().filter(|table| table.partition_by.is_some() && !parents.contains(&table.id)) {
        lint.report(table, &[], Fault::new("is partitioned, and has no partition"));
    }
}

pub fn disabled_trigger(lint: &mut Lint) {
    let schema = lint.schema;
    for trigger in schema.triggers.sorted() {
        if let Some(table) = schema
            .tables
            .get(trigger.table)
            .filter(|_| trigger.options.get("state").is_some_and(|state| state == "disabled"))
        {
            let name = &trigger.name.name;
            let fix = Fix::alter(
                format!("Enable trigger {name}"),
                table,
                [TableAction::SetTriggerState { trigger: Some(name.clone()), state: None }],
            );
            lint.report(table, &[], Fault::new(format!("has the trigger {name} disabled")).fixed_by(fix));
        }
    }
}

pub fn policy_without_row_security(lint: &mut Lint) {
    const SECURITY: &str = "row level security";
    let policies = lint.schema.attachments.iter().filter(|attachment| attachment.kind == AttachmentKind::Policy);
    let guarded: FxHashSet<_> = policies.filter_map(|policy| policy.table).collect();
    for table in lint.tables.iter().filter(|table| guarded.contains(&table.id) && !table.options.contains_key(SECURITY))
    {
        let fix = set_option(format!("Enable {SECURITY} on {}", table.name.name), table, SECURITY, "");
        lint.report(table, &[], Fault::new("has policies that are not applied").fixed_by(fix));
    }
}

fn set_option(summary: String, table: &Table, option: &str, value: &str) -> Fix {
    Fix::alter(summary, table, [TableAction::SetOptions(Options::from([(option.into(), value.to_owned())]))])
}

pub fn non_transactional_engine(lint: &mut Lint, table: &Table) {
    let is_weak = |engine: &&String| ["myisam", "aria", "memory"].iter().any(|weak| engine.eq_ignore_ascii_case(weak));
    if let Some(engine) = table.options.get("engine").filter(is_weak) {
        let fix = set_option(format!("Move {} to InnoDB", table.name.name), table, "engine", "InnoDB");
        lint.report(table, &[], Fault::new(format!("uses {engine}")).fixed_by(fix));
    }
}

fn charset<'a>(table: &'a Table, column: &'a Column) -> Option<&'a str> {
    let from_collation = |collation: &'a str| collation.split('_').next();
    let own =
        column.options.get("charset").map(String::as_str).or(column.collation.as_deref().and_then(from_collation));
    own.or(table.options.get("charset").map(String::as_str)).or_else(|| from_collation(table.options.get("collate")?))
}

pub fn utf8mb3(lint: &mut Lint, table: &Table) {
    let mut texts = table.columns.iter().filter(|column| column.data_type.family() == TypeFamily::Text);
    if let Some(column) = texts.find(|column| charset(table, column) == Some("utf8mb3")) {
        lint.report(table, &[column.id], Fault::new("keeps text in utf8mb3; utf8mb4 holds all of Unicode"));
    }
}

/// The most that a column with a length, or that much of it, takes. Other columns count as nothing.
pub fn most_bytes(dialect: Dialect, table: &Table, column: &Column, prefix: Option<u32>) -> i64 {
    let per_unit = match (column.data_type.family(), dialect, charset(table, column)) {
        (TypeFamily::Text, Dialect::SqlServer, _) => 1 + i64::from(column.data_type.as_str().starts_with('n')),
        (TypeFamily::Text, _, Some("utf8mb4") | None) => 4,
        (TypeFamily::Text, _, Some("utf8mb3")) => 3,
        (TypeFamily::Text | TypeFamily::Binary, ..) => 1,
        _ => 0,
    };
    prefix.map(i64::from).or(column.data_type.sizes().first().copied()).unwrap_or(0).saturating_mul(per_unit)
}

pub fn row_too_wide(lint: &mut Lint, table: &Table) {
    let bytes =
        table.columns.iter().map(|column| most_bytes(lint.dialect(), table, column, None)).fold(0, i64::saturating_add);
    if bytes > MYSQL_ROW_BYTES {
        lint.report(table, &[], Fault::new(format!("has rows of up to {bytes} bytes; make its longest columns TEXT")));
    }
}
