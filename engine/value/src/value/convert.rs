//! Conversions between values, Rust's types and JSON. All of them make untrusted data.

use std::borrow::Cow;
use std::sync::Arc;

use serde::ser::{Error as _, Serialize, Serializer};
use serde_json::Value as Json;

use super::{DateTime, Entries, List, Map, Text, TimeDelta, Value};

macro_rules! value_from {
    ($($($source:ty),+ => |$name:ident| $value:expr;)*) => {$($(
        impl From<$source> for Value {
            fn from($name: $source) -> Value {
                $value
            }
        }
    )+)*};
}

value_from! {
    bool => |flag| Value::Bool(flag);
    u8, u16, u32, u64, i8, i16, i32, i64 => |number| Value::Int(number.into());
    usize, isize => |number| Value::Int(number as i128);
    i128 => |number| Value::Int(number);
    f64 => |number| Value::Float(number);
    &str, String, &String, Arc<str>, Cow<'_, str> => |text| Value::Str(text.into());
    char => |character| Value::from(&*character.encode_utf8(&mut [0; 4]));
    &std::path::Path => |path| super::path_text(path).into();
    Text => |text| Value::Str(text);
    List => |items| Value::List(items);
    Vec<Value> => |items| Value::List(items.into());
    Map => |map| Value::Map(map);
    Entries => |entries| Value::Map(entries.into());
    DateTime => |moment| Value::DateTime(moment);
    TimeDelta => |delta| Value::TimeDelta(delta);
    &Value => |value| value.clone();
    Json => |json| Value::from(&json);
    &Json => |json| match json {
        Json::Null => Value::None,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => number.as_i128().map(Value::Int).or(number.as_f64().map(Value::Float)).unwrap_or_default(),
        Json::String(text) => text.into(),
        Json::Array(items) => items.iter().collect(),
        Json::Object(entries) => Value::Map(entries.iter().collect()),
    };
}

impl<V: Into<Value>> From<Option<V>> for Value {
    fn from(value: Option<V>) -> Value {
        value.map_or(Value::None, Into::into)
    }
}

/// Collects into a list.
impl<V: Into<Value>> FromIterator<V> for Value {
    fn from_iter<I: IntoIterator<Item = V>>(items: I) -> Value {
        Value::List(items.into_iter().collect())
    }
}

impl Value {
    /// Keys become strings and dates ISO text. An integer past 64 bits becomes its digits in
    /// a string, which serialising the value directly avoids.
    pub fn to_json(&self) -> Json {
        match self {
            Value::None | Value::Omit | Value::Undefined(_) => Json::Null,
            Value::Bool(flag) => Json::Bool(*flag),
            Value::Int(number) if let Some(number) = serde_json::Number::from_i128(*number) => Json::Number(number),
            Value::Float(number) => (*number).into(),
            Value::List(items) | Value::Tuple(items) => items.iter().map(Value::to_json).collect(),
            Value::Map(_) | Value::Lazy(_) => {
                let map = self.to_map().unwrap_or_default();
                map.iter().map(|(key, value)| (key.json_text(), value.to_json())).collect()
            }
            _ => Json::String(self.json_text().into_owned()),
        }
    }

    /// The text of a key, or of a value that JSON has no type for.
    pub fn json_text(&self) -> Cow<'_, str> {
        match self {
            Value::None => "null".into(),
            Value::Bool(flag) => flag.to_string().into(),
            Value::Bytes(bytes) => playbox_spelling::text(bytes),
            Value::DateTime(moment) => moment.isoformat('T').into(),
            _ => self.to_str(),
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::None | Value::Omit => serializer.serialize_unit(),
            Value::Undefined(error) => Err(S::Error::custom(error)),
            Value::Bool(flag) => serializer.serialize_bool(*flag),
            Value::Int(number) => match i64::try_from(*number) {
                Ok(small) => serializer.serialize_i64(small),
                Err(_) => serializer.serialize_i128(*number),
            },
            Value::Big(number) => serde_json::value::RawValue::from_string(number.to_string())
                .map_err(S::Error::custom)?
                .serialize(serializer),
            Value::Float(number) => serializer.serialize_f64(*number),
            Value::List(items) | Value::Tuple(items) => serializer.collect_seq(items),
            Value::Map(_) | Value::Lazy(_) => self.to_map().unwrap_or_default().serialize(serializer),
            _ => serializer.serialize_str(&self.json_text()),
        }
    }
}

impl Serialize for Map {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(key, value)| (key.json_text(), value)))
    }
}

impl<'de> serde::Deserialize<'de> for Value {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

macro_rules! visit {
    ($($method:ident($source:ty)),*) => {$(
        fn $method<E>(self, value: $source) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> serde::de::Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("any value")
    }

    visit!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_f64(f64), visit_str(&str));

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::None)
    }

    fn visit_seq<A: serde::de::SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| access.next_element::<Value>().transpose()).collect()
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| access.next_entry::<Value, Value>().transpose())
            .collect::<Result<Map, _>>()
            .map(Value::Map)
    }
}
