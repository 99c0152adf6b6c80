//! `process.*`: starting programs and watching them.

use std::path::Path;

use playbox_transport::protocol::posix::Operation;
use playbox_transport::protocol::{self, Details, Handle, Milliseconds};
use serde::Deserialize;

use super::state::{Answered, Fault, dispatch};
use crate::Stop;
use crate::gate::wit::process::Command;
use crate::gate::wit::types::Effect;
use crate::gate::{Gate, ended};
use crate::python::Message;

const RUN: &str = "process.run";

/// Only an administrator puts programs here, so a grant of a bare name covers them whatever the `PATH` is.
const SYSTEM_FOLDERS: [&str; 6] = ["/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin"];

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    /// Says which of the paths are programs. They all end in `name`.
    Find {
        name: String,
        paths: Vec<String>,
    },
    Start(Start),
    Watch {
        child: Handle,
        patience: Milliseconds,
        is_eager: bool,
    },
    Write {
        child: Handle,
        close: bool,
    },
    Signal {
        child: Handle,
        signal: i32,
    },
    Release {
        child: Handle,
    },
}

#[derive(Deserialize)]
struct Start {
    arguments: Vec<String>,
    directory: Option<String>,
    variables: Vec<(String, String)>,
    /// The task's variables that it does not get. With `None`, it gets none of them.
    unset: Option<Vec<String>>,
    umask: Option<u32>,
    merges_errors: bool,
    discards: [bool; 2],
    input_ends: bool,
    patience: Milliseconds,
    /// Files that were opened to be emptied. That waits until now, so that a denial leaves them whole.
    truncate: Vec<Handle>,
}

impl Gate {
    pub(super) fn answer_process(&mut self, call: &str, request: &Message) -> Result<Message, Stop> {
        dispatch(call, request, |asked| match asked {
            Request::Find { name, paths } => {
                let found = self.find_programs(name, paths)?;
                Ok(Message::of(Vec::from_iter(found.iter().map(Option::is_some))))
            }
            Request::Start(start) => self.start_program(start, request.body.clone()),
            Request::Watch { child, patience, is_eager } => {
                self.pass_on(RUN, Operation::Watch { child, patience, is_eager })
            }
            Request::Write { child, close } => {
                self.machine.child_write(child, request.body.clone(), close).map_err(ended(RUN))??;
                Ok(Message::default())
            }
            Request::Signal { child, signal } => self.pass_on(RUN, Operation::Signal(child, signal)),
            Request::Release { child } => self.pass_on(RUN, Operation::Release(child)),
        })
    }

    /// Also notes where the task's `PATH` has `name`, which saves a round trip when it is run.
    fn find_programs(&mut self, name: String, mut paths: Vec<String>) -> Result<Vec<Option<String>>, Stop> {
        let is_bare = !name.contains('/');
        paths.push(name);
        let mut found = self.machine.find(paths).map_err(ended("process.find"))?;
        self.machine_state.on_path.extend(found.pop().flatten().filter(|_| is_bare));
        Ok(found)
    }

    /// The bare name that stands for `program`, if that is where the name leads.
    fn bare_name(&mut self, program: &str) -> Result<Option<String>, Stop> {
        let Some((folder, name)) = program.rsplit_once('/').filter(|_| Path::new(program).is_absolute()) else {
            return Ok(None);
        };
        let is_known = |gate: &Self| SYSTEM_FOLDERS.contains(&folder) || gate.machine_state.on_path.contains(program);
        if !is_known(self) {
            self.find_programs(name.to_owned(), Vec::new())?;
        }
        Ok(is_known(self).then(|| name.to_owned()))
    }

    fn start_program(&mut self, start: Start, stdin: Vec<u8>) -> Answered {
        let mut inherited = self.task_variables()?;
        // Comparing with a variable that it may not read would tell the module something of its value.
        let is_same = |(name, value): &(String, String)| {
            inherited.get(name) == Some(value) && self.grant.allows_reading_variable(name)
        };
        let environment: Vec<_> = start.variables.iter().filter(|variable| !is_same(variable)).cloned().collect();
        // The agent adds this one itself.
        inherited.entry("LC_CTYPE".to_owned()).or_default();
        let mut unset = start.unset.unwrap_or_else(|| inherited.into_keys().collect());
        unset.retain(|name| start.variables.iter().all(|(kept, _)| kept != name));
        let command = Command {
            arguments: start.arguments,
            directory: start.directory,
            environment,
            stdin: Vec::new(),
            umask: start.umask,
            timeout: None,
            grace: None,
            effect: if self.task.check { Effect::Observes } else { Effect::Changes },
        };
        let command = protocol::Command {
            stdin,
            unset,
            merges_errors: start.merges_errors,
            discards: start.discards,
            ..self.admit_by_any_name(command)?
        };
        for file in start.truncate {
            self.posix(RUN, Operation::Write { file, truncate: true, offset: None, bytes: Vec::new() })?;
        }
        // It may set the zone or the name.
        (self.machine_state.zone, self.machine_state.identity) = (None, None);
        self.pass_on(RUN, Operation::Start { command, input_ends: start.input_ends, patience: start.patience })
    }

    fn admit_by_any_name(&mut self, mut command: Command) -> Answered<protocol::Command> {
        let denial = match self.admit_command(RUN, command.clone()) {
            Ok(admitted) => return Ok(admitted),
            Err(denial) => denial,
        };
        let program = command.arguments.first().cloned().unwrap_or_default();
        let found = if program.contains('/') { self.bare_name(&program)? } else { Some(program.clone()) };
        let Some(name) = found else { return Err(denial.into()) };
        if self.is_harmless(&name, &command)? {
            let Command { arguments, directory, mut environment, .. } = command;
            environment.retain(|(name, value)| self.grant.allows_setting_variable(name, value));
            let (effect, plain) = (protocol::Effect::Observes, protocol::Command::default());
            return Ok(protocol::Command { arguments, directory, environment, effect, ..plain });
        }
        command.arguments[0] = name;
        let mut admitted = self.admit_command(RUN, command)?;
        admitted.arguments[0] = program;
        Ok(admitted)
    }

    /// Ansible's own helpers run these for any module. `lsattr` tells no more than a component's `files.inspect`.
    fn is_harmless(&mut self, name: &str, command: &Command) -> Result<bool, Stop> {
        let arguments: Vec<_> = command.arguments.iter().skip(1).map(String::as_str).collect();
        match (name, &arguments[..]) {
            ("locale" | "lsb_release", ["-a"]) | ("uname", ["-rs" | "-p"]) | ("getconf", ["GNU_LIBC_VERSION"]) => {
                Ok(true)
            }
            ("lsattr", ["-d" | "-vd", path]) if !path.starts_with('-') => {
                let place = Path::new(command.directory.as_deref().unwrap_or_default()).join(path);
                match self.describe(place.display().to_string(), Details::default()) {
                    Err(Fault::Stop(stop)) => Err(stop),
                    _ => Ok(true),
                }
            }
            _ => Ok(false),
        }
    }
}
