//! `run_once`, and what a play remembers across its batches for `run_once: play`.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use playbox_project::playbook::{RoleKey, Task};
use playbox_value::{Map, Result, Value};

use super::Flow;
use crate::keyword::{Keyword, Render};
use crate::result::{Lesson, TaskResult};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Once {
    InBatch,
    InPlay,
}

impl Once {
    pub fn of(task: &Task, scope: &dyn Render) -> Result<Option<Self>> {
        Ok(task.keywords.run_once.read(scope, "true, false or `play`", Self::read)?.flatten())
    }

    /// `None` for a value that `run_once` does not take.
    pub fn read(value: &Value) -> Option<Option<Self>> {
        match value.as_str() {
            Some("play") => Some(Some(Self::InPlay)),
            _ => Some(value.to_boolean()?.then_some(Self::InBatch)),
        }
    }
}

/// A task as every batch knows it. An address would not do, since each batch loads its own includes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Occasion {
    place: String,
    role: Option<RoleKey>,
    variables: [Value; 2],
    /// How often the batch has been here before, as when a file is imported twice.
    turn: usize,
}

/// What a task came to, and all that it taught.
#[derive(Clone)]
pub struct Entry {
    pub result: TaskResult,
    pub lessons: Vec<Lesson>,
}

/// The tasks with `run_once: play` that have run.
#[derive(Default)]
pub struct Ledger(Mutex<HashMap<Occasion, Entry>>);

impl Ledger {
    pub fn find(&self, occasion: &Occasion) -> Option<Entry> {
        self.0.lock().get(occasion).cloned()
    }

    pub fn keep(&self, occasion: &Occasion, entry: Entry) {
        self.0.lock().insert(occasion.clone(), entry);
    }
}

impl Flow {
    pub(super) fn next_occasion(&mut self, task: &Arc<Task>) -> Occasion {
        let occasion = Occasion {
            place: task.span.to_string(),
            role: task.role.as_ref().map(|role| role.key),
            variables: [&task.vars, &task.include_params].map(|layer| Value::Map(Map::clone(layer))),
            turn: 0,
        };
        let turns = self.turns.entry(occasion.clone()).or_default();
        *turns += 1;
        Occasion { turn: *turns - 1, ..occasion }
    }
}
