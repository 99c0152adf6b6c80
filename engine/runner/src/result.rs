//! The result of a task, or of one item of it, on one host.

use std::sync::Arc;

use playbox_value::{Diagnostic, Map, Value};

use crate::events::{CENSORED, Diff, HostResult, Status, TaskRef, Unmasked};
use crate::host::Host;
use crate::run::Run;

/// What a failed result holds as its `exception`, unless Ansible is told to keep tracebacks.
pub const NO_TRACEBACK: &str = "(traceback unavailable)";
pub const CENSORED_ITEM: &str = "(censored due to no_log)";

#[derive(Clone, Default)]
pub struct TaskResult {
    pub changed: bool,
    pub failed: bool,
    pub skipped: bool,
    pub unreachable: bool,
    /// The rest of what `register` sees.
    pub data: Map,
    pub error: Option<Diagnostic>,
    pub always_shown: bool,
    pub sums_up_items: bool,
    pub diffs: Vec<Diff>,
    /// Kept only if the task as a whole succeeds.
    pub assignments: Vec<Assignment>,
    /// The handlers to notify if the task as a whole has changed something.
    pub notify: Vec<String>,
    pub delegate: Option<String>,
    /// What a templated `action` came to.
    pub action: Option<String>,
    /// What the action was given, for `ansible_failed_task`. A loop has none.
    pub arguments: Option<Map>,
    pub no_log: bool,
    pub ignore_errors: bool,
    pub ignore_unreachable: bool,
}

/// Variables that a task gives to a host.
#[derive(Clone)]
pub struct Assignment {
    pub rank: Rank,
    pub values: Map,
    /// Set by `delegate_facts`. Otherwise they go to the task's own host.
    pub recipient: Option<Arc<Host>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rank {
    Fact,
    Included,
    Set,
}

impl TaskResult {
    pub fn with<const N: usize>(data: [(&str, Value); N]) -> Self {
        Self { data: data.into(), ..Self::default() }
    }

    pub fn failure(error: Diagnostic) -> Self {
        Self::default().failing(error)
    }

    /// Fails with the error's message as `msg`, unless there is one already.
    pub fn failing(mut self, error: Diagnostic) -> Self {
        if !self.data.contains_key("msg") {
            self.data.insert("msg", &error.message);
        }
        Self { failed: true, error: Some(error), ..self }
    }

    /// Fails because the condition under `keyword` could not be evaluated.
    pub fn fail_condition(&mut self, keyword: &str, error: Diagnostic) {
        self.data.insert(format!("{keyword}_result"), &error.message);
        if self.failed {
            self.data.insert(format!("{keyword}_suppressed_exception"), NO_TRACEBACK);
        }
        *self = std::mem::take(self).failing(error.context(format_args!("A '{keyword}' expression failed")));
    }

    pub fn unreachable(message: String) -> Self {
        Self { unreachable: true, failed: false, ..Self::failure(Diagnostic::new(message)) }
    }

    pub fn skipping(self) -> Self {
        Self { skipped: true, ..self }
    }

    pub fn assigning(mut self, rank: Rank, values: Map) -> Self {
        self.assignments.push(Assignment { rank, values, recipient: None });
        self
    }

    pub fn status(&self) -> Status {
        match self {
            Self { unreachable: true, .. } => Status::Unreachable,
            Self { failed: true, .. } => Status::Failed,
            Self { skipped: true, .. } => Status::Skipped,
            Self { changed: true, .. } => Status::Changed,
            _ => Status::Ok,
        }
    }

    pub fn is_ignored(&self) -> bool {
        if self.unreachable { self.ignore_unreachable } else { self.failed && self.ignore_errors }
    }

    /// The result as `register` sees it.
    pub fn to_map(&self) -> Map {
        let mut map = Map::new();
        let entries = map.make_mut();
        entries.reserve(self.data.len() + 3);
        let optional = [("skipped", self.skipped), ("unreachable", self.unreachable)];
        let flags = [("changed", self.changed), ("failed", self.failed)];
        let flags = flags.into_iter().chain(optional.into_iter().filter(|(_, is_set)| *is_set));
        entries.extend(flags.map(|(name, flag)| (name.into(), flag.into())));
        entries.extend(self.error.as_ref().map(|_| ("exception".into(), NO_TRACEBACK.into())));
        entries.extend(self.data.iter().map(|(key, value)| (key.clone(), value.clone())));
        map
    }

    /// What `no_log` leaves of it.
    pub fn censored(&self) -> Map {
        let mut data = Map::from([("censored", Value::from(CENSORED)), ("changed", self.changed.into())]);
        data.extend(self.data.get("attempts").map(|attempts| ("attempts", attempts)));
        data
    }

    /// Hands `send` the result as the user may see it.
    pub fn report(
        &self,
        run: &Run,
        task: TaskRef<'_>,
        host: &str,
        item: Option<&Value>,
        send: impl FnOnce(HostResult<'_>),
    ) {
        let mut report = HostResult {
            task,
            host,
            action: self.action.as_deref().unwrap_or(&task.definition.action.name),
            status: self.status(),
            ignored: self.is_ignored(),
            rescued: false,
            sums_up_items: self.sums_up_items,
            always_shown: self.always_shown,
            raw: Unmasked {
                secrets: run.secrets(),
                catalogue: run.sandbox.catalogue(),
                delegate: self.delegate.as_deref(),
                item,
                data: &self.to_map(),
                error: self.error.as_ref(),
                diffs: if self.changed { &self.diffs } else { &[] },
                is_censored: self.no_log,
            },
        };
        if !self.no_log {
            return send(report);
        }
        let data = self.censored();
        let label = Value::from(CENSORED_ITEM);
        let error = Diagnostic::new("the task failed, and `no_log` hides why").at(&task.definition.span);
        let (item, error) = (item.and(Some(&label)), report.raw.error.and(Some(&error)));
        (report.raw, report.always_shown) = (Unmasked { data: &data, diffs: &[], item, error, ..report.raw }, false);
        send(report);
    }
}
