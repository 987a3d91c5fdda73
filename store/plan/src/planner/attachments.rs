//! Policies, grants and the like. The plan never changes one: it writes those of what it creates,
//! puts back those that it has to take down, and says which are lost.

use crowfoot_schema::*;
use crowfoot_sql::quote;
use crowfoot_sql::tokens::tokens;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dependents::tables_in;
use super::order::expressions;
use super::{Phase, Planner};
use crate::text::{folded_name, replace_tokens, trimmed};

fn starts_with(attachment: &Attachment, words: &str, dialect: Dialect) -> bool {
    tokens(&attachment.definition, dialect).next().is_some_and(|first| first.is_any(words))
}

fn is_privilege(attachment: &Attachment) -> bool {
    matches!(attachment.kind, AttachmentKind::Owner | AttachmentKind::Grant)
}

/// A schema that uses a collation or the like has it, whether or not its reader listed it.
fn uses(schema: &Schema, attachment: &Attachment) -> bool {
    let name = &attachment.name.name;
    schema.tables.iter().any(|table| {
        table.columns.iter().any(|column| column.collation.as_ref() == Some(name))
            || table.options.get("server").is_some_and(|server| server == name)
            || expressions(table).any(|expression| expression.contains(name.as_str()))
    })
}

impl<'a> Planner<'a> {
    /// Whether the new schema's attachment comes with something that the plan creates.
    fn is_brought(&self, attachment: &Attachment) -> bool {
        let (old, work) = (self.old.schema, self.work);
        !old.attachments.contains(attachment.id)
            && match attachment.table {
                Some(table) => old.name_of(table).is_none(),
                None if is_privilege(attachment) => {
                    let name = attachment.name.name.as_str();
                    if name == "public" { old.tables.is_empty() } else { self.creates(name) }
                }
                None => {
                    old.tables.is_empty() && old.attachments.is_empty()
                        || attachment.depends_on.iter().any(|&needed| work.is_created(needed))
                        || self.is_foundation(attachment) && uses(self.new.schema, attachment) && !uses(old, attachment)
                }
            }
    }

    /// Whether the plan creates a schema, a type, a sequence or a function of this name.
    fn creates(&self, name: &str) -> bool {
        let (old, new) = (self.old.schema, self.new.schema);
        let mut objects = (new.types.alike(name).map(|own| Dependency::Type(own.id)))
            .chain(new.sequences.alike(name).map(|own| Dependency::Sequence(own.id)))
            .chain(new.functions.alike(name).map(|own| Dependency::Function(own.id)));
        objects.any(|object| self.work.is_created(object))
            || new.namespaces.alike(name).any(|own| !old.namespaces.contains(own.id))
    }

    fn is_foundation(&self, attachment: &Attachment) -> bool {
        let is_defined = |kinds| tokens(&attachment.definition, self.dialect).take(3).any(|token| token.is_any(kinds));
        attachment.kind == AttachmentKind::Other
            && attachment.table.is_none()
            && starts_with(attachment, "create", self.dialect)
            && is_defined("collation operator cast text foreign server access language xml partition catalog synonym")
    }

