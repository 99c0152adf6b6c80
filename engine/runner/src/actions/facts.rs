//! `set_fact`, `set_stats` and `gather_facts`.

use playbox_project::config::HashBehaviour;
use playbox_template::operators::Operator;
use playbox_value::{Map, Result, Value, bail};

use crate::keyword::{one_or_many, variable_name};
use crate::module::Call;
use crate::result::{Rank, TaskResult};
use crate::task::{self, Attempt};

/// The fact by which `smart` gathering knows that a host has been seen.
pub const FACTS_GATHERED: &str = "_ansible_facts_gathered";

pub fn set_fact(attempt: &Attempt) -> Result<TaskResult> {
    let mut values = attempt.arguments.clone();
    if values.contains_key("cacheable") {
        values.remove("cacheable");
    }
    if values.is_empty() {
        bail!("set_fact needs at least one variable to set");
    }
    for name in values.keys() {
        variable_name(name).map_err(|error| error.at(attempt.task.action.span_of(&name.to_str())))?;
    }
    let mut result = TaskResult::with([("ansible_facts", values.clone().into())]);
    if attempt.flag("cacheable")?.unwrap_or(false) {
        result = result.teaching(Rank::Fact, values.clone());
    }
    Ok(result.teaching(Rank::Set, values.iter().map(|(name, value)| (name, value.as_variable())).collect()))
}

pub fn set_stats(attempt: &Attempt) -> Result<TaskResult> {
    let given = attempt.read("data", "a mapping", Value::to_map)?.unwrap_or_default();
    let per_host = attempt.flag("per_host")?.unwrap_or(false);
    let aggregate = attempt.flag("aggregate")?.unwrap_or(true);
    let (scope, mut data) = (attempt.variables.scope(), Map::new());
    for (name, value) in &given {
        data.insert(variable_name(&scope.render(name)?)?, value);
    }
    let mut statistics = attempt.run.statistics.lock();
    let recorded = statistics.entry(per_host.then(|| attempt.host.name.to_string())).or_default();
    for (name, value) in &data {
        match recorded.make_mut().get_mut(name).filter(|_| aggregate) {
            Some(total) => accumulate(total, value),
            None => drop(recorded.insert(name, value)),
        }
    }
    let summary =
        Map::from([("data", Value::from(data)), ("per_host", per_host.into()), ("aggregate", aggregate.into())]);
    Ok(TaskResult::with([("ansible_stats", summary.into())]))
}

/// A value of another type than the total is dropped, as in Ansible.
fn accumulate(total: &mut Value, value: &Value) {
    match (total, value) {
        (total, value) if total.is_integer() && value.is_integer() => {
            *total = Operator::Add.apply(total, value).unwrap_or_else(Value::deferred)
        }
        (Value::Float(total), Value::Float(value)) => *total += value,
        (Value::Str(total), Value::Str(value)) => *total = format!("{total}{value}").into(),
        (Value::List(total), Value::List(value)) => total.make_mut().extend_from_slice(value),
        (Value::Map(total), Value::Map(value)) => HashBehaviour::Merge.combine(total, value),
        _ => {}
    }
}

/// Runs `setup`, or the modules that `ansible_facts_modules` names, one after another.
pub fn gather(attempt: &Attempt) -> Result<TaskResult> {
    let scope = attempt.variables.scope();
    let names = scope.variable("ansible_facts_modules")?.unwrap_or_else(|| "smart".into());
    let mut facts = Map::new();
    let mut result = TaskResult::default();
    for name in one_or_many(&names).iter().map(Value::to_str) {
        let name = if name == "smart" { "setup" } else { &name };
        let module = attempt
            .run
            .sandbox
            .catalogue()
            .find(name)
            .ok_or_else(|| crate::module::unknown(&attempt.run.sandbox, name))?;
        let mut arguments = task::module_defaults(&scope, attempt.task, module.name())?;
        let is_taken = |key: &Value| {
            key != "parallel" && (module.name() == "setup" || module.spec().parameters.contains_key(&*key.to_str()))
        };
        arguments.extend(attempt.arguments.iter().filter(|(key, value)| is_taken(key) && !value.is_none()));
        result = Call::new(&Attempt { arguments: &arguments, ..*attempt }, name)?.run(attempt.cancel)?;
        if result.failed || result.unreachable {
            return Ok(result);
        }
        result.lessons.drain(..).for_each(|lesson| facts.extend(lesson.values));
    }
    result.data.insert("ansible_facts", facts.clone());
    facts.insert(FACTS_GATHERED, true);
    Ok(result.teaching(Rank::Fact, facts))
}
