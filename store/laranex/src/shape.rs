//! Checks a value against a [`Shape`], and brings it into the form that answers have.

use std::mem;

use itertools::Itertools;

use crate::Error;
use crate::json::{Json, Member};

pub enum Shape {
    Any,
    Bool,
    Text,
    /// A string that is not empty.
    Name,
    /// `[a-z][a-z0-9_]*`.
    Word,
    /// A name that answers spell in camel case.
    CamelCased,
    /// An integer of at least this value.
    AtLeast(i128),
    OneOf(&'static [&'static str]),
    Nullable(&'static Shape),
    /// A member that may be absent. Answers leave it out when it is null.
    Optional(&'static Shape),
    /// An optional list, which answers also leave out when it is empty.
    OptionalList(&'static Shape),
    List(&'static Shape),
    NonEmpty(&'static Shape),
    /// A non-empty list of strings without repeats.
    Set(&'static Shape),
    Map(&'static Shape),
    /// A map in which only the values of these keys are checked.
    MapWithKnown(&'static [&'static str], &'static Shape),
    /// The members in the order of answers. Others are dropped.
    Object(&'static [(&'static str, Shape)]),
}

/// The path is built from the inside out, so a valid document pays nothing for it.
struct Misfit {
    path: String,
    cause: String,
}

impl Misfit {
    fn within(mut self, step: String) -> Self {
        self.path.insert_str(0, &step);
        self
    }
}

impl Shape {
    pub fn conform(&self, value: &mut Json) -> Result<(), Error> {
        self.fit(value).map_err(|Misfit { path, cause }| Error::Invalid(format!("${path} {cause}")))
    }

    fn fit(&self, value: &mut Json) -> Result<(), Misfit> {
        let fits = match (self, &mut *value) {
            (Self::Any, _) | (Self::Nullable(_), Json::Null) | (Self::Bool, Json::Bool(_)) => true,
            (Self::Nullable(shape) | Self::Optional(shape), _) => return shape.fit(value),
            (Self::Text, Json::Text(_)) => true,
            (Self::Name, Json::Text(text)) => !text.is_empty(),
            (Self::Word, Json::Text(text)) => is_word(text),
            (Self::CamelCased, Json::Text(text)) if !text.is_empty() => {
                *text = camel_cased(text).into();
                true
            }
            (Self::AtLeast(least), number) => number.whole_number().is_some_and(|number| number >= *least),
            (Self::OneOf(choices), Json::Text(text)) => choices.contains(&text.as_str()),
            (Self::NonEmpty(_) | Self::Set(_), Json::Array(items)) if items.is_empty() => false,
            (Self::Set(_), Json::Array(items)) if items.len() > 1 && !items.iter().map(Json::text).all_unique() => {
                false
            }
            (
                Self::List(shape) | Self::OptionalList(shape) | Self::NonEmpty(shape) | Self::Set(shape),
                Json::Array(items),
            ) => {
                return items.iter_mut().enumerate().try_for_each(|(place, item)| {
                    shape.fit(item).map_err(|misfit| misfit.within(format!("[{place}]")))
                });
            }
            (Self::Map(shape), Json::Object(members)) => {
                return members.iter_mut().try_for_each(|member| shape.fit_member(member));
            }
            (Self::MapWithKnown(keys, shape), Json::Object(members)) => {
                let mut known = members.iter_mut().filter(|(key, _)| keys.contains(&key.as_str()));
                return known.try_for_each(|member| shape.fit_member(member));
            }
            (Self::Object(fields), Json::Object(members)) => return fit_object(fields, members),
            _ => false,
        };
        if fits {
            return Ok(());
        }
        Err(Misfit { path: String::new(), cause: format!("must be {}, not {}", self.wanted(), value.excerpt()) })
    }

    fn fit_member(&self, (key, value): &mut Member) -> Result<(), Misfit> {
        self.fit(value).map_err(|misfit| misfit.within(format!(".{}", key.escape_debug())))
    }

    fn wanted(&self) -> String {
        match self {
            Self::Nullable(shape) | Self::Optional(shape) => return shape.wanted(),
            Self::AtLeast(least) => return format!("an integer from {least}"),
            Self::OneOf(choices) => return format!("one of {}", choices.join(", ")),
            Self::Any => "a value",
            Self::Bool => "true or false",
            Self::Text => "a string",
            Self::Name | Self::CamelCased => "a non-empty string",
            Self::Word => "a lower-case word",
            Self::List(_) | Self::OptionalList(_) => "an array",
            Self::NonEmpty(_) => "a non-empty array",
            Self::Set(_) => "a non-empty array without repeats",
            Self::Map(_) | Self::MapWithKnown(..) | Self::Object(_) => "an object",
        }
        .to_owned()
    }
}

fn fit_object(fields: &[(&str, Shape)], members: &mut Box<[Member]>) -> Result<(), Misfit> {
    let mut kept = 0;
    for (key, shape) in fields {
        let is_optional = matches!(shape, Shape::Optional(_) | Shape::OptionalList(_));
        let Some(distance) = members[kept..].iter().position(|(name, _)| name == key) else {
            if is_optional {
                continue;
            }
            return Err(Misfit { path: format!(".{key}"), cause: "is missing".to_owned() });
        };
        members.swap(kept, kept + distance);
        shape.fit_member(&mut members[kept])?;
        let is_left_out = match shape {
            Shape::OptionalList(_) => members[kept].1.items().is_empty(),
            _ => is_optional && members[kept].1.is_null(),
        };
        kept += usize::from(!is_left_out);
    }
    if kept < members.len() {
        *members = mem::take(members).into_iter().take(kept).collect();
    }
    Ok(())
}

fn is_lower_or_digit(character: &char) -> bool {
    character.is_ascii_lowercase() || character.is_ascii_digit()
}

fn is_word(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_lowercase())
        && text.chars().all(|character| is_lower_or_digit(&character) || character == '_')
}

fn camel_cased(text: &str) -> String {
    let joined = text.chars().peekable().batching(|rest| match rest.next()? {
        '_' => Some(rest.next_if(is_lower_or_digit).map_or('_', |next| next.to_ascii_uppercase())),
        other => Some(other),
    });
    joined.collect()
}
