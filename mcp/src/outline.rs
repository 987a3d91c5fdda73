//! A schema in few bytes, for a model to read. Exact DDL is `export_schema`'s job.

use std::borrow::Cow;

use crowfoot_schema::*;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::text::Text;

pub const LEGEND: &str = "A column is NOT NULL unless its type ends in ?; = gives its default; -- a description.";

#[derive(Clone, Copy, PartialEq, PartialOrd, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    Names,
    Keys,
    Full,
}

pub struct Outline<'a> {
    pub schema: &'a Schema,
    pub estimates: &'a Estimates,
    pub detail: Detail,
    pub text: Text,
}

/// Quoted where it would otherwise read as several words.
fn name(text: &str) -> Cow<'_, str> {
    let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || "_.$".contains(letter));
    if is_plain { text.into() } else { format!("\"{}\"", text.replace('"', "\"\"")).into() }
}

fn after(start: &str, value: Option<impl AsRef<str>>) -> String {
    value.map(|value| format!("{start}{}", value.as_ref())).unwrap_or_default()
}

fn when(is_so: bool, words: &str) -> &str {
    if is_so { words } else { "" }
}

fn described(comment: &Option<String>) -> String {
    after(" -- ", comment.as_ref())
}

impl Outline<'_> {
    pub fn everything(&mut self) {
        let schema = self.schema;
        schema.types.sorted().into_iter().for_each(|user_type| self.user_type(user_type));
        let (mut tables, detail) = (schema.tables.sorted(), self.detail);
        tables.retain(|table| detail != Detail::Names || table.partition_of.is_none());
        tables.iter().for_each(|table| self.table(table, table.partition_of.is_none()));
        if let left_out @ 1.. = schema.tables.len() - tables.len() {
            self.text.line(format_args!("{} left out; `keys` lists them.", counted(left_out, "partition")));
        }
        schema.views.sorted().into_iter().for_each(|view| self.view(view));
        if self.detail == Detail::Full {
            schema.triggers.sorted().into_iter().for_each(|trigger| self.text.line(&trigger.definition));
            for function in schema.functions.sorted() {
                let (name, arguments) = (function.name.short(schema.dialect), function.arguments.iter().join(", "));
                self.text.line(format_args!("function {name}({arguments}){}", after(" ", function.returns.as_ref())));
            }
        }
    }

    /// These tables and views, with what refers to them and the types that they use.
    pub fn some(&mut self, cards: &[TableId]) {
        let schema = self.schema;
        let wanted: std::collections::HashSet<_> = cards.iter().collect();
        let incoming = schema.relations().filter(|(.., key)| wanted.contains(&key.parent));
        let incoming = incoming.map(|(child, _, key)| (key.parent, self.reference(child.id, &key.columns)));
        let triggers = schema.triggers.iter().filter(|trigger| wanted.contains(&trigger.table));
        let triggers = triggers.map(|trigger| (trigger.table, name(&trigger.name.name).into_owned()));
        let mut related = [("referenced by", incoming.into_group_map()), ("triggers", triggers.into_group_map())];
        for id in cards {
            schema.tables.get(*id).into_iter().for_each(|table| self.table(table, true));
            schema.views.get(*id).into_iter().for_each(|view| self.view(view));
            for (heading, lists) in related.iter_mut().filter(|_| self.detail == Detail::Full) {
                if let Some(list) = lists.remove(id) {
                    self.text.line(format_args!("  {heading} {}", list.iter().sorted().join(", ")));
                }
            }
        }
        let columns = cards.iter().flat_map(|&id| schema.columns_of(id));
        let types = columns.filter_map(|column| schema.user_type(&column.data_type));
        types.unique_by(|user_type| user_type.id).for_each(|user_type| self.user_type(user_type));
    }

    fn card(&self, id: TableId) -> String {
        name(&self.schema.short_name(id)).into_owned()
    }

    fn columns(&self, card: TableId, ids: &[ColumnId]) -> String {
        let columns = self.schema.columns_of(card);
        ids.iter().filter_map(|&id| columns.iter().find(|it| it.id == id)).map(|it| name(&it.name)).join(", ")
    }

    fn reference(&self, card: TableId, ids: &[ColumnId]) -> String {
        format!("{}({})", self.card(card), self.columns(card, ids))
    }

    /// In a whole schema, a partition shows only what it has over its parent.
    fn table(&mut self, table: &Table, shows_inherited: bool) {
        let is_full = self.detail == Detail::Full;
        let partition = table.partition_of.as_ref().map(|partition| {
            format!("{}{}", self.card(partition.parent), after(" ", is_full.then_some(&partition.bound)))
        });
        let parents = (!table.inherits.is_empty()).then(|| table.inherits.iter().map(|&id| self.card(id)).join(", "));
        let rows = self.estimates.get(&table.id).and_then(|estimate| estimate.rows);
        self.text.line(format_args!(
            "table {}{}{}{}{}{}",
            self.card(table.id),
            after(" partition of ", partition),
            after(" partitioned by ", table.partition_by.as_ref()),
            after(" inherits ", parents),
            after(" ~", rows.map(|rows| counted(rows, "row"))),
            described(&table.comment),
        ));
        if self.detail == Detail::Names {
            return;
        }
        table.columns.iter().filter(|_| shows_inherited).for_each(|column| self.column(column));
        for constraint in table.constraints.iter().filter(|constraint| shows_inherited || !constraint.inherited) {
            self.constraint(table, constraint);
        }
        for index in table.indexes.iter().filter(|index| shows_inherited || index.attached_to.is_none()) {
            if is_full || index.unique {
                self.index(table, index);
            }
        }
    }

    fn column(&mut self, column: &Column) {
        let Column { data_type, nullable, identity, generated, .. } = column;
        let is_full = self.detail == Detail::Full;
        let is_serial = !is_full && column.default.as_ref().is_some_and(|default| default.starts_with("nextval("));
        self.text.line(format_args!(
            "  {} {data_type}{}{}{}{}{}{}{}",
            name(&column.name),
            when(*nullable, "?"),
            when(identity.is_some() || is_serial, " auto"),
            after(" = ", column.default.as_ref().filter(|_| !is_serial)),
            after(" generated as ", generated.as_ref().map(|generated| &generated.expression)),
            after(" on update ", column.on_update.as_ref()),
            after(" collate ", column.collation.as_ref().filter(|_| is_full)),
            described(&column.comment),
        ));
    }

    fn constraint(&mut self, table: &Table, constraint: &Constraint) {
        let is_full = self.detail == Detail::Full;
        let columns = self.columns(table.id, constraint.columns());
        let rule = match &constraint.kind {
            ConstraintKind::PrimaryKey(_) | ConstraintKind::Unique(_) => format!("({columns})"),
            ConstraintKind::ForeignKey(key) | ConstraintKind::VirtualRelation(key) => {
                let action = |start, action: Action| after(start, (action != Action::NoAction).then(|| action.words()));
                let actions = action(" on delete ", key.on_delete) + &action(" on update ", key.on_update);
                format!("({columns}) -> {}{actions}", self.reference(key.parent, &key.parent_columns))
            }
            ConstraintKind::Check(check) | ConstraintKind::Exclusion(check) if is_full => check.expression.clone(),
            ConstraintKind::Check(_) | ConstraintKind::Exclusion(_) => return,
        };
        self.text.line(format_args!(
            "  {}{} {rule}{}{}",
            constraint.kind.noun(),
            after(" ", constraint.name.as_deref().filter(|_| is_full).map(name)),
            when(constraint.deferral != Deferral::NotDeferrable, " deferrable"),
            when(constraint.not_valid, " not valid"),
        ));
    }

    fn index(&mut self, table: &Table, index: &Index) {
        let included = (!index.included.is_empty()).then(|| format!("({})", self.columns(table.id, &index.included)));
        self.text.line(format_args!(
            "  {}index{}{} ({}){}{}",
            when(index.unique, "unique "),
            after(" ", (self.detail == Detail::Full).then(|| name(&index.name))),
            after(" using ", index.method.as_ref()),
            table.index_parts(index).join(", "),
            after(" include ", included),
            after(" where ", index.predicate.as_ref()),
        ));
    }

    fn view(&mut self, view: &View) {
        let kind = when(view.materialized, "materialized ");
        self.text.line(format_args!("{kind}view {}{}", self.card(view.id), described(&view.comment)));
        if self.detail >= Detail::Keys {
            self.text.line(format_args!("  columns {}", view.columns.iter().map(|it| name(&it.name)).join(", ")));
        }
        if self.detail == Detail::Full {
            self.text.line(format_args!("  as {}", view.query.lines().map(str::trim).join("\n")));
        }
    }

    fn user_type(&mut self, user_type: &UserType) {
        let (kind, content) = match &user_type.kind {
            TypeKind::Enum(labels) => ("enum", format!("({})", labels.iter().map(|it| name(&it.name)).join(", "))),
            TypeKind::Domain(domain) => {
                let checks = domain.checks.iter().map(|check| format!(" check {}", check.expression)).join("");
                let default = after(" = ", domain.default.as_ref());
                ("domain", format!("{}{}{default}{checks}", domain.base, when(!domain.not_null, "?")))
            }
            TypeKind::Composite(fields) => {
                let mut fields = fields.iter().map(|field| format!("{} {}", name(&field.name), field.data_type));
                ("type", format!("({})", fields.join(", ")))
            }
            TypeKind::Other(definition) => ("type", definition.clone()),
        };
        let short_name = user_type.name.short(self.schema.dialect);
        let content = after(" ", (self.detail >= Detail::Keys).then_some(content));
        self.text.line(format_args!("{kind} {}{content}{}", name(&short_name), described(&user_type.comment)));
    }
}
