//! A built-in callback's own settings: a variable, or else a key of `ansible.cfg`.

use std::path::PathBuf;

use playbox_project::config::absolute;
use playbox_value::{Error, Result, Value};

use crate::invocation::Invocation;

pub struct Options<'a> {
    pub invocation: &'a Invocation,
    pub section: &'static str,
}

impl Options<'_> {
    /// `key` is empty for a setting that only a variable can give.
    pub fn text(&self, variable: &str, key: &str) -> Option<String> {
        let Invocation { engine, settings, .. } = self.invocation;
        engine.controller.env(variable).or_else(|| Some(settings.sections.get(self.section)?.get(key)?.to_string()))
    }

    pub fn read<T>(
        &self,
        variable: &str,
        key: &str,
        wanted: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let name = if self.invocation.engine.controller.env(variable).is_some() { variable } else { key };
        let read = |text: String| read(text.trim()).ok_or_else(|| Error::new(format!("`{name}` must be {wanted}")));
        self.text(variable, key).map(read).transpose()
    }

    pub fn flag(&self, variable: &str, key: &str) -> Result<Option<bool>> {
        self.read(variable, key, "true or false", |text| {
            if text.is_empty() { Some(false) } else { Value::from(text).to_boolean() }
        })
    }

    pub fn path(&self, text: &str) -> PathBuf {
        absolute(&*self.invocation.engine.controller, &std::env::current_dir().unwrap_or_default(), text)
    }
}
