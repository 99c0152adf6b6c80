//! Starts one task on a set of hosts, and draws the consequences for the batch.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use playbox_project::playbook::{ActionKind, Task};
use playbox_template::Scope;

use super::settle::Dispatch;
use super::{Flow, Once, in_stage};
use crate::action::Action;
use crate::batch::{Halt, Member, Stage};
use crate::events::{Event, TaskRef};
use crate::host::Standing;
use crate::keyword::{Keyword, Render};
use crate::run::Run;
use crate::task;
use crate::variables::Variables;
use crate::workers::Pace;

/// What is decided once for all of a task's hosts, from the variables of the first.
#[derive(Default)]
pub struct Rules {
    once: Option<Once>,
    is_fatal: bool,
    throttle: Option<usize>,
}

impl Rules {
    pub fn of(run: &Run, task: &Task, scope: &dyn Render, is_lockstep: bool) -> playbox_value::Result<Self> {
        let (keywords, once) = (&task.keywords, Once::of(task, scope)?);
        if let (Some(Once::InPlay), Some(keyword), false) = (once, &keywords.run_once, is_lockstep) {
            return Err(playbox_value::Error::new("`run_once: play` needs the linear strategy").at(&keyword.span));
        }
        // Each host reads it again for itself.
        super::breakpoint::Breakpoint::of(task, scope)?;
        Ok(Self {
            once,
            is_fatal: keywords.any_errors_fatal.flag(scope)?.unwrap_or(run.settings.any_errors_fatal),
            throttle: keywords.throttle.count(scope)?.filter(|limit| *limit > 0).map(|limit| limit as usize),
        })
    }
}

impl Flow {
    pub(super) fn start(&mut self, task: &Arc<Task>, members: &[Arc<Member>]) {
        let Some(first) = members.first() else { return };
        self.batch.refresh_rosters();
        if let Some(refusal) = self.batch.run.slicing.as_ref().and_then(|_| crate::slice::task_refusals(task).pop()) {
            return self.batch.stop(Halt::Aborted(refusal));
        }
        if let ActionKind::Meta(meta) = task.action.kind {
            return self.meta(task, meta, members);
        }
        let (name, rules) =
            self.with_scope(task, first, |scope| (crate::names::banner_name(scope, task), self.rules(scope, task)));
        let rules = match rules {
            Ok(rules) if self.is_confirmed(task, &name) => rules,
            Ok(_) => return,
            Err(error) => return self.batch.stop(Halt::Aborted(error)),
        };

        let action = Action::named(&task.action.name);
        let is_single = rules.once.is_some() || action.is_some_and(Action::runs_on_first_host_only);
        let chosen = if is_single { &members[..1] } else { members };
        let identity = (rules.once == Some(Once::InPlay)).then(|| self.next_identity(task));
        let earlier = identity.as_ref().and_then(|identity| self.batch.plan.ledger.find(identity));
        let upcoming = std::mem::take(&mut self.upcoming);
        let dispatch = Arc::new(Dispatch { identity, upcoming, ..self.dispatch(task, name, rules.once) });
        if let Some(earlier) = earlier {
            // A failure that was rescued is one for later batches too, or they would go on as if all were well.
            if dispatch.recall(first, &earlier) {
                self.announce(task, &dispatch.name, 1);
                dispatch.record(first, &earlier.result, self.place.is_rescuable);
                self.after_failure(&rules, members);
            }
            return;
        }
        self.announce(task, &dispatch.name, chosen.len());
        let (any_failed, inclusions) = self.spread(&dispatch, chosen, rules.throttle);
        let (failed_to_load, included) = self.load_includes(&dispatch, chosen, inclusions);
        if (any_failed || failed_to_load) && self.is_lockstep() {
            self.after_failure(&rules, members);
        }
        for (steps, members) in included {
            crate::walk::steps(self, &steps, &members);
        }
    }

    pub(super) fn dispatch(&self, task: &Arc<Task>, name: String, once: Option<Once>) -> Dispatch {
        let (batch, is_rescuable) = (self.batch.clone(), self.place.is_rescuable);
        Dispatch { batch, task: task.clone(), name, is_rescuable, once, identity: None, upcoming: Vec::new() }
    }

    /// Looks at a task as one host sees it.
    pub(super) fn with_scope<R>(&self, task: &Arc<Task>, member: &Member, look: impl FnOnce(&Scope) -> R) -> R {
        let mut variables = Variables::of_task(&self.batch, &self.batch.run.engine, task, Some(&member.host));
        // A file that cannot be loaded fails the task itself, on each host that needs it.
        let _ = variables.load_files();
        look(&variables.scope())
    }

