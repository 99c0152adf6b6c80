//! Hands a run's events, one at a time, to the outputs that Ansible doesn't have.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use playbox::events::{Event, HostResult, Observer, Status};

pub trait Report: Send {
    fn hear(&mut self, _event: &Event) {}

    /// Follows `hear`, for a `HostFinished`.
    fn finish(&mut self, _finished: &Finished) {}
}

/// A task on a host, from its start to its result.
pub struct Finished<'a> {
    pub result: &'a HostResult<'a>,
    pub started: Instant,
    pub elapsed: Duration,
    /// Why it failed, or why each of its failed items did.
    pub reasons: Vec<String>,
}

impl Finished<'_> {
    /// Whether it failed or was unreachable, and was neither ignored nor rescued.
    pub fn is_fatal(&self) -> bool {
        has_failed(self.result) && !self.result.ignored && !self.result.rescued
    }
}

pub struct Reports {
    text: Option<Arc<dyn Observer>>,
    state: Mutex<State>,
}

struct State {
    reports: Vec<Box<dyn Report>>,
    /// By host: when its task started, and why items of it have failed.
    running: HashMap<String, (Instant, Vec<String>)>,
}

impl Reports {
    pub fn new(text: Option<Arc<dyn Observer>>, reports: Vec<Box<dyn Report>>) -> Self {
        Self { text, state: Mutex::new(State { reports, running: HashMap::new() }) }
    }
}

impl Observer for Reports {
    fn observe(&self, event: &Event<'_>) {
        self.text.iter().for_each(|text| text.observe(event));
        let State { reports, running } = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        reports.iter_mut().for_each(|report| report.hear(event));
        match event {
            Event::HostStarted { host, .. } => drop(running.insert((*host).into(), (Instant::now(), Vec::new()))),
            Event::ItemFinished(result) if has_failed(result) => {
                running.get_mut(result.host).into_iter().for_each(|(_, reasons)| reasons.push(reason(result)));
            }
            // An include that succeeds has no result.
            Event::Included { hosts, .. } => hosts.iter().for_each(|host| drop(running.remove(*host))),
            Event::HostFinished(result) => {
                let (started, mut reasons) = running.remove(result.host).unwrap_or((Instant::now(), Vec::new()));
                if reasons.is_empty() && has_failed(result) {
                    reasons.push(reason(result));
                }
                let finished = Finished { result, started, elapsed: started.elapsed(), reasons };
                reports.iter_mut().for_each(|report| report.finish(&finished));
            }
            _ => {}
        }
    }
}

fn has_failed(result: &HostResult) -> bool {
    matches!(result.status, Status::Failed | Status::Unreachable)
}

/// The error, and the last thing that a failed program had to say, which is mostly the real reason.
fn reason(result: &HostResult) -> String {
    let field = |key| result.field(key).map(|value| value.to_string()).filter(|text| !text.trim().is_empty());
    let message = result.error().map(|error| error.message.clone()).or_else(|| field("msg"));
    let mut reason = result.item().map(|item| format!("(item={item}) ")).unwrap_or_default();
    reason.push_str(message.as_deref().unwrap_or("the task failed").trim());
    if let Some(line) = field("stderr").as_deref().and_then(|errors| errors.trim().lines().last())
        && !reason.contains(line)
    {
        reason = format!("{}: {line}", reason.trim_end_matches('.'));
    }
    reason
}

pub fn status_name(status: Status) -> &'static str {
    match status {
        Status::Ok => "ok",
        Status::Changed => "changed",
        Status::Skipped => "skipped",
        Status::Failed => "failed",
        Status::Unreachable => "unreachable",
    }
}
