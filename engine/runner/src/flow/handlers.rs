//! Notes which handlers are notified, and runs those that are due.

use std::collections::BTreeMap;
use std::sync::Arc;

use playbox_project::playbook::Task;
use playbox_template::Engine;
use playbox_value::Result;

use super::Flow;
use crate::batch::{Batch, Member, Stage};
use crate::events::{Event, TaskRef};
use crate::handlers::{Handlers, no_handler};
use crate::keyword::Keyword;
use crate::variables::Variables;

/// The positions of the `handlers` that a notification is for. Their names are rendered by `engine`.
pub fn matching(handlers: &mut Handlers, batch: &Arc<Batch>, engine: &Arc<Engine>, notification: &str) -> Arc<[usize]> {
    handlers.matching(notification, |task| rendered_name(batch, engine, task))
}

/// A handler's name is rendered without any host's variables. One that needs them cannot be notified by name.
fn rendered_name(batch: &Arc<Batch>, engine: &Arc<Engine>, task: &Arc<Task>) -> Option<String> {
    let name = task.name.as_ref()?;
    if !name.value.needs_rendering() {
        return Some(name.value.to_str().into_owned());
    }
    let mut variables = Variables::of_task(batch, engine, task, None);
    let rendered = variables.load_files().and_then(|()| name.text(&variables.scope()));
    rendered.unwrap_or_else(|error| {
        if task.listen.is_empty() && !engine.context.is_trial() {
            batch.run.warn(&format!("the handler `{}` cannot be notified: {error}", name.value));
        }
        None
    })
}

/// Notes the notifications. They are matched again at the flush, since a role that is included
/// before then may bring a handler that takes over a name.
pub fn notify(batch: &Arc<Batch>, member: &Member, notifications: &[String]) -> Result<()> {
    for notification in notifications {
        let mut handlers = batch.handlers.lock();
        if matching(&mut handlers, batch, &batch.run.engine, notification).is_empty() {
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
        match_notifications(batch, member);
        member
            .progress
            .lock()
            .due
            .iter()
            .for_each(|position| lost.entry(*position).or_default().push(&member.host.name));
    }
    for (position, hosts) in lost {
        let handler = batch.handlers.lock().tasks[position].clone();
        let name =
            handler.name.as_ref().map_or_else(|| handler.action.written.to_string(), |name| name.value.to_string());
        let hosts = hosts.join(", ");
        batch.run.warn(&format!("the handler `{name}` did not run on {hosts}, and a rerun may not notify it again"));
    }
}

/// Matches a host's notifications, and gives the positions of the handlers that were not due before.
fn match_notifications(batch: &Arc<Batch>, member: &Member) -> Vec<usize> {
    let notifications = std::mem::take(&mut member.progress.lock().notifications);
    let matches =
        |notification: &String| matching(&mut batch.handlers.lock(), batch, &batch.run.engine, notification).to_vec();
    let mut positions: Vec<usize> = notifications.iter().flat_map(matches).collect();
    positions.retain(|position| member.progress.lock().due.insert(*position));
    positions
}

pub(super) fn announce_due(batch: &Arc<Batch>, member: &Member) {
    for position in match_notifications(batch, member) {
        let task = batch.handlers.lock().tasks[position].clone();
        // One whose name cannot be rendered yet has been warned of, or only listens.
        let name = &crate::names::full_name(&task, rendered_name(batch, &batch.run.engine, &task).as_deref());
        batch.run.emit(Event::HandlerDue { handler: TaskRef { definition: &task, name }, host: &member.host.name });
    }
}

impl Flow {
    /// Goes through the handlers once, in order. One that is notified after its turn waits for the next flush.
    pub(super) fn flush_handlers(&mut self, members: &[Arc<Member>]) {
        let mut next = 0;
        loop {
            let mut running = self.running(members);
            running.iter().for_each(|member| announce_due(&self.batch, member));
            let first_due = |member: &Arc<Member>| member.progress.lock().due.range(next..).next().copied();
            let Some(position) = running.iter().filter_map(first_due).min() else { return };
            running.retain(|member| member.progress.lock().due.remove(&position));
            let handler = self.batch.handlers.lock().tasks[position].clone();
            self.start(&handler, &running);
            next = position + 1;
        }
    }
}
