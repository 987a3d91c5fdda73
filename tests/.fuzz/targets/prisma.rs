//! The Prisma reader leaves nothing dangling.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(declared) = crowfoot_formats::prisma::read(&[("fuzz", text)], None) {
        assert!(crowfoot_schema::faults(&declared.schema).is_empty());
    }
});
