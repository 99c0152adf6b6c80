//! Runs a module in the sandbox.

pub mod action;
mod defaults;
mod environment;
pub mod interpreter;
mod python;
mod reporter;
mod sources;
mod way;

use std::sync::Arc;

use playbox_context::Tried;
use playbox_sandbox::manifest::{Privilege, Service};
use playbox_sandbox::{Denial, Invocation, Module, Outcome, Stop};
use playbox_template::Engine;
use playbox_transport::{Cancel, Machine};
use playbox_value::key_value::RAW_PARAMS;
use playbox_value::{Error, ErrorKind, Map, Result, Value};

use self::defaults::Defaults;
use self::python::Bridged;
use self::reporter::Reporter;
use self::sources::{Project, TaskFiles};
use crate::attempt::Attempt;
use crate::connection;
use crate::keyword::Keyword;
use crate::known::unknown;
use crate::result::TaskResult;
use crate::run::cancelled;
use crate::variables::Variables;

/// A guess is not worth more time than this.
const LONGEST_TRIAL: std::time::Duration = std::time::Duration::from_secs(1);

/// A module with all that it needs to run, on this thread or another.
#[derive(Clone)]
pub struct Call {
    pub module: Module,
    pub machine: Machine,
    arguments: Map,
    bridged: Option<Bridged>,
    environment: Vec<(String, String)>,
    check: bool,
    diff: bool,
    variables: Variables,
    reporter: Reporter,
    /// An action plugin has chosen the arguments, so they name no file of the controller.
    is_for_plugin: bool,
}

impl Call {
    pub fn new(attempt: &Attempt, name: &str) -> Result<Self> {
        if let Some(plugin) = action::plugin_of(attempt, name) {
            return Err(Error::new(format!(
                "`{name}` runs the action plugin `{}`, and cannot be `async`",
                plugin.name
            )));
        }
        Ok(Self { is_for_plugin: false, ..Self::for_plugin(attempt, name)? })
    }

    /// The module itself, whether or not an action plugin stands in front of it.
    fn for_plugin(attempt: &Attempt, name: &str) -> Result<Self> {
        let Attempt { run, task, variables, check, diff, .. } = *attempt;
        let scope = variables.scope();
        let is_silent = task.keywords.no_log.flag(&scope)?.unwrap_or(run.settings.no_log);
        let catalogue = run.sandbox.catalogue();
        let (module, bridged, mut arguments) =
            match catalogue.find(name).filter(|module| !module.serves(Service::Python)) {
                Some(module) => (module, None, attempt.arguments.clone()),
                None => {
                    let found = Bridged::new(attempt, name, is_silent)?;
                    let (bridged, module, arguments) = found.ok_or_else(|| unknown(&run.sandbox, name))?;
                    (module, Some(bridged), arguments)
                }
            };
        if let Some(parameter) = &module.spec().free_form
            && let Some(text) = arguments.remove(RAW_PARAMS)
        {
            arguments.insert(parameter, text);
        }
        let mut machine = connection::machine(variables)?;
        if module.spec().terminal && connection::has_terminal(&machine, variables)? {
            machine = machine.imitating_terminal();
        }
        let environment = environment::of_task(&scope, task, module.serves(Service::Facts))?;
        let defaults = Defaults { attempt, module: &module, machine: &machine, environment: &environment };
        let arguments = defaults.complete(arguments)?;
        if let Some((name, _)) = arguments.iter().find(|(_, value)| bridged.is_none() && nests_long_integer(value)) {
            return Err(Error::new(format!("a module cannot take an integer past 64 bits inside `{name}`"))
                .at(task.action.span_of(&name.to_str()))
                .with_hint("pass it as text, with `| string`, or the whole value with `| to_json`"));
        }
        let streams = run.options.stream && !is_silent && !module.spec().streams.is_empty();
        Ok(Self {
            machine,
            environment,
            module,
            arguments,
            bridged,
            check,
            diff,
            variables: variables.clone(),
            reporter: Reporter { streams, ..Reporter::new(attempt, is_silent) },
            is_for_plugin: true,
        })
    }

    /// The same call, made through a trial's engine.
    pub fn using(&self, engine: &Arc<Engine>) -> Self {
        Self {
            machine: self.machine.within(engine.context.clone()),
            variables: self.variables.using(engine),
            ..self.clone()
        }
    }

