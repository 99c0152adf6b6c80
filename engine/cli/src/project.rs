//! What most subcommands start from: the configuration, the vault passwords, the variables and the inventory.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use playbox_project::config::{Configuration, Settings};
use playbox_project::inventory::Inventory;
use playbox_python::{Bridge, Permission};
use playbox_template::controller::{Controller, Unrestricted};
use playbox_template::{Engine, WarningSink};
use playbox_value::{Diagnostic, Error, Map, Span};

use crate::components::Extensions;
use crate::components::lockfile::LockFile;
use crate::failure::{BAD_OPTIONS, Failure, Result};
use crate::flags::ProjectFlags;
use crate::output::{console, masking};
use crate::{extra_vars, secrets};

pub fn current_folder() -> playbox_value::Result<PathBuf> {
    std::env::current_dir().map_err(|error| Error::io("cannot find", "the current folder", &error))
}

/// `path:line`, from the current folder if the file is in it.
pub fn place(span: &Span) -> String {
    static CURRENT: LazyLock<PathBuf> = LazyLock::new(|| current_folder().unwrap_or_default());
    format!("{}:{}", span.path().strip_prefix(&*CURRENT).unwrap_or(span.path()).display(), span.line())
}

/// The first step: the settings can still be changed, and nothing has been asked or run.
pub struct Setup {
    pub controller: Arc<dyn Controller>,
    pub configuration: Configuration,
    /// Where the warnings of loading and rendering go.
    pub on_warning: WarningSink,
    /// Where the playbooks are, whose plugins the inventory may need before any is loaded.
    pub playbook_folders: Vec<PathBuf>,
}

impl Setup {
    pub fn new() -> Result<Self> {
        let controller = Unrestricted { fetcher: Some(crate::fetch::fetcher()) };
        let controller = playbox_policy::checked(controller, |refusal| console().report(&Diagnostic::warning(refusal)));
        let configuration = Configuration::load(&*controller, &current_folder()?).map_err(Failure::options)?;
        console().configure(&*controller, &configuration.settings);
        configuration.warnings.iter().for_each(|warning| console().report(warning));
        let on_warning: WarningSink = Arc::new(|warning| console().report(&warning));
        Ok(Self { controller, configuration, on_warning, playbook_folders: Vec::new() })
    }

    /// Stops at the settings and plugins that are neither supported nor waived, also those in `folders`.
    pub fn refuse_unsupported<'a>(
        &mut self,
        folders: impl IntoIterator<Item = &'a Path>,
        waived: &[String],
    ) -> Result<()> {
        let settings = &self.configuration.settings;
        let mut libraries = [&settings.library[..], &settings.action_plugins].concat();
        for folder in folders {
            self.configuration.check_plugins_in(&*self.controller, folder);
            libraries.extend(["library", "action_plugins"].map(|name| folder.join(name)));
        }
        let is_built_in = |name: &str| {
            playbox_runner::Action::named(name).is_some()
                || playbox_embedded::BUILTINS.iter().any(|builtin| builtin.names.contains(&name))
        };
        for library in libraries {
            self.configuration.check_library(&*self.controller, &library, is_built_in);
        }
        // Signatures matter only to `playbox install`, which checks that setting itself.
        let matters = |name: &String| !waived.contains(name) && !name.to_lowercase().ends_with("gpg_keyring");
        let refused = self.configuration.unsupported.iter().filter(|unsupported| matters(&unsupported.name));
        let diagnostics: Vec<_> = refused.map(|unsupported| unsupported.error.clone()).collect();
        if diagnostics.is_empty() { Ok(()) } else { Err(Failure { diagnostics, code: BAD_OPTIONS }) }
    }

    fn bridge(
        &self,
        settings: &Arc<Settings>,
        playbook_dir: Option<&PathBuf>,
        everything: bool,
    ) -> Result<Arc<Bridge>> {
        let (current, folders) = (current_folder()?, self.playbook_folders.iter().chain(playbook_dir));
        // A lock that cannot be used grants nothing. The loader says why.
        let locks =
            folders.clone().chain([&current]).flat_map(|folder| LockFile::open(self.controller.clone(), folder));
        let granted = locks.flat_map(|file| file.lock.python).collect();
        let permission = Permission { everything, granted, policy: Some(playbox_policy::admit_python) };
        let bridge = Bridge::new(self.controller.clone(), settings.python_folders(), permission);
        folders.for_each(|folder| bridge.visit(folder));
        Ok(bridge)
    }

    pub fn open(&mut self, flags: &ProjectFlags) -> Result<Project> {
        flags.apply(&mut self.configuration.settings);
        let playbook_dir = self.configuration.settings.playbook_dir.as_ref().map(std::path::absolute);
        let playbook_dir =
            playbook_dir.transpose().map_err(|error| Error::io("cannot find", "--playbook-dir", &error))?;
        self.refuse_unsupported(playbook_dir.as_deref(), &flags.waive)?;
        let settings = Arc::new(self.configuration.settings.clone());

        let mut engine = Engine::new(self.controller.clone(), playbox_project::library(settings.clone()));
        let keyring = secrets::keyring(&*self.controller, &settings, &flags.vault)?;
        engine.secrets = Some(Arc::new(secrets::Vaults(keyring)));
        engine.on_warning = Some(self.on_warning.clone());
        engine.on_secret = Some(Arc::new(crate::output::hide));
        engine.allow_broken_conditionals = settings.allow_broken_conditionals;
        engine.ansible_managed = settings.ansible_managed.as_str().into();
        engine.foreign = Some(self.bridge(&settings, playbook_dir.as_ref(), flags.allow_python)?);
        let extensions = Arc::new(Extensions::default());
        engine.plugins = Some(extensions.clone());
        let engine = Arc::new(engine);

        let extra_vars = extra_vars::read(&engine, &settings, &current_folder()?, &flags.extra_vars)?;
        let mut inventory = Inventory::load(engine.clone(), settings.clone(), &extra_vars)?;
        if inventory.sources().is_empty() && settings.inventory_unparsed_is_failed {
            return Err(Error::new("no inventory was given, and `unparsed_is_failed` is set").into());
        } else if inventory.sources().is_empty() && settings.inventory_unparsed_warning {
            engine.warn(Diagnostic::warning("No inventory was parsed, only implicit localhost is available"));
        }
        masking::note_hosts(inventory.hosts().map(|host| host.name.as_str()).chain(["localhost"]));
        if let Some(limit) = &flags.limit {
            inventory.set_limit(limit)?;
        }
        if let Some(folder) = &playbook_dir {
            inventory.set_playbook_dir(folder);
        }
        Ok(Project { settings, engine, extensions, extra_vars, inventory })
    }
}

#[derive(Clone)]
pub struct Project {
    pub settings: Arc<Settings>,
    pub engine: Arc<Engine>,
    pub extensions: Arc<Extensions>,
    pub extra_vars: Map,
    pub inventory: Inventory,
}

impl Project {
    /// A limit that leaves no host at all is a slip, unless the inventory is empty anyway.
    pub fn check_limit(&self, pattern: &str, flags: &ProjectFlags) -> Result<()> {
        if self.inventory.hosts().len() == 0 {
            if self.settings.localhost_warning && pattern != "localhost" {
                let message =
                    "the inventory has no hosts; only the implicit localhost is there, and `all` leaves it out";
                self.engine.warn(Diagnostic::warning(message));
            }
        } else if flags.limit.is_some() && self.inventory.select(pattern)?.is_empty() {
            return Err(Error::new("the host pattern and --limit together leave no host to run on").into());
        }
        Ok(())
    }
}
