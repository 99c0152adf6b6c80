//! Files of variables: a play's `vars_files`, and what `include_vars` reads.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use playbox_project::config::Settings;
use playbox_template::Engine;
use playbox_value::{Error, Map, Result, Value};

use crate::keyword::one_or_many;

/// Parsed files, each with the content that it had, since a play may rewrite one.
#[derive(Default)]
pub struct VarsFiles(Mutex<HashMap<PathBuf, (Vec<u8>, Map)>>);

impl VarsFiles {
    /// Whether a file that has been read was a vault.
    pub fn is_secret(&self, path: &Path) -> bool {
        self.0.lock().get(path).is_some_and(|(content, _)| playbox_value::vault::is_encrypted(content))
    }

    pub fn read(&self, settings: &Settings, engine: &Engine, path: &Path) -> Result<Map> {
        let content = engine.controller.read(path).map_err(|error| Error::io("cannot read", path.display(), &error))?;
        // Held while parsing, so that the hosts of a batch don't all parse the same file.
        let mut known = self.0.lock();
        if let Some((_, variables)) = known.get(path).filter(|(known, _)| *known == content) {
            return Ok(variables.clone());
        }
        let document = settings.parse_yaml(engine, &engine.read_source(path)?)?;
        let variables = match document.to_value() {
            Value::None => Map::new(),
            Value::Map(variables) => variables,
            _ => return Err(document.error(format!("{} must hold a mapping of variables", path.display()))),
        };
        known.insert(path.to_owned(), (content, variables.clone()));
        Ok(variables)
    }

    /// The first of the alternatives that exists.
    pub fn first_found(
        &self,
        settings: &Settings,
        engine: &Engine,
        folder: &Path,
        names: &Value,
    ) -> Result<Option<Map>> {
        let controller = &engine.controller;
        let places = |name: &Value| {
            let name = controller.expand_home(&name.to_str());
            [folder.join("vars").join(&name), folder.join(name)]
        };
        let found = one_or_many(names).iter().flat_map(places).find(|path| controller.is_file(path));
        found.map(|path| self.read(settings, engine, &path)).transpose()
    }
}
