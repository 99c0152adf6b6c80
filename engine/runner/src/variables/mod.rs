//! The variables that a task sees: a lookup down the ladder of precedence, with nothing merged ahead.

mod files;
mod hostvars;
mod magic;
mod origins;
mod results;

use std::iter::once_with;
use std::sync::Arc;

use indexmap::IndexSet;
use playbox_project::config::HashBehaviour;
use playbox_project::inventory::HostVariables;
use playbox_project::playbook::{Play, Role, Task};
use playbox_template::Scope;
use playbox_value::{Map, Result, Text, Value};

use crate::batch::Batch;
use crate::host::{Host, Learnt};
use crate::run::Run;
pub use files::VarsFiles;
pub use magic::{ANSIBLE_VERSION, run_variables};
pub use origins::{Definition, View};
pub use results::Results;

/// What all the hosts of a play share.
#[derive(Clone)]
pub struct PlayVariables {
    pub play: Arc<Play>,
    /// `vars`, the answers to prompts, and the `vars_files` that are the same for every host.
    pub vars: Map,
    /// How many of the `vars_files` are in `vars`.
    files_loaded: usize,
    role_defaults: Map,
    role_vars: Map,
    /// Once for each use.
    role_names: Vec<String>,
    dependency_names: IndexSet<String>,
    pub magic: Map,
}

impl PlayVariables {
    pub fn new(run: &Run, play: &Arc<Play>) -> Self {
        let mut variables = Self {
            play: play.clone(),
            vars: play.vars.clone(),
            files_loaded: 0,
            role_defaults: Map::new(),
            role_vars: Map::new(),
            role_names: Vec::new(),
            dependency_names: IndexSet::new(),
            magic: Map::new(),
        };
        variables.add_roles(run, &play.roles);
        variables
    }

    pub fn add_roles(&mut self, run: &Run, roles: &[Arc<Role>]) {
        for role in roles {
            self.role_names.push(role.full_name.clone());
            self.dependency_names.extend(role.dependency_names.iter().cloned());
            if role.public {
                run.settings.hash_behaviour.combine(&mut self.role_defaults, &role.exported_defaults);
                run.settings.hash_behaviour.combine(&mut self.role_vars, &role.exported_vars);
            }
        }
    }
}

#[derive(Clone)]
pub struct Variables {
    pub run: Arc<Run>,
    /// `None` in `hostvars`, which holds only what belongs to the host.
    play: Option<Arc<PlayVariables>>,
    batch: Option<Arc<Batch>>,
    pub task: Option<Arc<Task>>,
    pub host: Option<Arc<Host>>,
    /// What `delegate_to` called the host, as `localhost` may stand for a listed `127.0.0.1`.
    called: Option<Text>,
    inventory: Option<Result<HostVariables>>,
    /// The `vars_files` that depend on the host.
    files: Vec<Map>,
    /// The name of such a file sees nothing that ranks above it, except extra variables.
    is_naming_files: bool,
    /// The loop's variables, and what its earlier items have set.
    pub locals: Map,
    /// In a loop, its items and the position of this one.
    pub item: Option<(playbox_value::List, usize)>,
    pub results: Results,
    /// The variables of the host that the task is delegated to.
    pub delegate: Option<Box<Variables>>,
}

impl Variables {
    pub fn of_host(run: &Arc<Run>, host: Option<&Arc<Host>>) -> Self {
        Self {
            run: run.clone(),
            play: None,
            batch: None,
            task: None,
            host: host.cloned(),
            called: None,
            inventory: host.map(|host| run.hosts.variables(host)),
            files: Vec::new(),
            is_naming_files: false,
            locals: Map::new(),
            item: None,
            results: Results::default(),
            delegate: None,
        }
    }

    pub fn of_play(run: &Arc<Run>, play: Arc<PlayVariables>) -> Self {
        Self { play: Some(play), ..Self::of_host(run, None) }
    }

    /// Call [`Variables::load_files`] before using them.
    pub fn of_task(batch: &Arc<Batch>, task: &Arc<Task>, host: Option<&Arc<Host>>) -> Self {
        let play = Some(batch.variables.read().clone());
        Self { play, batch: Some(batch.clone()), task: Some(task.clone()), ..Self::of_host(&batch.run, host) }
    }

