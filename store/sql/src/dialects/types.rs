//! Reads a type and spells it as the engine's catalog does.

use crowfoot_schema::{Column, DataType, Dialect, Name};

use super::parser::{Parsed, Parser};
use crate::quote::{literal, qualified};
use crate::tokens::is_listed;

/// Each type, then the other ways to write it. Longer spellings come first.
const MYSQL_ALIASES: &[(&str, &[&str])] = &[
    ("nvarchar", &["national char|character varying", "national varchar", "nchar varchar|varying"]),
    ("nchar", &["national char|character"]),
    ("varchar", &["char|character varying", "varcharacter"]),
    ("char", &["character"]),
    ("mediumblob", &["long varbinary"]),
    ("mediumtext", &["long varchar", "long char varying", "long"]),
    ("double", &["double precision", "real|float8"]),
    ("float", &["float4"]),
    ("decimal", &["dec|numeric|fixed"]),
    ("tinyint", &["int1"]),
    ("smallint", &["int2"]),
    ("mediumint", &["int3|middleint"]),
    ("int", &["integer|int4"]),
    ("bigint", &["int8"]),
    ("geometrycollection", &["geomcollection"]),
];

const MYSQL_TYPES: &str = "tinyint smallint mediumint int bigint decimal float double bit bool boolean serial date time \
    datetime timestamp year char varchar nchar nvarchar binary varbinary tinytext text mediumtext longtext tinyblob blob \
    mediumblob longblob enum set json uuid inet4 inet6 vector geometry point linestring polygon multipoint \
    multilinestring multipolygon geometrycollection";

/// The display widths that an integer has unasked: signed, then unsigned.
const DEFAULT_WIDTHS: [(&str, [&str; 2]); 5] = [
    ("tinyint", ["4", "3"]),
    ("smallint", ["6", "5"]),
    ("mediumint", ["9", "8"]),
    ("int", ["11", "10"]),
    ("bigint", ["20", "20"]),
];

const SQL_SERVER_ALIASES: &[(&str, &[&str])] = &[
    ("nvarchar", &["national char|character varying", "nchar varying"]),
    ("nchar", &["national char|character"]),
    ("ntext", &["national text"]),
    ("varchar", &["char|character varying"]),
    ("varbinary", &["binary varying"]),
    ("float", &["double precision"]),
];

const SQL_SERVER_TYPES: &str = "bit tinyint smallint int integer bigint dec decimal numeric money smallmoney float real \
    date time datetime datetime2 smalldatetime datetimeoffset char character varchar nchar nvarchar text ntext binary \
    varbinary image timestamp rowversion uniqueidentifier xml sql_variant hierarchyid geometry geography sysname json \
    vector";

/// Any other word after a SQLite column's name is part of its type.
const SQLITE_CONSTRAINT_WORDS: &str =
    "constraint|primary|not|null|unique|check|default|collate|references|as|deferrable|autoincrement";

fn spell(base: &str, arguments: &[String], suffix: &str) -> DataType {
    match arguments {
        [] => DataType::new(&format!("{base}{suffix}")),
        _ => DataType::new(&format!("{base}({}){suffix}", arguments.join(","))),
    }
}

/// `utf8` has meant `utf8mb3` in every version.
pub(super) fn character_set(name: &str) -> Name {
    let name = name.to_lowercase();
    match name.strip_prefix("utf8") {
        Some(rest) if rest.is_empty() || rest.starts_with('_') => format!("utf8mb3{rest}").into(),
        _ => name.into(),
    }
}

