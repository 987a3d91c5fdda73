//! Recognises a folder's tool by how its files are named, and puts them in that tool's order.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::script::{self, Placeholders};
use super::{Folder, Migration, Tool, dialect_named};
use crate::Error;
use crate::file::{extension, open, read_document};

/// Flyway looks into subfolders, down to this depth here.
const MAX_DEPTH: usize = 8;
/// More files than this are not one project's migrations.
const MAX_FILES: usize = 200_000;

pub(super) const DRIZZLE_JOURNAL: &str = "meta/_journal.json";

pub(super) fn folder(path: &Path) -> Result<Option<Folder>, Error> {
    let files = list(path)?;
    let at_depth = |depth: usize| {
        let wanted = path.components().count() + depth;
        files.iter().filter(move |file| file.components().count() == wanted)
    };
    let in_subfolders = |name: &str| at_depth(2).filter(|file| name_of(file) == name).collect::<Vec<_>>();
    let scripts: Vec<_> = at_depth(1).filter(|file| extension(file) == "sql").collect();
    let numbered: Vec<_> = scripts.iter().copied().filter(|file| number_of(&name_of(file)).is_some()).collect();
    let versioned: Vec<_> = files.iter().filter_map(|file| Some((flyway_name(file)?, file))).collect();
    let (prisma, diesel) = (in_subfolders("migration.sql"), in_subfolders("up.sql"));

    let mut folder = Folder {
        path: path.into(),
        tool: Tool::Sqlx,
        migrations: Vec::new(),
        notices: Vec::new(),
        declared_dialect: None,
    };
    let most = [prisma.len(), diesel.len(), versioned.len(), numbered.len()].into_iter().max().unwrap_or(0);
    if path.join(DRIZZLE_JOURNAL).is_file() {
        folder.take_drizzle()?;
    } else if most == 0 {
        folder.take_alembic(&scripts)?;
    } else if most == prisma.len() {
        folder.take_subfolders(Tool::Prisma, prisma)?;
    } else if most == diesel.len() {
        folder.take_subfolders(Tool::Diesel, diesel)?;
    } else if most == versioned.len() {
        folder.take_flyway(versioned)?;
    } else {
        folder.take_numbered(numbered)?;
    }
    if folder.migrations.is_empty() {
        let is_alembic = files.iter().any(|file| name_of(file) == "script.py.mako");
        let advice = "Alembic's revisions are Python; save the output of `alembic upgrade head --sql` in this folder";
        return if is_alembic { Err(error_at(path, advice)) } else { Ok(None) };
    }
    folder.note_left_out(&files);
    Ok(Some(folder))
}

fn list(path: &Path) -> Result<Vec<PathBuf>, Error> {
    let walk = WalkDir::new(path).min_depth(1).max_depth(MAX_DEPTH).follow_links(true).sort_by_file_name();
    let is_visible =
        |entry: &walkdir::DirEntry| !name_of(entry.path()).starts_with('.') && entry.file_name() != "node_modules";
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(is_visible) {
        match entry {
            Ok(entry) => files.extend(entry.file_type().is_file().then(|| entry.into_path())),
            Err(error) if error.loop_ancestor().is_some() => {}
            Err(error) => return Err(error_at(path, error)),
        }
        if files.len() > MAX_FILES {
            return Err(error_at(path, format_args!("it holds more than the limit of {MAX_FILES} files")));
        }
    }
    Ok(files)
}

pub(super) fn error_at(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::at(&path.display().to_string(), cause)
}

pub(super) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn read(file: &Path) -> Result<Vec<u8>, Error> {
    Ok(script::as_utf8(&read_document(&file.display().to_string(), open(file)?)?))
}

/// The number that a name starts with, as in `0012_add_orders.sql`.
fn number_of(name: &str) -> Option<u128> {
    name.split(['_', '-', '.', ' ']).next()?.parse().ok()
}

