//! A fresh database for one test.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use crowfoot_schema::Dialect;
use tempfile::TempDir;

use crate::program::{find, isolated, output};
use crate::server::{ADMIN, MARIADB, POSTGRES};

/// The engines that tests run on.
pub const ENGINES: [Dialect; 3] = [Dialect::Postgres, Dialect::MariaDb, Dialect::Sqlite];

/// Empty at first, and dropped with the value. Its methods panic where a test should fail.
pub struct TestDatabase {
    name: String,
    home: Home,
}

enum Home {
    Postgres,
    MariaDb,
    Sqlite(TempDir),
}

/// A session that keeps its locks until it is dropped.
pub struct Held(Child);

impl TestDatabase {
    pub fn new(dialect: Dialect) -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        let home = match dialect {
            Dialect::Postgres => Home::Postgres,
            Dialect::MariaDb => Home::MariaDb,
            Dialect::Sqlite => Home::Sqlite(TempDir::new().expect("a temporary folder")),
            Dialect::MySql | Dialect::SqlServer => panic!("the tests have no {dialect} server"),
        };
        let database = Self { name: format!("test{}", NEXT.fetch_add(1, Ordering::Relaxed)), home };
        let created = match database.home {
            // Any write makes the file, header and all.
            Home::Sqlite(_) => database.try_run("PRAGMA user_version = 0;"),
            _ => database.administer(&format!("CREATE DATABASE {};", database.name)),
        };
        created.unwrap_or_else(|error| panic!("cannot create a {dialect} database: {error}"));
        database
    }

    pub fn with(dialect: Dialect, sql: &str) -> Self {
        let database = Self::new(dialect);
        database.run(sql);
        database
    }

    pub fn dialect(&self) -> Dialect {
        match self.home {
            Home::Postgres => Dialect::Postgres,
            Home::MariaDb => Dialect::MariaDb,
            Home::Sqlite(_) => Dialect::Sqlite,
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// As the superuser, who needs no password.
    pub fn url(&self) -> String {
        self.url_as(ADMIN)
    }

    /// As `user` or `user:password`. Users are shared by all tests of a binary.
    pub fn url_as(&self, user: &str) -> String {
        match &self.home {
            Home::Postgres => format!("postgres://{user}@127.0.0.1:{}/{}", POSTGRES.port, self.name),
            Home::MariaDb => format!("mysql://{user}@127.0.0.1:{}/{}", MARIADB.port, self.name),
            Home::Sqlite(folder) => format!("sqlite:{}", self.file(folder)),
        }
    }

    pub fn socket_url(&self) -> String {
        let name = &self.name;
        match self.home {
            Home::Postgres => {
                format!("postgres://{ADMIN}@/{name}?host={}&port={}", POSTGRES.folder.display(), POSTGRES.port)
            }
            Home::MariaDb => format!("mysql://{ADMIN}@localhost/{name}?socket={}", MARIADB.mariadb_socket().display()),
            Home::Sqlite(_) => self.url(),
        }
    }

    /// Runs a script through the engine's own client.
    #[track_caller]
    pub fn run(&self, sql: &str) {
        self.query(sql);
    }

    /// Stops at the first error, and gives the client's words for it.
    pub fn try_run(&self, sql: &str) -> Result<(), String> {
        output(&mut self.client(), sql).map(drop)
    }

    /// The rows as text, with `NULL` for null. Values must hold no tabs or line breaks.
    #[track_caller]
    pub fn query(&self, sql: &str) -> Vec<Vec<String>> {
        match output(&mut self.client(), sql) {
            Ok(rows) => rows.lines().map(|row| row.split('\t').map(str::to_owned).collect()).collect(),
            Err(error) => panic!("{} refused the script: {error}\n{sql:.4000}", self.dialect()),
        }
    }

    /// The one value that a query gives.
    #[track_caller]
    pub fn value(&self, sql: &str) -> String {
        let mut values = self.query(sql).concat();
        assert_eq!(values.len(), 1, "{sql} gave {values:?}");
        values.remove(0)
    }

    /// The schema as the engine's own tool writes it, without the lines that differ on each run.
    pub fn dump(&self) -> String {
        let dumped = match self.home {
            Home::Postgres => output(POSTGRES.postgres_client("pg_dump", &self.name).arg("--schema-only"), ""),
            Home::MariaDb => {
                output(MARIADB.mariadb_client("mariadb-dump").args(["--no-data", "--routines", &self.name]), "")
            }
            Home::Sqlite(_) => output(&mut self.client(), ".schema"),
        };
        let dump = dumped.unwrap_or_else(|error| panic!("cannot dump: {error}"));
        let is_noise = |line: &str| ["--", "\\restrict", "\\unrestrict"].iter().any(|start| line.starts_with(start));
        dump.lines().filter(|line| !line.is_empty() && !is_noise(line)).flat_map(|line| [line, "\n"]).collect()
    }

    /// Runs `sql`, such as `BEGIN; LOCK TABLE t;`, and leaves its session open.
    pub fn hold(&self, sql: &str) -> Held {
        let mut child = self.client().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("the client starts");
        writeln!(child.stdin.as_mut().expect("stdin is piped"), "{sql}\nSELECT 'held';").expect("the client reads");
        let lines = BufReader::new(child.stdout.as_mut().expect("stdout is piped")).lines();
        let is_held = lines.map_while(Result::ok).any(|line| line == "held");
        let held = Held(child);
        assert!(is_held, "{sql} failed");
        held
    }

    fn file(&self, folder: &TempDir) -> String {
        format!("{}/{}.db", folder.path().display(), self.name)
    }

    fn client(&self) -> Command {
        match &self.home {
            Home::Postgres => POSTGRES.psql(&self.name),
            Home::MariaDb => {
                let mut command = MARIADB.mariadb_client("mariadb");
                command.args(["--batch", "--raw", "--skip-column-names", "--unbuffered", &self.name]);
                command
            }
            Home::Sqlite(folder) => {
                let mut command = isolated(&find("sqlite3"));
                command.args(["-init", "/dev/null", "-batch", "-bail", "-tabs", "-nullvalue", "NULL"]);
                command.args(["-cmd", "PRAGMA synchronous = OFF", &self.file(folder)]);
                command
            }
        }
    }

    fn administer(&self, sql: &str) -> Result<(), String> {
        match self.home {
            Home::Postgres => output(&mut POSTGRES.psql("postgres"), sql).map(drop),
            Home::MariaDb => output(&mut MARIADB.mariadb_client("mariadb"), sql).map(drop),
            Home::Sqlite(_) => Ok(()),
        }
    }
}

impl Drop for TestDatabase {
    fn drop(&mut self) {
        // This only saves disk space, since the server's folder goes with the test process; and a
        // server that could not start must not be asked again during a panic.
        if !std::thread::panicking() {
            self.administer(&format!("DROP DATABASE {};", self.name)).ok();
        }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // Waiting closes stdin first, which ends the session.
        self.0.wait().ok();
    }
}
