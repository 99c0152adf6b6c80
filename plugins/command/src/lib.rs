//! `command` and `shell`: run a program, unless a file shows that there is no need.

use playbox_sdk::files::{self, Details, Kind, Query};
use playbox_sdk::process::{self, Command, Output};
use playbox_sdk::time::Civil;
use playbox_sdk::types::Timestamp;
use playbox_sdk::{Result, Task, Value, env, fail, path, spelling};

use crate::arguments::Execution;

playbox_sdk::modules! { command => command, shell => shell }

fn command(task: &mut Task, arguments: arguments::Command) -> Result {
    let execution = arguments.execution;
    if let Some(executable) = &execution.executable {
        task.warn(format!(
            "`executable` is no longer supported by `command`, so {executable} is not used. Use `shell`."
        ));
    }
    let mut words = match (&execution.argv, &execution.cmd) {
        (Some(words), _) => words.clone(),
        (None, text) => process::split("cmd", text.as_deref().unwrap_or_default())?,
    };
    if words.is_empty() {
        return execute(task, None, execution);
    }
    task.set("cmd", words.clone());
    if arguments.expand_argument_vars {
        for word in words.iter_mut().filter(|word| word.starts_with('~') || word.contains('$')) {
            *word = env::expand(word);
        }
    }
    let program = words.remove(0);
    let program = execution.chdir.as_deref().and_then(|directory| find_from(directory, &program)).unwrap_or(program);
    execute(task, Some(Command::changing(program).arguments(words)), execution)
}

/// A relative folder on the task's `PATH` starts at `chdir`. The machine's own search starts it at the login's folder, so that
/// a module with a narrow grant cannot swap a program by choosing where it runs.
fn find_from(directory: &str, program: &str) -> Option<String> {
    let (_, search_path) = env::of_task().into_iter().find(|(name, _)| name == "PATH" && !program.contains('/'))?;
    let folders = search_path.split(':').filter(|folder| !folder.is_empty());
    let candidates: Vec<_> = folders.map(|folder| path::join(folder, program)).collect();
    if candidates.iter().all(|candidate| candidate.starts_with('/')) {
        return None;
    }
    let query =
        |candidate: &String| Query::new(path::join(directory, candidate)).follow(true).detail(Details::ACCESS, true);
    let answers = files::inspect_all(&candidates.iter().map(query).collect::<Vec<_>>());
    let can_run = |entry: &files::Entry| entry.is_file() && entry.access.is_some_and(|access| access.executable);
    let found =
        candidates.into_iter().zip(answers).find(|(_, answer)| matches!(answer, Ok(Some(entry)) if can_run(entry)));
    found.map(|(candidate, _)| candidate)
}

fn shell(task: &mut Task, arguments: arguments::Shell) -> Result {
    let execution = arguments.execution;
    let (shown, text): (Value, _) = match &execution.argv {
        Some(words) => (words.clone().into(), process::join(words)),
        None => (execution.cmd.clone().into(), execution.cmd.clone().unwrap_or_default()),
    };
    if text.is_empty() {
        return execute(task, None, execution);
    }
    task.set("cmd", shown);
    let shell = execution.executable.as_deref().filter(|shell| !shell.is_empty()).unwrap_or("/bin/sh");
    execute(task, Some(Command::changing(shell).argument("-c").argument(text)), execution)
}

