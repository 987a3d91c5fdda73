//! The SQL text that the model holds: stored so that it needs no search path, and kept true through renames.

use std::sync::Arc;

use crowfoot_schema::*;

use super::find::Target;
use super::lookup::{Holder, Question};
use super::{Interpreter, Result};
use crate::mentions::{Mention, Mentions, Role, Subject, TextKind, mentions, replaced};
use crate::phrase::Phrase;
use crate::search::{Search, named_type, spelled};
use crate::{ErrorKind, postgres, quote};

/// One piece of text in the model.
#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    pub text: &'a str,
    pub kind: TextKind,
    pub subject: Option<Subject<'a>>,
    /// What cannot stand without the things that the text names.
    pub part: Target,
}

impl Text<'_> {
    pub fn mentions(self, schema: &Schema) -> Mentions {
        mentions(self.text, self.kind, self.subject, Search::stored(schema))
    }
}

/// Gives a text's replacement, if it needs one.
pub(super) type Rewriter<'a> = &'a mut dyn FnMut(Text) -> Option<String>;

pub(super) fn name_of(schema: &Schema, target: Dependency) -> Option<&QualifiedName> {
    match target {
        Dependency::Table(id) => schema.name_of(id),
        Dependency::Column(..) => None,
        Dependency::Type(id) => schema.types.get(id).map(|it| &it.name),
        Dependency::Sequence(id) => schema.sequences.get(id).map(|it| &it.name),
        Dependency::Function(id) => schema.functions.get(id).map(|it| &it.name),
    }
}

/// How a mention reads once its object has this name.
pub(super) fn respelled(mention: &Mention, kind: TextKind, name: &QualifiedName, dialect: Dialect) -> String {
    match mention.role {
        Role::Qualifier => quote::identifier(&name.name, dialect).into_owned(),
        Role::Literal => quote::literal(&spelled(name, dialect), dialect),
        Role::Qualified if kind != TextKind::Type => quote::qualified(name, dialect),
        _ => spelled(name, dialect),
    }
}

impl Interpreter {
    /// Text as it is stored, with a schema for whatever only the search path found, and what it names.
    pub(super) fn read_text(&self, text: &str, kind: TextKind, subject: Option<Subject>) -> (String, Mentions) {
        let found = mentions(text, kind, subject, self.search());
        let qualified = found.found.iter().filter_map(|mention| {
            let name = name_of(&self.schema, mention.target)?;
            let is_elsewhere = name.schema.as_deref() != self.dialect().default_schema();
            let is_bare = matches!(mention.role, Role::Bare | Role::Literal);
            (is_elsewhere && is_bare).then(|| (mention.span.clone(), respelled(mention, kind, name, self.dialect())))
        });
        let stars = found.stars.iter().filter(|_| self.habits().views_bind).cloned();
        (replaced(text, qualified.chain(stars).collect()), found)
    }

    /// Refuses a query that names a table or a column which surely does not exist.
    pub fn expect_readable(&self, query: &str) -> Result {
        let found = mentions(query, TextKind::Query, None, self.search());
        let is_missing = |name: &&QualifiedName| !self.may_be_foreign(name) && self.find_any_relation(name).is_none();
        let is_catalog = |name: &QualifiedName| {
            name.schema.is_some()
                || name.name.starts_with("pg_")
                || name.name.starts_with("sqlite_")
                || name.name.eq_ignore_ascii_case("dual")
        };
        if let Some(name) = found.unknown_tables.iter().filter(|name| !is_catalog(name)).find(is_missing) {
            return Err(self.no_table(name));
        }
        let column = found.unknown_columns.iter().find(|name| *name != "rowid" && self.dialect() != Dialect::Sqlite);
        column.map_or(Ok(()), |name| {
            Err(crate::ErrorKind::UndefinedColumn.because(format!("there is no column \"{name}\"")))
        })
    }

    /// An expression over a table's columns as it is stored, and those columns.
    pub(super) fn read_expression(&mut self, text: &str, table: &Table) -> Result<(String, Vec<ColumnId>)> {
        let (text, found) = self.read_text(text, TextKind::Expression, Some(table.into()));
        if let Some(name) = found.unknown_columns.first().filter(|_| self.is_postgres()) {
            self.object_to(self.no_column(table, name))?;
        }
        Ok((text, found.columns_of(table.id)))
    }

    pub(super) fn read_default(&self, text: Option<&str>) -> Option<String> {
        match text {
            Some(text) if !self.session.path().is_empty() => Some(self.read_text(text, TextKind::Expression, None).0),
            text => text.map(str::to_owned),
        }
    }

