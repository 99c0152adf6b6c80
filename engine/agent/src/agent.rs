//! What all of a machine's sessions share.

use std::path::PathBuf;
use std::sync::Arc;

use crate::host::Host;
use crate::net::Clients;
use crate::process::Residents;
use crate::protocol::{Freshness, Info};
use crate::system::AccountFiles;

/// Knows whether an agent still has what a new login would give it.
pub(crate) trait Aging: Send + Sync {
    fn is_due(&self, accounts: &AccountFiles) -> bool;
    fn holds(&self, freshness: Freshness, accounts: &AccountFiles) -> bool;
}

/// Answers calls as the current user. It never changes the process's folder, umask or environment,
/// since for local tasks that process is the controller.
pub struct Agent {
    pub(crate) host: Host,
    pub(crate) clients: Clients,
    pub(crate) residents: Residents,
    /// `None` in the controller, which is not started anew for a task under Ansible either.
    pub(crate) origin: Option<Box<dyn Aging>>,
}

impl Agent {
    /// Relative paths start at `directory`.
    pub fn new(directory: PathBuf) -> Self {
        let (clients, residents) = Default::default();
        Self { host: Host::new(directory), clients, residents, origin: None }
    }

    /// Whether the next task will have it replaced, so that it must not answer for that task ahead.
    pub(crate) fn is_due(&self) -> bool {
        self.origin.as_ref().is_some_and(|origin| origin.is_due(&self.host.accounts))
    }

    pub(crate) fn is_fresh(&self, freshness: Freshness) -> bool {
        self.origin.as_ref().is_none_or(|origin| origin.holds(freshness, &self.host.accounts))
    }

    pub fn info(&self) -> &Arc<Info> {
        &self.host.info
    }

    /// Ends every call in flight. Their programs are stopped, except those of detached sessions.
    pub fn close(&self) {
        self.host.closing.cancel();
    }
}
