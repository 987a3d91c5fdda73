//! The MCP server, through a real client.

mod client;
mod consent;
mod databases;
mod desktop;
mod http;
mod proposals;
mod tools;
mod window;

use std::time::{Duration, Instant};

use client::{Agent, Host, NEW, OLD, Served, TOKEN};
use serde_json::Value;

use crate::support::{Home, SHOP};

fn with_shop() -> Home {
    let home = Home::new();
    home.ok(&["import", SHOP, "--name", "shop"]);
    home
}

fn agent(home: &Home) -> Agent {
    Host::new("wren", OLD).on_stdio(home)
}

/// Runs the test on a fresh shop for each transport and revision. It is told whether the agent has an identity.
fn in_every_way(test: impl Fn(&Home, &Agent, bool)) {
    for revision in [OLD, NEW] {
        let home = with_shop();
        test(&home, &Host::new("wren", revision.clone()).on_stdio(&home), true);
        let home = with_shop();
        let served = Served::with_token(&home);
        test(&home, &Host::new("wren", revision.clone()).on_http(&served.url, TOKEN), revision == OLD);
    }
}

fn set(home: &Home, settings: Value) {
    home.write("data/agents.json", settings.to_string());
}

fn steps(home: &Home) -> Vec<Value> {
    serde_json::from_str(&home.ok(&["history", "shop", "--json"])).unwrap()
}

#[track_caller]
fn assert_says(text: impl AsRef<str>, expected: &[&str]) {
    let text = text.as_ref();
    if let Some(missing) = expected.iter().find(|words| !text.contains(**words)) {
        panic!("{missing:?} is not in:\n{text}");
    }
}

#[track_caller]
fn wait_until(is_so: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(60), "it never came to pass");
        std::thread::sleep(Duration::from_millis(10));
    }
}
