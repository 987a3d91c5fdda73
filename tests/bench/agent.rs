//! Times MCP on stdio, with bare JSON lines so that no client library is in the figures.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::desktop::Running;
use crate::meter;
use crate::subject::{NAME, Subject};

struct Session {
    server: Running,
    answers: BufReader<ChildStdout>,
    requests: u64,
}

impl Session {
    fn start(subject: &Subject) -> Self {
        let mut server = subject.home.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(server.stdout.take().unwrap());
        let mut session = Self { server: Running(server), answers, requests: 0 };
        let client = json!({"name": "benchmark", "version": "1"});
        session.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}));
        session.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        session.ask("tools/list", json!({}));
        session
    }

    fn send(&mut self, message: Value) {
        self.server.0.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    fn ask(&mut self, method: &str, parameters: Value) {
        self.requests += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": parameters}));
        let mut messages = (&mut self.answers).lines().map(|line| line.unwrap().parse::<Value>().unwrap());
        let answer = messages.find(|message| message["id"] == self.requests).unwrap();
        assert!(answer["result"].is_object() && answer["result"]["isError"] != true, "{parameters}: {answer}");
    }

    fn call(&mut self, tool: &str, mut arguments: Value) {
        arguments["diagram"] = NAME.into();
        self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
    }
}

pub fn tools(subject: &mut Subject) {
    subject.stop_owner();
    let (owner, mut session) = (subject.owner(), None);
    let start = meter::waiting(|| session = Some(Session::start(subject)));
    subject.record("MCP: start, and list the tools", start);
    let mut session = session.unwrap();
    let (hub, ordinary) = (subject.hub.clone(), subject.ordinary.clone());
    let rename = |from: &str, to: &str| json!({"sql": format!("ALTER TABLE {from} RENAME TO {to}")});
    let calls = [
        ("get_schema", ", first answer", json!({})),
        ("get_schema", ", one table", json!({"tables": [hub]})),
        ("search_schema", "", json!({"query": "note"})),
        ("get_context_views", "", json!({})),
        ("get_dependencies", ", the hub", json!({"table": hub})),
        ("get_data_dictionary", "", json!({})),
        ("export_schema", "", json!({})),
        ("lint", "", json!({})),
        ("show_preview", ", of SQL", json!({"sql": subject.migration()})),
        ("propose_changes", ", the first", json!({"sql": subject.migration()})),
        ("propose_changes", ", a column", json!({"sql": format!("ALTER TABLE {ordinary} ADD probed boolean")})),
        ("propose_changes", ", a new name for the hub", rename(&hub, "renamed_hub")),
        ("propose_changes", ", a new name for the hub", rename("renamed_hub", &hub)),
        ("get_pending_changes", "", json!({})),
        ("show_preview", ", pending", json!({})),
        ("analyze_impact", "", json!({})),
        ("analyze_migration_file", "", json!({"sql": format!("ALTER TABLE {hub} ADD flagged boolean NOT NULL")})),
        ("get_history", "", json!({})),
        ("check_relation_lines", ", after an edit", json!({})),
        ("route_relations", ", of one table", json!({"tables": [ordinary]})),
        ("group_entities", ", one table", json!({"groups": [{"name": "Probed", "tables": [ordinary]}]})),
        ("route_relations", ", all, moving the tables", json!({"move_tables": true})),
    ];
    for (tool, case, arguments) in calls {
        let processes = [owner, session.server.0.id()];
        let cost = meter::including(&processes, || meter::waiting(|| session.call(tool, arguments)));
        subject.record(&format!("MCP: `{tool}`{case}"), cost);
    }
}
