//! The variables that a task sees: a lookup down the ladder of precedence, with nothing merged ahead.

mod files;
mod hostvars;
mod ladder;
mod magic;
mod origin;
mod results;

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexSet;
use playbox_context::Context;
use playbox_project::config::HashBehaviour;
use playbox_project::inventory::HostVariables;
use playbox_project::playbook::Task;
use playbox_template::{Engine, Scope};
use playbox_value::{Map, Result, Text, Value};

use crate::batch::Batch;
use crate::host::Host;
use crate::play_variables::PlayVariables;
use crate::run::Run;
pub use ladder::{Layer, Level};
pub use magic::run_variables;
pub use results::Results;

#[derive(Clone)]
pub struct Variables {
    pub run: Arc<Run>,
    /// It carries the context of whoever reads them: a task, a trial, or the run itself.
    pub engine: Arc<Engine>,
    /// `None` in `hostvars`, which holds only what belongs to the host.
    pub play: Option<Arc<PlayVariables>>,
    batch: Option<Arc<Batch>>,
    pub task: Option<Arc<Task>>,
    pub host: Option<Arc<Host>>,
    /// What `delegate_to` called the host, as `localhost` may stand for a listed `127.0.0.1`.
    called: Option<Text>,
    pub inventory: Option<Result<HostVariables>>,
    /// The `vars_files` that depend on the host.
    files: Vec<Map>,
    /// The name of such a file sees nothing that ranks above it, except extra variables.
    is_naming_files: bool,
    /// The loop's variables, and what its earlier items have set.
    pub locals: Map,
    /// What was set or deleted in the debugger, for this host alone.
    pub(crate) edited: Option<Arc<BTreeMap<Text, Option<Value>>>>,
    /// In a loop, its items and the position of this one.
    pub item: Option<(playbox_value::List, usize)>,
    pub(crate) results: Results,
    /// The variables of the host that the task is delegated to.
    pub delegate: Option<Box<Variables>>,
}

impl Variables {
    pub fn of_host(run: &Arc<Run>, engine: &Arc<Engine>, host: Option<&Arc<Host>>) -> Self {
        Self {
            run: run.clone(),
            engine: engine.clone(),
            play: None,
            batch: None,
            task: None,
            host: host.cloned(),
            called: None,
            inventory: host.map(|host| run.hosts.variables(host)),
            files: Vec::new(),
            is_naming_files: false,
            locals: Map::new(),
            edited: None,
            item: None,
            results: Results::default(),
            delegate: None,
        }
    }

    pub fn of_play(run: &Arc<Run>, engine: &Arc<Engine>, play: Arc<PlayVariables>) -> Self {
        Self { play: Some(play), ..Self::of_host(run, engine, None) }
    }

    /// Call [`Variables::load_files`] before using them.
    pub fn of_task(batch: &Arc<Batch>, engine: &Arc<Engine>, task: &Arc<Task>, host: Option<&Arc<Host>>) -> Self {
        let play = Some(batch.variables.read().clone());
        Self { play, batch: Some(batch.clone()), task: Some(task.clone()), ..Self::of_host(&batch.run, engine, host) }
    }

    /// The same task, as another host would see it.
    pub fn on_host(&self, host: &Arc<Host>) -> Result<Self> {
        let inventory = Some(self.run.hosts.variables(host));
        let mut variables = Self { host: Some(host.clone()), called: None, inventory, delegate: None, ..self.clone() };
        variables.edited.take_if(|_| self.host.as_ref().is_none_or(|own| !Arc::ptr_eq(own, host)));
        variables.load_files()?;
        Ok(variables)
    }

    /// The same, for the host that `delegate_to` names.
    pub fn on_delegate(&self, name: &str) -> Result<Self> {
        Ok(Self { called: Some(name.into()), ..self.on_host(&self.run.hosts.delegate(name))? })
    }

    /// The host's name, as the task has it.
    pub fn host_name(&self) -> Option<&Text> {
        self.called.as_ref().or(self.host.as_ref().map(|host| &host.name))
    }

