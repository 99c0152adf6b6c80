//! What a plugin may have the engine do for it, and what an action plugin may pass to a module.

use std::path::{Component, Path};

use playbox_manifest::{Reach, Scope};
use serde_json::{Map, Value};

use crate::grant::named::{self, Named};
use crate::{Module, Stop};

/// Something that takes an entry in a plugin's grant.
#[derive(Clone, Copy)]
pub enum Demand<'a> {
    Variable(&'a str),
    Module(&'a str),
    /// Setting this fact or variable.
    Fact(&'a str),
    Read(&'a str),
    Write(&'a str),
    /// A program, or a command line that begins with one.
    Run(&'a str),
    /// A URL, or a host.
    Connect(&'a str),
}

/// The grant of the plugin that makes a call.
pub trait Granted {
    fn admit(&self, call: &'static str, demand: Demand) -> Result<(), Stop>;
}

/// What an action plugin's task names on its host. A module's grant is scoped by its arguments, so a plugin that
/// chose those freely could have the module touch anything.
pub struct Bounds {
    task: Map<String, Value>,
    named: Named,
}

impl Bounds {
    pub fn of(task: Map<String, Value>) -> Self {
        Self { named: Named::by(&task, false), task }
    }

    /// Adds a tree that is the task's own, such as its temporary folder.
    pub fn add(&mut self, path: &str) {
        self.named.write.push(path.to_owned());
    }

    pub fn names(&self, path: &str) -> bool {
        self.named.write.iter().any(|tree| is_within(path, tree) && !named::is_root(&Path::new("/").join(tree)))
    }

    pub fn admit(&self, call: &'static str, demand: Demand, granted: &dyn Granted) -> Result<(), Stop> {
        let is_named = match demand {
            Demand::Read(path) | Demand::Write(path) => self.names(path),
            Demand::Connect(text) => self.named.addresses.iter().any(|address| address.covers_argument(text)),
            _ => false,
        };
        if is_named { Ok(()) } else { granted.admit(call, demand) }
    }

    /// The arguments that may scope a module's grant. Python is denied whatever else it touches, as it runs. A
    /// component's arguments all count, so one that goes too far is denied here.
    pub fn scoping(
        &self,
        module: &Module,
        arguments: &Map<String, Value>,
        granted: &dyn Granted,
    ) -> Result<Map<String, Value>, Stop> {
        let admit = |demand: Demand| self.admit("modules.run", demand, granted);
        let mut scoping = Map::new();
        for (key, value) in arguments {
            let name = module.spec().parameters.iter().find(|(_, parameter)| parameter.aliases.contains(key));
            let name = name.map_or(key, |(name, _)| name).as_str();
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter();
            let texts: Vec<String> = items.filter(|item| !item.is_null()).map(text).collect();
            let is_program = module.granted().run.iter().any(|reach| reach.parameter() == Some(name));
            let is_covered = |text: &String| match is_program {
                true => admit(Demand::Run(text)).is_ok(),
                false => admit(Demand::Write(text)).is_ok() || admit(Demand::Connect(text)).is_ok(),
            };
            if self.task.get(key) != Some(value) {
                if module.program().is_none() {
                    texts.iter().flat_map(|text| demands(module, name, text)).try_for_each(admit)?;
                } else if !value.is_boolean() && !texts.iter().all(is_covered) {
                    continue;
                }
            }
            scoping.insert(key.clone(), value.clone());
        }
        Ok(scoping)
    }
}

/// What a component's grant gains by one value of a parameter.
fn demands<'a>(module: &'a Module, name: &str, text: &'a str) -> Vec<Demand<'a>> {
    let needs = module.granted();
    let paths = |scopes: &'a [Scope]| -> Vec<&'a str> {
        // A built-in's conditional scopes only let it follow links from a path that is checked.
        let path = |scope: &'a Scope| match (&scope.parameter, &scope.condition) {
            (Some(parameter), _) if parameter == name => Some(text),
            (None, Some(switch)) if switch == name && text != "false" && !module.is_builtin() => Some(&*scope.path),
            _ => None,
        };
        scopes.iter().filter_map(path).collect()
    };
    let reaches = |reaches: &[Reach]| reaches.iter().any(|reach| reach.parameter() == Some(name));
    let is_address = reaches(&needs.connect) && !text.starts_with('/') && !text.contains("file://");
    let is_url = is_address && text.contains("://");
    let read = paths(&needs.read).into_iter().filter(|_| !is_url).map(Demand::Read);
    let written = paths(&needs.write).into_iter().chain(paths(&needs.controller_write)).map(Demand::Write);
    let program = reaches(&needs.run).then_some(Demand::Run(text));
    read.chain(written).chain(program).chain(is_address.then_some(Demand::Connect(text))).collect()
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// By its spelling. What follows the tree can be neither `..` nor a variable.
pub fn is_within(path: &str, tree: &str) -> bool {
    let is_plain = |part: Component| matches!(part, Component::Normal(name) if !name.to_string_lossy().contains('$'));
    !tree.is_empty() && Path::new(path).strip_prefix(tree).is_ok_and(|rest| rest.components().all(is_plain))
}
