//! Tasks and variables as they are written, without the secrets that may be written there too.

use playbox_context::{MASK, Secrets};
use playbox_project::playbook::Task;
use playbox_runner::events::TaskRef;
use playbox_value::{Map, Value, has_jinja};

use crate::call::{RoleRecord, TaskRecord};
use crate::invocation::Invocation;

/// A module says which of its arguments are secret only as it runs, which is after its task is announced.
const SECRET_WORDS: [&str; 7] = ["password", "passwd", "passphrase", "_pass", "secret", "token", "private_key"];

/// What `no_log` hides of a task.
const TELLING: [&str; 5] = ["args", "vars", "environment", "module_defaults", "loop"];

pub fn task(invocation: &Invocation, TaskRef { definition: task, name: title }: TaskRef, id: String) -> TaskRecord {
    let mut fields = playbox_runner::description::of(&invocation.settings, invocation.check, task, title, None);
    let module = invocation.sandbox.catalogue().find(&task.action.name);
    let parameters = module.iter().flat_map(|module| &module.spec().parameters).filter(|(_, it)| it.secret);
    let secret: Vec<&String> = parameters.flat_map(|(name, it)| it.aliases.iter().chain([name])).collect();
    let no_log = task.keywords.no_log.as_ref().map(|flag| flag.value.to_boolean() != Some(false));
    let is_hidden = no_log.unwrap_or(invocation.settings.no_log);
    for key in TELLING {
        let shown = match (fields.get(key).cloned().unwrap_or_default(), is_hidden) {
            (Value::Map(_), true) => Map::new().into(),
            (Value::None, true) => Value::None,
            (_, true) => [MASK].into_iter().collect(),
            (value, false) => invocation.engine.context.secrets.mask_value(&veiled(&value, &secret)),
        };
        fields.insert(key, shown);
    }
    let full_name = module.as_ref().and_then(|module| module.spec().aliases.iter().find(|name| name.contains('.')));
    TaskRecord {
        id,
        title: title.to_owned(),
        name: fields.get("name").map(Value::to_string).unwrap_or_default(),
        action: task.action.written.clone(),
        resolved_action: resolved(task, full_name),
        path: match invocation.is_ad_hoc() {
            true => String::new(),
            false => format!("{}:{}", task.span.path().display(), task.span.line()),
        },
        role: task.role.as_ref().map(|role| RoleRecord {
            name: role.name.clone(),
            full_name: role.full_name.clone(),
            path: role.path.clone(),
        }),
        is_handler: task.is_handler,
        fields,
    }
}

fn resolved(task: &Task, full_name: Option<&String>) -> String {
    let (name, written) = (&task.action.name, &task.action.written);
    let is_engines_own = playbox_runner::Action::named(name).is_some() || !playbox_runner::task::has_result(task);
    match full_name {
        _ if written.matches('.').count() == 2 && !written.starts_with("ansible.legacy.") && !name.contains('.') => {
            written.clone()
        }
        Some(full_name) => full_name.clone(),
        None if is_engines_own => format!("ansible.builtin.{name}"),
        None => name.clone(),
    }
}

pub fn variable(secrets: &Secrets, layers: &[Map], name: &str) -> Option<Value> {
    let value = layers.iter().rev().find_map(|layer| layer.get(name))?;
    secrets.mask_value(&veiled(&Map::from([(name, value.untrusted())]).into(), &[]).get(name)?).into()
}

/// Masks vaults, and text under a key that is `secret` or sounds so. A template says only where its secret is.
fn veiled(value: &Value, secret: &[&String]) -> Value {
    let is_secret = |key: &str| {
        secret.iter().any(|name| *name == key) || SECRET_WORDS.iter().any(|word| key.to_lowercase().contains(word))
    };
    let entry = |(key, value): (&Value, &Value)| {
        let is_literal = value.as_str().map_or(value.is_number(), |text| !has_jinja(text));
        (key.clone(), if is_literal && is_secret(&key.to_str()) { MASK.into() } else { veiled(value, secret) })
    };
    match value {
        Value::Vault(_) => MASK.into(),
        Value::Map(map) => Value::Map(map.iter().map(entry).collect()),
        Value::List(items) => items.iter().map(|item| veiled(item, secret)).collect(),
        _ => value.clone(),
    }
}
