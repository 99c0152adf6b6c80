//! Renders a task's arguments, over its `module_defaults`.

use playbox_language::playbook::{RAW_PARAMS, Setting, Task};
use playbox_language::template::Scope;
use playbox_language::{Map, Result, Value};

use crate::actions::Action;
use crate::keyword::Keyword;

/// `module` is the resolved name of what the task runs.
pub fn render(scope: &Scope, task: &Task, module: &str) -> Result<Map> {
    let action = Action::named(module);
    let mut arguments = module_defaults(scope, task, module)?;
    merge(scope, &mut arguments, task.action.templated_arguments.iter())?;
    for (key, value) in &task.action.arguments {
        let name = key.to_str();
        let blame = |error: playbox_language::Error| {
            error.context(format_args!("cannot render `{name}`")).at(task.action.span_of(&name))
        };
        let value = match (action, &*name) {
            // These are conditions, which the action evaluates one by one.
            (Some(Action::Assert), "that") => value.clone(),
            _ => scope.render(value).map_err(blame)?,
        };
        let takes_any = matches!(action, Some(Action::AddHost | Action::GroupBy | Action::SetFact));
        match value {
            // This withdraws what `module_defaults` gave, too.
            Value::Omit => drop(arguments.remove(&name)),
            Value::Map(whole) if name == RAW_PARAMS && takes_any => arguments.extend(whole),
            value => drop(arguments.insert(scope.render(key).map_err(blame)?, value)),
        }
    }
    Ok(arguments)
}

pub fn module_defaults(scope: &Scope, task: &Task, module: &str) -> Result<Map> {
    let mut arguments = Map::new();
    merge(scope, &mut arguments, task.keywords.defaults_for(module))?;
    Ok(arguments)
}

fn merge<'a>(scope: &Scope, arguments: &mut Map, layers: impl Iterator<Item = &'a Setting>) -> Result<()> {
    for layer in layers {
        arguments.extend(layer.read(scope, "a mapping of arguments", Value::to_map)?.unwrap_or_default());
    }
    Ok(())
}
