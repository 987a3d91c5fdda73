//! Answers "who has this name?" and "who refers to this?" without a walk over the schema each time.
//!
//! The first question on a topic lists the whole schema's answers, unsorted, which is all that one
//! statement needs. Later changes are found by comparing the schema with the one last seen.
//! Entries are only ever added, so an answer may hold too much: callers check each holder. That is
//! also why a rollback needs no care here, and why one edit can leave its lists to the next.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::Mutex;

use crowfoot_schema::*;
use itertools::Itertools;
use rustc_hash::FxHasher;

use super::inheritance::parents;

/// Sorting the list costs about as much as scanning it this often.
const SCANS_BEFORE_SORTING: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Holder {
    /// A table or a view.
    Relation(TableId),
    Type(TypeId),
    Sequence(SequenceId),
    Function(FunctionId),
    Trigger(TriggerId),
    Attachment(AttachmentId),
}

#[derive(Clone, Copy, Hash)]
pub(super) enum Question<'a> {
    /// An index, a key or an identity's sequence: all of them are relations to PostgreSQL.
    IndexNamed(Option<&'a str>, Caseless<'a>),
    ConstraintNamed(Option<&'a str>, Caseless<'a>),
    ChildOf(TableId),
    ForeignKeyTo(TableId),
    /// Triggers, attachments and owned sequences.
    BelongsTo(TableId),
    /// Through a list of dependencies. A column is asked for by its table.
    DependsOn(Dependency),
    /// In a type or an expression of a table or a user type.
    Spells(Caseless<'a>),
}

#[derive(Clone, Copy)]
pub(super) struct Caseless<'a>(pub &'a str);

impl Hash for Caseless<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Setting one bit of each byte folds ASCII letters, eight at a time.
        for chunk in self.0.as_bytes().chunks(8) {
            state.write_u64(chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)) | 0x2020_2020_2020_2020);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Topic {
    Names,
    Children,
    Links,
    Words,
}

#[derive(Clone, Default)]
pub(super) struct Lookup([RefCell<TopicIndex>; 4]);

#[derive(Clone, Default)]
struct TopicIndex {
    scans: usize,
    seen: Option<Schema>,
    first: Vec<(u64, Holder)>,
    later: BTreeSet<(u64, Holder)>,
}

impl<'a> Question<'a> {
    pub fn spelling(name: &'a str) -> Self {
        Self::Spells(Caseless(words(name).max_by_key(|word| word.len()).unwrap_or_default()))
    }

    fn topic(self) -> Topic {
        match self {
            Self::IndexNamed(..) | Self::ConstraintNamed(..) => Topic::Names,
            Self::ChildOf(_) => Topic::Children,
            Self::Spells(_) => Topic::Words,
            _ => Topic::Links,
        }
    }

    fn key(self) -> u64 {
        let mut hasher = FxHasher::default();
        self.hash(&mut hasher);
        hasher.finish()
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '_')
}

/// The lists of the latest edit. They only save time: any lookup is right for any schema.
static LEFT_BEHIND: Mutex<Option<Lookup>> = Mutex::new(None);

impl Lookup {
    /// Takes up the lists that were left behind, if they are of a version of this schema.
    pub fn resume(schema: &Schema) -> Self {
        let lookup = LEFT_BEHIND.lock().ok().and_then(|mut left| left.take()).unwrap_or_default();
        let is_kin = |seen: &Schema| seen.tables.iter().take(8).any(|table| schema.tables.contains(table.id));
        Self(
            lookup.0.map(|index| {
                Some(index).filter(|it| it.borrow().seen.as_ref().is_some_and(is_kin)).unwrap_or_default()
            }),
        )
    }

    pub fn leave_behind(self) {
        if let Ok(mut left) = LEFT_BEHIND.lock() {
            *left = Some(self);
        }
    }

    pub fn holders(&self, schema: &Schema, question: Question) -> Vec<Holder> {
        let (topic, key) = (question.topic(), question.key());
        let TopicIndex { scans, seen, first, later } = &mut *self.0[topic as usize].borrow_mut();
        match seen.replace(schema.clone()) {
            None => visit(topic, None, schema, &mut |holder, answers| first.push((answers.key(), holder))),
            Some(seen) => visit(topic, Some(&seen), schema, &mut |holder, it| later.extend([(it.key(), holder)])),
        }
        *scans += 1;
        if *scans == SCANS_BEFORE_SORTING {
            first.sort_unstable_by_key(|&(key, _)| key);
        }
        let first = match *scans >= SCANS_BEFORE_SORTING {
            true => &first[first.partition_point(|it| it.0 < key)..first.partition_point(|it| it.0 <= key)],
            false => first,
        };
        let sorted = later.range((key, Holder::Relation(TableId(0)))..).take_while(|(other, _)| *other == key);
        let entries = sorted.chain(first.iter().filter(|(other, _)| *other == key));
        entries.map(|&(_, holder)| holder).sorted_unstable().dedup().collect()
    }
}

type Note<'a> = &'a mut dyn FnMut(Holder, Question);

