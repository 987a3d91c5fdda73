//! Values that cannot be guessed, and digests that cannot be forged.

use std::io;

use sha2::{Digest, Sha256};

pub fn random() -> io::Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).map_err(|cause| io::Error::other(format!("no random numbers: {cause}")))?;
    Ok(hex::encode(bytes))
}

pub fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}
