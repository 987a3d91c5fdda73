//! The normal form of an expression or a query: one tree for all the ways to spell it.

use std::ops::ControlFlow;

use crowfoot_schema::{DataType, Dialect, Name};
use sqlparser::ast::{self, BinaryOperator, Expr, FunctionArguments, Ident, InTarget, Value, VisitMut, VisitorMut};

use crate::text::words;

const MOST_DEPTH: usize = 200;
/// `IN` and `BETWEEN` repeat their subject when spelled out, so only a small one is.
const LARGEST_REPEATED: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub enum Head {
    Column {
        table: Option<Name>,
        name: Name,
    },
    Text(String),
    Number(String),
    Null,
    /// `=`, `and`, `not`, `is null`.
    Operator(Name),
    Call(Name),
    /// Anything else: its words, with `?` for each child.
    Form(String),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub head: Head,
    pub children: Vec<Node>,
    /// Innermost first.
    pub casts: Vec<DataType>,
    depth: usize,
    size: usize,
}

impl Node {
    fn new(head: Head, children: Vec<Self>) -> Self {
        let depth = 1 + children.iter().map(|child| child.depth).max().unwrap_or(0);
        let size = 1 + children.iter().map(|child| child.size).sum::<usize>();
        Self { head, children, casts: Vec::new(), depth, size }
    }

    fn leaf(head: Head) -> Self {
        Self::new(head, Vec::new())
    }

    fn cast(mut self, data_type: DataType) -> Self {
        if self.is_array() && data_type.is_array() && !self.children.is_empty() {
            let element = DataType::new(data_type.element());
            self.children.iter_mut().for_each(|child| child.casts.push(element.clone()));
        } else {
            self.casts.push(data_type);
        }
        self
    }

    pub fn is_array(&self) -> bool {
        matches!(&self.head, Head::Call(name) if name == "array")
    }

    pub fn operator(&self) -> Option<&str> {
        match &self.head {
            Head::Operator(operator) => Some(operator),
            _ => None,
        }
    }
}

fn call(name: &str, children: Vec<Node>) -> Node {
    Node::new(Head::Call(name.into()), children)
}

fn operation(operator: &str, mut operands: Vec<Node>) -> Node {
    if let Some(positive) = operator.strip_prefix('!').filter(|rest| rest.starts_with('~')) {
        return not(operation(positive, operands));
    }
    // MySQL prints a column that stands as a condition as `0 <> column`, and MariaDB the other way round.
    if matches!(operator, "=" | "<>") && operands.first().is_some_and(|first| matches!(first.head, Head::Number(_))) {
        operands.reverse();
    }
    if matches!(operator, "and" | "or") {
        let is_same = |operand: &Node| operand.operator() == Some(operator) && operand.casts.is_empty();
        operands =
            operands.into_iter().flat_map(|part| if is_same(&part) { part.children } else { vec![part] }).collect();
        if operands.len() == 1 {
            return operands.remove(0);
        }
    }
    Node::new(Head::Operator(operator.into()), operands)
}

/// Pushes the negation inwards, as MariaDB does.
fn not(mut node: Node) -> Node {
    let opposites = [("=", "<>"), ("<", ">="), (">", "<="), ("and", "or")];
    let operator = node.operator().filter(|_| node.casts.is_empty());
    let opposite = opposites.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|(own, _)| operator == Some(own));
    match opposite {
        Some((_, joint @ ("and" | "or"))) => operation(joint, node.children.into_iter().map(not).collect()),
        Some((_, comparison)) => operation(comparison, node.children),
        None if operator == Some("not") && node.children.len() == 1 => node.children.remove(0),
        None => operation("not", vec![node]),
    }
}

fn not_if(negated: bool, node: Node) -> Node {
    if negated { not(node) } else { node }
}

/// `a IN (b, c)` as `a = b OR a = c`. The subject is the first of `operands`.
fn each(joint: &str, comparisons: &[&str], mut operands: Vec<Node>) -> Node {
    if operands.first().is_none_or(|subject| subject.size > LARGEST_REPEATED) {
        return call(&format!("{joint} {comparisons:?}"), operands);
    }
    let subject = operands.remove(0);
    let compare = |(operand, comparison): (Node, &&str)| operation(comparison, vec![subject.clone(), operand]);
    operation(joint, operands.into_iter().zip(comparisons.iter().cycle()).map(compare).collect())
}

/// Takes `syntax` apart. `None` if it nests too deeply.
pub fn of(syntax: &mut (impl VisitMut + ToString), dialect: Dialect) -> Option<Node> {
    let mut builder = Builder { dialect, built: Vec::new(), starts: Vec::new() };
    syntax.visit(&mut builder).continue_value()?;
    let text = syntax.to_string();
    if text == "?" { builder.built.pop() } else { Some(form(&text, builder.built, dialect)) }
}

fn form(text: &str, children: Vec<Node>, dialect: Dialect) -> Node {
    Node::new(Head::Form(words(text, dialect).join(" ")), children)
}

