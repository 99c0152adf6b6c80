//! Rendering against one set of variables.

use std::path::{Path, PathBuf};

use super::{Args, Engine, Options, Variables};
use crate::controller::Controller;
use crate::{Map, Result, Value, bail};

/// Renders values against one set of variables, which must not change while it lives: it remembers
/// the variables that it has rendered. Plug-ins get it as their context.
pub struct Scope<'a> {
    engine: &'a Engine,
    variables: &'a dyn Variables,
}

impl<'a> Scope<'a> {
    pub fn new(engine: &'a Engine, variables: &'a dyn Variables) -> Scope<'a> {
        Scope { engine, variables }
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
        Ok(self.resolve(value).fully_defined()?.clone())
    }

    /// As [`Scope::render`], but what fails stays in place as [`Value::Undefined`], and lazy
    /// mappings, tuples and `omit` stay as they are.
    pub fn resolve(&self, value: &Value) -> Value {
        if value.needs_rendering() {
            Value::deferred(crate::Error::new("this build cannot render"))
        } else {
            value.clone()
        }
    }

    /// A variable, rendered. `None` if it is not set.
    pub fn variable(&self, name: &str) -> Result<Option<Value>> {
        self.variables.get(name).map(|value| self.render(&value)).transpose()
    }

    /// Evaluates a trusted string as a bare expression, as `debug: var=` does.
    pub fn evaluate(&self, _expression: &Value) -> Result<Value> {
        bail!("this build cannot render")
    }

    /// Evaluates one `when`, `until` or `assert` entry, as it was written. It must give a boolean.
    pub fn condition(&self, _condition: &Value) -> Result<bool> {
        bail!("this build cannot render")
    }

    /// Renders a template file, with `extra` on top of the variables and `template_path`,
    /// `ansible_managed` and the like set. Includes are looked for beside it and on the search path.
    /// A file that is one expression keeps its type, and an empty one gives `None`.
    pub fn render_file(&self, _path: &Path, _options: &Options, _extra: &Map) -> Result<Value> {
        bail!("this build cannot render")
    }

    /// As [`Scope::render_file`], giving the text that the `template` module writes.
    pub fn render_file_text(&self, _path: &Path, _options: &Options, _extra: &Map) -> Result<String> {
        bail!("this build cannot render")
    }

    /// The variable `ansible_search_path`, then `playbook_dir`.
    pub fn search_path(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Looks for `folder/name` and then `name` in each place on the search path, where `folder` is
    /// `files`, `templates` or `vars`. The error is of the kind `NotFound` and lists what was tried.
    pub fn find_file(&self, _folder: &str, _name: &str) -> Result<PathBuf> {
        bail!("this build cannot render")
    }

    /// Jinja's `value[key]`: an item, else an attribute, else [`Value::Undefined`].
    pub fn item(&self, value: &Value, key: &Value) -> Value {
        value.get_item(key).unwrap_or_else(|| Value::undefined("no such attribute"))
    }

    /// Applies a filter by name, as `map` does. The result may be [`Value::Undefined`].
    pub fn call_filter(&self, name: &str, input: &Value, args: &Args) -> Result<Value> {
        (self.engine.filter(name)?.function)(self, input, args)
    }

    /// Applies a test by name, as `select` does.
    pub fn call_test(&self, name: &str, input: &Value, args: &Args) -> Result<bool> {
        (self.engine.test(name)?.function)(self, input, args)
    }

    /// Runs a lookup as `query()` does. The terms may be unrendered, as those of `with_*` are.
    pub fn call_lookup(&self, name: &str, args: &Args) -> Result<Vec<Value>> {
        (self.engine.lookup(name)?.function)(self, args)
    }

    /// Whether anything rendered so far used a lookup, the clock or chance.
    pub fn was_volatile(&self) -> bool {
        false
    }
}
