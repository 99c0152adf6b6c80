//! Which callbacks a run has, by its settings and by what lies in its folders.

use playbox_project::config::{Settings, runs_unasked, waiver};
use playbox_python::{Bridge, Plugin};
use playbox_template::Engine;
use playbox_value::{Diagnostic, Error};

use crate::built_in::{self, BuiltIn};

/// Those that the command line prints itself.
const OUTPUTS: [&str; 4] = ["default", "minimal", "oneline", "yaml"];

/// Those that only print for people, by their last name. A run can do without one that is not installed.
const FOR_PEOPLE: [&str; 9] = [
    "context_demo",
    "debug",
    "default_without_diff",
    "null",
    "print_task",
    "selective",
    "skippy",
    "timestamp",
    "unixy",
];

/// These only print too, and need the terminal's cursor, threads, or more of a play than a callback is given.
const BEYOND_US: [&str; 4] = ["cgroup_memory_recap", "counter_enabled", "dense", "diy"];

/// Why a run has a Python callback. One that turns out to want another reason is left out, as in Ansible.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Stdout,
    Enabled,
    Found,
}

pub(crate) enum Choice {
    BuiltIn(&'static BuiltIn),
    Python(Plugin, Role),
}

#[derive(Default)]
pub struct Chosen {
    stdout: Option<Choice>,
    others: Vec<Choice>,
}

impl Choice {
    pub fn name(&self) -> &str {
        match self {
            Self::BuiltIn(built_in) => built_in.name,
            Self::Python(plugin, _) => &plugin.name,
        }
    }
}

impl Chosen {
    /// Only reads files. Without `with_stdout`, `stdout_callback` is not heeded.
    pub fn of(engine: &Engine, settings: &Settings, waived: &[String], with_stdout: bool) -> Result<Self, Vec<Error>> {
        let (bridge, mut chosen, mut faults) = (Bridge::of(engine), Self::default(), Vec::new());
        let mut found = bridge.map(|bridge| bridge.own_callbacks(runs_unasked)).unwrap_or_default();
        found.retain(|name| {
            !settings.callbacks_enabled.iter().any(|enabled| playbox_project::short_name(enabled) == name)
        });
        let stdout = with_stdout.then_some((&settings.stdout_callback, Role::Stdout));
        let enabled = settings.callbacks_enabled.iter().map(|name| (name, Role::Enabled));
        for (name, role) in stdout.into_iter().chain(found.iter().map(|name| (name, Role::Found))).chain(enabled) {
            let is_waived = |choice: &Choice| waived.iter().any(|waived| waived == choice.name());
            let choice = if waived.contains(name) { None } else { find(engine, name, role).transpose() };
            match choice.map(|choice| choice.and_then(|it| if is_waived(&it) { Ok(None) } else { admit(engine, it) })) {
                Some(Ok(choice)) if role == Role::Stdout => chosen.stdout = choice,
                Some(Ok(Some(choice))) if chosen.all().all(|other| other.name() != choice.name()) => {
                    chosen.others.push(choice)
                }
                Some(Err(error)) => faults.push(error.with_hint(waiver(name))),
                _ => {}
            }
        }
        if faults.is_empty() { Ok(chosen) } else { Err(faults) }
    }

    pub fn is_empty(&self) -> bool {
        self.all().next().is_none()
    }

    /// Whether a callback prints the run, in place of the usual output.
    pub fn replaces_output(&self) -> bool {
        self.stdout.is_some()
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Choice> {
        self.stdout.iter().chain(&self.others)
    }
}

/// The project's own goes before a built-in one of the same short name.
fn find(engine: &Engine, name: &str, role: Role) -> Result<Option<Choice>, Error> {
    let (bridge, last) = (Bridge::of(engine), name.rsplit('.').next().unwrap_or_default());
    let python = |plugin| Ok(Some(Choice::Python(plugin, role)));
    if let Some(own) = bridge.and_then(|bridge| bridge.own_callback(name)) {
        return python(own);
    }
    if OUTPUTS.contains(&playbox_project::short_name(name)) || name == "community.general.yaml" {
        return Ok(None);
    }
    match (built_in::named(name), role == Role::Stdout) {
        (Some(built_in), is_stdout) if built_in.is_stdout == is_stdout => Ok(Some(Choice::BuiltIn(built_in))),
        (Some(_), true) => {
            Err(Error::new(format!("`{name}` is not a stdout callback: list it in `callbacks_enabled`")))
        }
        (Some(_), false) => Ok(None),
        (None, _) => {
            match bridge.filter(|_| !BEYOND_US.contains(&last)).and_then(|bridge| bridge.installed_callback(name)) {
                Some(plugin) => python(plugin),
                None if FOR_PEOPLE.contains(&last) || BEYOND_US.contains(&last) => {
                    let reason = if BEYOND_US.contains(&last) { "not supported" } else { "not installed" };
                    let message =
                        format!("the callback `{name}` is {reason}, and is ignored; it changes only what is shown");
                    engine.warn(Diagnostic::warning(message));
                    Ok(None)
                }
                None => Err(Error::new(format!("the callback plugin `{name}` was not found"))),
            }
        }
    }
}

fn admit(engine: &Engine, choice: Choice) -> Result<Option<Choice>, Error> {
    if let (Choice::Python(plugin, _), Some(bridge)) = (&choice, Bridge::of(engine)) {
        bridge.admit_plugin(plugin, &engine.context)?;
    }
    Ok(Some(choice))
}
