//! One schema under measurement, imported into a store of its own.

use std::path::Path;

use crowfoot_schema::{Diagram, Progress};
use itertools::Itertools;

use crate::desktop::{Running, wait_for};
use crate::meter::{self, Cost};
use crate::report::Report;
use crate::support::Home;

pub const FILE: &str = "subject.sql";
pub const NAME: &str = "subject";
/// The schema after the migration.
pub const CHANGED_FILE: &str = "changed.sql";
pub const MIGRATION_FILE: &str = "migration.sql";

pub struct Subject<'a> {
    title: &'a str,
    report: &'a mut Report,
    /// Started here, so that its time and memory can be counted.
    owner: Option<Running>,
    pub home: Home,
    /// The table that most others refer to.
    pub hub: String,
    /// A table that refers to the hub.
    pub ordinary: String,
}

pub fn read(file: &Path) -> Diagram {
    crowfoot_source::read(file.to_str().unwrap(), &Default::default(), &Progress::default()).unwrap().diagram
}

impl<'a> Subject<'a> {
    pub fn import(title: &'a str, sql: &str, report: &'a mut Report) -> Self {
        let home = Home::new();
        let schema = read(&home.write(FILE, sql)).schema;
        let links = schema.relations().filter(|(child, _, key)| child.partition_of.is_none() && child.id != key.parent);
        let children = links.map(|(child, _, key)| (schema.short_name(key.parent), schema.short_name(child.id)));
        let children = children.into_group_map().into_iter().sorted();
        let (hub, mut children) = children.max_by_key(|(_, children)| children.len()).expect("a foreign key is needed");
        children.sort();
        let ordinary = children.swap_remove(children.len() / 2);
        let mut subject = Self { title, report, owner: None, home, hub, ordinary };
        subject.home.write(MIGRATION_FILE, subject.migration());
        subject.home.write(CHANGED_FILE, format!("{sql}\nSET search_path = public;\n{}", subject.migration()));
        subject.time_alone("Read the SQL file", &["export", FILE, "--to", "catalog", "-o", "out"]);
        subject.time("Import: read, lay out, route, store", &["import", FILE]);
        subject
    }

    pub fn migration(&self) -> String {
        let Self { hub, ordinary, .. } = self;
        format!(
            "CREATE TABLE probes (id bigint PRIMARY KEY, label text);
             ALTER TABLE {ordinary} ADD probe_id bigint REFERENCES probes;
             ALTER TABLE {hub} ADD probed_at timestamptz;
             CREATE INDEX probed ON {hub} (probed_at);"
        )
    }

    pub fn record(&mut self, feature: &str, cost: Cost) {
        self.report.add(self.title, feature, cost);
    }

    /// Times a command that does not use the store.
    pub fn time_alone(&mut self, feature: &str, arguments: &[&str]) {
        self.record(feature, meter::command(&self.home.command(arguments)).0);
    }

    pub fn time(&mut self, feature: &str, arguments: &[&str]) {
        let cost = meter::including(&[self.owner()], || meter::command(&self.home.command(arguments)).0);
        self.record(feature, cost);
    }

    /// The median of a few runs, for a command that changes nothing.
    pub fn time_repeatedly(&mut self, feature: &str, arguments: &[&str]) {
        let (owner, command) = (self.owner(), self.home.command(arguments));
        self.record(
            feature,
            meter::median([(); 3].map(|()| meter::including(&[owner], || meter::command(&command).0))),
        );
    }

    /// The id of its process, which is started if need be.
    pub fn owner(&mut self) -> u32 {
        let start = || {
            let socket = self.home.data().join("run/owner.sock");
            _ = std::fs::remove_file(&socket);
            let owner = Running(self.home.command(&["owner", "--idle-seconds", "3600"]).spawn().unwrap());
            wait_for("the owner", || socket.exists().then_some(owner.0.id()));
            owner
        };
        self.owner.get_or_insert_with(start).0.id()
    }

    pub fn stop_owner(&mut self) {
        self.owner = None;
    }
}
