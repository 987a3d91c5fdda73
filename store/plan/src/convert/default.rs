//! Translates a column's default to fit the column's new type.

use crowfoot_schema::{DataType, Dialect, TypeFamily};
use crowfoot_sql::quote;

use super::expression::{Kind, Translator, is_moment, unquoted};
use crate::text::words;

impl Translator<'_> {
    pub fn default(&self, text: &str, data_type: &DataType) -> Option<String> {
        let wanted = Kind::of(data_type);
        if let Some(call) = self.changing_default(text, data_type) {
            return Some(call);
        }
        let (value, kind) = Translator { sources: Vec::new(), ..*self }.value(text)?;
        let inside = unquoted(&value);
        let is_long =
            self.to == Dialect::MySql && data_type.sizes().is_empty() && matches!(wanted, Kind::Text | Kind::Other);
        match (wanted, kind) {
            (Kind::Truth, Kind::Truth) => Some(value),
            (Kind::Truth, _) => self.truth_of(inside),
            (Kind::Whole, Kind::Quoted) => inside.parse::<i64>().ok().map(|_| inside.to_owned()),
            (Kind::Fraction, Kind::Quoted) => {
                inside.parse::<f64>().ok().filter(|own| own.is_finite()).map(|_| inside.to_owned())
            }
            (Kind::Moment, Kind::Quoted) => is_moment(inside, data_type).then_some(value),
            (Kind::Text, Kind::Whole | Kind::Fraction) => Some(quote::literal(inside, self.to)),
            (Kind::Other, Kind::Quoted) if data_type.family() == TypeFamily::Json => {
                inside.parse::<serde_json::Value>().ok().map(|_| if is_long { format!("({value})") } else { value })
            }
            (Kind::Other, Kind::Quoted) if data_type.family() == TypeFamily::Binary => {
                (inside.is_empty() && self.to == Dialect::Postgres).then_some(value)
            }
            // MySQL takes a default for a long column only as an expression.
            (Kind::Text, Kind::Quoted) if is_long => Some(format!("({value})")),
            (_, Kind::Null) => None,
            _ => wanted.with(kind).map(|_| value),
        }
    }

    /// The present moment, or a random UUID.
    fn changing_default(&self, text: &str, data_type: &DataType) -> Option<String> {
        const CLOCKS: &str = "now current_timestamp localtimestamp localtime getdate sysdatetime getutcdate sysutcdatetime \
                              sysdatetimeoffset transaction_timestamp current_date curdate datetime'now date'now \
                              nowattimezone'utc timezone'utc";
        const RANDOM: &str = "gen_random_uuid uuid_generate_v4 uuid newid newsequentialid uuidv4";
        let call: String = words(text, self.from).concat().replace(['(', ')'], "");
        let call = call.split("::").next()?;
        let is_in =
            |list: &str| list.split(' ').any(|known| call.strip_prefix(known).is_some_and(|rest| rest.len() < 2));
        let call = match (data_type.family(), self.to) {
            (TypeFamily::Date, Dialect::SqlServer) if is_in(CLOCKS) => "CAST(getdate() AS date)",
            (TypeFamily::Date, _) if is_in(CLOCKS) => "CURRENT_DATE",
            (TypeFamily::Timestamp, Dialect::MySql | Dialect::MariaDb) if is_in(CLOCKS) => {
                return Some(data_type.as_str().replace("datetime", "CURRENT_TIMESTAMP"));
            }
            (TypeFamily::Timestamp, _) if is_in(CLOCKS) => "CURRENT_TIMESTAMP",
            (TypeFamily::Uuid | TypeFamily::Text, Dialect::Postgres) if is_in(RANDOM) => "gen_random_uuid()",
            (TypeFamily::Uuid | TypeFamily::Text, Dialect::SqlServer) if is_in(RANDOM) => "newid()",
            (TypeFamily::Uuid | TypeFamily::Text, Dialect::MySql | Dialect::MariaDb) if is_in(RANDOM) => "(uuid())",
            _ => return None,
        };
        Some(call.to_owned())
    }
}
