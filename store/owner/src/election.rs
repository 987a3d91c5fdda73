//! Who owns the store. A window announces itself with a lock of its own before it asks for the store,
//! so that no headless owner can slip in between the old one's exit and its own start.

use std::fs::{File, TryLockError};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::home::{OWNER_LOCK, WINDOW_LOCK};
use crate::{Home, OwnerError, Result, client, failed};

const HAND_OVER_LIMIT: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Window,
    Headless,
}

/// The right to open the store, until it is dropped.
pub struct Claim {
    pub(crate) home: Home,
    pub(crate) role: Role,
    _locks: Vec<File>,
}

/// A window takes over from a headless owner. `None` means that the store is somebody else's to keep.
pub fn claim(home: &Home, role: Role) -> Result<Option<Claim>> {
    home.prepare()?;
    let locks = match role {
        Role::Headless if home.has_window() => None,
        Role::Headless => try_lock(home, OWNER_LOCK)?.map(|lock| vec![lock]),
        Role::Window => match announce_window(home)? {
            Some(window) => Some(vec![take_over(home)?, window]),
            None => None,
        },
    };
    Ok(locks.map(|locks| Claim { home: home.clone(), role, _locks: locks }))
}

fn try_lock(home: &Home, name: &str) -> Result<Option<File>> {
    let path = home.run_file(name);
    let file = File::options().append(true).create(true).open(&path).map_err(failed("open", &path))?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(cause)) => Err(failed("lock", &path)(cause)),
    }
}

fn announce_window(home: &Home) -> Result<Option<File>> {
    loop {
        let lock = try_lock(home, WINDOW_LOCK)?;
        // Failing that, the lock was held only by somebody who looked whether there is a window.
        if lock.is_some() || home.has_window() {
            return Ok(lock);
        }
        sleep(PAUSE);
    }
}

fn take_over(home: &Home) -> Result<File> {
    let started = Instant::now();
    while started.elapsed() < HAND_OVER_LIMIT {
        if let Some(lock) = try_lock(home, OWNER_LOCK)? {
            return Ok(lock);
        }
        client::ask_to_leave(home);
        sleep(PAUSE);
    }
    let lock = home.run_file(OWNER_LOCK);
    Err(OwnerError(format!("the process that holds {} does not hand the store over; end it", lock.display())))
}
