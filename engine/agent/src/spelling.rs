//! Names and variables as text, in the spelling that keeps bytes that are not UTF-8.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

/// Spells any name as text, so that [`from_text`] gives the same name back.
pub fn to_text(name: impl AsRef<OsStr>) -> String {
    playbox_spelling::text(name.as_ref().as_bytes()).into_owned()
}

pub fn from_text(text: &str) -> OsString {
    OsString::from_vec(playbox_spelling::bytes(text).into_owned())
}

pub fn to_path(text: &str) -> PathBuf {
    from_text(text).into()
}

pub fn from_path(path: &Path) -> String {
    to_text(path)
}
