//! Small dialogs that ask one thing: yes or no, a name, a password.

use crowfoot_db::{Error, Target};
use crowfoot_schema::Origin;
use crowfoot_workspace::Refusal;
use egui::Ui;

use super::{Dialog, confirmed};
use crate::kit::{self, Button, Field};
use crate::{App, Task};

type Sequel = Box<dyn FnOnce(&mut App)>;

/// Asks before something that is hard to take back. Enter does not answer it.
pub struct Confirm {
    title: String,
    text: String,
    button: &'static str,
    sequel: Option<Sequel>,
}

impl Confirm {
    pub fn new(
        title: impl Into<String>,
        text: String,
        button: &'static str,
        sequel: impl FnOnce(&mut App) + 'static,
    ) -> Self {
        Self { title: title.into(), text, button, sequel: Some(Box::new(sequel)) }
    }
}

impl Dialog for Confirm {
    fn title(&self) -> String {
        self.title.clone()
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        ui.label(&self.text);
        kit::submitted(ui);
        if let Some(sequel) = self.sequel.take_if(|_| confirmed(ui, Button::new(self.button).danger(), true)) {
            ui.close();
            sequel(app);
        }
    }
}

type Answer = Box<dyn FnMut(&mut App, &str) -> Result<(), Refusal>>;

/// Asks for a line of text, and stays open with the reason if that is refused.
pub struct Prompt {
    title: &'static str,
    label: &'static str,
    text: String,
    button: &'static str,
    answer: Answer,
    refusal: Option<Refusal>,
}

impl Prompt {
    pub fn new(
        title: &'static str,
        label: &'static str,
        text: String,
        button: &'static str,
        answer: impl FnMut(&mut App, &str) -> Result<(), Refusal> + 'static,
    ) -> Self {
        Self { title, label, text, button, answer: Box::new(answer), refusal: None }
    }
}

impl Dialog for Prompt {
    fn title(&self) -> String {
        self.title.to_owned()
    }

    fn width(&self) -> f32 {
        360.0
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        Field::new(&mut self.text, self.label).autofocus().captioned(ui);
        if let Some(refusal) = &self.refusal {
            kit::problem(ui, refusal);
        }
        if confirmed(ui, Button::new(self.button).primary(), !self.text.trim().is_empty()) {
            self.refusal = (self.answer)(app, self.text.trim()).map(|()| ui.close()).err();
        }
    }
}

struct Password {
    target: Target,
    question: String,
    password: String,
    refusal: Option<String>,
    check: Option<Task<Result<Option<&'static str>, Error>>>,
    sequel: Option<Sequel>,
}

impl Dialog for Password {
    fn title(&self) -> String {
        "Password".to_owned()
    }

    fn show(&mut self, ui: &mut Ui, app: &mut App) {
        ui.label(format!("{}.", self.question));
        Field::new(&mut self.password, "Password").secret().autofocus().captioned(ui);
        kit::muted(ui, "It is kept in the system's keychain, never in the diagram.");
        if let Some(refusal) = &self.refusal {
            kit::problem(ui, refusal);
        }
        if confirmed(ui, Button::new("Connect").primary(), self.check.is_none()) {
            let (target, secrets) = (self.target.clone().with_password(&self.password), app.secrets.clone());
            self.check = Some(app.task("Connecting", move |progress| {
                crowfoot_db::test_connection(&target, &secrets, progress)?;
                Ok(secrets.remember(&target)?.notice())
            }));
        }
        match Task::take(&mut self.check) {
            Some(Ok(notice)) => {
                ui.close();
                if let Some(notice) = notice {
                    app.notify(notice);
                }
                if let Some(sequel) = self.sequel.take() {
                    sequel(app);
                }
            }
            Some(Err(error)) => self.refusal = Some(error.to_string()),
            None => {}
        }
    }
}

impl App {
    /// Asks for the password or the approval that a database needs, and then calls `retry`.
    /// Any other obstacle is only reported.
    pub fn unlock(&mut self, origin: &Origin, obstacle: Error, retry: impl FnOnce(&mut App) + 'static) {
        match (obstacle, Target::from_origin(origin)) {
            (obstacle @ Error::NeedsPassword { .. }, Ok(target)) => {
                let (question, sequel) = (obstacle.to_string(), Some(Box::new(retry) as Sequel));
                self.show_dialog(Password {
                    target,
                    question,
                    password: String::new(),
                    refusal: None,
                    check: None,
                    sequel,
                });
            }
            (Error::NeedsApproval(approval), _) => {
                self.show_dialog(Confirm::new(
                    "Allow this on this machine?",
                    kit::sentence(&approval),
                    "Allow",
                    move |app| {
                        let approved = app.secrets.approve(&approval);
                        if let Some(()) = app.accept(approved) {
                            retry(app);
                        }
                    },
                ));
            }
            (obstacle, _) => _ = self.accept(Err::<(), _>(obstacle)),
        }
    }
}
