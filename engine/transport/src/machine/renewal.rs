//! Giving each task an agent that is as a new one would be.
//!
//! A task's first call asks the agent to look at what it was made from, in the same round trip. One that is out of date
//! does nothing and says so. It is then replaced, and the task starts again. The same becomes of a task that went
//! ahead while its agent was being started, if that did not come out like the last.

use std::sync::{Arc, OnceLock, Weak};
use std::time::Instant;

use playbox_agent::protocol::{Freshness, Info, SessionSettings};
use playbox_agent::remote::wire::Culprit;

use crate::link::Link;
use crate::machine::login::Endpoint;
use crate::{Cancel, Failure, Machine, Settings};

/// A try at a task, which can be given up until the task's first call has been answered.
pub(crate) struct Attempt {
    /// A second try gets an agent that is newer than the task.
    pub is_first: bool,
    pub began: Instant,
    /// The epoch of sessions at that time.
    pub epoch: Option<u64>,
    /// The agent of its first session, and the way to it.
    agent: OnceLock<(Weak<Info>, Weak<Link>)>,
    /// Set if it is void.
    culprit: OnceLock<Culprit>,
}

/// What a session begins with.
pub(crate) struct Terms {
    pub settings: SessionSettings,
    /// What it asks of the login's agent, if it is with another.
    pub login: Freshness,
    pub is_tasks_first: bool,
}

impl Attempt {
    pub fn has_begun(&self) -> bool {
        self.agent.get().is_some()
    }

    pub fn began_on(&self, agent: &Arc<Info>) -> bool {
        self.agent.get().is_some_and(|(known, _)| known.as_ptr() == Arc::as_ptr(agent))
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
            let (began, epoch) = (Instant::now(), self.login.shared.epochs.of_sessions());
            let attempt =
                Arc::new(Attempt { is_first, began, epoch, agent: OnceLock::new(), culprit: OnceLock::new() });
            let outcome = task(Self { attempt: Some(attempt.clone()), ..self.clone() });
            match attempt.agent.get().zip(attempt.culprit.get()) {
                Some(((agent, _), Culprit::Called)) => self.login.replace(agent),
                Some(((_, link), Culprit::Login)) => self.login.log_in_again(link, &self.context, cancel),
                None => return outcome,
            }
            self.forget_prefetched();
        }
        task(self.clone())
    }

    /// The terms on which a session begins with `endpoint`.
    pub(crate) fn terms(&self, settings: &SessionSettings, endpoint: &Endpoint) -> Result<Terms, Failure> {
        let mut settings = SessionSettings { temporary: self.settings.shell.folders.clone(), ..settings.clone() };
        if self.settings.escalation.is_some() && !settings.write.is_empty() {
            settings.login_uid = Some(self.login_uid()?);
        }
        let mut terms = Terms { settings, login: Freshness::Any, is_tasks_first: false };
        let (Some(attempt), Endpoint::Remote(remote)) = (&self.attempt, endpoint) else { return Ok(terms) };
        if let Some(culprit) = attempt.culprit.get() {
            return Err(self.outdated(*culprit, false));
        }
        terms.is_tasks_first = attempt.agent.set((Arc::downgrade(&remote.info), Arc::downgrade(&remote.link))).is_ok();
        if terms.is_tasks_first {
            let of_other = if attempt.is_first { Freshness::Session(attempt.epoch) } else { Freshness::Any };
            (terms.settings.freshness, terms.login) = match remote.route {
                0 if self.is_local() => (of_other, Freshness::Any),
                0 => (self.login.freshness(attempt), Freshness::Any),
                _ => (of_other, self.login.freshness(attempt)),
            };
        }
        Ok(terms)
    }

    /// There is nothing to wait for, since the agent of `become` has been reached through this user's.
    fn login_uid(&self) -> Result<u32, Failure> {
        let connection = self.settings.connection.clone();
        let settings = Arc::new(Settings { connection, escalation: None, shell: Default::default() });
        Ok(Self { settings, ..self.clone() }.endpoint(&Cancel::new())?.info().uid)
    }

    /// Ends a try. It is only made again if this is its first call: an agent's word must not repeat an effect.
    pub(crate) fn outdated(&self, culprit: Culprit, is_first_call: bool) -> Failure {
        if let Some(attempt) = self.attempt.as_ref().filter(|_| is_first_call) {
            attempt.culprit.get_or_init(|| culprit);
        }
        Failure::Agent("The agent is out of date".into())
    }
}
