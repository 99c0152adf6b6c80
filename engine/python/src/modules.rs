//! Finds a module that was written for Ansible, and says whether it can run here.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use playbox_context::Context;
use playbox_value::{Error, Result};

use super::search::{BUILTIN, plain, split};
use super::{Bridge, Code, Plugin, Style};
use crate::module::Module;

/// Files that may lie beside a module under its name.
const NOT_CODE: [&str; 12] = ["bak", "cfg", "ini", "json", "md", "orig", "pyc", "rst", "txt", "wasm", "yaml", "yml"];

impl Bridge {
    /// The one name of a module. `component` is asked first about each name that a redirect gives.
    pub fn resolve_module(&self, name: &str, component: impl Fn(&str) -> Option<String>) -> Option<String> {
        let (name, module) = (plain(name)?, self.module(name));
        if module.as_ref().is_some_and(|module| module.name == name) {
            return Some(name.into());
        }
        let redirected = self.redirects("modules", name).iter().skip(1).find_map(|name| component(name));
        redirected.or_else(|| Some(module?.name.clone()))
    }

    /// A module that some task has been resolved to. Unlike [`Self::module`], this searches for nothing.
    pub fn known_module(&self, name: &str) -> Option<Arc<Module>> {
        self.modules.lock().get(name)?.clone()
    }

    pub fn module(&self, name: &str) -> Option<Arc<Module>> {
        let name = plain(name)?;
        if let Some(known) = self.modules.lock().get(name) {
            return known.clone();
        }
        let found = self.own_module(name).or_else(|| self.installed_module(name)).map(Arc::new);
        let mut modules = self.modules.lock();
        modules.extend(found.iter().map(|module| (module.name.clone(), Some(module.clone()))));
        modules.insert(name.into(), found.clone());
        found
    }

    /// The module's code, if it can and may run.
    pub fn admit_module(&self, module: &Module, context: &Context) -> Result<Arc<Code>> {
        if let Some(obstacle) = &module.obstacle {
            return Err(Error::new(format!("playbox cannot run the module `{}`: {obstacle}", module.name)));
        }
        if self.is_bridged(module) {
            self.permission.admit("module", &module.name, context)?;
        }
        let code = self.code(module)?;
        if code.style != Style::Python && !self.is_bridged(module) {
            self.permission.admit("module", &module.name, context)?;
        }
        Ok(code)
    }

    /// Whether it is to run outside the sandbox.
    pub fn is_bridged(&self, module: &Module) -> bool {
        self.permission.covers(&module.name)
    }

    fn own_module(&self, name: &str) -> Option<Module> {
        if name.contains('.') {
            return None;
        }
        let mut folders = self.own_folders("library", &self.configured.library);
        // Only the configured folders are searched in depth.
        for pattern in ["*", "*/*"] {
            folders
                .extend(self.configured.library.iter().flat_map(|folder| self.controller.glob(&folder.join(pattern))));
        }
        let code = folders.iter().find_map(|folder| self.code_at(&folder.join(name)));
        let actions = self.own_folders("action_plugins", &self.configured.action_plugins);
        let action = actions.iter().find_map(|folder| self.python_at(&folder.join(name)));
        let (is_only_action, path) = (code.is_none(), code.or(action.clone())?);
        let plugin =
            |file: PathBuf| Plugin { kind: "action", name: name.into(), folder: file.parent().map(Path::to_owned) };
        Some(Module {
            name: name.into(),
            obstacle: for_windows(&path),
            path,
            action: action.map(plugin),
            is_only_action,
        })
    }

    fn installed_module(&self, name: &str) -> Option<Module> {
        let name = self.redirects("modules", name).pop()?;
        let stem = self.stem("modules", &name)?;
        if let Some(tombstone) = self.route("modules", &name, "tombstone") {
            let advice = tombstone.get("warning_text").map(|text| text.to_string()).unwrap_or_default();
            let obstacle = format!("it has been removed from its collection. {advice}");
            return Some(Module { name, path: stem, obstacle: Some(obstacle), action: None, is_only_action: false });
        }
        let routed = self.route("modules", &name, "action_plugin").or_else(|| self.route("action", &name, "redirect"));
        let action = self.redirects("action", &routed.as_ref().map_or(name.clone(), |name| name.to_string())).pop()?;
        let (code, file) = (self.code_at(&stem), self.stem("action", &action).and_then(|stem| self.python_at(&stem)));
        let (is_only_action, path) = (code.is_none(), code.or(file.clone())?);
        let missing =
            (routed.is_some() && file.is_none()).then(|| format!("its action plugin `{action}` was not found"));
        let obstacle = missing.or_else(|| for_windows(&path));
        let action = Some(Plugin { kind: "action", name: action, folder: None });
        let action = action.filter(|_| file.is_some() && obstacle.is_none() && !runs_without_its_action(&name));
        Some(Module { name, path, obstacle, action, is_only_action })
    }

    pub(super) fn python_at(&self, stem: &Path) -> Option<PathBuf> {
        Some(stem.with_extension("py")).filter(|path| self.controller.is_file(path))
    }

    /// A PowerShell module has a Python file too, which holds only its documentation.
    fn code_at(&self, stem: &Path) -> Option<PathBuf> {
        let is_code = |path: &PathBuf| {
            path.file_stem() == stem.file_name()
                && path.extension().is_none_or(|end| !NOT_CODE.iter().any(|other| end == *other))
                && self.controller.is_file(path)
        };
        let has_code = |path: &PathBuf| {
            self.controller.read(path).is_ok_and(|text| String::from_utf8_lossy(&text).contains("module_utils"))
        };
        let (python, powershell) = (self.python_at(stem), Some(stem.with_extension("ps1")).filter(is_code));
        let powershell = powershell.filter(|_| !python.as_ref().is_some_and(has_code));
        powershell.or(python).or_else(|| self.controller.list(stem.parent()?).ok()?.into_iter().find(is_code))
    }
}

impl Module {
    /// The name that Python imports it by.
    pub(super) fn import_name(&self) -> String {
        match split(&self.name) {
            None => format!("ansible.legacy.{}", self.name),
            Some((BUILTIN, inner)) => format!("ansible.modules.{inner}"),
            Some((collection, inner)) => format!("ansible_collections.{collection}.plugins.modules.{inner}"),
        }
    }
}

/// These share an action plugin with `k8s`, whose work on templates and controller files they have no use for.
fn runs_without_its_action(name: &str) -> bool {
    name.starts_with("kubernetes.core.helm") || name == "kubernetes.core.k8s_exec"
}

fn for_windows(path: &Path) -> Option<String> {
    path.extension().filter(|end| *end == "ps1").map(|_| "it is PowerShell, and playbox manages only Linux".into())
}
