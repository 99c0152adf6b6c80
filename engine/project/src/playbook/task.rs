//! Tasks, handlers and blocks, as loaded.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use playbox_value::yaml::Node;
use playbox_value::{Map, Span};

use super::scope::Scope;
use super::{Keywords, Role, Setting};

/// One entry of a list of tasks. The tasks of an `import_tasks` stand in its place.
#[derive(Clone, Debug)]
pub enum Step {
    Task(Arc<Task>),
    Block(Arc<Block>),
    Role(Arc<RoleSteps>),
}

/// A block. Its keywords and variables have been handed down to its tasks.
#[derive(Debug)]
pub struct Block {
    pub span: Span,
    pub block: Vec<Step>,
    pub rescue: Vec<Step>,
    pub always: Vec<Step>,
    /// For a block with `until` or `retries`: a task that does nothing, and has those keywords.
    pub retry: Option<Arc<Task>>,
}

/// The tasks of one role: what de-duplication skips, and what `meta: end_role` leaves.
/// Each of the role's dependencies is a step of its own, before this one.
#[derive(Debug)]
pub struct RoleSteps {
    pub role: Arc<Role>,
    pub steps: Vec<Step>,
}

/// A task or a handler. Any [`Setting`] may still be a template.
#[derive(Debug)]
pub struct Task {
    /// Tells it from each other task of the run. A file that is included twice gives new tasks each time.
    pub number: u64,
    pub span: Span,
    pub name: Option<Setting>,
    pub action: Action,
    /// The keywords in effect: the task's own over all that it inherits.
    pub keywords: Arc<Keywords>,
    /// The `vars` of the includes and blocks around the task, and its own.
    pub vars: Map,
    /// The `vars` and loop variables of the dynamic includes that lead here, and a dynamic
    /// include's own `vars`. They rank above role parameters, and below extra variables only.
    pub include_params: Map,
    pub role: Option<Arc<Role>>,
    /// Where relative files are looked for, best first: `ansible_search_path`.
    pub search_path: Arc<[PathBuf]>,

    pub repeat: Option<Loop>,
    pub loop_control: Option<Box<LoopControl>>,
    pub register: Vec<Register>,
    /// Conditions, like `when`: a boolean or an expression each, and all must hold.
    pub changed_when: Vec<Setting>,
    pub failed_when: Vec<Setting>,
    pub until: Vec<Setting>,
    pub retries: Option<Setting>,
    pub delay: Option<Setting>,
    pub backoff: Option<Setting>,
    /// The `async` keyword.
    pub async_limit: Option<Setting>,
    pub poll: Option<Setting>,

    pub is_handler: bool,
    /// The topics that a handler answers to, besides its name. Never templates.
    pub listen: Vec<String>,
}

#[derive(Debug)]
pub struct Action {
    pub span: Span,
    /// The module's name as the playbook spells it.
    pub written: String,
    /// The name that [`super::Modules::resolve`] gave, or else the written one.
    pub name: String,
    pub kind: ActionKind,
    /// From `args`, `key=value` text and the module's map, merged. Free-form text is under
    /// [`playbox_value::key_value::RAW_PARAMS`]. Values may be templates, and no defaults have been added.
    pub arguments: Map,
    /// Templates that stand for whole maps of arguments (`args: "{{ all }}"`), lowest rank first.
    /// They rank above [`Keywords::defaults_for`] and below `arguments`.
    pub templated_arguments: Vec<Setting>,
    pub(super) argument_spans: IndexMap<String, Span>,
}

impl Action {
    pub(super) fn bare(written: String, span: Span, kind: ActionKind) -> Self {
        let (arguments, templated_arguments, argument_spans) = Default::default();
        Self { span, name: written.clone(), written, kind, arguments, templated_arguments, argument_spans }
    }

    /// Where an argument was given, or else where the action is.
    pub fn span_of(&self, argument: &str) -> &Span {
        self.argument_spans.get(argument).unwrap_or(&self.span)
    }
}

#[derive(Debug)]
pub enum ActionKind {
    /// A module or an engine action that [`super::Modules`] knows.
    Module,
    /// Nothing has this name. The task fails if it is reached.
    Unknown,
    /// `action: "{{ name }}"`. Render this, then ask [`super::Loader::resolve_module`].
    Templated(Setting),
    Meta(Meta),
    /// `include_tasks` or `include_role`: see [`super::Loader::locate`].
    Include(Box<Include>),
}

/// What a dynamic include needs in order to be loaded at run time.
#[derive(Debug)]
pub struct Include {
    /// `include_role`, not `include_tasks`.
    pub is_role: bool,
    /// What the included tasks inherit: the include's surroundings and its `vars`.
    pub(super) scope: Scope,
    pub(super) own_vars: Map,
    /// Kept out of the arguments, because its templates belong to the included tasks.
    pub(super) apply: Option<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meta {
    ClearFacts,
    ClearHostErrors,
    EndBatch,
    EndHost,
    EndPlay,
    EndRole,
    FlushHandlers,
    Noop,
    RefreshInventory,
    ResetConnection,
}

impl Meta {
    pub(super) const NAMED: [(&str, Meta); 10] = [
        ("clear_facts", Meta::ClearFacts),
        ("clear_host_errors", Meta::ClearHostErrors),
        ("end_batch", Meta::EndBatch),
        ("end_host", Meta::EndHost),
        ("end_play", Meta::EndPlay),
        ("end_role", Meta::EndRole),
        ("flush_handlers", Meta::FlushHandlers),
        ("noop", Meta::Noop),
        ("refresh_inventory", Meta::RefreshInventory),
        ("reset_connection", Meta::ResetConnection),
    ];
}

/// `loop`, or one of the `with_*` keywords.
#[derive(Debug)]
pub struct Loop {
    /// The lookup that `with_LOOKUP` names.
    pub lookup: Option<String>,
    pub items: Setting,
}

#[derive(Debug, Default)]
pub struct LoopControl {
    pub loop_var: Option<Setting>,
    pub index_var: Option<Setting>,
    pub label: Option<Setting>,
    pub pause: Option<Setting>,
    pub extended: Option<Setting>,
    pub extended_allitems: Option<Setting>,
    pub break_when: Vec<Setting>,
}

/// A variable that `register` sets.
#[derive(Debug)]
pub struct Register {
    pub name: String,
    /// An expression over `_task.result`, when `register` is a map. Otherwise the whole result.
    pub projection: Option<Setting>,
}
