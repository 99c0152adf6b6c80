//! Works out what kind each inventory source is, and hands it to its reader.

use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;

use playbox_pattern::{Flags, compile};
use playbox_value::{Diagnostic, Error, ErrorKind, Map, Result, Severity, Source, Value, limits};

use super::graph::{Graph, UNGROUPED};
use super::vars_files::VarsFolder;
use super::{Inventory, address};
use crate::config::{USUAL_INVENTORY, absolute};
use crate::names::short_name;

impl Inventory {
    pub(super) fn read_sources(&mut self) -> Result<()> {
        let controller = self.engine.controller.clone();
        let current =
            std::env::current_dir().map_err(|error| Error::io("cannot find", "the current folder", &error))?;
        let mut sources = self.settings.inventory.0.clone();
        if sources.is_empty() && controller.exists(USUAL_INVENTORY.as_ref()) {
            sources.push(USUAL_INVENTORY.into());
        }
        for source in sources {
            let path = absolute(&*controller, &current, &source);
            if source.contains(',') && !controller.exists(&path) {
                self.read_host_list(&source)?;
                self.sources.push(source);
                continue;
            }
            let folder = if controller.is_dir(&path) { &path } else { path.parent().unwrap_or(&path) };
            let known = self.source_folders.iter().find(|known| known.path() == folder).cloned();
            self.source_folders.push(known.unwrap_or_else(|| Arc::new(VarsFolder::new(folder.into()))));
            if self.read_or_pass_over(&path)? {
                self.sources.push(path.to_string_lossy().into_owned());
            }
        }
        self.graph.settle();
        self.changed();
        Ok(())
    }

    /// Says whether the source was read. A faulty one is an error, unless the user has asked for Ansible's warning.
    fn read_or_pass_over(&mut self, path: &Path) -> Result<bool> {
        let controller = &self.engine.controller;
        // The scenario that `molecule init` writes names a source that does not exist.
        let is_placeholder = || controller.env("MOLECULE_FILE").is_some() && !controller.exists(path);
        if self.settings.inventory_any_unparsed_is_failed.unwrap_or_else(|| !is_placeholder()) {
            return self.read_path(path, 0).map(|()| true);
        }
        let before = self.graph.clone();
        match self.read_path(path, 0) {
            Err(fault) if fault.kind != ErrorKind::Denied => {
                self.graph = before;
                self.engine.warn(fault.context("a source is left out").with_severity(Severity::Warning));
                Ok(false)
            }
            outcome => outcome.map(|()| true),
        }
    }

    fn read_host_list(&mut self, list: &str) -> Result<()> {
        let takes_ranges = self.is_enabled("advanced_host_list");
        if !takes_ranges {
            self.require("host_list", list)?;
        }
        let origin = Map::from([("inventory_file", Value::from(list)), ("inventory_dir", Value::from(""))]);
        for entry in list.split(',').map(str::trim).filter(|entry| !entry.is_empty()) {
            let (name, port) = address::split_port(entry);
            let (names, port) = if takes_ranges { address::expand(entry)? } else { (vec![name.into()], port) };
            self.add_hosts(&names, port, UNGROUPED, &Map::new(), &origin)?;
        }
        Ok(())
    }

    /// A port counts only where a host is first named.
    pub(super) fn add_hosts(
        &mut self,
        names: &[String],
        port: Option<u16>,
        group: usize,
        vars: &Map,
        origin: &Map,
    ) -> Result<()> {
        for name in names {
            let count = self.graph.hosts.len();
            let host = self.graph.add_host(name, Some(origin))?;
            if let Some(port) = port.filter(|_| host == count) {
                self.graph.hosts[host].vars.insert("ansible_port", Value::Int(port.into()));
            }
            self.graph.join(host, group);
            self.graph.set_host_vars(host, vars);
        }
        Ok(())
    }

    fn read_path(&mut self, path: &Path, depth: usize) -> Result<()> {
        let controller = self.engine.controller.clone();
        let unreadable = |error| Error::io("cannot read the inventory", path.display(), &error);
        let metadata = controller.metadata(path).map_err(|error| {
            unreadable(error).with_hint("a source is a file, a folder, or hosts with a comma, as in `-i localhost,`")
        })?;
        if metadata.is_dir() {
            if depth == limits::NESTING {
                return Err(Error::limit(format!("{} is more than {depth} folders deep", path.display())));
            }
            for entry in controller.list(path).map_err(unreadable)? {
                if !self.is_ignored(&entry.file_name().unwrap_or_default().to_string_lossy())? {
                    self.read_path(&entry, depth + 1)?;
                }
            }
            return Ok(());
        }
        let text = |path: &Path| Value::from(path);
        let origin =
            Map::from([("inventory_file", text(path)), ("inventory_dir", text(path.parent().unwrap_or(path)))]);
        // Plain inventories are often executable by accident, so the mode alone doesn't make a script.
        if metadata.is_file() && metadata.permissions().mode() & 0o111 != 0 && self.is_enabled("script") {
            let mut start = Vec::new();
            controller.open(path).and_then(|file| file.take(16).read_to_end(&mut start)).map_err(unreadable)?;
            if start.starts_with(b"#!") || start.contains(&0) {
                return self.read_script(path, &origin);
            }
        }
        let source = self.engine.read_source(path)?;
        match if depth == 0 || is_meant_as_inventory(&source) { None } else { self.fault_in(&source) } {
            Some(fault) => {
                self.engine
                    .warn(fault.context(format_args!("{} is passed over, as it is no inventory", path.display())));
                Ok(())
            }
            None => self.read_file(&source, &origin),
        }
    }

