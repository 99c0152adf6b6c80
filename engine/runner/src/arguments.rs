//! Renders a task's arguments, over its `module_defaults`.

use indexmap::IndexMap;
use playbox_project::playbook::{Setting, Task};
use playbox_template::Scope;
use playbox_value::key_value::RAW_PARAMS;
use playbox_value::{Map, Result, Span, Value};

use crate::action::Action;
use crate::keyword::Keyword;

/// A task's arguments, as the debugger has them.
pub struct Edited {
    pub values: Map,
    /// They have been rendered, and so hold all that `module_defaults` and `args` gave.
    pub is_whole: bool,
}

impl Edited {
    pub fn as_written(task: &Task) -> Self {
        Self { values: task.action.arguments.clone(), is_whole: false }
    }
}

/// `module` is the resolved name of what the task runs.
pub fn render(scope: &Scope, task: &Task, module: &str) -> Result<Map> {
    render_edited(scope, task, module, None)
}

pub(crate) fn render_edited(scope: &Scope, task: &Task, module: &str, edited: Option<&Edited>) -> Result<Map> {
    let (action, own) = (Action::named(module), edited.map_or(&task.action.arguments, |edited| &edited.values));
    let mut arguments = Map::new();
    if edited.is_none_or(|edited| !edited.is_whole) {
        arguments = defaults_under(scope, task, module, own)?;
        merge(scope, &mut arguments, task.action.templated_arguments.iter())?;
    }
    for (key, value) in own {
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
    Ok(arguments)
}

/// Whether an argument may give a whole map of arguments.
fn stands_for_all(action: Option<Action>, name: &str) -> bool {
    name == RAW_PARAMS && action.is_some_and(Action::takes_map_as_text)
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
