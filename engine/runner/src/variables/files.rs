//! The `vars_files` that depend on the host.

use std::path::Path;

use playbox_project::playbook::Setting;
use playbox_value::{Map, Result};

use super::Variables;

impl Variables {
    /// Loads the rest of the `vars_files`. Each name may use the variables of the files before it.
    pub fn load_files(&mut self) -> Result<()> {
        if let Some(Err(error)) = &self.inventory {
            return Err(error.clone());
        }
        let Some(play) = self.play.as_ref().filter(|play| play.files_loaded < play.play.vars_files.len()) else {
            return Ok(());
        };
        let mut naming = Self { files: Vec::new(), is_naming_files: true, ..self.clone() };
        for entry in &play.play.vars_files[play.files_loaded..] {
            let loaded = naming.load_file(&play.play.directory, entry).map_err(|error| error.at(&entry.span))?;
            naming.files.extend(loaded);
        }
        self.files = naming.files;
        Ok(())
    }

    /// Ansible passes over a file that it cannot find or name, since facts or tasks may yet supply it.
    fn load_file(&self, folder: &Path, entry: &Setting) -> Result<Option<Map>> {
        let (found, problem) = match self.scope().render(&entry.value) {
            Ok(names) => (
                self.run.vars_files.first_found(&self.run.settings, &self.engine, folder, &names)?,
                format!("{names} was not found"),
            ),
            Err(error) if error.is_undefined() => (None, error.to_string()),
            Err(error) => return Err(error),
        };
        let is_gathering = self.task.as_ref().is_some_and(|task| task.action.name == "gather_facts");
        if found.is_none() && self.host.is_some() && !is_gathering {
            self.run.warn(&format!("{}: skipping this entry of `vars_files`: {problem}", entry.span));
        }
        Ok(found)
    }
}
