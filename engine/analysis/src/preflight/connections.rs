//! Finds the hosts that a task could not reach, or become a user on, as the run itself would work that out.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use playbox_project::playbook::{ActionKind, Meta, Setting, Task};
use playbox_runner::connection::{self, Refusal};
use playbox_runner::variables::Variables;
use playbox_runner::{Action, task};
use playbox_value::{Map, Value};

use super::Lack;
use super::faults::{Certainty, Fault};
use crate::forecast::{Sight, may_be_on};

/// The faults of each way to reach a play's hosts. Most of its tasks share one, and it may have thousands of hosts.
#[derive(Default)]
pub struct Routes(HashMap<Vec<Value>, Vec<Fault>>);

impl Routes {
    pub fn faults(&mut self, task: &Arc<Task>, sight: &Sight) -> Vec<Fault> {
        if !connects(task) {
            return Vec::new();
        }
        self.0.entry(route(task, sight)).or_insert_with(|| faults(task, sight)).clone()
    }
}

/// Whether a task needs its host's connection.
pub fn connects(task: &Task) -> bool {
    match task.action.kind {
        ActionKind::Meta(meta) => meta == Meta::ResetConnection,
        ActionKind::Include(_) | ActionKind::Unknown => false,
        ActionKind::Module | ActionKind::Templated(_) => Action::named(&task.action.name).is_none_or(Action::connects),
    }
}

/// All of a task that has a say in how its hosts are reached.
fn route(task: &Task, sight: &Sight) -> Vec<Value> {
    let keywords = &task.keywords;
    let deciding = [&keywords.connection, &keywords.become_method, &keywords.delegate_to];
    let settings = deciding.into_iter().chain([&keywords.becomes, &keywords.port, &keywords.run_once]);
    let mut route: Vec<Value> =
        settings.map(|setting| setting.as_ref().map(|set| set.span.to_string()).into()).collect();
    let is_own = deciding.into_iter().flatten().any(|setting| setting.value.needs_rendering());
    route.push(is_own.then(|| task.span.to_string()).into());

    let is_steering = |name: &&Value| name.as_str().is_some_and(playbox_runner::steering::is_steering_variable);
    let of_role = task.role.iter().flat_map(|role| [&role.defaults, &role.vars, &role.params]);
    let entries = of_role.chain([&task.vars, &task.include_params]).flat_map(|layer| layer.iter());
    route.push(entries.filter(|(name, _)| is_steering(name)).collect::<Map>().into());
    route.extend(sight.unsettled.keys().filter(is_steering).cloned());
    route
}

fn faults(task: &Arc<Task>, sight: &Sight) -> Vec<Fault> {
    let count = if may_be_on(&task.keywords.run_once) { 1 } else { usize::MAX };
    let mut refusals: IndexMap<String, (Refusal, Vec<String>)> = IndexMap::new();
    for variables in sight.variables(task).take(count) {
        let Some((refusal, host)) = refusal(task, variables) else { continue };
        let (_, hosts) = refusals.entry(refusal.error.message.clone()).or_insert((refusal, Vec::new()));
        if hosts.last() != host.as_ref() {
            hosts.extend(host);
        }
    }
    refusals.into_values().map(|(refusal, hosts)| fault(task, sight, refusal, &hosts)).collect()
}

/// With the name of the host that the task would run on.
fn refusal(task: &Task, mut variables: Variables) -> Option<(Refusal, Option<String>)> {
    let (delegate, _) = task::delegation(task, &variables.scope()).ok()?;
    if let Some(name) = delegate {
        variables.delegate = Some(Box::new(variables.on_host(&variables.run.hosts.delegate(&name)).ok()?));
    }
    let host = variables.target().host.as_ref().map(|host| host.name.to_string());
    Some((connection::foresee_refusal(&variables)?, host))
}

fn fault(task: &Task, sight: &Sight, Refusal { error, lack, is_sure }: Refusal, hosts: &[String]) -> Fault {
    let error = match hosts {
        [] => error,
        [host] => error.context(format_args!("on {host}")),
        [host, others @ ..] => error.context(format_args!("on {host} and {} more", others.len())),
    };
    // A variable's own line is not shown, since it may hold a password.
    let names_it =
        |keyword: &&Setting| lack.as_ref().is_some_and(|(_, name)| keyword.value.as_str() == Some(name.as_str()));
    let keyword = [&task.keywords.connection, &task.keywords.become_method].into_iter().flatten().find(names_it);
    let place = keyword.or(task.keywords.delegate_to.as_ref()).unwrap_or(&sight.play.hosts);
    Fault {
        diagnostic: error.at(&place.span),
        certainty: if is_sure { Certainty::Likely } else { Certainty::Possible },
        lack: lack.map(|(kind, name)| Lack { kind, name }),
    }
}
