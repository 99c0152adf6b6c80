//! A callback in Python. It has a thread of its own and takes its calls from a queue, so the run never waits for it.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use playbox_python::{Bridge, Feed, Opening, Plugin};
use playbox_runner::events::Printed;
use playbox_template::Engine;
use playbox_transport::Cancel;
use playbox_value::{Diagnostic, Error, ErrorKind, Map, Result, Value};

use crate::call::Call;
use crate::callback::{Callback, Screen};
use crate::choice::Role;
use crate::invocation::Invocation;

mod messages;

/// How long it may take to start, and over each call once the run is waiting for it.
const PATIENCE: Duration = Duration::from_secs(60);
/// How long it has for all that is left of a run that was interrupted.
const GRACE: Duration = Duration::from_secs(5);
const MOST_WAITING: usize = 250_000;
const TICK: Duration = Duration::from_millis(50);

pub struct Python {
    queue: Arc<Queue>,
    /// Its own, since it must hear how an interrupted run ends.
    cancel: Cancel,
}

#[derive(Default)]
struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    calls: VecDeque<Call>,
    /// The calls that it has methods for. It has started once it has said so.
    wanted: Option<HashSet<String>>,
    taken: u64,
    is_closed: bool,
    outcome: Option<Result<()>>,
}

impl Python {
    /// `None` if it has chosen not to take part, or cannot be loaded, at which Ansible only warns.
    pub fn start(
        plugin: &Plugin,
        role: Role,
        invocation: &Invocation,
        screen: Screen,
        run: &Cancel,
    ) -> Result<Option<Self>> {
        let python = Self { queue: Arc::default(), cancel: Cancel::new() };
        let (queue, engine) = (python.queue.clone(), invocation.engine.clone());
        let mut feeder =
            Feeder { queue, screen, engine, variables: Default::default(), told: messages::Told::default() };
        let section = format!("callback_{}", plugin.name.rsplit('.').next().unwrap_or_default());
        let mut options = invocation.settings.sections.get(&section).and_then(Value::to_map).unwrap_or_default();
        let files = invocation.playbooks.iter().filter_map(|name| std::path::absolute(name).ok());
        options.insert("playbook_dir", files.filter_map(|file| Some(Value::from(file.parent()?))).collect::<Value>());
        let opening = Opening { keywords: messages::opening(invocation, role), options, cancel: python.cancel.clone() };
        let called = plugin.clone();
        let work = move || {
            let engine = feeder.engine.clone();
            let bridge = Bridge::of(&engine).ok_or_else(|| Error::new("Python plugins cannot run here"));
            let outcome = bridge.and_then(|bridge| bridge.call_back(&engine, &called, opening, &mut feeder));
            feeder.queue.state.lock().outcome = Some(outcome);
            feeder.queue.changed.notify_all();
        };
        playbox_runner::workers::builder()
            .spawn(work)
            .map_err(|error| Error::io("cannot start", "a thread", &error))?;

        let outcome = python.wait(run, |state| state.wanted.is_some())?.outcome.take();
        match outcome {
            None => Ok(Some(python)),
            Some(Err(error)) if role == Role::Stdout || error.kind == ErrorKind::Denied => Err(error),
            Some(Err(error)) => {
                let message =
                    format!("the callback `{}` is left out, as it cannot be loaded: {}", plugin.name, error.message);
                invocation.engine.warn(Diagnostic::warning(message));
                Ok(None)
            }
            Some(Ok(())) => Ok(None),
        }
    }

    /// Waits until it is there or has ended, for as long as it makes progress.
    fn wait(&self, run: &Cancel, is_there: impl Fn(&State) -> bool) -> Result<MutexGuard<'_, State>> {
        let mut state = self.queue.state.lock();
        let (mut progress, mut interrupted) = ((state.taken, Instant::now()), None);
        while state.outcome.is_none() && !is_there(&state) {
            if state.taken != progress.0 {
                progress = (state.taken, Instant::now());
            }
            if progress.1.elapsed() > PATIENCE {
                return Err(Error::new(format!("it has not answered for {} s", PATIENCE.as_secs())));
            }
            if run.is_cancelled() && interrupted.get_or_insert_with(Instant::now).elapsed() > GRACE {
                return Err(Error::new("the run was interrupted before it was done"));
            }
            self.queue.changed.wait_for(&mut state, TICK);
        }
        Ok(state)
    }
}

impl Callback for Python {
    fn hear(&mut self, call: &Call) -> Result<()> {
        let mut state = self.queue.state.lock();
        if let Some(Err(error)) = &state.outcome {
            return Err(error.clone());
        }
        if state.calls.len() >= MOST_WAITING {
            return Err(Error::new(format!("it is {MOST_WAITING} events behind")));
        }
        // The objects of later calls refer to the playbook and the play.
        let is_needed = matches!(call, Call::PlaybookStart { .. } | Call::PlayStart(_));
        if state.outcome.is_none() && (is_needed || state.wanted.iter().any(|wanted| wanted.contains(call.name()))) {
            state.calls.push_back(call.clone());
            self.queue.changed.notify_all();
        }
        Ok(())
    }

    fn finish(&mut self, cancel: &Cancel) -> Result<()> {
        self.queue.close();
        self.wait(cancel, |_| false)?.outcome.take().unwrap_or(Ok(()))
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        self.cancel.cancel();
        self.queue.state.lock().calls.clear();
        self.queue.close();
    }
}

impl Queue {
    fn close(&self) {
        self.state.lock().is_closed = true;
        self.changed.notify_all();
    }
}

/// The queue's other end, on the callback's thread.
struct Feeder {
    queue: Arc<Queue>,
    screen: Screen,
    engine: Arc<Engine>,
    /// Those of the play that the callback has come to.
    variables: [Map; 3],
    told: messages::Told,
}

impl Feed for Feeder {
    fn begin(&mut self, wanted: Vec<String>) -> Result<()> {
        // The gate runs code again if another's edit got in the way of its first change.
        let earlier = self.queue.state.lock().wanted.replace(wanted.into_iter().collect());
        self.queue.changed.notify_all();
        earlier.map_or(Ok(()), |_| Err(Error::new("a file that it had read was changed before it wrote to it")))
    }

    fn next(&mut self) -> Option<Value> {
        let mut state = self.queue.state.lock();
        self.queue.changed.wait_while(&mut state, |state| state.calls.is_empty() && !state.is_closed);
        let call = state.calls.pop_front()?;
        state.taken += 1;
        drop(state);
        if let Call::PlayStart(play) = &call {
            self.variables = play.variables.clone();
        }
        Some(self.told.message(&call))
    }

    fn variable(&self, name: &str) -> Option<Value> {
        crate::written::variable(&self.engine.context.secrets, &self.variables, name)
    }

    fn print(&mut self, line: &Value) {
        let (field, is_set) =
            (|key| line.get(key).filter(|value| !value.is_none()), |key| line.get(key) == Some(true.into()));
        // It may have read a secret by its grant.
        let text = self.engine.context.secrets.mask_written(&field("text").unwrap_or_default().to_str());
        let colour = field("color").map(|colour| colour.to_string());
        self.screen.show(Printed {
            text: &text,
            colour: colour.as_deref(),
            is_error: is_set("stderr"),
            is_banner: is_set("banner"),
        });
    }
}