    /// The attachments that tables may build on, which must be created in their turn.
    pub(super) fn foundations(&self) -> Vec<&'a Attachment> {
        let all = self.new.schema.attachments.sorted().into_iter().map(AsRef::as_ref);
        all.filter(|attachment| self.is_foundation(attachment) && self.is_brought(attachment)).collect()
    }

    pub(super) fn add_attachment(&mut self, phase: Phase, definition: &str) {
        self.add(phase, trimmed(definition, self.dialect).to_owned());
    }

    pub(super) fn keep_attachments(&mut self) {
        let work = self.work;
        let mut wanted: Vec<(&Attachment, String)> = Vec::new();
        for attachment in work.old.attachments.sorted() {
            if self.take_down(attachment) {
                wanted.push((attachment, self.with_new_names(attachment)));
            }
        }
        self.warn_of_reset_privileges();
        let restored: FxHashSet<_> = wanted.iter().map(|(_, definition)| definition.clone()).collect();
        for attachment in work.new.attachments.sorted() {
            if !self.is_brought(attachment) {
                self.note_difference(attachment);
            } else if !self.is_foundation(attachment) && !restored.contains(&attachment.definition) {
                wanted.push((attachment, attachment.definition.clone()));
            }
        }
        // An owner's rights replace the old owner's, and a revocation would undo a grant before it.
        let turn = |attachment: &Attachment| match attachment.kind {
            AttachmentKind::Owner => 2 + usize::from(attachment.table.is_none()),
            AttachmentKind::Grant => 4 + usize::from(!starts_with(attachment, "revoke", work.new.dialect)),
            _ => usize::from(!starts_with(attachment, "create", work.new.dialect)),
        };
        for (_, definition) in wanted.into_iter().sorted_by_cached_key(|(attachment, _)| turn(attachment)) {
            self.add_attachment(Phase::Attachments, &definition);
        }
    }

    /// A live database's reader does not list who may use a function or a type.
    fn warn_of_reset_privileges(&mut self) {
        let (work, old) = (self.work, self.old.schema);
        let functions = old.functions.sorted().into_iter().map(|own| (Dependency::Function(own.id), &own.name));
        let objects = functions.chain(old.types.sorted().into_iter().map(|own| (Dependency::Type(own.id), &own.name)));
        for (_, name) in
            objects.filter(|&(object, _)| work.remade.contains(&object) && super::work::holds(work.new, object))
        {
            if !old.attachments.alike(&name.name).any(|own| is_privilege(own)) {
                let name = self.spoken(name);
                self.warnings.push(format!("{name} is dropped and created again, so any grants on it are lost"));
            }
        }
    }

    /// Drops the old attachment if it is in the way, and returns whether it must be made again.
    fn take_down(&mut self, attachment: &Attachment) -> bool {
        let work = self.work;
        if is_privilege(attachment) && attachment.table.is_none() {
            return work.new.attachments.contains(attachment.id) && self.creates(&attachment.name.name);
        }
        let owner = attachment.table.map(Dependency::Table).or_else(|| attachment.depends_on.first().copied());
        let goes_with_owner = owner.is_some_and(|owner| work.is_dropped(owner));
        let keyword = match attachment.kind {
            AttachmentKind::Policy => Some("POLICY"),
            AttachmentKind::Rule => Some("RULE"),
            _ => None,
        };
        let is_in_the_way = keyword.is_some() && work.is_in_the_way(&attachment.depends_on, &attachment.definition);
        if let (true, Some(keyword), Some(table)) = (is_in_the_way, keyword, attachment.table) {
            let name = self.old.name(&attachment.name.name);
            self.add(Phase::DropTriggers, format!("DROP {keyword} {name} ON {}", self.old.relation(table)));
        }
        let mut needs = attachment.depends_on.iter().copied().chain(owner);
        let is_lost = needs.any(|needed| !super::work::holds(work.new, needed));
        let is_replaced =
            work.new.attachments.get(attachment.id).is_some_and(|new| new.definition != attachment.definition);
        if is_lost && !(is_in_the_way && is_replaced) {
            if attachment.kind != AttachmentKind::Owner {
                self.warnings.push(format!(
                    "{} is lost with what it depends on",
                    self.describe_attachment(attachment, work.old)
                ));
            }
            return false;
        }
        goes_with_owner || is_in_the_way
    }

    /// The statement as the new schema has it, or else with the names that things have by then.
    fn with_new_names(&self, old: &Attachment) -> String {
        let is_bound = matches!(old.kind, AttachmentKind::Policy | AttachmentKind::Rule);
        if let Some(new) = self.new.schema.attachments.get(old.id).filter(|_| is_bound) {
            return new.definition.clone();
        }
        let owner = old.table.and_then(|table| self.old.schema.name_of(table).zip(self.new.schema.name_of(table)));
        let renames: FxHashMap<_, _> =
            self.work.renames(tables_in(&old.depends_on).chain(old.table)).into_iter().collect();
        let mut is_role = false;
        replace_tokens(&old.definition, self.dialect, |token| {
            is_role |= !is_bound && token.is_any("to from");
            let name = folded_name(token, self.dialect).filter(|_| !is_role)?;
            let new = match owner {
                Some((old, new)) if old.schema.as_ref() == Some(&name) => new.schema.as_ref(),
                Some((old, new)) if !is_bound => (old.name == name).then_some(&new.name),
                _ => renames.get(&name),
            };
            new.filter(|new| **new != name).map(|new| quote::identifier(new, self.dialect).into_owned())
        })
    }

    fn note_difference(&mut self, new: &Attachment) {
        if matches!(new.kind, AttachmentKind::Policy | AttachmentKind::Rule)
            && !self.old.schema.attachments.contains(new.id)
        {
            let subject = self.describe_attachment(new, self.new.schema);
            self.warnings
                .push(format!("{subject} is only in the new schema; the plan leaves policies and rules alone"));
        }
    }

    fn describe_attachment(&self, attachment: &Attachment, schema: &Schema) -> String {
        match (attachment.kind, attachment.table) {
            (AttachmentKind::Grant, _) => format!("the grant \"{}\"", attachment.definition),
            (kind, Some(table)) => {
                format!("the {} {} on {}", kind.noun(), attachment.name.name, schema.short_name(table))
            }
            (kind, None) => format!("the {} {}", kind.noun(), self.spoken(&attachment.name)),
        }
    }
}
