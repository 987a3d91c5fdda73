//! Renames, in an order that never needs a name which is still taken.

use crowfoot_schema::*;
use rustc_hash::FxHashSet;

use super::alteration::{Alteration, Parts};
use super::{Phase, Planner};
use crate::write::{type_keyword, view_keyword};

/// PostgreSQL cuts names after 63 bytes, which must leave room for a suffix.
const LONGEST_STEM: usize = 48;

/// A name for the moment, which no design is likely to use.
pub fn aside(name: &str, suffix: &str) -> Name {
    let kept = name.floor_char_boundary(LONGEST_STEM);
    // The length tells apart two long names that start alike.
    let mark = if kept < name.len() { name.bytes().map(usize::from).sum::<usize>().to_string() } else { String::new() };
    format!("{}{mark}__{suffix}", &name[..kept]).into()
}

/// Something that is called `from` and is to be called `to`.
pub struct Move<T> {
    pub what: T,
    pub from: QualifiedName,
    pub to: QualifiedName,
}

impl<T> Move<T> {
    pub fn bare(what: T, from: &str, to: &str) -> Self {
        Self { what, from: QualifiedName::new(None, from), to: QualifiedName::new(None, to) }
    }
}

/// The moves that change a name. One whose old name another wants steps aside first, so swaps work.
pub fn untangled<T: Clone>(moves: impl IntoIterator<Item = Move<T>>, dialect: Dialect) -> Vec<Move<T>> {
    let moves: Vec<_> = moves.into_iter().filter(|step| step.from != step.to).collect();
    let key = |name: &QualifiedName| (name.schema.clone(), dialect.fold(&name.name));
    let wanted: FxHashSet<_> = moves.iter().map(|step| key(&step.to)).collect();
    let held: FxHashSet<_> = moves.iter().map(|step| key(&step.from)).collect();
    let (mut first, mut last) = (Vec::new(), Vec::new());
    for step in moves {
        match (wanted.contains(&key(&step.from)), held.contains(&key(&step.to))) {
            (_, false) => first.push(step),
            (false, true) => last.push(step),
            (true, true) => {
                let spare = QualifiedName { name: aside(&step.from.name, "swap"), ..step.from.clone() };
                first.push(Move { what: step.what.clone(), from: step.from, to: spare.clone() });
                last.push(Move { from: spare, ..step });
            }
        }
    }
    first.append(&mut last);
    first
}

