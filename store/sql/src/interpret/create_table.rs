//! `CREATE TABLE` in all its forms.

use crowfoot_schema::*;

use super::find::Target;
use super::{Interpreter, Result, unless};
use crate::mentions::TextKind;
use crate::statement::*;
use crate::tokens::tokens;
use crate::{ErrorKind, MAX_COLUMNS, parse_type};

/// What a table gets once it has its columns.
#[derive(Default)]
struct Additions {
    constraints: Vec<ConstraintDefinition>,
    /// Each index, with the number of constraints written before it.
    indexes: Vec<(usize, IndexDefinition)>,
}

impl Interpreter {
    pub(super) fn create_table(&mut self, create: &CreateTable) -> Result {
        let name = self.place(&create.name, create.temporary)?;
        self.expect_one_database()?;
        if let Some(old) = self.search().relation_at(name.schema.as_deref(), &name.name).filter(|_| create.or_replace) {
            self.drop_targets(&[Target::Relation(old)], false)?;
        }
        if let Err(refusal) = self.expect_free_relation(&name) {
            return unless(create.if_not_exists, refusal);
        }
        self.expect_free_type(&name)?;
        if create.elements.iter().filter(|element| matches!(element, TableElement::Column(_))).count() > MAX_COLUMNS {
            return Err(ErrorKind::InvalidDefinition.because(format!("a table has at most {MAX_COLUMNS} columns")));
        }

        let mut table = Table { options: create.options.clone(), comment: create.comment.clone(), ..Table::new(name) };
        let (mut additions, mut copies) = (Additions::default(), Additions::default());
        self.take_from_parents(&mut table, create)?;
        self.take_from_type(&mut table, create.of_type.as_ref())?;
        for element in &create.elements {
            let is_copy = matches!(element, TableElement::Like(_));
            self.add_element(&mut table, element, if is_copy { &mut copies } else { &mut additions })?;
        }
        if let Some(query) = &create.query {
            self.take_from_query(&mut table, query)?;
        }
        table.partition_by = match &create.partition_by {
            Some(key) => Some(self.read_expression(key, &table)?.0),
            None => None,
        };

        let (id, columns) = (table.id, table.columns.clone());
        let parent = table.partition_of.as_ref().map(|partition| partition.parent);
        self.schema.tables.insert(table);
        self.touched.push(id);
        columns.iter().try_for_each(|column| self.finish_column(id, column))?;
        if let Some(parent) = parent {
            self.give_indexes(parent, id)?;
        }
        additions.constraints = self.without_repeated_keys(additions.constraints);
        // Foreign keys come last, since one may refer to a key of its own table.
        let references: Vec<_> = additions.constraints.iter().filter(|it| is_reference(it)).cloned().collect();
        self.add_keys_and_indexes(id, additions)?;
        self.add_keys_and_indexes(id, copies)?;
        references
            .iter()
            .try_for_each(|reference| self.add_constraint(id, &self.validated(reference), true).map(drop))?;
        self.attach_waiting_keys(id)
    }

    fn add_element(&mut self, table: &mut Table, element: &TableElement, additions: &mut Additions) -> Result {
        match element {
            TableElement::Column(definition) => {
                self.declare_column(table, &definition.column)?;
                additions.constraints.extend_from_slice(&definition.constraints);
            }
            TableElement::Constraint(constraint) => additions.constraints.push(constraint.clone()),
            TableElement::Index(index) => additions.indexes.push((additions.constraints.len(), index.clone())),
            TableElement::Like(like) => self.copy_table(table, like, additions)?,
        }
        Ok(())
    }

