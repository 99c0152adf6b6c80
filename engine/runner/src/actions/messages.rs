//! `debug`, `assert` and `fail`.

use playbox_template::Scope;
use playbox_value::{Error, Map, Result, Value};

use crate::attempt::Attempt;
use crate::keyword::one_or_many;
use crate::result::TaskResult;

/// The expression that `debug` is to show, if it has one.
pub fn shown_expression<'a>(attempt: &'a Attempt) -> Result<Option<&'a Value>> {
    match attempt.given("var") {
        Some(other) if other.as_str().is_none() => Err(attempt.wrong_kind("var", "a string", other)),
        expression => Ok(expression),
    }
}

pub fn debug(attempt: &Attempt) -> Result<TaskResult> {
    let (verbosity, expression) = (attempt.number("verbosity").unwrap_or_default(), shown_expression(attempt)?);
    if verbosity > attempt.run.settings.verbosity.into() {
        return Ok(TaskResult::with([("skipped_reason", "Verbosity threshold not met.".into())]).skipping());
    }
    let data = match expression {
        Some(expression) => Map::from([(expression.untrusted(), inspect(attempt, expression)?)]),
        None => Map::from([("msg", attempt.arguments.get("msg").cloned().unwrap_or_else(|| "Hello world!".into()))]),
    };
    Ok(TaskResult { data, always_shown: true, ..TaskResult::default() })
}

/// What is undefined is shown as a note in its place, since looking at such values is what `var` is for.
fn inspect(attempt: &Attempt, expression: &Value) -> Result<Value> {
    let (value, errors) = attempt.variables.scope().evaluate_noting_errors(expression)?;
    errors.into_iter().for_each(|error| attempt.variables.engine.warn(error.at(attempt.task.action.span_of("var"))));
    Ok(value)
}

pub fn assert(attempt: &Attempt) -> Result<TaskResult> {
    let (scope, always_shown) = (attempt.variables.scope(), !attempt.flag("quiet"));
    let written = attempt.given("that").unwrap_or(&Value::None);
    for condition in one_or_many(&conditions(&scope, written)) {
        let span = condition.span().unwrap_or(attempt.task.action.span_of("that"));
        if !scope.condition(condition).map_err(|error| error.at(span))? {
            let message = attempt.given("fail_msg").or_else(|| attempt.given("msg"));
            let message = message.cloned().unwrap_or_else(|| "Assertion failed".into());
            let error = Error::new(message.to_str()).at(span);
            let data = [("msg", message), ("evaluated_to", false.into()), ("assertion", condition.untrusted())];
            return Ok(TaskResult { always_shown, ..TaskResult::with(data).failing(error) });
        }
    }
    let message = attempt.given("success_msg").cloned().unwrap_or_else(|| "All assertions passed".into());
    Ok(TaskResult { always_shown, ..TaskResult::with([("msg", message)]) })
}

/// A lone template may stand for a whole list of conditions.
fn conditions(scope: &Scope, written: &Value) -> Value {
    let listed = matches!(written, Value::Template(_)).then(|| scope.resolve(written));
    listed.filter(|listed| listed.as_list().is_some()).unwrap_or_else(|| written.clone())
}

pub fn fail(attempt: &Attempt) -> TaskResult {
    let message = attempt.arguments.get("msg").cloned().unwrap_or_else(|| "Failed as requested from task".into());
    let error = Error::new(message.to_str());
    TaskResult::with([("msg", message)]).failing(error)
}
