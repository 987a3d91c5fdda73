//! What SQL Server does to a schema through `EXEC`: renames, descriptions and SQL held in strings.

use crowfoot_schema::{Name, QualifiedName};

use super::parser::{Parsed, Parser};
use super::session::DYNAMIC;
use crate::quote::identifier;
use crate::statement::*;
use crate::tokens::TokenKind;

/// A call's arguments in the procedure's order; `None` for `NULL` and for what was left out.
struct Arguments {
    values: Vec<Option<String>>,
    has_variable: bool,
}

impl Arguments {
    fn get(&self, position: usize) -> Option<&str> {
        self.values.get(position)?.as_deref()
    }
}

impl Parser<'_> {
    /// From after `EXEC`.
    pub fn execute(&mut self) -> Parsed<Statement> {
        if self.eat("(") {
            return self.dynamic_sql();
        }
        self.eat("_ =");
        let procedure = self.qualified().map(|procedure| procedure.name.to_lowercase()).unwrap_or_default();
        match procedure.as_str() {
            "sp_executesql" => {
                self.eat("_ =");
                self.dynamic_sql()
            }
            "sp_rename" => self.rename(),
            "sp_addextendedproperty" | "sp_updateextendedproperty" => self.describe(&["name", "value"]),
            "sp_dropextendedproperty" => self.describe(&["name"]),
            "sp_addtype" => self.add_type(),
            "sp_bindefault" | "sp_bindrule" => Err("bound defaults and rules are not read; use a constraint".into()),
            "sp_msforeachtable" if self.holds_dynamic_ddl() => Err(DYNAMIC.into()),
            _ => Ok(self.call(&procedure)),
        }
    }

    /// The interpreter objects if the procedure holds DDL.
    pub fn call(&mut self, procedure: &str) -> Statement {
        self.rest();
        Statement::Run(format!("{}()", identifier(procedure, self.dialect)))
    }

    fn dynamic_sql(&mut self) -> Parsed<Statement> {
        let start = self.at;
        let mut sql = String::new();
        while self.sees_kind(TokenKind::String) {
            sql += &self.string()?;
            self.eat("+");
        }
        if !sql.is_empty() && self.is_item_done() {
            self.rest();
            return Ok(Statement::block(self.nested(&sql)));
        }
        // Entity Framework's drop of a default, which the SELECT before it has already told of.
        let drops_default =
            sql.contains("DROP CONSTRAINT") && self.peek().is_some_and(|next| next.text.starts_with("@var"));
        self.at = start;
        if self.holds_dynamic_ddl() && !drops_default { Err(DYNAMIC.into()) } else { Ok(self.skip_as("EXECUTE")) }
    }

    /// A `SELECT` may make a table, or look up a default's generated name so as to drop it.
    pub fn select(&mut self) -> Parsed<Statement> {
        if self.holds_dynamic_ddl() && self.tokens.iter().any(|token| token.kind == TokenKind::Variable) {
            return self.prepared_ddl();
        }
        if self.is_mysql() && self.seek("into") && self.sees_kind(TokenKind::Variable) {
            let (name, is_count) = (self.take("_").unwrap_or_default(), self.tokens[1].is("count"));
            self.at = 0;
            let condition = self.catalog_rows().filter(|_| is_count).unwrap_or(Condition::Unknown);
            self.rest();
            return Ok(Statement::Note(vec![(name, condition)]));
        }
        let is_lookup = self.remaining().get(1).is_some_and(|next| next.text.starts_with("@var"));
        if is_lookup && self.seek("[sys] . [default_constraints]") && self.seek("object_id (") {
            let table = Parser::new(&self.string()?, self.dialect).qualified()?;
            self.seek("[name] =");
            let change =
                TableAction::AlterColumn { name: self.string()?.into(), change: ColumnChange::SetDefault(None) };
            self.rest();
            return Ok(Statement::alter_table(table, [change]));
        }
        let columns = self.until("into");
        if !self.is_sql_server() || !self.eat("into") {
            return Ok(self.skip_as("SELECT"));
        }
        let name = self.qualified()?;
        let query =
            TableQuery { query: format!("{columns} {}", self.rest()), with_data: true, ..TableQuery::default() };
        let table =
            CreateTable { temporary: name.name.starts_with('#'), name, query: Some(query), ..CreateTable::default() };
        Ok(Statement::CreateTable(Box::new(table)))
    }

    fn arguments(&mut self, parameters: &[&str]) -> Parsed<Arguments> {
        let mut arguments = Arguments { values: vec![None; parameters.len()], has_variable: false };
        let mut position = 0;
        self.list(|parser| {
            if let Some(name) = parser.take("_ =") {
                let named = parameters.iter().position(|parameter| name.trim_matches(['@', ' ', '=']) == *parameter);
                position = named
                    .ok_or_else(|| format!("the procedure has no parameter {}", name.trim_end_matches([' ', '='])))?;
            }
            arguments.has_variable |= parser.sees_kind(TokenKind::Variable);
            let value = if parser.eat("null|default") { None } else { Some(parser.value()?) };
            *arguments.values.get_mut(position).ok_or("the procedure is given too many arguments")? = value;
            position += 1;
            Ok(())
        })?;
        Ok(arguments)
    }

    fn rename(&mut self) -> Parsed<Statement> {
        let arguments = self.arguments(&["objname", "newname", "objtype"])?;
        let (Some(old), Some(new), false) = (arguments.get(0), arguments.get(1), arguments.has_variable) else {
            return Err("sp_rename needs both names as strings".into());
        };
        let path = self.path_in(old)?;
        let (name, owner) = (self.qualify(&path), self.qualify(&path[..path.len() - 1]));
        let column = ObjectName::Column { table: owner.clone(), name: name.name.clone() };
        let index =
            Statement::alter_table(owner, [TableAction::RenameIndex { from: name.name.clone(), to: new.into() }]);
        let rename = |object| Statement::rename(object, new);
        let constraint =
            ObjectName::Constraint { table: QualifiedName::new(name.schema.as_deref(), ""), name: name.name.clone() };
        Ok(match arguments.get(2).map(str::to_lowercase).as_deref() {
            Some("column") => rename(column),
            Some("index") => index,
            Some("userdatatype") => rename(ObjectName::Type(name)),
            Some("database" | "statistics") => self.skip_as("EXECUTE"),
            _ => on_any_object(&name, if_exists(column, rename(constraint), rename), rename),
        })
    }

    /// `leading` names the parameters before the three levels that say what is described.
    fn describe(&mut self, leading: &[&str]) -> Parsed<Statement> {
        let levels = ["level0type", "level0name", "level1type", "level1name", "level2type", "level2name"];
        let arguments = self.arguments(&[leading, &levels].concat())?;
        let level = |depth: usize| arguments.get(leading.len() + depth).unwrap_or_default();
        let owner = self.qualify(&[level(1).into(), level(3).into()]);
        let (table, name) = (owner.clone(), Name::from(level(5)));
        let object = match [0, 2, 4].map(|depth| level(depth).to_lowercase()).each_ref().map(String::as_str) {
            _ if arguments.has_variable
                || !arguments.get(0).is_some_and(|name| name.eq_ignore_ascii_case("MS_Description")) =>
            {
                None
            }
            ["schema", "", _] => Some(ObjectName::Namespace(level(1).into())),
            [_, "table", ""] => Some(ObjectName::Table(owner)),
            [_, "view", ""] => Some(ObjectName::View(owner)),
            [_, "type", ""] => Some(ObjectName::Type(owner)),
            [_, "sequence", ""] => Some(ObjectName::Sequence(owner)),
            [_, "function" | "procedure", ""] => Some(ObjectName::Function { name: owner, arguments: None }),
            [_, "table" | "view", "column"] => Some(ObjectName::Column { table, name }),
            [_, "table" | "view", "constraint"] => Some(ObjectName::Constraint { table, name }),
            [_, "table" | "view", "index"] => {
                Some(ObjectName::Index { name: self.qualify(&[name]), table: Some(table) })
            }
            [_, "table" | "view", "trigger"] => {
                Some(ObjectName::Trigger { name: self.qualify(&[name]), table: Some(table) })
            }
            _ => None,
        };
        let Some(object) = object else { return Ok(self.skip_as("EXTENDED PROPERTY")) };
        let is_certain = matches!(object, ObjectName::Table(_) | ObjectName::Column { .. });
        let comment =
            Statement::Comment { object, text: arguments.get(1).filter(|_| leading.len() > 1).map(String::from) };
        // The model has no place for the description of a named default, or of the schema dbo.
        Ok(if is_certain {
            comment
        } else {
            Statement::Block { body: vec![comment], tolerates: Tolerance::Everything }
        })
    }

    /// The old way to make an alias type.
    fn add_type(&mut self) -> Parsed<Statement> {
        let arguments = self.arguments(&["typename", "phystype", "nulltype"])?;
        let [name, base, nulls] = [0, 1, 2].map(|position| arguments.get(position).unwrap_or_default());
        Parser::new(&format!("{} FROM {base} {nulls}", identifier(name, self.dialect)), self.dialect).create_type()
    }
}

/// Acts on whichever object has the name, since they all share one namespace.
pub(super) fn on_any_object(
    name: &QualifiedName,
    otherwise: Statement,
    act: impl Fn(ObjectName) -> Statement,
) -> Statement {
    let objects = [
        ObjectName::Table(name.clone()),
        ObjectName::Sequence(name.clone()),
        ObjectName::Function { name: name.clone(), arguments: None },
        ObjectName::Trigger { name: name.clone(), table: None },
    ];
    objects.into_iter().rfold(otherwise, |otherwise, object| if_exists(object, otherwise, &act))
}

fn if_exists(object: ObjectName, otherwise: Statement, act: impl Fn(ObjectName) -> Statement) -> Statement {
    Statement::If { condition: Condition::Exists(object.clone()), then: vec![act(object)], otherwise: vec![otherwise] }
}
