//! The machines of one run.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use playbox_agent::lock;
use playbox_context::Context;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::epochs::{Cause, Disturbance};
use crate::machine::guard::Broker;
use crate::machine::login::Login;
use crate::machine::prefetch::Prefetching;
use crate::machine::shared::{AgentBinary, Shared, Warn};
use crate::{Connection, Machine, Settings};

/// A login keeps two open, and has more while it starts.
const FILES_PER_LOGIN: u64 = 4;
const FILES_BESIDE_LOGINS: u64 = 200;

#[derive(Default)]
pub struct PoolOptions {
    pub agents: Vec<AgentBinary>,
    pub prefetching: Prefetching,
    /// Under a policy, it logs in and connects.
    pub broker: Option<Arc<dyn Broker>>,
    /// Told why a task waits, when its connection has been lost.
    pub warn: Option<Warn>,
    /// Told each ssh command, and what ssh says while it logs in. The lines have been masked.
    pub trace: Option<Warn>,
}

/// Keeps one login for each connection, and one agent for each user on it. Dropping it closes them.
pub struct Pool {
    shared: Arc<Shared>,
    logins: Mutex<HashMap<Connection, Arc<Login>>>,
}

impl Pool {
    pub fn new(PoolOptions { agents, prefetching, broker, warn, trace }: PoolOptions) -> Self {
        let shared = Shared {
            agents,
            offers: OnceLock::new(),
            askpass: OnceLock::new(),
            open: Mutex::default(),
            guests: Arc::default(),
            closed: AtomicBool::new(false),
            prefetching,
            epochs: Arc::default(),
            warn,
            trace,
            broker,
        };
        Self { shared: Arc::new(shared), logins: Mutex::default() }
    }

    /// The machine for `settings`. Nothing connects until it is first used.
    pub fn machine(&self, settings: &Settings, context: &Context) -> Machine {
        let mut logins = lock(&self.logins);
        let login = logins.get(&settings.connection).cloned().unwrap_or_else(|| {
            let login = Arc::new(Login::new(settings, self.shared.clone()));
            make_room_for(logins.len() + 1);
            logins.insert(settings.connection.clone(), login.clone());
            login
        });
        Machine {
            settings: Arc::new(settings.clone()),
            login,
            context: context.clone(),
            role: None,
            guard: None,
            attempt: None,
            imitates_terminal: false,
        }
    }

    /// Marks a wait, or something else after which a machine may have changed.
    pub fn disturb(&self) -> Disturbance {
        self.shared.epochs.disturb(Cause::Change)
    }

    /// Names the present stretch of the run in which nothing has changed, if it is in one.
    pub fn epoch(&self) -> Option<u64> {
        self.shared.epochs.current()
    }

    /// Ends every login for good, and waits briefly for the agents to clean up. Calls in flight fail.
    pub fn close(&self) {
        self.shared.closed.store(true, Ordering::SeqCst);
        let logins = std::mem::take(&mut *lock(&self.logins));
        let links: Vec<_> = logins.values().flat_map(|login| login.close()).collect();
        let since = Instant::now();
        links.iter().for_each(|link| link.await_end(since));
        if let Some(Ok(helper)) = self.shared.askpass.get() {
            helper.remove();
        }
    }
}

/// Raises the limit on open files as far as `logins` need, and no further, since local programs inherit it.
fn make_room_for(logins: usize) {
    let (limit, needed) = (getrlimit(Resource::Nofile), FILES_BESIDE_LOGINS + FILES_PER_LOGIN * logins as u64);
    if limit.current.is_some_and(|current| current < needed) && limit.current != limit.maximum {
        let raised = needed.next_power_of_two().min(limit.maximum.unwrap_or(u64::MAX));
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(raised), ..limit });
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.close();
    }
}
