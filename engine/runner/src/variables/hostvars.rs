//! `hostvars`: every host's own variables, looked up only as they are asked for.

use std::sync::Arc;

use playbox_template::Engine;
use playbox_value::{LazyMap, Text, Value};

use super::Variables;
use crate::run::Run;

struct HostVars {
    run: Arc<Run>,
    engine: Arc<Engine>,
}

pub fn value(Variables { run, engine, .. }: &Variables) -> Value {
    Value::Lazy(Arc::new(HostVars { run: run.clone(), engine: engine.clone() }))
}

impl LazyMap for HostVars {
    fn get(&self, name: &str) -> Option<Value> {
        let host = self.run.hosts.named(name)?;
        let variables = Variables::of_host(&self.run, &self.engine, Some(&host));
        Some(match self.run.slicing.as_ref().is_some_and(|slicing| !slicing.slice.holds(&host.name)) {
            true => self.engine.variables_value(Arc::new(Foreign(variables))),
            false => self.engine.variables_value(Arc::new(variables)),
        })
    }

    fn keys(&self) -> Vec<Text> {
        self.run.hosts.inventory.read().hosts().filter(|host| !host.is_implicit).map(|host| host.name.clone()).collect()
    }

    fn contains(&self, name: &str) -> bool {
        self.run.hosts.inventory.read().host(name).is_some()
    }

    fn len(&self) -> usize {
        self.run.hosts.inventory.read().hosts().filter(|host| !host.is_implicit).count()
    }
}

/// The variables of a host that another slice runs.
struct Foreign(Variables);

impl playbox_template::Variables for Foreign {
    fn get(&self, name: &str) -> Option<Value> {
        self.0.run.slicing.as_ref()?.foreign(name, playbox_template::Variables::get(&self.0, name))
    }

    fn names(&self) -> Vec<Text> {
        playbox_template::Variables::names(&self.0)
    }
}
