//! Holds a task's arguments, as they are written, to the rules of its module or action.

use playbox_runner::Action;
use playbox_runner::actions::role_arguments_fault;
use playbox_sandbox::manifest::SourceKind;
use playbox_sandbox::{ArgumentError, Signature};
use playbox_template::check;
use playbox_value::key_value::RAW_PARAMS;
use playbox_value::{Diagnostic, ErrorKind, Map, Value};

use super::faults::{Certainty, Fault, Inspection};
use super::templates::mentions;
use super::{Lack, Provider};
use crate::forecast::follow_variables;

/// Only a template with no text around it can give `omit`, or a null.
fn is_whole_template(value: &Value) -> bool {
    let text = value.as_str().filter(|_| value.needs_rendering()).unwrap_or_default().trim();
    text.starts_with('{') && text.ends_with('}')
}

impl<'a> Inspection<'a> {
    /// Whether `omit` is in the template, or in a variable that it leads to on any host.
    fn may_be_omitted(&self, value: &Value) -> bool {
        let Some(usage) = is_whole_template(value).then(|| check(value).ok()).flatten() else { return false };
        let mut is_found = mentions(value, &["omit"]);
        let mut on_hosts = self.sight.variables(self.task);
        while !is_found && let Some(variables) = on_hosts.next() {
            follow_variables(&variables, [&usage], |value, _| {
                is_found |= mentions(value, &["omit"]);
                !is_found
            });
        }
        is_found
    }

