//! `playbox inventory`: hosts, groups and variables as JSON, YAML or a tree.

use std::collections::HashSet;
use std::path::PathBuf;

use playbox_project::inventory::{Group, Host, Inventory};
use playbox_value::{Error, Map, Text, Value, has_jinja};

use crate::failure::{Failure, Result};
use crate::flags::{ProjectFlags, replace};
use crate::output::masking::withhold;
use crate::output::{self, console};
use crate::project::Setup;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("action").required(true))]
pub struct Arguments {
    /// Show every group and host, in the form that inventory scripts use
    #[arg(long, group = "action")]
    list: bool,
    /// Show one host's variables
    #[arg(long, group = "action")]
    host: Option<String>,
    /// Show the groups as a tree
    #[arg(long, group = "action")]
    graph: bool,
    /// Where the tree starts
    #[arg(default_value = "all")]
    group: String,
    /// Write YAML instead of JSON
    #[arg(short, long)]
    yaml: bool,
    /// Put variables in the tree
    #[arg(long)]
    vars: bool,
    /// Leave group variables on their groups, instead of showing what each host ends up with
    #[arg(long)]
    export: bool,
    /// Write to this file instead of standard output
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also read the group_vars and host_vars in this folder
    #[arg(long, value_name = "FOLDER")]
    playbook_dir: Option<PathBuf>,
    #[command(flatten)]
    project: ProjectFlags,
}

pub fn run(arguments: Arguments) -> Result<u8> {
    let mut setup = Setup::new()?;
    replace(&mut setup.configuration.settings.playbook_dir, &arguments.playbook_dir);
    let mut project = setup.open(&arguments.project)?;
    if project.settings.playbook_dir.is_none() {
        project.inventory.set_playbook_dir(&crate::project::current_folder()?);
    }
    let inventory = &project.inventory;
    let export = arguments.export || project.settings.inventory_export;
    let limited = inventory.select("all")?.iter().map(|host| &host.name).collect();
    let view = View { inventory, export, limited, is_printed: arguments.output.is_none() };
    let dump = |map| match arguments.yaml {
        true => output::yaml(&Value::Map(map)),
        false => Ok(output::json(&marked(&Value::Map(map)), Some(4))),
    };
    let text = if let Some(pattern) = &arguments.host {
        match inventory.matching(pattern)?[..] {
            [host] => dump(view.host_vars(host)?)?,
            _ => {
                return Err(Failure::options(Error::new(format!("--host needs one host, and `{pattern}` is not one"))));
            }
        }
    } else {
        let name = if arguments.graph { &arguments.group } else { "all" };
        let root =
            inventory.group(name).ok_or_else(|| Failure::options(Error::new(format!("there is no group `{name}`"))))?;
        match (arguments.graph, arguments.yaml) {
            (true, _) => view.graph(root, 0, arguments.vars)?,
            (false, true) => dump(Map::from([("all", view.tree(root, &mut HashSet::new(), &mut HashSet::new())?)]))?,
            (false, false) => dump(view.listing()?)?,
        }
    };
    match &arguments.output {
        Some(path) => (setup.controller.write(path, &playbox_spelling::bytes(&text), 0o644))
            .map_err(|error| Error::io("cannot write", path.display(), &error))?,
        None => console().print_data(&text),
    }
    Ok(0)
}

struct View<'a> {
    inventory: &'a Inventory,
    export: bool,
    /// The hosts within `--limit`, which the graph ignores.
    limited: HashSet<&'a Text>,
    is_printed: bool,
}

impl<'a> View<'a> {
    fn shown(&self, vars: Map) -> Map {
        if self.is_printed { vars.iter().map(|(name, value)| (name.clone(), withhold(value))).collect() } else { vars }
    }

    fn host_vars(&self, host: &Host) -> Result<Map> {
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

    fn listing(&self) -> Result<Map> {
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
    fn tree(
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

    fn graph(&self, group: &'a Group, depth: usize, with_vars: bool) -> Result<String> {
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

/// Marks vault strings and text that must not become a template, as inventory scripts do.
fn marked(value: &Value) -> Value {
    match value {
        Value::Str(text) if has_jinja(text) => Map::from([("__ansible_unsafe", value.clone())]).into(),
        Value::Vault(vault) => Map::from([("__ansible_vault", &*vault.ciphertext)]).into(),
        Value::Template(text) => text.as_str().into(),
        Value::List(items) => items.iter().map(marked).collect(),
        Value::Map(map) => Value::Map(map.iter().map(|(key, value)| (key.clone(), marked(value))).collect()),
        _ => value.clone(),
    }
}
