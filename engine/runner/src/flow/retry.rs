//! `until` on a block: its tasks are run again, on the hosts where one failed or the condition does not hold.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use playbox_project::playbook::{Block, Task};
use playbox_template::Scope;
use playbox_value::{Error, Result};

use super::settle::Dispatch;
use super::{Flow, Members, in_stage, resume};
use crate::batch::{Halt, Member, Stage};
use crate::events::Event;
use crate::keyword::until_holds;
use crate::result::TaskResult;
use crate::retries::Retries;
use crate::task;
use crate::walk::tasks_of;

impl Flow {
    /// Runs the `block` section. Those who are left failed go on to the `rescue`.
    pub(super) fn retry_block(
        &mut self,
        block: &Block,
        retry: &Arc<Task>,
        members: &Members,
        steps: impl Fn(&mut Self, &Members),
    ) {
        // A block that is passed over has registered nothing to judge. A faulty `when` fails its tasks.
        let is_selected = tasks_of(&block.block).any(|task| self.batch.run.tags.selects(task));
        let is_skipped = |member: &&Arc<Member>| {
            self.with_scope(retry, member, |scope| matches!(task::skipped_by_condition(scope, retry), Ok(Some(_))))
        };
        let mut judged: Members = members.iter().filter(|member| is_selected && !is_skipped(member)).cloned().collect();
        let Some(first) = judged.first() else { return steps(self, members) };
        let read = |scope: &Scope| Retries::of(retry, scope).map(|retries| (retries, self.rules(scope, retry)));
        let (retries, rules) = match self.with_scope(retry, first, read) {
            Ok((retries, Ok(rules))) => (retries, rules),
            Ok((_, Err(error))) | Err(error) => return self.batch.stop(Halt::Aborted(error)),
        };

        let (was_rescuable, mut entering) = (self.place.is_rescuable, members.to_vec());
        for attempt in 1.. {
            let is_last = attempt > retries.count;
            self.place.is_rescuable = was_rescuable || !is_last;
            steps(self, &entering);
            self.place.is_rescuable = was_rescuable;
            if self.place.first_task.is_some() || self.batch.halt().is_some() {
                return;
            }
            let failed = if is_last { Vec::new() } else { in_stage(&judged, Stage::Failed) };
            let (unmet, any_failed) = self.unmet(retry, &self.running(&judged), is_last.then_some(attempt));
            let again: HashSet<_> = failed.iter().chain(&unmet).map(Arc::as_ptr).collect();
            resume(&failed, Stage::Failed);
            judged.retain(|member| again.contains(&Arc::as_ptr(member)));
            if any_failed && self.is_lockstep() {
                self.after_failure(&rules, &[]);
            }
            judged = self.running(&judged);
            if judged.is_empty() {
                return;
            }
            self.wait_to_retry(retry, &judged, retries.count + 1 - attempt, retries.delay_after(attempt));
            entering.clone_from(&judged);
        }
    }

    /// The hosts that must try again, and whether any has failed instead. `spent` is the number of
    /// attempts, once none is left.
    fn unmet(&self, retry: &Arc<Task>, members: &[Arc<Member>], spent: Option<u64>) -> (Members, bool) {
        let (mut unmet, mut faults) = (Vec::new(), Vec::new());
        for member in members {
            let holds: Result<_> = self.with_scope(retry, member, |scope| until_holds(scope, &retry.until));
            match (holds, spent) {
                (Ok(Some(false)), None) => unmet.push(member.clone()),
                (Ok(Some(false)), Some(attempts)) => {
                    let error = Error::new(format!("the block's `until` did not hold after {attempts} attempts"));
                    faults.push((member, error.at(&retry.until[0].span)));
                }
                (Ok(_), _) => {}
                (Err(error), _) => faults.push((member, error)),
            }
        }
        let Some((first, _)) = faults.first() else { return (unmet, false) };
        let (dispatch, mut any_failed) = (self.block_dispatch(retry, first), false);
        self.announce(retry, &dispatch.name, faults.len());
        for (member, error) in faults {
            let result = self.with_scope(retry, member, |scope| dispatch.execution(member).finish(scope, Err(error)));
            any_failed |= dispatch.record(member, &result, self.place.is_rescuable);
        }
        (unmet, any_failed)
    }

    fn wait_to_retry(&self, retry: &Arc<Task>, members: &[Arc<Member>], retries_left: u64, delay: Duration) {
        let (run, dispatch) = (&self.batch.run, self.block_dispatch(retry, &members[0]));
        let result = TaskResult::failure(Error::new("the block will be tried again"));
        for member in members {
            result.report(run, dispatch.reference(), &member.host.name, None, |result| {
                run.emit(Event::Retrying { result, retries_left, delay });
            });
        }
        if run.wait(delay, &run.cancel).is_err() {
            self.batch.stop(Halt::Cancelled);
        }
    }

    fn block_dispatch(&self, retry: &Arc<Task>, member: &Member) -> Dispatch {
        self.dispatch(retry, self.with_scope(retry, member, |scope| crate::names::banner_name(scope, retry)), None)
    }
}
