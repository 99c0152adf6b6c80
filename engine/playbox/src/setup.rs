//! The first step: the settings can still be changed, and nothing has been asked or run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use playbox_packages::{LockFile, Order, Outside, cache_folder};
use playbox_project::config::{Configuration, Settings, absolute};
use playbox_python::{Bridge, Permission};
use playbox_sandbox::{Catalogue, Limits, Sandbox};
use playbox_template::controller::{Controller, Unrestricted};

use crate::components::is_built_in;
use crate::failure::exit::BAD_OPTIONS;
use crate::failure::{Failure, Result};
use crate::surroundings::{Surroundings, current_folder};

pub struct Setup {
    pub(crate) surroundings: Surroundings,
    pub(crate) outside: Outside,
    pub(crate) configuration: Configuration,
}

impl Setup {
    /// Reads `ansible.cfg` and the `ANSIBLE_*` variables, from where Ansible would.
    pub fn new(surroundings: Surroundings) -> Result<Self> {
        let Surroundings { frontend, oversight, context } = &surroundings;
        let fetcher = Some(playbox_packages::fetcher(oversight.broker()));
        let controller = oversight.controller(Unrestricted { context: context.clone(), fetcher });
        let configuration = Configuration::load(&*controller, &current_folder()?).map_err(Failure::options)?;
        frontend.configure(&*controller, &configuration.settings);
        configuration.warnings.iter().for_each(|warning| context.warn(warning.clone()));
        let outside = Outside { controller, broker: oversight.broker(), context: context.clone() };
        Ok(Self { surroundings, outside, configuration })
    }

    pub fn settings(&mut self) -> &mut Settings {
        &mut self.configuration.settings
    }

    /// Whether the user has given a setting, by its name in `ansible-config`.
    pub fn is_given(&self, setting: &str) -> bool {
        self.configuration.is_given(&*self.outside.controller, setting)
    }

    /// What `ansible.cfg` and the variables say, or with `file`, what they would say if that were `ansible.cfg`.
    pub fn configuration(self, file: Option<PathBuf>) -> Result<Configuration> {
        let Some(file) = file else { return Ok(self.configuration) };
        let current = current_folder()?;
        let file = absolute(&*self.outside.controller, &current, &file.to_string_lossy());
        Configuration::of_file(&*self.outside.controller, &current, Some(file), Vec::new()).map_err(Failure::options)
    }

    /// Finds collections and plugins as a run in `folder` would. It allows nothing to run.
    pub(crate) fn finder(&self, folder: Option<&Path>) -> Result<Arc<Bridge>> {
        let mut folders = self.configuration.settings.python_folders();
        LockFile::open(&self.outside, &current_folder()?)?.add_wheels(&mut folders.wheels);
        let bridge = Bridge::new(self.controller().clone(), folders, Permission::default());
        folder.inspect(|folder| bridge.visit(folder));
        Ok(bridge)
    }

    /// The machine that playbox runs on, under the run's policy.
    pub fn controller(&self) -> &Arc<dyn Controller> {
        &self.outside.controller
    }

    /// Installs roles and collections, as `ansible-galaxy` does.
    pub fn install(&self, order: &Order) -> Result<()> {
        let mut unsupported = self.configuration.unsupported.iter();
        if let Some(signatures) = unsupported.find(|setting| setting.name.to_lowercase().contains("gpg")) {
            return Err(Failure::options(signatures.error.clone()));
        }
        let installed = playbox_packages::install(&self.outside, &self.configuration, order);
        installed.map_err(|error| Failure::from(error).masked(&self.outside.context.secrets))
    }

    /// Stops at the settings that playbox does not support, unless they are `waived`.
    pub fn refuse_unsupported_settings(&mut self, waived: &[String]) -> Result<()> {
        self.refuse_unsupported([], waived)
    }

    /// Stops at the settings and plugins that are neither supported nor waived, also those in `folders`.
    pub(crate) fn refuse_unsupported<'a>(
        &mut self,
        folders: impl IntoIterator<Item = &'a Path>,
        waived: &[String],
    ) -> Result<()> {
        let settings = &self.configuration.settings;
        let mut libraries = [&settings.library[..], &settings.action_plugins].concat();
        for folder in folders {
            self.configuration.check_plugins_in(&*self.outside.controller, folder);
            libraries.extend(["library", "action_plugins"].map(|name| folder.join(name)));
        }
        for library in libraries {
            self.configuration.check_library(&*self.outside.controller, &library, is_built_in);
        }
        // Signatures matter only to `playbox install`, which checks that setting itself.
        let matters = |name: &String| !waived.contains(name) && !name.to_lowercase().ends_with("gpg_keyring");
        let refused = self.configuration.unsupported.iter().filter(|unsupported| matters(&unsupported.name));
        let diagnostics: Vec<_> = refused.map(|unsupported| unsupported.error.clone()).collect();
        if diagnostics.is_empty() { Ok(()) } else { Err(Failure { diagnostics, code: BAD_OPTIONS }) }
    }

    pub(crate) fn sandbox(&self, limits: Limits) -> Sandbox {
        let catalogue = Catalogue::new(playbox_embedded::BUILTINS).with_precompiled(playbox_embedded::precompiled);
        Sandbox::new(catalogue, cache_folder(&*self.outside.controller), limits, self.surroundings.oversight.warden())
    }
}
