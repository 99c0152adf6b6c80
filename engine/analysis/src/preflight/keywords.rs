//! Has the run's own readers read the keywords that are written out.

use playbox_project::playbook::{ActionKind, Play, Task};
use playbox_runner::flow::Rules;
use playbox_runner::keyword::{AsWritten, Keyword};
use playbox_runner::plan::{Plan, Strategy, strategy_named};
use playbox_runner::retries::Retries;
use playbox_runner::run::Run;
use playbox_runner::task;
use playbox_template::check;
use playbox_value::{Diagnostic, Map};

use super::faults::{Certainty, Fault};
use super::templates::Reading;
use super::{Lack, is_meta};
use crate::forecast::{Sight, is_unconditional};

pub fn of_task(task: &Task, Sight { run, plan, .. }: &Sight) -> Vec<Fault> {
    let (has_result, is_lockstep) = (task::has_result(task), plan.strategy == Strategy::Linear);
    let no_variables = Map::new();
    let plain_loop =
        task.repeat.as_ref().filter(|repeat| repeat.lookup.is_none() && !repeat.items.value.needs_rendering());
    let mut faults = Vec::new();
    let mut note = |fault: Option<Diagnostic>, certainty| {
        faults.extend(fault.map(|fault| Fault::new(fault.at(&task.span), certainty)));
    };
    if is_meta(task) {
        // What stands for a block that is retried.
        note(Retries::of(task, &AsWritten).err().filter(|_| task.action.written == "block"), Certainty::OnRunning);
        return faults;
    }
    note(Rules::of(run, task, &AsWritten, is_lockstep).err(), Certainty::OnReaching);
    if let Some(repeat) = plain_loop {
        let items = task::loop_items(&run.engine.scope(&no_variables), repeat);
        note(items.err().map(|fault| fault.at(&repeat.items.span)), Certainty::OnReaching);
    }
    if let Some(control) = task.loop_control.as_ref().filter(|_| task.repeat.is_some()) {
        note(task::Control::new(&AsWritten, control).err(), Certainty::OnReaching);
    }
    // These fail ahead of the action, where neither `failed_when` nor `async` can excuse them.
    let unless_skipped = if is_unconditional(task) { Certainty::OnReaching } else { Certainty::OnRunning };
    note(task::check_flags(task, &AsWritten).err(), unless_skipped);
    if has_result {
        note(task::notifications(task, &AsWritten).err(), unless_skipped);
        note(task::delegation(task, &AsWritten).err(), unless_skipped);
        note(task.keywords.becomes.flag(&AsWritten).err(), Certainty::OnRunning);
        let module = if matches!(task.action.kind, ActionKind::Module) { &*task.action.name } else { "" };
        note(task::Orders::of(run, task, module.into(), &AsWritten).err(), unless_skipped);
    }
    faults
}

/// `unprepared` is what kept the play's hosts from being worked out.
pub fn of_play(run: &Run, play: &Play, unprepared: Option<&Diagnostic>) -> Vec<Fault> {
    let mut faults = Vec::new();
    if let Err(diagnostic) = Plan::of(run, play, &AsWritten, Vec::new()) {
        let name = play.strategy.text(&AsWritten).ok().flatten().unwrap_or_else(|| run.settings.strategy.clone());
        let lack = strategy_named(&name).is_err().then_some(Lack { kind: "strategy", name });
        faults.push(Fault { diagnostic: diagnostic.at(&play.span), certainty: Certainty::OnReaching, lack });
    }
    // A pattern that matches nothing is a fault only by a setting, and an earlier task may yet add its hosts.
    if let Some(fault) = unprepared.filter(|fault| fault.span.as_ref() == Some(&play.hosts.span))
        && !play.hosts.value.needs_rendering()
    {
        faults.push(Fault::new(fault.clone(), Certainty::Possible));
    }
    let Play { force_handlers, gather_facts, max_fail_percentage, order, serial, strategy, .. } = play;
    let optional = [force_handlers, gather_facts, max_fail_percentage, order, serial, strategy].into_iter().flatten();
    for setting in optional.chain([&play.hosts]).chain(&play.vars_files) {
        match Reading::new(check(&setting.value), &setting.value) {
            Ok(reading) => faults.extend(reading.faults(&run.engine, Certainty::OnReaching)),
            Err(fault) => faults.push(Fault::new(fault.at(&setting.span), Certainty::OnReaching)),
        }
    }
    faults
}
