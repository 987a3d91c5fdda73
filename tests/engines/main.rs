//! Tests on real PostgreSQL, MariaDB and SQLite, in one binary so that they share the servers.

mod dialects;
mod impact;
mod interpreter;
mod introspection;
mod migrate;
mod plans;
mod probes;
mod secrets;
mod servers;

use crowfoot_db::{Error, Keychain, Reading, Secrets, Target};
use crowfoot_schema::{Progress, Schema};
use crowfoot_tests::TestDatabase;

/// Nothing is saved, and nothing is or can be approved.
fn no_secrets() -> Secrets {
    Secrets::new(None, Keychain::in_memory())
}

fn read_url(url: &str) -> Result<Reading, Error> {
    crowfoot_db::read(&Target::typed(url)?, &no_secrets(), &Progress::default())
}

/// The live schema, all of which must be understood.
fn read(database: &TestDatabase) -> Schema {
    let reading = read_url(&database.url()).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!((reading.warnings, reading.not_understood), Default::default());
    reading.schema
}
