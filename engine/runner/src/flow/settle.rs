//! Takes in a task's result on one host: variables, notifications, counts and failure.

use std::sync::Arc;

use playbox_project::playbook::Task;
use playbox_value::Value;

use super::once::Once;
use crate::batch::{Batch, Halt, Member, Stage};
use crate::events::{Event, HostResult, Status, TaskRef};
use crate::host::{Host, Standing};
use crate::ledger::{Entry, TaskIdentity};
use crate::result::{Assignment, Rank, TaskResult};
use crate::task::{self, Execution, Inclusion};
use crate::walk::Reach;

/// A task that has been started on some hosts.
pub struct Dispatch {
    pub batch: Arc<Batch>,
    pub task: Arc<Task>,
    pub name: String,
    pub is_rescuable: bool,
    pub once: Option<Once>,
    /// Under `run_once: play`, how later batches will know the task.
    pub identity: Option<TaskIdentity>,
    pub upcoming: Vec<Arc<Task>>,
}

#[derive(Default)]
pub struct Settled {
    /// It failed or was unreachable, with nothing to excuse that.
    pub has_failed: bool,
    pub inclusions: Vec<Inclusion>,
}

impl Dispatch {
    pub fn reference(&self) -> TaskRef<'_> {
        TaskRef { definition: &self.task, name: &self.name }
    }

    pub fn execution<'a>(&'a self, member: &'a Member) -> Execution<'a> {
        Execution {
            batch: &self.batch,
            task: &self.task,
            name: &self.name,
            host: &member.host,
            upcoming: &self.upcoming,
            arguments: None,
        }
    }

    /// Sets again what the task set in an earlier batch. Returns whether it failed there.
    pub fn recall(&self, member: &Member, Entry { result, assignments }: &Entry) -> bool {
        for assignment in assignments.iter().filter(|assignment| assignment.recipient.is_none()) {
            self.batch.members.iter().for_each(|member| self.give(&member.host, assignment));
        }
        member.progress.lock().roles.note_task(&self.task, Reach::Sure);
        result.failed && !result.is_ignored()
    }

    pub fn run_on(&self, member: &Member) -> Settled {
        if self.batch.halt().is_some() {
            return Settled::default();
        }
        let (run, host) = (&self.batch.run, &member.host);
        run.emit(Event::HostStarted { task: self.reference(), host: &host.name });
        let (task::Finished { result, registered, mut inclusions }, is_reported) = self.run_with_debugger(member);

        let succeeded = matches!(result.status(), Status::Ok | Status::Changed);
        if !succeeded {
            inclusions.clear();
        }
        let registered = registered.map(|values| Assignment { rank: Rank::Set, values, recipient: None });
        let assignments = result.assignments.iter().filter(|_| succeeded).chain(&registered);
        assignments.clone().for_each(|assignment| self.assign(host, assignment));
        if result.no_log {
            let names = assignments.clone().flat_map(|assignment| assignment.values.keys().filter_map(Value::as_text));
            run.unlogged.lock().extend(names.cloned());
        }
        // A task that was skipped, or never reached its host, has its chance in the next batch.
        if let Some(identity) = self.identity.as_ref().filter(|_| !result.skipped && !result.unreachable) {
            let entry = Entry { result: result.clone(), assignments: assignments.cloned().collect() };
            entry.assignments.iter().filter(|assignment| assignment.recipient.is_none()).for_each(|assignment| {
                self.batch.plan.hosts.iter().for_each(|host| self.give(host, assignment));
            });
            self.batch.plan.ledger.keep(identity, entry);
        }
        if !self.notify(member, &result) {
            return Settled::default();
        }
        if !result.skipped && !result.unreachable {
            member.progress.lock().roles.note_task(&self.task, Reach::Sure);
        }
        if self.task.is_handler {
            super::handlers::announce_due(&self.batch, member);
        }
        if !inclusions.is_empty() {
            result.report(run, self.reference(), &host.name, None, |report| run.emit(Event::IncludeAsked(report)));
        }
        if inclusions.is_empty() && !is_reported {
            self.report(member, &result, self.is_rescuable);
        }
        Settled { has_failed: inclusions.is_empty() && self.count(member, &result, self.is_rescuable), inclusions }
    }

    /// Notifies the handlers of a change. Returns whether the run goes on.
    pub(super) fn notify(&self, member: &Member, result: &TaskResult) -> bool {
        if result.status() == Status::Changed
            && let Err(error) = super::handlers::notify(&self.batch, member, &result.notify)
        {
            self.batch.stop(Halt::Aborted(error.at(self.task.keywords.notify.as_ref().map(|notify| &notify.span))));
            return false;
        }
        true
    }

    fn assign(&self, host: &Host, assignment: &Assignment) {
        match &assignment.recipient {
            Some(recipient) => self.give(recipient, assignment),
            None if self.once.is_some() => {
                self.batch.members.iter().for_each(|member| self.give(&member.host, assignment))
            }
            None => self.give(host, assignment),
        }
    }

    fn give(&self, host: &Host, assignment: &Assignment) {
        let run = &self.batch.run;
        if let Some(slicing) = &run.slicing {
            slicing.note_learnt(&assignment.values);
        }
        match assignment.rank {
            Rank::Fact => {
                run.hosts.add_facts(host, &assignment.values).unwrap_or_else(|error| run.warn(&error.message))
            }
            Rank::Included => {
                run.settings.hash_behaviour.combine(&mut host.learnt.write().included, &assignment.values)
            }
            Rank::Set => host.learnt.write().set.extend(&assignment.values),
        }
    }

    /// Counts and reports a result. Returns whether it stops the host.
    pub fn record(&self, member: &Member, result: &TaskResult, counts_as_rescued: bool) -> bool {
        self.report(member, result, counts_as_rescued);
        self.count(member, result, counts_as_rescued)
    }

    pub(super) fn report(&self, member: &Member, result: &TaskResult, counts_as_rescued: bool) {
        let run = &self.batch.run;
        let has_failed = result.status() == Status::Failed && !result.is_ignored();
        let rescued = has_failed && counts_as_rescued && !run.cancel.is_cancelled();
        let send = |report: HostResult<'_>| run.emit(Event::HostFinished(HostResult { rescued, ..report }));
        result.report(run, self.reference(), &member.host.name, None, send);
    }

    fn count(&self, member: &Member, result: &TaskResult, counts_as_rescued: bool) -> bool {
        let (batch, host) = (&self.batch, &member.host);
        let counts_as_rescued = counts_as_rescued && !batch.run.cancel.is_cancelled();
        let mut counts = host.counts.lock();
        let stops_host = (result.failed || result.unreachable) && !result.is_ignored();
        match result.status() {
            Status::Skipped => counts.skipped += 1,
            Status::Unreachable if stops_host => counts.unreachable += 1,
            Status::Failed if stops_host && counts_as_rescued => counts.rescued += 1,
            Status::Failed if stops_host => counts.failed += 1,
            _ => {
                counts.ok += 1;
                counts.changed += u64::from(result.changed);
                counts.ignored += u64::from(result.is_ignored());
            }
        }
        drop(counts);

        if stops_host && result.unreachable {
            member.set_stage(Stage::Unreachable);
            batch.set_standing(host, Standing::Unreachable);
        } else if stops_host {
            if self.is_rescuable {
                let (run, arguments) = (&batch.run, result.arguments.as_ref());
                let task = crate::description::of(&run.settings, run.options.check, &self.task, &self.name, arguments);
                let failure = [("ansible_failed_task", task), ("ansible_failed_result", result.to_map())];
                self.assign(host, &Assignment { rank: Rank::Set, values: failure.into(), recipient: None });
            }
            batch.fail(member, self.is_rescuable && !batch.run.cancel.is_cancelled());
        }
        stops_host
    }
}
