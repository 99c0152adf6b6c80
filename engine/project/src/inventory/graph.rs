//! Hosts, groups and who belongs to whom. Both are known by their position, which never changes.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use playbox_template::Engine;
use playbox_value::{Diagnostic, Error, Map, Result, Text, Value, limits};

use super::MAX_HOSTS;
use crate::config::{GroupNames, HashBehaviour, Settings};

pub(super) const ALL: usize = 0;
pub(super) const UNGROUPED: usize = 1;

#[derive(Clone, Debug)]
pub struct Host {
    pub name: Text,
    /// What inventory sources and `add_host` set on the host itself.
    pub vars: Map,
    /// The controller, which no source lists. It sees the variables of `all`, but is never one of its hosts.
    pub is_implicit: bool,
    /// `inventory_file` and `inventory_dir`, shared by the hosts of a source.
    pub(super) source: Option<Map>,
    groups: Vec<usize>,
}

impl Host {
    /// `inventory_hostname_short`: up to the first dot, unless the name is an address.
    pub fn short_name(&self) -> &str {
        let is_address = self.name.parse::<std::net::IpAddr>().is_ok();
        self.name.split_once('.').filter(|_| !is_address).map_or(&self.name, |(short, _)| short)
    }

    /// A delegate that no source lists. It is in no group, but sees the variables of `all`.
    pub fn unlisted(name: &str) -> Self {
        Self { name: name.into(), vars: Map::new(), is_implicit: false, source: None, groups: Vec::new() }
    }

    pub(super) fn implicit(name: &str, python: Value) -> Self {
        let vars = Map::from([("ansible_connection", "local".into()), ("ansible_python_interpreter", python)]);
        Self { name: name.into(), vars, is_implicit: true, source: None, groups: Vec::new() }
    }
}

#[derive(Clone, Debug)]
pub struct Group {
    pub name: Text,
    /// What inventory sources set on the group.
    pub vars: Map,
    /// `ansible_group_priority`, which decides between groups of the same depth.
    pub priority: i64,
    /// The length of the longest line of parents above it.
    pub depth: usize,
    pub(super) hosts: IndexSet<usize>,
    pub(super) children: IndexSet<usize>,
    parents: Vec<usize>,
}

impl Group {
    fn new(name: Text) -> Self {
        let (hosts, children) = (IndexSet::new(), IndexSet::new());
        let depth = usize::from(name != "all");
        Self { name, vars: Map::new(), priority: 1, depth, hosts, children, parents: Vec::new() }
    }
}

#[derive(Clone)]
pub(super) struct Graph {
    pub hosts: IndexMap<Text, Host>,
    pub groups: IndexMap<Text, Group>,
    engine: Arc<Engine>,
    hash_behaviour: HashBehaviour,
    group_names: GroupNames,
    has_warned_of_names: bool,
}

impl Graph {
    pub fn new(engine: Arc<Engine>, settings: &Settings) -> Self {
        let mut graph = Self {
            hosts: IndexMap::new(),
            groups: ["all", "ungrouped"].map(|name| (name.into(), Group::new(name.into()))).into(),
            engine,
            hash_behaviour: settings.hash_behaviour,
            group_names: settings.group_names,
            has_warned_of_names: false,
        };
        graph.adopt_if_orphan(UNGROUPED);
        graph
    }

    /// Finds the host or makes it. A host belongs to the source that names it first.
    pub fn add_host(&mut self, name: &str, source: Option<&Map>) -> Result<usize> {
        if let Some(index) = self.hosts.get_index_of(name) {
            return Ok(index);
        }
        if name.is_empty() {
            return Err(Error::new("a host needs a name"));
        }
        if self.hosts.len() == MAX_HOSTS {
            return Err(Error::limit(format!("an inventory can hold at most {MAX_HOSTS} hosts")));
        }
        let host = Host {
            name: name.into(),
            vars: Map::new(),
            is_implicit: false,
            source: source.cloned(),
            groups: Vec::new(),
        };
        Ok(self.hosts.insert_full(host.name.clone(), host).0)
    }

    pub fn find_group(&self, name: &str) -> Option<usize> {
        let replaces = matches!(self.group_names, GroupNames::Replace | GroupNames::ReplaceAndWarn);
        if replaces { self.groups.get_index_of(&*valid_group_name(name)) } else { self.groups.get_index_of(name) }
    }

    /// Finds the group or makes it, under the name that `force_valid_group_names` gives it.
    pub fn add_group(&mut self, name: &str) -> Result<usize> {
        if let Some(index) = self.find_group(name) {
            return Ok(index);
        }
        if name.is_empty() {
            return Err(Error::new("a group needs a name"));
        }
        let valid = valid_group_name(name);
        let (replaces, warning) = match self.group_names {
            GroupNames::Warn => (false, Some("kept as they are")),
            GroupNames::Keep => (false, None),
            GroupNames::ReplaceAndWarn => (true, Some("given underscores in place of other characters")),
            GroupNames::Replace => (true, None),
        };
        if let Some(outcome) = warning.filter(|_| valid != name && !self.has_warned_of_names) {
            self.has_warned_of_names = true;
            let message = format!("group names that are not valid variable names, such as `{name}`, are {outcome}");
            self.engine.warn(Diagnostic::warning(message));
        }
        let group = Group::new(if replaces { valid.into() } else { name.into() });
        Ok(self.groups.insert_full(group.name.clone(), group).0)
    }

