//! One-step remedies, as statements for the interpreter.

use crowfoot_schema::{Column, ColumnId, Constraint, DataType, Index, QualifiedName, Schema, Table};
use crowfoot_sql::statement::*;
use crowfoot_sql::{Interpreter, Refusal, Strictness};

#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    /// An order, which also serves as the step's summary: `Make orders.note nullable`.
    pub summary: String,
    statement: Statement,
}

impl Fix {
    pub fn apply(&self, schema: &mut Schema) -> Result<(), Refusal> {
        let mut interpreter = Interpreter::with_strictness(schema.clone(), Strictness::Design);
        interpreter.apply(&self.statement)?;
        *schema = interpreter.into_schema();
        Ok(())
    }

    pub(super) fn alter(summary: String, table: &Table, actions: impl IntoIterator<Item = TableAction>) -> Self {
        Self { summary, statement: Statement::alter_table(table.name.clone(), actions) }
    }

    pub(super) fn change_column(summary: String, table: &Table, column: &Column, change: ColumnChange) -> Self {
        Self::alter(summary, table, [TableAction::AlterColumn { name: column.name.clone(), change }])
    }

    pub(super) fn set_nullable(table: &Table, column: &Column, nullable: bool) -> Self {
        let summary =
            format!("Make {}.{} {}", table.name.name, column.name, if nullable { "nullable" } else { "NOT NULL" });
        Self::change_column(summary, table, column, ColumnChange::SetNullable(nullable))
    }

    pub(super) fn set_type(table: &Table, column: &Column, data_type: &str) -> Self {
        let summary = format!("Change {}.{} to {data_type}", table.name.name, column.name);
        let using = Some(format!("NULL::{data_type}"));
        let change = ColumnChange::SetType { data_type: DataType::new(data_type), collation: None, using };
        Self::change_column(summary, table, column, change)
    }

    pub(super) fn add_key(table: &Table, columns: &[ColumnId], is_primary: bool) -> Self {
        let names = table.column_names(columns);
        let (noun, rule): (_, fn(_) -> _) =
            if is_primary { ("primary", Rule::PrimaryKey) } else { ("unique", Rule::Unique) };
        let summary = format!("Add a {noun} key on {}({})", table.name.name, names.join(", "));
        Self::add_constraint(summary, table, rule(KeyDefinition::new(names)))
    }

    pub(super) fn add_constraint(summary: String, table: &Table, rule: Rule) -> Self {
        Self::alter(summary, table, [TableAction::AddConstraint(ConstraintDefinition::new(None, rule))])
    }

    pub(super) fn drop_constraint(table: &Table, constraint: &Constraint) -> Option<Self> {
        let name = constraint.name.clone()?;
        let summary = format!("Drop {name}");
        Some(Self::alter(summary, table, [TableAction::DropConstraint { name, if_exists: false, cascade: false }]))
    }

    pub(super) fn add_index(table: &Table, columns: &[ColumnId]) -> Self {
        let names = table.column_names(columns);
        let summary = format!("Add an index on {}({})", table.name.name, names.join(", "));
        let index = IndexDefinition { parts: KeyDefinition::new(names).parts, ..IndexDefinition::default() };
        let index = CreateIndex { table: table.name.clone(), index, ..CreateIndex::default() };
        Self { summary, statement: Statement::CreateIndex(Box::new(index)) }
    }

    pub(super) fn drop_index(table: &Table, index: &Index) -> Self {
        let name = QualifiedName { name: index.name.clone(), ..table.name.clone() };
        let statement = Statement::drop(ObjectName::Index { name, table: Some(table.name.clone()) }, false);
        Self { summary: format!("Drop index {}", index.name), statement }
    }

    /// Renames the column or, without one, the table.
    pub(super) fn rename(table: &Table, column: Option<&Column>, to: &str) -> Self {
        let (from, action) = match column {
            Some(column) => (&column.name, TableAction::RenameColumn { from: column.name.clone(), to: to.into() }),
            None => (&table.name.name, TableAction::RenameTo(QualifiedName::new(None, to))),
        };
        Self::alter(format!("Rename {from} to {to}"), table, [action])
    }
}
