//! Loads what `include_tasks` and `include_role` name, once for all the hosts that ask for the same.

use std::collections::HashMap;
use std::sync::Arc;

use playbox_project::playbook::{IncludeTarget, Included, LoadError, Step, Task};
use playbox_value::{Diagnostic, ErrorKind, Map, Value};

use super::settle::Dispatch;
use super::{Flow, Members};
use crate::batch::{Batch, Halt, Member, Stage};
use crate::events::Event;
use crate::result::TaskResult;
use crate::run::Run;
use crate::task::Inclusion;

impl Flow {
    /// `inclusions` holds what each of `members` asks for. Returns whether anything failed to
    /// load, and the steps to run, each with its hosts.
    pub(super) fn load_includes(
        &self,
        dispatch: &Dispatch,
        members: &[Arc<Member>],
        inclusions: Vec<Vec<Inclusion>>,
    ) -> (bool, Vec<(Vec<Step>, Members)>) {
        let (mut any_failed, mut loaded) = (false, Vec::new());
        for (inclusion, mut members) in grouped(members, inclusions) {
            members.retain(|member| member.stage() == Stage::Running);
            if members.is_empty() {
                continue;
            }
            match self.load(dispatch, &inclusion, &members) {
                Ok(steps) => loaded.push((steps, members)),
                Err(error) if !inclusion.is_rescuable || error.kind == ErrorKind::Syntax => {
                    self.batch.stop(Halt::Malformed(error));
                }
                Err(error) => {
                    // As in Ansible, `ignore_errors` does not cover this, and it counts as failed even if rescued.
                    let result = TaskResult { no_log: inclusion.no_log, ..TaskResult::failure(error) };
                    members.iter().for_each(|member| any_failed |= dispatch.record(member, &result, false));
                }
            }
        }
        (any_failed, loaded)
    }

    fn load(
        &self,
        dispatch: &Dispatch,
        inclusion: &Inclusion,
        members: &[Arc<Member>],
    ) -> Result<Vec<Step>, Diagnostic> {
        let (batch, run, task) = (&self.batch, &self.batch.run, &dispatch.task);
        let first_fault = |error: &LoadError| match error.faults.first() {
            Some(fault) => fault.clone().at(&task.span),
            None => Diagnostic::new(error.to_string()),
        };
        let target = inclusion.target.as_ref().map_err(first_fault)?;
        let included = follow(run, std::slice::from_ref(batch), task, target, &inclusion.variables);
        let included = included.map_err(|error| first_fault(&error))?;

        members.iter().for_each(|member| member.host.counts.lock().ok += 1);
        let hosts: Vec<&str> = members.iter().map(|member| member.host.name.as_str()).collect();
        let censored = Value::from(crate::result::CENSORED_ITEM);
        let item = inclusion.label.as_ref().map(|label| if inclusion.no_log { &censored } else { label });
        run.emit(Event::Included { task: dispatch.reference(), target: &target.to_string(), hosts: &hosts, item });
        Ok(included.steps)
    }
}

/// Loads what a dynamic include names, and gives the handlers and the roles that it brings to the `batches` that run it.
pub fn follow(
    run: &Run,
    batches: &[Arc<Batch>],
    task: &Arc<Task>,
    target: &IncludeTarget,
    variables: &Map,
) -> Result<Included, LoadError> {
    let included = run.loader.include(task, target, variables)?;
    for batch in batches {
        batch.handlers.lock().extend(&included.handlers);
        if !included.roles.is_empty() {
            Arc::make_mut(&mut batch.variables.write()).add_roles(run, &included.roles);
        }
    }
    Ok(included)
}

/// Groups are in the order that they are first asked for. A host that asks for the same twice is in two.
fn grouped(members: &[Arc<Member>], inclusions: Vec<Vec<Inclusion>>) -> Vec<(Inclusion, Members)> {
    let mut groups: Vec<(Inclusion, Members)> = Vec::new();
    let mut alike: HashMap<(String, Value), Vec<usize>> = HashMap::new();
    for (member, inclusions) in members.iter().zip(inclusions) {
        // For each kind, how many of its groups this host has been past.
        let mut passed: HashMap<(String, Value), usize> = HashMap::new();
        for inclusion in inclusions {
            let target = inclusion.target.as_ref().map_or_else(ToString::to_string, ToString::to_string);
            let key = (target, inclusion.item.clone());
            let (candidates, passed) = (alike.entry(key.clone()).or_default(), passed.entry(key).or_default());
            let is_same = |group: &usize| {
                let other = &groups[*group].0;
                other.target.as_ref().ok() == inclusion.target.as_ref().ok() && other.variables == inclusion.variables
            };
            *passed += candidates[*passed..].iter().position(is_same).unwrap_or(candidates.len() - *passed);
            if *passed == candidates.len() {
                candidates.push(groups.len());
                groups.push((inclusion, Vec::new()));
            }
            groups[candidates[*passed]].1.push(member.clone());
            *passed += 1;
        }
    }
    groups
}
