//! One task's way through the sandbox: check its arguments, settle its grant, run its module, read the outcome.

use std::sync::Arc;
use std::time::Duration;

use playbox_manifest::{self as manifest, Privilege, Type};
use playbox_transport::protocol::{Scope, SessionSettings};
use playbox_transport::{Edit, Forbidden, Machine, PATIENCE};
use playbox_value::expand;
use serde_json::{Map, Value};

use crate::arguments::{self, Arguments};
use crate::bindings::wit;
use crate::gate::{Gate, PythonGate, Terms};
use crate::grant::named::Named;
use crate::grant::{self, Grant};
use crate::python::{Answers, Message, Reply};
use crate::sources::Found;
use crate::task::Task;
use crate::{Denial, Module, Outcome, SourceFinder, Stop, Subject};

/// How long to wait for a module that does not say whether it takes turns. One that is busy for longer is not editing.
const BRIEF_PATIENCE: Duration = Duration::from_secs(5);

impl Task {
    /// Without `sources`, as when a module chose the arguments, no controller file can be named.
    pub fn run(
        mut self,
        module: &Module,
        given: Map<String, Value>,
        sources: Option<&dyn SourceFinder>,
    ) -> Result<Outcome, Stop> {
        // Any other delegated task must not depend on how its own host is reached.
        if let Some(sources) = sources.filter(|_| self.may_relay(module)) {
            self.way = Some(sources.way().map_err(Stop::Source)?.into());
        }
        let mut secrets = module.secrets_in(&given);
        if self.observer.as_ref().is_some_and(|observer| observer.wants_output()) {
            secrets.iter().for_each(|secret| self.machine.context().secrets.hide(secret));
        }
        // The longest first, so that masking one secret cannot leave part of another.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        let mut result = oversee(self, module, &[], |task| task.run_unmasked(module, given, sources));
        match &mut result {
            Ok(outcome) => outcome.mask(&secrets),
            Err(stop) => stop.mask(&secrets),
        }
        result
    }

    pub fn run_python(
        self,
        module: &Module,
        given: Map<String, Value>,
        request: &Message,
        mut more: Option<&mut dyn Answers>,
    ) -> Result<Reply, Stop> {
        let program = module.program().ok_or_else(|| Stop::Trapped(format!("`{}` is not Python", module.name())))?;
        let arguments = Arguments { supplied: given.keys().cloned().collect(), values: given };
        let sandbox = self.sandbox.clone();
        let Named { read, write, .. } = Named::by(&arguments.values, module.is_plugin());
        oversee(self, module, &[read, write].concat(), |task| {
            task.machine.connect(&task.cancel)?;
            task.in_turn(module, &arguments, |task, terms| {
                let mut gate = PythonGate::new(Gate::new(task, terms, Found::default()), module, more.as_deref_mut());
                let reply = sandbox.run_pure_python(program, request, &mut gate).map_err(|stop| gate.mask(stop))?;
                gate.finish()?;
                Ok(Reply { facts: gate.facts, ..reply })
            })
        })
    }

    fn may_relay(&self, module: &Module) -> bool {
        let relays = |module: &Module| module.granted().allow.contains(&Privilege::Relay);
        let names_one = |name: &String| self.sandbox.catalogue().find(name).is_some_and(|other| relays(&other));
        relays(module) || module.granted().modules.iter().any(names_one)
    }