/// As in Ansible, the lack of a command is no fault until it has to run.
fn execute(task: &mut Task, command: Option<Command>, execution: Execution) -> Result {
    let given = |text: Option<String>| text.filter(|text| !text.is_empty());
    let (creates, removes) = (given(execution.creates), given(execution.removes));
    let chdir = given(execution.chdir);
    if command.is_none() {
        task.set("cmd", Value::Null);
    }
    task.set("stdout", "");
    task.set("stderr", "");

    let directory = chdir.as_deref();
    let reason = match (&creates, &removes) {
        (Some(creates), _) if matches_anything(directory, creates)? => Some((creates, "exists")),
        (_, Some(removes)) if !matches_anything(directory, removes)? => Some((removes, "does not exist")),
        _ => None,
    };
    if let Some((path, state)) = reason {
        // Whatever was found inside the folder shows that it is there.
        report_not_run(task, directory.filter(|_| state != "exists" || path.starts_with('/')))?;
        task.set("stdout", format!("skipped, since {path} {state}"));
        task.set("msg", format!("{} not run command since '{path}' {state}", if task.check { "Would" } else { "Did" }));
        return Ok(());
    }
    if task.check {
        const MESSAGE: &str = "Command would have run if not in check mode";
        report_not_run(task, directory)?;
        task.changed = creates.is_some() || removes.is_some();
        if task.changed {
            task.set("msg", MESSAGE)
        } else {
            task.skip(MESSAGE)
        }
        return Ok(());
    }

    let Some(mut command) = command.map(|command| Command { directory: chdir.clone(), ..command }) else {
        require_directory(task, directory)?;
        task.set("rc", 257);
        fail!("no command given");
    };
    if let Some(input) = given(execution.stdin) {
        command.stdin = spelling::into_bytes(input);
        command.stdin.extend(execution.stdin_add_newline.then_some(b'\n'));
    }
    let output = task.change(|task| start(task, &command))?;
    output.map_or(Ok(()), |output| report_run(task, output, execution.strip_empty_ends))
}

fn start(task: &mut Task, command: &Command) -> Result<Output> {
    command.output().or_else(|error| {
        require_directory(task, command.directory.as_deref())?;
        task.set("cmd", command.display());
        task.set("rc", error.code.unwrap_or(257));
        fail!("Error executing command: {}", error.message)
    })
}

fn matches_anything(directory: Option<&str>, wildcard: &str) -> Result<bool> {
    let mut pattern = String::new();
    if let Some(directory) = directory.filter(|_| !wildcard.starts_with('/')) {
        for character in directory.chars().chain(['/']) {
            match character {
                '*' | '?' | '[' => pattern.extend(['[', character, ']']),
                _ => pattern.push(character),
            }
        }
    }
    Ok(!files::glob(&(pattern + wildcard))?.is_empty())
}

/// Starting a program checks its folder for free, so this is only asked when none was started.
fn require_directory(task: &mut Task, directory: Option<&str>) -> Result {
    let Some(directory) = directory else { return Ok(()) };
    let query = Query::new(directory).follow(true).detail(Details::ACCESS, true);
    let problem = match query.inspect() {
        Ok(None) => format!("{directory} does not exist"),
        Ok(Some(entry)) if entry.kind != Kind::Directory => format!("{directory} is not a folder"),
        Ok(Some(entry)) if entry.access.is_some_and(|access| !access.executable) => {
            format!("{directory} may not be entered")
        }
        Ok(Some(_)) => return Ok(()),
        Err(error) => error.message,
    };
    clear_times(task);
    fail!(parameter: "chdir", "Unable to change directory before execution: {problem}")
}

fn clear_times(task: &mut Task) {
    for key in ["start", "end", "delta"] {
        task.set(key, Value::Null);
    }
}

fn report_not_run(task: &mut Task, directory: Option<&str>) -> Result {
    require_directory(task, directory)?;
    clear_times(task);
    task.set("rc", 0);
    Ok(())
}

fn report_run(task: &mut Task, mut output: Output, strip_empty_ends: bool) -> Result {
    if strip_empty_ends {
        for stream in [&mut output.stdout, &mut output.stderr] {
            while stream.pop_if(|last| matches!(last, b'\r' | b'\n')).is_some() {}
        }
    }
    let moment = |time: Timestamp| {
        let civil = Civil::at(time.seconds + i64::from(output.utc_offset));
        format!("{} {}.{:06}", civil.date(), civil.time(), time.nanoseconds / 1000)
    };
    task.set_output(&output);
    task.set("start", moment(output.started));
    task.set("end", moment(output.ended));
    task.set("delta", duration(output.started, output.ended));
    if !output.succeeded() {
        fail!("The command exited with a non-zero return code.");
    }
    task.set("msg", "");
    Ok(())
}

fn duration(start: Timestamp, end: Timestamp) -> String {
    let microseconds = |time: Timestamp| time.seconds * 1_000_000 + i64::from(time.nanoseconds / 1000);
    let total = (microseconds(end) - microseconds(start)).max(0);
    let seconds = total / 1_000_000;
    format!("{}:{:02}:{:02}.{:06}", seconds / 3600, seconds / 60 % 60, seconds % 60, total % 1_000_000)
}
