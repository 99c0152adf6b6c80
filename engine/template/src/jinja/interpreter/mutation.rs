//! `append`, `update` and the like, on values that are shared and immutable.
//!
//! A list or dictionary gets an identity when a template first changes it, and its new content is
//! kept here under that identity. Every name, loop variable and container that holds it then sees
//! the change, as in Python, and the change ends with the template, as in Ansible.

use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use playbox_value::{Args, Result, Value, limits};

use super::super::{budget, methods};
use super::unique_number;

pub(super) struct Changes {
    /// The template calls such a method somewhere.
    pub expected: bool,
    contents: HashMap<u64, Value>,
}

fn identity(value: &Value) -> u64 {
    value.identity().map_or(0, |identity| identity.load(Relaxed))
}

fn ensure_identity(value: &Value) -> u64 {
    if let Some(slot) = value.identity().filter(|slot| slot.load(Relaxed) == 0) {
        let _ = slot.compare_exchange(0, unique_number(), Relaxed, Relaxed);
    }
    identity(value)
}

fn set_identity(value: &Value, identity: u64) {
    value.identity().inspect(|slot| slot.store(identity, Relaxed));
}

/// A copy that shares no container with anything else. Variables that are the same in memory,
/// through a YAML alias or a group, are separate objects to a template.
pub(super) fn private_copy(value: &Value) -> Value {
    value.try_map_items(|item| Ok(private_copy(item))).unwrap_or_else(Value::deferred)
}

/// Set in the identity of a list or dictionary that is written out in the template.
const LITERAL: u64 = 1 << 63;

/// Ansible hands a call a copy of a literal, and anything else by reference. So a row that is
/// appended and then changed again stays as it was appended.
pub(super) fn as_argument(value: &Value) -> Result<Value> {
    if identity(value) & LITERAL == 0 { Ok(value.clone()) } else { value.try_map_items(as_argument) }
}

impl Changes {
    pub fn new(expected: bool) -> Changes {
        Changes { expected, contents: HashMap::default() }
    }

    pub fn literal(&self, value: Value) -> Result<Value> {
        if self.expected {
            set_identity(&value, unique_number() | LITERAL);
        }
        budget::bounded(value)
    }

    /// A value as it is now, at its top level.
    pub fn current(&self, value: Value) -> Value {
        if self.contents.is_empty() { value } else { self.contents.get(&identity(&value)).cloned().unwrap_or(value) }
    }

    /// A value as it is now, at every depth.
    pub fn apply(&self, value: Value) -> Result<Value> {
        if self.contents.is_empty() { Ok(value) } else { Ok(self.refreshed(&value, 0)?.unwrap_or(value)) }
    }

    /// `None` if nothing in it has changed.
    fn refreshed(&self, value: &Value, depth: usize) -> Result<Option<Value>> {
        if depth > limits::NESTING {
            return Err(budget::too_deep());
        }
        let changed = self.contents.get(&identity(value));
        let current = changed.unwrap_or(value);
        let items: Vec<&Value> = match current {
            _ if current.summary().depth() < 2 => return Ok(changed.cloned()),
            Value::Map(map) => map.values().collect(),
            _ => current.as_list().into_iter().flatten().collect(),
        };
        budget::spend(1 + items.len() / 8)?;
        let fresh = items.into_iter().map(|item| self.refreshed(item, depth + 1)).collect::<Result<Vec<_>>>()?;
        if fresh.iter().all(Option::is_none) {
            return Ok(changed.cloned());
        }
        let mut fresh = fresh.into_iter();
        let rebuilt = current.try_map_items(|item| Ok(fresh.next().flatten().unwrap_or_else(|| item.clone())))?;
        set_identity(&rebuilt, ensure_identity(current));
        budget::bounded(rebuilt).map(Some)
    }

    pub fn mutate(&mut self, receiver: Value, name: &str, args: &Args) -> Result<Value> {
        let identity = ensure_identity(&receiver);
        // The receiver is dropped first, so that content kept here is changed without a copy.
        let content = self.contents.entry(identity).or_insert(receiver);
        let result = methods::mutate(content, name, args);
        set_identity(content, identity);
        result.map_err(|error| methods::blame(error, name))
    }
}
