//! What of a task is Python that was written for Ansible, and whether that may run.

use std::sync::Arc;

use indexmap::IndexSet;
use playbox_project::playbook::Task;
use playbox_template::{Engine, Kind, Usage};
use playbox_value::{ErrorKind, Span};

use super::faults::{Certainty, Inspection};
use super::{Provider, Walk};
use crate::forecast::Sight;

/// The Python module and plugins that a task names, itself or through its variables.
pub fn python_uses(task: &Arc<Task>, sight: &Sight) -> IndexSet<String> {
    let mut inspection = Inspection::new(task, sight);
    inspection.template_files(&mut Default::default());
    inspection.templates();
    inspection.variable_templates();
    inspection.python_uses()
}

/// The Python plugins that a template names, each with its position.
pub fn plugins<'a>(usage: &'a Usage, engine: &'a Engine) -> impl Iterator<Item = (String, &'a Span)> {
    let lists = [(Kind::Filter, &usage.filters), (Kind::Test, &usage.tests), (Kind::Lookup, &usage.lookups)];
    let named = lists.into_iter().flat_map(|(kind, list)| list.iter().map(move |used| (kind, used)));
    named.filter_map(move |(kind, used)| Some((plugin(engine, kind, &used.name)?, &used.span)))
}

fn plugin(engine: &Engine, kind: Kind, name: &str) -> Option<String> {
    engine.foreign_plugin(kind, name).map(|plugin| format!("the {} {}", plugin.kind.name(), plugin.name))
}

impl Walk<'_> {
    /// Lists the plugins that variables name, unless a task was seen to use them.
    pub(super) fn python_in_variables(&mut self) {
        let mut uses = std::mem::take(&mut self.names.python);
        uses.retain(|(name, _)| self.coverage.python.iter().all(|(known, _)| known != name));
        for entry in uses {
            if !self.coverage.python.contains(&entry) {
                self.coverage.python.push(entry);
            }
        }
    }
}

impl Inspection<'_> {
    pub fn python_module(&mut self) {
        let action = &self.task.action;
        let admitted = playbox_python::Bridge::of(self.engine).and_then(|bridge| {
            // An action plugin decides whether its module runs at all. Often that holds only documentation.
            let module = bridge.module(&action.name).filter(|module| module.action.is_none())?;
            Some(bridge.admit_module(&module, &self.engine.context))
        });
        match admitted {
            // It needs only to be allowed, so it is not missing.
            Some(Err(refusal)) if refusal.kind == ErrorKind::Denied => {
                self.add(refusal.at(&action.span), Certainty::OnRunning)
            }
            Some(Err(fault)) => self.lacks("module", &action.name, fault.at(&action.span), Certainty::OnRunning),
            _ => {}
        }
    }

    pub fn python_uses(&self) -> IndexSet<String> {
        let readings = self.readings.iter().map(|reading| &**reading).chain(&self.variable_readings);
        let named = readings.flat_map(|reading| plugins(&reading.usage, self.engine)).map(|(name, _)| name);
        let looped =
            self.task.repeat.as_ref().and_then(|repeat| plugin(self.engine, Kind::Lookup, repeat.lookup.as_ref()?));
        let module = matches!(self.provider, Provider::Python).then(|| self.task.action.name.clone());
        module.into_iter().chain(named).chain(looped).collect()
    }
}