impl Planner<'_> {
    pub(super) fn rename_all(&mut self) {
        for (old, new) in
            self.work.diff.namespaces.iter().filter_map(Change::both).filter(|(old, new)| old.name != new.name)
        {
            // Its contents are moved one by one, like those of any other schema.
            self.add(Phase::Namespaces, format!("CREATE SCHEMA {}", self.new.name(&new.name.name)));
            self.add(Phase::End, format!("DROP SCHEMA {}", self.old.name(&old.name.name)));
        }
        for step in untangled(self.moved_objects(), self.dialect) {
            self.rename_object(step);
        }
        if !self.dialect.is_mysql_family() {
            let alterations = self.work.sorted_alterations();
            alterations.iter().for_each(|alteration| self.rename_columns(alteration));
            self.rename_keys_and_indexes(&alterations);
        }
    }

    /// The name under which a type or a sequence is dropped. Columns hold on to it until the end,
    /// so it steps aside if something else wants its name.
    pub(super) fn last_name(&self, name: &QualifiedName) -> QualifiedName {
        let new = self.new.schema;
        let is_wanted = new.types.named(name).is_some()
            || new.sequences.named(name).is_some()
            || new.tables.named(name).is_some()
            || new.views.named(name).is_some();
        if is_wanted { QualifiedName { name: aside(&name.name, "old"), ..name.clone() } } else { name.clone() }
    }

    /// Each with its keyword in `ALTER`.
    fn moved_objects(&self) -> Vec<Move<&'static str>> {
        let work = self.work;
        let mut moves = Vec::new();
        let mut add = |what, from: &QualifiedName, to: &QualifiedName| {
            moves.push(Move { what, from: from.clone(), to: to.clone() })
        };
        for old in work.old.types.sorted() {
            let kept = work.new.types.get(old.id).filter(|_| !work.is_dropped(Dependency::Type(old.id)));
            add(
                type_keyword(old, self.dialect),
                &old.name,
                &kept.map_or_else(|| self.last_name(&old.name), |new| new.name.clone()),
            );
        }
        for (old, new) in work.diff.tables.iter().filter_map(|table| table.table.both()) {
            add("TABLE", &old.name, &new.name);
        }
        for (old, new) in work.diff.views.iter().filter_map(Change::both) {
            if !work.is_dropped(Dependency::Table(old.id)) {
                add(view_keyword(old), &old.name, &new.name);
            }
        }
        for change in &work.diff.sequences {
            let Some(old) = &change.before else { continue };
            let owner = old.owned_by.filter(|_| change.after.as_ref().is_none_or(|new| new.owned_by == old.owned_by));
            // An owned sequence moves to another schema with its table, and goes with its column.
            let schema =
                owner.and_then(|(table, _)| work.new.name_of(table)).map_or(&old.name.schema, |table| &table.schema);
            let name = QualifiedName { schema: schema.clone(), ..old.name.clone() };
            if !owner.is_some_and(|(table, column)| work.is_dropped(Dependency::Column(table, column))) {
                add(
                    "SEQUENCE",
                    &name,
                    &change.after.as_ref().map_or_else(|| self.last_name(&name), |new| new.name.clone()),
                );
            }
        }
        moves
    }

    fn rename_object(&mut self, Move { what, mut from, to }: Move<&str>) {
        let sql = self.new;
        if from.schema != to.schema {
            let (name, schema) = (sql.qualified(&from), sql.name(to.schema.as_deref().unwrap_or_default()));
            self.add(
                Phase::Rename,
                match (self.dialect, what) {
                    (Dialect::SqlServer, "TYPE") => format!("ALTER SCHEMA {schema} TRANSFER TYPE::{name}"),
                    (Dialect::SqlServer, _) => format!("ALTER SCHEMA {schema} TRANSFER {name}"),
                    _ => format!("ALTER {what} {name} SET SCHEMA {schema}"),
                },
            );
            from.schema.clone_from(&to.schema);
        }
        if from.name != to.name {
            let name = sql.qualified(&from);
            self.add(
                Phase::Rename,
                match self.dialect {
                    Dialect::SqlServer => {
                        self.sp_rename(&name, &to.name, if what == "TYPE" { "USERDATATYPE" } else { "OBJECT" })
                    }
                    Dialect::MySql | Dialect::MariaDb => format!("RENAME TABLE {name} TO {}", sql.name(&to.name)),
                    Dialect::Postgres | Dialect::Sqlite => {
                        format!("ALTER {what} {name} RENAME TO {}", sql.name(&to.name))
                    }
                },
            );
        }
    }

    fn sp_rename(&self, path: &str, name: &str, kind: &str) -> String {
        format!("EXEC sp_rename {}, {}, '{kind}'", self.new.literal(path), self.new.literal(name))
    }

    fn rename_columns(&mut self, alteration: &Alteration<'_>) {
        let own = alteration.columns.kept.iter().filter(|(old, _)| !old.inherited);
        let mut moves: Vec<_> = own.map(|(old, new)| Move::bare((), &old.name, &new.name)).collect();
        // A parent renames the columns that it hands down, also those that a child declares again.
        for parent in
            self.new.schema.ancestors(alteration.new).iter().filter_map(|own| self.work.alterations.get(&own.id))
        {
            moves.retain(|step| parent.renamed.iter().all(|(old, _)| *old != step.from.name));
        }
        // A SQLite table that is rebuilt still has its dropped columns.
        if self.work.remade.contains(&Dependency::Table(alteration.new.id)) {
            let is_wanted =
                |column: &&&Column| alteration.renamed.iter().any(|(_, new)| self.dialect.same_name(new, &column.name));
            let in_the_way = alteration.columns.dropped.iter().filter(is_wanted);
            moves.extend(in_the_way.map(|column| Move::bare((), &column.name, &aside(&column.name, "old"))));
        }
        for Move { from, to, .. } in untangled(moves, self.dialect) {
            let (table, column) = (alteration.new, self.new.name(&from.name));
            self.add(
                Phase::Rename,
                match self.dialect {
                    Dialect::SqlServer => {
                        self.sp_rename(&format!("{}.{column}", self.new.qualified(&table.name)), &to.name, "COLUMN")
                    }
                    _ => self.alter_sql(table, &format!("RENAME COLUMN {column} TO {}", self.new.name(&to.name))),
                },
            );
        }
    }

    /// All in one go, since these names are unique within a schema and not just within a table.
    fn rename_keys_and_indexes(&mut self, alterations: &[&Alteration<'_>]) {
        let mut moves = Vec::new();
        let mut add = |what: &'static str, owner: &QualifiedName, from: &str, to: &str| {
            if from != to {
                let name = |name| QualifiedName::new(owner.schema.as_deref(), name);
                moves.push(Move { what: (what, owner.clone()), from: name(from), to: name(to) });
            }
        };
        for alteration in alterations.iter().filter(|_| self.dialect != Dialect::Sqlite) {
            let owner = &alteration.new.name;
            for (old, new) in
                alteration.constraints.kept.iter().filter(|(old, _)| !old.inherited || old.key().is_some())
            {
                old.name.iter().zip(&new.name).for_each(|(from, to)| add("CONSTRAINT", owner, from, to));
            }
            alteration.indexes.kept.iter().for_each(|(old, new)| add("INDEX", owner, &old.name, &new.name));
            for (old, new) in alteration.columns.kept.iter().filter(|(old, _)| !old.inherited) {
                let sequence = |column: &Column| Some(column.identity.as_ref()?.sequence_name.as_ref()?.name.clone());
                sequence(old).zip(sequence(new)).into_iter().for_each(|(from, to)| add("SEQUENCE", owner, &from, &to));
            }
        }
        let kept_views = self.work.diff.views.iter().filter_map(Change::both);
        for (old, view) in kept_views.filter(|(old, _)| !self.work.is_dropped(Dependency::Table(old.id))) {
            let Parts { kept, .. } = self.view_indexes(old, view);
            kept.iter().for_each(|(old, new)| add("INDEX", &view.name, &old.name, &new.name));
        }
        for Move { what: (what, owner), from, to } in untangled(moves, self.dialect) {
            let (table, old, new) = (self.new.qualified(&owner), self.new.name(&from.name), self.new.name(&to.name));
            self.add(
                Phase::Rename,
                match (self.dialect, what) {
                    (Dialect::SqlServer, "INDEX") => self.sp_rename(&format!("{table}.{old}"), &to.name, what),
                    (Dialect::SqlServer, _) => self.sp_rename(&self.new.qualified(&from), &to.name, "OBJECT"),
                    (_, "CONSTRAINT") => format!("ALTER TABLE {table} RENAME CONSTRAINT {old} TO {new}"),
                    _ => format!("ALTER {what} {} RENAME TO {new}", self.new.qualified(&from)),
                },
            );
        }
    }
}
