//! The time zone of a PostgreSQL session, which decides what turning `timestamp` into `timestamptz` or back does.

use crowfoot_schema::{DataType, Dialect, TypeFamily};
use crowfoot_sql::phrase::is_among;
use crowfoot_sql::statement::Statement;
use itertools::Itertools;

use super::evidence::Test;
use super::model::casts;
use super::walk::Analyser;

/// The zones that have always been UTC, with or without `Etc/` before them.
const UTC: &str = "utc utc0 utc+0 utc-0 uct gmt gmt0 gmt+0 gmt-0 greenwich universal zulu 0 +0 +00 +00:00";

/// The zones that `ALTER ROLE` and `ALTER DATABASE` have set for this database. Of those that apply to this role, the
/// one with the lowest rank counts.
const SETTINGS: &str = "(SELECT split_part(setting, '=', 2) AS zone, \
    setrole IN (0, (SELECT oid FROM pg_catalog.pg_roles WHERE rolname = session_user)) AS is_own, \
    CAST(setrole = 0 AS integer) * 2 + CAST(setdatabase = 0 AS integer) AS rank \
    FROM pg_catalog.pg_db_role_setting, pg_catalog.unnest(setconfig) AS setting WHERE setting ILIKE 'timezone=%' \
    AND setdatabase IN (0, (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database()))) AS settings";
const CONFIGURED: &str = "SELECT setting AS zone FROM pg_catalog.pg_file_settings \
    WHERE lower(name) = 'timezone' ORDER BY seqno DESC LIMIT 1";

fn is_utc(zone: &str) -> bool {
    is_among(zone.to_lowercase().trim_start_matches("etc/"), UTC)
}

impl Analyser<'_> {
    /// Whether the session is in UTC, if the script has set its zone.
    pub fn sets_utc(&self) -> Option<bool> {
        self.interpreter.setting("timezone")?.first().filter(|it| !is_among(it, "local default")).map(|it| is_utc(it))
    }

    /// Outside a transaction `SET LOCAL` does nothing, and must not vouch for what follows.
    pub fn sets_utc_in_vain(&self, statement: &Statement) -> bool {
        let Statement::Set { name, values, local: true } = statement else { return false };
        name == "timezone" && values.iter().any(|it| is_utc(it)) && !self.transaction.is_open() && self.depth == 0
    }

    pub fn changes_zoning(&self, from: &DataType, to: &DataType) -> bool {
        let [from, to] = [from, to].map(|it| casts::underlying(self.schema(), it));
        let are_moments = [&from, &to].iter().all(|it| it.family() == TypeFamily::Timestamp);
        self.dialect == Dialect::Postgres && are_moments && from.base() != to.base()
    }

    /// Whether the session is in another zone than UTC. A probe's own is always UTC, so it reads the settings from
    /// which other sessions get theirs.
    pub fn is_outside_utc(&mut self) -> Test {
        if let Some(is_utc) = self.sets_utc() {
            return if is_utc { Test::Never } else { Test::Always };
        }
        let names = UTC.split(' ').map(|name| format!("'{name}'")).join(", ");
        let is_other = format!("replace(lower(zone), 'etc/', '') NOT IN ({names})");
        let mut ask = |name: &str, from: String| self.ask_catalog(&format!("time zones besides UTC {name}"), &from);
        let own = format!("SELECT zone FROM {SETTINGS} WHERE is_own ORDER BY rank LIMIT 1");
        let set_here = ask("that are set for this role or database", format!("({own}) AS own WHERE {is_other}"));
        let set_for_others = ask("that are set for other roles", format!("{SETTINGS} WHERE NOT is_own AND {is_other}"));
        let configured = ask("in the server's configuration", format!("({CONFIGURED}) AS configured WHERE {is_other}"));
        let is_unset = self.ask_catalog(
            "sessions that take the server's time zone",
            &format!("(SELECT 1) AS session WHERE NOT EXISTS ({own})"),
        );
        Test::Any(vec![set_here, Test::All(vec![is_unset, configured]), set_for_others.maybe()])
    }
}
