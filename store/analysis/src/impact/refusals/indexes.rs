//! The indexes that an engine will not build.

use crowfoot_schema::*;
use crowfoot_sql::phrase::is_among;
use crowfoot_sql::statement::*;

use crate::impact::model::casts;
use crate::impact::walk::Analyser;

impl Analyser<'_> {
    pub(super) fn check_index(&mut self, table: &Table, index: &IndexDefinition, concurrently: bool) {
        if concurrently && table.partition_by.is_some() {
            let safer = "Create it ON ONLY the parent, then concurrently on each partition, and attach those.";
            self.refuse(
                table,
                "0A000",
                format!("{} is partitioned, so it cannot be indexed concurrently", self.table_words(table)),
                safer,
            );
        }
        if let Some(method) = index.method.as_deref().filter(|_| self.dialect == Dialect::Postgres) {
            self.check_method(table, index, method);
        }
        let expressions = index.parts.iter().filter_map(|part| match &part.target {
            PartTarget::Expression(expression) => Some(expression),
            PartTarget::Column(_) => None,
        });
        let mutable = expressions
            .chain(&index.predicate)
            .filter(|_| self.dialect == Dialect::Postgres)
            .find_map(|it| self.mutable_part(self.phrase(it), &self.no_rows(table)));
        if let Some(part) = mutable {
            self.refuse(
                table,
                "42P17",
                format!("an index cannot use {part}, which is not immutable"),
                "Index the plain column, or fix the time zone or the configuration in the expression.",
            );
        }
        for part in &index.parts {
            let Some(column) = part.column_name().and_then(|name| table.column_named(name, self.dialect)) else {
                continue;
            };
            let (base, subject) = (column.data_type.base(), self.column_words(table, column));
            let is_scalar = !matches!(column.data_type.family(), TypeFamily::Other | TypeFamily::Json);
            let lacks_class = match (self.dialect, index.method.as_deref()) {
                (Dialect::Postgres, _) if is_among(&base, "json xml") && !column.data_type.is_array() => true,
                (Dialect::Postgres, Some("gist" | "spgist" | "brin")) if base == "jsonb" => true,
                (Dialect::Postgres, Some(method @ ("gin" | "gist"))) => {
                    is_scalar && self.schema().extensions.alike(&format!("btree_{method}")).next().is_none()
                }
                _ => false,
            };
            if let Some(class) = &part.operator_class {
                self.check_operator_class(table, column, class);
            } else if lacks_class && !self.has_lost_track {
                self.refuse(
                    table,
                    "42704",
                    format!("{subject} is {base}, for which this kind of index has no operator class"),
                    "Use jsonb, or create the extension that brings the operator class.",
                );
            }
            let is_text = column.data_type.family() == TypeFamily::Text;
            let is_cut_too_late =
                |length: u32| casts::length_limit(&column.data_type, self.dialect).is_some_and(|it| it < length.into());
            if self.dialect.is_mysql_family() && part.prefix.is_some_and(is_cut_too_late) {
                self.refuse(
                    table,
                    "",
                    format!("{subject} is shorter than its prefix in the index"),
                    "Leave out the prefix.",
                );
            } else if index.method.as_deref() == Some("fulltext") && !is_text && base != "json" {
                self.refuse(
                    table,
                    "",
                    format!("{subject} is {base}, which no full-text index takes"),
                    "Leave the column out.",
                );
            }
            let is_large = base.ends_with("text") || base.ends_with("blob");
            if self.dialect == Dialect::MySql && is_large && part.prefix.is_none() && index.method.is_none() {
                self.refuse(
                    table,
                    "",
                    format!("{subject} is {base}, so an index needs a prefix length"),
                    "Give one, as in (name(191)).",
                );
            }
        }
    }

    fn check_method(&mut self, table: &Table, index: &IndexDefinition, method: &str) {
        if !is_among(method, "hash gin gist spgist brin") {
            return self.require_extension_for(method);
        }
        let faults = [
            (index.unique, "be unique"),
            (index.parts.len() > 1 && is_among(method, "hash spgist"), "have several columns"),
            (!index.included.is_empty() && !method.ends_with("gist"), "include columns"),
            (index.parts.iter().any(|it| it.descending || it.nulls_first.is_some()), "be ordered"),
        ];
        if let Some((_, fault)) = faults.iter().find(|(is_so, _)| *is_so) {
            self.refuse(table, "0A000", format!("a {method} index cannot {fault}"), "Use a B-tree index.");
        }
    }

    fn check_operator_class(&mut self, table: &Table, column: &Column, class: &str) {
        let class = self.phrase(class).before("(").dotted().map(|it| it.name).unwrap_or_default();
        self.require_extension_for(&class);
        let data_type = casts::underlying(self.schema(), &column.data_type);
        let fits = match class.as_str() {
            _ if data_type.as_str().is_empty() || data_type.base() == "xml" => true,
            "jsonb_ops" | "jsonb_path_ops" => data_type.as_str() == "jsonb",
            _ if class.ends_with("_pattern_ops") || class.ends_with("_trgm_ops") => {
                data_type.family() == TypeFamily::Text
            }
            _ => true,
        };
        if !fits {
            let message = format!("{} is {data_type}, which {class} does not take", self.column_words(table, column));
            self.refuse(table, "42804", message, "Index a cast of the column, or leave out the operator class.");
        }
    }
}
