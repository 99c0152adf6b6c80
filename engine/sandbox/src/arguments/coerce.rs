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

fn boolean(value: &Value) -> Option<bool> {
    match value {
        Value::Bool(value) => Some(*value),
        Value::Number(number) => {
            number.as_f64().filter(|number| [0.0, 1.0].contains(number)).map(|number| number == 1.0)
        }
        Value::String(text) => match text.trim().to_lowercase().as_str() {
            "y" | "yes" | "on" | "1" | "true" | "t" => Some(true),
            "n" | "no" | "off" | "0" | "false" | "f" => Some(false),
            _ => None,
        },
        _ => None,
    }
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
    match value {
        Value::String(text) => text.clone(),
        _ => representation(value),
    }
}

fn representation(value: &Value) -> String {
    match value {
        Value::Null => "None".to_owned(),
        Value::Bool(true) => "True".to_owned(),
        Value::Bool(false) => "False".to_owned(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => quoted(text),
        Value::Array(elements) => format!("[{}]", elements.iter().map(representation).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) => {
            let entries: Vec<_> =
                entries.iter().map(|(key, value)| format!("{}: {}", quoted(key), representation(value))).collect();
            format!("{{{}}}", entries.join(", "))
        }
    }
}

fn quoted(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let mut result = String::from(quote);
    for character in text.chars() {
        match character {
            '\n' | '\r' | '\t' | '\\' => result.extend(character.escape_default()),
            _ if character == quote => result.extend(['\\', quote]),
            _ if character.is_control() => result += &format!("\\x{:02x}", u32::from(character)),
            _ => result.push(character),
        }
    }
    result.push(quote);
    result
}
