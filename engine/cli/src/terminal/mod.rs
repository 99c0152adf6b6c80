//! The user's end of a command: what is printed, what is asked, and the signals that stop it.

mod modes;
mod prompts;
mod signals;

use std::sync::Arc;

use playbox::{Cancel, Context, Result, Setup, Surroundings};

use crate::output::Printer;
use prompts::Prompts;
use signals::Signals;

pub struct Terminal {
    pub printer: Printer,
    pub prompts: Arc<Prompts>,
    pub surroundings: Surroundings,
}

impl Terminal {
    pub fn new() -> Self {
        let context = Context::default();
        let printer = Printer::new(context.secrets.clone());
        let prompts = Arc::new(Prompts { signals: Signals::new(printer.clone()), printer: printer.clone() });
        Self { surroundings: Surroundings::new(prompts.clone(), &context), printer, prompts }
    }

    pub fn setup(&self) -> Result<Setup> {
        Setup::new(self.surroundings.clone())
    }

    /// The token that the first signal cancels from now on.
    pub fn cancellation(&self) -> Cancel {
        self.prompts.signals.cancellation()
    }
}
