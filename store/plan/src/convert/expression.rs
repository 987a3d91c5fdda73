//! Translates the expressions that mean the same on every engine, and refuses the others.

use crowfoot_schema::{Column, DataType, Dialect, Name, TypeFamily};
use crowfoot_sql::quote;
use itertools::Itertools;
use sqlparser::ast::{
    BinaryOperator as Operator, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments, Ident, InTarget,
    UnaryOperator, Value,
};

use super::types::Portable;
use crate::meaning::{identifier, parse_expression};
use crate::text::words;

/// A chain of operators deeper than this is refused, so that the walk stays within the stack.
const MOST_DEPTH: usize = 100;

/// As much of a type as it takes to know that a strict engine accepts an expression.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A comparison. SQL Server does not let one stand as a value, nor a value as one.
    Condition,
    Truth,
    Whole,
    Fraction,
    Text,
    Moment,
    /// A quoted literal, which takes the type that its place calls for.
    Quoted,
    Null,
    Other,
}

impl Kind {
    pub fn of(data_type: &DataType) -> Self {
        match data_type.family() {
            _ if ["tinyint(1)", "bit"].contains(&data_type.as_str()) => Self::Truth,
            TypeFamily::Boolean => Self::Truth,
            TypeFamily::Integer => Self::Whole,
            TypeFamily::Decimal | TypeFamily::Float => Self::Fraction,
            TypeFamily::Text => Self::Text,
            TypeFamily::Date | TypeFamily::Time | TypeFamily::Timestamp => Self::Moment,
            _ => Self::Other,
        }
    }

    pub fn portable(self) -> Portable {
        match self {
            Self::Condition | Self::Truth => Portable::Boolean,
            Self::Whole => Portable::Integer(8),
            Self::Fraction => Portable::Decimal(None),
            Self::Moment => Portable::Timestamp { digits: Some(6), is_zoned: false },
            Self::Text | Self::Quoted | Self::Null | Self::Other => Portable::Text(None),
        }
    }

    fn is_number(self) -> bool {
        matches!(self, Self::Whole | Self::Fraction)
    }

    /// The kind of a value that is one of the two, if they can stand side by side.
    pub fn with(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Null, kind) | (kind, Self::Null) => Some(kind),
            (Self::Quoted, kind) | (kind, Self::Quoted) => (!kind.is_number() && kind != Self::Truth).then_some(kind),
            _ if self == other => Some(self),
            _ => (self.is_number() && other.is_number()).then_some(Self::Fraction),
        }
    }
}

pub type Typed = (String, Kind);

/// A table or view that an expression can read, by the name that the expression calls it.
pub struct Source<'a> {
    pub alias: Option<Name>,
    pub columns: &'a [Column],
}

pub struct Translator<'a> {
    pub from: Dialect,
    pub to: Dialect,
    /// With the target's types.
    pub sources: Vec<Source<'a>>,
}

impl<'a> Translator<'a> {
    pub fn new(from: Dialect, to: Dialect, columns: &'a [Column]) -> Self {
        Self { from, to, sources: vec![Source { alias: None, columns }] }
    }

    pub fn condition(&self, text: &str) -> Option<String> {
        self.as_condition(&parse_expression(text, self.from)?, 0)
    }

    pub fn value(&self, text: &str) -> Option<Typed> {
        self.as_value(&parse_expression(text, self.from)?, 0)
    }

    /// A partial index's predicate.
    pub fn filter(&self, text: &str) -> Option<String> {
        let condition = self.condition(text).filter(|_| !self.to.is_mysql_family())?;
        let is_simple = || {
            let words = words(&condition, self.to);
            let has = |list: &str| words.iter().any(|word| list.split(' ').any(|listed| word == listed));
            let negates = words.iter().tuple_windows().any(|(first, second)| first == "not" && second != "null");
            !has("or like between case + - * / % len lower upper coalesce abs") && !negates
        };
        (self.to != Dialect::SqlServer || is_simple()).then_some(condition)
    }

    fn truth(&self, truth: bool) -> String {
        if self.to == Dialect::Postgres { truth.to_string() } else { u8::from(truth).to_string() }
    }

    pub fn truth_of(&self, text: &str) -> Option<String> {
        crate::meaning::truth(text).map(|truth| self.truth(truth))
    }

    pub fn as_condition(&self, expression: &Expr, depth: usize) -> Option<String> {
        match self.translate(expression, depth)? {
            (text, Kind::Truth) if self.to == Dialect::SqlServer => Some(format!("{text} = 1")),
            (text, Kind::Condition | Kind::Truth) => Some(text),
            _ => None,
        }
    }

