//! Ctrl-C and SIGTERM. The first winds a run down, and any other leaves at once.

use std::sync::{Once, OnceLock};

use playbox_language::Diagnostic;
use playbox_transport::Cancel;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::output::{console, footer};
use crate::{failure, prompt};

static RUN: OnceLock<Cancel> = OnceLock::new();

/// The token that the first signal cancels from now on.
pub fn cancellation() -> Cancel {
    watch();
    RUN.get_or_init(Cancel::new).clone()
}

pub fn is_interrupted() -> bool {
    RUN.get().is_some_and(Cancel::is_cancelled)
}

/// Makes sure that a signal leaves the terminal and the output in order.
pub fn watch() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        // If no handler can be set, a signal ends the process as it does by default.
        let Ok(mut signals) = Signals::new([SIGINT, SIGTERM]) else { return };
        std::thread::spawn(move || signals.forever().for_each(|_| on_signal()));
    });
}

fn on_signal() {
    if let Some(run) = RUN.get().filter(|run| !run.is_cancelled()) {
        run.cancel();
        // On its own thread, so that a blocked pipe cannot keep the next signal waiting.
        std::thread::spawn(|| console().report(&Diagnostic::warning("Stopping. Interrupt again to leave at once.")));
        return;
    }
    prompt::restore_terminal();
    footer::erase_now();
    std::process::exit(failure::INTERRUPTED.into());
}
