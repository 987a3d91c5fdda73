//! Running plans: the guards before, and the account afterwards.

use std::thread;
use std::time::Duration;

use crowfoot_db::Target;
use crowfoot_migrate::State::{Applied, Failed, NotRun, RolledBack};
use crowfoot_migrate::{Migration, Refusal, Report};
use crowfoot_plan::{Plan, Planned, plan};
use crowfoot_schema::{Dialect, Origin, Progress, Schema};
use crowfoot_tests::{ENGINES, TestDatabase};

use crate::introspection::{MYSQL, POSTGRES};
use crate::{no_secrets, read};

const FARM: &str = "
    CREATE TABLE barn (id int PRIMARY KEY, name varchar(20), spare int);
    CREATE TABLE goat (barn_id int, FOREIGN KEY (barn_id) REFERENCES barn (id) ON DELETE CASCADE);
    INSERT INTO barn VALUES (1, 'Heidi', 7), (2, 'Heidi', 8); INSERT INTO goat VALUES (1);";

struct Farm {
    database: TestDatabase,
    baseline: Schema,
    origin: Origin,
    progress: Progress,
}

impl Farm {
    fn new(dialect: Dialect) -> Self {
        Self::of(TestDatabase::with(dialect, FARM))
    }

    fn of(database: TestDatabase) -> Self {
        Self { baseline: read(&database), database, origin: Origin::default(), progress: Progress::default() }
    }

    /// The plan for a change to the columns of `barn`.
    fn planned(&self, change: impl FnOnce(&mut Vec<crowfoot_schema::Column>)) -> Plan {
        let mut wanted = self.baseline.clone();
        wanted.tables.update(self.baseline.find_table("barn").unwrap().id, |barn| change(&mut barn.columns));
        plan(&self.baseline, &wanted)
    }

    /// A plan of exactly these statements.
    fn scripted(&self, statements: &[&str]) -> Plan {
        let dialect = self.database.dialect();
        let planned = |sql: &&str| Planned {
            sql: (*sql).into(),
            runs_in_transaction: !dialect.is_mysql_family(),
            losses: Vec::new(),
        };
        Plan { dialect, statements: statements.iter().map(planned).collect(), warnings: Vec::new() }
    }

    fn migrate(&self, plan: &Plan, typed_name: &str) -> Result<Report, Refusal> {
        let (target, secrets) = (&Target::parse(&self.database.url()).unwrap(), &no_secrets());
        let (origin, baseline, lock_timeout) = (&self.origin, &self.baseline, Duration::from_secs(1));
        Migration { origin, target, secrets, baseline, plan, typed_name, lock_timeout }.run(&self.progress)
    }
}

#[test]
fn a_plan_runs_and_keeps_the_rows() {
    for farm in ENGINES.map(Farm::new) {
        let report = farm.migrate(&farm.planned(|columns| columns[1].nullable = false), "").unwrap();
        assert_eq!(report.stop, None);
        assert!(
            report.states.iter().all(|&state| state == Applied) && report.summary().starts_with("Applied statement")
        );
        assert!(!report.after.unwrap().schema.find_table("barn").unwrap().columns[1].nullable);
        assert_eq!(farm.database.value("SELECT name FROM barn JOIN goat ON barn_id = id"), "Heidi");
    }
}

#[test]
fn data_loss_and_production_need_the_databases_name() {
    let mut farm = Farm::new(Dialect::Postgres);
    let dropping = farm.planned(|columns| columns.truncate(2));
    assert!(matches!(farm.migrate(&dropping, "yes"), Err(Refusal::NeedsName { .. })));
    farm.origin.production = true;
    assert!(matches!(
        farm.migrate(&farm.planned(|columns| columns[1].nullable = false), ""),
        Err(Refusal::NeedsName { .. })
    ));
    assert_eq!(farm.database.value("SELECT sum(spare) FROM barn"), "15");
    assert_eq!(farm.migrate(&dropping, farm.database.name()).unwrap().stop, None);
}

#[test]
fn drift_is_refused_unless_it_is_outside_the_diagram() {
    for mut farm in ENGINES.map(Farm::new) {
        let plan = farm.scripted(&["ALTER TABLE barn ADD doors int"]);
        farm.database.run("CREATE TABLE hen (id int);");
        let Err(Refusal::Drifted { changes }) = farm.migrate(&plan, "") else { panic!("it ran") };
        assert!(changes[0].starts_with("+ table hen"), "{changes:?}");
        farm.origin.exclude = vec!["hen".into()];
        assert_eq!(farm.migrate(&plan, "").unwrap().states, [Applied]);
    }
}

