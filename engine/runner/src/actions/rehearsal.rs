//! Has the engine's actions read their arguments ahead of a run, and stop before they change anything.

use std::sync::Arc;

use playbox_project::playbook::Task;
use playbox_value::{Error, Map, Result};

use super::{facts, include_vars, inventory, messages};
use crate::action::Action;
use crate::arguments;
use crate::attempt::Attempt;
use crate::host::Host;
use crate::run::Run;
use crate::variables::Variables;

impl Action {
    /// Finds what is wrong beyond its manifest's rules. An argument that is not known yet is undefined.
    /// `run` must be one that runs nothing, since `set_stats` records in it.
    pub fn rehearse(self, run: &Arc<Run>, task: &Arc<Task>, arguments: &Map) -> Result<()> {
        in_check_mode(&Variables::of_host(run, &run.engine.on_trial(), None), task, arguments, |attempt| match self {
            Self::AddHost => inventory::host_name(attempt).and_then(|_| inventory::host_groups(attempt)).map(drop),
            Self::Debug => messages::shown_expression(attempt).map(drop),
            Self::GroupBy => inventory::parents(attempt).map(drop),
            Self::IncludeVars => include_vars::read_file(attempt).map(drop),
            Self::SetFact => facts::set_fact(attempt).map(drop),
            Self::SetStats => facts::set_stats(attempt).map(drop),
            _ => Ok(()),
        })
    }
}

/// What an `include_vars` would set, with the files as they are now.
pub fn included_variables(variables: &Variables, task: &Arc<Task>) -> Result<Map> {
    let arguments = arguments::render(&variables.scope(), task, &task.action.name)?;
    let result = in_check_mode(variables, task, &arguments, |attempt| Action::IncludeVars.perform(attempt))?;
    result
        .error
        .map_or_else(|| Ok(result.assignments.into_iter().flat_map(|assignment| assignment.values).collect()), Err)
}

/// Why a `validate_argument_spec` would fail. `None` also where a variable is not known yet.
pub fn role_arguments_fault(variables: &Variables, task: &Arc<Task>) -> Option<Error> {
    let arguments = arguments::render(&variables.scope(), task, &task.action.name).ok()?;
    in_check_mode(variables, task, &arguments, |attempt| Action::ValidateArgumentSpec.perform(attempt)).ok()?.error
}

fn in_check_mode<T>(variables: &Variables, task: &Arc<Task>, arguments: &Map, work: impl FnOnce(&Attempt) -> T) -> T {
    let (run, name) = (&variables.run, task.action.name.as_str());
    let host = &variables.host.clone().unwrap_or_else(|| Arc::new(Host::new("localhost".into(), None)));
    work(&Attempt { run, task, name, host, variables, arguments, check: true, diff: false, cancel: &run.cancel })
}
