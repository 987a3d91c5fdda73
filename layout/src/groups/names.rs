//! The words in tables' names, and a readable name for a group of them.

use std::collections::{BTreeMap, BTreeSet};

use heck::ToSnakeCase;
use itertools::Itertools;

/// A table, as grouping sees it.
pub(super) struct Named {
    /// Unless it is the default one.
    pub namespace: Option<String>,
    /// As written, in lower case.
    pub words: Vec<String>,
    /// The same without plural endings.
    pub stems: Vec<String>,
}

impl Named {
    pub fn new(namespace: Option<&str>, name: &str) -> Self {
        let snake = name.to_snake_case();
        // A single letter in front is a marker, such as `p_` for partitioned, and says nothing of the subject.
        let mut words = snake.split('_').skip_while(|word| word.len() < 2).map(str::to_owned).collect_vec();
        if words.is_empty() {
            words.push(name.to_owned());
        }
        Self { namespace: namespace.map(str::to_owned), stems: words.iter().map(|word| stem(word)).collect(), words }
    }
}

fn stem(word: &str) -> String {
    match word.strip_suffix("ies") {
        Some(root) => format!("{root}y"),
        None => word.trim_end_matches('s').trim_end_matches('e').to_owned(),
    }
}

/// Drops a first word that nearly all the tables have, such as `wp_` or `tbl_`.
pub(super) fn drop_common_prefix(tables: &mut [Named]) {
    let counts = tables.iter().map(|table| table.stems[0].clone()).counts();
    let Some((common, _)) = counts.iter().find(|(_, count)| *count * 10 > tables.len() * 7) else { return };
    for table in tables.iter_mut().filter(|table| table.stems.len() > 1 && table.stems[0] == *common) {
        table.stems.remove(0);
        table.words.remove(0);
    }
}

/// A name that is not taken yet. `members` come most central first.
pub(super) fn name_for(members: &[&Named], taken: &mut BTreeSet<String>) -> String {
    let mut topics = topics(members).into_iter().map(|words| sentence(&words)).unique();
    let first = topics.next().unwrap_or_default();
    let paired = topics.take(3).map(|second| match second.starts_with(&first) {
        true => second,
        false => format!("{first}, {}", second.to_lowercase()),
    });
    let numbered = (2..).map(|number| format!("{first} {number}"));
    let name = [first.clone()].into_iter().chain(paired).chain(numbered).find(|name| !taken.contains(name));
    taken.extend(name.clone());
    name.unwrap_or(first)
}

/// The shared namespace, the beginnings that many names share, and then the central tables' names.
fn topics(members: &[&Named]) -> Vec<Vec<String>> {
    const LONGEST: usize = 3;
    let mut sharers: BTreeMap<&[String], Vec<&Named>> = BTreeMap::new();
    for &member in members {
        for length in 1..=member.stems.len().min(LONGEST) {
            sharers.entry(&member.stems[..length]).or_default().push(member);
        }
    }
    // A longer beginning says more, and wins if it covers nearly as many.
    let common = sharers.iter().filter(|(_, sharers)| sharers.len() > 1 && sharers.len() * 4 >= members.len());
    let ranked = common.sorted_by_key(|(stems, sharers)| std::cmp::Reverse(sharers.len() * (3 + stems.len())));
    let beginnings = ranked.filter_map(|(stems, sharers)| {
        Some(sharers.iter().min_by_key(|table| table.words.len())?.words[..stems.len()].to_vec())
    });
    let namespace = members.iter().map(|member| &member.namespace).all_equal_value().ok().cloned().flatten();
    let namespace = namespace.map(|name| Named::new(None, &name).words);
    namespace.into_iter().chain(beginnings).chain(members.iter().take(4).map(|member| member.words.clone())).collect()
}

fn sentence(words: &[String]) -> String {
    let is_acronym =
        |word: &str| word.is_ascii() && (word.len() == 2 || !word.contains(['a', 'e', 'i', 'o', 'u', 'y']));
    let mut text = words.join(" ");
    let capitals = if is_acronym(&words[0]) { words[0].len() } else { text.chars().next().map_or(0, char::len_utf8) };
    text.replace_range(..capitals, &text[..capitals].to_uppercase());
    text
}
