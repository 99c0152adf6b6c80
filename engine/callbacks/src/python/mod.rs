//! A callback in Python. It has a thread of its own and takes its calls from a queue, so the run does not wait for it.
//!
//! The exception is a *guard*: a method that may exit, which in Ansible ends the run before it goes any further.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::{Condvar, Mutex, MutexGuard};
use playbox_python::{Bridge, Feed, Opening, Plugin};
use playbox_runner::events::Printed;
use playbox_template::Engine;
use playbox_transport::Cancel;
use playbox_value::{Error, Map, Result, Value};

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
    run: Cancel,
}

#[derive(Default)]
struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// Each with the time when it was made.
    calls: VecDeque<(Call, Timestamp)>,
    /// The calls that it has methods for. It has started once it has said so.
    wanted: Option<HashSet<String>>,
    /// Those among them whose methods are guards.
    guards: Vec<String>,
    taken: u64,
    /// Whether it is done with all the calls so far.
    is_idle: bool,
    has_vetoed: bool,
    is_closed: bool,
    outcome: Option<Result<()>>,
}

impl Python {
    /// `None` if it has chosen not to take part.
    pub fn start(
        plugin: &Plugin,
        role: Role,
        invocation: &Invocation,
        screen: Screen,
        run: &Cancel,
    ) -> Result<Option<Self>> {
        let python = Self { queue: Arc::default(), cancel: Cancel::new(), run: run.clone() };
        let (queue, engine) = (python.queue.clone(), invocation.engine.clone());
        let mut feeder = Feeder {
            queue,
            screen,
            engine,
            run: run.clone(),
            variables: Default::default(),
            told: messages::Told::default(),
        };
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

        let outcome = python.wait(|state| state.wanted.is_some())?.outcome.take();
        outcome.map_or(Ok(Some(python)), |ended| ended.map(|()| None))
    }

    fn pass_on(&self, call: &Call) -> Result<()> {
        let mut state = self.queue.state.lock();
        if state.calls.len() >= MOST_WAITING {
            return Err(Error::new(format!("it is {MOST_WAITING} events behind")));
        }
        // The objects of later calls refer to the playbook and the play.
        let is_needed = matches!(call, Call::PlaybookStart { .. } | Call::PlayStart(_));
        if state.outcome.is_none() && (is_needed || state.wanted.iter().any(|wanted| wanted.contains(call.name()))) {
            state.calls.push_back((call.clone(), Timestamp::now()));
            state.is_idle = false;
            self.queue.changed.notify_all();
        }
        if state.guards.iter().any(|guard| guard == call.name()) {
            drop(state);
            state = self.wait(|state| state.is_idle)?;
        }
        state.outcome.clone().unwrap_or(Ok(()))
    }

    /// Waits until it is there or has ended, for as long as it makes progress.
    fn wait(&self, is_there: impl Fn(&State) -> bool) -> Result<MutexGuard<'_, State>> {
        let mut state = self.queue.state.lock();
        let (mut progress, mut interrupted) = ((state.taken, Instant::now()), None);
        while state.outcome.is_none() && !is_there(&state) {
            if state.taken != progress.0 {
                progress = (state.taken, Instant::now());
            }
            if progress.1.elapsed() > PATIENCE {
                return Err(Error::new(format!("it has not answered for {} s", PATIENCE.as_secs())));
            }
            if self.run.is_cancelled() && interrupted.get_or_insert_with(Instant::now).elapsed() > GRACE {
                return Err(Error::new("the run was interrupted before it was done"));
            }
            self.queue.changed.wait_for(&mut state, TICK);
        }
        Ok(state)
    }
}

impl Callback for Python {
    /// A guard that is lost can no longer say no, so the run must not go on without it.
    fn hear(&mut self, call: &Call) -> Result<()> {
        self.pass_on(call).inspect_err(|_| {
            let state = &mut self.queue.state.lock();
            if state.guards.iter().any(|guard| guard == call.name() || guard != "playbook_on_start") {
                state.veto(&self.run);
            }
        })
    }

    fn has_vetoed(&self) -> bool {
        self.queue.state.lock().has_vetoed
    }

    fn finish(&mut self) -> Result<()> {
        self.queue.close();
        self.wait(|_| false)?.outcome.take().unwrap_or(Ok(()))
    }
}

impl State {
    fn veto(&mut self, run: &Cancel) {
        self.has_vetoed = true;
        run.cancel();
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
    run: Cancel,
    /// Those of the play that the callback has come to.
    variables: [Map; 3],
    told: messages::Told,
}

impl Feed for Feeder {
    fn begin(&mut self, wanted: Vec<String>, guards: Vec<String>) -> Result<()> {
        let state = &mut self.queue.state.lock();
        state.guards = guards;
        self.queue.changed.notify_all();
        // The gate runs code again if another's edit got in the way of its first change.
        let earlier = state.wanted.replace(wanted.into_iter().collect());
        earlier.map_or(Ok(()), |_| Err(Error::new("a file that it had read was changed before it wrote to it")))
    }

    fn next(&mut self) -> Option<Value> {
        let mut state = self.queue.state.lock();
        state.is_idle = state.calls.is_empty();
        self.queue.changed.notify_all();
        self.queue.changed.wait_while(&mut state, |state| state.calls.is_empty() && !state.is_closed);
        let (call, time) = state.calls.pop_front()?;
        state.taken += 1;
        drop(state);
        if let Call::PlayStart(play) = &call {
            self.variables = play.variables.clone();
        }
        Some(self.told.message(&call, time))
    }

    fn veto(&mut self) {
        self.queue.state.lock().veto(&self.run);
    }

    fn variable(&self, name: &str, layer: Option<usize>) -> Option<Value> {
        let layers = layer.map_or(Some(&self.variables[..]), |layer| self.variables.get(layer..=layer))?;
        crate::written::variable(&self.engine.context.secrets, layers, name)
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
