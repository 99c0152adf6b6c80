//! Tries a host's next loop items and tasks early, only to learn what they will read, and fetches that at once.
//!
//! A wrong guess costs time and nothing else: a trial reaches no machine, reports nothing, and the
//! real tasks then run in order. The transport decides whether what was fetched still holds.

use std::collections::VecDeque;
use std::sync::Arc;

use playbox_context::Tried;
use playbox_project::playbook::{ActionKind, Step, Task};
use playbox_value::List;

use super::{Execution, repeat, skipped_by_condition};
use crate::action::Action;
use crate::attempt::Attempt;
use crate::host::{Lookahead, Turn};
use crate::keyword::Keyword;
use crate::module::Call;
use crate::variables::Variables;

/// The most items and tasks that are tried at once.
const WIDEST: usize = 64;

/// How many reads deep a task is followed.
const ROUNDS: usize = 3;

/// How far a task got in its last trial, and what it read on the way.
struct Guess {
    tried: Tried,
    reads: Vec<Vec<u8>>,
}

impl Guess {
    fn of(call: &Call) -> Self {
        let (tried, reads) = call.try_out();
        Self { tried, reads }
    }
}

/// The tasks that follow, if nothing fails.
pub fn upcoming(steps: &[Step]) -> Vec<Arc<Task>> {
    crate::walk::tasks_without_failure(steps).take(WIDEST).cloned().collect()
}

