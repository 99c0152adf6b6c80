//! `--junit FILE`: a test suite for each play, and a test case for each task on each host.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::time::Duration;

use playbox::callbacks::text::xml as escape;
use playbox::events::{Event, Status};
use playbox::exit::INTERRUPTED;
use playbox::value::{Error, Result};

use super::Printer;
use super::reports::{Finished, Report};

pub struct Junit {
    printer: Printer,
    path: PathBuf,
    file: File,
    suites: Vec<Suite>,
}

#[derive(Default)]
struct Suite {
    name: String,
    cases: Vec<Case>,
}

#[derive(Default)]
struct Case {
    name: String,
    host: String,
    position: Option<(String, usize)>,
    elapsed: Duration,
    /// `failure`, `error` or `skipped`, and why.
    verdict: Option<(&'static str, String)>,
    /// Kept only for a failure, even an excused one.
    details: Option<serde_json::Value>,
}

impl Junit {
    /// Opened now, so that a wrong path stops the run before it changes anything.
    pub fn create(printer: &Printer, path: &Path) -> Result<Self> {
        let file = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(path));
        let file = file.map_err(|error| Error::io("cannot write", path.display(), &error))?;
        Ok(Self { printer: printer.clone(), path: path.into(), file, suites: Vec::new() })
    }

    /// Keeps a run that stopped half-way from reading as a success.
    fn note_stop(&mut self, reason: &str) {
        let verdict = Some(("error", reason.to_owned()));
        let case = Case { name: "Run to the end".into(), host: "playbox".into(), verdict, ..Case::default() };
        self.suites.push(Suite { name: "playbox".into(), cases: vec![case] });
    }

    fn save(&mut self) {
        let cases = self.suites.iter().flat_map(|suite| &suite.cases);
        let mut xml = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n", totals(cases));
        for Suite { name, cases } in &self.suites {
            let _ = writeln!(xml, "  <testsuite name=\"{}\" {}>", escape(name), totals(cases.iter()));
            cases.iter().for_each(|case| case.write(&mut xml));
            xml.push_str("  </testsuite>\n");
        }
        xml.push_str("</testsuites>\n");
        if let Err(error) = self.file.write_all(xml.as_bytes()) {
            self.printer.lock().report_loss(&Error::io("cannot write", self.path.display(), &error));
        }
    }
}

impl Report for Junit {
    fn hear(&mut self, event: &Event) {
        match event {
            Event::BatchStarted(batch) if batch.index == 0 => {
                self.suites.push(Suite { name: batch.name.into(), cases: Vec::new() });
            }
            Event::Redo { task, host } if let Some(Suite { cases, .. }) = self.suites.last_mut() => {
                let last = cases.iter().rposition(|case| case.host == *host);
                if let Some(last) = last.filter(|last| cases[*last].name == task.name) {
                    cases.remove(last);
                }
            }
            Event::Aborted(error) => self.note_stop(&error.message),
            Event::Ended(outcome) => {
                if outcome.exit_code() == INTERRUPTED {
                    self.note_stop("the run was interrupted");
                }
                self.save();
            }
            _ => {}
        }
    }

    fn finish(&mut self, finished: &Finished) {
        let (result, span) = (finished.result, &finished.result.task.definition.span);
        let verdict = match result.status {
            Status::Skipped => {
                Some(("skipped", result.field("skip_reason").map(|reason| reason.to_string()).unwrap_or_default()))
            }
            _ if !finished.is_fatal() => None,
            Status::Unreachable => Some(("error", finished.reasons.join("\n"))),
            _ => Some(("failure", finished.reasons.join("\n"))),
        };
        let case = Case {
            name: result.task.name.into(),
            host: result.host.into(),
            position: Some((span.path().display().to_string(), span.line())),
            elapsed: finished.elapsed,
            verdict,
            details: (!finished.reasons.is_empty()).then(|| result.shown().to_json()),
        };
        if let Some(suite) = self.suites.last_mut() {
            suite.cases.push(case);
        }
    }
}

impl Case {
    fn write(&self, xml: &mut String) {
        let (name, host, seconds) = (escape(&self.name), escape(&self.host), self.elapsed.as_secs_f64());
        let _ = write!(xml, "    <testcase name=\"{name}\" classname=\"{host}\" time=\"{seconds:.3}\"");
        if let Some((file, line)) = &self.position {
            let _ = write!(xml, " file=\"{}\" line=\"{line}\"", escape(file));
        }
        let details = self.details.as_ref().map(|details| escape(&format!("{details:#}")));
        let _ = match (&self.verdict, details) {
            (Some((tag, reason)), details) => {
                let (reason, details) = (escape(reason), details.unwrap_or_default());
                writeln!(xml, "><{tag} message=\"{reason}\">{details}</{tag}></testcase>")
            }
            (None, Some(details)) => writeln!(xml, "><system-out>{details}</system-out></testcase>"),
            (None, None) => writeln!(xml, "/>"),
        };
    }
}

fn totals<'a>(cases: impl Iterator<Item = &'a Case> + Clone) -> String {
    let count = |wanted| cases.clone().filter(|case| matches!(&case.verdict, Some((tag, _)) if *tag == wanted)).count();
    let [failures, errors, skipped] = ["failure", "error", "skipped"].map(count);
    let (tests, seconds) = (cases.clone().count(), cases.map(|case| case.elapsed).sum::<Duration>().as_secs_f64());
    format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" skipped="{skipped}" time="{seconds:.3}""#)
}
