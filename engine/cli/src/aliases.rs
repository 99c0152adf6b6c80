//! Called through a link with the name of one of Ansible's commands, playbox stands in for that command.

use std::ffi::OsString;
use std::path::Path;

use playbox::value::Error;
use playbox::{ANSIBLE_VERSION, Failure, Result};

const ALIASES: [(&str, &str); 5] = [
    ("ansible", "adhoc"),
    ("ansible-galaxy", "install"),
    ("ansible-inventory", "inventory"),
    ("ansible-playbook", "run"),
    ("ansible-vault", "vault"),
];

pub enum Request {
    /// playbox's own command line.
    Command(Vec<OsString>),
    /// The answer to `--version`, whose first line Packer, Vagrant and others parse.
    Version(String),
}

pub fn translate(words: Vec<OsString>) -> Result<Request> {
    let name = words.first().and_then(|program| Path::new(program).file_name()).unwrap_or_default();
    let Some((alias, command)) = ALIASES.iter().find(|(alias, _)| name == *alias) else {
        return Ok(Request::Command(words));
    };
    if words.iter().take_while(|word| *word != "--").any(|word| word == "--version") {
        let ([major, minor, revision], own) = (ANSIBLE_VERSION, env!("CARGO_PKG_VERSION"));
        return Ok(Request::Version(format!("{alias} [core {major}.{minor}.{revision}]\n  playbox version = {own}")));
    }
    let rest = if *command == "install" { galaxy(&words[1..])? } else { words[1..].to_vec() };
    Ok(Request::Command(["playbox", command].map(OsString::from).into_iter().chain(rest).collect()))
}

/// Turns `[role|collection] install ...` into the arguments of `playbox install`.
fn galaxy(words: &[OsString]) -> Result<Vec<OsString>> {
    let is_verbosity = |word: &&OsString| {
        let letters = word.to_str().and_then(|word| word.strip_prefix("-v"));
        *word == "--verbose" || letters.is_some_and(|letters| letters.chars().all(|letter| letter == 'v'))
    };
    let mut words = words.iter().filter(|word| !is_verbosity(word)).cloned().peekable();
    let kind = words.next_if(|word| word == "role" || word == "collection");
    match words.next() {
        Some(action) if action == "install" => {
            Ok(kind.into_iter().flat_map(|kind| ["--type".into(), kind]).chain(words).collect())
        }
        Some(action) if action != "-h" && action != "--help" => Err(Failure::options(
            Error::new(format!("playbox has no counterpart of `ansible-galaxy {}`", action.display()))
                .with_hint("it has `install`, `role install` and `collection install`"),
        )),
        help => Ok(help.into_iter().collect()),
    }
}
