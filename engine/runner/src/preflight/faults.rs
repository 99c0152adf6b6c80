//! What can be seen to be wrong with one task, without its variables.

use playbox_language::playbook::{ActionKind, RAW_PARAMS, Setting, Task, short_name};
use playbox_language::template::{Engine, Usage, check, check_expression};
use playbox_language::{Diagnostic, Result, Span, Value};
use playbox_sandbox::{ArgumentError, Module};

use super::Preflight;
use crate::Action;

pub struct Fault {
    pub diagnostic: Diagnostic,
    pub certainty: Certainty,
}

/// When a fault is sure to fail its task.
#[derive(Clone, Copy)]
pub enum Certainty {
    /// Whatever the task's conditions come to.
    OnReaching,
    OnRunning,
    /// Never: it may be in a part that is not evaluated.
    Possible,
}

struct Inspection<'a> {
    task: &'a Task,
    engine: &'a Engine,
    faults: Vec<Fault>,
}

pub fn of(task: &Task, preflight: &Preflight) -> Vec<Fault> {
    let mut inspection = Inspection { task, engine: preflight.loader.engine(), faults: Vec::new() };
    let action = &task.action;
    match (&action.kind, Action::named(&action.name)) {
        (ActionKind::Unknown, _) => inspection.add(unknown_module(task, preflight), Certainty::OnRunning),
        (ActionKind::Module, Some(own)) => inspection.action_arguments(own),
        (ActionKind::Module, None) => {
            preflight.sandbox.catalogue().find(&action.name).inspect(|module| inspection.module_arguments(module));
        }
        _ => {}
    }
    inspection.templates();
    inspection.flags();
    inspection.faults
}

fn unknown_module(task: &Task, preflight: &Preflight) -> Diagnostic {
    let action = &task.action;
    match short_name(&action.written) {
        "import_playbook" => Diagnostic::new("`import_playbook` is not a task").with_hint("put it among the plays"),
        _ => crate::module::unknown(preflight.sandbox, &action.written),
    }
    .at(&action.span)
}

impl<'a> Inspection<'a> {
    fn add(&mut self, diagnostic: Diagnostic, certainty: Certainty) {
        self.faults.push(Fault { diagnostic, certainty });
    }

    /// The arguments whose names are known now.
    fn arguments(&self) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        let named = self.task.action.arguments.iter().filter(|(name, _)| !name.needs_rendering());
        named.filter_map(|(name, value)| Some((name.as_str()?, value)))
    }

    fn bad_argument(&mut self, name: &str, value: &Value, fault: Diagnostic) {
        let action = &self.task.action;
        let fault = match name {
            RAW_PARAMS => Diagnostic::new(format!("`{}` takes no free-form text", action.written))
                .with_hint("write each argument as `key=value`, with quotes around a value that has spaces"),
            _ => fault,
        };
        let may_vanish = mentions(value, &["omit"]);
        self.add(fault.at(action.span_of(name)), if may_vanish { Certainty::Possible } else { Certainty::OnRunning });
    }

    fn action_arguments(&mut self, action: Action) {
        let Some(known) = action.parameters() else { return };
        for (name, value) in self.arguments().filter(|(name, _)| !known.contains(name)) {
            let fault =
                Diagnostic::new(format!("Unsupported parameters for ({}) module: {name}", self.task.action.name));
            self.bad_argument(name, value, fault.suggest(name, known));
        }
    }

    fn module_arguments(&mut self, module: &Module) {
        let (action, free_form) = (&self.task.action, module.spec().free_form.as_deref());
        let mut names = Vec::new();
        for (written, value) in self.arguments() {
            let name = free_form.filter(|_| written == RAW_PARAMS).unwrap_or(written);
            names.push(name);
            let literal = (!value.needs_rendering()).then(|| value.to_json());
            if let Err(fault) = module.check_argument(name, literal.as_ref()) {
                self.bad_argument(name, value, diagnostic(fault));
            }
        }
        let has_more = names.len() < action.arguments.len()
            || !action.templated_arguments.is_empty()
            || self.task.keywords.defaults_for(&action.name).next().is_some();
        // A misspelt name is one fault, not two.
        if !has_more
            && self.faults.is_empty()
            && let Err(fault) = module.check_required(&names)
        {
            self.add(diagnostic(fault).at(&action.span), Certainty::OnRunning);
        }
    }

    fn templates(&mut self) {
        let task = self.task;
        for (index, Setting { value, span, .. }) in task.keywords.when.iter().enumerate() {
            let certainty = if index == 0 { Certainty::OnReaching } else { Certainty::OnRunning };
            self.template(check_expression(value), value, span, certainty);
        }
        for Setting { value, span, .. } in task.changed_when.iter().chain(&task.failed_when).chain(&task.until) {
            self.template(check_expression(value), value, span, Certainty::Possible);
        }
        for (name, value) in self.arguments().filter(|(_, value)| value.needs_rendering()) {
            // `debug` prints a broken `var` instead of failing, and skips all under `verbosity`.
            let is_lenient =
                task.action.name == "debug" && (name == "var" || task.action.arguments.contains_key("verbosity"));
            let certainty = if is_lenient { Certainty::Possible } else { Certainty::OnRunning };
            self.template(check(value), value, task.action.span_of(name), certainty);
        }
        if let Some(repeat) = &task.repeat {
            let Setting { value, span, .. } = &repeat.items;
            self.template(check(value), value, span, Certainty::Possible);
            if let Some(Err(fault)) = repeat.lookup.as_ref().map(|lookup| self.engine.lookup(lookup)) {
                self.add(fault.at(span), Certainty::Possible);
            }
        }
    }

    fn template(&mut self, usage: Result<Usage>, value: &Value, span: &Span, certainty: Certainty) {
        let usage = match usage {
            Ok(usage) => usage,
            Err(fault) => return self.add(fault.at(span), certainty),
        };
        let engine = self.engine;
        let filters = usage.filters.iter().map(|used| (engine.filter(&used.name).err(), used));
        let tests = usage.tests.iter().map(|used| (engine.test(&used.name).err(), used));
        let lookups = usage.lookups.iter().map(|used| (engine.lookup(&used.name).err(), used));
        for (fault, used) in filters.chain(tests).chain(lookups) {
            let Some(fault) = fault else { continue };
            let has_branches = mentions(value, &["if", "and", "or", "for", "macro", "errors"]);
            self.add(fault.at(&used.span), if has_branches { Certainty::Possible } else { certainty });
        }
    }

    fn flags(&mut self) {
        let keywords = &self.task.keywords;
        let flags =
            [&keywords.becomes, &keywords.check_mode, &keywords.diff, &keywords.ignore_errors, &keywords.no_log];
        for Setting { value, span, .. } in flags.into_iter().flatten() {
            if !value.needs_rendering() && value.to_boolean().is_none() {
                let fault = Diagnostic::new(format!("expected true or false, but got {}", value.repr()));
                self.add(fault.at(span).with_hint("a variable needs \"{{ }}\" around it"), Certainty::OnRunning);
            }
        }
    }
}

fn diagnostic(fault: ArgumentError) -> Diagnostic {
    let mut diagnostic = Diagnostic::new(fault.message);
    diagnostic.hint = fault.hint;
    diagnostic
}

/// Whether any of these words is in a template or a condition.
fn mentions(value: &Value, words: &[&str]) -> bool {
    value
        .json_text()
        .replace("\\n", " ")
        .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .any(|word| words.contains(&word))
}
