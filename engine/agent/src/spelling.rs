//! Paths as text. A byte that is not UTF-8 is spelled as U+10FF00 plus that byte, so every name has a spelling.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

const BASE: u32 = 0x10_ff00;

fn spelled_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(BASE)?).ok().filter(|byte| !byte.is_ascii())
}

pub fn to_path(text: &str) -> PathBuf {
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match spelled_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    OsString::from_vec(bytes).into()
}

pub fn from_path(path: &Path) -> String {
    let spell = |byte: &u8| char::from_u32(BASE + u32::from(*byte));
    let mut text = String::with_capacity(path.as_os_str().len());
    for chunk in path.as_os_str().as_bytes().utf8_chunks() {
        for character in chunk.valid().chars() {
            match spelled_byte(character) {
                // A name that really holds such a character is spelled byte by byte too.
                Some(_) => text.extend(character.encode_utf8(&mut [0; 4]).as_bytes().iter().filter_map(spell)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(spell));
    }
    text
}
