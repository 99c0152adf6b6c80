//! Where a variable's value comes from, and which definitions lose to it: `playbox vars`.

use std::collections::HashSet;
use std::sync::Arc;

use playbox_project::config::HashBehaviour;
use playbox_project::inventory::LayerKind;
use playbox_project::playbook::{Play, Playbook, Role, Task};
use playbox_template::Variables as _;
use playbox_value::{Error, Map, Result, Span, Value};

use super::Variables;
use crate::batch::Batch;
use crate::host::Host;
use crate::run::{Run, tasks_of};
use crate::{Runner, forecast, outline, play, task, workers};

pub struct Definition {
    /// Its rank, such as `role defaults`.
    pub source: String,
    pub span: Option<Span>,
    /// As written.
    pub value: Value,
}

/// A variable as some part of a project sees it.
pub struct View {
    pub play: Option<String>,
    /// The first of the tasks that see it otherwise than their play does.
    pub task: Option<String>,
    /// Rendered. `None` if it is not defined.
    pub value: Result<Option<Value>>,
    /// The winner first.
    pub definitions: Vec<Definition>,
    /// How many of the first definitions `hash_behaviour = merge` combines.
    pub merged: usize,
    /// Where the play's tasks set it during a run.
    pub assignments: Vec<Span>,
    /// If it is not defined, the name that may have been meant.
    pub similar: Option<String>,
}

impl Runner {
    /// A view for each play that has the host, and more for its tasks. Without playbooks, that of the inventory.
    pub fn explain(&self, playbooks: &[Playbook], host: &str, name: &str) -> Result<Vec<View>> {
        let run = &self.0;
        let unknown = || {
            let inventory = run.hosts.inventory.read();
            Error::new(format!("`{host}` is not in the inventory"))
                .suggest(host, inventory.hosts().map(|host| host.name.as_str()))
        };
        let host = run.hosts.named(host).ok_or_else(unknown)?;
        workers::with_large_stack(|| {
            let mut views = Vec::new();
            for play in playbooks.iter().flat_map(|playbook| &playbook.plays) {
                views.extend(in_play(run, play, &host, name)?);
            }
            if views.is_empty() {
                let mut variables = Variables::of_host(run, Some(&host));
                variables.load_files()?;
                views.push(variables.view(name, variables.definitions(name, &Parts::default())));
            }
            Ok(views)
        })
    }
}

/// What a play has merged into single layers, strongest first.
#[derive(Default)]
struct Parts<'a> {
    roles: Vec<&'a Role>,
    files: Vec<Map>,
}

fn in_play(run: &Arc<Run>, play: &Arc<Play>, host: &Arc<Host>, name: &str) -> Result<Vec<View>> {
    let (shared, plan) = play::prepare(run, play, forecast::unanswered)?;
    let plan = Arc::new(plan);
    let Some(hosts) = plan.batches().find(|hosts| hosts.iter().any(|other| Arc::ptr_eq(other, host))) else {
        return Ok(Vec::new());
    };
    let files = play.vars_files[..shared.files_loaded].iter().rev();
    let files = files.filter_map(|entry| super::files::first_found(run, &play.directory, &entry.value).transpose());
    let tasks: Vec<&Arc<Task>> = play.sections().into_iter().flat_map(tasks_of).chain(&play.handlers).collect();
    let mut met = HashSet::new();
    let roles = play.roles.iter().chain(tasks.iter().filter_map(|task| task.role.as_ref()));
    let mut roles: Vec<&Role> = roles.filter(|role| role.public && met.insert(role.key)).map(|role| &**role).collect();
    roles.reverse();
    let parts = Parts { roles, files: files.collect::<Result<_>>()? };

    let batch = Batch::new(run, &Arc::new(shared), &plan, hosts);
    let (mut views, mut ladders) = (Vec::new(), HashSet::new());
    for task in [&play.gather].into_iter().chain(tasks.iter().copied()) {
        let mut variables = Variables::of_task(&batch, task, Some(host));
        variables.load_files()?;
        let definitions = variables.definitions(name, &parts);
        if ladders.insert(definitions.iter().map(|definition| format!("{:?}", definition.span)).collect::<Vec<_>>()) {
            let task = (!views.is_empty()).then(|| outline::written_name(task));
            views.push(View { play: Some(plan.name.to_string()), task, ..variables.view(name, definitions) });
        }
    }
    let assigning = tasks.iter().filter(|task| task::assigned_names(task).any(|assigned| assigned == name));
    views[0].assignments = assigning.map(|task| task.span.clone()).collect();
    Ok(views)
}

