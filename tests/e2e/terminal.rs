//! Manners on the command line.

use crate::support::{Home, SHOP};

#[test]
fn completions_and_man_pages_are_generated() {
    let home = Home::new();
    assert!(home.ok(&["completions", "bash"]).contains("_crowfoot"));
    home.ok(&["manual", "man"]);
    assert!(home.path().join("man/crowfoot.1").is_file());
}

#[test]
fn an_error_names_the_path_and_spells_out_control_characters() {
    let home = Home::new();
    home.write("taken\u{1b}[2J", SHOP);
    let error = home.fails(&["manual", "taken\u{1b}[2J"]);
    assert!(error.contains(r"taken\u{1b}[2J") && !error.contains('\u{1b}'), "{error}");
}

#[test]
fn a_reader_that_leaves_early_is_no_error() {
    let home = Home::new();
    for format in ["png", "sql"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            home.command(&["export", SHOP, "--to", format, "--dialect", "postgres"]).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr).as_ref()), (Some(0), ""));
    }
}

#[test]
fn every_command_has_an_example_in_its_help() {
    let home = Home::new();
    let help = home.ok(&["--help"]);
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    for command in commands.filter(|command| *command != "help") {
        let help = home.ok(&[command, "--help"]);
        assert!(
            help.lines().any(|line| line.starts_with("  ") && line.contains(&format!("crowfoot {command}"))),
            "{help}"
        );
    }
}

#[test]
fn lint_reports_by_name_and_fails_only_when_asked() {
    let home = Home::new();
    home.write("till.sql", "CREATE TABLE sales (price real)");
    let report: serde_json::Value = serde_json::from_str(&home.ok(&["lint", "till.sql", "--json"])).unwrap();
    let found = |at: usize| ["rule", "severity", "table", "column"].map(|key| report["findings"][at][key].as_str());
    assert_eq!(found(0), [Some("no-primary-key"), Some("warning"), Some("sales"), None]);
    assert_eq!(found(1), [Some("money-as-float"), Some("warning"), Some("sales"), Some("price")]);
    home.exits(1, &["lint", "till.sql", "--fail-on", "warning"]);
    home.ok(&["lint", "till.sql", "--fail-on", "warning", "--ignore", "no-primary-key,money-as-float"]);
    assert!(home.fails(&["lint", "till.sql", "--ignore", "money-as-flaot"]).contains("did you mean money-as-float?"));
    assert!(!home.data().exists(), "reading a file must not touch the store");
}
