//! `run_once`, and what a play remembers across its batches for `run_once: play`.

use std::sync::Arc;

use playbox_project::playbook::Task;
use playbox_value::{Map, Result, Value};

use super::Flow;
use crate::keyword::{Keyword, Render};
use crate::ledger::TaskIdentity;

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

impl Flow {
    pub(super) fn next_identity(&mut self, task: &Arc<Task>) -> TaskIdentity {
        let identity = TaskIdentity {
            place: task.span.to_string(),
            role: task.role.as_ref().map(|role| role.key),
            variables: [&task.vars, &task.include_params].map(|layer| Value::Map(Map::clone(layer))),
            turn: 0,
        };
        let turns = self.turns.entry(identity.clone()).or_default();
        *turns += 1;
        TaskIdentity { turn: *turns - 1, ..identity }
    }
}