    /// Adds a column, or adds to the one of its name that came from a parent or a type.
    fn declare_column(&mut self, table: &mut Table, declared: &Column) -> Result {
        let column = self.read_column(declared)?;
        let is_derived = table.partition_of.is_some() || table.options.contains_key("of type");
        let Some(at) = table.columns.iter().position(|other| self.same(&other.name, &column.name)) else {
            if is_derived {
                return Err(self.no_column(table, &column.name));
            }
            table.columns.push(column);
            return Ok(());
        };
        if !is_derived {
            if !table.columns[at].inherited {
                return Err(self.duplicate_column(table, &column.name));
            }
            self.expect_same_type(&table.columns[at], &column)?;
        }
        let merged = &mut table.columns[at];
        merged.inherited &= is_derived;
        merged.nullable &= column.nullable;
        merged.default = column.default.or(merged.default.take());
        merged.identity = column.identity;
        if !is_derived {
            merged.data_type = column.data_type;
        }
        Ok(())
    }

    fn take_from_type(&mut self, table: &mut Table, name: Option<&QualifiedName>) -> Result {
        let Some(name) = name else { return Ok(()) };
        let user_type = self.type_named(name)?;
        let TypeKind::Composite(attributes) = &user_type.kind else {
            return Err(ErrorKind::WrongObjectType.because(format!("{} is not a composite type", self.said(name))));
        };
        table.columns.extend(attributes.iter().map(bare_copy));
        table.options.insert("of type".into(), crate::search::spelled(&user_type.name, self.dialect()));
        Ok(())
    }

    fn take_from_query(&mut self, table: &mut Table, query: &TableQuery) -> Result {
        let (_, found) = self.read_text(&query.query, TextKind::Query, None);
        self.expect_known_names(&found)?;
        if found.rows.is_partial && query.column_names.len() <= found.rows.columns.len() {
            let message = format!("some columns of {} cannot be told from its query", self.said(&table.name));
            self.object_to(ErrorKind::NotUnderstood.because(message))?;
        }
        let declared = table.columns.len();
        // MySQL and SQL Server also copy NOT NULL, unless a join or a union may bring nulls.
        let copies_more = !matches!(self.dialect(), Dialect::Postgres | Dialect::Sqlite)
            && !tokens(&query.query, self.dialect()).any(|token| token.is_any("left right full outer union rollup"));
        let read = found.dependencies().into_iter().filter(|_| copies_more).filter_map(|dependency| match dependency {
            Dependency::Column(table, id) => self.schema.tables.get(table)?.column(id).cloned(),
            _ => None,
        });
        let read: Vec<_> = read.collect();
        for mut column in super::views::result_columns(&found, &query.column_names) {
            if let Some(origin) =
                read.iter().find(|it| self.same(&it.name, &column.name) && it.data_type == column.data_type)
            {
                column.nullable = origin.nullable;
                column.default = origin.default.clone().filter(|_| self.dialect().is_mysql_family());
            }
            let spelled = parse_type(self.dialect(), column.data_type.as_str()).ok();
            column.data_type = self.read_type(&self.rules().copied_type(spelled.unwrap_or(column.data_type)))?;
            let is_free = |name: &Name| table.column_named(name, self.dialect()).is_none();
            if self.dialect() == Dialect::Sqlite && !is_free(&column.name) {
                let mut numbered = (1..).map(|number| Name::from(format!("{}:{number}", column.name)));
                column.name = numbered.find(is_free).unwrap_or_default();
            }
            match table.columns.iter().position(|other| self.same(&other.name, &column.name)) {
                None => table.columns.push(column),
                Some(at) => unless(at < declared, self.duplicate_column(table, &column.name))?,
            }
        }
        Ok(())
    }

