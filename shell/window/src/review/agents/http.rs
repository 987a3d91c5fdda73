//! The MCP panel's page for the HTTP server and its token.

use std::num::NonZeroU16;

use crowfoot_mcp::{Agents, HttpStatus, Settings, Token};
use crowfoot_workspace::Refusal;
use egui::Ui;

use crate::kit::{self, Button, Icon, LiveField};
use crate::review::widgets;
use crate::{App, Task};

const MASK: &str = "••••••••••••••••••••••••";

#[derive(Clone, Copy, PartialEq)]
enum Errand {
    Reveal,
    Copy,
    Regenerate,
}

/// The token is fetched only when asked for, and forgotten when the panel closes.
#[derive(Default)]
pub struct Http {
    token: Option<Result<Token, Refusal>>,
    is_revealed: bool,
    fetching: Option<Task<(Errand, Result<Token, Refusal>)>>,
    is_confirming: bool,
}

impl Http {
    pub fn token(&self) -> Option<&str> {
        self.token.as_ref()?.as_ref().ok()?.text()
    }

    pub fn masked(&self, text: &str) -> String {
        self.token().filter(|_| !self.is_revealed).map_or(text.to_owned(), |token| text.replace(token, MASK))
    }

    pub fn show(&mut self, ui: &mut Ui, app: &mut App, server: &Agents, settings: &mut Settings, status: &HttpStatus) {
        kit::muted(
            ui,
            "Most hosts start Crowfoot over stdio, which needs none of this. HTTP listens on this machine only, and needs the token.",
        );
        kit::switch(ui, "Serve over HTTP", &mut settings.http);
        match status {
            HttpStatus::Off => {}
            HttpStatus::Failed(reason) => kit::problem(ui, reason),
            HttpStatus::Listening { url } => widgets::notice(ui, Icon::CHECK, kit::colours(ui).added, |ui| {
                widgets::paragraph(ui, format_args!("Listening at {url}"));
                if widgets::small_button(ui, "Copy the URL") {
                    app.copy_text(url.clone(), "Copied the URL");
                }
            }),
        }
        let port = settings.port.to_string();
        let store = |text: String| {
            text.trim()
                .parse::<NonZeroU16>()
                .map(|port| settings.port = port.get())
                .or(Err("a port is a number from 1 to 65535"))
        };
        LiveField::new("Port", &port).style(|field| field.mono()).show(ui, store);
        self.show_token(ui, app, server);
    }

    fn show_token(&mut self, ui: &mut Ui, app: &mut App, server: &Agents) {
        if let Some((errand, token)) = Task::take(&mut self.fetching) {
            self.is_revealed |= errand == Errand::Reveal || matches!(token, Ok(Token::ShownOnce(_)));
            self.token = Some(token);
            self.token()
                .filter(|_| errand == Errand::Copy)
                .into_iter()
                .for_each(|token| app.copy_text(token.to_owned(), "Copied the token"));
        }
        kit::caption(ui, "Token");
        kit::code(ui, self.token().filter(|_| self.is_revealed).unwrap_or(MASK));
        match &self.token {
            Some(Ok(Token::ShownOnce(_))) => {
                _ = kit::muted(
                    ui,
                    "There is no keychain, so only its hash is kept. Copy it now: it cannot be shown again.",
                )
            }
            Some(Ok(Token::Hidden)) => {
                _ = kit::muted(ui, "There is no keychain, so only its hash was kept. Regenerate it to get a new one.")
            }
            Some(Err(refusal)) => kit::problem(ui, refusal),
            Some(Ok(Token::InKeychain(_))) | None => {}
        }
        let Some(errand) =
            ui.add_enabled_ui(self.fetching.is_none(), |ui| ui.horizontal(|ui| self.buttons(ui)).inner).inner
        else {
            return;
        };
        match (errand, self.token()) {
            (Errand::Reveal, Some(_)) => self.is_revealed ^= true,
            (Errand::Copy, Some(token)) => app.copy_text(token.to_owned(), "Copied the token"),
            _ => {
                let server = server.clone();
                let fetch = move || {
                    if errand == Errand::Regenerate { server.regenerate_token() } else { server.reveal_token() }
                };
                self.fetching = Some(app.task("Asking the keychain", move |_| (errand, fetch())));
            }
        }
    }

    fn buttons(&mut self, ui: &mut Ui) -> Option<Errand> {
        if self.is_confirming {
            ui.label("Agents that use the old token are cut off at once.");
            let [agrees, cancels] =
                [Button::new("Regenerate").danger(), Button::new("Cancel")].map(|button| ui.add(button).clicked());
            self.is_confirming = !agrees && !cancels;
            return agrees.then_some(Errand::Regenerate);
        }
        let reveal =
            Button::new(if self.is_revealed && self.token().is_some() { "Hide" } else { "Reveal" }).icon(Icon::EYE);
        let buttons = [reveal, Button::new("Copy").icon(Icon::COPY), Button::new("Regenerate…").icon(Icon::REFRESH)];
        let [reveals, copies, regenerates] = buttons.map(|button| ui.add(button).clicked());
        self.is_confirming = regenerates;
        reveals.then_some(Errand::Reveal).or(copies.then_some(Errand::Copy))
    }
}