    /// A type as it is stored, and whether the model or the engine has it.
    fn resolve_type(&self, data_type: &DataType) -> (DataType, Option<QualifiedName>) {
        let dialect = self.dialect();
        let is_built_in = self.is_postgres() && postgres::is_built_in_type(data_type.as_str());
        let named = (!is_built_in && dialect.default_schema().is_some()).then(|| named_type(data_type, dialect));
        let Some((name, rest)) = named.flatten() else { return (data_type.clone(), None) };
        let user_type = self.search().find(&self.schema.types, &name).map(|it| &it.name);
        let row_type = || self.schema.name_of(self.find_relation(&name).filter(|_| self.is_postgres())?);
        match user_type.or_else(row_type) {
            // A built-in type of the same name would hide it.
            Some(own) if self.is_postgres() && postgres::is_built_in_type(&spelled(own, dialect)) => {
                (DataType::new(&(quote::qualified(own, dialect) + rest)), None)
            }
            Some(own) => (DataType::new(&(spelled(own, dialect) + rest)), None),
            None if self.is_postgres() => (DataType::new(&(spelled(&name, dialect) + rest)), Some(name)),
            None => (data_type.clone(), None),
        }
    }

    pub(super) fn read_type(&mut self, data_type: &DataType) -> Result<DataType> {
        let (resolved, unknown) = self.resolve_type(data_type);
        if let Some(name) = unknown.filter(|name| !postgres::is_extension_type(&name.name) && !self.is_multirange(name))
        {
            let own = self.schema.types.iter().map(|it| it.name.name.as_str());
            let hint = suggestion(&name.name, own.chain(postgres::common_types()));
            // An extension may bring any type.
            if self.schema.extensions.iter().all(|extension| postgres::brings_known_types(&extension.name.name)) {
                let message = format!("type {} does not exist{hint}", self.said(&name));
                self.object_to(ErrorKind::UndefinedObject.because(message))?;
            }
        }
        Ok(resolved)
    }

    /// Whether PostgreSQL made this type along with one of the schema's range types.
    fn is_multirange(&self, name: &QualifiedName) -> bool {
        self.schema.types.iter().any(|range| {
            let TypeKind::Other(definition) = &range.kind else { return false };
            let Some(settings) = Phrase::new(definition, Dialect::Postgres).after("as range") else { return false };
            let settings = settings.bare().split(",");
            let stated = settings.iter().find_map(|it| it.after("multirange_type_name =")?.dotted());
            let own = &range.name.name;
            match stated {
                Some(stated) => stated.name == name.name,
                None if own.contains("range") => own.replacen("range", "multirange", 1) == name.name,
                None => format!("{own}_multirange") == name.name,
            }
        })
    }

    /// Argument types as they tell overloads apart, which is without sizes.
    pub(super) fn signature(&self, arguments: &[DataType]) -> Vec<DataType> {
        let resolved = arguments.iter().map(|argument| self.resolve_type(argument).0);
        resolved
            .map(|argument| if self.is_postgres() { postgres::without_sizes(&argument) } else { argument })
            .collect()
    }

    /// The objects whose text may name `target`.
    pub(super) fn mentioners(&self, target: Dependency) -> Vec<Holder> {
        let mut holders = self.holders(Question::DependsOn(target.table().map_or(target, Dependency::Table)));
        if let Some(table) = target.table() {
            holders.extend(self.belongings(table).into_iter().chain([Holder::Relation(table)]));
        }
        if let Some(name) = name_of(&self.schema, target) {
            holders.extend(self.holders(Question::spelling(&name.name)));
        }
        holders.sort_unstable();
        holders.dedup();
        holders
    }

    /// Rewrites the text of each object that may name `target`. The rewriter sees the schema as it is now.
    pub(super) fn rewrite_mentions(
        &mut self,
        target: Dependency,
        mut rewrite: impl FnMut(Text, &Mentions) -> Option<String>,
    ) {
        let before = self.schema.clone();
        for holder in self.mentioners(target) {
            let is_body = matches!(holder, Holder::Function(_) | Holder::Trigger(_))
                || matches!(holder, Holder::Relation(id) if before.views.contains(id));
            if !is_body || self.habits().renames_follow {
                rewrite_texts(&before, &mut self.schema, holder, &mut |text| rewrite(text, &text.mentions(&before)));
            }
        }
    }
}

