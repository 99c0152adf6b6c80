//! The machine as collectors see it, with their reads batched into a few round trips.
//!
//! A collector reads as if every file were at hand. What is not yet known is noted and reads as
//! missing, and that attempt is thrown away. Once everything noted by every collector has been
//! fetched in one call, the collector runs again.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use playbox_sdk::clock::LocalTime;
use playbox_sdk::files::{Entry, Query, Usage};
use playbox_sdk::process::{self, Command};
use playbox_sdk::system::{self, Identity, Network};
use playbox_sdk::{Map, Value, spelling};

/// What one collector found.
#[derive(Default)]
pub struct Facts {
    pub values: Vec<(String, Value)>,
    pub warnings: Vec<String>,
}

impl Facts {
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.values.push((format!("ansible_{name}"), value.into()));
    }
}

/// An object of the fields that have a value.
pub fn object<const COUNT: usize>(fields: [(&str, Value); COUNT]) -> Map {
    let mut object = Map::new();
    for (name, value) in fields {
        put(&mut object, name, value);
    }
    object
}

/// Adds a field, if it has a value.
#[inline(never)]
pub fn put(object: &mut Map, name: &str, value: Value) {
    if !value.is_null() {
        object.insert(name.to_owned(), value);
    }
}

/// The value of `key` in lines such as `key: value` or `key="value"`.
pub fn field<'a>(text: &'a str, key: &str, separator: char) -> Option<&'a str> {
    let value = text.lines().find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix(separator))?;
    Some(value.trim().trim_matches(['"', '\'']))
}

/// Answers of one kind, and the questions that are still open.
#[derive(Default)]
struct Answers {
    known: BTreeMap<String, Option<String>>,
    open: RefCell<Vec<String>>,
}

impl Answers {
    fn take_open(&mut self) -> Vec<String> {
        let mut open = self.open.take();
        // The machine finds a folder once for all the names in it that come in a row.
        open.sort_by(|left, right| left.rsplit_once('/').cmp(&right.rsplit_once('/')));
        open.into_iter().filter(|question| self.known.insert(question.clone(), None).is_none()).collect()
    }
}

pub struct Host {
    pub fact_path: String,
    pub interpreter: Option<String>,
    timeout_seconds: u64,
    texts: Answers,
    targets: Answers,
    outputs: Answers,
    waiting: Cell<bool>,
    measured: Answers,
    usages: BTreeMap<String, Usage>,
    overview: Option<(Identity, LocalTime)>,
    wants_network: Cell<bool>,
    network: Option<Option<Network>>,
}

impl Host {
    pub fn new(fact_path: String, interpreter: Option<String>, timeout_seconds: i64) -> Self {
        Self {
            fact_path,
            interpreter,
            timeout_seconds: timeout_seconds.max(1).unsigned_abs(),
            texts: Answers::default(),
            targets: Answers::default(),
            outputs: Answers::default(),
            waiting: Cell::new(false),
            measured: Answers::default(),
            usages: BTreeMap::new(),
            overview: None,
            wants_network: Cell::new(false),
            network: None,
        }
    }

    /// Runs a collector, and tells whether all that it read was known.
    pub fn attempt(&self, collect: impl FnOnce(&Self)) -> bool {
        collect(self);
        !self.waiting.take()
    }

    /// Whether this attempt will be thrown away. A collector asks before it makes a call of its own.
    pub fn is_waiting(&self) -> bool {
        self.waiting.get()
    }

