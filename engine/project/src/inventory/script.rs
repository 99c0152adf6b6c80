//! Runs inventory scripts, which answer `--list` and perhaps `--host NAME` in JSON, and Python inventory plugins.

use std::path::Path;

use indexmap::IndexSet;
use playbox_python::Bridge;
use playbox_template::controller::Program;
use playbox_value::yaml::Node;
use playbox_value::{Diagnostic, Error, Map, Result, Span, Value, Vaulted};

use super::Inventory;

impl Inventory {
    pub(super) fn read_script(&mut self, path: &Path, origin: &Map) -> Result<()> {
        let read = self.read_listing(path, origin);
        read.map_err(|error| error.context(format_args!("the inventory script {}", path.display())))
    }

    fn read_listing(&mut self, path: &Path, origin: &Map) -> Result<()> {
        let mut listing = self.ask_script(path, &["--list"])?;
        let host_vars = listing.remove("_meta").and_then(|meta| meta.get("hostvars"));
        let mut hosts = IndexSet::new();
        for (name, body) in &listing {
            self.read_script_group(&name.to_str(), body, origin, &mut hosts)?;
        }
        for host in hosts {
            let name = self.graph.hosts[host].name.clone();
            let vars = match &host_vars {
                Some(known) => object(known.get(&name), "a host's variables")?,
                None => self.ask_script(path, &["--host", &name])?,
            };
            self.graph.set_host_vars(host, &vars);
        }
        Ok(())
    }

    fn read_script_group(&mut self, name: &str, body: &Value, origin: &Map, hosts: &mut IndexSet<usize>) -> Result<()> {
        let group = self.graph.add_group(name)?;
        let body = match body.as_map() {
            Some(map) if ["hosts", "vars", "children"].iter().any(|key| map.get(key).is_some()) => map.clone(),
            // An old shorthand for a group with one host of the same name.
            Some(vars) => Map::from([("hosts", Value::from_iter([name])), ("vars", Value::Map(vars.clone()))]),
            None => Map::from([("hosts", body.clone())]),
        };
        let names = |key| match body.get(key) {
            Some(value) => {
                value.as_list().cloned().ok_or_else(|| Error::new(format!("the `{key}` of `{name}` must be a list")))
            }
            None => Ok(Default::default()),
        };
        for host in names("hosts")? {
            let host = self.graph.add_host(&host.to_str(), Some(origin))?;
            self.graph.join(host, group);
            hosts.insert(host);
        }
        self.graph.set_group_vars(group, object(body.get("vars").cloned(), "a group's `vars`")?)?;
        for child in names("children")? {
            let child = self.graph.add_group(&child.to_str())?;
            self.graph.add_child(group, child)?;
        }
        Ok(())
    }

    /// Reads what a Python inventory plugin gives for its file.
    pub(super) fn read_plugin(&mut self, plugin: &Node, path: &Path, origin: &Map) -> Result<()> {
        let name = plugin.as_str().unwrap_or_default();
        let Some(listing) = Bridge::of(&self.engine).and_then(|python| python.inventory(&self.engine, name, path))
        else {
            return Err(plugin.error(format!("the inventory plugin `{name}` is not supported")).with_hint(
                "playbox can run Ansible's own, if ansible-core and the plugin's collection are installed",
            ));
        };
        let listing = listing.map_err(|error| error.at(&plugin.span))?;
        for (name, vars) in object(listing.get("hosts"), "the hosts")? {
            let host = self.graph.add_host(&name.to_str(), Some(origin))?;
            self.graph.set_host_vars(host, &object(Some(vars), "a host's variables")?);
        }
        for (name, body) in &object(listing.get("groups"), "the groups")? {
            self.read_script_group(&name.to_str(), body, origin, &mut IndexSet::new())?;
        }
        Ok(())
    }

    fn ask_script(&self, path: &Path, arguments: &[&str]) -> Result<Map> {
        let output = self.engine.controller.run(&Program::new(path, arguments));
        let output = output.map_err(|error| Error::io("cannot run", "it", &error))?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        if !output.status.success() {
            return Err(Error::new(
                format!("`{}` ended with {}\n{complaint}", arguments.join(" "), output.status).trim_end(),
            ));
        }
        if self.settings.inventory_script_stderr && !complaint.trim().is_empty() {
            self.engine.warn(Diagnostic::warning(format!("{}: {}", path.display(), complaint.trim_end())));
        }
        if arguments.len() > 1 && output.stdout.trim_ascii().is_empty() {
            return Ok(Map::new());
        }
        let answer: Value = serde_json::from_slice(&output.stdout)
            .map_err(|error| Error::syntax(format!("its answer to `{}` is not JSON: {error}", arguments.join(" "))))?;
        // The answer may hold secrets, so positions name the script and quote nothing.
        let span = playbox_value::Source::secret(path, "").span(0..0);
        object(Some(decode(&answer, &span)), "its answer")
    }
}

fn object(value: Option<Value>, what: &str) -> Result<Map> {
    match value {
        Some(Value::Map(map)) => Ok(map),
        None | Some(Value::None) => Ok(Map::new()),
        Some(other) => Err(Error::new(format!("{what} must be an object, not a {}", other.type_name()))),
    }
}

/// A script is part of the project, so its strings may be templates unless it marks them.
fn decode(value: &Value, span: &Span) -> Value {
    match value {
        Value::Str(text) => Value::trusted(text, span.clone()),
        Value::List(items) => items.iter().map(|item| decode(item, span)).collect(),
        Value::Map(map) => match (map.get("__ansible_unsafe"), map.get("__ansible_vault").and_then(Value::as_str)) {
            (Some(plain), _) => plain.clone(),
            (_, Some(ciphertext)) => Value::Vault(Vaulted::new(ciphertext, Some(span.clone()))),
            _ => Value::Map(map.iter().map(|(key, value)| (key.clone(), decode(value, span))).collect()),
        },
        _ => value.clone(),
    }
}
