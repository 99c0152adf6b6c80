//! Reads the values of keywords, which may be templates.

use std::time::Duration;

use playbox_project::playbook::Setting;
use playbox_template::Scope;
use playbox_value::{Error, Result, Value};

/// What gives keywords and variables their values. In a run, that is a [`Scope`].
pub trait Render {
    fn render(&self, value: &Value) -> Result<Value>;
}

impl Render for Scope<'_> {
    fn render(&self, value: &Value) -> Result<Value> {
        Scope::render(self, value)
    }
}

/// Takes every template as unset, so that what is written out can be read ahead of a run.
pub struct AsWritten;

impl Render for AsWritten {
    fn render(&self, value: &Value) -> Result<Value> {
        Ok(if value.needs_rendering() { Value::None } else { value.clone() })
    }
}

/// Each method gives `None` for a keyword that is unset or null.
pub trait Keyword {
    /// The rendered value, converted. An error from `convert` gains the keyword's name and position.
    fn convert<T>(&self, scope: &dyn Render, convert: impl Fn(&Value) -> Result<T>) -> Result<Option<T>>;

    /// `expected` describes what `convert` accepts.
    fn read<T>(&self, scope: &dyn Render, expected: &str, convert: impl Fn(&Value) -> Option<T>) -> Result<Option<T>> {
        let unfit = |value: &Value| Error::new(format!("expected {expected}, but got {}", value.repr()));
        self.convert(scope, |value| convert(value).ok_or_else(|| unfit(value)))
    }

    fn value(&self, scope: &dyn Render) -> Result<Option<Value>> {
        self.convert(scope, |value| Ok(value.clone()))
    }

    fn flag(&self, scope: &dyn Render) -> Result<Option<bool>> {
        self.convert(scope, |value| value.to_boolean().ok_or_else(|| unconvertible(value, "bool", "true or false")))
    }

    fn text(&self, scope: &dyn Render) -> Result<Option<String>> {
        self.read(scope, "a string", scalar_text)
    }

    /// Negative numbers count as zero.
    fn count(&self, scope: &dyn Render) -> Result<Option<u64>> {
        let whole = |value: &Value| number(value).filter(|number| number.fract() == 0.0).map(|number| number as u64);
        self.convert(scope, |value| whole(value).ok_or_else(|| unconvertible(value, "int", "a whole number")))
    }

    fn seconds(&self, scope: &dyn Render) -> Result<Option<Duration>> {
        self.convert(scope, |value| seconds(value).ok_or_else(|| unconvertible(value, "float", "a number of seconds")))
    }
}

/// In Ansible's words, which playbooks compare `msg` with.
pub fn unconvertible(value: &Value, kind: &str, expected: &str) -> Error {
    Error::new(format!("The value {} could not be converted to '{kind}'.", value.repr()))
        .with_hint(format!("give {expected}"))
}

impl Keyword for Setting {
    fn convert<T>(&self, scope: &dyn Render, convert: impl Fn(&Value) -> Result<T>) -> Result<Option<T>> {
        match scope.render(&self.value).map_err(|error| error.at(&self.span))? {
            Value::Omit => self.outer.as_deref().map_or(Ok(None), |outer| outer.convert(scope, convert)),
            Value::None => Ok(None),
            value => convert(&value).map(Some).map_err(|error| match &self.keyword {
                Some(keyword) => error.context(format_args!("Error processing keyword '{keyword}'")).at(&self.span),
                None => error.at(&self.span),
            }),
        }
    }
}

impl Keyword for Option<Setting> {
    fn convert<T>(&self, scope: &dyn Render, convert: impl Fn(&Value) -> Result<T>) -> Result<Option<T>> {
        self.as_ref().map_or(Ok(None), |setting| setting.convert(scope, convert))
    }
}

/// The first of the conditions that does not hold. Those after it are not evaluated.
pub fn first_false<'a>(scope: &Scope, conditions: &'a [Setting]) -> Result<Option<&'a Setting>> {
    for condition in conditions {
        if !scope.condition(&condition.value).map_err(|error| error.at(&condition.span))? {
            return Ok(Some(condition));
        }
    }
    Ok(None)
}

/// Whether all the conditions hold, or `None` if there are none.
pub fn verdict(scope: &Scope, conditions: &[Setting]) -> Result<Option<bool>> {
    if conditions.is_empty() { Ok(None) } else { Ok(Some(first_false(scope, conditions)?.is_none())) }
}

/// The [`verdict`] of an `until`.
pub fn until_holds(scope: &Scope, conditions: &[Setting]) -> Result<Option<bool>> {
    verdict(scope, conditions).map_err(|error| error.context("An 'until' expression failed"))
}

/// A number, or a string that spells one.
pub fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.is_finite())
}

pub fn seconds(value: &Value) -> Option<Duration> {
    Duration::try_from_secs_f64(number(value)?.max(0.0)).ok()
}

pub fn scalar_text(value: &Value) -> Option<String> {
    (value.as_list().is_none() && !value.is_mapping()).then(|| value.to_str().into_owned())
}

/// A list's items, or a lone value as the only item.
pub fn one_or_many(value: &Value) -> &[Value] {
    value.as_list().map_or(std::slice::from_ref(value), |items| items)
}

pub fn variable_name(name: &Value) -> Result<&str> {
    name.as_str().filter(|name| playbox_project::is_variable_name(name)).ok_or_else(|| {
        Error::new(format!("Invalid variable name {}.", name.repr()))
            .with_hint("use letters, digits and underscores, and don't begin with a digit")
    })
}
