//! Compares the statements that define functions and triggers, and other lists of clauses.

use crowfoot_schema::{DataType, Dialect, Name};
use crowfoot_sql::tokens::tokens;
use itertools::Itertools;

use super::{Scope, parse_type};
use crate::text::{around_parentheses, items, pieces, with_depth, words};

const FUNCTION_CLAUSES: &str = "returns language immutable stable volatile strict called security external leakproof not \
                                parallel cost rows support set as window transform";
const IMPLIED_CLAUSES: [&str; 14] = [
    "volatile",
    "called on null input",
    "security invoker",
    "external",
    "parallel unsafe",
    "not leakproof",
    "cost 100",
    "rows 1000",
    "for each statement",
    "not deferrable",
    "initially immediate",
    "not deterministic",
    "contains sql",
    "sql security definer",
];

#[derive(PartialEq)]
struct Parameter {
    /// Its mode, unless that is `IN`, and its name.
    words: Vec<Name>,
    data_type: Option<DataType>,
}

/// What follows the first of these words.
fn after<'a>(text: &'a str, keywords: &str, dialect: Dialect) -> &'a str {
    tokens(text, dialect).find(|token| token.is_any(keywords)).map_or(text, |token| &text[token.end()..])
}

/// What stands before the first of these words outside parentheses, and the rest.
fn split_before<'a>(text: &'a str, keywords: &str, dialect: Dialect) -> (&'a str, &'a str) {
    let found = with_depth(text, dialect).find(|(depth, token)| *depth == 0 && token.is_any(keywords));
    text.split_at(found.map_or(text.len(), |(_, token)| token.start))
}

fn joined(text: &str, dialect: Dialect) -> String {
    words(text, dialect).join(" ")
}

