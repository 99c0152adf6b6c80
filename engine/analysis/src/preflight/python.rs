//! What of a task is Python that was written for Ansible, and where that would run.

use std::sync::Arc;

use indexmap::IndexMap;
use playbox_project::playbook::Task;
use playbox_python::{Bridge, Module, Plugin, Verdict, Way};
use playbox_runner::run::Run;
use playbox_template::{Engine, Kind, Usage};
use playbox_value::{ErrorKind, Span};

use super::coverage::Provision;
use super::faults::{Certainty, Inspection};
use super::{Provider, Walk};
use crate::forecast::Sight;

#[derive(Clone)]
pub enum Python {
    Module(Arc<Module>),
    Plugin(Plugin),
}

impl Python {
    fn kind_and_name(&self) -> (&'static str, String) {
        match self {
            Self::Module(module) => ("module", module.name.clone()),
            Self::Plugin(plugin) => (plugin.kind, plugin.name.clone()),
        }
    }

    pub fn label(&self) -> String {
        match self.kind_and_name() {
            ("module", name) => name,
            (kind, name) => format!("the {kind} {name}"),
        }
    }

    pub fn verdict(&self, run: &Run) -> Option<Arc<Verdict>> {
        let bridge = Bridge::of(&run.engine)?;
        Some(match self {
            Self::Module(module) => bridge.examine_module(module, &run.sandbox),
            Self::Plugin(plugin) => bridge.examine_plugin(plugin, &run.sandbox),
        })
    }
}

/// The Python module and plugins that a task names, itself or through its variables.
pub fn python_uses(task: &Arc<Task>, sight: &Sight) -> Vec<Python> {
    let mut inspection = Inspection::new(task, sight);
    inspection.template_files(&mut Default::default());
    inspection.templates();
    inspection.variable_templates();
    inspection.python_uses().into_iter().map(|(python, _)| python).collect()
}

/// The Python plugins that a template names, each with its position.
pub fn plugins<'a>(usage: &'a Usage, engine: &'a Engine) -> impl Iterator<Item = (Python, &'a Span)> {
    let lists = [(Kind::Filter, &usage.filters), (Kind::Test, &usage.tests), (Kind::Lookup, &usage.lookups)];
    let named = lists.into_iter().flat_map(|(kind, list)| list.iter().map(move |used| (kind, used)));
    named.filter_map(move |(kind, used)| Some((plugin(engine, kind, &used.name)?, &used.span)))
}

fn plugin(engine: &Engine, kind: Kind, name: &str) -> Option<Python> {
    engine.foreign_plugin(kind, name).map(|plugin| Python::Plugin(plugin.into()))
}

impl Walk<'_> {
    /// Notes what would run a task's module and its Python plugins.
    pub(super) fn provisions(&mut self, inspection: &Inspection) {
        let action = &inspection.task.action;
        let provision = match &inspection.provider {
            Provider::Engine => Some(Provision::built_in("it is part of playbox's engine")),
            Provider::Component(module) if module.is_builtin() => {
                Some(Provision::built_in("it is part of playbox, and runs in the sandbox"))
            }
            Provider::Component(_) => Some(Provision::component()),
            Provider::Python | Provider::Undecided | Provider::Nothing => None,
        };
        if let Some(provision) = provision {
            self.coverage.provisions.entry(("module", action.name.clone())).or_insert((provision, action.span.clone()));
        }
        inspection.python_uses().iter().for_each(|(python, _)| self.provision(python, &action.span));
    }

    fn provision(&mut self, python: &Python, span: &Span) {
        let Some(verdict) = python.verdict(self.run) else { return };
        let entry = (python.label(), span.clone());
        if matches!(verdict.way, Way::Bridged | Way::NeedsBridge) && !self.coverage.python.contains(&entry) {
            self.coverage.python.push(entry);
        }
        self.coverage.provisions.entry(python.kind_and_name()).or_insert((Provision::of(&verdict), span.clone()));
    }

    /// Lists the plugins that variables name, unless a task was seen to use them.
    pub(super) fn python_in_variables(&mut self) {
        let mut uses = std::mem::take(&mut self.names.python);
        uses.retain(|(python, _)| self.is_check() && !self.coverage.provisions.contains_key(&python.kind_and_name()));
        for (python, span) in uses {
            self.provision(&python, &span);
            for (fault, _) in python.verdict(self.run).iter().flat_map(|verdict| &verdict.faults) {
                self.found.fault(fault.clone().at(&span), playbox_value::Severity::Warning, None);
            }
        }
    }
}

impl Inspection<'_> {
    pub fn python_module(&mut self) {
        let action = &self.task.action;
        let admitted = Bridge::of(self.engine).and_then(|bridge| {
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

    /// The libraries that the task's Python cannot have. That takes an interpreter, so a run finds it out by itself.
    pub fn python_libraries(&mut self) {
        for (python, is_used) in self.python_uses() {
            for (fault, is_met) in python.verdict(&self.sight.run).iter().flat_map(|verdict| &verdict.faults) {
                let certainty = if is_used && *is_met { Certainty::Likely } else { Certainty::Possible };
                self.add(fault.clone().at(&self.task.action.span), certainty);
            }
        }
    }

    /// Each with whether the task is sure to use it.
    fn python_uses(&self) -> Vec<(Python, bool)> {
        let bridge = Bridge::of(self.engine).filter(|_| matches!(self.provider, Provider::Python));
        let module = bridge.and_then(|bridge| bridge.module(&self.task.action.name)).map(Python::Module);
        let looped =
            self.task.repeat.as_ref().and_then(|repeat| plugin(self.engine, Kind::Lookup, repeat.lookup.as_ref()?));
        let sure = self.sure_readings.iter().map(|reading| (&**reading, true));
        let others = self.readings.iter().map(|reading| &**reading).chain(&self.variable_readings);
        let named = sure
            .chain(others.map(|reading| (reading, false)))
            .flat_map(|(reading, is_sure)| plugins(&reading.usage, self.engine).map(move |(it, _)| (it, is_sure)));
        let mut uses = IndexMap::new();
        for (python, is_sure) in module.into_iter().chain(looped).map(|python| (python, true)).chain(named) {
            uses.entry(python.label()).or_insert((python, is_sure));
        }
        uses.into_values().collect()
    }
}
