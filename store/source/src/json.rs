//! Diagram files and laranex-schema documents.

use std::path::Path;

use crowfoot_formats::diagram_file;
use crowfoot_laranex::Snapshot;
use crowfoot_schema::Schema;

use crate::{Error, Kind, Loaded, Options};

pub fn read(file: &str, folder: Option<&Path>, bytes: &[u8], options: &Options) -> Result<Loaded, Error> {
    if file.ends_with(diagram_file::SUFFIX) || diagram_file::is_diagram_file(bytes) {
        let diagram = diagram_file::read(bytes, folder).map_err(|error| Error::at(file, error))?;
        return Ok(Loaded { diagram, ..Loaded::new(Kind::DiagramFile, Schema::default()) });
    }
    if !crowfoot_laranex::is_document(&encoding_rs::UTF_8.decode(bytes).0) {
        return Err(Error::at(file, "this JSON is neither a diagram file nor a laranex-schema document"));
    }
    let snapshot = Snapshot::parse(bytes).map_err(|error| Error::at(file, error))?;
    let imported =
        snapshot.import(options.connection.as_deref(), options.dialect).map_err(|error| Error::at(file, error))?;
    Ok(Loaded { notices: imported.notices, ..Loaded::new(Kind::Laranex, imported.schema) })
}