impl Scope<'_> {
    pub fn same_function(&self, old: &str, new: &str) -> bool {
        let dialect = self.dialect();
        let parts = |text| around_parentheses(after(text, "function procedure aggregate", dialect), dialect);
        let Some(((_, old_parameters, old_rest), (_, new_parameters, new_rest))) = parts(old).zip(parts(new)) else {
            return self.same_words(after(old, "create", dialect), after(new, "create", dialect));
        };
        self.same_parameters(old_parameters, new_parameters)
            && match dialect {
                Dialect::Postgres if old_rest.trim_start().starts_with('(') => self.same_settings(old_rest, new_rest),
                Dialect::Postgres => self.same_clauses(old_rest, new_rest),
                Dialect::MySql | Dialect::MariaDb => {
                    mysql_routine(old_rest, dialect) == mysql_routine(new_rest, dialect)
                }
                Dialect::Sqlite | Dialect::SqlServer => self.same_words(old, new),
            }
    }

    /// Whether `CREATE OR REPLACE` can turn the one function into the other.
    pub fn same_signature(&self, old: &str, new: &str) -> bool {
        let dialect = self.dialect();
        let parts = |text| {
            let (_, parameters, rest) = around_parentheses(text, dialect)?;
            let mut clauses = self.clauses(split_before(rest, "return begin", dialect).0);
            clauses.retain(|clause| clause.starts_with("returns"));
            Some((parameters, clauses))
        };
        parts(old)
            .zip(parts(new))
            .is_some_and(|(old, new)| self.same_parameters(old.0, new.0) && same_clause_lists([old.1, new.1]))
    }

    fn same_parameters(&self, old: &str, new: &str) -> bool {
        let dialect = self.dialect();
        let (old, new) = (items(old, dialect), items(new, dialect));
        let read = |text| {
            let (declared, default) = split_before(text, "default =", dialect);
            (parameter(declared, dialect), (!default.is_empty()).then(|| after(default, "default =", dialect)))
        };
        old.len() == new.len()
            && old.into_iter().map(read).zip(new.into_iter().map(read)).all(|((old, before), (new, after))| {
                old == new
                    && before.is_some() == after.is_some()
                    && self.same_optional(before, after, new.data_type.as_ref())
            })
    }

    fn same_clauses(&self, old: &str, new: &str) -> bool {
        let dialect = self.dialect();
        let [(old_clauses, old_body), (new_clauses, new_body)] =
            [old, new].map(|text| split_before(text, "return begin", dialect));
        let statements = |body| {
            let statements = pieces(after(body, "return atomic", dialect), dialect, |token| token.is(";"));
            statements.into_iter().map(|statement| statement.trim_start_matches(';')).collect::<Vec<_>>()
        };
        let (old_body, new_body) = (statements(old_body), statements(new_body));
        let same_statement = |(old, new): (&&str, &&str)| {
            self.same_select(self.schema, old, new, true) || self.same_expression(old, new, None)
        };
        same_clause_lists([self.clauses(old_clauses), self.clauses(new_clauses)])
            && old_body.len() == new_body.len()
            && old_body.iter().zip(&new_body).all(same_statement)
    }

    /// A PostgreSQL function's clauses in one spelling and order, without those that state a default.
    fn clauses(&self, text: &str) -> Vec<String> {
        let dialect = self.dialect();
        let mut follows_not = false;
        let clauses = pieces(text, dialect, |token| {
            !std::mem::replace(&mut follows_not, token.is("not")) && token.is_any(FUNCTION_CLAUSES)
        });
        let spelled = clauses.into_iter().map(|clause| {
            let values = || tokens(clause, dialect).filter(|token| !token.is_any("to = ,"));
            let values =
                || values().map(|token| token.string().or(token.name().map(Into::into)).unwrap_or(token.text.into()));
            match values().next().as_deref() {
                _ if joined(clause, dialect) == "returns null on null input" => "strict".to_owned(),
                Some("returns") => format!("returns {}", result(after(clause, "returns", dialect), dialect)),
                Some("as") => values().join(" ").replace("\r\n", "\n"),
                _ => values().join(" ").to_lowercase(),
            }
        });
        spelled.filter(|clause| !IMPLIED_CLAUSES.contains(&clause.as_str())).sorted().collect()
    }

    pub fn same_trigger(&self, old: &str, new: &str) -> bool {
        let dialect = self.dialect();
        let [old, new] = [old, new].map(|text| after(text, "trigger", dialect));
        if dialect != Dialect::Postgres {
            let bare = |text: &str| joined(text, dialect).trim_start_matches("if not exists ").to_owned();
            return bare(old) == bare(new);
        }
        let read = |text| {
            let (head, call) = split_before(text, "execute", dialect);
            let (head, condition) = split_before(head, "when", dialect);
            let clauses =
                pieces(head, dialect, |token| token.is_any("insert update delete truncate or on for not initially"));
            let clauses = clauses.into_iter().map(|clause| joined(clause, dialect).replace("for row", "for each row"));
            let clauses = clauses.filter(|clause| clause != "or" && !IMPLIED_CLAUSES.contains(&clause.as_str()));
            // The engine keeps every argument as a string.
            let call = words(after(call, "function procedure", dialect), dialect).join(" ").replace('\'', "");
            (
                (clauses.sorted().collect::<Vec<_>>(), call),
                (!condition.is_empty()).then(|| after(condition, "when", dialect)),
            )
        };
        let ((old, old_condition), (new, new_condition)) = (read(old), read(new));
        old == new && self.same_optional(old_condition, new_condition, None)
    }

    /// Compares `AS RANGE (subtype = float8)` and its like: settings in any order.
    pub fn same_settings(&self, old: &str, new: &str) -> bool {
        let dialect = self.dialect();
        let read = |text| {
            let (lead, settings, _) = around_parentheses(text, dialect).unwrap_or((text, "", ""));
            let spell = |setting| {
                let (name, value) = (split_before(setting, "=", dialect).0, after(setting, "=", dialect));
                let value = parse_type(value, dialect).map_or_else(|| value.to_owned(), |own| own.to_string());
                (joined(name, dialect), joined(&value, dialect).replace('\'', ""))
            };
            // The catalog states the name of a range's multirange even where the engine chose it.
            let settings =
                items(settings, dialect).into_iter().map(spell).filter(|(name, _)| name != "multirange_type_name");
            (joined(lead, dialect), settings.sorted().collect::<Vec<_>>())
        };
        read(old) == read(new)
    }

    /// Compares what follows `PARTITION BY`.
    pub fn same_partitioning(&self, old: &str, new: &str) -> bool {
        if !self.dialect().is_mysql_family() {
            return self.same_lists(old, new, &[]);
        }
        // MySQL states each partition's engine, which can only be the table's.
        let read =
            |text| joined(text, self.dialect()).replace(" engine = innodb", "").replace("( maxvalue )", "maxvalue");
        read(old) == read(new)
    }

    /// Compares `USING gist (a WITH =) WHERE (b)`, `RANGE (a)` or `FOR VALUES FROM (1) TO (2)`: equal words
    /// around lists of expressions. `targets` are the types of a list's items, where those are values.
    pub fn same_lists(&self, mut old: &str, mut new: &str, targets: &[DataType]) -> bool {
        let dialect = self.dialect();
        while let Some((before, after)) = around_parentheses(old, dialect).zip(around_parentheses(new, dialect)) {
            let (old_items, new_items) = (items(before.1, dialect), items(after.1, dialect));
            let same_item = |(position, (old, new)): (usize, (&&str, &&str))| {
                let [old, new] = [old, new].map(|item| split_before(item, "with", dialect));
                let target = targets.get(position % targets.len().max(1));
                self.same_words(old.1, new.1) && self.same_expression(old.0, new.0, target)
            };
            let lead = |text| joined(text, dialect).replace("using btree", "");
            if lead(before.0) != lead(after.0)
                || old_items.len() != new_items.len()
                || !old_items.iter().zip(&new_items).enumerate().all(same_item)
            {
                return false;
            }
            (old, new) = (before.2, after.2);
        }
        self.same_words(old, new)
    }
}

