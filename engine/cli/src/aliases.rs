//! Called through a link with the name of one of Ansible's commands, playbox stands in for that command.

use std::ffi::OsString;
use std::path::Path;

use playbox::value::Error;
use playbox::{ANSIBLE_VERSION, Failure, Result};

pub const ALIASES: [(&str, &str); 8] = [
    ("ansible", "adhoc"),
    ("ansible-config", "config"),
    ("ansible-doc", "doc"),
    ("ansible-galaxy", "galaxy"),
    ("ansible-inventory", "inventory"),
    ("ansible-playbook", "run"),
    ("ansible-pull", "pull"),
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
    let has = |flag: &str| words.iter().take_while(|word| *word != "--").any(|word| word == flag);
    if has("--version") {
        let ([major, minor, revision], own) = (ANSIBLE_VERSION, env!("CARGO_PKG_VERSION"));
        return Ok(Request::Version(format!("{alias} [core {major}.{minor}.{revision}]\n  playbox version = {own}")));
    }
    let rest = &words[1..];
    let translated = match *command {
        "galaxy" => galaxy(rest)?,
        "config" => config(rest)?,
        "run" if has("--syntax-check") => joined(&["run", "--like-ansible"], rest),
        _ => joined(&[command], rest),
    };
    Ok(Request::Command(joined(&["playbox"], &translated)))
}

fn joined(first: &[&str], rest: &[OsString]) -> Vec<OsString> {
    first.iter().map(OsString::from).chain(rest.iter().cloned()).collect()
}

/// Ansible takes `-v` anywhere, and these commands have nothing more to show.
fn without_verbosity(words: &[OsString]) -> Vec<OsString> {
    let is_verbosity = |word: &&OsString| {
        let letters = word.to_str().and_then(|word| word.strip_prefix("-v"));
        *word == "--verbose" || letters.is_some_and(|letters| letters.chars().all(|letter| letter == 'v'))
    };
    words.iter().filter(|word| !is_verbosity(word)).cloned().collect()
}

/// Turns `[role|collection] ACTION ...` into a command of `playbox install` or `playbox galaxy`.
fn galaxy(words: &[OsString]) -> Result<Vec<OsString>> {
    let words = without_verbosity(words);
    let kind = words.first().and_then(|word| word.to_str()).filter(|word| matches!(*word, "role" | "collection"));
    let rest = &words[usize::from(kind.is_some())..];
    match (kind, rest.first().map(|action| action.to_string_lossy()).as_deref()) {
        (None, Some("install")) => Ok(words.clone()),
        (Some(kind), Some("install")) => Ok(joined(&["install", "--type", kind], &rest[1..])),
        (None, Some("list" | "init")) => Ok(joined(&["galaxy", "role"], rest)),
        (_, None | Some("list" | "init" | "-h" | "--help")) | (Some("collection"), Some("build")) => {
            Ok(joined(&["galaxy"], &words))
        }
        (_, Some(action)) => Err(lacking("ansible-galaxy", action, "`install`, `list`, `init` and `collection build`")),
    }
}

fn config(words: &[OsString]) -> Result<Vec<OsString>> {
    let words = without_verbosity(words);
    match words.first().and_then(|action| action.to_str()) {
        Some(action @ ("init" | "validate")) => Err(lacking("ansible-config", action, "`dump`, `list` and `view`")),
        _ => Ok(joined(&["config"], &words)),
    }
}

fn lacking(command: &str, action: &str, others: &str) -> Failure {
    let error = Error::new(format!("playbox has no counterpart of `{command} {action}`"));
    Failure::options(error.with_hint(format!("it has {others}")))
}