    pub fn scope(&self) -> Scope<'_> {
        self.engine.scope(self)
    }

    pub fn context(&self) -> &Context {
        &self.engine.context
    }

    /// The same variables, as read through another engine.
    #[must_use]
    pub fn using(&self, engine: &Arc<Engine>) -> Self {
        let delegate = self.delegate.as_ref().map(|delegate| Box::new(delegate.using(engine)));
        Self { engine: engine.clone(), delegate, ..self.clone() }
    }

    /// The variables of the host that the task runs on.
    pub fn target(&self) -> &Variables {
        self.delegate.as_deref().unwrap_or(self)
    }

    /// The name of the host that the task is delegated to.
    pub fn delegated_to(&self) -> Option<&str> {
        Some(&self.delegate.as_ref()?.host.as_ref()?.name)
    }

    fn in_inventory(&self, name: &str) -> Option<Value> {
        match self.inventory.as_ref()? {
            Ok(variables) => playbox_template::Variables::get(variables, name),
            Err(error) => Some(Value::deferred(error.clone())),
        }
    }

    /// Whether a fact of this name would hide a variable of the project, or one of `ansible_facts` that was gathered.
    pub fn is_hidden_by_fact(&self, name: &str) -> bool {
        let is_gathered =
            |host: &Arc<Host>| host.learnt.read().facts.reported.contains_key(&*format!("ansible_{name}"));
        self.in_inventory(name).is_some()
            || self.role_defaults().any(|(_, defaults)| defaults.contains_key(name))
            || self.host.as_ref().is_some_and(is_gathered)
    }

    /// A variable that the project or a host has set, unrendered.
    pub fn defined(&self, name: &str) -> Option<Value> {
        if let Some(value) = self.locals.get(name) {
            return Some(value.clone());
        }
        if let Some(edited) = self.edited.as_ref().and_then(|edited| edited.get(name)) {
            return edited.clone();
        }
        let (settings, learnt) = (&self.run.settings, self.host.as_ref().map(|host| host.learnt.read()));
        let in_layer = |layer| match layer {
            Layer::Map(_, map) if map.is_empty() => None,
            Layer::Map(_, map) => map.get(name).cloned(),
            Layer::Facts(facts) => facts.variable(name, settings.inject_facts_as_vars).cloned(),
            Layer::Inventory => self.in_inventory(name),
        };
        let mut values = self.ladder(learnt.as_deref()).filter_map(in_layer);

        let strongest = values.next()?;
        let (Value::Map(strongest), HashBehaviour::Merge) = (&strongest, settings.hash_behaviour) else {
            return Some(strongest);
        };
        let weaker: Vec<Map> = values.map_while(|value| value.as_map().cloned()).collect();
        let mut merged = Map::new();
        weaker.iter().rev().chain([strongest]).for_each(|layer| HashBehaviour::Merge.combine(&mut merged, layer));
        Some(merged.into())
    }
}

impl playbox_template::Variables for Variables {
    fn get(&self, name: &str) -> Option<Value> {
        self.registered(name).or_else(|| self.magic(name)).or_else(|| self.defined(name)).or_else(|| self.implied(name))
    }

    fn is_unlisted(&self, name: &str) -> bool {
        matches!(name, "ansible_current_hosts" | "ansible_failed_hosts" | "ansible_search_path")
            || self.of_connection(name).is_some() && self.defined(name).is_none()
    }

    fn origin(&self, name: &str) -> Option<String> {
        self.place_of(name)
    }

    fn action(&self) -> Option<&str> {
        self.task.as_ref().map(|task| task.action.name.as_str())
    }

    fn names(&self) -> Vec<Text> {
        let (learnt, mut names) = (self.host.as_ref().map(|host| host.learnt.read()), IndexSet::new());
        let injected = self.run.settings.inject_facts_as_vars;
        let mut layers: Vec<Layer> = self.ladder(learnt.as_deref()).collect();
        let defaults = layers.split_off(layers.len() - self.role_defaults().count());
        for layer in defaults.into_iter().chain(layers.into_iter().rev()) {
            match layer {
                Layer::Map(_, map) => names.extend(map.names()),
                Layer::Facts(facts) => names
                    .extend(facts.reported.names().into_iter().filter(|name| facts.variable(name, injected).is_some())),
                Layer::Inventory => {
                    names.extend(self.inventory.iter().flatten().flat_map(|inventory| inventory.names()))
                }
            }
        }
        drop(learnt);
        for (name, value) in self.edited.iter().flat_map(|edited| edited.iter()) {
            _ = if value.is_some() { names.insert(name.clone()) } else { names.shift_remove(name) };
        }
        names.extend(self.locals.names());
        names.extend(self.magic_names());
        names.into_iter().collect()
    }
}
