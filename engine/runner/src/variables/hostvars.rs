//! `hostvars`: every host's own variables, looked up only as they are asked for.

use std::sync::Arc;

use playbox_language::value::LazyMap;
use playbox_language::{Text, Value};

use super::Variables;
use crate::run::Run;

struct HostVars(Arc<Run>);

pub fn value(run: &Arc<Run>) -> Value {
    Value::Lazy(Arc::new(HostVars(run.clone())))
}

impl LazyMap for HostVars {
    fn get(&self, name: &str) -> Option<Value> {
        let host = self.0.hosts.named(name)?;
        Some(self.0.engine.variables_value(Arc::new(Variables::of_host(&self.0, Some(&host)))))
    }

    fn keys(&self) -> Vec<Text> {
        self.0.hosts.inventory.read().hosts().map(|host| host.name.clone()).collect()
    }

    fn contains(&self, name: &str) -> bool {
        self.0.hosts.inventory.read().host(name).is_some()
    }

    fn len(&self) -> usize {
        self.0.hosts.inventory.read().hosts().len()
    }
}
