//! Hosts and groups, where they come from, their variables, and the patterns that select them.

mod address;
mod constructed;
mod generator;
mod graph;
mod ini;
mod literal;
mod pattern;
mod script;
mod slice;
mod source;
#[cfg(test)]
mod tests;
mod tree;
mod variables;
mod vars_files;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use playbox_python::Bridge;
use playbox_template::Engine;
use playbox_value::{Error, Map, Result, Value};

use crate::config::Settings;
pub use address::{MAX_HOSTS, split_port};
use graph::{ALL, Graph};
pub use graph::{Group, Host};
pub use slice::Slice;
pub use variables::{HostVariables, Layer, LayerKind};
use vars_files::VarsFolder;

/// The names under which the controller can be a host without being listed.
const LOCALHOST: [&str; 3] = ["localhost", "127.0.0.1", "::1"];

/// Warnings, from loading and from patterns that match nothing, go to the engine's sink.
#[derive(Clone)]
pub struct Inventory {
    engine: Arc<Engine>,
    settings: Arc<Settings>,
    extra_vars: Map,
    graph: Graph,
    /// The sources as given, made absolute unless they are lists of hosts.
    sources: Vec<String>,
    /// The `group_vars` and `host_vars` beside each source.
    source_folders: Vec<Arc<VarsFolder>>,
    playbook_folder: Option<Arc<VarsFolder>>,
    limit: Option<Vec<String>>,
    /// Narrows what plays select, as the limit does.
    pub slice: Option<Slice>,
    /// What tasks added, which outlives a reload.
    additions: Vec<Addition>,
    /// Named by whoever asks for it first.
    implicit: OnceLock<Host>,
    cache: variables::Cache,
}

#[derive(Clone)]
enum Addition {
    Host { name: String, groups: Vec<String>, vars: Map },
    Grouping { host: String, group: String, parents: Vec<String> },
}

impl Inventory {
    /// Reads the sources in `settings.inventory`. Only inventory plugins that ask for them see `extra_vars`.
    pub fn load(engine: Arc<Engine>, settings: Arc<Settings>, extra_vars: &Map) -> Result<Self> {
        let mut inventory = Self {
            graph: Graph::new(engine.clone(), &settings),
            engine,
            settings,
            extra_vars: extra_vars.clone(),
            sources: Vec::new(),
            source_folders: Vec::new(),
            playbook_folder: None,
            limit: None,
            slice: None,
            additions: Vec::new(),
            implicit: OnceLock::new(),
            cache: variables::Cache::default(),
        };
        inventory.read_sources()?;
        Ok(inventory)
    }

    /// Reads the sources again, keeping what `add_host` and `group_by` did. On an error nothing changes.
    pub fn reload(&mut self) -> Result<()> {
        let mut fresh = Self::load(self.engine.clone(), self.settings.clone(), &self.extra_vars)?;
        fresh.limit.clone_from(&self.limit);
        fresh.slice = self.slice;
        fresh.implicit.clone_from(&self.implicit);
        if let Some(folder) = &self.playbook_folder {
            fresh.set_playbook_dir(folder.path());
        }
        for addition in &self.additions {
            match addition {
                Addition::Host { name, groups, vars } => fresh.add_host(name, groups, vars)?,
                Addition::Grouping { host, .. } if fresh.host(host).is_none() => false,
                Addition::Grouping { host, group, parents } => fresh.add_to_group(host, group, parents)?,
            };
        }
        *self = fresh;
        Ok(())
    }

    /// `ansible_inventory_sources`.
    pub fn sources(&self) -> &[String] {
        &self.sources
    }

    /// Says whose `group_vars` and `host_vars` count as the playbook's. It is free if nothing changes.
    pub fn set_playbook_dir(&mut self, folder: &Path) {
        if self.playbook_folder.as_ref().is_none_or(|current| current.path() != folder) {
            // Files beside both the inventory and the playbook are read once.
            let known = self.source_folders.iter().find(|known| known.path() == folder).cloned();
            self.playbook_folder = Some(known.unwrap_or_else(|| Arc::new(VarsFolder::new(PathBuf::from(folder)))));
            self.changed();
        }
    }

    /// The listed hosts, in the order that they were first named.
    pub fn hosts(&self) -> impl ExactSizeIterator<Item = &Host> {
        self.graph.hosts.values()
    }

    /// A listed host, or the controller under one of its names.
    pub fn host(&self, name: &str) -> Option<&Host> {
        self.graph.hosts.get(name).or_else(|| LOCALHOST.contains(&name).then(|| self.localhost(name)))
    }

