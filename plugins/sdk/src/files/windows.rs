//! Searching a file of any size, a few megabytes at a time.

use super::Reader;
use crate::Result;
use crate::pattern::{Groups, Pattern};

/// A file up to this size is best read whole.
pub const WINDOW: u32 = 8 << 20;

/// How much of a window the next one repeats, and so the longest match that is sure to be found.
const OVERLAP: usize = 1 << 20;

/// A part of a file. It begins at the start of a line, unless that line is very long.
pub struct Window {
    pub offset: u64,
    pub bytes: Vec<u8>,
    pub is_last: bool,
}

impl Window {
    pub fn read(file: &Reader, offset: u64) -> Result<Self> {
        let bytes = file.read(offset, WINDOW)?;
        Ok(Self { offset, is_last: bytes.len() < WINDOW as usize, bytes })
    }

    /// Where the next window begins, now or once the file has grown.
    pub fn next_offset(&self) -> u64 {
        self.offset + self.overlap_start() as u64
    }

    /// The part that no later window holds.
    pub fn own(&self) -> &[u8] {
        if self.is_last { &self.bytes } else { &self.bytes[..self.overlap_start()] }
    }

    /// The first match, unless it may be due to the window's edges.
    pub fn find(&self, pattern: &Pattern) -> Result<Option<Groups>> {
        let first = usize::from(self.offset > 0 && pattern.names_the_start());
        let starts = first..self.own().len() + usize::from(self.is_last);
        let found = pattern.find_up_to(&self.bytes, 1 + first as u32)?;
        Ok(found.into_iter().find(|groups| groups[0].as_ref().is_some_and(|span| starts.contains(&span.start))))
    }

    fn overlap_start(&self) -> usize {
        let latest = self.bytes.len().saturating_sub(OVERLAP);
        let earliest = latest.saturating_sub(OVERLAP);
        memchr::memrchr(b'\n', &self.bytes[earliest..latest]).map_or(latest, |end| earliest + end + 1)
    }
}
