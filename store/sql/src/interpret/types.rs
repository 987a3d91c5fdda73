//! Enums, domains and composite types.

use std::sync::Arc;

use crowfoot_schema::*;
use itertools::Itertools;

use super::find::Target;
use super::missing::missing;
use super::{Interpreter, Result, unless};
use crate::mentions::replaced;
use crate::statement::*;
use crate::tokens::tokens;
use crate::{ErrorKind, postgres, quote};

impl Interpreter {
    pub(super) fn type_named(&self, name: &QualifiedName) -> Result<Arc<UserType>> {
        let found = self.search().find(&self.schema.types, name).cloned();
        found.ok_or_else(|| self.no_object(&ObjectName::Type(name.clone())))
    }

    pub(super) fn create_type(&mut self, name: &QualifiedName, definition: &TypeDefinition) -> Result {
        let name = self.place(name, false)?;
        // `CREATE TYPE name` alone reserves the name for a later definition.
        let shell =
            self.schema.types.named(&name).filter(|it| it.kind == TypeKind::Other(String::new())).map(|it| it.id);
        if shell.is_none() {
            self.expect_new_type(&name)?;
        }
        let (empty, actions): (_, Vec<_>) = match definition {
            TypeDefinition::Enum(labels) => {
                if let Some(twin) = labels.iter().duplicates().next() {
                    return Err(ErrorKind::DuplicateObject.because(format!("label \"{twin}\" is listed twice")));
                }
                (TypeKind::Enum(labels.iter().map(|label| Label::new(label)).collect()), Vec::new())
            }
            TypeDefinition::Domain(domain) => {
                let checks = domain.checks.iter().map(|check| TypeAction::AddCheck {
                    name: Some(check.name.clone()).filter(|name| !name.is_empty()),
                    expression: check.expression.clone(),
                    not_valid: false,
                });
                let (base, default) = (self.read_type(&domain.base)?, self.read_default(domain.default.as_deref()));
                (TypeKind::Domain(Domain { base, default, checks: Vec::new(), ..domain.clone() }), checks.collect())
            }
            TypeDefinition::Composite(attributes) => {
                let additions =
                    attributes.iter().map(|attribute| TypeAction::AddAttribute(Box::new(attribute.clone())));
                (TypeKind::Composite(Vec::new()), additions.collect())
            }
            TypeDefinition::Other(text) => (TypeKind::Other(text.clone()), Vec::new()),
        };
        let id = shell.unwrap_or_else(TypeId::random);
        let mut user_type = UserType { id, name, kind: empty, comment: None, former_names: Vec::new() };
        actions.iter().try_for_each(|action| self.change_type(&mut user_type, action))?;
        self.schema.types.insert(user_type);
        Ok(())
    }

    pub(super) fn alter_type(&mut self, name: &QualifiedName, action: &TypeAction) -> Result {
        let mut user_type = Arc::unwrap_or_clone(self.type_named(name)?);
        self.change_type(&mut user_type, action)?;
        let id = user_type.id;
        self.schema.types.insert(user_type);
        if let TypeAction::RenameLabel { from, to } = action {
            self.respell_label(id, from, to);
        }
        Ok(())
    }

    fn change_type(&mut self, user_type: &mut UserType, action: &TypeAction) -> Result {
        use TypeAction::*;
        let owner = self.said(&user_type.name);
        let list = |noun| Parts { noun, owner: &owner };
        let (label_list, check_list, attribute_list) = (list("label"), list("constraint"), list("attribute"));
        match (&mut user_type.kind, action) {
            (TypeKind::Enum(labels), AddLabel { label, if_not_exists, place }) => {
                let names = || labels.iter().map(|label| &label.name);
                if let Err(refusal) = label_list.expect_free(names(), label) {
                    return unless(*if_not_exists, refusal);
                }
                let at = match place {
                    Some(LabelPlace::Before(other)) => label_list.position(names(), other)?,
                    Some(LabelPlace::After(other)) => label_list.position(names(), other)? + 1,
                    None => labels.len(),
                };
                labels.insert(at, Label::new(label));
            }
            (TypeKind::Enum(labels), RenameLabel { from, to }) => {
                label_list.rename(labels, |it| &mut it.name, from, to)?
            }
            (TypeKind::Domain(domain), SetDefault(default)) => domain.default = self.read_default(default.as_deref()),
            (TypeKind::Domain(domain), SetNotNull(not_null)) => domain.not_null = *not_null,
            (TypeKind::Domain(domain), AddCheck { name, expression, .. }) => {
                let is_free = |name: &str| check_list.expect_free(domain.checks.iter().map(|it| &it.name), name);
                let default_name =
                    || postgres::default_name(&user_type.name.name, "", "check", &|it| is_free(it).is_err());
                let name = name.clone().unwrap_or_else(default_name);
                is_free(&name)?;
                let expression = self.read_default(Some(expression)).unwrap_or_default();
                domain.checks.push(DomainCheck { name, expression });
            }
            (TypeKind::Domain(domain), DropCheck { name, if_exists }) => {
                check_list.remove(&mut domain.checks, |it| &it.name, name, *if_exists)?;
            }
            (TypeKind::Domain(domain), RenameCheck { from, to }) => {
                check_list.rename(&mut domain.checks, |it| &mut it.name, from, to)?;
            }
            (TypeKind::Domain(domain), ValidateCheck(name)) => {
                check_list.position(domain.checks.iter().map(|it| &it.name), name)?;
            }
            (TypeKind::Composite(attributes), AddAttribute(attribute)) => {
                attribute_list.expect_free(attributes.iter().map(|it| &it.name), &attribute.name)?;
                attributes.push(self.read_column(attribute)?);
            }
            (TypeKind::Composite(attributes), DropAttribute { name, if_exists }) => {
                attribute_list.remove(attributes, |it| &it.name, name, *if_exists)?;
            }
            (TypeKind::Composite(attributes), RenameAttribute { from, to }) => {
                attribute_list.rename(attributes, |it| &mut it.name, from, to)?;
            }
            (TypeKind::Composite(attributes), SetAttributeType { name, data_type }) => {
                let at = attribute_list.position(attributes.iter().map(|it| &it.name), name)?;
                attributes[at].data_type = self.read_type(data_type)?;
            }
            _ => return Err(ErrorKind::WrongObjectType.because(format!("{owner} is not that kind of type"))),
        }
        Ok(())
    }

