//! Why a command stopped, and Ansible's exit codes.

use playbox_project::playbook::LoadError;
use playbox_value::{Diagnostic, ErrorKind};

pub const ERROR: u8 = 1;
/// A playbook, an inventory or a file of variables is malformed.
pub const BAD_INPUT: u8 = 4;
pub const BAD_OPTIONS: u8 = 5;
pub const INTERRUPTED: u8 = 99;

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub struct Failure {
    pub diagnostics: Vec<Diagnostic>,
    pub code: u8,
}

impl Failure {
    pub fn options(diagnostic: Diagnostic) -> Self {
        Self { diagnostics: vec![diagnostic], code: BAD_OPTIONS }
    }
}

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
