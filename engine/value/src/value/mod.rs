//! The data that playbooks and templates work on, with Python's semantics. Cloning is O(1).
//!
//! Trust is in the type. Only [`Value::trusted`] makes a [`Value::Template`], and only those are
//! ever rendered. Every `From` conversion makes plain data.

mod args;
mod collections;
mod compare;
mod convert;
mod display;
mod integer;
mod sizes;
mod sort;
mod text;
mod time;

use std::any::Any;
use std::sync::Arc;

use num_traits::ToPrimitive;

pub use args::Args;
pub use collections::Summary;
pub use collections::{Entries, List, Map};
pub use display::float_repr;
pub use display::is_printable;
pub use integer::integer_too_large;
pub use playbox_spelling::{path_text, text_path};
pub use sizes::{check_items, check_text};
pub use sort::{sort_by, sort_by_keys};
pub use text::{Text, Vaulted, has_jinja};
pub use time::{DateTime, TimeDelta};

use crate::{Error, Result, Span, bail};

#[derive(Clone, Default)]
pub enum Value {
    #[default]
    None,
    Bool(bool),
    Int(i128),
    /// An integer that does not fit in [`Value::Int`].
    Big(Arc<num_bigint::BigInt>),
    Float(f64),
    /// Text that is not rendered, whatever it holds. Bytes that are not UTF-8 are in it as `playbox_spelling` spells them.
    Str(Text),
    Bytes(Arc<[u8]>),
    List(List),
    /// Becomes a list when it leaves a template.
    Tuple(List),
    Map(Map),
    Date(jiff::civil::Date),
    DateTime(DateTime),
    /// A time of day, on the first of January 1900, which is the date that Python formats one with.
    Time(DateTime),
    TimeDelta(TimeDelta),
    /// A string of the project's own that holds Jinja and has not been rendered. Filters never see one.
    Template(Text),
    /// A `!vault` string that has not been decrypted. Filters never see one.
    Vault(Arc<Vaulted>),
    /// A mapping whose entries are computed on demand, such as `hostvars`.
    Lazy(Arc<dyn LazyMap>),
    /// Something that lives only inside a template: a macro, a namespace, `loop`.
    Object(Arc<dyn Object>),
    /// The `omit` placeholder. Rendering drops it from lists and dictionaries.
    Omit,
    /// An error put off until the value is used: a missing variable or key, or a nested template that failed.
    Undefined(Arc<Error>),
}

/// A mapping with string keys that is too large or too costly to build.
pub trait LazyMap: Send + Sync {
    /// A finished value: templates in it are not rendered.
    fn get(&self, key: &str) -> Option<Value>;
    fn keys(&self) -> Vec<Text>;

    fn contains(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    fn len(&self) -> usize {
        self.keys().len()
    }

    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The value under `key` and under as many of the `further` keys as is convenient, with how
    /// many of those were followed. It spares computing the siblings of what is wanted.
    fn get_nested(&self, key: &str, _further: &[Value]) -> Option<(Value, usize)> {
        Some((self.get(key)?, 0))
    }
}

/// A value that templates can hold but not return.
pub trait Object: Any + Send + Sync {
    fn type_name(&self) -> &'static str;

    fn attribute(&self, _name: &str) -> Option<Value> {
        None
    }

    /// `None` if there is no such method.
    fn call_method(&self, _name: &str, _args: &Args) -> Option<Result<Value>> {
        None
    }

    /// What it stands for in a template's output, if it may appear there.
    fn text(&self) -> Option<String> {
        None
    }

    /// What the author probably meant, if it ends up in a result.
    fn hint(&self) -> Option<String> {
        None
    }
}

impl Value {
    /// A string from the project's own source: a template if it holds Jinja, and in any case
    /// allowed as an expression. Never pass text that came from a host or a lookup.
    pub fn trusted(text: &str, span: Span) -> Value {
        let is_template = has_jinja(text);
        let text = Text::trusted(text, span, is_template);
        if is_template { Value::Template(text) } else { Value::Str(text) }
    }

    /// The result of reading something that does not exist.
    pub fn undefined(message: impl Into<String>) -> Value {
        Value::deferred(Error::undefined(message))
    }

    /// A value that fails with `error` once it is used.
    pub fn deferred(error: Error) -> Value {
        Value::Undefined(Arc::new(error))
    }

    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Value {
        Value::Tuple(items.into_iter().collect())
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Value::None)
    }

    pub fn is_omit(&self) -> bool {
        matches!(self, Value::Omit)
    }

    /// Whether this is missing, as the `undefined` test sees it. Other deferred errors are not.
    pub fn is_undefined(&self) -> bool {
        matches!(self, Value::Undefined(error) if error.is_undefined())
    }

    pub fn is_mapping(&self) -> bool {
        matches!(self, Value::Map(_) | Value::Lazy(_))
    }