/// A function with `OUT` parameters need not say what it returns.
fn same_clause_lists(mut lists: [Vec<String>; 2]) -> bool {
    let is_result = |clause: &String| clause.starts_with("returns");
    if !lists.iter().all(|clauses| clauses.iter().any(is_result)) {
        lists.iter_mut().for_each(|clauses| clauses.retain(|clause| !is_result(clause)));
    }
    lists[0] == lists[1]
}

/// The engine forgets a parameter's length and precision.
fn bare_type(text: &str, dialect: Dialect) -> Option<DataType> {
    let text = split_before(text, "charset collate", dialect).0;
    let data_type = parse_type(text, dialect)?;
    let is_kept = dialect.is_mysql_family() && data_type.family() != crowfoot_schema::TypeFamily::Integer;
    let brackets = if data_type.is_array() { "[]" } else { "" };
    Some(if is_kept { data_type } else { DataType::new(&(data_type.base().replace("bpchar", "character") + brackets)) })
}

fn parameter(text: &str, dialect: Dialect) -> Parameter {
    let typed = tokens(text, dialect)
        .filter(|token| !token.is_any("in out inout variadic"))
        .take(2)
        .find_map(|token| Some((&text[..token.start], Some(bare_type(&text[token.start..], dialect)?))));
    let (lead, data_type) = typed.unwrap_or((text, None));
    Parameter { words: words(lead, dialect).into_iter().filter(|word| word != "in").collect(), data_type }
}

/// What follows `RETURNS`.
fn result(text: &str, dialect: Dialect) -> String {
    let spell = |text| {
        let Parameter { words, data_type } = parameter(text, dialect);
        format!("{} {}", words.join(" "), data_type.unwrap_or_default())
    };
    match around_parentheses(text, dialect) {
        Some((lead, columns, _)) if lead.trim().eq_ignore_ascii_case("table") => {
            format!("table {}", items(columns, dialect).into_iter().map(spell).join(","))
        }
        _ => spell(text),
    }
}

/// The result type, the characteristics in one order, and the body.
fn mysql_routine(text: &str, dialect: Dialect) -> (Option<DataType>, Vec<Name>, Vec<Name>) {
    let (head, body) = split_before(text, "begin return select insert update delete call", dialect);
    let (returned, traits) =
        split_before(head, "language not deterministic contains no reads modifies sql comment", dialect);
    let traits = IMPLIED_CLAUSES.iter().fold(joined(traits, dialect), |traits, implied| traits.replace(implied, ""));
    let traits = traits.replace("language sql", "").split_whitespace().map(Name::from).sorted().collect();
    (bare_type(after(returned, "returns", dialect), dialect), traits, words(body, dialect))
}
