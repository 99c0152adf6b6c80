//! What a sandboxed plugin is told of the controller's environment and time zone.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use playbox_sandbox::python::Message;
use playbox_sandbox::{Denial, Stop};
use serde_json::{Value as Json, json};

/// The entry of `env` or `variables` that stands for all.
pub const EVERY: &str = "*";

/// For a filter or a test. `zone` is the value that it has given `TZ`.
pub fn offset(question: &Json) -> Message {
    let named = |name: &str| TimeZone::get(name).or_else(|_| TimeZone::posix(name)).unwrap_or(TimeZone::UTC);
    let zone = question["zone"].as_str().map_or_else(TimeZone::system, |name| named(name.trim_start_matches(':')));
    let moment = Timestamp::from_second(question["seconds"].as_i64().unwrap_or_default()).unwrap_or_default();
    let there = zone.to_offset_info(moment);
    Message::of(json!([there.offset().seconds(), there.dst().is_dst(), there.abbreviation()]))
}

/// A filter or a test would take a variable that is set for one that is not. Without a name, it lists them all.
pub fn admit_pure_reading(name: Option<&str>) -> Result<(), Stop> {
    let attempt = match name {
        Some(name) if std::env::var_os(name).is_none() => return Ok(()),
        Some(name) => format!("read the variable {name}"),
        None => "list the environment".to_owned(),
    };
    let advice = "A filter or a test has no environment: pass it `lookup('env', ...)` as an argument, or add its name to \
                  `python` in playbox.lock";
    Err(Denial::Refused { call: "env.get", attempt, advice: advice.to_owned() }.into())
}

/// A filter or a test would take an empty machine's answer for the controller's.
pub fn machine_denied(question: &Json) -> Stop {
    let attempt = question["attempt"].as_str().unwrap_or_default().to_owned();
    let advice = "A filter or a test sees nothing of the controller: pass it a lookup's result as an argument, or add its \
                  name to `python` in playbox.lock";
    Denial::Refused { call: "system", attempt, advice: advice.to_owned() }.into()
}

pub fn listing_denied() -> Stop {
    let attempt = "list the whole environment (a variable that is read by its name needs only its own grant)";
    Denial::lacking("env.all", attempt.to_owned(), "env", EVERY).into()
}
