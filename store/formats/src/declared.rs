//! Builds a schema from declarations, through the interpreter that also reads SQL.

use crowfoot_schema::{
    Column, Constraint, ConstraintKind, DataType, Dialect, ForeignKey, Name, QualifiedName, Schema, Sheet, Table,
    TableId,
};
use crowfoot_sql::statement::*;
use crowfoot_sql::{Interpreter, Strictness};

/// What a DBML or Prisma file declares.
#[derive(Clone, Debug)]
pub struct Declared {
    pub schema: Schema,
    /// Groups and notes. No table is placed.
    pub sheet: Sheet,
    pub problems: Vec<Problem>,
}

/// A declaration that was left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub file: String,
    pub line: usize,
    pub cause: String,
}

#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub file: &'a str,
    pub line: usize,
}

pub(crate) struct Relation<'a> {
    pub place: Place<'a>,
    pub child: QualifiedName,
    pub name: Option<Name>,
    pub reference: Reference,
    pub is_virtual: bool,
}

const SPACED_TYPES: [&str; 7] = [
    "double precision",
    "character varying",
    "bit varying",
    "timestamp with time zone",
    "timestamp without time zone",
    "time with time zone",
    "time without time zone",
];

const EXTENSIONS: [(&str, &[&str]); 6] = [
    ("citext", &["citext"]),
    ("hstore", &["hstore"]),
    ("ltree", &["ltree"]),
    ("pg_trgm", &["gin_trgm_ops", "gist_trgm_ops"]),
    ("postgis", &["geometry", "geography"]),
    ("vector", &["vector", "halfvec", "sparsevec"]),
];

pub(crate) struct Builder<'a> {
    pub dialect: Dialect,
    interpreter: Interpreter,
    /// They wait for the end, since they may name tables and keys that are declared later.
    relations: Vec<Relation<'a>>,
    problems: Vec<Problem>,
}

