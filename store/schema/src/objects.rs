//! A persistent collection of named objects, found by id or by name.

use std::fmt::Debug;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use imbl::OrdMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use crate::*;

pub trait Identified {
    type Id: Copy + Ord + Hash + Debug;
    fn id(&self) -> Self::Id;
    fn set_id(&mut self, id: Self::Id);
}

pub trait Object: Identified + Clone + Eq + Debug {
    fn name(&self) -> &QualifiedName;

    /// Orders objects that share a name, such as overloads.
    fn tiebreak(&self) -> &str {
        ""
    }
}

macro_rules! identified {
    ($($item:ty: $id:ty),*) => {$(
        impl Identified for $item {
            type Id = $id;

            fn id(&self) -> $id {
                self.id
            }

            fn set_id(&mut self, id: $id) {
                self.id = id;
            }
        }
    )*};
}

macro_rules! objects {
    ($($object:ty: $id:ty $(=> $tiebreak:ident)?),*) => {$(
        identified!($object: $id);

        impl Object for $object {
            fn name(&self) -> &QualifiedName {
                &self.name
            }

            $(fn tiebreak(&self) -> &str {
                &self.$tiebreak
            })?
        }
    )*};
}

identified!(Column: ColumnId, Constraint: ConstraintId, Index: IndexId, Label: LabelId);
objects!(
    Namespace: NamespaceId, Extension: ExtensionId, UserType: TypeId, Sequence: SequenceId,
    Table: TableId, View: TableId, Function: FunctionId => definition,
    Trigger: TriggerId => definition, Attachment: AttachmentId => definition
);

#[derive(Clone, Debug)]
pub struct Objects<T: Object> {
    by_id: OrdMap<T::Id, Arc<T>>,
    /// Keyed by the lower-case bare name, which serves every dialect's way of matching.
    by_name: imbl::HashMap<Name, Namesakes<T::Id>>,
}

/// Ordered by [`schema_key`], since a database with a schema for each tenant has thousands of namesakes.
type Namesakes<Id> = SmallVec<[(u64, Id); 1]>;

fn schema_key(schema: Option<&str>) -> u64 {
    FxBuildHasher.hash_one(name_key(schema.unwrap_or_default()))
}

fn name_key(name: &str) -> Name {
    Name::from_str_to_lowercase(name)
}

impl<T: Object> Objects<T> {
    pub fn len(&self) -> usize {
        self.by_id.len()
    }

    pub fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    pub fn contains(&self, id: T::Id) -> bool {
        self.by_id.contains_key(&id)
    }

    pub fn get(&self, id: T::Id) -> Option<&Arc<T>> {
        self.by_id.get(&id)
    }

    /// In the order of the random ids. Use [`Self::sorted`] for anything that a person sees.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<T>> {
        self.by_id.values()
    }

    pub fn sorted(&self) -> Vec<&Arc<T>> {
        let mut objects: Vec<_> = self.iter().collect();
        objects.sort_by(|a, b| (a.name(), a.tiebreak()).cmp(&(b.name(), b.tiebreak())));
        objects
    }

    /// The object with exactly this name.
    pub fn named(&self, name: &QualifiedName) -> Option<&Arc<T>> {
        self.alike_in(name.schema.as_deref(), &name.name).find(|object| object.name() == name)
    }

    /// The objects with this bare name, in any schema and any letter case.
    pub fn alike<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Arc<T>> + use<'a, T> {
        self.namesakes(name).iter().filter_map(|&(_, id)| self.get(id))
    }

    /// The objects with this name in this schema, both in any letter case. Rarely, some of another schema too.
    pub fn alike_in<'a>(&'a self, schema: Option<&str>, name: &str) -> impl Iterator<Item = &'a Arc<T>> + use<'a, T> {
        let (namesakes, wanted) = (self.namesakes(name), schema_key(schema));
        let onwards = &namesakes[namesakes.partition_point(|&(key, _)| key < wanted)..];
        onwards.iter().take_while(move |&&(key, _)| key == wanted).filter_map(|&(_, id)| self.get(id))
    }

    /// Adds the object, or replaces the one with its id.
    pub fn insert(&mut self, object: impl Into<Arc<T>>) {
        let object = object.into();
        let (id, name) = (object.id(), object.name().clone());
        let replaced = self.by_id.insert(id, object);
        self.reindex(id, replaced.as_ref().map(|old| old.name()), Some(&name));
    }

    pub fn remove(&mut self, id: T::Id) -> Option<Arc<T>> {
        let removed = self.by_id.remove(&id)?;
        self.reindex(id, Some(removed.name()), None);
        Some(removed)
    }

    /// Changes an object, copying it first if another schema shares it. `change` keeps the id.
    pub fn update<R>(&mut self, id: T::Id, change: impl FnOnce(&mut T) -> R) -> Option<R> {
        let object = Arc::make_mut(self.by_id.get_mut(&id)?);
        let before = object.name().clone();
        let result = change(object);
        let after = object.name().clone();
        self.reindex(id, Some(&before), Some(&after));
        Some(result)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        let unwanted: Vec<_> = self.iter().filter(|object| !keep(object)).map(|object| object.id()).collect();
        for id in unwanted {
            self.remove(id);
        }
    }

    /// The objects that differ in `after`, by id. Whatever the two share is not looked at.
    pub fn changes(&self, after: &Self) -> Vec<Change<Arc<T>>> {
        map_changes(&self.by_id, &after.by_id).map(|(_, change)| change).collect()
    }

    fn namesakes(&self, name: &str) -> &[(u64, T::Id)] {
        self.by_name.get(&name_key(name)).map_or(&[], |namesakes| namesakes)
    }

    fn reindex(&mut self, id: T::Id, before: Option<&QualifiedName>, after: Option<&QualifiedName>) {
        if before == after {
            return;
        }
        if let Some(key) = before.map(|before| name_key(&before.name))
            && let Some(ids) = self.by_name.get_mut(&key)
        {
            ids.retain(|(_, other)| *other != id);
            if ids.is_empty() {
                self.by_name.remove(&key);
            }
        }
        if let Some(after) = after {
            let (ids, own) =
                (self.by_name.entry(name_key(&after.name)).or_default(), schema_key(after.schema.as_deref()));
            ids.insert(ids.partition_point(|&(key, _)| key <= own), (own, id));
        }
    }
}

impl<T: Object> Default for Objects<T> {
    fn default() -> Self {
        Self { by_id: OrdMap::new(), by_name: imbl::HashMap::new() }
    }
}

impl<T: Object> PartialEq for Objects<T> {
    fn eq(&self, other: &Self) -> bool {
        self.by_id == other.by_id
    }
}

impl<T: Object> Eq for Objects<T> {}

impl<T: Object, Item: Into<Arc<T>>> FromIterator<Item> for Objects<T> {
    fn from_iter<I: IntoIterator<Item = Item>>(items: I) -> Self {
        let mut objects = Self::default();
        items.into_iter().for_each(|item| objects.insert(item));
        objects
    }
}

impl<T: Object + Serialize> Serialize for Objects<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.sorted())
    }
}

impl<'de, T: Object + Deserialize<'de>> Deserialize<'de> for Objects<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut objects = Self::default();
        for object in Vec::<T>::deserialize(deserializer)? {
            if let Some(twin) = objects.get(object.id()) {
                let message = format!("{} and {} have the same id", twin.name(), object.name());
                return Err(serde::de::Error::custom(message));
            }
            objects.insert(object);
        }
        Ok(objects)
    }
}
