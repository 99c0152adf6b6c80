//! What a task says about objects: whether one changed, its diff, and the results of several.

use playbox_sdk::{Map, Result, Task, Value, json};

use crate::client::Client;
use crate::merge::LAST_APPLIED;

/// What the server keeps for itself, and what controllers change between two looks.
const BOOKKEEPING: [&str; 4] = ["metadata.resourceVersion", "metadata.generation", "metadata.managedFields", "status"];

/// Notes how an object changed, and gives whether it did. Either side may be null.
pub fn compare(task: &mut Task, before: &Value, after: &Value, hidden: &[String]) -> bool {
    let [mut before, mut after] = [before, after].map(|object| without(object.clone(), &BOOKKEEPING));
    if before == after {
        return false;
    }
    task.changed = true;
    if task.diff {
        if before["kind"] == "Secret" || after["kind"] == "Secret" {
            hide_secret(&mut before, &mut after);
        }
        let [before, after] =
            [before, after].map(|object| without(object, hidden).as_object().cloned().unwrap_or_default());
        task.diff_state(before, after);
    }
    true
}

fn hide_secret(before: &mut Value, after: &mut Value) {
    let old = before.clone();
    for (object, is_after) in [(before, false), (after, true)] {
        for field in ["data", "stringData"] {
            for (key, value) in object.get_mut(field).and_then(Value::as_object_mut).into_iter().flatten() {
                *value = if is_after && old[field][key] != *value { "(hidden, new)" } else { "(hidden)" }.into();
            }
        }
        // It repeats the data.
        *object = without(object.take(), &[format!("metadata.annotations[{LAST_APPLIED}]")]);
    }
}

/// Removes fields, each written as `spec.containers[0].env` or `metadata.labels[a.b/c]`.
pub fn without(mut object: Value, fields: &[impl AsRef<str>]) -> Value {
    for field in fields {
        remove(&mut object, field.as_ref());
    }
    object
}

fn remove(value: &mut Value, path: &str) {
    let path = path.trim_start_matches('.');
    let bracketed = path.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let (step, rest) = bracketed.unwrap_or_else(|| path.split_at(path.find(['.', '[']).unwrap_or(path.len())));
    match (value, step.parse::<usize>()) {
        (Value::Object(entries), _) if rest.is_empty() => drop(entries.shift_remove(step)),
        (Value::Object(entries), _) => entries.get_mut(step).into_iter().for_each(|inner| remove(inner, rest)),
        (Value::Array(items), Ok(index)) if index < items.len() && rest.is_empty() => drop(items.remove(index)),
        (Value::Array(items), Ok(index)) => items.get_mut(index).into_iter().for_each(|inner| remove(inner, rest)),
        _ => {}
    }
}

/// Runs `work` with a client, and passes on the server's warnings whatever becomes of it.
pub fn with_client(task: &mut Task, work: impl FnOnce(&mut Task, &mut Client) -> Result) -> Result {
    let mut client = Client::new(task.check)?;
    let result = work(task, &mut client);
    client.warnings.into_iter().for_each(|warning| task.warn(warning));
    result
}

/// One result for each object that a task handles.
pub struct Results {
    pub all: Vec<Map>,
    pub continue_on_error: bool,
}

impl Results {
    /// `handle` fills in an object's result, which begins as unchanged.
    pub fn add(&mut self, handle: impl FnOnce(&mut Map) -> Result) -> Result {
        let mut result = Map::from_iter([("changed".to_owned(), false.into()), ("result".to_owned(), json!({}))]);
        let outcome = handle(&mut result);
        if let Err(failure) = &outcome {
            result.insert("error".to_owned(), json!({"msg": failure.message}));
        }
        self.all.push(result);
        if self.continue_on_error { Ok(()) } else { outcome }
    }
}
