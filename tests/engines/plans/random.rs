//! Random edits, planned and run on tables that hold rows: the database ends as designed, every
//! value that is not dropped stays, and everything that is dropped is reported.

use crowfoot_plan::Plan;
use crowfoot_schema::{Dialect, Rename, Schema};
use crowfoot_sql::quote::identifier;
use crowfoot_tests::TestDatabase;
use fastrand::Rng;

use super::design::{Design, Table};
use super::{migrate, parse};
use crate::read;

const ROWS: [usize; 2] = [1, 2];

fn renames(old: &Design, new: &Design) -> Vec<Rename> {
    let mut renames = Vec::new();
    for (before, after) in old.tables.iter().filter_map(|table| Some((table, successor(table, new)?))) {
        renames.push(Rename { old: before.name.clone(), new: after.name.clone() });
        for column in &before.columns {
            let kept = after.columns.iter().find(|other| other.number == column.number);
            renames.extend(
                kept.map(|kept| Rename { old: format!("{}.{}", before.name, column.name), new: kept.name.clone() }),
            );
        }
    }
    renames.retain(|rename| rename.old.rsplit('.').next() != Some(&rename.new));
    renames
}

fn successor<'a>(table: &Table, new: &'a Design) -> Option<&'a Table> {
    new.tables.iter().find(|other| other.number == table.number)
}

/// A name that passes from something dropped to something new is one object to a comparison by name.
fn is_ambiguous(old: &Design, new: &Design) -> bool {
    let is_new = |table: &Table| successor(table, old).is_none();
    old.tables.iter().any(|before| match successor(before, new) {
        None => new.tables.iter().any(|after| is_new(after) && after.name == before.name),
        Some(after) => before.columns.iter().any(|column| {
            let has = |table: &Table, number| table.columns.iter().any(|own| own.number == number);
            !has(after, column.number)
                && after.columns.iter().any(|own| own.name == column.name && !has(before, own.number))
        }),
    })
}

fn check_losses(plan: &Plan, schema: &Schema, old: &Design, new: &Design) {
    let losses: Vec<_> =
        plan.statements.iter().flat_map(|statement| &statement.losses).map(|loss| loss.message.as_str()).collect();
    for before in &old.tables {
        let name = schema.qualify(&before.name).short(schema.dialect);
        let Some(after) = successor(before, new) else {
            assert!(losses.contains(&format!("every row of {name} is deleted").as_str()), "{}", plan.script());
            continue;
        };
        for column in &before.columns {
            let is_kept = after.columns.iter().any(|other| other.number == column.number);
            let is_reported = losses.contains(&format!("the values of {name}.{} are deleted", column.name).as_str());
            assert_ne!(is_kept, is_reported, "{}", plan.script());
        }
    }
}

/// Checks the values that there were, and gives values to the tables and columns that are new.
fn check_and_fill(database: &TestDatabase, design: &mut Design, context: &str) {
    let dialect = database.dialect();
    let (mut queries, mut expected, mut inserts, mut updates) =
        (String::new(), Vec::new(), String::new(), String::new());
    for table in &mut design.tables {
        let name = identifier(&table.name, dialect);
        for id in ROWS {
            let mut values = vec![("id".into(), id.to_string())];
            for column in &table.columns {
                let own = identifier(&column.name, dialect);
                if column.has_values {
                    queries += &format!("SELECT {own} FROM {name} WHERE id = {id};\n");
                    expected.push(column.value(id) as f64);
                } else {
                    updates += &format!("UPDATE {name} SET {own} = {} WHERE id = {id};\n", column.value(id));
                }
                values.extend(column.parent.is_none().then(|| (own, column.value(id).to_string())));
            }
            let (names, values): (Vec<_>, Vec<_>) = values.into_iter().unzip();
            if !table.has_rows {
                inserts += &format!("INSERT INTO {name} ({}) VALUES ({});\n", names.join(", "), values.join(", "));
            }
        }
        table.has_rows = true;
        table.columns.iter_mut().for_each(|column| column.has_values = true);
    }
    let found: Vec<_> =
        database.query(&(queries + &inserts + &updates)).concat().iter().map(|value| value.parse().ok()).collect();
    assert_eq!(found, expected.into_iter().map(Some).collect::<Vec<_>>(), "{context}");
}

fn run(dialect: Dialect, seeds: std::ops::Range<u64>) {
    for seed in seeds {
        let (mut random, database, mut design) =
            (Rng::with_seed(seed), TestDatabase::new(dialect), Design::new(dialect));
        for round in 0..6 {
            let mut edited = design.clone();
            (0..if round == 0 { 40 } else { 14 }).for_each(|_| edited.edit(&mut random));
            if is_ambiguous(&design, &edited) {
                continue;
            }
            println!("seed {seed}, round {round}");
            let wanted = parse(dialect, &edited.script(dialect));
            let plan = migrate(&database, &wanted, &renames(&design, &edited));
            check_losses(&plan, &wanted, &design, &edited);
            check_and_fill(&database, &mut edited, &plan.script());
            design = edited;
        }
        assert!(!read(&database).tables.is_empty());
    }
}

#[test]
fn random_edits_migrate_on_postgres() {
    run(Dialect::Postgres, 0..4);
}

#[test]
fn random_edits_migrate_on_mariadb() {
    run(Dialect::MariaDb, 0..4);
}

#[test]
fn random_edits_migrate_on_sqlite() {
    run(Dialect::Sqlite, 0..8);
}
