//! A play as it can be seen ahead of a run: its batches, and its variables as far as they are settled.

use std::collections::HashSet;
use std::sync::Arc;

use playbox_project::playbook::{Play, Prompt, Task};
use playbox_runner::batch::Batch;
use playbox_runner::host::Host;
use playbox_runner::keyword::AsWritten;
use playbox_runner::plan::Plan;
use playbox_runner::play_variables::PlayVariables;
use playbox_runner::run::Run;
use playbox_runner::variables::Variables;
use playbox_template::{Scope, Usage, check};
use playbox_value::{Error, Map, Result, Text, Value};

/// Variables that are the same on every host, whatever its tasks have done.
const FOLDERS: [&str; 2] = ["role_path", "playbook_dir"];

pub struct Sight {
    pub run: Arc<Run>,
    /// All that is seen ahead is rendered by this, so that no lookup runs.
    pub trial: Arc<playbox_template::Engine>,
    pub play: Arc<Play>,
    pub plan: Arc<Plan>,
    /// A play without hosts has one, which is empty.
    pub batches: Vec<Arc<Batch>>,
    /// What tasks will have set by now. Each is an error, so that no earlier value or `default` stands in for it.
    pub unsettled: Map,
}

impl Sight {
    pub fn new(run: &Arc<Run>, (variables, plan): (PlayVariables, Plan), unsettled: Map) -> Self {
        let (variables, plan) = (Arc::new(variables), Arc::new(plan));
        let mut batches: Vec<_> = plan.batches().map(|hosts| Batch::new(run, &variables, &plan, hosts)).collect();
        if batches.is_empty() {
            batches.push(Batch::new(run, &variables, &plan, &[]));
        }
        Self { run: run.clone(), trial: run.engine.on_trial(), play: variables.play.clone(), plan, batches, unsettled }
    }

    /// Stands in for [`playbox_runner::play::prepare`], where a play's hosts are not known or not needed.
    pub fn without_hosts(run: &Run, play: &Arc<Play>) -> (PlayVariables, Plan) {
        run.hosts.enter_folder(&play.directory);
        (PlayVariables::new(run, play), Plan::of(run, play, &AsWritten, Vec::new()).unwrap_or_default())
    }

    pub(super) fn unsettle<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        self.unsettled.extend(names.into_iter().map(|name| (name, unsettled(name))));
    }

    /// Each host with its batch, in their order. Without any, the batch alone.
    pub fn hosts(&self) -> impl Iterator<Item = (&Arc<Batch>, Option<&Arc<Host>>)> {
        self.batches.iter().flat_map(|batch| {
            let hosts = batch.members.iter().map(|member| Some(&member.host));
            hosts.chain(batch.members.is_empty().then_some(None)).map(move |host| (batch, host))
        })
    }

    /// What a task would see on each host. A file of variables that cannot be read yet is left out.
    pub fn variables<'a>(&'a self, task: &'a Arc<Task>) -> impl Iterator<Item = Variables> + 'a {
        self.hosts().map(move |(batch, host)| {
            let mut variables = self.on_host(batch, task, host);
            let _ = variables.load_files();
            variables
        })
    }

    fn on_host(&self, batch: &Arc<Batch>, task: &Arc<Task>, host: Option<&Arc<Host>>) -> Variables {
        let mut variables = Variables::of_task(batch, &self.trial, task, host);
        variables.locals = self.unsettled.clone();
        // Nothing that a task sets ranks above these.
        let role = task.role.as_ref().map(|role| &role.params);
        let stronger = [&self.run.options.extra_vars, &task.include_params].into_iter().chain(role);
        for name in stronger.flat_map(|layer| layer.keys()).filter_map(Value::as_str) {
            if variables.locals.contains_key(name) {
                variables.locals.remove(name);
            }
        }
        variables
    }

    /// A task's arguments, if they are written out or made only from the project's own folders.
    pub(super) fn settled_arguments(&self, task: &Arc<Task>) -> Option<Map> {
        let written = Value::Map(task.action.arguments.clone());
        if !written.needs_rendering() {
            return Some(task.action.arguments.clone());
        }
        let is_settled = check(&written).ok()?.variables.iter().all(|used| FOLDERS.contains(&used.name.as_str()));
        is_settled.then(|| self.foresee(task, |scope| scope.render(&written)))??.as_map().cloned()
    }

    /// Renders something as the first host of every batch would, if they agree. No lookup runs.
    pub fn foresee<T: PartialEq>(&self, task: &Arc<Task>, read: impl Fn(&Scope) -> Result<T>) -> Option<T> {
        let mut seen = self.batches.iter().map(|batch| {
            let mut variables = self.on_host(batch, task, batch.members.first().map(|member| &member.host));
            variables.load_files().and_then(|()| read(&self.trial.scope(&BeforeFacts(&variables)))).ok()
        });
        let first = seen.next()??;
        seen.all(|other| other.as_ref() == Some(&first)).then_some(first)
    }
}

/// Takes whatever may be a fact as not known yet, so that no `default` stands in for it.
struct BeforeFacts<'a>(&'a Variables);

impl playbox_template::Variables for BeforeFacts<'_> {
    fn get(&self, name: &str) -> Option<Value> {
        let known = self.0.get(name).filter(|_| name != "ansible_facts");
        known.or_else(|| playbox_runner::slice::is_fact(name).then(|| unsettled(name)))
    }

    fn names(&self) -> Vec<Text> {
        self.0.names()
    }
}

fn unsettled(name: &str) -> Value {
    Value::deferred(Error::new(format!("`{name}` is known only during a run")))
}

/// Stands in for the answer to a prompt, without asking.
pub fn unanswered(_: &Run, scope: &Scope, prompt: &Prompt) -> Result<Map> {
    let name = scope.render(&prompt.name.value)?;
    Ok([(name.clone(), Value::undefined(format!("`{name}` is asked for when the play starts")))].into())
}

/// Goes through the templates of the variables that `start` reads, and of those that they read in turn.
/// `visit` says whether to go on from one.
pub fn follow_variables<'a>(
    variables: &Variables,
    start: impl IntoIterator<Item = &'a Usage>,
    mut visit: impl FnMut(&Value, &Result<Usage>) -> bool,
) {
    let names = |usage: &Usage| usage.variables.iter().map(|used| used.name.clone()).collect::<Vec<_>>();
    let (mut pending, mut seen): (Vec<String>, _) = (start.into_iter().flat_map(names).collect(), HashSet::new());
    while let Some(name) = pending.pop() {
        let Some(value) = variables.defined(&name).filter(|value| value.needs_rendering() && seen.insert(name)) else {
            continue;
        };
        let usage = check(&value);
        if visit(&value, &usage) {
            pending.extend(usage.iter().flat_map(names));
        }
    }
}
