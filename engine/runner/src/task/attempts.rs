//! Runs a task's action until its `until` holds, judging each result by `changed_when` and `failed_when`.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use playbox_project::playbook::{ActionKind, Task};
use playbox_template::{Scope, Variables as _};
use playbox_transport::Interrupted;
use playbox_value::{Error, Map, Result, Value};

use super::Execution;
use crate::action::Action;
use crate::attempt::Attempt;
use crate::events::Event;
use crate::host::{Facts, Host};
use crate::keyword::{self, Keyword, Render, verdict};
use crate::module::{self, interpreter};
use crate::result::{NO_TRACEBACK, Rank, TaskResult};
use crate::retries::Retries;
use crate::run::Run;
use crate::variables::Variables;
use crate::{arguments, jobs};

/// Ansible's limit, in seconds.
const LONGEST_TIMEOUT: u64 = 100_000_000;

/// What is rendered once for all of a task's attempts.
pub struct Orders<'a> {
    pub module: Cow<'a, str>,
    pub arguments: Map,
    pub check: bool,
    pub diff: bool,
    timeout: u64,
    retries: Retries,
    job: Option<jobs::Terms>,
}

impl<'a> Orders<'a> {
    /// All but the arguments.
    pub fn of(run: &Run, task: &Task, module: Cow<'a, str>, scope: &dyn Render) -> Result<Self> {
        let keywords = &task.keywords;
        let poll = || Ok::<_, Error>(task.poll.count(scope)?.unwrap_or(run.settings.poll_interval));
        let limit = task.async_limit.count(scope)?.filter(|limit| *limit > 0);
        let timeout = keywords.timeout.convert(scope, time_limit)?;
        let timeout = timeout.map_or_else(|| time_limit(&run.settings.task_timeout.into()), Ok)?;
        if limit.is_some() && Action::named(&module).is_some_and(|action| action != Action::GatherFacts) {
            return Err(Error::new(format!("`{module}` runs on the controller, and cannot be `async`")));
        }
        Ok(Self {
            arguments: Map::new(),
            module,
            check: keywords.check_mode.flag(scope)?.unwrap_or(run.options.check),
            diff: keywords.diff.flag(scope)?.unwrap_or(run.settings.diff),
            timeout,
            retries: Retries::of(task, scope)?,
            job: limit.map(|limit| poll().map(|poll| jobs::Terms { limit, poll })).transpose()?,
        })
    }
}

