//! `user` and `group`: the machine's accounts.

mod busybox;
mod database;
mod group;
mod home;
mod key;
mod shadow_tools;
mod user;

use playbox_sdk::process::{self, Command};
use playbox_sdk::{Result, Task, fail};

playbox_sdk::modules! { user => user::user, group => group::group }

/// The family of programs that changes accounts.
#[derive(Clone, Copy, PartialEq)]
enum Tools {
    Shadow,
    /// Takes most of the same options, and its programs' names begin with `l`.
    Libuser,
    BusyBox,
}

impl Tools {
    fn find(local: bool) -> Self {
        match local {
            true => Self::Libuser,
            false => match process::find(["useradd", "busybox"]) {
                [None, Some(_)] => Self::BusyBox,
                _ => Self::Shadow,
            },
        }
    }

    fn command(self, program: &str) -> Command {
        Command::changing(if self == Self::Libuser { format!("l{program}") } else { program.to_owned() })
    }
}

/// Runs a program that must succeed, and keeps what it said in the result.
fn run(task: &mut Task, command: &Command) -> Result {
    let Some(output) = task.run(command)? else { return Ok(()) };
    for (key, text) in [("stdout", output.stdout_text()), ("stderr", output.stderr_text())] {
        if !text.is_empty() {
            task.set(key, text);
        }
    }
    Ok(())
}

/// A value that goes into the account files must not be able to start another field or entry.
fn check_field(parameter: &str, value: Option<&str>) -> Result {
    if value.is_some_and(|value| value.contains([':', '\n', '\r'])) {
        fail!(parameter: parameter, "`{parameter}` cannot hold a colon or a line break");
    }
    Ok(())
}

/// Fails on the first of these parameters that was given.
fn refuse(parameters: &[(&str, bool)], reason: &str) -> Result {
    match parameters.iter().find(|(_, given)| *given) {
        Some((parameter, _)) => fail!(parameter: parameter, "'{parameter}' can not be used {reason}"),
        None => Ok(()),
    }
}

/// Overrides of `login.defs`, as `useradd` and `groupadd` take them.
fn with_definitions(command: Command, definitions: &[(&str, Option<String>)]) -> Command {
    let settings = definitions.iter().map(|(name, value)| value.as_ref().map(|value| format!("{name}={value}")));
    settings.fold(command, |command, setting| command.option("-K", setting))
}
