//! Reads `module_defaults`, and finds the modules of the groups that it names.

use std::sync::Arc;

use playbox_value::yaml::Node;
use playbox_value::{Diagnostic, Result};

use super::{Reader, malformed, one_or_many, text_of};
use crate::names::short_name;
use crate::playbook::Setting;
use crate::playbook::keywords::ModuleDefaults;
use crate::playbook::scope::Scope;

/// The groups that are older than collections, and the collections that took them over.
const SHORT_GROUPS: [(&str, &[&str]); 10] = [
    ("acme", &["community.crypto"]),
    ("aws", &["amazon.aws", "community.aws"]),
    ("azure", &["azure.azcollection"]),
    ("cpm", &["wti.remote"]),
    ("docker", &["community.docker"]),
    ("gcp", &["google.cloud"]),
    ("k8s", &["kubernetes.core", "community.kubernetes", "community.okd"]),
    ("os", &["openstack.cloud"]),
    ("ovirt", &["ovirt.ovirt"]),
    ("vmware", &["community.vmware"]),
];

impl Reader<'_> {
    pub(super) fn add_module_defaults(&mut self, node: &Node, scope: &mut Scope) {
        for map in one_or_many(Some(node)) {
            for (key, arguments) in self.map(Some(map), "`module_defaults`") {
                let entry = self.module_defaults(key, arguments, scope);
                if let Some(entry) = self.check(entry) {
                    // A nearer entry for the same module replaces the outer one whole.
                    let entries = &mut Arc::make_mut(&mut scope.keywords).module_defaults;
                    match entries.iter_mut().find(|outer| outer.key == entry.key) {
                        Some(outer) => *outer = entry,
                        None => entries.push(entry),
                    }
                }
            }
        }
    }

    fn module_defaults(&mut self, key: &Node, arguments: &Node, scope: &Scope) -> Result<ModuleDefaults> {
        let (name, arguments) = (text_of(key), Setting::from(arguments));
        let Some(group) = name.strip_prefix("group/").map(short_name) else {
            // Ansible does not apply the `collections` keyword to these names.
            let resolved = self.loader.resolve_name(&name).unwrap_or_else(|| {
                let warning = Diagnostic::new(format!("`module_defaults` names `{name}`, a module that playbox lacks"));
                self.warn(warning.at(&key.span).suggest(&name, self.loader.modules.names()));
                name.clone()
            });
            return Ok(ModuleDefaults { key: resolved, members: Vec::new(), arguments });
        };
        let mut names = Vec::new();
        if !self.gather_group(group, scope, &mut Vec::new(), &mut names) {
            let fault = malformed(&key.span, format!("there is no `module_defaults` group named `{group}`"));
            return Err(fault.with_hint("a group's full name is `group/NAMESPACE.COLLECTION.GROUP`"));
        }
        let members = names.iter().filter_map(|name| self.loader.resolve_name(name)).collect();
        Ok(ModuleDefaults { key: format!("group/{group}"), members, arguments })
    }

    /// Adds the full names of a group's modules. False if the group is known not to exist.
    fn gather_group(&self, group: &str, scope: &Scope, seen: &mut Vec<String>, names: &mut Vec<String>) -> bool {
        if seen.iter().any(|known| known == group) {
            return true;
        }
        seen.push(group.to_owned());
        let declared = self.loader.modules.group(group);
        let is_declared = !declared.is_empty();
        names.extend(declared);
        let Some((collection, short)) = group.rsplit_once('.') else {
            let Some((_, collections)) = SHORT_GROUPS.iter().find(|(name, _)| *name == group) else {
                return is_declared;
            };
            for collection in *collections {
                self.gather_group(&format!("{collection}.{group}"), scope, seen, names);
            }
            return true;
        };
        let Some(folder) = self.collection_folder(collection, &scope.play.collection_roots) else {
            // playbox has some collections' modules built in, so the collection need not be installed.
            let prefix = format!("{collection}.");
            names.extend(self.loader.modules.names().into_iter().filter(|name| name.starts_with(&prefix)));
            return collection.contains('.');
        };
        let runtime = self.loader.parse(&folder.join("meta/runtime.yml")).ok();
        let Some(entries) = runtime.as_ref().and_then(|runtime| runtime.get("action_groups")?.get(short)) else {
            return is_declared;
        };
        let in_full = |node| {
            Some(text_of(node))
                .filter(|name| name.contains('.'))
                .unwrap_or_else(|| format!("{collection}.{}", text_of(node)))
        };
        for entry in one_or_many(Some(entries)) {
            match entry.get("metadata") {
                Some(metadata) => one_or_many(metadata.get("extend_group")).iter().for_each(|other| {
                    self.gather_group(&in_full(other), scope, seen, names);
                }),
                None => names.push(in_full(entry)),
            }
        }
        true
    }
}
