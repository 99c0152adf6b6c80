//! The gate: answers a module's calls, after checking each against its grant and against check mode.
//!
//! Each capability has a file, with its checks and its implementation. Paths are checked by the
//! machine's agent, since only it can see where links lead; the gate gives it the task's scopes.

mod archives;
mod charsets;
mod connection;
mod convert;
mod credentials;
mod files;
mod helpers;
mod live;
mod net;
mod process;
mod python;
mod relay;
mod sources;
mod system;
mod task;

use std::time::{Duration, Instant};

use playbox_manifest::Privilege;
use playbox_transport::protocol::{self, Handle, Need, SessionSettings};
use playbox_transport::{Failure, Session, Side};
use wasmtime::component::{Resource, ResourceTable};
use wasmtime_wasi::{WasiCtxView, WasiView};

use crate::bindings::{Open, wit};
use crate::grant::{Grant, Want};
use crate::guest::{Allowance, Guest};
use crate::log::Log;
use crate::sources::Found;
use crate::task::Task;
use crate::wasi::Wasi;
use crate::{Denial, Stop};
use convert::Convert;
pub(crate) use python::PythonGate;

/// The error ends the task. It is a [`Stop`].
type Call<T> = wasmtime::Result<T>;

/// The inner error is the machine's, and the module sees it.
type Answer<T> = Call<Result<T, wit::types::Error>>;

/// What one module may do in one task.
pub(crate) struct Terms {
    pub module: String,
    /// As in the manifest.
    pub streams: Vec<String>,
    pub builtin: bool,
    pub grant: Grant,
    /// The arguments that may select credentials. For Python, all that the task gave.
    pub selection: serde_json::Map<String, serde_json::Value>,
    pub machine: SessionSettings,
    pub controller: SessionSettings,
}

pub(crate) struct Gate {
    allowance: Allowance,
    wasi: Option<Box<Wasi>>,
    task: Task,
    module: String,
    streams: Vec<String>,
    builtin: bool,
    grant: Grant,
    selection: serde_json::Map<String, serde_json::Value>,
    aws: Option<crate::credentials::aws::Account>,
    machine: Session,
    machine_state: python::MachineState,
    controller: Session,
    sources: Found,
    sockets: python::Sockets,
    table: ResourceTable,
    log: Log,
    started: Instant,
}

impl Gate {
    pub fn new(task: Task, terms: Terms, sources: Found) -> Self {
        Self {
            allowance: Allowance::new(task.sandbox.0.limits),
            wasi: None,
            module: terms.module,
            streams: terms.streams,
            builtin: terms.builtin,
            grant: terms.grant,
            selection: terms.selection,
            aws: None,
            machine_state: python::MachineState::default(),
            machine: task.machine.session(terms.machine, task.cancel.clone()).editing(&task.edit, Side::Machine),
            controller: task
                .controller
                .session(terms.controller, task.cancel.clone())
                .editing(&task.edit, Side::Controller),
            sources,
            sockets: python::Sockets::default(),
            table: ResourceTable::new(),
            log: Log::default(),
            started: Instant::now(),
            task,
        }
    }

    /// Gives the log, and the sources back for another try.
    pub fn finish(self) -> (Vec<String>, Found) {
        (self.log.lines(), self.sources)
    }

    fn require(&self, call: &'static str, privilege: Privilege, attempt: &str) -> Result<(), Stop> {
        match self.grant.allows(privilege) {
            true => Ok(()),
            false => Err(denied(call, attempt.to_owned(), "allow", privilege.name())),
        }
    }

    fn admit_effect(
        &self,
        call: &'static str,
        effect: wit::types::Effect,
        attempt: impl FnOnce() -> String,
    ) -> Result<(), Stop> {
        match effect {
            wit::types::Effect::Changes if self.task.check => {
                Err(Denial::CheckMode { call, attempt: attempt() }.into())
            }
            _ => Ok(()),
        }
    }

    fn keep(&mut self, handle: Handle) -> Call<Resource<Open>> {
        Ok(self.table.push(Open(handle))?)
    }

    fn keep_answer(&mut self, call: &'static str, answer: playbox_transport::Answer<Handle>) -> Answer<Resource<Open>> {
        match answer.map_err(ended(call))? {
            Ok(handle) => self.keep(handle).map(Ok),
            Err(error) => Ok(Err(error.convert())),
        }
    }

    fn handle(&self, open: &Resource<Open>) -> Call<Handle> {
        Ok(self.table.get(open)?.0)
    }

    fn close(&mut self, open: Resource<Open>) -> Call<()> {
        self.machine.close(self.table.delete(open)?.0);
        Ok(())
    }
}

impl Guest for Gate {
    fn allowance(&mut self) -> &mut Allowance {
        &mut self.allowance
    }

    fn check_cancelled(&self) -> Result<(), Stop> {
        self.task.cancel.check().map_err(|_| Stop::Cancelled)
    }

    fn sleep(&mut self, duration: Duration) -> Result<(), Stop> {
        let _waiting = self.task.machine.disturb()?;
        self.task.cancel.sleep(duration).map_err(|_| Stop::Cancelled)
    }
}

impl WasiView for Gate {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.wasi.get_or_insert_with(|| Wasi::new(&self.log)).view()
    }
}

impl wit::types::Host for Gate {}
impl wit::task::Host for Gate {}

/// `list` is the key under `needs`, and `item` the least that would have to be in it.
fn denied(call: &'static str, attempt: String, list: &str, item: &str) -> Stop {
    Denial::lacking(call, attempt, list, item).into()
}

/// Passes on what the machine gave for `call`.
fn relay<T: Convert<U>, U>(call: &'static str, given: Result<T, Failure>) -> Call<U> {
    Ok(given.map_err(ended(call))?.convert())
}

fn ended(call: &'static str) -> impl Fn(Failure) -> Stop {
    move |failure| match failure {
        Failure::Denied(denial) => explain(call, denial),
        Failure::Forbidden(reason) => Denial::Policy(reason).into(),
        Failure::Unreachable(message) => Stop::Unreachable(message),
        Failure::Become(message) | Failure::Agent(message) => Stop::Machine(message),
        Failure::Cancelled | Failure::TimedOut => Stop::Cancelled,
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        ended("run")(failure)
    }
}

fn explain(call: &'static str, denial: protocol::Denial) -> Stop {
    let protocol::Denial { path, resolved, need } = denial.clone();
    let place = if resolved == path { path } else { format!("{path}, which leads to {resolved}") };
    let (read, write) =
        if call.starts_with("controller.") { ("controller_write", "controller_write") } else { ("read", "write") };
    let tree = format!("{}/**", resolved.trim_end_matches('/'));
    let (action, list, item) = match need {
        Need::Read => ("read", read, resolved.as_str()),
        Need::ReadTree => ("read the tree at", read, tree.as_str()),
        Need::Write => ("write", write, resolved.as_str()),
        Need::WriteTree => ("write the tree at", write, tree.as_str()),
        Need::OutsideLinks => ("leave its scope by a link at", "allow", Privilege::OutsideLinks.name()),
        Need::HardLinks => ("make a hard link at", "allow", Privilege::HardLinks.name()),
        Need::Devices => ("make a device at", "allow", Privilege::Devices.name()),
        Need::Setuid => ("leave a setuid or setgid file at", "allow", Privilege::Setuid.name()),
        Need::Changes => return Denial::CheckMode { call, attempt: format!("change {place}") }.into(),
    };
    Denial::lacking(call, format!("{action} {place}"), list, item).wanting(Want::Path(denial)).into()
}