impl Execution<'_> {
    /// Called before `call` runs.
    pub(super) fn look_ahead(&self, call: &Call, variables: &Variables) {
        let (run, machine) = (&self.batch.run, &call.machine);
        let other_hosts = (self.batch.members.len().min(run.forks) - 1) / crate::workers::cores();
        if !machine.wants_prefetching(other_hosts as u32) {
            return;
        }
        run.heed_lookups();
        let Some(epoch) = run.machines.epoch() else { return };
        let turn = (Arc::as_ptr(self.task) as usize, variables.item.as_ref().map_or(0, |(_, index)| *index));
        let mut state = self.host.lookahead.lock();
        let had_tried = !state.tried.is_empty();
        match state.tried.iter().position(|tried| *tried == turn) {
            Some(position) if state.epoch == Some(epoch) => {
                state.tried.drain(..=position);
                state.used += 1;
                return;
            }
            Some(position) => drop(state.tried.drain(..=position)),
            // What was fetched was not meant for it. It may have come round again, to poll.
            None => machine.forget_prefetched(),
        }
        if machine.connect(&run.cancel).is_err() {
            return;
        }
        let variables = &variables.using(&variables.engine.on_trial());
        let call = &call.using(&variables.engine);
        let own = Guess::of(call);
        // Another host's change would make the answers behind this one's useless.
        let is_alone = self.batch.members.len() == 1;
        match own.tried {
            Tried::Ended if own.reads.is_empty() => return,
            Tried::Ended => state.used += 1,
            Tried::Disturbing if !is_alone => return,
            Tried::Disturbing | Tried::Missed => {}
        }
        let wasted = if state.used == 0 && had_tried { (state.wasted + 1).min(3) } else { 0 };
        let (tried, is_fetched) = 'fetch: {
            let (tried, later) = self.try_later(call, variables, WIDEST >> (2 * wasted));
            if own.tried == Tried::Disturbing {
                machine.plan_reads(later.into_iter().flat_map(|(_, guess)| guess.reads).collect(), true);
                break 'fetch (tried, false);
            }
            let (calls, guesses): (Vec<Call>, Vec<Guess>) = later.into_iter().unzip();
            let mut guesses: Vec<_> = [call].into_iter().chain(&calls).zip([own].into_iter().chain(guesses)).collect();
            for round in 1..=ROUNDS {
                // Each round fetches all again, so that the answers are of one moment, and in the tasks' order.
                let reads = guesses.iter().flat_map(|(_, guess)| guess.reads.clone()).collect();
                let mut undisturbed = guesses.iter().take_while(|(_, guess)| guess.tried != Tried::Disturbing);
                let is_wanted = undisturbed.any(|(_, guess)| guess.tried == Tried::Missed);
                if !is_wanted || !machine.prefetch(reads, is_alone, &run.cancel) || round == ROUNDS {
                    break;
                }
                for (call, guess) in guesses.iter_mut().filter(|(_, guess)| guess.tried == Tried::Missed) {
                    *guess = Guess::of(call);
                    if guess.tried == Tried::Disturbing {
                        break;
                    }
                }
            }
            (tried, true)
        };
        *state = Lookahead { epoch: is_fetched.then_some(epoch), tried, used: 0, wasted };
    }

    /// Tries up to `width` of the turns after `call`, as far as the first that will change something.
    fn try_later(&self, call: &Call, variables: &Variables, width: usize) -> (VecDeque<Turn>, Vec<(Call, Guess)>) {
        let (mut turns, mut guesses) = (VecDeque::new(), Vec::new());
        for (turn, later) in self.later_calls(variables).take(width) {
            let Some(later) = later.filter(|later| later.machine.settings() == call.machine.settings()) else {
                continue;
            };
            let guess = Guess::of(&later);
            let is_last = guess.tried == Tried::Disturbing;
            if !is_last || !guess.reads.is_empty() {
                turns.push_back(turn);
                guesses.push((later, guess));
            }
            if is_last {
                break;
            }
        }
        (turns, guesses)
    }

    /// The rest of this task's items, and then the tasks to come. A call is `None` where it cannot be foreseen.
    fn later_calls<'a>(&'a self, variables: &'a Variables) -> impl Iterator<Item = (Turn, Option<Call>)> + 'a {
        let rest = variables
            .item
            .clone()
            .map(|(items, index)| self.calls(self.task, variables.clone(), Some(items), index + 1));
        let selected = self.upcoming.iter().filter(|task| self.batch.run.tags.selects(task));
        // What a delegate shows must not be newer than what this host shows after it.
        let modules = selected.take_while(|task| task.keywords.delegate_to.is_none()).filter(|task| {
            matches!(task.action.kind, ActionKind::Module) && Action::named(&task.action.name).is_none()
        });
        let later = modules.filter_map(|task| {
            let mut variables = Variables::of_task(self.batch, &variables.engine, task, Some(self.host));
            variables.load_files().ok()?;
            let items =
                task.repeat.as_ref().map(|repeat| repeat::items(&variables.scope(), repeat)).transpose().ok()?;
            Some(self.calls(task, variables, items, 0))
        });
        rest.into_iter().chain(later).flatten()
    }

    fn calls<'a>(
        &'a self,
        task: &'a Arc<Task>,
        variables: Variables,
        items: Option<List>,
        first: usize,
    ) -> impl Iterator<Item = (Turn, Option<Call>)> + use<'a> {
        (first..items.as_ref().map_or(1, |items| items.len())).map(move |index| {
            let mut variables = variables.clone();
            let own = items.as_ref().map(|items| repeat::variables_of_item(&variables.scope(), task, items, index));
            let call = own.transpose().ok().and_then(|own| {
                variables.locals.extend(own.iter().flatten());
                Execution { task, ..*self }.foresee(&variables)
            });
            ((Arc::as_ptr(task) as usize, index), call)
        })
    }

    fn foresee(&self, variables: &Variables) -> Option<Call> {
        let (run, scope) = (&self.batch.run, variables.scope());
        // A delegate would have to be looked up, which can add a host.
        let is_plain = self.task.keywords.delegate_to.is_none() && self.task.async_limit.count(&scope).ok()?.is_none();
        if !is_plain || skipped_by_condition(&scope, self.task).ok()?.is_some() {
            return None;
        }
        let orders = self.orders(&scope).ok()?;
        let Self { task, name, host, .. } = *self;
        let (arguments, check, diff) = (&orders.arguments, orders.check, orders.diff);
        Call::new(
            &Attempt { run, task, name, host, variables, arguments, check, diff, cancel: &run.cancel },
            &orders.module,
        )
        .ok()
    }
}
