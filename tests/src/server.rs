//! One PostgreSQL and one MariaDB server for each test binary, started on first use.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

use crate::program::{find, isolated, output};

pub(crate) static POSTGRES: LazyLock<Server> = LazyLock::new(Server::postgres);
pub(crate) static MARIADB: LazyLock<Server> = LazyLock::new(Server::mariadb);

/// The superuser, who needs no password.
pub(crate) const ADMIN: &str = "root";
/// Neither server runs as root.
const NOBODY: u32 = 65534;
const START_TIMEOUT: Duration = Duration::from_secs(60);

/// Runs a server until stdin closes, which happens however the test process ends.
const WATCHDOG: &str = r#"folder=$1 signal=$2; shift 2
"$@" </dev/null & server=$!
read -r _
kill -s "$signal" "$server"; wait "$server"; rm -rf "$folder""#;

pub(crate) struct Server {
    /// Holds the data, the log and the Unix socket.
    pub folder: PathBuf,
    pub port: u16,
    runs_as_nobody: bool,
    watchdog: Option<Child>,
}

/// One of PostgreSQL's programs, of the same version as the server.
pub(crate) fn postgres_program(name: &str) -> PathBuf {
    find("initdb").canonicalize().expect("initdb exists").with_file_name(name)
}

impl Server {
    fn postgres() -> Self {
        let mut server = Self::prepare();
        let data = server.folder.join("data");
        let mut install = server.command(&postgres_program("initdb"));
        install.args(["--no-sync", "--encoding=UTF8", "--locale=C", "--auth=trust", "-U", ADMIN]).arg(&data);
        output(&mut install, "").unwrap_or_else(|error| panic!("initdb failed: {error}"));
        let access =
            format!("local all all trust\nhost all {ADMIN} samehost trust\nhost all all samehost scram-sha-256\n");
        fs::write(data.join("pg_hba.conf"), access).expect("the data folder is writable");
        let settings = [format!("-D{}", data.display()), format!("-k{}", server.folder.display())];
        let fixed = "--listen_addresses=127.0.0.1 --fsync=off --full_page_writes=off --autovacuum=off \
                     --max_locks_per_transaction=1024";
        server.start(&postgres_program("postgres"), "QUIT", fixed, &settings);
        server.await_ready(|server| server.psql("postgres"));
        server
    }

    fn mariadb() -> Self {
        let mut server = Self::prepare();
        let settings = [
            format!("--datadir={}/data", server.folder.display()),
            format!("--socket={}", server.mariadb_socket().display()),
            format!("--tmpdir={}", server.folder.display()),
        ];
        let fixed = "--no-defaults --bind-address=127.0.0.1 --skip-name-resolve --character-set-server=utf8mb4 \
                     --innodb-log-file-size=8M --innodb-flush-log-at-trx-commit=0 --innodb-doublewrite=0 \
                     --innodb-flush-method=nosync --debug-no-sync";
        let mut install = server.command(&find("mariadb-install-db"));
        install
            .args(fixed.split(' '))
            .args(&settings)
            .args(["--auth-root-authentication-method=normal", "--skip-test-db"]);
        output(&mut install, "").unwrap_or_else(|error| panic!("mariadb-install-db failed: {error}"));
        server.start(&find("mariadbd"), "KILL", fixed, &settings);
        server.await_ready(|server| server.mariadb_client("mariadb"));
        server
    }

    fn prepare() -> Self {
        // Not under TMPDIR, which may be closed to `nobody` or too long for a socket's path.
        let folder =
            tempfile::Builder::new().prefix("crowfoot-test-").tempdir_in("/tmp").expect("/tmp is writable").keep();
        let runs_as_nobody = fs::metadata(&folder).expect("the folder exists").uid() == 0;
        if runs_as_nobody {
            chown(&folder, Some(NOBODY), Some(NOBODY)).expect("root can give a folder away");
        }
        Self { folder, port: 0, runs_as_nobody, watchdog: None }
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = isolated(program);
        command.current_dir(&self.folder).env("LC_ALL", "C");
        if self.runs_as_nobody {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn start(&mut self, program: &Path, stop_signal: &str, fixed: &str, settings: &[String]) {
        let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|listener| listener.local_addr());
        self.port = free.expect("a loopback port is free").port();
        let mut command = self.command(Path::new("/bin/sh"));
        command.args(["-c", WATCHDOG, "watchdog"]).arg(&self.folder).arg(stop_signal);
        command.arg(program).args(fixed.split(' ')).args(settings).arg(format!("--port={}", self.port));
        let log = File::create(self.folder.join("log")).expect("the folder is writable");
        // In a group of its own, the watchdog survives the Ctrl-C that ends the tests, and can clean up.
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(log);
        self.watchdog = Some(command.spawn().expect("sh starts"));
    }

    fn await_ready(&self, client: impl Fn(&Self) -> Command) {
        let deadline = Instant::now() + START_TIMEOUT;
        while let Err(error) = output(&mut client(self), "SELECT 1;") {
            let log = || fs::read_to_string(self.folder.join("log")).unwrap_or_default();
            assert!(Instant::now() < deadline, "the server did not start: {error}\n{}", log());
            thread::sleep(Duration::from_millis(50));
        }
    }

    pub fn mariadb_socket(&self) -> PathBuf {
        self.folder.join("socket")
    }

    pub fn postgres_client(&self, program: &str, database: &str) -> Command {
        let mut command = isolated(&postgres_program(program));
        command.arg("-h").arg(&self.folder).args(["-p", &self.port.to_string(), "-U", ADMIN, "-d", database]);
        command
    }

    pub fn psql(&self, database: &str) -> Command {
        let mut command = self.postgres_client("psql", database);
        command.args(["-XAtq", "-v", "ON_ERROR_STOP=1", "-P", "null=NULL", "-F", "\t"]);
        command
    }

    pub fn mariadb_client(&self, program: &str) -> Command {
        let mut command = isolated(&find(program));
        command
            .args(["--no-defaults", "--default-character-set=utf8mb4", "-u", ADMIN, "-S"])
            .arg(self.mariadb_socket());
        command
    }
}
