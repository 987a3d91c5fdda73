//! The statement splitter, each dialect's parser and the interpreter. The last byte picks the dialect.
#![no_main]

use crowfoot_schema::{Dialect, Progress, Schema, faults};
use crowfoot_sql::Reader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, script)) = bytes.split_last() else { return };
    let dialect = Dialect::ALL.get(usize::from(choice % 6)).copied();
    let mut reader = Reader::new(Schema::new(dialect.unwrap_or_else(|| crowfoot_sql::detect::detect(script))));
    if reader.read("fuzz", script, &Progress::default()).is_ok() {
        let faults: Vec<_> = faults(&reader.finish().0).iter().map(ToString::to_string).collect();
        assert_eq!(faults, [""; 0]);
    }
});
