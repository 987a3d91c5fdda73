//! Agents beside the real window.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;

use crowfoot_render::Theme;
use serde_json::json;

use super::{Host, OLD, agent, assert_says, steps};
use crate::desktop::{Desktop, wait_for};
use crate::support::SHOP;

const THEME: Theme = Theme::LIGHT;

fn with_shop() -> Desktop {
    let desktop = Desktop::new();
    desktop.home.ok(&["import", SHOP, "--name", "shop"]);
    desktop
}

#[test]
fn an_agents_change_is_shown_previewed_named_in_history_and_undone() {
    let mut desktop = with_shop();
    desktop.open(&["shop"], "shop");
    let agent = agent(&desktop.home);
    agent.propose("ALTER TABLE orders ADD gift_note text; CREATE TABLE gifts (id bigint PRIMARY KEY, order_id bigint REFERENCES orders)");
    wait_for("Save to light up", || (desktop.count_of(THEME.accent) > 1000).then_some(()));
    desktop.keys("ctrl+f");
    desktop.types("gifts\ncwrapping\n\n");
    let history = wait_for("the person's column in the agent's table", || {
        Some(steps(&desktop.home)).filter(|steps| steps.len() == 3)
    });
    assert_says(history[1].to_string(), &["wren"]);
    assert_says(history[2].to_string(), &["gifts", "wrapping"]);

    let green = desktop.count_of(THEME.added);
    assert_eq!(agent.call("show_preview", json!({})).content.len(), 2);
    wait_for("the tinted preview", || (desktop.count_of(THEME.added) > green + 200).then_some(()));
    desktop.keys("Escape ctrl+z ctrl+z");
    wait_for("the undos", || (!agent.schema().contains("gift")).then_some(()));
}

#[test]
fn a_deletion_waits_for_the_persons_click_and_escape_declines_it() {
    let mut desktop = with_shop();
    desktop.open(&["shop"], "shop");
    let agent = agent(&desktop.home);
    thread::scope(|scope| {
        let declined = scope.spawn(|| agent.cannot_propose("DROP TABLE refunds"));
        desktop.button(THEME.dropped);
        desktop.keys("Return Escape");
        assert_says(declined.join().unwrap(), &["declined"]);
        assert_eq!(steps(&desktop.home).len(), 1);

        wait_for("the dialog to go", || desktop.find_button(THEME.dropped).is_none().then_some(()));
        let accepted = scope.spawn(|| agent.propose("DROP TABLE refunds"));
        desktop.clicks(THEME.dropped);
        assert_says(accepted.join().unwrap(), &["- table refunds"]);
    });
    assert!(agent.questions().is_empty(), "the window asks, not the host");
}

#[test]
fn the_window_takes_over_and_hands_back_while_an_agent_works() {
    let mut desktop = with_shop();
    let (agent, sent, is_over) = (agent(&desktop.home), AtomicUsize::new(0), AtomicBool::new(false));
    let wait_for_work = || {
        let enough = sent.load(Relaxed) + 3;
        wait_for("the agent's next edits", || (sent.load(Relaxed) >= enough).then_some(()));
    };
    thread::scope(|scope| {
        scope.spawn(|| {
            // The bound ends the thread if the test fails.
            while !is_over.load(Relaxed) && sent.load(Relaxed) < 20_000 {
                agent.propose(&format!("COMMENT ON TABLE tags IS 'turn {}'", sent.load(Relaxed)));
                sent.fetch_add(1, Relaxed);
            }
        });
        wait_for_work();
        desktop.open(&["shop"], "shop");
        wait_for_work();
        desktop.quit();
        wait_for_work();
        is_over.store(true, Relaxed);
    });
    assert_eq!(steps(&desktop.home).len(), 1 + sent.into_inner());
    desktop.home.ok(&["verify"]);
}

/// The window is no child of the test, and ends with its X server.
#[test]
fn an_agent_starts_the_window_and_opens_a_diagram_in_it() {
    let desktop = with_shop();
    let agent = Host::new("wren", OLD).through(desktop.command(&["mcp"]));
    assert_says(agent.ok("open_crowfoot", json!({})), &["The window is open"]);
    agent.ok("open_diagram", json!({}));
    let is_open = |line: &str| line.starts_with("shop:") && line.contains(" tab");
    wait_for("the tab", || agent.ok("list_diagrams", json!({})).lines().any(is_open).then_some(()));
}
