//! The hosts that go through a play together, and how far each has come.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::{Condvar, Mutex, RwLock};
use playbox_project::playbook::Step;
use playbox_value::{Diagnostic, Result, Text, Value};

use crate::handlers::Handlers;
use crate::host::{Host, Standing};
use crate::plan::Plan;
use crate::play_variables::PlayVariables;
use crate::run::Run;
use crate::walk::Roles;

/// Why a batch stops before its end.
#[derive(Clone, Debug)]
pub enum Halt {
    EndBatch,
    EndPlay,
    /// Every host of the batch failed, which ends the playbook.
    AllFailed,
    /// More failed than `max_fail_percentage` allows, which does too.
    TooManyFailed,
    Cancelled,
    Aborted(Diagnostic),
    /// Something that was included is not a valid list of tasks or role.
    Malformed(Diagnostic),
}

pub struct Batch {
    pub run: Arc<Run>,
    pub plan: Arc<Plan>,
    /// Replaced when an included role makes its variables public.
    pub variables: RwLock<Arc<PlayVariables>>,
    pub members: Vec<Arc<Member>>,
    pub handlers: Mutex<Handlers>,
    pub slots: Slots,
    /// How many have failed for good in this batch.
    failures: AtomicUsize,
    rosters: Mutex<Rosters>,
    halt: OnceLock<Halt>,
}

pub struct Member {
    pub host: Arc<Host>,
    pub progress: Mutex<Progress>,
}

#[derive(Default)]
pub struct Progress {
    pub stage: Stage,
    /// How often `meta: clear_host_errors` has forgiven this host.
    pub errors_cleared: usize,
    /// The steps that went by while it was unreachable.
    pub missed: Vec<Step>,
    /// Names and topics that have yet to be matched with handlers.
    pub notifications: indexmap::IndexSet<String>,
    /// The positions of the handlers that are due.
    pub due: BTreeSet<usize>,
    pub roles: Roles,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Running,
    /// It skips everything up to the nearest `rescue` or `always`.
    Failed,
    /// It skips everything up to the end of the role.
    LeavingRole,
    /// It skips everything, unless `meta: clear_host_errors` gives it another chance.
    Unreachable,
    /// It runs nothing more in this play.
    Out,
}

/// The lists of hosts still in the play, each built when first asked for.
#[derive(Default)]
struct Rosters {
    lists: HashMap<Roster, Value>,
    stale: bool,
    /// How the hosts that have changed since stood when the current task began.
    earlier: HashMap<Text, Standing>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Roster {
    AllInPlay,
    HealthyInPlay,
    HealthyInBatch,
    FailedInBatch,
}

impl Member {
    pub fn stage(&self) -> Stage {
        self.progress.lock().stage
    }

    pub fn set_stage(&self, stage: Stage) {
        self.progress.lock().stage = stage;
    }
}

impl Batch {
    pub fn new(run: &Arc<Run>, variables: &Arc<PlayVariables>, plan: &Arc<Plan>, hosts: &[Arc<Host>]) -> Arc<Self> {
        let member = |host: &Arc<Host>| {
            let stage = if host.standing() == Standing::Healthy { Stage::Running } else { Stage::Out };
            Arc::new(Member { host: host.clone(), progress: Mutex::new(Progress { stage, ..Progress::default() }) })
        };
        Arc::new(Self {
            run: run.clone(),
            plan: plan.clone(),
            variables: RwLock::new(variables.clone()),
            members: hosts.iter().map(member).collect(),
            handlers: Mutex::new(Handlers::new(&variables.play.handlers)),
            slots: Slots::default(),
            failures: AtomicUsize::new(0),
            rosters: Mutex::default(),
            halt: OnceLock::new(),
        })
    }

    /// The first reason given stands.
    pub fn stop(&self, halt: Halt) {
        self.halt.get_or_init(|| halt);
    }

    pub fn halt(&self) -> Option<&Halt> {
        if self.run.cancel.is_cancelled() {
            self.stop(Halt::Cancelled);
        }
        self.halt.get()
    }

