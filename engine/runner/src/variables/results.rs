//! A running task's own results, as `_task` and the variables of `register` show them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use playbox_project::playbook::Register;
use playbox_value::{Error, LazyMap, List, Map, Result, Text, Value};

use super::Variables;
use crate::result::TaskResult;

#[derive(Clone, Default)]
pub struct Results {
    /// Of the latest attempt or item.
    pub latest: Option<Map>,
    /// Set in a loop.
    pub items: Option<Items>,
    /// The positions of the projections that are being evaluated.
    projecting: Vec<usize>,
}

/// The items of a loop that are done.
#[derive(Clone, Default)]
pub struct Items {
    results: List,
    changed: bool,
    failed: bool,
    unreachable: bool,
    any_ran: bool,
    /// The latest result belongs to an item that is still being judged.
    is_open: bool,
    /// Some expression has looked at `_task`.
    is_watched: Arc<AtomicBool>,
}

impl Items {
    fn push(&mut self, result: Map) {
        let flag = |name| result.get(name).is_some_and(Value::is_truthy);
        self.changed |= flag("changed");
        self.failed |= flag("failed");
        self.unreachable |= flag("unreachable");
        self.any_ran |= !flag("skipped");
        self.results.push(result);
    }

    /// The result of the loop as a whole.
    pub fn summary(&self) -> TaskResult {
        let message = match self {
            Self { failed: true, .. } => "One or more items failed",
            Self { any_ran: false, .. } => "All items skipped",
            _ => "All items completed",
        };
        let data = [("msg", Value::from(message)), ("results", self.results.clone().into())].into();
        let Self { changed, failed, unreachable, .. } = *self;
        TaskResult { changed, failed, unreachable, skipped: !self.any_ran, data, ..TaskResult::default() }
    }
}

impl Results {
    /// Shows a result to the conditions that judge it.
    pub fn show(&mut self, result: &TaskResult) {
        self.latest = Some(result.to_map());
        if let Some(items) = &mut self.items {
            items.is_open = true;
        }
    }

    /// Adds an item's final result to the loop's.
    pub fn close_item(&mut self, result: &TaskResult, is_registered: bool) {
        let mut kept = result.to_map();
        self.latest = Some(kept.clone());
        let items = self.items.get_or_insert_default();
        // A loop that grows a list with `set_fact` would otherwise hold every length of it.
        if !is_registered && !items.is_watched.load(Ordering::Relaxed) && kept.contains_key("ansible_facts") {
            kept.remove("ansible_facts");
        }
        items.push(kept);
        items.is_open = false;
    }

    pub(super) fn value(&self) -> Value {
        self.items.as_ref().inspect(|items| items.is_watched.store(true, Ordering::Relaxed));
        Value::Lazy(Arc::new(self.clone()))
    }

    fn result(&self) -> Value {
        self.latest.clone().map_or_else(|| Value::undefined("_task.result: the task has no result yet"), Value::from)
    }

    fn loop_result(&self) -> Option<Value> {
        let mut items = self.items.clone()?;
        if let Some(latest) = self.latest.clone().filter(|_| items.is_open) {
            items.push(latest);
        }
        Some(items.summary().to_map().into())
    }
}

impl LazyMap for Results {
    fn get(&self, key: &str) -> Option<Value> {
        let not_a_loop = || Value::undefined("_task.loop_result: the task is not a loop");
        match key {
            "result" => Some(self.result()),
            "loop_result" => Some(self.loop_result().unwrap_or_else(not_a_loop)),
            "polymorphic_result" => Some(self.loop_result().unwrap_or_else(|| self.result())),
            _ => None,
        }
    }

    fn keys(&self) -> Vec<Text> {
        ["result", "loop_result", "polymorphic_result"].map(Text::from).into()
    }
}

impl Variables {
    fn registers(&self) -> &[Register] {
        self.task.as_ref().map_or(&[], |task| &task.register)
    }

    /// While a task runs, what it registers is its latest result, not the loop's.
    pub(super) fn registered(&self, name: &str) -> Option<Value> {
        let latest = self.results.latest.as_ref()?;
        let position = self.registers().iter().position(|register| register.name == name)?;
        Some(self.project(position, latest).unwrap_or_else(Value::deferred))
    }

    /// Projections are evaluated on demand, so that one can use another.
    fn project(&self, position: usize, whole: &Map) -> Result<Value> {
        let Register { name, projection } = &self.registers()[position];
        let Some(projection) = projection else { return Ok(whole.clone().into()) };
        if self.results.projecting.contains(&position) {
            return Err(Error::new(format!("the projection `{name}` depends on itself")).at(&projection.span));
        }
        let mut inner = self.clone();
        inner.results.projecting.push(position);
        inner.scope().evaluate(&projection.value).map_err(|error| error.at(&projection.span))
    }

    /// The variables that the finished task sets. A projection that fails is left undefined, and fails the task.
    pub fn register(&self, result: &mut TaskResult) -> Option<Map> {
        let whole = (!self.registers().is_empty()).then(|| result.to_map())?;
        let mut registered = Map::new();
        for (position, Register { name, .. }) in self.registers().iter().enumerate() {
            let value = self.project(position, &whole).unwrap_or_else(|error| {
                let error = error.context(format_args!("cannot register `{name}`"));
                let undefined = Value::undefined(&error.message);
                (result.failed, result.sums_up_items) = (true, false);
                result.error.get_or_insert(error);
                undefined
            });
            registered.insert(name, value.as_variable());
        }
        Some(registered)
    }
}
