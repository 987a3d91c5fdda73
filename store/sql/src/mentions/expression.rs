//! Walks an expression. A name counts as a column only where an operand may stand, which keeps
//! `x AT TIME ZONE 'UTC'` and `INTERVAL '1' day` from naming columns called `time` or `day`.

use std::ops::Range;

use crowfoot_schema::{DataType, Dependency, Dialect, Name};

use super::value::Value;
use super::{Role, Walker};
use crate::quote;
use crate::search::{name_in, name_of_parts};
use crate::tokens::TokenKind;

/// Keywords that are whole operands.
const CONSTANTS: &str = "null true false current_date current_time current_timestamp localtime localtimestamp \
                         current_user session_user current_role current_schema current_catalog user";
/// Keywords that stand before an operand, which may be in parentheses.
const PREFIXES: &str = "not and or in on when then else distinct all any some by where having between like ilike \
                        from for to with as using limit offset both leading trailing variadic escape similar set";
const TYPE_WORDS: &str = "precision varying with without time zone year month day hour minute second to unsigned";

impl Walker<'_> {
    pub(super) fn expression(&mut self, range: Range<usize>) -> Value {
        self.nested(|walker| walker.operands(range))
    }

    fn operands(&mut self, range: Range<usize>) -> Value {
        let mut value: Option<Value> = None;
        let (mut at, mut operator) = (range.start, None);
        while at < range.end {
            let Some((operand, end)) = self.operand(at, range.end) else {
                let Some(token) = self.tokens.get(at) else { break };
                operator.get_or_insert(if value.is_some() { token.text } else { "" });
                at += 1;
                continue;
            };
            let (operand, end) = self.suffixes(operand, end, range.end);
            let mut whole = match (value.take(), operator.take()) {
                (Some(first), Some(",")) => Value::typed(first.data_type.as_str()),
                (Some(_), Some(word)) if word.eq_ignore_ascii_case("at") => {
                    Value::built_in("timezone".into(), &DataType::default())
                }
                (left, Some(operator)) => left.unwrap_or_default().combined(operator, operand),
                (_, None) => operand,
            };
            at = end;
            if let Some(word) = self.name(at).filter(|_| at < range.end) {
                whole.alias = Some(word).filter(|_| at + 1 == range.end && !self.is(at, "isnull notnull"));
                operator = self.tokens.get(at).map(|token| token.text);
                at += self.operator_length(at);
            }
            value = Some(whole);
        }
        value.unwrap_or_default()
    }

    /// The number of words in the operator that starts here.
    fn operator_length(&self, at: usize) -> usize {
        if self.is(at, "at") {
            3
        } else if self.is(at, "operator") {
            self.after(at + 1) - at
        } else if self.is(at, "nulls") || self.is(at + 1, "by") || (self.is(at, "not") && self.name(at + 1).is_some()) {
            2
        } else {
            1
        }
    }

    /// The operand that starts here, if one does, and the position after it.
    fn operand(&mut self, at: usize, limit: usize) -> Option<(Value, usize)> {
        let token = *self.tokens.get(at)?;
        let value = match token.kind {
            TokenKind::Number => Value::number(token.text),
            TokenKind::Variable => Value::default(),
            TokenKind::String => self.string(at),
            TokenKind::Symbol if token.is("(") || token.is("[") => self.group(at),
            TokenKind::Word if token.is("case") => self.case(at),
            TokenKind::Word if token.is_any(PREFIXES) => return None,
            TokenKind::Word | TokenKind::QuotedName => return self.named_operand(at, limit),
            _ => return None,
        };
        Some((value, self.after(at)))
    }

    fn named_operand(&mut self, at: usize, limit: usize) -> Option<(Value, usize)> {
        let (parts, end) = self.dotted(at);
        let (name, is_bare) = (name_of_parts(&parts).name, parts.len() == 1);
        let next = self.tokens.get(end).copied().filter(|_| end < limit);
        if next.is_some_and(|next| next.is("(")) || (self.is(at, "array") && self.is(end, "[")) {
            return Some((self.call(at, end), self.after(end)));
        }
        if end < limit && self.is(end, "=> :=") {
            return None;
        }
        if self.is(at, "next") && self.is(end, "value") && self.is(end + 1, "for") {
            let (parts, after) = self.dotted(end + 2);
            if let Some(sequence) = self.search.find(&self.search.schema.sequences, &name_of_parts(&parts)) {
                self.mention_object(Dependency::Sequence(sequence.id), end + 2..after);
            }
            return Some((Value::default(), after));
        }
        if is_bare && self.is(at, CONSTANTS) {
            let value = if self.is(at, "true false") { Value::typed("boolean") } else { Value::default() };
            let is_named = !self.is(at, "null true false");
            return Some((if is_named { Value::built_in(name, &DataType::default()) } else { value }, end));
        }
        let is_typed_literal = next.is_some_and(|next| next.kind == TokenKind::String)
            || (self.is(at, "timestamp time") && self.is(end + 2, "zone") && self.is(end, "with without"));
        if is_typed_literal && self.dialect == Dialect::Postgres {
            let (data_type, literal) = self.type_name(at, limit);
            let after = (literal + 1..limit).find(|&at| !self.is(at, TYPE_WORDS)).unwrap_or(limit);
            return Some((Value::default().cast(data_type), after));
        }
        let token = self.tokens.get(at)?;
        // Other engines' lists hold words that are reserved only in some places.
        let is_keyword = token.kind == TokenKind::Word && is_bare && quote::is_reserved(token.text, self.dialect);
        if is_keyword && self.dialect == Dialect::Postgres && squawk_syntax::quote::is_reserved_word(token.text) {
            return None;
        }
        let known = self.result.found.len();
        let column = self.column(at..end);
        if column.is_none() && is_keyword {
            return None;
        }
        let naming_mention = self.result.found.len().checked_sub(1).filter(|&last| last >= known && column.is_some());
        let data_type = column.map(|column| column.data_type).unwrap_or_default();
        Some((Value { name: Some(name), is_column: true, naming_mention, data_type, ..Value::default() }, end))
    }

    /// Casts, subscripts, fields, collations and windows.
    fn suffixes(&mut self, mut value: Value, mut at: usize, limit: usize) -> (Value, usize) {
        while at < limit {
            if self.is(at, "::") || (self.is(at, "as") && self.is(limit, ")") && !self.is(at + 1, "(")) {
                let (data_type, end) = self.type_name(at + 1, limit);
                (value, at) = (value.cast(data_type), end);
            } else if self.is(at, "[") {
                self.group(at);
                value.data_type = DataType::new(value.data_type.element());
                at = self.after(at);
            } else if self.is(at, ".") {
                (value, at) = (Value { name: self.name(at + 1), ..Value::default() }, at + 2);
            } else if self.is(at, "collate") || (self.is(at, "over") && !self.is(at + 1, "(")) {
                at = self.dotted(at + 1).1;
            } else if self.is(at, "over filter within") && self.is(at + 1, "( group") {
                let opener = at + 1 + usize::from(self.is(at, "within"));
                let unknown = self.result.unknown_columns.len();
                self.group(opener);
                // A window may start with another window's name.
                self.result.unknown_columns.truncate(unknown);
                at = self.after(opener);
            } else {
                break;
            }
        }
        (value, at)
    }

    fn group(&mut self, opener: usize) -> Value {
        if !self.starts_query(self.inside(opener)) {
            return Value { alias: None, ..self.expression(self.inside(opener)) };
        }
        let first = self.query(self.inside(opener)).columns.into_iter().next().unwrap_or_default();
        let name = Some(first.name).filter(|name| !name.is_empty());
        Value { name, data_type: first.data_type, ..Value::default() }
    }

    fn case(&mut self, opener: usize) -> Value {
        let (mut data_type, mut name) = (DataType::default(), None);
        for part in self.split(self.inside(opener), "when then else") {
            let value = self.expression(part.clone());
            if self.follows(part.start, "then else") && data_type.as_str().is_empty() {
                data_type = value.data_type;
            }
            name = value.name.filter(|_| self.follows(part.start, "else") && !value.is_weakly_named);
        }
        Value { is_weakly_named: name.is_none(), name: name.or(Some("case".into())), data_type, ..Value::default() }
    }

    fn call(&mut self, at: usize, opener: usize) -> Value {
        let name = name_of_parts(&self.dotted(at).0);
        if self.is(at, "cast try_cast") {
            return self.group(opener);
        }
        let unknown = self.result.unknown_columns.len();
        let argument = if self.is(at, "extract") {
            self.expression(opener + 2..self.after(opener) - 1)
        } else {
            self.group(opener)
        };
        // These have keywords and labels of their own among their arguments.
        if name.name.starts_with("xml") || name.name.starts_with("json_") || name.name == "normalize" {
            self.result.unknown_columns.truncate(unknown);
        }
        let known = self.result.found.len();
        let returns = self.function(at, Some(self.split(self.inside(opener), ",").len()));
        let name: Name = match name.name.as_str() {
            "trim" if self.is(opener + 1, "leading") => "ltrim".into(),
            "trim" if self.is(opener + 1, "trailing") => "rtrim".into(),
            "trim" => "btrim".into(),
            _ => name.name,
        };
        let value = Value::built_in(name, &argument.data_type);
        let naming_mention = (self.result.found.len() > known).then_some(known);
        Value { data_type: returns.unwrap_or(value.data_type), naming_mention, ..value }
    }

    /// Notes the user's function whose name starts here, unless overloads leave it in doubt.
    pub(super) fn function(&mut self, at: usize, arguments: Option<usize>) -> Option<DataType> {
        let (parts, end) = self.dotted(at);
        let mut overloads = self.search.overloads(&name_of_parts(&parts));
        if overloads.len() > 1 {
            overloads.retain(|function| Some(function.arguments.len()) == arguments);
        }
        let [function] = overloads[..] else { return None };
        self.mention_object(Dependency::Function(function.id), at..end);
        function.returns.as_deref().map(DataType::new)
    }

    fn string(&mut self, at: usize) -> Value {
        let is_object = (self.is(at + 1, "::") && self.is(at + 2, "regclass"))
            || (self.follows(at, "(") && self.follows(at - 1, "nextval currval setval"));
        if let Some(text) = self.tokens.get(at).filter(|_| is_object).and_then(|token| token.string()) {
            let name = name_in(&text, self.dialect);
            let sequence = self.search.find(&self.search.schema.sequences, &name);
            let sequence = sequence.map(|sequence| Dependency::Sequence(sequence.id));
            if let Some(target) = sequence.or_else(|| self.search.relation(&name).map(Dependency::Table)) {
                self.mention(target, at..at + 1, Role::Literal);
            }
        }
        Value::typed("text")
    }

    /// Notes the type that starts here if it is the user's, and gives it as written with the position after it.
    pub(super) fn type_name(&mut self, at: usize, limit: usize) -> (DataType, usize) {
        let (parts, mut end) = self.dotted(at);
        let name = name_of_parts(&parts);
        let is_built_in = self.dialect == Dialect::Postgres
            && name.schema.is_none()
            && self.tokens.get(at).is_some_and(|token| crate::postgres::is_built_in_type(token.text));
        if !is_built_in {
            if let Some(user_type) = self.search.find(&self.search.schema.types, &name) {
                self.mention_object(Dependency::Type(user_type.id), at..end);
            } else if self.dialect == Dialect::Postgres {
                self.relation(at);
            }
        }
        let has_words = self.is(at, "double character char bit time timestamp interval national");
        while end < limit && (self.is(end, "( [") || (has_words && self.is(end, TYPE_WORDS))) {
            end = self.after(end);
        }
        (DataType::new(&self.text[self.span(at..end)]), end)
    }
}
