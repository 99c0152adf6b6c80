//! `set_fact`, `set_stats` and `gather_facts`.

use playbox_project::config::HashBehaviour;
use playbox_sandbox::manifest::Service;
use playbox_template::operators::Operator;
use playbox_value::{Map, Result, Value, bail};

use crate::attempt::Attempt;
use crate::keyword::{one_or_many, variable_name};
use crate::module::Call;
use crate::result::{Rank, TaskResult};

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
    if attempt.flag("cacheable") {
        result = result.assigning(Rank::Fact, values.clone());
    }
    Ok(result.assigning(Rank::Set, values.iter().map(|(name, value)| (name, value.as_variable())).collect()))
}

pub fn set_stats(attempt: &Attempt) -> Result<TaskResult> {
    let given = attempt.mapping("data");
    let per_host = attempt.flag("per_host");
    let aggregate = attempt.flag("aggregate");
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

/// Runs the module that gathers facts, or those that `ansible_facts_modules` names, one after another.
pub fn gather(attempt: &Attempt) -> Result<TaskResult> {
    let scope = attempt.variables.scope();
    let names = scope.variable("ansible_facts_modules")?.unwrap_or_else(|| "smart".into());
    let (catalogue, mut facts) = (attempt.run.sandbox.catalogue(), Map::new());
    let mut result = TaskResult::default();
    for name in one_or_many(&names).iter().map(Value::to_str) {
        let module = if name == "smart" { catalogue.serving(Service::Facts) } else { catalogue.find(&name) };
        let module = module.ok_or_else(|| crate::known::unknown(&attempt.run.sandbox, &name))?;
        let mut arguments = crate::arguments::module_defaults(&scope, attempt.task, module.name())?;
        let is_taken = |key: &Value| {
            key != "parallel"
                && (module.serves(Service::Facts) || module.spec().parameters.contains_key(&*key.to_str()))
        };
        arguments.extend(attempt.arguments.iter().filter(|(key, value)| is_taken(key) && !value.is_none()));
        result = Call::new(&Attempt { arguments: &arguments, ..*attempt }, module.name())?.run(attempt.cancel)?;
        if result.failed || result.unreachable {
            return Ok(result);
        }
        result.assignments.drain(..).for_each(|assignment| facts.extend(assignment.values));
    }
    result.data.insert("ansible_facts", facts.clone());
    facts.insert(FACTS_GATHERED, true);
    Ok(result.assigning(Rank::Fact, facts))
}
