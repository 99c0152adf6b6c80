//! What can be seen to be wrong with one task, without its variables.

use std::rc::Rc;

use playbox_language::playbook::{RAW_PARAMS, Setting, Task, short_name};
use playbox_language::template::Engine;
use playbox_language::{Diagnostic, Value};
use playbox_sandbox::manifest::Parameter;
use playbox_sandbox::{ArgumentError, Module};

use super::templates::{Files, Reading, mentions};
use super::{Lack, Preflight, Provider};
use crate::Action;
use crate::flow::Once;
use crate::retries::{BACKOFF_FORMS, Backoff};

pub struct Fault {
    pub diagnostic: Diagnostic,
    pub certainty: Certainty,
    pub lack: Option<Lack>,
}

/// When a fault is sure to fail its task.
#[derive(Clone, Copy)]
pub enum Certainty {
    /// Whatever the task's conditions come to.
    OnReaching,
    OnRunning,
    /// On running, unless an earlier task puts it right or the result makes it moot.
    /// `check` calls that an error, and `run` gives it its chance.
    Likely,
    /// Never: it may be in a part that is not evaluated.
    Possible,
}

pub struct Inspection<'a> {
    pub task: &'a Task,
    pub engine: &'a Engine,
    pub provider: Provider,
    pub faults: Vec<Fault>,
    pub readings: Vec<Rc<Reading>>,
}

pub fn inspect<'a>(task: &'a Task, preflight: &Preflight<'a>, files: &mut Files) -> Inspection<'a> {
    let (engine, provider) = (preflight.loader.engine(), Provider::of(task, preflight.sandbox));
    let mut inspection = Inspection { task, engine, provider, faults: Vec::new(), readings: Vec::new() };
    match (&inspection.provider, Action::named(&task.action.name)) {
        (Provider::Nothing, _) => {
            inspection.lacks(
                "module",
                short_name(&task.action.written),
                unknown_module(task, preflight),
                Certainty::OnRunning,
            );
        }
        (Provider::Python, _) => inspection.python_module(),
        (Provider::Engine, Some(own)) => inspection.action_arguments(own),
        (Provider::Component(module), _) => {
            let module = module.clone();
            inspection.module_arguments(&module);
            inspection.template_files(&module, files);
        }
        _ => {}
    }
    inspection.templates();
    inspection.keyword_values();
    inspection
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
    pub fn add(&mut self, diagnostic: Diagnostic, certainty: Certainty) {
        self.faults.push(Fault { diagnostic, certainty, lack: None });
    }

    pub fn lacks(&mut self, kind: &'static str, name: &str, diagnostic: Diagnostic, certainty: Certainty) {
        self.faults.push(Fault { diagnostic, certainty, lack: Some(Lack { kind, name: name.to_owned() }) });
    }

    /// Whether a run may find arguments that cannot be named now.
    pub fn has_hidden_arguments(&self) -> bool {
        let action = &self.task.action;
        self.arguments().count() < action.arguments.len()
            || !action.templated_arguments.is_empty()
            || self.task.keywords.defaults_for(&action.name).next().is_some()
    }

    /// The arguments whose names are known now.
    pub fn arguments(&self) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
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
            if let Some((own, _)) =
                parameter(module, name).filter(|(_, known)| known.unsupported.is_some() && !value.is_none())
            {
                let lack = Some(Lack { kind: "parameter", name: format!("{}.{own}", module.name()) });
                if literal.is_none() {
                    let fault = Diagnostic::new(format!("playbox does not support the parameter `{name}`"));
                    self.bad_argument(name, value, fault);
                }
                self.faults.last_mut().into_iter().for_each(|fault| fault.lack.clone_from(&lack));
            }
        }
        // A misspelt name is one fault, not two.
        if !self.has_hidden_arguments()
            && self.faults.is_empty()
            && let Err(fault) = module.check_required(&names)
        {
            self.add(diagnostic(fault).at(&action.span), Certainty::OnRunning);
        }
    }

    fn keyword_values(&mut self) {
        let keywords = &self.task.keywords;
        for flag in [&keywords.becomes, &keywords.check_mode, &keywords.diff, &keywords.ignore_errors, &keywords.no_log]
        {
            self.expect(flag, "true or false", |value| value.to_boolean().is_some());
        }
        self.expect(&keywords.run_once, "true, false or `play`", |value| Once::read(value).is_some());
        self.expect(&self.task.backoff, BACKOFF_FORMS, |value| Backoff::read(value).is_some());
    }

    fn expect(&mut self, keyword: &Option<Setting>, expected: &str, is_valid: fn(&Value) -> bool) {
        if let Some(Setting { value, span, .. }) =
            keyword.as_ref().filter(|set| !set.value.needs_rendering() && !is_valid(&set.value))
        {
            let fault = Diagnostic::new(format!("expected {expected}, but got {}", value.repr()));
            self.add(fault.at(span).with_hint("a variable needs \"{{ }}\" around it"), Certainty::OnRunning);
        }
    }
}

/// A module's parameter, by its name or an alias.
pub fn parameter<'m>(module: &'m Module, name: &str) -> Option<(&'m String, &'m Parameter)> {
    let parameters = &module.spec().parameters;
    let aliased = || parameters.iter().find(|(_, known)| known.aliases.iter().any(|alias| alias == name));
    parameters.get_key_value(name).or_else(aliased)
}

fn diagnostic(fault: ArgumentError) -> Diagnostic {
    let mut diagnostic = Diagnostic::new(fault.message);
    diagnostic.hint = fault.hint;
    diagnostic
}
