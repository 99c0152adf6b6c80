//! Answers a module's requests for the controller's files and templates.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use playbox_template::{Engine, Options, Scope};
use playbox_value::{Args, Error, ErrorKind, Map, Result, Value};
use serde_json::{Map as JsonMap, Value as Json};

use super::python::Bridged;
use super::way;
use crate::variables::Variables;

pub struct TaskFiles<'a> {
    pub bridged: Option<&'a Bridged>,
    pub variables: &'a Variables,
    pub scope: Scope<'a>,
}

impl TaskFiles<'_> {
    fn template(&self, name: &str, given: &JsonMap<String, Json>) -> Result<(PathBuf, Vec<u8>)> {
        let path = self.scope.find_file("templates", name)?;
        let mut options = Options::default();
        for (name, value) in given.iter().filter(|(name, _)| Options::NAMES.contains(&name.as_str())) {
            options.set(name, &value.into())?;
        }
        let extra = Map::from([("template_path", Value::from(name)), ("template_destpath", given.get("dest").into())]);
        let text = self.scope.render_file_text(&path, &options, &extra)?;
        // Ansible takes a false one for none.
        let is_other = |encoding: &&Json| !["utf-8", "", "False"].iter().any(|usual| *encoding == usual);
        let content = match given.get("output_encoding").filter(is_other) {
            Some(encoding) => match self.scope.call_method(&text.into(), "encode", &Args::new([encoding.into()]))? {
                Value::Bytes(bytes) => bytes.to_vec(),
                _ => return Err(Error::new(format!("cannot encode the template as {encoding}"))),
            },
            None => playbox_spelling::into_bytes(text),
        };
        Ok((path, content))
    }
}

impl playbox_sandbox::SourceFinder for TaskFiles<'_> {
    fn find(&self, name: &str) -> Result<PathBuf> {
        self.scope.find_file("files", name)
    }

    fn render(&self, name: &str, options: &JsonMap<String, Json>) -> Result<(PathBuf, Vec<u8>)> {
        if let Some(bridged) = self.bridged {
            return Ok((name.into(), bridged.code.content.clone()));
        }
        let rendered = self.template(name, options);
        self.variables.run.heed_lookups();
        rendered
    }

    fn way(&self) -> Result<playbox_sandbox::Way> {
        way::to_host(self.variables)
    }
}

pub struct Project(pub Arc<Engine>);

impl playbox_sandbox::Project for Project {
    fn admit(&self, path: &Path) -> Result<()> {
        match self.0.controller.metadata(path) {
            Err(error) if playbox_value::Denial::is(&error) => Err(Error::new(error.to_string())),
            _ => Ok(()),
        }
    }

    fn decrypt(&self, path: &Path, vault: &[u8]) -> Result<Vec<u8>> {
        self.0.decrypt(&String::from_utf8_lossy(vault)).map_err(|error| match error.kind {
            // Playbooks look for this ending.
            ErrorKind::NoPassword => Error::new(format!(
                "{error}. A vault password or secret must be specified to decrypt {}",
                path.display()
            )),
            _ => error.context(path.display()),
        })
    }
}
