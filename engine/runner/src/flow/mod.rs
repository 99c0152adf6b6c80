//! Takes a set of hosts along the walk of a play.
//!
//! A host that fails is marked, and passes over everything until a `rescue` or an `always` picks it
//! up. Under the `linear` strategy one flow carries the whole batch; under the others each host has its own.

mod breakpoint;
mod dispatch;
mod handlers;
mod include;
mod meta;
mod once;
mod retry;
mod settle;

use std::collections::HashMap;
use std::sync::Arc;

use playbox_project::config::Gathering;
use playbox_project::playbook::{Block, Role, Step, TagFilter, Task};

use crate::actions::FACTS_GATHERED;
use crate::batch::{Batch, Halt, Member, Stage};
use crate::events::Event;
use crate::host::Standing;
use crate::ledger::TaskIdentity;
use crate::plan::Strategy;
use crate::walk::{self, Arrival, Place, Reach, Walker};
use crate::workers::Pace;
pub use dispatch::Rules;
pub use handlers::matching;
pub use include::follow;
pub use once::Once;

/// Under `free`, each host that is under way has a thread. Past this many, hosts wait their turn.
const FREE_HOSTS: usize = 1024;

type Members = Vec<Arc<Member>>;

struct Flow {
    batch: Arc<Batch>,
    place: Place,
    /// What follows the task that is about to start.
    upcoming: Vec<Arc<Task>>,
    /// How often each task with `run_once: play` has come.
    turns: HashMap<TaskIdentity, usize>,
}

/// Runs the play on one batch. Returns why it stopped, if it did.
pub fn run(batch: &Arc<Batch>) -> Option<Halt> {
    let entered = in_stage(&batch.members, Stage::Running);
    let width = match batch.plan.strategy {
        Strategy::Linear => None,
        Strategy::Free => Some(batch.run.forks.max(FREE_HOSTS)),
        Strategy::HostPinned => Some(batch.run.forks),
    };
    if let Some(width) = width {
        let shared = batch.clone();
        let alone = move |member: &Arc<Member>| Flow::new(&shared).play(std::slice::from_ref(member));
        batch.run.workers.map(entered.clone(), width, Pace::Waiting, alone);
    } else {
        Flow::new(batch).play(&entered);
    }

    handlers::warn_of_lost(batch);
    for member in in_stage(&entered, Stage::Failed) {
        batch.set_standing(&member.host, Standing::Failed);
    }
    if batch.plan.strategy == Strategy::Linear && batch.has_too_many_failures() {
        // Ansible says so twice: for passing the limit, and for the batch then being empty.
        batch.run.emit(Event::NoHostsLeft);
        batch.run.emit(Event::NoHostsLeft);
        batch.stop(Halt::TooManyFailed);
    }
    let is_lost = |member: &&Arc<Member>| matches!(member.host.standing(), Standing::Failed | Standing::Unreachable);
    // Ansible counts only new failures, against a batch that includes the hosts of earlier ones.
    if entered.iter().filter(is_lost).count() == batch.members.len() {
        batch.stop(Halt::AllFailed);
    }
    batch.halt().cloned()
}

fn in_stage(members: &[Arc<Member>], stage: Stage) -> Members {
    members.iter().filter(|member| member.stage() == stage).cloned().collect()
}

/// Puts the hosts that are in `stage` back to work, and returns them.
fn resume(members: &[Arc<Member>], stage: Stage) -> Members {
    let resumed = in_stage(members, stage);
    resumed.iter().for_each(|member| member.set_stage(Stage::Running));
    resumed
}

impl Flow {
    fn new(batch: &Arc<Batch>) -> Self {
        Self {
            batch: batch.clone(),
            place: Place { first_task: batch.plan.first_task.clone(), is_rescuable: false },
            upcoming: Vec::new(),
            turns: HashMap::new(),
        }
    }

    fn is_lockstep(&self) -> bool {
        self.batch.plan.strategy == Strategy::Linear
    }

    /// Those of the hosts that the next step is for: none, once the batch has been stopped.
    fn running(&self, members: &[Arc<Member>]) -> Members {
        if self.batch.halt().is_some() { Vec::new() } else { in_stage(members, Stage::Running) }
    }

