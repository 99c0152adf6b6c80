//! Python's equality, hashing, ordering and membership.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::Value;
use crate::{Result, bail};

/// Exact even where the integer has more digits than a float keeps.
fn compare_numbers(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Float(left), Value::Float(right)) => left.partial_cmp(right),
        (Value::Float(_), _) => compare_numbers(right, left).map(Ordering::reverse),
        (_, Value::Float(float)) if float.is_infinite() => left.to_big().and(0.0.partial_cmp(float)),
        (_, Value::Float(float)) => {
            Some(compare_numbers(left, &Value::truncated(*float)?)?.then(0.0.partial_cmp(&float.fract())?))
        }
        _ if let Some((left, right)) = left.as_int().zip(right.as_int()) => Some(left.cmp(&right)),
        _ => Some(right.to_big()?.cmp(&left.to_big()?).reverse()),
    }
}

/// As in Python, `1 == 1.0 == True`, and a list never equals a tuple.
impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        use Value::*;
        match (self, other) {
            (Str(left) | Template(left), Str(right) | Template(right)) => left == right,
            (None, None) | (Omit, Omit) => true,
            (Bool(_) | Int(_) | Big(_) | Float(_), _) => compare_numbers(self, other) == Some(Ordering::Equal),
            (Bytes(left), Bytes(right)) => left == right,
            (List(left), List(right)) | (Tuple(left), Tuple(right)) => left == right,
            (Map(left), Map(right)) => left == right,
            (Map(_) | Lazy(_), Map(_) | Lazy(_)) => self.length() == other.length() && self.to_map() == other.to_map(),
            (Date(left), Date(right)) => left == right,
            (DateTime(left), DateTime(right)) | (Time(left), Time(right)) => {
                left.since(right).is_some_and(|delta| delta.microseconds == 0)
            }
            (TimeDelta(left), TimeDelta(right)) => left == right,
            (Vault(left), Vault(right)) => left.ciphertext == right.ciphertext,
            (Object(left), Object(right)) => {
                Arc::ptr_eq(left, right) || left.text().is_some_and(|text| right.text() == Some(text))
            }
            (Undefined(left), Undefined(right)) => Arc::ptr_eq(left, right),
            _ => false,
        }
    }
}

impl Eq for Value {}

impl PartialEq<str> for Value {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == Some(other)
    }
}

impl PartialEq<&str> for Value {
    fn eq(&self, other: &&str) -> bool {
        self == *other
    }
}

/// Lists and dictionaries hash too, so that sets of any values take linear time.
impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Value::Str(text) | Value::Template(text) => text.hash(state),
            Value::Bool(_) | Value::Int(_) => self.as_int().hash(state),
            Value::Big(number) => number.hash(state),
            Value::Float(number) if number.fract() == 0.0 => Value::truncated(*number).unwrap_or_default().hash(state),
            Value::Float(number) => number.to_bits().hash(state),
            Value::Bytes(bytes) => bytes.hash(state),
            Value::List(items) | Value::Tuple(items) => items[..].hash(state),
            Value::Map(_) | Value::Lazy(_) => {
                // A sum, because equal dictionaries may differ in order.
                let hash = |entry| std::hash::BuildHasher::hash_one(&foldhash::fast::FixedState::default(), entry);
                self.to_map().unwrap_or_default().iter().map(hash).fold(0, u64::wrapping_add).hash(state);
            }
            Value::Date(date) => date.hash(state),
            Value::DateTime(moment) | Value::Time(moment) => moment.epoch_microseconds().hash(state),
            Value::TimeDelta(delta) => delta.microseconds.hash(state),
            _ => std::mem::discriminant(self).hash(state),
        }
    }
}

impl Value {
    /// Python's `<`: an error between types that have no order. NaN counts as equal to everything.
    pub fn compare(&self, other: &Value) -> Result<Ordering> {
        use Value::*;
        Ok(match (self.defined()?, other.defined()?) {
            (Bool(_) | Int(_) | Big(_) | Float(_), Bool(_) | Int(_) | Big(_) | Float(_)) => {
                compare_numbers(self, other).unwrap_or(Ordering::Equal)
            }
            (Str(left) | Template(left), Str(right) | Template(right)) => left.cmp(right),
            (Bytes(left), Bytes(right)) => left.cmp(right),
            (List(left), List(right)) | (Tuple(left), Tuple(right)) => {
                match left.iter().zip(right).find(|(a, b)| a != b) {
                    Some((left, right)) => left.compare(right)?,
                    Option::None => left.len().cmp(&right.len()),
                }
            }
            (Date(left), Date(right)) => left.cmp(right),
            (DateTime(left), DateTime(right)) | (Time(left), Time(right)) => match left.since(right) {
                Some(delta) => delta.microseconds.cmp(&0),
                Option::None => bail!("cannot compare a time that has a time zone with one that has none"),
            },
            (TimeDelta(left), TimeDelta(right)) => left.cmp(right),
            _ => bail!("'{}' and '{}' cannot be ordered", self.type_name(), other.type_name()),
        })
    }

    /// Whether the order passes a test, as for `<=`. Nothing holds of NaN.
    pub fn is_ordered(&self, other: &Value, test: fn(Ordering) -> bool) -> Result<bool> {
        let is_nan = |value: &Value| matches!(value, Value::Float(number) if number.is_nan());
        Ok(test(self.compare(other)?) && !is_nan(self) && !is_nan(other))
    }

    /// Python's `item in self`.
    pub fn contains(&self, item: &Value) -> Result<bool> {
        Ok(match (self.defined()?, item.defined()?) {
            (Value::Str(text), Value::Str(part)) => text.contains(part.as_str()),
            (Value::Str(_), _) => bail!("'in <string>' requires a string on its left, not {}", item.type_name()),
            (Value::List(items) | Value::Tuple(items), _) => {
                for candidate in items {
                    if candidate.defined()? == item {
                        return Ok(true);
                    }
                }
                false
            }
            (Value::Map(map), _) => map.contains_key(item.hashable()?),
            (Value::Lazy(map), _) => item.as_str().is_some_and(|key| map.contains(key)),
            (Value::Bytes(bytes), Value::Bytes(part)) => {
                part.is_empty() || bytes.windows(part.len()).any(|window| window == &part[..])
            }
            (Value::Bytes(bytes), Value::Int(number)) if let Ok(byte) = u8::try_from(*number) => bytes.contains(&byte),
            _ => bail!("argument of type '{}' is not iterable", self.type_name()),
        })
    }

    /// The value itself, if Python accepts it as a dictionary's key.
    pub fn hashable(&self) -> Result<&Value> {
        match self.defined()? {
            Value::List(_) | Value::Map(_) | Value::Lazy(_) => bail!("unhashable type: '{}'", self.type_name()),
            Value::Tuple(items) => items.iter().try_for_each(|item| item.hashable().map(drop)).map(|()| self),
            _ => Ok(self),
        }
    }
}
