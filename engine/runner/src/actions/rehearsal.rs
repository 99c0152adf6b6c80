//! Has the engine's actions read their arguments ahead of a run, and stop before they change anything.

use std::sync::Arc;

use playbox_project::playbook::Task;
use playbox_value::{Error, Map, Result};

use super::{Action, argument_spec, facts, include_vars, inventory, messages, waiting};
use crate::host::Host;
use crate::run::Run;
use crate::task::{self, Attempt};
use crate::variables::Variables;

impl Action {
    /// An argument that is not known yet is undefined, and so is the error once the action comes to it.
    /// `run` must be one that runs nothing, since `set_stats` records in it.
    pub(crate) fn rehearse(self, run: &Arc<Run>, task: &Arc<Task>, arguments: &Map) -> Result<()> {
        in_check_mode(&Variables::of_host(run, None), task, arguments, |attempt| match self {
            Self::AddHost => inventory::read_host(attempt).map(drop),
            Self::Assert => messages::read_assert(attempt).map(drop),
            Self::AsyncStatus => waiting::read_job(attempt).map(drop),
            Self::Debug => messages::read_debug(attempt).map(drop),
            Self::GroupBy => inventory::read_group(attempt).map(drop),
            Self::IncludeVars => include_vars::read_file(attempt).map(drop),
            Self::Pause => waiting::read_pause(attempt).map(drop),
            Self::SetFact => facts::set_fact(attempt).map(drop),
            Self::SetStats => facts::set_stats(attempt).map(drop),
            Self::WaitForConnection => waiting::wait_for_connection(attempt).map(drop),
            Self::Fail | Self::GatherFacts | Self::ValidateArgumentSpec => Ok(()),
        })
    }
}

/// What an `include_vars` would set, with the files as they are now.
pub fn included_variables(variables: &Variables, task: &Arc<Task>) -> Result<Map> {
    let arguments = task::render_arguments(&variables.scope(), task, &task.action.name)?;
    let result = in_check_mode(variables, task, &arguments, include_vars::perform)?;
    result.error.map_or_else(|| Ok(result.lessons.into_iter().flat_map(|lesson| lesson.values).collect()), Err)
}

/// Why a `validate_argument_spec` would fail. `None` also where a variable is not known yet.
pub fn role_arguments_fault(variables: &Variables, task: &Arc<Task>) -> Option<Error> {
    let arguments = task::render_arguments(&variables.scope(), task, &task.action.name).ok()?;
    in_check_mode(variables, task, &arguments, argument_spec::validate).ok()?.error
}

fn in_check_mode<T>(variables: &Variables, task: &Arc<Task>, arguments: &Map, work: impl FnOnce(&Attempt) -> T) -> T {
    let (run, name) = (&variables.run, task.action.name.as_str());
    let host = &variables.host.clone().unwrap_or_else(|| Arc::new(Host::new("localhost".into(), None)));
    work(&Attempt { run, task, name, host, variables, arguments, check: true, diff: false, cancel: &run.cancel })
}
