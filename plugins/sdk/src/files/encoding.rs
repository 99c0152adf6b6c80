//! Editing a file that is in some other character set than UTF-8.

use crate::bindings::playbox::module::charsets;
use crate::{Failure, Result};

const UTF8: &str = "utf-8";

/// A character set, from the parameter `encoding`. By default bytes pass through, even if they are not UTF-8.
#[derive(Debug, Clone, Default)]
pub struct Encoding(Option<String>);

impl Encoding {
    /// The character set `name`, as the file that holds `bytes` uses it.
    pub fn of(name: &str, bytes: &[u8]) -> Self {
        let key: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
        // With the order spelled out, the byte order mark is kept as a character.
        let name = match (key.to_ascii_lowercase().as_str(), bytes) {
            ("utf8" | "utf8sig", _) => return Self(None),
            ("utf16", [0xfe, 0xff, ..]) | ("utf16be", _) => "utf-16be",
            ("utf16", [_, ..]) | ("utf16le", _) => "utf-16le",
            _ => name,
        };
        Self(Some(name.to_owned()))
    }

    pub fn decode(&self, bytes: Vec<u8>) -> Result<Vec<u8>> {
        self.0.as_ref().map(|name| convert(&bytes, name, UTF8)).unwrap_or(Ok(bytes))
    }

    pub fn encode(&self, text: Vec<u8>) -> Result<Vec<u8>> {
        self.0.as_ref().map(|name| convert(&text, UTF8, name)).unwrap_or(Ok(text))
    }
}

fn convert(text: &[u8], source: &str, target: &str) -> Result<Vec<u8>> {
    charsets::convert(text, source, target).map_err(|error| Failure::of("encoding", error.message))
}
