//! `CREATE TABLE` and `CREATE INDEX`.

use crowfoot_schema::{Column, DataType, Name, Options};

use super::alter::adding;
use super::column::AUTOINCREMENT;
use super::constraint::as_key;
use super::parser::{Parsed, Parser};
use super::types::character_set;
use crate::statement::*;

const ENGINES: [&str; 9] =
    ["InnoDB", "MyISAM", "MEMORY", "Aria", "ARCHIVE", "CSV", "BLACKHOLE", "MRG_MyISAM", "ROCKSDB"];

const MYSQL_OPTIONS: &str = "engine|type|auto_increment|avg_row_length|checksum|compression|connection|delay_key_write|\
    encryption|insert_method|key_block_size|max_rows|min_rows|pack_keys|password|row_format|stats_auto_recalc|\
    stats_persistent|stats_sample_pages|tablespace|storage|union|autoextend_size|secondary_engine|page_checksum|\
    transactional";

/// How SQLite's full-text and R-tree modules name the tables that they keep for themselves, and start them.
const SHADOW_TABLES: [(&str, &str); 13] = [
    ("_data", "(id INTEGER PRIMARY KEY, block BLOB)"),
    ("_idx", "(segid, term, pgno,"),
    ("_config", "(k PRIMARY KEY, v) WITHOUT ROWID"),
    ("_docsize", "(id INTEGER PRIMARY KEY, sz BLOB"),
    ("_docsize", "(docid INTEGER PRIMARY KEY, size BLOB)"),
    ("_content", "(id INTEGER PRIMARY KEY, c0"),
    ("_content", "(docid INTEGER PRIMARY KEY, 'c0"),
    ("_segments", "(blockid INTEGER PRIMARY KEY, block BLOB)"),
    ("_segdir", "(level INTEGER,idx INTEGER,start_block"),
    ("_stat", "(id INTEGER PRIMARY KEY, value BLOB)"),
    ("_node", "(nodeno INTEGER PRIMARY KEY,data"),
    ("_parent", "(nodeno INTEGER PRIMARY KEY,parentnode"),
    ("_rowid", "(rowid INTEGER PRIMARY KEY,nodeno"),
];

