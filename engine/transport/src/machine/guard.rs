//! Where a policy or an audit log comes between a task and its machine.

use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::Duration;

use playbox_agent::process::Process;
use playbox_agent::protocol::Call;
use playbox_context::Context;

use crate::{Become, Connection, Failure, Machine, Ssh};

/// What a task is about to ask of a machine.
#[derive(Clone, Copy)]
pub enum Act<'a> {
    Call(&'a Call),
    /// Shell text, below the agent.
    Shell,
}

/// Why a policy refuses something.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Forbidden(pub String);

/// Sees each act of one task before it happens, except in a trial.
pub trait Guard: Send + Sync {
    fn admit(&self, machine: &Machine, act: Act) -> Result<(), Forbidden>;
}

/// Logs in and connects for a process that is confined, and so has no network, and can neither run ssh nor read a key.
pub trait Broker: Send + Sync {
    fn dialer(&self, context: &Context) -> Arc<dyn playbox_agent::Dialer>;

    /// Starts ssh with `streams` as its input and output, and its errors. With a password, it also gives
    /// the mark that begins each of ssh's questions.
    fn start_ssh(
        &self,
        ssh: &Ssh,
        text: &str,
        timeout: Duration,
        streams: [OwnedFd; 2],
        context: &Context,
    ) -> Result<(Process, Option<String>), Failure>;

    fn admit_escalation(&self, connection: &Connection, escalation: &Become, context: &Context) -> Result<(), Failure>;
}

impl Machine {
    /// The same machine, with its acts shown to `guard`.
    pub fn guarded(&self, guard: Arc<dyn Guard>) -> Self {
        Self { guard: Some(guard), ..self.clone() }
    }

    pub(crate) fn admit(&self, act: Act) -> Result<(), Failure> {
        let guard = self.guard.as_ref().filter(|_| !self.is_trial());
        guard.map_or(Ok(()), |guard| guard.admit(self, act).map_err(|Forbidden(reason)| Failure::Forbidden(reason)))
    }
}
