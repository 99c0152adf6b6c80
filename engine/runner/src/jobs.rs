//! `async` tasks. A job is a module that runs on a thread of its own while the play goes on or polls it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use playbox_language::{Error, Map, Result, Value};
use playbox_transport::{Failure, Interrupted};

use crate::events::{Event, JobState};
use crate::module::Call;
use crate::result::TaskResult;
use crate::run::Run;
use crate::task::{Attempt, cancelled};
use crate::workers;

/// The modules whose whole work is one program, which can go on without the controller.
const DETACHABLE: [&str; 2] = ["command", "shell"];

/// A task's `async` and `poll`, in seconds.
pub struct Terms {
    pub limit: u64,
    pub poll: u64,
}

#[derive(Default)]
pub struct Jobs(Mutex<Registry>);

#[derive(Default)]
struct Registry {
    by_id: HashMap<String, Arc<Job>>,
    /// Those that were left to run, cleaned up or not.
    unattended: Vec<Arc<Job>>,
}

pub struct Job {
    id: String,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    is_detached: bool,
    result: Option<TaskResult>,
}

impl Job {
    pub fn note_detached(&self) {
        self.state.lock().is_detached = true;
        self.changed.notify_all();
    }

    /// The result so far, as `async_status` gives it.
    fn status(&self) -> TaskResult {
        let result = self.state.lock().result.clone();
        let is_finished = result.is_some();
        let mut result = result.unwrap_or_default();
        describe(&mut result.data, &self.id, is_finished);
        result
    }

    /// Waits until the job needs the controller no longer.
    fn wait_until_independent(&self) {
        self.changed.wait_while(&mut self.state.lock(), |state| !state.is_detached && state.result.is_none());
    }
}

fn describe(data: &mut Map, id: &str, is_finished: bool) {
    let (text, lines) = (Value::from(""), Value::from(Vec::new()));
    for (key, empty) in [("stdout", &text), ("stderr", &text), ("stdout_lines", &lines), ("stderr_lines", &lines)] {
        data.make_mut().entry(key.into()).or_insert_with(|| empty.clone());
    }
    data.extend([("ansible_job_id", Value::from(id)), ("started", true.into()), ("finished", is_finished.into())]);
    data.insert("results_file", format!("~/.ansible_async/{id}"));
}

impl Jobs {
    pub fn start(&self, attempt: &Attempt, mut call: Call, terms: &Terms) -> Result<TaskResult> {
        match call.machine.connect(attempt.cancel) {
            Err(Failure::Unreachable(message)) => return Ok(TaskResult::unreachable(message)),
            connected => connected.map_err(|failure| Error::new(failure.to_string()))?,
        }
        let id = format!("j{}.{}", fastrand::u64(100_000_000_000..1_000_000_000_000), std::process::id());
        let job = Arc::new(Job { id: id.clone(), state: Mutex::default(), changed: Condvar::new() });
        let is_detached = terms.poll == 0 && DETACHABLE.contains(&call.module.name());
        let parent = if terms.poll == 0 { &attempt.run.cancel } else { attempt.cancel };
        let (cancel, limit, own) = (parent.with_timeout(Duration::from_secs(terms.limit)), terms.limit, job.clone());
        call.is_job = true;
        let running = attempt.run.machines.disturb();
        let work = move || {
            let _running = running;
            let result = call.run(&cancel, is_detached.then(|| own.clone())).unwrap_or_else(|error| {
                let late = || Error::new(format!("async task did not complete within the requested time - {limit}s"));
                TaskResult::failure(if cancel.check() == Err(Interrupted::TimedOut) { late() } else { error })
            });
            own.state.lock().result = Some(result);
            own.changed.notify_all();
        };
        workers::builder().spawn(work).map_err(|error| Error::io("cannot start", "the job", &error))?;
        if terms.poll > 0 {
            return poll(attempt, &job, Duration::from_secs(terms.poll));
        }
        if is_detached {
            job.wait_until_independent();
        }
        let mut registry = self.0.lock();
        registry.by_id.insert(id.clone(), job.clone());
        registry.unattended.push(job);
        let mut result = TaskResult { changed: true, ..TaskResult::default() };
        describe(&mut result.data, &id, false);
        result.data.make_mut().retain(|key, _| !key.to_str().starts_with("std"));
        Ok(result)
    }

    pub fn status(&self, id: &str) -> TaskResult {
        let job = self.0.lock().by_id.get(id).cloned();
        job.map(|job| job.status()).unwrap_or_else(|| {
            let mut result = TaskResult::failure(Error::new("could not find job"));
            describe(&mut result.data, id, true);
            result
        })
    }

    /// Forgets a job, which goes on if it is running.
    pub fn clean_up(&self, id: &str) -> TaskResult {
        if self.0.lock().by_id.remove(id).is_none() {
            return self.status(id);
        }
        TaskResult::with([("ansible_job_id", id.into()), ("erased", format!("~/.ansible_async/{id}").into())])
    }

    /// At the end of a run, waits for the jobs that would be cut off halfway without the controller.
    pub fn let_go(&self, run: &Run) {
        let mut jobs = std::mem::take(&mut self.0.lock().unattended);
        jobs.retain(|job| matches!(*job.state.lock(), State { is_detached: false, result: None }));
        if !jobs.is_empty() {
            run.warn(&format!("waiting for {} async job(s) that cannot go on without playbox", jobs.len()));
        }
        jobs.iter().for_each(|job| job.wait_until_independent());
    }
}

/// Reports on the job at each interval, but returns as soon as it is done.
fn poll(attempt: &Attempt, job: &Job, interval: Duration) -> Result<TaskResult> {
    let report = |state| {
        attempt.run.emit(Event::Job { task: attempt.reference(), host: &attempt.host.name, id: &job.id, state })
    };
    loop {
        let mut state = job.state.lock();
        match Instant::now().checked_add(interval) {
            Some(next) => drop(job.changed.wait_while_until(&mut state, |state| state.result.is_none(), next)),
            None => job.changed.wait_while(&mut state, |state| state.result.is_none()),
        }
        if state.result.is_some() {
            break;
        }
        drop(state);
        report(JobState::Running);
    }
    let result = job.status();
    report(if result.failed || result.unreachable { JobState::Failed } else { JobState::Succeeded });
    if result.failed && attempt.cancel.is_cancelled() { Err(cancelled()) } else { Ok(result) }
}