    pub fn as_value(&self, expression: &Expr, depth: usize) -> Option<Typed> {
        Some(match self.translate(expression, depth)? {
            (text, Kind::Condition) if self.to == Dialect::SqlServer => {
                (format!("CASE WHEN {text} THEN 1 WHEN NOT ({text}) THEN 0 END"), Kind::Truth)
            }
            (text, Kind::Condition) if !matches!(expression, Expr::Nested(_)) => (format!("({text})"), Kind::Truth),
            (text, Kind::Condition) => (text, Kind::Truth),
            typed => typed,
        })
    }

    /// Values that are compared with each other, or of which one is chosen.
    fn alike<'e>(&self, expressions: impl IntoIterator<Item = &'e Expr>, depth: usize) -> Option<(Vec<String>, Kind)> {
        let mut values: Vec<_> = expressions.into_iter().map(|own| self.as_value(own, depth)).collect::<Option<_>>()?;
        if values.iter().any(|(_, kind)| *kind == Kind::Truth) {
            for value in values.iter_mut().filter(|(_, kind)| *kind == Kind::Whole) {
                *value = (self.truth_of(&value.0)?, Kind::Truth);
            }
        }
        let kind = values.iter().try_fold(Kind::Null, |kind, (_, other)| kind.with(*other))?;
        let is_valid = |(text, own): &Typed| {
            *own != Kind::Quoted || kind != Kind::Moment || is_moment(unquoted(text), &DataType::default())
        };
        values.iter().all(is_valid).then(|| (values.into_iter().map(|(text, _)| text).collect(), kind))
    }

    fn translate(&self, expression: &Expr, depth: usize) -> Option<Typed> {
        let depth = Some(depth + 1).filter(|&depth| depth < MOST_DEPTH)?;
        let not = |negated: bool| if negated { "NOT " } else { "" };
        let condition = |text: String| Some((text, Kind::Condition));
        match expression {
            Expr::Identifier(name) => self.column(None, name),
            Expr::CompoundIdentifier(path) => self.column(path.iter().rev().nth(1), path.last()?),
            Expr::Value(value) => self.literal(&value.value),
            Expr::Prefixed { value, .. } => self.translate(value, depth),
            Expr::Nested(inner) => {
                let (text, kind) = self.translate(inner, depth)?;
                let is_atom = matches!(
                    **inner,
                    Expr::Nested(_) | Expr::Value(_) | Expr::Identifier(_) | Expr::CompoundIdentifier(_)
                );
                Some((if is_atom { text } else { format!("({text})") }, kind))
            }
            Expr::Cast { expr, data_type, .. } => {
                self.cast(expr, &DataType::new(&data_type.to_string().to_lowercase()), depth)
            }
            Expr::UnaryOp { op: UnaryOperator::Not, expr } => {
                condition(format!("NOT {}", self.as_condition(expr, depth)?))
            }
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } => {
                let (text, kind) =
                    self.as_value(expr, depth).filter(|(text, kind)| kind.is_number() && !text.starts_with('-'))?;
                Some((format!("-{text}"), kind))
            }
            Expr::BinaryOp { left, op, right } => self.operation(left, op, right, depth),
            Expr::IsNull(inner) => condition(format!("{} IS NULL", self.as_value(inner, depth)?.0)),
            Expr::IsNotNull(inner) => condition(format!("{} IS NOT NULL", self.as_value(inner, depth)?.0)),
            Expr::Between { expr, negated, low, high } => {
                let (subject, low, high) = self.alike([&**expr, low, high], depth)?.0.into_iter().collect_tuple()?;
                condition(format!("{subject} {}BETWEEN {low} AND {high}", not(*negated)))
            }
            Expr::In { expr, target: InTarget::List(items), negated, .. } => {
                self.membership(expr, *negated, items, depth)
            }
            Expr::AnyOp { left, compare_op: Operator::Eq, right, .. } => {
                self.membership(left, false, elements(right)?, depth)
            }
            Expr::AllOp { left, compare_op: Operator::NotEq, right } => {
                self.membership(left, true, elements(right)?, depth)
            }
            Expr::Like { negated, any: false, expr, pattern, escape_char: None } => {
                self.like(expr, *negated, pattern, depth)
            }
            Expr::Case { operand: None, conditions, else_result, .. } => {
                let (results, kind) =
                    self.alike(conditions.iter().map(|own| &own.result).chain(else_result.as_deref()), depth)?;
                let tests: Vec<_> =
                    conditions.iter().map(|own| self.as_condition(&own.condition, depth)).collect::<Option<_>>()?;
                let branches = tests.iter().zip(&results).map(|(test, result)| format!("WHEN {test} THEN {result}"));
                let otherwise = results.get(tests.len()).map(|result| format!("ELSE {result}"));
                Some((
                    format!("CASE {} END", branches.chain(otherwise).join(" ")),
                    if kind == Kind::Quoted { Kind::Text } else { kind },
                ))
            }
            Expr::Function(function) => self.call(function, depth),
            _ => None,
        }
    }

    fn column(&self, table: Option<&Ident>, name: &Ident) -> Option<Typed> {
        let (table, name) = (table.map(|table| identifier(table, self.from)), identifier(name, self.from));
        let sources =
            self.sources.iter().filter(|source| table.is_none() || source.alias.is_none() || source.alias == table);
        let (source, column) = sources
            .filter_map(|source| {
                Some((source, source.columns.iter().find(|own| self.from.same_name(&own.name, &name))?))
            })
            .exactly_one()
            .ok()?;
        let path = source.alias.iter().chain([&column.name]).map(|part| quote::identifier(part, self.to)).join(".");
        Some((path, Kind::of(&column.data_type)))
    }

    fn literal(&self, value: &Value) -> Option<Typed> {
        Some(match value {
            Value::Number(digits, _) => {
                (digits.clone(), if digits.parse::<i64>().is_ok() { Kind::Whole } else { Kind::Fraction })
            }
            Value::SingleQuotedByteStringLiteral(bits) => (u64::from_str_radix(bits, 2).ok()?.to_string(), Kind::Whole),
            Value::Boolean(truth) => (self.truth(*truth), Kind::Truth),
            Value::Null => ("NULL".to_owned(), Kind::Null),
            Value::HexStringLiteral(_) => return None,
            other => (quote::literal(&other.clone().into_string()?, self.to), Kind::Quoted),
        })
    }

    /// Leaves out the casts that PostgreSQL adds when it prints an expression.
    fn cast(&self, inner: &Expr, data_type: &DataType, depth: usize) -> Option<Typed> {
        let ((text, kind), wanted) = (self.as_value(inner, depth)?, Kind::of(data_type));
        let inside = unquoted(&text);
        match (kind, wanted) {
            (Kind::Quoted, _) if data_type.is_array() => {
                (inside == "{}").then(|| (quote::literal("[]", self.to), kind))
            }
            (Kind::Quoted, Kind::Whole | Kind::Fraction) => {
                inside.parse::<f64>().ok().map(|_| (inside.to_owned(), wanted))
            }
            (Kind::Quoted, Kind::Other) if data_type.base().starts_with("interval") => None,
            (Kind::Quoted | Kind::Null, _) | (Kind::Text, Kind::Text) | (Kind::Whole, Kind::Whole) => {
                Some((text, kind))
            }
            (Kind::Whole, Kind::Fraction) if inside.parse::<i64>().is_ok() => Some((format!("{text}.0"), wanted)),
            (Kind::Whole, Kind::Fraction) => Some((format!("({text} * 1.0)"), wanted)),
            _ => None,
        }
    }

    fn membership(&self, subject: &Expr, negated: bool, items: &[Expr], depth: usize) -> Option<Typed> {
        let (values, _) = self.alike([subject].into_iter().chain(items), depth)?;
        let (subject, items) = values.split_first()?;
        Some((format!("{subject} {}IN ({})", if negated { "NOT " } else { "" }, items.join(", ")), Kind::Condition))
    }

    fn like(&self, subject: &Expr, negated: bool, pattern: &Expr, depth: usize) -> Option<Typed> {
        let (values, kind) = self.alike([subject, pattern], depth)?;
        // Brackets are a character class to SQL Server alone.
        let is_portable = kind == Kind::Text && !values.last()?.contains(['[', '\\']);
        is_portable.then(|| (values.join(if negated { " NOT LIKE " } else { " LIKE " }), Kind::Condition))
    }

    fn concatenation(&self, parts: &[String]) -> Typed {
        let text = match self.to {
            Dialect::MySql | Dialect::MariaDb => format!("concat({})", parts.join(", ")),
            Dialect::SqlServer => parts.join(" + "),
            Dialect::Postgres | Dialect::Sqlite => parts.join(" || "),
        };
        (text, Kind::Text)
    }

    fn operation(&self, left: &Expr, operator: &Operator, right: &Expr, depth: usize) -> Option<Typed> {
        use Operator::*;
        if matches!(operator, And | Or) {
            let (left, right) = (self.as_condition(left, depth)?, self.as_condition(right, depth)?);
            return Some((format!("{left} {operator} {right}"), Kind::Condition));
        }
        if matches!(operator, PGLikeMatch | PGNotLikeMatch) {
            return self.like(left, *operator == PGNotLikeMatch, right, depth);
        }
        let (values, kind) = self.alike([left, right], depth)?;
        let (text, is_text) = (values.join(&format!(" {operator} ")), matches!(kind, Kind::Text | Kind::Quoted));
        match operator {
            Eq | NotEq | Lt | LtEq | Gt | GtEq => Some((text, Kind::Condition)),
            StringConcat if is_text && !self.from.is_mysql_family() => Some(self.concatenation(&values)),
            Plus if is_text && self.from == Dialect::SqlServer => Some(self.concatenation(&values)),
            // MySQL alone keeps the fraction when it divides whole numbers.
            Divide if kind == Kind::Whole && self.from.is_mysql_family() => {
                Some((values.join(" * 1.0 / "), Kind::Fraction))
            }
            Divide if kind == Kind::Whole && self.to.is_mysql_family() => Some((values.join(" DIV "), kind)),
            Modulo if kind != Kind::Whole => None,
            Plus | Minus | Multiply | Divide | Modulo if kind.is_number() => Some((text, kind)),
            _ => None,
        }
    }

    fn call(&self, function: &Function, depth: usize) -> Option<Typed> {
        let FunctionArguments::List(list) = &function.args else { return None };
        if function.over.is_some() || function.filter.is_some() || !list.clauses.is_empty() {
            return None;
        }
        let name = words(&function.name.to_string(), self.from).concat();
        let arguments = list.args.iter().map(|argument| match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(expression)) => Some(expression),
            _ => None,
        });
        let Some(arguments) = arguments.collect::<Option<Vec<_>>>() else {
            return (name == "count").then(|| ("count(*)".to_owned(), Kind::Whole));
        };
        let (values, kind) = self.alike(arguments, depth)?;
        let length = match self.to {
            Dialect::MySql | Dialect::MariaDb => "char_length",
            Dialect::SqlServer => "len",
            Dialect::Postgres | Dialect::Sqlite => "length",
        };
        let (name, kind) = match (name.as_str(), kind, values.len()) {
            ("lower" | "lcase", Kind::Text, 1) => ("lower", kind),
            ("upper" | "ucase", Kind::Text, 1) => ("upper", kind),
            ("length", _, _) if self.from.is_mysql_family() => return None,
            ("length" | "char_length" | "character_length" | "len", Kind::Text, 1) => (length, Kind::Whole),
            ("concat", Kind::Text, _) if self.from.is_mysql_family() => return Some(self.concatenation(&values)),
            ("coalesce" | "ifnull" | "isnull", _, 2..) => ("coalesce", kind),
            ("nullif", _, 2) => ("nullif", kind),
            ("count", _, 1) => ("count", Kind::Whole),
            (name @ ("abs" | "sum"), Kind::Whole | Kind::Fraction, 1) => (name, kind),
            ("avg", Kind::Fraction, 1) => ("avg", kind),
            (name @ ("min" | "max"), Kind::Whole | Kind::Fraction | Kind::Text | Kind::Moment, 1) => (name, kind),
            _ => return None,
        };
        let distinct = list.duplicate_treatment.map(|word| format!("{word} ")).unwrap_or_default();
        Some((format!("{name}({distinct}{})", values.join(", ")), kind))
    }
}

/// What stands inside a translated literal, for telling a number or a date.
pub fn unquoted(literal: &str) -> &str {
    literal.trim_start_matches('N').trim_matches('\'')
}

/// The items of `ARRAY[...]`, under any parentheses and casts.
fn elements(mut array: &Expr) -> Option<&[Expr]> {
    while let Expr::Nested(inner) | Expr::Cast { expr: inner, .. } = array {
        array = inner;
    }
    match array {
        Expr::Array(array) => Some(&array.elem),
        _ => None,
    }
}

/// A date or a time that every engine reads: no zone, and not MySQL's zeros.
pub fn is_moment(text: &str, data_type: &DataType) -> bool {
    match data_type.family() {
        TypeFamily::Time => text.parse::<jiff::civil::Time>().is_ok(),
        _ => text.parse::<jiff::civil::DateTime>().is_ok_and(|moment| moment.year() > 0) && !text.contains('+'),
    }
}
