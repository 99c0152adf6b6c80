//! `async` tasks. A job has a file on its host, where any run's `async_status` finds its result.
//!
//! A module whose whole work is one program hands that to the host. Any other needs the controller between its
//! steps, so it is *carried*: it runs on a thread of its own, which the run waits for before it ends.

mod record;

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use playbox_transport::wait::Deadline;
use playbox_transport::{Cancel, Handover, Interrupted, JOB_TIMED_OUT, JobReport};
use playbox_value::{Error, Map, Result, Value};

use self::record::{Record, Trouble, require, settle};
use crate::attempt::Attempt;
use crate::events::{Event, JobState};
use crate::keyword::Keyword;
use crate::module::Call;
use crate::result::TaskResult;
use crate::run::{Jobs, Run, cancelled};
use crate::{connection, workers};

/// A task's `async` and `poll`, in seconds.
pub struct Terms {
    pub limit: u64,
    pub poll: u64,
}

/// Where a job's result will come from.
enum Progress {
    Ended(Box<TaskResult>),
    OnHost,
    Carried(mpsc::Receiver<TaskResult>),
}

impl Jobs {
    pub fn start(&self, attempt: &Attempt, call: Call, terms: &Terms) -> Result<TaskResult> {
        let run = || {
            let id = format!("j{}.{}", fastrand::u64(100_000_000_000..1_000_000_000_000), std::process::id());
            let (record, limit) =
                (Record::locate(attempt, call.machine.clone(), id)?, Duration::from_secs(terms.limit));
            // A host's job keeps its output to itself until it ends.
            let is_watched = terms.poll > 0 && call.streams();
            let progress = match call.module.spec().detaches && !is_watched {
                true => self.hand_over(attempt, call, &record, limit)?,
                false => self.carry(attempt, call, &record, limit)?,
            };
            if terms.poll > 0 {
                return self.poll(attempt, &record, progress, terms);
            }
            Ok(TaskResult { changed: true, data: record.marks(false), ..TaskResult::default() })
        };
        settle(run())
    }

    /// Runs the module up to its program, and has the host run that.
    fn hand_over(
        &self,
        attempt: &Attempt,
        mut call: Call,
        record: &Record,
        limit: Duration,
    ) -> Result<Progress, Trouble> {
        let handover = Arc::new(Handover::default());
        call.machine = record.file.machine.handing_over(&handover);
        let mut result = call.run(attempt.cancel).unwrap_or_else(TaskResult::failure);
        if handover.has_program() && !result.failed && !result.unreachable {
            let known = Map::from([("cmd", Value::from(result.data.get("cmd")))]);
            let strips = result.data.get("stdout").and_then(Value::as_str) == Some("");
            let running = attempt.run.machines.disturb();
            let form = (Value::from(known).to_json().to_string(), strips);
            let JobReport::Unstarted(error) = require(record.file.start(&handover, form, limit, attempt.cancel))?
            else {
                self.on_hosts.lock().insert(record.id.clone(), running);
                return Ok(Progress::OnHost);
            };
            call.machine = record.file.machine.handing_over(&Arc::new(Handover::refusing(error)));
            result = call.run(attempt.cancel).unwrap_or_else(TaskResult::failure);
        }
        if let Some(error) = result.error.as_ref().filter(|_| result.unreachable) {
            return Err(Trouble::Unreachable(error.message.clone()));
        }
        record.store(&result, attempt.cancel)?;
        Ok(Progress::Ended(Box::new(result)))
    }

    /// Neither an interrupt nor the task's `timeout` ends it, only its own limit.
    fn carry(&self, attempt: &Attempt, mut call: Call, record: &Record, limit: Duration) -> Result<Progress, Trouble> {
        let claim = require(record.file.claim(attempt.cancel))?;
        let (run, record, (sender, receiver)) = (attempt.run.clone(), record.clone(), mpsc::channel());
        let (running, cancel) = (run.machines.disturb(), Cancel::new().with_timeout(limit));
        call.machine = call.machine.detached();
        let work = move || {
            let result = call.run(&cancel).unwrap_or_else(|error| {
                let is_late = cancel.check() == Err(Interrupted::TimedOut);
                TaskResult::failure(if is_late { Error::new(JOB_TIMED_OUT) } else { error })
            });
            let stored = match &result.error {
                Some(error) if result.unreachable => Err(Trouble::Unreachable(error.message.clone())),
                _ => record.store(&result, &Cancel::new()),
            };
            if let Err(trouble) = stored {
                run.warn(&format!("the async job {} has left no result on its host: {trouble}", record.id));
            }
            drop((claim, running));
            let _ = sender.send(result);
        };
        let thread = workers::builder().spawn(work).map_err(|error| Error::io("cannot start", "the job", &error))?;
        let mut carried = self.carried.lock();
        carried.retain(|thread| !thread.is_finished());
        carried.push(thread);
        Ok(Progress::Carried(receiver))
    }

