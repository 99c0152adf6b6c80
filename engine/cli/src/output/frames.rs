//! ansible-runner's events, which travel in standard output, each around the text that belongs to it.
//!
//! An event is JSON in base64, between two "erase the line" sequences. An empty one ends the text.

use std::thread::{self, ThreadId};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use playbox::Controller;
use playbox::callbacks::new_id;
use serde_json::{Value as Json, json};

/// AWX names its job in one of these variables.
const JOBS: [&str; 3] = ["JOB_ID", "AD_HOC_COMMAND_ID", "PROJECT_UPDATE_ID"];
const FAILURES: [&str; 3] = ["runner_on_failed", "runner_on_async_failed", "runner_item_on_failed"];

/// `{}`, framed.
pub const END: &str = "\x1b[Ke30=\x1b[4D\x1b[K";

/// What each event says of its playbook, its play or its task. It is written out once for all of them.
#[derive(Clone, Default)]
pub struct Setting {
    id: Option<String>,
    members: String,
}

impl Setting {
    pub fn new(id: &str, fields: &Json) -> Self {
        Self { id: Some(id.into()), members: members(fields) }
    }
}

/// One event.
pub struct Frame<'a> {
    pub name: &'static str,
    /// That of a playbook, a play or a task is known beforehand.
    pub id: Option<String>,
    /// Where it is not the task that started last.
    pub task: Option<&'a Setting>,
    pub fields: Json,
}

pub struct Frames {
    /// The process and the job.
    origin: String,
    omits_data: bool,
    omits_data_unless_failed: bool,
    /// The most bytes of a result. A larger one is left out.
    most: usize,
    /// The playbook, the play and the task that the run has come to.
    pub context: [Setting; 3],
    /// The thread whose event is open.
    pub owner: Option<ThreadId>,
    /// What other threads have written meanwhile.
    pub deferred: String,
}

impl Frames {
    pub fn new(controller: &dyn Controller) -> Self {
        let number = |name: &str| controller.env(name)?.trim().parse::<u64>().ok();
        let is_on = |name| controller.env(name).is_some_and(|value| value.eq_ignore_ascii_case("true"));
        let jobs = JOBS.iter().filter_map(|name| Some((name.to_lowercase(), number(name)?)));
        Self {
            origin: members(&jobs.chain([("pid".into(), std::process::id().into())]).collect()),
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

    pub fn opening(&self, Frame { name, id, task, mut fields }: Frame) -> String {
        let ([playbook, play, current], id) = (&self.context, id.unwrap_or_else(new_id));
        let (task, created) = (task.unwrap_or(current), moment(jiff::Timestamp::now()));
        let mut text = format!(r#"{{"event":"{name}","uuid":"{id}","created":"{created}",{}"#, self.origin);
        if let Some(parent) = [task, play, playbook].iter().flat_map(|it| &it.id).find(|owner| **owner != id) {
            text.extend([r#""parent_uuid":""#, parent, r#"","#]);
        }
        text.push_str(r#""event_data":{"#);
        if !self.omits_data && (!self.omits_data_unless_failed || FAILURES.contains(&name)) {
            let mut own = members(&fields);
            if own.len() > self.most && fields.get("res").is_some_and(|result| result.to_string().len() > self.most) {
                fields["res"] = json!({});
                own = members(&fields);
            }
            text.extend([&playbook.members, &play.members, &task.members, &own, r#""uuid":""#, &id, "\""]);
        }
        let encoded = BASE64_STANDARD.encode(text + "}}");
        format!("\x1b[K{encoded}\x1b[{}D\x1b[K", encoded.len())
    }
}

/// What is between an object's braces, with a comma after each member.
fn members(object: &Json) -> String {
    let text = serde_json::to_string(object).unwrap_or_default();
    match text.get(1..text.len().saturating_sub(1)) {
        None | Some("") => String::new(),
        Some(members) => format!("{},", super::printable(members)),
    }
}

pub fn moment(time: jiff::Timestamp) -> String {
    format!("{:.6}", time.display_with_offset(jiff::tz::Offset::UTC))
}
