//! The throw-away databases themselves.

use crowfoot_tests::{ENGINES, TestDatabase};

#[test]
fn each_test_database_is_separate_and_reports_errors() {
    for dialect in ENGINES {
        let database =
            TestDatabase::with(dialect, "CREATE TABLE pot (a int, b text); INSERT INTO pot VALUES (NULL, 'é');");
        assert_eq!(database.query("SELECT a, b FROM pot"), [["NULL", "é"]]);
        assert!(database.dump().contains("pot"));
        let error = TestDatabase::new(dialect).try_run("SELECT * FROM pot;").unwrap_err();
        assert!(error.contains("pot"), "{error}");
    }
}
