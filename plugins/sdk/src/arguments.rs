//! Reads the engine's checked arguments into the types that `modules!` derives. It is a fraction of
//! the size of serde's derived code, and every kilobyte of a component costs compile time.

use crate::{Failure, Result};
pub use crate::{Map, Value};

/// A set of parameters.
pub trait FromArguments: Sized {
    /// Removes its parameters from `values`.
    fn take(values: &mut Map) -> Result<Self>;
}

/// The type of one parameter.
pub trait FromValue: Sized {
    fn from_value(value: Value) -> Option<Self>;
}

pub fn take<T: FromValue>(values: &mut Map, name: &str) -> Result<T> {
    T::from_value(remove(values, name)).ok_or_else(|| mismatch(name))
}

pub fn nested<T: FromArguments>(value: Value) -> Option<T> {
    T::take(&mut Map::from_value(value)?).ok()
}

#[inline(never)]
fn remove(values: &mut Map, name: &str) -> Value {
    values.remove(name).unwrap_or_default()
}

#[inline(never)]
fn mismatch(name: &str) -> Failure {
    Failure::of(name, format!("`{name}` does not have the type that the module was built with"))
}

/// The parameters of `include: [file_attributes]`.
#[derive(Debug, Clone, Default)]
pub struct FileAttributes {
    pub mode: Option<String>,
    pub owner: Option<String>,
    pub group: Option<String>,
    pub seuser: Option<String>,
    pub serole: Option<String>,
    pub setype: Option<String>,
    pub selevel: Option<String>,
    pub attributes: Option<String>,
    pub unsafe_writes: bool,
}

impl FromArguments for FileAttributes {
    fn take(values: &mut Map) -> Result<Self> {
        Ok(Self {
            mode: take(values, "mode")?,
            owner: take(values, "owner")?,
            group: take(values, "group")?,
            seuser: take(values, "seuser")?,
            serole: take(values, "serole")?,
            setype: take(values, "setype")?,
            selevel: take(values, "selevel")?,
            attributes: take(values, "attributes")?,
            unsafe_writes: take(values, "unsafe_writes")?,
        })
    }
}

impl FromValue for Value {
    fn from_value(value: Value) -> Option<Self> {
        Some(value)
    }
}

impl FromValue for String {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::String(text) = value { Some(text) } else { None }
    }
}

impl FromValue for Map {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Object(entries) = value { Some(entries) } else { None }
    }
}

impl FromValue for bool {
    fn from_value(value: Value) -> Option<Self> {
        value.as_bool()
    }
}

impl FromValue for i64 {
    fn from_value(value: Value) -> Option<Self> {
        value.as_i64()
    }
}

impl FromValue for f64 {
    fn from_value(value: Value) -> Option<Self> {
        value.as_f64()
    }
}

impl<T: FromValue> FromValue for Vec<T> {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Array(elements) = value { elements.into_iter().map(T::from_value).collect() } else { None }
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Option<Self> {
        if value.is_null() { Some(None) } else { T::from_value(value).map(Some) }
    }
}