/// Builds each node from its children, which it has by then replaced with `?` in the syntax tree.
struct Builder {
    dialect: Dialect,
    built: Vec<Node>,
    starts: Vec<usize>,
}

impl VisitorMut for Builder {
    type Break = ();

    fn pre_visit_expr(&mut self, _: &mut Expr) -> ControlFlow<()> {
        self.starts.push(self.built.len());
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, expression: &mut Expr) -> ControlFlow<()> {
        let children = self.built.split_off(self.starts.pop().unwrap_or(0));
        let expression = std::mem::replace(expression, Expr::value(Value::Placeholder("?".to_owned())));
        match self.node(expression, children).filter(|node| node.depth <= MOST_DEPTH) {
            Some(node) => self.built.push(node),
            None => return ControlFlow::Break(()),
        }
        ControlFlow::Continue(())
    }
}

pub fn identifier(identifier: &Ident, dialect: Dialect) -> Name {
    match (dialect, identifier.quote_style) {
        (Dialect::Postgres, None) => identifier.value.to_ascii_lowercase().into(),
        _ => dialect.fold(&identifier.value),
    }
}

impl Builder {
    fn node(&self, mut expression: Expr, mut children: Vec<Node>) -> Option<Node> {
        let dialect = self.dialect;
        Some(match &mut expression {
            Expr::Identifier(name) => Node::leaf(Head::Column { table: None, name: identifier(name, dialect) }),
            Expr::CompoundIdentifier(path) => {
                let mut path = path.iter().rev().map(|part| identifier(part, dialect));
                Node::leaf(Head::Column { name: path.next()?, table: path.next() })
            }
            Expr::Value(value) => self.literal(&value.value),
            Expr::TypedString(typed) => self.literal(&typed.value.value).cast(self.data_type(&typed.data_type)),
            Expr::Nested(_) | Expr::Prefixed { .. } => children.pop()?,
            Expr::Cast { data_type, kind: ast::CastKind::Cast | ast::CastKind::DoubleColon, format: None, .. } => {
                children.pop()?.cast(self.data_type(data_type))
            }
            Expr::Interval(interval) if dialect == Dialect::Postgres && interval.last_field.is_none() => {
                let mut value = children.pop()?;
                if let (Head::Text(text), Some(unit)) = (&mut value.head, &interval.leading_field) {
                    *text = format!("{text} {unit}");
                }
                value.cast(DataType::new("interval"))
            }
            Expr::UnaryOp { op: ast::UnaryOperator::Not, .. } => not(self.as_test(children.pop()?)),
            Expr::UnaryOp { op: ast::UnaryOperator::Plus, .. } => children.pop()?,
            Expr::UnaryOp { op: ast::UnaryOperator::Minus, .. } => match children.pop()? {
                Node { head: Head::Number(digits), casts, .. } if !digits.starts_with('-') => {
                    Node { casts, ..Node::leaf(Head::Number(format!("-{digits}"))) }
                }
                operand => operation("-", vec![operand]),
            },
            Expr::BinaryOp { op: op @ (BinaryOperator::And | BinaryOperator::Or), .. } => {
                operation(&op.to_string().to_lowercase(), children.into_iter().map(|own| self.as_test(own)).collect())
            }
            Expr::BinaryOp { op, .. } => operation(&op.to_string().to_lowercase(), children),
            Expr::IsFalse(_) if matches!(&children.first()?.head, Head::Form(words) if words.starts_with("exists")) => {
                not(children.pop()?)
            }
            Expr::IsNull(_) => operation("is null", children),
            Expr::IsNotNull(_) => not(operation("is null", children)),
            Expr::IsDistinctFrom(..) => operation("is distinct from", children),
            Expr::IsNotDistinctFrom(..) => not(operation("is distinct from", children)),
            Expr::Between { negated, .. } => not_if(*negated, each("and", &[">=", "<="], children)),
            Expr::In { target: InTarget::List(_), negated, .. } => not_if(*negated, each("or", &["="], children)),
            Expr::AnyOp { compare_op, .. } => quantified("or", compare_op, children)?,
            Expr::AllOp { compare_op, .. } => quantified("and", compare_op, children)?,
            Expr::In { negated, .. } | Expr::Exists { negated, .. } => {
                not_if(std::mem::take(negated), form(&expression.to_string(), children, dialect))
            }
            Expr::Like { negated, any: false, .. } => not_if(*negated, operation("~~", children)),
            Expr::ILike { negated, any: false, .. } => not_if(*negated, operation("~~*", children)),
            Expr::RLike { negated, .. } => not_if(*negated, operation("regexp", children)),
            Expr::SimilarTo { negated, .. } => {
                let pattern = call("similar_to_escape", children.split_off(1));
                children.push(pattern);
                not_if(*negated, operation("~", children))
            }
            Expr::Case { else_result, .. } => {
                if else_result.is_some() && children.pop_if(|last| last.head == Head::Null).is_some() {
                    *else_result = None;
                }
                form(&expression.to_string(), children, dialect)
            }
            Expr::Array(_) => call("array", children),
            Expr::Extract { field, .. } => {
                call(&format!("extract {}", field.to_string().to_lowercase().trim_matches('\'')), children)
            }
            Expr::Tuple(_) => call("row", children),
            Expr::Substring { substring_from: Some(_), .. } => call("substring", children),
            Expr::Ceil { .. } if children.len() == 1 => call("ceil", children),
            Expr::AtTimeZone { .. } => call("timezone", children.into_iter().rev().collect()),
            Expr::Trim { trim_where, trim_what, .. } => {
                children.rotate_left(trim_what.is_some().into());
                let name = match trim_where {
                    Some(ast::TrimWhereField::Leading) => "ltrim",
                    Some(ast::TrimWhereField::Trailing) => "rtrim",
                    Some(ast::TrimWhereField::Both) | None => "btrim",
                };
                call(name, children)
            }
            Expr::Function(function) => self.function(function, children),
            _ => form(&expression.to_string(), children, dialect),
        })
    }

