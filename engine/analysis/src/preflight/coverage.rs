//! What would run each task, and so how much of a project playbox can run.

use std::collections::{BTreeMap, HashMap, HashSet};

use playbox_project::playbook::{ActionKind, Task};
use playbox_runner::Action;
use playbox_sandbox::{Module, Sandbox};
use playbox_value::Span;

/// What runs a task. `check` and `plan` both go by this.
pub enum Provider {
    Engine,
    Component(Module),
    /// An Ansible module, outside the sandbox.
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
    /// The tasks and variables that would use Python, each with its module or plugin.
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