    fn run_unmasked(
        self,
        module: &Module,
        given: Map<String, Value>,
        sources: Option<&dyn SourceFinder>,
    ) -> Result<Outcome, Stop> {
        let spec = module.spec();
        let mut arguments = arguments::check(spec, given)?;
        if self.check && !spec.check_mode {
            return Ok(Outcome::skipped(format!("remote module ({}) does not support check mode", spec.name)));
        }
        let mut found = match sources {
            Some(sources) => Found::resolve(spec, &arguments, sources, module.component.builtin)?,
            None => Found::default(),
        };
        // A module that works below the agent must run on a host that has none.
        if !module.granted().allow.contains(&Privilege::Connection) {
            self.machine.connect(&self.cancel)?;
        }
        self.expand_paths(module, &mut arguments)?;
        let may_set_facts = module.granted().allow.contains(&Privilege::Facts);
        let keep_diffs = self.diff;
        let mut outcome =
            self.in_turn(module, &arguments, |task, terms| task.call(module, &arguments.values, terms, &mut found))?;
        if !may_set_facts {
            crate::outcome::check_facts(&spec.name, outcome.fact_names())?;
        }
        if !keep_diffs {
            outcome.diffs.clear();
        }
        Ok(outcome)
    }

    /// Runs the module again for as long as another's edit gets in the way of its first change.
    fn in_turn<T>(
        mut self,
        module: &Module,
        arguments: &Arguments,
        mut call: impl FnMut(Self, Terms) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let programs = match module.spec().takes_turns {
            Some(takes_turns) => takes_turns.then_some(PATIENCE),
            None => (!module.component.builtin).then_some(BRIEF_PATIENCE),
        };
        let files = module.spec().edits.iter().filter_map(|name| arguments.values.get(name)?.as_array()).flatten();
        let files: Vec<String> = files.filter_map(|file| Some(file.as_str()?.to_owned())).collect();
        let programs = programs.or(module.spec().edits.as_ref().map(|_| BRIEF_PATIENCE));
        self.edit = Arc::new(Edit::new(Some(self.edit), programs, files));
        // What goes around the session cannot be told from a change.
        if [Privilege::Connection, Privilege::Relay].iter().any(|it| module.granted().allow.contains(it)) {
            self.edit.note_change();
        }
        loop {
            let terms = self.terms(module, arguments)?;
            let outcome = call(self.clone(), terms);
            match self.edit.next_try() {
                Some(next) => self.edit = Arc::new(next),
                None => return outcome,
            }
        }
    }

    fn call(
        self,
        module: &Module,
        arguments: &Map<String, Value>,
        terms: Terms,
        found: &mut Found,
    ) -> Result<Outcome, Stop> {
        let sandbox = self.sandbox.clone();
        let (runtime, _slot) = sandbox.runtime_for(module)?;
        let prepared = runtime.prepare(&module.component)?;
        let context = wit::task::Context {
            module: module.name().to_owned(),
            host: self.host.clone(),
            delegate: self.delegate.clone(),
            check: self.check,
            diff: self.diff,
            verbosity: self.verbosity,
        };
        let mut store = runtime.store(Gate::new(self, terms, std::mem::take(found)));
        let arguments = serde_json::to_string(arguments).map_err(|error| Stop::Trapped(error.to_string()))?;
        let returned =
            prepared.instantiate(&mut store).and_then(|instance| instance.call_run(&mut store, &arguments, &context));
        let log;
        (log, *found) = store.into_data().finish();
        match returned {
            Ok(outcome) if module.component.builtin => Outcome::read(outcome, log),
            Ok(outcome) => crate::outcome::check_size(&outcome).and_then(|()| Outcome::read(outcome, log)),
            Err(error) => Err(crate::guest::stop_of(error, &log)),
        }
    }

    fn expand_paths(&self, module: &Module, arguments: &mut Arguments) -> Result<(), Stop> {
        for (name, parameter) in &module.spec().parameters {
            let machine = match parameter.elements.unwrap_or(parameter.kind) {
                _ if crate::sources::kind(parameter, arguments).is_some() => continue,
                Type::Path => &self.machine,
                Type::ControllerPath => &self.controller,
                _ => continue,
            };
            // Expanding a default such as `$TOKEN` would hand a module a variable that nobody granted.
            let with_variables = counts(module, arguments, name);
            let values = match arguments.values.get_mut(name) {
                Some(Value::Array(values)) => values.as_mut_slice(),
                Some(value) => std::slice::from_mut(value),
                None => continue,
            };
            for value in values {
                if let Value::String(path) = value {
                    if with_variables && path.contains('$') {
                        *path = expand::variables(path, |name| self.variable(machine, name))?;
                    }
                    *path = self.expand_home(machine, path)?;
                }
            }
        }
        Ok(())
    }