/// Notes each question that an object answers, for the objects that are not the same in `seen`.
fn visit(topic: Topic, seen: Option<&Schema>, schema: &Schema, note: Note) {
    fn fresh<T: Object>(seen: Option<&Objects<T>>, objects: &Objects<T>, mut visit: impl FnMut(&T)) {
        match seen {
            Some(seen) => seen.changes(objects).iter().flat_map(|change| &change.after).for_each(|it| visit(it)),
            None => objects.iter().for_each(|object| visit(object)),
        }
    }
    fresh(seen.map(|seen| &seen.tables), &schema.tables, |table| match topic {
        Topic::Names => table_names(table, note),
        Topic::Children => parents(table).for_each(|it| note(Holder::Relation(table.id), Question::ChildOf(it))),
        Topic::Links => {
            table.relations().for_each(|(_, key)| note(Holder::Relation(table.id), Question::ForeignKeyTo(key.parent)));
        }
        Topic::Words => spelled_in(Holder::Relation(table.id), table_texts(table), note),
    });
    fresh(seen.map(|seen| &seen.views), &schema.views, |view| match topic {
        Topic::Names => index_names(view.id, &view.name, view.indexes.iter().map(|index| &index.name), note),
        Topic::Children => {}
        Topic::Links => links(Holder::Relation(view.id), None, &view.depends_on, note),
        Topic::Words => spelled_in(Holder::Relation(view.id), view.indexes.iter().flat_map(index_texts), note),
    });
    if topic == Topic::Words {
        fresh(seen.map(|seen| &seen.types), &schema.types, |it| spelled_in(Holder::Type(it.id), type_texts(it), note));
    } else if topic == Topic::Links {
        fresh(seen.map(|seen| &seen.sequences), &schema.sequences, |it| {
            links(Holder::Sequence(it.id), it.owned_by.map(|(table, _)| table), &[], note);
        });
        fresh(seen.map(|seen| &seen.functions), &schema.functions, |it| {
            links(Holder::Function(it.id), None, &it.depends_on, note);
        });
        fresh(seen.map(|seen| &seen.triggers), &schema.triggers, |it| {
            links(Holder::Trigger(it.id), Some(it.table), &it.depends_on, note);
        });
        fresh(seen.map(|seen| &seen.attachments), &schema.attachments, |it| {
            links(Holder::Attachment(it.id), it.table, &it.depends_on, note);
        });
    }
}

fn index_names<'a>(id: TableId, table: &QualifiedName, names: impl Iterator<Item = &'a Name>, note: Note) {
    names.for_each(|name| note(Holder::Relation(id), Question::IndexNamed(table.schema.as_deref(), Caseless(name))));
}

fn table_names(table: &Table, note: Note) {
    index_names(table.id, &table.name, super::find::relation_names(table), note);
    let constraints = table.constraints.iter().filter_map(|constraint| constraint.name.as_deref());
    for name in constraints.chain(super::find::default_names(table)) {
        note(Holder::Relation(table.id), Question::ConstraintNamed(table.name.schema.as_deref(), Caseless(name)));
    }
}

fn links(holder: Holder, table: Option<TableId>, dependencies: &[Dependency], note: Note) {
    let whole = dependencies.iter().map(|&dependency| dependency.table().map_or(dependency, Dependency::Table));
    let questions = table.map(Question::BelongsTo).into_iter().chain(whole.map(Question::DependsOn));
    questions.for_each(|question| note(holder, question));
}

fn spelled_in<'a>(holder: Holder, texts: impl IntoIterator<Item = &'a str>, note: Note) {
    texts.into_iter().flat_map(words).for_each(|word| note(holder, Question::Spells(Caseless(word))));
}

fn table_texts(table: &Table) -> impl Iterator<Item = &str> {
    let columns = table.columns.iter().flat_map(|column| {
        let generated = column.generated.as_ref().map(|generated| generated.expression.as_str());
        [Some(column.data_type.as_str()), column.default.as_deref(), generated].into_iter().flatten()
    });
    let checks = table.constraints.iter().filter_map(|constraint| match &constraint.kind {
        ConstraintKind::Check(check) | ConstraintKind::Exclusion(check) => Some(check.expression.as_str()),
        _ => None,
    });
    columns.chain(checks).chain(table.indexes.iter().flat_map(index_texts)).chain(table.partition_by.as_deref())
}

fn index_texts(index: &Index) -> impl Iterator<Item = &str> {
    let expressions = index.parts.iter().filter_map(|part| match &part.target {
        IndexTarget::Expression(expression) => Some(expression.as_str()),
        IndexTarget::Column(_) => None,
    });
    expressions.chain(index.predicate.as_deref())
}

fn type_texts(user_type: &UserType) -> Vec<&str> {
    match &user_type.kind {
        TypeKind::Domain(domain) => {
            let checks = domain.checks.iter().map(|check| check.expression.as_str());
            checks.chain([domain.base.as_str()]).chain(domain.default.as_deref()).collect()
        }
        TypeKind::Composite(attributes) => attributes.iter().map(|column| column.data_type.as_str()).collect(),
        TypeKind::Enum(_) | TypeKind::Other(_) => Vec::new(),
    }
}
