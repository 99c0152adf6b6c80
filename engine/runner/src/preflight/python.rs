//! What of a task is Python that was written for Ansible, and whether that may run.

use indexmap::IndexSet;
use playbox_language::ErrorKind;
use playbox_language::playbook::Task;
use playbox_language::python::Kind;
use playbox_language::template::Engine;
use playbox_sandbox::Sandbox;

use super::Provider;
use super::faults::{Certainty, Inspection};

/// The Python module and plugins that a task names.
pub fn python_uses(task: &Task, engine: &Engine, sandbox: &Sandbox) -> IndexSet<String> {
    let provider = Provider::of(task, sandbox);
    let mut inspection = Inspection { task, engine, provider, faults: Vec::new(), readings: Vec::new() };
    if let Provider::Component(module) = &inspection.provider {
        inspection.template_files(&module.clone(), &mut Default::default());
    }
    inspection.templates();
    inspection.python_uses()
}

impl Inspection<'_> {
    pub fn python_module(&mut self) {
        let action = &self.task.action;
        let admitted =
            self.engine.python.as_ref().and_then(|bridge| Some(bridge.admit_module(&*bridge.module(&action.name)?)));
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
        let named = self.readings.iter().flat_map(|reading| {
            let usage = &reading.usage;
            let lists = [(Kind::Filter, &usage.filters), (Kind::Test, &usage.tests), (Kind::Lookup, &usage.lookups)];
            lists.into_iter().flat_map(|(kind, list)| list.iter().map(move |used| (kind, used.name.as_str())))
        });
        let looped = self.task.repeat.as_ref().and_then(|repeat| Some((Kind::Lookup, repeat.lookup.as_deref()?)));
        let plugins = named.chain(looped).filter_map(|(kind, name)| self.engine.python_plugin(kind, name));
        let module = matches!(self.provider, Provider::Python).then(|| self.task.action.name.clone());
        module.into_iter().chain(plugins.map(|plugin| format!("the {} {}", plugin.kind.name(), plugin.name))).collect()
    }
}
