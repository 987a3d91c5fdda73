//! The owner's side: each call runs on a thread of its own, and may block for as long as it likes.

use std::collections::HashMap;
use std::io::{BufReader, Read};
use std::net::Shutdown;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, thread};

use crowfoot_schema::Progress;
use parking_lot::{Condvar, Mutex};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::home::SOCKET;
use crate::system::{UnixListener, UnixStream};
use crate::wire::{self, Heading, LEAVE, Status, VERSION};
use crate::{Claim, Result, Role, failed};

/// How long a leaving owner lets calls finish. Slower ones start again at the next owner.
const GRACE: Duration = Duration::from_millis(200);

pub struct Call {
    /// The same when the call is sent again.
    pub key: String,
    /// The same for all calls of one [`crate::Client`].
    pub identity: String,
    /// Cancelled when the caller goes away, or the owner hands over.
    pub progress: Progress,
}

type Handler = Box<dyn Fn(&Call, &[u8]) -> serde_json::Result<Vec<u8>> + Send + Sync>;
type Closer = Box<dyn FnOnce() + Send>;

#[derive(Default)]
pub struct Services {
    handlers: HashMap<&'static str, Handler>,
    closers: Vec<Closer>,
}

impl Services {
    pub fn add<Request: DeserializeOwned, Reply: Serialize>(
        &mut self,
        name: &'static str,
        handle: impl Fn(&Call, Request) -> Reply + Send + Sync + 'static,
    ) {
        let handler = move |call: &Call, body: &[u8]| serde_json::to_vec(&handle(call, serde_json::from_slice(body)?));
        self.handlers.insert(name, Box::new(handler));
    }

    /// Runs after the last reply and before the next owner can start. It must stop all writing.
    pub fn on_close(&mut self, close: impl FnOnce() + Send + 'static) {
        self.closers.push(Box::new(close));
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Phase {
    Serving,
    /// Takes no more calls.
    Leaving,
    /// Sends no more answers.
    Closed,
}

struct Activity {
    phase: Phase,
    running: HashMap<u64, Progress>,
    last_call: Instant,
}

struct Server {
    role: Role,
    handlers: HashMap<&'static str, Handler>,
    activity: Mutex<Activity>,
    changed: Condvar,
}

/// Serves until it is dropped, which hands the store on.
pub struct Owner {
    server: Arc<Server>,
    closers: Vec<Closer>,
    claim: Claim,
}

impl Claim {
    pub fn serve(self, services: Services) -> Result<Owner> {
        let socket = self.home.run_file(SOCKET);
        // One that is there was left by an owner that crashed.
        let _ = fs::remove_file(&socket);
        let listener = self.home.listen().map_err(failed("listen on", &socket))?;
        let activity =
            Mutex::new(Activity { phase: Phase::Serving, running: HashMap::new(), last_call: Instant::now() });
        let server =
            Arc::new(Server { role: self.role, handlers: services.handlers, activity, changed: Condvar::new() });
        let accepting = server.clone();
        thread::Builder::new().spawn(move || accepting.accept(&listener)).map_err(failed("listen on", &socket))?;
        Ok(Owner { server, closers: services.closers, claim: self })
    }
}

impl Server {
    fn accept(self: Arc<Self>, listener: &UnixListener) {
        for (number, stream) in (0..).zip(listener.incoming()) {
            if self.activity.lock().phase == Phase::Closed {
                return;
            }
            let server = self.clone();
            // Out of threads or descriptors, the connection is dropped and its client tries again.
            if stream.and_then(|stream| thread::Builder::new().spawn(move || server.serve(number, &stream))).is_err() {
                thread::sleep(GRACE);
            }
        }
    }

    fn serve(&self, number: u64, mut stream: &UnixStream) {
        let Ok((heading, body)) = wire::receive::<Heading>(&mut BufReader::new(stream), || false) else { return };
        let progress = Progress::default();
        if let Err(refusal) = self.admit(number, &heading, &progress) {
            let _ = wire::send(stream, &refusal, b"");
            return;
        }
        let call = Call { key: heading.key, identity: heading.identity, progress: progress.clone() };
        let connection = stream;
        thread::scope(|scope| {
            let _ = thread::Builder::new().spawn_scoped(scope, move || {
                // A caller says no more, so this returns only when the connection ends.
                let _ = stream.read(&mut [0]);
                progress.cancel();
            });
            let (status, reply) = match self.run(&heading.service, &call, &body) {
                _ if self.activity.lock().phase == Phase::Closed => (Status::Retry, Vec::new()),
                Ok(reply) => (Status::Done, reply),
                Err(message) => (Status::Failed(message), Vec::new()),
            };
            // A caller that has gone needs no answer.
            let _ = wire::send(connection, &status, &reply);
            let _ = connection.shutdown(Shutdown::Both);
        });
        let mut activity = self.activity.lock();
        activity.running.remove(&number);
        activity.last_call = Instant::now();
        self.changed.notify_all();
    }

    fn admit(&self, number: u64, heading: &Heading, progress: &Progress) -> std::result::Result<(), Status> {
        let mut activity = self.activity.lock();
        let is_foreign = heading.service == LEAVE || heading.version != VERSION;
        match (activity.phase, self.role) {
            (Phase::Serving, _) if !is_foreign => {
                activity.running.insert(number, progress.clone());
                Ok(())
            }
            (Phase::Serving, Role::Window) => Err(Status::Failed(format!(
                "the open window is Crowfoot {VERSION} and this is {}; close the window first",
                heading.version
            ))),
            (Phase::Serving, Role::Headless) => {
                activity.phase = Phase::Leaving;
                self.changed.notify_all();
                Err(Status::Retry)
            }
            _ => Err(Status::Retry),
        }
    }

    fn run(&self, service: &str, call: &Call, body: &[u8]) -> std::result::Result<Vec<u8>, String> {
        let handler =
            self.handlers.get(service).ok_or_else(|| format!("the store's owner has no {service} service"))?;
        match catch_unwind(AssertUnwindSafe(|| handler(call, body))) {
            Ok(reply) => reply.map_err(|cause| format!("the {service} service cannot understand the call: {cause}")),
            Err(_) => Err(format!("the {service} service failed unexpectedly; this is a bug in Crowfoot")),
        }
    }
}

impl Owner {
    /// Also returns when a window asks for the store, or the data folder has been deleted.
    pub fn wait_until_idle(&self, idle: Duration) {
        let socket = self.claim.home.run_file(SOCKET);
        let mut activity = self.server.activity.lock();
        while activity.phase == Phase::Serving
            && (!activity.running.is_empty() || activity.last_call.elapsed() < idle)
            && socket.exists()
        {
            self.server.changed.wait_for(&mut activity, idle.min(Duration::from_secs(1)));
        }
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        let mut activity = self.server.activity.lock();
        activity.phase = Phase::Leaving;
        self.server.changed.wait_while_for(&mut activity, |activity| !activity.running.is_empty(), GRACE);
        activity.phase = Phase::Closed;
        activity.running.values().for_each(Progress::cancel);
        drop(activity);
        self.closers.drain(..).for_each(|close| close());
        // Wakes the accepting thread so that it ends. The socket's file stays for the next owner to replace.
        let _ = self.claim.home.connect();
    }
}
