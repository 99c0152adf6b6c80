//! Where a policy or an audit log comes between a task and its machine.

use std::os::fd::OwnedFd;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use playbox_agent::process::Process;
use playbox_agent::protocol::Call;

use crate::{Become, Connection, Failure, Machine, Ssh};

/// What a task is about to ask of a machine.
#[derive(Clone, Copy)]
pub enum Act<'a> {
    Call(&'a Call),
    /// Shell text, below the agent.
    Shell,
}

/// Sees each act of one task before it happens, except in a trial. An error is the reason to refuse it.
pub trait Guard: Send + Sync {
    fn admit(&self, machine: &Machine, act: Act) -> Result<(), String>;
}

/// Logs in for a process that is confined, and so can neither run ssh nor read a key.
pub trait Broker: Send + Sync {
    /// Starts ssh with `streams` as its input and output, and its errors. With a password, it also gives
    /// the mark that begins each of ssh's questions.
    fn start_ssh(
        &self,
        ssh: &Ssh,
        text: &str,
        timeout: Duration,
        streams: [OwnedFd; 2],
    ) -> Result<(Process, Option<String>), Failure>;

    fn admit_escalation(&self, connection: &Connection, escalation: &Become) -> Result<(), Failure>;
}

pub(crate) static BROKER: OnceLock<Box<dyn Broker>> = OnceLock::new();

/// Confinement is a fact about the whole process, so this holds for every pool, and for good.
pub fn log_in_through(broker: Box<dyn Broker>) {
    BROKER.get_or_init(|| broker);
}

pub fn is_under_policy() -> bool {
    BROKER.get().is_some()
}

impl Machine {
    /// The same machine, with its acts shown to `guard`.
    pub fn guarded(&self, guard: Arc<dyn Guard>) -> Self {
        Self { guard: Some(guard), ..self.clone() }
    }

    pub(crate) fn admit(&self, act: Act) -> Result<(), Failure> {
        let guard = self.guard.as_ref().filter(|_| !self.is_trial());
        guard.map_or(Ok(()), |guard| guard.admit(self, act).map_err(Failure::Forbidden))
    }
}
