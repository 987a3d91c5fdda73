//! MySQL's changes to a table's partitions, which the model holds as the text of `PARTITION BY`.

use crowfoot_schema::Dialect;

use super::parser::{Parsed, Parser};
use crate::statement::PartitionChange;

impl Parser<'_> {
    /// From after `PARTITION`.
    pub fn partition_change(&mut self, verb: &str) -> Parsed<PartitionChange> {
        let mut change = PartitionChange::default();
        self.eat("no_write_to_binlog|local");
        change.is_optional = self.eat("if exists") || self.eat("if not exists");
        if verb.starts_with("coalesce") {
            change.unnamed = -i64::from(self.integer::<u16>()?);
        } else if verb.starts_with("add") && self.eat("partitions") {
            change.unnamed = self.integer::<u16>()?.into();
        } else if !verb.starts_with("add") {
            change.removed = self.list(Self::name)?;
        }
        self.eat("into");
        change.added = self.definitions()?;
        Ok(change)
    }

    fn definitions(&mut self) -> Parsed<Vec<String>> {
        if self.sees("(") { self.parenthesized(|parser| Ok(parser.until(",").to_owned())) } else { Ok(Vec::new()) }
    }
}

/// What follows `PARTITION BY` after the change.
pub(crate) fn repartitioned(text: &str, change: &PartitionChange, dialect: Dialect) -> Result<String, String> {
    let mut parser = Parser::new(text, dialect);
    while !parser.is_done() && !parser.sees("partitions") && !parser.sees("( partition") {
        if parser.optional_group()?.is_none() {
            parser.at += 1;
        }
    }
    let key = parser.since(0);
    let count: i64 = if parser.eat("partitions") { parser.integer()? } else { 1 };
    let start = parser.at;
    while !parser.is_done() && !parser.sees("( partition") {
        parser.at += 1;
    }
    let subpartitions = parser.since(start);
    let mut listed = parser.definitions()?;
    let head = |count: Option<i64>| {
        let count = count.map(|count| format!("PARTITIONS {count}")).unwrap_or_default();
        [key, &count, subpartitions].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    };
    if listed.is_empty() && change.removed.is_empty() && change.added.is_empty() && count + change.unnamed > 0 {
        return Ok(head(Some(count + change.unnamed)));
    }
    if listed.is_empty() || change.unnamed != 0 {
        return Err("a change between named and numbered partitions is not followed".into());
    }
    let name_of = |definition: &str| Some(crate::tokens::tokens(definition, dialect).nth(1)?.name()?.to_lowercase());
    let position = |listed: &[String], name| listed.iter().position(|own| name_of(own) == name);
    let mut place = listed.len();
    for name in &change.removed {
        match position(&listed, Some(name.to_lowercase())) {
            Some(at) => (place, _) = (place.min(at), listed.remove(at)),
            None if change.is_optional => {}
            None => return Err(format!("the table has no partition \"{name}\"")),
        }
    }
    let added = change.added.iter().filter(|added| !change.is_optional || position(&listed, name_of(added)).is_none());
    let added: Vec<_> = added.cloned().collect();
    listed.splice(place..place, added);
    Ok(format!("{} ({})", head(None), listed.join(", ")))
}
