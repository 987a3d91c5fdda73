//! The handle through which the person runs the server: settings, HTTP, the token and the list of agents.

mod snippets;
mod test;

use std::sync::Arc;

use crowfoot_db::Keychain;
use crowfoot_owner::{Client, Services};
use crowfoot_workspace::{Refusal, Workspace};
use parking_lot::Mutex;
pub use snippets::{Snippet, connect_command};

use crate::protocol::url_of;
use crate::service::Service;
use crate::wire::SERVICE;
use crate::{Agent, HttpServer, Settings, Token, Tokens, Window, secret};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HttpStatus {
    Off,
    Listening { url: String },
    Failed(String),
}

/// Clones share one server.
#[derive(Clone)]
pub struct Agents {
    service: Arc<Service>,
    tokens: Tokens,
    http: Arc<Mutex<Http>>,
}

#[derive(Default)]
struct Http {
    client: Option<Client>,
    /// With a token of its own for the connection test, as only a hash may be left of the person's.
    server: Option<Result<(HttpServer, String), Refusal>>,
    port: u16,
}

impl Agents {
    /// Adds the tools to what an owner serves.
    pub fn new(
        services: &mut Services,
        workspace: &Workspace,
        window: Option<Arc<dyn Window>>,
        keychain: Keychain,
    ) -> Self {
        let service = Arc::new(Service::new(workspace.clone(), window, keychain.clone()));
        let http = Http { port: Settings::default().port, ..Http::default() };
        let agents =
            Self { service, tokens: Tokens::new(workspace.folder(), keychain), http: Arc::new(Mutex::new(http)) };
        let Self { service, http, .. } = agents.clone();
        services.add(SERVICE, move |origin, request| service.answer(origin, request));
        services.on_close(move || *http.lock() = Http::default());
        agents
    }

    pub fn settings(&self) -> Result<Settings, Refusal> {
        Settings::read(self.service.workspace.folder())
    }

    /// Starts, stops or moves the HTTP server to match.
    pub fn set_settings(&self, settings: &Settings) -> Result<(), Refusal> {
        let former = self.settings().ok();
        settings.write(self.service.workspace.folder())?;
        let has_failed = matches!(self.http_status(), HttpStatus::Failed(_));
        if has_failed || former.is_none_or(|former| (former.http, former.port) != (settings.http, settings.port)) {
            self.restart_http();
        }
        Ok(())
    }

    /// From now on, HTTP is served whenever the settings say so.
    pub fn start_http(&self, client: Client) {
        self.http.lock().client = Some(client);
        self.restart_http();
    }

    fn restart_http(&self) {
        let mut http = self.http.lock();
        http.server = None;
        let Some(client) = http.client.clone() else { return };
        let settings = self.settings().inspect(|settings| http.port = settings.port);
        let start = |settings: Settings| {
            let own_token = secret::random().map_err(|cause| Refusal::new(cause.to_string()))?;
            Ok((HttpServer::start(client, settings.port, Some(self.tokens.clone()), Some(&own_token))?, own_token))
        };
        http.server = match settings {
            Ok(Settings { http: false, .. }) => None,
            settings => Some(settings.and_then(start)),
        };
    }

    pub fn http_status(&self) -> HttpStatus {
        match &self.http.lock().server {
            None => HttpStatus::Off,
            Some(Ok((server, _))) => HttpStatus::Listening { url: server.url().to_owned() },
            Some(Err(refusal)) => HttpStatus::Failed(refusal.message.clone()),
        }
    }

    /// May wait for the keychain. Makes a token if there is none.
    pub fn reveal_token(&self) -> Result<Token, Refusal> {
        self.tokens.reveal()
    }

    /// Also ends every session and call that came in with the old one.
    pub fn regenerate_token(&self) -> Result<Token, Refusal> {
        let token = self.tokens.regenerate()?;
        self.restart_http();
        self.service.roster.forget_http();
        Ok(token)
    }

    /// Connects as a real client, over HTTP or, if that is off, over stdio. It blocks meanwhile.
    pub fn test_connection(&self) -> Result<String, Refusal> {
        let address = match &self.http.lock().server {
            Some(Ok((server, token))) => Some((server.url().to_owned(), token.clone())),
            Some(Err(refusal)) => return Err(refusal.clone()),
            None => None,
        };
        test::connect(address).map_err(|cause| Refusal::new(format!("the connection test failed: {cause:#}")))
    }

    pub fn connected(&self) -> Vec<Agent> {
        self.service.roster.connected()
    }

    /// Withdraws the agent's open questions, and refuses its later calls.
    pub fn disconnect(&self, key: &str) {
        self.service.roster.disconnect(key);
    }

    /// With no token, the HTTP ones hold a placeholder.
    pub fn snippets(&self, token: Option<&str>) -> Vec<Snippet> {
        snippets::all(&url_of(self.http.lock().port), token.unwrap_or("YOUR_TOKEN"))
    }
}
