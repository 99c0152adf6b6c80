//! Ansible's default output: a banner for each play and task, and a line for each host.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use playbox::config::Settings;
use playbox::events::{Batch, Event, HostResult, JobState, Observer, Status, TaskRef};

use super::console::{Console, Printer, Stream};
use super::messages::Messages;
use super::style::Style;
use super::{diff, recap, results};

/// The atomics change only while the console is held.
pub struct DefaultOutput {
    printer: Printer,
    settings: Arc<Settings>,
    messages: Messages,
    is_dry_run: bool,
    batch_checks: AtomicBool,
    /// The address of the task whose banner came last.
    last_banner: AtomicUsize,
}

impl Observer for DefaultOutput {
    fn observe(&self, event: &Event<'_>) {
        let verbosity = self.settings.verbosity;
        match event {
            Event::PlaybookStarted(playbook) => {
                let (console, name) =
                    (&mut self.printer.lock(), playbook.path.file_name().unwrap_or_default().display());
                if verbosity > 1 {
                    console.banner(&format!("PLAYBOOK: {name}"));
                }
                self.mark_dry_run(console);
                if verbosity > 1 {
                    console.show(Style::Verbose, &format!("{} plays in {name}", playbook.plays.len()));
                }
            }
            Event::BatchStarted(batch) => self.start_batch(batch),
            Event::NoHostsMatched => self.printer.lock().show(Style::Skipped, "skipping: no hosts matched"),
            Event::NoHostsLeft => self.printer.lock().banner("NO MORE HOSTS LEFT"),
            Event::TaskStarted { task, lockstep: true, .. } => {
                let console = &mut self.printer.lock();
                self.last_banner.store(0, Relaxed);
                // Otherwise the banner waits for a result that is shown.
                if self.settings.display_ok_hosts && self.settings.display_skipped_hosts {
                    self.announce(console, task);
                }
            }
            Event::Retrying { result, retries_left, .. } => self.retry(result, *retries_left),
            Event::Job { host, id, state, .. } => self.printer.lock().show(Style::Faint, &job_line(host, id, *state)),
            Event::ItemFinished(result) | Event::HostFinished(result) => self.finish(result),
            Event::Included { task, target, hosts, item } if self.settings.display_included_hosts => {
                let item = item.filter(|item| item.as_str() != Some(""));
                let item = item.map(|item| format!(" => (item={item})")).unwrap_or_default();
                let console = &mut self.printer.lock();
                self.announce(console, task);
                console.show(Style::Skipped, &format!("included: {target} for {}{item}", hosts.join(", ")));
            }
            Event::HandlerDue { handler: TaskRef { name: handler, .. }, host } if verbosity > 1 => {
                self.printer.lock().show(Style::Verbose, &format!("NOTIFIED HANDLER {handler} for {host}"));
            }
            Event::Recap(recap) => {
                let console = &mut self.printer.lock();
                recap::show(console, recap, self.settings.show_custom_stats);
                self.mark_dry_run(console);
            }
            _ => self.messages.observe(event, verbosity),
        }
    }
}

impl DefaultOutput {
    pub fn new(printer: &Printer, settings: Arc<Settings>, is_dry_run: bool) -> Self {
        Self {
            settings,
            printer: printer.clone(),
            messages: Messages::new(printer),
            is_dry_run,
            batch_checks: AtomicBool::new(false),
            last_banner: AtomicUsize::new(0),
        }
    }

    fn mark_dry_run(&self, console: &mut Console) {
        if self.is_dry_run && self.settings.check_mode_markers {
            console.banner("DRY RUN");
        }
    }