impl<'a> Builder<'a> {
    /// A sketch may hold what no engine would accept yet, such as an unknown type.
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            interpreter: Interpreter::with_strictness(Schema::new(dialect), Strictness::Design),
            relations: Vec::new(),
            problems: Vec::new(),
        }
    }

    pub fn report(&mut self, place: Place, cause: impl Into<String>) {
        self.problems.push(Problem { file: place.file.to_owned(), line: place.line, cause: cause.into() });
    }

    /// Reports the error, if it is one.
    pub fn or_report<T>(&mut self, place: Place, result: Result<T, String>) -> Option<T> {
        result.map_err(|cause| self.report(place, cause)).ok()
    }

    pub fn apply(&mut self, place: Place, statement: &Statement) {
        if let Err(refusal) = self.interpreter.apply(statement) {
            self.report(place, refusal.message);
        }
    }

    /// Naming a schema is enough to create it.
    pub fn qualify(&mut self, place: Place, schema: Option<&str>, name: &str) -> QualifiedName {
        let default = self.dialect.default_schema();
        match schema.filter(|schema| *schema != "public" && Some(*schema) != default) {
            Some(schema) if default.is_some() => {
                self.apply(place, &Statement::CreateNamespace { name: schema.into(), if_not_exists: true });
                QualifiedName::new(Some(schema), name)
            }
            _ => QualifiedName::new(default, name),
        }
    }

    /// Creates the enum where the engine has named ones, and gives the type that its columns take.
    pub fn create_enum(&mut self, place: Place, name: QualifiedName, labels: Vec<Name>) -> DataType {
        match self.dialect {
            Dialect::Postgres => {
                let text = crowfoot_sql::quote::qualified(&name, self.dialect);
                self.apply(place, &Statement::CreateType { name, definition: TypeDefinition::Enum(labels) });
                self.data_type(&text)
            }
            Dialect::MySql | Dialect::MariaDb => {
                let labels: Vec<_> = labels.iter().map(|label| self.literal(label)).collect();
                self.data_type(&format!("enum({})", labels.join(",")))
            }
            Dialect::Sqlite => self.data_type("TEXT"),
            Dialect::SqlServer => self.data_type("nvarchar(255)"),
        }
    }

    /// Only PostgreSQL has them.
    pub fn create_extension(&mut self, place: Place, name: QualifiedName) {
        if self.dialect == Dialect::Postgres {
            self.apply(place, &Statement::CreateExtension { name, if_not_exists: true });
        }
    }

    /// Creates the extension that brings this type or operator class, since these formats need not name it.
    fn provide(&mut self, place: Place, needed: &str) {
        if let Some((extension, _)) = EXTENSIONS.iter().find(|(_, brought)| brought.contains(&needed)) {
            self.create_extension(place, QualifiedName::new(None, extension));
        }
    }

    /// A sketch may use any word as a type. One that is no SQL type is kept as a quoted name.
    pub fn data_type(&self, text: &str) -> DataType {
        let text = &with_spaced_types(text, self.dialect);
        crowfoot_sql::parse_type(self.dialect, text)
            .unwrap_or_else(|_| DataType::new(&crowfoot_sql::quote::identifier(text, self.dialect)))
    }

    pub fn literal(&self, text: &str) -> String {
        crowfoot_sql::quote::literal(text, self.dialect)
    }

    pub fn boolean(&self, value: bool) -> String {
        if self.dialect == Dialect::SqlServer { u8::from(value).to_string() } else { value.to_string() }
    }

    pub fn expression(&self, text: &str) -> Result<String, String> {
        match crowfoot_sql::check_expression(self.dialect, text) {
            Ok(()) => Ok(with_spaced_types(text, self.dialect)),
            Err(refusal) => Err(format!("`{text}` is not a {} expression: {}", self.dialect, refusal.message)),
        }
    }

    pub fn create_table(&mut self, place: Place, name: &QualifiedName, columns: Vec<Column>, comment: Option<String>) {
        columns.iter().for_each(|column| self.provide(place, &column.data_type.base()));
        let elements = columns.into_iter().map(|column| TableElement::Column(column.into())).collect();
        let table = CreateTable { name: name.clone(), elements, comment, ..CreateTable::default() };
        self.apply(place, &Statement::CreateTable(Box::new(table)));
    }

    pub fn constrain(&mut self, place: Place, table: &QualifiedName, name: Option<Name>, rule: Rule) {
        let action = TableAction::AddConstraint(ConstraintDefinition::new(name, rule));
        self.apply(place, &Statement::alter_table(table.clone(), [action]));
    }

    pub fn index(&mut self, place: Place, table: &QualifiedName, index: IndexDefinition) {
        index.parts.iter().flat_map(|part| &part.operator_class).for_each(|class| self.provide(place, class));
        let index = CreateIndex { table: table.clone(), index, ..CreateIndex::default() };
        self.apply(place, &Statement::CreateIndex(Box::new(index)));
    }

    pub fn relate(&mut self, relation: Relation<'a>) {
        self.relations.push(relation);
    }

    pub fn table(&self, name: &QualifiedName) -> Option<&Table> {
        Some(self.interpreter.schema().tables.get(self.interpreter.find_relation(name)?)?)
    }

    pub fn finish(mut self) -> Declared {
        let mut virtual_relations = Vec::new();
        for relation in std::mem::take(&mut self.relations) {
            let Some((child, key)) = self.or_report(relation.place, self.resolve(&relation)) else { continue };
            if relation.is_virtual {
                virtual_relations.push((child, Constraint::new(relation.name, ConstraintKind::VirtualRelation(key))));
            } else {
                self.constrain(relation.place, &relation.child, relation.name, Rule::ForeignKey(relation.reference));
            }
        }
        let mut schema = self.interpreter.into_schema();
        for (child, relation) in virtual_relations {
            schema.tables.update(child, |table| table.constraints.push(relation));
        }
        self.problems.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        Declared { schema, sheet: Sheet::default(), problems: self.problems }
    }

    /// The columns of a table, by name.
    pub fn columns(&self, table: &QualifiedName, names: &[Name]) -> Result<Vec<&Column>, String> {
        let found = self.table(table).ok_or_else(|| format!("there is no table {}", table.short(self.dialect)))?;
        let column = |name: &Name| {
            found.column_named(name, self.dialect).ok_or_else(|| format!("{} has no column {name}", table.name))
        };
        names.iter().map(column).collect()
    }

    fn resolve(&self, Relation { child, reference, .. }: &Relation) -> Result<(TableId, ForeignKey), String> {
        let ids =
            |table, names| Ok::<Vec<_>, String>(self.columns(table, names)?.iter().map(|column| column.id).collect());
        let (columns, parent_columns) =
            (ids(child, &reference.columns)?, ids(&reference.parent, &reference.parent_columns)?);
        match self.table(child).zip(self.table(&reference.parent)) {
            Some((child, parent)) if columns.len() == parent_columns.len() && !columns.is_empty() => {
                let (on_delete, on_update) = (reference.on_delete, reference.on_update);
                Ok((
                    child.id,
                    ForeignKey { on_delete, on_update, ..ForeignKey::new(columns, parent.id, parent_columns) },
                ))
            }
            _ => Err("the two ends of the relation must have the same number of columns".to_owned()),
        }
    }
}

/// A required column that holds the values of another.
pub(crate) fn column_like(name: &str, original: &Column) -> Column {
    Column { nullable: false, ..Column::new(name, original.data_type.clone()) }
}

/// Generators of DBML write a type of several words as one, also in a cast.
fn with_spaced_types(text: &str, dialect: Dialect) -> String {
    let (mut result, mut end) = (String::new(), 0);
    for token in crowfoot_sql::tokens::tokens(text, dialect) {
        if let Some(words) = SPACED_TYPES.iter().find(|words| token.is(&words.replace(' ', ""))) {
            result.extend([&text[end..token.start], words]);
            end = token.end();
        }
    }
    result + &text[end..]
}
