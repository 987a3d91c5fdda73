//! A real MCP client with a blocking face, and a person who answers its elicitations.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex};

use rmcp::model::*;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RequestContext, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{ClientHandler, RoleClient};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::support::Home;

pub const TOKEN: &str = "a-token-for-tests";
pub const OLD: ProtocolVersion = ProtocolVersion::V_2025_06_18;
pub const NEW: ProtocolVersion = ProtocolVersion::V_2026_07_28;

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

#[derive(Clone, Copy, Debug)]
pub enum Reply {
    Yes,
    /// Submits the form with its box empty.
    Unticked,
    No,
    Silence,
}

#[derive(Clone)]
pub struct Host {
    name: String,
    revision: ProtocolVersion,
    elicits: bool,
    replies: Arc<Mutex<VecDeque<Reply>>>,
    questions: Arc<Mutex<Vec<String>>>,
}

impl ClientHandler for Host {
    fn get_info(&self) -> ClientConfig {
        let mut capabilities = ClientCapabilities::default();
        capabilities.elicitation = self.elicits.then(ElicitationCapability::new);
        ClientConfig::new(capabilities, Implementation::new(&self.name, "1"))
            .with_protocol_version(self.revision.clone())
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        self.questions.lock().unwrap().push(json!(request)["message"].as_str().unwrap().to_owned());
        let reply = self.replies.lock().unwrap().pop_front().unwrap_or(Reply::No);
        if let Reply::Silence = reply {
            tokio::time::sleep(std::time::Duration::from_secs(2)).await;
        }
        Ok(match reply {
            Reply::No => ElicitResult::new(ElicitationAction::Decline),
            _ => ElicitResult::new(ElicitationAction::Accept)
                .with_content(json!({"confirm": !matches!(reply, Reply::Unticked)})),
        })
    }
}

impl Host {
    pub fn new(name: &str, revision: ProtocolVersion) -> Self {
        Self { name: name.to_owned(), revision, elicits: true, replies: Arc::default(), questions: Arc::default() }
    }

    pub fn without_elicitation(self) -> Self {
        Self { elicits: false, ..self }
    }

    pub fn on_stdio(self, home: &Home) -> Agent {
        self.through(home.command(&["mcp"]))
    }

    pub fn through(self, command: Command) -> Agent {
        let _inside = RUNTIME.enter();
        self.connect(TokioChildProcess::new(tokio::process::Command::from(command)).unwrap())
    }

    pub fn on_http(self, url: &str, token: &str) -> Agent {
        let _inside = RUNTIME.enter();
        let config = StreamableHttpClientTransportConfig::with_uri(url).auth_header(token);
        self.connect(StreamableHttpClientTransport::with_client(http_client(), config))
    }

    fn connect<E: std::error::Error + Send + Sync + 'static, A>(
        self,
        transport: impl IntoTransport<RoleClient, E, A>,
    ) -> Agent {
        let lifecycle = match self.revision == NEW {
            true => ClientLifecycleMode::Discover { preferred_versions: vec![NEW] },
            false => ClientLifecycleMode::Initialize,
        };
        let revision = self.revision.clone();
        let client = RUNTIME.block_on(self.serve_with_lifecycle(transport, lifecycle)).unwrap();
        assert_eq!(client.peer_info().unwrap().protocol_version, revision);
        Agent { client, heard: Mutex::default() }
    }
}

pub fn http_client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().build().unwrap()
}

pub struct Agent {
    pub client: RunningService<RoleClient, Host>,
    /// Each tool that was called, with its whole result.
    pub heard: Mutex<Vec<(String, String)>>,
}

/// `diagram` is `shop` unless the arguments name one, or the tool takes none.
pub fn request(tool: &str, mut arguments: Value) -> CallToolRequestParams {
    if !["list_diagrams", "find_diagrams", "open_crowfoot", "create_diagram"].contains(&tool) {
        arguments.as_object_mut().unwrap().entry("diagram").or_insert(json!("shop"));
    }
    CallToolRequestParams::new(tool.to_owned()).with_arguments(serde_json::from_value(arguments).unwrap())
}

pub fn words(result: &CallToolResult) -> String {
    result.content[0].as_text().unwrap().text.clone()
}

impl Agent {
    pub fn call(&self, tool: &str, arguments: Value) -> CallToolResult {
        let result = RUNTIME.block_on(self.client.call_tool(request(tool, arguments))).unwrap();
        self.heard.lock().unwrap().push((tool.to_owned(), json!(result).to_string()));
        result
    }

    #[track_caller]
    pub fn ok(&self, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments);
        assert_eq!(result.is_error, Some(false), "{tool}: {}", words(&result));
        words(&result)
    }

    #[track_caller]
    pub fn refused(&self, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments);
        assert_eq!(result.is_error, Some(true), "{tool}: {}", words(&result));
        words(&result)
    }

    #[track_caller]
    pub fn propose(&self, sql: &str) -> String {
        self.ok("propose_changes", json!({"sql": sql}))
    }

    #[track_caller]
    pub fn cannot_propose(&self, sql: &str) -> String {
        self.refused("propose_changes", json!({"sql": sql}))
    }

    pub fn schema(&self) -> String {
        self.ok("get_schema", json!({"detail": "full"}))
    }

    /// The person's answer to the next question. Unless told, they decline.
    pub fn replying(&self, reply: Reply) -> &Self {
        self.client.service().replies.lock().unwrap().push_back(reply);
        self
    }

    /// What the person was asked since this was last called.
    pub fn questions(&self) -> Vec<String> {
        std::mem::take(&mut self.client.service().questions.lock().unwrap())
    }
}

/// A running `crowfoot serve`.
pub struct Served {
    pub url: String,
    pub process: Child,
}

impl Served {
    pub fn with_token(home: &Home) -> Self {
        Self::start(home.command(&["serve", "--http", "0"]).env("CROWFOOT_MCP_TOKEN", TOKEN))
    }

    pub fn start(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { url: first_line(process.stdout.take().unwrap()), process }
    }
}

pub fn first_line(stream: impl std::io::Read) -> String {
    BufReader::new(stream).lines().next().unwrap().unwrap()
}

impl Drop for Served {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}
