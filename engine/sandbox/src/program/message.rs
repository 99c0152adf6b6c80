//! What passes between the engine and the interpreter.

use playbox_transport::protocol;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Stop;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub head: Value,
    pub body: Vec<u8>,
}

impl Message {
    pub fn of(head: impl Serialize) -> Self {
        Self { head: json!(head), body: Vec::new() }
    }

    /// The machine's own error, which the guest raises as an `OSError`.
    pub fn failed(error: protocol::Error) -> Self {
        Self::of(json!({ "error": error }))
    }

    #[must_use]
    pub fn with(self, body: Vec<u8>) -> Self {
        Self { body, ..self }
    }

    pub fn fields<T: DeserializeOwned>(&self) -> Result<T, Stop> {
        T::deserialize(&self.head).map_err(malformed)
    }

    /// Reads a line with the call's name, a line of JSON, and then bytes.
    pub(crate) fn read_call(frame: &[u8]) -> Result<(String, Self), Stop> {
        let mut parts = frame.splitn(3, |byte| *byte == b'\n');
        let mut next = || parts.next().unwrap_or_default();
        let (call, head, body) = (next(), next(), next());
        // Parsed, JSON takes up to forty times its size.
        if head.len() > crate::outcome::LARGEST_RESULT {
            return Err(malformed("it is too large"));
        }
        let head = serde_json::from_slice(head).map_err(malformed)?;
        Ok((String::from_utf8_lossy(call).into_owned(), Self { head, body: body.to_vec() }))
    }

    /// A line of JSON, and then the bytes.
    pub(crate) fn to_frame(&self) -> Vec<u8> {
        [self.head.to_string().as_bytes(), b"\n", &self.body].concat()
    }
}

fn malformed(reason: impl std::fmt::Display) -> Stop {
    Stop::Trapped(format!("the Python code made a malformed call: {reason}"))
}
