//! The caller's side: finds or starts an owner, and sees a call through any change of owner.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::process::{Child, Command};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use crowfoot_schema::{DiagramId, Progress};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::home::{HOME_VARIABLE, SOCKET};
use crate::system::{UnixStream, detach};
use crate::wire::{self, Heading, LEAVE, Status, VERSION};
use crate::{Home, OwnerError, Result, failed};

const CONNECT_LIMIT: Duration = Duration::from_secs(30);
/// A call that outlives this many owners is probably what kills them.
const MAX_LOST_CONNECTIONS: u32 = 50;
const CANCEL_CHECK: Duration = Duration::from_millis(100);
const OWNER_LOG: &str = "owner.log";

#[derive(Clone)]
pub struct Client {
    home: Home,
    identity: String,
    start: Arc<dyn Fn() -> Command + Send + Sync>,
}

fn random_token() -> String {
    format!("{}{}", DiagramId::random(), DiagramId::random())
}

impl Client {
    /// `start` gives the command that runs a headless owner.
    pub fn new(home: Home, start: impl Fn() -> Command + Send + Sync + 'static) -> Self {
        Self { home, identity: random_token(), start: Arc::new(start) }
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn call<Reply: DeserializeOwned>(&self, service: &str, request: &impl Serialize) -> Result<Reply> {
        self.call_until(service, request, &Progress::default())
    }

    /// Gives up when `progress` is cancelled, which cancels the call in the owner too.
    pub fn call_until<Reply: DeserializeOwned>(
        &self,
        service: &str,
        request: &impl Serialize,
        progress: &Progress,
    ) -> Result<Reply> {
        let garbled = |cause| OwnerError(format!("cannot talk to the store's owner: {cause}"));
        let body = serde_json::to_vec(request).map_err(garbled)?;
        let (identity, key) = (self.identity.clone(), random_token());
        let heading = Heading { version: VERSION.to_owned(), service: service.to_owned(), key, identity };
        let mut lost = 0;
        loop {
            progress.check().map_err(|cancelled| OwnerError(cancelled.to_string()))?;
            match exchange(&self.connect()?, &heading, &body, progress) {
                Ok((Status::Done, reply)) => return serde_json::from_slice(&reply).map_err(garbled),
                Ok((Status::Failed(message), _)) => return Err(OwnerError(message)),
                Err(cause) if lost == MAX_LOST_CONNECTIONS => {
                    return Err(OwnerError(format!("the store's owner keeps going away ({cause}){}", self.log())));
                }
                outcome => lost += u32::from(outcome.is_err()),
            }
            thread::sleep(Duration::from_millis(5));
        }
    }

    fn connect(&self) -> Result<UnixStream> {
        let (started, mut child) = (Instant::now(), Reaped(None));
        loop {
            let cause = match self.home.connect() {
                Ok(stream) => return Ok(stream),
                Err(cause) => cause,
            };
            let is_absent = matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused);
            if !is_absent || started.elapsed() > CONNECT_LIMIT {
                return Err(failed("reach the store's owner at", &self.home.run_file(SOCKET))(cause));
            }
            match child.0.as_mut().map(|child| child.try_wait().ok().flatten()) {
                Some(Some(status)) if status.code().is_some_and(|code| code != 0) => {
                    return Err(OwnerError(format!("the store's owner could not start{}", self.log())));
                }
                // It lost the election, perhaps to an owner that is just leaving.
                Some(Some(_)) => {
                    child.0 = None;
                    thread::sleep(Duration::from_millis(10));
                }
                None if !self.home.has_window() => child.0 = Some(self.start_owner()?),
                _ => {}
            }
            thread::sleep((started.elapsed() / 16).clamp(Duration::from_micros(500), CANCEL_CHECK));
        }
    }

    fn start_owner(&self) -> Result<Child> {
        self.home.prepare()?;
        let log = self.home.run_file(OWNER_LOG);
        let errors = File::create(&log).map_err(failed("create", &log))?;
        let mut command = (self.start)();
        command.env(HOME_VARIABLE, self.home.path()).current_dir("/");
        let spawned = detach(&mut command).stderr(errors).spawn();
        spawned.map_err(failed("start", command.get_program().as_ref()))
    }

    fn log(&self) -> String {
        let text = fs::read_to_string(self.home.run_file(OWNER_LOG)).unwrap_or_default();
        text.lines().next_back().map(|line| format!(": {line}")).unwrap_or_default()
    }
}

/// Waits for the child in the background, so that a long-lived client collects no zombies.
struct Reaped(Option<Child>);

impl Drop for Reaped {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = thread::Builder::new().spawn(move || child.wait());
        }
    }
}

fn exchange(stream: &UnixStream, heading: &Heading, body: &[u8], progress: &Progress) -> io::Result<(Status, Vec<u8>)> {
    stream.set_read_timeout(Some(CANCEL_CHECK))?;
    wire::send(stream, heading, body)?;
    wire::receive(&mut BufReader::new(stream), || progress.check().is_ok())
}

/// The lock, not an answer, tells whether the owner has left.
pub(crate) fn ask_to_leave(home: &Home) {
    let heading = Heading { service: LEAVE.to_owned(), ..Heading::default() };
    let _ = home.connect().and_then(|stream| wire::send(&stream, &heading, b""));
}
