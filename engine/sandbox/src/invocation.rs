//! What the runner gives the sandbox to run one task, and the callbacks that it answers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use playbox_transport::{Cancel, Machine};
use playbox_value::Result;
use serde_json::{Map, Value};

/// One run of a module: a task on a host, or one item of its loop.
pub struct Invocation<'a> {
    /// As the task gave them, templated. Free-form text goes under the manifest's `free_form` name.
    pub arguments: Map<String, Value>,
    pub host: &'a str,
    /// The host that `delegate_to` names.
    pub delegate: Option<&'a str>,
    pub check: bool,
    pub diff: bool,
    pub verbosity: u8,
    /// The task's `environment`.
    pub environment: Vec<(String, String)>,
    pub machine: Machine,
    /// The controller as a local machine without `become`, working in the playbook's folder.
    pub controller: Machine,
    /// Called only on this thread, before the module starts.
    pub sources: &'a dyn SourceFinder,
    pub project: Arc<dyn Project>,
    pub observer: Option<Arc<dyn Observer>>,
    pub cancel: Cancel,
}

/// Finds what a task's `source` parameters name.
pub trait SourceFinder {
    /// Finds a file or folder on the task's search path for `files/`.
    fn find(&self, name: &str) -> Result<PathBuf>;

    /// Finds a template on the search path for `templates/`, and renders it. `options` holds the
    /// task's arguments, such as `trim_blocks`, `newline_sequence`, `output_encoding` and `dest`.
    fn render(&self, name: &str, options: &Map<String, Value>) -> Result<(PathBuf, Vec<u8>)>;

    /// Finds the way to the task's own host, for a module that uses `relay`.
    fn way(&self) -> Result<Way>;
}

/// What `relay` needs beyond the task's machine, which is the delegate's if there is one.
#[derive(Clone)]
pub struct Way {
    /// The task's own host, with the task's `become` and without.
    pub host: Machine,
    pub login: Machine,
    /// The folders in which a relative path of the controller is looked for.
    pub search_path: Vec<String>,
    /// The value of `ansible_rsync_path`.
    pub rsync: Option<String>,
}

/// The run's say over controller files that go to a machine.
pub trait Project: Send + Sync {
    /// Asked for each source, and for whatever a link inside one leads to, before it is read.
    fn admit(&self, path: &Path) -> Result<()>;

    /// Opens a file that begins with `$ANSIBLE_VAULT;`.
    fn decrypt(&self, path: &Path, vault: &[u8]) -> Result<Vec<u8>>;
}

/// Hears from a task while it runs.
pub trait Observer: Send + Sync {
    /// The module says what it is waiting for.
    fn progress(&self, _status: &str) {}

    /// Whether the task has `no_log`.
    fn is_silent(&self) -> bool {
        false
    }

    /// Whether to send `output`, which costs a message from the machine for each piece.
    fn wants_output(&self) -> bool {
        false
    }

    /// A program printed a whole line, so no secret is cut in two.
    fn output(&self, _line: &str, _is_error: bool) {}

    /// A file has been on its way for a while. The size of a download is not known.
    fn transfer(&self, _done: u64, _size: Option<u64>) {}
}
