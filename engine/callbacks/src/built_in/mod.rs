//! The callbacks that playbox has of its own. Each keeps the format and the settings of its namesake.

mod json;
mod junit;
mod log_plays;
mod options;
mod profile;

use playbox_value::Result;

use crate::callback::{Callback, Screen};
use crate::invocation::Invocation;

type Started = Result<Box<dyn Callback>>;

pub struct BuiltIn {
    pub name: &'static str,
    pub is_stdout: bool,
    pub start: fn(&Invocation, Screen) -> Started,
}

static ALL: [BuiltIn; 7] = [
    BuiltIn { name: "ansible.posix.json", is_stdout: true, start: json::document },
    BuiltIn { name: "ansible.posix.jsonl", is_stdout: true, start: json::lines },
    BuiltIn { name: "ansible.builtin.junit", is_stdout: false, start: junit::start },
    BuiltIn { name: "ansible.posix.profile_tasks", is_stdout: false, start: profile::tasks },
    BuiltIn { name: "ansible.posix.profile_roles", is_stdout: false, start: profile::roles },
    BuiltIn { name: "ansible.posix.timer", is_stdout: false, start: profile::timer },
    BuiltIn { name: "community.general.log_plays", is_stdout: false, start: log_plays::start },
];

pub fn named(name: &str) -> Option<&'static BuiltIn> {
    let short = playbox_project::short_name(name);
    ALL.iter().find(|built_in| built_in.name == name || built_in.name.rsplit('.').next() == Some(short))
}
