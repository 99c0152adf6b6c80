//! What a callback is, and its way to the user.

use std::sync::Arc;

use playbox_runner::events::{Event, Observer, Printed};
use playbox_value::Result;

use crate::call::Call;

pub trait Callback: Send {
    /// After an error it hears no more.
    fn hear(&mut self, call: &Call) -> Result<()>;

    /// Whether it has stopped the run, which is then the reason for its error.
    fn has_vetoed(&self) -> bool {
        false
    }

    /// The run is over.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone)]
pub struct Screen(pub Arc<dyn Observer>);

impl Screen {
    pub fn show(&self, printed: Printed) {
        self.0.observe(&Event::Printed(printed));
    }

    pub fn print(&self, text: &str) {
        self.show(Printed { text, ..Printed::default() });
    }

    pub fn banner(&self, text: &str) {
        self.show(Printed { text, is_banner: true, ..Printed::default() });
    }
}
