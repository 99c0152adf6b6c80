//! `add_host` and `group_by`.

use playbox_project::inventory::split_port;
use playbox_value::{Map, Result, Value};

use crate::attempt::Attempt;
use crate::keyword::{one_or_many, scalar_text};
use crate::result::TaskResult;

const NAME: [&str; 3] = ["name", "hostname", "host"];
const GROUPS: [&str; 3] = ["groupname", "groups", "group"];

/// The host that `add_host` names.
pub fn host_name<'a>(attempt: &'a Attempt) -> Result<&'a Value> {
    match NAME.into_iter().find_map(|parameter| Some((parameter, attempt.given(parameter)?))) {
        Some((parameter, name)) if scalar_text(name).is_none() => Err(attempt.wrong_kind(parameter, "a string", name)),
        Some((_, name)) if name.as_str() != Some("") => Ok(name),
        _ => Err(attempt.fault("name", "missing required arguments: name")),
    }
}

/// Ansible takes a name or a list of them, and makes nonsense of anything else.
fn names(attempt: &Attempt, parameter: &str, value: &Value) -> Result<Vec<String>> {
    let wrong = || attempt.wrong_kind(parameter, "a list of strings", value);
    one_or_many(value).iter().map(scalar_text).collect::<Option<_>>().ok_or_else(wrong)
}

/// The groups that `add_host` puts its host in.
pub fn host_groups(attempt: &Attempt) -> Result<Vec<String>> {
    let given = GROUPS.into_iter().find_map(|name| Some((name, attempt.given(name)?)));
    Ok(match given.filter(|(_, groups)| groups.is_truthy()) {
        Some((_, Value::Str(text))) => {
            text.split(',').map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect()
        }
        Some((parameter, groups)) if groups.as_list().is_some() => names(attempt, parameter, groups)?,
        Some((parameter, other)) => return Err(attempt.wrong_kind(parameter, "a list", other)),
        None => Vec::new(),
    })
}

/// The groups that `group_by` puts its group in.
pub fn parents(attempt: &Attempt) -> Result<Vec<String>> {
    let given = attempt.given("parents").map(|parents| names(attempt, "parents", parents)).transpose()?;
    Ok(given.iter().flatten().map(|name| name.replace(' ', "-")).collect())
}

pub fn add_host(attempt: &Attempt) -> Result<TaskResult> {
    let (entry, groups) = (host_name(attempt)?.to_str(), host_groups(attempt)?);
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
    attempt.run.secrets().note_hosts([name]);
    vars.extend(port.map(|port| ("ansible_ssh_port", port)));
    let added =
        Map::from([("host_name", Value::from(name)), ("groups", groups.iter().collect()), ("host_vars", vars.into())]);
    Ok(TaskResult { changed, ..TaskResult::with([("add_host", added.into())]) })
}

pub fn group_by(attempt: &Attempt) -> Result<TaskResult> {
    let group = attempt.text("key").unwrap_or_default().replace(' ', "-");
    let parents = parents(attempt)?;
    let changed = attempt.run.hosts.inventory.write().add_to_group(&attempt.host.name, &group, &parents)?;
    let data = [("add_group", group.into()), ("parent_groups", parents.iter().collect())];
    Ok(TaskResult { changed, ..TaskResult::with(data) })
}