    fn sources(&self) -> TaskFiles<'_> {
        TaskFiles { bridged: self.bridged.as_ref(), variables: &self.variables, scope: self.variables.scope() }
    }

    fn invocation<'a>(&'a self, sources: &'a TaskFiles, cancel: Cancel) -> Invocation<'a> {
        let Reporter { run, host, .. } = &self.reporter;
        Invocation {
            arguments: json_of(&self.arguments),
            host: &host.name,
            delegate: self.variables.delegated_to(),
            check: self.check,
            diff: self.diff,
            verbosity: run.settings.verbosity,
            environment: self.environment.clone(),
            machine: self.machine.clone(),
            controller: connection::controller(&self.variables),
            sources: if self.is_for_plugin && self.bridged.is_none() { &playbox_python::NoSources } else { sources },
            project: Arc::new(Project(self.variables.engine.clone())),
            observer: None,
            cancel,
        }
    }

    /// For a call on trial: runs the module, throws the outcome away, and gives how far it got and what it read.
    pub fn try_out(&self) -> (Tried, Vec<Vec<u8>>) {
        let Some(trial) = self.variables.context().trial() else { return (Tried::Ended, Vec::new()) };
        if self.bridged.as_ref().is_some_and(Bridged::is_sandboxed) {
            return (Tried::Disturbing, Vec::new());
        }
        let (run, sources) = (&self.reporter.run, self.sources());
        let mut invocation = self.invocation(&sources, run.cancel.with_timeout(LONGEST_TRIAL));
        // What it asks of the controller is a trial of its own, and is not to be fetched from the host.
        invocation.controller = invocation.controller.within(self.variables.context().on_trial());
        let _ = run.sandbox.run(&self.module, invocation);
        (trial.take(), trial.take_reads())
    }

    /// The sandbox holds a module to its own namespace, but only the run knows which names are in use there.
    fn admit_facts(&self, outcome: Outcome) -> Result<Outcome, Stop> {
        let is_allowed = || self.reporter.run.sandbox.grant_of(&self.module).allow.contains(&Privilege::Facts);
        if self.module.is_builtin() || outcome.facts.is_none() || is_allowed() {
            return Ok(outcome);
        }
        let hides =
            |name: &&str| [&self.variables, self.variables.target()].iter().any(|seen| seen.is_hidden_by_fact(name));
        let hiding = outcome.fact_names().find(hides);
        match hiding {
            Some(name) => {
                let attempt = format!("override the variable `{name}`");
                Err(Denial::lacking("run", attempt, "allow", Privilege::Facts.name()).into())
            }
            None => Ok(outcome),
        }
    }

    /// Whether its programs' output is shown as they print it.
    pub fn streams(&self) -> bool {
        self.reporter.streams
    }

    pub fn run(&self, cancel: &Cancel) -> Result<TaskResult> {
        let (Reporter { run, task, .. }, sources) = (&self.reporter, self.sources());
        run.heed_lookups();
        let outcome = self.machine.run_task(cancel, |machine| {
            let (observer, invocation) = (Arc::new(self.reporter.clone()), self.invocation(&sources, cancel.clone()));
            let invocation = Invocation { machine, observer: Some(observer), ..invocation };
            match &self.bridged {
                Some(python) => python.run(&run.sandbox, &self.module, invocation),
                None => run.sandbox.run(&self.module, invocation),
            }
        });
        let mut verbatim = None;
        let admitted = outcome.and_then(|mut outcome| {
            let host = self.variables.delegated_to().unwrap_or(&self.reporter.host.name);
            verbatim = self.bridged.as_ref().map(|bridged| bridged.unwrap(&mut outcome, host));
            self.admit_facts(outcome)
        });
        match admitted {
            Ok(outcome) => {
                let mut result = self.reporter.read(outcome, self.diff);
                python::restore(&mut result.data, verbatim.unwrap_or_default());
                Ok(result)
            }
            Err(Stop::Unreachable(message)) => Ok(TaskResult::unreachable(message)),
            Err(Stop::Arguments(fault)) => {
                let mut error = Error::new(fault.message).at(fault.parameter.map(|name| task.action.span_of(&name)));
                error.hint = fault.hint;
                Ok(TaskResult::failure(error))
            }
            Err(stop @ (Stop::Trapped(_) | Stop::Denied(_))) if !cancel.is_cancelled() => {
                let error = Error::new(stop.to_string());
                let is_denial = matches!(stop, Stop::Denied(_));
                Ok(TaskResult::failure(if is_denial { error.with_kind(ErrorKind::Denied) } else { error }))
            }
            Err(Stop::Cancelled) => Err(cancelled()),
            Err(Stop::Source(error)) => Err(error),
            Err(stop) => Err(Error::new(stop.to_string())),
        }
    }
}

pub(crate) fn json_of(arguments: &Map) -> serde_json::Map<String, serde_json::Value> {
    arguments.iter().map(|(name, value)| (name.to_str().into_owned(), value.to_json())).collect()
}

/// On its own, such a number is passed as its digits. Inside data, nothing could tell those from a string.
fn nests_long_integer(value: &Value) -> bool {
    let holds = |item: &Value| item.is_past_64_bits() || nests_long_integer(item);
    match value {
        Value::Map(map) => map.values().any(holds),
        _ => value.as_list().is_some_and(|items| items.iter().any(holds)),
    }
}
