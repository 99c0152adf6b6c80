//! Takes the runner's walk of a play with no host's results. `check` and `plan` both see a play through this.

mod pending;
mod sight;

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;
use playbox_project::config::Gathering;
use playbox_project::playbook::{ActionKind, Block, LoadError, Meta, Role, Setting, Step, TagFilter, Task};
pub use playbox_runner::walk::Reach;
use playbox_runner::walk::{self, Arrival, Place, Roles, Walker, tasks_of};
use playbox_runner::{Action, actions, flow, task};
use playbox_value::{Map, Result, Value};

use pending::Pending;
pub use sight::{Sight, follow_variables, unanswered};

/// Past this many tasks in a play, an include that has been followed once is not followed again.
const REPEAT_LIMIT: usize = 20_000;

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
    /// Whether every host comes to the step, unless a failure ends its play. Its `when` may then still skip it.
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
    place: Place,
    roles: Roles,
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
        place: Place { first_task: sight.plan.first_task.clone(), is_rescuable: false },
        pending: Pending::new(&sight.batches[0], &sight.trial),
        sight,
        visitor,
        position: Position { reach: Reach::Sure, is_rescuable: false, is_included: false },
        roles: Roles::default(),
        may_have_ended: false,
        may_have_left_role: false,
        idle_handlers: play.handlers.iter().map(by_address).collect(),
        open_includes: Vec::new(),
        followed_includes: HashSet::new(),
        tasks_walked: 0,
    };
    walk::play(&mut walk, &play, &());
    for handler in std::mem::take(&mut walk.idle_handlers).values() {
        walk.visit(handler, Reach::Never);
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
        self.position.is_rescuable = self.place.is_rescuable;
        self.visitor.enter(&part, self.position, self.sight);
        inside(self);
        self.visitor.leave(&part);
        self.position = outer;
    }

    /// The handlers that may run here, in their order. A host that does not flush keeps them for the next.
    fn flush(&mut self, reach: Reach) {
        let kept = (reach != Reach::Sure).then(|| self.pending.waiting());
        self.part(Part::Flush, reach, |walk| {
            let mut next = 0;
            while let Some(position) = walk.pending.take_next(next) {
                let handler = walk.sight.batches[0].handlers.lock().tasks[position].clone();
                walk.idle_handlers.shift_remove(&by_address(&handler).0);
                walk.visit(&handler, Reach::Maybe);
                next = position + 1;
            }
        });
        kept.into_iter().for_each(|kept| self.pending.restore(kept));
    }

    fn visit(&mut self, task: &Arc<Task>, reach: Reach) {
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
                let runs = Reach::sure_if(runs_on_every_host(task) && !self.may_skip_itself(task));
                self.roles.note_task(task, runs.min(self.position.reach));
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
        let included = actions::included_variables(&variables, task);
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
        let (run, arguments) = (self.sight.run.clone(), self.sight.settled_arguments(task).ok_or(Unseen::Undecided)?);
        let target = run.loader.locate(task, &arguments).map_err(Unseen::Faulty)?;
        let key = format!("{target:?} {}", self.position.reach == Reach::Never);
        let is_repeat = !self.followed_includes.insert(key.clone());
        let takes_repeats = self.visitor.is_thorough() && self.tasks_walked < REPEAT_LIMIT;
        if self.open_includes.contains(&key) || is_repeat && !takes_repeats {
            return Err(Unseen::Repeated);
        }
        let batches = if self.position.reach == Reach::Never { &[] } else { &self.sight.batches[..] };
        let included = flow::follow(&run, batches, task, &target, &Map::new()).map_err(Unseen::Faulty)?;

        self.position.reach = self.position.reach.min(Reach::sure_if(runs_on_every_host(task)));
        self.position.is_included = true;
        self.visitor.handlers(&included.handlers, self.position);
        self.idle_handlers.extend(included.handlers.iter().map(by_address));
        if self.position.reach == Reach::Maybe {
            self.pending.doubt(included.handlers.len());
        }
        if task.repeat.is_some() && self.position.reach != Reach::Never {
            // What one item notifies is due at a flush in the next.
            let selected = tasks_of(&included.steps).filter(|task| run.tags.selects(task));
            selected.filter_map(|task| task.keywords.notify.as_ref()).for_each(|notify| self.pending.notify(notify));
        }
        let mut own = loop_variables(task);
        own.retain(|name| !self.sight.unsettled.contains_key(*name));
        self.sight.unsettle(own.iter().copied());
        self.open_includes.push(key);
        walk::steps(self, &included.steps, &());
        self.open_includes.pop();
        own.iter().for_each(|name| drop(self.sight.unsettled.remove(name)));
        Ok(())
    }
}

