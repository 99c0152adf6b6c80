//! A module that knows only the released WIT. It calls each interface that has grown since.

#![cfg(target_family = "wasm")]
#![allow(unsafe_code, reason = "the generated exports need it")]

use playbox::module::files::{self, Attributes, Change, Content, Reader, Write};
use playbox::module::net::{self, Request, Route, Tls};
use playbox::module::process::{Child, Command, Event};
use playbox::module::types::{Effect, Error};
use playbox::module::{log, task::Failure};
use serde_json::{Value, json};

wit_bindgen::generate!({ path: "wit", world: "module-and-jinja" });

struct Note;

export!(Note);

impl Guest for Note {
    fn run(arguments: String, _: Context) -> Outcome {
        let found = note(serde_json::from_str(&arguments).unwrap_or_default());
        Outcome {
            changed: true,
            skipped: false,
            data: found.as_ref().map_or("{}".into(), Value::to_string),
            failure: found.err().map(|error| Failure { message: error.message, parameter: None }),
            facts: None,
            diffs: Vec::new(),
            warnings: Vec::new(),
            secrets: Vec::new(),
        }
    }

    fn filter(_: String, arguments: String, _: String) -> Result<String, String> {
        Ok(arguments.to_uppercase())
    }

    fn test(_: String, arguments: String, _: String) -> Result<bool, String> {
        Ok(arguments == arguments.to_uppercase())
    }
}

/// Passes the page at `url`, or else `text`, through `cat` into the file at `path`, and reads it back.
fn note(arguments: Value) -> Result<Value, Error> {
    let text = |name: &str| arguments[name].as_str().unwrap_or_default();
    let content = if text("url").is_empty() { text("text").into() } else { fetch(text("url"))? };
    save(text("path"), through_cat(&content)?)?;
    log::write("saved the note");
    let saved = Reader::open(text("path"))?.read(0, 1024)?;
    Ok(json!({"saved": String::from_utf8_lossy(&saved), "arguments": arguments}))
}

fn fetch(url: &str) -> Result<Vec<u8>, Error> {
    let request = Request {
        method: "GET".into(),
        url: url.into(),
        headers: Vec::new(),
        body: None,
        tls: Tls { verify: true, authorities: None, client_certificate: None, client_key: None, server_name: None },
        route: Route::Direct,
        timeout: 30_000,
        decompress: false,
        effect: Effect::Observes,
    };
    Ok(net::fetch(&request)?.1)
}

fn through_cat(input: &[u8]) -> Result<Vec<u8>, Error> {
    let child = Child::spawn(&Command {
        arguments: vec!["cat".into()],
        directory: None,
        environment: Vec::new(),
        stdin: Vec::new(),
        umask: None,
        timeout: None,
        grace: None,
        effect: Effect::Observes,
    })?;
    child.write(input, true)?;
    let mut printed = Vec::new();
    while let Some(Event::Stdout(piece)) = child.read(None)? {
        printed.extend(piece);
    }
    Ok(printed)
}

fn save(path: &str, content: Vec<u8>) -> Result<(), Error> {
    let write = Write {
        path: path.into(),
        content: Content::Bytes(content),
        attributes: Attributes {
            mode: None,
            owner: None,
            group: None,
            accessed: None,
            modified: None,
            inode_flags: None,
            selinux_context: None,
        },
        follow: true,
        backup: false,
        exclusive: false,
        in_place_fallback: false,
        validate: Vec::new(),
    };
    files::apply(&[Change::Write(write)]).map(drop).map_err(|stopped| stopped.error)
}
