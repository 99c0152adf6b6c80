//! Which Python Ansible would run a host's modules with. Built-in modules need none, but playbooks ask.

use std::sync::atomic::Ordering;

use playbox_sandbox::manifest::Service;
use playbox_template::Scope;
use playbox_transport::protocol::{PYTHONS, SessionSettings};
use playbox_value::{Map, Value};

use crate::action::Action;
use crate::attempt::Attempt;
use crate::connection;
use crate::events::DISCOVERED;
use crate::keyword::{Keyword, one_or_many};
use crate::result::{Rank, TaskResult};

/// What Ansible settles for when it finds none.
const LAST_RESORT: &str = "/usr/bin/python3";

/// The Python that a variable or the settings name, unless they ask for one to be discovered.
fn chosen(attempt: &Attempt, scope: &Scope) -> playbox_value::Result<Option<Value>> {
    let variable = scope.variable("ansible_python_interpreter")?.filter(|value| !value.is_none() && !value.is_omit());
    let python = variable.unwrap_or_else(|| attempt.run.settings.interpreter_python.as_str().into());
    Ok(Some(python).filter(|python| !python.to_str().starts_with("auto")))
}

fn known(scope: &Scope) -> Option<Value> {
    scope.variables().get("ansible_facts")?.get(DISCOVERED)
}

/// The one that is named or has been discovered.
pub fn of_host(attempt: &Attempt, is_gathering: bool) -> playbox_value::Result<Option<Value>> {
    let scope = attempt.variables.target().scope();
    match chosen(attempt, &scope) {
        // It may be made of the very facts that are being gathered.
        Err(_) if is_gathering => Ok(None),
        chosen => Ok(chosen?.or_else(|| known(&scope))),
    }
}

/// Adds the fact to the result of a host's first module.
pub fn discover(attempt: &Attempt, module: &str, mut result: TaskResult) -> TaskResult {
    let target = attempt.variables.target();
    let is_first = target.host.as_ref().is_some_and(|host| !host.has_run_module.swap(true, Ordering::Relaxed));
    // One that may not have reached the host must not wait for a login.
    let has_arrived = !result.unreachable && !result.skipped && (!result.failed || result.data.contains_key("rc"));
    let scope = target.scope();
    if !has_arrived || known(&scope).is_some() {
        return result;
    }
    let is_gathering = match attempt.run.sandbox.catalogue().find(module) {
        Some(own) if own.is_builtin() && !own.spec().without_python => own.serves(Service::Facts),
        None if Action::named(module) == Some(Action::GatherFacts) => true,
        _ => return result,
    };
    if !matches!(chosen(attempt, &scope), Ok(None)) || !keeps_facts(attempt, is_gathering) {
        return result;
    }
    let Some(python) = find(attempt, &scope, is_first) else { return result };
    let mut facts = result.data.get("ansible_facts").and_then(Value::to_map).unwrap_or_default();
    facts.insert(DISCOVERED, python.as_str());
    result.data.insert("ansible_facts", facts);
    result.assigning(Rank::Fact, Map::from([(DISCOVERED, python)]))
}

/// Whether the task's facts go to the host that it ran on. With `run_once` they go to every host, which is wrong
/// for this one, except where all the others are copied too.
fn keeps_facts(attempt: &Attempt, is_gathering: bool) -> bool {
    let (keywords, scope) = (&attempt.task.keywords, attempt.variables.scope());
    let is_own = attempt.variables.delegated_to().is_none() || keywords.delegate_facts.flag(&scope) == Ok(Some(true));
    is_own && (is_gathering || keywords.run_once.flag(&scope) != Ok(Some(true)))
}

/// The agent looks when it starts, which costs no round trip. Once a task has run, that may be out of date.
fn find(attempt: &Attempt, scope: &Scope, is_first: bool) -> Option<String> {
    let machine = connection::machine(attempt.variables).ok()?;
    let found = match scope.variable("ansible_interpreter_python_fallback").ok()? {
        None if is_first => machine.info(attempt.cancel).ok()?.python.clone(),
        candidates => {
            let candidates = candidates.unwrap_or_else(|| PYTHONS.into_iter().collect());
            let candidates = one_or_many(&candidates).iter().map(Value::to_string).collect();
            let session = machine.session(SessionSettings::default(), attempt.cancel.clone());
            session.find(candidates).ok()?.into_iter().flatten().next()
        }
    };
    Some(found.unwrap_or_else(|| LAST_RESORT.to_owned()))
}
