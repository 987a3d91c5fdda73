//! Speaks MCP. It answers what needs no store by itself, and forwards each call to the store's owner.

mod elicit;
mod http;
mod link;
mod server;
mod stdio;

use std::sync::Arc;

use crowfoot_owner::Client;
pub use http::HttpServer;
pub(crate) use http::url_of;
pub(crate) use link::program;
use rmcp::service::ServerInitializeError;
use rmcp::{ServerHandler, ServiceExt};
use tokio::runtime::Runtime;

const MAX_REQUEST_BYTES: usize = 16 << 20;

/// Answers until stdin closes. Nothing but the protocol goes to stdout.
pub fn serve_stdio(client: Client) -> anyhow::Result<()> {
    let link = Arc::new(link::Link::new(client));
    link.warm_up();
    on_stdio(server::Server::new(link, false)?)
}

pub(crate) fn on_stdio(server: impl ServerHandler) -> anyhow::Result<()> {
    let runtime = runtime()?;
    let outcome = runtime.block_on(async {
        match server.serve(stdio::Stdio::new()).await {
            Ok(service) => Ok(service.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error.into()),
        }
    });
    // After a failure a thread may still be reading stdin, and dropping the runtime would wait for it.
    runtime.shutdown_background();
    outcome
}

pub(crate) fn runtime() -> std::io::Result<Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