/// Offers each text of `holder`, as it is in `schema`, and writes any change to `result`.
pub(super) fn rewrite_texts(schema: &Schema, result: &mut Schema, holder: Holder, rewrite: Rewriter) {
    fn change<T: Object>(from: &Objects<T>, to: &mut Objects<T>, id: T::Id, change: impl FnOnce(&Arc<T>, &mut T)) {
        let Some(before) = from.get(id) else { return };
        let mut after = T::clone(before);
        change(before, &mut after);
        if after != **before {
            to.insert(after);
        }
    }
    let subject = |id| schema.name_of(id).map(|name| Subject { id, name, columns: schema.columns_of(id) });
    match holder {
        Holder::Relation(id) => {
            let mut texts = Texts { rewrite, subject: subject(id) };
            change(&schema.tables, &mut result.tables, id, |_, table| texts.table(table));
            change(&schema.views, &mut result.views, id, |_, view| {
                texts.indexes(id, &mut view.indexes);
                texts.subject = None;
                texts.offer(&mut view.query, TextKind::Query, Target::Relation(id));
            });
        }
        Holder::Type(id) => change(&schema.types, &mut result.types, id, |_, user_type| {
            Texts { rewrite, subject: None }.user_type(user_type);
        }),
        Holder::Function(id) => change(&schema.functions, &mut result.functions, id, |_, function| {
            let (mut texts, part) = (Texts { rewrite, subject: None }, Target::Function(id));
            texts.offer(&mut function.definition, TextKind::Routine, part);
            function.arguments.iter_mut().for_each(|argument| texts.data_type(argument, part));
            function.returns.iter_mut().for_each(|returns| texts.offer(returns, TextKind::Type, part));
        }),
        Holder::Trigger(id) => change(&schema.triggers, &mut result.triggers, id, |_, trigger| {
            let mut texts = Texts { rewrite, subject: subject(trigger.table) };
            texts.offer(&mut trigger.definition, TextKind::Statement, Target::Trigger(id));
        }),
        Holder::Attachment(id) => change(&schema.attachments, &mut result.attachments, id, |_, attachment| {
            let mut texts = Texts { rewrite, subject: attachment.table.and_then(subject) };
            texts.offer(&mut attachment.definition, TextKind::Statement, Target::Attachment(id));
        }),
        Holder::Sequence(_) => {}
    }
}

struct Texts<'a, 'b> {
    rewrite: Rewriter<'a>,
    subject: Option<Subject<'b>>,
}

impl Texts<'_, '_> {
    fn offer(&mut self, text: &mut String, kind: TextKind, part: Target) {
        let subject = self.subject.filter(|_| !matches!(part, Target::Default(..)));
        if let Some(rewritten) = (self.rewrite)(Text { text, kind, subject, part }) {
            *text = rewritten;
        }
    }

    fn expression<'t>(&mut self, texts: impl IntoIterator<Item = &'t mut String>, part: Target) {
        texts.into_iter().for_each(|text| self.offer(text, TextKind::Expression, part));
    }

    fn data_type(&mut self, data_type: &mut DataType, part: Target) {
        let text = Text { text: data_type.as_str(), kind: TextKind::Type, subject: None, part };
        if let Some(rewritten) = (self.rewrite)(text) {
            *data_type = DataType::new(&rewritten);
        }
    }

    fn table(&mut self, table: &mut Table) {
        for column in &mut table.columns {
            let part = Target::Column(table.id, column.id);
            self.data_type(&mut column.data_type, part);
            self.expression(&mut column.default, Target::Default(table.id, column.id));
            self.expression(column.generated.as_mut().map(|generated| &mut generated.expression), part);
        }
        for constraint in &mut table.constraints {
            if let ConstraintKind::Check(check) | ConstraintKind::Exclusion(check) = &mut constraint.kind {
                self.expression([&mut check.expression], Target::Constraint(table.id, constraint.id));
            }
        }
        self.indexes(table.id, &mut table.indexes);
        self.expression(&mut table.partition_by, Target::Relation(table.id));
    }

    fn indexes(&mut self, table: TableId, indexes: &mut [Index]) {
        for index in indexes {
            let expressions = index.parts.iter_mut().filter_map(|part| match &mut part.target {
                IndexTarget::Expression(expression) => Some(expression),
                IndexTarget::Column(_) => None,
            });
            self.expression(expressions.chain(&mut index.predicate), Target::Index(table, index.id));
        }
    }

    fn user_type(&mut self, user_type: &mut UserType) {
        let part = Target::Type(user_type.id);
        match &mut user_type.kind {
            TypeKind::Domain(domain) => {
                self.data_type(&mut domain.base, part);
                let checks = domain.checks.iter_mut().map(|check| &mut check.expression);
                self.expression(checks.chain(&mut domain.default), part);
            }
            TypeKind::Composite(attributes) => {
                attributes.iter_mut().for_each(|attribute| self.data_type(&mut attribute.data_type, part));
            }
            TypeKind::Enum(_) | TypeKind::Other(_) => {}
        }
    }
}
