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
    state: Mutex<State>,
}

struct State {
    translator: Translator,
    /// Each with its name.
    callbacks: Vec<(String, Box<dyn Callback>)>,
    has_lost_one: bool,
    is_vetoed: bool,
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
        let state = State { translator: Translator::new(invocation), callbacks, has_lost_one: false, is_vetoed: false };
        Ok(Self { observer, secrets, state: Mutex::new(state) })
    }

    /// A run whose record is incomplete must not read as a success.
    pub fn judge(&self, outcome: &Outcome) -> Outcome {
        match *self.state.lock() {
            State { is_vetoed: true, .. } => outcome.clone().aborted(),
            State { has_lost_one: true, .. } => outcome.clone().spoilt(),
            _ => outcome.clone(),
        }
    }

    fn tell_each(&self, state: &mut State, mut tell: impl FnMut(&mut dyn Callback) -> Result<()>) {
        state.callbacks.retain_mut(|(name, callback)| {
            let Err(error) = tell(&mut **callback) else { return true };
            let deed = if callback.has_vetoed() { "has stopped the run" } else { "has missed part of the run" };
            let error = error.context(format_args!("the callback `{name}` {deed}"));
            self.observer.observe(&Event::Lost(&self.secrets.mask_diagnostic(&error)));
            (state.has_lost_one, state.is_vetoed) = (true, state.is_vetoed || callback.has_vetoed());
            false
        });
    }
}

impl Observer for Dispatcher {
    fn observe(&self, event: &Event<'_>) {
        if let Event::Ended(outcome) = event {
            self.tell_each(&mut self.state.lock(), |callback| callback.finish());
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
