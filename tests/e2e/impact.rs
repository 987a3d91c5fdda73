//! `crowfoot impact`.

use crowfoot_schema::Dialect;
use crowfoot_tests::TestDatabase;

use crate::support::Home;

#[test]
fn counting_settles_a_failure_and_notices_drift() {
    let home = Home::new();
    let database =
        TestDatabase::with(Dialect::Sqlite, "CREATE TABLE goat (name text); INSERT INTO goat VALUES ('Jo'), ('Jo');");
    let file = home.write(
        "next.sql",
        "-- migrate:up\nCREATE UNIQUE INDEX once ON goat (name);\n-- migrate:down\nDROP TABLE goat;",
    );
    home.ok(&["import", &database.url(), "--name", "farm"]);
    database.run("CREATE TABLE barn (id int)");
    let command = ["impact", file.to_str().unwrap(), "--against", "farm", "--fail-on", "will-fail,data-loss"];
    assert!(home.ok(&command).contains("Can fail, loses no data"));
    let (report, warnings) = home.exits(1, &[&command[..], &["--count"]].concat());
    assert!(report.contains("next.sql:2") && report.contains(": 2 rows") && !report.contains("Jo"), "{report}");
    assert!(warnings.contains("barn"), "{warnings}");
}
