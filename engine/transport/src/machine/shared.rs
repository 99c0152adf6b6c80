//! What the logins of one run have in common.

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use playbox_agent::lock;
use playbox_agent::remote::bootstrap::Offer;
use rustix::process::{Resource, getrlimit};

use crate::askpass::Helper;
use crate::epochs::Epochs;
use crate::machine::guard::Broker;
use crate::machine::guests::Guests;
use crate::machine::login::Login;
use crate::machine::prefetch::Prefetching;

/// What the tasks under way may need beside the logins that are kept.
const FILES_FOR_TASKS: u64 = 400;

/// The agent, built for one platform.
#[derive(Debug, Clone, Copy)]
pub struct AgentBinary {
    /// As in `std::env::consts::OS`, such as `linux`.
    pub system: &'static str,
    /// As in `std::env::consts::ARCH`, such as `x86_64` or `aarch64`.
    pub architecture: &'static str,
    pub bytes: &'static [u8],
}

/// What every login needs. It is made when first wanted, so a local run pays for none of it.
pub(crate) struct Shared {
    pub agents: Vec<AgentBinary>,
    pub offers: OnceLock<Vec<Offer>>,
    pub askpass: OnceLock<io::Result<Helper>>,
    /// The logins that may be open, oldest first.
    pub open: Mutex<Vec<Weak<Login>>>,
    pub guests: Arc<Guests>,
    pub closed: AtomicBool,
    pub prefetching: Prefetching,
    pub epochs: Arc<Epochs>,
    pub warn: Option<Warn>,
    pub trace: Option<Warn>,
    pub broker: Option<Arc<dyn Broker>>,
}

pub(crate) type Warn = Box<dyn Fn(&str) + Send + Sync>;

impl Shared {
    pub fn offers(&self) -> &[Offer] {
        self.offers.get_or_init(|| {
            self.agents.iter().map(|agent| Offer::new(agent.system, agent.architecture, agent.bytes)).collect()
        })
    }

    pub fn askpass(&self) -> Result<&Helper, &io::Error> {
        self.askpass.get_or_init(Helper::create).as_ref()
    }

    /// Ends an idle login if the hard limit on open files has no room for another. It takes the newest, since hosts
    /// come in the same order for each task, and the oldest is the next to be needed.
    pub fn make_way(&self) {
        let Some(most) = getrlimit(Resource::Nofile).maximum else { return };
        let each = if self.broker.is_some() { 3 } else { 2 };
        let mut open = lock(&self.open);
        if open.len() as u64 * each < most - FILES_FOR_TASKS.min(most / 3 * 2) {
            return;
        }
        // Only the pool holds one that no task is using.
        let idle = open.iter().rposition(|login| login.strong_count() <= 1).map(|position| open.remove(position));
        drop(open);
        idle.and_then(|login| login.upgrade()).inspect(|login| login.log_out());
    }
}
