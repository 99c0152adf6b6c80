//! Turns the text of a setting into its type.

use std::cell::Cell;
use std::path::{Component, Path, PathBuf};

use playbox_template::controller::Controller;
use playbox_value::{Span, Value};

use super::InventorySources;

/// Where a setting's text came from.
pub(super) struct Origin<'a> {
    pub controller: &'a dyn Controller,
    /// What relative paths start from: the folder of `ansible.cfg`, or for a variable, the current one.
    pub base: &'a Path,
    pub current: &'a Path,
    /// Quotes around a value are dropped in `ansible.cfg`, but not in the environment.
    pub is_file: bool,
    /// Set when the value is read as Ansible reads it, but probably not as it was meant.
    pub doubt: Cell<Option<&'static str>>,
}

impl<'a> Origin<'a> {
    /// `line` is the setting's place in `ansible.cfg`, and `None` for a variable.
    pub fn new(controller: &'a dyn Controller, current: &'a Path, line: Option<&'a Span>) -> Self {
        let base = line.and_then(|line| line.path().parent()).unwrap_or(current);
        Self { controller, base, current, is_file: line.is_some(), doubt: Cell::new(None) }
    }

    fn text<'t>(&self, text: &'t str) -> &'t str {
        if self.is_file { unquote(text) } else { text }
    }

    fn path(&self, text: &str) -> PathBuf {
        let text = unquote(text.trim()).replace("{{CWD}}", &self.current.to_string_lossy());
        absolute(self.controller, self.base, &text)
    }
}

/// A path as a user typed it, with `~` and `$NAME` expanded, and `.` and `..` resolved without following links.
pub fn absolute(controller: &dyn Controller, base: &Path, text: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for component in base.join(controller.expand_home(&controller.expand_variables(text))).components() {
        if component == Component::ParentDir {
            path.pop();
        } else {
            path.push(component);
        }
    }
    path
}

pub(super) fn unquote(text: &str) -> &str {
    ['"', '\''].iter().find_map(|quote| text.strip_prefix(*quote)?.strip_suffix(*quote)).unwrap_or(text)
}

pub(super) fn boolean(text: &str) -> Option<bool> {
    Value::from(unquote(text.trim())).to_boolean()
}

pub(super) fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(|item| unquote(item.trim())).filter(|item| !item.is_empty())
}

/// What a setting's text should have been.
#[derive(Debug, thiserror::Error)]
pub(super) enum Expected {
    #[error("a whole number, not negative and not too large")]
    WholeNumber,
    #[error("one of {}", .0.join(", "))]
    OneOf(&'static [&'static str]),
}

/// A type that a setting can have.
pub(super) trait Setting: Sized {
    fn parse(text: &str, origin: &Origin) -> Result<Self, Expected>;
    fn to_value(&self) -> Value;
}

impl Setting for bool {
    fn parse(text: &str, origin: &Origin) -> Result<Self, Expected> {
        let before_remark = text.split('#').next().unwrap_or_default();
        if boolean(text).is_none() && !text.is_empty() && boolean(before_remark) != Some(false) {
            origin.doubt.set(Some("is not a boolean, so it counts as false"));
        }
        Ok(boolean(text).unwrap_or(false))
    }

    fn to_value(&self) -> Value {
        Value::Bool(*self)
    }
}

macro_rules! whole_numbers {
    ($($type:ty),*) => {$(
        impl Setting for $type {
            fn parse(text: &str, origin: &Origin) -> Result<Self, Expected> {
                let number = origin.text(text).trim().parse();
                number.map_err(|_| Expected::WholeNumber)
            }

            fn to_value(&self) -> Value {
                Value::Int(*self as i128)
            }
        }
    )*};
}

whole_numbers!(u8, u16, u32, u64, usize);

impl Setting for String {
    fn parse(text: &str, origin: &Origin) -> Result<Self, Expected> {
        Ok(origin.text(text).to_owned())
    }

    fn to_value(&self) -> Value {
        self.as_str().into()
    }
}

impl Setting for PathBuf {
    fn parse(text: &str, origin: &Origin) -> Result<Self, Expected> {
        Ok(origin.path(text))
    }

    fn to_value(&self) -> Value {
        self.to_string_lossy().as_ref().into()
    }
}

impl Setting for Vec<String> {
    fn parse(text: &str, _: &Origin) -> Result<Self, Expected> {
        Ok(list(text).map(String::from).collect())
    }

    fn to_value(&self) -> Value {
        self.iter().map(Setting::to_value).collect()
    }
}

impl Setting for Vec<PathBuf> {
    fn parse(text: &str, origin: &Origin) -> Result<Self, Expected> {
        Ok(origin.text(text).split(':').map(|path| origin.path(path)).collect())
    }

    fn to_value(&self) -> Value {
        self.iter().map(Setting::to_value).collect()
    }
}

impl Setting for InventorySources {
    fn parse(text: &str, origin: &Origin) -> Result<Self, Expected> {
        Ok(Self(list(text).map(|path| origin.path(path).to_string_lossy().into_owned()).collect()))
    }

    fn to_value(&self) -> Value {
        self.0.to_value()
    }
}

impl<T: Setting> Setting for Option<T> {
    fn parse(text: &str, origin: &Origin) -> Result<Self, Expected> {
        (!origin.text(text).is_empty()).then(|| T::parse(text, origin)).transpose()
    }

    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::None, Setting::to_value)
    }
}

/// Declares enums whose variants are words. The first word of each variant is its name.
macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident = $word:literal $(| $alias:literal)*),* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($variant,)*
        }

        impl Setting for $name {
            fn parse(text: &str, _: &Origin) -> Result<Self, super::parse::Expected> {
                match super::parse::unquote(text).to_lowercase().as_str() {
                    $($word $(| $alias)* => Ok(Self::$variant),)*
                    _ => Err(super::parse::Expected::OneOf(&[$($word),*])),
                }
            }

            fn to_value(&self) -> Value {
                match self {
                    $(Self::$variant => $word.into(),)*
                }
            }
        }
    )*};
}

pub(super) use choices;