    fn play(&mut self, members: &[Arc<Member>]) {
        let play = self.batch.variables.read().play.clone();
        walk::play(self, &play, &members.to_vec());
    }

    fn needs_facts(&self, member: &Member) -> bool {
        let has_facts = || member.host.learnt.read().facts.reported.contains_key(FACTS_GATHERED);
        let Batch { run, plan, .. } = &*self.batch;
        plan.gathers_facts(run) && !(run.settings.gathering == Gathering::Smart && has_facts())
    }

    /// Does `work` with the failed hosts taking part. Afterwards they are failed again, unless forgiven.
    fn despite_failures(&mut self, members: &[Arc<Member>], work: impl FnOnce(&mut Self)) {
        let failed = resume(members, Stage::Failed);
        let errors_cleared: Vec<usize> = failed.iter().map(|member| member.progress.lock().errors_cleared).collect();
        work(self);
        for (member, errors_cleared) in failed.iter().zip(errors_cleared) {
            let mut progress = member.progress.lock();
            if progress.errors_cleared == errors_cleared && !matches!(progress.stage, Stage::Out | Stage::Unreachable) {
                progress.stage = Stage::Failed;
            }
        }
    }
}

impl Walker for Flow {
    type Hosts = Members;

    fn place(&mut self) -> &mut Place {
        &mut self.place
    }

    fn tags(&self) -> &TagFilter {
        &self.batch.run.tags
    }

    fn gather(&mut self, task: &Arc<Task>, members: &Members) {
        let mut ignorant = self.running(members);
        ignorant.retain(|member| self.needs_facts(member));
        self.start(task, &ignorant);
    }

    fn section(&mut self, _: &'static str, members: &Members, steps: impl Fn(&mut Self, &Members)) {
        let mut entered = members.clone();
        entered.retain(|member| member.stage() != Stage::Failed);
        steps(self, &entered);
        if self.batch.plan.force_handlers {
            self.despite_failures(&entered, |flow| flow.flush_handlers(&entered));
        } else {
            self.flush_handlers(&entered);
        }
    }

    fn arrive(&mut self, step: &Step, members: &Members) -> Arrival<Members> {
        let (running, unreachable) = (self.running(members), in_stage(members, Stage::Unreachable));
        unreachable.iter().for_each(|member| member.progress.lock().missed.push(step.clone()));
        match (running.is_empty(), unreachable.is_empty()) {
            (false, _) => Arrival::These(running),
            (true, false) => Arrival::Nobody,
            (true, true) => Arrival::NobodyLeft,
        }
    }

    fn task(&mut self, task: &Arc<Task>, is_selected: bool, later: &[Step], members: &Members) {
        if is_selected {
            self.upcoming = crate::task::upcoming(later);
            self.start(task, members);
        }
    }

    fn attempt(&mut self, block: &Block, members: &Members, steps: impl Fn(&mut Self, &Members)) {
        match &block.retry {
            Some(retry) => self.retry_block(block, retry, members, steps),
            None => steps(self, members),
        }
    }

    fn rescue(&mut self, has_work: bool, members: &Members, steps: impl Fn(&mut Self, &Members)) {
        if has_work {
            steps(self, &resume(members, Stage::Failed));
        }
    }

    fn always(&mut self, block: &Block, members: &Members, steps: impl Fn(&mut Self, &Members)) {
        if !block.always.is_empty() {
            self.despite_failures(members, |flow| steps(flow, members));
        }
    }

    fn role(&mut self, role: &Arc<Role>, members: &Members, steps: impl Fn(&mut Self, &Members, bool)) {
        let is_due = |member: &Arc<Member>| member.progress.lock().roles.has_run(role) == Reach::Never;
        let (members, done): (Members, Members) = members.iter().cloned().partition(is_due);
        steps(self, &members, false);
        if !done.is_empty() {
            steps(self, &done, true);
        }
        resume(&members, Stage::LeavingRole);
        for member in in_stage(&members, Stage::Running) {
            member.progress.lock().roles.note_end(role, Reach::Sure);
        }
    }
}
