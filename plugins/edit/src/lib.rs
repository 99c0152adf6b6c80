//! The modules that edit a text file.

mod block;
mod line;
mod replace;

use playbox_sdk::arguments::FileAttributes;
use playbox_sdk::files::{TextFile, Wanted, Writing};
use playbox_sdk::{Result, Task};

playbox_sdk::modules! { lineinfile => line::lineinfile, blockinfile => block::blockinfile, replace => replace::replace }

impl arguments::Editing {
    fn open(&self, task: &mut Task, attributes: &FileAttributes, optional: bool) -> Result<(TextFile, Writing)> {
        let writing = Writing::new(Wanted::new(attributes)?, self.backup, self.validate.as_deref())?;
        Ok((TextFile::open(task, &self.path, &writing.wanted, &self.encoding, optional)?, writing))
    }
}
