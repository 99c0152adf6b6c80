//! Makes a module that was written for Ansible into one that the sandbox runs.

use playbox_sandbox::python::{Library, Message, Program};
use playbox_value::Result;
use serde_json::{Value as Json, json};

use super::bundle::Files;
use super::{Bridge, Module};

/// `arguments` are as `AnsibleModule` reads them. `interpreter` is the host's, for a module that starts `sys.executable`.
pub fn request_to_run(arguments: String, interpreter: Option<String>) -> Message {
    Message::of(json!({"entry": "playbox.module:run", "interpreter": interpreter}))
        .with(playbox_spelling::into_bytes(arguments))
}

impl Bridge {
    pub fn sandboxed(&self, module: &Module) -> Result<playbox_sandbox::Module> {
        if let Some(known) = self.bundles.lock().sandboxed.get(&module.name) {
            return Ok(known.clone());
        }
        let (code, common) = (self.code(module)?, self.common_files(&module.name)?);
        let own: Files = code.files.clone().into_iter().filter(|(name, _)| !common.contains_key(name)).collect();
        let stages = vec![
            json!({"entry": "playbox.module:prepare", "path": self.search_path(), "files": listed(&common)}),
            json!({"entry": "playbox.module:load", "main": code.main, "files": listed(&own)}),
        ];
        let (program, origin) = (Program { library: self.library(), stages }, module.path.display().to_string());
        let digest = self.module_digest(&code.files);
        let sandboxed =
            playbox_sandbox::Module::python(&module.name, digest, origin, program, self.needs_of(&module.name));
        self.bundles.lock().sandboxed.insert(module.name.clone(), sandboxed.clone());
        Ok(sandboxed)
    }
}

fn listed(files: &Files) -> Json {
    let entries = files.iter().map(|(name, file)| match &file.path {
        Some(path) => (name, json!({"path": Library::guest_path(path)})),
        None => (name, json!({"source": file.source})),
    });
    entries.collect()
}
