//! Renders a task's arguments, over its `module_defaults`.

use indexmap::IndexMap;
use playbox_project::playbook::{Setting, Task};
use playbox_template::Scope;
use playbox_value::key_value::RAW_PARAMS;
use playbox_value::{Map, Result, Span, Value};

use super::Attempt;
use crate::actions::Action;
use crate::keyword::Keyword;
use crate::module::Call;

/// The modules that stand for the host's own manager: the fact that names it, and the modules that it may be.
fn managers(module: &str) -> Option<(&'static str, &'static [&'static str])> {
    match module {
        "package" => Some(("pkg_mgr", &["apt", "dnf", "dnf5", "yum", "apk", "zypper", "pacman"])),
        "service" => Some(("service_mgr", &["systemd_service", "sysvinit"])),
        _ => None,
    }
}

/// `module` is the resolved name of what the task runs.
pub fn render(scope: &Scope, task: &Task, module: &str) -> Result<Map> {
    let action = Action::named(module);
    let mut arguments = defaults_under(scope, task, module, &task.action.arguments)?;
    merge(scope, &mut arguments, task.action.templated_arguments.iter())?;
    for (key, value) in &task.action.arguments {
        let name = key.to_str();
        let blame = |error: playbox_value::Error| {
            error.context(format_args!("Error while resolving value for '{name}'")).at(task.action.span_of(&name))
        };
        let value = match (action, &*name) {
            // These are conditions, which the action evaluates one by one.
            (Some(Action::Assert), "that") => value.clone(),
            _ => scope.render(value).map_err(blame)?,
        };
        match value {
            // This withdraws what `module_defaults` gave, too.
            Value::Omit => drop(arguments.remove(&name)),
            Value::Map(whole) if stands_for_all(action, &name) => arguments.extend(whole),
            value => drop(arguments.insert(scope.render(key).map_err(blame)?, value)),
        }
    }
    match managers(module) {
        Some((fact, _)) => choose_manager(scope, task, module, fact, arguments),
        None => Ok(arguments),
    }
}

/// Whether an argument may give a whole map of arguments.
fn stands_for_all(action: Option<Action>, name: &str) -> bool {
    name == RAW_PARAMS && matches!(action, Some(Action::AddHost | Action::GroupBy | Action::SetFact))
}

/// What [`render`] starts from, as far as that can be named without variables.
pub struct WrittenArguments<'a> {
    task: &'a Task,
    entries: IndexMap<&'a str, (&'a Value, &'a Span)>,
    /// The templates that stand for whole maps of arguments.
    pub templates: Vec<&'a Setting>,
    /// A run may find more.
    pub is_partial: bool,
}

impl<'a> WrittenArguments<'a> {
    pub fn of(task: &'a Task) -> Self {
        let action = &task.action;
        let mut written = Self { task, entries: IndexMap::new(), templates: Vec::new(), is_partial: false };
        for layer in task.keywords.defaults_for(&action.name).chain(&action.templated_arguments) {
            let Some(entries) = layer.value.as_map() else {
                // It may override any that came before it.
                written.entries.clear();
                written.templates.push(layer);
                written.is_partial = true;
                continue;
            };
            entries.iter().for_each(|(key, value)| written.add(key, value, key.span().unwrap_or(&layer.span)));
        }
        for (key, value) in &action.arguments {
            written.add(key, value, action.span_of(&key.to_str()));
            written.is_partial |= stands_for_all(Action::named(&action.name), &key.to_str());
        }
        written
    }

    fn add(&mut self, key: &'a Value, value: &'a Value, span: &'a Span) {
        match key.as_str().filter(|_| !key.needs_rendering()) {
            Some(name) => _ = self.entries.insert(name, (value, span)),
            None => self.is_partial = true,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.entries.iter().map(|(name, (value, _))| (*name, *value))
    }

    pub fn span_of(&self, name: &str) -> &'a Span {
        self.entries.get(name).map_or(&self.task.action.span, |(_, span)| *span)
    }
}

/// `package` and `service` stand for the host's own manager, whose `module_defaults` apply too.
/// The modules can find out which that is, but only the engine sees variables and facts.
fn choose_manager(scope: &Scope, task: &Task, module: &str, fact: &str, arguments: Map) -> Result<Map> {
    let name = |value: Value| value.as_str().filter(|name| *name != "auto").map(str::to_owned);
    let mut manager = arguments.get("use").cloned().and_then(name);
    if manager.is_none() && module == "package" {
        manager = scope.variable("ansible_package_use")?.and_then(name);
    }
    // A delegated task runs where these facts do not apply.
    if manager.is_none() && task.keywords.delegate_to.is_none() {
        manager = scope.variable("ansible_facts")?.and_then(|facts| name(scope.item(&facts, &fact.into())));
    }
    match manager {
        Some(manager) => for_manager(scope, task, manager, arguments),
        None => Ok(arguments),
    }
}

/// Where no fact names the manager and its `module_defaults` could matter, asks the host which it has.
pub fn after_asking_host(attempt: &Attempt, module: &str) -> Result<Option<Map>> {
    let Some((fact, candidates)) = managers(module) else { return Ok(None) };
    let is_named = attempt.arguments.get("use").is_some_and(|name| *name != *"auto");
    if is_named || candidates.iter().all(|name| attempt.task.keywords.defaults_for(name).next().is_none()) {
        return Ok(None);
    }
    let question = Map::from([("gather_subset", Value::from_iter(["!all", "!min", fact]))]);
    let answer = Call::new(&Attempt { arguments: &question, ..*attempt }, "setup")?.run(attempt.cancel)?;
    // If there is no answer, the task itself meets the fault and reports it.
    let manager = answer.lessons.iter().find_map(|lesson| lesson.values.get(&format!("ansible_{fact}")));
    let scope = attempt.variables.scope();
    manager.map(|manager| for_manager(&scope, attempt.task, manager.to_string(), attempt.arguments.clone())).transpose()
}

fn for_manager(scope: &Scope, task: &Task, manager: String, mut arguments: Map) -> Result<Map> {
    let mut chosen = match manager.rsplit('.').next().unwrap_or_default() {
        "systemd" => module_defaults(scope, task, "systemd_service")?,
        other => module_defaults(scope, task, other)?,
    };
    arguments.insert(Value::from("use"), Value::from(manager));
    chosen.extend(arguments);
    Ok(chosen)
}

pub fn module_defaults(scope: &Scope, task: &Task, module: &str) -> Result<Map> {
    defaults_under(scope, task, module, &Map::new())
}

/// A default that one of `own` replaces is not rendered, so it may use a variable that this task lacks.
fn defaults_under(scope: &Scope, task: &Task, module: &str, own: &Map) -> Result<Map> {
    let mut arguments = Map::new();
    for layer in task.keywords.defaults_for(module) {
        let mut layer = layer.clone();
        if let Value::Map(defaults) = &layer.value {
            layer.value = Value::Map(defaults.iter().filter(|(name, _)| !own.contains_key(&*name.to_str())).collect());
        }
        merge(scope, &mut arguments, std::iter::once(&layer))?;
    }
    Ok(arguments)
}

fn merge<'a>(scope: &Scope, arguments: &mut Map, layers: impl Iterator<Item = &'a Setting>) -> Result<()> {
    for layer in layers {
        arguments.extend(layer.read(scope, "a mapping of arguments", Value::to_map)?.unwrap_or_default());
    }
    Ok(())
}
