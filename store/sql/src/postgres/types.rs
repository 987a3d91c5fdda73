//! Types as `format_type` prints them.

use crowfoot_schema::{DataType, Dialect, Name, QualifiedName};
use itertools::Itertools;
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::SyntaxNode;

use super::node::{Lowered, Node};
use crate::search::named_type;
use crate::{quote, tokens::is_listed};

/// Each type whose name in the catalog is not the one that is printed.
const PRINTED: [(&str, &str); 13] = [
    ("int2", "smallint"),
    ("int4", "integer"),
    ("int8", "bigint"),
    ("float4", "real"),
    ("float8", "double precision"),
    ("bool", "boolean"),
    ("varchar", "character varying"),
    ("bpchar", "character"),
    ("varbit", "bit varying"),
    ("timestamp", "timestamp without time zone"),
    ("timestamptz", "timestamp with time zone"),
    ("time", "time without time zone"),
    ("timetz", "time with time zone"),
];

const COMMON: &str = "integer text character bigint timestamp boolean uuid jsonb numeric smallint date double real int \
    varchar json bytea timestamptz time interval decimal serial bigserial smallserial float inet money char bool";
const RARE: &str = "int2 int4 int8 float4 float8 dec bpchar nchar national bit varbit timetz serial2 serial4 serial8 \
    cidr macaddr macaddr8 xml jsonpath tsvector tsquery point line lseg box path polygon circle name oid xid xid8 cid tid \
    int4range int8range numrange tsrange tstzrange daterange int4multirange int8multirange nummultirange tsmultirange \
    tstzmultirange datemultirange regclass regcollation regconfig regdictionary regnamespace regoper regoperator regproc \
    regprocedure regrole regtype pg_lsn pg_snapshot txid_snapshot aclitem int2vector oidvector refcursor record trigger \
    event_trigger void cstring internal anyelement anyarray anyenum anyrange anynonarray anycompatible anycompatiblearray";
const OF_EXTENSIONS: &str = "citext hstore ltree lquery vector halfvec sparsevec geometry geography raster box2d box3d \
    cube earth seg lo isbn isbn13 issn ean13 hll semver ip4r h3index";
const SHAPES: &str = "Point LineString Polygon MultiPoint MultiLineString MultiPolygon GeometryCollection Geometry";

/// Whether the text starts with the unquoted name of one of the engine's own types.
pub(crate) fn is_built_in_type(text: &str) -> bool {
    let word = text.split([' ', '(', '[']).next().unwrap_or_default();
    is_listed(word.as_bytes(), COMMON) || is_listed(word.as_bytes(), RARE) || word == "\"char\""
}

pub(crate) fn is_extension_type(name: &str) -> bool {
    is_listed(name.as_bytes(), OF_EXTENSIONS)
}

/// Whether an extension is known to bring no types but those that [`is_extension_type`] lists.
pub(crate) fn brings_known_types(extension: &str) -> bool {
    is_listed(
        extension.as_bytes(),
        "pgcrypto uuid-ossp pg_trgm btree_gin btree_gist unaccent citext pg_stat_statements",
    )
}

pub(crate) fn common_types<'a>() -> impl Iterator<Item = &'a str> {
    COMMON.split(' ')
}

/// The integer type behind `serial` and its like.
pub(crate) fn serial_type(data_type: &DataType) -> Option<DataType> {
    match data_type.as_str() {
        "smallserial" => Some(DataType::new("smallint")),
        "serial" => Some(DataType::new("integer")),
        "bigserial" => Some(DataType::new("bigint")),
        _ => None,
    }
}

/// The type's bare name in the catalog: `int4`, `varchar`, `mood`.
pub(crate) fn internal_type_name(data_type: &DataType) -> Name {
    let base = data_type.base();
    let base = unaliased(&base);
    let internal = PRINTED.iter().find(|(_, printed)| *printed == base).map(|(internal, _)| Name::from(*internal));
    internal
        .or_else(|| {
            Some(named_type(&DataType::new(base), Dialect::Postgres)?.0.name).filter(|_| is_built_in_type(base))
        })
        .or_else(|| Some(named_type(data_type, Dialect::Postgres)?.0.name))
        .unwrap_or(base.into())
}

