//! The one way to standard output, standard error and the log file.
//!
//! Standard output is buffered, and a thread writes it out shortly after, so that ten thousand
//! hosts cost a few writes and a slow run still shows each line at once.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::{self, Thread};
use std::time::Duration;

use playbox::config::Settings;
use playbox::events::Printed;
use playbox::value::{Diagnostic, Error, Severity};
use playbox::{Controller, Secrets};
use rustix::io::Errno;
use unicode_width::UnicodeWidthStr;

use super::footer::{self, Footer};
use super::frames::{self, Frame, Frames, Setting};
use super::json_lines;
use super::printable;
use super::style::Style;

const BUFFER_SIZE: usize = 64 << 10;
const FLUSH_DELAY: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Out,
    Error,
}

/// Holding it keeps other threads' lines from coming between one's own.
#[derive(Default)]
pub struct Console {
    own: Weak<Mutex<Console>>,
    secrets: Secrets,
    buffer: String,
    flusher: Option<Thread>,
    /// Why standard output takes no more.
    broken: Option<Errno>,
    colour: bool,
    verbose_to_stderr: bool,
    /// Standard output is a terminal that can move its cursor.
    is_terminal: bool,
    footer: Option<Footer>,
    /// Standard output holds JSON records alone, and text goes to standard error.
    is_for_records: bool,
    /// The same, for what callbacks print.
    is_for_callbacks: bool,
    /// Under ansible-runner.
    frames: Option<Frames>,
    has_lost_output: bool,
    log: Option<(File, String)>,
    /// Each warning and error is shown once, however many hosts raise it.
    reported: HashSet<String>,
}

/// A command's way to its console. Clones are the same.
#[derive(Clone)]
pub struct Printer {
    console: Arc<Mutex<Console>>,
    /// For text that does not come from a run's events.
    pub secrets: Secrets,
}

impl Printer {
    pub fn new(secrets: Secrets) -> Self {
        let new =
            |own: &Weak<_>| Mutex::new(Console { own: own.clone(), secrets: secrets.clone(), ..Console::default() });
        Self { console: Arc::new_cyclic(new), secrets }
    }

    pub fn lock(&self) -> MutexGuard<'_, Console> {
        lock(&self.console)
    }

    pub fn print(&self, text: &str) {
        self.lock().print(text);
    }

    pub fn report(&self, diagnostic: &Diagnostic) {
        self.lock().report(diagnostic);
    }
}

