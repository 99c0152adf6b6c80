//! A host's inventory variables, as layers in order of precedence.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use indexmap::IndexSet;
use playbox_python::{Bridge, Entities, Plugin};
use playbox_template::Variables;
use playbox_value::{Error, Map, Result, Text, Value};

use super::graph::ALL;
use super::vars_files::{Owner, VarsFolder};
use super::{Group, Host, Inventory};
use crate::config::{HashBehaviour, runs_unasked};
use crate::names::short_name;

/// Variables that one place sets on a host.
#[derive(Clone, Debug)]
pub struct Layer {
    pub kind: LayerKind,
    /// The group or the host that they are set on.
    pub owner: Text,
    /// The file in `group_vars` or `host_vars`. Values that are strings also know their own position.
    pub file: Option<Arc<Path>>,
    pub vars: Map,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayerKind {
    /// Set on a group by an inventory source.
    Group,
    /// In `group_vars` beside an inventory source.
    InventoryGroupVars,
    /// In `group_vars` beside the playbook.
    PlaybookGroupVars,
    /// `inventory_file` and `inventory_dir`.
    Source,
    /// Set on the host by an inventory source or by `add_host`.
    Host,
    InventoryHostVars,
    PlaybookHostVars,
}

/// All that the inventory sets on a host. The layers' maps are shared among hosts, and cloning is O(1).
#[derive(Clone, Debug)]
pub struct HostVariables {
    /// The weakest first.
    pub layers: Arc<[Layer]>,
    hash_behaviour: HashBehaviour,
}

impl HostVariables {
    pub fn to_map(&self) -> Map {
        flatten(self.layers.iter(), self.hash_behaviour)
    }
}

fn flatten<'a>(layers: impl Iterator<Item = &'a Layer>, hash_behaviour: HashBehaviour) -> Map {
    let mut map = Map::new();
    layers
        .filter(|layer| layer.kind != LayerKind::Source)
        .for_each(|layer| hash_behaviour.combine(&mut map, &layer.vars));
    map
}

impl Variables for HostVariables {
    fn get(&self, name: &str) -> Option<Value> {
        let mut values = self.layers.iter().filter_map(|layer| layer.vars.get(name));
        if self.hash_behaviour == HashBehaviour::Replace {
            return values.next_back().cloned();
        }
        values.cloned().reduce(|under, over| match (under, over) {
            (Value::Map(mut under), Value::Map(over)) => {
                self.hash_behaviour.combine(&mut under, &over);
                Value::Map(under)
            }
            (_, over) => over,
        })
    }

    fn names(&self) -> Vec<Text> {
        let keys = self.layers.iter().flat_map(|layer| layer.vars.keys());
        keys.filter_map(Value::as_text).collect::<IndexSet<_>>().into_iter().cloned().collect()
    }
}

/// What is worked out from the hosts and groups, and thrown away when they change.
#[derive(Default)]
pub(super) struct Cache {
    pub groups: OnceLock<Value>,
    pub limited: OnceLock<Result<IndexSet<Text>>>,
    variables: RwLock<HashMap<Text, HostVariables>>,
    vars_plugins: OnceLock<Result<Vec<Option<Plugin>>>>,
}

impl Clone for Cache {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Inventory {
    /// Files in `group_vars` and `host_vars` are read once, when a host first needs them, so the
    /// vault of a group that a run doesn't touch needs no password.
    pub fn variables(&self, host: &Host) -> Result<HostVariables> {
        if let Some(known) = self.cache.variables.read().unwrap_or_else(PoisonError::into_inner).get(&host.name) {
            return Ok(known.clone());
        }
        let variables = self.layers(host, true)?;
        let mut cache = self.cache.variables.write().unwrap_or_else(PoisonError::into_inner);
        cache.insert(host.name.clone(), variables.clone());
        Ok(variables)
    }

    pub(super) fn layers(&self, host: &Host, with_files: bool) -> Result<HostVariables> {
        let mut ancestry = self.graph.ancestry(host);
        ancestry.retain(|&group| group != ALL);
        let folders = |kind| if with_files { self.folders(kind) } else { &[] };
        let mut layers = Vec::new();
        for step in &self.settings.precedence {
            let unknown = || Error::new(format!("the setting `precedence` has an unknown step, `{step}`"));
            let (groups, place) = match step.split_once('_') {
                Some(("all", place)) => (&[ALL][..], place),
                Some(("groups", place)) => (&ancestry[..], place),
                _ => return Err(unknown()),
            };
            let groups = groups.iter().map(|&group| &self.graph.groups[group]);
            let kind = match place {
                "inventory" => {
                    layers.extend(groups.map(|group| layer(LayerKind::Group, &group.name, &group.vars)));
                    continue;
                }
                "plugins_inventory" => LayerKind::InventoryGroupVars,
                "plugins_play" => LayerKind::PlaybookGroupVars,
                _ => return Err(unknown()),
            };
            let names: Vec<&Text> = groups.map(|group| &group.name).collect();
            folders(kind).iter().try_for_each(|folder| self.add_folder(&mut layers, folder, kind, &names))?;
        }
        layers.extend(host.source.iter().map(|source| layer(LayerKind::Source, &host.name, source)));
        layers.push(layer(LayerKind::Host, &host.name, &host.vars));
        for kind in [LayerKind::InventoryHostVars, LayerKind::PlaybookHostVars] {
            folders(kind).iter().try_for_each(|folder| self.add_folder(&mut layers, folder, kind, &[&host.name]))?;
        }
        layers.retain(|layer| !layer.vars.is_empty());
        Ok(HostVariables { layers: layers.into(), hash_behaviour: self.settings.hash_behaviour })
    }

