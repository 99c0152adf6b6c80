//! A batch's handlers, and which of them a notification is for.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use playbox_project::playbook::Task;
use playbox_value::Error;

/// A batch's handlers, in the order that they run. Included roles add theirs at the end.
#[derive(Default)]
pub struct Handlers {
    pub tasks: Vec<Arc<Task>>,
    /// Positions in `tasks`, in runs that were written together.
    groups: Vec<std::ops::Range<usize>>,
    matches: HashMap<String, Arc<[usize]>>,
}

impl Handlers {
    pub fn new(tasks: &[Arc<Task>]) -> Self {
        let mut handlers = Self::default();
        handlers.extend(tasks);
        handlers
    }

    pub fn extend(&mut self, tasks: &[Arc<Task>]) {
        let follows = |earlier: &Arc<Task>, later: &Arc<Task>| {
            earlier.span.path() == later.span.path() && earlier.span.range().start < later.span.range().start
        };
        for group in tasks.chunk_by(follows) {
            self.groups.push(self.tasks.len()..self.tasks.len() + group.len());
            self.tasks.extend_from_slice(group);
            self.matches.clear();
        }
    }

    /// The handler of that name, and those that listen to it. Of handlers with the same name, only
    /// one counts: the first in the list that was loaded last.
    pub fn matching(&mut self, notification: &str, name_of: impl Fn(&Arc<Task>) -> Option<String>) -> Arc<[usize]> {
        if let Some(known) = self.matches.get(notification) {
            return known.clone();
        }
        let (mut found, mut is_named, mut listeners) = (Vec::new(), false, HashSet::new());
        for position in self.groups.iter().rev().cloned().flatten() {
            let task = &self.tasks[position];
            let name = name_of(task);
            let has_name = !is_named && name.as_deref().is_some_and(|name| answers_to(task, name, notification));
            is_named |= has_name;
            let listens = task.listen.iter().any(|topic| answers_to(task, topic, notification));
            if has_name | (listens && name.is_none_or(|name| listeners.insert(name))) {
                found.push(position);
            }
        }
        self.matches.entry(notification.to_owned()).or_insert(found.into()).clone()
    }
}

pub fn answers_to(task: &Task, name: &str, notification: &str) -> bool {
    let role = notification.strip_suffix(name).and_then(|prefix| prefix.strip_suffix(" : "));
    name == notification
        || task.role.as_ref().is_some_and(|own| role == Some(&own.name) || role == Some(&own.full_name))
}

pub fn no_handler(notification: &str, handlers: &[Arc<Task>]) -> Error {
    let names = handlers.iter().filter_map(|task| task.name.as_ref()?.value.as_str());
    let topics = handlers.iter().flat_map(|task| &task.listen).map(String::as_str);
    Error::new(format!("no handler is named `{notification}` or listens to it"))
        .suggest(notification, names.chain(topics))
}
