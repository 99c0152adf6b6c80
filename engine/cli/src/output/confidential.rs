//! Keeps what vaults hold out of the output, and masks secrets in structured outputs.

use playbox_language::template::Secrets as Decrypter;
use playbox_language::{Result, Value, yaml};
use serde_json::Value as Json;

use super::clean::hide;
pub use super::clean::mask;

/// A larger vault is a file to be copied, not a value that a command could print.
const LARGEST_VAULT: usize = 1 << 20;

pub fn mask_json(value: Json) -> Json {
    match value {
        Json::String(text) => mask(&text).into(),
        Json::Array(items) => items.into_iter().map(mask_json).collect(),
        Json::Object(entries) => entries.into_iter().map(|(key, value)| (key, mask_json(value))).collect(),
        Json::Number(number) if mask(&number.to_string()) != number.to_string() => mask(&number.to_string()).into(),
        other => other,
    }
}

/// Masks what passes through a keyring.
pub struct Watched<T>(pub T);

impl<T: Decrypter> Decrypter for Watched<T> {
    fn decrypt(&self, ciphertext: &str) -> Result<Vec<u8>> {
        let plain = self.0.decrypt(ciphertext)?;
        if plain.len() <= LARGEST_VAULT {
            let text = String::from_utf8_lossy(&plain);
            match yaml::load(&text) {
                // A string of one line may only look like a file of variables.
                Ok(variables @ Value::Map(_)) => {
                    note_values(&variables);
                    if !text.trim().contains('\n') {
                        hide(text.trim());
                    }
                }
                _ => hide(&text),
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
        _ => hide(&value.to_string()),
    }
}