    /// Whether a template or a vault string is anywhere inside. The answer is cached.
    pub fn needs_rendering(&self) -> bool {
        self.summary().has(Summary::PENDING)
    }

    /// The value itself, or the error that it stands for.
    pub fn defined(&self) -> Result<&Value> {
        match self {
            Value::Undefined(error) => Err(Error::clone(error)),
            _ => Ok(self),
        }
    }

    /// The value itself, or the first deferred error anywhere inside it.
    pub fn fully_defined(&self) -> Result<&Value> {
        if self.summary().has(Summary::UNDEFINED) {
            match self {
                Value::List(items) | Value::Tuple(items) => {
                    items.iter().try_for_each(|item| item.fully_defined().map(drop))?
                }
                Value::Map(map) => map.values().try_for_each(|item| item.fully_defined().map(drop))?,
                _ => {}
            }
        }
        self.defined()
    }

    /// Python's `bool()`. Use [`Value::defined`] first where the value may be undefined.
    pub fn is_truthy(&self) -> bool {
        match self {
            Value::None | Value::Undefined(_) => false,
            Value::Bool(flag) => *flag,
            Value::Int(number) => *number != 0,
            Value::Float(number) => *number != 0.0,
            Value::Str(text) | Value::Template(text) => !text.is_empty(),
            Value::Bytes(bytes) => !bytes.is_empty(),
            Value::List(items) | Value::Tuple(items) => !items.is_empty(),
            Value::Map(map) => !map.is_empty(),
            Value::Lazy(map) => !map.is_empty(),
            Value::TimeDelta(delta) => delta.microseconds != 0,
            Value::Big(_) | Value::Date(_) | Value::DateTime(_) | Value::Time(_) => true,
            Value::Vault(_) | Value::Object(_) | Value::Omit => true,
        }
    }

    /// How Ansible reads a boolean keyword or parameter: `yes`, `on`, `1`, `t` and their opposites.
    pub fn to_boolean(&self) -> Option<bool> {
        match self {
            Value::Str(text) => match text.trim().to_ascii_lowercase().as_str() {
                "y" | "yes" | "on" | "1" | "true" | "t" => Some(true),
                "n" | "no" | "off" | "0" | "false" | "f" => Some(false),
                _ => None,
            },
            _ => self.as_f64().filter(|number| *number == 0.0 || *number == 1.0).map(|number| number == 1.0),
        }
    }

