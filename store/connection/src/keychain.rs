//! The operating system's store of secrets.

use std::collections::HashMap;
use std::sync::Arc;

use keyring::Entry;
use parking_lot::Mutex;

const SERVICE: &str = "crowfoot";

#[derive(Clone)]
pub struct Keychain(Store);

#[derive(Clone)]
enum Store {
    System,
    Off,
    Memory(Arc<Mutex<HashMap<String, String>>>),
}

/// This machine has no keychain, or it is locked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no keychain is available ({0})")]
pub struct NoKeychain(String);

impl Keychain {
    /// The user's own keychain, unless `CROWFOOT_KEYCHAIN` is `off`. It is opened on first use.
    pub fn system() -> Self {
        let is_off = std::env::var_os("CROWFOOT_KEYCHAIN").is_some_and(|setting| setting == "off");
        Self(if is_off { Store::Off } else { Store::System })
    }

    /// An empty keychain that lasts as long as its clones.
    pub fn in_memory() -> Self {
        Self(Store::Memory(Arc::default()))
    }

    pub fn get(&self, account: &str) -> Result<Option<String>, NoKeychain> {
        if let Store::Memory(secrets) = &self.0 {
            return Ok(secrets.lock().get(account).cloned());
        }
        match self.entry(account)?.get_password() {
            Err(keyring::Error::NoEntry) => Ok(None),
            found => Ok(Some(found?)),
        }
    }

    pub fn set(&self, account: &str, secret: &str) -> Result<(), NoKeychain> {
        if let Store::Memory(secrets) = &self.0 {
            secrets.lock().insert(account.to_owned(), secret.to_owned());
            return Ok(());
        }
        Ok(self.entry(account)?.set_password(secret)?)
    }

    fn entry(&self, account: &str) -> Result<Entry, NoKeychain> {
        match self.0 {
            Store::System => Ok(Entry::new(SERVICE, account)?),
            _ => Err(NoKeychain("CROWFOOT_KEYCHAIN is off".to_owned())),
        }
    }
}

impl From<keyring::Error> for NoKeychain {
    fn from(error: keyring::Error) -> Self {
        Self(match error {
            keyring::Error::NoDefaultStore => "none is running".to_owned(),
            other => other.to_string(),
        })
    }
}
