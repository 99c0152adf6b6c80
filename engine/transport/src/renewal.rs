//! Giving each task an agent that is as a new one would be.
//!
//! A task's first call asks the agent to look at what it was made from, in the same round trip. One that is out of date
//! does nothing and says so. It is then replaced, and the task starts again. The same becomes of a task that went
//! ahead while its agent was being started, if that did not come out like the last.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use playbox_agent::protocol::{Freshness, Info, SessionSettings};

use crate::login::Endpoint;
use crate::{Cancel, Failure, Machine, Settings};

/// A try at a task, which can be given up until the task's first call has been answered.
#[derive(Default)]
pub(crate) struct Attempt {
    /// A second try gets an agent that is newer than the task.
    is_first: bool,
    /// The agent of its first session.
    agent: OnceLock<Weak<Info>>,
    is_void: AtomicBool,
}

impl Attempt {
    pub fn has_begun(&self) -> bool {
        self.agent.get().is_some()
    }

    pub fn began_on(&self, agent: &Arc<Info>) -> bool {
        self.agent.get().is_some_and(|known| known.as_ptr() == Arc::as_ptr(agent))
    }
}

impl Machine {
    /// Runs a task on this machine. If its agent turns out to be out of date, which is before it has done anything
    /// there, it is run again.
    pub fn run_task<T>(&self, cancel: &Cancel, mut task: impl FnMut(Self) -> T) -> T {
        if self.login.retire_if_overtaken(&self.settings) {
            self.forget_prefetched();
        }
        for is_first in [true, false] {
            let attempt = Arc::new(Attempt { is_first, ..Attempt::default() });
            let outcome = task(Self { attempt: Some(attempt.clone()), ..self.clone() });
            match attempt.agent.get().filter(|_| attempt.is_void.load(Ordering::SeqCst)) {
                Some(agent) => self.login.replace(agent, cancel),
                None => return outcome,
            }
            self.forget_prefetched();
        }
        task(self.clone())
    }

    /// The terms on which a session begins with `endpoint`, and whether it is its task's first.
    pub(crate) fn terms(
        &self,
        settings: &SessionSettings,
        endpoint: &Endpoint,
    ) -> Result<(SessionSettings, bool), Failure> {
        let mut settings = SessionSettings { temporary: self.settings.shell.folders.clone(), ..settings.clone() };
        if self.settings.escalation.is_some() && !settings.write.is_empty() {
            settings.login_uid = Some(self.login_uid()?);
        }
        let (Some(attempt), Endpoint::Remote(remote)) = (&self.attempt, endpoint) else { return Ok((settings, false)) };
        if attempt.is_void.load(Ordering::SeqCst) {
            return Err(self.outdated(false));
        }
        let is_first = attempt.agent.set(Arc::downgrade(&remote.info)).is_ok();
        settings.freshness = if is_first && attempt.is_first { self.login.freshness(remote) } else { Freshness::Any };
        Ok((settings, is_first))
    }

    /// There is nothing to wait for, since the agent of `become` has been reached through this user's.
    fn login_uid(&self) -> Result<u32, Failure> {
        let connection = self.settings.connection.clone();
        let settings = Arc::new(Settings { connection, escalation: None, shell: Default::default() });
        Ok(Self { settings, ..self.clone() }.endpoint(&Cancel::new())?.info().uid)
    }

    /// Ends a try. It is only made again if this is its first call: an agent's word must not repeat an effect.
    pub(crate) fn outdated(&self, is_first_call: bool) -> Failure {
        self.attempt.iter().filter(|_| is_first_call).for_each(|attempt| attempt.is_void.store(true, Ordering::SeqCst));
        Failure::Agent("The agent is out of date".into())
    }
}
