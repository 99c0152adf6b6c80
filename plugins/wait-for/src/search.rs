//! Searches a file again and again. Of a large one that only grows, it reads what is new.

use playbox_sdk::Result;
use playbox_sdk::files::{self, Entry, Reader, WINDOW, Window};
use playbox_sdk::pattern::{Groups, Pattern};
use playbox_sdk::types::ErrorKind;

pub struct Log<'a> {
    path: &'a str,
    /// The file as it was when it was last searched in vain, and where to go on.
    searched: Option<(Entry, u64)>,
}

impl<'a> Log<'a> {
    pub fn new(path: &'a str) -> Self {
        Self { path, searched: None }
    }

    /// The first match, with the text that it is in. With `thorough`, a large file is searched from its start.
    pub fn search(&mut self, entry: &Entry, pattern: &Pattern, thorough: bool) -> Result<Option<(Vec<u8>, Groups)>> {
        let searched = self.searched.take().filter(|(old, _)| !thorough && is_extended(old, entry));
        if entry.size <= WINDOW.into() || !entry.is_file() {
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
            if window.is_last {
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
