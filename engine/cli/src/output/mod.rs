//! Everything that the user sees: the console, and the observers that turn a run's events into text.

mod alignment;
mod clean;
mod console;
mod default;
mod diagnostic;
mod diff;
mod flags;
pub mod footer;
mod json_lines;
mod junit;
pub mod masking;
mod messages;
mod minimal;
mod recap;
mod reports;
mod results;
mod retry;
mod status;
mod style;
mod summary;
mod timing;

use std::path::Path;
use std::sync::{Arc, LazyLock};

use playbox_project::config::Settings;
use playbox_runner::Observer;
use playbox_template::controller::Controller;

pub use clean::printable;
pub use console::{Stream, console, takes_colour};
pub use diagnostic::without_password;
pub use flags::{Format, OutputFlags};
pub use masking::{hide, mask};
pub use minimal::MinimalOutput;
pub use results::{json, yaml};
pub use retry::RetryFiles;

/// Relative to the current folder, where it is inside that.
fn short_path(path: &Path) -> std::path::Display<'_> {
    static HERE: LazyLock<std::path::PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());
    path.strip_prefix(&*HERE).unwrap_or(path).display()
}

/// The output that `stdout_callback` names.
pub fn configured(settings: &Arc<Settings>, controller: &Arc<dyn Controller>, is_dry_run: bool) -> Arc<dyn Observer> {
    let (settings, controller) = (settings.clone(), controller.clone());
    match &*settings.stdout_callback {
        "default" => Arc::new(default::DefaultOutput::new(settings, is_dry_run)),
        name => Arc::new(MinimalOutput::new(settings.clone(), controller, name == "oneline", None)),
    }
}