    fn localhost(&self, name: &str) -> &Host {
        let listed = LOCALHOST.iter().filter_map(|name| self.graph.hosts.get_index_of(*name)).min();
        match listed {
            Some(index) => &self.graph.hosts[index],
            None => self.implicit.get_or_init(|| Host::implicit(name, Bridge::playbook_python(&self.engine))),
        }
    }

    /// `all`, `ungrouped`, and then the others in the order that they were first named.
    pub fn groups(&self) -> impl ExactSizeIterator<Item = &Group> {
        self.graph.groups.values()
    }

    pub fn group(&self, name: &str) -> Option<&Group> {
        self.graph.groups.get(name)
    }

    pub fn children<'a>(&'a self, group: &'a Group) -> impl Iterator<Item = &'a Group> {
        group.children.iter().map(|&child| &self.graph.groups[child])
    }

    /// The hosts listed in the group itself.
    pub fn members<'a>(&'a self, group: &'a Group) -> impl Iterator<Item = &'a Host> {
        group.hosts.iter().map(|&host| &self.graph.hosts[host])
    }

    /// The `groups` variable: every group's name, with the names of all the hosts under it.
    pub fn groups_value(&self) -> Value {
        let names = |group| self.graph.hosts_under(group).map(|host| self.graph.hosts[host].name.clone()).collect();
        let entry =
            |(index, name): (usize, &playbox_value::Text)| -> (Value, Value) { (name.clone().into(), names(index)) };
        self.cache.groups.get_or_init(|| Value::Map(self.graph.groups.keys().enumerate().map(entry).collect())).clone()
    }

    /// The `group_names` variable: sorted, and without `all`.
    pub fn group_names(&self, host: &Host) -> Value {
        let groups = self.graph.ancestry(host).into_iter().filter(|&group| group != ALL);
        let mut names: Vec<_> = groups.map(|group| self.graph.groups[group].name.clone()).collect();
        names.sort();
        names.into_iter().collect()
    }

    /// `add_host`. A port in the name becomes `ansible_ssh_port`. Says whether anything changed.
    pub fn add_host(&mut self, entry: &str, groups: &[String], vars: &Map) -> Result<bool> {
        let (name, port) = split_port(entry);
        let is_new = self.graph.hosts.get(name).is_none_or(|host| host.is_implicit);
        let origin = Map::from([("inventory_file", Value::None), ("inventory_dir", Value::None)]);
        let host = self.graph.add_host(name, Some(&origin))?;
        self.graph.hosts[host].is_implicit = false;
        let before = self.graph.hosts[host].vars.clone();
        self.graph.set_host_vars(host, vars);
        if let Some(port) = port {
            self.graph.hosts[host].vars.insert("ansible_ssh_port", Value::Int(port.into()));
        }
        let mut changed = is_new || self.graph.hosts[host].vars != before;
        if is_new {
            self.graph.join(host, ALL);
        }
        for group in groups {
            let group = self.graph.add_group(group)?;
            changed |= self.graph.join(host, group);
            self.graph.adopt_if_orphan(group);
        }
        self.graph.settle_ungrouped(host);
        Ok(self.record(changed, Addition::Host { name: entry.into(), groups: groups.to_vec(), vars: vars.clone() }))
    }

    /// `group_by`. Says whether anything changed.
    pub fn add_to_group(&mut self, host_name: &str, group_name: &str, parents: &[String]) -> Result<bool> {
        let known = self.host(host_name).ok_or_else(|| Error::new(format!("`{host_name}` is not in the inventory")))?;
        let (name, vars) = (known.name.clone(), known.is_implicit.then(|| known.vars.clone()));
        let host = self.graph.add_host(&name, None)?;
        // `group_by` must not bring the controller into later plays for `all`.
        self.graph.hosts[host].is_implicit = vars.is_some();
        self.graph.set_host_vars(host, &vars.unwrap_or_default());
        let group = self.graph.add_group(group_name)?;
        let was_under = self.graph.ancestry(&self.graph.hosts[host]).contains(&group);
        let has_joined = self.graph.join(host, group);
        let mut changed = has_joined && !was_under;
        for parent in parents {
            let parent = self.graph.add_group(parent)?;
            changed |= self.graph.add_child(parent, group)?;
            self.graph.adopt_if_orphan(parent);
        }
        self.graph.adopt_if_orphan(group);
        self.graph.settle_ungrouped(host);
        let addition =
            Addition::Grouping { host: host_name.into(), group: group_name.into(), parents: parents.to_vec() };
        self.record(changed || has_joined, addition);
        Ok(changed)
    }

    fn record(&mut self, changed: bool, addition: Addition) -> bool {
        if changed {
            self.additions.push(addition);
            self.changed();
        }
        changed
    }

    fn changed(&mut self) {
        self.cache = variables::Cache::default();
    }
}
