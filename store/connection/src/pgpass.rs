//! PostgreSQL's password file. The driver reads it too, but does not say whether the line that
//! matched names the host, and only such a line is safe for a server that nobody approved.

use std::path::PathBuf;
use std::{env, fs};

use crate::target::Server;

pub(crate) struct Entry {
    pub password: String,
    pub names_host: bool,
}

pub(crate) fn lookup(server: &Server) -> Option<Entry> {
    let path = env::var_os("PGPASSFILE").map(PathBuf::from).or_else(default_path)?;
    // As in libpq, a file that others can read is ignored.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&fs::metadata(&path).ok()?) & 0o077 != 0 {
        return None;
    }
    find(&fs::read_to_string(path).ok()?, server)
}

fn default_path() -> Option<PathBuf> {
    if cfg!(windows) {
        Some(PathBuf::from(env::var_os("APPDATA")?).join("postgresql/pgpass.conf"))
    } else {
        Some(env::home_dir()?.join(".pgpass"))
    }
}

fn find(file: &str, server: &Server) -> Option<Entry> {
    let (host, port, user) = (server.host(), server.port().to_string(), server.user());
    let is_default_socket = server.host.is_none() || ["/var/run/postgresql", "/tmp"].contains(&host.as_str());
    file.lines().filter(|line| !line.starts_with('#')).find_map(|line| {
        let [for_host, for_port, for_database, for_user, password, ..] = &fields(line)[..] else { return None };
        let fits = |field: &str, value: &str| field == "*" || field == value;
        let fits_host = fits(for_host, &host) || (is_default_socket && for_host == "localhost");
        let names_host = for_host != "*" && !server.parameters.contains_key("hostaddr");
        (fits_host && fits(for_port, &port) && fits(for_database, &server.database) && fits(for_user, &user))
            .then(|| Entry { password: password.clone(), names_host })
    })
}

/// Splits at colons; a backslash makes the next character plain.
fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field) = (Vec::new(), String::new());
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match character {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(characters.next().unwrap_or('\\')),
            _ => field.push(character),
        }
    }
    fields.push(field);
    fields
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Target;

    #[test]
    fn only_a_line_that_names_the_host_is_bound_to_it() {
        let file = "# db.example:*:*:ann:old\r\ndb.example:5432:shop:ann:a\\:b\\\\c\r\n*:*:*:ann:anywhere\r\n";
        let found = |url: &str| {
            let entry = find(file, Target::parse(url).unwrap().server().unwrap());
            entry.map(|entry| (entry.password, entry.names_host))
        };
        assert_eq!(found("postgres://ann@db.example:5432/shop"), Some(("a:b\\c".into(), true)));
        assert_eq!(found("postgres://ann@db.example:5432/shop?hostaddr=192.0.2.1"), Some(("a:b\\c".into(), false)));
        assert_eq!(found("postgres://ann@other.example/shop"), Some(("anywhere".into(), false)));
        assert_eq!(found("postgres://bob@db.example/shop"), None);
    }
}
