//! The one way through a play: the order of its sections, blocks and roles, and which of its tasks are selected.
//!
//! A run is a [`Walker`] that takes hosts along. `check` and `plan` share another, which only asks what may happen.

use std::collections::HashMap;
use std::sync::Arc;

use playbox_project::playbook::{Block, Play, Role, RoleKey, RoleSteps, Step, TagFilter, Task};

/// Whether something happens. To a run, nothing is `Maybe`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    #[default]
    Never,
    Maybe,
    Sure,
}

impl Reach {
    pub fn sure_if(is_sure: bool) -> Self {
        if is_sure { Self::Sure } else { Self::Maybe }
    }
}

/// The rule for repeated roles: one has run once a task of it was not skipped, and it has then come to its end.
#[derive(Default)]
pub struct Roles {
    begun: HashMap<RoleKey, Reach>,
    done: HashMap<RoleKey, Reach>,
}

impl Roles {
    /// Whether the role is passed over, as one that has run.
    pub fn has_run(&self, role: &Role) -> Reach {
        self.done.get(&role.key).copied().filter(|_| !role.allow_duplicates).unwrap_or_default()
    }

    /// Notes a task that was not skipped.
    pub fn note_task(&mut self, task: &Task, reach: Reach) {
        task.role.iter().for_each(|role| raise(&mut self.begun, role.key, reach));
    }

    pub fn note_end(&mut self, role: &Role, reach: Reach) {
        raise(&mut self.done, role.key, self.begun.get(&role.key).copied().unwrap_or_default().min(reach));
    }
}

fn raise(roles: &mut HashMap<RoleKey, Reach>, key: RoleKey, reach: Reach) {
    let known = roles.entry(key).or_default();
    *known = reach.max(*known);
}

/// How things stand where a walk is.
pub struct Place {
    /// Tasks are passed over until this one comes.
    pub first_task: Option<Arc<Task>>,
    /// Some block around the current step has a `rescue` still to come.
    pub is_rescuable: bool,
}

/// Who goes on to a step.
pub enum Arrival<Hosts> {
    These(Hosts),
    Nobody,
    /// Nor to any after it in its list.
    NobodyLeft,
}

/// Has a say at each part of a play. Where it is given `steps`, calling that walks the part's steps.
pub trait Walker: Sized {
    /// Those who go through the steps together.
    type Hosts;

    fn place(&mut self) -> &mut Place;
    fn tags(&self) -> &TagFilter;

