//! Runs a task's action plugin in the sandbox, on the controller.

mod host;

use std::sync::atomic::Ordering;

use playbox_python::{Bridge, Plugin, Terms, named_files};
use playbox_sandbox::Outcome;
use playbox_sandbox::python::Bounds;
use playbox_template::Variables as _;
use playbox_transport::{Connection, Machine};
use playbox_value::{Error, Map, Result, Value};

use self::host::Host;
use super::reporter::Reporter;
use super::{environment, json_of, python};
use crate::attempt::Attempt;
use crate::connection;
use crate::description;
use crate::keyword::Keyword;
use crate::result::TaskResult;
use crate::run::cancelled;

/// The arguments that name files of the controller, unless the task sets `remote_src`.
const SOURCES: [&str; 6] = ["src", "source", "sources", "template", "kubeconfig", "local_path"];

/// The keys by which Ansible's own actions change the run.
const STEERING: [&str; 4] = ["add_host", "add_group", "ansible_stats", "unreachable"];

/// The keywords that a plugin is given as they were written. Others, such as `vars`, may hold what needs a grant.
const KEYWORDS: &str = "any_errors_fatal changed_when collections delay delegate_facts failed_when ignore_errors \
                        ignore_unreachable loop_with retries run_once tags throttle timeout until when";

/// The action plugin that stands in front of a module.
pub fn plugin_of(attempt: &Attempt, name: &str) -> Option<Plugin> {
    let is_component = attempt.run.sandbox.catalogue().find(name).is_some();
    Bridge::of(&attempt.run.engine).filter(|_| !is_component)?.module(name)?.action.clone()
}

pub fn run(attempt: &Attempt, name: &str, plugin: &Plugin) -> Result<TaskResult> {
    let Attempt { run, task, variables, arguments, .. } = *attempt;
    let (scope, Some(bridge)) = (variables.scope(), Bridge::of(&run.engine)) else {
        return Err(crate::known::unknown(&run.sandbox, name));
    };
    let is_silent = task.keywords.no_log.flag(&scope)?.unwrap_or(run.settings.no_log);
    let is_remote = arguments.get("remote_src").and_then(Value::to_boolean) == Some(true);
    let sources = SOURCES.iter().filter(|key| !is_remote || **key != "src").filter_map(|key| arguments.get(key));
    let mut files: Vec<_> = sources.flat_map(|value| named_files(&scope, value)).collect();
    let machine = connection::machine(variables)?;
    let described = describe(attempt, name, &machine, is_silent)?;

    let mut bounds = Bounds::of(json_of(arguments));
    files.iter().for_each(|file| bounds.add(&file.to_string_lossy()));
    // A template includes others beside it.
    let folders = scope.search_path().into_iter().map(|folder| folder.join("templates"));
    let folders: Vec<_> = folders.filter(|folder| files.iter().any(|file| file.starts_with(folder))).collect();
    files.extend(folders);
    let mut host = Host::new(attempt, name, machine, bounds);
    // The hosts that the task names are for its own machine to reach, unless that is the controller.
    let reachable = if host.machine.is_local() { arguments.clone() } else { Map::new() };
    let (check, cancel) = (attempt.check, Some(attempt.cancel.clone()));
    let terms = Terms { arguments: reachable, files, check, cancel, host: Some(&mut host), ..Terms::default() };
    let returned = bridge.act(plugin, &scope, described, terms);
    // What it did on the controller went by a way that the run's own machines do not see.
    run.engine.has_looked_outside.store(true, Ordering::SeqCst);
    run.heed_lookups();
    if let Some(unreachable) = host.finish() {
        return Ok(unreachable);
    }
    match returned {
        Ok(returned) => Ok(read(attempt, returned.to_map().unwrap_or_default(), is_silent)),
        Err(_) if attempt.cancel.is_cancelled() => Err(cancelled()),
        Err(error) => Ok(TaskResult::failure(error)),
    }
}

fn read(attempt: &Attempt, returned: Map, is_silent: bool) -> TaskResult {
    let has = |key: &str| returned.get(key).is_some_and(Value::is_truthy);
    let (always_shown, no_log) = (has("_ansible_verbose_always"), has("_ansible_no_log"));
    if let Some(key) = STEERING.into_iter().find(|key| has(key)) {
        return TaskResult::failure(Error::new(format!("playbox does not let an action plugin return `{key}`")));
    }
    let mut outcome = Outcome::default();
    let verbatim = python::read_result(returned, &mut outcome);
    let mut result = Reporter::new(attempt, is_silent || no_log).read(outcome, attempt.diff);
    python::restore(&mut result.data, verbatim);
    TaskResult { always_shown, no_log, ..result }
}

/// What the plugin's `_task`, `_play_context` and `_connection` are made from.
fn describe(attempt: &Attempt, name: &str, machine: &Machine, is_silent: bool) -> Result<Map> {
    let (Attempt { run, task, variables, .. }, settings) = (attempt, machine.settings());
    let scope = variables.scope();
    let transport = match &settings.connection {
        Connection::Local { .. } => "local",
        Connection::Ssh(_) => "ssh",
        Connection::Container(container) => container.engine.name(),
    };
    let becomes = settings.escalation.as_ref().map(|escalation| escalation.user.as_str());
    let environment: Map = environment::of_task(&scope, task, false)?.into_iter().collect();
    let written = Value::from(description::of(&run.settings, run.options.check, task, attempt.name, None));
    let keywords: Map = KEYWORDS.split(' ').map(|name| (name, written.get(name).unwrap_or_default())).collect();
    Ok(Map::from([
        ("keywords", keywords.into()),
        ("name", Value::from(attempt.name)),
        ("action", if task.action.name == name { task.action.written.as_str() } else { name }.into()),
        ("resolved_action", name.into()),
        ("args", attempt.arguments.clone().into()),
        ("check_mode", attempt.check.into()),
        ("diff", attempt.diff.into()),
        ("no_log", is_silent.into()),
        ("become", becomes.is_some().into()),
        ("become_user", becomes.map_or(Value::None, Value::from)),
        ("remote_user", settings.connection.user().map_or(Value::None, Value::from)),
        ("delegate_to", variables.delegated_to().map_or(Value::None, Value::from)),
        ("environment", environment.into()),
        ("search_path", scope.search_path().iter().map(|folder| folder.as_path()).collect()),
        ("role", variables.get("role_name").into()),
        ("role_path", variables.get("role_path").into()),
        ("transport", transport.into()),
        ("verbosity", run.settings.verbosity.into()),
        ("timeout", run.settings.timeout.into()),
    ]))
}
