//! The `meta` actions, which steer the run itself.

use std::sync::Arc;

use playbox_project::playbook::{Meta, Step, Task};
use playbox_value::Result;

use super::{Flow, Members};
use crate::batch::{Halt, Member, Stage};
use crate::events::{Event, TaskRef};
use crate::host::Standing;
use crate::variables::Variables;
use crate::{connection, task};

impl Flow {
    pub(super) fn meta(&mut self, task: &Arc<Task>, meta: Meta, members: &[Arc<Member>]) {
        let is_per_host =
            matches!(meta, Meta::Noop | Meta::ResetConnection | Meta::EndHost | Meta::EndRole | Meta::FlushHandlers);
        let mut chosen = Vec::new();
        for member in if is_per_host { members } else { &members[..1] } {
            let performed = self.applies(task, member).and_then(|applies| {
                chosen.extend(applies.then(|| member.clone()));
                if applies { self.perform(task, meta, member) } else { Ok(()) }
            });
            if let Err(error) = performed {
                return self.batch.stop(Halt::Aborted(error.at(&task.span)));
            }
        }
        if meta == Meta::FlushHandlers {
            self.flush_handlers(&chosen);
        }
    }

    /// Announces the action and weighs its conditions. A skipped one is shown but not counted.
    fn applies(&self, task: &Arc<Task>, member: &Member) -> Result<bool> {
        let run = &self.batch.run;
        self.with_scope(task, member, |scope| {
            let name = crate::names::banner_name(scope, task);
            self.announce(task, &name, 1);
            if task::ignores_conditions(task) {
                if !task.keywords.when.is_empty() {
                    run.warn(&format!("{}: this `meta` action runs whatever its `when` says", task.span));
                }
                return Ok(true);
            }
            let Some(skipped) = task::skipped_by_condition(scope, task)? else { return Ok(true) };
            let reference = TaskRef { definition: task, name: &name };
            skipped.report(run, reference, &member.host.name, None, |report| run.emit(Event::HostFinished(report)));
            Ok(false)
        })
    }

    fn perform(&mut self, task: &Arc<Task>, meta: Meta, member: &Member) -> Result<()> {
        let (batch, run) = (&self.batch, &self.batch.run);
        match meta {
            Meta::Noop => {}
            Meta::FlushHandlers => super::handlers::announce_due(batch, member),
            Meta::ClearFacts => batch.members.iter().for_each(|member| {
                run.hosts.clear_facts(&member.host).unwrap_or_else(|error| run.warn(&error.message))
            }),
            Meta::ClearHostErrors => self.clear_host_errors(),
            Meta::EndBatch => batch.stop(Halt::EndBatch),
            Meta::EndPlay => batch.stop(Halt::EndPlay),
            Meta::EndRole => member.set_stage(Stage::LeavingRole),
            Meta::EndHost => batch.retire(member),
            Meta::RefreshInventory => batch.refresh_inventory()?,
            Meta::ResetConnection => {
                let mut variables = Variables::of_task(batch, &batch.run.engine, task, Some(&member.host));
                variables.load_files()?;
                connection::machine(&variables)?.reset();
            }
        }
        Ok(())
    }

    /// A host that has failed and left the play comes back for the next. One that was unreachable
    /// catches up on what it has missed, and goes on with this one.
    fn clear_host_errors(&mut self) {
        let mut stragglers: Vec<(Vec<Step>, Members)> = Vec::new();
        for member in &self.batch.members {
            let mut progress = member.progress.lock();
            progress.errors_cleared += 1;
            if !matches!(member.host.standing(), Standing::Failed | Standing::Unreachable) {
                continue;
            }
            self.batch.set_standing(&member.host, Standing::Healthy);
            if progress.stage == Stage::Unreachable && self.is_lockstep() {
                progress.stage = Stage::Running;
                let missed = std::mem::take(&mut progress.missed);
                match stragglers.iter_mut().find(|(steps, _)| steps.iter().map(address).eq(missed.iter().map(address)))
                {
                    Some((_, members)) => members.push(member.clone()),
                    None => stragglers.push((missed, vec![member.clone()])),
                }
            } else if progress.stage == Stage::Failed {
                progress.stage = Stage::Out;
            }
        }
        self.batch.forget_failures();
        stragglers.iter().for_each(|(steps, members)| crate::walk::steps(self, steps, members));
    }
}

fn address(step: &Step) -> usize {
    match step {
        Step::Task(task) => Arc::as_ptr(task).addr(),
        Step::Block(block) => Arc::as_ptr(block).addr(),
        Step::Role(role) => Arc::as_ptr(role).addr(),
    }
}