fn lock(console: &Mutex<Console>) -> MutexGuard<'_, Console> {
    console.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Console {
    pub fn configure(&mut self, controller: &dyn Controller, settings: &Settings) {
        self.is_terminal = io::stdout().is_terminal() && controller.env("TERM").is_none_or(|name| name != "dumb");
        self.colour = settings.force_color || !settings.nocolor && takes_colour(|name| controller.env(name));
        self.verbose_to_stderr = settings.verbose_to_stderr;
        let Some(path) = &settings.log_path else { return };
        let writer = format!("p={} u={} n=ansible", std::process::id(), controller.env("USER").unwrap_or_default());
        match controller.append(path) {
            Ok(file) => self.log = Some((file, writer)),
            Err(error) => {
                self.report(&Error::io("cannot log to", path.display(), &error).with_severity(Severity::Warning));
            }
        }
    }

    pub fn is_terminal(&self) -> bool {
        self.is_terminal && !self.is_for_records && !self.is_for_callbacks && self.frames.is_none()
    }

    pub fn open_footer(&mut self) {
        self.footer = Some(Footer::default());
    }

    pub fn has_footer(&self) -> bool {
        self.footer.is_some()
    }

    /// The lines must be clean already, and fit the terminal.
    pub fn set_footer(&mut self, lines: Vec<(Style, String)>) {
        if let Some(footer) = self.footer.as_mut().filter(|footer| footer.lines != lines) {
            footer.lines = lines;
            self.flush();
        }
    }

    /// Flushes, and keeps the footer off the terminal or lets it back.
    pub fn hold_footer(&mut self, is_held: bool) {
        if let Some(footer) = &mut self.footer {
            footer.is_held = is_held;
        }
        self.flush();
    }

    pub fn keep_for_records(&mut self) {
        self.is_for_records = true;
    }

    pub fn keep_for_callbacks(&mut self) {
        self.is_for_callbacks = true;
    }

    pub fn print_for_callback(&mut self, &Printed { text, colour, is_error, is_banner }: &Printed) {
        let (kept, style) = (std::mem::take(&mut self.is_for_callbacks), colour.map_or(Style::Plain, Style::named));
        let stream = if is_error { Stream::Error } else { Stream::Out };
        self.write(stream, &[(style, &if is_banner { banner(text) } else { text.to_owned() })]);
        self.is_for_callbacks = kept;
    }

    pub fn start_frames(&mut self, controller: &dyn Controller) {
        self.frames = Some(Frames::new(controller));
    }

    pub fn has_frames(&self) -> bool {
        self.frames.is_some()
    }

    /// Replaces the playbook, the play or the task that ansible-runner's events are about, and forgets what was in it.
    pub fn enter(&mut self, place: usize, setting: Setting) {
        if let Some(frames) = &mut self.frames {
            frames.context[place..].fill(Setting::default());
            frames.context[place] = setting;
        }
    }

    /// What this thread writes from now on is the text of that event.
    pub fn open_event(&mut self, frame: Frame) {
        let Some(frames) = &mut self.frames else { return };
        frames.owner = Some(thread::current().id());
        let opening = frames.opening(frame);
        self.add(&opening);
    }

    pub fn close_event(&mut self) {
        let Some(frames) = &mut self.frames else { return };
        frames.owner = None;
        let deferred = std::mem::take(&mut frames.deferred);
        self.add(frames::END);
        self.add(&deferred);
    }

    /// Adds to standard output, but not to another thread's event.
    fn add(&mut self, text: &str) {
        if let Some(frames) = self.frames.as_mut().filter(|frames| frames.is_open_elsewhere()) {
            return frames.deferred.push_str(text);
        }
        let was_empty = self.buffer.is_empty();
        self.buffer.push_str(text);
        self.flush_soon(was_empty);
    }

    /// Prints a line of JSON.
    pub fn record(&mut self, event: &str, fields: serde_json::Value) {
        let head = serde_json::json!({"event": event, "time": format!("{:.3}", jiff::Timestamp::now())});
        let line = format!("{}\n", json_lines::with(head, fields));
        self.add(&printable(&line));
        self.warn_of_bytes(&line);
    }

    /// Prints a command's data as it is. Only the log's copy is masked.
    pub fn print_data(&mut self, text: &str) {
        let log = self.log.take();
        self.print(text);
        self.log = log;
        if self.log.is_some() {
            self.write_log(&[(Style::Plain, &self.secrets.mask(text))]);
        }
    }

    /// Prints to standard output, ending the line if the text doesn't.
    pub fn print(&mut self, text: &str) {
        self.show(Style::Plain, text);
    }

    pub fn show(&mut self, style: Style, text: &str) {
        self.write(if style == Style::Verbose { self.verbose_stream() } else { Stream::Out }, &[(style, text)]);
    }

    /// Prints what only `-v` shows, with no colour.
    pub fn detail(&mut self, text: &str) {
        self.write(self.verbose_stream(), &[(Style::Plain, text)]);
    }

    fn verbose_stream(&self) -> Stream {
        if self.verbose_to_stderr { Stream::Error } else { Stream::Out }
    }

    pub fn banner(&mut self, title: &str) {
        self.print(&banner(title));
    }

    /// Prints a warning or an error to standard error.
    pub fn report(&mut self, diagnostic: &Diagnostic) {
        self.report_to(Stream::Error, diagnostic);
    }

    pub fn report_to(&mut self, stream: Stream, diagnostic: &Diagnostic) {
        let diagnostic = &self.secrets.mask_diagnostic(diagnostic);
        let text = super::diagnostic::render(diagnostic, &self.secrets);
        if self.reported.insert(text.clone()) {
            let style = if diagnostic.severity == Severity::Error { Style::Error } else { Style::Warning };
            let kind = if diagnostic.severity == Severity::Error { "error" } else { "warning" };
            let frames = self.frames.as_ref().filter(|frames| !frames.is_open_here());
            let frame = Frame { name: kind, id: None, task: None, fields: serde_json::json!({ kind: true }) };
            let opening = frames.map(|frames| frames.opening(frame));
            opening.iter().for_each(|opening| self.add(opening));
            self.write(stream, &[(style, &text)]);
            opening.iter().for_each(|_| self.add(frames::END));
            if self.is_for_records {
                let (event, fields) = json_lines::diagnostic(diagnostic);
                self.record(event, fields);
            }
        }
    }

    /// Reports that an output is incomplete, which a successful run must not hide.
    pub fn report_loss(&mut self, error: &Diagnostic) {
        self.has_lost_output = true;
        self.report(error);
    }

    /// Prints pieces in their styles, and ends the line if the last doesn't.
    pub fn write(&mut self, stream: Stream, pieces: &[(Style, &str)]) {
        pieces.iter().for_each(|(_, text)| self.warn_of_bytes(text));
        let mut painted = String::new();
        for (style, text) in pieces {
            style.paint(&printable(text), self.colour, &mut painted);
        }
        if !pieces.last().is_some_and(|(_, text)| text.ends_with('\n')) {
            painted.push('\n');
        }
        self.write_log(pieces);
        let is_aside = stream == Stream::Error || self.is_for_records || self.is_for_callbacks;
        if !is_aside || self.frames.is_some() {
            return self.add(&painted);
        }
        self.buffer.insert_str(0, footer::erasure());
        self.write_out();
        // There is nowhere left to say that this failed.
        let _ = write_all(io::stderr().as_fd(), &painted);
        self.flush();
    }

    fn warn_of_bytes(&mut self, text: &str) {
        if playbox_spelling::has_escapes(text) {
            self.report(&Diagnostic::warning(
                "Bytes that are not UTF-8 are shown as \"?\". The data itself keeps them.",
            ));
        }
    }

    fn flush_soon(&mut self, was_empty: bool) {
        if self.buffer.len() >= BUFFER_SIZE {
            self.flush();
        } else if was_empty {
            self.flusher.get_or_insert_with(|| start_flusher(self.own.clone())).unpark();
        }
    }

    fn write_log(&self, pieces: &[(Style, &str)]) {
        let Some((file, writer)) = &self.log else { return };
        let level = match pieces {
            [(Style::Error | Style::Unreachable, _)] => "ERROR",
            [(Style::Warning, _)] => "WARNING",
            _ => "INFO",
        };
        let text = pieces.iter().map(|(_, text)| printable(text)).collect::<String>();
        let now = jiff::ZonedDateTime::now().strftime("%Y-%m-%d %H:%M:%S,%3f").to_string();
        // A full disk under the log must not stop a run half-way.
        let _ = { file }.write_all(format!("{now} {writer} {level}| {}\n", text.trim_matches('\n')).as_bytes());
    }

    /// When the reader has gone, as after `| head`, the run goes on unseen: stopping a rollout half-way is worse.
    pub fn flush(&mut self) {
        self.buffer.insert_str(0, footer::erasure());
        self.buffer.extend(self.footer.as_ref().map(|footer| footer.drawing(self.colour)));
        self.write_out();
    }

    fn write_out(&mut self) {
        if self.broken.is_none() {
            self.broken = write_all(io::stdout().as_fd(), &self.buffer).err();
        }
        self.buffer.clear();
    }

    /// Flushes, and says whether the output reached everyone who wanted it.
    pub fn finish(&mut self) -> bool {
        self.hold_footer(true);
        if let Some(error) = self.broken.filter(|error| *error != Errno::PIPE) {
            self.report_loss(&Error::io("cannot write", "the output", &error.into()));
        }
        !self.has_lost_output
    }
}

