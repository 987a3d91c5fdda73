//! The bearer token. The keychain holds it; the data folder holds only its hash, which is read for every
//! request so that a new token cuts off the old one in every process.

use std::path::{Path, PathBuf};

use crowfoot_db::Keychain;
use crowfoot_workspace::Refusal;
use subtle::ConstantTimeEq;

use crate::{secret, settings};

const HASH_FILE: &str = "agents-token.sha256";

pub enum Token {
    InKeychain(String),
    /// There is no keychain, so it cannot be shown again.
    ShownOnce(String),
    /// Only its hash is left.
    Hidden,
}

impl Token {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::InKeychain(text) | Self::ShownOnce(text) => Some(text),
            Self::Hidden => None,
        }
    }
}

#[derive(Clone)]
pub struct Tokens {
    hash_file: PathBuf,
    keychain: Keychain,
}

impl Tokens {
    pub fn new(data_folder: &Path, keychain: Keychain) -> Self {
        Self { hash_file: data_folder.join(HASH_FILE), keychain }
    }

    pub fn exists(&self) -> bool {
        self.hash_file.exists()
    }

    /// Makes a token if there is none.
    pub fn reveal(&self) -> Result<Token, Refusal> {
        if !self.exists() {
            return self.regenerate();
        }
        let kept = self.keychain.get(&self.account()).ok().flatten();
        Ok(kept.filter(|token| self.accepts(token)).map_or(Token::Hidden, Token::InKeychain))
    }

    pub fn regenerate(&self) -> Result<Token, Refusal> {
        let token = secret::random().map_err(|cause| Refusal::new(cause.to_string()))?;
        settings::store(&self.hash_file, &secret::digest(&token))?;
        Ok(match self.keychain.set(&self.account(), &token) {
            Ok(()) => Token::InKeychain(token),
            Err(_) => Token::ShownOnce(token),
        })
    }

    pub(crate) fn accepts(&self, offered: &str) -> bool {
        std::fs::read_to_string(&self.hash_file).is_ok_and(|hash| has_hash(offered, hash.trim()))
    }

    fn account(&self) -> String {
        format!("MCP token of {}", self.hash_file.display())
    }
}

pub(crate) fn has_hash(offered: &str, hash: &str) -> bool {
    secret::digest(offered).as_bytes().ct_eq(hash.as_bytes()).into()
}
