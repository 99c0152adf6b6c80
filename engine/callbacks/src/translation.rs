//! Turns a run's events into the calls that Ansible would make.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use playbox_runner::events::{Batch, Event, HostResult, JobState, TaskRef};
use playbox_value::{Map, Value};

use crate::call::{Call, PlayRecord, ResultKind, ResultRecord, TaskRecord, new_id};
use crate::invocation::Invocation;
use crate::{results, written};

pub struct Translator {
    invocation: Invocation,
    play: String,
    /// The play's tasks so far, by their numbers.
    tasks: HashMap<u64, Arc<TaskRecord>>,
    /// By host: when it began its task, and the results of the items so far.
    running: HashMap<String, (Timestamp, Vec<Value>)>,
}

impl Translator {
    pub fn new(invocation: Invocation) -> Self {
        Self { invocation, play: String::new(), tasks: HashMap::new(), running: HashMap::new() }
    }

    pub fn calls(&mut self, event: &Event) -> Vec<Call> {
        let call = match event {
            Event::PlaybookStarted(playbook) => {
                let path = playbook.path.clone();
                let plays =
                    playbook.plays.iter().map(|play| play.name.as_ref().unwrap_or(&play.hosts).value.to_string());
                Call::PlaybookStart { file: self.invocation.name_of_playbook(&path), path, plays: plays.collect() }
            }
            Event::Prompting(question) => Call::VarsPrompt((*question).clone()),
            Event::BatchStarted(batch) => Call::PlayStart(Arc::new(self.play(batch))),
            Event::NoHostsMatched => Call::NoHostsMatched,
            Event::NoHostsLeft => Call::NoHostsRemaining,
            Event::TaskStarted { task, .. } => Call::TaskStart(self.task(*task)),
            Event::HostStarted { task, host } => {
                self.running.insert((*host).into(), (Timestamp::now(), Vec::new()));
                Call::HostStart { task: self.task(*task), host: (*host).into() }
            }
            Event::HandlerDue { handler, host } => Call::Notify { handler: self.task(*handler), host: (*host).into() },
            Event::Included { task, target, hosts, item } => Call::Include {
                task: self.task(*task),
                file: (*target).into(),
                hosts: hosts.iter().map(|host| (*host).into()).collect(),
                item: item.cloned(),
            },
            Event::Retrying { result, .. } => Call::Result(ResultKind::Retry, self.record(result, Vec::new())),
            Event::Job { result, state, .. } => {
                let kind = match state {
                    JobState::Running => ResultKind::AsyncPoll,
                    JobState::Succeeded => ResultKind::AsyncOk,
                    JobState::Failed => ResultKind::AsyncFailed,
                };
                Call::Result(kind, self.record(result, Vec::new()))
            }
            Event::ItemFinished(result) | Event::HostFinished(result) | Event::IncludeAsked(result) => {
                return self.finish(result);
            }
            Event::Recap(recap) => Call::Stats(Arc::new((*recap).clone())),
            _ => return Vec::new(),
        };
        vec![call]
    }

    fn play(&mut self, batch: &Batch) -> PlayRecord {
        if batch.index == 0 {
            self.play = new_id();
            self.tasks.clear();
        }
        PlayRecord {
            id: self.play.clone(),
            batch: batch.index,
            name: batch.name.into(),
            patterns: playbox_runner::keyword::one_or_many(batch.patterns).iter().map(Value::to_string).collect(),
            hosts: batch.hosts.iter().map(|host| (*host).into()).collect(),
            path: format!("{}:{}", batch.play.span.path().display(), batch.play.span.line()),
            strategy: batch.strategy.name(),
            check: batch.check_mode,
            variables: batch.variables.map(Map::clone),
        }
    }

    /// A name that is a template can differ each time.
    fn task(&mut self, task: TaskRef) -> Arc<TaskRecord> {
        let known = self.tasks.get(&task.definition.number);
        if let Some(known) = known.filter(|known| known.title == task.name) {
            return known.clone();
        }
        let id = known.map_or_else(new_id, |known| known.id.clone());
        let record = Arc::new(written::task(&self.invocation, task, id));
        self.tasks.insert(task.definition.number, record.clone());
        record
    }

    fn record(&mut self, result: &HostResult, items: Vec<Value>) -> Arc<ResultRecord> {
        Arc::new(ResultRecord {
            task: self.task(result.task),
            host: result.host.into(),
            data: results::data(result, items),
            error: result.error().map(|error| error.message.clone()),
            ignored: result.ignored,
            started: self.running.get(result.host).map_or_else(Timestamp::now, |(started, _)| *started),
        })
    }

    fn finish(&mut self, result: &HostResult) -> Vec<Call> {
        let own = self.running.get_mut(result.host).filter(|_| !result.is_item());
        let items = own.map(|(_, items)| std::mem::take(items)).unwrap_or_default();
        let record = self.record(result, items);
        match (result.is_item(), self.running.get_mut(result.host)) {
            (true, Some((_, items))) => items.push(Map::clone(&record.data).into()),
            _ => drop(self.running.remove(result.host)),
        }
        let diff = result.shows_diffs().then(|| Call::Result(ResultKind::Diff, record.clone()));
        diff.into_iter().chain([Call::Result(results::kind(result), record)]).collect()
    }
}
