//! The task, the host, the result and the variables, as the prompt knows them.
//!
//! What is printed is worked out from masked values, since a mask would miss a secret that had been cut or changed.

use std::sync::Arc;

use playbox_context::{MASK, is_secret_name};
use playbox_template::Variables as _;
use playbox_value::{LazyMap, Map, Object, Text, Value};

use crate::run::Run;
use crate::variables::Variables;

#[derive(Clone)]
pub enum Sight {
    /// For what is assigned, and so never shown.
    Clear,
    Masked(Arc<Run>),
    /// Under `no_log`, only the names of arguments and variables show.
    Hidden,
}

impl Sight {
    pub fn of(&self, value: &Value) -> Value {
        match (self, value) {
            (Self::Clear, _) => value.clone(),
            (_, Value::Lazy(map)) => Value::Lazy(Arc::new(Seen(map.clone(), self.clone()))),
            (Self::Hidden, Value::Map(map)) => Value::Map(map.keys().map(|name| (name, MASK)).collect()),
            (Self::Hidden, _) => MASK.into(),
            (Self::Masked(run), _) => run.secrets().mask_value(&by_name("", value)),
        }
    }

    fn of_entry(&self, name: &str, value: &Value) -> Value {
        match (self, value) {
            (Self::Clear, _) => value.clone(),
            (Self::Hidden, _) => MASK.into(),
            (Self::Masked(run), _) if run.unlogged.lock().contains(name) => MASK.into(),
            (Self::Masked(_), Value::Map(facts)) if name == "ansible_facts" => {
                Value::Map(facts.iter().map(|(name, fact)| (name, self.of_entry(&name.to_str(), fact))).collect())
            }
            (Self::Masked(_), _) => self.of(&by_name(name, value)),
        }
    }
}

/// Masks what the run cannot know yet to be secret: a vault that it has not opened, or a Python module's password.
fn by_name(name: &str, value: &Value) -> Value {
    let is_vaulted = value.span().is_some_and(|span| span.source().is_vault());
    match value {
        Value::Vault(_) => MASK.into(),
        Value::Str(_) | Value::Template(_) if is_vaulted => MASK.into(),
        Value::Str(_) | Value::Int(_) if is_secret_name(name) && value.is_truthy() => MASK.into(),
        Value::Map(map) => Value::Map(map.iter().map(|(key, item)| (key, by_name(&key.to_str(), item))).collect()),
        _ => value.try_map_items(|item| Ok(by_name(name, item))).unwrap_or_else(Value::deferred),
    }
}

struct Seen(Arc<dyn LazyMap>, Sight);

impl LazyMap for Seen {
    fn get(&self, name: &str) -> Option<Value> {
        Some(self.1.of_entry(name, &self.0.get(name)?))
    }

    fn keys(&self) -> Vec<Text> {
        self.0.keys()
    }
}

/// `task_vars`. As in Ansible, its values are as they were written.
pub struct Written(pub Variables);

impl LazyMap for Written {
    fn get(&self, name: &str) -> Option<Value> {
        self.0.get(name)
    }

    fn keys(&self) -> Vec<Text> {
        self.0.names()
    }
}

/// One of Ansible's objects.
pub struct Described {
    pub kind: &'static str,
    pub text: String,
    pub attributes: Map,
}

impl From<Described> for Value {
    fn from(described: Described) -> Self {
        Self::Object(Arc::new(described))
    }
}

impl Object for Described {
    fn type_name(&self) -> &'static str {
        self.kind
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        self.attributes.get(name).cloned()
    }

    fn text(&self) -> Option<String> {
        Some(self.text.clone())
    }

    fn hint(&self) -> Option<String> {
        let names: Vec<_> = self.attributes.keys().map(Value::to_str).collect();
        Some(format!("it has {}", names.join(", ")))
    }
}
