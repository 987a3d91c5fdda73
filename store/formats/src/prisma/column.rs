//! The column that Prisma makes for a scalar field.

use base64::prelude::{BASE64_STANDARD, Engine};
use crowfoot_schema::{Column, DataType, Dialect};

use super::Reader;
use super::syntax::Field;
use crate::tree::{Node, items};

/// Each scalar type on PostgreSQL, MySQL, SQLite and SQL Server.
const SCALARS: [(&str, [&str; 4]); 9] = [
    ("String", ["text", "varchar(191)", "TEXT", "nvarchar(1000)"]),
    ("Boolean", ["boolean", "boolean", "BOOLEAN", "bit"]),
    ("Int", ["integer", "int", "INTEGER", "int"]),
    ("BigInt", ["bigint", "bigint", "BIGINT", "bigint"]),
    ("Float", ["double precision", "double", "REAL", "float"]),
    ("Decimal", ["decimal(65,30)", "decimal(65,30)", "DECIMAL", "decimal(32,16)"]),
    ("DateTime", ["timestamp(3)", "datetime(3)", "DATETIME", "datetime2"]),
    ("Json", ["jsonb", "json", "JSONB", "nvarchar(max)"]),
    ("Bytes", ["bytea", "longblob", "BLOB", "varbinary(max)"]),
];

impl Reader<'_> {
    pub(super) fn column(&self, field: &Field) -> Result<Column, String> {
        let mut column = Column::new(field.stored_name(), self.element_type(field)?);
        if field.is_list {
            column.data_type.0.push_str("[]");
        }
        // Prisma never puts NOT NULL on a list.
        column.nullable = field.is_optional || field.is_list;
        column.comment = field.documentation.clone();
        match field.attribute("default").and_then(|default| default.first().or(default.argument("value"))) {
            Some([Node::Word("autoincrement"), _]) => match (self.builder.dialect, column.data_type.as_str()) {
                (Dialect::Postgres, "smallint") => column.data_type = DataType::new("smallserial"),
                (Dialect::Postgres, "bigint") => column.data_type = DataType::new("bigserial"),
                (Dialect::Postgres, _) => column.data_type = DataType::new("serial"),
                _ => column.identity = Some(Box::default()),
            },
            Some(value) => column.default = self.default_value(field, &column.data_type, value)?,
            None => {}
        }
        Ok(column)
    }

    fn element_type(&self, field: &Field) -> Result<DataType, String> {
        if let Some((_, data_type)) = self.enums.get(field.type_name) {
            return Ok(data_type.clone());
        }
        let engine = match self.builder.dialect {
            Dialect::Postgres => 0,
            Dialect::MySql | Dialect::MariaDb => 1,
            Dialect::Sqlite => 2,
            Dialect::SqlServer => 3,
        };
        let scalar = SCALARS.iter().find(|(name, _)| *name == field.type_name).map(|(_, types)| types[engine]);
        let native = native_type(field);
        let text = native.as_deref().or(field.unsupported).or(scalar);
        Ok(self
            .builder
            .data_type(text.ok_or_else(|| format!("{:?} is not a type, a model or an enum", field.type_name))?))
    }

    /// `None` for a value that the client makes, such as `cuid()`.
    fn default_value(&self, field: &Field, data_type: &DataType, value: &[Node]) -> Result<Option<String>, String> {
        Ok(match value {
            [Node::Word("now"), Node::Round(_)] => Some(match data_type.arguments() {
                digits if self.builder.dialect.is_mysql_family() && !digits.is_empty() => {
                    format!("CURRENT_TIMESTAMP({digits})")
                }
                _ => "CURRENT_TIMESTAMP".to_owned(),
            }),
            [Node::Word("dbgenerated"), Node::Round(inner)] => {
                inner.first().and_then(Node::text).map(|text| self.builder.expression(text)).transpose()?
            }
            [Node::Word(_), Node::Round(_)] => None,
            [Node::Square(list)] => {
                let values =
                    items(list).map(|(_, value)| self.constant(field, value)).collect::<Result<Vec<_>, _>>()?;
                Some(format!("ARRAY[{}]::{data_type}", values.join(", ")))
            }
            _ => Some(self.constant(field, value)?),
        })
    }

    fn constant(&self, field: &Field, value: &[Node]) -> Result<String, String> {
        let labels = self.enums.get(field.type_name).map_or(&[][..], |(block, _)| &block.fields);
        match value {
            [Node::Quoted(text)] if field.type_name == "Bytes" => {
                let bytes = BASE64_STANDARD.decode(text.as_bytes());
                let digits = hex::encode(bytes.map_err(|_| format!("the default of {} is not Base64", field.name))?);
                Ok(match self.builder.dialect {
                    Dialect::Postgres => format!("'\\x{digits}'"),
                    Dialect::SqlServer => format!("0x{digits}"),
                    _ => format!("x'{digits}'"),
                })
            }
            [Node::Quoted(text)] => Ok(self.builder.literal(text)),
            [Node::Word(word)] if let Some(label) = labels.iter().find(|label| label.name == *word) => {
                Ok(self.builder.literal(label.stored_name()))
            }
            [Node::Word(word)] if let Ok(truth) = word.parse() => Ok(self.builder.boolean(truth)),
            [Node::Word(number)] if number.parse::<f64>().is_ok() => Ok((*number).to_owned()),
            [Node::Symbol('-'), Node::Word(number)] if number.parse::<f64>().is_ok() => Ok(format!("-{number}")),
            _ => Err(format!("the default of {} is not a value of its type", field.name)),
        }
    }
}

/// The SQL type that an attribute such as `@db.VarChar(20)` names.
fn native_type(field: &Field) -> Option<String> {
    let (name, attribute) =
        field.attributes.iter().find_map(|attribute| Some((attribute.name.split_once('.')?.1, attribute)))?;
    let sizes: Vec<_> = attribute.arguments.iter().filter_map(Node::text).collect();
    let sizes = if sizes.is_empty() { String::new() } else { format!("({})", sizes.join(",")) };
    Some(match name.strip_prefix("Unsigned") {
        Some(signed) => format!("{signed}{sizes} unsigned"),
        None => name.replace("DoublePrecision", "double precision").replace("String", "text") + &sizes,
    })
}
