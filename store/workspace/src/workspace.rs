//! The store: which diagrams are loaded, and who is told of changes.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::thread;

use arc_swap::ArcSwap;
use crowfoot_layout::Settler;
use crowfoot_log::{DRAFT_EXTENSION, Log, Record};
use crowfoot_schema::DiagramId;
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use crate::watch::Watcher;
use crate::{Refusal, Result, State, listing};

const DIAGRAMS_FOLDER: &str = "diagrams";
pub(crate) const DELETED_EXTENSION: &str = "deleted";

/// Clones share one store. Only the store's owner may open it.
#[derive(Clone)]
pub struct Workspace(pub(crate) Arc<Shared>);

type Listener = dyn Fn(DiagramId) + Send + Sync;

/// Locks are taken in the order `naming`, `loading`, then a diagram's `writing`.
#[derive(Default)]
pub(crate) struct Shared {
    pub folder: PathBuf,
    /// Held while a name is chosen or the list of diagrams changes.
    pub naming: Mutex<()>,
    /// Held while a log is opened or closed. Readers of loaded diagrams do not wait for it.
    loading: Mutex<()>,
    loaded: RwLock<FxHashMap<DiagramId, Arc<Stored>>>,
    listeners: Mutex<Vec<Weak<Listener>>>,
    pub watcher: Mutex<Option<Watcher>>,
    is_closed: AtomicBool,
}

/// A loaded diagram.
pub(crate) struct Stored {
    pub id: DiagramId,
    pub log: Log,
    pub state: ArcSwap<State>,
    /// Held from deciding a step until it is published.
    pub writing: Mutex<Settler>,
}

/// The listener is called until this is dropped.
#[must_use]
pub struct Subscription {
    _listener: Arc<Listener>,
}

impl Stored {
    /// The caller holds `writing`.
    pub fn append(&self, record: &Record) -> Result<()> {
        let head = self.log.append(record)?;
        self.state.store(Arc::new(State::new(self.id, head, self.state.load().file_problem.clone())));
        Ok(())
    }

    pub fn require_sound(&self) -> Result<()> {
        let Some(damage) = self.log.damage() else { return Ok(()) };
        let way_out = match damage.step - 1 {
            0 => String::new(),
            last => format!("; `crowfoot import {}@{last}` carries on from the step before", self.id),
        };
        Err(Refusal::new(format!("{damage}. Nothing was deleted{way_out}")))
    }

    fn close(&self) {
        self.log.close();
        listing::remember(self);
    }
}

impl Shared {
    fn close(&self) {
        let _loading = self.loading.lock();
        self.is_closed.store(true, Ordering::Relaxed);
        self.watcher.lock().take();
        let loaded = std::mem::take(&mut *self.loaded.write());
        loaded.values().for_each(|stored| stored.close());
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.close();
    }
}

impl Workspace {
    /// Diagrams are loaded when they are first used.
    pub fn open(folder: &Path) -> Result<Self> {
        let mut shared = Shared::default();
        folder.clone_into(&mut shared.folder);
        let workspace = Self(Arc::new(shared));
        let diagrams = workspace.diagrams_folder();
        fs::create_dir_all(&diagrams).map_err(Refusal::cannot("create", &diagrams))?;
        // What a crash left of a diagram that was being created or deleted.
        let paths = fs::read_dir(&diagrams).into_iter().flatten().flatten().map(|entry| entry.path());
        for path in
            paths.filter(|path| path.extension().is_some_and(|end| end == DRAFT_EXTENSION || end == DELETED_EXTENSION))
        {
            let _ = fs::remove_dir_all(path);
        }
        Ok(workspace)
    }

    /// Whether a store was ever opened in this folder.
    pub fn exists_in(folder: &Path) -> bool {
        folder.join(DIAGRAMS_FOLDER).is_dir()
    }

    /// Lets go of every file, so that another process can open the store. Later calls are refused.
    pub fn close(&self) {
        self.0.close();
    }

    /// The data folder.
    pub fn folder(&self) -> &Path {
        &self.0.folder
    }

    /// Calls `listener`, on the writer's thread, whenever a diagram is changed, created or deleted.
    pub fn subscribe(&self, listener: impl Fn(DiagramId) + Send + Sync + 'static) -> Subscription {
        let listener: Arc<Listener> = Arc::new(listener);
        let mut listeners = self.0.listeners.lock();
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.push(Arc::downgrade(&listener));
        Subscription { _listener: listener }
    }

    pub fn state(&self, id: DiagramId) -> Result<Arc<State>> {
        let stored = self.stored(id)?;
        stored.require_sound()?;
        Ok(stored.state.load_full())
    }

    pub(crate) fn announce(&self, id: DiagramId) {
        let listeners = self.0.listeners.lock().clone();
        listeners.iter().filter_map(Weak::upgrade).for_each(|listener| listener(id));
    }

    pub(crate) fn diagrams_folder(&self) -> PathBuf {
        self.0.folder.join(DIAGRAMS_FOLDER)
    }

    pub(crate) fn folder_of(&self, id: DiagramId) -> PathBuf {
        self.diagrams_folder().join(id.to_string())
    }

    pub(crate) fn if_loaded(&self, id: DiagramId) -> Option<Arc<Stored>> {
        self.0.loaded.read().get(&id).cloned()
    }

    pub(crate) fn all_loaded(&self) -> Vec<Arc<Stored>> {
        self.0.loaded.read().values().cloned().collect()
    }

    pub(crate) fn stored(&self, id: DiagramId) -> Result<Arc<Stored>> {
        if let Some(stored) = self.if_loaded(id) {
            return Ok(stored);
        }
        let stored = self.load(id, |folder| match folder.is_dir() {
            true => Ok(Log::open(folder)?),
            false => Err(Refusal::new(format!("there is no diagram with the id {id}; it may have been deleted"))),
        })?;
        if stored.state.load().file.is_some() && stored.log.damage().is_none() {
            // The diagram is readable even if the change cannot be stored now; saving checks again.
            let _ = self.check_file(id);
            self.watch_files();
        }
        Ok(stored)
    }

    pub(crate) fn load(&self, id: DiagramId, open: impl FnOnce(&Path) -> Result<Log>) -> Result<Arc<Stored>> {
        let _loading = self.0.loading.lock();
        self.require_open()?;
        if let Some(stored) = self.if_loaded(id) {
            return Ok(stored);
        }
        let log = open(&self.folder_of(id))?;
        let state = ArcSwap::from_pointee(State::new(id, log.head(), None));
        let stored = Arc::new(Stored { id, log, state, writing: Mutex::default() });
        self.0.loaded.write().insert(id, stored.clone());
        let background = stored.clone();
        // Whoever next reads the history meets the same failure, and reports it.
        let _ = thread::Builder::new().spawn(move || background.log.prepare());
        Ok(stored)
    }

    /// Closes the diagram's log, and runs `then` before anyone can load it again.
    pub(crate) fn unload<T>(&self, id: DiagramId, then: impl FnOnce() -> T) -> T {
        let _loading = self.0.loading.lock();
        let stored = self.0.loaded.write().remove(&id);
        stored.inspect(|stored| stored.close());
        then()
    }

    /// Forgets a diagram whose journal another program has replaced or mended.
    pub(crate) fn unload_if_stale(&self, id: DiagramId) {
        if self.if_loaded(id).is_some_and(|stored| !stored.log.is_current()) {
            self.unload(id, || ());
        }
    }

    pub(crate) fn require_open(&self) -> Result<()> {
        if self.0.is_closed.load(Ordering::Relaxed) { Err(crowfoot_log::Error::Closed.into()) } else { Ok(()) }
    }
}