    /// What is set on the host itself, by sources and in `host_vars`.
    pub fn own_host_vars(&self, host: &Host) -> Result<Map> {
        self.own_vars(&host.name, &host.vars, [LayerKind::InventoryHostVars, LayerKind::PlaybookHostVars])
    }

    /// What is set on the group itself, by sources and in `group_vars`.
    pub fn own_group_vars(&self, group: &Group) -> Result<Map> {
        self.own_vars(&group.name, &group.vars, [LayerKind::InventoryGroupVars, LayerKind::PlaybookGroupVars])
    }

    fn own_vars(&self, name: &Text, vars: &Map, kinds: [LayerKind; 2]) -> Result<Map> {
        let mut layers = vec![layer(LayerKind::Host, name, vars)];
        for kind in kinds {
            self.folders(kind).iter().try_for_each(|folder| self.add_folder(&mut layers, folder, kind, &[name]))?;
        }
        Ok(flatten(layers.iter(), self.settings.hash_behaviour))
    }

    fn folders(&self, kind: LayerKind) -> &[Arc<VarsFolder>] {
        match kind {
            LayerKind::PlaybookGroupVars | LayerKind::PlaybookHostVars => self.playbook_folder.as_slice(),
            _ => &self.source_folders,
        }
    }

    /// The vars plugins that apply, where `None` is the one that reads `group_vars` and `host_vars`.
    fn vars_plugins(&self) -> Result<&[Option<Plugin>]> {
        let enabled = &self.settings.vars_plugins_enabled;
        let found = self.cache.vars_plugins.get_or_init(|| match Bridge::of(&self.engine) {
            Some(python) => python.vars_plugins(enabled, runs_unasked),
            None => Ok(enabled.iter().filter(|name| short_name(name) == "host_group_vars").map(|_| None).collect()),
        });
        found.as_deref().map_err(Error::clone)
    }

    /// Adds what each vars plugin has in a folder for one host, or for some groups.
    fn add_folder(&self, layers: &mut Vec<Layer>, folder: &VarsFolder, kind: LayerKind, names: &[&Text]) -> Result<()> {
        for plugin in self.vars_plugins()? {
            let Some((plugin, python)) = plugin.as_ref().zip(Bridge::of(&self.engine)) else {
                names.iter().try_for_each(|name| self.add_files(layers, folder, kind, name))?;
                continue;
            };
            let Some(owner) = names.last() else { continue };
            let is_host = matches!(kind, LayerKind::InventoryHostVars | LayerKind::PlaybookHostVars);
            let groups: Vec<&str> = match self.host(owner).filter(|_| is_host) {
                Some(host) => {
                    self.graph.ancestry(host).into_iter().map(|group| &*self.graph.groups[group].name).collect()
                }
                None => names.iter().map(|name| name.as_str()).collect(),
            };
            let entities = Entities { host: is_host.then_some(owner.as_str()), groups: &groups };
            let for_playbook = matches!(kind, LayerKind::PlaybookGroupVars | LayerKind::PlaybookHostVars);
            let question = format!("{} {for_playbook} {:?} {groups:?}", plugin.name, entities.host);
            let ask = || python.variables(&self.engine, plugin, (folder.path(), for_playbook), entities);
            layers.push(layer(kind, owner, &folder.remembered(question, ask)?));
        }
        Ok(())
    }

    fn add_files(&self, layers: &mut Vec<Layer>, folder: &VarsFolder, kind: LayerKind, name: &Text) -> Result<()> {
        let is_host = matches!(kind, LayerKind::InventoryHostVars | LayerKind::PlaybookHostVars);
        for (file, vars) in folder.read(self, if is_host { Owner::Host } else { Owner::Group }, name)? {
            layers.push(Layer { file: Some(file.clone()), ..layer(kind, name, vars) });
        }
        Ok(())
    }
}

fn layer(kind: LayerKind, owner: &Text, vars: &Map) -> Layer {
    Layer { kind, owner: owner.clone(), file: None, vars: vars.clone() }
}
