//! A diagram file that opens is drawn, and is saved and opened again unchanged.
#![no_main]

use std::path::Path;

use crowfoot_formats::diagram_file::{read, write};
use crowfoot_layout::{Picture, Rows};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(diagram) = read(bytes, None) {
        Picture::new(&diagram, None, Rows::All).check();
        let again = read(write(&diagram, Path::new("/")).as_bytes(), None).unwrap();
        assert_eq!((again.schema, again.sheet), (diagram.schema, diagram.sheet));
    }
});
