//! Finds the Python plugins that only Ansible would run: callbacks, strategies and caches.

use std::path::{Path, PathBuf};

use playbox_template::controller::Controller;
use playbox_value::Diagnostic;

use super::{Configuration, ResultFormat};
use crate::names::short_name;

/// Callbacks that only print, by their last name.
const PRINTING_CALLBACKS: &[&str] = &[
    "cgroup_memory_recap",
    "context_demo",
    "counter_enabled",
    "debug",
    "default",
    "dense",
    "json",
    "minimal",
    "oneline",
    "print_task",
    "profile_roles",
    "profile_tasks",
    "selective",
    "skippy",
    "timer",
    "timestamp",
    "unixy",
    "yaml",
];

/// The plugins that playbox has of its own, by their kind.
const BUILT_IN: [(&str, &[&str]); 3] = [
    ("connection", &["ssh", "local", "docker", "podman", "kubectl"]),
    ("become", &["sudo", "su", "doas"]),
    ("strategy", &["linear", "free", "host_pinned"]),
];

impl Configuration {
    /// Checks the plugins that settings name, and leaves in those settings only what playbox has.
    pub(super) fn check_named_plugins(&mut self, controller: &dyn Controller) {
        self.choose_stdout_callback();
        self.choose_strategy();
        self.choose_fact_cache();
        for name in self.settings.callbacks_enabled.clone() {
            if PRINTING_CALLBACKS.contains(&name.rsplit('.').next().unwrap_or_default()) {
                self.warn(format!("the callback `{name}` is ignored; it changes only what is shown"));
            } else {
                self.refuse(&name, format!("the callback plugin `{name}` is not supported"));
            }
        }
        self.settings.callback_plugins.clone().iter().for_each(|folder| self.check_callbacks(controller, folder));
        let settings = &self.settings;
        let paths =
            [&settings.connection_plugins, &settings.become_plugins, &settings.strategy_plugins].map(Vec::clone);
        for (folders, built_in) in paths.iter().zip(BUILT_IN) {
            folders.iter().for_each(|folder| self.check_replacements(controller, built_in, folder));
        }
    }

    /// Checks the plugins that Ansible picks up beside a playbook or inside a role.
    pub fn check_plugins_in(&mut self, controller: &dyn Controller, folder: &Path) {
        self.check_callbacks(controller, &folder.join("callback_plugins"));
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

    fn check_callbacks(&mut self, controller: &dyn Controller, folder: &Path) {
        let is_plugin =
            |path: &PathBuf| path.extension().is_some_and(|end| end == "py") && !path.ends_with("__init__.py");
        for path in controller.list(folder).into_iter().flatten().filter(is_plugin) {
            if runs_unasked(&String::from_utf8_lossy(&controller.read(&path).unwrap_or_default())) {
                let name = path.file_stem().unwrap_or_default().to_string_lossy();
                self.refuse(
                    &name,
                    format!("the callback plugin `{name}` ({}) is Python, which playbox does not run", path.display()),
                );
            }
        }
    }

    fn choose_stdout_callback(&mut self) {
        let name = std::mem::replace(&mut self.settings.stdout_callback, "default".into());
        match short_name(&name) {
            known @ ("default" | "minimal" | "oneline") => self.settings.stdout_callback = known.into(),
            "yaml" | "community.general.yaml" => self.settings.result_format = ResultFormat::Yaml,
            _ => self.warn(format!("the stdout callback `{name}` is ignored; the output is the default one")),
        }
    }

    fn choose_strategy(&mut self) {
        let name = std::mem::replace(&mut self.settings.strategy, "linear".into());
        // Mitogen's strategies are the usual ones over another transport.
        let base = name.rsplit_once("mitogen_").map_or(short_name(&name), |(_, base)| base);
        match base {
            "linear" | "free" | "host_pinned" => self.settings.strategy = base.into(),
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

    fn warn(&mut self, message: String) {
        self.warnings.push(Diagnostic::warning(message));
    }
}

/// A plugin runs for being in its folder, unless it says that it must be enabled or that it replaces the output.
pub(crate) fn runs_unasked(python: &str) -> bool {
    !python.lines().filter_map(|line| line.split_once('=')).any(|(name, value)| match name.trim() {
        "CALLBACK_TYPE" => value.contains("stdout"),
        "CALLBACK_NEEDS_ENABLED" | "CALLBACK_NEEDS_WHITELIST" | "REQUIRES_ENABLED" | "REQUIRES_WHITELIST" => {
            value.trim().starts_with("True")
        }
        _ => false,
    })
}
