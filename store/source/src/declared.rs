//! DBML and Prisma files.

use std::path::{Path, PathBuf};

use crowfoot_formats::{Declared, SyntaxError, dbml, prisma};

use crate::file::{extension, open, read_document};
use crate::{Error, Kind, Loaded, Options, Problem};

pub fn read_dbml(file: &str, bytes: &[u8], options: &Options) -> Result<Loaded, Error> {
    loaded(Kind::Dbml, dbml::read(file, &text(bytes), options.dialect), options)
}

pub fn read_prisma(files: &[(String, Vec<u8>)], options: &Options) -> Result<Loaded, Error> {
    let texts: Vec<_> = files.iter().map(|(file, bytes)| (file.as_str(), text(bytes))).collect();
    let texts: Vec<_> = texts.iter().map(|(file, text)| (*file, text.as_str())).collect();
    loaded(Kind::Prisma, prisma::read(&texts, options.dialect), options)
}

/// The files of a Prisma schema that is spread over a folder; none if the folder is something else.
pub fn prisma_files(folder: &Path) -> Result<Vec<(String, Vec<u8>)>, Error> {
    let entries = walkdir::WalkDir::new(folder).max_depth(3).sort_by_file_name().into_iter();
    let paths: Vec<PathBuf> =
        entries.flatten().map(walkdir::DirEntry::into_path).filter(|path| extension(path) == "prisma").collect();
    if !paths.iter().any(|path| path.parent() == Some(folder)) {
        return Ok(Vec::new());
    }
    let read = |path: &PathBuf| {
        let file = path.display().to_string();
        Ok((file.clone(), read_document(&file, open(path)?)?))
    };
    paths.iter().map(read).collect()
}

/// A byte-order mark decides the encoding; without one it is UTF-8.
pub fn text(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

fn loaded(kind: Kind, read: Result<Declared, SyntaxError>, options: &Options) -> Result<Loaded, Error> {
    let Declared { schema, sheet, problems } = read.map_err(|error| Error::Unreadable(error.to_string()))?;
    let mut loaded = Loaded::new(kind, schema);
    loaded.diagram.sheet = sheet;
    loaded.problems = problems
        .into_iter()
        .map(|problem| Problem { file: problem.file, line: problem.line, cause: problem.cause })
        .collect();
    loaded.notices.extend(options.dialect.is_none().then(|| format!("read as {}", loaded.diagram.dialect())));
    Ok(loaded)
}
