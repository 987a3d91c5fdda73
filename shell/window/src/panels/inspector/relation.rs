//! A relation in the inspector.

use crowfoot_analysis::search::Found;
use crowfoot_schema::{Action as Rule, ConstraintId, Table};
use crowfoot_workspace::edit::{Command, OnChange, repoint_relation};
use egui::Ui;

use crate::bars::action_button;
use crate::kit::{self, Button, Icon, LiveField, Row};
use crate::{Action, App, canvas};

pub fn show(ui: &mut Ui, app: &mut App, id: ConstraintId) -> Option<()> {
    let (state, line) = (app.state()?, app.view()?.picture().line(id)?.clone());
    let schema = &state.diagram.schema;
    let child = schema.tables.get(line.owner)?;
    let (relation, key) = child.relations().find(|(relation, _)| relation.id == id)?;
    let parent = schema.tables.get(key.parent)?;

    let ends = [
        (line.child.table, if line.one_to_one { "one" } else { "many" }),
        (line.parent.table, if line.optional { "zero or one" } else { "one" }),
    ];
    kit::rows(ui, ends.len(), |ui, place| {
        let (table, count) = ends[place];
        if ui
            .add(
                Row::new(&schema.short_name(table))
                    .strong()
                    .icon([Icon::TABLE, Icon::ARROW_RIGHT][place])
                    .detail(count),
            )
            .clicked()
        {
            app.go_to(Found::Table(table));
        }
    });

    let pairs =
        canvas::link_of(&line).column_pairs(schema).into_iter().map(|(own, its)| (own.to_owned(), its.to_owned()));
    if let Some(pairs) = edit_pairs(ui, [child, parent], pairs.collect()) {
        let outcome = app.edit(|sheet| repoint_relation(sheet.diagram, child.id, id, &pairs));
        app.accept(outcome);
    }

    let alter = |[on_delete, on_update]: [Option<OnChange>; 2], is_virtual| Command::AlterRelation {
        table: child.id.into(),
        constraint: id.into(),
        on_delete,
        on_update,
        is_virtual,
    };
    ui.add_space(4.0);
    if !relation.is_virtual() {
        let mut chosen = [None; 2];
        ui.columns(2, |columns| {
            for ((ui, choice), (label, rule)) in
                columns.iter_mut().zip(&mut chosen).zip([("On delete", key.on_delete), ("On update", key.on_update)])
            {
                kit::caption(ui, label);
                *choice = kit::dropdown(ui, label, rule.words(), || {
                    Rule::ALL.map(|rule| (OnChange(rule), rule.words().to_owned())).into()
                });
            }
        });
        if chosen != [None; 2] {
            app.try_command(alter(chosen, None));
        }
    }
    let rename = |to| app.command(Command::RenameConstraint { table: child.id.into(), constraint: id.into(), to });
    LiveField::new("Relation name", relation.name.as_deref().unwrap_or_default()).show(ui, rename);
    ui.add_space(2.0);
    let (mut is_required, mut is_virtual) = (!line.optional, relation.is_virtual());
    if kit::switch(ui, "Required", &mut is_required) {
        let outcome = app.edit(|sheet| {
            let set = crowfoot_workspace::edit::ColumnChanges { nullable: Some(!is_required), ..Default::default() };
            let alter = |name: &str| {
                sheet.apply(Command::AlterColumn { table: child.id.into(), column: name.to_owned(), set: set.clone() })
            };
            child
                .column_names(&key.columns)
                .into_iter()
                .map(alter)
                .collect::<Result<_, _>>()
                .map(crowfoot_workspace::edit::join_summaries)
        });
        app.accept(outcome);
    }
    if kit::switch(ui, "Virtual: dashed, and never in DDL", &mut is_virtual) {
        app.try_command(alter([None; 2], Some(is_virtual)));
    }
    ui.add_space(6.0);
    ui.horizontal(|ui| {
        if !line.pinned.is_empty() {
            action_button(ui, app, Action::ReleaseLines, Button::new("Unpin line").icon(Icon::PIN));
        }
        action_button(
            ui,
            app,
            Action::Delete,
            Button::new("Drop relation").icon(Icon::TRASH).colour(kit::colours(ui).danger),
        );
    });
    Some(())
}

/// Each of the child's columns beside the parent's. Gives the list if the person changed it.
fn edit_pairs(
    ui: &mut Ui,
    [child, parent]: [&Table; 2],
    shown: Vec<(String, String)>,
) -> Option<Vec<(String, String)>> {
    let names = |table: &Table| {
        table.columns.iter().map(|column| (column.name.to_string(), column.name.to_string())).collect::<Vec<_>>()
    };
    let mut pairs = shown.clone();
    kit::section(ui, "Columns", None);
    let mut removed = None;
    for (place, (own, its)) in pairs.iter_mut().enumerate() {
        ui.push_id(place, |ui| {
            ui.horizontal(|ui| {
                let size = egui::vec2((ui.available_width() - if shown.len() > 1 { 58.0 } else { 28.0 }) / 2.0, 28.0);
                let pick = |ui: &mut Ui, label, table, name: &mut String| {
                    if let Some(picked) =
                        ui.allocate_ui(size, |ui| kit::dropdown(ui, label, name, || names(table))).inner
                    {
                        *name = picked;
                    }
                };
                pick(ui, "Referring column", child, own);
                let arrow = ui.allocate_space(egui::vec2(14.0, 28.0)).1;
                Icon::ARROW_RIGHT.paint(ui.painter(), arrow.center(), 13.0, kit::colours(ui).muted);
                pick(ui, "Referred column", parent, its);
                if shown.len() > 1 && ui.add(Button::tool(Icon::CLOSE, "Remove this pair").small()).clicked() {
                    removed = Some(place);
                }
            });
        });
    }
    removed.map(|place| pairs.remove(place));
    // A composite key: the parent's column gets its namesake in the child, made if there is none.
    let unused = || names(parent).into_iter().filter(|(name, _)| shown.iter().all(|(_, its)| its != name)).collect();
    pairs.extend(kit::dropdown(ui, "Add a pair of columns", "Also refer to…", unused).map(|name| (name.clone(), name)));
    Some(pairs).filter(|pairs| *pairs != shown)
}
