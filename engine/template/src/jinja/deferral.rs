//! Errors that wait until their value is used.
//!
//! Arguments are evaluated before a call, so `ternary(text | from_json, {})` and `default(lookup('file', name))`
//! work out a value that they may then drop. Only one that is used fails the template.

use playbox_value::{Args, ErrorKind, Result, Value};

use super::Scope;

/// A limit or a denial ends the template at once.
pub(super) fn defer(result: Result<Value>) -> Result<Value> {
    result.or_else(|error| match error.kind {
        ErrorKind::Limit | ErrorKind::Denied => Err(error),
        _ => Ok(Value::deferred(error)),
    })
}

impl Scope<'_> {
    /// As [`Scope::call_filter`], with a failure as the value. A filter that does not exist is an error at once.
    pub(crate) fn call_filter_deferring(&self, name: &str, input: &Value, args: &Args) -> Result<Value> {
        self.call_filter(name, input, args).or_else(|error| self.engine().filter(name).and_then(|_| defer(Err(error))))
    }

    pub(super) fn call_test_deferring(&self, name: &str, input: &Value, args: &Args) -> Result<Value> {
        let result = self.call_test(name, input, args).map(Value::Bool);
        result.or_else(|error| self.engine().test(name).and_then(|_| defer(Err(error))))
    }
}
