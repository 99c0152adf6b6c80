//! `playbox module test`: runs modules' cases as plays, and reports a line for each.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use playbox::events::{Event, HostResult, Status};
use playbox::exit::ERROR;
use playbox::{Observer, Options, Result};
use playbox_devkit::Cases;

use crate::flags::{ExecutionFlags, ProjectFlags};
use crate::output::Printer;
use crate::terminal::Terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders that each hold a module.yml, its built component and tests/*.yml
    #[arg(default_value = ".", value_name = "FOLDER")]
    folders: Vec<PathBuf>,
    /// Run only the cases whose file or name has this text
    #[arg(long, value_name = "TEXT")]
    case: Option<String>,
    #[command(flatten)]
    project: ProjectFlags,
    #[command(flatten)]
    execution: ExecutionFlags,
}

pub fn run(mut arguments: Arguments, terminal: &Terminal) -> Result<u8> {
    // The inventory that ansible.cfg names may well be production.
    let is_local = arguments.project.inventory.is_empty();
    arguments.project.inventory.extend(is_local.then(|| "localhost,".to_owned()));
    let (mut setup, printer) = (terminal.setup()?, &terminal.printer);
    let settings = setup.settings();
    settings.library.clear();
    settings.tags.clear();
    arguments.project.apply(settings);
    arguments.execution.apply(settings);
    let project = setup.open(Options { check: false, ..arguments.execution.options(&arguments.project) })?;
    let Cases { playbooks, left_out } = Cases::load(&project, &arguments.folders, arguments.case.as_deref(), is_local)?;

    let report = Arc::new(Report { printer: printer.clone(), tally: Mutex::default() });
    let code = crate::commands::run::play(&project, &playbooks, report.clone(), terminal);
    let mut tally = report.tally();
    tally.end_case(printer);
    let note = if left_out > 0 {
        format!(", {left_out} left out: they change a system, so name a host with -i")
    } else {
        String::new()
    };
    printer.print(&format!("{} passed, {} failed{note}", tally.passed, tally.failed));
    Ok(if tally.failed > 0 { ERROR } else { code })
}

struct Report {
    printer: Printer,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
    case: Option<String>,
    complaints: Vec<String>,
    /// What the case's modules printed, which is shown if it fails.
    log: Vec<String>,
}

impl Report {
    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Tally {
    fn end_case(&mut self, printer: &Printer) {
        let (complaints, log) = (std::mem::take(&mut self.complaints), std::mem::take(&mut self.log));
        let Some(case) = self.case.take() else { return };
        if complaints.is_empty() {
            self.passed += 1;
            return printer.print(&format!("ok      {case}"));
        }
        self.failed += 1;
        printer.print(&format!("FAILED  {case}"));
        complaints
            .iter()
            .chain(&log)
            .flat_map(|text| text.lines())
            .for_each(|line| printer.print(&format!("        {line}")));
    }
}

impl Observer for Report {
    fn observe(&self, event: &Event<'_>) {
        let mut tally = self.tally();
        match event {
            Event::BatchStarted(batch) => {
                tally.end_case(&self.printer);
                tally.case = Some(batch.name.to_owned());
                tally.complaints.extend(batch.hosts.is_empty().then(|| "there is no host to run it on".to_owned()));
            }
            Event::HostFinished(result) | Event::ItemFinished(result)
                if matches!(result.status, Status::Failed | Status::Unreachable) && !result.ignored =>
            {
                tally.complaints.push(complaint(result));
            }
            Event::Log { line, .. } => tally.log.push(format!("log: {line}")),
            Event::Aborted(diagnostic) => tally.complaints.push(self.printer.secrets.mask(&diagnostic.render(false))),
            _ => {}
        }
    }
}

fn complaint(result: &HostResult) -> String {
    let text = |key| result.field(key).map(|value| value.to_string());
    let message = match (text("msg"), text("assertion")) {
        (Some(message), Some(condition)) if message == "Assertion failed" => format!("`{condition}` is false"),
        (message, _) => message.unwrap_or_else(|| result.shown().to_string()),
    };
    format!("{} on {}: {message}", result.task.name, result.host)
}
