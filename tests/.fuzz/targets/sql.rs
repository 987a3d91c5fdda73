//! The statement splitter, each dialect's parser, the interpreter and lint. The last byte picks the dialect.
#![no_main]

use crowfoot_schema::{Diagram, Dialect, Estimates, Progress, Schema, faults};
use crowfoot_sql::Reader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, script)) = bytes.split_last() else { return };
    let dialect = Dialect::ALL.get(usize::from(choice % 6)).copied();
    let mut reader = Reader::new(Schema::new(dialect.unwrap_or_else(|| crowfoot_sql::detect::detect(script))));
    if reader.read("fuzz", script, &Progress::default()).is_ok() {
        let diagram = Diagram::new("fuzz", reader.finish().0);
        crowfoot_analysis::lint::lint(&diagram, &Estimates::default());
        let faults: Vec<_> = faults(&diagram.schema).iter().map(ToString::to_string).collect();
        assert_eq!(faults, [""; 0]);
    }
});