    /// Reads a file aside, so that its first lines add no hosts if a later one is faulty.
    fn fault_in(&mut self, source: &Arc<Source>) -> Option<Error> {
        let graph = std::mem::replace(&mut self.graph, Graph::new(self.engine.clone(), &self.settings));
        let fault = self.read_file(source, &Map::new()).err();
        self.graph = graph;
        fault
    }

    fn is_ignored(&self, name: &str) -> Result<bool> {
        for pattern in &self.settings.inventory_ignore_patterns {
            let found = compile(pattern, Flags::default()).and_then(|pattern| pattern.is_found(name));
            if found.map_err(|error| Error::new(format!("the ignore pattern `{pattern}` is not valid: {error}")))? {
                return Ok(true);
            }
        }
        Ok(name.starts_with('.')
            || ["group_vars", "host_vars", "vars_plugins"].contains(&name)
            || self.settings.inventory_ignore_extensions.iter().any(|extension| name.ends_with(extension)))
    }

    fn read_file(&mut self, source: &Arc<Source>, origin: &Map) -> Result<()> {
        let path = source.path().to_string_lossy();
        if source.text().starts_with("#!/") {
            let error = Error::new(format!("the inventory script {path} cannot be run"));
            return Err(error.with_hint("make it executable, and keep `script` in `enable_plugins`"));
        }
        if path.ends_with(".toml") {
            self.require("toml", &path)?;
            return self.read_toml(source, origin);
        }
        // `constructed` and `generator` also take `.config`, though `auto` does not hand them such a file.
        let is_plugins = path.ends_with(".config")
            && (self.is_enabled("constructed") || self.is_enabled("generator"))
            && source.text().lines().any(|line| line.starts_with("plugin:"));
        let is_named_yaml =
            is_plugins || self.settings.yaml_extensions.iter().any(|extension| path.ends_with(extension));
        let first_line =
            source.text().lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with(['#', ';']));
        // As in Ansible, a file may hold INI whatever its name, and YAML if its name has no extension.
        let is_yaml = first_line.is_some_and(|line| match line.chars().next() {
            Some('[') => false,
            _ if is_named_yaml => !line.contains('=') || line.contains(": "),
            _ => source.path().extension().is_none() && looks_like_yaml(line),
        });
        if !is_yaml {
            self.require("ini", &path)?;
            return self.read_ini(source, origin);
        }
        let root = self.settings.parse_yaml(&self.engine, source)?;
        let Some((plugin, name)) = root.get("plugin").and_then(|node| Some((node, short_name(node.as_str()?)))) else {
            self.require("yaml", &path)?;
            return self.read_tree(&root, origin);
        };
        if !self.is_enabled("auto") {
            self.require(name, &path)?;
        }
        match name {
            "constructed" => self.construct(&root),
            "generator" => self.generate(&root, origin),
            _ => self.read_plugin(plugin, source.path(), origin),
        }
    }

    fn is_enabled(&self, plugin: &str) -> bool {
        self.settings.inventory_plugins.iter().any(|name| short_name(name) == plugin)
    }

    fn require(&self, plugin: &str, source: &str) -> Result<()> {
        if self.is_enabled(plugin) {
            return Ok(());
        }
        Err(Diagnostic::new(format!("the inventory {source} needs `{plugin}`, which `enable_plugins` leaves out")))
    }
}

/// A folder may hold notes, keys and playbooks too. But passing over a broken inventory would leave out its hosts.
fn is_meant_as_inventory(source: &Source) -> bool {
    let is_telling = |line: &str| {
        let key = line.split_once(':').map(|(key, value)| (key.trim_matches('"'), value.trim_start()));
        super::ini::header(line).is_some()
            || line.starts_with("#!/")
            || line.split_whitespace().nth(1).is_some_and(|word| word.starts_with("ansible_") || word.contains('='))
            || match key {
                Some(("hosts" | "children", value)) => value.is_empty() || value.starts_with(['{', '#']),
                Some(("plugin", _)) => true,
                _ => false,
            }
    };
    let name = source.path().file_stem().unwrap_or_default();
    !name.eq_ignore_ascii_case("readme") && source.text().lines().map(str::trim).any(is_telling)
}

fn looks_like_yaml(first_line: &str) -> bool {
    let first_word = first_line.split_whitespace().next().unwrap_or_default();
    first_word == "---" || first_word.starts_with('{') || first_word.ends_with(':') && !address::is_address(first_word)
}
