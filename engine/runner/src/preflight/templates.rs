//! Compiles the templates that a task holds or names, and finds the plugins that they lack.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use playbox_language::playbook::Setting;
use playbox_language::template::{Engine, Options, Usage, check, check_expression, check_file};
use playbox_language::{ErrorKind, Map, Result, Span, Value};
use playbox_sandbox::Module;
use playbox_sandbox::manifest::SourceKind;

use super::Lack;
use super::faults::{Certainty, Fault, Inspection};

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

    pub fn reads_any(&self, names: &[&str]) -> Option<&playbox_language::template::Name> {
        self.usage.variables.iter().find(|used| names.contains(&used.name.as_str()))
    }

    /// The filters, tests and lookups that it uses and playbox does not have.
    pub fn faults(&self, engine: &Engine, certainty: Certainty) -> Vec<Fault> {
        let filters = self.usage.filters.iter().map(|used| ("filter", engine.filter(&used.name).err(), used));
        let tests = self.usage.tests.iter().map(|used| ("test", engine.test(&used.name).err(), used));
        let lookups = self.usage.lookups.iter().map(|used| ("lookup", engine.lookup(&used.name).err(), used));
        let has_branches =
            std::cell::LazyCell::new(|| mentions(&self.written, &["if", "and", "or", "for", "macro", "errors"]));
        let missing = filters.chain(tests).chain(lookups).filter_map(|(kind, fault, used)| {
            let fault = fault?;
            Some(Fault {
                lack: (fault.kind != ErrorKind::Denied).then(|| Lack { kind, name: used.name.clone() }),
                diagnostic: fault.at(&used.span),
                certainty: if *has_branches { Certainty::Possible } else { certainty },
            })
        });
        missing.collect()
    }
}

impl Inspection<'_> {
    pub fn templates(&mut self) {
        let (task, keywords) = (self.task, &self.task.keywords);
        for (index, Setting { value, span, .. }) in keywords.when.iter().enumerate() {
            let certainty = if index == 0 { Certainty::OnReaching } else { Certainty::OnRunning };
            self.read(Reading::new(check_expression(value), value), span, certainty);
        }
        for Setting { value, span, .. } in task.changed_when.iter().chain(&task.failed_when).chain(&task.until) {
            self.read(Reading::new(check_expression(value), value), span, Certainty::Likely);
        }
        self.argument_templates();
        let optional = [&keywords.delegate_to, &keywords.become_user, &keywords.notify, &task.retries, &task.delay];
        let others =
            optional.into_iter().flatten().chain(&keywords.environment).chain(&task.action.templated_arguments);
        let others = others.chain(task.repeat.as_ref().map(|repeat| &repeat.items));
        for Setting { value, span, .. } in others.filter(|setting| setting.value.needs_rendering()) {
            self.read(Reading::new(check(value), value), span, Certainty::Likely);
        }
        if let Some((repeat, name)) = task.repeat.as_ref().and_then(|repeat| Some((repeat, repeat.lookup.as_ref()?)))
            && let Err(fault) = self.engine.lookup(name)
        {
            self.lacks("lookup", name, fault.at(&repeat.items.span), Certainty::Possible);
        }
    }

    fn argument_templates(&mut self) {
        let action = &self.task.action;
        for (name, value) in self.arguments() {
            // `debug` prints a broken `var` instead of failing, and skips all under `verbosity`.
            let is_lenient = action.name == "debug" && (name == "var" || action.arguments.contains_key("verbosity"));
            let span = action.span_of(name);
            if value.needs_rendering() {
                let certainty = if is_lenient { Certainty::Possible } else { Certainty::OnRunning };
                self.read(Reading::new(check(value), value), span, certainty);
            }
            if matches!((action.name.as_str(), name), ("assert", "that") | ("debug", "var")) {
                for value in crate::keyword::one_or_many(value).iter().filter(|value| !value.needs_rendering()) {
                    let certainty = if is_lenient { Certainty::Possible } else { Certainty::Likely };
                    self.read(Reading::new(check_expression(value), value), span, certainty);
                }
            }
        }
    }

    /// Compiles the files that the task names outright as templates.
    pub fn template_files(&mut self, module: &Module, files: &mut Files) {
        let parameters = &module.spec().parameters;
        let is_template =
            |name: &str| parameters.get(name).is_some_and(|known| known.source == Some(SourceKind::Template));
        for (name, value) in self.arguments().filter(|(name, value)| is_template(name) && !value.needs_rendering()) {
            let Some((file, options)) = value.as_str().zip(self.template_options()) else { continue };
            let search_path: Value = self.task.search_path.iter().map(PathBuf::as_path).collect();
            let found =
                self.engine.scope(&Map::from([("ansible_search_path", search_path)])).find_file("templates", file);
            let span = self.task.action.span_of(name);
            let path = match found {
                Ok(path) => path,
                // An earlier task may write it.
                Err(_) if file.starts_with(['/', '~']) => continue,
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
        for (name, value) in self.arguments().filter(|(name, _)| Options::NAMES.contains(name)) {
            options.set(name, Some(value).filter(|value| !value.needs_rendering())?).ok()?;
        }
        (!self.has_hidden_arguments()).then_some(options)
    }

    fn read(&mut self, reading: Result<Rc<Reading>>, span: &Span, certainty: Certainty) {
        match reading {
            Ok(reading) => {
                self.faults.extend(reading.faults(self.engine, certainty));
                self.readings.push(reading);
            }
            Err(fault) => self.add(fault.at(span), certainty),
        }
    }
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}

/// Whether any of these words is in a template or a condition.
pub fn mentions(value: &Value, wanted: &[&str]) -> bool {
    words(&value.json_text().replace("\\n", " ")).any(|word| wanted.contains(&word))
}
