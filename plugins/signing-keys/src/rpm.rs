//! `rpm_key`.

use playbox_sdk::files::{self, Attributes, Change, Content, Write};
use playbox_sdk::process::Command;
use playbox_sdk::{Result, Task, fail, path};

use crate::arguments::{RpmKey, RpmKeyState as State};
use crate::openpgp::{self, Key};
use crate::{identifier, load};

pub fn rpm_key(task: &mut Task, arguments: RpmKey) -> Result {
    let named = identifier(&arguments.key);
    let keys = if named.is_some() { Vec::new() } else { load("key", &arguments.key, arguments.validate_certs)? };
    let installed = installed()?;
    let is_meant = |known: &Key| match &named {
        Some(identifier) => known.is_named(identifier),
        None => keys.iter().any(|key| key.fingerprint() == known.fingerprint()),
    };
    let found: Vec<_> = installed.iter().filter(|(_, known)| is_meant(known)).collect();
    if arguments.state == State::Absent {
        let erase = Command::changing("rpm").arguments(["--erase", "--allmatches"]);
        return match found.as_slice() {
            [] => Ok(()),
            _ => task.run(&erase.operands(found.iter().map(|(package, _)| package))).map(drop),
        };
    }
    if named.is_some() && found.is_empty() {
        fail!(parameter: "key", "When importing a key, a valid file must be given");
    }
    check_fingerprint(arguments.fingerprint.as_deref().unwrap_or_default(), &keys)?;
    let is_missing = |key: &&Key| !found.iter().any(|(_, known)| known.fingerprint() == key.fingerprint());
    let missing: Vec<u8> = keys.iter().filter(is_missing).flat_map(|key| openpgp::armor(&key.bytes)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    // Rpm gets the very bytes that were checked.
    let file = path::join(&files::scratch()?, "keys");
    files::apply(&[Change::Write(Write::new(&file, Content::Bytes(missing), Attributes::NONE))])?;
    task.run(&Command::changing("rpm").arguments(["--import", &file])).map(drop)
}

/// Each key that rpm trusts, with the name of the package that stands for it.
fn installed() -> Result<Vec<(String, Key)>> {
    let format = "\u{1e}%{NAME}-%{VERSION}-%{RELEASE}\n%{DESCRIPTION}\n";
    let listing = Command::observing("rpm").arguments(["-qa", "--qf", format, "gpg-pubkey"]).text()?;
    let records = listing.split('\u{1e}').filter_map(|record| record.split_once('\n'));
    let key = |armored: &str| openpgp::parse(armored.as_bytes())?.into_iter().next();
    Ok(records.filter_map(|(package, armored)| Some((package.to_owned(), key(armored)?))).collect())
}

fn check_fingerprint(given: &[String], keys: &[Key]) -> Result {
    let given: Vec<&String> = given.iter().filter(|fingerprint| !fingerprint.is_empty()).collect();
    let found: Vec<&str> = keys.iter().flat_map(|key| &key.fingerprints).map(String::as_str).collect();
    let matches = |given: &&String| identifier(given).is_some_and(|given| found.contains(&given.as_str()));
    if given.is_empty() || keys.is_empty() || given.iter().any(matches) {
        return Ok(());
    }
    fail!(parameter: "fingerprint", "The specified fingerprint does not match any key fingerprints in {}", found.join(", "))
}
