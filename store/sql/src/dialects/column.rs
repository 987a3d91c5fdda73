//! Column definitions.

use crowfoot_schema::{Column, DataType, Dialect, Generated, Identity, Name};

use super::parser::{Parsed, Parser};
use super::types::character_set;
use crate::statement::*;
use crate::tokens::tokens;

impl Parser<'_> {
    /// A column, then the indexes that it brings.
    pub fn column_definition(&mut self) -> Parsed<(ColumnDefinition, Vec<IndexDefinition>)> {
        let mut column = Column::new(&self.name()?, DataType::default());
        let has_no_type = self.is_item_done() || self.sees("not|null|constraint|unique|primary");
        if self.is_sql_server() && has_no_type && column.name.eq_ignore_ascii_case("timestamp") {
            // The type's name alone makes a column of that name.
            column.data_type = DataType::new("rowversion");
        } else if !(self.is_sql_server() && self.sees("as")) {
            self.column_type(&mut column)?;
        }
        let (mut definition, mut indexes) = (ColumnDefinition::from(column), Vec::new());
        match definition.column.data_type.as_str() {
            "serial" if self.is_mysql() => {
                definition.column.data_type = DataType::new("bigint unsigned");
                make_serial(&mut definition);
            }
            "rowversion" | "sysname" if self.is_sql_server() => definition.column.nullable = false,
            _ if self.is_sql_server() => {
                drop(definition.column.options.insert(NULLS_AS_TYPE_OPTION.into(), String::new()))
            }
            _ => {}
        }
        while !self.is_item_done() {
            let name = self.constraint_name()?;
            if self.column_attribute(&mut definition, &name)? {
                continue;
            }
            let elements = self.constraint(name, Some(&definition.column.name.clone()))?;
            for element in elements.ok_or_else(|| self.expected("a column option, `,` or `)`"))? {
                match element {
                    TableElement::Constraint(constraint) => definition.constraints.push(constraint),
                    TableElement::Index(index) => indexes.push(index),
                    _ => {}
                }
            }
        }
        if self.dialect == Dialect::MariaDb {
            fold_json(&mut definition);
        }
        Ok((definition, indexes))
    }

    fn column_attribute(&mut self, definition: &mut ColumnDefinition, name: &Option<Name>) -> Parsed<bool> {
        let column = &mut definition.column;
        if self.eat("not null") {
            column.nullable = false;
            self.conflict_clause(&mut column.options)?;
        } else if self.eat("null") {
            column.nullable = true;
            column.options.shift_remove(NULLS_AS_TYPE_OPTION);
        } else if self.eat("default") {
            column.default = self.default_value()?;
            self.eat("with values");
            if let Some(name) = name.as_ref().filter(|_| self.is_sql_server()) {
                column.default.get_or_insert_with(|| "NULL".into());
                column.options.insert(DEFAULT_NAME_OPTION.into(), name.to_string());
            }
        } else if self.eat("collate") {
            column.collation = self.collation()?;
        } else if self.eat("generated always as") || self.eat("as") {
            self.generated(column)?;
        } else if self.is_mysql() {
            return self.mysql_attribute(definition);
        } else if self.is_sql_server() {
            return self.sql_server_attribute(column);
        } else if let Some(last) = definition.constraints.last_mut()
            && self.eat("autoincrement")
        {
            last.options.insert(AUTOINCREMENT.into(), String::new());
        } else {
            return Ok(name.is_some() && self.is_item_done());
        }
        Ok(true)
    }

    /// `None` for a way of saying "the default one".
    pub fn collation(&mut self) -> Parsed<Option<Name>> {
        let name = self.name()?;
        let name = if self.is_sql_server() { name } else { character_set(&name) };
        Ok(Some(name).filter(|name| name != "default" && !name.eq_ignore_ascii_case("database_default")))
    }

    fn generated(&mut self, column: &mut Column) -> Parsed<()> {
        if self.eat("row") {
            column.options.insert("row".into(), self.name()?.to_lowercase().into());
            column.nullable = false;
            return Ok(());
        }
        let expression = if self.is_sql_server() {
            let start = self.at;
            self.arithmetic()?;
            while self.eat("collate") || self.eat("at time zone") {
                self.arithmetic()?;
            }
            self.without_parentheses(start, self.at)
        } else {
            self.inner_expression()?
        };
        let stored = self.take("stored|persistent|persisted|virtual").is_some_and(|word| word != "virtual");
        column.generated = Some(Box::new(Generated { expression: expression.into(), stored }));
        Ok(())
    }

    fn mysql_attribute(&mut self, definition: &mut ColumnDefinition) -> Parsed<bool> {
        let column = &mut definition.column;
        if self.eat("auto_increment") {
            (column.identity, column.nullable) = (Some(Box::default()), false);
        } else if self.eat("on update") {
            column.on_update = Some(self.arithmetic()?.into());
        } else if self.eat("comment") {
            column.comment = Some(self.string()?).filter(|text| !text.is_empty());
        } else if self.eat("character|char set") || self.eat("charset") {
            column.options.insert("charset".into(), character_set(&self.name()?).into());
        } else if let Some(word) = self.take("ascii|unicode") {
            column.options.insert("charset".into(), if word == "ascii" { "latin1" } else { "ucs2" }.into());
        } else if self.eat("binary") {
            column.collation = Some(BINARY_COLLATION.into());
        } else if let Some(flag) = self.take("invisible|compressed") {
            self.eat("= _");
            column.options.insert(flag, String::new());
        } else if self.eat("srid") || self.eat("ref_system_id =") {
            column.options.insert("srid".into(), self.value()?);
        } else if self.eat("serial default value") {
            make_serial(definition);
        } else if self.eat("first") {
            definition.position = Some(Position::First);
        } else if self.eat("after") {
            definition.position = Some(Position::After(self.name()?));
        } else {
            let ignored = ["visible", "column_format|storage _", "engine_attribute|secondary_engine_attribute = _"];
            return Ok(ignored.into_iter().chain(["with|without system versioning"]).any(|pattern| self.eat(pattern)));
        }
        Ok(true)
    }

    fn sql_server_attribute(&mut self, column: &mut Column) -> Parsed<bool> {
        if self.eat("identity") {
            let mut identity = Identity::default();
            if self.sees("(") {
                let mut numbers = self.parenthesized(Self::integer)?.into_iter();
                let mut unusual = || numbers.next().filter(|&number: &i64| number != 1);
                (identity.sequence.start, identity.sequence.increment) = (unusual(), unusual());
            }
            (column.identity, column.nullable) = (Some(Box::new(identity)), false);
        } else if let Some(flag) = self.take("rowguidcol|sparse|filestream|hidden") {
            column.options.insert(flag, String::new());
        } else if let Some(words) = self.take("masked|encrypted with") {
            column.options.insert(words, self.group()?.into());
        } else {
            return Ok(self.eat("not for replication") || self.eat("column_set for all_sparse_columns"));
        }
        Ok(true)
    }
}

