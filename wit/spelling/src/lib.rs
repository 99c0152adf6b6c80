//! How text carries bytes that are not UTF-8: each is spelled as the character U+10FF00 plus that byte.
//!
//! Bytes become text with [`text`] wherever they enter, and bytes again with [`bytes`] wherever they leave.
//! Any bytes come back as they were, and ordinary UTF-8 is left as it is.

use std::borrow::Cow;

const ESCAPES: u32 = 0x10_FF00;

/// In UTF-8, every escape begins with this byte.
const FIRST_BYTE: u8 = 0xF4;

/// The character that spells `byte`.
pub fn escape(byte: u8) -> char {
    char::from_u32(ESCAPES + u32::from(byte)).unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// The byte that `character` spells, if it spells one.
/// ASCII is never escaped, so that no spelling can hide a `/` or a NUL from the gate.
pub fn unescape(character: char) -> Option<u8> {
    u32::from(character).checked_sub(ESCAPES).map(|byte| byte as u8).filter(|byte| !byte.is_ascii())
}

/// Whether `text` spells any byte.
pub fn has_escapes(text: &str) -> bool {
    text.as_bytes().contains(&FIRST_BYTE) && text.chars().any(|character| unescape(character).is_some())
}

/// Any bytes as text.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) if !has_escapes(text) => text.into(),
        _ => spell(bytes).into(),
    }
}

/// Like [`text`], and does not copy ordinary UTF-8.
pub fn into_text(bytes: Vec<u8>) -> String {
    match String::from_utf8(bytes) {
        Ok(text) if !has_escapes(&text) => text,
        Ok(text) => spell(text.as_bytes()),
        Err(error) => spell(error.as_bytes()),
    }
}

/// The bytes that `text` spells.
pub fn bytes(text: &str) -> Cow<'_, [u8]> {
    if !has_escapes(text) {
        return text.as_bytes().into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match unescape(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes.into()
}

/// Like [`bytes`], and does not copy ordinary text.
pub fn into_bytes(text: String) -> Vec<u8> {
    if has_escapes(&text) { bytes(&text).into_owned() } else { text.into_bytes() }
}

fn spell(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match unescape(character) {
                // It would be taken for an escape, so its own bytes are spelled.
                Some(_) => text.extend(character.encode_utf8(&mut [0; 4]).bytes().map(escape)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().copied().map(escape));
    }
    text
}

/// Spells any name as text, so that [`text_path`] gives the same name back.
#[cfg(unix)]
pub fn path_text(path: impl AsRef<std::ffi::OsStr>) -> String {
    text(std::os::unix::ffi::OsStrExt::as_bytes(path.as_ref())).into_owned()
}

#[cfg(unix)]
pub fn text_path(text: &str) -> std::path::PathBuf {
    <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes(text).into_owned()).into()
}
