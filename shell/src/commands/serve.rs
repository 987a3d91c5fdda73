//! `crowfoot serve`.

use std::process::ExitCode;

use anyhow::Result;
use crowfoot_db::Keychain;
use crowfoot_mcp::{HttpServer, Token, Tokens};

use crate::{store, terminal};

/// Serve agents over MCP on Streamable HTTP, with no window
#[derive(clap::Args)]
#[command(after_help = "Callers send a bearer token: CROWFOOT_MCP_TOKEN if it is set, or else the stored one, \
    which is printed when it is made.\n\nExample:\n  crowfoot serve --http 7332")]
pub struct Arguments {
    /// Listen on this port of 127.0.0.1; 0 takes any that is free
    #[arg(long, value_name = "PORT")]
    http: u16,
    /// Replace the stored token, which cuts off the old one
    #[arg(long)]
    new_token: bool,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let client = store::client()?;
    let given = std::env::var("CROWFOOT_MCP_TOKEN").ok();
    let given = given.as_deref().map(str::trim).filter(|token| !token.is_empty());
    let tokens = Tokens::new(client.home().path(), Keychain::system());
    // The port is taken first, so that a failure does not cost the old token.
    let server = HttpServer::start(client, arguments.http, given.is_none().then(|| tokens.clone()), given)?;
    if arguments.new_token || (given.is_none() && !tokens.exists()) {
        match tokens.regenerate()? {
            Token::InKeychain(token) => terminal::warn(format_args!("The token, kept in the keychain: {token}")),
            Token::ShownOnce(token) => terminal::warn(format_args!("The token, shown only this once: {token}")),
            Token::Hidden => {}
        }
    }
    terminal::print(server.url())?;
    server.wait();
    Ok(ExitCode::SUCCESS)
}
