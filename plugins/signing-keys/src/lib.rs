//! `apt_key` and `rpm_key`: the OpenPGP keys that package managers trust.

mod apt;
mod openpgp;
mod rpm;

use playbox_sdk::http::{self, Request};
use playbox_sdk::{Failure, Result, fail, files};

use crate::openpgp::Key;

playbox_sdk::modules! { apt_key => apt::apt_key, rpm_key => rpm::rpm_key }

/// The keys at a URL, or in a file on the machine.
fn load(parameter: &str, location: &str, verify: bool) -> Result<Vec<Key>> {
    let path = location.trim_start_matches("file://");
    let bytes = match path.contains("://") {
        true => http::get(parameter, location, verify, Request::fetch)?,
        false => files::read(path)?.ok_or_else(|| Failure::of(parameter, format!("Not a valid key {path}")))?,
    };
    require_keys(parameter, &bytes)
}

fn require_keys(parameter: &str, bytes: &[u8]) -> Result<Vec<Key>> {
    match openpgp::parse(bytes) {
        Some(keys) if !keys.is_empty() => Ok(keys),
        _ => fail!(parameter: parameter, "Not a public key: `{parameter}` does not give an OpenPGP key"),
    }
}

/// A key's ID or fingerprint as bare capital digits, if `text` is one.
fn identifier(text: &str) -> Option<String> {
    let digits = text.trim().to_ascii_uppercase().trim_start_matches("0X").replace(' ', "");
    (digits.len() >= 8 && digits.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(digits)
}
