//! The prompts. Each is a sequence of tools, in a Markdown file beside this one.

use crowfoot_schema::suggestion;
use rmcp::model::{GetPromptResult, JsonObject, Prompt, PromptArgument, PromptMessage, Role};

struct Definition {
    name: &'static str,
    description: &'static str,
    /// The name and the description of the argument that it cannot do without.
    subject: Option<(&'static str, &'static str)>,
    steps: &'static str,
}

const DIAGRAM: (&str, &str) = ("diagram", "The diagram's name. Left out, the one in the active tab");
const ENDING: &str = "Leave every change unsaved: reviewing, saving and migrating are for me to do.";

static PROMPTS: [Definition; 3] = [
    Definition {
        name: "organize_by_domain",
        description: "Group the tables by the domains of this codebase, with a context view for each",
        subject: None,
        steps: include_str!("organize_by_domain.md"),
    },
    Definition {
        name: "review_migration",
        description: "Report what a migration would lose, fail on, rewrite and break, and draw it",
        subject: Some(("migration", "A migration file's path, or its SQL")),
        steps: include_str!("review_migration.md"),
    },
    Definition {
        name: "design_feature",
        description: "Design the tables for a feature, lint them, and show what the migration would cost",
        subject: Some(("feature", "What the feature does")),
        steps: include_str!("design_feature.md"),
    },
];

impl Definition {
    fn arguments(&self) -> impl Iterator<Item = (&'static str, &'static str)> + Clone {
        self.subject.into_iter().chain([DIAGRAM])
    }
}

pub fn listing() -> Vec<Prompt> {
    let argument =
        |(name, description)| PromptArgument::new(name).with_description(description).with_required(name != DIAGRAM.0);
    let listed =
        |it: &Definition| Prompt::new(it.name, Some(it.description), Some(it.arguments().map(argument).collect()));
    PROMPTS.iter().map(listed).collect()
}

pub fn get(name: &str, arguments: &JsonObject) -> Result<GetPromptResult, String> {
    let Some(prompt) = PROMPTS.iter().find(|prompt| prompt.name == name) else {
        return Err(format!("there is no prompt {name}{}", suggestion(name, PROMPTS.iter().map(|it| it.name))));
    };
    let known: Vec<_> = prompt.arguments().map(|(name, _)| name).collect();
    if let Some(unknown) = arguments.keys().find(|key| !known.contains(&key.as_str())) {
        return Err(format!("{name} has no argument {unknown}; it takes {}", known.join(" and ")));
    }
    let given = |key: &str| arguments.get(key)?.as_str().map(str::trim).filter(|text| !text.is_empty());
    let diagram = match given(DIAGRAM.0) {
        Some(diagram) => format!("Work on the Crowfoot diagram {diagram:?}."),
        None => {
            "Call list_diagrams, and work on the one in the active tab or the only one. If in doubt, ask me.".into()
        }
    };
    let mut text = format!("{diagram}\n\n{}\n{ENDING}", prompt.steps);
    if let Some((key, description)) = prompt.subject {
        let subject = given(key).ok_or_else(|| format!("{name} needs the argument {key}. {description}."))?;
        text += &format!("\n\nThe {key}:\n\n{subject}");
    }
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).with_description(prompt.description))
}
