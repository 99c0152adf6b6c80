//! Runs a module in the sandbox, and answers its requests for the controller's files and templates.

mod way;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use playbox_project::playbook::{Modules, Task};
use playbox_python::COMPONENT;
use playbox_sandbox::manifest::Privilege;
use playbox_sandbox::{Denial, Invocation, Module, Outcome, Sandbox, Stop};
use playbox_template::{Engine, Options, Scope, splitlines};
use playbox_transport::{Cancel, Machine, Trial, Tried};
use playbox_value::key_value::RAW_PARAMS;
use playbox_value::{Args, Error, ErrorKind, Map, Result, Value};
use serde_json::{Map as JsonMap, Value as Json};

use crate::actions::KnownModules;
use crate::connection;
use crate::events::{Diff, Event, TaskRef};
use crate::host::Host;
use crate::keyword::Keyword;
use crate::python::{self, Bridged};
use crate::result::{Rank, TaskResult};
use crate::run::Run;
use crate::task::{Attempt, cancelled};
use crate::variables::Variables;

/// A guess is not worth more time than this.
const LONGEST_TRIAL: std::time::Duration = std::time::Duration::from_secs(1);

/// A module with all that it needs to run, on this thread or another.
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
}

#[derive(Clone)]
struct Reporter {
    run: Arc<Run>,
    task: Arc<Task>,
    name: String,
    host: Arc<Host>,
    is_silent: bool,
    streams: bool,
}

pub fn unknown(sandbox: &Sandbox, name: &str) -> Error {
    let known = KnownModules(sandbox.clone()).names();
    Error::new(format!("playbox has no module named `{name}`")).suggest(name, known)
}

impl Call {
    pub fn new(attempt: &Attempt, name: &str) -> Result<Self> {
        let Attempt { run, task, host, variables, check, diff, .. } = *attempt;
        let scope = variables.scope();
        let is_silent = task.keywords.no_log.flag(&scope)?.unwrap_or(run.settings.no_log);
        let find = |name| run.sandbox.catalogue().find(name);
        let (module, bridged, mut arguments) = match find(name).filter(|module| module.name() != COMPONENT) {
            Some(module) => (module, None, attempt.arguments.clone()),
            None => {
                let found = find(COMPONENT).zip(Bridged::new(attempt, name, is_silent)?);
                let (module, (bridged, arguments)) = found.ok_or_else(|| unknown(&run.sandbox, name))?;
                (module, Some(bridged), arguments)
            }
        };
        if let Some(parameter) = &module.spec().free_form
            && let Some(text) = arguments.remove(RAW_PARAMS)
        {
            arguments.insert(parameter, text);
        }
        let machine = connection::for_module(connection::machine(variables)?, module.name(), variables)?;
        connection::lend_shell(&machine, module.name(), &mut arguments);
        if let Some((name, _)) = arguments.iter().find(|(_, value)| bridged.is_none() && nests_long_integer(value)) {
            return Err(Error::new(format!("a module cannot take an integer past 64 bits inside `{name}`"))
                .at(task.action.span_of(&name.to_str()))
                .with_hint("pass it as text, with `| string`, or the whole value with `| to_json`"));
        }
        let name = attempt.name.to_owned();
        // Other modules say which of their programs' output is secret only when they end.
        let streams = run.options.stream && !is_silent && matches!(module.name(), "command" | "shell" | "script");
        let environment = crate::environment::of_task(&scope, task, module.name() == "setup")?;
        // A module may read only the files that its arguments name.
        if let Some((_, path)) = environment.iter().find(|(name, _)| name == "NETRC")
            && matches!(module.name(), "uri" | "get_url")
            && !arguments.contains_key("netrc_file")
        {
            arguments.insert("netrc_file", path.as_str());
        }
        Ok(Self {
            machine,
            environment,
            module,
            arguments,
            bridged,
            check,
            diff,
            variables: variables.clone(),
            reporter: Reporter { run: run.clone(), task: task.clone(), name, host: host.clone(), is_silent, streams },
        })
    }

