//! Compiles the templates that a task holds or names, and finds the plugins that they lack.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use playbox_project::playbook::{ActionKind, Setting};
use playbox_sandbox::manifest::SourceKind;
use playbox_template::{Engine, Options, Usage, check, check_expression, check_file};
use playbox_value::{Diagnostic, ErrorKind, Map, Result, Span, Value};

use super::faults::{Certainty, Fault, Inspection};
use super::{Lack, Provider, connections, is_meta};
use crate::forecast::follow_variables;

/// A template or an expression, and what it refers to.
pub struct Reading {
    pub written: Value,
    pub usage: Usage,
}

/// The template files that have been compiled.
pub type Files = HashMap<(PathBuf, Options), Result<Rc<Reading>>>;

impl Reading {
    pub fn new(usage: Result<Usage>, written: &Value) -> Result<Rc<Self>> {
        Ok(Rc::new(Self { written: written.clone(), usage: usage? }))
    }

    pub fn reads_any(&self, names: &[&str]) -> Option<&playbox_template::Name> {
        self.usage.variables.iter().find(|used| names.contains(&used.name.as_str()))
    }

    /// Whether a part of it may not be evaluated.
    fn has_branches(&self) -> bool {
        mentions(&self.written, &["if", "and", "or", "for", "macro", "errors"])
    }

    /// Whether the value of a variable or a lookup that it names may go unused.
    fn may_pass_over(&self) -> bool {
        self.has_branches() || mentions(&self.written, &["default", "d", "ternary"])
    }

    /// The filters, tests and lookups that it uses and playbox does not have.
    pub fn faults(&self, engine: &Engine, certainty: Certainty) -> Vec<Fault> {
        let filters = self.usage.filters.iter().map(|used| ("filter", engine.filter(&used.name).err(), used));
        let tests = self.usage.tests.iter().map(|used| ("test", engine.test(&used.name).err(), used));
        let lookups = self.usage.lookups.iter().map(|used| ("lookup", engine.lookup(&used.name).err(), used));
        let has_branches = std::cell::LazyCell::new(|| self.has_branches());
        let missing = filters.chain(tests).chain(lookups).filter_map(|(kind, fault, used)| {
            let fault = fault?;
            let may_be_unused = used.is_for_items || *has_branches || kind == "lookup" && self.may_pass_over();
            Some(Fault {
                lack: (fault.kind != ErrorKind::Denied).then(|| Lack { kind, name: used.name.clone() }),
                diagnostic: fault.at(&used.span),
                certainty: if may_be_unused { Certainty::Possible } else { certainty },
            })
        });
        missing.collect()
    }
}

