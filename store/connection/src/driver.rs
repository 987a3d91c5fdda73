//! The three sqlx drivers behind one type, and the runtime that lets callers block on them.

use std::fmt::Display;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use crowfoot_schema::Progress;
use sqlx::mysql::MySqlConnectOptions;
use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, Column, ColumnIndex, ConnectOptions, Connection, Decode, Executor};
use tokio::runtime::{Builder, Runtime};

use crate::target::{Place, Protocol, Server, sqlite_header};
use crate::{Failure, Row};

/// How often a wait looks whether it was cancelled.
const POLL: Duration = Duration::from_millis(50);

/// A SQLite file is opened read-only for `Read`. On a server, that is up to the transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

#[derive(Clone)]
pub(crate) enum Options {
    Postgres(PgConnectOptions),
    MySql(MySqlConnectOptions),
    Sqlite(SqliteConnectOptions),
}

pub(crate) enum Driver {
    Postgres(sqlx::PgConnection),
    MySql(sqlx::MySqlConnection),
    Sqlite(sqlx::SqliteConnection),
}

/// Blocks until `work` ends, the time is up, or the person cancels.
pub(crate) fn within<T>(limit: Duration, progress: &Progress, work: impl Future<Output = T>) -> Result<T, Failure> {
    static RUNTIME: LazyLock<std::io::Result<Runtime>> =
        LazyLock::new(|| Builder::new_current_thread().enable_all().build());
    let cancelled = async {
        while progress.check().is_ok() {
            tokio::time::sleep(POLL).await;
        }
    };
    RUNTIME.as_ref().map_err(unusable)?.block_on(async {
        tokio::select! {
            biased;
            done = tokio::time::timeout(limit, work) => done.map_err(|_| Failure::TimedOut(limit)),
            () = cancelled => Err(Failure::Cancelled),
        }
    })
}

fn unusable(cause: impl Display) -> Failure {
    Failure::Disconnected(cause.to_string())
}

impl Options {
    /// `name` tells this session from all others on a PostgreSQL server.
    pub fn new(place: &Place, password: Option<&str>, access: Access, name: &str) -> Result<Self, Failure> {
        Ok(match place {
            Place::File(path) => Self::Sqlite(sqlite(path, access)?),
            Place::Server(server) => match server.protocol {
                Protocol::Postgres => Self::Postgres(postgres(server, password)?.application_name(name)),
                Protocol::MySql => Self::MySql(mysql(server, password)?),
            },
        })
    }

    pub async fn connect(&self) -> Result<Driver, Failure> {
        Ok(match self {
            Self::Postgres(options) => Driver::Postgres(options.connect().await?),
            Self::MySql(options) => Driver::MySql(options.connect().await?),
            Self::Sqlite(options) => Driver::Sqlite(options.connect().await?),
        })
    }
}

fn postgres(server: &Server, password: Option<&str>) -> Result<PgConnectOptions, Failure> {
    let mut options = PgConnectOptions::new_without_pgpass()
        .host(&server.host())
        .port(server.port())
        .username(&server.user())
        .database(&server.database)
        // Always set: the driver would otherwise send PGPASSWORD to any server.
        .password(password.unwrap_or_default())
        // Poolers refuse start-up parameters that they do not know.
        .extra_float_digits(None);
    for (&name, value) in &server.parameters {
        options = match name {
            "hostaddr" => options.hostaddr(value.parse::<std::net::IpAddr>().map_err(unusable)?),
            "sslmode" => options.ssl_mode(value.parse()?),
            // libpq's word for the system's certificates, which the driver always trusts.
            "sslrootcert" if value != "system" => options.ssl_root_cert(existing(value)?),
            "sslcert" => options.ssl_client_cert(existing(value)?),
            "sslkey" => options.ssl_client_key(existing(value)?),
            "options" => {
                let settings = value.split_whitespace().filter_map(|word| word.split_once('='));
                options.options(
                    settings.map(|(name, value)| (name.trim_start_matches("-c").trim_start_matches('-'), value)),
                )
            }
            _ => options,
        };
    }
    Ok(options)
}

