//! What an expression gives: the name of the column that it makes and, where plain to see, its type.

use crowfoot_schema::{DataType, Name, TypeFamily};

#[derive(Clone, Debug, Default)]
pub(super) struct Value {
    /// As PostgreSQL names a result column.
    pub name: Option<Name>,
    /// The name is only a type's or `case`, and gives way to that of a cast around it.
    pub is_weakly_named: bool,
    pub is_column: bool,
    /// The index of the mention of the column or function that gives the name.
    pub naming_mention: Option<usize>,
    pub data_type: DataType,
    /// A last word that belongs to no expression: an alias without `AS`.
    pub alias: Option<Name>,
}

impl Value {
    pub fn typed(data_type: &str) -> Self {
        Self { data_type: DataType::new(data_type), ..Self::default() }
    }

    pub fn number(text: &str) -> Self {
        match text.parse::<i64>() {
            Ok(number) if i32::try_from(number).is_ok() => Self::typed("integer"),
            Ok(_) => Self::typed("bigint"),
            Err(_) => Self::typed("numeric"),
        }
    }

    /// A call of a built-in function, or a keyword that stands for a value.
    pub fn built_in(name: Name, first_argument: &DataType) -> Self {
        let data_type = match (name.as_str(), first_argument.as_str()) {
            ("count" | "row_number" | "rank" | "dense_rank" | "nextval", _) | ("sum", "smallint" | "integer") => {
                "bigint"
            }
            ("sum" | "avg", same @ ("double precision" | "interval" | "")) => same,
            ("sum" | "avg" | "round" | "extract", _) => "numeric",
            ("min" | "max" | "abs" | "lag" | "lead" | "first_value", _) => unsized_type(first_argument),
            ("coalesce" | "nullif" | "greatest" | "least", _) => unsized_type(first_argument),
            ("now" | "current_timestamp" | "clock_timestamp" | "to_timestamp", _) => "timestamp with time zone",
            ("current_date" | "date" | "to_date", _) => "date",
            ("length" | "char_length" | "array_length" | "cardinality", _) => "integer",
            ("lower" | "upper" | "concat" | "concat_ws" | "btrim" | "substring" | "substr" | "replace", _) => "text",
            ("left" | "right" | "md5" | "format" | "to_char" | "string_agg" | "split_part" | "initcap", _) => "text",
            ("gen_random_uuid" | "uuid_generate_v4" | "uuidv7", _) => "uuid",
            ("to_jsonb" | "jsonb_agg" | "jsonb_build_object", _) => "jsonb",
            ("to_json" | "json_agg" | "json_build_object", _) => "json",
            ("exists" | "bool_and" | "bool_or", _) => "boolean",
            ("random" | "date_part", _) => "double precision",
            ("array_agg" | "array", element) if !element.is_empty() => &format!("{}[]", unsized_type(first_argument)),
            _ => "",
        };
        Self { data_type: DataType::new(data_type), name: Some(name), ..Self::default() }
    }

    pub fn cast(self, data_type: DataType) -> Self {
        if self.name.is_some() && !self.is_weakly_named {
            return Self { data_type, is_column: false, ..self };
        }
        let name = crate::postgres::internal_type_name(&data_type);
        Self { name: Some(name), is_weakly_named: true, data_type, ..Self::default() }
    }

    /// Precedence is ignored, but for the rule that a comparison anywhere makes a truth value.
    pub fn combined(self, operator: &str, right: Self) -> Self {
        const WIDENING: [&str; 6] = ["smallint", "integer", "bigint", "numeric", "real", "double precision"];
        let rank = |value: &Self| WIDENING.iter().position(|&number| number == unsized_type(&value.data_type));
        let is_text = |value: &Self| value.data_type.family() == TypeFamily::Text;
        Self::typed(match (operator.to_ascii_lowercase().as_str(), rank(&self), rank(&right)) {
            _ if self.data_type.family() == TypeFamily::Boolean => "boolean",
            ("+" | "-" | "*" | "/" | "%", Some(left), Some(right)) => WIDENING[left.max(right)],
            ("", _, Some(only)) => WIDENING[only],
            ("||", ..) if is_text(&self) || is_text(&right) => "text",
            ("->>", ..) => "text",
            ("->", ..) => self.data_type.as_str(),
            ("=" | "<" | ">" | "<=" | ">=" | "<>" | "!=" | "and" | "or" | "is" | "in" | "like" | "ilike", ..) => {
                "boolean"
            }
            _ => "",
        })
    }
}

fn unsized_type(data_type: &DataType) -> &str {
    data_type.as_str().strip_suffix(')').and_then(|text| text.split('(').next()).unwrap_or(data_type.as_str())
}
