//! `setup`: gathers facts about the machine.

mod devices;
mod distribution;
mod ethtool;
mod hardware;
mod host;
mod ini;
mod local;
mod managers;
mod network;
mod platform;
mod routes;
mod security;
mod subsets;
mod virtualization;

use playbox_sdk::bindings::playbox::module::pattern;
use playbox_sdk::{Result, Task, Value};

use crate::host::{Facts, Host};

playbox_sdk::modules! { setup => setup }

fn setup(task: &mut Task, arguments: arguments::Setup) -> Result {
    let mut collectors = subsets::select(&arguments.gather_subset)?;
    let mut host = Host::new(arguments.fact_path, arguments.interpreter, arguments.gather_timeout);
    let mut found: Vec<(String, Value)> = Vec::new();
    while !collectors.is_empty() {
        collectors.retain(|collector| {
            let mut facts = Facts::default();
            let complete = host.attempt(|host| (collector.collect)(host, &mut facts));
            if complete {
                found.append(&mut facts.values);
                facts.warnings.into_iter().for_each(|warning| task.warn(warning));
            }
            !complete
        });
        host.fetch();
    }
    found.push(("gather_subset".into(), arguments.gather_subset.into()));
    found.push(("module_setup".into(), true.into()));

    let wanted = apply_filter(&arguments.filter, &found)?;
    task.set_facts(found.into_iter().zip(wanted).filter_map(|(fact, wanted)| wanted.then_some(fact)).collect());
    Ok(())
}

/// Whether each fact passes the filter.
fn apply_filter(wildcards: &[String], facts: &[(String, Value)]) -> Result<Vec<bool>> {
    if wildcards.iter().all(String::is_empty) {
        return Ok(vec![true; facts.len()]);
    }
    let spellings = wildcards.iter().flat_map(|wildcard| [wildcard.clone(), format!("ansible_{wildcard}")]);
    let names: Vec<String> = facts.iter().map(|(name, _)| name.clone()).collect();
    let mut wanted = vec![false; facts.len()];
    for wildcard in spellings {
        let matches = pattern::matching(&pattern::from_wildcard(&wildcard), &names)?;
        wanted.iter_mut().zip(matches).for_each(|(wanted, matches)| *wanted |= matches);
    }
    Ok(wanted)
}
