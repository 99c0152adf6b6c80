//! The project's variables: their templates, and whether a name is one of them.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use playbox_project::playbook::{Play, Task};
use playbox_template::{Hyphen, check};
use playbox_value::{ErrorKind, Map, Result, Severity, Span, Value};

use super::faults::Certainty;
use super::templates::{Reading, unquoted};
use super::{Walk, python, severity, traps};

#[derive(Default)]
pub struct Names {
    /// By address, since tasks share them. Each is held so that its address stays its own.
    layers: HashMap<usize, Map>,
    /// Set by tasks.
    pub assigned: HashSet<String>,
    /// Set by prompts and loops.
    local: HashSet<String>,
    /// Some come from files that only a run can read.
    pub has_unknown: bool,
    pub hyphens: Vec<Hyphen>,
    /// The Python plugins that they name.
    pub python: Vec<(python::Python, Span)>,
}

impl Walk<'_> {
    pub(super) fn play_variables(&mut self, play: &Play) {
        self.layer(&play.vars, true);
        self.names.local.extend(play.vars_prompt.iter().map(|prompt| prompt.name.value.to_string()));
        self.names.has_unknown |= play.vars_files.iter().any(|entry| entry.value.needs_rendering());
    }

    pub(super) fn task_variables(&mut self, task: &Task) {
        let of_role = task.role.iter().flat_map(|role| [&role.defaults, &role.vars, &role.params]);
        of_role.chain([&task.vars]).for_each(|layer| self.layer(layer, true));
        let of_loop = task.loop_control.iter().flat_map(|control| [&control.loop_var, &control.index_var]).flatten();
        self.names.local.extend(of_loop.map(|name| name.value.to_string()));
        self.names.assigned.extend(playbox_runner::task::assigned_names(task).map(String::from));
        self.names.has_unknown |= task.action.name == "include_vars";
    }

    /// Reads `vars_files` and the inventory's variables, which a run does only to settle a doubt.
    pub(super) fn variable_files(&mut self, plays: &[&Arc<Play>]) {
        let (run, inspects) = (self.run, self.is_check());
        if !inspects && self.names.hyphens.is_empty() {
            return;
        }
        let (mut inventory, mut folders) = (run.hosts.inventory.read().clone(), HashSet::<&Path>::new());
        for play in plays {
            let (layer, mut faults) = run.loader.file_variables(play);
            self.layer(&layer, inspects);
            if folders.insert(&play.directory) {
                inventory.set_playbook_dir(&play.directory);
                for host in inventory.hosts().chain(inventory.host("localhost")) {
                    match inventory.variables(host) {
                        Ok(variables) => variables.layers.iter().for_each(|layer| self.layer(&layer.vars, inspects)),
                        Err(fault) => faults.push(fault),
                    }
                }
            }
            for fault in faults.into_iter().filter(|_| inspects) {
                let is_excused = fault.kind != ErrorKind::Syntax;
                self.found.fault(fault, severity(is_excused), None);
            }
        }
    }

    pub(super) fn included_variables(&mut self, task: &Task, included: &Result<Map>) {
        let mut names = task.action.arguments.values();
        // An earlier task may write a file outside the project.
        let is_own = |name: &Value| !name.needs_rendering() && !name.to_str().starts_with(['/', '~']);
        match included {
            Ok(layer) => self.layer(layer, true),
            Err(fault) if names.all(is_own) && task.action.templated_arguments.is_empty() => {
                self.found.fault(fault.clone().at(&task.action.span), Severity::Warning, Some("files"));
            }
            Err(_) => {}
        }
    }

    fn layer(&mut self, layer: &Map, inspects: bool) {
        let address = std::ptr::from_ref(&**layer).addr();
        if layer.is_empty() || self.names.layers.insert(address, layer.clone()).is_some() || !inspects {
            return;
        }
        for value in layer.values().filter(|value| value.needs_rendering()) {
            match Reading::new(check(value), value) {
                Ok(reading) => {
                    let engine = &self.run.engine;
                    reading.faults(engine, Certainty::Possible).iter().for_each(|fault| self.note(fault, true, true));
                    let plugins = python::plugins(&reading.usage, engine);
                    self.names.python.extend(plugins.map(|(name, span)| (name, span.clone())));
                    self.names.hyphens.extend_from_slice(&reading.usage.hyphens);
                }
                Err(fault) => self.found.fault(unquoted(fault), Severity::Warning, None),
            }
        }
    }

    /// `item.end-item.start` is meant. So only a subtraction of something that nothing defines is a trap.
    pub(super) fn subtractions(&mut self) {
        let hyphens = std::mem::take(&mut self.names.hyphens);
        if hyphens.is_empty() {
            return;
        }
        let Names { layers, assigned, local, has_unknown, .. } = &self.names;
        let in_layers = layers.values().chain([&self.run.options.extra_vars]).flat_map(|layer| layer.keys());
        let by_tasks = assigned.iter().chain(local).map(String::as_str);
        let defined: HashSet<&str> =
            in_layers.filter_map(Value::as_str).chain(by_tasks).chain(["item", "groups", "hostvars"]).collect();
        let is_slip = |hyphen: &&Hyphen| {
            let may_be_defined = hyphen.operand().starts_with("ansible_") || *has_unknown && hyphen.tail.is_empty();
            !may_be_defined && !defined.contains(hyphen.operand())
        };
        let found: Vec<_> = hyphens.iter().filter(is_slip).map(traps::subtraction).collect();
        found.into_iter().for_each(|trap| self.found.trap(trap, "hyphens"));
    }

    /// Whether the play may have more than one batch, given enough hosts.
    pub(super) fn has_batches(&self, play: &Play) -> bool {
        const MANY_HOSTS: usize = 10_000;
        play.serial.as_ref().is_some_and(|serial| {
            match self.run.loader.using(&self.run.engine.on_trial()).render(play, serial) {
                Ok(serial) => {
                    playbox_runner::plan::batch_sizes(&serial, MANY_HOSTS).is_some_and(|sizes| sizes.len() > 1)
                }
                Err(_) => true,
            }
        })
    }
}
