//! Why a call stopped short.

use std::io;

use crate::Interrupted;
use crate::protocol::{Denial, Error, ErrorKind, Rejection, Reply};

#[derive(Debug)]
pub(crate) enum Halt {
    Failed(Error),
    /// A validating program turned the content down.
    Rejected(Error, Rejection),
    Denied(Denial),
    Cancelled,
}

pub(crate) type Outcome<T> = Result<T, Halt>;

pub(crate) fn fail<T>(kind: ErrorKind, message: impl Into<String>) -> Outcome<T> {
    Err(Halt::Failed(Error::new(kind, message)))
}

/// Makes an error one item's answer, so that the rest of a list goes on. Anything else ends the call.
pub(crate) fn item<T>(outcome: Outcome<T>) -> Outcome<Result<T, Error>> {
    match outcome {
        Ok(value) => Ok(Ok(value)),
        Err(Halt::Failed(error)) => Ok(Err(error)),
        Err(halt) => Err(halt),
    }
}

pub(crate) trait Describe<T> {
    /// Words an error as "Could not VERB SUBJECT: reason".
    fn describe(self, verb: &str, subject: &str) -> Outcome<T>;
}

impl<T, E: Into<io::Error>> Describe<T> for Result<T, E> {
    fn describe(self, verb: &str, subject: &str) -> Outcome<T> {
        self.map_err(|cause| Halt::Failed(Error::from_io(format_args!("{verb} {subject}"), cause)))
    }
}

impl From<Interrupted> for Halt {
    fn from(_: Interrupted) -> Self {
        Self::Cancelled
    }
}

impl From<Halt> for Reply {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Failed(error) | Halt::Rejected(error, _) => Self::Failed(error),
            Halt::Denied(denial) => Self::Denied(denial),
            Halt::Cancelled => Self::Cancelled,
        }
    }
}
