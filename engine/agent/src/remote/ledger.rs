//! One end's account of a stream that outlives its connection: what it has sent that the other end may
//! yet lack, and how much has arrived. Both are counted in bytes, so a long message goes on where it was cut.

use std::collections::VecDeque;
use std::io::{self, IoSlice, Write};

use super::wire::PIECE;

#[derive(Default)]
pub struct Ledger {
    /// What the other end has not confirmed.
    kept: VecDeque<u8>,
    /// How many bytes came before those.
    confirmed: u64,
    /// How much of `kept` has gone into the present connection.
    written: usize,
    received: u64,
    /// How much of `received` the other end has been told of.
    reported: u64,
    /// Nothing will be sent again, so nothing is kept once it is written.
    pub forgets: bool,
}

impl Ledger {
    /// This much unreported is worth a receipt in a write that is made anyway.
    pub const IN_PASSING: u64 = 4 << 10;
    /// And this much is worth a write of its own.
    pub const OVERDUE: u64 = PIECE as u64;
    /// A sender waits while more than this is kept.
    const MOST_KEPT: usize = 16 << 20;

    pub fn push(&mut self, frames: &[u8]) {
        self.kept.extend(frames);
    }

    /// Writes as much as `output` takes without blocking, and says how much that was.
    pub fn flush(&mut self, mut output: impl Write) -> io::Result<usize> {
        let before = self.written;
        while self.unwritten() > 0 {
            let (front, back) = self.kept.as_slices();
            let rest = [&front[self.written.min(front.len())..], &back[self.written.saturating_sub(front.len())..]];
            match output.write_vectored(&rest.map(IoSlice::new)) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(count) => self.written += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                Err(error) => return Err(error),
            }
        }
        let count = self.written - before;
        if self.forgets {
            self.confirm(u64::MAX);
        }
        Ok(count)
    }

    pub fn unwritten(&self) -> usize {
        self.kept.len() - self.written
    }

    pub fn is_full(&self) -> bool {
        self.kept.len() > Self::MOST_KEPT
    }

    pub fn confirmed(&self) -> u64 {
        self.confirmed
    }

    /// The other end has the first `count` bytes.
    pub fn confirm(&mut self, count: u64) {
        let news = count.saturating_sub(self.confirmed).min(self.written as u64) as usize;
        self.written -= news;
        self.discard(news);
    }

    /// Starts a new connection, whose other end has the first `count` bytes. Says whether that can be so.
    pub fn rewind(&mut self, count: u64) -> bool {
        let news = count.checked_sub(self.confirmed).filter(|news| *news <= self.kept.len() as u64);
        let Some(news) = news else { return false };
        self.written = 0;
        self.discard(news as usize);
        true
    }

    fn discard(&mut self, count: usize) {
        self.kept.drain(..count);
        self.confirmed += count as u64;
        if self.kept.capacity() > 2 * Self::MOST_KEPT {
            self.trim();
        }
    }

    /// Gives back the memory that a transfer took.
    pub fn trim(&mut self) {
        if self.kept.capacity() > PIECE.max(4 * self.kept.len()) {
            self.kept.shrink_to_fit();
        }
    }

    pub fn received(&self) -> u64 {
        self.received
    }

    pub fn receive(&mut self, count: usize) {
        self.received += count as u64;
    }

    /// What to tell the other end, if at least `least` bytes have arrived since it was last told.
    pub fn receipt(&mut self, least: u64) -> Option<u64> {
        (!self.forgets && self.received - self.reported >= least).then(|| {
            self.reported = self.received;
            self.received
        })
    }
}
