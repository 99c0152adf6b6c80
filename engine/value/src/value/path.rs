//! The controller's paths as text, with the bytes that are not UTF-8 spelled.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

pub fn path_text(path: impl AsRef<OsStr>) -> String {
    playbox_spelling::text(path.as_ref().as_bytes()).into_owned()
}

pub fn text_path(text: &str) -> PathBuf {
    OsString::from_vec(playbox_spelling::bytes(text).into_owned()).into()
}
