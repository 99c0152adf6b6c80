//! `pause`, `wait_for_connection` and `async_status`.

use std::time::{Duration, Instant};

use playbox_transport::Cancel;
use playbox_value::{DateTime, Error, Result, Value};

use crate::events::Event;
use crate::result::TaskResult;
use crate::task::{Attempt, cancelled};
use crate::{connection, keyword};

fn now() -> Value {
    DateTime::naive(jiff::ZonedDateTime::now().datetime()).isoformat(' ').into()
}

pub struct Pause {
    echo: bool,
    prompt: Option<String>,
    seconds: Option<f64>,
    /// What the time is reported in, with its seconds.
    unit: (&'static str, f64),
}

pub fn read_pause(attempt: &Attempt) -> Result<Pause> {
    if attempt.given("minutes").is_some() && attempt.given("seconds").is_some() {
        return Err(attempt.fault("seconds", "parameters are mutually exclusive: minutes|seconds"));
    }
    let (seconds, unit) = match attempt.number("seconds")? {
        Some(seconds) => (Some(seconds), ("seconds", 1.0)),
        None => (attempt.number("minutes")?.map(|minutes| minutes.trunc() * 60.0), ("minutes", 60.0)),
    };
    Ok(Pause {
        echo: attempt.flag("echo")?.unwrap_or(true),
        prompt: attempt.given("prompt").map(Value::to_string),
        seconds,
        unit,
    })
}

pub fn pause(attempt: &Attempt) -> Result<TaskResult> {
    let (run, Pause { echo, prompt, seconds, unit }) = (attempt.run, read_pause(attempt)?);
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
    let seconds = |name, default| {
        Ok::<_, Error>(
            attempt.read(name, "a number of seconds", keyword::seconds)?.unwrap_or(Duration::from_secs(default)),
        )
    };
    let (delay, timeout) = (seconds("delay", 0)?, seconds("timeout", 600)?);
    let (interval, patience) = (seconds("sleep", 1)?, seconds("connect_timeout", 5)?);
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

/// The job that `async_status` names, and whether to remove its file.
pub fn read_job(attempt: &Attempt) -> Result<(String, bool)> {
    let id = attempt.text("jid")?.ok_or_else(|| attempt.missing("jid"))?;
    match attempt.text("mode")?.as_deref() {
        None | Some("status") => Ok((id, false)),
        Some("cleanup") => Ok((id, true)),
        Some(mode) => Err(attempt.fault("mode", format!("value of mode must be one of: status, cleanup, got: {mode}"))),
    }
}

pub fn async_status(attempt: &Attempt) -> Result<TaskResult> {
    let (id, cleans_up) = read_job(attempt)?;
    attempt.run.jobs.status(attempt, id, cleans_up)
}
