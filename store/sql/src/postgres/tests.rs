//! Tests of the lowering. `tests/engines` compares its results with PostgreSQL itself.

use crowfoot_schema::{Dialect, QualifiedName};

use super::*;
use crate::statement::*;

fn only_action(text: &str) -> TableAction {
    let Statement::AlterTable(mut alter) = lower(text) else { panic!("{:?}", lower(text)) };
    alter.actions.remove(0)
}

fn cause(text: &str) -> String {
    let Statement::NotUnderstood { cause } = lower(text) else { panic!("{text} was understood") };
    cause
}

#[test]
fn a_type_is_spelled_as_the_catalog_prints_it() {
    for (written, printed) in [
        ("VARCHAR (12) []", "character varying(12)[]"),
        ("timestamptz(9)", "timestamp(6) with time zone"),
        ("decimal(5)", "numeric(5,0)"),
        ("serial8", "bigserial"),
        ("geography(pointz)", "geography(PointZ,4326)"),
        (r#"Billing."Mood""#, r#"billing."Mood""#),
    ] {
        assert_eq!(parse_type(written).unwrap().as_str(), printed);
    }
    for text in ["", "int NOT NULL", "int; DROP TABLE t", "int, DROP c", "int -- and", "varchar(1"] {
        assert!(parse_type(text).is_err(), "{text}");
    }
}

#[test]
fn an_expression_must_stand_alone() {
    assert_eq!(check_expression(" price * 1.2 > (SELECT 1) "), Ok(()));
    assert_eq!(check_expression("x BETWEEN 0 AND 1.5 or NOT y"), Ok(()));
    for text in ["", "1 +", "1), (2", "1; DROP TABLE t", "1, DROP c", "1 -- rest", "'open"] {
        assert!(check_expression(text).is_err(), "{text}");
    }
}

#[test]
fn what_decides_the_cost_of_a_migration_is_kept() {
    let change =
        ColumnChange::SetType { data_type: DataType::new("integer"), collation: None, using: Some("a::int".into()) };
    assert_eq!(
        only_action("ALTER TABLE t ALTER a TYPE int USING a::int"),
        TableAction::AlterColumn { name: "a".into(), change }
    );
    let TableAction::AddConstraint(check) = only_action("ALTER TABLE t ADD CHECK (a > 0) NOT VALID") else { panic!() };
    assert!(check.not_valid);
    let table = QualifiedName::new(None, "t");
    let maintain =
        |kind, concurrently| Statement::Maintain(Maintenance { kind, targets: vec![table.clone()], concurrently });
    assert_eq!(lower("VACUUM (FULL, ANALYZE) t"), maintain(MaintenanceKind::VacuumFull, false));
    assert_eq!(lower("REINDEX INDEX CONCURRENTLY t"), maintain(MaintenanceKind::ReindexIndex, true));
    assert_eq!(
        lower("LOCK ONLY t IN SHARE MODE"),
        Statement::Lock { tables: vec![table.clone()], mode: LockMode::Share }
    );
    assert_eq!(lower("TRUNCATE t CASCADE"), Statement::Truncate { tables: vec![table.clone()], cascade: true });
    let set = |name: &str, value: &str| Statement::Set { name: name.into(), values: vec![value.into()], local: true };
    assert_eq!(lower("SET LOCAL lock_timeout = '2s'"), set("lock_timeout", "2s"));
    assert_eq!(lower("SET LOCAL TIME ZONE 'UTC'"), set("timezone", "UTC"));

    let assignments =
        [("a", "1"), ("b", "u.b"), ("c", "DEFAULT")].map(|(name, value)| (name.into(), value.into())).into();
    let change = RowChange::Update { assignments, from: Some("u".into()), filter: Some("x.a IS NULL".into()) };
    let update = Statement::ChangeRows(Box::new(ChangeRows { table, alias: Some("x".into()), change, with: None }));
    assert_eq!(lower("UPDATE t x SET a = 1, (b, c) = (u.b, DEFAULT) FROM u WHERE x.a IS NULL"), update);
    let Statement::Block { body, .. } = lower("WITH gone AS (DELETE FROM t RETURNING *) SELECT 1") else { panic!() };
    assert!(matches!(body[..], [Statement::ChangeRows(_), Statement::Run(_)]));
}

#[test]
fn postgresql_18_is_read() {
    let mut schema = crowfoot_schema::Schema::new(Dialect::Postgres);
    let script = "CREATE TABLE room (id int, during daterange, area int GENERATED ALWAYS AS (id * 2) VIRTUAL,
            CONSTRAINT known NOT NULL area, PRIMARY KEY (id, during WITHOUT OVERLAPS));
        CREATE TABLE stay (room int NOT NULL, during daterange,
            FOREIGN KEY (room, PERIOD during) REFERENCES room (id, PERIOD during) NOT ENFORCED);
        ALTER TABLE room ALTER area SET EXPRESSION AS (id * 3);
        ALTER TABLE stay DROP CONSTRAINT stay_room_not_null";
    crate::apply_sql(&mut schema, script).unwrap();
    let (area, stay) = (&schema.find_table("room").unwrap().columns[2], schema.find_table("stay").unwrap());
    let generated = area.generated.as_ref().unwrap();
    assert_eq!((area.nullable, generated.stored, generated.expression.as_str()), (false, false, "id * 3"));
    assert_eq!(Vec::from_iter(stay.constraints[0].options.keys()), ["period", "not enforced"]);
    assert!(stay.columns[0].nullable);
}

#[test]
fn a_block_whose_effect_cannot_be_told_is_not_understood() {
    let block = |body: &str| format!("DO $$ DECLARE r record; BEGIN {body}; END $$");
    assert!(cause(&block("EXECUTE format('DROP TABLE %I', r.name)")).contains("at run time"));
    assert!(cause(&block("FOR r IN SELECT 1 LOOP ALTER TABLE t ADD a int; END LOOP")).contains("in a loop"));
    for guard in ["EXISTS (SELECT FROM t)", "EXISTS (SELECT FROM pg_class WHERE relname LIKE 't%')", "r.a > 0"] {
        assert!(cause(&block(&format!("IF {guard} THEN DROP TABLE t; END IF"))).contains("condition"), "{guard}");
    }
    assert!(cause(&block("IF r.a THEN RETURN; END IF; DROP TABLE t")).contains("condition"));
    let roles = block("IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'app') THEN CREATE ROLE app; END IF");
    assert!(!matches!(lower(&roles), Statement::NotUnderstood { .. }));
}

#[test]
fn a_cause_never_quotes_a_string() {
    assert!(!cause("CREATE TABLE t (a int DEFAULT 1 'secret')").contains("secret"));
    assert!(!cause("CREATE USERS app PASSWORD 'secret'").contains("secret"));
}

#[test]
fn long_and_deep_statements_do_not_overflow_the_stack() {
    for expression in [
        "NOT ".repeat(5_000) + "a",
        "a + ".repeat(5_000) + "1",
        "CASE WHEN a THEN ".repeat(2_000) + "1" + &" END".repeat(2_000),
    ] {
        let mut schema = crowfoot_schema::Schema::new(Dialect::Postgres);
        crate::apply_sql(&mut schema, &format!("CREATE TABLE t (a int CHECK ({expression}))")).unwrap();
    }
    assert!(cause(&format!("DO $$ {} $$", "BEGIN ".repeat(5_000))).contains("limit"));
    assert!(check_expression(&("(".repeat(5_000) + "1" + &")".repeat(5_000))).is_err());
}
