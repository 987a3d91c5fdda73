//! Where a database is. The password is kept apart from everything that can be printed or stored.

#[cfg(test)]
mod tests;
mod url;

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crowfoot_schema::Origin;
use sqlx::postgres::PgConnectOptions;

use crate::Error;

const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";

#[derive(Clone)]
pub struct Target {
    pub(crate) place: Place,
    pub(crate) password: Option<Password>,
    pub(crate) password_command: Option<String>,
    /// The person typed the location, as opposed to a file or an agent naming it.
    pub(crate) is_typed: bool,
}

#[derive(Clone)]
pub(crate) struct Password {
    pub text: String,
    pub is_typed: bool,
}

#[derive(Clone)]
pub(crate) enum Place {
    File(PathBuf),
    Server(Server),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Protocol {
    Postgres,
    MySql,
}

/// What is `None` has this machine's default, and stays out of the location that a team shares.
#[derive(Clone)]
pub(crate) struct Server {
    pub protocol: Protocol,
    /// A name, an address, or the path of a Unix socket (for PostgreSQL, of its folder).
    pub host: Option<String>,
    pub port: Option<u16>,
    pub user: Option<String>,
    pub database: String,
    pub parameters: BTreeMap<&'static str, String>,
}

impl Target {
    /// Whether a source is a SQLite file or a URL. A URL of an unknown kind counts, so that it is
    /// refused here, where its password is not repeated.
    pub fn is_database(source: &str) -> bool {
        url::split_scheme(source).is_some() || source.contains("://") || sqlite_header(Path::new(source)).is_some()
    }

    /// A location from a diagram file or an agent.
    pub fn parse(location: &str) -> Result<Self, Error> {
        let (place, password) = url::parse(location).map_err(Error::InvalidUrl)?;
        let password = password.map(|text| Password { text, is_typed: false });
        Ok(Self { place, password, password_command: None, is_typed: false })
    }

    /// A location that the person typed, and so one that may be sent `PGPASSWORD`.
    pub fn typed(text: &str) -> Result<Self, Error> {
        let mut target = Self { is_typed: true, ..Self::parse(text)? };
        if let Some(password) = &mut target.password {
            password.is_typed = true;
        }
        Ok(target)
    }

    pub fn from_origin(origin: &Origin) -> Result<Self, Error> {
        Ok(Self::parse(&origin.location)?.with_password_command(origin.password_command.as_deref()))
    }

    /// With the person's answer to [`Error::NeedsPassword`].
    pub fn with_password(self, password: &str) -> Self {
        Self { password: Some(Password { text: password.to_owned(), is_typed: true }), ..self }
    }

    /// On a typed target, the command counts as typed too, and needs no approval.
    pub fn with_password_command(self, command: Option<&str>) -> Self {
        Self { password_command: command.map(str::to_owned), ..self }
    }

    /// Whether it has a password or a command of its own, in which case no other is tried.
    pub fn brings_password(&self) -> bool {
        self.password.is_some() || self.password_command.is_some()
    }

    /// With a SQLite file's path made absolute, so that its location holds in any working folder.
    pub fn absolute(mut self) -> Self {
        if let Place::File(path) = &mut self.place
            && let Ok(absolute) = path.canonicalize()
        {
            *path = absolute;
        }
        self
    }

    /// A URL with no password, which [`Self::parse`] reads back.
    pub fn location(&self) -> String {
        url::write(&self.place)
    }

    /// The database's name, or a SQLite file's without its extension.
    pub fn database(&self) -> &str {
        match &self.place {
            Place::File(path) => path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default(),
            Place::Server(server) => &server.database,
        }
    }

    pub(crate) fn server(&self) -> Option<&Server> {
        match &self.place {
            Place::File(_) => None,
            Place::Server(server) => Some(server),
        }
    }
}

impl Server {
    pub fn host(&self) -> String {
        self.host.clone().unwrap_or_else(|| match self.protocol {
            Protocol::Postgres => PgConnectOptions::new_without_pgpass().get_host().to_owned(),
            Protocol::MySql => "localhost".to_owned(),
        })
    }

    pub fn port(&self) -> u16 {
        self.port.unwrap_or(match self.protocol {
            Protocol::Postgres => 5432,
            Protocol::MySql => 3306,
        })
    }

    pub fn user(&self) -> String {
        self.user.clone().unwrap_or_else(|| match self.protocol {
            Protocol::Postgres => PgConnectOptions::new_without_pgpass().get_username().to_owned(),
            Protocol::MySql => "root".to_owned(),
        })
    }

    /// Everything that decides who receives a password.
    pub fn endpoint(&self) -> String {
        let mut parameters = self.parameters.clone();
        parameters.retain(|name, _| *name == "hostaddr");
        let (host, port, user) = (Some(self.host()), Some(self.port()), Some(self.user()));
        url::write(&Place::Server(Self {
            protocol: self.protocol,
            host,
            port,
            user,
            database: String::new(),
            parameters,
        }))
    }
}

/// The start of a SQLite database file; `None` for anything else.
pub(crate) fn sqlite_header(path: &Path) -> Option<[u8; 20]> {
    let mut header = [0; 20];
    // Reading from a pipe would take bytes that its real reader needs.
    File::open(Some(path).filter(|path| path.is_file())?).ok()?.read_exact(&mut header).ok()?;
    header.starts_with(SQLITE_MAGIC).then_some(header)
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.location())
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
