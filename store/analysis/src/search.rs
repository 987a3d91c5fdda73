//! Fuzzy search over tables, columns and types.
//!
//! Most columns share their name and type with many others, so each distinct text is matched once
//! and an entry only adds up the scores of its texts.

use std::cmp::Reverse;

use crowfoot_schema::{ColumnId, Name, Schema, TableId, TypeId};
use indexmap::IndexSet;
use nucleo_matcher::pattern::{Atom, AtomKind, CaseMatching, Normalization};
use nucleo_matcher::{Config, Matcher, Utf32Str, Utf32String};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// The words of a query past these are ignored.
const MOST_WORDS: usize = 8;
const WHOLE_NAME_BONUS: u32 = 400;
const SUBSTRING_BONUS: u32 = 200;
const TABLE_BONUS: u32 = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    /// A table or a view.
    Table(TableId),
    Column(TableId, ColumnId),
    Type(TypeId),
}

impl Found {
    pub fn table(self) -> Option<TableId> {
        match self {
            Self::Table(table) | Self::Column(table, _) => Some(table),
            Self::Type(_) => None,
        }
    }

    /// `orders`, `orders.total` or `order_status`.
    pub fn name(self, schema: &Schema) -> String {
        match self {
            Self::Table(table) => schema.short_name(table),
            Self::Column(table, id) => {
                let column = schema.columns_of(table).iter().find(|column| column.id == id);
                format!("{}.{}", schema.short_name(table), column.map_or("", |column| &column.name))
            }
            Self::Type(id) => schema.types.get(id).map(|found| found.name.short(schema.dialect)).unwrap_or_default(),
        }
    }
}

/// The numbers are places in the index's list of texts.
struct Entry {
    found: Found,
    name: usize,
    table_and_type: Option<(usize, usize)>,
}

/// Build it once for a schema, and search it on every keystroke.
pub struct SearchIndex {
    texts: Vec<Utf32String>,
    entries: Vec<Entry>,
}

#[derive(Debug)]
pub struct Matches {
    /// The best first; equals are in the order of their names.
    pub best: Vec<Found>,
    pub total: usize,
}

impl SearchIndex {
    /// A partition is found by its name, but its columns only in its parent.
    pub fn new(schema: &Schema) -> Self {
        let mut texts = IndexSet::<Name, FxBuildHasher>::default();
        let mut place = |text: &str| texts.get_index_of(text).unwrap_or_else(|| texts.insert_full(text.into()).0);
        let mut entries = Vec::new();
        let tables = schema.tables.sorted().into_iter().map(|table| (table.id, table.partition_of.is_some()));
        for (id, is_partition) in tables.chain(schema.views.sorted().into_iter().map(|view| (view.id, false))) {
            let table = place(&schema.short_name(id));
            entries.push(Entry { found: Found::Table(id), name: table, table_and_type: None });
            for column in schema.columns_of(id).iter().filter(|_| !is_partition) {
                let table_and_type = Some((table, place(column.data_type.as_str())));
                entries.push(Entry { found: Found::Column(id, column.id), name: place(&column.name), table_and_type });
            }
        }
        for user_type in schema.types.sorted() {
            let name = place(&user_type.name.short(schema.dialect));
            entries.push(Entry { found: Found::Type(user_type.id), name, table_and_type: None });
        }
        Self { texts: texts.iter().map(|text| text.as_str().into()).collect(), entries }
    }

    /// Every word must match. For a column, the last word matches its name or its type, and the
    /// others may match its table: `orders.total`, `ord tot`, `jsonb`. A blank query finds everything.
    pub fn search(&self, query: &str, most: usize, wanted: impl Fn(Found) -> bool) -> Matches {
        let mut matcher = Matcher::new(Config::DEFAULT);
        let scores_of = |word: Word| self.texts.iter().map(|text| word.score(text.slice(..), &mut matcher)).collect();
        let scores: Vec<Vec<Option<u32>>> = words(query).map(scores_of).collect();
        let Some((last, earlier)) = scores.split_last() else {
            let mut all = self.entries.iter().map(|entry| entry.found).filter(|&found| wanted(found));
            let best: Vec<_> = all.by_ref().take(most).collect();
            return Matches { total: best.len() + all.count(), best };
        };
        let score = |entry: &Entry| match entry.table_and_type {
            None => scores.iter().map(|word| word[entry.name]).chain([Some(TABLE_BONUS)]).sum::<Option<u32>>(),
            Some((table, data_type)) => {
                // Scattered letters would find a long type name in almost any query.
                let by_type = last[data_type].filter(|&score| score > SUBSTRING_BONUS).map(|score| score / 3);
                let own = last[entry.name].max(by_type)?;
                earlier.iter().map(|word| word[entry.name].max(word[table])).chain([Some(own)]).sum()
            }
        };
        let ranked = self.entries.iter().enumerate().filter_map(|(place, entry)| {
            Some((Reverse(score(entry).filter(|_| wanted(entry.found))?), self.texts[entry.name].len(), place))
        });
        let mut ranked: Vec<_> = ranked.collect();
        let total = ranked.len();
        if most < total {
            ranked.select_nth_unstable(most);
            ranked.truncate(most);
        }
        ranked.sort_unstable();
        Matches { best: ranked.iter().map(|&(.., place)| self.entries[place].found).collect(), total }
    }
}

