//! What each call of a task runs with.

mod scratch;
mod temporary;

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};

pub(crate) use self::scratch::{Scratch, open_scratch, scratch, scratch_file};
use crate::Cancel;
use crate::halt::Outcome;
use crate::host::Host;
use crate::paths::scope::Scopes;
use crate::protocol::{Premise, SessionSettings};
use crate::wait::Deadline;

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub host: &'a Host,
    pub settings: &'a SessionSettings,
    pub scopes: &'a Arc<Scopes>,
    pub scratch: &'a Mutex<Option<Scratch>>,
    pub cancel: &'a Cancel,
    /// What the task saw, and the call rests on.
    pub premises: &'a [Premise],
}

impl Context<'_> {
    /// Fails once the call is cancelled or the agent is closing.
    pub fn check(&self) -> Outcome<()> {
        self.cancel.check()?;
        Ok(self.host.closing.check()?)
    }

    /// A variable of the task, or else of the login.
    pub fn variable(&self, name: &str) -> Option<&str> {
        let mut variables = self.settings.environment.iter().rev().chain(&self.host.info.environment);
        variables.find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// Waits for another thread's next message. Gives `None` at the deadline, or if that thread is gone.
    pub fn receive<T>(&self, receiver: &Receiver<T>, deadline: Deadline) -> Outcome<Option<T>> {
        loop {
            match receiver.recv_timeout(deadline.within(self.cancel.tick())) {
                Ok(message) => return Ok(Some(message)),
                Err(RecvTimeoutError::Timeout) if !deadline.passed() => self.check()?,
                Err(_) => return Ok(None),
            }
        }
    }
}
