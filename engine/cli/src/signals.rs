//! Ctrl-C, SIGTERM and SIGHUP. The first winds a run down, and another leaves at once.

use std::sync::{Once, OnceLock};
use std::time::{Duration, Instant};

use playbox_transport::{Cancel, dismiss_peers, is_ignored};
use playbox_value::Diagnostic;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use crate::output::{console, footer};
use crate::{failure, prompt};

/// `timeout` signals its child and then its whole group, which is one request.
const ECHO: Duration = Duration::from_millis(100);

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
        let hang_up = (!is_ignored(SIGHUP)).then_some(SIGHUP);
        let Ok(mut signals) = Signals::new([SIGINT, SIGTERM, SIGXFSZ].into_iter().chain(hang_up)) else { return };
        std::thread::spawn(move || {
            let mut first: Option<Instant> = None;
            for signal in &mut signals {
                match (signal, first) {
                    // A write past `ulimit -f` then fails like any other.
                    (SIGXFSZ, _) => {}
                    // A terminal that closes sends one, and its shell another.
                    (SIGHUP, Some(_)) => {}
                    (SIGTERM, Some(first)) if first.elapsed() < ECHO => {}
                    _ => {
                        first = Some(Instant::now());
                        on_signal();
                    }
                }
            }
        });
    });
}

fn on_signal() {
    if let Some(run) = RUN.get().filter(|run| !run.is_cancelled()) {
        run.cancel();
        // On its own thread, so that a blocked pipe cannot keep the next signal waiting.
        std::thread::spawn(|| console().report(&Diagnostic::warning("Stopping. Interrupt again to leave at once.")));
        return;
    }
    dismiss_peers();
    prompt::restore_terminal();
    footer::erase_now();
    std::process::exit(failure::INTERRUPTED.into());
}