/// A title after an empty line, and stars up to the terminal's width.
fn banner(title: &str) -> String {
    let columns = rustix::termios::tcgetwinsize(io::stdout()).map_or(0, |size| usize::from(size.ws_col));
    let stars = (columns.max(80) - 1).saturating_sub(title.width()).max(3);
    format!("\n{title} {}", "*".repeat(stars))
}

/// Whether standard output should be in colour, the settings aside.
pub fn takes_colour(variable: impl Fn(&str) -> Option<String>) -> bool {
    io::stdout().is_terminal()
        && variable("NO_COLOR").is_none_or(|value| value.is_empty())
        && variable("TERM").is_none_or(|name| name != "dumb")
}

fn start_flusher(console: Weak<Mutex<Console>>) -> Thread {
    let flush_when_woken = move || {
        while let Some(console) = console.upgrade() {
            thread::park();
            thread::sleep(FLUSH_DELAY);
            lock(&console).flush();
        }
    };
    thread::spawn(flush_when_woken).thread().clone()
}

fn write_all(descriptor: BorrowedFd, text: &str) -> Result<(), Errno> {
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        match rustix::io::write(descriptor, rest) {
            Ok(count) => rest = &rest[count..],
            // Some CI runners hand over a pipe that doesn't block.
            Err(Errno::AGAIN | Errno::INTR) => thread::sleep(Duration::from_millis(1)),
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