fn mysql(server: &Server, password: Option<&str>) -> Result<MySqlConnectOptions, Failure> {
    let mut options = MySqlConnectOptions::new()
        .port(server.port())
        .username(&server.user())
        .database(&server.database)
        // Statements must mean what they would mean in the engine's own client.
        .pipes_as_concat(false)
        .timezone(None);
    options = match server.host() {
        socket if socket.starts_with('/') => options.socket(socket),
        host => options.host(&host),
    };
    if let Some(password) = password {
        options = options.password(password);
    }
    for (&name, value) in &server.parameters {
        options = match name {
            "sslmode" => options.ssl_mode(value.parse()?),
            "sslrootcert" => options.ssl_ca(existing(value)?),
            "sslcert" => options.ssl_client_cert(existing(value)?),
            "sslkey" => options.ssl_client_key(existing(value)?),
            _ => options,
        };
    }
    Ok(options)
}

/// The driver's own error would not say which file is missing.
fn existing(file: &str) -> Result<&Path, Failure> {
    Some(Path::new(file)).filter(|path| path.is_file()).ok_or_else(|| unusable(format!("there is no file {file:?}")))
}

fn sqlite(path: &Path, access: Access) -> Result<SqliteConnectOptions, Failure> {
    // An absolute path is never taken for one of SQLite's `file:` URIs.
    let path = path.canonicalize().map_err(unusable)?;
    if !path.is_file() {
        return Err(unusable("it is not a file"));
    }
    let is_wal_mode = sqlite_header(&path).is_some_and(|header| header[18] == 2);
    let mut log = path.clone().into_os_string();
    log.push("-wal");
    // Even a reader leaves `-wal` and `-shm` files beside a WAL database that nobody has open.
    let is_at_rest = is_wal_mode && !Path::new(&log).exists();
    let is_reading = access == Access::Read;
    Ok(SqliteConnectOptions::new().filename(path).read_only(is_reading).immutable(is_reading && is_at_rest))
}

impl Driver {
    pub async fn rows(&mut self, sql: &str) -> Result<Vec<Row>, Failure> {
        let sql = sqlx::raw_sql(AssertSqlSafe(sql));
        match self {
            Self::Postgres(connection) => as_text::<_, String>(&connection.fetch_all(sql).await?),
            // MySQL's catalog shows binary defaults raw, so its text may not be UTF-8.
            Self::MySql(connection) => as_text::<_, Vec<u8>>(&connection.fetch_all(sql).await?),
            Self::Sqlite(connection) => as_text::<_, Vec<u8>>(&connection.fetch_all(sql).await?),
        }
    }

    pub async fn close(self) -> Result<(), Failure> {
        Ok(match self {
            Self::Postgres(connection) => connection.close().await,
            Self::MySql(connection) => connection.close().await,
            Self::Sqlite(connection) => connection.close().await,
        }?)
    }
}

/// Unprepared statements answer in text on every engine, whatever a column's type.
fn as_text<R: sqlx::Row, Cell: AsRef<[u8]> + for<'r> Decode<'r, R::Database>>(rows: &[R]) -> Result<Vec<Row>, Failure>
where
    usize: ColumnIndex<R>,
{
    let columns = rows.first().map(R::columns).unwrap_or_default();
    let names: Arc<[String]> = columns.iter().map(|column| column.name().to_lowercase()).collect();
    let text = |cell: Cell| String::from_utf8_lossy(cell.as_ref()).into_owned();
    let convert = |row: &R| {
        let values = (0..row.len()).map(|position| Ok(row.try_get_unchecked::<Option<Cell>, _>(position)?.map(text)));
        Ok(Row { names: names.clone(), values: values.collect::<Result<_, Failure>>()? })
    };
    rows.iter().map(convert).collect()
}