    fn check_marker(&self, checks: bool) -> &'static str {
        if checks && self.settings.check_mode_markers { " [CHECK MODE]" } else { "" }
    }

    fn start_batch(&self, batch: &Batch) {
        let console = &mut self.printer.lock();
        self.batch_checks.store(batch.check_mode, Relaxed);
        self.last_banner.store(0, Relaxed);
        let name = if batch.name.trim().is_empty() { String::new() } else { format!(" [{}]", batch.name.trim()) };
        console.banner(&format!("PLAY{name}{}", self.check_marker(batch.check_mode)));
    }

    /// Prints the task's banner, unless it is the last one printed.
    fn announce(&self, console: &mut Console, task: &TaskRef) {
        let address = std::ptr::from_ref(task.definition).addr();
        if self.last_banner.swap(address, Relaxed) == address {
            return;
        }
        let kind = if task.definition.is_handler { "RUNNING HANDLER" } else { "TASK" };
        // A task inherits the play's setting, so it has none only if the play has none, or a null undid that.
        let setting = task.definition.keywords.check_mode.as_ref();
        let own_mode = setting.map_or(Some(self.is_dry_run), |setting| setting.value.to_boolean());
        let marker = self.check_marker(own_mode.unwrap_or(self.batch_checks.load(Relaxed)));
        console.banner(&format!("{kind} [{}]{marker}", task.name.trim()));
        if self.settings.verbosity > 1 {
            console.show(Style::Faint, &task_path(task));
        }
    }

    fn retry(&self, result: &HostResult, retries_left: u64) {
        let mut line =
            format!("FAILED - RETRYING: [{}]: {} ({retries_left} retries left).", label(result), result.task.name);
        if self.settings.verbosity > 2 || result.always_shown {
            line = format!("{line}Result was: {}", results::dump(&self.settings, result.shown(), result.always_shown));
        }
        self.printer.lock().show(Style::Faint, &line);
    }

    fn finish(&self, result: &HostResult) {
        let has_failed = matches!(result.status, Status::Failed | Status::Unreachable);
        let stream = if has_failed && self.settings.display_failed_stderr { Stream::Error } else { Stream::Out };
        // Built first, so that other hosts don't wait for the console meanwhile.
        let line = self.status_line(result);
        let log = self.messages.take_log(result);
        let is_ignored = has_failed && result.ignored && !result.is_item();
        if line.is_none() && !is_ignored {
            return;
        }
        let console = &mut self.printer.lock();
        self.announce(console, &result.task);
        log.iter().for_each(|line| console.show(Style::Verbose, line));
        if result.shows_diffs() {
            diff::show(console, result, self.settings.diff_context);
        }
        if let Some(error) = result.error().filter(|_| line.is_some()) {
            console.report_to(stream, &error);
        }
        let is_task_failure = result.status == Status::Failed && !result.is_item() && line.is_some();
        if is_task_failure && self.settings.show_task_path_on_failure && self.settings.verbosity < 2 {
            console.show(Style::Error, &task_path(&result.task));
        }
        if let Some(line) = line {
            console.write(stream, &[(result.status.into(), &line)]);
        }
        if is_ignored {
            console.show(Style::Skipped, "...ignoring");
        }
    }

    /// `None` if the result has no line of its own.
    fn status_line(&self, result: &HostResult) -> Option<String> {
        let settings = &self.settings;
        let host = label(result);
        let line = match (result.status, result.item()) {
            (Status::Ok, _) if !settings.display_ok_hosts => return None,
            (Status::Skipped, _) if !settings.display_skipped_hosts => return None,
            (Status::Ok | Status::Changed | Status::Failed, _) if result.sums_up_items => return None,
            (Status::Ok, None) => format!("ok: [{host}]"),
            (Status::Ok, Some(item)) => format!("ok: [{host}] => (item={item})"),
            (Status::Changed, None) => format!("changed: [{host}]"),
            (Status::Changed, Some(item)) => format!("changed: [{host}] => (item={item})"),
            (Status::Skipped, None) => format!("skipping: [{}]", result.host),
            (Status::Skipped, Some(item)) => format!("skipping: [{}] => (item={item}) ", result.host),
            (Status::Failed, None) => format!("fatal: [{host}]: FAILED!"),
            (Status::Unreachable, None) => format!("fatal: [{host}]: UNREACHABLE!"),
            (Status::Failed | Status::Unreachable, Some(item)) => format!("failed: [{host}] (item={item})"),
        };
        let shows_result = match result.status {
            Status::Failed | Status::Unreachable => true,
            Status::Ok | Status::Changed if result.gathers_facts() => false,
            _ => settings.verbosity > 0 || result.always_shown,
        };
        Some(if shows_result {
            format!("{line} => {}", results::dump(settings, result.shown(), result.always_shown))
        } else {
            line
        })
    }
}

fn label(result: &HostResult) -> String {
    result.delegate().map_or_else(|| result.host.to_owned(), |delegate| format!("{} -> {delegate}", result.host))
}

fn task_path(task: &TaskRef) -> String {
    format!("task path: {}:{}", task.definition.span.path().display(), task.definition.span.line())
}

fn job_line(host: &str, id: &str, state: JobState) -> String {
    match state {
        JobState::Running => format!("ASYNC POLL on {host}: jid={id} started=True finished=False"),
        JobState::Succeeded => format!("ASYNC OK on {host}: jid={id}"),
        JobState::Failed => format!("ASYNC FAILED on {host}: jid={id}"),
    }
}
