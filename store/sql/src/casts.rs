//! Which types PostgreSQL converts to which.

use crowfoot_schema::{DataType, Domain, Schema, TypeFamily, TypeKind};

use crate::phrase::is_among;

const MOST_DOMAIN_LEVELS: usize = 16;

/// The built-in types outside any family. Those on one line may convert to each other, and to no others but text.
const KIN: [&str; 12] = [
    "inet cidr",
    "bit",
    "time interval",
    "macaddr macaddr8",
    "oid regconfig smallint integer bigint",
    "point box circle line lseg path polygon",
    "xml",
    "jsonpath",
    "tsvector",
    "tsquery",
    "name",
    "int4range int8range numrange daterange tsrange tstzrange",
];

/// The domains that a type is, outermost first.
pub fn domains<'a>(schema: &'a Schema, data_type: &DataType) -> Vec<&'a Domain> {
    let domain = |data_type: &DataType| match &schema.user_type(data_type).filter(|_| !data_type.is_array())?.kind {
        TypeKind::Domain(domain) => Some(domain),
        _ => None,
    };
    std::iter::successors(domain(data_type), |outer| domain(&outer.base)).take(MOST_DOMAIN_LEVELS).collect()
}

/// The type under any domains.
pub fn underlying(schema: &Schema, data_type: &DataType) -> DataType {
    domains(schema, data_type).last().map_or(data_type, |domain| &domain.base).clone()
}

pub fn element(data_type: &DataType) -> DataType {
    DataType::new(data_type.element())
}

/// Whether PostgreSQL converts one type to the other without being told how. Types that it does not
/// bring itself get the benefit of the doubt.
pub fn is_assignable(schema: &Schema, from: &DataType, to: &DataType) -> bool {
    use TypeFamily::*;
    let (from, to) = (underlying(schema, from), underlying(schema, to));
    if from.is_array() && to.is_array() {
        return is_assignable(schema, &element(&from), &element(&to));
    }
    let first_word = |it: &DataType| it.base().split(' ').next().unwrap_or_default().to_owned();
    let is_known = |it: &DataType| {
        it.is_array()
            || it.family() != Other
            || schema.user_type(it).is_some_and(|own| !matches!(own.kind, TypeKind::Other(_)))
            || KIN.iter().any(|list| is_among(&first_word(it), list))
    };
    let has_own_casts = || schema.attachments.iter().any(|it| it.definition.to_lowercase().starts_with("create cast"));
    let are_both = |list| [&from, &to].iter().all(|it| !it.is_array() && is_among(&first_word(it), list));
    match (from.family(), to.family()) {
        (_, Text) => true,
        (Decimal | Float, Integer | Float) if from.base() == "money" => false,
        (Float, Decimal) => to.base() != "money",
        (Integer | Decimal | Float, Integer | Decimal | Float) | (Date | Timestamp, Date | Timestamp) => true,
        (Timestamp | Time, Time) | (Json, Json) => true,
        _ if from.base() == to.base() && from.is_array() == to.is_array() => true,
        _ if to.as_str() == "name" || KIN.into_iter().any(are_both) => true,
        _ => !is_known(&from) || !is_known(&to) || has_own_casts(),
    }
}

/// Whether PostgreSQL converts one type to the other when it is asked to.
pub fn is_castable(schema: &Schema, from: &DataType, to: &DataType) -> bool {
    let (old, new) = (underlying(schema, from), underlying(schema, to));
    let is_pair = |one: &str, others: &str| {
        [(&old, &new), (&new, &old)]
            .iter()
            .any(|(a, b)| a.base() == one && is_among(b.base().split(' ').next().unwrap_or_default(), others))
    };
    old.family() == TypeFamily::Text
        || (old.is_array() && new.is_array() && is_castable(schema, &element(&old), &element(&new)))
        || is_pair("integer", "boolean bit")
        || is_pair("bigint", "bit")
        || (old.base() == "jsonb" && is_pair("jsonb", "boolean smallint integer bigint numeric real double"))
        || is_assignable(schema, from, to)
}
