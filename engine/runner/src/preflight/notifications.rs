//! Finds the `notify` entries that no handler of their play answers.

use std::collections::HashMap;
use std::sync::Arc;

use playbox_language::playbook::Task;
use playbox_language::{Diagnostic, Span};

use crate::flow::{answers_to, no_handler};
use crate::keyword::one_or_many;

#[derive(Default)]
pub struct Notifications {
    pub handlers: Vec<Arc<Task>>,
    /// An include that could not be looked into may bring a role with more.
    pub may_have_more: bool,
    /// Each with whether its task is excused.
    sent: Vec<(String, Span, bool)>,
}

impl Notifications {
    pub fn visit(&mut self, task: &Task, is_excused: bool) {
        let Some(notify) = &task.keywords.notify else { return };
        for name in one_or_many(&notify.value).iter().filter(|name| !name.needs_rendering() && !name.is_none()) {
            self.sent.push((name.to_string(), name.span().unwrap_or(&notify.span).clone(), is_excused));
        }
    }

    /// Each fault, with whether it is excused.
    pub fn unanswered(&self) -> Vec<(Diagnostic, bool)> {
        let mut verdicts = HashMap::new();
        let faults = self.sent.iter().filter_map(|(name, span, is_excused)| {
            let fault = verdicts.entry(name).or_insert_with(|| {
                let is_answered = self.handlers.iter().any(|handler| may_answer(handler, name));
                // Where more handlers may come, only the likeness of a known name suggests a slip.
                (!is_answered)
                    .then(|| no_handler(name, &self.handlers))
                    .filter(|fault| !self.may_have_more || fault.hint.is_some())
            });
            let mut fault = fault.clone()?.at(span);
            fault.hint.get_or_insert_with(|| "add a handler with this name, or with `listen` for it".into());
            Some((fault, *is_excused || self.may_have_more))
        });
        faults.collect()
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
