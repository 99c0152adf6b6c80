//! Changes the terminal's modes, so that they can be put back however the process ends.

use std::fs::File;
use std::io;
use std::sync::{Mutex, PoisonError};

use rustix::termios::{self, OptionalActions, Termios};

/// The terminal and its modes, while echo is off.
static SILENCED: Mutex<Option<(File, Termios)>> = Mutex::new(None);

pub fn change_modes(terminal: &File, change: impl FnOnce(&mut Termios)) -> io::Result<()> {
    let mut modes = termios::tcgetattr(terminal)?;
    *SILENCED.lock().unwrap_or_else(PoisonError::into_inner) = Some((terminal.try_clone()?, modes.clone()));
    change(&mut modes);
    Ok(termios::tcsetattr(terminal, OptionalActions::Now, &modes)?)
}

pub fn restore_terminal() {
    if let Some((terminal, modes)) = SILENCED.lock().unwrap_or_else(PoisonError::into_inner).take() {
        // It fails only if the terminal is gone.
        let _ = termios::tcsetattr(terminal, OptionalActions::Now, &modes);
    }
}