/// The prefix letter and the version of `V1_2__add_orders.sql`. A repeatable has no version.
pub(super) fn flyway_name(file: &Path) -> Option<(char, Vec<u128>)> {
    let stem = file.file_stem()?.to_str().filter(|_| extension(file) == "sql")?;
    let mut head = stem.split("__").next()?.chars();
    match (head.next()?, head.as_str()) {
        ('R', "") => Some(('R', Vec::new())),
        (prefix @ ('V' | 'U' | 'B'), version) => {
            let mut parts: Vec<u128> =
                version.split(['.', '_']).map(|part| part.parse().ok()).collect::<Option<_>>()?;
            // 1.0 is the same version as 1.
            while parts.len() > 1 && parts.last() == Some(&0) {
                parts.pop();
            }
            Some((prefix, parts))
        }
        _ => None,
    }
}

/// Whether a file, by its name, takes a migration back.
pub fn is_down(file: &Path) -> bool {
    let name = name_of(file).to_lowercase();
    let has_up = |stem: &str| stem.ends_with(['_', '-']) && file.with_file_name(format!("{stem}up.sql")).exists();
    name.strip_suffix("down.sql").is_some_and(|stem| stem.is_empty() || stem.ends_with('.') || has_up(stem))
        || flyway_name(file).is_some_and(|(prefix, _)| prefix == 'U')
}

impl Folder {
    fn push(&mut self, name: &str, file: &Path, up: Vec<u8>) {
        let name = name.trim_end_matches(".sql").trim_end_matches(".up").to_owned();
        self.migrations.push(Migration { name, file: file.into(), up, lines_before: 0 });
    }

    fn take_drizzle(&mut self) -> Result<(), Error> {
        #[derive(serde::Deserialize)]
        struct Journal {
            dialect: Option<String>,
            entries: Vec<Entry>,
        }
        #[derive(serde::Deserialize)]
        struct Entry {
            tag: String,
        }
        let path = self.path.join(DRIZZLE_JOURNAL);
        let journal: Journal = serde_json::from_slice(&read(&path)?).map_err(|error| error_at(&path, error))?;
        (self.tool, self.declared_dialect) = (Tool::Drizzle, journal.dialect.as_deref().and_then(dialect_named));
        for Entry { tag } in journal.entries {
            if tag.contains(['/', '\\']) {
                return Err(error_at(&path, format_args!("{tag:?} names a file outside the folder")));
            }
            let file = self.path.join(format!("{tag}.sql"));
            self.push(&tag, &file, read(&file)?);
        }
        Ok(())
    }

    /// Both tools compare versions as text; Diesel leaves out the dashes first.
    fn take_subfolders(&mut self, tool: Tool, mut files: Vec<&PathBuf>) -> Result<(), Error> {
        let name = |file: &Path| file.parent().map(name_of).unwrap_or_default();
        if tool == Tool::Diesel {
            files.sort_by_cached_key(|file| name(file).split('_').next().map(|version| version.replace('-', "")));
        }
        // Drizzle's newer layout is Prisma's, with a snapshot beside each script.
        self.tool =
            if files.iter().any(|file| file.with_file_name("snapshot.json").exists()) { Tool::Drizzle } else { tool };
        let lock = self.path.join("migration_lock.toml");
        if lock.is_file() {
            let settings = script::settings(&read(&lock)?);
            self.declared_dialect = settings.get("provider").and_then(|provider| dialect_named(provider));
        }
        for file in files {
            self.push(&name(file), file, read(file)?);
        }
        Ok(())
    }

    fn take_flyway(&mut self, mut files: Vec<((char, Vec<u128>), &PathBuf)>) -> Result<(), Error> {
        self.tool = Tool::Flyway;
        // On an empty database the latest baseline stands for every version up to its own.
        let baseline =
            files.iter().filter(|((prefix, _), _)| *prefix == 'B').map(|((_, version), _)| version.clone()).max();
        files.retain(|((prefix, version), _)| match prefix {
            'V' => Some(version) > baseline.as_ref(),
            'B' => Some(version) == baseline.as_ref(),
            other => *other == 'R',
        });
        files.sort_by_cached_key(|((prefix, version), file)| {
            (*prefix == 'R', version.clone(), name_of(&file.with_extension("")).replace('_', " "))
        });
        if let Some([(_, first), (_, second)]) =
            files.windows(2).find(|pair| pair[0].0 == pair[1].0 && pair[0].0.0 != 'R')
        {
            let cause = format!(
                "{} and {} have the same version; name the folder of one database",
                first.display(),
                second.display()
            );
            return Err(error_at(&self.path, cause));
        }
        let mut placeholders = Placeholders::near(&self.path);
        for (_, file) in files {
            self.push(&name_of(file), file, placeholders.fill(&read(file)?));
        }
        self.notices.extend(placeholders.notice());
        Ok(())
    }

