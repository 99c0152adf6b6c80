//! What filters, tests and lookups share: reading arguments, bounding results, sorting.

use std::sync::Arc;

use playbox_pattern::{Flags, Pattern};
use playbox_value::{Args, Error, List, Map, Result, Value, check_items, check_text};

use crate::jinja::{Filter, Library, Scope};

/// Adds a filter that takes no arguments.
pub fn simple<'a, R: Into<Value>>(
    library: &'a mut Library,
    name: &'static str,
    function: impl Fn(&Value) -> Result<R> + Send + Sync + 'static,
) -> &'a mut Filter {
    library.filter(name, move |_, input, args| args.bind([]).and_then(|[]| function(input)).map(Into::into))
}

pub fn wrong_type(wanted: &str, value: &Value) -> Error {
    against_rule(&format!("expected {wanted}"), value)
}

/// As [`wrong_type`], for a rule that is in Ansible's words because playbooks look for them in `msg`.
pub fn against_rule(rule: &str, value: &Value) -> Error {
    match value.defined() {
        Ok(Value::Big(_)) => Error::new(format!("{rule}, not an integer this large")),
        Ok(_) => Error::new(format!("{rule}, not a value of type '{}'", value.type_name())),
        Err(error) => error,
    }
}

pub fn string(value: &Value) -> Result<&str> {
    value.as_str().ok_or_else(|| wrong_type("a string", value))
}

pub fn integer(value: &Value) -> Result<i128> {
    value.as_int().ok_or_else(|| wrong_type("an integer", value))
}

pub fn number(value: &Value) -> Result<f64> {
    value.as_f64().ok_or_else(|| wrong_type("a number", value))
}

pub fn list(value: &Value) -> Result<&[Value]> {
    value.as_list().map(|items| &items[..]).ok_or_else(|| wrong_type("a list", value))
}

pub fn dictionary(value: &Value) -> Result<Map> {
    value.to_map().ok_or_else(|| wrong_type("a dictionary", value))
}

/// The items of a filter that reads every one, so that an undefined item makes its result undefined.
/// What lies deeper may still be undefined.
pub fn defined_items(value: &Value) -> Result<List> {
    let items = value.iterate()?;
    items.iter().try_for_each(|item| item.defined().map(drop))?;
    Ok(items)
}

/// As [`defined_items`], for the values of a dictionary.
pub fn defined_entries(value: &Value) -> Result<Map> {
    let map = dictionary(value)?;
    // Ansible lets the entries of a host in `hostvars` stay undefined until they are read.
    if value.as_map().is_some() {
        map.values().try_for_each(|item| item.defined().map(drop))?;
    }
    Ok(map)
}

/// An argument for which `None` means the same as leaving it out.
pub fn given(argument: Option<&Value>) -> Option<&Value> {
    argument.filter(|value| !value.is_none())
}

pub fn required<'a>(argument: Option<&'a Value>, name: &str) -> Result<&'a Value> {
    argument.ok_or_else(|| Error::new(format!("the argument '{name}' is missing")))
}

pub fn flag(argument: Option<&Value>, default: bool) -> bool {
    argument.map_or(default, Value::is_truthy)
}

pub fn string_or<'a>(argument: Option<&'a Value>, default: &'a str) -> Result<&'a str> {
    given(argument).map_or(Ok(default), string)
}

pub fn integer_or(argument: Option<&Value>, default: i128) -> Result<i128> {
    given(argument).map_or(Ok(default), integer)
}

/// A length or a number of repetitions. As in Python, a negative one is zero.
pub fn count_or(argument: Option<&Value>, default: usize) -> Result<usize> {
    Ok(usize::try_from(integer_or(argument, default as i128)?.max(0)).unwrap_or(usize::MAX))
}

pub fn not_one_of(what: &str, value: &str, choices: &[&str]) -> Error {
    Error::new(format!("{what} must be one of {}, not '{value}'", choices.join(", ")))
}

/// A number of items, if a list may have that many.
pub fn bounded_items(count: usize) -> Result<usize> {
    check_items(count).map(|()| count)
}

/// A number of bytes, if a string may have that many.
pub fn bounded_text(length: usize) -> Result<usize> {
    check_text(length).map(|()| length)
}

/// A value's bytes: its text in UTF-8, unless it is binary already.
pub fn bytes(value: &Value) -> Vec<u8> {
    match value {
        Value::Bytes(bytes) => bytes.to_vec(),
        _ => playbox_spelling::bytes(&value.to_str()).into_owned(),
    }
}

/// Any bytes as a string, from which [`bytes`] gives them back.
pub fn spelled(bytes: Vec<u8>) -> Value {
    playbox_spelling::into_text(bytes).into()
}

/// Calls one of Python's string methods on a value's text.
pub fn string_method(scope: &Scope, value: &Value, name: &str, arguments: &[Option<&Value>]) -> Result<Value> {
    scope.call_method(&value.to_str().into(), name, &Args::new(arguments.iter().flatten().copied().cloned()))
}

pub fn compile(pattern: &str, ignore_case: Option<&Value>, multiline: Option<&Value>) -> Result<Arc<Pattern>> {
    let flags = Flags { ignore_case: flag(ignore_case, false), multiline: flag(multiline, false), ..Flags::default() };
    Ok(playbox_pattern::compile(pattern, flags)?)
}
