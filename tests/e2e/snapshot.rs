//! `crowfoot mcp --snapshot`, through a real MCP client.

use rmcp::ServiceExt;
use rmcp::model::CallToolRequestParams;
use rmcp::transport::TokioChildProcess;
use serde_json::{Value, json};

use crate::support::Home;

const CHOIR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/samples/choir.laranex.json");

#[tokio::test]
async fn an_agent_reads_a_pinned_document_through_six_read_only_tools() {
    let home = Home::new();
    let file = home.write("schema.json", std::fs::read(CHOIR).unwrap());
    let command = tokio::process::Command::from(home.command(&["mcp", "--snapshot", "schema.json"]));
    let client = ().serve(TokioChildProcess::new(command).unwrap()).await.unwrap();
    std::fs::remove_file(file).unwrap();

    let tools = client.list_all_tools().await.unwrap();
    let hints = json!({"readOnlyHint": true, "destructiveHint": false, "idempotentHint": true, "openWorldHint": false});
    assert_eq!(tools.iter().map(|tool| json!(tool.annotations)).collect::<Vec<_>>(), vec![hints; 6]);
    assert_eq!(tools[1].input_schema["required"], json!(["query_text"]));

    let call = async |name: &'static str, arguments: Value| {
        let request = CallToolRequestParams::new(name).with_arguments(serde_json::from_value(arguments).unwrap());
        let result = client.call_tool(request).await.unwrap();
        assert_eq!((result.content.len(), &result.structured_content), (1, &None));
        (result.is_error, result.content[0].as_text().unwrap().text.clone())
    };
    let (is_error, text) = call("schema_search", json!({"query_text": "STRASSE"})).await;
    assert_eq!(
        (is_error, &serde_json::from_str::<Value>(&text).unwrap()["items"][0]["table"]),
        (Some(false), &json!("singers"))
    );
    assert_eq!(call("schema_overview", json!({"limit": "1"})).await.0, Some(true));
    assert_eq!(call("propose_changes", json!({})).await, (Some(true), "Unknown tool: propose_changes".to_owned()));

    client.cancel().await.unwrap();
    assert!(!home.data().exists(), "it opened a store");
}

#[test]
fn it_ends_quietly_when_stdin_closes() {
    assert_eq!(Home::new().exits(0, &["mcp", "--snapshot", CHOIR]), (String::new(), String::new()));
}

#[test]
fn a_file_that_cannot_be_served_is_refused_on_stderr() {
    let home = Home::new();
    home.write("newer.json", r#"{"format": "laranex-schema", "version": "3.0"}"#);
    home.write("other.json", "[]");
    for (name, size) in [("largest.json", 32 << 20), ("huge.json", (32 << 20) + 1)] {
        std::fs::File::create(home.path().join(name)).unwrap().set_len(size).unwrap();
    }
    for (name, cause) in [
        ("absent.json", "os error 2"),
        ("newer.json", r#"version "3.0""#),
        ("other.json", "not a laranex-schema document"),
        ("largest.json", "invalid JSON at line 1"),
        ("huge.json", "limit of 32 MiB"),
    ] {
        let (stdout, stderr) = home.exits(2, &["mcp", "--snapshot", name]);
        assert!(stdout.is_empty() && stderr.contains(name) && stderr.contains(cause), "{stderr}");
    }
}
