//! JSON as this format needs it, which `serde_json::Value` cannot give: integers of any size, `NaN`,
//! two spellings of small numbers, and 24 bytes a value.

mod parse;
mod write;

use std::ops::Index;

use compact_str::CompactString;

pub use parse::parse;
pub use write::Style;

pub type Member = (CompactString, Json);

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Json {
    #[default]
    Null,
    Bool(bool),
    /// Decimal digits, with a sign if negative.
    Integer(Box<str>),
    Float(f64),
    Text(CompactString),
    Array(Box<[Json]>),
    Object(Box<[Member]>),
}

/// Builds an object whose keys keep the order in which they are written.
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::json::Json::Object(Box::new([$(($key.into(), $crate::json::Json::from($value))),*]))
    };
}
pub(crate) use object;

/// No reader can fail: a value of another type reads as empty. A document's shape is checked once,
/// before anything else looks at it.
impl Json {
    pub fn empty_array() -> Self {
        Self::Array(Box::default())
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn text(&self) -> &str {
        self.as_text().unwrap_or_default()
    }

    /// The value of a number with no fraction, however it is written.
    pub fn whole_number(&self) -> Option<i128> {
        match self {
            Self::Integer(digits) => {
                digits.parse().ok().or(Some(if digits.starts_with('-') { i128::MIN } else { i128::MAX }))
            }
            Self::Float(number) if number.fract() == 0.0 => Some(*number as i128),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Json] {
        match self {
            Self::Array(items) => items,
            _ => &[],
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> + Clone {
        self.items().iter().map(Self::text)
    }

    pub fn members(&self) -> &[Member] {
        match self {
            Self::Object(members) => members,
            _ => &[],
        }
    }

    pub fn id(&self) -> &str {
        self["id"].text()
    }

    pub fn name(&self) -> &str {
        self["name"].text()
    }

    /// How many of this array's objects have each of the words in `field`.
    pub fn tally(&self, field: &str, words: &[&str]) -> Self {
        words.iter().map(|&word| (word, self.items().iter().filter(|object| object[field] == word).count())).collect()
    }

    /// An object of these keys, in this order.
    pub fn only(&self, keys: &[&str]) -> Self {
        keys.iter().map(|&key| (key, self[key].clone())).collect()
    }

    pub fn without(&self, keys: &[&str]) -> Self {
        Self::Object(self.members().iter().filter(|(key, _)| !keys.contains(&key.as_str())).cloned().collect())
    }

    /// This object's members, then those of `more`.
    pub fn followed_by(self, more: Self) -> Self {
        match (self, more) {
            (Self::Object(first), Self::Object(more)) => Self::Object(first.into_iter().chain(more).collect()),
            (first, _) => first,
        }
    }
}

impl Index<&str> for Json {
    type Output = Json;

    fn index(&self, key: &str) -> &Json {
        self.members().iter().find(|(name, _)| name == key).map_or(&Json::Null, |(_, value)| value)
    }
}

impl PartialEq<&str> for Json {
    fn eq(&self, text: &&str) -> bool {
        self.as_text() == Some(text)
    }
}

macro_rules! conversions {
    ($($value:ident: $source:ty => $json:expr),* $(,)?) => {$(
        impl From<$source> for Json {
            fn from($value: $source) -> Self {
                $json
            }
        }
    )*};
}

conversions! {
    value: bool => Self::Bool(value),
    value: u32 => Self::Integer(value.to_string().into()),
    value: u64 => Self::Integer(value.to_string().into()),
    value: usize => Self::Integer(value.to_string().into()),
    value: &str => Self::Text(value.into()),
    value: String => Self::Text(value.into()),
    value: &Json => value.clone(),
}

impl<T: Into<Json>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Json>> From<Vec<T>> for Json {
    fn from(items: Vec<T>) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }
}

impl FromIterator<Json> for Json {
    fn from_iter<I: IntoIterator<Item = Json>>(items: I) -> Self {
        Self::Array(items.into_iter().collect())
    }
}

impl<'a, T: Into<Json>> FromIterator<(&'a str, T)> for Json {
    fn from_iter<I: IntoIterator<Item = (&'a str, T)>>(members: I) -> Self {
        Self::Object(members.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }
}
