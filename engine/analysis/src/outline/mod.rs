//! What a run would do, and in what order, worked out without touching a host: `playbox plan`.

mod steps;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use playbox_project::playbook::{Play, Playbook, Task};
use playbox_runner::plan::Strategy;
use playbox_runner::run::Run;
use playbox_runner::{Runner, play, workers};
use playbox_value::{Map, Result, Span};

use crate::forecast::{Sight, unanswered};

pub struct Outline {
    pub plays: Vec<PlayOutline>,
    /// What each module may do, such as `write` and `$dest`, with the modules that may.
    pub capabilities: BTreeMap<(&'static str, String), BTreeSet<String>>,
}

pub struct PlayOutline {
    pub name: String,
    pub span: Span,
    pub remarks: Vec<String>,
    pub batches: Vec<Vec<String>>,
    /// An earlier task changes the inventory, so that the batches may turn out otherwise.
    pub hosts_may_change: bool,
    /// What each batch goes through.
    pub steps: Vec<Node>,
}

pub struct Node {
    pub kind: Kind,
    /// For a task or a handler, its banner. A part that only a run can render is left as written.
    pub name: String,
    pub module: Option<String>,
    pub span: Option<Span>,
    pub remarks: Vec<String>,
    /// If nothing fails, a run comes to it, though `when` may then skip it.
    pub is_certain: bool,
    pub children: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Section,
    Role,
    Block,
    Task,
    Flush,
    Handler,
}

impl Node {
    fn new(kind: Kind, name: impl Into<String>) -> Self {
        let (remarks, children) = Default::default();
        Self { kind, name: name.into(), module: None, span: None, remarks, is_certain: true, children }
    }

    fn only(mut self, condition: impl Into<String>) -> Self {
        self.remarks.push(condition.into());
        Self { is_certain: false, ..self }
    }
}

/// Its remarks and capabilities are masked.
pub fn of(Runner(run): &Runner, playbooks: &[Playbook]) -> Result<Outline> {
    workers::with_large_stack(|| {
        let (mut plays, mut so_far, mut unsettled) = (Vec::new(), steps::SoFar::default(), Map::new());
        for play in playbooks.iter().flat_map(|playbook| &playbook.plays) {
            plays.push(outline(run, play, &mut so_far, &mut unsettled)?);
        }
        plays.iter_mut().for_each(|play| mask(&mut play.remarks, &mut play.steps, run.secrets()));
        let mut outline = Outline { plays, capabilities: Default::default() };
        for ((name, scope), modules) in so_far.capabilities {
            outline.capabilities.entry((name, run.secrets().mask(&scope))).or_default().extend(modules);
        }
        Ok(outline)
    })
}

fn mask(remarks: &mut [String], nodes: &mut [Node], secrets: &playbox_context::Secrets) {
    remarks.iter_mut().for_each(|remark| *remark = secrets.mask(remark));
    nodes.iter_mut().for_each(|node| mask(&mut node.remarks, &mut node.children, secrets));
}

fn outline(run: &Arc<Run>, play: &Arc<Play>, so_far: &mut steps::SoFar, unsettled: &mut Map) -> Result<PlayOutline> {
    let mut outline = PlayOutline {
        name: play.name.as_ref().unwrap_or(&play.hosts).value.to_string(),
        span: play.span.clone(),
        remarks: Vec::new(),
        batches: Vec::new(),
        hosts_may_change: so_far.changes_inventory,
        steps: Vec::new(),
    };
    let (variables, mut plan) = match play::prepare(run, &run.engine, play, unanswered) {
        Ok((variables, plan)) => {
            outline.name = plan.name.to_string();
            (variables, plan)
        }
        // A prompt, or an earlier task, may yet supply what is missing.
        Err(error) if error.is_undefined() => {
            outline.remarks.push(format!("its hosts are known only during a run: {error}"));
            outline.hosts_may_change = true;
            Sight::without_hosts(run, play)
        }
        Err(error) => return Err(error),
    };
    let is_passed_over = play::find_start(run, play, &mut plan);
    outline.batches = plan.batches().map(|hosts| hosts.iter().map(|host| host.name.to_string()).collect()).collect();
    let is_shuffled = play.order.as_ref().is_some_and(|order| order.value.as_str() == Some("shuffle"));
    let remarks = [
        (is_passed_over, "comes before --start-at-task"),
        (is_shuffled, "hosts are shuffled anew for each run"),
        (plan.strategy != Strategy::Linear, "each host goes at its own pace"),
        (so_far.changes_inventory, "an earlier task may change its hosts"),
    ];
    outline.remarks.extend(remarks.into_iter().filter(|(applies, _)| *applies).map(|(_, remark)| remark.to_owned()));
    if !is_passed_over && (!plan.hosts.is_empty() || outline.hosts_may_change) {
        let mut sight = Sight::new(run, (variables, plan), std::mem::take(unsettled));
        outline.steps = steps::of(&mut sight, so_far);
        *unsettled = sight.unsettled;
    }
    Ok(outline)
}

pub(crate) fn written_name(task: &Task) -> String {
    playbox_runner::names::full_name(task, task.name.as_ref().map(|name| name.value.to_str()).as_deref())
}
