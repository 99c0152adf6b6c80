//! `pause`, `wait_for_connection` and `async_status`.

use std::time::{Duration, Instant};

use playbox_transport::Cancel;
use playbox_value::{DateTime, Error, Result, Value};

use crate::attempt::Attempt;
use crate::events::Event;
use crate::result::TaskResult;
use crate::run::cancelled;
use crate::{connection, keyword};

fn now() -> Value {
    DateTime::naive(jiff::ZonedDateTime::now().datetime()).isoformat(' ').into()
}

pub fn pause(attempt: &Attempt) -> Result<TaskResult> {
    let (run, echo, prompt) = (attempt.run, attempt.flag("echo"), attempt.given("prompt").map(Value::to_string));
    // What the time is reported in, with its seconds.
    let (seconds, unit) = match attempt.number("seconds") {
        Some(seconds) => (Some(seconds), ("seconds", 1.0)),
        None => (attempt.number("minutes").map(|minutes| minutes.trunc() * 60.0), ("minutes", 60.0)),
    };
    let (start, started, mut typed) = (now(), Instant::now(), String::new());
    let mut warnings = None;
    let heading = format!("[{}]", attempt.name);
    let hidden = if echo { "" } else { " (output is hidden)" };
    if let Some(seconds) = seconds.map(|seconds| (seconds as u64).max(1)) {
        run.emit(Event::Notice(&format!("Pausing for {seconds} seconds")));
        prompt.inspect(|prompt| run.emit(Event::Notice(&format!("{heading}\n{prompt}{hidden}:"))));
        run.pause(Duration::from_secs(seconds), attempt.cancel)?;
    } else {
        let prompt = prompt.as_deref().unwrap_or("Press enter to continue, Ctrl+C to interrupt");
        match run.ask(&format!("{heading}\n{prompt}{hidden}:\n"), echo)? {
            Some(answer) => typed = answer,
            None => {
                let warning = "Not waiting for response to prompt as stdin is not interactive";
                run.warn(warning);
                warnings = Some(("warnings", Value::from_iter([warning])));
            }
        }
    }
    let elapsed = started.elapsed();
    let summary =
        format!("Paused for {} {}", Value::from((elapsed.as_secs_f64() / unit.1 * 100.0).round() / 100.0), unit.0);
    let mut result = TaskResult::with([
        ("rc", 0.into()),
        ("stderr", "".into()),
        ("stdout", (&summary).into()),
        ("start", start),
        ("stop", now()),
        ("delta", elapsed.as_secs().into()),
        ("echo", echo.into()),
        ("user_input", typed.into()),
        ("stdout_lines", [summary].into_iter().collect()),
        ("stderr_lines", Vec::new().into()),
    ]);
    result.data.extend(warnings);
    Ok(result)
}

pub fn wait_for_connection(attempt: &Attempt) -> Result<TaskResult> {
    let seconds = |name| attempt.given(name).and_then(keyword::seconds).unwrap_or(Duration::MAX);
    let [delay, timeout, interval, patience] = ["delay", "timeout", "sleep", "connect_timeout"].map(seconds);
    if attempt.check {
        return Ok(TaskResult::default().skipping());
    }
    let (machine, started) = (connection::machine(attempt.variables)?, Instant::now());
    attempt.run.wait(delay, attempt.cancel)?;
    let deadline = attempt.cancel.with_timeout(timeout);
    // A login from before a reboot may look alive, so each try makes a new one.
    let log_in = |deadline: &Cancel| {
        if !machine.is_local() {
            machine.reset();
        }
        // `connect_timeout` is for the network. Starting the agent may take longer the first time.
        machine.connect(&deadline.with_timeout(patience.saturating_mul(6)))
    };
    let failure = loop {
        match log_in(&deadline) {
            Ok(()) => break None,
            Err(failure) if deadline.sleep(interval).is_err() => break Some(failure),
            Err(_) => {}
        }
    };
    attempt.cancel.check().map_err(|_| cancelled())?;
    let result = TaskResult::with([("elapsed", started.elapsed().as_secs().into())]);
    Ok(match failure {
        Some(failure) => result.failing(Error::new(format!("timed out waiting for a connection: {failure}"))),
        None => result,
    })
}

pub fn async_status(attempt: &Attempt) -> Result<TaskResult> {
    let id = attempt.text("jid").unwrap_or_default().to_owned();
    attempt.run.jobs.status(attempt, id, attempt.text("mode") == Some("cleanup"))
}