    /// The same task, as another host would see it.
    pub fn on_host(&self, host: &Arc<Host>) -> Result<Self> {
        let inventory = Some(self.run.hosts.variables(host));
        let mut variables = Self { host: Some(host.clone()), called: None, inventory, delegate: None, ..self.clone() };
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
        self.run.engine.scope(self)
    }

    /// The variables of the host that the task runs on.
    pub fn target(&self) -> &Variables {
        self.delegate.as_deref().unwrap_or(self)
    }

    /// The name of the host that the task is delegated to.
    pub fn delegated_to(&self) -> Option<&str> {
        Some(&self.delegate.as_ref()?.host.as_ref()?.name)
    }

    /// The layers above the play's own variables, strongest first.
    fn above_files<'a>(&'a self, learnt: Option<&'a Learnt>) -> [(&'static str, Option<&'a Map>); 8] {
        let (play, task) = (self.play.as_deref(), self.task.as_deref());
        let role = task.and_then(|task| task.role.as_deref());
        [
            ("extra variables", Some(&self.run.options.extra_vars)),
            ("include parameters", task.map(|task| &task.include_params)),
            ("role parameters", role.map(|role| &role.params)),
            ("set_fact or register", learnt.map(|learnt| &learnt.set)),
            ("include_vars", learnt.map(|learnt| &learnt.included)),
            ("task or block vars", task.map(|task| &task.vars)),
            ("role vars", role.map(|role| &role.vars)),
            ("role vars", play.map(|play| &play.role_vars)),
        ]
    }

    /// The layers above facts, strongest first.
    fn upper_layers<'a>(&'a self, learnt: Option<&'a Learnt>) -> impl Iterator<Item = &'a Map> {
        let above_files = self.above_files(learnt);
        let visible = if self.is_naming_files { 1 } else { above_files.len() };
        let above_files = above_files.into_iter().take(visible).filter_map(|(_, layer)| layer);
        above_files.chain(self.files.iter().rev()).chain(self.play.as_ref().map(|play| &play.vars))
    }

    /// The layers below the inventory, strongest first.
    fn role_defaults(&self) -> impl Iterator<Item = &Map> {
        let own = self.task.as_ref().and_then(|task| task.role.as_ref()).map(|role| &role.defaults);
        own.into_iter().chain(self.play.as_ref().map(|play| &play.role_defaults))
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
            || self.role_defaults().any(|defaults| defaults.contains_key(name))
            || self.host.as_ref().is_some_and(is_gathered)
    }

    /// A variable that the project or a host has set, unrendered.
    pub fn defined(&self, name: &str) -> Option<Value> {
        if let Some(value) = self.locals.get(name) {
            return Some(value.clone());
        }
        let (settings, learnt) = (&self.run.settings, self.host.as_ref().map(|host| host.learnt.read()));
        let in_layer = |layer: &Map| if layer.is_empty() { None } else { layer.get(name).cloned() };
        let fact = || learnt.as_ref()?.facts.variable(name, settings.inject_facts_as_vars).cloned();
        let of_host = once_with(fact).chain(once_with(|| self.in_inventory(name)));
        let layers = self.upper_layers(learnt.as_deref()).map(in_layer).chain(of_host);
        let mut values = layers.chain(self.role_defaults().map(in_layer)).flatten();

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

    fn action(&self) -> Option<&str> {
        self.task.as_ref().map(|task| task.action.name.as_str())
    }

    fn names(&self) -> Vec<Text> {
        let mut names: IndexSet<Text> = self.role_defaults().flat_map(Map::names).collect();
        if let Some(Ok(inventory)) = &self.inventory {
            names.extend(inventory.names());
        }
        let learnt = self.host.as_ref().map(|host| host.learnt.read());
        if let Some(facts) = learnt.as_ref().map(|learnt| &learnt.facts) {
            let injected = self.run.settings.inject_facts_as_vars;
            names.extend(facts.reported.names().into_iter().filter(|name| facts.variable(name, injected).is_some()));
        }
        let layers: Vec<&Map> = self.upper_layers(learnt.as_deref()).collect();
        names.extend(layers.into_iter().rev().chain([&self.locals]).flat_map(Map::names));
        drop(learnt);
        names.extend(self.magic_names());
        names.into_iter().collect()
    }
}
