//! Proposals: the whole loop, atomicity, retries, and many writers.

use std::io::{Cursor, Write};
use std::process::Stdio;

use base64::prelude::{BASE64_STANDARD, Engine};
use crowfoot_render::{Colour, Theme};
use rmcp::model::CallToolResult;
use serde_json::{Value, json};

use super::{Host, NEW, OLD, Served, TOKEN, agent, assert_says, steps, wait_until, with_shop};

/// Whether the picture has the tints of something added and of something dropped.
fn tints(preview: &CallToolResult) -> [bool; 2] {
    let png = BASE64_STANDARD.decode(&preview.content[1].as_image().unwrap().data).unwrap();
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let channels = reader.next_frame(&mut pixels).unwrap().color_type.samples();
    let has = |tint| pixels.chunks(channels).any(|pixel| Colour(pixel[0], pixel[1], pixel[2]) == tint);
    [Theme::LIGHT.added, Theme::LIGHT.dropped].map(has)
}

#[test]
fn a_change_is_logged_previewed_kept_through_a_kill_and_undone() {
    let home = crate::support::Home::new();
    let mut owner = home.command(&["owner"]).spawn().unwrap();
    wait_until(|| home.data().join("run/owner.sock").exists());
    home.ok(&["import", crate::support::SHOP, "--name", "shop"]);
    let agent = agent(&home);
    agent.propose(
        "ALTER TABLE orders ADD status text; CREATE TABLE gifts (order_id bigint PRIMARY KEY REFERENCES orders)",
    );
    let preview = agent.call("show_preview", json!({}));
    assert_says(super::client::words(&preview), &["+ column orders.status text", "+ table gifts"]);
    assert_eq!(tints(&preview), [true, false]);
    assert_eq!(tints(&agent.call("show_preview", json!({"sql": "DROP TABLE refunds"}))), [false, true]);

    assert!(owner.try_wait().unwrap().is_none());
    owner.kill().unwrap();
    owner.wait().unwrap();
    assert_says(agent.schema(), &["table gifts", "table refunds", "  status text?"]);
    assert_eq!(steps(&home).iter().skip(1).map(|step| &step["author"]).collect::<Vec<_>>(), ["wren"]);
    home.ok(&["undo", "shop"]);
    assert!(!agent.schema().contains("gifts") && !agent.schema().contains("  status text"));
    assert_says(agent.ok("show_preview", json!({})), &["does not differ"]);
}

#[test]
fn a_proposal_is_whole_or_nothing_and_can_be_tried_first() {
    let home = with_shop();
    let agent = agent(&home);
    assert_says(
        agent.cannot_propose("CREATE TABLE gifts (id int);\nALTER TABLE order_item ADD a int"),
        &["line 2", "order_items"],
    );
    let actions = json!([{"action": "create_table", "name": "gifts"}, {"action": "drop_column", "table": "tags", "column": "nam"}]);
    assert_says(agent.refused("propose_changes", json!({"actions": actions})), &["actions[1]", "did you mean name?"]);
    let tried = agent.ok("propose_changes", json!({"sql": "DROP TABLE refunds", "dry_run": true}));
    assert_says(tried, &["Dry run", "- table refunds", "would be asked"]);
    let stale = json!({"sql": "CREATE TABLE gifts (id int)", "expected_revision": 7});
    assert_says(agent.refused("propose_changes", stale), &["revision 1, not 7"]);
    assert_eq!((steps(&home).len(), agent.questions().len()), (1, 0));
}

#[test]
fn a_retry_is_applied_once() {
    let home = with_shop();
    let (agent, reconnected) = (agent(&home), agent(&home));
    let unnamed_index = json!({"sql": "CREATE INDEX ON coupons (expires_at)", "expected_revision": 1});
    assert_says(agent.ok("propose_changes", unnamed_index.clone()), &["as step 2"]);
    assert_says(reconnected.ok("propose_changes", unnamed_index), &["Already staged", "step 2"]);
    let keyed = json!({"sql": "CREATE INDEX ON orders (stage)", "request_id": "first"});
    agent.ok("propose_changes", keyed.clone());
    agent.propose("CREATE TABLE gifts (id int)");
    assert_says(reconnected.ok("propose_changes", keyed), &["Already staged", "step 3"]);
    home.ok(&["undo", "shop"]);
    assert_says(agent.propose("CREATE TABLE gifts (id int)"), &["Staged in shop as step 6"]);
}

#[test]
fn sql_that_a_diagram_cannot_hold_is_never_taken_in_silence() {
    let home = with_shop();
    let agent = agent(&home);
    for (sql, expected) in [
        ("DELETE FROM orders", "changes rows"),
        ("TRUNCATE refunds", "changes rows"),
        ("SELECT * FROM orders", "does nothing"),
        ("DROP TABLE IF EXISTS gifts", "does nothing"),
        ("-- only a comment", "nothing was staged"),
    ] {
        assert_says(agent.cannot_propose(sql), &[expected]);
    }
    let mixed = agent.propose("BEGIN;\nALTER TABLE tags ADD colour text;\nUPDATE tags SET colour = 'red';\nCOMMIT;");
    assert!(
        mixed.ends_with(
            "Not staged:\n  the statement on line 3 changes rows, which a diagram does not hold; it was not run"
        ),
        "{mixed}"
    );
    assert_eq!(steps(&home).len(), 2);
}

#[test]
fn eight_agents_writing_at_once_lose_nothing() {
    const EACH: usize = 6;
    let home = with_shop();
    let served = Served::with_token(&home);
    std::thread::scope(|scope| {
        for number in 0..8 {
            let host = Host::new(&format!("agent {number}"), if number % 2 == 0 { OLD } else { NEW });
            let agent = if number < 4 { host.on_stdio(&home) } else { host.on_http(&served.url, TOKEN) };
            scope.spawn(move || {
                (0..EACH).for_each(|edit| drop(agent.propose(&format!("ALTER TABLE tags ADD c{number}_{edit} int"))))
            });
        }
    });
    let (steps, tags) = (steps(&home), agent(&home).ok("get_schema", json!({"tables": ["tags"]})));
    for number in 0..8 {
        assert_eq!(steps.iter().filter(|step| step["author"] == format!("agent {number}")).count(), EACH);
        assert_eq!(tags.matches(&format!("  c{number}_")).count(), EACH);
    }
    home.ok(&["verify"]);
}

#[test]
fn stdout_carries_only_the_protocol_even_after_a_garbled_line() {
    let home = with_shop();
    let mut server = home.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let hello = json!({"protocolVersion": OLD, "capabilities": {}, "clientInfo": {"name": "pipe", "version": "1"}});
    let lines = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}).to_string(),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string(),
        "{not json".to_owned(),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "list_diagrams"}}).to_string(),
    ];
    writeln!(server.stdin.take().unwrap(), "{}", lines.join("\n")).unwrap();
    let output = server.wait_with_output().unwrap();
    let messages: Vec<Value> =
        String::from_utf8(output.stdout).unwrap().lines().map(|line| line.parse().unwrap()).collect();
    assert!(output.status.success() && messages.iter().all(|message| message["jsonrpc"] == "2.0"));
    assert_says(messages.iter().find(|message| message["id"] == 2).unwrap().to_string(), &["shop: PostgreSQL"]);
}
