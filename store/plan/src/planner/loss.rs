//! Says which values a statement destroys. A change that fails on a value it cannot keep loses none.

use crowfoot_schema::*;

use super::Planner;
use crate::script::Loss;

impl Planner<'_> {
    pub(super) fn table_loss(&self, table: &Table) -> Option<Loss> {
        // A partitioned table's rows are its partitions', and a foreign table's are elsewhere.
        let holds_rows =
            self.dialect != Dialect::Postgres || table.partition_by.is_none() && !table.options.contains_key("server");
        let message = format!("every row of {} is deleted", self.spoken(&table.name));
        holds_rows.then_some(Loss { table: table.id, column: None, message })
    }

    /// The loss when the old table's column is dropped.
    pub(super) fn column_loss(&self, table: &Table, column: &Column) -> Option<Loss> {
        let after = self.new.schema.columns_of(table.id).iter().find(|after| after.id == column.id);
        let is_derived = column.generated.is_some() && after.is_none_or(|after| after.generated.is_some());
        (!is_derived).then(|| self.loss(table, column, "are deleted"))
    }

    /// The loss when the old table's column becomes `new`.
    pub(super) fn change_loss(&self, table: &Table, old: &Column, new: &Column) -> Option<Loss> {
        if new.generated.is_some() {
            return old.generated.is_none().then(|| self.loss(table, old, "are replaced with computed ones"));
        }
        let [from, to] = [(self.old.schema, old), (self.new.schema, new)].map(|(schema, column)| {
            match schema.user_type(&column.data_type).map(|user_type| &user_type.kind) {
                Some(TypeKind::Domain(domain)) => DataType::new(domain.base.element()),
                _ => DataType::new(column.data_type.element()),
            }
        });
        may_round(&from, &to, self.dialect)
            .then(|| self.loss(table, old, &format!("may be rounded or cut in going from {from} to {to}")))
    }

    /// The losses when a composite type's attribute is dropped.
    pub(super) fn attribute_losses(&self, user_type: TypeId, attribute: &Column) -> Vec<Loss> {
        let (schema, fate) = (self.old.schema, format!("lose their {}", attribute.name));
        let has_type = |column: &&Column| schema.user_type(&column.data_type).is_some_and(|own| own.id == user_type);
        let tables = schema.tables.sorted().into_iter();
        let columns = tables.flat_map(|table| table.columns.iter().filter(has_type).map(move |column| (table, column)));
        columns.map(|(table, column)| self.loss(table, column, &fate)).collect()
    }

    fn loss(&self, table: &Table, column: &Column, fate: &str) -> Loss {
        let message = format!("the values of {}.{} {fate}", self.spoken(&table.name), column.name);
        Loss { table: table.id, column: Some(column.id), message }
    }
}

/// How many digits a number or a time keeps after the point; `None` if it has no such limit.
fn fraction_digits(data_type: &DataType, dialect: Dialect) -> Option<i64> {
    let sizes = data_type.sizes();
    match data_type.family() {
        TypeFamily::Boolean | TypeFamily::Integer => Some(0),
        TypeFamily::Decimal if data_type.base().contains("money") => {
            Some(if dialect == Dialect::Postgres { 2 } else { 4 })
        }
        TypeFamily::Decimal => sizes.first().map(|_| sizes.get(1).copied().unwrap_or(0)),
        TypeFamily::Time | TypeFamily::Timestamp => Some(match (sizes.first(), dialect, data_type.as_str()) {
            (Some(&digits), ..) => digits,
            (_, Dialect::SqlServer, "smalldatetime") => -1,
            (_, Dialect::SqlServer, "datetime") => 2,
            (_, Dialect::SqlServer, _) => 7,
            (_, Dialect::Postgres, _) => 6,
            _ => 0,
        }),
        _ => None,
    }
}

fn is_single_precision(data_type: &DataType, dialect: Dialect) -> bool {
    let base = data_type.base();
    if dialect.is_mysql_family() { base.starts_with("float") } else { base == "real" }
}

fn may_round(from: &DataType, to: &DataType, dialect: Dialect) -> bool {
    use TypeFamily::*;
    if from == to {
        return false;
    }
    if dialect == Dialect::Sqlite {
        // Only a column's affinity changes values: `'007'` becomes 7, and a long integer a float.
        let has = |data_type: &DataType, words: &[&str]| words.iter().any(|word| data_type.base().contains(word));
        let keeps_text = |own: &DataType| {
            !has(own, &["int"]) && (has(own, &["char", "clob", "text", "blob"]) || own.base().is_empty())
        };
        let is_real = |own: &DataType| has(own, &["real", "floa", "doub"]);
        return keeps_text(from) && !keeps_text(to) || is_real(to) != is_real(from) && (is_real(to) || keeps_text(to));
    }
    let keeps_fewer_digits =
        || fraction_digits(to, dialect).is_some_and(|kept| fraction_digits(from, dialect).is_none_or(|had| kept < had));
    match (from.family(), to.family()) {
        (Integer | Decimal | Float, Boolean) | (Timestamp, Date | Time) => true,
        (Float, Float) => is_single_precision(to, dialect) && !is_single_precision(from, dialect),
        (Integer, Float) => is_single_precision(to, dialect) || from.base().starts_with("bigint"),
        (Decimal | Text, Float) => true,
        (Text, Integer) => dialect.is_mysql_family(),
        (Decimal | Float | Text, Integer | Decimal) => keeps_fewer_digits(),
        (Time, Time) | (Timestamp, Timestamp) => {
            keeps_fewer_digits()
                || ["time with time zone", "datetimeoffset"].contains(&from.base().as_str()) && from.base() != to.base()
        }
        (Text, Date) => true,
        (Json | Text, Json) => to.base() == "jsonb" && from.family() == Json,
        _ => false,
    }
}
