//! Files of variables: a play's `vars_files`, and what `include_vars` reads.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use playbox_project::playbook::Setting;
use playbox_value::{Error, Map, Result, Value};

use super::{PlayVariables, Variables};
use crate::keyword::one_or_many;
use crate::run::Run;

/// Parsed files, each with the content that it had, since a play may rewrite one.
#[derive(Default)]
pub struct VarsFiles(Mutex<HashMap<PathBuf, (Vec<u8>, Map)>>);

impl VarsFiles {
    /// Whether a file that has been read was a vault.
    pub fn is_secret(&self, path: &Path) -> bool {
        self.0.lock().get(path).is_some_and(|(content, _)| playbox_value::vault::is_encrypted(content))
    }

    pub fn read(&self, run: &Run, path: &Path) -> Result<Map> {
        let content =
            run.engine.controller.read(path).map_err(|error| Error::io("cannot read", path.display(), &error))?;
        // Held while parsing, so that the hosts of a batch don't all parse the same file.
        let mut known = self.0.lock();
        if let Some((_, variables)) = known.get(path).filter(|(known, _)| *known == content) {
            return Ok(variables.clone());
        }
        let document = run.settings.parse_yaml(&run.engine, &run.engine.read_source(path)?)?;
        let variables = match document.to_value() {
            Value::None => Map::new(),
            Value::Map(variables) => variables,
            _ => return Err(document.error(format!("{} must hold a mapping of variables", path.display()))),
        };
        known.insert(path.to_owned(), (content, variables.clone()));
        Ok(variables)
    }
}

/// The first of the alternatives that exists.
pub(super) fn first_found(run: &Run, folder: &Path, names: &Value) -> Result<Option<Map>> {
    let controller = &run.engine.controller;
    let places = |name: &Value| {
        let name = controller.expand_home(&name.to_str());
        [folder.join("vars").join(&name), folder.join(name)]
    };
    let found = one_or_many(names).iter().flat_map(places).find(|path| controller.is_file(path));
    found.map(|path| run.vars_files.read(run, &path)).transpose()
}

impl PlayVariables {
    /// Loads the `vars_files` up to the first that has a templated name or does not exist yet.
    pub fn load_files(&mut self, run: &Run) -> Result<()> {
        let play = self.play.clone();
        for entry in play.vars_files.iter().take_while(|entry| !entry.value.needs_rendering()) {
            let found = first_found(run, &play.directory, &entry.value).map_err(|error| error.at(&entry.span))?;
            let Some(variables) = found else { break };
            run.settings.hash_behaviour.combine(&mut self.vars, &variables);
            self.files_loaded += 1;
        }
        Ok(())
    }
}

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
            Ok(names) => (first_found(&self.run, folder, &names)?, format!("{names} was not found")),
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
