//! Pairs the items of two lists by one rule after another, each in linear time.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Rename;
use crate::*;

/// A schema, if the thing has one, and a name.
type Path<'a> = (Option<&'a str>, &'a str);

pub(super) trait Named: Identified {
    /// An enum's labels are data, whose case counts on every engine.
    const FOLDS_CASE: bool = true;

    fn path(&self) -> Path<'_>;

    fn former_paths(&self) -> Vec<Path<'_>> {
        Vec::new()
    }

    fn spoken(&self, dialect: Dialect) -> String {
        let (schema, name) = self.path();
        QualifiedName::new(schema, name).short(dialect)
    }
}

fn qualified(name: &QualifiedName) -> Path<'_> {
    (name.schema.as_deref(), &name.name)
}

fn bare(name: &Name) -> Path<'_> {
    (None, name)
}

macro_rules! named {
    ($($item:ty: $path:ident $(+ $former:ident)? $(, folds $folds:literal)?);*) => {$(
        impl Named for $item {
            $(const FOLDS_CASE: bool = $folds;)?

            fn path(&self) -> Path<'_> {
                $path(&self.name)
            }

            $(fn former_paths(&self) -> Vec<Path<'_>> {
                self.$former.iter().map($path).collect()
            })?
        }
    )*};
}

named!(
    Table: qualified + former_names; View: qualified + former_names; UserType: qualified + former_names;
    Column: bare + former_names; Label: bare + former_names, folds false;
    Namespace: qualified; Sequence: qualified; Function: qualified; Index: bare
);

fn folded_path((schema, name): Path<'_>, dialect: Dialect) -> (Option<Name>, Name) {
    (schema.map(|schema| dialect.fold(schema)), dialect.fold(name))
}

/// The renames that a person gave, and which of them found their objects.
pub(super) struct Answers<'a> {
    renames: &'a [Rename],
    used: Vec<bool>,
    dialect: Dialect,
}

impl<'a> Answers<'a> {
    pub fn new(renames: &'a [Rename], dialect: Dialect) -> Self {
        Self { renames, used: vec![false; renames.len()], dialect }
    }

    pub fn first_unused(&self) -> Option<&Rename> {
        self.renames.iter().zip(&self.used).find(|(_, used)| !**used).map(|(rename, _)| rename)
    }
}

/// What follows `orders.` or `public.orders.` in `text`.
fn within<'a>(text: &'a str, owners: &[&QualifiedName]) -> Option<&'a str> {
    owners.iter().find_map(|owner| {
        let in_schema = owner.schema.as_deref().and_then(|schema| text.strip_prefix(schema)?.strip_prefix('.'));
        in_schema.into_iter().chain([text]).find_map(|text| text.strip_prefix(owner.name.as_str())?.strip_prefix('.'))
    })
}

fn is_called<T: Named>(item: &T, text: &str, dialect: Dialect) -> bool {
    let (schema, name) = item.path();
    let in_schema = schema.and_then(|schema| text.strip_prefix(schema)?.strip_prefix('.'));
    dialect.same_name(name, in_schema.unwrap_or(text))
}

pub(super) struct Pairing<'a, T> {
    /// Those of the old list that have no partner yet, in their order.
    pub old: Vec<&'a T>,
    pub new: Vec<&'a T>,
    pub pairs: Vec<(&'a T, &'a T)>,
}

impl<'a, T: Identified> Pairing<'a, T> {
    pub fn by_id(old: impl IntoIterator<Item = &'a T>, new: impl IntoIterator<Item = &'a T>) -> Self {
        let mut pairing = Self { old: old.into_iter().collect(), new: new.into_iter().collect(), pairs: Vec::new() };
        pairing.by_key(|item| Some(item.id()));
        pairing
    }