    /// The fault that `judge` finds even when it is told which arguments may be left out. Finding those takes time.
    fn despite_omissions(&self, judge: impl Fn(&[&'a str]) -> Option<Diagnostic>) -> Option<Diagnostic> {
        let arguments = || self.arguments.iter();
        let plainly = arguments().filter(|(_, value)| is_whole_template(value) && mentions(value, &["omit"]));
        judge(&plainly.map(|(name, _)| name).collect::<Vec<_>>())?;
        judge(&arguments().filter(|(_, value)| self.may_be_omitted(value)).map(|(name, _)| name).collect::<Vec<_>>())
    }

    /// `has_unknown` says that a variable which cannot be seen may hold `omit`.
    fn certainty_of(&self, values: &[&Value], has_unknown: bool) -> Certainty {
        if has_unknown && values.iter().any(|value| is_whole_template(value)) {
            Certainty::Likely
        } else {
            Certainty::OnRunning
        }
    }

    fn bad_argument(&self, name: &str, value: &Value, fault: Diagnostic, has_unknown: bool) -> Fault {
        let fault = match name {
            RAW_PARAMS => Diagnostic::new(format!("`{}` takes no free-form text", self.task.action.written))
                .with_hint("write each argument as `key=value`, with quotes around a value that has spaces"),
            _ => fault,
        };
        let certainty = if self.may_be_omitted(value) {
            Certainty::UnlessOmitted
        } else {
            self.certainty_of(&[value], has_unknown)
        };
        Fault::new(fault.at(self.arguments.span_of(name)), certainty)
    }

    /// Adds a fault of the arguments taken together, unless one is faulty: a misspelt name is one fault, not two.
    fn add_combined(&mut self, has_unknown: bool, judge: impl Fn(&Self, &[&'a str]) -> Option<Diagnostic>) {
        if self.faults.iter().all(|fault| fault.certainty > Certainty::Likely)
            && let Some(fault) = self.despite_omissions(|optional| judge(self, optional))
        {
            // An argument that is missing stays so, whatever else is omitted.
            let is_excess = fault.span.as_ref().is_some_and(|span| *span != self.task.action.span);
            let values: Vec<&Value> = self.arguments.iter().map(|(_, value)| value).collect();
            self.add(fault.at(&self.task.action.span), self.certainty_of(&values, has_unknown && is_excess));
        }
    }

    pub fn action_arguments(&mut self, action: Action, has_unknown: bool) {
        // Text in the place of its arguments stands for a whole map of them.
        if !(self.arguments.is_partial && self.arguments.iter().any(|(name, _)| name == RAW_PARAMS)) {
            self.declared_arguments(action.signature(), has_unknown);
        } else if let Some((name, text)) =
            self.arguments.iter().find(|(name, text)| *name == RAW_PARAMS && !text.needs_rendering())
            && let Err(fault) = action.signature().check_argument(name, None)
        {
            self.faults.push(self.bad_argument(name, text, diagnostic(fault), has_unknown));
        }
        if self.arguments.is_partial {
            return;
        }
        self.add_combined(has_unknown, |this, optional| {
            let rehearse = |left_out: &[&str]| {
                let given = this.arguments.iter().filter(|(name, _)| !left_out.contains(name));
                let stand_in = |value: &Value| {
                    if value.needs_rendering() { Value::undefined("a template") } else { value.clone() }
                };
                let arguments: Map = given.map(|(name, value)| (name, stand_in(value))).collect();
                action.rehearse(&this.sight.run, this.task, &arguments).err().filter(|fault| !fault.is_undefined())
            };
            rehearse(optional).filter(|fault| optional.is_empty() || rehearse(&[]).as_ref() == Some(fault))
        });
    }

    pub fn declared_arguments(&mut self, module: Signature, has_unknown: bool) {
        let free_form = module.0.free_form.as_deref();
        let own_name = |written: &'a str| free_form.filter(|_| written == RAW_PARAMS).unwrap_or(written);
        for (written, value) in self.arguments.iter() {
            let name = own_name(written);
            let unsupported = module.parameter(name).filter(|(_, known)| known.unsupported.is_some());
            // Any value but a null stands for a template, where all are refused alike.
            let literal =
                if value.needs_rendering() { unsupported.map(|_| true.into()) } else { Some(value.to_json()) };
            let Err(fault) = module.check_argument(name, literal.as_ref()) else { continue };
            let mut fault = self.bad_argument(name, value, diagnostic(fault), has_unknown);
            if let Some((own, _)) = unsupported.filter(|_| fault.certainty != Certainty::UnlessOmitted) {
                fault.lack = Some(Lack { kind: "parameter", name: format!("{}.{own}", module.0.name) });
                fault.certainty = if is_whole_template(value) { Certainty::Possible } else { fault.certainty };
            }
            self.faults.push(fault);
        }
        self.add_combined(has_unknown, |this, optional| {
            let (mut literals, mut templates) = (serde_json::Map::new(), Vec::new());
            let mut doubtful: Vec<&str> = optional.iter().map(|name| own_name(name)).collect();
            for (name, value) in this.arguments.iter().filter(|(name, _)| !optional.contains(name)) {
                match value.needs_rendering() {
                    true => templates.push(own_name(name)),
                    false => drop(literals.insert(own_name(name).to_owned(), value.to_json())),
                }
            }
            doubtful.extend(module.0.parameters.keys().filter(|_| this.arguments.is_partial).map(String::as_str));
            let fault = module.check_together(literals, &templates, &doubtful).err()?;
            let is_this = |written: &'a str| {
                let own = module.parameter(own_name(written)).map(|(own, _)| own);
                own.is_some() && own == fault.parameter.as_ref()
            };
            let place =
                this.arguments.iter().find(|(name, _)| is_this(name)).map(|(name, _)| this.arguments.span_of(name));
            Some(diagnostic(fault).at(place))
        });
    }

    /// Holds the first host's variables to a role's argument spec. The run may yet be given others, with `-e`.
    pub fn role_arguments(&mut self) {
        if Action::named(&self.task.action.name) != Some(Action::ValidateArgumentSpec) {
            return;
        }
        let variables = self.sight.variables(self.task).next().filter(|variables| variables.host.is_some());
        if let Some(fault) = variables.and_then(|variables| role_arguments_fault(&variables, self.task)) {
            let place = self.task.role.as_ref().map_or(&self.task.span, |role| &role.span);
            self.add(fault.at(place), Certainty::Possible);
        }
    }

    /// Looks for the files on the controller that the task names outright.
    pub fn source_files(&mut self) {
        let Provider::Component(module) = &self.provider else { return };
        // Such as `remote_src`.
        let may_be_on = |switch: &str| {
            let is_default =
                module.signature().parameter(switch).is_some_and(|(_, known)| known.default == Some(true.into()));
            is_default || self.arguments.iter().any(|(name, _)| name == switch)
        };
        let mut missing = Vec::new();
        for (written, value) in self.arguments.iter().filter(|(_, value)| !value.needs_rendering()) {
            let name = module.spec().free_form.as_deref().filter(|_| written == RAW_PARAMS).unwrap_or(written);
            let Some(((_, parameter), text)) = module.signature().parameter(name).zip(value.as_str()) else { continue };
            let file = match parameter.source {
                _ if self.arguments.is_partial || parameter.only_if.is_some() => None,
                _ if parameter.unless.as_deref().is_some_and(may_be_on) => None,
                Some(SourceKind::File) if !text.contains("://") => Some(text.to_owned()),
                Some(SourceKind::Program) => shlex::Shlex::new(text).next(),
                _ => None,
            };
            let fault = file.and_then(|file| self.find_file("files", &file).err());
            missing.extend(fault.map(|fault| fault.at(self.arguments.span_of(written))));
        }
        missing.into_iter().for_each(|fault| self.add(fault, Certainty::Possible));
    }

    /// `None` for a missing file outside the project, which an earlier task may well write.
    pub fn find_file(&self, folder: &str, name: &str) -> Result<Option<std::path::PathBuf>, Diagnostic> {
        let search_path: Value = self.task.search_path.iter().map(|path| path.as_path()).collect();
        match self.engine.scope(&Map::from([("ansible_search_path", search_path)])).find_file(folder, name) {
            Ok(path) => Ok(Some(path)),
            Err(_) if name.starts_with(['/', '~']) => Ok(None),
            Err(missing) => Err(missing.with_kind(ErrorKind::NotFound)),
        }
    }
}

fn diagnostic(fault: ArgumentError) -> Diagnostic {
    let mut diagnostic = Diagnostic::new(fault.message);
    diagnostic.hint = fault.hint;
    diagnostic
}