    fn gather(&mut self, task: &Arc<Task>, hosts: &Self::Hosts);
    /// The handlers are flushed after it.
    fn section(&mut self, name: &'static str, hosts: &Self::Hosts, steps: impl Fn(&mut Self, &Self::Hosts));
    fn arrive(&mut self, step: &Step, hosts: &Self::Hosts) -> Arrival<Self::Hosts>;
    /// `later` are the steps after it in its list.
    fn task(&mut self, task: &Arc<Task>, is_selected: bool, later: &[Step], hosts: &Self::Hosts);

    /// Around a block's three sections.
    fn block(&mut self, _block: &Block, sections: impl FnOnce(&mut Self)) {
        sections(self);
    }
    /// The `block` section, which its `until` may repeat.
    fn attempt(&mut self, block: &Block, hosts: &Self::Hosts, steps: impl Fn(&mut Self, &Self::Hosts));
    /// Without `has_work`, the tags leave nothing of it, and it rescues nobody.
    fn rescue(&mut self, has_work: bool, hosts: &Self::Hosts, steps: impl Fn(&mut Self, &Self::Hosts));
    fn always(&mut self, block: &Block, hosts: &Self::Hosts, steps: impl Fn(&mut Self, &Self::Hosts));

    /// `steps` is also told whether the role has run for those hosts.
    fn role(&mut self, role: &Arc<Role>, hosts: &Self::Hosts, steps: impl Fn(&mut Self, &Self::Hosts, bool));
}

pub fn play<W: Walker>(walker: &mut W, play: &Play, hosts: &W::Hosts) {
    if walker.tags().selects(&play.gather) {
        walker.gather(&play.gather, hosts);
    }
    for (name, section) in ["pre_tasks", "roles and tasks", "post_tasks"].into_iter().zip(play.sections()) {
        walker.section(name, hosts, |walker, hosts| steps(walker, section, hosts));
    }
}

/// Also for what a dynamic include brings.
pub fn steps<W: Walker>(walker: &mut W, list: &[Step], hosts: &W::Hosts) {
    for (index, step) in list.iter().enumerate() {
        let hosts = match walker.arrive(step, hosts) {
            Arrival::These(hosts) => hosts,
            Arrival::Nobody => continue,
            Arrival::NobodyLeft => return,
        };
        match step {
            Step::Block(inner) => walker.block(inner, |walker| block(walker, inner, &hosts)),
            Step::Role(inner) => role(walker, inner, &hosts),
            Step::Task(task) => {
                let first_task = &mut walker.place().first_task;
                first_task.take_if(|first| Arc::ptr_eq(first, task));
                let is_selected = first_task.is_none() && walker.tags().selects(task);
                walker.task(task, is_selected, &list[index + 1..], &hosts);
            }
        }
    }
}

fn block<W: Walker>(walker: &mut W, block: &Block, hosts: &W::Hosts) {
    let (has_rescue, was_rescuable) = (has_work(walker.tags(), &block.rescue), walker.place().is_rescuable);
    walker.place().is_rescuable |= has_rescue;
    walker.attempt(block, hosts, |walker, hosts| steps(walker, &block.block, hosts));
    walker.place().is_rescuable = was_rescuable;
    walker.rescue(has_rescue, hosts, |walker, hosts| steps(walker, &block.rescue, hosts));
    walker.always(block, hosts, |walker, hosts| steps(walker, &block.always, hosts));
}

fn role<W: Walker>(walker: &mut W, RoleSteps { role, steps: list }: &RoleSteps, hosts: &W::Hosts) {
    walker.role(role, hosts, |walker, hosts, has_run| match has_run {
        // Ansible passes over a repeated role task by task, so the roles that it imports run again.
        true => steps(walker, &imported_roles(list), hosts),
        false => steps(walker, list, hosts),
    });
}

fn imported_roles(steps: &[Step]) -> Vec<Step> {
    let within = |step: &Step| match step {
        Step::Task(_) => Vec::new(),
        Step::Block(block) => [imported_roles(&block.block), imported_roles(&block.always)].concat(),
        Step::Role(_) => vec![step.clone()],
    };
    steps.iter().flat_map(within).collect()
}

/// A role counts even if none of its tasks is selected: Ansible ends each with a hidden task.
fn has_work(tags: &TagFilter, steps: &[Step]) -> bool {
    steps.iter().any(|step| match step {
        Step::Task(task) => tags.selects(task),
        Step::Block(block) => [&block.block, &block.rescue, &block.always].iter().any(|steps| has_work(tags, steps)),
        Step::Role(_) => true,
    })
}

/// Every task under `steps`, in the order written.
pub fn tasks_of(steps: &[Step]) -> impl Iterator<Item = &Arc<Task>> {
    tasks_in(steps, |block| [&block.block, &block.rescue, &block.always])
}

/// Those that come if nothing fails.
pub fn tasks_without_failure(steps: &[Step]) -> impl Iterator<Item = &Arc<Task>> {
    tasks_in(steps, |block| [&block.block, &[], &block.always])
}

/// The tasks under `steps`, looking only into these `sections` of each block.
pub fn tasks_in(steps: &[Step], sections: fn(&Block) -> [&[Step]; 3]) -> impl Iterator<Item = &Arc<Task>> {
    let mut open = vec![steps.iter()];
    std::iter::from_fn(move || {
        loop {
            match open.last_mut()?.next() {
                Some(Step::Task(task)) => return Some(task),
                Some(Step::Block(block)) => open.extend(sections(block).into_iter().rev().map(<[Step]>::iter)),
                Some(Step::Role(role)) => open.push(role.steps.iter()),
                None => drop(open.pop()),
            }
        }
    })
}
