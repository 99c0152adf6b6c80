//! What the user can watch while a call is under way: a program's output, and a file's progress.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use playbox_transport::protocol::Event;

use crate::Observer;

/// A longer line is left out whole, since a cut could show half of a secret.
const LONGEST_LINE: usize = 64 << 10;
const TOO_LONG: &str = "(a line of more than 64 KiB is left out)";

const TRANSFER_INTERVAL: Duration = Duration::from_millis(250);

/// Passes on what the programs of one call print.
pub(super) struct LiveOutput<'a> {
    observer: &'a dyn Observer,
    stdout: Lines,
    stderr: Lines,
}

impl<'a> LiveOutput<'a> {
    pub fn new(observer: &'a dyn Observer) -> Self {
        Self { observer, stdout: Lines::default(), stderr: Lines::default() }
    }

    pub fn take(&mut self, event: Event) {
        match event {
            Event::Stdout(bytes) => self.stdout.push(&bytes, |line| self.observer.output(line, false)),
            Event::Stderr(bytes) => self.stderr.push(&bytes, |line| self.observer.output(line, true)),
            Event::Exited(_) => {}
        }
    }

    /// Not for a call that was cut short, whose last piece may be the first half of a secret.
    pub fn finish(mut self) {
        self.stdout.finish(|line| self.observer.output(line, false));
        self.stderr.finish(|line| self.observer.output(line, true));
    }
}

/// Joins pieces into lines. A carriage return ends one too, as progress bars print nothing else.
#[derive(Default)]
struct Lines {
    pending: Vec<u8>,
    follows_return: bool,
}

impl Lines {
    fn push(&mut self, bytes: &[u8], mut send: impl FnMut(&str)) {
        for &byte in bytes {
            match byte {
                b'\n' if self.follows_return => {}
                b'\n' => self.end(&mut send),
                b'\r' => self.finish(&mut send),
                _ if self.pending.len() <= LONGEST_LINE => self.pending.push(byte),
                _ => {}
            }
            self.follows_return = byte == b'\r';
        }
    }

    fn finish(&mut self, send: impl FnOnce(&str)) {
        if !self.pending.is_empty() {
            self.end(send);
        }
    }

    fn end(&mut self, send: impl FnOnce(&str)) {
        let is_too_long = self.pending.len() > LONGEST_LINE;
        send(&if is_too_long { TOO_LONG.into() } else { playbox_spelling::text(&self.pending) });
        self.pending.clear();
    }
}

/// Tells the observer how much of `stream` has been read, once that takes a while.
pub(super) fn metered<'a>(
    stream: impl Read + 'a,
    size: Option<u64>,
    observer: Option<&'a dyn Observer>,
) -> Box<dyn Read + 'a> {
    match observer {
        Some(observer) => Box::new(Metered { stream, size, observer, done: 0, reported: Instant::now() }),
        None => Box::new(stream),
    }
}

struct Metered<'a, R> {
    stream: R,
    size: Option<u64>,
    observer: &'a dyn Observer,
    done: u64,
    reported: Instant,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.done += count as u64;
        if self.reported.elapsed() >= TRANSFER_INTERVAL {
            self.reported = Instant::now();
            self.observer.transfer(self.done, self.size);
        }
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_the_same_wherever_the_pieces_are_cut() {
        let text = "héllo\r\n\n10%\r20%\rlast".as_bytes();
        for size in 1..=text.len() {
            let (mut lines, mut seen) = (Lines::default(), Vec::new());
            text.chunks(size).for_each(|piece| lines.push(piece, |line| seen.push(line.to_owned())));
            lines.finish(|line| seen.push(line.to_owned()));
            assert_eq!(seen, ["héllo", "", "10%", "20%", "last"]);
        }
    }
}
