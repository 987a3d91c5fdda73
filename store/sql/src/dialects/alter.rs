//! `ALTER TABLE`.

use crowfoot_schema::{Name, Options, QualifiedName};
use rustc_hash::FxHashSet;

use super::parser::{Parsed, Parser};
use super::types::character_set;
use crate::statement::*;

/// MySQL's actions on rows and files, which leave the model as it is.
const MYSQL_CHORES: [&str; 5] = [
    "discard|import|truncate|exchange|analyze|check|optimize|rebuild|repair partition",
    "discard|import tablespace",
    "disable|enable keys",
    "order by",
    "force",
];

/// The action that adds an element to an existing table.
pub(super) fn adding(element: TableElement, if_not_exists: bool) -> Option<TableAction> {
    match element {
        TableElement::Column(definition) => Some(TableAction::AddColumn { definition, if_not_exists }),
        TableElement::Constraint(constraint) => Some(TableAction::AddConstraint(constraint)),
        TableElement::Index(index) => Some(TableAction::AddIndex(index)),
        TableElement::Like(_) => None,
    }
}

fn altering(name: &Name, change: ColumnChange) -> TableAction {
    TableAction::AlterColumn { name: name.clone(), change }
}

impl Parser<'_> {
    /// From after `TABLE`.
    pub fn alter_table(&mut self) -> Parsed<Statement> {
        let if_exists = self.eat("if exists");
        let table = self.qualified()?;
        let mut actions = Vec::new();
        if self.is_sql_server() {
            self.sql_server_actions(&mut actions)?;
        } else {
            self.eat("nowait");
            self.eat("wait _");
            while !self.is_done() {
                self.table_action(&mut actions)?;
                if !self.eat(",") && !self.sees("partition|remove") {
                    break;
                }
            }
        }
        if self.is_mysql() {
            untangle_renames(&mut actions);
        }
        Ok(Statement::AlterTable(AlterTable { table, if_exists, actions, only: false }))
    }

    fn add(&mut self, actions: &mut Vec<TableAction>) -> Parsed<()> {
        self.eat("column");
        let if_not_exists = self.eat("if not exists");
        let mut options = Options::new();
        let elements = match self.sees("(") {
            true => self.parenthesized(|parser| parser.table_element(&mut options))?.concat(),
            false => self.table_element(&mut options)?,
        };
        actions.extend(elements.into_iter().filter_map(|element| adding(element, if_not_exists)));
        actions.extend((!options.is_empty()).then_some(TableAction::SetOptions(options)));
        Ok(())
    }

    /// One action of MySQL's. SQLite's are among them.
    fn table_action(&mut self, actions: &mut Vec<TableAction>) -> Parsed<()> {
        let chore = MYSQL_CHORES.into_iter().filter(|_| self.is_mysql()).find(|chore| self.sees(chore));
        let action = if let Some(words) = chore.and_then(|chore| self.take(chore)) {
            self.until(if words.ends_with("partition") || words == "order by" { ")" } else { "," });
            TableAction::Skipped(words.to_uppercase())
        } else if let Some(verb) =
            self.is_mysql().then(|| self.take("add|drop|coalesce|reorganize partition")).flatten()
        {
            TableAction::ChangePartitions(self.partition_change(&verb)?)
        } else if self.is_mysql() && self.eat("alter index|key|check|constraint") {
            self.flag_change()?
        } else if self.eat("algorithm|lock") || self.eat("with|without validation") {
            self.until(",");
            return Ok(());
        } else if self.eat("add system versioning") {
            TableAction::SetOptions(Options::from([("system versioning".into(), String::new())]))
        } else if self.eat("add") {
            return self.add(actions);
        } else if self.eat("drop") {
            self.drop_action()?
        } else if self.eat("rename") {
            self.rename_action()?
        } else if self.eat("alter") {
            self.eat("column");
            self.eat("if exists");
            altering(&self.name()?, self.column_change()?)
        } else if self.is_sqlite() {
            return Err(self.expected("ADD, DROP or RENAME"));
        } else if let Some(verb) = self.take("modify|change") {
            self.eat("column");
            let if_exists = self.eat("if exists");
            let former = (verb == "change").then(|| self.name()).transpose()?;
            let (definition, indexes) = self.column_definition()?;
            actions.extend(indexes.into_iter().map(TableAction::AddIndex));
            TableAction::RedefineColumn {
                name: former.unwrap_or(definition.column.name.clone()),
                definition,
                if_exists,
            }
        } else if self.eat("partition by") {
            TableAction::SetPartitioning(Some(self.rest().into()))
        } else if self.eat("remove partitioning") {
            TableAction::SetPartitioning(None)
        } else {
            return self.option_actions(actions);
        };
        actions.push(action);
        Ok(())
    }

    fn option_actions(&mut self, actions: &mut Vec<TableAction>) -> Parsed<()> {
        let (mut options, mut comment, start) = (Options::new(), None, self.at);
        if self.eat("convert to") {
            options.insert(CONVERTED.into(), String::new());
        }
        while self.table_option(&mut options, &mut comment)? {}
        if self.at == start {
            return Err(self.expected("an action such as ADD, DROP or MODIFY"));
        }
        if self.tokens[start..self.at].iter().any(|token| token.is("comment")) {
            actions.push(TableAction::SetComment(comment));
        }
        // A collation belongs to one character set, so a change of either resets the other.
        if let Some((charset, _)) = options.get("collate").and_then(|collation| collation.split_once('_')) {
            options.insert("charset".into(), character_set(charset).into());
        } else if options.contains_key("charset") {
            actions.push(TableAction::ResetOptions(vec!["collate".into()]));
        }
        actions.push(TableAction::SetOptions(options));
        Ok(())
    }

    fn drop_action(&mut self) -> Parsed<TableAction> {
        if self.eat("primary key") {
            return Ok(TableAction::DropPrimaryKey);
        }
        if let Some(option) = self.take("system versioning").or_else(|| self.take("period for _")) {
            return Ok(TableAction::ResetOptions(vec![option]));
        }
        let kinds = if self.is_sqlite() { "column|constraint" } else { "column|constraint|check|index|key" };
        let kind = self.take("foreign key").or_else(|| self.take(kinds)).unwrap_or_default();
        let (if_exists, name) = (self.eat("if exists"), self.name()?);
        self.eat("restrict|cascade");
        Ok(match kind.as_str() {
            "foreign key" => TableAction::DropForeignKey { name, if_exists },
            "index" | "key" => drop_index(name, if_exists),
            "constraint" | "check" if name.eq_ignore_ascii_case("primary") => TableAction::DropPrimaryKey,
            "constraint" | "check" => TableAction::DropConstraint { name, if_exists, cascade: false },
            _ => TableAction::DropColumn { name, if_exists, cascade: false },
        })
    }

    fn flag_change(&mut self) -> Parsed<TableAction> {
        self.eat("if exists");
        let (part, is_negated) = (self.name()?, self.eat("not"));
        let (flag, is_set) = match self.take("visible|invisible|ignored|enforced").as_deref() {
            Some("enforced") => ("not enforced", is_negated),
            Some(word) => ("invisible", word != "visible" && !is_negated),
            None => return Err(self.expected("VISIBLE, INVISIBLE, IGNORED or ENFORCED")),
        };
        Ok(TableAction::SetFlag { part, flag: flag.into(), is_set })
    }

    fn rename_action(&mut self) -> Parsed<TableAction> {
        let is_index = self.is_mysql() && self.eat("index|key");
        if !is_index && !self.eat("column") && !self.sees("_ to") {
            self.eat("to|as");
            return Ok(TableAction::RenameTo(self.qualified()?));
        }
        self.eat("if exists");
        let from = self.name()?;
        self.expect("to")?;
        let to = self.name()?;
        Ok(if is_index { TableAction::RenameIndex { from, to } } else { TableAction::RenameColumn { from, to } })
    }

    fn column_change(&mut self) -> Parsed<ColumnChange> {
        Ok(if self.eat("set default") {
            ColumnChange::SetDefault(self.default_value()?)
        } else if self.eat("drop default") {
            ColumnChange::SetDefault(None)
        } else if self.eat("set invisible") {
            ColumnChange::SetOption("invisible".into(), Some(String::new()))
        } else if self.eat("set visible") {
            ColumnChange::SetOption("invisible".into(), None)
        } else if let Some(words) = self.take("set|drop not null").filter(|_| self.is_sqlite()) {
            ColumnChange::SetNullable(words.starts_with("drop"))
        } else {
            return Err(self.expected("SET DEFAULT or DROP DEFAULT"));
        })
    }

    fn sql_server_actions(&mut self, actions: &mut Vec<TableAction>) -> Parsed<()> {
        let checking = self.take("with check|nocheck").unwrap_or_default();
        if self.eat("add") {
            self.list(|parser| parser.sql_server_add(actions))?;
            for action in actions {
                if let TableAction::AddConstraint(constraint) = action {
                    let is_checked = matches!(constraint.rule, Rule::ForeignKey(_) | Rule::Check(_));
                    constraint.not_valid = is_checked && checking == "with nocheck";
                }
            }
        } else if self.eat("drop") {
            let mut kind = Name::default();
            *actions = self.list(|parser| parser.sql_server_drop(&mut kind))?;
        } else if self.eat("alter column") {
            self.sql_server_alter_column(actions)?;
        } else if checking == "with check" && !self.sees("check constraint all") && self.eat("check constraint") {
            actions.extend(self.list(Self::name)?.into_iter().map(TableAction::ValidateConstraint));
        } else if self.eat("set") {
            let mut options = Options::new();
            let named = self.remaining().get(1).and_then(|token| token.name());
            self.storage_options(&mut options)?;
            actions.push(TableAction::ResetOptions(Vec::from_iter(named.map(|name| name.to_lowercase()))));
            actions.push(TableAction::SetOptions(options));
        } else {
            let verb = self.take("check|nocheck|enable|disable|switch|rebuild");
            actions.push(TableAction::Skipped(
                verb.ok_or_else(|| self.expected("ADD, DROP or ALTER COLUMN"))?.to_uppercase(),
            ));
            self.rest();
        }
        Ok(())
    }

    fn sql_server_add(&mut self, actions: &mut Vec<TableAction>) -> Parsed<()> {
        if !self.sees("default") && !self.sees("constraint _ default") {
            return self.add(actions);
        }
        let name = self.constraint_name()?;
        self.expect("default")?;
        let default = self.default_value()?;
        self.expect("for")?;
        let change = match name {
            Some(name) => ColumnChange::SetNamedDefault { name, expression: default.unwrap_or_else(|| "NULL".into()) },
            None => ColumnChange::SetDefault(default),
        };
        actions.push(altering(&self.name()?, change));
        self.eat("with values");
        Ok(())
    }

    /// `kind` carries over from one item of the list to the next.
    fn sql_server_drop(&mut self, kind: &mut Name) -> Parsed<TableAction> {
        if let Some(option) = self.take("period for _") {
            return Ok(TableAction::ResetOptions(vec![option]));
        }
        *kind = self.take("column|constraint|index").unwrap_or(kind.clone());
        let (if_exists, name) = (self.eat("if exists"), self.name()?);
        self.storage_clause(&mut Options::new())?;
        Ok(match kind.as_str() {
            "column" => TableAction::DropColumn { name, if_exists, cascade: false },
            "index" => TableAction::DropIndex { name, if_exists },
            _ => TableAction::DropConstraint { name, if_exists, cascade: false },
        })
    }

    fn sql_server_alter_column(&mut self, actions: &mut Vec<TableAction>) -> Parsed<()> {
        let name = self.name()?;
        if let Some(verb) = self.take("add|drop") {
            let option = self.until("with").to_lowercase();
            self.eat("with");
            let value = self.optional_group()?.unwrap_or_default();
            if option != "persisted" && option != "not for replication" {
                let option = if option == "masked" { "masked with" } else { &option };
                actions.push(altering(
                    &name,
                    ColumnChange::SetOption(option.into(), (verb == "add").then(|| value.into())),
                ));
            }
            return Ok(());
        }
        let data_type = self.data_type()?;
        let collation = if self.eat("collate") { self.collation()? } else { None };
        // A column that does not say NOT NULL again loses it.
        let nullable = self.eat("null") || !self.eat("not null");
        self.eat("sparse");
        self.storage_clause(&mut Options::new())?;
        actions.push(altering(&name, ColumnChange::SetType { data_type, collation, using: None }));
        actions.push(altering(&name, ColumnChange::SetNullable(nullable)));
        Ok(())
    }

    /// MySQL's `RENAME TABLE a TO b, c TO d`, from after `TABLE`.
    pub fn rename_tables(&mut self) -> Parsed<Statement> {
        let if_exists = self.eat("if exists");
        let renames = self.list(|parser| {
            let table: QualifiedName = parser.qualified()?;
            parser.expect("to")?;
            let actions = vec![TableAction::RenameTo(parser.qualified()?)];
            Ok(Statement::AlterTable(AlterTable { table, if_exists, actions, only: false }))
        })?;
        Ok(Statement::block(renames))
    }
}

