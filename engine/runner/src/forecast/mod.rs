//! Walks a play as `flow` would, with no host's results. `check` and `plan` both see a play through this.

mod pending;
mod sight;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
use playbox_project::config::Gathering;
use playbox_project::playbook::{ActionKind, Block, LoadError, Meta, Role, RoleKey, RoleSteps, Setting, Step, Task};
use playbox_template::trial;
use playbox_value::{Map, Result, Value};

use crate::run::tasks_of;
use crate::{Action, actions, flow, task};
use pending::Pending;
pub use sight::{Sight, follow_variables, unanswered};

/// Past this many tasks in a play, an include that has been followed once is not followed again.
const REPEAT_LIMIT: usize = 20_000;

/// Whether every host comes to a step, unless a failure ends its play. Its `when` may then still skip it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    #[default]
    Never,
    Maybe,
    Sure,
}

impl Reach {
    fn sure_if(is_sure: bool) -> Self {
        if is_sure { Self::Sure } else { Self::Maybe }
    }
}

pub enum Part<'a> {
    Section(&'static str),
    Block(&'a Block),
    /// What stands for a block's `until` and `retries`.
    Retry(&'a Arc<Task>),
    Rescue,
    Always,
    /// With whether it has run already.
    Role(&'a Arc<Role>, Reach),
    /// Has the handlers that may be due inside it.
    Flush,
    /// Has what it includes, or flushes, inside it.
    Task(&'a Arc<Task>),
}

/// How things stand at a step.
#[derive(Clone, Copy)]
pub struct Position {
    pub reach: Reach,
    /// A failure here may be put right.
    pub is_rescuable: bool,
    /// It comes from a dynamic include, whose file an earlier task may yet change.
    pub is_included: bool,
}

/// Why the content of a dynamic include is not walked.
pub enum Unseen {
    /// Its target is a template.
    Undecided,
    Faulty(LoadError),
    /// It is inside itself, or past the limit on repeats.
    Repeated,
}

pub trait Visitor {
    /// Whether it is worth the time to read what `include_vars` names, and to follow an include more than once.
    fn is_thorough(&self) -> bool {
        true
    }

    fn enter(&mut self, part: &Part, position: Position, sight: &Sight);
    fn leave(&mut self, part: &Part);
    /// About the include that was entered last.
    fn unseen(&mut self, task: &Task, why: Unseen, position: Position);
    /// An included role has brought these handlers.
    fn handlers(&mut self, _handlers: &[Arc<Task>], _position: Position) {}
    /// What `include_vars` would bring.
    fn variables(&mut self, _task: &Task, _included: &Result<Map>) {}
}

struct Walk<'a> {
    sight: &'a mut Sight,
    visitor: &'a mut dyn Visitor,
    position: Position,
    first_task: Option<Arc<Task>>,
    /// Whether a task of each role has not been skipped, and whether the role has then come to its end.
    roles_begun: HashMap<RoleKey, Reach>,
    roles_done: HashMap<RoleKey, Reach>,
    /// A `meta` task has come that may end the play early, or the role.
    may_have_ended: bool,
    may_have_left_role: bool,
    pending: Pending,
    /// The handlers that no flush has come to yet, by address.
    idle_handlers: IndexMap<usize, Arc<Task>>,
    open_includes: Vec<String>,
    followed_includes: HashSet<String>,
    tasks_walked: usize,
}

/// Shows `visitor` each part of the play in the order of a run, and at last the handlers that nothing notifies.
pub fn walk(sight: &mut Sight, visitor: &mut dyn Visitor) {
    let play = sight.play.clone();
    let mut walk = Walk {
        first_task: sight.plan.first_task.clone(),
        pending: Pending::new(&sight.batches[0]),
        sight,
        visitor,
        position: Position { reach: Reach::Sure, is_rescuable: false, is_included: false },
        roles_begun: HashMap::new(),
        roles_done: HashMap::new(),
        may_have_ended: false,
        may_have_left_role: false,
        idle_handlers: play.handlers.iter().map(by_address).collect(),
        open_includes: Vec::new(),
        followed_includes: HashSet::new(),
        tasks_walked: 0,
    };
    walk.gather();
    for (name, steps) in ["pre_tasks", "roles and tasks", "post_tasks"].into_iter().zip(play.sections()) {
        walk.part(Part::Section(name), Reach::Sure, |walk| {
            walk.steps(steps);
            walk.flush(Reach::Sure);
        });
    }
    for handler in std::mem::take(&mut walk.idle_handlers).values() {
        walk.task(handler, Reach::Never);
    }
}

fn by_address(task: &Arc<Task>) -> (usize, Arc<Task>) {
    (Arc::as_ptr(task).addr(), task.clone())
}

impl Walk<'_> {
    /// `reach` is that of the part, for a host that has come to what is around it.
    fn part(&mut self, part: Part, reach: Reach, inside: impl FnOnce(&mut Self)) {
        let outer = self.position;
        self.position.reach =
            outer.reach.min(reach).min(Reach::sure_if(!self.may_have_ended && !self.may_have_left_role));
        self.visitor.enter(&part, self.position, self.sight);
        inside(self);
        self.visitor.leave(&part);
        self.position = outer;
    }

    fn gather(&mut self) {
        let (run, play, plan) = (&self.sight.run, self.sight.play.clone(), &self.sight.plan);
        if plan.gathers_facts(run) && run.tags.selects(&play.gather) {
            let is_decided = play.gather_facts.is_none() || plan.gather_facts.is_some();
            self.task(&play.gather, Reach::sure_if(is_decided && run.settings.gathering != Gathering::Smart));
        }
    }

    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Block(block) => self.part(Part::Block(block), Reach::Sure, |walk| walk.block(block)),
                Step::Role(role) => self.role(role),
                Step::Task(task) => {
                    self.first_task.take_if(|first| Arc::ptr_eq(first, task));
                    let is_selected = self.first_task.is_none() && self.sight.run.tags.selects(task);
                    self.task(task, if is_selected { Reach::Sure } else { Reach::Never });
                }
            }
        }
    }

    fn block(&mut self, block: &Block) {
        let was_rescuable = self.position.is_rescuable;
        let forgives = |task: &&Arc<Task>| matches!(task.action.kind, ActionKind::Meta(Meta::ClearHostErrors));
        self.position.is_rescuable |=
            flow::has_work(&self.sight.run.tags, &block.rescue) || tasks_of(&block.always).iter().any(forgives);
        self.steps(&block.block);
        if let Some(retry) = &block.retry {
            let is_selected = tasks_of(&block.block).iter().any(|task| self.sight.run.tags.selects(task));
            self.part(Part::Retry(retry), if is_selected { Reach::Sure } else { Reach::Never }, |_| {});
        }
        self.position.is_rescuable = was_rescuable;
        self.part(Part::Rescue, Reach::Maybe, |walk| walk.steps(&block.rescue));
        self.part(Part::Always, Reach::Sure, |walk| walk.steps(&block.always));
    }

    fn role(&mut self, RoleSteps { role, steps }: &RoleSteps) {
        let done = self.roles_done.get(&role.key).copied().filter(|_| !role.allow_duplicates).unwrap_or_default();
        self.part(Part::Role(role, done), Reach::sure_if(done != Reach::Maybe), |walk| {
            let was_leaving = walk.may_have_left_role;
            match done {
                Reach::Sure => walk.steps(&flow::imported_roles(steps)),
                _ => walk.steps(steps),
            }
            walk.may_have_left_role = was_leaving;
            let begun = walk.roles_begun.get(&role.key).copied().unwrap_or_default();
            raise(&mut walk.roles_done, role.key, begun.min(walk.position.reach));
        });
    }

    /// The handlers that may run here, in their order. A host that does not flush keeps them for the next.
    fn flush(&mut self, reach: Reach) {
        let kept = (reach != Reach::Sure).then(|| self.pending.waiting());
        self.part(Part::Flush, reach, |walk| {
            let mut next = 0;
            while let Some(position) = walk.pending.take_next(next) {
                let handler = walk.sight.batches[0].handlers.lock().tasks[position].clone();
                walk.idle_handlers.shift_remove(&by_address(&handler).0);
                walk.task(&handler, Reach::Maybe);
                next = position + 1;
            }
        });
        kept.into_iter().for_each(|kept| self.pending.restore(kept));
    }

    fn task(&mut self, task: &Arc<Task>, reach: Reach) {
        self.tasks_walked += 1;
        self.part(Part::Task(task), reach, |walk| {
            if walk.position.reach != Reach::Never {
                walk.effects(task);
            }
            if let ActionKind::Include(_) = task.action.kind {
                walk.include(task);
            }
        });
    }

    /// What a task leaves to those after it.
    fn effects(&mut self, task: &Arc<Task>) {
        match task.action.kind {
            ActionKind::Meta(Meta::FlushHandlers) => {
                self.flush(self.position.reach.min(Reach::sure_if(is_unconditional(task))))
            }
            // A host that a refreshed inventory no longer has leaves the play.
            ActionKind::Meta(Meta::EndBatch | Meta::EndHost | Meta::EndPlay | Meta::RefreshInventory) => {
                self.may_have_ended = true
            }
            ActionKind::Meta(Meta::EndRole) => self.may_have_left_role = true,
            ActionKind::Meta(_) => {}
            _ => {
                if let Some(role) = &task.role {
                    let runs = Reach::sure_if(runs_on_every_host(task) && !self.may_skip_itself(task));
                    raise(&mut self.roles_begun, role.key, runs.min(self.position.reach));
                }
                if task::has_result(task) {
                    task.keywords.notify.iter().for_each(|notify| self.pending.notify(notify));
                }
                self.sight.unsettle(task::assigned_names(task));
                if self.visitor.is_thorough() && Action::named(&task.action.name) == Some(Action::IncludeVars) {
                    self.include_vars(task);
                }
            }
        }
    }

    /// Whether the action may answer that it was skipped.
    fn may_skip_itself(&self, task: &Task) -> bool {
        self.sight.run.options.check
            || task.keywords.check_mode.is_some()
            || ["creates", "removes", "verbosity"].iter().any(|name| task.action.arguments.contains_key(*name))
    }

    fn include_vars(&mut self, task: &Arc<Task>) {
        let Some(variables) = self.sight.variables(task).next() else { return };
        let included = trial::run(|| actions::included_variables(&variables, task));
        self.visitor.variables(task, &included);
        self.sight.unsettle(included.iter().flat_map(|included| included.keys()).filter_map(Value::as_str));
    }

    /// Walks what an include holds now, if it names its target outright.
    fn include(&mut self, task: &Arc<Task>) {
        let Err(why) = self.follow(task) else { return };
        if self.position.reach != Reach::Never {
            self.pending.notify_all();
        }
        self.visitor.unseen(task, why, self.position);
    }

    fn follow(&mut self, task: &Arc<Task>) -> Result<(), Unseen> {
        let (run, arguments) = (self.sight.run.clone(), &task.action.arguments);
        if Value::Map(arguments.clone()).needs_rendering() {
            return Err(Unseen::Undecided);
        }
        let target = run.loader.locate(task, arguments).map_err(Unseen::Faulty)?;
        let key = format!("{target:?} {}", self.position.reach == Reach::Never);
        let is_repeat = !self.followed_includes.insert(key.clone());
        let takes_repeats = self.visitor.is_thorough() && self.tasks_walked < REPEAT_LIMIT;
        if self.open_includes.contains(&key) || is_repeat && !takes_repeats {
            return Err(Unseen::Repeated);
        }
        let included = run.loader.include(task, &target, &Map::new()).map_err(Unseen::Faulty)?;

        self.position.reach = self.position.reach.min(Reach::sure_if(runs_on_every_host(task)));
        self.position.is_included = true;
        self.visitor.handlers(&included.handlers, self.position);
        self.idle_handlers.extend(included.handlers.iter().map(by_address));
        if self.position.reach != Reach::Never {
            self.sight.batches.iter().for_each(|batch| flow::take_in(batch, &included));
        }
        if self.position.reach == Reach::Maybe {
            self.pending.doubt(included.handlers.len());
        }
        if task.repeat.is_some() && self.position.reach != Reach::Never {
            // What one item notifies is due at a flush in the next.
            let selected = tasks_of(&included.steps).into_iter().filter(|task| run.tags.selects(task));
            selected.filter_map(|task| task.keywords.notify.as_ref()).for_each(|notify| self.pending.notify(notify));
        }
        let mut own = loop_variables(task);
        own.retain(|name| !self.sight.unsettled.contains_key(*name));
        self.sight.unsettle(own.iter().copied());
        self.open_includes.push(key);
        self.steps(&included.steps);
        self.open_includes.pop();
        own.iter().for_each(|name| drop(self.sight.unsettled.remove(name)));
        Ok(())
    }
}