/// Stands for the `_bin` collation of a character set that only the table may know.
pub(super) const BINARY_COLLATION: &str = "_bin";
/// Marks a SQLite primary key until its column is known.
pub(super) const AUTOINCREMENT: &str = "autoincrement";

fn make_serial(definition: &mut ColumnDefinition) {
    (definition.column.identity, definition.column.nullable) = (Some(Box::default()), false);
    let key = KeyDefinition::new([&definition.column.name]);
    definition.constraints.push(ConstraintDefinition::new(None, Rule::Unique(key)));
}

/// MariaDB prints a `json` column as `longtext` with a check.
fn fold_json(definition: &mut ColumnDefinition) {
    let column = &mut definition.column;
    let is_json_check = |constraint: &ConstraintDefinition| {
        let Rule::Check(expression) = &constraint.rule else { return false };
        matches!(tokens(expression, Dialect::MariaDb).collect::<Vec<_>>()[..], [function, _, argument, _]
            if function.is("json_valid") && argument.name().as_ref() == Some(&column.name))
    };
    if let Some(check) = definition.constraints.iter().position(is_json_check)
        && column.data_type.as_str() == "longtext"
    {
        definition.constraints.remove(check);
        (column.data_type, column.collation) = (DataType::new("json"), None);
        column.options.shift_remove("charset");
    }
}
