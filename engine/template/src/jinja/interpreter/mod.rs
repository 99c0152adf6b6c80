//! Runs a template's tree directly on our values, so that every operation has Python's meaning and
//! nothing is converted on the way in or out.

mod aliases;
mod calls;
mod composition;
mod expression;
mod globals;
mod hints;
mod loops;
mod mutation;
mod objects;
mod statement;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use playbox_value::{Error, Result, Text, Value};

use super::Scope;
use super::compile::Template;
use super::output::{Notes, Output};
use super::syntax::Place;
use super::syntax::ast::Statement;
use composition::Inheritance;
pub use globals::is_predefined;
use mutation::Changes;
pub use objects::Held;

/// A number that nothing else in the process has had.
fn unique_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

/// The local names of a template, a loop's pass or a macro's call.
#[derive(Default)]
struct Frame {
    names: Vec<(Text, Value)>,
    parent: Option<usize>,
    /// Imported without context: the playbook's variables are out of sight.
    isolated: bool,
    /// Non-zero once a macro refers to this frame, which must then outlive its block.
    captured: u64,
}

/// One run of one template, with all that it includes.
pub(super) struct Interpreter<'a> {
    scope: &'a Scope<'a>,
    /// The template whose code is running.
    template: Arc<Template>,
    /// Where includes are looked for ahead of the search path.
    first_folder: Option<&'a Path>,
    /// Otherwise it is a string of the playbook's.
    is_file: bool,
    frames: Vec<Frame>,
    frame: Option<usize>,
    loops: Vec<loops::Running>,
    output: Output,
    /// Variables already fetched.
    loaded: HashMap<Text, Value>,
    included: HashMap<Text, Arc<Template>>,
    inheritance: Inheritance,
    changes: Changes,
    is_condition: bool,
    /// Set while errors are to be written into the output.
    notes: Option<Notes>,
}

impl<'a> Interpreter<'a> {
    pub fn new(scope: &'a Scope<'a>, template: &Arc<Template>) -> Self {
        Interpreter {
            scope,
            template: template.clone(),
            first_folder: None,
            is_file: false,
            frames: Vec::new(),
            frame: None,
            loops: Vec::new(),
            output: Output::Empty,
            loaded: HashMap::default(),
            included: HashMap::default(),
            inheritance: Inheritance::default(),
            changes: Changes::new(template.parsed.mutates),
            is_condition: false,
            notes: None,
        }
    }

    pub fn including_from(self, first_folder: Option<&'a Path>) -> Self {
        Interpreter { first_folder, is_file: true, ..self }
    }

    /// The template's result, in which errors may still be deferred.
    pub fn render(&mut self) -> Result<Value> {
        let template = self.template.clone();
        match template.parsed.body.as_slice() {
            [Statement::Output(only)] => self.emit(only)?,
            _ => self.in_frame(None, |this| this.run_template(&template))?,
        }
        let value = std::mem::take(&mut self.output).into_value();
        let value = if template.parsed.embeds { value.untrusted() } else { value };
        // Jinja drops the last newline and those after tags. Ansible puts back any that ended the source.
        let (wanted, newline) = template.trailing_newlines;
        let missing = |text: &str| wanted.saturating_sub(text.len() - text.trim_end_matches('\n').len());
        Ok(match &value {
            Value::Str(text) if missing(text) > 0 => [text.as_str(), &newline.repeat(missing(text))].concat().into(),
            _ => value,
        })
    }

    /// Renders as far as it can, with errors written into the text.
    pub fn render_noting(&mut self, notes: &mut Notes) -> Result<Value> {
        self.notes = Some(std::mem::take(notes));
        let result = self.render();
        *notes = self.notes.take().unwrap_or_default();
        result.or_else(|error| {
            self.output.push(notes.note(error))?;
            self.output.push(notes.note(Error::new("template potentially truncated")))?;
            Ok(std::mem::take(&mut self.output).into_value())
        })
    }

    /// The value of a template that is a bare expression.
    pub fn expression(&mut self, is_condition: bool) -> Result<Value> {
        self.is_condition = is_condition;
        match self.template.clone().parsed.body.as_slice() {
            [Statement::Output(only)] => self.require(only),
            _ => Ok(Value::None),
        }
    }

    fn locate(&self, error: Error, place: &Place) -> Error {
        if error.span.is_some() { error } else { error.at(&self.template.locate(place)) }
    }

    /// Runs `work` with new local names, on top of those of `parent`.
    fn in_frame<T>(&mut self, parent: Option<usize>, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let isolated = parent.is_some_and(|parent| self.frames[parent].isolated);
        self.frames.push(Frame { parent, isolated, ..Frame::default() });
        let index = self.frames.len() - 1;
        let outer = self.frame.replace(index);
        let result = work(self);
        self.frame = outer;
        if self.frames.len() == index + 1 && self.frames[index].captured == 0 {
            self.frames.pop();
        }
        result
    }

    /// Runs `work` as code of another template.
    fn in_template<T>(&mut self, template: &Arc<Template>, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.changes.expected |= template.parsed.mutates;
        let outer = std::mem::replace(&mut self.template, template.clone());
        let result = super::budget::descend(|| work(self));
        self.template = outer;
        result
    }

    /// What `work` emits, as a value. If it emits something undefined, so is the value.
    fn capture(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<Value> {
        let outer = (std::mem::take(&mut self.output), std::mem::take(&mut self.inheritance.muted));
        let result = work(self);
        self.inheritance.muted = outer.1;
        let captured = std::mem::replace(&mut self.output, outer.0);
        super::plugins::defer_undefined(result.map(|()| captured.into_value()))
    }

    fn define(&mut self, name: &Text, value: Value) {
        let Some(frame) = self.frame else { return };
        let names = &mut self.frames[frame].names;
        match names.iter_mut().find(|(known, _)| known == name) {
            Some((_, slot)) => *slot = value,
            None => names.push((name.clone(), value)),
        }
    }

    /// A name's value as it was written: templates in it are not rendered yet.
    fn find(&mut self, name: &Text) -> Option<Value> {
        let mut next = self.frame;
        while let Some(frame) = next.map(|index| &self.frames[index]) {
            if let Some((_, value)) = frame.names.iter().find(|(known, _)| known == name) {
                return Some(value.clone());
            }
            next = frame.parent;
        }
        if self.frame.is_some_and(|frame| self.frames[frame].isolated) {
            return globals::find(name);
        }
        if let Some(value) = self.loaded.get(name) {
            return Some(value.clone());
        }
        let variables = self.scope.variables();
        self.scope.note_read(name);
        let value = match variables.get(name) {
            Some(value) if self.changes.expected => mutation::private_copy(&self.scope.resolve_once(&value)),
            Some(value) => value,
            None if name == "vars" => Value::Map(
                variables
                    .names()
                    .into_iter()
                    .filter(|name| !variables.is_unlisted(name))
                    .filter_map(|name| variables.get(&name).map(|value| (name, value)))
                    .collect(),
            ),
            None => return globals::find(name),
        };
        // A lone expression seldom reads a name twice, and is spared the table.
        if self.frame.is_some() || self.changes.expected {
            self.loaded.insert(name.clone(), value.clone());
        }
        Some(value)
    }
}
