//! Ctrl-C, SIGTERM and SIGHUP. The first winds a run down, and another leaves at once.

use std::sync::{Arc, Once, OnceLock};
use std::time::{Duration, Instant};

use playbox::value::Diagnostic;
use playbox::{Cancel, dismiss_peers, is_ignored};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

use crate::output::{Printer, footer};

/// `timeout` signals its child and then its whole group, which is one request.
const ECHO: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Signals {
    printer: Printer,
    run: Arc<OnceLock<Cancel>>,
    started: Arc<Once>,
}

impl Signals {
    pub fn new(printer: Printer) -> Self {
        Self { printer, run: Arc::default(), started: Arc::new(Once::new()) }
    }

    /// The token that the first signal cancels from now on.
    pub fn cancellation(&self) -> Cancel {
        self.watch();
        self.run.get_or_init(Cancel::new).clone()
    }

    pub fn is_interrupted(&self) -> bool {
        self.run.get().is_some_and(Cancel::is_cancelled)
    }

    /// Makes sure that a signal leaves the terminal and the output in order.
    pub fn watch(&self) {
        let watcher = self.clone();
        self.started.call_once(|| {
            // If no handler can be set, a signal ends the process as it does by default.
            let hang_up = (!is_ignored(SIGHUP)).then_some(SIGHUP);
            let Ok(mut signals) =
                signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGXFSZ].into_iter().chain(hang_up))
            else {
                return;
            };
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
                            watcher.on_signal();
                        }
                    }
                }
            });
        });
    }

    fn on_signal(&self) {
        if let Some(run) = self.run.get().filter(|run| !run.is_cancelled()) {
            run.cancel();
            // On its own thread, so that a blocked pipe cannot keep the next signal waiting.
            let printer = self.printer.clone();
            std::thread::spawn(move || {
                printer.report(&Diagnostic::warning("Stopping. Interrupt again to leave at once."))
            });
            return;
        }
        dismiss_peers();
        super::modes::restore_terminal();
        footer::erase_now();
        std::process::exit(playbox::exit::INTERRUPTED.into());
    }
}