    pub fn by_key<K: Hash + Eq>(&mut self, key: impl Fn(&'a T) -> Option<K>) {
        self.by_keys(&key, &key);
    }

    /// Pairs items whose keys are equal; those that share a key, in their order.
    pub fn by_keys<K: Hash + Eq>(
        &mut self,
        old_key: impl Fn(&'a T) -> Option<K>,
        new_key: impl Fn(&'a T) -> Option<K>,
    ) {
        if self.old.is_empty() || self.new.is_empty() {
            return;
        }
        let mut waiting: FxHashMap<K, smallvec::SmallVec<[usize; 1]>> = FxHashMap::default();
        waiting.reserve(self.old.len());
        for (position, &item) in self.old.iter().enumerate().rev() {
            if let Some(key) = old_key(item) {
                waiting.entry(key).or_default().push(position);
            }
        }
        let mut old: Vec<_> = self.old.drain(..).map(Some).collect();
        self.new.retain(|&item| {
            let partner = new_key(item).and_then(|key| old[waiting.get_mut(&key)?.pop()?].take());
            self.pairs.extend(partner.map(|partner| (partner, item)));
            partner.is_none()
        });
        self.old.extend(old.into_iter().flatten());
    }

    /// Each new item's id with the id that it is to take.
    pub fn id_changes(&self) -> impl Iterator<Item = (T::Id, T::Id)> {
        self.pairs.iter().map(|(old, new)| (new.id(), old.id())).filter(|(from, to)| from != to)
    }

    fn join(&mut self, old: T::Id, new: T::Id) {
        self.by_keys(|item| (item.id() == old).then_some(()), |item| (item.id() == new).then_some(()));
    }
}

impl<'a, T: Named> Pairing<'a, T> {
    /// `owners` are the old and new names of the table or type that holds the items, if one does.
    pub fn by_names(&mut self, answers: &mut Answers<'_>, owners: &[&QualifiedName]) {
        self.by_answers(answers, owners);
        while self.by_former_name(answers.dialect) {}
        self.by_current_name(answers.dialect);
    }

    pub fn by_current_name(&mut self, dialect: Dialect) {
        self.by_key(|item| Some(item.path()));
        if T::FOLDS_CASE {
            self.by_key(|item| Some(folded_path(item.path(), dialect)));
        }
    }

    fn by_answers(&mut self, answers: &mut Answers<'_>, owners: &[&QualifiedName]) {
        let dialect = answers.dialect;
        let find = |items: &[&'a T], text: &str| {
            let called = || items.iter().filter(|item| is_called(**item, text, dialect));
            called().find(|item| item.spoken(dialect) == text).or_else(|| called().next()).map(|item| item.id())
        };
        for (rename, used) in answers.renames.iter().zip(&mut answers.used) {
            let addressed = within(&rename.old, owners);
            let (from, to) = (addressed.unwrap_or(&rename.old), within(&rename.new, owners).unwrap_or(&rename.new));
            if let Some((old, new)) = find(&self.old, from).zip(find(&self.new, to)) {
                // A column's name alone applies only where nothing else could be meant.
                let is_clear = || find(&self.new, from).is_none() && find(&self.old, to).is_none();
                if owners.is_empty() || addressed.is_some() || is_clear() {
                    self.join(old, new);
                }
            }
            *used |= self.pairs.iter().any(|&(old, new)| is_called(old, from, dialect) && is_called(new, to, dialect));
        }
    }

    /// Returns whether it paired any: in a chain of renames, each frees the name for the next.
    fn by_former_name(&mut self, dialect: Dialect) -> bool {
        let paired = self.pairs.len();
        let key = |item: &T| Some(folded_path(item.path(), dialect));
        let renamed = formerly(&self.new, &self.old, dialect);
        if !renamed.is_empty() {
            self.by_keys(key, |item| renamed.get(&item.id()).cloned());
        }
        let renamed = formerly(&self.old, &self.new, dialect);
        if !renamed.is_empty() {
            self.by_keys(|item| renamed.get(&item.id()).cloned(), key);
        }
        self.pairs.len() > paired
    }
}

/// For each of `items` whose name `others` lack, its latest former name that they have.
fn formerly<T: Named>(items: &[&T], others: &[&T], dialect: Dialect) -> FxHashMap<T::Id, (Option<Name>, Name)> {
    let mut renamed = items.iter().filter(|item| !item.former_paths().is_empty()).peekable();
    if renamed.peek().is_none() {
        return FxHashMap::default();
    }
    let present: FxHashSet<_> = others.iter().map(|other| folded_path(other.path(), dialect)).collect();
    renamed
        .filter(|item| !present.contains(&folded_path(item.path(), dialect)))
        .filter_map(|item| {
            let mut former = item.former_paths().into_iter().rev().map(|path| folded_path(path, dialect));
            Some((item.id(), former.find(|path| present.contains(path))?))
        })
        .collect()
}