    /// Reports on the job at each interval, but returns as soon as it is done.
    fn poll(
        &self,
        attempt: &Attempt,
        record: &Record,
        progress: Progress,
        terms: &Terms,
    ) -> Result<TaskResult, Trouble> {
        let (run, task, host, id) = (attempt.run, attempt.reference(), &attempt.host.name, &record.id);
        let no_log = attempt.task.keywords.no_log.flag(&attempt.variables.scope());
        let no_log = no_log.map_or(true, |flag| flag.unwrap_or(run.settings.no_log));
        let report = |state, result| {
            let result = TaskResult { no_log, ..record.describe(result) };
            result.report(run, task, host, None, |result| run.emit(Event::Job { task, host, id, state, result }));
        };
        let (interval, limit) = (Duration::from_secs(terms.poll), Deadline::after(Duration::from_secs(terms.limit)));
        let mut result = loop {
            let outcome = match &progress {
                Progress::Ended(result) => Ok(Some((**result).clone())),
                Progress::Carried(receiver) => receive(receiver, interval, attempt.cancel),
                // The job does not depend on the agent, and may itself be what has taken the network down.
                Progress::OnHost => match self.look(record, interval, attempt.cancel) {
                    Err(Trouble::Unreachable(_)) if !limit.passed() => {
                        attempt.run.wait(limit.within(interval), attempt.cancel)?;
                        Ok(None)
                    }
                    Err(Trouble::Unreachable(_)) => self.look(record, Duration::ZERO, attempt.cancel),
                    outcome => outcome,
                },
            };
            match outcome.inspect_err(|_| report(JobState::Failed, None))? {
                Some(result) => break result,
                None => report(JobState::Running, None),
            }
        };
        if result.error.as_ref().is_some_and(|error| error.message == JOB_TIMED_OUT) {
            let message = format!("async task did not complete within the requested time - {}s", terms.limit);
            result = TaskResult::failure(Error::new(message));
        } else if !result.unreachable {
            // Its result is in hand, so a file that cannot be removed is no reason to fail.
            let _ = record.erase(attempt.cancel);
        }
        report(
            if result.failed || result.unreachable { JobState::Failed } else { JobState::Succeeded },
            Some(result.clone()),
        );
        Ok(record.describe(Some(result)))
    }

    fn look(&self, record: &Record, patience: Duration, cancel: &Cancel) -> Result<Option<TaskResult>, Trouble> {
        let result = record.read(patience, cancel)?;
        // Every job that a keeper has ended has its `cmd`, and one that is looked for in the wrong place has not.
        if result.as_ref().is_some_and(|result| result.data.contains_key("cmd")) {
            self.on_hosts.lock().remove(&record.id);
        }
        Ok(result)
    }

    /// `async_status`. With `erases`, it is `mode: cleanup`.
    pub fn status(&self, attempt: &Attempt, id: String, erases: bool) -> Result<TaskResult> {
        let run = || {
            let record = Record::locate(attempt, connection::machine(attempt.variables)?, id)?;
            match erases {
                true => record.erase(attempt.cancel),
                false => Ok(record.describe(self.look(&record, Duration::ZERO, attempt.cancel)?)),
            }
        };
        settle(run())
    }

    /// At the end of a run, waits for the jobs that would be cut off halfway without the controller.
    pub fn let_go(&self, run: &Run) {
        let mut carried = std::mem::take(&mut *self.carried.lock());
        carried.retain(|thread| !thread.is_finished());
        if !carried.is_empty() {
            run.warn(&format!("waiting for {} async job(s) that cannot go on without playbox", carried.len()));
        }
        carried.into_iter().for_each(|thread| drop(thread.join()));
    }
}

fn receive(
    receiver: &mpsc::Receiver<TaskResult>,
    patience: Duration,
    cancel: &Cancel,
) -> Result<Option<TaskResult>, Trouble> {
    let deadline = Deadline::after(patience);
    while !deadline.passed() {
        cancel.check().map_err(|_| cancelled())?;
        match receiver.recv_timeout(deadline.within(cancel.tick())) {
            Ok(result) => return Ok(Some(result)),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Err(Error::new("the job's thread panicked").into()),
        }
    }
    Ok(None)
}
