//! The data that playbooks work on, and the formats that it is written in: YAML, JSON, `key=value` and vaults.

pub mod diagnostic;
pub mod expand;
pub mod json;
pub mod key_value;
pub mod limits;
mod value;
pub mod vault;
pub mod yaml;

pub use diagnostic::{Denial, Diagnostic, Error, ErrorKind, Result, Severity, Source, Span};
pub use value::*;
