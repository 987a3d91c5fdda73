//! What is left of a `GRANT` after a `REVOKE`. The model keeps both without an order, and writes revocations first.

use crowfoot_schema::{Dialect, Name};
use itertools::Itertools;

use crate::tokens::{Token, tokens};

/// The parts of either statement.
struct Privileges<'a> {
    /// Each in capitals, with its columns if it has any.
    privileges: Vec<String>,
    object: &'a str,
    /// Each by name and as written.
    roles: Vec<(Name, &'a str)>,
    /// `WITH GRANT OPTION`, or `GRANT OPTION FOR`.
    names_option: bool,
}

/// The grants that take the place of `grant`; `None` if it is untouched. Both are on an object of one name.
pub(crate) fn remaining_grants(grant: &str, revoke: &str) -> Option<Vec<String>> {
    let (given, taken) = (Privileges::of(grant, "grant")?, Privileges::of(revoke, "revoke")?);
    let (losers, others): (Vec<_>, Vec<_>) =
        given.roles.iter().partition(|(role, _)| taken.roles.iter().any(|(other, _)| other == role));
    // To lose a privilege on a table is to lose it on each column.
    let is_taken = |own: &&String| taken.privileges.iter().any(|it| it == *own || own.starts_with(&format!("{it} (")));
    let (lost, kept): (Vec<_>, Vec<_>) = given.privileges.iter().partition(is_taken);
    if losers.is_empty() || lost.is_empty() || arguments(given.object) != arguments(taken.object) {
        return None;
    }
    let without_option = if taken.names_option { lost } else { Vec::new() };
    let grants = [
        (given.privileges.iter().collect(), &others, given.names_option),
        (kept, &losers, given.names_option),
        (without_option, &losers, false),
    ];
    let grants = grants.into_iter().filter(|(privileges, roles, _)| !privileges.is_empty() && !roles.is_empty());
    let written = grants.map(|(privileges, roles, has_option)| {
        let (privileges, roles) = (privileges.iter().join(", "), roles.iter().map(|(_, written)| written).join(", "));
        format!(
            "GRANT {privileges} ON {} TO {roles}{}",
            given.object,
            if has_option { " WITH GRANT OPTION" } else { "" }
        )
    });
    Some(written.collect())
}

/// What tells one overload of a function from another.
fn arguments(object: &str) -> Vec<Name> {
    tokens(object, Dialect::Postgres).skip_while(|word| !word.is("(")).filter_map(|word| word.name()).collect()
}

impl<'a> Privileges<'a> {
    fn of(text: &'a str, verb: &str) -> Option<Self> {
        let words = tokens(text, Dialect::Postgres).collect_vec();
        words.first().filter(|first| first.is(verb))?;
        let find = |list| words.iter().position(|word| word.is_any(list));
        let (on, to) = (find("on")?, find("to from")?);
        let start = find("for").map_or(1, |at| at + 1);
        let written = |words: &[Token]| Some(&text[words.first()?.start..words.last()?.end()]);
        let mut depth = 0;
        let items = words.get(start..on)?.split(|word| {
            depth += i32::from(word.is("(")) - i32::from(word.is(")"));
            depth == 0 && word.is(",")
        });
        let mut privileges = Vec::new();
        for item in items {
            let columns = item.iter().position(|word| word.is("(")).and_then(|at| written(&item[at..]));
            let kinds = match (item.first()?.is("all"), words.get(on + 1)?.text.to_lowercase().as_str()) {
                (false, _) => item.first()?.text.to_uppercase(),
                (true, "table") if columns.is_some() => "SELECT INSERT UPDATE REFERENCES".into(),
                (true, "table") => "SELECT INSERT UPDATE DELETE TRUNCATE REFERENCES TRIGGER".into(),
                (true, "sequence") => "USAGE SELECT UPDATE".into(),
                (true, "schema") => "USAGE CREATE".into(),
                (true, "type" | "domain") => "USAGE".into(),
                (true, _) => "EXECUTE".into(),
            };
            privileges.extend(kinds.split(' ').map(|kind| [kind].into_iter().chain(columns).join(" ")));
        }
        let roles = words[to + 1..].iter().take_while(|word| !word.is_any("with granted cascade restrict"));
        Some(Self {
            privileges,
            object: written(words.get(on + 1..to)?)?,
            roles: roles.filter(|word| !word.is("group")).filter_map(|word| Some((word.name()?, word.text))).collect(),
            names_option: start > 1 || find("with").is_some(),
        })
    }
}
