//! Everything that the user sees: the console, and the observers that turn a run's events into text.

mod clean;
mod console;
mod default;
mod diagnostic;
mod diff;
mod messages;
mod minimal;
mod recap;
mod results;
mod retry;
mod style;

use std::sync::Arc;

use playbox_language::config::Settings;
use playbox_language::controller::Controller;
use playbox_runner::Observer;

pub use console::console;
pub use minimal::MinimalOutput;
pub use results::{json, yaml};
pub use retry::RetryFiles;

/// The output that `stdout_callback` names.
pub fn configured(settings: &Arc<Settings>, controller: &Arc<dyn Controller>, is_dry_run: bool) -> Arc<dyn Observer> {
    let (settings, controller) = (settings.clone(), controller.clone());
    match &*settings.stdout_callback {
        "default" => Arc::new(default::DefaultOutput::new(settings, is_dry_run)),
        name => Arc::new(MinimalOutput::new(settings.clone(), controller, name == "oneline", None)),
    }
}
