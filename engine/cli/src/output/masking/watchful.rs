//! Stands before a run's outputs, and learns what they need to know to mask.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use playbox_runner::events::{Event, Observer};
use playbox_value::Value;

use super::secrets::{LONGEST_CHARACTER, PIECE};
use super::{Masker, hide, known, note_hosts};

/// Passes on each line of `--stream` masked, as only this knows what came before it.
pub struct Watchful {
    outputs: Arc<dyn Observer>,
    /// The end of what each host has streamed, on standard output and on standard error.
    streamed: Mutex<HashMap<(String, bool), String>>,
}

impl Watchful {
    pub fn new(outputs: Arc<dyn Observer>) -> Self {
        Self { outputs, streamed: Mutex::default() }
    }

    fn mask_streamed(&self, host: &str, is_error: bool, line: &str) -> String {
        let mut streamed = self.streamed.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = streamed.entry((host.to_owned(), is_error)).or_default();
        let masked = Masker { may_go_on: true, ..Masker::of(&known()) }.lines(&[earlier, line])[1].to_string();
        earlier.extend(["\n", line]);
        earlier.drain(..earlier.floor_char_boundary(earlier.len().saturating_sub(PIECE * LONGEST_CHARACTER)));
        masked
    }
}

impl Observer for Watchful {
    fn observe(&self, event: &Event<'_>) {
        match *event {
            Event::Secret(secret) => return hide(secret),
            Event::BatchStarted(ref batch) => note_hosts(batch.hosts.iter().copied()),
            Event::HostFinished(ref result) | Event::ItemFinished(ref result) if result.action == "add_host" => {
                let name = result.data.get("add_host").and_then(|added| added.get("host_name"));
                note_hosts(name.as_ref().and_then(Value::as_str));
            }
            Event::Output { task, host, line, is_error } => {
                let line = &self.mask_streamed(host, is_error, line);
                return self.outputs.observe(&Event::Output { task, host, line, is_error });
            }
            _ => {}
        }
        self.outputs.observe(event);
    }
}
