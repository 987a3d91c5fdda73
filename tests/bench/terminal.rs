//! Times the command line.

use std::process::Command;

use serde_json::Value;

use crate::meter::{self, Cost};
use crate::report::cell;
use crate::subject::{CHANGED_FILE, FILE, MIGRATION_FILE, NAME, Subject};
use crate::support::Home;

const FORMATS: [&str; 12] = [
    "svg", "png", "html", "sql", "dbml", "mermaid", "markdown", "laranex", "diagram", "journal", "catalog", "geometry",
];
const LIVE_READS: usize = 5;

pub fn commands(subject: &mut Subject) {
    subject.stop_owner();
    subject.time("Reopen the stored diagram", &["conflicts", NAME]);
    subject.time_alone("`diff` of two files", &["diff", FILE, CHANGED_FILE]);
    subject.time_alone("`diff --to sql`", &["diff", FILE, CHANGED_FILE, "--to", "sql"]);
    subject.time_alone("`diff --to png`", &["diff", FILE, CHANGED_FILE, "--to", "png", "-o", "out"]);
    subject.time_alone("`lint` of the file", &["lint", FILE, "--json"]);
    subject.time_alone("`impact` against the file", &["impact", MIGRATION_FILE, "--against", FILE]);

    let folder = subject.home.path().to_owned();
    let original = std::fs::read(folder.join(FILE)).unwrap();
    std::fs::copy(folder.join(CHANGED_FILE), folder.join(FILE)).unwrap();
    subject.time("`refresh`", &["refresh", NAME]);
    subject.home.write(FILE, original);
    subject.time("`undo`", &["undo", NAME]);
    subject.time("`history`", &["history", NAME]);
    subject.time("`save`", &["save", NAME]);
    subject.time("`verify`", &["verify"]);
}

/// From the stored diagram, so that laying out is not counted again.
pub fn exports(subject: &mut Subject) {
    for format in FORMATS {
        subject.time_repeatedly(&format!("`export --to {format}`"), &["export", NAME, "--to", format, "-o", "out"]);
    }
    subject.time_repeatedly(
        "`export --to sql --as mysql`",
        &["export", NAME, "--to", "sql", "--as", "mysql", "-o", "out"],
    );
}

pub fn canvas(subject: &mut Subject) {
    subject.owner();
    let report: Value = subject.home.ok(&["bench", NAME, "--json"]).parse().unwrap();
    for (gesture, times) in report["scenes"].as_object().unwrap() {
        let [wall, cpu] = ["median_ms", "cpu_ms"].map(|figure| times[figure].as_f64().unwrap());
        subject.record(&format!("Canvas, {gesture}: whole frame / before submitting"), Cost { wall, cpu, memory: 0.0 });
    }
}

pub fn live_database(url: &str) {
    let (home, mut dump) = (Home::new(), Command::new("pg_dump"));
    dump.args(["--schema-only", url]);
    let commands = [home.command(&["export", url, "--to", "catalog"]), dump];
    let turns = [(); LIVE_READS].map(|()| commands.each_ref().map(|command| meter::command(command).0));
    let [ours, theirs] = [0, 1].map(|side| cell(meter::median(turns.iter().map(|turn| turn[side]))));
    println!("\n| Live database | Median of {LIVE_READS} |\n|---|--:|");
    println!("| `export --to catalog` | {ours} |\n| `pg_dump --schema-only` | {theirs} |");
}
