//! Everything that the user sees: the console, and the observers that turn a run's events into text.

mod console;
mod default;
mod diagnostic;
mod diff;
mod flags;
pub mod footer;
mod frames;
mod json_lines;
mod junit;
mod messages;
mod minimal;
pub mod needs;
mod recap;
mod reports;
mod results;
mod retry;
mod runner;
mod status;
mod style;
mod summary;
mod timing;

use std::path::Path;
use std::sync::{Arc, LazyLock};

use playbox::Observer;
pub use playbox::callbacks::text::printable;
pub use playbox::value::json::display as json;

pub use console::{Printer, Stream, takes_colour};
pub use diagnostic::without_password;
pub use flags::{Format, OutputFlags};
pub use minimal::MinimalOutput;
pub use results::yaml;
pub use retry::RetryFiles;

/// Relative to the current folder, where it is inside that.
fn short_path(path: &Path) -> std::path::Display<'_> {
    static HERE: LazyLock<std::path::PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());
    path.strip_prefix(&*HERE).unwrap_or(path).display()
}

/// `path:line`, from the current folder if the file is in it.
pub fn place(span: &playbox::value::Span) -> String {
    format!("{}:{}", short_path(span.path()), span.line())
}

/// The output that `stdout_callback` names.
pub fn configured(printer: &Printer, project: &playbox::Project, is_dry_run: bool) -> Arc<dyn Observer> {
    let text: Arc<dyn Observer> = match &*project.settings().stdout_callback {
        _ if project.has_output_callback() => Arc::new(messages::Messages::alone(printer)),
        name @ ("minimal" | "oneline") => Arc::new(MinimalOutput::new(printer, project, name == "oneline", None)),
        _ => Arc::new(default::DefaultOutput::new(printer, project.settings().clone(), is_dry_run)),
    };
    let is_framed = printer.lock().has_frames();
    if is_framed { Arc::new(runner::RunnerEvents::new(printer, project, text)) } else { text }
}
