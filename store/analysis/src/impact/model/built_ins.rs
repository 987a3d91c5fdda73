//! The built-in functions and types that a probe may use, and what stands in for volatile ones.

use crowfoot_schema::Dialect;
use crowfoot_sql::phrase::is_among;

/// Words that an opening parenthesis may follow, and that call nothing.
pub const KEYWORDS: &str = "all and any array as between by case cast distinct else escape except exists filter from group having \
    ilike in intersect is join lateral like limit materialized not offset on or over overlaps partition regexp row select \
    some then to union using values when where zone";

/// PostgreSQL's grammar has these with parentheses, and its catalog has no function of the name.
pub const SYNTAX: &str = "current_time localtime interval collation treat grouping operator json json_array json_arrayagg \
    json_objectagg json_exists json_query json_scalar json_serialize json_value xmlconcat xmlelement xmlattributes xmlforest \
    xmlparse xmlpi xmlroot xmlserialize group within";

/// They give a value for any argument.
pub const TOTAL: &str = "coalesce nullif ifnull if iif greatest least lower upper trim btrim ltrim rtrim length char_length \
    character_length octet_length concat concat_ws replace left right md5 initcap reverse translate strpos position instr \
    to_tsvector setweight count min max bool_and bool_or row_number num_nulls num_nonnulls cardinality array_length \
    jsonb_typeof json_typeof to_jsonb to_json jsonb_build_object json_build_object jsonb_build_array date_trunc extract \
    date_part round floor ceil ceiling trunc sign typeof string_to_array array_to_string starts_with";

/// They give NULL only for a NULL argument.
pub const STRICT: &str = "lower upper trim btrim ltrim rtrim length char_length replace left right md5 initcap reverse substr \
    substring translate regexp_replace split_part lpad rpad round floor ceil abs date_trunc";

/// The result depends on the arguments alone, and at most on the session's formats and time zone.
const COMMON: &str = "abs ascii avg cume_dist dense_rank exp first_value lag last_value lead ln log log10 lpad mod nth_value \
    ntile percent_rank pi pow power rank regexp_replace regexp_substr regexp_like repeat rpad sqrt substr substring sum date time";
const POSTGRES: &str = "array_agg array_append array_cat array_position array_prepend array_remove array_replace \
    array_lower array_upper bit_length cbrt chr convert_from convert_to daterange decode div encode every format host int4range \
    int8range isempty isfinite json_agg json_array_length json_extract_path json_extract_path_text jsonb_agg \
    jsonb_array_length jsonb_extract_path jsonb_extract_path_text jsonb_insert jsonb_object_agg jsonb_path_exists \
    jsonb_path_query_first jsonb_set jsonb_strip_nulls json_build_array make_date make_interval make_time make_timestamp \
    normalize numrange overlay quote_ident quote_literal regexp_count regexp_match regexp_split_to_array scale sha224 sha256 \
    sha384 sha512 split_part string_agg timezone to_char to_date to_hex to_number to_timestamp trim_scale tsrange tstzrange \
    width_bucket point pg_typeof";
const MYSQL: &str = "adddate bin binary char conv convert crc32 date_add date_format date_sub datediff datetime day decimal elt \
    field find_in_set from_unixtime group_concat hex hour isnull json_array json_contains json_extract json_length \
    json_object json_quote json_remove json_set json_type json_unquote json_valid json_value lcase locate mid minute month \
    sha1 sha2 str_to_date subdate substring_index timestampdiff truncate ucase unhex year";
const SQLITE: &str = "char datetime format glob group_concat hex json json_array json_array_length json_extract json_object \
    json_remove json_set json_type json_valid julianday printf quote strftime total unicode unixepoch varchar";

/// They give the moment, which is the same for every row of a statement.
pub const CLOCKS: &str = "now current_timestamp transaction_timestamp statement_timestamp localtimestamp current_date curdate \
    utc_timestamp getdate";
pub const UUIDS: &str = "gen_random_uuid uuid_generate_v1 uuid_generate_v1mc uuid_generate_v4 uuidv4 uuidv7 uuid";
/// They write nothing that a table holds, and give another value for each row.
pub const VOLATILE: &str = "clock_timestamp timeofday sysdate random rand nextval gen_random_bytes randomblob";
/// They write nothing that a table holds.
const READERS: &str = "setval currval lastval pg_get_serial_sequence pg_sleep pg_notify set_config current_setting \
    pg_advisory_lock pg_advisory_xact_lock pg_try_advisory_lock pg_advisory_unlock version current_database current_schema \
    to_regclass to_regtype txid_current pg_current_xact_id age unnest generate_series jsonb_array_elements \
    jsonb_array_elements_text jsonb_each jsonb_each_text json_array_elements regexp_split_to_table raise pg_trigger_depth \
    row_to_json last_insert_id last_insert_rowid unaccent crypt gen_salt digest varying numeric timestamp conflict key";

const POSTGRES_TYPES: &str = "smallint integer bigint numeric real double money boolean text character bpchar name bytea bit \
    date time timestamp interval uuid json jsonb jsonpath xml inet cidr macaddr macaddr8 tsvector tsquery regconfig oid point \
    box circle line lseg path polygon int4range int8range numrange daterange tsrange tstzrange";

pub fn is_immutable(function: &str, dialect: Dialect) -> bool {
    let own = match dialect {
        Dialect::Postgres => POSTGRES,
        Dialect::MySql | Dialect::MariaDb => MYSQL,
        Dialect::Sqlite => SQLITE,
        Dialect::SqlServer => "",
    };
    [TOTAL, COMMON, own].iter().any(|list| is_among(function, list))
}

pub fn writes_nothing(function: &str, dialect: Dialect) -> bool {
    is_immutable(function, dialect)
        || [KEYWORDS, CLOCKS, UUIDS, VOLATILE, READERS].iter().any(|list| is_among(function, list))
}

pub fn is_postgres_type(base: &str) -> bool {
    is_among(base.split(' ').next().unwrap_or_default(), POSTGRES_TYPES)
}

/// SQL that behaves like a call without arguments that is not immutable. `salt` tells calls apart.
pub fn stand_in(function: &str, dialect: Dialect, now: &str, salt: usize) -> Option<String> {
    let is_postgres = dialect == Dialect::Postgres;
    let moment = |data_type: &str, text: &str| {
        if is_postgres { format!("CAST('{text}' AS {data_type})") } else { format!("'{text}'") }
    };
    let hash = format!("md5(concat('{salt} ', row_number() OVER ()))");
    Some(match function {
        "current_date" | "curdate" => moment("date", now.get(..10)?),
        "localtimestamp" => moment("timestamp", now),
        _ if is_among(function, CLOCKS) || is_among(function, "clock_timestamp sysdate") => moment("timestamptz", now),
        _ if dialect == Dialect::Sqlite => return None,
        _ if is_among(function, UUIDS) && is_postgres => format!("CAST({hash} AS uuid)"),
        "uuid" => format!("concat({hash}, '0000')"),
        // Multiples of the golden ratio spread evenly and do not repeat.
        "random" | "rand" => format!("mod((row_number() OVER () + {salt}) * 0.618033988749895, 1)"),
        _ => return None,
    })
}
