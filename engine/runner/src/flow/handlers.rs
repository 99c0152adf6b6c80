//! Matches notifications with handlers, and runs those that are due.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use playbox_project::playbook::Task;
use playbox_value::{Error, Result};

use super::Flow;
use crate::batch::{Batch, Member, Stage};
use crate::events::Event;
use crate::keyword::Keyword;
use crate::variables::Variables;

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
    pub fn matching(&mut self, batch: &Arc<Batch>, notification: &str) -> Arc<[usize]> {
        if let Some(known) = self.matches.get(notification) {
            return known.clone();
        }
        let (mut found, mut is_named, mut listeners) = (Vec::new(), false, HashSet::new());
        for position in self.groups.iter().rev().cloned().flatten() {
            let task = &self.tasks[position];
            let name = rendered_name(batch, task);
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

/// A handler's name is rendered without any host's variables. One that needs them cannot be notified by name.
fn rendered_name(batch: &Arc<Batch>, task: &Arc<Task>) -> Option<String> {
    let name = task.name.as_ref()?;
    if !name.value.needs_rendering() {
        return Some(name.value.to_str().into_owned());
    }
    let mut variables = Variables::of_task(batch, task, None);
    let rendered = variables.load_files().and_then(|()| name.text(&batch.run.engine.scope(&variables)));
    rendered.unwrap_or_else(|error| {
        if task.listen.is_empty() {
            batch.run.warn(&format!("the handler `{}` cannot be notified: {error}", name.value));
        }
        None
    })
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

/// Notes the notifications. They are matched again at the flush, since a role that is included
/// before then may bring a handler that takes over a name.
pub fn notify(batch: &Arc<Batch>, member: &Member, notifications: &[String]) -> Result<()> {
    for notification in notifications {
        let mut handlers = batch.handlers.lock();
        if handlers.matching(batch, notification).is_empty() {
            let error = no_handler(notification, &handlers.tasks);
            if batch.run.settings.error_on_missing_handler {
                return Err(error);
            }
            batch.run.warn(&error.message);
        } else if member.progress.lock().notifications.insert(notification.clone()) {
            batch.run.emit(Event::HandlerNotified { handler: notification, host: &member.host.name });
        }
    }
    Ok(())
}

/// Names the handlers that an interruption or a lost host kept from running. A rerun finds nothing changed, and so
/// does not notify them again.
pub(super) fn warn_of_lost(batch: &Arc<Batch>) {
    let is_interrupted = batch.run.cancel.is_cancelled();
    let mut lost: BTreeMap<usize, Vec<&str>> = BTreeMap::new();
    for member in batch.members.iter().filter(|member| is_interrupted || member.stage() == Stage::Unreachable) {
        due(batch, member).into_iter().for_each(|position| lost.entry(position).or_default().push(&member.host.name));
    }
    for (position, hosts) in lost {
        let handler = batch.handlers.lock().tasks[position].clone();
        let name =
            handler.name.as_ref().map_or_else(|| handler.action.written.to_string(), |name| name.value.to_string());
        let hosts = hosts.join(", ");
        batch.run.warn(&format!("the handler `{name}` did not run on {hosts}, and a rerun may not notify it again"));
    }
}

/// Matches a host's notifications, and gives the positions of all the handlers that it has yet to run.
fn due(batch: &Arc<Batch>, member: &Member) -> BTreeSet<usize> {
    let notifications = std::mem::take(&mut member.progress.lock().notifications);
    let matches = |notification: &String| batch.handlers.lock().matching(batch, notification).to_vec();
    let due: Vec<usize> = notifications.iter().flat_map(matches).collect();
    let mut progress = member.progress.lock();
    progress.due.extend(due);
    progress.due.clone()
}

impl Flow {
    /// Goes through the handlers once, in order. One that is notified after its turn waits for the next flush.
    pub(super) fn flush_handlers(&mut self, members: &[Arc<Member>]) {
        let mut next = 0;
        loop {
            let mut running = self.running(members);
            let first_due = |member: &Arc<Member>| due(&self.batch, member).range(next..).next().copied();
            let Some(position) = running.iter().filter_map(first_due).min() else { return };
            running.retain(|member| member.progress.lock().due.remove(&position));
            let handler = self.batch.handlers.lock().tasks[position].clone();
            self.task(&handler, &running);
            next = position + 1;
        }
    }
}