    pub fn set_standing(&self, host: &Host, standing: Standing) {
        let mut rosters = self.rosters.lock();
        let before = host.set_standing(standing);
        if before != standing && standing == Standing::Failed {
            self.failures.fetch_add(1, Ordering::Relaxed);
        }
        rosters.earlier.entry(host.name.clone()).or_insert(before);
        rosters.stale = true;
    }

    /// Excuses a host from the rest of the play.
    pub fn retire(&self, member: &Member) {
        member.set_stage(Stage::Out);
        if member.host.standing() == Standing::Healthy {
            self.set_standing(&member.host, Standing::Retired);
        }
    }

    /// Nothing says any more how to reach a host that has left the inventory, or that it is still ours.
    pub fn retire_unlisted(&self) {
        let is_unlisted = |member: &&Arc<Member>| self.run.hosts.named(&member.host.name).is_none();
        self.members.iter().filter(is_unlisted).for_each(|member| self.retire(member));
    }

    pub fn refresh_inventory(&self) -> Result<()> {
        self.run.hosts.inventory.write().reload()?;
        *self.plan.refreshed.write() = Some(self.run.hosts.select(&self.plan.patterns, &self.run.engine)?);
        self.retire_unlisted();
        self.rosters.lock().stale = true;
        Ok(())
    }

    /// Sends a host on to the nearest `rescue` or `always`.
    pub fn fail(&self, member: &Member, is_rescuable: bool) {
        member.set_stage(Stage::Failed);
        if !is_rescuable {
            self.set_standing(&member.host, Standing::Failed);
        }
    }

    pub fn forget_failures(&self) {
        self.failures.store(0, Ordering::Relaxed);
    }

    pub fn has_too_many_failures(&self) -> bool {
        let share = self.failures.load(Ordering::Relaxed) as f64 / self.members.len() as f64;
        self.plan.max_fail_percentage.is_some_and(|limit| share > limit / 100.0)
    }

    /// Called between tasks, so that all the hosts of one task see the same lists.
    pub fn refresh_rosters(&self) {
        let mut rosters = self.rosters.lock();
        if rosters.stale {
            *rosters = Rosters::default();
        }
    }

    pub fn roster(&self, roster: Roster) -> Value {
        let Rosters { lists, earlier, .. } = &mut *self.rosters.lock();
        let standing = |host: &Host| earlier.get(&host.name).copied().unwrap_or_else(|| host.standing());
        let list = || {
            let refreshed = self.plan.refreshed.read();
            let hosts: Vec<&Arc<Host>> = match roster {
                Roster::AllInPlay | Roster::HealthyInPlay => {
                    refreshed.as_ref().unwrap_or(&self.plan.hosts).iter().collect()
                }
                _ => self.members.iter().map(|member| &member.host).collect(),
            };
            let wanted = if roster == Roster::FailedInBatch { Standing::Failed } else { Standing::Healthy };
            let is_wanted = |host: &&Arc<Host>| roster == Roster::AllInPlay || standing(host) == wanted;
            hosts.into_iter().filter(is_wanted).map(|host| host.name.clone()).collect()
        };
        lists.entry(roster).or_insert_with(list).clone()
    }
}

/// Counting semaphores, by key, for hosts that go at their own pace.
#[derive(Default)]
pub struct Slots(Mutex<HashMap<String, Arc<Semaphore>>>);

#[derive(Default)]
struct Semaphore {
    taken: Mutex<usize>,
    freed: Condvar,
}

impl Slots {
    /// Runs `work` once fewer than `limit` others are doing so under the same key.
    pub fn hold<R>(&self, key: &str, limit: usize, work: impl FnOnce() -> R) -> R {
        let semaphore = self.0.lock().entry(key.to_owned()).or_default().clone();
        let mut taken = semaphore.taken.lock();
        semaphore.freed.wait_while(&mut taken, |taken| *taken >= limit);
        *taken += 1;
        drop(taken);
        let result = work();
        *semaphore.taken.lock() -= 1;
        semaphore.freed.notify_one();
        result
    }
}
