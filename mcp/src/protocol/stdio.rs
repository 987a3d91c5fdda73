//! The stdio transport. rmcp's own passes over a request that it cannot parse, and the host then waits for ever.

use rmcp::model::RequestId;
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::{AsyncRwTransport, JsonRpcMessageCodec, JsonRpcMessageCodecError};
use rmcp::{ErrorData, RoleServer};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::io::{self, AsyncBufReadExt, BufReader, Empty, Stdin, Stdout};
use tokio_util::bytes::BytesMut;
use tokio_util::codec::Decoder;

use super::MAX_REQUEST_BYTES;

/// A line that is too long is still kept up to this length, since its id may come last.
const MOST_KEPT_BYTES: usize = 4 * MAX_REQUEST_BYTES;

pub struct Stdio {
    input: BufReader<Stdin>,
    /// It is here, and not in `receive`, since that may be cancelled in the middle of a line.
    line: BytesMut,
    output: AsyncRwTransport<RoleServer, Empty, Stdout>,
}

/// What an answer needs of a request. The rest is skipped, at any depth and whatever its strings hold.
#[derive(Deserialize)]
struct Envelope {
    id: RequestId,
    #[serde(rename = "method")]
    _method: IgnoredAny,
}

impl Stdio {
    pub fn new() -> Self {
        let output = AsyncRwTransport::new(io::empty(), io::stdout());
        Self { input: BufReader::new(io::stdin()), line: BytesMut::new(), output }
    }

    async fn next_line(&mut self) -> Option<BytesMut> {
        loop {
            let available = self.input.fill_buf().await.ok().filter(|bytes| !bytes.is_empty())?;
            let end = memchr::memchr(b'\n', available).map(|at| at + 1);
            let taken = end.unwrap_or(available.len());
            self.line.extend_from_slice(&available[..taken.min(MOST_KEPT_BYTES - self.line.len())]);
            self.input.consume(taken);
            if end.is_some() {
                return Some(std::mem::take(&mut self.line));
            }
        }
    }
}

/// The message, or else the refusal to send. Text that is not JSON and has no id gets none, lest it be echoed.
fn parse(line: &BytesMut) -> Result<Option<RxJsonRpcMessage<RoleServer>>, (String, Option<RequestId>)> {
    let id = || serde_json::from_slice::<Envelope>(line).ok().map(|envelope| envelope.id);
    if line.len() > MAX_REQUEST_BYTES {
        return Err((format!("a request may be {} MiB at most", MAX_REQUEST_BYTES >> 20), id()));
    }
    JsonRpcMessageCodec::new().decode(&mut line.clone()).or_else(|error| match (error, id()) {
        (JsonRpcMessageCodecError::Serde(cause), id) if id.is_some() || cause.is_data() => {
            Err((format!("the request cannot be read: {cause}"), id))
        }
        _ => Ok(None),
    })
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: TxJsonRpcMessage<RoleServer>) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.output.send(message)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        loop {
            match parse(&self.next_line().await?) {
                Ok(Some(message)) => return Some(message),
                Ok(None) => {}
                Err((cause, id)) => {
                    let refusal = TxJsonRpcMessage::<RoleServer>::error(ErrorData::invalid_request(cause, None), id);
                    // As a task, it is sent even if this call is cancelled.
                    tokio::spawn(self.output.send(refusal)).await.ok()?.ok()?;
                }
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.close().await
    }
}
