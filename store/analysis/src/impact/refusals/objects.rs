//! What PostgreSQL refuses of functions, triggers, policies and views.

use crowfoot_schema::*;
use crowfoot_sql::statement::*;
use itertools::Itertools;

use crate::impact::evidence::Note;
use crate::impact::walk::Analyser;

impl Analyser<'_> {
    pub(super) fn check_object(&mut self, statement: &Statement) {
        match statement {
            Statement::CreateFunction(create) => {
                self.check_replacement(create);
                self.check_body(create);
            }
            Statement::CreateTrigger(create) => self.check_trigger(create),
            Statement::CreateAttachment(create) if create.kind == AttachmentKind::Policy => self.check_policy(create),
            Statement::Drop(drop) => drop.objects.iter().for_each(|object| self.check_drop(object, drop.cascade)),
            Statement::Truncate { tables, .. } => tables.iter().for_each(|name| self.check_truncation(name)),
            _ => {}
        }
    }

    /// The name of each parameter that a caller passes, if it has one.
    fn parameter_names(&self, definition: &str) -> Vec<Option<Name>> {
        let list = self.phrase(definition).groups().first().map(|list| list.split(",")).unwrap_or_default();
        let passed = list.into_iter().filter(|it| it.after("out").is_none());
        let declared = passed.map(|it| it.after("in|inout|variadic").unwrap_or(it).before("default ="));
        let is_named = |text: &str| self.type_named(text).is_err() && !self.phrase(text).has("%");
        declared.map(|it| it.tokens().next()?.name().filter(|_| is_named(it.text))).collect()
    }

    fn check_replacement(&mut self, create: &CreateFunction) {
        let is_it = |it: &&std::sync::Arc<Function>| {
            it.arguments == create.arguments
                && it.name.schema.as_deref() == create.name.schema.as_deref().or(Some("public"))
        };
        let Some(old) = self.schema().functions.alike(&create.name.name).find(is_it).filter(|_| create.or_replace)
        else {
            return;
        };
        let returned = |text: &Option<String>| self.type_named(text.as_ref()?).ok().map(|it| it.base());
        let mut names = self.parameter_names(&old.definition).into_iter().zip(self.parameter_names(&create.definition));
        let fault = match names.find_map(|(old, new)| old.filter(|old| new.as_ref() != Some(old))) {
            _ if returned(&old.returns).zip(returned(&create.returns)).is_some_and(|(old, new)| old != new) => {
                "change its return type".to_owned()
            }
            Some(name) => format!("rename its parameter {name}"),
            None => return,
        };
        let note = Note::failure("42P13", format!("function {} cannot {fault}", create.name));
        self.report(note.safer("Drop the function first."));
    }

    /// The engine reads a body in SQL at once, and one in PL/pgSQL only when it runs.
    fn check_body(&mut self, create: &CreateFunction) {
        if create.language.as_deref() != Some("sql")
            || self.interpreter.is_set_to("check_function_bodies", "false off 0")
        {
            return;
        }
        let definition = self.phrase(&create.definition);
        let mut pairs = definition.outermost().tuple_windows();
        let Some(body) = pairs.find_map(|(word, next)| next.string().filter(|_| word.is("as"))) else { return };
        let parameters = definition.groups().into_iter().flat_map(|list| list.names()).collect_vec();
        for query in self.phrase(&body).split(";").into_iter().filter(|it| it.after("select").is_some()) {
            let is_parameter =
                |message: &str| parameters.iter().any(|name| message.contains(&format!("column \"{name}\"")));
            if let Some(refusal) =
                self.interpreter.expect_readable(query.text).err().filter(|it| !is_parameter(&it.message))
            {
                self.report(Note::failure(refusal.kind.sqlstate(), refusal.message));
            }
        }
    }

    fn check_trigger(&mut self, create: &CreateTrigger) {
        let Some(table) = self.table_named(&create.table) else { return };
        let head = self.phrase(&create.definition).before("execute");
        let (events, condition) = (head.before("on"), head.cut("when").map_or(self.phrase(""), |(_, it)| it));
        let functions = create.function.iter().flat_map(|name| self.schema().functions.alike(&name.name));
        let returned = functions.filter_map(|it| it.returns.as_deref()).collect_vec();
        let (fault, safer) = if !returned.is_empty() && returned.iter().all(|it| !it.to_lowercase().contains("trigger"))
        {
            ("its function does not return trigger", "Give it a function that does.")
        } else if (events.has("insert") && condition.has_run("old .|is"))
            || (events.has("delete") && condition.has_run("new .|is"))
        {
            ("its condition reads a row that one of its events does not have", "Make one trigger for each event.")
        } else {
            return;
        };
        self.refuse(&table, "42P17", format!("trigger {} cannot be made: {fault}", create.name), safer);
    }

    fn check_policy(&mut self, create: &CreateAttachment) {
        let Some(table) = create.table.as_ref().and_then(|name| self.table_named(name)) else { return };
        let name = crowfoot_sql::quote::qualified(&table.name, self.dialect);
        for condition in self.phrase(&create.definition).groups() {
            let reported = self.evidence.hazards.len();
            self.check_names(&format!("SELECT 1 FROM {name} WHERE {}", condition.text));
            self.check_condition(&table, condition.text, reported == self.evidence.hazards.len());
        }
    }

    fn check_drop(&mut self, object: &ObjectName, cascade: bool) {
        match object {
            ObjectName::Extension(name) => self.check_dropped_extension(name, cascade),
            ObjectName::View(name) => {
                let view = self.interpreter.find_relation(name).and_then(|id| self.schema().views.get(id));
                // A block may hold drops of both kinds.
                let says_materialized =
                    self.statement_text().after("drop").map(|rest| rest.after("materialized").is_some());
                if let Some((view, _)) = view.zip(says_materialized).filter(|(view, says)| view.materialized != *says) {
                    let (kind, words) =
                        if view.materialized { ("materialized", "MATERIALIZED VIEW") } else { ("plain", "VIEW") };
                    self.report(
                        Note::failure("42809", format!("{name} is a {kind} view")).safer(format!("Use DROP {words}.")),
                    );
                }
            }
            _ => {}
        }
    }

    fn check_truncation(&mut self, name: &QualifiedName) {
        let Some(id) = self.interpreter.find_relation(name) else { return };
        let fault = match self.table(id) {
            None => "is no table",
            Some(table) if table.partition_by.is_some() && self.statement_text().has("only") => {
                "has no rows but those of its partitions"
            }
            Some(_) => return,
        };
        self.report(Note::failure("42809", format!("{name} {fault}, so it cannot be truncated this way")));
    }
}
