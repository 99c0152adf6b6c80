//! Why a command stopped, and Ansible's exit codes.

use playbox_context::Secrets;
use playbox_project::playbook::LoadError;
use playbox_value::{Diagnostic, ErrorKind};

use exit::{BAD_INPUT, BAD_OPTIONS, ERROR};

/// The exit codes of `ansible-playbook` that are not a run's own.
pub mod exit {
    pub const ERROR: u8 = 1;
    /// A playbook, an inventory or a file of variables is malformed.
    pub const BAD_INPUT: u8 = 4;
    pub const BAD_OPTIONS: u8 = 5;
    pub const INTERRUPTED: u8 = 99;
}

pub type Result<T> = std::result::Result<T, Failure>;

/// Each fault that was found, and the status to exit with.
#[derive(Debug)]
pub struct Failure {
    pub diagnostics: Vec<Diagnostic>,
    pub code: u8,
}

impl Failure {
    pub fn options(diagnostic: Diagnostic) -> Self {
        Self { diagnostics: vec![diagnostic], code: BAD_OPTIONS }
    }

    pub(crate) fn masked(self, secrets: &Secrets) -> Self {
        Self { diagnostics: self.diagnostics.iter().map(|fault| secrets.mask_diagnostic(fault)).collect(), ..self }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.diagnostics.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Failure {}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        let code = if diagnostic.kind == ErrorKind::Syntax { BAD_INPUT } else { ERROR };
        Self { diagnostics: vec![diagnostic], code }
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        Self { diagnostics: error.faults, code: error.exit_code }
    }
}
