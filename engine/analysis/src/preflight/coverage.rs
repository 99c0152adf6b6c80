//! What would run each task, and so how much of a project playbox can run.

use std::collections::{BTreeMap, HashMap, HashSet};

use playbox_project::playbook::{ActionKind, Task};
use playbox_python::{Verdict, Way};
use playbox_runner::Action;
use playbox_sandbox::{Module, Sandbox};
use playbox_value::Span;

/// What runs a task. `check` and `plan` both go by this.
pub enum Provider {
    Engine,
    Component(Module),
    /// A module that was written for Ansible.
    Python,
    /// The module is named by a template.
    Undecided,
    Nothing,
}

impl Provider {
    pub fn of(task: &Task, sandbox: &Sandbox) -> Self {
        match (&task.action.kind, Action::named(&task.action.name)) {
            (ActionKind::Unknown, _) => Self::Nothing,
            (ActionKind::Templated(_), _) => Self::Undecided,
            (ActionKind::Module, None) => {
                sandbox.catalogue().find(&task.action.name).map_or(Self::Python, Self::Component)
            }
            _ => Self::Engine,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runs {
    BuiltIn,
    Sandboxed,
    /// It is allowed to run outside the sandbox.
    Bridged,
    NeedsBridge,
    Never,
}

/// Where a module or a plugin would run, and why.
#[derive(Clone, Debug)]
pub struct Provision {
    pub runs: Runs,
    pub reason: String,
    /// The Python libraries that stand in its way: compiled ones, or else those that are not installed.
    pub libraries: Vec<String>,
}

impl Provision {
    pub(super) fn built_in(reason: &str) -> Self {
        Self { runs: Runs::BuiltIn, reason: reason.into(), libraries: Vec::new() }
    }

    pub(super) fn component() -> Self {
        Self { runs: Runs::Sandboxed, reason: "it is a Wasm component".into(), libraries: Vec::new() }
    }

    pub(super) fn of(verdict: &Verdict) -> Self {
        let runs = match verdict.way {
            Way::Sandboxed => Runs::Sandboxed,
            Way::Bridged => Runs::Bridged,
            Way::NeedsBridge => Runs::NeedsBridge,
            Way::CannotRun => Runs::Never,
        };
        Self { runs, reason: verdict.reason.clone(), libraries: verdict.libraries.clone() }
    }
}

/// Something that a project uses and playbox does not have.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lack {
    /// `module`, `parameter`, `filter`, `test`, `lookup`, `strategy`, `connection`, `become method` or `variable`.
    pub kind: &'static str,
    pub name: String,
}

/// A task counts once, however often its file is imported.
#[derive(Default)]
pub struct Coverage {
    /// By position, with whether it can run.
    tasks: HashMap<String, (Span, bool)>,
    /// With the positions that use each.
    pub missing: BTreeMap<Lack, HashSet<String>>,
    /// Each module, and each Python plugin, by its kind and its name, with where it is first used.
    pub provisions: BTreeMap<(&'static str, String), (Provision, Span)>,
    /// The tasks and variables that would use Python outside the sandbox, each with its module or plugin.
    pub python: Vec<(String, Span)>,
    /// The positions of the includes whose target is known only during a run.
    pub unseen_includes: HashSet<String>,
}

impl Coverage {
    pub fn total(&self) -> usize {
        self.tasks.len()
    }

    pub fn runnable(&self) -> usize {
        self.tasks.values().filter(|(_, can_run)| *can_run).count()
    }

    /// Takes the task that an error is in out of those that can run.
    pub fn blame(&mut self, error: &Span) {
        for (task, can_run) in self.tasks.values_mut() {
            *can_run &= task.path() != error.path() || !task.range().contains(&error.range().start);
        }
    }

    /// Returns whether the task is new.
    pub(super) fn count(&mut self, task: &Span, can_run: bool) -> bool {
        let before = self.tasks.len();
        self.tasks.entry(task.to_string()).or_insert_with(|| (task.clone(), true)).1 &= can_run;
        self.tasks.len() > before
    }

    pub(super) fn lacks(&mut self, lack: Lack, span: Option<&Span>) {
        self.missing.entry(lack).or_default().insert(format!("{span:?}"));
    }
}
