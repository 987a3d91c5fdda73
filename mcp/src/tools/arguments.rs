//! Describing a tool's arguments in few words, and reading them.

use crowfoot_schema::suggestion;
use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::wire::{Result, refuse};

pub fn parse<T: DeserializeOwned>(arguments: Value) -> Result<T> {
    serde_path_to_error::deserialize(arguments).or_else(|error| {
        let cause = error.inner().to_string();
        // Serde quotes an unknown name first, then the known ones.
        let mut quoted = cause.split('`').skip(1).step_by(2).filter(|_| cause.starts_with("unknown"));
        let hint = quoted.next().map(|unknown| suggestion(unknown, quoted)).unwrap_or_default();
        let place = if error.path().iter().len() == 0 { String::new() } else { format!(" at {}", error.path()) };
        refuse(format!("invalid arguments{place}: {cause}{hint}"))
    })
}

/// With no references, which some hosts cannot follow.
pub fn schema<T: JsonSchema>() -> JsonObject {
    let mut settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(shorten));
    (settings.inline_subschemas, settings.meta_schema) = (true, None);
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    std::mem::take(schema.ensure_object())
}

/// Takes out what tells a model nothing. An optional argument is simply left out, so null is not offered.
fn shorten(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.retain(|keyword, _| !matches!(keyword.as_str(), "title" | "default" | "format" | "minimum"));
    if let Some(Value::Array(values)) = keywords.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(kinds) = keywords.get_mut("type")
        && let Some(first) = kinds.get(0).cloned()
    {
        *kinds = first;
    }
    if let Some(Value::String(description)) = keywords.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}
