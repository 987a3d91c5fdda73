//! Schemas and extensions, and the objects that are kept as the statement that makes them.

use crowfoot_schema::*;
use itertools::Itertools;

use super::find::Target;
use super::{Interpreter, Result, unless};
use crate::mentions::{TextKind, replaced};
use crate::search::{leading_name, spelled};
use crate::statement::*;
use crate::tokens::{is_listed, tokens};
use crate::{ErrorKind, dialects, postgres, quote};

impl Interpreter {
    pub(super) fn create_namespace(&mut self, name: &Name, if_not_exists: bool) -> Result {
        // The default schema is never missing from the model, even after `DROP SCHEMA`.
        if self.dialect().default_schema().is_none_or(|default| default == name) {
            return Ok(());
        }
        if self.has_namespace(name) {
            // A file may create a schema that an earlier statement already made up for.
            let is_excused = if_not_exists || self.strictness == super::Strictness::File;
            return unless(is_excused, ErrorKind::DuplicateSchema.because(format!("schema \"{name}\" already exists")));
        }
        let name = QualifiedName::new(None, name);
        self.schema.namespaces.insert(Namespace { id: NamespaceId::random(), name, comment: None });
        Ok(())
    }

    pub(super) fn create_extension(&mut self, name: &QualifiedName, if_not_exists: bool) -> Result {
        if name.name == "plpgsql" {
            return Ok(());
        }
        if self.schema.extensions.alike(&name.name).next().is_some() {
            let message = format!("extension \"{}\" already exists", name.name);
            return unless(if_not_exists, ErrorKind::DuplicateObject.because(message));
        }
        let name = self.place(name, false)?;
        self.schema.extensions.insert(Extension { id: ExtensionId::random(), name });
        Ok(())
    }

    pub(super) fn create_function(&mut self, create: &CreateFunction) -> Result {
        let (name, arguments) = (self.place(&create.name, false)?, self.signature(&create.arguments));
        let is_same = |other: &Function| {
            self.search().is_at(&other.name, name.schema.as_deref(), &name.name)
                && if self.is_postgres() { other.arguments == arguments } else { other.kind == create.kind }
        };
        let old =
            self.schema.functions.alike_in(name.schema.as_deref(), &name.name).find(|other| is_same(other)).cloned();
        if let Some(old) = old.as_ref().filter(|_| !create.or_replace) {
            let message = format!("{} already exists", self.describe(Target::Function(old.id)));
            return unless(create.if_not_exists, ErrorKind::DuplicateFunction.because(message));
        }
        let id = old.as_ref().map_or_else(FunctionId::random, |old| old.id);
        let (mut definition, mut depends_on) = (create.definition.clone(), Vec::new());
        if self.is_postgres() {
            let (text, found) = self.read_text(&definition, TextKind::Routine, None);
            (definition, depends_on) = (text, found.dependencies());
            depends_on.retain(|&dependency| dependency != Dependency::Function(id));
            if create.name.schema.is_none() && name.schema.as_deref() != self.dialect().default_schema() {
                definition = with_name(&definition, &spelled(&name, self.dialect()), self.dialect());
            }
        }
        self.schema.functions.insert(Function {
            id,
            name,
            kind: create.kind,
            arguments,
            returns: create.returns.clone(),
            language: create.language.clone(),
            volatility: create.volatility,
            definition,
            depends_on,
            comment: old.and_then(|old| old.comment.clone()),
        });
        Ok(())
    }

