//! The way to the store's owner and the window, which all connections of a process share.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use crowfoot_owner::Client;
use crowfoot_schema::Progress;

use super::elicit::Waiting;
use crate::wire::{Request, Result, SERVICE, refuse};

const WINDOW_START_LIMIT: Duration = Duration::from_secs(30);

pub struct Link {
    client: Client,
    warmed: Once,
    pub waiting: Waiting,
}

/// Cancels the work in the owner when the request is cancelled, or its connection ends.
struct CancelOnDrop(Progress);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Link {
    pub fn new(client: Client) -> Self {
        Self { client, warmed: Once::new(), waiting: Waiting::default() }
    }

    /// Has the owner start while the client is still shaking hands.
    pub fn warm_up(self: &Arc<Self>) {
        let link = self.clone();
        let _ = std::thread::Builder::new().spawn(move || link.wait_until_warm());
    }

    fn wait_until_warm(&self) {
        // The first call meets any failure again, and reports it.
        self.warmed.call_once(|| drop(self.client.call::<Result>(SERVICE, &Request::WarmUp)));
    }

    pub async fn send(self: &Arc<Self>, request: Request) -> Result {
        let (link, progress) = (self.clone(), Progress::default());
        let _guard = CancelOnDrop(progress.clone());
        let sent = tokio::task::spawn_blocking(move || {
            link.wait_until_warm();
            link.client.call_until(SERVICE, &request, &progress).unwrap_or_else(|cause| refuse(cause.to_string()))
        });
        sent.await.unwrap_or_else(|cause| refuse(cause.to_string()))
    }

    pub fn has_window(&self) -> bool {
        self.client.home().has_window()
    }

    /// Starts the window the first time, and waits a moment. The headless owner goes on answering until
    /// the window has taken over, so the call is sent again for as long as it needs one.
    pub async fn wait_for_window(&self, starting: &mut Option<(tokio::process::Child, Instant)>) -> Result<()> {
        let (child, started) = match starting {
            Some(starting) => starting,
            None => {
                let mut command = Command::new(program());
                crowfoot_owner::detach(&mut command);
                let spawned = tokio::process::Command::from(command).spawn();
                let child = spawned.or_else(|cause| refuse(format!("cannot start the window: {cause}")))?;
                starting.insert((child, Instant::now()))
            }
        };
        loop {
            tokio::time::sleep(Duration::from_millis(50)).await;
            let has_window = self.has_window();
            if started.elapsed() > WINDOW_START_LIMIT || !(has_window || matches!(child.try_wait(), Ok(None))) {
                return refuse("the window did not start; the person can run `crowfoot` to see why");
            } else if has_window {
                return Ok(());
            }
        }
    }
}

pub fn has_display() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(target_os = "macos") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

pub fn program() -> PathBuf {
    env::current_exe().unwrap_or_else(|_| "crowfoot".into())
}
