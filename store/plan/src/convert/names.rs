//! Hands out names that the target engine takes: short enough, and unique within a schema.

use crowfoot_schema::{Dialect, Name};
use rustc_hash::FxHashSet;

pub struct Names {
    dialect: Dialect,
    taken: FxHashSet<(Option<Name>, Name)>,
}

impl Names {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, taken: FxHashSet::default() }
    }

    /// `wanted` if it is free, else with its owner's name before it, else with a number too.
    pub fn claim(&mut self, schema: Option<&str>, owner: &str, wanted: &str) -> Name {
        let longest = match self.dialect {
            Dialect::Postgres => 63,
            Dialect::MySql | Dialect::MariaDb => 64,
            Dialect::SqlServer => 128,
            Dialect::Sqlite => usize::MAX,
        };
        let cut = |name: &str, suffix: &str| {
            Name::from([&name[..name.floor_char_boundary(longest - suffix.len())], suffix].concat())
        };
        let prefixed = if owner.is_empty() { wanted.to_owned() } else { format!("{owner}_{wanted}") };
        let is_kept_for_engine = self.dialect == Dialect::Sqlite && wanted.starts_with("sqlite_");
        let plain = (!is_kept_for_engine).then(|| cut(wanted, ""));
        let numbered = (2..).map(|number| cut(&prefixed, &format!("_{number}")));
        let mut candidates = plain.into_iter().chain([cut(&prefixed, "")]).chain(numbered);
        candidates.find(|name| self.taken.insert((schema.map(Name::from), self.dialect.fold(name)))).unwrap_or_default()
    }
}