/// The names that a task's loop sets, as far as they are written out.
fn loop_variables(task: &Task) -> Vec<&str> {
    let control = task.loop_control.as_deref();
    let item = control.and_then(|control| control.loop_var.as_ref()).map_or(Some("item"), |name| name.value.as_str());
    let index = control.and_then(|control| control.index_var.as_ref()?.value.as_str());
    [item, index].into_iter().flatten().filter(|_| task.repeat.is_some()).collect()
}

fn raise(roles: &mut HashMap<RoleKey, Reach>, key: RoleKey, reach: Reach) {
    let known = roles.entry(key).or_default();
    *known = reach.max(*known);
}

pub fn is_unconditional(task: &Task) -> bool {
    task.keywords.when.iter().all(|condition| condition.value.as_bool() == Some(true))
}

fn runs_on_every_host(task: &Task) -> bool {
    let is_single = may_be_on(&task.keywords.run_once)
        || Action::named(&task.action.name).is_some_and(Action::runs_on_first_host_only);
    is_unconditional(task) && !may_have_no_items(task) && !is_single
}

pub fn may_be_on(flag: &Option<Setting>) -> bool {
    flag.as_ref().is_some_and(|flag| flag.value.to_boolean() != Some(false))
}

pub fn may_have_no_items(task: &Task) -> bool {
    task.repeat.as_ref().is_some_and(|repeat| {
        let items = repeat.items.value.as_list().map_or(&[][..], |items| items);
        match repeat.lookup.as_deref() {
            // What is written out and is no list is a fault.
            None if !repeat.items.value.needs_rendering() => repeat.items.value.as_list().is_some() && items.is_empty(),
            None | Some("list") => items.is_empty(),
            Some("items") => items.iter().all(|item| item.needs_rendering() || item.as_list().is_some()),
            Some(_) => true,
        }
    })
}
