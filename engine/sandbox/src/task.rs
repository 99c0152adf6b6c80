//! What a task brings to the sandbox.

use std::sync::Arc;

use playbox_transport::protocol::SessionSettings;
use playbox_transport::{Cancel, Edit, Machine};
use playbox_value::expand;
use serde_json::{Map, Value};

use crate::{Invocation, Observer, Project, Sandbox, SourceFinder, Stop, Way};

/// What stays the same for a task's module and any that it runs in turn.
#[derive(Clone)]
pub(crate) struct Task {
    pub sandbox: Sandbox,
    pub host: String,
    pub delegate: Option<String>,
    pub check: bool,
    pub diff: bool,
    pub verbosity: u8,
    pub environment: Vec<(String, String)>,
    pub machine: Machine,
    pub controller: Machine,
    /// Only for a module that may use `relay`, or may run one that does.
    pub way: Option<Box<Way>>,
    pub project: Arc<dyn Project>,
    pub observer: Option<Arc<dyn Observer>>,
    pub cancel: Cancel,
    /// How many modules are above this one.
    pub depth: u8,
    /// The try of the module that is running.
    pub edit: Arc<Edit>,
}

impl Task {
    pub fn begin<'a>(sandbox: Sandbox, invocation: Invocation<'a>) -> (Self, Map<String, Value>, &'a dyn SourceFinder) {
        let task = Self {
            sandbox,
            host: invocation.host.to_owned(),
            delegate: invocation.delegate.map(str::to_owned),
            check: invocation.check,
            diff: invocation.diff,
            verbosity: invocation.verbosity,
            environment: invocation.environment,
            machine: invocation.machine,
            controller: invocation.controller,
            way: None,
            project: invocation.project,
            observer: invocation.observer,
            cancel: invocation.cancel,
            depth: 0,
            edit: Arc::new(Edit::new(None, None, Vec::new())),
        };
        (task, invocation.arguments, invocation.sources)
    }

    /// A variable of the task, or else of the machine's login.
    pub fn variable(&self, machine: &Machine, name: &str) -> Result<Option<String>, Stop> {
        let info = machine.info(&self.cancel)?;
        let found = info.environment.iter().chain(&self.environment).rfind(|(known, _)| known == name);
        Ok(found.map(|(_, value)| value.clone()))
    }

    pub fn expand_home(&self, machine: &Machine, path: &str) -> Result<String, Stop> {
        expand::home(path, |user| {
            if user.is_empty() {
                let info = machine.info(&self.cancel)?;
                return Ok(self.variable(machine, "HOME")?.or_else(|| Some(info.home.clone())));
            }
            let session = machine.session(SessionSettings::default(), self.cancel.clone());
            let (mut users, _) = session.accounts(vec![user.to_owned()], Vec::new())?;
            Ok(users.pop().flatten().map(|user| user.home))
        })
    }
}
