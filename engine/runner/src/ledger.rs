//! The tasks that run once in a play, whatever its batches.

use std::collections::HashMap;

use parking_lot::Mutex;
use playbox_project::playbook::RoleKey;
use playbox_value::Value;

use crate::result::{Assignment, TaskResult};

/// A task as every batch knows it. An address would not do, since each batch loads its own includes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct TaskIdentity {
    pub place: String,
    pub role: Option<RoleKey>,
    pub variables: [Value; 2],
    /// How often the batch has been here before, as when a file is imported twice.
    pub turn: usize,
}

/// What a task came to, and all that it set.
#[derive(Clone)]
pub struct Entry {
    pub result: TaskResult,
    pub assignments: Vec<Assignment>,
}

/// The tasks with `run_once: play` that have run.
#[derive(Default)]
pub struct Ledger(Mutex<HashMap<TaskIdentity, Entry>>);

impl Ledger {
    pub fn find(&self, identity: &TaskIdentity) -> Option<Entry> {
        self.0.lock().get(identity).cloned()
    }

    pub fn keep(&self, identity: &TaskIdentity, entry: Entry) {
        self.0.lock().insert(identity.clone(), entry);
    }
}