#[test]
fn a_new_grant_is_drift_too() {
    let farm = Farm::new(Dialect::Postgres);
    farm.database.run("GRANT SELECT ON barn TO PUBLIC;");
    let Err(Refusal::Drifted { changes }) = farm.migrate(&farm.scripted(&[]), "") else { panic!("it ran") };
    assert_eq!(changes, ["+ GRANT SELECT ON TABLE public.barn TO PUBLIC"]);
}

#[test]
fn a_database_with_one_of_everything_has_not_drifted_from_itself() {
    for (dialect, sql) in [(Dialect::Postgres, POSTGRES), (Dialect::MariaDb, MYSQL)] {
        let farm = Farm::of(TestDatabase::with(dialect, sql));
        assert_eq!(farm.migrate(&farm.scripted(&["ALTER TABLE barn ADD doors int"]), "").unwrap().states, [Applied]);
    }
}

#[test]
fn a_lost_answer_is_reported_as_unknown() {
    let farm = Farm::new(Dialect::Postgres);
    let mut plan = farm.scripted(&["CREATE TABLE hen (id int)", "SELECT pg_terminate_backend(pg_backend_pid())"]);
    plan.statements.iter_mut().for_each(|planned| planned.runs_in_transaction = false);
    let report = farm.migrate(&plan, "").unwrap();
    assert_eq!(report.summary(), "Failed at statement 2 of 2: applied statement 1; got no answer for statement 2");
    assert!(report.after.unwrap().schema.find_table("hen").is_some());
}

#[test]
fn a_failure_says_what_was_applied() {
    for farm in ENGINES.map(Farm::new) {
        let script = ["CREATE TABLE hen (id int)", "CREATE UNIQUE INDEX one_name ON barn (name)", "DROP TABLE goat"];
        let report = farm.migrate(&farm.scripted(&script), "").unwrap();
        let stays = farm.database.dialect() == Dialect::MariaDb;
        assert_eq!(report.states, [if stays { Applied } else { RolledBack }, Failed, NotRun]);
        let account = if stays { "applied statement 1" } else { "applied nothing; rolled back statement 1" };
        assert_eq!(report.summary(), format!("Failed at statement 2 of 3: {account}"));
        assert_eq!(report.after.unwrap().schema.find_table("hen").is_some(), stays);
    }
}

#[test]
fn a_failed_commit_applies_nothing() {
    let farm = Farm::new(Dialect::Postgres);
    let script = ["CREATE TABLE hen (id int REFERENCES barn INITIALLY DEFERRED)", "INSERT INTO hen VALUES (9)"];
    let report = farm.migrate(&farm.scripted(&script), "").unwrap();
    assert_eq!(report.summary(), "Failed: applied nothing; rolled back statements 1 to 2");
}

#[test]
fn a_migration_does_not_wait_long_for_a_lock() {
    for farm in ENGINES.map(Farm::new) {
        let _writer = farm.database.hold("BEGIN; UPDATE barn SET spare = 0;");
        let report = farm.migrate(&farm.scripted(&["ALTER TABLE barn ADD doors int"]), "").unwrap();
        assert_eq!(report.stop.unwrap().cause, "another session held a lock for more than 1 s");
        assert_eq!(report.after.unwrap().schema.find_table("barn").unwrap().columns.len(), 3);
    }
}

#[test]
fn cancelling_stops_the_running_statement() {
    for farm in ENGINES.map(Farm::new) {
        let copies: String = (0..40).map(|copy| format!(" CROSS JOIN barn b{copy}")).collect();
        let endless = format!("CREATE TABLE herd AS SELECT count(*) AS size FROM barn{copies}");
        let plan = farm.scripted(&["CREATE TABLE hen (id int)", &endless]);
        let report = thread::scope(|scope| {
            let running = scope.spawn(|| farm.migrate(&plan, "").unwrap());
            while farm.progress.stage() != ("Migrating", 0.5) && !running.is_finished() {
                thread::sleep(Duration::from_millis(10));
            }
            farm.progress.cancel();
            running.join().unwrap()
        });
        assert!(report.summary().starts_with("Cancelled at statement 2 of 2"), "{report:?}");
        assert_eq!(report.after.unwrap().schema.find_table("hen").is_some(), report.states[0] == Applied);
    }
}

#[test]
fn sqlite_refuses_new_orphans_but_not_old_ones() {
    let farm = Farm::new(Dialect::Sqlite);
    farm.database.run("INSERT INTO goat VALUES (9);");
    let report = farm.migrate(&farm.scripted(&["DELETE FROM barn", "PRAGMA foreign_key_check"]), "").unwrap();
    assert_eq!(report.stop.unwrap().cause, "goat has rows with no parent in barn (2 in all)");
    assert_eq!(farm.database.value("SELECT count(*) FROM barn"), "2");
    assert_eq!(farm.migrate(&farm.planned(|columns| columns[1].nullable = false), "").unwrap().stop, None);
}
