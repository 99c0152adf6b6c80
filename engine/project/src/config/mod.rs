//! Ansible's configuration: `ansible.cfg`, under the `ANSIBLE_*` variables.

mod file;
mod parse;
mod plugins;
mod report;
mod settings;
mod table;
#[cfg(test)]
mod tests;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use playbox_template::Engine;
use playbox_template::controller::Controller;
use playbox_value::yaml::{self, Node, Trust};
use playbox_value::{Diagnostic, Error, ErrorKind, Map, Result, Severity, Source, Span, Value};

use file::File;
use parse::Origin;
pub use parse::absolute;
pub use plugins::runs_unasked;
pub(crate) use report::USUAL_INVENTORY;
pub use report::{Described, Effective, Provenance};
pub use settings::{
    Gathering, GroupNames, HashBehaviour, InventorySources, PasswordMechanism, ResultFormat, Settings, Strictness,
    USUAL_REMOTE_TMP,
};
pub use table::{Names, Treatment, table};

/// The settings, and what the user asked for that playbox cannot do.
pub struct Configuration {
    pub settings: Settings,
    pub warnings: Vec<Diagnostic>,
    pub unsupported: Vec<Unsupported>,
    file: Option<(File, Arc<Source>)>,
    /// The current folder.
    current: PathBuf,
}

/// A setting or a plugin that would change what a run does. It stops the run unless waived by name.
#[derive(Clone, Debug)]
pub struct Unsupported {
    pub name: String,
    pub error: Diagnostic,
}

/// A setting that the user gave.
struct Given {
    /// The key without its section, or the variable.
    name: &'static str,
    text: String,
    /// `None` for a variable.
    span: Option<Span>,
}

impl Configuration {
    pub fn load(controller: &dyn Controller, current: &Path) -> Result<Self> {
        let mut warnings = Vec::new();
        let path = find_file(controller, current, &mut warnings);
        Self::of_file(controller, current, path, warnings)
    }

    /// With this file in the place of the one that would be found.
    pub fn of_file(
        controller: &dyn Controller,
        current: &Path,
        path: Option<PathBuf>,
        warnings: Vec<Diagnostic>,
    ) -> Result<Self> {
        let file = path.as_deref().map(|path| read_file(controller, path)).transpose()?;
        let sections = file.as_ref().map(|(file, _)| file.sections()).unwrap_or_default();
        let settings = Settings { config_file: path, sections, ..Settings::default() };
        let mut configuration = Self { settings, warnings, unsupported: Vec::new(), file, current: current.into() };
        for (names, treatment) in table().filter(|(_, treatment)| *treatment != Treatment::Irrelevant) {
            if let Some(given) = configuration.given(controller, &names) {
                configuration.apply(controller, &names, treatment, given)?;
            }
        }
        configuration.settings.fill_search_paths(controller);
        configuration.check_named_plugins(controller);
        Ok(configuration)
    }

    /// Any key of `ansible.cfg`, for sections that the user names, such as `[galaxy_server.NAME]`.
    pub fn option(&self, section: &str, key: &str) -> Option<&str> {
        Some(parse::unquote(&self.file.as_ref()?.0.get(section, key)?.text))
    }

    /// Whether the user set the setting of this name, even if only to its default.
    pub fn is_given(&self, controller: &dyn Controller, name: &str) -> bool {
        table().any(|(names, _)| names.name == name && self.given(controller, &names).is_some())
    }

    fn given(&self, controller: &dyn Controller, names: &Names) -> Option<Given> {
        let variable = |name| Some(Given { name, text: controller.env(name)?, span: None });
        let key = |dotted: &'static str| {
            let ((file, source), (section, name)) = (self.file.as_ref()?, dotted.split_once('.')?);
            let entry = file.get(section, name)?;
            Some(Given { name, text: entry.text.trim().to_owned(), span: Some(line_span(source, entry.line)) })
        };
        // `EDITOR` serves every program, so it yields to the file as well as to `ANSIBLE_EDITOR`.
        let variables = || names.variables.split_whitespace().rev();
        (variables().filter(|name| name.starts_with("ANSIBLE_")).find_map(variable))
            .or_else(|| names.keys.split_whitespace().rev().find_map(key))
            .or_else(|| variables().find_map(variable))
    }

    fn apply(&mut self, controller: &dyn Controller, names: &Names, treatment: Treatment, given: Given) -> Result<()> {
        let Given { name, text, span } = given;
        match treatment {
            Treatment::Honoured => {
                let origin = Origin::new(controller, &self.current, span.as_ref());
                let outcome = self.settings.set(names.name, &text, &origin);
                outcome.map_err(|wanted| {
                    let error = Error::new(format!("`{name}` must be {wanted}")).at(&span);
                    if text.contains('#') { error.with_hint("after a value, only `;` starts a comment") } else { error }
                })?;
                if let Some(doubt) = origin.doubt.get() {
                    self.warnings.push(Diagnostic::warning(format!("`{name}` {doubt}")).at(&span));
                }
            }
            Treatment::Display { harmless } if !is_harmless(&text, harmless) => {
                let message = format!("the setting `{name}` is ignored; it changes only what is shown or logged");
                self.warnings.push(Diagnostic::warning(message));
            }
            Treatment::Unsupported { harmless } if !is_harmless(&text, harmless) => {
                // The line is not quoted, since some of these settings are passwords.
                let place = span.map(|span| format!(" ({}:{})", span.path().display(), span.line()));
                self.refuse(name, format!("the setting `{name}`{} is not supported", place.unwrap_or_default()));
            }
            _ => {}
        }
        Ok(())
    }

    fn refuse(&mut self, name: &str, message: String) {
        if !self.unsupported.iter().any(|known| known.name == name) {
            self.unsupported
                .push(Unsupported { name: name.into(), error: Error::new(message).with_hint(waiver(name)) });
        }
    }
}

