//! A module that was written for Ansible, as it was found.

use std::path::PathBuf;

pub struct Module {
    /// In full, unless it is the project's own.
    pub name: String,
    pub path: PathBuf,
    /// Why it cannot run, whatever is allowed.
    pub(crate) obstacle: Option<String>,
}
