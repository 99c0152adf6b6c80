//! Walks a set of hosts through a play's sections, blocks and roles.
//!
//! A host that fails is marked, and passes over everything until a `rescue` or an `always` picks it
//! up. Under the `linear` strategy one flow carries the whole batch; under the others each host has its own.

mod breakpoint;
mod description;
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
use playbox_project::playbook::{Block, RoleSteps, Step, TagFilter, Task};

use crate::actions::FACTS_GATHERED;
use crate::batch::{Batch, Halt, Member, Stage};
use crate::events::Event;
use crate::host::Standing;
use crate::play::Strategy;
use crate::workers::Pace;
pub use dispatch::Rules;
pub use handlers::{Handlers, answers_to, no_handler};
pub use include::take_in;
pub use once::{Ledger, Occasion, Once};

/// Under `free`, each host that is under way has a thread. Past this many, hosts wait their turn.
const FREE_HOSTS: usize = 1024;

type Members = Vec<Arc<Member>>;

struct Flow {
    batch: Arc<Batch>,
    /// Tasks are passed over until this one comes.
    first_task: Option<Arc<Task>>,
    /// Some block around the current step has a `rescue` still to come.
    is_rescuable: bool,
    /// What follows the task that is about to start.
    upcoming: Vec<Arc<Task>>,
    /// How often each task with `run_once: play` has come.
    turns: HashMap<Occasion, usize>,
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

/// What runs of a role that has run already.
pub fn imported_roles(steps: &[Step]) -> Vec<Step> {
    let within = |step: &Step| match step {
        Step::Task(_) => Vec::new(),
        Step::Block(block) => [imported_roles(&block.block), imported_roles(&block.always)].concat(),
        Step::Role(_) => vec![step.clone()],
    };
    steps.iter().flat_map(within).collect()
}

/// A role counts even if none of its tasks is selected: Ansible ends each with a hidden task.
pub fn has_work(tags: &TagFilter, steps: &[Step]) -> bool {
    steps.iter().any(|step| match step {
        Step::Task(task) => tags.selects(task),
        Step::Block(block) => [&block.block, &block.rescue, &block.always].iter().any(|steps| has_work(tags, steps)),
        Step::Role(_) => true,
    })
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
            first_task: batch.plan.first_task.clone(),
            is_rescuable: false,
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
        if self.batch.run.tags.selects(&play.gather) {
            let mut ignorant = self.running(members);
            ignorant.retain(|member| self.needs_facts(member));
            self.task(&play.gather, &ignorant);
        }
        for section in play.sections() {
            let mut entered = members.to_vec();
            entered.retain(|member| member.stage() != Stage::Failed);
            self.steps(section, &entered);
            if self.batch.plan.force_handlers {
                self.despite_failures(&entered, |flow| flow.flush_handlers(&entered));
            } else {
                self.flush_handlers(&entered);
            }
        }
    }

    fn needs_facts(&self, member: &Member) -> bool {
        let has_facts = || member.host.learnt.read().facts.reported.contains_key(FACTS_GATHERED);
        let Batch { run, plan, .. } = &*self.batch;
        plan.gathers_facts(run) && !(run.settings.gathering == Gathering::Smart && has_facts())
    }

    fn steps(&mut self, steps: &[Step], members: &[Arc<Member>]) {
        for (index, step) in steps.iter().enumerate() {
            let (running, unreachable) = (self.running(members), in_stage(members, Stage::Unreachable));
            unreachable.iter().for_each(|member| member.progress.lock().missed.push(step.clone()));
            match step {
                _ if running.is_empty() && unreachable.is_empty() => return,
                _ if running.is_empty() => {}
                Step::Block(block) => self.block(block, &running),
                Step::Role(role) => self.role(role, running),
                Step::Task(task) => {
                    self.first_task.take_if(|first| Arc::ptr_eq(first, task));
                    if self.first_task.is_none() && self.batch.run.tags.selects(task) {
                        self.upcoming.clear();
                        crate::task::upcoming(&steps[index + 1..], &mut self.upcoming);
                        self.task(task, &running);
                    }
                }
            }
        }
    }

    fn block(&mut self, block: &Block, members: &[Arc<Member>]) {
        let has_rescue = has_work(&self.batch.run.tags, &block.rescue);
        let was_rescuable = self.is_rescuable;
        self.is_rescuable |= has_rescue;
        match &block.retry {
            Some(retry) => self.retry_block(block, retry, members),
            None => self.steps(&block.block, members),
        }
        self.is_rescuable = was_rescuable;

        if has_rescue {
            self.steps(&block.rescue, &resume(members, Stage::Failed));
        }
        if !block.always.is_empty() {
            self.despite_failures(members, |flow| flow.steps(&block.always, members));
        }
    }

    /// Does `work` with the failed hosts taking part. Afterwards they are failed again, unless forgiven.
    fn despite_failures(&mut self, members: &[Arc<Member>], work: impl FnOnce(&mut Self)) {
        let failed = resume(members, Stage::Failed);
        let pardons: Vec<usize> = failed.iter().map(|member| member.progress.lock().pardons).collect();
        work(self);
        for (member, pardons) in failed.iter().zip(pardons) {
            let mut progress = member.progress.lock();
            if progress.pardons == pardons && !matches!(progress.stage, Stage::Out | Stage::Unreachable) {
                progress.stage = Stage::Failed;
            }
        }
    }

    fn role(&mut self, role: &RoleSteps, members: Members) {
        let key = role.role.key;
        let is_due =
            |member: &Arc<Member>| role.role.allow_duplicates || !member.progress.lock().roles_done.contains(&key);
        let (members, done): (Members, Members) = members.into_iter().partition(is_due);
        self.steps(&role.steps, &members);
        if !done.is_empty() {
            // Ansible passes over a repeated role task by task, so the roles that it imports run again.
            self.steps(&imported_roles(&role.steps), &done);
        }
        resume(&members, Stage::LeavingRole);
        for member in &members {
            let mut progress = member.progress.lock();
            if progress.stage == Stage::Running && progress.roles_begun.contains(&key) {
                progress.roles_done.insert(key);
            }
        }
    }
}
