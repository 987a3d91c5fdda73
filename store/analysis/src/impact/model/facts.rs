//! What can be told of an expression from its text alone.

use crowfoot_schema::{DataType, Dialect, Name, TypeFamily, Volatility};
use crowfoot_sql::phrase::{Phrase, is_among};
use crowfoot_sql::tokens::TokenKind;
use itertools::Itertools;

use super::built_ins::{self, CLOCKS, KEYWORDS, STRICT, SYNTAX, TOTAL, UUIDS, VOLATILE};
use super::{Content, Nulls, Origin, Rows, Told, casts};
use crate::impact::walk::Analyser;

impl Analyser<'_> {
    pub fn type_named(&self, text: &str) -> Told<DataType> {
        let mut known = self.parsed_types.borrow_mut();
        known
            .entry(text.into())
            .or_insert_with(|| crowfoot_sql::parse_type(self.dialect, text).map_err(|it| it.message))
            .clone()
    }

    /// The column of `rows` that the expression is.
    pub fn content_of<'a>(&self, expression: Phrase, rows: &'a Rows) -> Option<&'a Content> {
        rows.columns.get(&expression.column()?)
    }

    /// The column whose every value the expression gives unchanged, through any casts.
    pub fn copied<'a>(&self, expression: Phrase, rows: &'a Rows) -> Option<&'a Content> {
        let Some((operand, to)) = expression.cast() else { return self.content_of(expression, rows) };
        let is_lossless = self.widens(&self.type_of(operand, rows)?, &self.type_named(to).ok()?);
        self.copied(operand, rows).filter(|_| is_lossless)
    }

    /// As [`casts::widens`], and through domains and enums. A domain's checks are another matter.
    pub fn widens(&self, from: &DataType, to: &DataType) -> bool {
        let [from, to] = [from, to].map(|it| casts::underlying(self.schema(), it));
        match [&from, &to].map(|it| casts::labels(self.schema(), it)) {
            [Some(old), Some(new)] => old.iter().all(|label| new.iter().any(|it| it.name == label.name)),
            _ => casts::widens(&from, &to, self.dialect),
        }
    }

    /// Its type, or a narrower one that holds all of its values. A string alone has none.
    pub fn type_of(&self, expression: Phrase, rows: &Rows) -> Option<DataType> {
        let named = |text: &str| Some(DataType::new(text));
        if let Some(content) = self.content_of(expression, rows) {
            return Some(content.data_type.clone())
                .filter(|it| !it.as_str().is_empty() || self.dialect == Dialect::Sqlite);
        }
        if let Some((_, data_type)) = expression.cast() {
            return self.type_named(data_type).ok();
        }
        if expression.bare().is("true false") {
            return named(if self.dialect == Dialect::Postgres { "boolean" } else { "tinyint" });
        }
        if let Some(number) = expression.number() {
            return named(if number.fract() == 0.0 && number.abs() < 2e9 { "integer" } else { "numeric" });
        }
        let (function, arguments) = expression.call().unwrap_or_else(|| (expression.bare().text.into(), Vec::new()));
        match function.as_str() {
            "lower" | "upper" | "trim" | "btrim" => {
                self.type_of(*arguments.first()?, rows).filter(|it| it.family() == TypeFamily::Text)
            }
            "md5" => named("character varying(32)"),
            "uuid" => named("char(36)"),
            _ if is_among(&function, UUIDS) => named("uuid"),
            _ if is_among(&function, CLOCKS) || function == "clock_timestamp" => named("timestamp with time zone"),
            _ => self
                .schema()
                .functions
                .alike(&function)
                .exactly_one()
                .ok()?
                .returns
                .as_deref()
                .and_then(|it| self.type_named(it).ok()),
        }
    }

    pub fn nulls_of(&self, expression: Phrase, rows: &Rows) -> Nulls {
        let expression = expression.bare();
        if let Some(content) = self.content_of(expression, rows) {
            return content.nulls;
        }
        if let Some((operand, _)) = expression.cast() {
            return self.nulls_of(operand, rows);
        }
        let is_value = |part: &Phrase| self.nulls_of(*part, rows) == Nulls::None;
        let is_never_null = match expression.call() {
            _ if expression.is("null") => return Nulls::All,
            Some((name, arguments)) if is_among(&name, "coalesce ifnull") => arguments.iter().any(is_value),
            Some((name, arguments)) if is_among(&name, STRICT) => arguments.iter().all(is_value),
            Some((name, _)) if name == "concat" => self.dialect == Dialect::Postgres,
            Some((name, _)) => {
                [CLOCKS, UUIDS, VOLATILE].iter().any(|list| is_among(&name, list))
                    || self.result_of(&name).is_some_and(|result| self.is_constant(self.phrase(&result)))
            }
            None if self.is_constant(expression) || expression.is(CLOCKS) || expression.is("current_user") => true,
            None => {
                let parts = expression.split("|| + *");
                parts.len() > 1 && parts.iter().all(|part| part.text.len() < 200 && is_value(part))
            }
        };
        if is_never_null { Nulls::None } else { Nulls::Some }
    }

    pub fn is_constant(&self, expression: Phrase) -> bool {
        expression.string().is_some() || expression.number().is_some() || expression.bare().is("true false")
    }

    /// Whether no two rows get the same value.
    pub fn is_distinct(&self, expression: Phrase) -> bool {
        expression.call().is_some_and(|(name, _)| is_among(&name, UUIDS) || name == "nextval")
    }

    /// Whether it gives a value for every row, and never raises an error.
    pub fn is_total(&self, expression: Phrase) -> bool {
        let is_tame = |name: &str| [TOTAL, KEYWORDS, CLOCKS, UUIDS, VOLATILE].iter().any(|list| is_among(name, list));
        let is_plain = |phrase: Phrase| {
            let words = phrase.tokens().collect_vec();
            words.iter().enumerate().all(|(at, word)| match word.text {
                "::" => {
                    at > 0 && words[at - 1].kind == TokenKind::String
                        || words.get(at + 1).is_some_and(|it| it.is_any("text varchar"))
                }
                "/" | "%" => false,
                // A subquery that stands for a value fails if it gives two rows.
                _ if word.is("select") => at > 1 && words[at - 2].is_any("in exists"),
                _ => !word.is("cast"),
            })
        };
        let is_own_and_total = |name: &str| {
            let result = self.result_of(name).unwrap_or_else(|| "/".into());
            is_plain(self.phrase(&result)) && self.phrase(&result).called().all(|name| is_tame(&name))
        };
        let is_users = |name: &str| self.schema().functions.alike(name).next().is_some();
        // Only PostgreSQL and SQL Server raise errors for most of what cannot be computed.
        (is_plain(expression) || self.dialect == Dialect::Sqlite)
            && expression.called().all(|name| if is_users(&name) { is_own_and_total(&name) } else { is_tame(&name) })
    }

    /// Whether every value of the expression is surely a value of the type.
    pub fn fits(&self, expression: Phrase, rows: &Rows, to: &DataType) -> bool {
        let (expression, to) = (expression.bare(), &casts::underlying(self.schema(), to));
        let limit = casts::length_limit(to, self.dialect);
        let is_text = to.family() == TypeFamily::Text;
        if expression.is("null")
            || (is_text && limit.is_none_or(|it| it >= 65_535) && self.copied(expression, rows).is_none())
        {
            return self.is_total(expression);
        }
        if let Some(text) = expression.string() {
            let labels =
                casts::labels(self.schema(), to).map(|labels| labels.iter().map(|it| it.name.to_string()).collect());
            return match labels.or_else(|| casts::listed_labels(to, self.dialect)) {
                _ if to.is_array() => text == "{}",
                Some(labels) => labels.contains(&text),
                None if is_text => limit.is_none_or(|limit| text.chars().count() as i64 <= limit),
                None => match to.family() {
                    TypeFamily::Json => is_among(&text, "{} [] null"),
                    TypeFamily::Boolean => is_among(&text, "t f true false 0 1"),
                    TypeFamily::Date | TypeFamily::Timestamp => text.parse::<jiff::civil::DateTime>().is_ok(),
                    _ => {
                        self.phrase(&text).number().is_some()
                            && self.fits(self.phrase(&text), rows, to)
                            && !text.contains('.')
                    }
                },
            };
        }
        if let Some(number) = expression.number() {
            return match (casts::integer_range(to, self.dialect), casts::digits(to)) {
                (Some((least, most)), _) => (least..=most).contains(&(number.round() as i128)),
                (_, Some((whole, _))) => number.abs().round() < 10_f64.powi(whole as i32),
                _ => matches!(to.family(), TypeFamily::Decimal | TypeFamily::Float),
            };
        }
        if let Some((operand, data_type)) = expression.cast() {
            let Ok(between) = self.type_named(data_type) else { return false };
            let keeps_value = self.is_constant(operand) && between.base() == to.base() && self.fits(operand, rows, to);
            return keeps_value || (self.fits(operand, rows, &between) && self.widens(&between, to));
        }
        match expression.call() {
            Some((name, arguments)) if is_among(&name, "coalesce ifnull") => {
                arguments.iter().all(|&it| self.fits(it, rows, to))
            }
            Some((name, _)) if name == "nextval" => to.family() == TypeFamily::Integer,
            _ => self.type_of(expression, rows).is_some_and(|from| {
                let is_moment = |it: &DataType| matches!(it.family(), TypeFamily::Date | TypeFamily::Timestamp);
                let only_rounds = is_moment(&from)
                    && is_moment(to)
                    && (self.dialect == Dialect::Postgres || from.as_str().ends_with("zone"));
                (only_rounds || self.widens(&from, to)) && self.is_total(expression)
            }),
        }
    }

    /// The old columns that an expression's values may come from.
    pub fn sources_of(&self, expression: Phrase, context: &str, rows: &Rows) -> Vec<Origin> {
        let named = expression.names().unique().collect_vec();
        let relations =
            [expression, self.phrase(context)].into_iter().flat_map(Phrase::tokens).filter_map(|it| it.name()).unique();
        let tables =
            relations.flat_map(|name| self.schema().tables.alike(&name)).map(|table| self.rows(table.id)).collect_vec();
        let takes_all = !context.is_empty() && (expression.has("*") || self.phrase(context).has("select"));
        let columns = [rows]
            .into_iter()
            .chain(&tables)
            .chain(self.named_rows.iter().map(|(_, rows)| rows))
            .flat_map(|rows| &rows.columns);
        let in_context = self.phrase(context).names().filter(|_| takes_all).collect_vec();
        let used = columns.filter(|(name, _)| {
            named.contains(name) || in_context.contains(name) || (takes_all && self.phrase(context).has("*"))
        });
        used.flat_map(|(_, content)| &content.sources).copied().unique().collect()
    }

    /// Whether PostgreSQL must evaluate it anew for each row.
    pub fn is_volatile(&self, expression: Phrase) -> bool {
        let is_built_in =
            |name: &str| is_among(name, UUIDS) || is_among(name, VOLATILE) || is_among(name, "setval currval gen_salt");
        let is_declared =
            |name: &str| self.schema().functions.alike(name).any(|it| it.volatility == Volatility::Volatile);
        expression.called().any(|name| {
            // The planner looks inside a plain SQL function.
            let is_sql = self.schema().functions.alike(&name).all(|it| it.language.as_deref() == Some("sql"));
            let inside = self.result_of(&name).filter(|result| is_sql && !self.phrase(result).has("select from"));
            let is_inlined_away = inside
                .is_some_and(|it| !self.phrase(&it).called().any(|name| is_built_in(&name) || is_declared(&name)));
            is_built_in(&name) || (is_declared(&name) && !is_inlined_away)
        })
    }

    /// The first function in it that PostgreSQL does not take as immutable.
    pub fn mutable_part(&self, expression: Phrase, rows: &Rows) -> Option<String> {
        let is_declared = |name: &str| {
            let is_sql = |it: &crowfoot_schema::Function| {
                it.language.as_deref() == Some("sql") && self.result_of(name).is_some()
            };
            self.schema().functions.alike(name).any(|it| it.volatility != Volatility::Immutable && !is_sql(it))
        };
        let stable = "concat concat_ws to_char to_date format array_to_string unaccent current_setting to_jsonb jsonb_build_object";
        let mut called = expression
            .called()
            .chain(expression.names().filter(|name| is_among(name, "current_date current_timestamp")));
        let is_mutable =
            |name: &str| [CLOCKS, UUIDS, VOLATILE, stable].iter().any(|list| is_among(name, list)) || is_declared(name);
        let by_call = called.find(|name| is_mutable(name)).map(|name| format!("{name}()"));
        let operands = || expression.conjuncts().into_iter().flat_map(|it| it.split("or = <> != < > <= >= || is"));
        by_call
            .or_else(|| operands().find(|&it| self.depends_on_settings(it, rows)).map(|it| it.bare().text.to_owned()))
    }

    /// Whether its value depends on the session's time zone or formats, or on an enum's labels.
    fn depends_on_settings(&self, operand: Phrase, rows: &Rows) -> bool {
        let is_zoned = |it: &DataType| it.base() == "timestamp with time zone";
        let has_zone = |phrase: Phrase| self.type_of(phrase, rows).is_some_and(|it| is_zoned(&it));
        if let Some((value, to)) = operand.cast() {
            let Some((from, to)) = self.type_of(value, rows).zip(self.type_named(to).ok()) else { return false };
            let is_spelled_by_setting = |it: &DataType| {
                matches!(it.family(), TypeFamily::Date | TypeFamily::Timestamp)
                    || casts::labels(self.schema(), it).is_some()
            };
            let is_text = |it: &DataType| it.family() == TypeFamily::Text;
            return is_zoned(&from) != is_zoned(&to)
                || (is_text(&from) && is_spelled_by_setting(&to))
                || (is_spelled_by_setting(&from) && is_text(&to));
        }
        match (operand.call(), &operand.bare().split("+ -")[..]) {
            (Some((name, arguments)), _) if is_among(&name, "to_tsvector age") => arguments.len() == 1,
            (Some((name, arguments)), _)
                if is_among(&name, "date date_trunc date_part extract") && arguments.len() < 3 =>
            {
                arguments.last().is_some_and(|&last| has_zone(last.cut("from").map_or(last, |(_, moment)| moment)))
            }
            (None, &[moment, span]) => has_zone(moment) && span.has("interval"),
            _ => false,
        }
    }

    /// The functions that it calls and that neither the schema nor our lists of built-ins have.
    pub fn strangers(&self, expression: Phrase) -> Vec<Name> {
        let is_known = |name: &Name| {
            self.writes_nothing(name) || self.schema().functions.alike(name).next().is_some() || is_among(name, SYNTAX)
        };
        // A type's sizes and an alias's columns stand in parentheses, too.
        let words = [None].into_iter().chain(expression.tokens().map(Some)).tuple_windows();
        let called = words.filter_map(|(before, word, next)| {
            word?.name().filter(|_| next.is_some_and(|it| it.is("(")) && !before.is_some_and(|it| it.is_any(":: as )")))
        });
        called.filter(|name| !is_known(name)).unique().collect()
    }

    pub fn writes_nothing(&self, function: &str) -> bool {
        built_ins::writes_nothing(function, self.dialect)
    }
}
