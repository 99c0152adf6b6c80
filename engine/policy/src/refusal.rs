//! What a policy says when it refuses something.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A rule's refusal, with the narrowest change that would lift it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    /// The policy's key, such as `files.read`.
    pub rule: String,
    message: String,
}

impl Refusal {
    /// `attempt` follows "may not", and `entry` is what the list at `rule` lacks.
    pub fn lacking(rule: &str, attempt: impl fmt::Display, entry: impl fmt::Display) -> Self {
        Self::new(rule, attempt, format_args!("To allow it, add `{entry}` to `{rule}`"))
    }

    pub fn switched_off(rule: &str, attempt: impl fmt::Display) -> Self {
        Self::new(rule, attempt, format_args!("To allow it, set `{rule}: true`"))
    }

    pub fn for_good(rule: &str, attempt: impl fmt::Display) -> Self {
        Self::new(rule, attempt, "No policy can allow it")
    }

    pub fn new(rule: &str, attempt: impl fmt::Display, remedy: impl fmt::Display) -> Self {
        let message = format!("denied by the policy's rule `{rule}`: the job may not {attempt}. {remedy}");
        Self { rule: rule.to_owned(), message }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl From<Refusal> for std::io::Error {
    fn from(refusal: Refusal) -> Self {
        playbox_value::Denial(refusal.message).into()
    }
}

impl From<Refusal> for playbox_transport::Forbidden {
    fn from(refusal: Refusal) -> Self {
        Self(refusal.message)
    }
}

pub type Verdict = Result<(), Refusal>;

pub fn require(allowed: bool, refusal: impl FnOnce() -> Refusal) -> Verdict {
    if allowed { Ok(()) } else { Err(refusal()) }
}
