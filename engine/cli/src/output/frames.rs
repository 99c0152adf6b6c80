//! ansible-runner's events, which travel in standard output, each around the text that belongs to it.
//!
//! An event is JSON in base64, between two "erase the line" sequences. An empty one ends the text.

use std::thread::{self, ThreadId};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use playbox::Controller;
use playbox::callbacks::new_id;
use serde_json::{Map, Value as Json, json};

/// AWX names its job in one of these variables.
const JOBS: [&str; 3] = ["JOB_ID", "AD_HOC_COMMAND_ID", "PROJECT_UPDATE_ID"];
const FAILURES: [&str; 3] = ["runner_on_failed", "runner_on_async_failed", "runner_item_on_failed"];

/// `{}`, framed.
pub const END: &str = "\x1b[Ke30=\x1b[4D\x1b[K";

pub type Fields = Map<String, Json>;

pub struct Frames {
    jobs: Fields,
    omits_data: bool,
    omits_data_unless_failed: bool,
    /// The most bytes of a result. A larger one is left out.
    most: usize,
    /// The playbook, the play and the task that the run has come to.
    pub context: [Fields; 3],
    /// The thread whose event is open.
    pub owner: Option<ThreadId>,
    /// What other threads have written meanwhile.
    pub deferred: String,
}

impl Frames {
    pub fn new(controller: &dyn Controller) -> Self {
        let number = |name: &str| controller.env(name)?.trim().parse::<u64>().ok();
        let is_on = |name| controller.env(name).is_some_and(|value| value.eq_ignore_ascii_case("true"));
        Self {
            jobs: JOBS.iter().filter_map(|name| Some((name.to_lowercase(), number(name)?.into()))).collect(),
            omits_data: is_on("RUNNER_OMIT_EVENTS"),
            omits_data_unless_failed: is_on("RUNNER_ONLY_FAILED_EVENTS"),
            most: number("MAX_EVENT_RES").map_or(700_000, |most| most as usize),
            context: Default::default(),
            owner: None,
            deferred: String::new(),
        }
    }

    pub fn is_open_here(&self) -> bool {
        self.owner == Some(thread::current().id())
    }

    pub fn is_open_elsewhere(&self) -> bool {
        self.owner.is_some() && !self.is_open_here()
    }

    /// What opens an event. `task` stands in for the context's.
    pub fn opening(&self, event: &str, task: Option<Fields>, own: Fields) -> String {
        let [playbook, play, current] = &self.context;
        let mut data = playbook.clone();
        data.extend(play.clone().into_iter().chain(task.unwrap_or_else(|| current.clone())).chain(own));
        let id = data.entry("uuid").or_insert_with(|| new_id().into()).clone();
        let created = moment(jiff::Timestamp::now());
        let mut whole = json!({"event": event, "uuid": id, "pid": std::process::id(), "created": created});
        let owners = ["task_uuid", "play_uuid", "playbook_uuid"].map(|key| data.get(key));
        if let Some(parent) = owners.into_iter().flatten().find(|owner| **owner != id) {
            whole["parent_uuid"] = parent.clone();
        }
        self.jobs.iter().for_each(|(name, number)| whole[name] = number.clone());
        let is_omitted = self.omits_data || self.omits_data_unless_failed && !FAILURES.contains(&event);
        whole["event_data"] = if is_omitted { Fields::new() } else { data }.into();

        let mut text = whole.to_string();
        let is_large = |result: &&mut Json| text.len() > self.most && result.to_string().len() > self.most;
        if let Some(result) = whole["event_data"].get_mut("res").filter(is_large) {
            *result = json!({});
            text = whole.to_string();
        }
        let encoded = BASE64_STANDARD.encode(super::printable(&text).as_bytes());
        format!("\x1b[K{encoded}\x1b[{}D\x1b[K", encoded.len())
    }
}

pub fn moment(time: jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%S.%6f+00:00").to_string()
}
