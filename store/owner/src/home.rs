//! The data folder, and the locks and socket inside it.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use crate::system::{UnixListener, UnixStream, create_private_folder, with_socket};
use crate::{OwnerError, Result, failed};

pub(crate) const HOME_VARIABLE: &str = "CROWFOOT_HOME";
pub(crate) const OWNER_LOCK: &str = "owner.lock";
pub(crate) const WINDOW_LOCK: &str = "window.lock";
pub(crate) const SOCKET: &str = "owner.sock";

#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    /// `CROWFOOT_HOME`, or else the user's data folder.
    pub fn from_environment() -> Result<Self> {
        let named = std::env::var_os(HOME_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
        let path = named.or_else(|| Some(directories::BaseDirs::new()?.data_local_dir().join("crowfoot")));
        let path = path.ok_or_else(|| OwnerError(format!("this user has no data folder; set {HOME_VARIABLE}")))?;
        Ok(Self::at(&path))
    }

    pub fn at(path: &Path) -> Self {
        Self(std::path::absolute(path).unwrap_or_else(|_| path.to_owned()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Whether a window owns the store, or is about to.
    pub fn has_window(&self) -> bool {
        File::open(self.run_file(WINDOW_LOCK))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn run_folder(&self) -> PathBuf {
        self.0.join("run")
    }

    pub(crate) fn run_file(&self, name: &str) -> PathBuf {
        self.run_folder().join(name)
    }

    /// Creates the socket's folder, which no other user can enter.
    pub(crate) fn prepare(&self) -> Result<()> {
        let folder = self.run_folder();
        create_private_folder(&folder).map_err(failed("create", &folder))
    }

    pub(crate) fn listen(&self) -> io::Result<UnixListener> {
        with_socket(&self.run_folder(), SOCKET, |socket| UnixListener::bind(socket))
    }

    pub(crate) fn connect(&self) -> io::Result<UnixStream> {
        with_socket(&self.run_folder(), SOCKET, |socket| UnixStream::connect(socket))
    }
}
