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
            error.context(format_args!("Error while resolving value for '{name}'")).at(task.action.span_of(&name))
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
    match module {
        "package" | "service" => choose_manager(scope, task, module, arguments),
        _ => Ok(arguments),
    }
}

/// `package` and `service` stand for the host's own manager, whose `module_defaults` apply too.
/// The modules can find out which that is, but only the engine sees variables and facts.
fn choose_manager(scope: &Scope, task: &Task, module: &str, mut arguments: Map) -> Result<Map> {
    let name = |value: Value| value.as_str().filter(|name| *name != "auto").map(str::to_owned);
    let mut manager = arguments.get("use").cloned().and_then(name);
    if manager.is_none() && module == "package" {
        manager = scope.variable("ansible_package_use")?.and_then(name);
    }
    // A delegated task runs where these facts do not apply.
    if manager.is_none() && task.keywords.delegate_to.is_none() {
        let fact = Value::from(if module == "package" { "pkg_mgr" } else { "service_mgr" });
        manager = scope.variable("ansible_facts")?.and_then(|facts| name(scope.item(&facts, &fact)));
    }
    let Some(manager) = manager else { return Ok(arguments) };
    let mut chosen = match manager.rsplit('.').next().unwrap_or_default() {
        "systemd" => module_defaults(scope, task, "systemd_service")?,
        other => module_defaults(scope, task, other)?,
    };
    arguments.insert(Value::from("use"), Value::from(manager));
    chosen.extend(arguments);
    Ok(chosen)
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
