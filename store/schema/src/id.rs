//! Random, stable ids: a rename stays a rename, and two branches never collide.

use std::cell::RefCell;
use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use compact_str::CompactString;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

fn random_bits() -> u64 {
    thread_local! {
        static SOURCE: RefCell<fastrand::Rng> = RefCell::new(
            getrandom::u64().map_or_else(|_| fastrand::Rng::new(), fastrand::Rng::with_seed),
        );
    }
    SOURCE.with_borrow_mut(|source| source.u64(..))
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u64);

        impl $name {
            pub fn random() -> Self {
                Self(random_bits())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(formatter, "{:016x}", self.0)
            }
        }

        impl FromStr for $name {
            type Err = ParseIntError;

            fn from_str(text: &str) -> Result<Self, ParseIntError> {
                u64::from_str_radix(text, 16).map(Self)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let text = CompactString::deserialize(deserializer)?;
                text.parse().map_err(|_| {
                    serde::de::Error::custom(format!("{text:?} is not an id (16 hex digits)"))
                })
            }
        }
    )*};
}

ids! {
    /// A stored diagram and its log. Two clones of one file have different ones.
    DiagramId,
    /// A table or a view: both have columns and triggers, and both are cards on the canvas.
    TableId,
    ColumnId,
    /// A constraint. A foreign key's or virtual relation's id also names its line.
    ConstraintId,
    IndexId,
    TypeId,
    LabelId,
    SequenceId,
    FunctionId,
    TriggerId,
    NamespaceId,
    ExtensionId,
    AttachmentId,
    GroupId,
    NoteId,
    ContextId,
}
