//! Renders the `environment` keyword.

use playbox_project::playbook::{Setting, Task};
use playbox_template::Scope;
use playbox_value::{Diagnostic, Error, Map, Result, Value};

/// The variables that a task's programs get. While facts are gathered, whatever is undefined is left out.
pub fn of_task(scope: &Scope, task: &Task, is_gathering: bool) -> Result<Vec<(String, String)>> {
    let mut merged = indexmap::IndexMap::new();
    for layer in &task.keywords.environment {
        let blame = |error: Error| error.context("cannot render `environment`").at(&layer.span);
        let entries = match &layer.value {
            Value::Map(written) => written.clone(),
            whole => match scope.render(whole) {
                Ok(Value::Map(entries)) => entries,
                Ok(other) => ignored(scope, &other, layer),
                Err(error) if is_gathering && error.is_undefined() => continue,
                Err(error) => return Err(blame(error)),
            },
        };
        for (name, value) in &entries {
            match scope.render(value) {
                Ok(Value::Omit) => {}
                Ok(value) => _ = merged.insert(scope.render(name)?.to_str().into_owned(), value.to_str().into_owned()),
                // A play may extend `ansible_env.PATH`, and still run tasks ahead of its facts.
                Err(error) if error.is_undefined() && (is_gathering || error.message.contains("ansible_env")) => {}
                Err(error) => return Err(blame(error)),
            }
        }
    }
    Ok(merged.into_iter().collect())
}

/// An empty or false value is how playbooks say that there is none, so only another one is worth a warning.
fn ignored(scope: &Scope, value: &Value, layer: &Setting) -> Map {
    if value.is_truthy() && !value.is_omit() {
        let message =
            format!("this `environment` is ignored: it must be a mapping, and is of type {}", value.type_name());
        scope.engine().warn(Diagnostic::warning(message).at(&layer.span));
    }
    Map::new()
}
