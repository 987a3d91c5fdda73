//! Reads the conditions that guard statements, in T-SQL's `IF` and MySQL's `IF()`, as questions about the schema.

use crowfoot_schema::{AttachmentKind, Dialect, Name, QualifiedName};

use super::parser::Parser;
use crate::split::Branch;
use crate::statement::*;
use crate::tokens::TokenKind;

/// What `sys.objects` lists.
const OBJECTS: &[Catalog] =
    &[Catalog::Tables, Catalog::Views, Catalog::Functions, Catalog::Triggers, Catalog::Sequences, Catalog::Constraints];

/// The engines' catalogs, what each lists, and its columns that hold the name of an object and of its table.
const CATALOGS: [(&str, &[Catalog], &str, &str); 10] = [
    ("objects|sysobjects|all_objects", OBJECTS, "name object_id id", ""),
    ("tables", &[Catalog::Tables, Catalog::Views], "name object_id table_name", ""),
    ("views", &[Catalog::Views], "name object_id table_name", ""),
    ("procedures|routines", &[Catalog::Functions], "name object_id routine_name specific_name", ""),
    ("triggers", &[Catalog::Triggers], "name object_id trigger_name", "parent_id event_object_table"),
    ("columns|syscolumns", &[Catalog::Columns], "name column_name", "object_id id table_name"),
    ("indexes|sysindexes|statistics", &[Catalog::Indexes], "name index_name", "object_id id table_name"),
    (
        "foreign_keys|check_constraints|key_constraints|default_constraints|table_constraints|referential_constraints",
        &[Catalog::Constraints],
        "name object_id constraint_name",
        "parent_object_id table_name",
    ),
    ("schemas|schemata", &[Catalog::Namespaces], "name schema_name", ""),
    ("types|systypes", &[Catalog::Types], "name", ""),
];
const SCHEMAS: &str = "table_schema constraint_schema routine_schema specific_schema trigger_schema schema_id";
/// What a query may add about the kind of an object, which its name already settles.
const KINDS: &str = "type|xtype|sysstat|objectproperty|constraint_type|routine_type|table_type";

/// Whether a branch of a T-SQL `IF` was taken.
pub(crate) fn taken(branch: Branch) -> Condition {
    Condition::Noted(name_of(branch))
}

fn name_of(branch: Branch) -> Name {
    format!("{} {}", if branch.is_else { "else" } else { "if" }, branch.depth).into()
}

/// Decides an `IF` once, since its own statements may change the answer.
pub(crate) fn decide(text: &str, outer: Option<Branch>) -> Statement {
    let mut parser = Parser::new(text, Dialect::SqlServer);
    let condition = if parser.eat("if") { condition_in(parser.rest(), Dialect::SqlServer) } else { Condition::Unknown };
    let branches = [(false, condition.clone()), (true, not(condition))].map(|(is_else, own)| {
        let conditions = outer.map(taken).into_iter().chain([own]).collect();
        (name_of(Branch { is_else, ..Branch::within(outer) }), Condition::All(conditions))
    });
    Statement::Note(branches.into())
}

/// Whether the value of this text is true, or a count above zero.
pub(super) fn condition_in(text: &str, dialect: Dialect) -> Condition {
    let mut parser = Parser::new(text, dialect);
    let alternatives = parser.joined("or", |parser| Condition::All(parser.joined("and", Parser::negated)));
    if parser.is_done() { Condition::Any(alternatives) } else { Condition::Unknown }
}

pub(super) fn not(condition: Condition) -> Condition {
    Condition::Not(Box::new(condition))
}

fn listed(catalogs: &[Catalog], query: &CatalogQuery) -> Condition {
    let named = |&catalog| Condition::Catalog(CatalogQuery { catalog, ..query.clone() });
    let is_synonym = query
        .name
        .clone()
        .filter(|_| catalogs == OBJECTS)
        .map(|name| Condition::Exists(ObjectName::Attachment { kind: AttachmentKind::Other, name, table: None }));
    Condition::Any(catalogs.iter().map(named).chain(is_synonym).collect())
}

fn query_for(name: QualifiedName) -> CatalogQuery {
    CatalogQuery { schema: name.schema, name: Some(name.name), ..CatalogQuery::default() }
}

