//! What one run of a component has logged or printed.

use std::sync::{Arc, Mutex, PoisonError};

use crate::Stop;

const LIMIT: usize = 1 << 20;

/// Clones are the same log.
#[derive(Clone, Default)]
pub(crate) struct Log(Arc<Mutex<Vec<u8>>>);

impl Log {
    pub fn print(&self, bytes: &[u8]) -> Result<(), Stop> {
        let mut text = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if text.len() + bytes.len() > LIMIT {
            return Err(Stop::Trapped(format!("the module logged more than its limit of {} MiB", LIMIT >> 20)));
        }
        text.extend_from_slice(bytes);
        Ok(())
    }

    pub fn write_line(&self, line: &str) -> Result<(), Stop> {
        self.print(line.as_bytes()).and_then(|()| self.print(b"\n"))
    }

    pub fn lines(&self) -> Vec<String> {
        let text = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        String::from_utf8_lossy(&text).lines().map(str::to_owned).collect()
    }
}
