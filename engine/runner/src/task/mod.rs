//! One task on one host, from its conditions to its result.

mod attempts;
mod lookahead;
mod repeat;

use std::sync::Arc;

use playbox_project::playbook::{ActionKind, IncludeTarget, LoadError, Meta, Task};
use playbox_template::Scope;
use playbox_value::{Error, Map, Result, Value};

use crate::arguments;
use crate::batch::Batch;
use crate::events::{Status, TaskRef};
use crate::host::Host;
use crate::keyword::{self, Keyword, Render, one_or_many};
use crate::result::TaskResult;
use crate::variables::Variables;
pub use attempts::Orders;
pub(crate) use lookahead::upcoming;
pub use repeat::{Control, items as loop_items};

pub struct Execution<'a> {
    pub batch: &'a Arc<Batch>,
    pub task: &'a Arc<Task>,
    /// As on the banner.
    pub name: &'a str,
    pub host: &'a Arc<Host>,
    /// The tasks that are likely to follow.
    pub upcoming: &'a [Arc<Task>],
    /// What the debugger gives in place of the task's own.
    pub arguments: Option<&'a arguments::Edited>,
}

pub struct Finished {
    pub result: TaskResult,
    pub registered: Option<Map>,
    pub inclusions: Vec<Inclusion>,
}

impl Finished {
    /// Whether it is an include that has succeeded, which has no result to report.
    pub fn includes(&self) -> bool {
        !self.inclusions.is_empty() && matches!(self.result.status(), Status::Ok | Status::Changed)
    }
}

/// A host's request for a file of tasks or a role.
pub struct Inclusion {
    pub target: Result<IncludeTarget, LoadError>,
    /// The loop's variables.
    pub variables: Map,
    pub item: Value,
    pub label: Option<Value>,
    /// A failure to load fails the host, not the run.
    pub is_rescuable: bool,
    pub no_log: bool,
}

impl Execution<'_> {
    pub fn run(&self) -> Finished {
        self.run_with(self.variables())
    }

    /// Their files have yet to be loaded.
    pub fn variables(&self) -> Variables {
        let engine = &self.batch.run.engine;
        let engine = engine.within(engine.context.for_task(self.name, &self.host.name));
        Variables::of_task(self.batch, &engine, self.task, Some(self.host))
    }

    pub fn run_with(&self, mut variables: Variables) -> Finished {
        let mut inclusions = Vec::new();
        let outcome = variables.load_files().and_then(|()| match &self.task.repeat {
            Some(repeat) => self.repeat(repeat, &mut variables, &mut inclusions),
            None => Ok(self.once(&mut variables, &mut inclusions)),
        });
        let mut result = outcome.unwrap_or_else(|error| self.finish(&variables.scope(), Err(error)));
        if variables.results.items.is_none() && !self.task.register.is_empty() {
            variables.results.show(&result);
        }
        let registered = variables.register(&mut result);
        Finished { result, registered, inclusions }
    }

    fn reference(&self) -> TaskRef<'_> {
        TaskRef { definition: self.task, name: self.name }
    }

    /// Runs the task, or one item of it.
    fn once(&self, variables: &mut Variables, inclusions: &mut Vec<Inclusion>) -> TaskResult {
        variables.delegate = None;
        let outcome = self.unless_skipped(variables, inclusions);
        let mut result = self.finish(&variables.scope(), outcome);
        result.delegate = variables.delegate.as_deref().and_then(|delegate| self.delegate_label(delegate));
        if let Some(inclusion) = inclusions.last_mut() {
            inclusion.no_log |= result.no_log;
        }
        result
    }

    fn unless_skipped(&self, variables: &mut Variables, inclusions: &mut Vec<Inclusion>) -> Result<TaskResult> {
        let scope = variables.scope();
        if let Some(skipped) = skipped_by_condition(&scope, self.task)? {
            return Ok(skipped);
        }
        check_flags(self.task, &scope)?;
        if let ActionKind::Include(_) = self.task.action.kind {
            inclusions.push(self.inclusion(&scope, &variables.engine)?);
            return Ok(TaskResult::default());
        }
        let notify = notifications(self.task, &scope)?;
        let (delegate, delegates_facts) = delegation(self.task, &scope)?;
        if delegate.is_none() {
            refuse_empty_delegate(self.task.keywords.delegate_to.as_ref(), &scope)?;
        }
        drop(scope);
        variables.delegate = delegate.map(|name| variables.on_delegate(&name).map(Box::new)).transpose()?;
        let delegate = variables.delegate.as_ref().and_then(|delegate| delegate.host.clone());

        let mut result = self.attempts(variables, delegate.filter(|_| delegates_facts))?;
        result.notify = notify;
        Ok(result)
    }

    fn inclusion(&self, scope: &Scope, engine: &Arc<playbox_template::Engine>) -> Result<Inclusion> {
        let arguments = arguments::render_edited(scope, self.task, &self.task.action.name, self.arguments)?;
        Ok(Inclusion {
            target: self.batch.run.loader.using(engine).locate(self.task, &arguments),
            variables: Map::new(),
            item: Value::None,
            label: None,
            is_rescuable: arguments.get("rescuable").and_then(Value::to_boolean).unwrap_or(true),
            no_log: false,
        })
    }

    /// Turns an error into a failure, and notes how the result is to be treated.
    pub fn finish(&self, scope: &Scope, outcome: Result<TaskResult>) -> TaskResult {
        let (keywords, settings) = (&self.task.keywords, &self.batch.run.settings);
        let mut result = outcome.unwrap_or_else(TaskResult::failure);
        result.error = result.error.map(|error| error.at(&self.task.span));
        // In doubt, hide.
        let no_log = keywords.no_log.flag(scope);
        result.no_log |= no_log.as_ref().map_or(true, |flag| flag.unwrap_or(settings.no_log));
        // A task that was stopped half-way must not be counted as done.
        let is_interrupted = self.batch.run.cancel.is_cancelled();
        result.ignore_errors = !is_interrupted && keywords.ignore_errors.flag(scope) == Ok(Some(true));
        result.ignore_unreachable = keywords.ignore_unreachable.flag(scope) == Ok(Some(true));
        if let Err(error) = no_log
            && result.failed
        {
            self.batch.run.warn(&format!("{}: cannot evaluate `no_log`: {error}", self.task.span));
        }
        result
    }

    fn delegate_label(&self, delegate: &Variables) -> Option<String> {
        let name = delegate.host_name().filter(|name| **name != self.host.name)?;
        let address = delegate.defined("ansible_host").and_then(|address| delegate.scope().render(&address).ok());
        Some(match address.filter(|address| *address != *name.as_str()) {
            Some(address) => format!("{name}({address})"),
            None => name.to_string(),
        })
    }
}

