//! An enum, a domain or another of the schema's own types in the inspector.

use crowfoot_analysis::search::Found;
use crowfoot_schema::{Label, TypeId, TypeKind};
use crowfoot_workspace::edit::Command;
use egui::Ui;

use crate::bars::action_button;
use crate::kit::{self, Button, Icon, LiveField, Row};
use crate::{Action, App};

pub fn show(ui: &mut Ui, app: &mut App, id: TypeId) -> Option<()> {
    let state = app.state()?;
    let user_type = state.diagram.schema.types.get(id)?;
    let name = user_type.name.short(state.diagram.dialect());
    let rename = |to| app.command(Command::RenameType { name: id.into(), to });
    LiveField::new("Type name", &name).uncaptioned().style(|field| field.font(kit::strong(14.0))).show(ui, rename);
    user_type.comment.as_ref().map(|comment| kit::muted(ui, comment));
    let definition = match &user_type.kind {
        TypeKind::Enum(labels) => values(ui, app, id, labels).and(None),
        TypeKind::Domain(domain) => {
            let checks = domain.checks.iter().map(|check| format!("\nCHECK ({})", check.expression));
            Some(format!(
                "DOMAIN {}{}{}",
                domain.base,
                if domain.not_null { " NOT NULL" } else { "" },
                checks.collect::<String>()
            ))
        }
        TypeKind::Composite(fields) => Some(
            fields.iter().map(|field| format!("{} {}", field.name, field.data_type)).collect::<Vec<_>>().join("\n"),
        ),
        TypeKind::Other(text) => Some(text.clone()),
    };
    if let Some(text) = definition {
        kit::code(ui, &text);
    }
    let uses = app.view()?.type_uses.clone();
    kit::section(ui, &format!("Used by {}", kit::counted(uses.len(), "column")), None);
    kit::rows(ui, uses.len(), |ui, place| {
        let found = Found::Column(uses[place].0, uses[place].1);
        if ui.add(Row::new(&found.name(&state.diagram.schema)).icon(Icon::COLUMN)).clicked() {
            app.go_to(found);
        }
    });
    ui.add_space(8.0);
    action_button(ui, app, Action::Delete, Button::new("Drop type").icon(Icon::TRASH).colour(kit::colours(ui).danger));
    Some(())
}

fn values(ui: &mut Ui, app: &mut App, id: TypeId, labels: &[Label]) -> Option<()> {
    let shown: Vec<_> = labels.iter().map(|label| label.name.to_string()).collect();
    let mut values = shown.clone();
    kit::section(ui, "Values", None);
    for (place, label) in labels.iter().enumerate() {
        let row = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            if ui.add(Button::tool(Icon::TRASH, "Remove value").small()).clicked() {
                values.retain(|value| *value != label.name);
            }
            if ui.add_enabled(place + 1 < labels.len(), Button::tool(Icon::CHEVRON_DOWN, "Move down").small()).clicked()
            {
                values.swap(place, place + 1);
            }
            let rename =
                |to| app.command(Command::RenameEnumValue { name: id.into(), from: label.name.to_string(), to });
            ui.vertical(|ui| {
                LiveField::new("Value", &label.name).uncaptioned().style(|field| field.mono()).show(ui, rename)
            });
        };
        ui.push_id(label.id, |ui| ui.horizontal(|ui| kit::trailing(ui, row)));
    }
    let add = |value| {
        app.command(Command::SetEnum { name: id.into(), values: shown.iter().cloned().chain([value]).collect() })
    };
    let field =
        LiveField::new("New value", "").uncaptioned().style(|field| field.mono().hint("Add a value")).show(ui, add);
    if field.lost_focus() && kit::submitted(ui) {
        field.request_focus();
    }
    (values != shown).then(|| app.try_command(Command::SetEnum { name: id.into(), values }))?.map(drop)
}
