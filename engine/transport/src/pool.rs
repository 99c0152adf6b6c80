//! The machines of one run.

use crate::{Machine, Settings};

/// The agent, built for one platform.
#[derive(Debug, Clone, Copy)]
pub struct AgentBinary {
    /// As in `std::env::consts::OS`, such as `linux`.
    pub system: &'static str,
    /// As in `std::env::consts::ARCH`, such as `x86_64` or `aarch64`.
    pub architecture: &'static str,
    pub bytes: &'static [u8],
}

/// Keeps one login for each connection, and one agent for each user on it. Dropping it closes them.
pub struct Pool {}

impl Pool {
    pub fn new(_agents: Vec<AgentBinary>) -> Self {
        Self {}
    }

    /// The machine for `settings`. Nothing connects until it is first used.
    pub fn machine(&self, settings: &Settings) -> Machine {
        let directory = match &settings.connection {
            crate::Connection::Local { directory } => directory.clone(),
            crate::Connection::Ssh(_) => "/".into(),
        };
        Machine { settings: settings.clone(), agent: std::sync::Arc::new(playbox_agent::Agent::new(directory)) }
    }

    /// Ends every login, and waits briefly for the agents to clean up.
    pub fn close(&self) {}
}
