//! YAML, read by the engine as it reads playbooks.

use crate::bindings::playbox::module::yaml;
use crate::{Failure, Result, Value};

/// The documents in `text`.
pub fn parse(text: &str) -> Result<Vec<Value>> {
    match yaml::parse(text)?.parse() {
        Ok(Value::Array(documents)) => Ok(documents),
        _ => Err(Failure::new("the YAML is nested too deeply")),
    }
}