/// Marks a table whose columns are all to take its character set.
pub(super) const CONVERTED: &str = "converted";

/// MySQL calls a primary key's index `PRIMARY`.
pub(super) fn drop_index(name: Name, if_exists: bool) -> TableAction {
    if name.eq_ignore_ascii_case("primary") {
        TableAction::DropPrimaryKey
    } else {
        TableAction::DropIndex { name, if_exists }
    }
}

/// MySQL renames all columns at once, so two may swap names. Here each first steps aside.
fn untangle_renames(actions: &mut Vec<TableAction>) {
    let renames = |action: &TableAction| match action {
        TableAction::RenameColumn { from, to } => Some((from.to_lowercase(), to.to_lowercase())),
        TableAction::RedefineColumn { name, definition, .. } => {
            Some((name.to_lowercase(), definition.column.name.to_lowercase()))
        }
        _ => None,
    };
    let wanted: FxHashSet<_> =
        actions.iter().filter_map(renames).filter(|(from, to)| from != to).map(|(_, to)| to).collect();
    let mut asides = Vec::new();
    for action in actions
        .iter_mut()
        .filter(|action| renames(action).is_some_and(|(from, to)| from != to && wanted.contains(&from)))
    {
        if let TableAction::RenameColumn { from, .. } | TableAction::RedefineColumn { name: from, .. } = action {
            let to = Name::from(format!("{from} before"));
            asides.push(TableAction::RenameColumn { from: std::mem::replace(from, to.clone()), to });
        }
    }
    actions.splice(..0, asides);
}
