//! Finds vars plugins, and asks them for the variables of hosts and groups.

use std::path::{Path, PathBuf};

use playbox_template::Engine;
use playbox_value::{Error, Map, Result, Value};

use super::Bridge;
use super::confined::Terms;
use super::conversation::{Plugin, Request};
use super::search::plain;

/// Whose variables are wanted: a host's, with the groups that it is in, or else those of the groups.
#[derive(Clone, Copy)]
pub struct Entities<'a> {
    pub host: Option<&'a str>,
    pub groups: &'a [&'a str],
}

impl Bridge {
    fn own_vars_plugins(&self) -> Vec<(Plugin, PathBuf)> {
        let folders = self.own_folders("vars_plugins", &self.configured.vars_plugins);
        let plugin = |file: PathBuf| {
            let name = plain(file.file_stem()?.to_str()?)?.to_owned();
            Some((Plugin { kind: "vars", name, folder: file.parent().map(Path::to_owned) }, file))
        };
        let mut found: Vec<_> =
            folders.iter().flat_map(|folder| self.python_files(folder)).filter_map(plugin).collect();
        found.sort_by(|(one, _), (other, _)| one.name.cmp(&other.name));
        found.dedup_by(|(one, _), (other, _)| one.name == other.name);
        found
    }

    /// The vars plugins that apply, the weakest first. `None` stands for `host_group_vars`, which is built in.
    /// Those of the project's that need not be `enabled` go before those that are.
    pub fn vars_plugins(&self, enabled: &[String], runs_unasked: fn(&str) -> bool) -> Result<Vec<Option<Plugin>>> {
        let own = self.own_vars_plugins();
        let is_unasked = |(plugin, file): &&(Plugin, PathBuf)| {
            !enabled.contains(&plugin.name)
                && runs_unasked(&String::from_utf8_lossy(&self.controller.read(file).unwrap_or_default()))
        };
        let named = |name: &String| {
            if let Some((plugin, _)) = own.iter().find(|(plugin, _)| Some(&*plugin.name) == plain(name)) {
                return Ok(Some(plugin.clone()));
            }
            if matches!(plain(name), Some("host_group_vars" | "ansible.builtin.host_group_vars")) {
                return Ok(None);
            }
            let installed = plain(name).and_then(|name| self.redirects("vars", name).pop());
            let plugin = installed.map(|name| Plugin { kind: "vars", name, folder: None });
            let missing = || Error::new(format!("the vars plugin `{name}` was not found"));
            plugin.filter(|plugin| !self.plugin_files(plugin).is_empty()).map(Some).ok_or_else(missing)
        };
        let unasked = own.iter().filter(is_unasked).map(|(plugin, _)| Ok(Some(plugin.clone())));
        unasked.chain(enabled.iter().map(named)).collect()
    }

    /// What a vars plugin gives for the folder of an inventory source, or of the playbook.
    pub fn variables(
        &self,
        engine: &Engine,
        plugin: &Plugin,
        (folder, for_playbook): (&Path, bool),
        Entities { host, groups }: Entities,
    ) -> Result<Map> {
        self.admit_plugin(plugin, &engine.context)?;
        let keywords = Map::from([
            ("host", host.map_or(Value::None, Value::from)),
            ("groups", groups.iter().copied().collect()),
            ("for_playbook", for_playbook.into()),
        ]);
        let request = Request { plugin, positional: [folder].into_iter().collect(), keywords };
        let files = ["group_vars", "host_vars"].map(|name| folder.join(name)).to_vec();
        let found = self.ask(&engine.scope(&Map::new()), &request, || Terms { files, ..Terms::default() });
        let found = found.and_then(|found| found.to_map().ok_or_else(|| Error::new("it gave no dictionary")));
        found.map_err(|error| error.context(format_args!("the vars plugin `{}` failed", plugin.name)))
    }
}