impl Inspection<'_> {
    pub fn templates(&mut self) {
        let task = self.task;
        let is_weighed = !playbox_runner::task::ignores_conditions(task);
        for (index, condition) in task.keywords.when.iter().enumerate() {
            let certainty = if index == 0 { Certainty::OnReaching } else { Certainty::OnRunning };
            self.condition(condition, if is_weighed { certainty } else { Certainty::Possible });
        }
        let breaks = task.loop_control.iter().filter(|_| task.repeat.is_some()).flat_map(|control| &control.break_when);
        for condition in task.changed_when.iter().chain(&task.failed_when).chain(&task.until).chain(breaks) {
            self.condition(condition, Certainty::Likely);
        }
        for Setting { value, span, .. } in task.register.iter().filter_map(|register| register.projection.as_ref()) {
            self.read(Reading::new(check_expression(value), value), span, Certainty::Possible);
        }
        self.argument_templates();
        self.keyword_templates();
        if let Some((repeat, name)) = task.repeat.as_ref().and_then(|repeat| Some((repeat, repeat.lookup.as_ref()?)))
            && let Err(fault) = self.engine.lookup(name)
        {
            let lack = (fault.kind != ErrorKind::Denied).then(|| Lack { kind: "lookup", name: name.clone() });
            self.faults.push(Fault { diagnostic: fault.at(&repeat.items.span), certainty: Certainty::Likely, lack });
        }
    }

    fn condition(&mut self, Setting { value, span, .. }: &Setting, certainty: Certainty) {
        // What is no expression at all comes to the same on every host.
        let is_constant = !value.needs_rendering() && value.as_str().is_none_or(|text| text.trim().is_empty());
        if !is_constant {
            self.read(Reading::new(check_expression(value), value), span, certainty);
        } else if let Err(fault) = self.sight.trial.scope(&Map::new()).condition(value) {
            self.add(fault.at(span), certainty);
        }
    }

    /// Each kind of task reads only some of the keywords that it inherits.
    fn keyword_templates(&mut self) {
        let (task, keywords) = (self.task, &self.task.keywords);
        let mut optional = vec![&task.retries, &task.delay, &task.backoff];
        if !is_meta(task) {
            optional.extend([&keywords.run_once, &keywords.any_errors_fatal, &keywords.throttle]);
            optional.extend([&keywords.no_log, &keywords.ignore_errors, &keywords.ignore_unreachable]);
        }
        if playbox_runner::task::has_result(task) {
            optional.extend([&keywords.notify, &keywords.delegate_to, &keywords.delegate_facts, &task.async_limit]);
            optional.extend([&keywords.check_mode, &keywords.diff, &keywords.timeout]);
        }
        let mut settings: Vec<&Setting> = optional.into_iter().flatten().collect();
        settings.extend(self.arguments.templates.iter().copied());
        settings.extend(task.repeat.as_ref().map(|repeat| &repeat.items));
        if let ActionKind::Templated(name) = &task.action.kind {
            settings.push(name);
        }
        let mut of_connection = Vec::new();
        if connections::connects(task) && !is_meta(task) {
            settings.extend(keywords.environment.iter().chain(&keywords.becomes).chain(&keywords.connection));
            // These are read only with `become`, or for some connections.
            let (user, method) = (&keywords.become_user, &keywords.become_method);
            let own =
                [user, method, &keywords.become_flags, &keywords.become_exe, &keywords.remote_user, &keywords.port];
            of_connection.extend(own.into_iter().flatten().map(|setting| (setting, Certainty::Possible)));
        }
        let all = settings.into_iter().map(|setting| (setting, Certainty::Likely)).chain(of_connection);
        for (Setting { value, span, .. }, certainty) in all.filter(|(setting, _)| setting.value.needs_rendering()) {
            self.read(Reading::new(check(value), value), span, certainty);
        }
    }

    fn argument_templates(&mut self) {
        let action = &self.task.action;
        for (name, value) in self.arguments.iter().collect::<Vec<_>>() {
            // `debug` prints a broken `var` instead of failing, and skips all under `verbosity`.
            let is_lenient = action.name == "debug" && (name == "var" || action.arguments.contains_key("verbosity"));
            let span = self.arguments.span_of(name);
            if value.needs_rendering() {
                let certainty = if is_lenient { Certainty::Possible } else { Certainty::OnRunning };
                self.read(Reading::new(check(value), value), span, certainty);
            }
            if matches!((action.name.as_str(), name), ("assert", "that") | ("debug", "var")) {
                for value in playbox_runner::keyword::one_or_many(value).iter().filter(|value| !value.needs_rendering())
                {
                    let certainty = if is_lenient { Certainty::Possible } else { Certainty::Likely };
                    self.read(Reading::new(check_expression(value), value), span, certainty);
                }
            }
        }
    }

    /// Compiles the variables that the task reads on its first host, directly or through others.
    pub fn variable_templates(&mut self) {
        let Some(variables) = self.sight.variables(self.task).next() else { return };
        let (mut readings, mut faults) = (Vec::new(), Vec::new());
        follow_variables(&variables, self.readings.iter().map(|reading| &reading.usage), |written, usage| {
            readings.extend(usage.iter().map(|usage| Reading { written: written.clone(), usage: usage.clone() }));
            true
        });
        // Only an entry that is read counts in a list or a map.
        let sure = self.sure_readings.iter().filter(|reading| !reading.may_pass_over());
        follow_variables(&variables, sure.map(|reading| &reading.usage), |written, usage| match usage {
            _ if written.as_str().is_none() => false,
            Ok(usage) => {
                let reading = Reading { written: written.clone(), usage: usage.clone() };
                faults.extend(reading.faults(self.engine, Certainty::Likely));
                !reading.may_pass_over()
            }
            Err(fault) => {
                faults.push(Fault::new(unquoted(fault.clone()), Certainty::Likely));
                false
            }
        });
        self.variable_readings = readings;
        self.faults.extend(faults);
    }

    /// Compiles the files that the task names outright as templates.
    pub fn template_files(&mut self, files: &mut Files) {
        let Provider::Component(module) = &self.provider else { return };
        let is_template = |name: &str| {
            module.signature().parameter(name).is_some_and(|(_, known)| known.source == Some(SourceKind::Template))
        };
        let named = self.arguments.iter().filter(|(name, value)| is_template(name) && !value.needs_rendering());
        for (name, value) in named.collect::<Vec<_>>() {
            let Some((file, options)) = value.as_str().zip(self.template_options()) else { continue };
            let span = self.arguments.span_of(name);
            let path = match self.find_file("templates", file) {
                Ok(Some(path)) => path,
                Ok(None) => continue,
                Err(missing) => return self.add(missing.at(span), Certainty::Possible),
            };
            let reading = files.entry((path, options)).or_insert_with_key(|(path, options)| {
                let source = self.engine.read_source(path).map_err(|error| error.with_kind(ErrorKind::NotFound))?;
                Reading::new(check_file(&source, options), &source.text().into())
            });
            // A vault without its password is no fault of the template.
            if !reading.as_ref().is_err_and(|error| error.kind == ErrorKind::NotFound) {
                self.read(reading.clone(), span, Certainty::Likely);
            }
        }
    }

    /// `None` where they are known only during a run.
    fn template_options(&self) -> Option<Options> {
        let mut options = Options::default();
        for (name, value) in self.arguments.iter().filter(|(name, _)| Options::NAMES.contains(name)) {
            options.set(name, Some(value).filter(|value| !value.needs_rendering())?).ok()?;
        }
        (!self.arguments.is_partial).then_some(options)
    }

    fn read(&mut self, reading: Result<Rc<Reading>>, span: &Span, certainty: Certainty) {
        match reading {
            Ok(reading) => {
                self.faults.extend(reading.faults(self.engine, certainty));
                self.sure_readings.extend((certainty <= Certainty::Likely).then(|| reading.clone()));
                self.readings.push(reading);
            }
            Err(fault) => self.add(fault.at(span), certainty),
        }
    }
}

/// The fault of a variable's template. The parser's own message would quote a part of what may be a password.
pub fn unquoted(fault: Diagnostic) -> Diagnostic {
    let Some(span) = fault.span.as_ref().filter(|span| span.source().is_secret()) else { return fault };
    Diagnostic::syntax("this encrypted value is not a valid template")
        .at(span)
        .with_hint("if it is plain text, mark it `!unsafe`")
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}

/// Whether any of these words is in a template or a condition.
pub fn mentions(value: &Value, wanted: &[&str]) -> bool {
    words(&value.json_text().replace("\\n", " ")).any(|word| wanted.contains(&word))
}
