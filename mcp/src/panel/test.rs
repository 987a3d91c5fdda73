//! The panel's connection test.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rmcp::ServiceExt;
use rmcp::model::{CallToolRequestParams, ClientCapabilities, ClientConfig, Implementation};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};

use crate::protocol::{program, runtime};

const TIME_LIMIT: Duration = Duration::from_secs(20);

/// To this URL with this token or, with none, to a new `crowfoot mcp`.
pub fn connect(address: Option<(String, String)>) -> Result<String> {
    runtime()?.block_on(async { tokio::time::timeout(TIME_LIMIT, converse(address)).await.context("no answer")? })
}

async fn converse(address: Option<(String, String)>) -> Result<String> {
    let tester = ClientConfig::new(ClientCapabilities::default(), Implementation::new("Connection test", "1"));
    let (client, way) = match address {
        Some((url, token)) => {
            let config = StreamableHttpClientTransportConfig::with_uri(url).auth_header(token);
            let http = reqwest::Client::builder().no_proxy().build()?;
            (tester.serve(StreamableHttpClientTransport::with_client(http, config)).await?, "HTTP")
        }
        None => {
            let mut command = tokio::process::Command::new(program());
            command.arg("mcp");
            (tester.serve(TokioChildProcess::new(command)?).await?, "stdio")
        }
    };
    let tools = client.list_all_tools().await?.len();
    let answer = client.call_tool(CallToolRequestParams::new("list_diagrams")).await?;
    let words = answer.content.first().and_then(|block| block.as_text()).map_or("", |block| &block.text);
    ensure!(answer.is_error != Some(true), "{words}");
    client.cancel().await?;
    Ok(format!("Connected over {way}: {tools} tools, {}.", words.split('.').next().unwrap_or_default()))
}
