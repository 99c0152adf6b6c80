//! `add_host` and `group_by`.

use playbox_project::inventory::split_port;
use playbox_value::{Map, Result, Value};

use crate::keyword::{one_or_many, scalar_text};
use crate::result::TaskResult;
use crate::task::Attempt;

const NAME: [&str; 3] = ["name", "hostname", "host"];
const GROUPS: [&str; 3] = ["groupname", "groups", "group"];

/// The host that `add_host` names, and its groups.
pub fn read_host(attempt: &Attempt) -> Result<(String, Vec<String>)> {
    let spelling =
        |names: [&'static str; 3]| names.into_iter().find(|name| attempt.given(name).is_some()).unwrap_or(names[0]);
    let entry = attempt.text(spelling(NAME))?.filter(|name| !name.is_empty()).ok_or_else(|| attempt.missing("name"))?;
    let has_groups = attempt.filled(spelling(GROUPS)).is_some();
    Ok((entry, if has_groups { attempt.words(spelling(GROUPS))?.unwrap_or_default() } else { Vec::new() }))
}

pub fn add_host(attempt: &Attempt) -> Result<TaskResult> {
    let (entry, groups) = read_host(attempt)?;
    // Ansible keeps the two shortest spellings as variables too.
    let is_variable = |key: &Value| !matches!(key.as_str(), Some("name" | "hostname" | "groupname" | "groups"));
    let mut vars: Map = attempt
        .arguments
        .iter()
        .filter(|(key, _)| is_variable(key))
        .map(|(key, value)| (key, value.as_variable()))
        .collect();
    let changed = attempt.run.hosts.inventory.write().add_host(&entry, &groups, &vars)?;

    let (name, port) = split_port(&entry);
    vars.extend(port.map(|port| ("ansible_ssh_port", port)));
    let added =
        Map::from([("host_name", Value::from(name)), ("groups", groups.iter().collect()), ("host_vars", vars.into())]);
    Ok(TaskResult { changed, ..TaskResult::with([("add_host", added.into())]) })
}

/// The group that `group_by` names, and its parents.
pub fn read_group(attempt: &Attempt) -> Result<(String, Vec<String>)> {
    let group_name = |value: &Value| scalar_text(value).map(|name| name.replace(' ', "-"));
    let group = attempt.read("key", "a string", group_name)?.ok_or_else(|| attempt.missing("key"))?;
    let parents =
        attempt.read("parents", "a list of strings", |value| one_or_many(value).iter().map(group_name).collect())?;
    Ok((group, parents.unwrap_or_else(|| vec!["all".to_owned()])))
}

pub fn group_by(attempt: &Attempt) -> Result<TaskResult> {
    let (group, parents) = read_group(attempt)?;
    let changed = attempt.run.hosts.inventory.write().add_to_group(&attempt.host.name, &group, &parents)?;
    let data = [("add_group", group.into()), ("parent_groups", parents.iter().collect())];
    Ok(TaskResult { changed, ..TaskResult::with(data) })
}
