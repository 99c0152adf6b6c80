//! Rendering against one set of variables.

use std::cell::{Cell, RefCell};

use foldhash::HashMap;
use playbox_value::{Diagnostic, Error, Result, Summary, Text, Value};

use super::budget::{self, Owner};
use super::compile::Template;
use super::interpreter::Interpreter;
use super::output::{self, Notes};
use super::syntax::Flavour;
use super::{Engine, Variables, is_whole_template, methods};
use crate::controller::Controller;

/// Renders values against one set of variables, which must not change while it lives: it remembers
/// the variables that it has rendered. Plug-ins get it as their context.
pub struct Scope<'a> {
    engine: &'a Engine,
    variables: &'a dyn Variables,
    /// Set when this scope stands for an entry of `hostvars`.
    pub(super) host: Option<Text>,
    remembered: RefCell<HashMap<usize, Remembered>>,
    /// The variables that templates have named.
    read: RefCell<foldhash::HashSet<Text>>,
    /// Which run of a template is under way, or zero, and how many have started.
    run: Cell<usize>,
    runs: Cell<usize>,
    volatile: Cell<bool>,
}

struct Remembered {
    /// Keeps the address that this is filed under from being reused.
    _written: Value,
    rendered: Value,
    /// A result that used a lookup or chance holds only within the template that asked for it.
    only_in_run: Option<usize>,
}