pub(crate) fn without_sizes(data_type: &DataType) -> DataType {
    if data_type.arguments().is_empty() && data_type.as_str() != "bpchar" {
        return data_type.clone();
    }
    let text = data_type.as_str().replacen(&format!("({})", data_type.arguments()), "", 1);
    DataType::new(if text == "bpchar" { "character" } else { &text })
}

/// The words of the grammar that are no type's name in the catalog.
fn unaliased(name: &str) -> &str {
    match name {
        "int" => "integer",
        "decimal" | "dec" => "numeric",
        "float" => "double precision",
        "serial2" => "smallserial",
        "serial4" => "serial",
        "serial8" => "bigserial",
        other => other,
    }
}

pub(super) fn data_type(node: &SyntaxNode) -> Lowered<DataType> {
    let sizes = node.items(ARG_LIST).chain(node.child(LITERAL));
    let arguments = sizes.map(|argument| argument.string().unwrap_or_else(|| argument.written())).collect_vec();
    let zoned = |with: &'static str, without| if node.has(WITH_TIMEZONE) { with } else { without };
    let or_one = || if arguments.is_empty() { vec!["1".to_owned()] } else { arguments.clone() };
    let text = match node.kind() {
        ARRAY_TYPE => format!("{}[]", data_type(&node.type_node()?)?.element()),
        VARCHAR_TYPE => built_in("varchar", &arguments),
        CHARACTER_TYPE => built_in("bpchar", &or_one()),
        BIT_TYPE => built_in("bit", &or_one()),
        BIT_VARYING_TYPE => built_in("varbit", &arguments),
        DOUBLE_TYPE => built_in("float8", &[]),
        TIME_TYPE => built_in(zoned("timetz", "time"), &arguments),
        TIMESTAMP_TYPE => built_in(zoned("timestamptz", "timestamp"), &arguments),
        INTERVAL_TYPE => {
            let words = node.written().to_lowercase().replace("setof", "").split_whitespace().join(" ");
            words.replace(" (", "(").replace("( ", "(").replace(" )", ")")
        }
        PATH_TYPE => named(&node.need(PATH_REF)?.qualified(), &arguments),
        _ => node.written(),
    };
    Ok(DataType::new(&text))
}

fn named(name: &QualifiedName, arguments: &[String]) -> String {
    let is_own = |bare: &str| {
        is_built_in_type(bare) && !bare.contains(|it: char| it.is_uppercase() || !(it.is_alphanumeric() || it == '_'))
    };
    if name.schema.as_deref().is_none_or(|schema| schema == "pg_catalog") {
        if is_own(&name.name) {
            return built_in(&name.name, arguments);
        }
        if let Some(element) = name.name.strip_prefix('_').filter(|element| is_own(element)) {
            return built_in(element, arguments) + "[]";
        }
    }
    let mut arguments = arguments.to_vec();
    if let ("geometry" | "geography", [shape, reference @ ..]) = (name.name.as_str(), &mut arguments[..]) {
        let upper = shape.to_uppercase();
        let (plain, needs_reference) =
            (upper.trim_end_matches(['Z', 'M']), reference.is_empty() && name.name == "geography");
        let known = SHAPES.split(' ').find(|known| known.eq_ignore_ascii_case(plain));
        *shape = known.map_or(shape.clone(), |known| [known, &upper[plain.len()..]].concat());
        arguments.extend(needs_reference.then(|| "4326".to_owned()));
    }
    quote::qualified(name, Dialect::Postgres) + &parenthesized(&arguments)
}

fn built_in(name: &str, arguments: &[String]) -> String {
    let printed =
        PRINTED.iter().find(|(internal, _)| *internal == name).map_or(unaliased(name), |(_, printed)| printed);
    let size = arguments.first().and_then(|size| size.parse::<u32>().ok());
    match (printed.split_once(" with"), size) {
        _ if name == "char" => "\"char\"".to_owned(),
        _ if name == "float" => if size.is_some_and(|bits| bits <= 24) { "real" } else { printed }.to_owned(),
        (_, None) if name == "bpchar" => name.to_owned(),
        (_, Some(precision)) if printed == "numeric" && arguments.len() == 1 => format!("numeric({precision},0)"),
        (Some((head, zone)), Some(precision)) => format!("{head}({}) with{zone}", precision.min(6)),
        _ => printed.to_owned() + &parenthesized(arguments),
    }
}

fn parenthesized(arguments: &[String]) -> String {
    if arguments.is_empty() { String::new() } else { format!("({})", arguments.join(",")) }
}
