//! Notices when the file of a loaded diagram is changed from outside.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, SystemTime};

use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};
use rustc_hash::FxHashMap;

use crate::Workspace;
use crate::workspace::Shared;

/// Lets a checkout finish writing before the file is read.
const SETTLE: Duration = Duration::from_millis(80);
/// A network drive sends no notifications, and neither does a folder that a checkout made anew.
const LOOK_ANYWAY: Duration = Duration::from_secs(3);

/// Dropping it ends the watching thread.
pub(crate) struct Watcher {
    notifier: Option<RecommendedWatcher>,
    _keeps_thread: SyncSender<()>,
}

impl Workspace {
    pub(crate) fn watch_files(&self) {
        let mut watcher = self.0.watcher.lock();
        let watcher = watcher.get_or_insert_with(|| Watcher::start(Arc::downgrade(&self.0)));
        let Some(notifier) = &mut watcher.notifier else { return };
        for file in self.all_loaded().into_iter().filter_map(|stored| stored.state.load().file.clone()) {
            // Where this fails, the regular look still finds the change.
            let _ = notifier.watch(file.parent().unwrap_or(&file), RecursiveMode::NonRecursive);
        }
    }
}

impl Watcher {
    fn start(shared: Weak<Shared>) -> Self {
        let (wake, woken) = mpsc::sync_channel(1);
        let keeps_thread = wake.clone();
        let notifier = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                // A full channel means that the thread is about to look already.
                let _ = wake.try_send(());
            }
        });
        // Without the thread, opening and saving still check the file.
        let _ = thread::Builder::new().spawn(move || watch(&shared, &woken));
        Self { notifier: notifier.ok(), _keeps_thread: keeps_thread }
    }
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

fn watch(shared: &Weak<Shared>, woken: &Receiver<()>) {
    let mut seen: FxHashMap<(_, PathBuf), _> = FxHashMap::default();
    while woken.recv_timeout(LOOK_ANYWAY) != Err(RecvTimeoutError::Disconnected) {
        thread::sleep(SETTLE);
        let Some(workspace) = shared.upgrade().map(Workspace) else { return };
        for stored in workspace.all_loaded() {
            let Some(file) = stored.state.load().file.clone() else { continue };
            let (now, key) = (stamp(&file), (stored.id, file));
            if seen.get(&key) != Some(&now) && workspace.check_file(stored.id).is_ok() {
                seen.insert(key, now);
            }
        }
    }
}