    pub(super) fn announce(&self, task: &Task, name: &str, hosts: usize) {
        let task = TaskRef { definition: task, name };
        self.batch.run.emit(Event::TaskStarted { task, hosts, lockstep: self.is_lockstep() });
    }

    pub(super) fn rules(&self, scope: &Scope, task: &Task) -> playbox_value::Result<Rules> {
        let run = &self.batch.run;
        let mut rules = Rules::of(run, task, scope, self.is_lockstep())?;
        if !self.is_lockstep() {
            let has_limit = self.batch.plan.max_fail_percentage.is_some();
            let asked = [
                ("run_once", rules.once.is_some()),
                ("any_errors_fatal", rules.is_fatal),
                ("max_fail_percentage", has_limit),
            ];
            for (keyword, _) in asked.iter().filter(|(_, is_set)| *is_set) {
                run.warn(&format!("`{keyword}` has no effect unless the strategy is linear"));
            }
            rules.once = None;
        }
        Ok(rules)
    }

    /// Under `--step`, asks whether to run the task.
    fn is_confirmed(&self, task: &Task, name: &str) -> bool {
        let run = &self.batch.run;
        if !run.stepping.load(Ordering::Relaxed) {
            return true;
        }
        let kind = if task.is_handler { "HANDLER" } else { "TASK" };
        let answer = run
            .ask(&format!("Perform task: {kind}: {name} (N)o/(y)es/(c)ontinue: "), true)
            .and_then(|answer| answer.ok_or_else(|| playbox_value::Error::new("--step needs a terminal to ask on")));
        match answer.map(|answer| answer.trim().to_lowercase()) {
            Ok(answer) if answer == "c" || answer == "continue" => run.stepping.swap(false, Ordering::Relaxed),
            Ok(answer) => answer == "y" || answer == "yes",
            Err(error) => {
                self.batch.stop(Halt::Aborted(error));
                false
            }
        }
    }

    /// Runs the task on each host. Returns whether any failed, and what each host is to include.
    fn spread(
        &self,
        dispatch: &Arc<Dispatch>,
        members: &[Arc<Member>],
        throttle: Option<usize>,
    ) -> (bool, Vec<Vec<task::Inclusion>>) {
        let (run, task) = (&self.batch.run, &dispatch.task);
        let width = throttle.map_or(run.forks, |limit| limit.min(run.forks));
        let settled = if self.is_lockstep() {
            let dispatch = dispatch.clone();
            run.workers.map(members.to_vec(), width, pace(task), move |member| dispatch.run_on(member))
        } else {
            let slots = &self.batch.slots;
            let on_host = |member| slots.hold("", run.forks, || dispatch.run_on(member));
            // The task is known by its position, since each host that includes a file loads its own copy.
            let throttled = |member| match throttle {
                Some(limit) => slots.hold(&task.span.to_string(), limit, || on_host(member)),
                None => on_host(member),
            };
            members.iter().map(|member| throttled(member)).collect()
        };
        (settled.iter().any(|host| host.has_failed), settled.into_iter().map(|host| host.inclusions).collect())
    }

    pub(super) fn after_failure(&self, rules: &Rules, members: &[Arc<Member>]) {
        let batch = &self.batch;
        // What runs once is done for all, also for the hosts that did not include or notify it.
        let is_fatal = rules.is_fatal || rules.once.is_some() && !self.place.is_rescuable;
        let dragged_down = if is_fatal {
            &batch.members
        } else if rules.once.is_some() {
            members
        } else {
            &[]
        };
        for member in in_stage(dragged_down, Stage::Running) {
            batch.fail(&member, self.place.is_rescuable);
        }
        if is_fatal && !self.place.is_rescuable {
            // Hosts that `end_host` took out would otherwise carry the playbook on.
            let retired = batch.members.iter().filter(|member| member.host.standing() == Standing::Retired);
            retired.for_each(|member| batch.set_standing(&member.host, Standing::Failed));
        }
        if batch.has_too_many_failures() {
            in_stage(&batch.members, Stage::Running).iter().for_each(|member| batch.fail(member, false));
        }
    }
}

fn pace(task: &Task) -> Pace {
    let is_local = matches!(task.action.kind, ActionKind::Include(_))
        || Action::named(&task.action.name).is_some_and(Action::never_waits);
    let sleeps = !task.until.is_empty()
        || task.retries.is_some()
        || task.loop_control.as_ref().is_some_and(|control| control.pause.is_some());
    if is_local && !sleeps { Pace::Computing } else { Pace::Waiting }
}