impl Parser<'_> {
    pub fn data_type(&mut self) -> Parsed<DataType> {
        let mut column = Column::new("", DataType::default());
        self.column_type(&mut column)?;
        Ok(column.data_type)
    }

    /// Sets the type, and the character set where the type implies one.
    pub fn column_type(&mut self, column: &mut Column) -> Parsed<()> {
        column.data_type = match self.dialect {
            Dialect::Sqlite => self.sqlite_type()?,
            Dialect::SqlServer => self.sql_server_type()?,
            _ => self.mysql_type(column)?,
        };
        Ok(())
    }

    fn alias(&mut self, aliases: &[(&'static str, &[&str])]) -> Option<Name> {
        let found = aliases.iter().find(|(_, patterns)| patterns.iter().any(|pattern| self.eat(pattern)));
        found.map(|&(name, _)| name.into())
    }

    fn type_arguments(&mut self) -> Parsed<Vec<String>> {
        if self.sees("(") { self.parenthesized(|parser| Ok(parser.value()?.to_lowercase())) } else { Ok(Vec::new()) }
    }

    fn sqlite_type(&mut self) -> Parsed<DataType> {
        let mut words = Vec::new();
        while !(self.is_item_done()
            || self.sees("(")
            || self.sees(SQLITE_CONSTRAINT_WORDS)
            || self.sees("generated always"))
        {
            words.push(self.name()?.to_lowercase());
        }
        Ok(spell(&words.join(" "), &self.type_arguments()?, ""))
    }

    fn mysql_type(&mut self, column: &mut Column) -> Parsed<DataType> {
        let base = match self.alias(MYSQL_ALIASES) {
            Some(base) => base,
            None => {
                self.token("a type", |token| token.is_any(MYSQL_TYPES).then(|| token.text.to_lowercase().into()))?
            }
        };
        let mut arguments = match base.as_str() {
            "enum" | "set" => self.parenthesized(|parser| {
                // The engine drops a label's trailing spaces.
                Ok(literal(parser.string()?.trim_end_matches(' '), parser.dialect))
            })?,
            _ => self.type_arguments()?,
        };
        let (mut unsigned, mut zerofill) = (false, false);
        while let Some(word) = self.take("signed|unsigned|zerofill") {
            unsigned |= word != "signed";
            zerofill |= word == "zerofill";
        }
        let is_binary = self.eat("byte") || self.eat("character set binary") || self.eat("charset binary");
        if matches!(base.as_str(), "nchar" | "nvarchar") {
            column.options.insert("charset".into(), "utf8mb3".into());
        }
        let base = match base.as_str() {
            "char" if is_binary => "binary".into(),
            "varchar" if is_binary => "varbinary".into(),
            text if is_binary => text.replace("text", "blob"),
            other => other.trim_start_matches('n').to_owned(),
        };
        let base = self.settle_mysql_arguments(&base, &mut arguments, unsigned, zerofill)?;
        Ok(spell(
            &base,
            &arguments,
            ["", " unsigned", " unsigned zerofill"][usize::from(unsigned) + usize::from(zerofill)],
        ))
    }

    /// Fills in or drops the arguments, which may also choose another type.
    fn settle_mysql_arguments(
        &self,
        base: &str,
        arguments: &mut Vec<String>,
        unsigned: bool,
        zerofill: bool,
    ) -> Parsed<String> {
        let size = arguments.first().and_then(|size| size.parse::<u64>().ok());
        if let Some((_, widths)) = DEFAULT_WIDTHS.iter().find(|(name, _)| *name == base) {
            let usual = widths[usize::from(unsigned)];
            let is_flag = base == "tinyint" && size == Some(1);
            if zerofill {
                arguments.resize(1, usual.into());
            } else if *arguments == [usual] || (self.dialect == Dialect::MySql && !is_flag) {
                arguments.clear();
            }
        }
        let (base, settled): (String, &[&str]) = match (base, size) {
            ("bool" | "boolean", _) => ("tinyint".into(), &["1"]),
            ("char" | "binary" | "bit", None) => (base.into(), &["1"]),
            ("varchar" | "varbinary", None) => return Err(format!("{base} needs a length")),
            ("decimal", None) => (base.into(), &["10", "0"]),
            ("decimal", Some(_)) => {
                arguments.resize(2, "0".into());
                return Ok(base.into());
            }
            ("float", Some(bits)) if arguments.len() == 1 => (if bits > 24 { "double" } else { "float" }.into(), &[]),
            ("year", _) if self.dialect == Dialect::MariaDb => (base.into(), &["4"]),
            ("time" | "datetime" | "timestamp", Some(0)) | ("year", _) => (base.into(), &[]),
            ("text" | "blob", Some(length)) => {
                // A character takes up to four bytes in the default character set.
                let prefix = match length.saturating_mul(if base == "text" { 4 } else { 1 }) {
                    1..=0xff => "tiny",
                    0..=0xffff => "",
                    0x1_0000..=0xff_ffff => "medium",
                    _ => "long",
                };
                (format!("{prefix}{base}"), &[])
            }
            _ => return Ok(base.into()),
        };
        *arguments = settled.iter().map(|&argument| argument.into()).collect();
        Ok(base)
    }

    fn sql_server_type(&mut self) -> Parsed<DataType> {
        if self.sees("not|null|constraint|primary|default") {
            return Err(self.expected("a type"));
        }
        let base = match self.alias(SQL_SERVER_ALIASES) {
            Some(base) => base,
            None => {
                let mut name = self.qualified().map_err(|_| self.expected("a type"))?;
                if !is_listed(name.name.as_bytes(), SQL_SERVER_TYPES)
                    || name.schema.as_ref().is_some_and(|schema| schema != "sys")
                {
                    name.schema.take_if(|schema| schema == "dbo");
                    return Ok(DataType::new(&qualified(&name, self.dialect)));
                }
                name.name.to_lowercase()
            }
        };
        if base == "xml" {
            return Ok(spell("xml", &Vec::from_iter(self.optional_group()?.map(String::from)), ""));
        }
        let mut arguments = self.type_arguments()?;
        let size = arguments.first().and_then(|size| size.parse::<u32>().ok());
        let base = match base.as_str() {
            "integer" => "int",
            "dec" => "decimal",
            "character" => "char",
            "timestamp" => "rowversion",
            "float" if size.is_some_and(|bits| bits <= 24) => "real",
            other => other,
        };
        match base {
            "char" | "varchar" | "nchar" | "nvarchar" | "binary" | "varbinary" => arguments.resize(1, "1".into()),
            "decimal" | "numeric" => arguments.extend(["18", "0"].into_iter().skip(arguments.len()).map(String::from)),
            "time" | "datetime2" | "datetimeoffset" if size == Some(7) => arguments.clear(),
            "float" | "real" => arguments.clear(),
            _ => {}
        }
        Ok(spell(base, &arguments, ""))
    }
}
