//! Probes give counts, and nothing else.

use std::time::Duration;

use crowfoot_db::{NotCounted, ProbeLimits, Prober, Target};
use crowfoot_schema::{Dialect, Progress};
use crowfoot_tests::{ENGINES, TestDatabase};

use crate::no_secrets;

const GOATS: &str = "CREATE TABLE goat (name varchar(9)); INSERT INTO goat VALUES ('Heidi'), (NULL), (NULL);";
const ALL: &str = "SELECT count(*) FROM goat";

fn prober(url: &str, limits: ProbeLimits) -> Prober {
    Prober::open(&Target::typed(url).unwrap(), &no_secrets(), limits, &Progress::default()).unwrap()
}

#[test]
fn a_failed_probe_quotes_no_value_and_the_next_one_runs() {
    for dialect in ENGINES {
        let database = TestDatabase::with(dialect, GOATS);
        let mut prober = prober(&database.url(), ProbeLimits::default());
        assert_eq!(prober.count("select COUNT(*) from goat where name is null; -- nameless"), Ok(2));
        let quotes_the_name = match dialect {
            Dialect::Postgres => "name::int = 1",
            Dialect::MariaDb => "length(name) + 9223372036854775807 > 0",
            _ => "json_extract('{}', name)",
        };
        let error = prober.count(&format!("{ALL} WHERE {quotes_the_name}")).unwrap_err();
        assert!(!format!("{error} {error:?}").contains("Heidi"));
        assert_eq!(matches!(error, NotCounted::InvalidValue { .. }), dialect != Dialect::Sqlite, "{error}");
        assert_eq!(prober.count(ALL), Ok(3));
    }
}

#[test]
fn only_a_count_is_sent() {
    let database = TestDatabase::with(Dialect::Sqlite, GOATS);
    let mut prober = prober(&database.url(), ProbeLimits::default());
    for sql in [
        "SELECT length(name) FROM goat",
        "SELECT count(*) FROM goat; DELETE FROM goat",
        "SELECT count(*) FROM goat) + (SELECT length(name) FROM goat",
        "SELECT count(*) FROM goat GROUP BY 1 HAVING 0 UNION SELECT length(name) FROM goat",
    ] {
        assert_eq!(prober.count(sql), Err(NotCounted::NotACount), "{sql}");
    }
}

#[test]
fn a_probe_cannot_write_through_a_function() {
    for (dialect, function) in [
        (Dialect::Postgres, "CREATE FUNCTION cull() RETURNS int LANGUAGE sql AS 'DELETE FROM goat; SELECT 1';"),
        (
            Dialect::MariaDb,
            "\nDELIMITER //\nCREATE FUNCTION cull() RETURNS int BEGIN DELETE FROM goat; RETURN 1; END//",
        ),
    ] {
        let database = TestDatabase::with(dialect, &[GOATS, function].concat());
        let counted = prober(&database.url(), ProbeLimits::default())
            .count("SELECT count(*) FROM (SELECT 1) one WHERE cull() = 1");
        assert_eq!(counted, Err(NotCounted::Failed { code: "25006".into() }));
        assert_eq!(database.value(ALL), "3");
    }
}

#[test]
fn a_slow_probe_is_stopped() {
    for dialect in ENGINES {
        let database = TestDatabase::with(dialect, GOATS);
        let mut prober =
            prober(&database.url(), ProbeLimits { statement: Duration::from_secs(1), ..Default::default() });
        let copies: String = (0..25).map(|copy| format!(" CROSS JOIN goat g{copy}")).collect();
        assert_eq!(prober.count(&format!("{ALL}{copies}")), Err(NotCounted::TimedOut), "{dialect}");
        assert_eq!(prober.count(ALL), Ok(3));
    }
}

#[test]
fn a_probe_does_not_wait_long_for_a_lock() {
    for dialect in ENGINES {
        let database = TestDatabase::with(dialect, GOATS);
        let mut prober = prober(&database.url(), ProbeLimits { lock: Duration::from_millis(50), ..Default::default() });
        let lock = database.hold(match dialect {
            Dialect::Postgres => "BEGIN; LOCK TABLE goat;",
            Dialect::MariaDb => "LOCK TABLES goat WRITE;",
            _ => "BEGIN EXCLUSIVE;",
        });
        assert_eq!(prober.count(ALL), Err(NotCounted::Locked), "{dialect}");
        drop(lock);
    }
}

#[test]
fn rows_that_a_policy_hides_make_no_false_count() {
    let database = TestDatabase::with(Dialect::Postgres, GOATS);
    database.run("CREATE USER blinkered PASSWORD 'hay'; GRANT SELECT ON goat TO blinkered; ALTER TABLE goat ENABLE ROW LEVEL SECURITY;");
    assert_eq!(prober(&database.url_as("blinkered:hay"), ProbeLimits::default()).count(ALL), Err(NotCounted::Denied));
}
