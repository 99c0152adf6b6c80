//! `retry_files_enabled`: a list of the hosts that failed, for `--limit @FILE`.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use playbox::Controller;
use playbox::events::{Event, Observer, Recap};
use playbox::value::{Error, Severity};

use super::Printer;

/// Passes every event on to `output`.
pub struct RetryFiles {
    output: Arc<dyn Observer>,
    printer: Printer,
    cancel: playbox::Cancel,
    controller: Arc<dyn Controller>,
    /// Instead of the playbook's own.
    folder: Option<PathBuf>,
    path: Mutex<PathBuf>,
}

impl RetryFiles {
    pub fn new(
        output: Arc<dyn Observer>,
        printer: &Printer,
        project: &playbox::Project,
        cancel: playbox::Cancel,
    ) -> Self {
        let (controller, folder) = (project.controller().clone(), project.settings().retry_files_save_path.clone());
        Self { output, printer: printer.clone(), cancel, controller, folder, path: Mutex::default() }
    }

    fn save(&self, recap: &Recap) {
        let failed = recap.hosts.iter().filter(|(_, counts)| counts.failed + counts.unreachable > 0);
        let names: String = failed.flat_map(|(host, _)| [host, "\n"]).collect();
        if names.is_empty() {
            return;
        }
        let path = self.path.lock().unwrap_or_else(PoisonError::into_inner);
        match self.controller.write(&path, names.as_bytes(), 0o644) {
            Ok(()) => self.printer.lock().print(&format!("\tto retry, use: --limit @{}", path.display())),
            Err(error) => self
                .printer
                .lock()
                .report(&Error::io("cannot write", path.display(), &error).with_severity(Severity::Warning)),
        }
    }
}

impl Observer for RetryFiles {
    fn observe(&self, event: &Event<'_>) {
        match event {
            Event::PlaybookStarted(playbook) => {
                let beside = playbook.path.with_extension("retry");
                let elsewhere = self.folder.as_ref().zip(beside.file_name()).map(|(folder, name)| folder.join(name));
                *self.path.lock().unwrap_or_else(PoisonError::into_inner) = elsewhere.unwrap_or(beside);
            }
            // The hosts that an interrupted run left unfinished are more than those that failed.
            Event::Recap(recap) if !self.cancel.is_cancelled() => self.save(recap),
            _ => {}
        }
        self.output.observe(event);
    }
}
