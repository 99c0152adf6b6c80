//! Vault contents and passwords. Ansible's output shows them wherever a result has them, but by default it
//! shows few results. Outputs that show everything mask them too.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, PoisonError, RwLock};

use playbox_language::template::Secrets as Decrypter;
use playbox_language::{Result, Value, yaml};
use serde_json::Value as Json;

use super::clean::Secrets;

/// A larger vault is a file to be copied, not a value that a command could print.
const LARGEST_VAULT: usize = 1 << 20;

static IS_COLLECTING: AtomicBool = AtomicBool::new(false);
static KNOWN: LazyLock<RwLock<Secrets>> = LazyLock::new(RwLock::default);

pub fn start_collecting() {
    IS_COLLECTING.store(true, Relaxed);
}

/// For a secret from any source, so that both kinds are masked in one pass where they overlap.
pub fn note(secret: &str) {
    if IS_COLLECTING.load(Relaxed) {
        KNOWN.write().unwrap_or_else(PoisonError::into_inner).add(secret);
    }
}

pub fn mask(text: &str) -> String {
    KNOWN.read().unwrap_or_else(PoisonError::into_inner).mask(text).into_owned()
}

pub fn mask_json(value: Json) -> Json {
    match value {
        Json::String(text) => mask(&text).into(),
        Json::Array(items) => items.into_iter().map(mask_json).collect(),
        Json::Object(entries) => entries.into_iter().map(|(key, value)| (key, mask_json(value))).collect(),
        Json::Number(number) if mask(&number.to_string()) != number.to_string() => mask(&number.to_string()).into(),
        other => other,
    }
}

/// Notes what passes through a keyring.
pub struct Watched<T>(pub T);

impl<T: Decrypter> Decrypter for Watched<T> {
    fn decrypt(&self, ciphertext: &str) -> Result<Vec<u8>> {
        let plain = self.0.decrypt(ciphertext)?;
        if IS_COLLECTING.load(Relaxed) && plain.len() <= LARGEST_VAULT {
            let text = String::from_utf8_lossy(&plain);
            match yaml::load(&text) {
                // A string of one line may only look like a file of variables.
                Ok(variables @ Value::Map(_)) => {
                    note_values(&variables);
                    if !text.trim().contains('\n') {
                        note(text.trim());
                    }
                }
                _ => note(&text),
            }
        }
        Ok(plain)
    }
}

fn note_values(value: &Value) {
    match value {
        Value::Map(map) => map.iter().for_each(|(_, value)| note_values(value)),
        Value::List(items) => items.iter().for_each(note_values),
        Value::None | Value::Bool(_) => {}
        _ => note(&value.to_string()),
    }
}