/// The columns that have one of the schema's own types, itself or as an array, by their tables' names.
pub fn columns_of_type(schema: &Schema, id: TypeId) -> Vec<(TableId, ColumnId)> {
    let mut is_it = FxHashMap::default();
    let tables = schema.tables.sorted().into_iter().filter(|table| table.partition_of.is_none());
    let columns = tables.flat_map(|table| table.columns.iter().map(move |column| (table.id, column)));
    let uses = columns.filter(|(_, column)| {
        let find = || schema.user_type(&column.data_type).is_some_and(|found| found.id == id);
        *is_it.entry(column.data_type.as_str()).or_insert_with(find)
    });
    uses.map(|(table, column)| (table, column.id)).collect()
}

/// The places of the candidates that match every word, the best first. A blank query keeps all, in order.
pub fn rank<T: AsRef<str>>(query: &str, candidates: impl IntoIterator<Item = T>) -> Vec<usize> {
    let words: Vec<_> = words(query).collect();
    let (mut matcher, mut buffer) = (Matcher::new(Config::DEFAULT), Vec::new());
    let scored = candidates.into_iter().enumerate().filter_map(|(place, candidate)| {
        let text = Utf32Str::new(candidate.as_ref(), &mut buffer);
        Some((Reverse(words.iter().map(|word| word.score(text, &mut matcher)).sum::<Option<u32>>()?), place))
    });
    let mut scored: Vec<_> = scored.collect();
    scored.sort_unstable();
    scored.into_iter().map(|(_, place)| place).collect()
}

struct Word {
    scattered: Atom,
    whole: Atom,
}

fn words(query: &str) -> impl Iterator<Item = Word> {
    let words = query.split(|letter: char| letter == '.' || letter.is_whitespace()).filter(|word| !word.is_empty());
    words.take(MOST_WORDS).map(|word| {
        let atom = |kind| Atom::new(word, CaseMatching::Ignore, Normalization::Smart, kind, false);
        Word { scattered: atom(AtomKind::Fuzzy), whole: atom(AtomKind::Substring) }
    })
}

impl Word {
    fn score(&self, text: Utf32Str, matcher: &mut Matcher) -> Option<u32> {
        let scattered = self.scattered.score(text, matcher)?;
        let bonus = match self.whole.score(text, matcher) {
            Some(_) if text.len() == self.whole.needle_text().len() => WHOLE_NAME_BONUS,
            Some(_) => SUBSTRING_BONUS,
            None => 0,
        };
        Some(u32::from(scattered).min(SUBSTRING_BONUS) + bonus)
    }
}

#[cfg(test)]
mod tests {
    use crowfoot_schema::{Column, DataType, Table};

    use super::*;

    fn found(query: &str) -> Vec<String> {
        let mut schema = Schema::default();
        for (name, columns) in [
            ("merge_request_diffs", &[("merge_request_id", "bigint"), ("state", "text")][..]),
            ("merge_requests", &[("title", "text"), ("state", "jsonb")]),
            ("Städte", &[("merge_requests", "integer"), ("名前", "text")]),
        ] {
            let columns = columns.iter().map(|(name, data_type)| Column::new(name, DataType::new(data_type))).collect();
            schema.tables.insert(Table { columns, ..Table::new(schema.qualify(name)) });
        }
        SearchIndex::new(&schema).search(query, 3, |_| true).best.iter().map(|found| found.name(&schema)).collect()
    }

    #[test]
    fn an_exact_name_comes_first_and_a_table_before_a_column() {
        assert_eq!(found("merge_requests"), ["merge_requests", "Städte.merge_requests", "merge_request_diffs"]);
        assert_eq!(found("mrq")[..2], ["merge_requests", "merge_request_diffs"]);
    }

    #[test]
    fn a_column_is_found_by_its_table_its_type_and_in_any_script() {
        assert_eq!(found("diffs.state"), ["merge_request_diffs.state"]);
        assert_eq!(found("jsonb"), ["merge_requests.state"]);
        assert_eq!(found("stadte 名"), ["Städte.名前"]);
        assert_eq!(found(" . ")[0], "Städte");
    }

    #[test]
    fn ranking_puts_whole_words_before_scattered_letters() {
        assert_eq!(rank("tab", ["Take a break", "Undo", "New table"]), [2, 0]);
        assert_eq!(rank("", ["b", "a"]), [0, 1]);
    }
}
