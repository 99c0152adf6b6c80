//! What a callback hears. Each call owns its data, in which the run's secrets are masked.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use playbox_runner::events::Recap;
use playbox_value::{Map, Value};

#[derive(Clone)]
pub enum Call {
    /// `file` is as the user named it, and the names of the `plays` are as they are written.
    PlaybookStart {
        file: String,
        path: PathBuf,
        plays: Vec<String>,
    },
    /// By the names of the method's parameters.
    VarsPrompt(Map),
    /// Once for each batch.
    PlayStart(Arc<PlayRecord>),
    NoHostsMatched,
    NoHostsRemaining,
    TaskStart(Arc<TaskRecord>),
    HostStart {
        task: Arc<TaskRecord>,
        host: String,
    },
    Notify {
        handler: Arc<TaskRecord>,
        host: String,
    },
    Include {
        task: Arc<TaskRecord>,
        file: String,
        hosts: Vec<String>,
        item: Option<Value>,
    },
    Result(ResultKind, Arc<ResultRecord>),
    Stats(Arc<Recap>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ResultKind {
    Ok,
    Failed,
    Skipped,
    Unreachable,
    ItemOk,
    ItemFailed,
    ItemSkipped,
    Retry,
    Diff,
    AsyncPoll,
    AsyncOk,
    AsyncFailed,
}

pub struct PlayRecord {
    /// The same for all its batches.
    pub id: String,
    /// Counted from zero.
    pub batch: usize,
    pub name: String,
    pub patterns: Vec<String>,
    pub hosts: Vec<String>,
    /// `file:line`.
    pub path: String,
    pub strategy: &'static str,
    pub check: bool,
    /// In layers, the weakest first. Each is masked only if it is asked for.
    pub(crate) variables: [Map; 3],
}

pub struct TaskRecord {
    /// The same each time that the task starts.
    pub id: String,
    /// As on the banner.
    pub title: String,
    /// Empty if it has none.
    pub name: String,
    /// As it is written.
    pub action: String,
    pub resolved_action: String,
    /// `file:line`. That of an ad hoc task is empty.
    pub path: String,
    pub role: Option<RoleRecord>,
    pub is_handler: bool,
    /// The arguments and keywords, not rendered.
    pub fields: Map,
}

pub struct RoleRecord {
    pub name: String,
    /// With its collection, if it is in one.
    pub full_name: String,
    pub path: PathBuf,
}

pub struct ResultRecord {
    pub task: Arc<TaskRecord>,
    pub host: String,
    /// With Ansible's own `_ansible_*` keys, and without `failed` and `skipped`.
    pub data: Map,
    /// What went wrong.
    pub error: Option<String>,
    pub ignored: bool,
    /// When the host began the task.
    pub started: Timestamp,
}

impl Call {
    /// The name of the method that gets it, after `v2_`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::PlaybookStart { .. } => "playbook_on_start",
            Self::VarsPrompt(_) => "playbook_on_vars_prompt",
            Self::PlayStart(_) => "playbook_on_play_start",
            Self::NoHostsMatched => "playbook_on_no_hosts_matched",
            Self::NoHostsRemaining => "playbook_on_no_hosts_remaining",
            Self::TaskStart(task) if task.is_handler => "playbook_on_handler_task_start",
            Self::TaskStart(_) => "playbook_on_task_start",
            Self::HostStart { .. } => "runner_on_start",
            Self::Notify { .. } => "playbook_on_notify",
            Self::Include { .. } => "playbook_on_include",
            Self::Result(kind, _) => kind.name(),
            Self::Stats(_) => "playbook_on_stats",
        }
    }
}

impl ResultKind {
    fn name(self) -> &'static str {
        match self {
            Self::Ok => "runner_on_ok",
            Self::Failed => "runner_on_failed",
            Self::Skipped => "runner_on_skipped",
            Self::Unreachable => "runner_on_unreachable",
            Self::ItemOk => "runner_item_on_ok",
            Self::ItemFailed => "runner_item_on_failed",
            Self::ItemSkipped => "runner_item_on_skipped",
            Self::Retry => "runner_retry",
            Self::Diff => "on_file_diff",
            Self::AsyncPoll => "runner_on_async_poll",
            Self::AsyncOk => "runner_on_async_ok",
            Self::AsyncFailed => "runner_on_async_failed",
        }
    }

    /// Whether the host is done with the task.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Ok | Self::Failed | Self::Skipped | Self::Unreachable)
    }
}

impl ResultRecord {
    pub fn is_set(&self, key: &str) -> bool {
        self.data.get(key).and_then(Value::as_bool) == Some(true)
    }
}

/// A random UUID.
pub fn new_id() -> String {
    let digits = format!("{:032x}", fastrand::u128(..));
    format!("{}-{}-4{}-a{}-{}", &digits[..8], &digits[8..12], &digits[13..16], &digits[17..20], &digits[20..])
}