impl Variables {
    fn view(&self, name: &str, definitions: Vec<Definition>) -> View {
        let value =
            self.scope().variable(name).and_then(|value| value.map(|value| value.fully_defined().cloned()).transpose());
        let similar = playbox_value::diagnostic::closest(name, self.names().iter().map(|name| name.to_string()));
        let similar = similar.filter(|_| matches!(value, Ok(None)));
        let merges = self.run.settings.hash_behaviour == HashBehaviour::Merge;
        let merged = definitions.iter().take_while(|definition| merges && definition.value.as_map().is_some()).count();
        View { play: None, task: None, value, definitions, merged, assignments: Vec::new(), similar }
    }

    /// In the order of [`Variables::defined`], with each merged layer followed by its parts.
    fn definitions(&self, name: &str, parts: &Parts) -> Vec<Definition> {
        let learnt = self.host.as_ref().map(|host| host.learnt.read());
        let above = self.above_files(learnt.as_deref()).into_iter();
        let mut layers: Vec<(String, &Map)> =
            above.filter_map(|(source, layer)| Some((source.into(), layer?))).collect();
        layers.extend(parts.roles.iter().map(|role| ("role vars".into(), &role.exported_vars)));
        layers.extend(self.files.iter().rev().chain(&parts.files).map(|file| ("vars_files".into(), file)));
        if let Some(shared) = &self.play {
            let is_asked = shared.play.vars_prompt.iter().any(|prompt| prompt.name.value.as_str() == Some(name));
            layers.extend(is_asked.then(|| ("vars_prompt".into(), &shared.vars)));
            layers.push(("play vars".into(), &shared.play.vars));
        }
        let facts = learnt.as_ref().map(|learnt| &learnt.facts);
        let facts = facts.filter(|facts| facts.variable(name, self.run.settings.inject_facts_as_vars).is_some());
        layers.extend(facts.map(|facts| ("cached facts".into(), &facts.reported)));
        for layer in self.inventory.iter().flatten().flat_map(|inventory| inventory.layers.iter().rev()) {
            let source = match layer.kind {
                LayerKind::Group => format!("inventory, group {}", layer.owner),
                LayerKind::InventoryGroupVars | LayerKind::PlaybookGroupVars => {
                    format!("group_vars, group {}", layer.owner)
                }
                LayerKind::Source | LayerKind::Host => "inventory, host".into(),
                LayerKind::InventoryHostVars | LayerKind::PlaybookHostVars => "host_vars".into(),
            };
            layers.push((source, &layer.vars));
        }
        let defaults = self.role_defaults().chain(parts.roles.iter().map(|role| &role.exported_defaults));
        layers.extend(defaults.map(|layer| ("role defaults".into(), layer)));

        let mut places = HashSet::new();
        let define = |(source, layer): (String, &Map)| {
            let (key, value) = layer.get_key_value(name)?;
            let span = key.span().or_else(|| value.span()).cloned();
            let is_new = span.as_ref().is_none_or(|span| places.insert(span.to_string()));
            is_new.then(|| Definition { source, span, value: value.clone() })
        };
        let mut definitions: Vec<Definition> = layers.into_iter().filter_map(define).collect();
        drop(learnt);
        let own = self.magic(name).or_else(|| self.implied(name).filter(|_| definitions.is_empty()));
        definitions.splice(..0, own.map(|value| Definition { source: "set by playbox".into(), span: None, value }));
        definitions
    }
}
