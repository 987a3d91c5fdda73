//! Impact, on any migration of the sample shop.
#![no_main]

use std::sync::LazyLock;

use crowfoot_analysis::impact::{Script, analyse};
use crowfoot_schema::{Diagram, Dialect, Estimates, Progress, Schema};
use crowfoot_sql::Reader;

static SHOP: LazyLock<Diagram> = LazyLock::new(|| {
    let mut reader = Reader::new(Schema::new(Dialect::Postgres));
    reader.read("shop", &include_bytes!("../../../shell/sample/shop.sql")[..], &Progress::default()).unwrap();
    Diagram::new("shop", reader.finish().0)
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let impact = analyse(&SHOP, &Estimates::default(), &[Script::new("fuzz", text)]);
    impact.probes();
    impact.report().to_string();
});
