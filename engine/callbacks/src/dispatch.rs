//! Hands a run's events to its observer, and then as calls to its callbacks.

use std::sync::Arc;

use parking_lot::Mutex;
use playbox_context::Secrets;
use playbox_runner::events::{Event, Observer, Outcome};
use playbox_transport::Cancel;
use playbox_value::{Error, Result};

use crate::callback::{Callback, Screen};
use crate::choice::{Choice, Chosen};
use crate::invocation::Invocation;
use crate::python::Python;
use crate::translation::Translator;

pub struct Dispatcher {
    observer: Arc<dyn Observer>,
    secrets: Secrets,
    cancel: Cancel,
    state: Mutex<State>,
}

struct State {
    translator: Translator,
    /// Each with its name.
    callbacks: Vec<(String, Box<dyn Callback>)>,
    has_lost_one: bool,
}

impl Dispatcher {
    /// Fails if a callback cannot start, which is before any host is touched.
    pub fn start(chosen: &Chosen, invocation: Invocation, observer: Arc<dyn Observer>, cancel: Cancel) -> Result<Self> {
        let (screen, mut callbacks) = (Screen(observer.clone()), Vec::new());
        for choice in chosen.all() {
            let started = match choice {
                Choice::BuiltIn(built_in) => (built_in.start)(&invocation, screen.clone()).map(Some),
                Choice::Python(plugin, role) => Python::start(plugin, *role, &invocation, screen.clone(), &cancel)
                    .map(|python| python.map(|python| Box::new(python) as Box<dyn Callback>)),
            };
            let blame = |error: Error| {
                let waiver = format!("to run without it, pass `--waive {}`", choice.name());
                let hint = error.hint.as_ref().map_or_else(|| waiver.clone(), |hint| format!("{hint}; {waiver}"));
                error.context(format_args!("the callback `{}` cannot start", choice.name())).with_hint(hint)
            };
            callbacks.extend(started.map_err(blame)?.map(|callback| (choice.name().to_owned(), callback)));
        }
        let secrets = invocation.engine.context.secrets.clone();
        let state = State { translator: Translator::new(invocation), callbacks, has_lost_one: false };
        Ok(Self { observer, secrets, cancel, state: Mutex::new(state) })
    }

    /// A run whose record is incomplete must not read as a success.
    pub fn judge(&self, outcome: &Outcome) -> Outcome {
        if self.state.lock().has_lost_one { outcome.clone().spoilt() } else { outcome.clone() }
    }

    fn tell_each(&self, state: &mut State, mut tell: impl FnMut(&mut dyn Callback) -> Result<()>) {
        let count = state.callbacks.len();
        state.callbacks.retain_mut(|(name, callback)| {
            let report = |error: Error| {
                let error = error.context(format_args!("the callback `{name}` has missed part of the run"));
                self.observer.observe(&Event::Lost(&self.secrets.mask_diagnostic(&error)));
            };
            tell(&mut **callback).map_err(report).is_ok()
        });
        state.has_lost_one |= state.callbacks.len() < count;
    }
}

impl Observer for Dispatcher {
    fn observe(&self, event: &Event<'_>) {
        if let Event::Ended(outcome) = event {
            self.tell_each(&mut self.state.lock(), |callback| callback.finish(&self.cancel));
            return self.observer.observe(&Event::Ended(&self.judge(outcome)));
        }
        // Held throughout, so that what a callback prints follows the event that it is about.
        let state = &mut *self.state.lock();
        self.observer.observe(event);
        for call in state.translator.calls(event) {
            self.tell_each(state, |callback| callback.hear(&call));
        }
    }
}
