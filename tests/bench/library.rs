//! Times, in this process, what a command would hide behind reading its files.

use std::hint::black_box;
use std::path::Path;

use crowfoot_analysis::impact::{Script, analyse};
use crowfoot_analysis::lint::lint;
use crowfoot_plan::{compare, plan};
use crowfoot_schema::{Estimates, Progress};
use rustix::time::ClockId;

use crate::meter;
use crate::subject::{CHANGED_FILE, FILE, Subject, read};

pub fn analyses(subject: &mut Subject) {
    let [file, changed] = [FILE, CHANGED_FILE].map(|name| subject.home.path().join(name));
    let (old, new) = (read(&file), read(&changed).schema);
    let (estimates, scripts) = (Estimates::default(), [Script::new("", &subject.migration())]);
    let mut time = |feature, work: &dyn Fn()| subject.record(feature, meter::here(ClockId::ProcessCPUTime, work));
    time("In process: read the file", &|| _ = black_box(read(&file)));
    time("In process: diff and plan", &|| {
        let compared = compare(&old.schema, &new, &[]).unwrap();
        black_box(plan(&old.schema, &compared.schema));
    });
    time("In process: lint", &|| _ = black_box(lint(&old, &estimates)));
    time("In process: impact", &|| _ = black_box(analyse(&old, &estimates, &scripts).findings()));
}

pub fn long_history(file: &Path, steps: u64) -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let report = crowfoot_workspace::bench::history(read(file), steps, folder.path(), &Progress::default())?;
    println!("\n| History of {} | |\n|---|--:|", file.file_stem().unwrap_or_default().display());
    for (figure, value) in serde_json::from_value::<serde_json::Map<_, _>>(serde_json::to_value(report)?)? {
        println!("| {} | {} |", figure.replace('_', " "), crate::report::number(value.as_f64().unwrap_or_default()));
    }
    Ok(())
}