    pub(super) fn amend(&mut self, object: &ObjectName, clauses: &[String]) -> Result {
        let kept = match self.find_object(object) {
            Some(Target::Function(id)) => self.schema.functions.get(id).map(|it| (&it.name, &it.definition)),
            Some(Target::Attachment(id)) => self.schema.attachments.get(id).map(|it| (&it.name, &it.definition)),
            _ => None,
        };
        let Some((name, definition)) = kept else {
            // An extension may bring any function.
            let may_exist = matches!(object, ObjectName::Function { .. }) && !self.schema.extensions.is_empty();
            return unless(may_exist, self.no_object(object));
        };
        let name = name.clone();
        match postgres::amended(definition, clauses).map_err(|cause| ErrorKind::NotUnderstood.because(cause))? {
            Statement::CreateFunction(create) => {
                self.create_function(&CreateFunction { name, or_replace: true, ..*create })
            }
            Statement::CreateAttachment(create) => {
                self.create_attachment(&CreateAttachment { or_replace: true, ..*create })
            }
            other => self.run(&other),
        }
    }

    /// What the statement stands for, if it calls a MySQL procedure whose DDL can be followed.
    pub fn called_body(&self, statement: &Statement) -> Option<Statement> {
        let (Statement::Run(query), true) = (statement, self.dialect().is_mysql_family()) else { return None };
        let name = tokens(query, self.dialect()).next()?.name()?;
        let is_it = |it: &&std::sync::Arc<Function>| it.kind == FunctionKind::Procedure && holds_ddl(&it.definition);
        dialects::procedure_body(&self.schema.functions.alike(&name).find(is_it)?.definition, self.dialect())
    }

    /// Refuses a query that calls a function with DDL in it, since nothing is run.
    pub(super) fn expect_no_hidden_changes(&self, query: &str) -> Result {
        let words = tokens(query, self.dialect()).collect_vec();
        let called = words.windows(2).filter(|pair| pair[1].is("(")).filter_map(|pair| pair[0].name());
        match called
            .flat_map(|name| self.schema.functions.alike(&name))
            .find(|function| holds_ddl(&function.definition))
        {
            Some(function) => Err(ErrorKind::NotUnderstood.because(format!(
                "it calls {}, which may change the schema and is not run",
                self.describe(Target::Function(function.id))
            ))),
            None => Ok(()),
        }
    }

    pub(super) fn create_trigger(&mut self, create: &CreateTrigger) -> Result {
        let table = self.relation_named(&create.table)?;
        let name = QualifiedName::new(table.name.schema.as_deref(), &create.name);
        let owner = Some(table.name.clone()).filter(|_| self.habits().triggers_per_table);
        let id = match self.find_object(&ObjectName::Trigger { name: name.clone(), table: owner }) {
            Some(Target::Trigger(id)) if create.or_replace => id,
            Some(other) => {
                let message = format!("{} already exists", self.describe(other));
                return unless(create.if_not_exists, ErrorKind::DuplicateObject.because(message));
            }
            None => TriggerId::random(),
        };
        if let Some(function) = create.function.as_ref().filter(|function| self.is_surely_missing(function)) {
            self.object_to(self.no_object(&ObjectName::Function { name: function.clone(), arguments: None }))?;
        }
        let (definition, found) = self.read_text(&create.definition, TextKind::Statement, Some((&*table).into()));
        let mut depends_on = found.dependencies();
        depends_on.retain(|&dependency| dependency != Dependency::Table(table.id));
        let (options, comment) = Default::default();
        self.schema.triggers.insert(Trigger { id, name, table: table.id, definition, depends_on, options, comment });
        Ok(())
    }

    /// PostgreSQL has a few trigger functions of its own, and extensions bring more.
    fn is_surely_missing(&self, function: &QualifiedName) -> bool {
        let is_built_in =
            ["tsvector_update_trigger", "suppress_redundant"].iter().any(|it| function.name.starts_with(it));
        !is_built_in && self.schema.extensions.is_empty() && self.search().overloads(function).is_empty()
    }