impl<'a> Scope<'a> {
    pub fn new(engine: &'a Engine, variables: &'a dyn Variables) -> Scope<'a> {
        let (read, run, runs, volatile) = Default::default();
        Scope { engine, variables, host: None, remembered: RefCell::default(), read, run, runs, volatile }
    }

    pub fn engine(&self) -> &'a Engine {
        self.engine
    }

    pub fn controller(&self) -> &'a dyn Controller {
        &*self.engine.controller
    }

    /// The variables as they were written, unrendered.
    pub fn variables(&self) -> &'a dyn Variables {
        self.variables
    }

    /// Renders every template in a value and decrypts its vault strings. The result is plain data:
    /// nothing in it is undefined, lazy or a tuple. `omit` is dropped from lists and dictionaries,
    /// and is returned as [`Value::Omit`] only when it is the whole result. O(1) for plain data.
    pub fn render(&self, value: &Value) -> Result<Value> {
        self.watched(|| output::finish(&self.resolve(value), &mut Err)).map_err(|error| error.at(value.span()))
    }

    /// As [`Scope::render`], but `omit` keeps its place, for a lookup that pairs or numbers what it is given.
    pub fn render_keeping_omit(&self, value: &Value) -> Result<Value> {
        let rendered = self.watched(|| output::finish_keeping_omit(&self.resolve(value)));
        rendered.map_err(|error| error.at(value.span()))
    }

    /// As [`Scope::render`], but what fails stays in place as [`Value::Undefined`], and lazy
    /// mappings, tuples and `omit` stay as they are.
    pub fn resolve(&self, value: &Value) -> Value {
        if !value.needs_rendering() {
            return value.clone();
        }
        let result = match value {
            Value::Template(text) => self.render_string(text).inspect(|rendered| self.note_if_vaulted(text, rendered)),
            Value::Vault(vaulted) => vaulted.open(|ciphertext| self.engine.decrypt(ciphertext)).map(Value::Str),
            _ => {
                budget::with_stack(|| value.try_map_items(|item| Ok(self.resolve_part(item)))).and_then(budget::bounded)
            }
        };
        result.unwrap_or_else(Value::deferred)
    }

    /// Inside a template, each part of a variable is rendered only once.
    fn resolve_part(&self, value: &Value) -> Value {
        if self.run.get() == 0 { self.resolve(value) } else { self.resolve_once(value) }
    }

    /// As [`Scope::resolve`], reusing an earlier result where that is safe.
    pub(crate) fn resolve_once(&self, value: &Value) -> Value {
        let Some(address) = value.address().filter(|_| value.needs_rendering()) else { return self.resolve(value) };
        if let Some(known) = self.remembered.borrow().get(&address) {
            match known.only_in_run {
                None => return known.rendered.clone(),
                Some(run) if run == self.run.get() => {
                    budget::note_volatile();
                    return known.rendered.clone();
                }
                Some(_) => {}
            }
        }
        let (rendered, taint) = budget::watch(|| self.resolve(value));
        // An error that came from meeting a cycle depends on where the cycle was entered.
        if !(taint.met_cycle && rendered.summary().has(Summary::UNDEFINED)) {
            let only_in_run = taint.volatile.then(|| self.run.get());
            self.remembered
                .borrow_mut()
                .insert(address, Remembered { _written: value.clone(), rendered: rendered.clone(), only_in_run });
        }
        rendered
    }

    pub(super) fn note_read(&self, name: &str) {
        if !self.read.borrow().contains(name) {
            self.read.borrow_mut().insert(name.into());
        }
    }

    /// Visits every list and dictionary in the variables read so far, without rendering any more.
    pub(crate) fn visit_read(&self, visit: &mut dyn FnMut(&Value)) {
        let names: Vec<_> = self.read.borrow().iter().cloned().collect();
        let mut pending: Vec<_> = names.iter().filter_map(|name| self.variables.get(name)).collect();
        while let Some(written) = pending.pop() {
            let known =
                written.address().and_then(|address| Some(self.remembered.borrow().get(&address)?.rendered.clone()));
            let value = known.unwrap_or(written);
            match &value {
                Value::List(items) => pending.extend(items.iter().cloned()),
                Value::Map(map) => pending.extend(map.values().cloned()),
                _ => continue,
            }
            visit(&value);
        }
    }

    fn render_string(&self, text: &Text) -> Result<Value> {
        let template = Template::cached(text, Flavour::Inline)?;
        let owner = self.host.clone().map_or(Owner::Scope(std::ptr::from_ref(self).addr()), Owner::Host);
        let render = || self.run(|| Interpreter::new(self, template).render());
        budget::exclusively(std::sync::Arc::as_ptr(template).addr(), owner, render)
            .map_err(|error| error.at(text.span()))
    }

    /// Runs one template or expression.
    pub(super) fn run<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.runs.update(|runs| runs + 1);
        let outer = self.run.replace(self.runs.get());
        let result = self.watched(|| budget::descend(work));
        self.run.set(outer);
        result
    }

    pub(super) fn watched<T>(&self, work: impl FnOnce() -> T) -> T {
        let (result, taint) = budget::watch(work);
        self.volatile.update(|volatile| volatile || taint.volatile);
        result
    }

    /// Whether anything rendered so far used a lookup, the clock or chance.
    pub fn was_volatile(&self) -> bool {
        self.volatile.get()
    }

    /// A variable, rendered. `None` if it is not set.
    pub fn variable(&self, name: &str) -> Result<Option<Value>> {
        self.variables.get(name).map(|value| self.render(&value)).transpose()
    }

    /// Renders a task's or a play's name. It never fails: each error is written into the text, as
    /// `<< error 1 - ... >>`, and returned.
    pub fn render_noting_errors(&self, value: &Value) -> (Value, Vec<Error>) {
        let mut notes = Notes::default();
        let result = match value {
            Value::Template(text) => Template::cached(text, Flavour::Inline)
                .and_then(|template| self.run(|| Interpreter::new(self, template).render_noting(&mut notes))),
            _ => Ok(self.resolve(value)),
        };
        let value = result.and_then(|value| notes.finish(&value)).unwrap_or_else(|error| notes.note(error));
        (value, notes.errors)
    }

    /// Evaluates a trusted string as a bare expression. A template is rendered first, and must give
    /// a trusted string.
    pub fn evaluate(&self, expression: &Value) -> Result<Value> {
        let value = self.expression(&self.render(expression)?, false);
        value.and_then(|value| output::finish(&value, &mut Err)).map_err(|error| error.at(expression.span()))
    }

    /// As [`Scope::evaluate`], for `debug: var=`: whatever is undefined is replaced by a note.
    pub fn evaluate_noting_errors(&self, expression: &Value) -> Result<(Value, Vec<Error>)> {
        let mut notes = Notes::default();
        let value = self.expression(&self.render(expression)?, false).unwrap_or_else(Value::deferred);
        let value = if value.is_omit() { value.to_string().into() } else { value };
        Ok((notes.finish(&value).map_err(|error| error.at(expression.span()))?, notes.errors))
    }

    fn expression(&self, expression: &Value, is_condition: bool) -> Result<Value> {
        let Some(text) = expression.as_text() else { return Ok(expression.clone()) };
        let template = Template::cached(text, Flavour::Expression)?;
        self.run(|| Interpreter::new(self, template).expression(is_condition)).map_err(|error| error.at(text.span()))
    }

    /// Evaluates one `when`, `until` or `assert` entry, as it was written. It must give a boolean.
    pub fn condition(&self, condition: &Value) -> Result<bool> {
        self.judge(condition).map_err(|error| self.with_origins(error, condition))
    }

    /// Adds to the hint where the condition's variables were set, since the fault is as often there.
    fn with_origins(&self, mut error: Error, condition: &Value) -> Error {
        let mut lines: Vec<String> = error.hint.take().into_iter().collect();
        for name in super::check_expression(condition).into_iter().flat_map(|usage| usage.variables) {
            let line = self.variables.origin(&name.name).map(|origin| format!("`{}` is set {origin}", name.name));
            lines.extend(line.filter(|line| !lines.contains(line)));
        }
        error.hint = (!lines.is_empty()).then(|| lines.join("\n"));
        error
    }

    fn judge(&self, condition: &Value) -> Result<bool> {
        let span = condition.span();
        // `when: "{{ x }}"` may give the answer, or an expression to evaluate in its turn.
        let expression = match condition {
            Value::Template(text) if !is_whole_template(text) => condition.clone(),
            Value::Template(text) if text.trim() != text.as_str() => self.render(&text.derive(text.trim()))?,
            _ => self.render(condition)?,
        };
        if expression.is_none() || expression.as_str().is_some_and(|text| text.trim().is_empty()) {
            return self.broken_condition(Error::new("Empty conditional expressions are not allowed.").at(span), true);
        }
        let blame = |error: Error| match error.is_undefined() {
            true => error.context("Error while evaluating conditional").at(span),
            false => error.context("Error rendering expression").at(span),
        };
        let result = self.expression(&expression, true).map_err(blame)?;
        let truth = result.defined().map_err(blame)?.is_truthy();
        if let Value::Bool(_) = result {
            return Ok(truth);
        }
        if expression.as_text().is_none() && !matches!(condition, Value::Template(_)) {
            return self.broken_condition(Error::new("Conditional expressions must be strings.").at(span), truth);
        }
        let origin = result.span().map(|span| format!(" at '{span}'")).unwrap_or_default();
        let message = format!(
            "Conditional result ({}) was derived from value of type '{}'{origin}. Conditionals must have a boolean result",
            Value::Bool(truth),
            result.type_name()
        );
        self.broken_condition(
            Error::new(message).at(span).with_hint("compare it, or add `| bool` or `is truthy`"),
            truth,
        )
    }

    fn broken_condition(&self, error: Diagnostic, truth: bool) -> Result<bool> {
        if !self.engine.allow_broken_conditionals {
            return Err(error);
        }
        self.engine.warn(error);
        Ok(truth)
    }

    /// Jinja's `value[key]`: an item, else an attribute, else [`Value::Undefined`].
    pub fn item(&self, value: &Value, key: &Value) -> Value {
        methods::member(value, key, false)
    }

    /// The value's method of this name, even if it has such a key too.
    pub fn method(&self, value: &Value, name: &str) -> Option<Value> {
        methods::has_method(value, name).then(|| methods::member(value, &name.into(), true))
    }
}
