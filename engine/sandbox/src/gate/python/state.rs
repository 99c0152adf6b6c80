//! What `files`, `process` and `system` share: how their requests are read, and what they know of the machine.

use std::collections::HashSet;

use jiff::tz::TimeZone;
use playbox_transport::protocol::posix::Operation;
use playbox_transport::protocol::{self, Reply};
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::Stop;
use crate::gate::{Gate, ended};
use crate::python::Message;

/// It lasts for one task.
#[derive(Default)]
pub(in crate::gate) struct MachineState {
    /// Paths at which the task's `PATH` has a program.
    pub(super) on_path: HashSet<String>,
    pub(super) scratch: Option<String>,
    /// Where its temporary files are, with all links resolved.
    pub(super) temporary: Vec<String>,
    /// The paths outside the scratch folder that it has changed, or opened to change.
    pub(super) changed: indexmap::IndexSet<String>,
    /// The arguments that the module has declared `no_log`.
    pub(super) secrets: Vec<String>,
    pub(super) has_selinux: Option<bool>,
    /// With the value of `TZ` that it is for.
    pub(super) zone: Option<(Option<String>, TimeZone)>,
    pub(super) identity: Option<protocol::Identity>,
}

/// Why a call has no answer.
pub(super) enum Fault {
    /// The module sees this one.
    Machine(protocol::Error),
    Stop(Stop),
}

pub(super) type Answered<T = Message> = Result<T, Fault>;

impl From<protocol::Error> for Fault {
    fn from(error: protocol::Error) -> Self {
        Self::Machine(error)
    }
}

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

/// Reads a call as the variant of `R` that the last part of its name names, and has `answer` answer it.
pub(super) fn dispatch<R: DeserializeOwned>(
    call: &str,
    request: &Message,
    answer: impl FnOnce(R) -> Answered,
) -> Result<Message, Stop> {
    let verb = call.rsplit('.').next().unwrap_or_default();
    match answer(Message::of(json!({ verb: request.head })).fields()?) {
        Ok(message) => Ok(message),
        // The module could not tell this from a file system's own trouble, and might go on.
        Err(Fault::Machine(error)) if error.is_stale() => Err(Stop::Machine(error.message)),
        Err(Fault::Machine(error)) => Ok(Message::failed(error)),
        Err(Fault::Stop(stop)) => Err(stop),
    }
}

pub(super) fn misfit() -> Fault {
    Stop::Unreachable("The host gave an answer that does not fit the request".into()).into()
}

impl Gate {
    pub(super) fn posix(&self, call: &'static str, operation: Operation) -> Answered<Reply> {
        Ok(self.machine.posix(operation).map_err(ended(call))??)
    }

    /// For an operation whose reply needs no more than passing on.
    pub(super) fn pass_on(&self, call: &'static str, operation: Operation) -> Answered {
        Ok(match self.posix(call, operation)? {
            Reply::Done => Message::default(),
            Reply::Bytes(bytes) => Message::default().with(bytes),
            Reply::Number(number) => Message::of(number),
            Reply::Path(path) => Message::of(path),
            Reply::Names(names) => Message::of(names),
            Reply::Paths(names) => Message::of(names),
            Reply::Progress(progress) => {
                let protocol::posix::Progress { child, pid, stdout, stderr, status } = progress;
                let head = json!({ "child": child, "pid": pid, "stdout": stdout.len(), "status": status });
                Message::of(head).with([stdout, stderr].concat())
            }
            _ => return Err(misfit()),
        })
    }
}