    fn sources(&self) -> Sources<'_> {
        Sources {
            run: &self.reporter.run,
            bridged: self.bridged.as_ref(),
            variables: &self.variables,
            scope: self.variables.scope(),
            fault: RefCell::default(),
        }
    }

    fn invocation<'a>(&'a self, sources: &'a Sources, cancel: Cancel) -> Invocation<'a> {
        let Reporter { run, host, .. } = &self.reporter;
        let arguments = self.arguments.iter().map(|(name, value)| (name.to_str().into_owned(), value.to_json()));
        Invocation {
            arguments: arguments.collect(),
            host: &host.name,
            delegate: self.variables.delegated_to(),
            check: self.check,
            diff: self.diff,
            verbosity: run.settings.verbosity,
            environment: self.environment.clone(),
            machine: self.machine.clone(),
            controller: connection::controller(&self.variables),
            sources,
            project: Arc::new(Project(run.engine.clone())),
            observer: None,
            cancel,
        }
    }

    /// Runs the module on a machine that only notes what it is asked, and throws the outcome away.
    pub fn try_out(&self, trial: &Arc<Trial>) -> Tried {
        let (run, sources) = (&self.reporter.run, self.sources());
        let mut invocation = self.invocation(&sources, run.cancel.with_timeout(LONGEST_TRIAL));
        invocation.machine = invocation.machine.on_trial(trial);
        invocation.controller = invocation.controller.on_trial(&Arc::default());
        let _ = run.sandbox.run(&self.module, invocation);
        trial.take()
    }

    /// The sandbox holds a module to its own namespace, but only the run knows which names are in use there.
    fn admit_facts(&self, outcome: Outcome) -> Result<Outcome, Stop> {
        if self.module.is_builtin() || self.module.granted().allow.contains(&Privilege::Facts) {
            return Ok(outcome);
        }
        let hides =
            |name: &&str| [&self.variables, self.variables.target()].iter().any(|seen| seen.is_hidden_by_fact(name));
        let hiding = outcome.fact_names().find(hides);
        match hiding {
            Some(name) => {
                let attempt = format!("override the variable `{name}`");
                Err(Denial::Grant { call: "run", attempt, grant: "allow: [facts]".into() }.into())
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
            run.sandbox.run(&self.module, Invocation { machine, observer: Some(observer), ..invocation })
        });
        match outcome.and_then(|outcome| self.admit_facts(outcome)) {
            Ok(mut outcome) => {
                let host = self.variables.delegated_to().unwrap_or(&self.reporter.host.name);
                let verbatim = self.bridged.as_ref().map(|bridged| bridged.unwrap(&mut outcome, host));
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
                Ok(TaskResult::failure(Error::new(stop.to_string())))
            }
            Err(Stop::Cancelled) => Err(cancelled()),
            Err(Stop::Source(message)) => {
                let mut error = sources.fault.take().unwrap_or_else(|| Error::new(""));
                error.message = message;
                Err(error)
            }
            Err(stop) => Err(Error::new(stop.to_string())),
        }
    }
}

/// On its own, such a number is passed as its digits. Inside data, nothing could tell those from a string.
fn nests_long_integer(value: &Value) -> bool {
    let holds = |item: &Value| item.is_past_64_bits() || nests_long_integer(item);
    match value {
        Value::Map(map) => map.values().any(holds),
        _ => value.as_list().is_some_and(|items| items.iter().any(holds)),
    }
}

impl Reporter {
    fn reference(&self) -> TaskRef<'_> {
        TaskRef { definition: &self.task, name: &self.name }
    }

    fn read(&self, mut outcome: Outcome, wants_diffs: bool) -> TaskResult {
        let run = &self.run;
        outcome.secrets.iter().for_each(|secret| run.emit(Event::Secret(secret)));
        if !self.is_silent {
            outcome.warnings.iter().for_each(|warning| run.warn(warning));
            for line in &outcome.log {
                run.emit(Event::Log { task: self.reference(), host: &self.host.name, line });
            }
        }
        let error = outcome.failure.as_ref().map(|failure| {
            Error::new(&failure.message).at(failure.parameter.as_ref().map(|name| self.task.action.span_of(name)))
        });
        let diffs = if wants_diffs { outcome.diffs.iter().map(diff).collect() } else { Vec::new() };
        let (changed, skipped, failed) = (outcome.changed, outcome.skipped, error.is_some());
        let facts = outcome.facts.take();
        let mut data = outcome.into_result();
        for (text, lines) in [("stdout", "stdout_lines"), ("stderr", "stderr_lines")] {
            if let Some(text) = data.get(text).and_then(Value::as_str).filter(|_| !data.contains_key(lines)) {
                data.insert(lines, splitlines(text).into_iter().collect::<Value>());
            }
        }
        data.extend(facts.clone().map(|facts| ("ansible_facts", facts)));
        let result = TaskResult { changed, skipped, failed, data, error, diffs, ..TaskResult::default() };
        facts.into_iter().fold(result, |result, facts| result.teaching(Rank::Fact, facts))
    }
}