    fn ask<'a>(&self, answers: &'a Answers, question: &str) -> Option<&'a str> {
        let answer = answers.known.get(question);
        if answer.is_none() {
            self.waiting.set(true);
            answers.open.borrow_mut().push(question.to_owned());
        }
        answer?.as_deref()
    }

    /// A readable file's text, trimmed, unless that leaves nothing.
    pub fn text(&self, path: &str) -> Option<&str> {
        self.ask(&self.texts, path).map(str::trim).filter(|text| !text.is_empty())
    }

    pub fn text_or_empty(&self, path: &str) -> &str {
        self.text(path).unwrap_or_default()
    }

    pub fn number(&self, path: &str) -> Option<i64> {
        self.text(path)?.parse().ok()
    }

    /// Where a path leads, with every link resolved.
    pub fn target(&self, path: &str) -> Option<&str> {
        self.ask(&self.targets, path)
    }

    pub fn exists(&self, path: &str) -> bool {
        self.target(path).is_some()
    }

    /// Where a system program is installed.
    pub fn program(&self, name: &str) -> Option<String> {
        let folders = ["/usr/bin", "/usr/sbin", "/bin", "/sbin", "/usr/local/bin"];
        folders.into_iter().map(|folder| format!("{folder}/{name}")).find(|path| self.exists(path))
    }

    /// What a program printed, if it succeeded. None is started on a guess: all that was read
    /// before it must be known.
    pub fn output(&self, program: &str, arguments: &[&str]) -> Option<&str> {
        self.outputs(program, &[arguments]).pop()?
    }

    /// The same for several runs of it, which share a round trip.
    pub fn outputs(&self, program: &str, runs: &[&[&str]]) -> Vec<Option<&str>> {
        let is_sure = !self.is_waiting();
        let ask = |arguments: &[&str]| self.ask(&self.outputs, &[&[program], arguments].concat().join("\0"));
        runs.iter().map(|arguments| if is_sure { ask(arguments) } else { None }).collect()
    }

    pub fn identity(&self) -> Option<&Identity> {
        self.overview().map(|(identity, _)| identity)
    }

    pub fn time(&self) -> Option<&LocalTime> {
        self.overview().map(|(_, time)| time)
    }

    fn overview(&self) -> Option<&(Identity, LocalTime)> {
        self.waiting.set(self.is_waiting() || self.overview.is_none());
        self.overview.as_ref()
    }

    pub fn network(&self) -> Option<&Network> {
        self.wants_network.set(self.network.is_none());
        self.waiting.set(self.is_waiting() || self.network.is_none());
        self.network.as_ref()?.as_ref()
    }

    /// The size of the file system at `path`.
    pub fn usage(&self, path: &str) -> Option<Usage> {
        self.ask(&self.measured, path);
        self.usages.get(path).copied()
    }

    /// Answers every open question.
    pub fn fetch(&mut self) {
        let (texts, targets, measured) = (self.texts.take_open(), self.targets.take_open(), self.measured.take_open());
        let queries = texts.iter().map(|path| Query::new(path).follow(true).content());
        let queries: Vec<Query> = queries.chain(targets.iter().map(|path| Query::new(path).follow(true))).collect();
        let wants_network = self.wants_network.take();
        if !queries.is_empty() || !measured.is_empty() || wants_network || self.overview.is_none() {
            let found = system::survey(&queries, &measured, wants_network);
            self.overview = Some((found.identity, found.time));
            if wants_network {
                self.network = Some(found.network);
            }
            self.usages
                .extend(measured.into_iter().zip(found.usages).filter_map(|(path, usage)| Some((path, usage.ok()?))));
            let mut entries = found.entries.into_iter().map(|entry| entry.ok().flatten());
            for (path, entry) in texts.into_iter().zip(&mut entries) {
                let content = entry.and_then(|entry| entry.content);
                self.texts.known.insert(path, content.map(spelling::into_text));
            }
            for (path, entry) in targets.into_iter().zip(entries) {
                self.targets.known.insert(path, entry.map(|entry| entry.path));
            }
        }

        let lines = self.outputs.take_open();
        if !lines.is_empty() {
            let command = |line: &String| Command {
                arguments: line.split('\0').map(str::to_owned).collect(),
                timeout: Some(self.timeout_seconds.saturating_mul(1000)),
                ..Command::observing("").untranslated()
            };
            let outputs = process::run(&lines.iter().map(command).collect::<Vec<_>>());
            for (line, output) in lines.into_iter().zip(outputs) {
                let output = output.ok().filter(process::Output::succeeded);
                // Python 2 prints its version as an error.
                let said = output.map(|output| if output.stdout.is_empty() { output.stderr } else { output.stdout });
                self.outputs.known.insert(line, said.map(spelling::into_text));
            }
        }
    }
}

/// What a folder holds, `depth` levels deep. This is a round trip of its own.
pub fn list(folder: &str, follow: bool, depth: u32) -> Vec<Entry> {
    Query::new(folder).follow(follow).walk(Some(depth)).map(|listing| listing.entries).unwrap_or_default()
}