impl Parser<'_> {
    /// From after `TABLE`.
    pub fn create_table(&mut self, mut table: CreateTable) -> Parsed<Statement> {
        table.if_not_exists = self.eat("if not exists");
        table.temporary |= self.is_sqlite() && self.sees("temp .");
        table.name = self.qualified()?;
        table.temporary |= self.is_sql_server() && table.name.name.starts_with('#');
        if self.is_sqlite() && self.is_sqlite_own(&table.name.name) {
            return Ok(self.skip_as("SQLITE'S OWN TABLE"));
        }
        if self.is_sqlite() && self.eat("using") {
            self.virtual_table(&mut table)?;
        } else if self.is_mysql() && (self.sees("like") || self.sees("( like")) {
            self.like(&mut table)?;
        } else if self.sees("(") && !self.sees("( select") {
            table.elements = self.parenthesized(|parser| parser.table_element(&mut table.options))?.concat();
        }
        while self.table_option(&mut table.options, &mut table.comment)? || self.eat(",") {}
        if self.eat("partition by") {
            table.partition_by = Some(self.until("as|select").into());
        }
        self.eat("ignore|replace");
        if self.eat("as") || self.sees("select|with|(") {
            table.query = Some(TableQuery { query: self.rest().into(), with_data: true, ..TableQuery::default() });
        } else if table.elements.is_empty() && !table.options.contains_key("using") {
            return Err(self.expected("a list of columns"));
        }
        settle_autoincrement(&mut table.elements);
        Ok(Statement::CreateTable(Box::new(table)))
    }

    fn is_sqlite_own(&self, name: &str) -> bool {
        let body = self.peek().map_or("", |token| &self.text[token.start..]);
        name.starts_with("sqlite_")
            || SHADOW_TABLES.iter().any(|(end, start)| name.ends_with(end) && body.starts_with(start))
    }

    fn like(&mut self, table: &mut CreateTable) -> Parsed<()> {
        let is_wrapped = self.eat("(");
        self.expect("like")?;
        table.elements.push(TableElement::Like(Like {
            table: self.qualified()?,
            defaults: true,
            checks: true,
            indexes: true,
            identity: true,
            generated: true,
            comments: true,
        }));
        if is_wrapped { self.expect(")") } else { Ok(()) }
    }

    /// One item of a table's list, with what the engine adds for it.
    pub fn table_element(&mut self, options: &mut Options) -> Parsed<Vec<TableElement>> {
        let mut elements = Vec::new();
        if let Some(words) = self.take("period for _") {
            options.insert(words, self.names()?.join(", "));
        } else if self.sees_constraint() {
            // SQLite and SQL Server need no comma between constraints.
            while elements.is_empty() || (self.sees_constraint() && !self.is_mysql()) {
                let name = self.constraint_name()?;
                elements.extend(self.constraint(name, None)?.ok_or_else(|| self.expected("a constraint"))?);
            }
        } else if !(self.is_sql_server() && self.sees(")")) {
            let (column, indexes) = self.column_definition()?;
            elements.push(TableElement::Column(column));
            elements.extend(indexes.into_iter().map(TableElement::Index));
        }
        Ok(elements)
    }

    /// Takes one option, if one comes next.
    pub fn table_option(&mut self, options: &mut Options, comment: &mut Option<String>) -> Parsed<bool> {
        if self.is_sql_server() {
            return Ok(self.eat("as node|edge") || self.storage_clause(options)?);
        }
        if self.is_sqlite() {
            let flag = self.take("without rowid").or_else(|| self.take("strict"));
            return Ok(flag.map(|flag| options.insert(flag, String::new())).is_some());
        }
        if self.eat("with system versioning") {
            options.insert("system versioning".into(), String::new());
            return Ok(true);
        }
        self.eat("default");
        let name: Name = if self.eat("character|char set") {
            "charset".into()
        } else if let Some(name) = self.take("data|index directory") {
            name
        } else if self.sees("charset|collate|comment") || self.sees(MYSQL_OPTIONS) || self.sees("_ =") {
            self.name()?.to_lowercase()
        } else {
            return Ok(false);
        };
        self.eat("=");
        let value = match self.optional_group()? {
            Some(list) => format!("({list})"),
            None => self.value()?,
        };
        match name.as_str() {
            "comment" => *comment = Some(value).filter(|text| !text.is_empty()),
            // A counter is no part of the schema, and the others hold secrets.
            "auto_increment" | "password" | "connection" => {}
            "charset" | "collate" => drop(options.insert(name, character_set(&value).into())),
            "engine" | "type" => {
                let known = ENGINES.into_iter().find(|engine| engine.eq_ignore_ascii_case(&value));
                options.insert("engine".into(), known.map_or(value, String::from));
            }
            "row_format" => drop(options.insert(name, value.to_uppercase())),
            _ => drop(options.insert(name, value)),
        }
        Ok(true)
    }

    /// From after `USING`. The module declares the columns, so only those of SQLite's own are certain.
    fn virtual_table(&mut self, table: &mut CreateTable) -> Parsed<()> {
        let start = self.at;
        let module = self.name()?.to_lowercase();
        let mut count = 0;
        let argument = |parser: &mut Self| {
            let is_auxiliary = parser.eat("+");
            let is_column = !(parser.is_item_done() || parser.sees("_ =") || parser.sees("tokenize _"));
            let name = if is_column { parser.name().ok() } else { None };
            parser.until(",");
            count += 1;
            let data_type = match module.as_str() {
                "rtree" | "rtree_i32" if is_auxiliary => "",
                "rtree" if count > 1 => "real",
                "rtree" | "rtree_i32" => "int",
                _ => "",
            };
            Ok(name.map(|name| Column::new(&name, DataType::new(data_type))))
        };
        let arguments = if self.sees("(") { self.parenthesized(argument)? } else { Vec::new() };
        let mut columns: Vec<_> = arguments.into_iter().flatten().collect();
        let untyped = |names: &[&str]| names.iter().map(|name| Column::new(name, DataType::default())).collect();
        match module.as_str() {
            "fts3" | "fts4" if columns.is_empty() => columns = untyped(&["content"]),
            "fts5vocab" => {
                columns = untyped(match columns.last().map(|kind| kind.name.to_lowercase()).as_deref() {
                    Some("col") => &["term", "col", "doc", "cnt"],
                    Some("instance") => &["term", "doc", "col", "offset"],
                    _ => &["term", "doc", "cnt"],
                });
            }
            _ => {}
        }
        table.elements = columns.into_iter().map(|column| TableElement::Column(column.into())).collect();
        table.options.insert("using".into(), self.since(start).into());
        Ok(())
    }

    /// From after `INDEX`.
    pub fn create_index(&mut self, mut index: IndexDefinition, or_replace: bool) -> Parsed<Statement> {
        index.if_not_exists = self.eat("if not exists");
        let name = self.qualified()?.name;
        index.name = Some(name.clone());
        if self.is_mysql() {
            self.index_options(&mut index)?;
        }
        self.expect("on")?;
        let (table, start) = (self.qualified()?, self.at);
        self.index_body(&mut index, None)?;
        while self.eat("algorithm|lock = _") || self.eat("algorithm|lock _") {}
        let replaces = or_replace || self.words_since(start).to_lowercase().contains("drop_existing = on");
        let drop =
            replaces.then(|| Statement::alter_table(table.clone(), [TableAction::DropIndex { name, if_exists: true }]));
        // MySQL makes no difference between a unique index and a unique constraint.
        let create = match index.unique && self.is_mysql() {
            true => Statement::alter_table(table, adding(as_key(index, false), false)),
            false => Statement::CreateIndex(Box::new(CreateIndex { table, index, ..CreateIndex::default() })),
        };
        Ok(Statement::block(drop.into_iter().chain([create]).collect()))
    }
}

/// Moves SQLite's `AUTOINCREMENT` from the primary key to its column.
fn settle_autoincrement(elements: &mut [TableElement]) {
    let constraints = elements.iter_mut().flat_map(|element| match element {
        TableElement::Column(definition) => definition.constraints.as_mut_slice(),
        TableElement::Constraint(constraint) => std::slice::from_mut(constraint),
        _ => &mut [],
    });
    let mut numbered = None;
    for constraint in constraints {
        if let (Some(_), Rule::PrimaryKey(key)) = (constraint.options.shift_remove(AUTOINCREMENT), &constraint.rule) {
            numbered = key.parts.first().and_then(PartDefinition::column_name).cloned();
        }
    }
    for element in elements {
        if let TableElement::Column(ColumnDefinition { column, .. }) = element
            && numbered.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(&column.name))
        {
            column.identity = Some(Box::default());
        }
    }
}
