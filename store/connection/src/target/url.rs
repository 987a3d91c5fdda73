//! Database URLs, read as libpq reads them. A general URL parser would refuse `postgres://ann@/shop`
//! and take the end of a password with a `/` in it for a path. Errors never repeat the text.

use std::collections::BTreeMap;
use std::env;

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::{Place, Protocol, Server};

const PART: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
const VALUE: &AsciiSet = &PART.remove(b'/');
const FILE: &AsciiSet = &CONTROLS.add(b'%').add(b'?');
const ENCODING_ADVICE: &str = "write /, ?, & and @ in a password or a name as %2F, %3F, %26 and %40";

/// Each parameter's spellings, ours first, without `-` or `_`. Others, such as Prisma's, are dropped:
/// they mean nothing here, and may be secret.
const PARAMETERS: [&[&str]; 12] = [
    &["host", "socket", "unixsocket"],
    &["port"],
    &["user"],
    &["password", "pwd"],
    &["dbname"],
    &["hostaddr"],
    &["sslmode"],
    &["sslrootcert", "sslca"],
    &["sslcert"],
    &["sslkey"],
    &["options"],
    &["connect_timeout", "connecttimeout"],
];

/// What these say is written into the location, so that Refresh reads the same database.
const POSTGRES_VARIABLES: [(&str, &str); 5] =
    [("host", "PGHOST"), ("hostaddr", "PGHOSTADDR"), ("port", "PGPORT"), ("user", "PGUSER"), ("dbname", "PGDATABASE")];

type Parts = BTreeMap<&'static str, String>;

/// The protocol (`None` for SQLite) and the rest. A driver's name, as in `postgresql+psycopg:`, is ignored.
pub(super) fn split_scheme(text: &str) -> Option<(Option<Protocol>, &str)> {
    let (scheme, rest) = text.trim().split_once(':')?;
    match scheme.split('+').next()?.to_ascii_lowercase().as_str() {
        "postgres" | "postgresql" => Some((Some(Protocol::Postgres), rest)),
        "mysql" | "mariadb" => Some((Some(Protocol::MySql), rest)),
        "sqlite" | "sqlite3" => Some((None, rest)),
        _ => None,
    }
}

/// The place, and the password if the URL has one.
pub(super) fn parse(text: &str) -> Result<(Place, Option<String>), String> {
    match split_scheme(text) {
        Some((Some(protocol), rest)) => server(protocol, rest.strip_prefix("//").ok_or("// must follow the scheme")?),
        Some((None, rest)) => {
            let path = decode(split(rest.strip_prefix("//").unwrap_or(rest), '?').0)?;
            if path.is_empty() || path == ":memory:" {
                return Err("it must name a SQLite file".to_owned());
            }
            Ok((Place::File(path.into()), None))
        }
        None if text.contains("://") => Err("it must start with postgres://, mysql://, mariadb:// or sqlite:".into()),
        None => Ok((Place::File(text.into()), None)),
    }
}

fn server(protocol: Protocol, text: &str) -> Result<(Place, Option<String>), String> {
    let mut parts = parts(text)?;
    if protocol == Protocol::Postgres {
        for (name, variable) in POSTGRES_VARIABLES {
            if let Some(value) = env::var(variable).ok().filter(|value| !value.is_empty()) {
                parts.entry(name).or_insert(value);
            }
        }
    }
    let (host, user, password) = (parts.remove("host"), parts.remove("user"), parts.remove("password"));
    if host.as_ref().is_some_and(|host| host.contains(',')) {
        return Err("it must name one host".to_owned());
    }
    let port = parts.remove("port").map(|port| port.parse()).transpose();
    let port = port.map_err(|_| format!("the port is not a number up to 65535; {ENCODING_ADVICE}"))?;
    let database = parts.remove("dbname");
    let mut server = Server { protocol, host, port, user, database: String::new(), parameters: parts };
    server.database = match protocol {
        Protocol::Postgres => database.unwrap_or_else(|| server.user()),
        Protocol::MySql => database.ok_or("it must name a database, as in mysql://user@host/shop")?,
    };
    Ok((Place::Server(server), password))
}

fn parts(text: &str) -> Result<Parts, String> {
    let (address, query) = split(text, '?');
    let (authority, database) = split(address, '/');
    if database.contains('@') {
        return Err(ENCODING_ADVICE.to_owned());
    }
    let (account, host_and_port) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (user, password) = split(account, ':');
    let (host, port) = match host_and_port.strip_prefix('[').map(|address| split(address, ']')) {
        Some((address, port)) => (address, port.trim_start_matches(':')),
        None => split(host_and_port, ':'),
    };
    let mut found = vec![("user", user), ("password", password), ("host", host), ("port", port), ("dbname", database)];
    for (key, value) in query.split('&').map(|pair| split(pair, '=')) {
        let plain = key.to_ascii_lowercase().replace(['-', '_'], "");
        match PARAMETERS.iter().find(|spellings| spellings.contains(&plain.as_str())) {
            Some(spellings) => found.push((spellings[0], value)),
            // This is the end of a password with a `?` in it, whose start was taken for the host.
            None if key.contains('@') || value.contains('@') => return Err(ENCODING_ADVICE.to_owned()),
            None => {}
        }
    }
    found.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| Ok((name, decode(value)?))).collect()
}

fn split(text: &str, separator: char) -> (&str, &str) {
    text.split_once(separator).unwrap_or((text, ""))
}

fn decode(text: &str) -> Result<String, String> {
    let decoded = percent_decode_str(text).decode_utf8().ok().filter(|decoded| !decoded.contains('\0'));
    Ok(decoded.ok_or("a %-escape in it is not text")?.into_owned())
}

pub(super) fn write(place: &Place) -> String {
    let server = match place {
        Place::File(path) => return format!("sqlite:{}", utf8_percent_encode(&path.to_string_lossy(), FILE)),
        Place::Server(server) => server,
    };
    let encode = |text: &str| utf8_percent_encode(text, PART).to_string();
    let (scheme, socket_parameter) = match server.protocol {
        Protocol::Postgres => ("postgres", "host"),
        Protocol::MySql => ("mysql", "socket"),
    };
    let mut parameters = server.parameters.clone();
    let host = match server.host.as_deref().unwrap_or_default() {
        socket if socket.starts_with('/') => {
            parameters.insert(socket_parameter, socket.to_owned());
            String::new()
        }
        address if address.parse::<std::net::Ipv6Addr>().is_ok() => format!("[{address}]"),
        name => encode(name),
    };
    let user = server.user.as_deref().map(|user| encode(user) + "@").unwrap_or_default();
    let port = server.port.map(|port| format!(":{port}")).unwrap_or_default();
    let mut url = format!("{scheme}://{user}{host}{port}");
    if !server.database.is_empty() {
        url += &format!("/{}", encode(&server.database));
    }
    for (position, (name, value)) in parameters.iter().enumerate() {
        url += &format!("{}{name}={}", if position == 0 { '?' } else { '&' }, utf8_percent_encode(value, VALUE));
    }
    url
}