impl Execution<'_> {
    /// An error is a failure that `failed_when` cannot excuse and `until` does not retry.
    pub(super) fn attempts(&self, variables: &mut Variables, recipient: Option<Arc<Host>>) -> Result<TaskResult> {
        let orders = self.orders(&variables.scope())?;
        let mut result = self.repeat_attempts(&orders, variables, recipient).unwrap_or_else(TaskResult::failure);
        result.arguments = Some(orders.arguments);
        Ok(result)
    }

    fn repeat_attempts(
        &self,
        orders: &Orders,
        variables: &mut Variables,
        recipient: Option<Arc<Host>>,
    ) -> Result<TaskResult> {
        let (run, task) = (&self.batch.run, self.task);
        let is_judged = orders.retries.count > 0 || !task.changed_when.is_empty() || !task.failed_when.is_empty();
        let mut attempt = 0;
        loop {
            attempt += 1;
            let mut result = self.attempt(orders, variables)?;
            result.action = (orders.module != task.action.name).then(|| orders.module.to_string());
            if orders.retries.count > 0 && !result.unreachable {
                result.data.insert("attempts", attempt);
            }
            result.assignments.iter_mut().for_each(|assignment| assignment.recipient.clone_from(&recipient));
            if recipient.is_none() && (is_judged || task.repeat.is_some()) {
                preview_assignments(variables, &result);
            }
            if result.unreachable || !is_judged || result.data.contains_key("timedout") {
                return Ok(result);
            }
            self.judge(variables, &mut result);
            if orders.retries.count == 0
                || keyword::until_holds(&variables.scope(), &task.until)?.unwrap_or(!result.failed)
            {
                return Ok(result);
            }
            if attempt > orders.retries.count {
                // Ansible leaves out the last attempt when it counts those of a task that gives up.
                result.data.insert("attempts", orders.retries.count);
                // `failed_when` has the last word, so `failed_when: false` makes a wait that may come to nothing.
                if result.data.get("failed_when_result") == Some(&Value::Bool(false)) {
                    return Ok(result);
                }
                result.failed = true;
                result
                    .error
                    .get_or_insert_with(|| Error::new(format!("`until` did not hold after {attempt} attempts")));
                return Ok(result);
            }
            let (retries_left, delay) = (orders.retries.count + 1 - attempt, orders.retries.delay_after(attempt));
            result.data.insert("retries", orders.retries.count + 1);
            let mut result = self.finish(&variables.scope(), Ok(result));
            result.delegate = variables.delegate.as_deref().and_then(|delegate| self.delegate_label(delegate));
            let retrying =
                |result: crate::events::HostResult<'_>| run.emit(Event::Retrying { result, retries_left, delay });
            result.report(run, self.reference(), &self.host.name, None, retrying);
            run.wait(delay, &run.cancel)?;
        }
    }

    pub(super) fn orders(&self, scope: &Scope) -> Result<Orders<'_>> {
        let orders = Orders::of(&self.batch.run, self.task, self.module_name(scope)?, scope)?;
        Ok(Orders { arguments: arguments::render_edited(scope, self.task, &orders.module, self.arguments)?, ..orders })
    }

    fn module_name(&self, scope: &Scope) -> Result<Cow<'_, str>> {
        let (run, action) = (&self.batch.run, &self.task.action);
        match &action.kind {
            ActionKind::Templated(name) => {
                let name = name.text(scope)?.unwrap_or_default();
                run.loader
                    .resolve_module(&name, &self.task.keywords.collections)
                    .map(Cow::Owned)
                    .ok_or_else(|| crate::known::unknown(&run.sandbox, &name))
            }
            ActionKind::Unknown => Err(crate::known::unknown(&run.sandbox, &action.written)),
            _ => Ok(Cow::Borrowed(action.name.as_str())),
        }
        .map_err(|error| error.at(&action.span))
    }

    fn attempt(&self, orders: &Orders, variables: &Variables) -> Result<TaskResult> {
        let run = &self.batch.run;
        let limited = (orders.timeout > 0).then(|| run.cancel.with_timeout(Duration::from_secs(orders.timeout)));
        let cancel = limited.as_ref().unwrap_or(&run.cancel);
        let Orders { arguments, check, diff, module, .. } = orders;
        let Self { task, name, host, .. } = *self;
        let attempt = Attempt { run, task, name, host, variables, arguments, check: *check, diff: *diff, cancel };
        let discover = |result| interpreter::discover(&attempt, module, result);
        let outcome = match (Action::named(module), &orders.job) {
            (Some(action @ Action::GatherFacts), _) => action.perform(&attempt).map(discover),
            (Some(action), _) => action.perform(&attempt),
            (None, Some(terms)) => {
                module::Call::new(&attempt, module).and_then(|call| run.jobs.start(&attempt, call, terms))
            }
            (None, None) if let Some(plugin) = module::action::plugin_of(&attempt, module) => {
                module::action::run(&attempt, module, &plugin)
            }
            (None, None) => module::Call::new(&attempt, module).and_then(|call| {
                self.look_ahead(&call, variables);
                call.run(cancel).map(discover)
            }),
        };
        match (outcome, cancel.check()) {
            (Err(_), Err(Interrupted::TimedOut)) => Ok(timed_out(orders.timeout)),
            (outcome, _) => outcome,
        }
    }

    fn judge(&self, variables: &mut Variables, result: &mut TaskResult) {
        variables.results.show(result);
        if result.skipped {
            return;
        }
        let fault = match verdict(&variables.scope(), &self.task.changed_when) {
            Ok(changed) => {
                result.data.extend(changed.map(|changed| ("changed_when_result", changed)));
                if let Some(changed) = changed.filter(|changed| *changed != result.changed) {
                    result.changed = changed;
                    variables.results.show(result);
                }
                self.judge_failure(variables, result).err().map(|error| ("failed_when", error))
            }
            Err(error) => Some(("changed_when", error)),
        };
        if let Some((keyword, error)) = fault {
            result.fail_condition(keyword, error);
        }
        variables.results.show(result);
    }

    fn judge_failure(&self, variables: &Variables, result: &mut TaskResult) -> Result<()> {
        let conditions = &self.task.failed_when;
        let Some(failed) = verdict(&variables.scope(), conditions)? else { return Ok(()) };
        result.data.insert("failed_when_result", failed);
        result.data.extend(result.failed.then_some(("failed_when_suppressed_exception", NO_TRACEBACK)));
        if !failed {
            (result.failed, result.error) = (false, None);
        } else if !result.failed {
            *result = std::mem::take(result).failing(Error::new("`failed_when` holds").at(&conditions[0].span));
        }
        Ok(())
    }
}

/// A `timeout`, in whole seconds.
fn time_limit(value: &Value) -> Result<u64> {
    let seconds = keyword::number(value).ok_or_else(|| keyword::unconvertible(value, "int", "a number of seconds"))?;
    if !(0.0..=LONGEST_TIMEOUT as f64).contains(&seconds) {
        let message = format!("Timeout {value} is invalid, it must be between 0 and {LONGEST_TIMEOUT}.");
        return Err(Error::new(message).with_hint("0 means no limit"));
    }
    Ok(seconds.ceil() as u64)
}

fn timed_out(seconds: u64) -> TaskResult {
    let result = TaskResult::with([("timedout", Map::from([("period", seconds)]).into())]);
    result.failing(Error::new(format!("Task failed: Timed out after {seconds} second(s).")))
}

/// The task's own conditions and its later items see what it has set, though its host may never keep that.
fn preview_assignments(variables: &mut Variables, result: &TaskResult) {
    for assignment in &result.assignments {
        if assignment.rank != Rank::Fact {
            variables.locals.extend(&assignment.values);
            continue;
        }
        let namespaced = variables.get("ansible_facts").and_then(|facts| facts.to_map()).unwrap_or_default();
        let mut facts = Facts { namespaced, reported: Map::new() };
        facts.extend(&assignment.values);
        let injected = variables.run.settings.inject_facts_as_vars;
        let visible = assignment.values.iter().filter(|(name, _)| facts.variable(&name.to_str(), injected).is_some());
        variables.locals.extend(visible);
        variables.locals.insert("ansible_facts", Value::from(facts.namespaced));
    }
}
