//! How a module fails its task.

use crate::types::Error;

pub type Result<T = ()> = std::result::Result<T, Failure>;

/// Fails the task. Whatever was already set on the [`Task`](crate::Task) stays in the result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    pub message: String,
    /// The parameter at fault. The engine points at its line in the playbook.
    pub parameter: Option<String>,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), parameter: None }
    }

    /// A failure that one argument is to blame for.
    pub fn of(parameter: &str, message: impl Into<String>) -> Self {
        Self { message: message.into(), parameter: Some(parameter.to_owned()) }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(error.message)
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::new(message)
    }
}

impl From<&str> for Failure {
    fn from(message: &str) -> Self {
        Self::new(message)
    }
}

/// Returns a [`Failure`] with a formatted message. `fail!(parameter: "mode", "...")` names the argument at fault.
#[macro_export]
macro_rules! fail {
    (parameter: $parameter:expr, $($message:tt)+) => {
        return Err($crate::Failure::of($parameter, format!($($message)+)))
    };
    ($($message:tt)+) => {
        return Err($crate::Failure::new(format!($($message)+)))
    };
}
