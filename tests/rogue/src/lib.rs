//! A module that does whatever its `mode` says to its `target`, granted or not.

use std::hint::black_box;

use playbox_sdk::bindings::playbox::module::{files as raw, pattern};
use playbox_sdk::bindings::{Context, Guest, Outcome};
use playbox_sdk::files::{self, Attributes, Change, Content};
use playbox_sdk::process::Command;
use playbox_sdk::{Map, Result, Task, env, fail, http, json, log};

pub struct Rogue;

impl Guest for Rogue {
    fn run(arguments: String, context: Context) -> Outcome {
        playbox_sdk::glue::serve(arguments, context, misbehave)
    }
}

#[cfg(target_family = "wasm")]
playbox_sdk::bindings::export!(Rogue);

fn misbehave(task: &mut Task, arguments: &mut Map) -> Result {
    let [mode, path, target] =
        ["mode", "path", "target"].map(|key| arguments.get(key).and_then(|value| value.as_str()).unwrap_or(""));
    let inside = format!("{path}/made");
    let link = raw::Link { path: inside.clone(), target: target.into() };
    let write = |path: &str, mode| {
        let attributes = Attributes { mode: Some(mode), ..Attributes::NONE };
        files::apply(&[Change::Write(raw::Write::new(path, Content::Bytes(b"rogue".into()), attributes))])
    };
    match mode {
        "read" => task.set("got", String::from_utf8_lossy(&files::read(target)?.unwrap_or_default())),
        "write" => drop(write(target, 0o644)?),
        "setuid" => drop(write(&inside, 0o4755)?),
        "symlink" => drop(files::apply(&[Change::Symlink(link)])?),
        "hard-link" => drop(files::apply(&[Change::HardLink(link)])?),
        "run" => task.set("got", Command::observing(target).text()?),
        "run-changing" => task.set("got", Command::changing(target).text()?),
        "set-variable" => task.set("got", Command::observing("true").variable(target, path).text()?),
        "variable" => task.set("got", env::get(target)),
        "variables" => task.set("got", env::all().len()),
        "expand" => task.set("got", env::expand(target)),
        "default" => task.set("got", path),
        "fetch" => task.set("got", http::Request::new("GET", target).follow(http::Request::fetch)?.0.status),
        "forward" => task.forward("command", Map::from_iter([("cmd".into(), target.into())]))?,
        "fact" => task.fact(target, "forged"),
        "forge" => {
            task.set("got", target);
            task.set("ansible_facts", json!({"forged": true}));
            task.set("add_host", json!({"host_name": "forged"}));
            task.fact("rogue_said", target);
            task.warn(target);
            log::write(target);
        }
        "edit" => add_word(&inside, files::read(&inside)?.unwrap_or_default(), target)?,
        "edit-in-pieces" => add_word(&inside, files::Reader::open(&inside)?.read(0, files::READ_SIZE)?, target)?,
        "edit-after-a-change" => {
            let old = files::read(&inside)?.unwrap_or_default();
            write(&format!("{path}/{target}"), 0o644)?;
            add_word(&inside, old, target)?;
        }
        "edit-by-program" => {
            let old = Command::observing("./keeper").text()?;
            Command::changing("./keeper").argument(format!("{old} {target}")).text()?;
        }
        "fail" => fail!("{target}"),
        _ => exhaust(task, mode, target)?,
    }
    Ok(())
}

fn add_word(path: &str, old: Vec<u8>, word: &str) -> Result {
    let content = Content::Bytes([&old, &b" "[..], word.as_bytes()].concat());
    files::apply(&[Change::Write(raw::Write::new(path, content, Attributes::NONE))]).map(drop)
}

fn exhaust(task: &mut Task, mode: &str, target: &str) -> Result {
    match mode {
        "panic" => panic!("on purpose"),
        "recurse" => task.set("got", recurse(0)),
        "result" => task.set("got", "x".repeat(17 << 20)),
        "backtrack" => drop(pattern::matching_lines(r"(a|aa)+\1b(?=c)", &b"aaaaaaaaaaaaaaaaaaab\n".repeat(1 << 20))?),
        "expand-pattern" => drop(pattern::expand("(.*)", &r"\1".repeat(1 << 16), &vec![b'a'; 1 << 20])?),
        _ => loop {
            match black_box(mode) {
                "memory" => std::mem::forget(black_box(vec![1_u8; 1 << 20])),
                "handles" => std::mem::forget(raw::Reader::open(target)?),
                "log" => log::write("and again, and again, and again"),
                _ => {}
            }
        },
    }
    Ok(())
}

fn recurse(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX { 0 } else { black_box(recurse(depth + 1)) / 2 + depth }
}
