//! One user on one host.

pub(crate) mod guard;
pub(crate) mod guests;
pub(crate) mod job;
pub(crate) mod login;
pub(crate) mod prefetch;
mod raw;
mod renewal;
pub(crate) mod session;
pub(crate) mod shared;

use std::sync::Arc;

use playbox_agent::protocol::{Info, SessionSettings};
use playbox_context::Context;

use crate::machine::login::{Endpoint, Login};
use crate::{Cancel, Connection, Failure, Session, Settings};

/// A cheap handle on one user's agent. It connects when first used, and again after a loss.
#[derive(Clone)]
pub struct Machine {
    pub(crate) settings: Arc<Settings>,
    pub(crate) login: Arc<Login>,
    pub(crate) context: Context,
    pub(crate) role: Option<crate::machine::job::Role>,
    pub(crate) guard: Option<Arc<dyn crate::Guard>>,
    pub(crate) attempt: Option<Arc<crate::machine::renewal::Attempt>>,
    pub(crate) imitates_terminal: bool,
}

impl Machine {
    /// Has [`Self::raw`] give its output as a terminal shows it: errors among the rest, and lines ending in `\r\n`.
    /// There is no terminal, on which a pager or a question would wait for ever.
    pub fn imitating_terminal(self) -> Self {
        Self { imitates_terminal: true, ..self }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whose acts its calls are.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The same machine, for another's acts.
    #[must_use]
    pub fn within(&self, context: Context) -> Self {
        Self { context, ..self.clone() }
    }

    pub fn is_under_policy(&self) -> bool {
        self.login.shared.broker.is_some()
    }

    pub fn is_local(&self) -> bool {
        matches!(self.settings.connection, Connection::Local { .. })
    }

    pub(crate) fn endpoint(&self, cancel: &Cancel) -> Result<Endpoint, Failure> {
        self.login.endpoint(self, cancel)
    }

    /// Logs in and starts the agent now, if that has not been done.
    pub fn connect(&self, cancel: &Cancel) -> Result<(), Failure> {
        self.endpoint(cancel).map(drop)
    }

    /// What the agent said when it started. Once connected, this costs no round trip.
    pub fn info(&self, cancel: &Cancel) -> Result<Arc<Info>, Failure> {
        Ok(self.endpoint(cancel)?.info().clone())
    }

    /// Drops the login, with every `become` on it, so that the next task logs in anew.
    pub fn reset(&self) {
        let _disturbance = self.disturb();
        self.login.reset();
    }

    /// Begins one task's calls. Nothing is sent until the first of them.
    pub fn session(&self, settings: SessionSettings, cancel: Cancel) -> Session {
        let detached = settings.detached || self.is_detached();
        Session::new(self.clone(), SessionSettings { detached, ..settings }, cancel)
    }
}
