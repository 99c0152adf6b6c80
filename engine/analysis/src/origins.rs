//! Where a variable's value comes from, and which definitions lose to it: `playbox vars`.

use std::collections::HashSet;
use std::sync::Arc;

use playbox_project::config::HashBehaviour;
use playbox_project::inventory::LayerKind;
use playbox_project::playbook::{Play, Playbook, Role, Task};
use playbox_runner::batch::Batch;
use playbox_runner::host::Host;
use playbox_runner::run::Run;
use playbox_runner::walk::tasks_of;
use playbox_runner::{Runner, play, task, workers};
use playbox_template::Variables as _;
use playbox_value::{Error, Map, Result, Span, Value};

use crate::{forecast, outline};
use playbox_runner::variables::{Layer, Level, Variables};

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

/// A view for each play that has the host, and more for its tasks. Without playbooks, that of the inventory.
pub fn explain(Runner(run): &Runner, playbooks: &[Playbook], host: &str, name: &str) -> Result<Vec<View>> {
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
            let mut variables = Variables::of_host(run, &run.engine, Some(&host));
            variables.load_files()?;
            views.push(view(&variables, name, definitions(&variables, name, &Parts::default())));
        }
        Ok(views)
    })
}

/// What a play has merged into single layers, strongest first.
#[derive(Default)]
struct Parts<'a> {
    roles: Vec<&'a Role>,
    files: Vec<Map>,
}

impl<'a> Parts<'a> {
    /// What a layer is made of, each with the name of its rank.
    fn of(&self, level: Level, map: &'a Map, variables: &'a Variables, name: &str) -> Vec<(&'static str, &Map)> {
        let (source, exported): (_, Vec<&Map>) = match level {
            Level::Extra => ("extra variables", Vec::new()),
            Level::IncludeParameters => ("include parameters", Vec::new()),
            Level::RoleParameters => ("role parameters", Vec::new()),
            Level::Set => ("set_fact or register", Vec::new()),
            Level::Included => ("include_vars", Vec::new()),
            Level::Task => ("task or block vars", Vec::new()),
            Level::RoleVars => ("role vars", Vec::new()),
            Level::PublicRoleVars => ("role vars", self.roles.iter().map(|role| &role.exported_vars).collect()),
            Level::VarsFile => ("vars_files", Vec::new()),
            Level::RoleDefaults => ("role defaults", Vec::new()),
            Level::PublicRoleDefaults => {
                ("role defaults", self.roles.iter().map(|role| &role.exported_defaults).collect())
            }
            Level::Play => {
                let play = variables.play.iter().map(|shared| &shared.play);
                let is_asked = play
                    .clone()
                    .flat_map(|play| &play.vars_prompt)
                    .any(|prompt| prompt.name.value.as_str() == Some(name));
                let files = self.files.iter().map(|file| ("vars_files", file));
                return files
                    .chain(is_asked.then_some(("vars_prompt", map)))
                    .chain(play.map(|play| ("play vars", &play.vars)))
                    .collect();
            }
        };
        [map].into_iter().chain(exported).map(|map| (source, map)).collect()
    }
}

fn in_inventory(kind: LayerKind, owner: &str) -> String {
    match kind {
        LayerKind::Group => format!("inventory, group {owner}"),
        LayerKind::InventoryGroupVars | LayerKind::PlaybookGroupVars => format!("group_vars, group {owner}"),
        LayerKind::Source | LayerKind::Host => "inventory, host".into(),
        LayerKind::InventoryHostVars | LayerKind::PlaybookHostVars => "host_vars".into(),
    }
}

