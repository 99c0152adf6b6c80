//! Reads the values of keywords, which may be templates.

use std::time::Duration;

use playbox_language::playbook::Setting;
use playbox_language::template::Scope;
use playbox_language::{Error, Result, Value};

/// Each method gives `None` for a keyword that is unset or null.
pub trait Keyword {
    /// The rendered value, converted. `expected` describes what `convert` accepts.
    fn read<T>(&self, scope: &Scope, expected: &str, convert: impl Fn(&Value) -> Option<T>) -> Result<Option<T>>;

    fn value(&self, scope: &Scope) -> Result<Option<Value>> {
        self.read(scope, "a value", |value| Some(value.clone()))
    }

    fn flag(&self, scope: &Scope) -> Result<Option<bool>> {
        self.read(scope, "true or false", Value::to_boolean)
    }

    fn text(&self, scope: &Scope) -> Result<Option<String>> {
        self.read(scope, "a string", scalar_text)
    }

    /// Negative numbers count as zero.
    fn count(&self, scope: &Scope) -> Result<Option<u64>> {
        self.read(scope, "a whole number", |value| number(value).filter(|n| n.fract() == 0.0).map(|n| n as u64))
    }

    fn seconds(&self, scope: &Scope) -> Result<Option<Duration>> {
        self.read(scope, "a number of seconds", seconds)
    }
}

impl Keyword for Setting {
    fn read<T>(&self, scope: &Scope, expected: &str, convert: impl Fn(&Value) -> Option<T>) -> Result<Option<T>> {
        match scope.render(&self.value).map_err(|error| error.at(&self.span))? {
            Value::Omit => self.outer.as_deref().map_or(Ok(None), |outer| outer.read(scope, expected, convert)),
            Value::None => Ok(None),
            value => match convert(&value) {
                Some(converted) => Ok(Some(converted)),
                None => Err(Error::new(format!("expected {expected}, but got {}", value.repr())).at(&self.span)),
            },
        }
    }
}

impl Keyword for Option<Setting> {
    fn read<T>(&self, scope: &Scope, expected: &str, convert: impl Fn(&Value) -> Option<T>) -> Result<Option<T>> {
        self.as_ref().map_or(Ok(None), |setting| setting.read(scope, expected, convert))
    }
}

/// The first of the conditions that does not hold. Those after it are not evaluated.
pub fn first_false<'a>(scope: &Scope, keyword: &str, conditions: &'a [Setting]) -> Result<Option<&'a Setting>> {
    for condition in conditions {
        let blame = |error: Error| error.context(format_args!("cannot evaluate `{keyword}`")).at(&condition.span);
        if !scope.condition(&condition.value).map_err(blame)? {
            return Ok(Some(condition));
        }
    }
    Ok(None)
}

/// Whether all the conditions hold, or `None` if there are none.
pub fn verdict(scope: &Scope, keyword: &str, conditions: &[Setting]) -> Result<Option<bool>> {
    if conditions.is_empty() { Ok(None) } else { Ok(Some(first_false(scope, keyword, conditions)?.is_none())) }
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
    name.as_str().filter(|name| playbox_language::playbook::is_variable_name(name)).ok_or_else(|| {
        Error::new(format!("Invalid variable name {}.", name.repr()))
            .with_hint("use letters, digits and underscores, and don't begin with a digit")
    })
}