    fn take_numbered(&mut self, mut files: Vec<&PathBuf>) -> Result<(), Error> {
        files.retain(|file| !is_down(file));
        let mut scripts = files.into_iter().map(|file| Ok((file, read(file)?))).collect::<Result<Vec<_>, Error>>()?;
        let is_paired = |file: &Path| name_of(file).to_lowercase().ends_with(".up.sql");
        if let Some(tool) = scripts.iter().find_map(|(_, bytes)| script::marked_by(bytes)) {
            self.tool = tool;
            if tool == Tool::Alembic {
                return self.take_alembic(&scripts.iter().map(|&(file, _)| file).collect::<Vec<_>>());
            }
            scripts.retain(|(_, bytes)| script::marked_by(bytes) == Some(tool));
        } else if scripts.iter().any(|(file, _)| is_paired(file)) {
            self.tool = Tool::GolangMigrate;
            // Only sqlx, which numbers by the clock unless told otherwise, mixes the two kinds.
            scripts.retain(|(file, _)| is_paired(file) || name_of(file).find('_') == Some("20000101000000".len()));
        }
        // dbmate alone compares names as text.
        if self.tool != Tool::Dbmate {
            scripts.sort_by_cached_key(|(file, _)| {
                name_of(file).split(['_', '-', '.', ' ']).map_while(|part| part.parse().ok()).collect::<Vec<u128>>()
            });
        }
        for (file, bytes) in scripts {
            self.push(&name_of(file), file, script::without_down(&bytes));
        }
        Ok(())
    }

    /// Each revision comes after those that it follows, whichever files they are in.
    fn take_alembic(&mut self, files: &[&PathBuf]) -> Result<(), Error> {
        self.tool = Tool::Alembic;
        let mut pending = Vec::new();
        for file in files {
            pending.extend(script::revisions(file, &read(file)?));
        }
        let mut seen = HashSet::new();
        pending.retain(|(_, revision)| seen.insert(revision.name.clone()));
        pending.reverse();
        while let Some(last) = pending.len().checked_sub(1) {
            let ready = pending.iter().rposition(|(parents, _)| !parents.iter().any(|parent| seen.contains(parent)));
            let (_, revision) = pending.remove(ready.unwrap_or(last));
            seen.remove(&revision.name);
            self.migrations.push(revision);
        }
        Ok(())
    }

    /// Names the scripts that the tool would not run, and the migrations that are programs.
    fn note_left_out(&mut self, files: &[PathBuf]) {
        let used: HashSet<_> = self.migrations.iter().map(|migration| &migration.file).collect();
        let is_program = |file: &PathBuf| {
            let is_numbered = name_of(file).trim_start_matches('V').starts_with(|first: char| first.is_ascii_digit());
            is_numbered && ["java", "kt", "scala", "groovy", "go"].contains(&extension(file).as_str())
        };
        let is_stray = |file: &PathBuf| extension(file) == "sql" && !used.contains(file) && !is_down(file);
        let names = |applies: &dyn Fn(&PathBuf) -> bool| -> BTreeSet<_> {
            files.iter().filter(|file| applies(file)).map(|file| name_of(file)).collect()
        };
        let kinds = [
            ("left out, as the tool would not run them", names(&is_stray)),
            ("left out, as they are not SQL", names(&is_program)),
        ];
        for (why, names) in kinds {
            let shown: Vec<_> = names.iter().take(5).map(String::as_str).collect();
            let more = if names.len() > shown.len() {
                format!(" and {} more", names.len() - shown.len())
            } else {
                String::new()
            };
            self.notices.extend((!shown.is_empty()).then(|| format!("{why}: {}{more}", shown.join(", "))));
        }
    }
}
