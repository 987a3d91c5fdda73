//! Puts the values of an expression into a column: which of them do not fit, and what becomes of the rest.

use crowfoot_schema::{Column, DataType, Dialect, Label, Table, TypeFamily};
use crowfoot_sql::phrase::{Phrase, is_among};
use crowfoot_sql::quote::literal;
use itertools::Itertools;

use super::{Addition, Content, Frame, Nulls, Rows, casts};
use crate::impact::evidence::{Note, Test};
use crate::impact::walk::Analyser;

pub struct Assignment<'a> {
    pub table: &'a Table,
    pub column: &'a Column,
    pub expression: &'a str,
    /// Picks the rows that get the value. The others keep theirs.
    pub condition: Option<&'a str>,
    /// The expression is only a column's name, and tells nothing of the migration.
    pub is_plain: bool,
}

/// A condition on the value `v`, with PostgreSQL's code and the words for the values that it picks.
type Misfit = (String, &'static str, String);

impl Analyser<'_> {
    /// Notes how the assignment can fail, and gives the column with the new values alone described.
    pub fn assigned(&mut self, rows: &Rows, frame: Frame, assignment: &Assignment) -> Addition {
        let Assignment { column, condition, .. } = *assignment;
        let to = casts::underlying(self.schema(), &column.data_type);
        let mut expression = self.phrase(assignment.expression);
        // The column makes the same cast, and then the rows that fail can be counted.
        if let Some((operand, cast)) = expression.cast()
            && to.family() != TypeFamily::Text
            && !to.is_array()
            && self.dialect == Dialect::Postgres
            && self.type_named(cast).is_ok_and(|cast| cast == column.data_type)
        {
            expression = operand;
        }
        let from = self.type_of(expression, rows);
        let nulls = self.nulls_of(expression, rows);
        if nulls != Nulls::All {
            self.require_fit(rows, frame, &Assignment { expression: expression.text, ..*assignment }, from.as_ref());
        }
        let is_lossless = from.as_ref().is_some_and(|from| self.widens(from, &to));
        // These conversions fail rather than change a value.
        let is_whole_number = |it: &DataType| it.family() == TypeFamily::Integer;
        let is_exact = casts::labels(self.schema(), &to).is_some()
            || (is_whole_number(&to) && from.as_ref().is_some_and(is_whole_number) && self.is_strict(assignment.table));
        let copied = self.copied(expression, rows).filter(|_| is_lossless || is_exact);
        let content = Content {
            nulls,
            is_distinct: self.is_distinct(expression) || copied.is_some_and(|it| it.is_distinct),
            sources: self.sources_of(expression, frame.with, rows),
            keeps: copied.map(|it| it.keeps.clone()).unwrap_or_default(),
            copy_of: copied.and_then(|it| it.copy_of),
            ..Content::of_type(column.data_type.clone())
        };
        let operand =
            if expression.column().is_some() { expression.text.to_owned() } else { format!("({})", expression.text) };
        let (name, value) = (self.key(&column.name), self.converted(&operand, &to, is_lossless));
        let value = match condition {
            Some(condition) => format!(
                "CASE WHEN {condition} THEN {value} ELSE {}.{} END",
                self.quoted(frame.alias),
                self.quoted(&name)
            ),
            None => value,
        };
        Addition { name, expression: Ok(value), content }
    }

    fn require_fit(&mut self, rows: &Rows, frame: Frame, assignment: &Assignment, from: Option<&DataType>) {
        let Assignment { table, column, expression, condition, is_plain } = *assignment;
        let (phrase, to) = (self.phrase(expression), casts::underlying(self.schema(), &column.data_type));
        let subject = self.column_words(table, column);
        let values = format!(
            "SELECT 1 FROM ({}{}) AS given WHERE",
            self.selecting(frame, &format!("{expression} AS v"), condition),
            self.fence()
        );
        let fits = self.fits(phrase, rows, &to);
        let misfit = self.misfit(table, &to, from).filter(|_| !fits);
        let is_evaluated =
            self.dialect == Dialect::Postgres || (!self.is_total(phrase) && self.dialect != Dialect::Sqlite);
        if misfit.is_some() || (!fits && is_evaluated) {
            // No length is negative, but the engine must compute each value to learn that.
            let computed =
                if self.dialect == Dialect::Postgres { format!("CAST(CAST(v AS {to}) AS text)") } else { "v".into() };
            let (picked, sqlstate, words) =
                misfit.unwrap_or_else(|| ("1 = 0".into(), "22000", "that cannot be computed or converted".into()));
            let name = format!("values for {subject} {words}");
            let sql = format!("{values} CASE WHEN {picked} THEN true ELSE length({computed}) < 0 END");
            let holds_expression = !is_plain || sqlstate == "22P02";
            let test = self.probe(&name, &sql, &[("_rows", rows)], holds_expression);
            let note = Note::failure(sqlstate, format!("{subject} refuses values {words}")).at(table.id, column.id);
            self.report(note.when(test).safer("Correct those values first, or choose a type that holds them."));
        }
        let is_same_domain = from == Some(&column.data_type) && self.content_of(phrase, rows).is_some();
        let checks =
            casts::domains(self.schema(), &column.data_type).into_iter().flat_map(|domain| domain.checks.clone());
        for check in checks.filter(|_| !is_same_domain).collect_vec() {
            let sql =
                format!("{values} NOT ({})", self.domain_check_on(&check.expression, &format!("CAST(v AS {to})")));
            let test = self.finds(&format!("values for {subject} that break {}", check.name), &sql, &[("_rows", rows)]);
            let message =
                format!("{subject} refuses values that break check {} of domain {}", check.name, column.data_type);
            self.report(
                Note::failure("23514", message).at(table.id, column.id).when(test).safer("Correct those values first."),
            );
        }
    }

    pub fn domain_check_on(&self, check: &str, value: &str) -> String {
        self.phrase(check).rewritten(|words| words[0].is("value").then(|| (1, value.to_owned())))
    }

    pub fn is_strict(&self, table: &Table) -> bool {
        match self.dialect {
            Dialect::Sqlite => table.options.contains_key("strict"),
            dialect if dialect.is_mysql_family() => {
                let is_strict = |mode: &String| {
                    ["strict", "traditional", "@", "default"].iter().any(|it| mode.to_lowercase().contains(it))
                };
                self.interpreter.setting("sql_mode").is_none_or(|modes| modes.iter().any(is_strict))
                    && !self.ignores_errors()
            }
            _ => true,
        }
    }

    /// The values that the type refuses, where a condition can pick them.
    fn misfit(&self, table: &Table, to: &DataType, from: Option<&DataType>) -> Option<Misfit> {
        let dialect = Some(self.dialect).filter(|_| self.is_strict(table))?;
        let is_postgres = dialect == Dialect::Postgres;
        let family = from.map(|from| casts::underlying(self.schema(), from).family());
        let is_number = matches!(family, Some(TypeFamily::Integer | TypeFamily::Decimal | TypeFamily::Float))
            && from?.base() != "money";
        let text = if is_postgres { "CAST(v AS text)" } else { "v" };
        let invalid = |condition: String| Some((condition, "22P02", format!("that are no {}", to.abbreviated())));
        let beyond =
            |condition: String| Some((condition, "22003", format!("beyond the range of {}", to.abbreviated())));
        if dialect == Dialect::Sqlite {
            let stored = if to.family() == TypeFamily::Float {
                "real"
            } else if to.base() == "int" {
                "integer"
            } else {
                &to.base()
            };
            return invalid(format!(
                "typeof({}) NOT IN ('null', {})",
                self.converted("v", to, false),
                literal(stored, dialect)
            ))
            .filter(|_| stored != "any");
        }
        let labels =
            casts::labels(self.schema(), to).map(|labels| labels.iter().map(|it| it.name.to_string()).collect());
        if let Some(labels) = labels
            .or_else(|| casts::listed_labels(to, dialect))
            .filter(|_| to.base() != "set" && (is_postgres || !is_number))
        {
            let list = labels.iter().map(|label| literal(label, dialect)).join(", ");
            let picked = if to.is_array() {
                format!("NOT CAST(v AS text[]) <@ ARRAY[{list}]")
            } else {
                format!("{text} NOT IN ({list})")
            };
            return Some((picked, "22P02", "that are not among its labels".into()));
        }
        if let Some(limit) = casts::length_limit(&casts::element(to), dialect) {
            let length = match to.family() {
                _ if to.is_array() => {
                    return Some((
                        format!("CAST(v AS text[]) <> CAST(CAST(v AS {to}) AS text[])"),
                        "22001",
                        format!("longer than {limit} characters"),
                    ));
                }
                TypeFamily::Text if !to.sizes().is_empty() => format!("char_length(rtrim({text}))"),
                _ => "length(v)".into(),
            };
            return Some((format!("{length} > {limit}"), "22001", format!("longer than {limit} characters")));
        }
        let not_a_number = "v NOT REGEXP '^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$'";
        let outside = match (casts::integer_range(to, dialect), casts::digits(to)) {
            (Some((least, most)), _) => Some(format!("round(v) NOT BETWEEN {least} AND {most}")),
            (_, Some((whole, scale))) if is_postgres => {
                Some(format!("abs(round(CAST(v AS numeric), {scale})) >= 1e{whole}"))
            }
            (_, Some((whole, scale))) => {
                let negative = if to.base().contains("unsigned") { " OR v < 0" } else { "" };
                Some(format!("abs(round(v, {scale})) >= 1e{whole}{negative}"))
            }
            _ => None,
        };
        match (to.family(), outside) {
            (_, Some(outside)) if is_number => beyond(outside),
            (TypeFamily::Integer, _) if is_postgres && family == Some(TypeFamily::Text) => invalid("v !~ '^[[:space:]]*[-+]?[0-9]+[[:space:]]*$'".into()),
            _ if is_postgres => None,
            (_, Some(outside)) => invalid(format!("{not_a_number} OR {outside}")),
            (TypeFamily::Float, _) if !is_number => invalid(not_a_number.into()),
            (TypeFamily::Json, _) => invalid("NOT json_valid(v)".into()),
            (TypeFamily::Timestamp, _) if to.base() == "timestamp" => {
                invalid("v IS NOT NULL AND (CAST(v AS datetime) BETWEEN '1970-01-01 00:00:01' AND '2038-01-19 03:14:07') IS NOT TRUE".into())
            }
            (TypeFamily::Date | TypeFamily::Timestamp | TypeFamily::Time, _) => invalid(format!("v IS NOT NULL AND {} IS NULL", self.converted("v", to, false))),
            // Nothing tells which values these take, and the gate refuses the word.
            (TypeFamily::Other | TypeFamily::Uuid, _) => invalid(format!("{}(v)", self.quoted(&format!("is {}", to.base())))),
            _ => None,
        }
    }

    /// The value as a column of this type stores it.
    pub fn converted(&self, value: &str, to: &DataType, is_lossless: bool) -> String {
        let cast = |to: &str| format!("CAST({value} AS {to})");
        match self.dialect {
            Dialect::Postgres if to.as_str().is_empty() => value.into(),
            Dialect::Postgres => cast(to.as_str()),
            Dialect::Sqlite => match casts::affinity(to) {
                TypeFamily::Binary => value.into(),
                TypeFamily::Text => {
                    format!("CASE WHEN typeof({value}) = 'blob' THEN {value} ELSE {} END", cast("text"))
                }
                _ if is_lossless => value.into(),
                affinity => {
                    let number = cast(if affinity == TypeFamily::Float { "real" } else { "numeric" });
                    format!("CASE WHEN {number} = {value} THEN {number} ELSE {value} END")
                }
            },
            _ if is_lossless => value.into(),
            dialect => match (to.family(), casts::integer_range(to, dialect), casts::length_limit(to, dialect)) {
                (_, Some((least, most)), _) => format!("least(greatest({}, {least}), {most})", cast("decimal(65,0)")),
                (TypeFamily::Text, _, Some(limit)) if to.base() == "char" => format!("rtrim(left({value}, {limit}))"),
                (_, _, Some(limit)) => format!("left({value}, {limit})"),
                (TypeFamily::Decimal, ..) => cast(&format!("decimal({})", to.sizes().iter().join(","))),
                (TypeFamily::Float, ..) => cast(if to.base().starts_with("float") { "float" } else { "double" }),
                (TypeFamily::Date, ..) => cast("date"),
                (TypeFamily::Time, ..) => {
                    cast(&format!("time({})", to.sizes().first().unwrap_or(&0))).replace("time(0)", "time")
                }
                (TypeFamily::Timestamp, ..) => cast(&format!("datetime({})", to.sizes().first().unwrap_or(&0))),
                _ => match casts::listed_labels(to, dialect).filter(|_| to.base() == "enum") {
                    Some(_) => format!("CASE WHEN {value} NOT IN ({}) THEN '' ELSE {value} END", to.arguments()),
                    None => value.into(),
                },
            },
        }
    }

    /// An enum's value as text, with the names that its labels have now.
    pub fn relabelled(&self, value: &str, old: &[Label], new: &[Label]) -> String {
        let renamed =
            old.iter().filter_map(|old| Some((old, new.iter().find(|it| it.id == old.id && it.name != old.name)?)));
        let quoted = |label: &Label| literal(&label.name, self.dialect);
        let cases = renamed.map(|(old, new)| format!(" WHEN {} THEN {}", quoted(old), quoted(new))).join("");
        let text = format!("CAST({value} AS text)");
        if cases.is_empty() { text } else { format!("CASE {text}{cases} ELSE {text} END") }
    }

    /// What a row gets where nothing is said of the column, unless the engine numbers it.
    pub fn default_of(&self, column: &Column) -> Option<String> {
        let of_domain =
            || casts::domains(self.schema(), &column.data_type).into_iter().find_map(|it| it.default.clone());
        column.default.clone().or_else(of_domain)
    }

    pub fn is_numbered(&self, table: &Table, column: &Column) -> bool {
        let is_row_id = self.dialect == Dialect::Sqlite
            && column.data_type.base() == "integer"
            && table.primary_key() == [column.id];
        let default = self.phrase(column.default.as_deref().unwrap_or_default());
        column.identity.is_some() || is_row_id || default.call().is_some_and(|(name, _)| name == "nextval")
    }

    /// Reports a constant that no row can take, which the engine refuses even for an empty table.
    pub fn require_valid_constant(&mut self, table: &Table, column: &Column, value: Phrase) {
        let to = casts::underlying(self.schema(), &column.data_type);
        let Some(text) = value.string().filter(|_| self.dialect == Dialect::Postgres && !to.is_array()) else { return };
        let is_invalid = match (casts::labels(self.schema(), &to), to.family()) {
            (Some(labels), _) => labels.iter().all(|label| label.name != text),
            (_, TypeFamily::Integer) => text.trim().parse::<i128>().is_err() && !text.contains(['_', 'x']),
            (_, TypeFamily::Boolean) => !is_among(text.trim(), "t f true false y n yes no on off 0 1"),
            (_, TypeFamily::Uuid) => text.chars().filter(char::is_ascii_hexdigit).count() != 32,
            (_, TypeFamily::Date | TypeFamily::Timestamp) => text.is_empty() || is_impossible_day(&text),
            (_, TypeFamily::Json | TypeFamily::Decimal) => text.is_empty(),
            _ => false,
        };
        let message = format!("{} is {to}, and {} is no such value", self.column_words(table, column), value.text);
        self.report(Note::failure("22P02", message).at(table.id, column.id).when(if is_invalid {
            Test::Always
        } else {
            Test::Never
        }));
    }
}

/// Whether it starts like `2024-02-30`, with a day that no calendar has.
fn is_impossible_day(text: &str) -> bool {
    let has_shape = |day: &&str| {
        day.bytes().enumerate().all(|(at, byte)| if at == 4 || at == 7 { byte == b'-' } else { byte.is_ascii_digit() })
    };
    text.get(..10).filter(has_shape).is_some_and(|day| day.parse::<jiff::civil::Date>().is_err())
}
