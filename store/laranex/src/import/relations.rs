//! Reads foreign keys, and turns the ORM relationships that have none into virtual relations.

use crowfoot_schema::{Action, Constraint, ConstraintKind, Deferral, ForeignKey, TableId};
use rustc_hash::FxHashSet;

use super::table::column_ids;
use super::{Importer, optional};
use crate::ids::Edge;
use crate::json::Json;

impl Importer<'_> {
    pub(super) fn add_relations(&mut self, relationships: &Json) {
        let mut links = FxHashSet::default();
        for table in self.connection["tables"].items() {
            for key in table["foreignKeys"].items() {
                links.insert(Edge::of_foreign_key(table, key).link_id());
                self.add_foreign_key(table, key);
            }
        }
        for relationship in relationships.items() {
            for edge in Edge::of_relationship(relationship).into_iter().filter(|edge| links.insert(edge.link_id())) {
                let Some((child, key)) = self.resolve(edge) else { continue };
                let comment = optional(&relationship["note"]);
                self.attach(
                    child,
                    Constraint { comment, ..Constraint::new(None, ConstraintKind::VirtualRelation(key)) },
                );
            }
        }
    }

    fn add_foreign_key(&mut self, table: &Json, json: &Json) {
        let Some((child, key)) = self.resolve(Edge::of_foreign_key(table, json)) else {
            let target = json["foreignTable"].text();
            self.notices.push(format!("left out a foreign key of {} whose target {target} is missing", table.name()));
            return;
        };
        let [on_delete, on_update] =
            ["onDelete", "onUpdate"].map(|field| Action::from_words(json[field].text()).unwrap_or_default());
        let deferral = match json["initially"].text() {
            "DEFERRED" => Deferral::InitiallyDeferred,
            _ if json["deferrable"].is_true() => Deferral::InitiallyImmediate,
            _ => Deferral::NotDeferrable,
        };
        let kind = ConstraintKind::ForeignKey(ForeignKey { on_delete, on_update, ..key });
        self.attach(child, Constraint { deferral, ..Constraint::new(optional(&json["name"]), kind) });
    }

    /// The child table and its key. `None` if an end is missing, or in another connection.
    fn resolve(&self, edge: Edge) -> Option<(TableId, ForeignKey)> {
        let end = |(table, columns): (&Json, &Json)| {
            let table = self.schema.tables.get(*self.tables.get(table.text())?)?;
            Some((table.id, column_ids(table, columns).filter(|columns| !columns.is_empty())?))
        };
        let ((child, columns), (parent, parent_columns)) = (end(edge.from)?, end(edge.to)?);
        Some((child, ForeignKey::new(columns, parent, parent_columns)))
    }

    fn attach(&mut self, table: TableId, constraint: Constraint) {
        self.schema.tables.update(table, |table| table.constraints.push(constraint));
    }
}
