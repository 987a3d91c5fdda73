//! Whatever is read as DBML is written as DBML that can be read.
#![no_main]

use crowfoot_formats::dbml;
use crowfoot_schema::Diagram;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(declared) = dbml::read("fuzz", text, None) {
        let written = dbml::write(&Diagram { sheet: declared.sheet, ..Diagram::new("fuzz", declared.schema) });
        assert!(dbml::read("fuzz", &written, None).is_ok(), "{written}");
    }
});
