//! A live database as a source.

use crowfoot_db::{Keychain, Reading, Secrets, Target};
use crowfoot_schema::{Cancelled, Origin, Progress};

use crate::{Error, Kind, Loaded, Options, Problem};

impl Options {
    /// The database at a location, trusted as far as these options say.
    pub fn target(&self, location: &str) -> Result<Target, crowfoot_db::Error> {
        let target = if self.typed { Target::typed(location) } else { Target::parse(location) };
        Ok(target?.with_password_command(self.password_command.as_deref()))
    }

    pub fn secrets(&self) -> Secrets {
        Secrets::new(self.home.as_deref(), Keychain::system())
    }
}

pub fn read(target: &Target, options: &Options, progress: &Progress) -> Result<Loaded, Error> {
    let Reading { schema, estimates, warnings, not_understood, .. } =
        crowfoot_db::read(target, &options.secrets(), progress).map_err(|error| match error {
            crowfoot_db::Error::Cancelled => Error::Cancelled(Cancelled),
            other => Error::Database(other),
        })?;
    let problems = not_understood.into_iter().map(|(name, cause)| Problem { file: name, line: 1, cause }).collect();
    let mut loaded = Loaded { estimates, notices: warnings, problems, ..Loaded::new(Kind::Database, schema) };
    target.database().clone_into(&mut loaded.diagram.properties.name);
    loaded.diagram.properties.origin = Some(Origin {
        location: target.clone().absolute().location(),
        is_database: true,
        password_command: options.password_command.clone(),
        ..Origin::default()
    });
    Ok(loaded)
}