fn in_play(run: &Arc<Run>, play: &Arc<Play>, host: &Arc<Host>, name: &str) -> Result<Vec<View>> {
    let (shared, plan) = play::prepare(run, &run.engine, play, forecast::unanswered)?;
    let plan = Arc::new(plan);
    let Some(hosts) = plan.batches().find(|hosts| hosts.iter().any(|other| Arc::ptr_eq(other, host))) else {
        return Ok(Vec::new());
    };
    let files = play.vars_files[..shared.files_loaded].iter().rev();
    let files = files.filter_map(|entry| {
        run.vars_files.first_found(&run.settings, &run.engine, &play.directory, &entry.value).transpose()
    });
    let tasks: Vec<&Arc<Task>> = play.sections().into_iter().flat_map(tasks_of).chain(&play.handlers).collect();
    let mut met = HashSet::new();
    let roles = play.roles.iter().chain(tasks.iter().filter_map(|task| task.role.as_ref()));
    let mut roles: Vec<&Role> = roles.filter(|role| role.public && met.insert(role.key)).map(|role| &**role).collect();
    roles.reverse();
    let parts = Parts { roles, files: files.collect::<Result<_>>()? };

    let batch = Batch::new(run, &Arc::new(shared), &plan, hosts);
    let (mut views, mut ladders) = (Vec::new(), HashSet::new());
    for task in [&play.gather].into_iter().chain(tasks.iter().copied()) {
        let mut variables = Variables::of_task(&batch, &run.engine, task, Some(host));
        variables.load_files()?;
        let definitions = definitions(&variables, name, &parts);
        if ladders.insert(definitions.iter().map(|definition| format!("{:?}", definition.span)).collect::<Vec<_>>()) {
            let task = (!views.is_empty()).then(|| outline::written_name(task));
            views.push(View { play: Some(plan.name.to_string()), task, ..view(&variables, name, definitions) });
        }
    }
    let assigning = tasks.iter().filter(|task| task::assigned_names(task).any(|assigned| assigned == name));
    views[0].assignments = assigning.map(|task| task.span.clone()).collect();
    Ok(views)
}

fn view(variables: &Variables, name: &str, definitions: Vec<Definition>) -> View {
    let value = variables
        .scope()
        .variable(name)
        .and_then(|value| value.map(|value| value.fully_defined().cloned()).transpose());
    let secrets = variables.run.secrets();
    let value =
        value.map(|value| value.map(|value| secrets.withhold(&value))).map_err(|error| secrets.mask_diagnostic(&error));
    let similar = playbox_value::diagnostic::closest(name, variables.names().iter().map(|name| name.to_string()));
    let similar = similar.filter(|_| matches!(value, Ok(None)));
    let merges = variables.run.settings.hash_behaviour == HashBehaviour::Merge;
    let merged = definitions.iter().take_while(|definition| merges && definition.value.as_map().is_some()).count();
    View { play: None, task: None, value, definitions, merged, assignments: Vec::new(), similar }
}

/// Down the run's own ladder, with each merged layer followed by its parts.
fn definitions(variables: &Variables, name: &str, parts: &Parts) -> Vec<Definition> {
    let learnt = variables.host.as_ref().map(|host| host.learnt.read());
    let mut layers: Vec<(String, &Map)> = Vec::new();
    for layer in variables.ladder(learnt.as_deref()) {
        match layer {
            Layer::Map(level, map) => {
                let named = parts.of(level, map, variables, name).into_iter();
                layers.extend(named.map(|(source, map)| (source.to_owned(), map)));
            }
            Layer::Facts(facts) if facts.variable(name, variables.run.settings.inject_facts_as_vars).is_some() => {
                layers.push(("cached facts".into(), &facts.reported));
            }
            Layer::Facts(_) => {}
            Layer::Inventory => {
                let own = variables.inventory.iter().flatten().flat_map(|inventory| inventory.layers.iter().rev());
                layers.extend(own.map(|layer| (in_inventory(layer.kind, &layer.owner), &layer.vars)));
            }
        }
    }

    let mut places = HashSet::new();
    let define = |(source, layer): (String, &Map)| {
        let (key, value) = layer.get_key_value(name)?;
        let span = key.span().or_else(|| value.span()).cloned();
        let is_new = span.as_ref().is_none_or(|span| places.insert(span.to_string()));
        is_new.then(|| Definition { source, span, value: value.clone() })
    };
    let mut definitions: Vec<Definition> = layers.into_iter().filter_map(define).collect();
    drop(learnt);
    let own = variables.magic(name).or_else(|| variables.implied(name).filter(|_| definitions.is_empty()));
    definitions.splice(..0, own.map(|value| Definition { source: "set by playbox".into(), span: None, value }));
    definitions
}
