//! One execution of an action or a module.

use std::sync::Arc;

use playbox_project::playbook::Task;
use playbox_sandbox::ArgumentError;
use playbox_transport::Cancel;
use playbox_value::{Error, Map};

use crate::events::TaskRef;
use crate::host::Host;
use crate::run::Run;
use crate::variables::Variables;

pub struct Attempt<'a> {
    pub run: &'a Arc<Run>,
    pub task: &'a Arc<Task>,
    pub name: &'a str,
    pub host: &'a Arc<Host>,
    pub variables: &'a Variables,
    pub arguments: &'a Map,
    pub check: bool,
    pub diff: bool,
    /// Ends at the task's `timeout`.
    pub cancel: &'a Cancel,
}

impl Attempt<'_> {
    /// Points at the argument that the checker found wrong.
    pub fn argument_fault(&self, fault: ArgumentError) -> Error {
        let mut error = Error::new(fault.message).at(fault.parameter.map(|name| self.task.action.span_of(&name)));
        error.hint = fault.hint;
        error
    }

    pub fn reference(&self) -> TaskRef<'_> {
        TaskRef { definition: self.task, name: self.name }
    }
}
