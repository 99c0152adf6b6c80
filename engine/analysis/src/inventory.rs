//! Hosts, groups and variables, as data and as a tree.

use std::collections::HashSet;

use playbox_context::Secrets;
use playbox_project::inventory::{Group, Host, Inventory};
use playbox_value::{Map, Result, Text, Value};

/// An inventory in the forms that `ansible-inventory` shows.
pub struct InventoryView<'a> {
    inventory: &'a Inventory,
    export: bool,
    /// The hosts within `--limit`, which the graph ignores.
    limited: HashSet<&'a Text>,
    secrets: Option<&'a Secrets>,
}

impl<'a> InventoryView<'a> {
    /// With `export`, group variables stay on their groups. What the operator's vaults hold is withheld by `secrets`.
    pub fn new(inventory: &'a Inventory, export: bool, secrets: Option<&'a Secrets>) -> Result<Self> {
        let limited = inventory.select("all")?.iter().map(|host| &host.name).collect();
        Ok(Self { inventory, export, limited, secrets })
    }

    fn shown(&self, vars: Map) -> Map {
        let Some(secrets) = self.secrets else { return vars };
        vars.iter().map(|(name, value)| (name.clone(), secrets.withhold(value))).collect()
    }

    pub fn host_vars(&self, host: &Host) -> Result<Map> {
        let vars =
            if self.export { self.inventory.own_host_vars(host)? } else { self.inventory.variables(host)?.to_map() };
        Ok(self.shown(vars))
    }

    fn group_vars(&self, group: &Group) -> Result<Map> {
        let mut vars = self.shown(self.inventory.own_group_vars(group)?);
        if group.priority != 1 {
            vars.insert("ansible_group_priority", group.priority);
        }
        Ok(vars)
    }

    /// The hosts listed directly in `all` show under `ungrouped` or their other groups.
    fn members(&self, group: &'a Group) -> impl Iterator<Item = &'a Host> {
        self.inventory.members(group).filter(|_| group.name != "all")
    }

    /// A group's entry, without the parts that are empty.
    fn entry(&self, group: &Group, hosts: Value, children: Value) -> Result<Map> {
        let vars = if self.export { Value::Map(self.group_vars(group)?) } else { Value::None };
        Ok([("children", children), ("hosts", hosts), ("vars", vars)]
            .into_iter()
            .filter(|(_, part)| part.is_truthy())
            .collect())
    }

    pub fn listing(&self) -> Result<Map> {
        let mut listing = Map::new();
        for group in self.inventory.groups() {
            let hosts = self.members(group).map(|host| &host.name).filter(|name| self.limited.contains(name));
            let children = self.inventory.children(group).map(|child| child.name.clone());
            let entry = self.entry(group, hosts.cloned().collect(), children.collect())?;
            listing.extend((!entry.is_empty()).then(|| (group.name.clone(), entry)));
        }
        let mut host_vars = Map::new();
        for host in self.inventory.hosts().filter(|host| self.limited.contains(&host.name)) {
            let vars = self.host_vars(host)?;
            host_vars.extend((!vars.is_empty()).then(|| (host.name.clone(), vars)));
        }
        listing
            .insert("_meta", Map::from([("hostvars", Value::Map(host_vars)), ("profile", "inventory_legacy".into())]));
        Ok(listing)
    }

    /// The form of a YAML inventory. A host or a group is spelled out only where it first appears.
    pub fn tree(
        &self,
        group: &'a Group,
        groups_seen: &mut HashSet<&'a Text>,
        hosts_seen: &mut HashSet<&'a Text>,
    ) -> Result<Map> {
        let mut children = Map::new();
        for child in self.inventory.children(group) {
            if groups_seen.insert(&child.name) {
                let entry = self.tree(child, groups_seen, hosts_seen)?;
                children.extend((!entry.is_empty()).then(|| (child.name.clone(), entry)));
            } else {
                children.insert(child.name.clone(), Map::new());
            }
        }
        let mut hosts = Map::new();
        for host in self.members(group).filter(|host| self.limited.contains(&host.name)) {
            hosts.insert(
                host.name.clone(),
                if hosts_seen.insert(&host.name) { self.host_vars(host)? } else { Map::new() },
            );
        }
        self.entry(group, hosts.into(), children.into())
    }

    pub fn graph(&self, group: &'a Group, depth: usize, with_vars: bool) -> Result<String> {
        let mut text = branch(depth, &format!("@{}:", group.name));
        for child in self.inventory.children(group) {
            text += &self.graph(child, depth + 1, with_vars)?;
        }
        for host in self.members(group) {
            text += &branch(depth + 1, &host.name);
            if with_vars {
                text += &variable_branches(depth + 2, &self.host_vars(host)?);
            }
        }
        if with_vars {
            text += &variable_branches(depth + 1, &self.group_vars(group)?);
        }
        Ok(text)
    }
}

fn branch(depth: usize, label: &str) -> String {
    format!("{}{}{label}\n", "  |".repeat(depth), if depth == 0 { "" } else { "--" })
}

fn variable_branches(depth: usize, vars: &Map) -> String {
    let mut vars: Vec<_> = vars.iter().map(|(name, value)| (name.to_str(), value)).collect();
    vars.sort_by(|left, right| left.0.cmp(&right.0));
    vars.iter().map(|(name, value)| branch(depth, &format!("{{{name} = {value}}}"))).collect()
}