fn diff(diff: &Map) -> Diff {
    let text = |key: &str| diff.get(key).and_then(Value::as_str).unwrap_or_default().to_owned();
    match (diff.get("prepared"), diff.get("before")) {
        (Some(Value::Str(prepared)), _) => Diff::Prepared(prepared.to_string()),
        (_, Some(before @ Value::Map(_))) => Diff::State { before: before.clone(), after: diff.get("after").into() },
        _ => Diff::Text {
            before_header: text("before_header"),
            after_header: text("after_header"),
            before: text("before"),
            after: text("after"),
        },
    }
}

impl playbox_sandbox::Observer for Reporter {
    fn task(&self) -> &str {
        &self.name
    }

    fn progress(&self, status: &str) {
        if !self.is_silent {
            self.run.emit(Event::Progress { task: self.reference(), host: &self.host.name, status });
        }
    }

    fn wants_output(&self) -> bool {
        self.streams
    }

    fn output(&self, line: &str, is_error: bool) {
        self.run.emit(Event::Output { task: self.reference(), host: &self.host.name, line, is_error });
    }

    fn transfer(&self, done: u64, size: Option<u64>) {
        if !self.is_silent {
            self.run.emit(Event::Transfer { task: self.reference(), host: &self.host.name, done, size });
        }
    }
}

struct Sources<'a> {
    run: &'a Run,
    bridged: Option<&'a Bridged>,
    variables: &'a Variables,
    scope: Scope<'a>,
    /// The sandbox carries only the message, and this keeps its position.
    fault: RefCell<Option<Error>>,
}

impl Sources<'_> {
    fn remember<T>(&self, outcome: Result<T>) -> Result<T, String> {
        outcome.map_err(|error| self.fault.borrow_mut().insert(error).to_string())
    }

    fn template(&self, name: &str, given: &JsonMap<String, Json>) -> Result<(PathBuf, Vec<u8>)> {
        let path = self.scope.find_file("templates", name)?;
        let mut options = Options::default();
        for (name, value) in given.iter().filter(|(name, _)| Options::NAMES.contains(&name.as_str())) {
            options.set(name, &value.into())?;
        }
        let extra = Map::from([("template_path", Value::from(name)), ("template_destpath", given.get("dest").into())]);
        let text = self.scope.render_file_text(&path, &options, &extra)?;
        let content = match given.get("output_encoding").filter(|encoding| *encoding != "utf-8") {
            Some(encoding) => match self.scope.call_method(&text.into(), "encode", &Args::new([encoding.into()]))? {
                Value::Bytes(bytes) => bytes.to_vec(),
                _ => return Err(Error::new(format!("cannot encode the template as {encoding}"))),
            },
            None => playbox_spelling::into_bytes(text),
        };
        Ok((path, content))
    }
}

impl playbox_sandbox::Sources for Sources<'_> {
    fn find(&self, name: &str) -> Result<PathBuf, String> {
        self.remember(self.scope.find_file("files", name))
    }

    fn render(&self, name: &str, options: &JsonMap<String, Json>) -> Result<(PathBuf, Vec<u8>), String> {
        if let Some(bridged) = self.bridged {
            return Ok((name.into(), bridged.code.content.clone()));
        }
        let rendered = self.template(name, options);
        self.run.heed_lookups();
        self.remember(rendered)
    }

    fn way(&self) -> Result<playbox_sandbox::Way, String> {
        self.remember(way::to_host(self.variables))
    }
}

struct Project(Arc<Engine>);

impl playbox_sandbox::Project for Project {
    fn admit(&self, path: &Path) -> Result<(), String> {
        match self.0.controller.metadata(path) {
            Err(error) if playbox_value::Denial::is(&error) => Err(error.to_string()),
            _ => Ok(()),
        }
    }

    fn decrypt(&self, path: &Path, vault: &[u8]) -> Result<Vec<u8>, String> {
        self.0.decrypt(&String::from_utf8_lossy(vault)).map_err(|error| match error.kind {
            // Playbooks look for this ending.
            ErrorKind::NoPassword => {
                format!("{error}. A vault password or secret must be specified to decrypt {}", path.display())
            }
            _ => error.context(path.display()).to_string(),
        })
    }
}
