//! The ways that a call can end without an answer for the module.

use playbox_agent::Interrupted;
use playbox_agent::protocol::Denial;

/// Why a call got no answer. Each of these ends the task.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The login failed, or the connection was lost. The host is reported as unreachable.
    #[error("{0}")]
    Unreachable(String),
    /// The login worked, but `become` did not. The task fails.
    #[error("{0}")]
    Become(String),
    /// The login worked, but no agent could be started, or it could not give its answer. The task fails.
    #[error("{0}")]
    Agent(String),
    #[error("cancelled")]
    Cancelled,
    /// The deadline of the call's `Cancel` passed.
    #[error("timed out")]
    TimedOut,
    /// A policy refused it. The task fails.
    #[error("{0}")]
    Forbidden(String),
    #[error(transparent)]
    Denied(#[from] Denial),
}

impl From<Interrupted> for Failure {
    fn from(interrupted: Interrupted) -> Self {
        match interrupted {
            Interrupted::Cancelled => Self::Cancelled,
            Interrupted::TimedOut => Self::TimedOut,
        }
    }
}

pub(crate) fn interruption(cancel: &playbox_agent::Cancel) -> Failure {
    cancel.check().err().map_or(Failure::Cancelled, Failure::from)
}
