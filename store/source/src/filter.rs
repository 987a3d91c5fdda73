//! `--include` and `--exclude`: patterns with `*` and `?`, in any letter case.

use crowfoot_schema::{Diagram, QualifiedName, Schema};
use wildmatch::WildMatch;

use crate::Options;

/// Narrows the diagram's schema to the tables that the options' patterns let through.
pub fn narrow(diagram: &mut Diagram, options: &Options) -> Result<(), String> {
    let had_tables = !diagram.schema.tables.is_empty();
    narrow_schema(&mut diagram.schema, options);
    if had_tables && diagram.schema.tables.is_empty() {
        return Err("the patterns to include and exclude leave no tables".to_owned());
    }
    Ok(())
}

/// A pattern matches a table's name, its schema's name, or `schema.table`.
pub fn narrow_schema(schema: &mut Schema, options: &Options) {
    if options.include.is_empty() && options.exclude.is_empty() {
        return;
    }
    let [include, exclude] = [&options.include, &options.exclude].map(|patterns| {
        patterns.iter().map(|pattern| WildMatch::new_case_insensitive(pattern.trim())).collect::<Vec<_>>()
    });
    let whole = schema.clone();
    let matches = |patterns: &[WildMatch], id| whole.name_of(id).is_some_and(|name| any_matches(patterns, name));
    schema.retain_tables(|id| {
        // A partition comes and goes with its parent.
        let either_matches = |patterns| matches(patterns, id) || matches(patterns, whole.partition_root(id));
        (include.is_empty() || either_matches(&include)) && !either_matches(&exclude)
    });
}

fn any_matches(patterns: &[WildMatch], name: &QualifiedName) -> bool {
    let qualified = name.to_string();
    let spellings = [Some(name.name.as_str()), name.schema.as_deref(), Some(&qualified)];
    patterns.iter().any(|pattern| spellings.iter().flatten().any(|spelling| pattern.matches(spelling)))
}
