//! Names and variables as text. Each byte that is not UTF-8 is spelled as U+10FF00 plus that byte.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

const ESCAPES: u32 = 0x10FF00;

fn escape(byte: u8) -> char {
    char::from_u32(ESCAPES + u32::from(byte)).unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// ASCII is never escaped, so that no spelling can hide a `/` or a NUL from the gate.
fn unescape(character: char) -> Option<u8> {
    u32::from(character).checked_sub(ESCAPES).map(|byte| byte as u8).filter(|byte| !byte.is_ascii())
}

/// Spells any name as text, so that [`from_text`] gives the same name back.
pub fn to_text(name: impl AsRef<OsStr>) -> String {
    let bytes = name.as_ref().as_bytes();
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match unescape(character) {
                Some(_) => text.extend(character.encode_utf8(&mut [0; 4]).bytes().map(escape)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().copied().map(escape));
    }
    text
}

pub fn from_text(text: &str) -> OsString {
    if text.is_ascii() {
        return text.into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match unescape(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    OsString::from_vec(bytes)
}

pub fn to_path(text: &str) -> PathBuf {
    from_text(text).into()
}

pub fn from_path(path: &Path) -> String {
    to_text(path)
}
