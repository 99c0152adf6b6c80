//! Finds the Python plugins that only Ansible would run: connections, strategies and caches.

use std::path::Path;

use playbox_template::controller::Controller;

use super::{Configuration, ResultFormat};
use crate::names::short_name;

/// The plugins that playbox has of its own, by their kind.
const BUILT_IN: [(&str, &[&str]); 3] = [
    ("connection", &["ssh", "local", "docker", "podman", "kubectl"]),
    ("become", &["sudo", "su", "doas"]),
    ("strategy", &["linear", "free", "host_pinned", "debug"]),
];

impl Configuration {
    /// Checks the plugins that settings name, and leaves in those settings only what playbox has.
    pub(super) fn check_named_plugins(&mut self, controller: &dyn Controller) {
        self.choose_stdout_callback(controller);
        self.choose_strategy();
        self.choose_fact_cache();
        let settings = &self.settings;
        let paths =
            [&settings.connection_plugins, &settings.become_plugins, &settings.strategy_plugins].map(Vec::clone);
        for (folders, built_in) in paths.iter().zip(BUILT_IN) {
            folders.iter().for_each(|folder| self.check_replacements(controller, built_in, folder));
        }
    }

    /// Checks the plugins that Ansible picks up beside a playbook or inside a role.
    pub fn check_plugins_in(&mut self, controller: &dyn Controller, folder: &Path) {
        for built_in in BUILT_IN {
            self.check_replacements(controller, built_in, &folder.join(format!("{}_plugins", built_in.0)));
        }
    }

    fn check_replacements(&mut self, controller: &dyn Controller, (kind, names): (&str, &[&str]), folder: &Path) {
        for path in controller.list(folder).into_iter().flatten() {
            if let Some(name) = names.iter().find(|name| path.ends_with(format!("{name}.py"))) {
                let path = path.display();
                self.refuse(name, format!("{path} replaces the {kind} plugin `{name}`, but playbox cannot run it"));
            }
        }
    }

    /// Checks for Python modules that Ansible would run in place of its own.
    pub fn check_library(&mut self, controller: &dyn Controller, folder: &Path, is_built_in: impl Fn(&str) -> bool) {
        for path in controller.list(folder).into_iter().flatten() {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            if path.extension().is_none_or(|end| end == "py") && is_built_in(&name) && controller.is_file(&path) {
                self.refuse(
                    &name,
                    format!("{} replaces the module `{name}`, but playbox cannot run it", path.display()),
                );
            }
        }
    }

    /// ansible-runner names a plugin of its own, and passes on the user's choice in a variable.
    fn choose_stdout_callback(&mut self, controller: &dyn Controller) {
        let settings = &mut self.settings;
        if settings.stdout_callback == "awx_display" {
            let variable = |name| controller.env(name).filter(|value| !value.is_empty());
            let usual = if variable("AD_HOC_COMMAND_ID").is_some() { "minimal" } else { "default" };
            settings.stdout_callback = variable("ORIGINAL_STDOUT_CALLBACK").unwrap_or_else(|| usual.into());
            settings.is_under_runner = true;
        }
        match short_name(&settings.stdout_callback) {
            known @ ("default" | "minimal" | "oneline") => settings.stdout_callback = known.into(),
            "yaml" | "community.general.yaml" => {
                (settings.stdout_callback, settings.result_format) = ("default".into(), ResultFormat::Yaml);
            }
            _ => {}
        }
    }

    fn choose_strategy(&mut self) {
        let name = std::mem::replace(&mut self.settings.strategy, "linear".into());
        // Mitogen's strategies are the usual ones over another transport.
        let base = name.rsplit_once("mitogen_").map_or(short_name(&name), |(_, base)| base);
        match base {
            "linear" | "free" | "host_pinned" | "debug" => self.settings.strategy = base.into(),
            "mitogen" => {}
            _ => self.refuse(&name, format!("the strategy plugin `{name}` is not supported")),
        }
    }

    fn choose_fact_cache(&mut self) {
        let name = std::mem::replace(&mut self.settings.fact_caching, "memory".into());
        match short_name(&name) {
            known @ ("memory" | "jsonfile") => self.settings.fact_caching = known.into(),
            _ => self.refuse(&name, format!("the fact cache `{name}` is not supported, only `memory` and `jsonfile`")),
        }
    }
}

/// A plugin runs for being in its folder, unless it says that it must be enabled or that it replaces the output.
pub fn runs_unasked(python: &str) -> bool {
    !python.lines().filter_map(|line| line.split_once('=')).any(|(name, value)| {
        match name.split(':').next().unwrap_or_default().trim() {
            "CALLBACK_TYPE" => value.contains("stdout"),
            "CALLBACK_NEEDS_ENABLED" | "CALLBACK_NEEDS_WHITELIST" | "REQUIRES_ENABLED" | "REQUIRES_WHITELIST" => {
                value.trim().starts_with("True")
            }
            _ => false,
        }
    })
}
