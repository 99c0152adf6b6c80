//! `reboot`: restarts the machine, and waits until it has a new boot and passes a test.

use playbox_sdk::process::{Output, join, quote};
use playbox_sdk::types::{Effect, ErrorKind};
use playbox_sdk::{Result, Task, clock, connection, fail, log, path};

use crate::arguments::Reboot as Arguments;
use crate::{ask, split_program};

const PAUSE: u64 = 1000;

fn milliseconds(seconds: i64) -> u64 {
    seconds.max(0).unsigned_abs().saturating_mul(1000)
}

pub fn reboot(task: &mut Task, arguments: Arguments) -> Result {
    task.set("elapsed", 0);
    task.set("rebooted", false);
    if connection::is_local() {
        fail!("Running reboot with local connection would reboot the control node.");
    }
    let boot = task.change(|_| begin(&arguments))?;
    task.set("rebooted", true);
    let Some(boot) = boot else { return Ok(()) };

    let start = clock::elapsed();
    clock::sleep(milliseconds(arguments.post_reboot_delay));
    // While the host goes down, the command can succeed with nothing to say.
    let is_new = |output: &Output| !output.stdout.trim_ascii().is_empty() && output.stdout != boot.stdout;
    let result = wait(&arguments, "last boot time check", &arguments.boot_time_command, &is_new)
        .and_then(|()| wait(&arguments, "post-reboot test command", &arguments.test_command, &|_| true));
    task.set("elapsed", (clock::elapsed() - start) / 1000);
    result
}

/// Tells the host to reboot, and gives what `boot_time_command` said before that.
fn begin(arguments: &Arguments) -> Result<Output> {
    let command = command(arguments)?;
    let boot = connection::run(&arguments.boot_time_command, None, &[], Effect::Observes)?;
    if !boot.succeeded() {
        fail!(parameter: "boot_time_command", "failed to get host boot time info: {}", boot.stderr_text().trim());
    }
    // The host may well go down before it answers.
    match connection::probe(&command, milliseconds(arguments.connect_timeout), Effect::Changes) {
        Ok(output) if output.status > 0 && output.status < 128 => {
            fail!(
                "Reboot command failed. Error was: '{}, {}'",
                output.stdout_text().trim(),
                output.stderr_text().trim()
            )
        }
        Err(error) if !matches!(error.kind, ErrorKind::ConnectionFailed | ErrorKind::TimedOut) => Err(error.into()),
        _ => Ok(boot),
    }
}

fn command(arguments: &Arguments) -> Result<String> {
    let notice = format!(" -r {} -- {}", arguments.pre_reboot_delay.max(0) / 60, quote(&arguments.msg));
    let choices = match &arguments.reboot_command {
        Some(line) => vec![split_program("reboot_command", line)?],
        // BusyBox has no `shutdown`.
        None => vec![("shutdown".to_owned(), notice.as_str()), ("reboot".to_owned(), "")],
    };
    for (program, rest) in &choices {
        let paths: Vec<String> = arguments.search_paths.iter().map(|folder| path::join(folder, program)).collect();
        let search = format!(r#"for path in {}; do [ -x "$path" ] && echo "$path" && break; done"#, join(&paths));
        let found = ask(&search)?;
        if let Some(path) = found.stdout_text().lines().last().filter(|line| paths.iter().any(|path| path == line)) {
            return Ok(format!("{}{rest}", quote(path)));
        }
    }
    fail!("Unable to find command \"{}\" in search paths: {}", choices[0].0, arguments.search_paths.join(", "))
}

fn wait(arguments: &Arguments, purpose: &str, command: &str, accepts: &dyn Fn(&Output) -> bool) -> Result {
    let deadline = clock::elapsed().saturating_add(milliseconds(arguments.reboot_timeout));
    log::progress(&format!("waiting for the {purpose}"));
    loop {
        let answer = connection::probe(command, milliseconds(arguments.connect_timeout), Effect::Observes);
        if answer.is_ok_and(|output| output.succeeded() && accepts(&output)) {
            return Ok(());
        }
        if clock::elapsed() >= deadline {
            fail!("Timed out waiting for {purpose} (timeout={})", arguments.reboot_timeout);
        }
        clock::sleep(PAUSE);
    }
}