    /// Python's name for the type.
    pub fn type_name(&self) -> &'static str {
        match self {
            Value::None => "NoneType",
            Value::Bool(_) => "bool",
            Value::Int(_) | Value::Big(_) => "int",
            Value::Float(_) => "float",
            Value::Str(_) | Value::Template(_) | Value::Vault(_) => "str",
            Value::Bytes(_) => "bytes",
            Value::List(_) => "list",
            Value::Tuple(_) => "tuple",
            Value::Map(_) | Value::Lazy(_) => "dict",
            Value::Date(_) => "date",
            Value::DateTime(_) => "datetime",
            Value::Time(_) => "time",
            Value::TimeDelta(_) => "timedelta",
            Value::Object(object) => object.type_name(),
            Value::Omit => "_OmitType",
            Value::Undefined(_) => "UndefinedMarker",
        }
    }

    /// A string's text, or an unrendered template's.
    pub fn as_text(&self) -> Option<&Text> {
        match self {
            Value::Str(text) | Value::Template(text) => Some(text),
            _ => None,
        }
    }

    /// A string's text, or an unrendered template's.
    pub fn as_str(&self) -> Option<&str> {
        self.as_text().map(Text::as_str)
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Value::Bool(flag) => Some(*flag),
            _ => None,
        }
    }

    /// An integer of up to 128 bits, or a boolean as 0 or 1.
    pub fn as_int(&self) -> Option<i128> {
        match self {
            Value::Int(number) => Some(*number),
            Value::Bool(flag) => Some(i128::from(*flag)),
            _ => None,
        }
    }

    pub fn as_i64(&self) -> Option<i64> {
        self.as_int()?.try_into().ok()
    }

    /// Any number that a float can hold, booleans included.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Value::Float(number) => Some(*number),
            Value::Big(number) => number.to_f64().filter(|number| number.is_finite()),
            _ => self.as_int().map(|number| number as f64),
        }
    }

    /// A list or a tuple.
    pub fn as_list(&self) -> Option<&List> {
        match self {
            Value::List(items) | Value::Tuple(items) => Some(items),
            _ => None,
        }
    }

    /// A dictionary. [`Value::to_map`] also takes a lazy one.
    pub fn as_map(&self) -> Option<&Map> {
        match self {
            Value::Map(map) => Some(map),
            _ => None,
        }
    }

    /// A dictionary, or a lazy mapping with its top level computed.
    pub fn to_map(&self) -> Option<Map> {
        match self {
            Value::Map(map) => Some(map.clone()),
            Value::Lazy(map) => {
                Some(map.keys().into_iter().filter_map(|key| map.get(&key).map(|value| (key, value))).collect())
            }
            _ => None,
        }
    }

    pub fn as_object<T: Object>(&self) -> Option<&T> {
        match self {
            Value::Object(object) => (object.as_ref() as &dyn Any).downcast_ref(),
            _ => None,
        }
    }

    /// The vault text behind a value, whether or not it could be decrypted.
    pub fn ciphertext(&self) -> Option<&str> {
        match self {
            Value::Vault(vaulted) => Some(&vaulted.ciphertext),
            Value::Undefined(error) => error.ciphertext.as_deref(),
            _ => self.as_text()?.ciphertext(),
        }
    }

    /// Where a trusted or vault string was written.
    pub fn span(&self) -> Option<&Span> {
        match self {
            Value::Vault(vaulted) => vaulted.span.as_ref(),
            _ => self.as_text()?.span(),
        }
    }

    /// Python's `len()`.
    pub fn length(&self) -> Option<usize> {
        match self {
            Value::Str(text) | Value::Template(text) => Some(text.chars().count()),
            Value::Bytes(bytes) => Some(bytes.len()),
            Value::List(items) | Value::Tuple(items) => Some(items.len()),
            Value::Map(map) => Some(map.len()),
            Value::Lazy(map) => Some(map.len()),
            _ => None,
        }
    }

    /// What a Python loop would visit: items, keys or characters. O(1) for a list.
    pub fn iterate(&self) -> Result<List> {
        Ok(match self.defined()? {
            Value::List(items) | Value::Tuple(items) => items.clone(),
            Value::Map(map) => map.keys().map(Value::as_key).collect(),
            Value::Lazy(map) => map.keys().into_iter().collect(),
            Value::Str(text) | Value::Template(text) => text.chars().collect(),
            Value::Bytes(bytes) => bytes.iter().copied().collect(),
            other => bail!("'{}' object is not iterable", other.type_name()),
        })
    }

    /// A dictionary's key as data: Ansible does not render keys, until [`Value::as_variable`].
    pub fn as_key(&self) -> Value {
        match self {
            Value::Template(text) => Value::Str(text.clone()),
            _ => self.clone(),
        }
    }

    /// The value as a loop or a task stores it. A template that was a dictionary's key, and is now an item or a value,
    /// becomes a template again, and is rendered when the variable is read.
    pub fn as_variable(&self) -> Value {
        match self {
            _ if !self.summary().has(Summary::FORMER_KEY) => self.clone(),
            Value::Str(text) => Value::Template(text.clone()),
            _ => self.try_map_items(|item| Ok(item.as_variable())).unwrap_or_else(Value::deferred),
        }
    }

    /// The entry of a dictionary or a lazy mapping.
    pub fn get(&self, key: &str) -> Option<Value> {
        match self {
            Value::Map(map) => map.get(key).cloned(),
            Value::Lazy(map) => map.get(key),
            _ => None,
        }
    }

    /// Python's `value[key]`, with negative indexes. `Scope::item` is Jinja's, which also finds attributes.
    pub fn get_item(&self, key: &Value) -> Option<Value> {
        let position = |length: usize| {
            let index = key.as_int()?;
            usize::try_from(if index < 0 { index + length as i128 } else { index }).ok()
        };
        match self {
            Value::Map(map) => map.get_value(key).cloned(),
            Value::Lazy(map) => map.get(key.as_str()?),
            Value::List(items) | Value::Tuple(items) => items.get(position(items.len())?).cloned(),
            Value::Str(text) => text.chars().nth(position(text.chars().count())?).map(Value::from),
            Value::Bytes(bytes) => bytes.get(position(bytes.len())?).map(|byte| Value::from(*byte)),
            _ => None,
        }
    }

    /// A new list, tuple or dictionary with each item changed. Any other value is returned as it is.
    pub fn try_map_items(&self, mut change: impl FnMut(&Value) -> Result<Value>) -> Result<Value> {
        match self {
            Value::List(items) => items.iter().map(change).collect(),
            Value::Tuple(items) => items.iter().map(change).collect::<Result<List>>().map(Value::Tuple),
            Value::Map(map) => {
                let mut entries = Entries::clone(map);
                entries.values_mut().try_for_each(|item| change(item).map(|changed| *item = changed))?;
                Ok(entries.into())
            }
            _ => Ok(self.clone()),
        }
    }

    /// The same data with every string made plain, so that none is rendered or evaluated.
    pub fn untrusted(&self) -> Value {
        match self {
            Value::Str(text) | Value::Template(text) if text.is_trusted() => Value::Str(text.untrusted()),
            Value::List(items) => items.iter().map(Value::untrusted).collect(),
            Value::Tuple(items) => Value::tuple(items.iter().map(Value::untrusted)),
            Value::Map(map) => {
                Value::Map(map.iter().map(|(key, value)| (key.untrusted(), value.untrusted())).collect())
            }
            _ => self.clone(),
        }
    }
}
