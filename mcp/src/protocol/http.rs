//! Streamable HTTP on 127.0.0.1, for callers that name this machine and hold the token.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN, WWW_AUTHENTICATE};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use crowfoot_owner::Client;
use crowfoot_workspace::Refusal;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio_util::sync::CancellationToken;

use super::MAX_REQUEST_BYTES;
use super::link::Link;
use super::server::Server;
use crate::token::has_hash;
use crate::{Tokens, secret};

/// A session is an agent's identity, so it has to outlast a long pause in the conversation.
const SESSION_IDLE_LIMIT: Duration = Duration::from_secs(3600);

/// Listens until it is dropped, which ends every session.
pub struct HttpServer {
    url: String,
    stop: CancellationToken,
    thread: Option<JoinHandle<()>>,
}

struct Guard {
    stored: Option<Tokens>,
    given_hash: Option<String>,
}

impl HttpServer {
    /// Takes the stored token, the given one, or both. Port 0 takes any that is free.
    pub fn start(client: Client, port: u16, stored: Option<Tokens>, given: Option<&str>) -> Result<Self, Refusal> {
        let guard = Guard { stored, given_hash: given.map(secret::digest) };
        Self::listen(client, port, guard).map_err(|cause| {
            Refusal::new(match cause.kind() {
                ErrorKind::AddrInUse => format!("port {port} is in use by another program; stop it, or choose another"),
                _ => format!("cannot listen on port {port}: {cause}"),
            })
        })
    }

    fn listen(client: Client, port: u16, guard: Guard) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let (url, stop, runtime) = (url_of(listener.local_addr()?.port()), CancellationToken::new(), super::runtime()?);
        let (listener, router) = {
            let _inside = runtime.enter();
            (tokio::net::TcpListener::from_std(listener)?, router(client, guard, stop.child_token()))
        };
        let stopped = stop.clone();
        let thread = thread::Builder::new().spawn(move || {
            // An answer is written in several small pieces, which must not wait for each other.
            let listener = axum::serve::ListenerExt::tap_io(listener, |stream| drop(stream.set_nodelay(true)));
            runtime.block_on(stopped.run_until_cancelled(axum::serve(listener, router).into_future()));
            runtime.shutdown_background();
        })?;
        Ok(Self { url, stop, thread: Some(thread) })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Serves until the process is ended.
    pub fn wait(mut self) {
        self.join();
    }

    fn join(&mut self) {
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        self.stop.cancel();
        self.join();
    }
}

pub(crate) fn url_of(port: u16) -> String {
    format!("http://127.0.0.1:{port}/mcp")
}

fn router(client: Client, guard: Guard, stop: CancellationToken) -> axum::Router {
    let link = Arc::new(Link::new(client));
    let mut sessions = LocalSessionManager::default();
    sessions.session_config.keep_alive = Some(SESSION_IDLE_LIMIT);
    let config = StreamableHttpServerConfig::default()
        .with_cancellation_token(stop)
        .with_max_request_body_bytes(MAX_REQUEST_BYTES);
    let service = StreamableHttpService::new(move || Server::new(link.clone(), true), Arc::new(sessions), config);
    axum::Router::new().route_service("/mcp", service).layer(middleware::from_fn_with_state(Arc::new(guard), admit))
}

async fn admit(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    if !is_local(request.headers()) {
        return (StatusCode::FORBIDDEN, "Only programs on this machine may call Crowfoot, and no web page.")
            .into_response();
    }
    if !bearer(request.headers()).is_some_and(|token| guard.accepts(token)) {
        let help = "Send the token from Crowfoot's MCP panel as `Authorization: Bearer TOKEN`.";
        return (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], help).into_response();
    }
    next.run(request).await
}

/// A foreign Host is a page whose name was rebound to this machine, and a foreign Origin any other page.
fn is_local(headers: &HeaderMap) -> bool {
    let Some(host) = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok()) else { return false };
    ["127.0.0.1", "localhost"].iter().any(|local| host.host().eq_ignore_ascii_case(local))
        && headers.get_all(ORIGIN).iter().all(|origin| *origin == format!("http://{host}"))
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

impl Guard {
    fn accepts(&self, token: &str) -> bool {
        self.given_hash.as_ref().is_some_and(|hash| has_hash(token, hash))
            || self.stored.as_ref().is_some_and(|stored| stored.accepts(token))
    }
}
