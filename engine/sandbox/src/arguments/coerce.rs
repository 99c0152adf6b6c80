//! Turns a value into a parameter's type, as leniently as Ansible does.

use playbox_manifest::Type;
use serde_json::{Map, Value};

/// Gives the value back if it cannot be of that type.
pub fn to(kind: Type, value: Value) -> Result<Value, Value> {
    let converted = match (kind, &value) {
        (Type::Raw, _)
        | (Type::Str | Type::Path | Type::ControllerPath | Type::Mode, Value::String(_))
        | (Type::List, Value::Array(_))
        | (Type::Dict, Value::Object(_)) => return Ok(value),
        (Type::Str | Type::Path | Type::ControllerPath, Value::Null) => Some("".into()),
        (Type::Str | Type::Path | Type::ControllerPath, _) => Some(python_text(&value).into()),
        (Type::Mode, _) => value.as_u64().map(|mode| format!("0{mode:03o}").into()),
        (Type::Bool, _) => boolean(&value).map(Value::from),
        (Type::Int, _) => integer(&value).map(Value::from),
        (Type::Float, _) => float(&value).map(Value::from),
        (Type::List, Value::String(text)) => Some(text.split(',').collect()),
        (Type::List, Value::Number(_) | Value::Bool(_)) => Some(vec![python_text(&value)].into()),
        (Type::Dict, Value::String(text)) => dictionary(text).map(Value::from),
        (Type::List | Type::Dict, _) => None,
    };
    converted.ok_or(value)
}

/// What `kind` wants, in words, if the value is of another kind altogether.
pub fn other_kind(kind: Type, value: &Value) -> Option<&'static str> {
    match (kind, value) {
        (Type::Str, Value::Array(_) | Value::Object(_)) => Some("a string"),
        (Type::Int, Value::Bool(_)) => Some("a number"),
        (Type::List, Value::Null | Value::Bool(_) | Value::Number(_) | Value::Object(_)) => Some("a list"),
        (Type::Dict, _) if !value.is_object() => Some("a mapping"),
        _ => None,
    }
}

fn boolean(value: &Value) -> Option<bool> {
    playbox_value::Value::from(value).to_boolean()
}

fn integer(value: &Value) -> Option<i64> {
    let exact = value.as_i64().or_else(|| value.as_str()?.trim().parse().ok());
    exact.or_else(|| {
        float(value).filter(|number| number.fract() == 0.0 && number.abs() < 9e15).map(|number| number as i64)
    })
}

fn float(value: &Value) -> Option<f64> {
    match value {
        Value::Bool(value) => Some(f64::from(*value)),
        Value::String(text) => text.trim().parse().ok().filter(|number: &f64| number.is_finite()),
        _ => value.as_f64(),
    }
}

/// Reads JSON, or `key=value` pairs apart by commas or spaces.
fn dictionary(text: &str) -> Option<Map<String, Value>> {
    if text.starts_with('{') {
        return serde_json::from_str(text).ok();
    }
    let mut pairs = vec![String::new()];
    let mut quote = None;
    let mut characters = text.trim().chars();
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\\', _) => pairs.last_mut()?.extend(characters.next()),
            ('\'' | '"', None) => quote = Some(character),
            (_, Some(open)) if character == open => quote = None,
            (',' | ' ', None) => pairs.push(String::new()),
            _ => pairs.last_mut()?.push(character),
        }
    }
    let pairs = pairs.iter().filter(|pair| !pair.is_empty());
    let entries: Map<_, _> = pairs
        .map(|pair| pair.split_once('=').map(|(key, value)| (key.to_owned(), value.into())))
        .collect::<Option<_>>()?;
    (!entries.is_empty()).then_some(entries)
}

/// YAML reads an unquoted `yes` as a boolean, which arrives as `True`. It means the one choice that is also true.
pub fn boolean_choice(value: &Value, choices: &[Value]) -> Option<Value> {
    let wanted = match value.as_str()? {
        "True" => true,
        "False" => false,
        _ => return None,
    };
    let mut matching = choices.iter().filter(|choice| boolean(choice) == Some(wanted));
    matching.next().filter(|_| matching.next().is_none()).cloned()
}

/// What Python's `str` gives.
pub fn python_text(value: &Value) -> String {
    playbox_value::Value::from(value).to_str().into_owned()
}
