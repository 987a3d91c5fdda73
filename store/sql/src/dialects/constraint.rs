//! Keys, foreign keys, checks and indexes, on a column or on a table.

use crowfoot_schema::{Action, Deferral, Dialect, Name, Options};

use super::column::AUTOINCREMENT;
use super::parser::{Parsed, Parser};
use crate::statement::*;
use crate::tokens::TokenKind;

/// Marks the index that MySQL adds for a foreign key, until it is known to be needed. Holds its name, if any.
pub(super) const FOR_FOREIGN_KEY: &str = "for foreign key";

/// SQL Server's options that steer the building of an index, and are not kept with it.
const BUILD_OPTIONS: [&str; 6] = ["online", "sort_in_tempdb", "drop_existing", "maxdop", "resumable", "max_duration"];
/// Those that its older syntax takes without parentheses.
const BARE_OPTIONS: &str = "fillfactor|pad_index|ignore_dup_key|drop_existing|statistics_norecompute|sort_in_tempdb";

impl Parser<'_> {
    pub fn constraint_name(&mut self) -> Parsed<Option<Name>> {
        // MySQL's `CONSTRAINT` may go without a name.
        let is_named = self.eat("constraint") && !self.sees("primary|unique|foreign|check");
        if is_named && self.sees("if not exists") {
            return Ok(None);
        }
        is_named.then(|| self.name()).transpose()
    }

    /// Whether a table's next element is not a column.
    pub fn sees_constraint(&self) -> bool {
        self.sees("constraint|primary|unique|foreign|check")
            || (self.is_mysql() && (self.sees("key|index|fulltext|spatial") || self.sees("vector key|index")))
            || (self.is_sql_server() && self.sees("index"))
    }

    /// A constraint or an index, with what the engine adds for it. `None` if something else comes next.
    pub fn constraint(&mut self, mut name: Option<Name>, column: Option<&Name>) -> Parsed<Option<Vec<TableElement>>> {
        let if_not_exists = self.eat("if not exists");
        if if_not_exists {
            name = Some(self.name()?);
        }
        let mut elements = if self.eat("primary key") || (self.is_mysql() && column.is_some() && self.eat("key")) {
            vec![self.key(true, name, column)?]
        } else if self.eat("unique") {
            vec![self.key(false, name, column)?]
        } else if self.sees("foreign key") || self.sees("references") {
            self.foreign_key(name, column)?
        } else if self.eat("check") {
            vec![self.check(name, column)?]
        } else if self.sees_constraint() && !self.sees("constraint") {
            vec![TableElement::Index(self.inline_index(column)?)]
        } else {
            return Ok(None);
        };
        if let Some(TableElement::Constraint(constraint)) = elements.first_mut() {
            constraint.if_not_exists |= if_not_exists;
        }
        Ok(Some(elements))
    }

    fn key(&mut self, is_primary: bool, name: Option<Name>, column: Option<&Name>) -> Parsed<TableElement> {
        let mut index = IndexDefinition { name, unique: true, ..IndexDefinition::default() };
        if self.is_mysql() {
            self.eat("key|index");
            if column.is_none() {
                self.mysql_index_name(&mut index)?;
            }
            index.name.take_if(|_| is_primary);
        } else if let Some(word) = self.take("clustered|nonclustered") {
            self.eat("hash");
            if (word == "clustered") != is_primary {
                index.options.insert(word, String::new());
            }
        }
        self.index_body(&mut index, column)?;
        if is_primary && index.parts.iter().any(|part| part.column_name().is_none()) {
            return Err("a primary key cannot hold an expression".into());
        }
        Ok(as_key(index, is_primary))
    }

    fn mysql_index_name(&mut self, index: &mut IndexDefinition) -> Parsed<()> {
        index.if_not_exists = self.eat("if not exists");
        if !self.sees("(|using") {
            index.name = Some(self.name()?).filter(|name| !name.is_empty()).or(index.name.take());
        }
        self.index_options(index)
    }

    fn inline_index(&mut self, column: Option<&Name>) -> Parsed<IndexDefinition> {
        let mut index = IndexDefinition { method: self.take("fulltext|spatial|vector"), ..IndexDefinition::default() };
        self.eat("key|index");
        if self.is_mysql() {
            self.mysql_index_name(&mut index)?;
        } else {
            index.name = Some(self.name()?);
            self.index_kind(&mut index);
        }
        self.index_body(&mut index, column)?;
        Ok(index)
    }

    /// The words between `CREATE` and `INDEX`.
    pub fn index_kind(&mut self, index: &mut IndexDefinition) {
        index.unique = self.eat("unique");
        self.eat("nonclustered|online|offline");
        let methods = [
            "clustered columnstore",
            "primary|selective xml",
            "clustered|columnstore|xml|fulltext|spatial|vector|hash",
        ];
        index.method = methods.into_iter().find_map(|method| self.take(method));
    }

    /// The columns, unless it is written on one, and all that follows them.
    pub fn index_body(&mut self, index: &mut IndexDefinition, column: Option<&Name>) -> Parsed<()> {
        match column {
            Some(column) if !self.sees("(") => {
                let descending = self.take("asc|desc").is_some_and(|word| word == "desc");
                index.parts = vec![PartDefinition { descending, ..PartDefinition::column(column) }];
                if self.is_mysql() {
                    return Ok(());
                }
            }
            _ if index.method.as_deref() == Some("clustered columnstore") => {}
            _ => index.parts = self.parenthesized(|parser| parser.index_part(&mut index.options))?,
        }
        self.index_options(index)
    }

    fn index_part(&mut self, options: &mut Options) -> Parsed<PartDefinition> {
        let is_prefixed = self.is_mysql() && self.sees("_ ( _ )") && !self.sees("(");
        let is_column = is_prefixed || self.sees("_ ,|)|asc|desc|collate|autoincrement");
        let mut part = if is_column && !self.sees_kind(TokenKind::Number) {
            PartDefinition::column(&self.name()?)
        } else if self.is_sqlite() && !self.is_item_done() {
            PartDefinition::new(PartTarget::Expression(self.until(",|asc|desc|collate").into()))
        } else if self.is_mysql() && self.sees("(") {
            PartDefinition::new(PartTarget::Expression(self.inner_expression()?.into()))
        } else {
            return Err(self.expected("a column's name, then `,` or `)`"));
        };
        if is_prefixed {
            part.prefix = self.parenthesized(Self::integer)?.pop();
        }
        if self.eat("collate") {
            part.collation = self.collation()?;
        }
        part.descending = self.take("asc|desc").is_some_and(|word| word == "desc");
        if self.eat("autoincrement") {
            options.insert(AUTOINCREMENT.into(), String::new());
        }
        Ok(part)
    }

    pub fn index_options(&mut self, index: &mut IndexDefinition) -> Parsed<()> {
        while match self.dialect {
            Dialect::SqlServer => self.sql_server_index_option(index)?,
            Dialect::Sqlite => self.conflict_clause(&mut index.options)? || self.predicate(index),
            _ => self.mysql_index_option(index)?,
        } {}
        Ok(())
    }

    fn predicate(&mut self, index: &mut IndexDefinition) -> bool {
        let is_partial = self.sees("where _") && self.eat("where");
        if is_partial {
            let start = self.at;
            self.until(",|with|on|filestream_on");
            index.predicate = Some(self.without_parentheses(start, self.at).into());
        }
        is_partial
    }

    fn mysql_index_option(&mut self, index: &mut IndexDefinition) -> Parsed<bool> {
        if self.eat("using|type hash") {
            index.method = Some("hash".into());
        } else if self.eat("using|type btree") {
            index.options.insert("using".into(), "btree".into());
        } else if self.eat("comment") {
            index.comment = Some(self.string()?).filter(|text| !text.is_empty());
        } else if self.eat("invisible|ignored") {
            index.options.insert("invisible".into(), String::new());
        } else if self.eat("with parser") {
            index.options.insert("parser".into(), self.value()?);
        } else if let Some(name) = self.take("key_block_size|m|distance") {
            self.eat("=");
            index.options.insert(name, self.value()?);
        } else {
            return Ok(self.eat("using|type rtree") || self.eat("visible") || self.eat("not ignored"));
        }
        Ok(true)
    }

    fn sql_server_index_option(&mut self, index: &mut IndexDefinition) -> Parsed<bool> {
        if self.eat("include") {
            index.included = self.parenthesized(Self::name)?;
        } else if self.eat("using") {
            index.options.insert("using".into(), self.until(",|with|on").into());
        } else if self.eat("order") {
            index.parts = self.parenthesized(|parser| parser.index_part(&mut Options::new()))?;
        } else {
            return Ok(self.predicate(index) || self.storage_clause(&mut index.options)?);
        }
        Ok(true)
    }

    /// One of SQL Server's `WITH (...)` and `ON filegroup`.
    pub fn storage_clause(&mut self, options: &mut Options) -> Parsed<bool> {
        if self.eat("on|textimage_on|filestream_on") {
            self.name()?;
            self.optional_group()?;
        } else if self.sees("with (") || self.sees(&format!("with {BARE_OPTIONS}")) {
            self.at += 1;
            self.storage_options(options)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Keeps those that differ from the default.
    pub fn storage_options(&mut self, options: &mut Options) -> Parsed<()> {
        let settings = if self.sees("(") {
            self.parenthesized(|parser| Ok((parser.name()?, parser.eat("="), parser.until(",").to_owned())))?
        } else {
            let mut settings = Vec::new();
            while settings.is_empty() || (self.sees_bare_option() && self.eat(",")) {
                settings.push((self.name()?, true, if self.eat("=") { self.value()? } else { "ON".into() }));
            }
            settings
        };
        for (name, _, value) in settings {
            let name = name.to_lowercase();
            let usual = if name.starts_with("allow_") { ["on"; 4] } else { ["off", "none", "0", "table"] };
            if !BUILD_OPTIONS.contains(&name.as_str()) && !usual.iter().any(|usual| value.eq_ignore_ascii_case(usual)) {
                options.insert(name, value);
            }
        }
        Ok(())
    }

    fn sees_bare_option(&self) -> bool {
        self.sees(&format!(", {BARE_OPTIONS}"))
    }

    /// SQLite's `ON CONFLICT`.
    pub fn conflict_clause(&mut self, options: &mut Options) -> Parsed<bool> {
        let is_present = self.eat("on conflict");
        if is_present && !self.eat("abort") {
            options.insert("on conflict".into(), self.name()?.to_lowercase().into());
        }
        Ok(is_present)
    }

    fn check(&mut self, name: Option<Name>, column: Option<&Name>) -> Parsed<TableElement> {
        self.eat("not for replication");
        let start = self.at;
        self.inner_expression()?;
        let mut check = ConstraintDefinition::new(name, Rule::Check(self.without_parentheses(start, self.at).into()));
        if let Some(column) = column.filter(|_| self.dialect == Dialect::MariaDb && check.name.is_none()) {
            check.name = Some(column.clone());
            check.options.insert(COLUMN_CHECK_OPTION.into(), String::new());
        }
        if let Some(flag) = self.take("not enforced") {
            check.options.insert(flag, String::new());
        }
        self.eat("enforced");
        self.eat("on conflict _");
        Ok(TableElement::Constraint(check))
    }

    fn foreign_key(&mut self, name: Option<Name>, column: Option<&Name>) -> Parsed<Vec<TableElement>> {
        let mut index = IndexDefinition::default();
        let is_inline = !self.eat("foreign key");
        if !is_inline && self.is_mysql() {
            self.mysql_index_name(&mut index)?;
        }
        let columns = match column {
            Some(column) if !self.sees("(") => vec![column.clone()],
            _ => self.parenthesized(Self::name)?,
        };
        index.parts = KeyDefinition::new(&columns).parts;
        let index_name = name.clone().or(index.name.take());
        let name = if self.dialect == Dialect::MariaDb { index_name.clone() } else { name };
        let (reference, deferral) = self.reference(columns)?;
        let key = ConstraintDefinition {
            deferral,
            if_not_exists: index.if_not_exists,
            ..ConstraintDefinition::new(name, Rule::ForeignKey(reference))
        };
        // MySQL 8 parses a column's REFERENCES, and ignores it.
        if self.dialect == Dialect::MySql && is_inline {
            return Ok(Vec::new());
        }
        let options = Options::from([(FOR_FOREIGN_KEY.into(), index_name.unwrap_or_default().into())]);
        let index = TableElement::Index(IndexDefinition { parts: index.parts, options, ..IndexDefinition::default() });
        Ok([TableElement::Constraint(key)].into_iter().chain(self.is_mysql().then_some(index)).collect())
    }

    fn reference(&mut self, columns: Vec<Name>) -> Parsed<(Reference, Deferral)> {
        self.expect("references")?;
        let parent = self.qualified()?;
        let mut reference = Reference { columns, parent, parent_columns: self.names()?, ..Reference::default() };
        let mut deferral = Deferral::default();
        loop {
            if self.eat("on delete") {
                reference.on_delete = self.action()?;
            } else if self.eat("on update") {
                reference.on_update = self.action()?;
            } else if self.eat("deferrable initially deferred") {
                deferral = Deferral::InitiallyDeferred;
            } else if self.eat("deferrable") {
                deferral = Deferral::InitiallyImmediate;
            } else if !["match _", "not deferrable", "initially _", "not for replication"]
                .iter()
                .any(|words| self.eat(words))
            {
                return Ok((reference, deferral));
            }
        }
    }

    fn action(&mut self) -> Parsed<Action> {
        let action = Action::ALL.into_iter().find(|action| self.eat(action.words()));
        action.ok_or_else(|| self.expected("CASCADE, RESTRICT, SET NULL, SET DEFAULT or NO ACTION"))
    }
}

/// A unique index as a key, unless it holds an expression, which no key can.
pub(super) fn as_key(mut index: IndexDefinition, is_primary: bool) -> TableElement {
    if index.parts.iter().any(|part| part.column_name().is_none()) {
        return TableElement::Index(index);
    }
    index.options.extend(index.method.map(|method| ("using".into(), method.into())));
    for part in &mut index.parts {
        if let (Some(collation), Some(column)) = (part.collation.take(), part.column_name()) {
            index.options.insert(format!("collate {column}").into(), collation.into());
        }
    }
    let key = KeyDefinition { parts: index.parts, ..KeyDefinition::default() };
    TableElement::Constraint(ConstraintDefinition {
        if_not_exists: index.if_not_exists,
        options: index.options,
        comment: index.comment,
        ..ConstraintDefinition::new(index.name, if is_primary { Rule::PrimaryKey(key) } else { Rule::Unique(key) })
    })
}
