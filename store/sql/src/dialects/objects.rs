//! Views, triggers, routines, sequences and types, and the dropping of any object.

use crowfoot_schema::{AttachmentKind, Domain, FunctionKind, Name, Options, QualifiedName, Volatility};

use super::alter::drop_index;
use super::parser::{Parsed, Parser};
use crate::statement::*;
use crate::tokens::TokenKind;

/// The words that open `CREATE` or `ALTER`, up to the kind of object.
#[derive(Default)]
pub(super) struct Opening {
    pub or_replace: bool,
    pub temporary: bool,
    pub view_options: Options,
    /// The statement as `CREATE`, without `OR REPLACE` and without the account that it was dumped for.
    pub definition: String,
}

impl Parser<'_> {
    pub fn opening(&mut self, is_alter: bool) -> Parsed<Opening> {
        let mut opening = Opening { or_replace: self.eat("or replace|alter") || is_alter, ..Opening::default() };
        loop {
            if let Some(name) = self.take("algorithm").or_else(|| self.take("sql security")) {
                self.eat("=");
                let value = self.name()?.to_lowercase();
                if value != "undefined" && value != "definer" {
                    opening.view_options.insert(name, value.into());
                }
            } else if self.eat("definer = _") {
                self.until("sql|view|trigger|function|procedure|event|aggregate|package");
            } else if self.eat("temp|temporary") {
                opening.temporary = true;
            } else if !self.eat("virtual|online|ignore|aggregate") {
                break;
            }
        }
        if !self.sees("table") {
            opening.definition = format!("CREATE {}", self.peek().map_or("", |token| &self.text[token.start..]));
        }
        Ok(opening)
    }

    /// From after `VIEW`.
    pub fn create_view(&mut self, opening: Opening) -> Parsed<Statement> {
        let Opening { or_replace, temporary, view_options: mut options, .. } = opening;
        let (if_not_exists, name, column_names) = (self.eat("if not exists"), self.qualified()?, self.names()?);
        if self.eat("with") {
            options.extend(self.list(Self::name)?.into_iter().map(|flag| (flag.to_lowercase(), String::new())));
        }
        self.expect("as")?;
        let start = self.at;
        while !self.is_done() && !self.sees("with check|cascaded|local check|option") && !self.sees(";") {
            self.at += 1;
        }
        let query = self.since(start).to_owned();
        if query.is_empty() {
            return Err(self.expected("a query"));
        }
        if self.eat("with") {
            options.insert("check_option".into(), self.take("cascaded|local").unwrap_or("cascaded".into()).into());
            self.expect("check option")?;
        }
        let view = CreateView {
            name,
            or_replace,
            if_not_exists,
            temporary,
            column_names,
            query,
            options,
            materialized: false,
        };
        Ok(Statement::CreateView(Box::new(view)))
    }

    /// From after `TRIGGER`.
    pub fn create_trigger(&mut self, opening: Opening) -> Parsed<Statement> {
        let (if_not_exists, name) = (self.eat("if not exists"), self.qualified()?);
        self.until("on");
        self.expect("on")?;
        if self.is_sql_server() && (self.sees("database") || self.sees("all server")) {
            return Ok(self.attachment(name, None, opening));
        }
        let table = self.qualified()?;
        if self.rest().is_empty() {
            return Err(self.expected("the trigger's body"));
        }
        if opening.temporary {
            return Ok(self.skip_as("CREATE TEMPORARY TRIGGER"));
        }
        let (name, Opening { or_replace, definition, .. }) = (name.name, opening);
        let trigger = CreateTrigger { name, table, or_replace, if_not_exists, definition, function: None };
        Ok(Statement::CreateTrigger(Box::new(trigger)))
    }

    /// From after `FUNCTION` or `PROCEDURE`.
    pub fn create_routine(&mut self, kind: FunctionKind, opening: Opening) -> Parsed<Statement> {
        let Opening { or_replace, definition, .. } = opening;
        let (if_not_exists, name) = (self.eat("if not exists"), self.qualified()?);
        let mut routine =
            CreateFunction { name, kind, or_replace, if_not_exists, definition, ..CreateFunction::default() };
        let is_wrapped = self.eat("(");
        while !self.is_item_done() && (is_wrapped || self.sees_kind(TokenKind::Variable)) {
            let is_input = self.take("in|out|inout").is_none_or(|mode| mode != "out");
            self.value()?;
            self.eat("as");
            let data_type = self.data_type()?;
            routine.arguments.extend(is_input.then_some(data_type));
            self.until(if is_wrapped { "," } else { ",|as|with|for" });
            self.eat(",");
        }
        self.eat(")");
        if self.eat("returns") {
            let is_table = self.eat("table") || self.eat("_ table");
            routine.returns = Some(if is_table { "table".into() } else { self.data_type()?.to_string() });
        }
        let traits = self.until("begin|return|as").to_lowercase();
        if self.is_mysql() && traits.contains("deterministic") && !traits.contains("not deterministic") {
            routine.volatility = Volatility::Immutable;
        }
        self.rest();
        Ok(Statement::CreateFunction(Box::new(routine)))
    }

    /// Keeps the statement as it is written.
    pub fn attachment(&mut self, name: QualifiedName, table: Option<QualifiedName>, opening: Opening) -> Statement {
        self.rest();
        let Opening { or_replace, definition, .. } = opening;
        let kind = AttachmentKind::Other;
        Statement::CreateAttachment(Box::new(CreateAttachment { kind, name, table, or_replace, definition }))
    }

    /// SQL Server's alias, table and CLR types, from after `TYPE`.
    pub fn create_type(&mut self) -> Parsed<Statement> {
        let name = self.qualified()?;
        let definition = if self.eat("from") {
            let base = self.data_type()?;
            TypeDefinition::Domain(Domain {
                base,
                not_null: !self.eat("null") && self.eat("not null"),
                ..Domain::default()
            })
        } else {
            TypeDefinition::Other(self.rest().into())
        };
        Ok(Statement::CreateType { name, definition })
    }

    /// From after `SEQUENCE`.
    pub fn sequence(&mut self, is_alter: bool) -> Parsed<Statement> {
        let (is_guarded, name) = (self.eat("if not exists") || self.eat("if exists"), self.qualified()?);
        let mut settings = Vec::new();
        while !self.is_done() {
            let word = self.name()?.to_lowercase();
            let word = if word == "no" { word + &self.name()?.to_lowercase() } else { word };
            self.eat("with|by|=");
            let has_number = self.sees("-|+") || self.sees_kind(TokenKind::Number);
            let number = if has_number { self.value()?.parse().ok() } else { None };
            settings.extend(match word.as_str() {
                "as" => Some(SequenceSetting::DataType(self.data_type()?)),
                "start" => number.map(SequenceSetting::Start),
                "increment" => number.map(SequenceSetting::Increment),
                "minvalue" | "nominvalue" => Some(SequenceSetting::Min(number)),
                "maxvalue" | "nomaxvalue" => Some(SequenceSetting::Max(number)),
                "cache" => number.map(SequenceSetting::Cache),
                "cycle" | "nocycle" => Some(SequenceSetting::Cycle(word == "cycle")),
                "nocache" | "restart" => None,
                "engine" | "comment" => self.value().map(|_| None)?,
                _ => return Err(format!("`{word}` is not an option of a sequence")),
            });
        }
        Ok(match is_alter {
            true => Statement::AlterSequence { name, if_exists: is_guarded, settings },
            false => Statement::CreateSequence { name, if_not_exists: is_guarded, settings },
        })
    }

    /// From after `DROP`.
    pub fn drop_objects(&mut self) -> Parsed<Statement> {
        self.eat("temporary");
        if self.sees("schema") && !self.is_sql_server() {
            return self.skip_known();
        }
        let kinds = "table|tables|view|index|trigger|function|procedure|proc|sequence|type|schema|event|synonym";
        let kind =
            self.take(kinds).or_else(|| self.take("fulltext index on")).or_else(|| self.take("xml schema collection"));
        let Some(kind) = kind else { return self.skip_known() };
        let if_exists = self.eat("if exists");
        if kind == "index" && !self.is_sqlite() {
            return self.list(|parser| parser.drop_table_index(if_exists)).map(Statement::block);
        }
        let names = self.list(Self::qualified)?;
        let is_global = self.eat("on database") || self.eat("on all server");
        self.eat("restrict|cascade");
        let object = |name: QualifiedName| match kind.as_str() {
            "table" | "tables" => ObjectName::Table(name),
            "view" => ObjectName::View(name),
            "index" => ObjectName::Index { name, table: None },
            "trigger" if !is_global => ObjectName::Trigger { name, table: None },
            "function" | "procedure" | "proc" => ObjectName::Function { name, arguments: None },
            "sequence" => ObjectName::Sequence(name),
            "type" => ObjectName::Type(name),
            "schema" => ObjectName::Namespace(name.name),
            "fulltext index on" => {
                ObjectName::Attachment { kind: AttachmentKind::Other, name: name.name.clone(), table: Some(name) }
            }
            _ => ObjectName::Attachment { kind: AttachmentKind::Other, name: name.name, table: None },
        };
        Ok(Statement::Drop(DropObjects {
            objects: names.into_iter().map(object).collect(),
            if_exists,
            ..DropObjects::default()
        }))
    }

    /// `index ON table`, or SQL Server's older `table.index`.
    fn drop_table_index(&mut self, if_exists: bool) -> Parsed<Statement> {
        let mut path = self.path()?;
        let name: Name = path.pop().unwrap_or_default();
        if path.is_empty() {
            self.expect("on")?;
            path = self.path()?;
        }
        self.until(",");
        let (table, actions) = (self.qualify(&path), vec![drop_index(name, if_exists)]);
        Ok(Statement::AlterTable(AlterTable { table, if_exists, actions, only: false }))
    }
}
