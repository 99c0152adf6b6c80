//! Tries a host's next loop items and tasks early, only to learn what they will read, and fetches that at once.
//!
//! A wrong guess costs time and nothing else: a trial reaches no machine, reports nothing, and the
//! real tasks then run in order. The transport decides whether what was fetched still holds.

use std::collections::VecDeque;
use std::sync::Arc;

use playbox_language::List;
use playbox_language::playbook::{ActionKind, Step, Task};
use playbox_language::template::trial;
use playbox_transport::{Trial, Tried};

use super::{Attempt, Execution, repeat, skipped_by_condition};
use crate::actions::Action;
use crate::keyword::Keyword;
use crate::module::Call;
use crate::variables::Variables;

/// The most items and tasks that are tried at once.
const WIDEST: usize = 64;

/// How many reads deep a task is followed.
const ROUNDS: usize = 3;

/// A task, by its address, and one of its items.
type Turn = (usize, usize);

/// What has been tried for one host.
#[derive(Default)]
pub struct Lookahead {
    epoch: u64,
    /// The turns that have been tried and have not come yet.
    tried: VecDeque<Turn>,
    /// How many of them came before the epoch ended.
    used: usize,
    /// How often in a row none did. Each time quarters the next try, so that a run full of changes wastes little.
    wasted: u32,
}

/// The tasks that follow, if nothing fails.
pub fn upcoming(steps: &[Step], tasks: &mut Vec<Arc<Task>>) {
    for step in steps {
        match step {
            _ if tasks.len() == WIDEST => return,
            Step::Task(task) => tasks.push(task.clone()),
            Step::Block(block) => [&block.block, &block.always].into_iter().for_each(|steps| upcoming(steps, tasks)),
            Step::Role(role) => upcoming(&role.steps, tasks),
        }
    }
}

impl Execution<'_> {
    /// Called before `call` runs.
    pub(super) fn look_ahead(&self, call: &Call, variables: &Variables) {
        let (run, machine) = (&self.batch.run, &call.machine);
        let rivals = (self.batch.members.len().min(run.forks) - 1) / crate::workers::cores();
        if !machine.wants_prefetching(rivals as u32) {
            return;
        }
        run.heed_lookups();
        let Some(epoch) = run.machines.epoch() else { return };
        let turn = (Arc::as_ptr(self.task) as usize, variables.item.as_ref().map_or(0, |(_, index)| *index));
        let mut state = self.host.lookahead.lock();
        if let Some(position) = state.tried.iter().position(|tried| *tried == turn).filter(|_| state.epoch == epoch) {
            state.tried.drain(..=position);
            state.used += 1;
            return;
        }
        // A task that comes round again is polling, and must see the machine as it is now.
        machine.forget_prefetched();
        let trial = Arc::new(Trial::default());
        if machine.connect(&run.cancel).is_err() || trial::run(|| call.try_out(&trial)) != Tried::Missed {
            return;
        }
        let wasted = if state.used == 0 && !state.tried.is_empty() { (state.wasted + 1).min(3) } else { 0 };
        let mut tried = VecDeque::new();
        trial::run(|| {
            let mut waiting = Vec::new();
            for (turn, later) in self.later_calls(variables).take(WIDEST >> (2 * wasted)) {
                let Some(later) = later.filter(|later| later.machine.settings() == machine.settings()) else {
                    continue;
                };
                match later.try_out(&trial) {
                    Tried::Disturbing => break,
                    Tried::Missed => waiting.push(later),
                    Tried::Ended => {}
                }
                tried.push_back(turn);
            }
            let mut waiting: Vec<&Call> = [call].into_iter().chain(&waiting).collect();
            for round in 1..=ROUNDS {
                if !machine.prefetch(&trial, &run.cancel) || round == ROUNDS {
                    break;
                }
                let outcomes = waiting.iter().map(|call| (*call, call.try_out(&trial)));
                let undisturbed = outcomes.take_while(|(_, outcome)| *outcome != Tried::Disturbing);
                waiting = undisturbed.filter(|(_, outcome)| *outcome == Tried::Missed).map(|(call, _)| call).collect();
            }
        });
        *state = Lookahead { epoch, tried, used: 0, wasted };
    }

    /// The rest of this task's items, and then the tasks to come. A call is `None` where it cannot be foreseen.
    fn later_calls<'a>(&'a self, variables: &Variables) -> impl Iterator<Item = (Turn, Option<Call>)> + 'a {
        let rest = variables
            .item
            .clone()
            .map(|(items, index)| self.calls(self.task, variables.clone(), Some(items), index + 1));
        let selected = self.upcoming.iter().filter(|task| self.batch.run.tags.selects(task));
        let modules = selected.filter(|task| {
            matches!(task.action.kind, ActionKind::Module) && Action::named(&task.action.name).is_none()
        });
        let later = modules.filter_map(|task| {
            let mut variables = Variables::of_task(self.batch, task, Some(self.host));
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
