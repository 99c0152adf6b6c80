//! The attributes and methods that Python gives to each type.

mod calendar;
mod collections;
mod digits;
mod encoding;
mod numbers;
pub mod strptime;
mod text;
mod time;
mod zone;

use std::sync::Arc;

use playbox_value::{Args, Error, Object, Result, Text, Value, bail};

use super::budget;
pub use calendar::reads_clock;
pub use collections::{dictionary, mutate, mutates};
pub use text::splitlines;

/// A method that has been named but not yet called.
pub struct Method {
    pub receiver: super::interpreter::Held<Value>,
    pub name: Text,
}

impl Object for Method {
    fn type_name(&self) -> &'static str {
        "method"
    }

    fn hint(&self) -> Option<String> {
        let name = &self.name;
        Some(match *self.receiver {
            Value::Map(ref map) if map.contains_key(name.as_str()) => {
                format!("`.{name}` is a method of dictionaries; for the key, write `['{name}']`")
            }
            _ => format!("call it: `.{name}()`"),
        })
    }
}

pub fn has_method(value: &Value, name: &str) -> bool {
    let names: &[&str] = match value {
        Value::Map(_) => &collections::DICTIONARY,
        Value::Lazy(_) => &collections::DICTIONARY[..4],
        Value::List(_) => &collections::LIST,
        Value::Tuple(_) => &collections::LIST[..2],
        Value::Str(_) => &text::METHODS,
        Value::Bytes(_) => &encoding::METHODS,
        Value::Bool(_) | Value::Int(_) | Value::Big(_) => &numbers::OF_INTEGERS,
        Value::Float(_) => &numbers::OF_FLOATS,
        Value::Date(_) => return time::OF_DATES.contains(&name) || calendar::METHODS[..5].contains(&name),
        Value::Time(_) => return time::OF_TIMES.contains(&name),
        Value::DateTime(_) => {
            return [&time::OF_DATES[..], &time::OF_TIMES, &time::OF_DATETIMES, &calendar::METHODS]
                .iter()
                .any(|names| names.contains(&name));
        }
        Value::TimeDelta(_) => &["total_seconds"],
        _ => &[],
    };
    names.contains(&name)
}

fn attribute(value: &Value, name: &Text) -> Option<Value> {
    if has_method(value, name) {
        return Some(Value::Object(Arc::new(Method { receiver: value.clone().into(), name: name.clone() })));
    }
    match (value, name.as_str()) {
        (Value::Object(object), _) => object.attribute(name),
        (Value::Date(_) | Value::DateTime(_) | Value::Time(_) | Value::TimeDelta(_), _) => time::attribute(value, name),
        (Value::Bool(_) | Value::Int(_) | Value::Big(_) | Value::Float(_), _) => numbers::attribute(value, name),
        // The pairs that `groupby` gives are named tuples.
        (Value::Tuple(pair), "grouper" | "list") if matches!(pair[..], [_, Value::List(_)]) => {
            Some(pair[usize::from(name == "list")].clone())
        }
        (Value::Tuple(fields), _) => time::named_field(fields, name),
        _ => None,
    }
}

/// `value.key` if `dotted`, which prefers an attribute, or `value[key]`, which prefers an item.
pub fn member(value: &Value, key: &Value, dotted: bool) -> Value {
    if let Value::Undefined(_) = value {
        return value.clone();
    }
    let attribute = || attribute(value, key.as_text()?);
    let found =
        if dotted { attribute().or_else(|| value.get_item(key)) } else { value.get_item(key).or_else(attribute) };
    found.unwrap_or_else(|| Value::deferred(missing(value, key)))
}

pub fn missing(value: &Value, key: &Value) -> Error {
    Error::undefined(format!("object of type '{}' has no attribute {key:?}", value.type_name()))
}

/// Calls a method that leaves its receiver as it is.
pub fn call(value: &Value, name: &str, args: &Args) -> Result<Value> {
    let result = match (value.defined()?, name) {
        _ if !has_method(value, name) => return Err(missing(value, &name.into())),
        (Value::Str(text), _) if text.is_markup() => {
            super::markup::call(name, args, |args| text::call(text, name, args))
        }
        (Value::Str(text), _) => text::call(text, name, args),
        (Value::List(_) | Value::Tuple(_) | Value::Map(_) | Value::Lazy(_), _) => collections::call(value, name, args),
        (Value::Date(_) | Value::DateTime(_) | Value::Time(_) | Value::TimeDelta(_), _) => {
            time::call(value, name, args)
        }
        (Value::Bytes(bytes), "decode") => encoding::decode(bytes, args),
        (Value::Bytes(bytes), "hex") => encoding::hexadecimal(bytes, args),
        (Value::Bytes(_), "fromhex") => encoding::from_hexadecimal(args),
        (Value::Bytes(bytes), _) => encoding::call(bytes, name, args),
        (Value::Bool(_), "from_bytes") => numbers::of_integer(0.into(), name, args).map(|it| it.is_truthy().into()),
        (Value::Float(number), _) => numbers::of_float(*number, name, args),
        _ => numbers::of_integer(value.to_big().unwrap_or_default(), name, args),
    };
    budget::bounded(result.map_err(|error| blame(error, name))?)
}

pub fn blame(error: Error, name: &str) -> Error {
    if error.is_undefined() || error.span.is_some() { error } else { error.context(format_args!("{name}()")) }
}

pub fn integer(value: &Value) -> Result<i128> {
    match value.defined()?.as_int() {
        Some(number) => Ok(number),
        None if value.is_integer() => bail!("the integer is too large here"),
        None => bail!("expected an integer, not {}", value.type_name()),
    }
}

pub fn string(value: &Value) -> Result<&str> {
    match value.defined()?.as_str() {
        Some(text) => Ok(text),
        None => bail!("expected a string, not {}", value.type_name()),
    }
}

/// An optional argument, for which `None` means the same as leaving it out.
pub fn given(argument: Option<&Value>) -> Option<&Value> {
    argument.filter(|value| !value.is_none())
}

/// An index that may count from the end, moved inside `0..=length`.
fn clamped(index: &Value, length: usize) -> Result<usize> {
    let (index, length) = (integer(index)?, length as i128);
    Ok((if index < 0 { index + length } else { index }).clamp(0, length) as usize)
}

pub fn is_dictionary_method(name: &str) -> bool {
    collections::DICTIONARY.contains(&name)
}
