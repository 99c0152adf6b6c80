//! What `ansible-galaxy` does apart from installing: listing, starting and building roles and collections.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use playbox_packages::{Installed, Start};
use playbox_project::config::absolute;
use playbox_template::Engine;
use playbox_value::Diagnostic;

use crate::extra_vars;
use crate::failure::Result;
use crate::setup::Setup;
use crate::surroundings::current_folder;

impl Setup {
    /// The roles in `more` and on `roles_path`, by folder, in the order that a run searches them.
    pub fn roles(&self, more: &[PathBuf]) -> Result<Vec<(PathBuf, Vec<Installed>)>> {
        let (controller, mut found) = (&*self.outside.controller, Vec::<(PathBuf, _)>::new());
        for folder in self.existing(more)?.iter().chain(&self.configuration.settings.roles_path) {
            if controller.is_dir(folder) && found.iter().all(|(known, _)| known != folder) {
                found.push((folder.clone(), playbox_packages::installed_roles(controller, folder)?));
            }
        }
        Ok(found)
    }

    /// The collections in `more` and wherever a run finds them, or only the one that is named, by folder.
    pub fn collections(&self, more: &[PathBuf], only: Option<&str>) -> Result<BTreeMap<PathBuf, Vec<Installed>>> {
        let wanted = |name: &str| only.is_none_or(|only| only == name);
        let mut found = BTreeMap::new();
        for folder in self.existing(more)?.into_iter().chain(self.finder(None)?.collection_roots()) {
            let (root, collections) = playbox_packages::installed_collections(&self.outside, folder, &wanted)?;
            found.extend((!collections.is_empty()).then_some((root, collections)));
        }
        Ok(found)
    }

    /// Makes a new role or collection. The variables, each as `--extra-vars` takes it, are for its skeleton.
    pub fn start(&self, mut start: Start, variables: &[String]) -> Result<()> {
        let settings = Arc::new(self.configuration.settings.clone());
        let mut engine = Engine::new(self.controller().clone(), playbox_project::library(settings.clone()));
        engine.context = self.outside.context.clone();
        start.variables = extra_vars::read(&engine, &settings, &current_folder()?, variables)?;
        Ok(start.make(&engine)?)
    }

    /// Writes a collection's archive into the folder `output`, and gives its name and the archive's path.
    pub fn build_collection(&self, source: &Path, output: &Path, force: bool) -> Result<(String, PathBuf)> {
        Ok(playbox_packages::build_collection(&self.outside, source, output, force)?)
    }

    /// The folders that the user named, with a warning for each that is missing.
    fn existing(&self, named: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let (controller, current) = (&*self.outside.controller, current_folder()?);
        let folders = named.iter().map(|folder| absolute(controller, &current, &folder.to_string_lossy()));
        let (found, missing): (Vec<_>, Vec<_>) = folders.partition(|folder| controller.is_dir(folder));
        for folder in missing {
            self.outside.context.warn(Diagnostic::warning(format!("there is no folder {}", folder.display())));
        }
        Ok(found)
    }
}