    fn terms(&self, module: &Module, arguments: &Arguments) -> Result<Terms, Stop> {
        if module.program().is_some() {
            return self.python_terms(module, &arguments.values);
        }
        let (needs, builtin) = (module.granted(), module.component.builtin);
        let argument = |name: &str| {
            let on_controller = crate::sources::kind(module.spec().parameters.get(name)?, arguments).is_some();
            arguments.values.get(name).filter(|_| counts(module, arguments, name) && (builtin || !on_controller))
        };
        let scopes = |machine: &Machine, scopes: &[manifest::Scope]| -> Result<Vec<Scope>, Stop> {
            let paths = scopes
                .iter()
                .flat_map(|scope| grant::paths_of(scope, argument).into_iter().map(|path| (path, scope.tree)));
            paths.map(|(path, tree)| Ok(Scope { path: self.expand_home(machine, &path)?, tree })).collect()
        };
        let grant = Grant::new(needs, argument);
        let folders = module.spec().parameters.iter().filter(|(_, parameter)| parameter.scratch);
        let scratch = folders.filter_map(|(name, _)| Some(("TMPDIR".to_owned(), argument(name)?.as_str()?.to_owned())));
        let machine = SessionSettings {
            environment: self.environment.iter().cloned().chain(scratch).collect(),
            read: scopes(&self.machine, &needs.read)?,
            write: scopes(&self.machine, &needs.write)?,
            uninterruptible: module.spec().uninterruptible,
            ..grant.settings(self.check)
        };
        let controller =
            SessionSettings { write: scopes(&self.controller, &needs.controller_write)?, ..grant.settings(self.check) };
        let selects = grant.allows(Privilege::Kubernetes) || grant.allows(Privilege::Aws);
        let selection = arguments.values.iter().filter(|(name, _)| selects && counts(module, arguments, name));
        let selection = selection.map(|(name, value)| (name.clone(), value.clone())).collect();
        let streams = module.spec().streams.clone();
        Ok(Terms { module: module.name().to_owned(), streams, builtin, grant, selection, machine, controller })
    }
}

/// Whether an argument may widen a grant. A third party could name any path in its own defaults.
fn counts(module: &Module, arguments: &Arguments, name: &str) -> bool {
    module.component.builtin || arguments.supplied.contains(name)
}

/// Runs a task's module under the warden, if there is one.
fn oversee<T>(
    mut task: Task,
    module: &Module,
    named: &[String],
    run: impl FnOnce(Task) -> Result<T, Stop>,
) -> Result<T, Stop> {
    let Some(warden) = task.sandbox.0.warden.clone() else { return run(task) };
    let machine = task.machine.clone();
    let subject = Subject { module, machine: &machine, named };
    let guard = warden.admit(&subject).map_err(|Forbidden(reason)| Denial::Policy(reason))?;
    if let Some(way) = &mut task.way {
        // A delegated task reaches its own host too, so that login must be allowed as well.
        let of_host = match way.host.settings() == machine.settings() {
            true => guard.clone(),
            false => warden
                .admit(&Subject { machine: &way.host, ..subject })
                .map_err(|Forbidden(reason)| Denial::Policy(reason))?,
        };
        (way.host, way.login) = (way.host.guarded(of_host.clone()), way.login.guarded(of_host));
    }
    (task.machine, task.controller) = (task.machine.guarded(guard.clone()), task.controller.guarded(guard));
    run(task).inspect_err(|stop| {
        if let Stop::Denied(
            Denial::Grant { call, attempt, .. }
            | Denial::Refused { call, attempt, .. }
            | Denial::CheckMode { call, attempt },
        ) = stop
        {
            warden.note_denial(&subject, call, attempt);
        }
    })
}
