//! Passwords reach the server that they belong to, and go nowhere else.

use std::process::Command;
use std::{env, fs};

use crowfoot_db::{Error, Keychain, Remembered, Secrets, Target, test_connection};
use crowfoot_schema::{Dialect, Progress};
use crowfoot_tests::TestDatabase;
use tempfile::TempDir;

const PASSWORD: &str = "h@y/loft";

/// A database, and on its server a user with [`PASSWORD`].
fn with_user(dialect: Dialect, user: &str) -> TestDatabase {
    let database = TestDatabase::new(dialect);
    database.run(&match dialect {
        Dialect::Postgres => format!("CREATE USER {user} PASSWORD '{PASSWORD}';"),
        _ => format!("CREATE USER {user} IDENTIFIED BY '{PASSWORD}'; GRANT SELECT ON * TO {user};"),
    });
    database
}

fn connect(target: &Target, secrets: &Secrets) -> Result<String, Error> {
    test_connection(target, secrets, &Progress::default())
}

#[test]
fn a_typed_password_lasts_for_the_process() {
    for dialect in [Dialect::Postgres, Dialect::MariaDb] {
        let (database, secrets) = (with_user(dialect, "typist"), crate::no_secrets());
        let stored = Target::parse(&database.url_as("typist")).unwrap();
        assert!(matches!(connect(&stored, &secrets), Err(Error::NeedsPassword { refused: false, .. })));
        let error = connect(&stored.clone().with_password("straw"), &secrets).unwrap_err();
        assert!(matches!(error, Error::NeedsPassword { refused: true, .. }) && !format!("{error:?}").contains("straw"));

        let typed = Target::typed(&database.url_as("typist:h%40y%2Floft")).unwrap();
        assert!(connect(&typed, &secrets).unwrap().starts_with(&dialect.to_string()));
        assert_eq!(typed.location(), stored.location());
        connect(&stored, &secrets).unwrap();
    }
}

#[test]
fn a_saved_password_is_bound_to_its_host_and_user() {
    let (database, home) = (with_user(Dialect::Postgres, "saver"), TempDir::new().unwrap());
    database.run(&format!("CREATE USER twin PASSWORD '{PASSWORD}';"));
    let (url, secrets) = (database.url_as("saver"), Secrets::new(home.path(), Keychain::in_memory()));
    let remembered = secrets.remember(&Target::typed(&url).unwrap().with_password(PASSWORD));
    assert_eq!(remembered.unwrap(), Remembered::InKeychain);
    connect(&Target::parse(&url).unwrap(), &secrets).unwrap();
    for elsewhere in
        [url.replace("127.0.0.1", "localhost"), format!("{url}?hostaddr=127.0.0.1"), database.url_as("twin")]
    {
        let result = connect(&Target::parse(&elsewhere).unwrap(), &secrets);
        assert!(matches!(result, Err(Error::NeedsPassword { refused: false, .. })), "{elsewhere}: {result:?}");
    }
    for approval in fs::read_dir(home.path().join("approvals")).unwrap() {
        assert!(!fs::read_to_string(approval.unwrap().path()).unwrap().contains("loft"));
    }
}

#[test]
fn a_password_command_runs_only_as_approved() {
    let (database, home) = (with_user(Dialect::Postgres, "runner"), TempDir::new().unwrap());
    let secrets = Secrets::new(home.path(), Keychain::in_memory());
    let trace = home.path().join("ran");
    let script = home.path().join("my script");
    fs::write(&script, format!("touch \"$1\"; echo '{PASSWORD}'; exit ${{2:-0}}")).unwrap();
    let command = format!("sh '{}' '{}'", script.display(), trace.display());
    let target =
        |user, command: &str| Target::parse(&database.url_as(user)).unwrap().with_password_command(Some(command));
    let asks = |target: &Target| match connect(target, &secrets) {
        Err(Error::NeedsApproval(approval)) => approval,
        other => panic!("{other:?}"),
    };

    let approval = asks(&target("runner", &command));
    assert!(approval.to_string().contains("my script") && !trace.exists());
    secrets.approve(&approval).unwrap();
    connect(&target("runner", &command), &secrets).unwrap();
    assert!(trace.exists());

    asks(&target("another", &command));
    let failing = target("runner", &format!("{command} 3"));
    secrets.approve(&asks(&failing)).unwrap();
    assert_eq!(
        connect(&failing, &secrets).unwrap_err().to_string(),
        "the password command \"sh\" failed (exit status: 3)"
    );
}

/// The environment belongs to the whole process, so the test runs itself again with its own.
#[test]
fn pgpassword_goes_only_to_a_server_that_the_person_named() {
    let Ok(url) = env::var("CROWFOOT_TEST_URL") else {
        let database = with_user(Dialect::Postgres, "variable");
        let mut again = Command::new(env::current_exe().unwrap());
        again.args(["--exact", "secrets::pgpassword_goes_only_to_a_server_that_the_person_named"]).env_clear();
        let output =
            again.env("CROWFOOT_TEST_URL", database.url_as("variable")).env("PGPASSWORD", PASSWORD).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        return assert!(printed.contains("1 passed"), "{printed}");
    };
    let home = TempDir::new().unwrap();
    let (secrets, pulled) = (Secrets::new(home.path(), Keychain::in_memory()), Target::parse(&url).unwrap());
    connect(&Target::typed(&url).unwrap(), &secrets).unwrap();
    let Err(Error::NeedsApproval(approval)) = connect(&pulled, &secrets) else { panic!("PGPASSWORD was sent") };
    secrets.approve(&approval).unwrap();
    connect(&pulled, &secrets).unwrap();
}
