//! Lines that stay under a terminal's output.
//!
//! The cursor rests at their top, so erasing them needs no count, which a resize or a key press would upset.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustix::termios;

use super::style::Style;

const ERASE_BELOW: &str = "\r\x1b[J";

/// Outside the console's lock, since a second Ctrl-C doesn't wait for that.
static IS_DRAWN: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
pub struct Footer {
    pub lines: Vec<(Style, String)>,
    /// Set while a question is open.
    pub is_held: bool,
}

impl Footer {
    /// The text that draws it. A job in the background leaves the terminal to the shell.
    pub fn drawing(&self, colour: bool) -> String {
        let is_background = || termios::tcgetpgrp(io::stdout()).is_ok_and(|group| group != rustix::process::getpgrp());
        if self.lines.is_empty() || self.is_held || is_background() {
            return String::new();
        }
        // Wrapping is off meanwhile, in case the terminal finds a character wider than we do.
        let mut text = "\x1b[?7l".to_owned();
        for (style, line) in &self.lines {
            text.push('\n');
            style.paint(line, colour, &mut text);
        }
        IS_DRAWN.store(true, Relaxed);
        format!("{text}\r\x1b[{}A\x1b[?7h", self.lines.len())
    }
}

/// The text that erases what is drawn.
pub fn erasure() -> &'static str {
    if IS_DRAWN.swap(false, Relaxed) { ERASE_BELOW } else { "" }
}

/// For a process that is about to leave at once.
pub fn erase_now() {
    if IS_DRAWN.load(Relaxed) {
        // It fails only if the terminal is gone.
        let _ = rustix::io::write(rustix::stdio::stdout(), erasure().as_bytes());
    }
}

/// The terminal's columns and rows.
pub fn size() -> (usize, usize) {
    let size = termios::tcgetwinsize(io::stdout()).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0);
    size.map_or((80, 24), |size| (size.ws_col.into(), size.ws_row.into()))
}
