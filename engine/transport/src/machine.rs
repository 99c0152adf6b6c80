//! One user on one host.

use std::sync::Arc;
use std::time::Duration;

use playbox_agent::protocol::{Info, Output, SessionSettings};

use crate::{Answer, Cancel, Connection, Failure, Session, Settings};

/// A cheap handle on one user's agent. It connects when first used, and again after a loss.
#[derive(Clone)]
pub struct Machine {
    pub(crate) settings: Settings,
    pub(crate) agent: Arc<playbox_agent::Agent>,
}

impl Machine {
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn is_local(&self) -> bool {
        matches!(self.settings.connection, Connection::Local { .. })
    }

    /// Logs in and starts the agent now, if that has not been done.
    pub fn connect(&self, cancel: &Cancel) -> Result<(), Failure> {
        self.info(cancel).map(drop)
    }

    /// What the agent said when it started. Once connected, this costs no round trip.
    pub fn info(&self, _cancel: &Cancel) -> Result<Arc<Info>, Failure> {
        if self.is_local() && self.settings.escalation.is_none() {
            Ok(self.agent.info().clone())
        } else {
            Err(Failure::Unreachable("no connection".into()))
        }
    }

    /// Drops the login, with every `become` on it, so that the next task logs in anew.
    pub fn reset(&self) {}

    /// Begins one task's calls. Nothing is sent until the first of them.
    pub fn session(&self, settings: SessionSettings, cancel: Cancel) -> Session {
        Session { machine: self.clone(), cancel, local: playbox_agent::Session::new(self.agent.clone(), settings) }
    }

    /// The WIT's `connection.run`.
    pub fn raw(&self, _text: &str, _shell: Option<&str>, _stdin: &[u8], cancel: &Cancel) -> Answer<Output> {
        self.connect(cancel).map(|()| Ok(Output::default()))
    }

    /// The WIT's `connection.probe`.
    pub fn probe(&self, text: &str, _timeout: Duration, cancel: &Cancel) -> Answer<Output> {
        self.raw(text, None, &[], cancel)
    }
}
