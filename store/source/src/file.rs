//! Decides which reader a path or standard input needs.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crowfoot_schema::{Origin, Progress};

use crate::migrations::{self, Folder};
use crate::{Error, Kind, Loaded, MAX_DOCUMENT_BYTES, Options, declared, json, sql};

/// Enough to get past a long opening comment.
const SNIFFED_BYTES: u64 = 64 << 10;

pub fn read(location: &str, options: &Options, progress: &Progress) -> Result<Loaded, Error> {
    if location == "-" {
        let mut loaded = read_stream("stdin", Path::new(""), std::io::stdin().lock(), options, progress)?;
        if loaded.kind != Kind::DiagramFile {
            "stdin".clone_into(&mut loaded.diagram.properties.name);
        }
        return Ok(loaded);
    }
    let path = std::path::absolute(location).map_err(|error| Error::at(location, error))?;
    let mut loaded = if path.is_dir() {
        read_folder(Path::new(location), options, progress)?
    } else {
        read_stream(location, &path, open(Path::new(location))?, options, progress)?
    };
    if loaded.kind != Kind::DiagramFile {
        let properties = &mut loaded.diagram.properties;
        properties.name = diagram_name(&path);
        // A pipe cannot be read a second time.
        let lasting = path.canonicalize().ok().filter(|path| path.is_file() || path.is_dir());
        properties.origin = lasting.map(|path| Origin {
            location: path.display().to_string(),
            connection: options.connection.clone(),
            ..Origin::default()
        });
    }
    Ok(loaded)
}

fn read_folder(folder: &Path, options: &Options, progress: &Progress) -> Result<Loaded, Error> {
    match Folder::open(folder)? {
        Some(migrations) => migrations.replay(options, progress),
        None => declared::read_prisma(&declared::prisma_files(folder)?, options),
    }
}

fn read_stream(
    file: &str,
    path: &Path,
    mut input: impl Read,
    options: &Options,
    progress: &Progress,
) -> Result<Loaded, Error> {
    let mut start = Vec::new();
    input.by_ref().take(SNIFFED_BYTES).read_to_end(&mut start).map_err(|error| Error::at(file, error))?;
    let input = start.as_slice().chain(input);
    match language(path, &start) {
        Language::Sql if migrations::has_down_part(&start) => {
            sql::read(file, migrations::up_part(path, &read_document(file, input)?).as_slice(), options, progress)
        }
        Language::Sql => sql::read(file, input, options, progress),
        Language::Json => json::read(file, path.parent(), &read_document(file, input)?, options),
        Language::Dbml => declared::read_dbml(file, &read_document(file, input)?, options),
        Language::Prisma => declared::read_prisma(&[(file.to_owned(), read_document(file, input)?)], options),
    }
}

enum Language {
    Sql,
    Dbml,
    Prisma,
    Json,
}

/// By the extension or, for a stream or an unknown extension, by the first word.
fn language(path: &Path, start: &[u8]) -> Language {
    let start = encoding_rs::UTF_8.decode(start).0;
    let first_line = start.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("//"));
    let first_word = first_line.and_then(|line| line.split_whitespace().next()).unwrap_or_default();
    match (extension(path).as_str(), first_word) {
        ("sql", _) => Language::Sql,
        ("dbml", _) => Language::Dbml,
        ("json", _) => Language::Json,
        _ if first_word.starts_with('{') => Language::Json,
        ("prisma", _) | (_, "generator" | "datasource" | "model") => Language::Prisma,
        (_, "Table" | "table" | "Project" | "project" | "Enum" | "enum" | "TablePartial") => Language::Dbml,
        _ => Language::Sql,
    }
}

pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn open(path: &Path) -> Result<File, Error> {
    File::open(path).map_err(|error| Error::at(&path.display().to_string(), error))
}

/// The text of a file that is not a schema, or of stdin for `-`.
pub fn read_text(location: &str) -> Result<String, Error> {
    let bytes = match location {
        "-" => read_document("stdin", std::io::stdin().lock())?,
        _ => read_document(location, open(Path::new(location))?)?,
    };
    Ok(declared::text(&bytes))
}

pub fn read_document(file: &str, input: impl Read) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    input.take(MAX_DOCUMENT_BYTES + 1).read_to_end(&mut bytes).map_err(|error| Error::at(file, error))?;
    if bytes.len() as u64 > MAX_DOCUMENT_BYTES {
        return Err(Error::at(file, format_args!("it is larger than the limit of {} MiB", MAX_DOCUMENT_BYTES >> 20)));
    }
    Ok(bytes)
}

fn diagram_name(path: &Path) -> String {
    let own = if path.is_dir() { path.file_name() } else { path.file_stem() };
    own.map_or("diagram".to_owned(), |name| name.to_string_lossy().into_owned())
}