impl Walker for Walk<'_> {
    type Hosts = ();

    fn place(&mut self) -> &mut Place {
        &mut self.place
    }

    fn tags(&self) -> &TagFilter {
        &self.sight.run.tags
    }

    fn gather(&mut self, task: &Arc<Task>, (): &()) {
        let Sight { run, play, plan, .. } = &self.sight;
        if plan.gathers_facts(run) {
            let is_decided = play.gather_facts.is_none() || plan.gather_facts.is_some();
            self.visit(task, Reach::sure_if(is_decided && run.settings.gathering != Gathering::Smart));
        }
    }

    fn section(&mut self, name: &'static str, (): &(), steps: impl Fn(&mut Self, &())) {
        self.part(Part::Section(name), Reach::Sure, |walk| {
            steps(walk, &());
            walk.flush(Reach::Sure);
        });
    }

    fn arrive(&mut self, _: &Step, (): &()) -> Arrival<()> {
        Arrival::These(())
    }

    fn task(&mut self, task: &Arc<Task>, is_selected: bool, _: &[Step], (): &()) {
        self.visit(task, if is_selected { Reach::Sure } else { Reach::Never });
    }

    fn block(&mut self, block: &Block, sections: impl FnOnce(&mut Self)) {
        self.part(Part::Block(block), Reach::Sure, sections);
    }

    fn attempt(&mut self, block: &Block, (): &(), steps: impl Fn(&mut Self, &())) {
        let forgives = |task: &Arc<Task>| matches!(task.action.kind, ActionKind::Meta(Meta::ClearHostErrors));
        self.place.is_rescuable |= tasks_of(&block.always).any(forgives);
        steps(self, &());
        if let Some(retry) = &block.retry {
            let is_selected = tasks_of(&block.block).any(|task| self.sight.run.tags.selects(task));
            self.part(Part::Retry(retry), if is_selected { Reach::Sure } else { Reach::Never }, |_| {});
        }
    }

    fn rescue(&mut self, _: bool, (): &(), steps: impl Fn(&mut Self, &())) {
        self.part(Part::Rescue, Reach::Maybe, |walk| steps(walk, &()));
    }

    fn always(&mut self, _: &Block, (): &(), steps: impl Fn(&mut Self, &())) {
        self.part(Part::Always, Reach::Sure, |walk| steps(walk, &()));
    }

    fn role(&mut self, role: &Arc<Role>, (): &(), steps: impl Fn(&mut Self, &(), bool)) {
        let has_run = self.roles.has_run(role);
        self.part(Part::Role(role, has_run), Reach::sure_if(has_run != Reach::Maybe), |walk| {
            let was_leaving = walk.may_have_left_role;
            steps(walk, &(), has_run == Reach::Sure);
            walk.may_have_left_role = was_leaving;
            walk.roles.note_end(role, walk.position.reach);
        });
    }
}

/// The names that a task's loop sets, as far as they are written out.
fn loop_variables(task: &Task) -> Vec<&str> {
    let control = task.loop_control.as_deref();
    let item = control.and_then(|control| control.loop_var.as_ref()).map_or(Some("item"), |name| name.value.as_str());
    let index = control.and_then(|control| control.index_var.as_ref()?.value.as_str());
    [item, index].into_iter().flatten().filter(|_| task.repeat.is_some()).collect()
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
