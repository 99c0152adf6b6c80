//! `--output json`: an object on a line for each event.

use playbox::events::{Counts, Diff, Event, HostResult, JobState, Printed, Recap, TaskRef};
use playbox::value::{Diagnostic, Severity, Value};
use serde_json::{Map, Value as Json, json};

use super::Printer;
use super::reports::{Finished, Report, status_name};

pub struct JsonLines {
    pub printer: Printer,
}

impl Report for JsonLines {
    fn hear(&mut self, event: &Event) {
        match event {
            // The console makes records of these, as they also come from outside the runner.
            Event::Warning(text) => self.printer.lock().report(&Diagnostic::warning(*text)),
            Event::Aborted(error) | Event::Lost(error) => self.printer.lock().report(error),
            _ => describe(event).into_iter().for_each(|(name, fields)| self.printer.lock().record(name, fields)),
        }
    }

    fn finish(&mut self, finished: &Finished) {
        let seconds = (finished.elapsed.as_secs_f64() * 1e3).round() / 1e3;
        let fields = with(result(finished.result), json!({"rescued": finished.result.rescued, "seconds": seconds}));
        self.printer.lock().record("result", fields);
    }
}

fn describe(event: &Event) -> Option<(&'static str, Json)> {
    let on = |task: &TaskRef, host: &str, fields| with(with(json!({"host": host}), position(task)), fields);
    Some(match event {
        Event::PlaybookStarted(playbook) => ("playbook", json!({"file": playbook.path.to_string_lossy()})),
        Event::BatchStarted(batch) => (
            "batch",
            json!({
                "play": batch.name, "batch": batch.index + 1, "batches": batch.count,
                "hosts": batch.hosts, "check": batch.check_mode,
            }),
        ),
        Event::NoHostsLeft => ("no_hosts_left", json!({})),
        Event::TaskStarted { task, hosts, .. } => {
            ("task", with(position(task), json!({"handler": task.definition.is_handler, "host_count": hosts})))
        }
        Event::Retrying { result: attempt, retries_left, delay } => {
            ("retry", with(result(attempt), json!({"retries_left": retries_left, "delay": delay.as_secs_f64()})))
        }
        Event::Job { task, host, id, state, .. } => {
            let state = match state {
                JobState::Running => "running",
                JobState::Succeeded => "succeeded",
                JobState::Failed => "failed",
            };
            ("job", on(task, host, json!({"id": id, "state": state})))
        }
        Event::Log { task, host, line } => ("log", on(task, host, json!({"text": line}))),
        Event::Progress { task, host, status } => ("progress", on(task, host, json!({"text": status}))),
        Event::Output { task, host, line, is_error } => {
            let stream = if *is_error { "stderr" } else { "stdout" };
            ("output", on(task, host, json!({"stream": stream, "text": line})))
        }
        Event::Transfer { task, host, done, size } => {
            ("transfer", on(task, host, json!({"bytes": done, "size": size})))
        }
        Event::ItemFinished(item) => ("item", result(item)),
        Event::Included { task, target, hosts, item } => (
            "include",
            with(position(task), json!({"target": target, "hosts": hosts, "item": item.map(Value::to_json)})),
        ),
        Event::Redo { task, host } => ("redo", on(task, host, json!({}))),
        Event::HandlerNotified { handler, host } => ("notify", json!({"host": host, "handler": handler})),
        Event::Notice(text) | Event::Printed(Printed { text, .. }) => ("notice", json!({"text": text})),
        Event::Recap(counts) => ("recap", recap(counts)),
        Event::Ended(outcome) => {
            ("end", json!({"exit_code": outcome.exit_code(), "failed_hosts": outcome.failed_hosts}))
        }
        _ => return None,
    })
}

/// The name and the fields of a diagnostic's record.
pub fn diagnostic(diagnostic: &Diagnostic) -> (&'static str, Json) {
    let span = diagnostic.span.as_ref();
    let fields = json!({
        "text": diagnostic.message,
        "hint": diagnostic.hint,
        "file": span.map(|span| span.path().to_string_lossy()),
        "line": span.map(|span| span.line()),
    });
    (if diagnostic.severity == Severity::Error { "error" } else { "warning" }, fields)
}

/// The fields of both objects.
pub fn with(mut object: Json, more: Json) -> Json {
    if let (Json::Object(object), Json::Object(more)) = (&mut object, more) {
        object.extend(more);
    }
    object
}

fn position(task: &TaskRef) -> Json {
    let span = &task.definition.span;
    json!({"task": task.name, "file": span.path().to_string_lossy(), "line": span.line()})
}

fn result(result: &HostResult) -> Json {
    let mut fields = json!({
        "action": result.action,
        "status": status_name(result.status),
        "ignored": result.ignored,
        "result": result.shown().to_json(),
    });
    let diffs = Some(result.diffs()).filter(|diffs| !diffs.is_empty() && !result.sums_up_items);
    let optional = [
        ("delegate", result.delegate().map(Json::from)),
        ("item", result.item().map(|item| item.to_json())),
        ("error", result.error().map(|error| diagnostic(&error).1)),
        ("diffs", diffs.map(|diffs| diffs.iter().map(diff).collect())),
    ];
    for (name, value) in optional {
        if let Some(value) = value {
            fields[name] = value;
        }
    }
    with(with(json!({"host": result.host}), position(&result.task)), fields)
}

fn diff(diff: &Diff) -> Json {
    match diff {
        Diff::Text { before_header, after_header, before, after } => {
            json!({"before_header": before_header, "after_header": after_header, "before": before, "after": after})
        }
        Diff::State { before, after } => json!({"before": before.to_json(), "after": after.to_json()}),
        Diff::Prepared(text) => json!({"prepared": text}),
    }
}

fn recap(recap: &Recap) -> Json {
    let counts = |&Counts { ok, changed, unreachable, failed, skipped, rescued, ignored }| {
        json!({
            "ok": ok, "changed": changed, "unreachable": unreachable, "failed": failed,
            "skipped": skipped, "rescued": rescued, "ignored": ignored,
        })
    };
    let hosts: Map<_, _> = recap.hosts.iter().map(|(host, of_host)| (host.clone(), counts(of_host))).collect();
    let stats = |stats: &playbox::value::Map| Value::Map(stats.clone()).to_json();
    let by_host: Map<_, _> = recap.custom_by_host.iter().map(|(host, own)| (host.clone(), stats(own))).collect();
    json!({"hosts": hosts, "stats": stats(&recap.custom), "host_stats": by_host})
}