/// Whether a task runs a module or an action, and so can notify, be delegated and be retried.
pub fn has_result(task: &Task) -> bool {
    !matches!(task.action.kind, ActionKind::Meta(_) | ActionKind::Include(_))
}

pub fn ignores_conditions(task: &Task) -> bool {
    matches!(task.action.kind, ActionKind::Meta(Meta::Noop | Meta::ResetConnection | Meta::RefreshInventory))
}

/// These are read ahead of the action, so that a fault in one of them stops it.
pub fn check_flags(Task { keywords, .. }: &Task, scope: &dyn Render) -> Result<()> {
    let flags = [&keywords.no_log, &keywords.ignore_errors, &keywords.ignore_unreachable];
    flags.into_iter().try_for_each(|keyword| keyword.flag(scope).map(drop))
}

pub fn notifications(task: &Task, scope: &dyn Render) -> Result<Vec<String>> {
    let names = |value: &Value| one_or_many(value).iter().map(keyword::scalar_text).collect();
    Ok(task.keywords.notify.read(scope, "the names of handlers", names)?.unwrap_or_default())
}

/// A template that comes out empty is a slip, and the task must not run on its own host instead. `omit` asks for that.
fn refuse_empty_delegate(setting: Option<&playbox_project::playbook::Setting>, scope: &Scope) -> Result<()> {
    let Some(setting) = setting.filter(|setting| setting.value.needs_rendering()) else { return Ok(()) };
    if scope.render(&setting.value)?.is_omit() {
        return Ok(());
    }
    let error = Error::new("Empty hostname produced from delegate_to").at(&setting.span);
    Err(error.with_hint("give `omit` to run the task on its own host"))
}

/// The host that a task is delegated to, and whether that gets its facts.
pub fn delegation(Task { keywords, .. }: &Task, scope: &dyn Render) -> Result<(Option<String>, bool)> {
    let delegate = keywords.delegate_to.text(scope)?.filter(|name| !name.is_empty());
    Ok((delegate, keywords.delegate_facts.flag(scope)?.unwrap_or(false)))
}

/// The result of a task whose `when` does not hold.
pub fn skipped_by_condition(scope: &Scope, task: &Task) -> Result<Option<TaskResult>> {
    let skipped = |condition: &playbox_project::playbook::Setting| {
        let reason = ("skip_reason", "Conditional result was False".into());
        TaskResult::with([reason, ("false_condition", condition.value.untrusted())]).skipping()
    };
    let unmet = keyword::first_false(scope, &task.keywords.when);
    Ok(unmet.map_err(|error| error.context("A 'when' expression failed"))?.map(skipped))
}

/// The variables that a task sets by `register` or `set_fact`, as far as it names them outright.
pub fn assigned_names(task: &Task) -> impl Iterator<Item = &str> {
    let facts = task.action.arguments.keys().filter(|name| task.action.name == "set_fact" && !name.needs_rendering());
    let facts = facts.filter_map(Value::as_str).filter(|name| *name != "cacheable");
    task.register.iter().map(|register| register.name.as_str()).chain(facts)
}
