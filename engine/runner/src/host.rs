//! What a run has learnt about one host.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;

use parking_lot::{Mutex, RwLock};
use playbox_value::{Map, Text, Value};

use crate::events::Counts;
use crate::steering;

pub struct Host {
    pub name: Text,
    pub learnt: RwLock<RunVariables>,
    pub counts: Mutex<Counts>,
    pub(crate) lookahead: Mutex<Lookahead>,
    pub has_run_module: AtomicBool,
    standing: Mutex<Standing>,
}

/// Whether a host takes part in the plays to come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Healthy,
    /// `meta: end_host` has excused it from the rest of this play.
    Retired,
    Failed,
    Unreachable,
}

/// The variables that tasks have given a host, from the lowest rank to the highest.
#[derive(Default)]
pub struct RunVariables {
    pub facts: Facts,
    /// From `include_vars`.
    pub included: Map,
    /// From `set_fact` and `register`.
    pub set: Map,
}

#[derive(Clone, Default)]
pub struct Facts {
    /// As modules returned them, which is how they are cached.
    pub reported: Map,
    /// Without their `ansible_` prefix: `ansible_facts`.
    pub namespaced: Map,
}

impl Facts {
    pub fn extend(&mut self, facts: &Map) {
        for (key, value) in facts {
            let name = key.to_str();
            let short = name.strip_prefix("ansible_").filter(|short| *short != "local").unwrap_or(&name);
            self.namespaced.insert(short, value);
            self.reported.insert(key, value);
        }
    }

    /// A fact as a top-level variable. A host gets no say in how it, or any other, is reached.
    pub fn variable(&self, name: &str, injected: bool) -> Option<&Value> {
        let is_visible = || (injected || name == "ansible_local") && !steering::is_steering_variable(name);
        self.reported.get(name).filter(|_| is_visible())
    }
}

impl Host {
    pub fn new(name: Text, cached_facts: Option<Map>) -> Self {
        let mut learnt = RunVariables::default();
        if let Some(facts) = cached_facts {
            learnt.facts.extend(&facts);
        }
        Self {
            name,
            learnt: RwLock::new(learnt),
            counts: Mutex::default(),
            lookahead: Mutex::default(),
            has_run_module: AtomicBool::new(false),
            standing: Mutex::new(Standing::Healthy),
        }
    }

    pub fn standing(&self) -> Standing {
        *self.standing.lock()
    }

    /// Returns the standing that it had.
    pub fn set_standing(&self, standing: Standing) -> Standing {
        std::mem::replace(&mut self.standing.lock(), standing)
    }
}

/// A task, by its address, and one of its items.
pub(crate) type Turn = (usize, usize);

/// What has been tried for one host.
#[derive(Default)]
pub(crate) struct Lookahead {
    /// The epoch that their reads were fetched in. It is `None` while those have yet to ride behind a change.
    pub epoch: Option<u64>,
    /// The turns that have been tried and have not come yet.
    pub tried: VecDeque<Turn>,
    /// How many of them came before the epoch ended.
    pub used: usize,
    /// How often in a row none did. Each time quarters the next try, so that a run full of changes wastes little.
    pub wasted: u32,
}
