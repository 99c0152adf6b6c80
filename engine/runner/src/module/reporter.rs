//! Passes on what a module says while it runs, and turns its outcome into a result.

use std::sync::Arc;

use parking_lot::Mutex;
use playbox_context::StreamMask;
use playbox_project::playbook::Task;
use playbox_sandbox::Outcome;
use playbox_template::splitlines;
use playbox_value::{Error, Map, Value};

use crate::attempt::Attempt;
use crate::events::{Diff, Event, TaskRef};
use crate::host::Host;
use crate::result::{Rank, TaskResult};
use crate::run::Run;

#[derive(Clone)]
pub struct Reporter {
    pub run: Arc<Run>,
    pub task: Arc<Task>,
    pub name: String,
    pub host: Arc<Host>,
    pub is_silent: bool,
    pub streams: bool,
    /// For standard output and for standard error.
    pub streamed: Arc<Mutex<[StreamMask; 2]>>,
}

impl Reporter {
    pub fn new(Attempt { run, task, name, host, .. }: &Attempt, is_silent: bool) -> Self {
        let (run, task, name, host) = (Arc::clone(run), Arc::clone(task), (*name).to_owned(), Arc::clone(host));
        Self { run, task, name, host, is_silent, streams: false, streamed: Arc::default() }
    }

    fn reference(&self) -> TaskRef<'_> {
        TaskRef { definition: &self.task, name: &self.name }
    }

    pub fn read(&self, mut outcome: Outcome, wants_diffs: bool) -> TaskResult {
        let run = &self.run;
        outcome.secrets.iter().for_each(|secret| run.secrets().hide(secret));
        if !self.is_silent {
            outcome.warnings.iter().for_each(|warning| run.warn(warning));
            for line in &outcome.log {
                run.emit(Event::Log { task: self.reference(), host: &self.host.name, line });
            }
        }
        let error = outcome.failure.as_ref().map(|failure| {
            Error::new(&failure.message).at(failure.parameter.as_ref().map(|name| self.task.action.span_of(name)))
        });
        let diffs = if wants_diffs { outcome.diffs.iter().map(diff).collect() } else { Vec::new() };
        let (changed, skipped, failed) = (outcome.changed, outcome.skipped, error.is_some());
        let facts = outcome.facts.take();
        let mut data = outcome.into_result();
        for (text, lines) in [("stdout", "stdout_lines"), ("stderr", "stderr_lines")] {
            if let Some(text) = data.get(text).and_then(Value::as_str).filter(|_| !data.contains_key(lines)) {
                data.insert(lines, splitlines(text).into_iter().collect::<Value>());
            }
        }
        data.extend(facts.clone().map(|facts| ("ansible_facts", facts)));
        let result = TaskResult { changed, skipped, failed, data, error, diffs, ..TaskResult::default() };
        facts.into_iter().fold(result, |result, facts| result.assigning(Rank::Fact, facts))
    }
}

fn diff(diff: &Map) -> Diff {
    let text = |key: &str| diff.get(key).and_then(Value::as_str).unwrap_or_default().to_owned();
    match (diff.get("prepared"), diff.get("before")) {
        (Some(Value::Str(prepared)), _) => Diff::Prepared(prepared.to_string()),
        (_, Some(before @ Value::Map(_))) => Diff::State { before: before.clone(), after: diff.get("after").into() },
        _ => Diff::Text {
            before_header: text("before_header"),
            after_header: text("after_header"),
            before: text("before"),
            after: text("after"),
        },
    }
}

impl playbox_sandbox::Observer for Reporter {
    fn progress(&self, status: &str) {
        if !self.is_silent {
            self.run.emit(Event::Progress { task: self.reference(), host: &self.host.name, status });
        }
    }

    fn is_silent(&self) -> bool {
        self.is_silent
    }

    fn wants_output(&self) -> bool {
        self.streams
    }

    fn output(&self, line: &str, is_error: bool) {
        let line = &self.streamed.lock()[usize::from(is_error)].next_line(self.run.secrets(), line);
        self.run.emit(Event::Output { task: self.reference(), host: &self.host.name, line, is_error });
    }

    fn transfer(&self, done: u64, size: Option<u64>) {
        if !self.is_silent {
            self.run.emit(Event::Transfer { task: self.reference(), host: &self.host.name, done, size });
        }
    }
}
