//! Who `crowfoot serve` lets in.

use serde_json::json;

use super::client::{RUNTIME, first_line, http_client};
use super::{OLD, Served, TOKEN, assert_says};
use crate::support::Home;

/// Of an `initialize` request with this token and these headers.
pub fn status(url: &str, token: Option<&str>, headers: &[(&str, &str)]) -> u16 {
    let hello = json!({"protocolVersion": OLD, "capabilities": {}, "clientInfo": {"name": "curl", "version": "1"}});
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello});
    let request = http_client().post(url).header("Accept", "application/json, text/event-stream").json(&body);
    let request = headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
    let request = token.into_iter().fold(request, |request, token| request.bearer_auth(token));
    RUNTIME.block_on(async { request.send().await }).unwrap().status().as_u16()
}

#[test]
fn it_needs_the_token_a_local_host_and_no_foreign_origin() {
    let home = Home::new();
    let served = Served::with_token(&home);
    let (url, own_origin) = (&served.url, served.url.trim_end_matches("/mcp"));
    assert!(url.starts_with("http://127.0.0.1:"));
    assert_eq!(status(url, Some(TOKEN), &[]), 200);
    assert_eq!(status(url, Some(TOKEN), &[("Origin", own_origin)]), 200);
    for token in [None, Some(""), Some("wrong"), Some(&TOKEN[1..])] {
        assert_eq!(status(url, token, &[]), 401);
    }
    for header in [
        ("Host", "shop.example"),
        ("Host", "localhost.example"),
        ("Origin", "https://shop.example"),
        ("Origin", "null"),
    ] {
        assert_eq!([Some(TOKEN), None].map(|token| status(url, token, &[header])), [403; 2]);
    }
    let port = own_origin.rsplit(':').next().unwrap();
    assert_says(home.fails(&["serve", "--http", port]), &[&format!("port {port} is in use")]);
}

#[test]
fn a_request_that_is_too_large_is_refused() {
    let home = Home::new();
    let served = Served::with_token(&home);
    let request = http_client().post(&served.url).header("Accept", "application/json, text/event-stream");
    let request = request.bearer_auth(TOKEN).json(&json!({"padding": " ".repeat(16 << 20)}));
    assert_eq!(RUNTIME.block_on(async { request.send().await }).unwrap().status(), 413);
    assert_eq!(status(&served.url, Some(TOKEN), &[]), 200);
}

#[test]
fn with_no_keychain_the_token_is_shown_once_and_a_new_one_cuts_off_the_old() {
    let home = Home::new();
    let start = |arguments: &[&str]| {
        let mut served = Served::start(home.command(arguments).env_remove("CROWFOOT_MCP_TOKEN"));
        let notice = first_line(served.process.stderr.take().unwrap());
        (served, notice.split_once("shown only this once: ").unwrap().1.to_owned())
    };
    let (served, old) = start(&["serve", "--http", "0"]);
    assert_eq!(status(&served.url, Some(&old), &[]), 200);
    assert!(!home.holds(&old));
    let (_, new) = start(&["serve", "--http", "0", "--new-token"]);
    assert_eq!([old, new].map(|token| status(&served.url, Some(&token), &[])), [401, 200]);
}