impl Settings {
    fn fill_search_paths(&mut self, controller: &dyn Controller) {
        self.home = controller.expand_home(&self.home.to_string_lossy());
        if self.roles_path.is_empty() {
            let system = ["/usr/share/ansible/roles", "/etc/ansible/roles"].map(PathBuf::from);
            self.roles_path = [self.home.join("roles")].into_iter().chain(system).collect();
        }
        for (paths, folder) in [
            (&mut self.collections_path, "collections"),
            (&mut self.library, "plugins/modules"),
            (&mut self.callback_plugins, "plugins/callback"),
            (&mut self.vars_plugins, "plugins/vars"),
            (&mut self.connection_plugins, "plugins/connection"),
            (&mut self.become_plugins, "plugins/become"),
            (&mut self.strategy_plugins, "plugins/strategy"),
            (&mut self.action_plugins, "plugins/action"),
            (&mut self.filter_plugins, "plugins/filter"),
            (&mut self.test_plugins, "plugins/test"),
            (&mut self.lookup_plugins, "plugins/lookup"),
            (&mut self.inventory_plugin_path, "plugins/inventory"),
            (&mut self.module_utils, "plugins/module_utils"),
        ] {
            if paths.is_empty() {
                *paths = vec![self.home.join(folder), Path::new("/usr/share/ansible").join(folder)];
            }
        }
    }
}

/// The hint for a setting or a plugin that stops a run.
pub fn waiver(name: &str) -> String {
    format!("it could change what a run does; to run without it, pass `--waive {name}`")
}

fn is_harmless(text: &str, harmless: &str) -> bool {
    match parse::boolean(harmless) {
        Some(value) if !matches!(harmless, "0" | "1") => parse::boolean(text).unwrap_or(false) == value,
        _ => parse::list(text).all(|item| item == harmless || harmless.split(' ').any(|word| word == item)),
    }
}

fn find_file(controller: &dyn Controller, current: &Path, warnings: &mut Vec<Diagnostic>) -> Option<PathBuf> {
    let named = controller.env("ANSIBLE_CONFIG").map(|path| absolute(controller, current, &path));
    let named = named.map(|path| if controller.is_dir(&path) { path.join("ansible.cfg") } else { path });
    if let Some(path) = named.filter(|path| controller.exists(path)) {
        return Some(path);
    }
    let local = current.join("ansible.cfg");
    if controller.exists(&local) {
        // Anyone could have put the file there, and it can name programs to run.
        if !controller.metadata(current).is_ok_and(|folder| folder.permissions().mode() & 0o002 != 0) {
            return Some(local);
        }
        let warning = format!("{} is ignored, because anyone can write to its folder", local.display());
        warnings.push(Diagnostic::warning(warning).with_hint("to use it all the same, name it in ANSIBLE_CONFIG"));
    }
    [controller.expand_home("~/.ansible.cfg"), "/etc/ansible/ansible.cfg".into()]
        .into_iter()
        .find(|path| controller.exists(path))
}

fn read_file(controller: &dyn Controller, path: &Path) -> Result<(File, Arc<Source>)> {
    let bytes = controller.read(path).map_err(|error| Error::io("cannot read", path.display(), &error))?;
    let source = Source::from_bytes(path, bytes, false)?;
    match File::parse(source.text()) {
        Ok(file) => Ok((file, source)),
        Err((line, fault)) => Err(Error::syntax(fault.to_string()).at(&line_span(&source, line))),
    }
}

fn line_span(source: &Arc<Source>, number: usize) -> Span {
    let start = source.text().split_inclusive('\n').take(number - 1).map(str::len).sum();
    source.span(start..start + source.text()[start..].lines().next().map_or(0, str::len))
}

impl Settings {
    /// Parses a YAML or JSON file of the project's own, treating a repeated key as `duplicate_dict_key` says.
    pub fn parse_yaml(&self, engine: &Engine, source: &Arc<Source>) -> Result<Node> {
        let mut repeated_keys = Vec::new();
        let node = yaml::parse(source, Trust::Trusted, &mut repeated_keys)?;
        for repeated in repeated_keys {
            match self.duplicate_dict_key {
                Strictness::Warn => engine.warn(repeated),
                Strictness::Error => return Err(repeated.with_severity(Severity::Error).with_kind(ErrorKind::Syntax)),
                Strictness::Ignore => {}
            }
        }
        Ok(node)
    }

    /// A setting by Ansible's name for it, as the `config` lookup returns it. `None` unless it is honoured.
    pub fn lookup(&self, name: &str) -> Option<Value> {
        match name {
            "CONFIG_FILE" => Some(parse::Setting::to_value(&self.config_file)),
            "DEFAULT_FORKS" => Some(Value::Int(self.forks.unwrap_or(5) as i128)),
            "BECOME_PASS" | "VAULT_ENCRYPT_SALT" => None,
            _ => self.honoured(name),
        }
    }
}

impl HashBehaviour {
    /// Lays `over` on top of `base`.
    pub fn combine(self, base: &mut Map, over: &Map) {
        if base.is_empty() {
            *base = over.clone();
            return;
        }
        for (key, value) in over {
            let entries = base.make_mut();
            let Some((_, known, slot)) = indexmap::map::MutableKeys::get_full_mut2(entries, key) else {
                entries.insert(key.clone(), value.clone());
                continue;
            };
            // A key knows where it was written, which must be where its value was.
            known.clone_from(key);
            match (self, slot, value) {
                (Self::Merge, Value::Map(under), Value::Map(over)) => self.combine(under, over),
                (_, slot, _) => *slot = value.clone(),
            }
        }
    }
}
