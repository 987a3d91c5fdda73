//! What lasts as long as a connection: settings, the search path, transactions and temporary objects.

use crowfoot_schema::{Name, Schema};
use rustc_hash::FxHashMap;

use super::{Interpreter, Result, Snapshot};
use crate::ErrorKind;
use crate::mentions::replaced;
use crate::search::TEMPORARY;
use crate::statement::{CREATING_SCHEMA, Transaction};
use crate::tokens::tokens;

type Settings = FxHashMap<Name, Vec<String>>;
/// What a rollback returns to: the schema, and the lasting and the local settings.
type Saved = (Snapshot, [Settings; 2]);

#[derive(Clone, Default)]
pub(super) struct Session {
    settings: Settings,
    /// What `SET LOCAL` hides them with until the transaction ends.
    local_settings: Settings,
    path: Vec<Name>,
    /// The open transaction, which has no name, and then its savepoints.
    savepoints: Vec<(Option<Name>, Saved)>,
    pub has_temporaries: bool,
    /// The conditions noted so far; `None` where the schema did not settle one.
    pub answers: FxHashMap<Name, Option<bool>>,
    /// The database of the last `USE`, and the one in which the last table was made.
    database: Option<Name>,
    filled_database: Option<Name>,
}

impl Session {
    pub fn path(&self) -> &[Name] {
        &self.path
    }

    fn setting(&self, name: &str) -> Option<&[String]> {
        self.local_settings.get(name).or(self.settings.get(name)).map(Vec::as_slice).filter(|it| !it.is_empty())
    }

    fn update_path(&mut self) {
        let schemas = [CREATING_SCHEMA, "search_path"].into_iter().filter_map(|name| self.setting(name)).flatten();
        let listed = schemas.filter(|schema| !["", "$user", "pg_catalog", TEMPORARY].contains(&schema.as_str()));
        self.path = listed.map(Name::from).collect();
    }
}

impl Interpreter {
    /// The values of the last `SET` or `PRAGMA` of this lower-case name.
    pub fn setting(&self, name: &str) -> Option<&[String]> {
        self.session.setting(name)
    }

    pub(super) fn set(&mut self, name: &Name, values: &[String], local: bool) -> Result {
        let session = &mut self.session;
        session.answers.remove(name);
        if name == "all" {
            (session.settings, session.local_settings) = Default::default();
        } else if local {
            // Migration tools wrap each file in a transaction that the file does not show.
            session.local_settings.insert(name.clone(), values.to_vec());
        } else {
            session.local_settings.remove(name);
            session.settings.insert(name.clone(), values.to_vec());
        }
        session.update_path();
        Ok(())
    }

    pub(super) fn use_database(&mut self, name: &Name) -> Result {
        self.session.database = Some(name.clone());
        Ok(())
    }

    /// A MySQL view may name its own database, which a copy of the schema does not share.
    pub(super) fn without_own_database(&self, query: &str) -> String {
        let own = self.session.database.as_ref().filter(|_| self.dialect().is_mysql_family());
        let Some(own) = own.filter(|own| self.schema.tables.alike(own).next().is_none()) else {
            return query.to_owned();
        };
        let pairs = tokens(query, self.dialect()).zip(tokens(query, self.dialect()).skip(1));
        let qualifiers = pairs.filter(|(name, dot)| dot.is(".") && name.name().as_ref() == Some(own));
        replaced(query, qualifiers.map(|(name, dot)| (name.start..dot.end(), String::new())).collect())
    }

    /// A diagram is of one database, so the tables of a second one would mix with the first's.
    pub(super) fn expect_one_database(&mut self) -> Result {
        let current = self.session.database.clone();
        match (std::mem::replace(&mut self.session.filled_database, current.clone()), current) {
            (Some(first), Some(second)) if !self.same(&first, &second) => self.object_to(ErrorKind::NotUnderstood.because(format!(
                "the tables of database \"{second}\" are mixed with those of \"{first}\"; read one database at a time"
            ))),
            _ => Ok(()),
        }
    }

    pub(super) fn transaction(&mut self, step: &Transaction) -> Result {
        let snapshot = (self.snapshot(), [self.session.settings.clone(), self.session.local_settings.clone()]);
        let savepoints = &mut self.session.savepoints;
        let position = |name: &Name| savepoints.iter().rposition(|(own, _)| own.as_ref() == Some(name));
        let (kept, restored) = match step {
            Transaction::Begin if !savepoints.is_empty() => return Ok(()),
            Transaction::Begin | Transaction::Savepoint(_) => {
                let name = if let Transaction::Savepoint(name) = step { Some(name.clone()) } else { None };
                savepoints.push((name, snapshot));
                return Ok(());
            }
            Transaction::Commit => (0, None),
            Transaction::Rollback => (0, Some(0)),
            Transaction::Release(name) => (position(name).unwrap_or(savepoints.len()), None),
            Transaction::RollbackTo(name) => (position(name).map_or(savepoints.len(), |at| at + 1), position(name)),
        };
        let restored = restored.and_then(|at| savepoints.get(at)).map(|(_, snapshot)| snapshot.clone());
        savepoints.truncate(kept);
        // MySQL commits before and after each change to the schema.
        if let Some((snapshot, settings)) = restored.filter(|_| !self.dialect().is_mysql_family()) {
            self.restore(snapshot);
            if self.is_postgres() {
                [self.session.settings, self.session.local_settings] = settings;
            }
        }
        if kept == 0 {
            self.session.local_settings.clear();
        }
        self.session.update_path();
        Ok(())
    }

    /// Drops temporary objects and forgets the settings. An open transaction is taken as committed.
    pub fn end_session(&mut self) {
        if std::mem::take(&mut self.session).has_temporaries {
            self.drop_contents(TEMPORARY);
            self.outcome = Default::default();
        }
    }

    /// The schema without the foreign keys that still have no parent.
    pub(crate) fn settled_schema(&self) -> Schema {
        let mut schema = self.schema.clone();
        for key in self.waiting.all() {
            schema.tables.update(key.table, |table| table.constraints.retain(|it| it.id != key.constraint));
        }
        schema
    }
}