    fn copy_table(&mut self, table: &mut Table, like: &Like, additions: &mut Additions) -> Result {
        if let (None, Some(_)) = (self.find_relation(&like.table), self.find_type(&like.table)) {
            let copied = self.take_from_type(table, Some(&like.table));
            table.options.shift_remove("of type");
            return copied;
        }
        let model = self.relation_named(&like.table)?;
        for column in &model.columns {
            let identity = column.identity.as_deref().filter(|_| like.identity);
            let copy = Column {
                default: column.default.clone().filter(|_| like.defaults),
                on_update: column.on_update.clone().filter(|_| like.defaults),
                identity: identity.map(|identity| Box::new(Identity { sequence_name: None, ..identity.clone() })),
                generated: column.generated.clone().filter(|_| like.generated),
                comment: column.comment.clone().filter(|_| like.comments),
                options: if like.defaults { column.options.clone() } else { Options::new() },
                ..bare_copy(column)
            };
            self.declare_column(table, &copy)?;
        }
        // Where index names belong to the table they are copied; elsewhere the engine makes new ones.
        let keeps_names = self.habits().indexes_per_table;
        for constraint in &model.constraints {
            let is_check = matches!(constraint.kind, ConstraintKind::Check(_));
            let definition = super::constraints::definition_of(&model, constraint);
            if let Some(mut definition) = definition.filter(|_| if is_check { like.checks } else { like.indexes }) {
                definition.name = definition.name.filter(|_| is_check || keeps_names);
                additions.constraints.push(definition);
            }
        }
        for index in model.indexes.iter().filter(|_| like.indexes) {
            let name = Some(index.name.clone()).filter(|_| keeps_names);
            let definition = IndexDefinition { name, ..super::indexes::definition_of(&model, index) };
            additions.indexes.push((additions.constraints.len(), definition));
        }
        if self.dialect().is_mysql_family() {
            (table.options, table.comment) = (model.options.clone(), model.comment.clone());
        }
        Ok(())
    }

    /// Adds all but foreign keys, in the order written.
    fn add_keys_and_indexes(&mut self, id: TableId, Additions { constraints, indexes }: Additions) -> Result {
        let mut indexes = indexes.iter().peekable();
        for (position, constraint) in constraints.iter().enumerate().filter(|(_, it)| !is_reference(it)) {
            while let Some((_, index)) = indexes.next_if(|(before, _)| *before <= position) {
                self.add_index(id, index, true)?;
            }
            self.add_constraint(id, &self.validated(constraint), true)?;
        }
        indexes.try_for_each(|(_, index)| self.add_index(id, index, true).map(drop))
    }

    /// A new table has no rows, so PostgreSQL ignores `NOT VALID` there.
    fn validated(&self, constraint: &ConstraintDefinition) -> ConstraintDefinition {
        ConstraintDefinition { not_valid: constraint.not_valid && !self.is_postgres(), ..constraint.clone() }
    }

    /// PostgreSQL makes one key of those in a statement that are alike, and prefers the primary one.
    pub(super) fn without_repeated_keys(&self, constraints: Vec<ConstraintDefinition>) -> Vec<ConstraintDefinition> {
        if !self.is_postgres() {
            return constraints;
        }
        let mut kept: Vec<ConstraintDefinition> = Vec::new();
        for constraint in constraints {
            let is_alike = |other: &&mut ConstraintDefinition| match (&other.rule, &constraint.rule) {
                (Rule::PrimaryKey(left) | Rule::Unique(left), Rule::Unique(right))
                | (Rule::Unique(left), Rule::PrimaryKey(right)) => {
                    left == right && other.deferral == constraint.deferral
                }
                _ => false,
            };
            match kept.iter_mut().find(is_alike) {
                Some(other) if matches!(constraint.rule, Rule::PrimaryKey(_)) => {
                    *other = ConstraintDefinition { name: constraint.name.or(other.name.take()), ..constraint };
                }
                Some(other) => other.name = other.name.take().or(constraint.name),
                None => kept.push(constraint),
            }
        }
        kept
    }
}

fn is_reference(constraint: &ConstraintDefinition) -> bool {
    matches!(constraint.rule, Rule::ForeignKey(_))
}

/// A new column with the name, type, collation and nullability of another.
pub(super) fn bare_copy(column: &Column) -> Column {
    let copy = Column::new(&column.name, column.data_type.clone());
    Column { nullable: column.nullable, collation: column.collation.clone(), ..copy }
}