    pub fn set_host_vars(&mut self, host: usize, vars: &Map) {
        self.hash_behaviour.combine(&mut self.hosts[host].vars, vars);
    }

    pub fn set_group_vars(&mut self, group: usize, mut vars: Map) -> Result<()> {
        if let Some(priority) = vars.remove("ansible_group_priority") {
            let number = priority.as_i64().or_else(|| priority.as_str()?.trim().parse().ok());
            self.groups[group].priority = number.ok_or_else(|| {
                Error::new("`ansible_group_priority` must be a whole number").at(Value::span(&priority))
            })?;
        }
        self.hash_behaviour.combine(&mut self.groups[group].vars, &vars);
        Ok(())
    }

    /// Says whether the host is new to the group.
    pub fn join(&mut self, host: usize, group: usize) -> bool {
        let is_new = self.groups[group].hosts.insert(host);
        if is_new {
            self.hosts[host].groups.push(group);
        }
        is_new
    }

    /// Says whether the child is new to the parent.
    pub fn add_child(&mut self, parent: usize, child: usize) -> Result<bool> {
        if self.groups[parent].children.contains(&child) {
            return Ok(false);
        }
        if child == ALL || self.reachable([parent], |group| &group.parents).contains(&child) {
            let (parent, child) = (&self.groups[parent].name, &self.groups[child].name);
            return Err(Error::new(format!("making `{child}` a child of `{parent}` would make it its own ancestor")));
        }
        self.link(parent, child);
        let mut pending = vec![(child, self.groups[parent].depth + 1)];
        while let Some((index, depth)) = pending.pop() {
            let group = &mut self.groups[index];
            if depth > limits::NESTING {
                return Err(Error::limit(format!("groups are nested more than {} deep", limits::NESTING)));
            }
            if depth > group.depth {
                group.depth = depth;
                pending.extend(group.children.iter().map(|&child| (child, depth + 1)));
            }
        }
        Ok(true)
    }

    fn link(&mut self, parent: usize, child: usize) {
        self.groups[parent].children.insert(child);
        self.groups[child].parents.push(parent);
    }

    /// A group without a parent is a child of `all`. Its depth has counted on that from the start.
    pub fn adopt_if_orphan(&mut self, group: usize) {
        if group != ALL && self.groups[group].parents.is_empty() {
            self.link(ALL, group);
        }
    }

    /// A host is in `ungrouped` exactly when it is in no group of the user's.
    pub fn settle_ungrouped(&mut self, host: usize) {
        let groups = &mut self.hosts[host].groups;
        if groups.iter().all(|&group| group <= UNGROUPED) {
            self.join(host, UNGROUPED);
        } else if let Some(position) = groups.iter().position(|&group| group == UNGROUPED) {
            groups.remove(position);
            self.groups[UNGROUPED].hosts.shift_remove(&host);
        }
    }

    /// Fills `all` and `ungrouped`, once every source is read.
    pub fn settle(&mut self) {
        (0..self.groups.len()).for_each(|group| self.adopt_if_orphan(group));
        // In one pass, since taking hosts out one by one is quadratic.
        let hosts = &mut self.hosts;
        self.groups[UNGROUPED].hosts.retain(|&host| {
            let groups = &mut hosts[host].groups;
            let stays = groups.iter().all(|&group| group <= UNGROUPED);
            groups.retain(|&group| stays || group != UNGROUPED);
            stays
        });
        (0..self.hosts.len()).for_each(|host| self.settle_ungrouped(host));
    }

    /// The starting groups and all that `next` leads to, level by level.
    fn reachable<'a, Next: IntoIterator<Item = &'a usize>>(
        &'a self,
        start: impl IntoIterator<Item = usize>,
        next: impl Fn(&'a Group) -> Next,
    ) -> IndexSet<usize> {
        let mut found: IndexSet<usize> = start.into_iter().collect();
        let mut visited = 0;
        while let Some(&group) = found.get_index(visited) {
            found.extend(next(&self.groups[group]));
            visited += 1;
        }
        found
    }

    /// A group's own hosts, then those of its children, then those of theirs.
    pub fn hosts_under(&self, group: usize) -> impl Iterator<Item = usize> + use<> {
        let groups = self.reachable([group], |group| &group.children);
        let mut hosts: IndexSet<usize> = groups.iter().flat_map(|&group| &self.groups[group].hosts).copied().collect();
        if group == ALL {
            hosts.retain(|&host| !self.hosts[host].is_implicit);
        }
        hosts.into_iter()
    }

    /// Every group that a host is in, with those whose variables win last.
    pub fn ancestry(&self, host: &Host) -> Vec<usize> {
        let mut groups = Vec::from_iter(self.reachable(host.groups.iter().copied(), |group| &group.parents));
        groups.sort_by_key(|&index| {
            let group = &self.groups[index];
            (group.depth, group.priority, &group.name)
        });
        groups
    }
}

/// The name with an underscore for each character that a variable's name could not have there.
pub(super) fn valid_group_name(name: &str) -> String {
    let keeps = |position, c: char| (c.is_alphanumeric() || c == '_') && !(position == 0 && c.is_numeric());
    name.chars().enumerate().map(|(position, c)| if keeps(position, c) { c } else { '_' }).collect()
}
