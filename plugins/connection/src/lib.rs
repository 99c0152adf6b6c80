//! The modules that work on the connection itself, and so on a host that has no agent.

mod reboot;
mod script;

use playbox_sdk::process::{self, Output};
use playbox_sdk::types::Effect;
use playbox_sdk::{Result, Task, connection, env, fail};

playbox_sdk::modules! { raw => raw, script => script::script, reboot => reboot::reboot }

fn raw(task: &mut Task, arguments: arguments::Raw) -> Result {
    if !env::of_task().is_empty() {
        task.warn("raw module does not support the environment keyword");
    }
    for name in arguments.others.keys() {
        task.warn(format!("`{name}` has no effect on `raw`"));
    }
    let shell = arguments.executable.as_deref().filter(|shell| !shell.is_empty());
    execute(task, &arguments.cmd, shell, &[])
}

/// Runs the user's text, which is a change whatever its status.
fn execute(task: &mut Task, text: &str, shell: Option<&str>, stdin: &[u8]) -> Result {
    let Some(output) = task.change(|_| Ok(connection::run(text, shell, stdin, Effect::Changes)?))? else {
        return Ok(());
    };
    task.set_output(&output);
    if !output.succeeded() {
        fail!("non-zero return code");
    }
    Ok(())
}

/// The plugin's own text is written for this shell, which the login's may not be.
const POSIX_SHELL: Option<&str> = Some("/bin/sh");

/// Runs text of the plugin's own that only looks.
fn ask(text: &str) -> Result<Output> {
    Ok(connection::run(text, POSIX_SHELL, &[], Effect::Observes)?)
}

/// A command line's first word, unquoted, and the rest as it was written.
fn split_program<'a>(parameter: &str, line: &'a str) -> Result<(String, &'a str)> {
    let line = line.trim();
    // A prefix that ends inside quotes does not split.
    let ends = line.match_indices(char::is_whitespace).map(|(end, _)| end);
    let end = ends.into_iter().find(|end| process::split(parameter, &line[..*end]).is_ok()).unwrap_or(line.len());
    match process::split(parameter, &line[..end])?.pop() {
        Some(program) => Ok((program, &line[end..])),
        None => fail!(parameter: parameter, "no command given"),
    }
}
