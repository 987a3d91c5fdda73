//! Replaying a journal. Each line of the input gets a right checksum, or nothing would pass that check.
#![no_main]

use std::io::Write;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut journal = tempfile::NamedTempFile::new().unwrap();
    writeln!(journal, r#"{{"crowfoot_journal":1}}"#).unwrap();
    for line in text.split_inclusive('\n') {
        match line.strip_suffix('\n') {
            Some(record) => {
                writeln!(journal, r#"{{"crc":"{:08x}","record":{record}}}"#, crc32fast::hash(record.as_bytes()))
            }
            None => write!(journal, "{line}"),
        }
        .unwrap();
    }
    let _ = crowfoot_log::replay(journal.path());
});