    pub(super) fn create_attachment(&mut self, create: &CreateAttachment) -> Result {
        let table = match &create.table {
            // Sequences and what extensions bring have grants too, which are not kept.
            Some(name) if create.kind == AttachmentKind::Grant && self.find_relation(name).is_none() => {
                let is_excused = self.find_any_relation(name).is_some() || self.may_be_foreign(name);
                return if is_excused || !self.schema.extensions.is_empty() {
                    Ok(())
                } else {
                    Err(self.no_table(name))
                };
            }
            Some(name) => Some(self.relation_named(name)?),
            None => None,
        };
        let subject = table.as_deref().map(Into::into);
        let (definition, found) = self.read_text(&create.definition, TextKind::Statement, subject);
        let id = table.as_ref().map(|table| table.id);
        let subject_of = |owner: &str| owner.to_lowercase().rsplit_once("owner").map(|(subject, _)| subject.to_owned());
        let is_same = |other: &&std::sync::Arc<Attachment>| match create.kind {
            _ if other.kind != create.kind || other.table != id => false,
            AttachmentKind::Grant => other.definition == definition,
            AttachmentKind::Owner => id.is_some() || subject_of(&other.definition) == subject_of(&definition),
            _ => other.name.name == create.name.name,
        };
        let old = match id {
            Some(id) => self.attachments_of(id).find(is_same),
            None => self.schema.attachments.alike(&create.name.name).find(is_same),
        };
        if let Some(old) = old.filter(|_| !create.or_replace) {
            let message = format!("{} already exists", self.describe(Target::Attachment(old.id)));
            return Err(ErrorKind::DuplicateObject.because(message));
        }
        // A grant on a column goes with the column, and never stands in its way.
        let is_tracked = |it: &Dependency| {
            !matches!(create.kind, AttachmentKind::Grant | AttachmentKind::Owner)
                && Some(*it) != id.map(Dependency::Table)
        };
        let schema = table.as_ref().map_or(&create.name, |table| &table.name).schema.clone();
        let attachment = Attachment {
            id: old.map_or_else(AttachmentId::random, |old| old.id),
            name: QualifiedName { schema, name: create.name.name.clone() },
            kind: create.kind,
            table: id,
            definition,
            depends_on: found.dependencies().into_iter().filter(is_tracked).collect(),
        };
        if attachment.kind == AttachmentKind::Grant {
            self.take_back_grants(&attachment);
        }
        self.schema.attachments.insert(attachment);
        Ok(())
    }

    /// Does nothing unless `revoke` is a revocation.
    fn take_back_grants(&mut self, revoke: &Attachment) {
        if !tokens(&revoke.definition, self.dialect()).take(1).any(|verb| verb.is("revoke")) {
            return;
        }
        let earlier = match revoke.table {
            Some(table) => self.attachments_of(table).cloned().collect_vec(),
            None => self.schema.attachments.alike(&revoke.name.name).filter(|it| it.table.is_none()).cloned().collect(),
        };
        for grant in earlier {
            let Some(remaining) = postgres::remaining_grants(&grant.definition, &revoke.definition) else { continue };
            self.schema.attachments.remove(grant.id);
            for definition in remaining {
                self.schema.attachments.insert(Attachment {
                    id: AttachmentId::random(),
                    definition,
                    ..(*grant).clone()
                });
            }
        }
    }
}

fn holds_ddl(definition: &str) -> bool {
    let words = definition.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty());
    words.tuple_windows().any(|(verb, noun)| {
        is_listed(verb.as_bytes(), "create alter") && is_listed(noun.as_bytes(), "table index unique view type trigger")
    })
}

/// A `CREATE` statement with another name for what it creates.
pub(super) fn with_name(definition: &str, spelling: &str, dialect: Dialect) -> String {
    let words = tokens(definition, dialect)
        .skip_while(|it| !it.is_any("function procedure proc aggregate trigger policy rule"));
    let Some(name) = words.skip(1).find(|word| !word.is_any("if not exists")) else { return definition.to_owned() };
    let end = definition.len() - leading_name(&definition[name.start..], dialect).1.len();
    replaced(definition, vec![(name.start..end, spelling.to_owned())])
}

/// The same for a trigger, a policy or a rule, whose name has no schema.
pub(super) fn with_bare_name(definition: &str, name: &str, dialect: Dialect) -> String {
    with_name(definition, &quote::identifier(name, dialect), dialect)
}
