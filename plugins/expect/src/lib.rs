//! `expect`: a dialogue with a program on a terminal.

mod questions;

use playbox_sdk::clock::{self, LocalTime};
use playbox_sdk::files::Query;
use playbox_sdk::process::{Child, Command, Event};
use playbox_sdk::time::Civil;
use playbox_sdk::types::ErrorKind;
use playbox_sdk::{Result, Task, Value, fail, files, path, spelling};

use crate::arguments::Expect as Arguments;
use crate::questions::Questions;

playbox_sdk::modules! { expect => expect }

/// A program that asks for a password may print its question first, and then throw away what was typed so far.
const PAUSE_BEFORE_TYPING: u64 = 50;

/// As in Ansible, the `timeout` that stands for the usual one.
const USUAL_TIMEOUT: (i64, u64) = (-1, 30_000);

fn expect(task: &mut Task, arguments: Arguments) -> Result {
    let mut words = words(&arguments.command).into_iter();
    let Some(program) = words.next() else {
        task.set("rc", 256);
        fail!(parameter: "command", "no command given")
    };
    let (questions, timeout) = (Questions::new(&arguments.responses)?, timeout(&arguments.timeout)?);
    task.set("cmd", arguments.command.as_str());
    if let Some(reason) = reason_to_skip(&arguments) {
        // Without its folder, `removes` would find nothing, and hide the mistake.
        if let Some(folder) = arguments.chdir.as_ref().filter(|folder| !folder.is_empty())
            && !Query::new(folder).follow(true).inspect()?.is_some_and(|entry| entry.is_directory())
        {
            fail!(parameter: "chdir", "Unable to change directory before execution: {folder} is not a folder");
        }
        task.set("rc", 0);
        task.set("stdout", format!("skipped, since {reason}"));
        return Ok(());
    }

    let directory = arguments.chdir.filter(|folder| !folder.is_empty());
    let command = Command { directory, ..Command::changing(&program).arguments(words) };
    let started = clock::now();
    let spawn = |_: &mut Task| match Child::spawn_on_terminal(&command, arguments.echo) {
        Err(error) if command.directory.as_ref().is_some_and(|folder| files::exists(folder) != Ok(true)) => {
            fail!(parameter: "chdir", "{}", error.message)
        }
        Err(error) if matches!(error.kind, ErrorKind::NotFound | ErrorKind::PermissionDenied) => {
            fail!("The command was not found or was not executable: {program}. {}", error.message)
        }
        child => Ok(child?),
    };
    let Some(child) = task.change(spawn)? else { return Ok(()) };
    let mut screen = Vec::new();
    let ending = converse(child, questions, timeout, &mut screen);
    task.set("stdout", spelling::text(&screen).trim_end_matches(['\r', '\n']));
    report_times(task, &started, &clock::now());
    let status = ending?;
    task.set("rc", status);
    if status != 0 {
        fail!("non-zero return code");
    }
    Ok(())
}

/// Answers until the program ends, and gives its status.
fn converse(child: Child, mut questions: Questions, timeout: Option<u64>, screen: &mut Vec<u8>) -> Result<i32> {
    let mut last_answer = clock::elapsed();
    loop {
        let left = timeout.map(|timeout| timeout.saturating_sub(clock::elapsed() - last_answer));
        match child.read(left)? {
            Some(Event::Exited(status)) => return Ok(status),
            Some(Event::Stdout(bytes) | Event::Stderr(bytes)) => {
                screen.extend(&bytes);
                let answers = questions.hear(&bytes)?;
                for answer in &answers {
                    clock::sleep(PAUSE_BEFORE_TYPING);
                    // A program may end without waiting for its answer, and then its status tells the rest.
                    let _ = child.write(answer, false);
                    last_answer = clock::elapsed();
                }
                if left == Some(0) && answers.is_empty() {
                    fail!("command exceeded timeout");
                }
            }
            None => fail!("command exceeded timeout"),
        }
    }
}

/// In milliseconds.
fn timeout(given: &Value) -> Result<Option<u64>> {
    let whole = given.as_f64().filter(|seconds| seconds.fract() == 0.0).map(|seconds| seconds as i64);
    match whole.or_else(|| given.as_str()?.trim().parse().ok()) {
        Some(seconds) if seconds == USUAL_TIMEOUT.0 => Ok(Some(USUAL_TIMEOUT.1)),
        Some(seconds) => Ok(Some(seconds.max(0).unsigned_abs().saturating_mul(1000))),
        None if given.is_null() => Ok(None),
        None => fail!(parameter: "timeout", "`timeout` is seconds or null, and {given} cannot be converted to an int"),
    }
}

fn reason_to_skip(arguments: &Arguments) -> Option<String> {
    let folder = arguments.chdir.as_deref().unwrap_or_default();
    for (path, skips_if, state) in [(&arguments.creates, true, "exists"), (&arguments.removes, false, "does not exist")]
    {
        if let Some(path) = path.as_ref().filter(|path| !path.is_empty())
            && files::exists(&path::join(folder, path)).unwrap_or(false) == skips_if
        {
            return Some(format!("{path} {state}"));
        }
    }
    None
}

/// Splits as Ansible's `expect` does, which is not as a shell would: in either kind of quotes, a backslash is itself.
fn words(command: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = command.chars();
    while let Some(character) = characters.next() {
        match (character, quote) {
            (_, None) if character.is_whitespace() => words.extend(word.take()),
            ('\\', None) => word.get_or_insert_default().extend(characters.next()),
            ('\'' | '"', None) => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            _ if quote == Some(character) => quote = None,
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.into_iter().chain(word).collect()
}

fn report_times(task: &mut Task, started: &LocalTime, ended: &LocalTime) {
    const MILLION: i64 = 1_000_000;
    let microseconds = |now: &LocalTime| now.time.seconds * MILLION + i64::from(now.time.nanoseconds / 1000);
    for (key, now) in [("start", started), ("end", ended)] {
        let civil = Civil::at(now.time.seconds + i64::from(now.utc_offset));
        task.set(key, format!("{} {}.{:06}", civil.date(), civil.time(), microseconds(now) % MILLION));
    }
    let length = (microseconds(ended) - microseconds(started)).max(0);
    let (hours, civil) = (length / MILLION / 3600, Civil::at(length / MILLION));
    task.set("delta", format!("{hours}:{:02}:{:02}.{:06}", civil.minute, civil.second, length % MILLION));
}
