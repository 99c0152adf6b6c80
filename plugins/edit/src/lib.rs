//! The modules that edit a text file.

mod block;
mod line;
mod patch;
mod replace;

use playbox_sdk::arguments::FileAttributes;
use playbox_sdk::files::{BYTE_ORDER_MARK, Done, TextFile, Wanted, Writing, octal};
use playbox_sdk::pattern::Pattern;
use playbox_sdk::{Map, Result, Task, Value};

playbox_sdk::modules! {
    lineinfile => line::lineinfile,
    blockinfile => block::blockinfile,
    replace => replace::replace,
    patch => patch::patch
}

impl arguments::Editing {
    fn open(&self, task: &mut Task, attributes: &FileAttributes, optional: bool) -> Result<(TextFile, Writing)> {
        let writing = Writing::new(Wanted::new(attributes)?, self.backup, self.validate.as_deref())?;
        Ok((TextFile::open(task, &self.path, &writing.wanted, &self.encoding, optional)?, writing))
    }

    /// Whether `pattern` takes in a byte order mark at the start of `text`. Otherwise that is kept out of its sight.
    fn matches_mark(&self, pattern: &Pattern, text: &[u8]) -> Result<bool> {
        // In any other character set, the mark is a part of the encoding.
        let is_text = self.encoding.replace(['-', '_'], "").eq_ignore_ascii_case("utf8");
        let found = if is_text && text.starts_with(BYTE_ORDER_MARK) { pattern.find(text)? } else { None };
        Ok(found.and_then(|mut groups| groups.swap_remove(0)).is_some_and(|span| span.contains(&0)))
    }
}

/// Saves an edit of lines, whose registered `diff` is always that of the content and that of the attributes.
fn save_lines(task: &mut Task, file: &TextFile, content: Vec<u8>, writing: &Writing, message: &str) -> Result<Done> {
    let (mut before, mut after) = (Map::new(), Map::new());
    if let Some(entry) = &file.entry {
        let wanted = writing.wanted.differences(entry)?;
        for (key, old, new) in [
            ("owner", Value::from(entry.uid), wanted.owner),
            ("group", entry.gid.into(), wanted.group),
            ("mode", octal(entry.mode).into(), wanted.mode.map(octal)),
            ("attributes", entry.inode_flags().unwrap_or_default().into(), wanted.inode_flags),
        ] {
            if let Some(new) = new {
                before.insert(key.to_owned(), old);
                after.insert(key.to_owned(), new.into());
            }
        }
    }
    // Where only the attributes change, the plan shows them.
    let shown = (content != file.content && !before.is_empty()).then(|| (before.clone(), after.clone()));
    let header = Value::from(format!("{} (file attributes)", file.path));
    let sides = [("before", before), ("after", after)].into_iter().filter(|(_, side)| !side.is_empty());
    let attributes = sides.map(|(key, side)| (key, side.into()));
    let attributes = attributes.chain([("before_header", header.clone()), ("after_header", header)]);
    task.set("diff", vec![file.registered_diff(task, &content), attributes.collect()]);
    let done = file.save_saying(task, content, writing, message)?;
    if let Some((before, after)) = shown {
        task.diff_state(before, after);
    }
    Ok(done)
}
