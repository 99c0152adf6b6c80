//! What `--slice` refuses, because it would mean something else on a share of the hosts.
//!
//! The preflight refuses what it can see. The same rules hold during the run, for what it could not.

use std::collections::HashSet;

use parking_lot::RwLock;
use playbox_project::inventory::Slice;
use playbox_project::playbook::{ActionKind, Meta, Play, Setting, Task};
use playbox_value::{Diagnostic, Map, Value};

/// The variables that list a play's hosts.
pub const ROSTERS: [&str; 6] = [
    "ansible_play_hosts",
    "ansible_play_hosts_all",
    "ansible_play_batch",
    "play_hosts",
    "ansible_current_hosts",
    "ansible_failed_hosts",
];

/// The variables that a run's tasks set, as far as the preflight can tell.
#[derive(Clone, Default)]
pub struct Assigned {
    pub names: HashSet<String>,
    /// More come from files that only a run can read.
    pub is_partial: bool,
}

pub struct Slicing {
    pub slice: Slice,
    /// The variables that tasks set, which other slices' hosts would have too.
    learnt: RwLock<Assigned>,
}

impl Slicing {
    pub fn new(slice: Slice, assigned: &Assigned) -> Self {
        Self { slice, learnt: RwLock::new(assigned.clone()) }
    }

    pub fn note_learnt(&self, values: &Map) {
        self.learnt.write().names.extend(values.keys().map(Value::to_string));
    }

    /// A variable of another slice's host, given what this controller knows it to be.
    pub fn foreign(&self, name: &str, known: Option<Value>) -> Option<Value> {
        let learnt = self.learnt.read();
        let may_be_learnt = is_fact(name) || learnt.is_partial && !crate::steering::is_steering_variable(name);
        let is_learnt = name == "ansible_facts" || learnt.names.contains(name) || known.is_none() && may_be_learnt;
        if is_learnt { Some(Value::deferred(foreign_result(name))) } else { known }
    }
}

/// Whether a name is like those of gathered facts, not those of connection settings.
pub fn is_fact(name: &str) -> bool {
    name.starts_with("ansible_") && !crate::steering::is_steering_variable(name)
}

fn refusal(what: &str, reason: &str) -> Diagnostic {
    Diagnostic::new(format!("--slice cannot run a play that {what}: {reason}"))
        .with_hint("move that part to a playbook of its own, and run it without --slice")
}

fn keyword(name: &str, setting: &Option<Setting>, reason: &str) -> Option<Diagnostic> {
    setting.as_ref().map(|setting| refusal(&format!("has `{name}`"), reason).at(&setting.span))
}

pub fn foreign_result(name: &str) -> Diagnostic {
    refusal(&format!("reads another host's `{name}`"), "only the slice with that host learns it")
}

pub fn partial_roster(name: &str) -> Diagnostic {
    refusal(&format!("reads `{name}`"), "it would list only this slice's hosts")
}

pub fn play_refusals(play: &Play, has_batches: bool) -> Vec<Diagnostic> {
    let serial = keyword("serial", &play.serial, "every slice would have a batch under way at once");
    let limit =
        keyword("max_fail_percentage", &play.max_fail_percentage, "each slice would count only its own failures");
    serial.filter(|_| has_batches).into_iter().chain(limit).collect()
}

pub fn task_refusals(task: &Task) -> Vec<Diagnostic> {
    let (keywords, action) = (&task.keywords, &task.action);
    let shared = [
        ("run_once", &keywords.run_once, "the task would run once in every slice"),
        ("any_errors_fatal", &keywords.any_errors_fatal, "a failure would not stop the other slices"),
        ("throttle", &keywords.throttle, "the limit would apply to each slice alone"),
        ("delegate_facts", &keywords.delegate_facts, "the other slices would not learn the facts"),
    ];
    let may_be_on =
        |setting: &Option<Setting>| setting.as_ref().is_some_and(|set| set.value.to_boolean() != Some(false));
    let shared = shared.into_iter().filter(|(_, setting, _)| may_be_on(setting));
    let own = match action.kind {
        ActionKind::Meta(Meta::EndPlay | Meta::EndBatch) => Some(refusal("ends early", "the other slices would go on")),
        _ if action.name == "add_host" => Some(refusal("uses `add_host`", "the other slices would not know the host")),
        _ => None,
    };
    let own = own.map(|refusal| refusal.at(&action.span));
    shared.filter_map(|(name, setting, reason)| keyword(name, setting, reason)).chain(own).collect()
}
