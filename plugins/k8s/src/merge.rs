//! Client-side apply: a three-way merge of the last applied definition, the new one and the live object.

use playbox_sdk::{Map, Value};

use crate::resource::{list, text};

pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The definition, with a record of itself for the next apply. `live` may be null.
pub fn annotated(definition: &Value, live: &Value) -> Value {
    let mut sorted = definition.clone();
    sorted.sort_all_objects();
    // Another tool's spelling of the same record is no reason for a change.
    let same = last_applied(live) == *definition;
    let record = if same { live["metadata"]["annotations"][LAST_APPLIED].clone() } else { sorted.to_string().into() };
    let mut annotated = definition.clone();
    if let annotations @ (Value::Null | Value::Object(_)) = &mut annotated["metadata"]["annotations"] {
        annotations[LAST_APPLIED] = record;
    }
    annotated
}

/// The JSON merge patch that applies `definition`. It holds the live version, since it rewrites whole lists.
pub fn patch(definition: &Value, live: &Value, built_in: bool) -> Value {
    let mut patch = Merge { built_in }.patch(&last_applied(live), &annotated(definition, live), live);
    patch["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
    patch
}

fn last_applied(live: &Value) -> Value {
    text(&live["metadata"]["annotations"][LAST_APPLIED]).parse().unwrap_or_default()
}

struct Merge {
    built_in: bool,
}

impl Merge {
    fn patch(&self, last: &Value, wanted: &Value, live: &Value) -> Value {
        let mut patch = Map::new();
        for (key, old) in last.as_object().into_iter().flatten().filter(|(key, _)| wanted.get(key).is_none()) {
            // Labels and annotations that others have added stay, though ours go.
            let shared = matches!(key.as_str(), "labels" | "annotations");
            patch.insert(
                key.clone(),
                if shared { self.patch(old, &Map::new().into(), &live[key]) } else { Value::Null },
            );
        }
        for (key, value) in wanted.as_object().into_iter().flatten() {
            let merged = match value {
                Value::Object(_) => self.patch(&last[key], value, &live[key]),
                Value::Array(items) => self.list(key, list(&last[key]), items, list(&live[key])).into(),
                _ => value.clone(),
            };
            patch.insert(key.clone(), merged);
        }
        patch.into()
    }

    /// Merges a list item by item, where Kubernetes does. Items that others added keep their places.
    fn list(&self, field: &str, last: &[Value], wanted: &[Value], live: &[Value]) -> Vec<Value> {
        let identified = |key: &&str| wanted.iter().chain(live).all(|item| !item[key].is_null());
        let Some(key) = identifying_keys(field).iter().copied().find(identified).filter(|_| self.built_in) else {
            return wanted.to_vec();
        };
        let protocol = |item: &Value| item["protocol"].as_str().unwrap_or("TCP").to_owned();
        let twin = |items: &[Value], item: &Value| {
            let same = |other: &&Value| other[key] == item[key] && protocol(other) == protocol(item);
            items.iter().find(same).cloned().unwrap_or_default()
        };
        let mut ours = wanted.iter().map(|item| {
            let live = twin(live, item);
            apply(&live, &self.patch(&twin(last, item), item, &live))
        });
        let mut merged = Vec::new();
        for item in live {
            if !twin(wanted, item).is_null() {
                merged.extend(ours.next());
            } else if twin(last, item).is_null() {
                merged.push(item.clone());
            }
        }
        merged.extend(ours);
        merged
    }
}

fn identifying_keys(field: &str) -> &'static [&'static str] {
    match field {
        "containers"
        | "initContainers"
        | "ephemeralContainers"
        | "env"
        | "volumes"
        | "imagePullSecrets"
        | "secrets"
        | "webhooks" => &["name"],
        "ports" => &["containerPort", "port"],
        "volumeMounts" => &["mountPath"],
        "volumeDevices" => &["devicePath"],
        "hostAliases" => &["ip"],
        "ownerReferences" => &["uid"],
        _ => &[],
    }
}

/// What a JSON merge patch makes of a value.
fn apply(target: &Value, patch: &Value) -> Value {
    let Value::Object(changes) = patch else { return patch.clone() };
    let mut result = target.as_object().cloned().unwrap_or_default();
    for (key, change) in changes {
        match change {
            Value::Null => result.shift_remove(key),
            _ => result.insert(key.clone(), apply(&target[key], change)),
        };
    }
    result.into()
}
