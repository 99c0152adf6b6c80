//! Searches a file again and again. Of a large one that only grows, it reads what is new.

use playbox_sdk::files::{self, Entry, Reader, WINDOW, Window};
use playbox_sdk::pattern::{self, Groups, Pattern};
use playbox_sdk::types::ErrorKind;
use playbox_sdk::{Result, fail};

/// The largest file that can be read whole.
const LARGEST: u64 = 256 << 20;

pub struct Log<'a> {
    path: &'a str,
    /// Whether the pattern looks as if it were meant to match many lines, and so perhaps more than a window.
    spans_lines: bool,
    /// The file as it was when it was last searched in vain, and where to go on.
    searched: Option<(Entry, u64)>,
}

impl<'a> Log<'a> {
    pub fn new(path: &'a str, source: &str) -> Self {
        let signs = [r"\n", r"\s\S", r"\S\s", r"\w\W", r"\d\D", "(?s:"];
        let spans_lines = pattern::leading_flags(source).contains('s') || signs.iter().any(|it| source.contains(it));
        Self { path, spans_lines, searched: None }
    }

    /// The first match, with the text that it is in. With `thorough`, a large file is searched whole.
    pub fn search(&mut self, entry: &Entry, pattern: &Pattern, thorough: bool) -> Result<Option<(Vec<u8>, Groups)>> {
        let searched = self.searched.take().filter(|(old, _)| !thorough && is_extended(old, entry));
        let largest = if thorough || self.spans_lines { LARGEST } else { WINDOW.into() };
        if entry.size <= largest || !entry.is_file() {
            if entry.size > WINDOW.into() {
                self.searched = Some((entry.clone(), 0));
                if searched.is_some_and(|(old, _)| old.size == entry.size) {
                    return Ok(None);
                }
            }
            let text = files::read(self.path)?.unwrap_or_default();
            return Ok(pattern.find(&text)?.map(|groups| (text, groups)));
        }
        let file = match Reader::open(self.path) {
            // It has just been rotated away.
            Err(error) if error.kind == ErrorKind::NotFound => return Ok(None),
            file => file?,
        };
        let mut offset = searched.map_or(0, |(_, offset)| offset);
        loop {
            let window = Window::read(&file, offset)?;
            if let Some(groups) = window.find(pattern)? {
                return Ok(Some((window.bytes, groups)));
            }
            offset = window.next_offset();
            if window.is_last && thorough && self.spans_lines {
                fail!(
                    "Timeout when waiting for a match in {}. A file past 256 MiB is not searched for one longer than 1 MiB",
                    self.path
                );
            } else if window.is_last {
                self.searched = Some((entry.clone(), offset));
                return Ok(None);
            }
        }
    }
}

/// Whether all that seems to have happened to a file is that it was added to.
fn is_extended(old: &Entry, new: &Entry) -> bool {
    old.is_same_file(new) && (new.size > old.size || (new.size, new.status_changed) == (old.size, old.status_changed))
}
