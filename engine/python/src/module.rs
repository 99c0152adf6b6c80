//! A module that was written for Ansible, as it was found.

use std::path::PathBuf;

use crate::Plugin;

pub struct Module {
    /// In full, unless it is the project's own.
    pub name: String,
    /// That of its action plugin, if there is nothing else.
    pub path: PathBuf,
    /// What a task runs first, on the controller.
    pub action: Option<Plugin>,
    pub is_only_action: bool,
    /// Why it cannot run, whatever is allowed.
    pub(crate) obstacle: Option<String>,
}