    /// Follows a renamed label into each literal that is cast to its type, is the default of a column of
    /// that type, or comes after such a column.
    fn respell_label(&mut self, id: TypeId, from: &str, to: &str) {
        let (schema, dialect) = (self.schema.clone(), self.dialect());
        let has_type = |table, column| {
            let column = schema.columns_of(table).iter().find(|it| it.id == column);
            column.and_then(|column| schema.user_type(&column.data_type)).is_some_and(|it| it.id == id)
        };
        let tables = self.mentioners(Dependency::Type(id)).into_iter().filter_map(|holder| match holder {
            super::lookup::Holder::Relation(table) => Some(Dependency::Table(table)),
            _ => None,
        });
        for target in tables.chain([Dependency::Type(id)]).collect_vec() {
            self.rewrite_mentions(target, |text, found| {
                let is_of_type = |span: &std::ops::Range<usize>| {
                    if let Some(cast) = text.text[span.end..].trim_start().strip_prefix("::") {
                        let start = text.text.len() - cast.trim_start().len();
                        return found
                            .found
                            .iter()
                            .any(|it| it.span.start == start && it.target == Dependency::Type(id));
                    }
                    let before = found.found.iter().filter(|it| it.span.end <= span.start).max_by_key(|it| it.span.end);
                    match (text.part, before.map(|mention| mention.target)) {
                        (Target::Default(table, column), _) | (_, Some(Dependency::Column(table, column))) => {
                            has_type(table, column)
                        }
                        _ => false,
                    }
                };
                let literals = tokens(text.text, dialect).filter(|token| token.string().as_deref() == Some(from));
                let spans = literals.map(|token| token.span()).filter(is_of_type);
                Some(replaced(text.text, spans.map(|span| (span, quote::literal(to, dialect))).collect()))
            });
        }
    }
}

/// A type's labels, checks or attributes.
struct Parts<'a> {
    noun: &'a str,
    owner: &'a str,
}

impl Parts<'_> {
    fn position<'n>(&self, names: impl Iterator<Item = &'n Name> + Clone, name: &str) -> Result<usize> {
        let what = || format!("{} \"{name}\" of {}", self.noun, self.owner);
        names
            .clone()
            .position(|own| own == name)
            .ok_or_else(|| missing(ErrorKind::UndefinedObject, what(), name, names))
    }

    fn expect_free<'n>(&self, mut names: impl Iterator<Item = &'n Name>, name: &str) -> Result {
        let message = || format!("{} \"{name}\" of {} already exists", self.noun, self.owner);
        if names.any(|own| own == name) { Err(ErrorKind::DuplicateObject.because(message())) } else { Ok(()) }
    }

    fn remove<T>(&self, parts: &mut Vec<T>, name_of: fn(&T) -> &Name, name: &str, if_exists: bool) -> Result {
        self.position(parts.iter().map(name_of), name)
            .map(|at| drop(parts.remove(at)))
            .or_else(|it| unless(if_exists, it))
    }

    fn rename<T>(&self, parts: &mut [T], name_of: fn(&mut T) -> &mut Name, from: &str, to: &Name) -> Result {
        let mut names = parts.iter_mut().map(name_of).collect_vec();
        let at = self.position(names.iter().map(|name| &**name), from)?;
        self.expect_free(names.iter().map(|name| &**name), to)?;
        *names[at] = to.clone();
        Ok(())
    }
}