impl Parser<'_> {
    fn joined(&mut self, word: &str, mut part: impl FnMut(&mut Self) -> Condition) -> Vec<Condition> {
        let mut parts = vec![part(self)];
        while self.eat(word) {
            parts.push(part(self));
        }
        parts
    }

    fn negated(&mut self) -> Condition {
        let is_negated = std::iter::from_fn(|| self.eat("not").then_some(())).count() % 2 == 1;
        let test = Parser::new(self.until("and|or"), self.dialect).test().unwrap_or(Condition::Unknown);
        if is_negated { not(test) } else { test }
    }

    /// Something that tells whether an object exists, compared with nothing, zero or `NULL`.
    fn test(&mut self) -> Option<Condition> {
        let is_count = self.tokens.iter().take(3).any(|it| it.is("count") || it.kind == TokenKind::Variable);
        let exists = self.lookup()?;
        match (self.rest().to_lowercase().split_whitespace().collect::<String>().as_str(), is_count) {
            ("" | ">0" | "<>0" | "!=0" | "=1" | ">=1" | "=true", _) | ("isnotnull", false) => Some(exists),
            ("=0" | "<1", true) | ("isnull", false) => Some(not(exists)),
            _ => None,
        }
    }

    fn lookup(&mut self) -> Option<Condition> {
        if self.is_mysql() && self.sees_kind(TokenKind::Variable) {
            return self.take("_").map(Condition::Noted);
        }
        if self.eat("exists") || self.sees("( select count|true|1") {
            return Parser::new(self.group().ok()?, self.dialect).catalog_rows();
        }
        if self.sees("(") {
            return Some(condition_in(self.group().ok()?, self.dialect));
        }
        if self.sees("object_id (") {
            return Some(listed(OBJECTS, &query_for(self.object_id()?)));
        }
        let function = self.take("_")?;
        match (function.as_str(), &self.parenthesized(Self::string).ok()?[..]) {
            ("col_length", [table, column]) => {
                let query = query_for(QualifiedName::new(None, column));
                Some(listed(&[Catalog::Columns], &CatalogQuery { owner: Some(self.object_in(table)?), ..query }))
            }
            ("schema_id", [name]) => Some(Condition::Exists(ObjectName::Namespace(name.into()))),
            ("type_id", [name]) => Some(Condition::Exists(ObjectName::Type(self.object_in(name)?))),
            _ => None,
        }
    }

    fn object_id(&mut self) -> Option<QualifiedName> {
        self.eat("object_id").then_some(())?;
        let arguments = self.parenthesized(Self::string).ok()?;
        self.object_in(arguments.first()?)
    }

    /// The object that a string names.
    fn object_in(&self, text: &str) -> Option<QualifiedName> {
        let mut name = self.qualify(&self.path_in(text).ok()?);
        if !name.name.starts_with('#') {
            name.schema.get_or_insert_with(|| "dbo".into());
        }
        Some(name)
    }

    /// Whether a query has rows, if it reads one catalog and compares its columns with constants.
    pub fn catalog_rows(&mut self) -> Option<Condition> {
        self.seek("from").then_some(())?;
        let path = self.path().ok()?;
        let (name, owners) = path.split_last()?;
        // A script runs each of Entity Framework's migrations once.
        if name == "__EFMigrationsHistory" {
            return Some(Condition::Any(Vec::new()));
        }
        let name = name.to_lowercase();
        let is_own = |owner: &Name| matches!(owner.to_lowercase().as_str(), "sys" | "information_schema");
        let &(_, catalogs, names, tables) = (CATALOGS.iter())
            .find(|(list, ..)| list.split('|').any(|known| known == name))
            .filter(|_| name.starts_with("sys") || owners.last().is_some_and(is_own))?;
        (self.eat("where") || self.eat("_ where") || self.eat("as _ where")).then_some(())?;
        let mut query = CatalogQuery::default();
        loop {
            let mut term = Parser::new(self.until("and|or|limit|into"), self.dialect);
            while term.sees("(") {
                term = Parser::new(term.group().ok().filter(|_| term.is_done())?, self.dialect);
            }
            term.restrict(&mut query, names, tables)?;
            if !self.eat("and") {
                break;
            }
        }
        // MySQL's name for a primary key, which has none in the model.
        if self.is_mysql() && query.name.take_if(|name| name.eq_ignore_ascii_case("primary")).is_some() {
            query.facts.push(Fact::ConstraintKind("primary key"));
            return Some(listed(&[Catalog::Constraints], &query));
        }
        (query.name.is_some() && !self.sees("or")).then(|| listed(catalogs, &query))
    }

    fn restrict(&mut self, query: &mut CatalogQuery, names: &str, tables: &str) -> Option<()> {
        self.eat("_ .");
        if self.sees(KINDS) {
            return Some(());
        }
        let column = self.name().ok()?.to_lowercase();
        let is = |list: &str| list.split(' ').any(|known| known == column);
        self.eat("=").then_some(())?;
        // A diagram is of one database, whatever a MySQL script calls it.
        if is(SCHEMAS) && self.is_mysql() {
            return Some(());
        }
        let value = if self.sees("object_id") {
            self.object_id()?
        } else if self.eat("schema_id") {
            QualifiedName::new(None, self.parenthesized(Self::string).ok()?.first()?)
        } else {
            QualifiedName::new(None, &self.string().ok()?)
        };
        if is(SCHEMAS) {
            query.schema = Some(value.name);
        } else if is(names) {
            (query.schema, query.name) = (value.schema.or(query.schema.take()), Some(value.name));
        } else {
            query.owner = Some(value).filter(|_| is(tables));
            query.owner.as_ref()?;
        }
        self.is_done().then_some(())
    }
}
