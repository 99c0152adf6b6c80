//! Finds the `notify` entries that no handler of their play answers.

use std::collections::HashMap;
use std::sync::Arc;

use playbox_project::playbook::Task;
use playbox_runner::handlers::{answers_to, no_handler};
use playbox_runner::keyword::one_or_many;
use playbox_value::{Diagnostic, Span};

use crate::forecast::Reach;

#[derive(Default)]
pub struct Notifications {
    /// In the order that they come, each with whether the include that brings it may run.
    handlers: Vec<(Arc<Task>, bool)>,
    /// An include that could not be looked into may bring a role with more.
    pub may_have_more: bool,
    sent: Vec<Sent>,
}

struct Sent {
    name: String,
    span: Span,
    is_excused: bool,
    /// How many handlers had come by then. `None` for a task that no run comes to.
    known: Option<usize>,
}

impl Notifications {
    pub fn add_handlers(&mut self, handlers: &[Arc<Task>], reach: Reach) {
        self.handlers.extend(handlers.iter().map(|handler| (handler.clone(), reach != Reach::Never)));
    }

    pub fn visit(&mut self, task: &Task, reach: Reach, is_excused: bool) {
        let Some(notify) = task.keywords.notify.as_ref().filter(|_| playbox_runner::task::has_result(task)) else {
            return;
        };
        // Only a change notifies.
        let is_excused =
            is_excused || !task.changed_when.iter().all(|condition| condition.value.as_bool() == Some(true));
        // An include that was not seen into may have brought any.
        let known = (reach != Reach::Never && !self.may_have_more).then_some(self.handlers.len());
        for name in one_or_many(&notify.value).iter().filter(|name| !name.needs_rendering() && !name.is_none()) {
            let span = name.span().unwrap_or(&notify.span).clone();
            self.sent.push(Sent { name: name.to_string(), span, is_excused, known });
        }
    }

    /// Each fault, with whether it is excused.
    pub fn unanswered(&self) -> Vec<(Diagnostic, bool)> {
        let mut verdicts = HashMap::new();
        let faults = self.sent.iter().filter_map(|Sent { name, span, is_excused, known }| {
            let fault = verdicts.entry((name, *known)).or_insert_with(|| self.fault(name, *known));
            Some((fault.clone()?.at(span), *is_excused || known.is_none()))
        });
        faults.collect()
    }

    fn fault(&self, name: &str, known: Option<usize>) -> Option<Diagnostic> {
        let answering = |(handler, _): &&(Arc<Task>, bool)| may_answer(handler, name);
        let is_answered = self.handlers.iter().any(|entry| answering(&entry));
        let in_time = |known: usize| self.handlers[..known].iter().filter(answering).any(|(_, is_loaded)| *is_loaded);
        if known.map_or(is_answered, in_time) {
            return None;
        }
        let fault = no_handler(name, &self.handlers.iter().map(|(handler, _)| handler.clone()).collect::<Vec<_>>());
        match (is_answered, fault.hint.is_some()) {
            (true, _) => Some(fault.with_hint("a role's handlers exist only once its `include_role` has run")),
            (false, true) => Some(fault),
            // Where more handlers may come, only the likeness of a known name suggests a slip.
            (false, false) if self.may_have_more && known.is_none() => None,
            (false, false) => Some(fault.with_hint("add a handler with this name, or with `listen` for it")),
        }
    }
}

fn may_answer(handler: &Task, notification: &str) -> bool {
    let by_name = handler.name.as_ref().is_some_and(|name| {
        let text = name.value.to_str();
        // Only the text around a name's Jinja is known.
        match text.split_once('{').zip(text.rsplit_once('}')).filter(|_| name.value.needs_rendering()) {
            Some(((before, _), (_, after))) => {
                notification.contains(before.trim()) && notification.ends_with(after.trim())
            }
            None => answers_to(handler, &text, notification),
        }
    });
    by_name || handler.listen.iter().any(|topic| answers_to(handler, topic, notification))
}
