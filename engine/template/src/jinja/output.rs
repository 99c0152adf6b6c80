//! Gathers what a template emits, and turns the result into plain data.

use std::fmt::Write;

use playbox_value::{Error, Map, Result, Summary, Text, Value, limits};

use super::budget;

/// Decides what stands in for an error: nothing, which makes it fatal, or a note in the text.
pub type OnError<'a> = &'a mut dyn FnMut(Error) -> Result<Value>;

/// A lone value keeps its type, and anything more is joined as text. `None` counts as nothing.
#[derive(Default)]
pub enum Output {
    #[default]
    Empty,
    Lone(Value),
    Joined(String),
}

impl Output {
    pub fn push_text(&mut self, text: &Text) -> Result<()> {
        match self {
            Output::Joined(joined) => {
                joined.push_str(text);
                playbox_value::check_text(joined.len())
            }
            _ => self.push(Value::Str(text.clone())),
        }
    }

    pub fn push(&mut self, value: Value) -> Result<()> {
        if value.is_none() {
            return Ok(());
        }
        let mut joined = match std::mem::take(self) {
            Output::Empty => {
                *self = Output::Lone(value);
                return Ok(());
            }
            Output::Lone(first) => append(String::with_capacity(64), &first)?,
            Output::Joined(joined) => joined,
        };
        joined = append(joined, &value)?;
        *self = Output::Joined(joined);
        Ok(())
    }

    pub fn into_value(self) -> Value {
        match self {
            Output::Empty => Value::None,
            Output::Lone(value) => value,
            Output::Joined(text) => text.into(),
        }
    }
}

/// Adds a value as it appears in a template's text.
pub fn append(mut text: String, value: &Value) -> Result<String> {
    match value {
        Value::Str(more) => text.push_str(more),
        Value::None | Value::Omit => {}
        Value::Bytes(bytes) => text.push_str(&playbox_spelling::text(bytes)),
        Value::Object(object) => text.push_str(&object.text().ok_or_else(|| not_data(value))?),
        _ => {
            let _ = write!(text, "{}", finish_within(value, &mut Err, Kept::Groups, 0)?);
        }
    }
    playbox_value::check_text(text.len()).map(|()| text)
}

fn not_data(value: &Value) -> Error {
    let error = Error::new(format!("a {} cannot be the result of a template", value.type_name()));
    match value {
        Value::Object(object) if let Some(hint) = object.hint() => error.with_hint(hint),
        _ => error,
    }
}

/// Plain data: lazy mappings computed, tuples as lists, and `omit` dropped from containers.
pub fn finish(value: &Value, on_error: OnError) -> Result<Value> {
    finish_within(value, on_error, Kept::Nothing, 0)
}

pub fn finish_keeping_omit(value: &Value) -> Result<Value> {
    finish_within(value, &mut Err, Kept::Omit, 0)
}

/// What stays as it is, though it is not plain data.
#[derive(Clone, Copy, PartialEq)]
enum Kept {
    Nothing,
    Omit,
    /// In text, Ansible writes the pairs of `groupby` as tuples, and any other tuple as a list.
    Groups,
}

fn finish_within(value: &Value, on_error: OnError, keeps: Kept, depth: usize) -> Result<Value> {
    if !value.summary().has(Summary::UNDEFINED | Summary::LAZY | Summary::TRANSIENT) {
        return Ok(value.clone());
    }
    if depth > limits::NESTING {
        return Err(budget::too_deep());
    }
    let keeps_omit = keeps == Kept::Omit;
    match value {
        Value::Tuple(_) if keeps == Kept::Groups && value.is_group() => {
            value.try_map_items(|item| finish_within(item, on_error, keeps, depth + 1))
        }
        Value::Undefined(error) => on_error(Error::clone(error)),
        Value::Str(text) => Ok(text.untrusted().into()),
        Value::Object(object) => object.text().map(Value::from).ok_or_else(|| not_data(value)),
        Value::List(items) | Value::Tuple(items) => items
            .iter()
            .filter(|item| keeps_omit || !item.is_omit())
            .map(|item| finish_within(item, on_error, keeps, depth + 1))
            .collect(),
        Value::Map(_) | Value::Lazy(_) => {
            let map = value.to_map().unwrap_or_default();
            let kept = map.iter().filter(|(_, item)| keeps_omit || !item.is_omit());
            let entries = kept.map(|(key, item)| Ok((key, finish_within(item, on_error, keeps, depth + 1)?)));
            entries.collect::<Result<Map>>().map(Value::Map)
        }
        _ => Ok(value.clone()),
    }
}

/// The value with its lazy mappings computed, or the first deferred error in it.
pub fn materialise(value: &Value) -> Result<Value> {
    fn within(value: &Value, depth: usize) -> Result<Value> {
        match value {
            _ if !value.summary().has(Summary::LAZY) => value.fully_defined().cloned(),
            _ if depth > limits::NESTING => Err(budget::too_deep()),
            Value::Lazy(_) => within(&value.to_map().unwrap_or_default().into(), depth),
            _ => value.try_map_items(|item| within(item, depth + 1)),
        }
    }
    within(value, 0)
}

/// Writes errors into the result, numbered, as task names and `debug: var=` show them.
#[derive(Default)]
pub struct Notes {
    pub errors: Vec<Error>,
}

impl Notes {
    pub fn note(&mut self, error: Error) -> Value {
        let text = format!("<< error {} - {error} >>", self.errors.len() + 1);
        self.errors.push(error);
        text.into()
    }

    /// Finishes a value, noting what is undefined in it.
    pub fn finish(&mut self, value: &Value) -> Result<Value> {
        finish(value, &mut |error| if error.is_undefined() { Ok(self.note(error)) } else { Err(error) })
    }
}
