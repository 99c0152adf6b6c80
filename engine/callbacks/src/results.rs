//! A result in the shape that Ansible hands to callbacks.

use playbox_runner::events::{HostResult, Status};
use playbox_value::{Map, Value};

use crate::call::ResultKind;

pub fn kind(result: &HostResult) -> ResultKind {
    match (result.status, result.is_item()) {
        (Status::Ok | Status::Changed, false) => ResultKind::Ok,
        (Status::Skipped, false) => ResultKind::Skipped,
        (Status::Failed, false) => ResultKind::Failed,
        (Status::Unreachable, false) => ResultKind::Unreachable,
        (Status::Ok | Status::Changed, true) => ResultKind::ItemOk,
        (Status::Skipped, true) => ResultKind::ItemSkipped,
        (Status::Failed | Status::Unreachable, true) => ResultKind::ItemFailed,
    }
}

/// `items` are the results of its loop, in this same shape.
pub fn data(result: &HostResult, items: Vec<Value>) -> Map {
    let mut data =
        if items.is_empty() { result.data() } else { result.data_without("results") }.to_map().unwrap_or_default();
    data.make_mut().retain(|key, _| !matches!(key.as_str(), Some("failed" | "skipped")));
    data.extend((!items.is_empty()).then(|| ("results", Value::from(items))));
    if result.is_censored() {
        data.insert("_ansible_no_log", true);
        return data;
    }
    data.extend(result.always_shown.then_some(("_ansible_verbose_always", true)));
    if let Some(mut facts) = data.get("ansible_facts").and_then(Value::to_map).filter(|_| result.gathers_facts()) {
        facts.extend((result.action == "gather_facts").then_some(("_ansible_facts_gathered", true)));
        data.extend([("ansible_facts", Value::from(facts)), ("_ansible_verbose_override", true.into())]);
    }
    data.extend(result.item().map(|label| ("_ansible_item_label", label)));
    if let Some((host, address)) = result.delegate_and_address() {
        let mut delegate = Map::from([("ansible_delegated_host", host)]);
        delegate.extend(address.map(|address| ("ansible_host", address)));
        data.insert("_ansible_delegated_vars", delegate);
    }
    data
}

/// Without the keys that are Ansible's own, as a result is printed.
pub fn public(data: &Map) -> Map {
    let entry = |(key, value): (&Value, &Value)| match (key.as_str(), value.as_list()) {
        (Some(name), _) if name.starts_with("_ansible_") => None,
        (Some("results"), Some(items)) => {
            let item = |item: &Value| item.as_map().map_or_else(|| item.clone(), |item| public(item).into());
            Some((key.clone(), items.iter().map(item).collect()))
        }
        _ => Some((key.clone(), value.clone())),
    };
    data.iter().filter_map(entry).collect()
}