    /// MySQL prints a column that stands as a condition as `column <> 0`.
    fn as_test(&self, node: Node) -> Node {
        let is_bare = self.dialect.is_mysql_family() && matches!(node.head, Head::Column { .. });
        if is_bare { operation("<>", vec![node, Node::leaf(Head::Number("0".to_owned()))]) } else { node }
    }

    fn literal(&self, value: &Value) -> Node {
        match value {
            Value::Number(digits, _) if digits.starts_with('.') => Node::leaf(Head::Number(format!("0{digits}"))),
            Value::Number(digits, _) => Node::leaf(Head::Number(digits.clone())),
            Value::Boolean(truth) => {
                let number = Node::leaf(Head::Number(u8::from(*truth).to_string()));
                if self.dialect == Dialect::Postgres { number.cast(DataType::new("boolean")) } else { number }
            }
            Value::Null => Node::leaf(Head::Null),
            Value::SingleQuotedByteStringLiteral(bits) => Node::leaf(match u64::from_str_radix(bits, 2) {
                Ok(number) if self.dialect.is_mysql_family() => Head::Number(number.to_string()),
                _ => Head::Text(bits.clone()),
            }),
            Value::HexStringLiteral(digits) => {
                // MySQL prints the default of a binary column in hexadecimal.
                let text = hex::decode(digits).ok().and_then(|bytes| String::from_utf8(bytes).ok());
                let text = text.filter(|_| self.dialect.is_mysql_family());
                Node::leaf(text.map_or_else(|| Head::Form(format!("x'{}", digits.to_lowercase())), Head::Text))
            }
            other => Node::leaf(other.clone().into_string().map_or_else(|| Head::Form(other.to_string()), Head::Text)),
        }
    }

    fn data_type(&self, data_type: &ast::DataType) -> DataType {
        let text = data_type.to_string();
        super::parse_type(&text, self.dialect).unwrap_or_else(|| DataType::new(&text.to_lowercase()))
    }

    fn function(&self, function: &mut ast::Function, mut children: Vec<Node>) -> Node {
        let written = words(&function.name.to_string(), self.dialect).concat();
        let name = match (self.dialect.is_mysql_family(), written.as_str()) {
            (true, "now" | "localtime" | "localtimestamp") => "current_timestamp",
            (true, "curdate") => "current_date",
            (true, "curtime") => "current_time",
            (true, "lcase") => "lower",
            (true, "ucase") => "upper",
            (true, "character_length") => "char_length",
            (true, "octet_length") => "length",
            (true, "power") => "pow",
            (true, "date_add") => return operation("+", children),
            (true, "date_sub") => return operation("-", children),
            (true, "mod") => return operation("%", children),
            (_, "substr") => "substring",
            (_, "ceiling") => "ceil",
            (_, other) => other,
        };
        // MySQL prints `count(*)` as `count(0)`, and drops a precision of 0.
        if matches!(name, "count" | "current_timestamp")
            && self.dialect.is_mysql_family()
            && let FunctionArguments::List(list) = &mut function.args
            && children.first().is_none_or(|first| first.head == Head::Number("0".to_owned()))
        {
            children.drain(..children.len().min(1));
            list.args.clear();
        }
        function.name = Ident::new("f").into();
        let shape = function.to_string();
        if shape[1..].chars().all(|letter| "(?, )".contains(letter)) {
            return call(name, children);
        }
        form(&format!("{name} {shape}"), children, self.dialect)
    }
}

/// `a = ANY (ARRAY[b, c])` is how PostgreSQL prints `a IN (b, c)`.
fn quantified(joint: &str, comparison: &BinaryOperator, mut operands: Vec<Node>) -> Option<Node> {
    let (comparison, array) = (comparison.to_string().to_lowercase(), operands.pop()?);
    if array.is_array() && !array.children.is_empty() {
        operands.extend(array.children);
        return Some(each(joint, &[&comparison], operands));
    }
    operands.push(array);
    Some(call(&format!("{joint} {comparison}"), operands))
}
