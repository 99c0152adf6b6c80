//! What callbacks know of a run beside its events.

use std::path::Path;
use std::sync::Arc;

use playbox_project::config::Settings;
use playbox_sandbox::Sandbox;
use playbox_template::Engine;
use playbox_value::Map;

/// What Ansible calls the playbook of an ad hoc task.
const AD_HOC: &str = "__adhoc_playbook__";

#[derive(Clone)]
pub struct Invocation {
    pub settings: Arc<Settings>,
    pub engine: Arc<Engine>,
    pub sandbox: Sandbox,
    pub check: bool,
    /// As the user named them. An ad hoc task has none.
    pub playbooks: Vec<String>,
    /// The command line, by the keys of Ansible's `context.CLIARGS`.
    pub arguments: Map,
}

impl Invocation {
    pub fn is_ad_hoc(&self) -> bool {
        self.playbooks.is_empty()
    }

    pub(crate) fn name_of_playbook(&self, path: &Path) -> String {
        let is_it = |name: &&String| std::path::absolute(name).is_ok_and(|named| named == path);
        let otherwise = || if self.is_ad_hoc() { AD_HOC.into() } else { path.to_string_lossy().into() };
        self.playbooks.iter().find(is_it).cloned().unwrap_or_else(otherwise)
    }
}
