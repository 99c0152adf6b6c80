//! Editing a text file: read it, change its bytes, and write it back only if they differ.
//!
//! ```ignore
//! let file = TextFile::read(&arguments.path, &writing.wanted)?;
//! let mut lines = file.lines();
//! lines.push(b"size=1");
//! file.save(task, lines.to_bytes(), &writing)?;
//! ```

use super::{Attributes, Change, Content, Done, Encoding, Entry, Lines, Plan, Query, Wanted, Writing, text_diff};
use crate::{Result, Task, Value, fail, path, spelling};

/// The size of the largest file that a copy shows a diff of. It is Ansible's.
pub const LARGEST_DIFF: u64 = 104_448;

/// A file as it was read, or the lack of one. Links to it are followed.
#[derive(Debug, Clone)]
pub struct TextFile {
    pub path: String,
    pub entry: Option<Entry>,
    /// Empty if there is no file. It need not be UTF-8.
    pub content: Vec<u8>,
    encoding: Encoding,
}

impl TextFile {
    pub fn read(path: &str, wanted: &Wanted) -> Result<Self> {
        Self::from_entry(path, Self::query(path, wanted).inspect()?)
    }

    /// To read the file along with others, and give the answer to [`Self::from_entry`].
    pub fn query(path: &str, wanted: &Wanted) -> Query {
        wanted.query(path).follow(true).content()
    }

    pub fn from_entry(path: &str, mut entry: Option<Entry>) -> Result<Self> {
        let content = match &mut entry {
            Some(entry) if entry.is_directory() => fail!("Path {path} is a directory !"),
            Some(entry) if !entry.is_file() => fail!("{path} is not a regular file"),
            Some(entry) => entry.content.take().ok_or_else(|| format!("{path} could not be read"))?,
            None => Vec::new(),
        };
        Ok(Self { path: path.to_owned(), entry, content, encoding: Encoding::default() })
    }

    /// Reads as the modules that edit a user's file do: `content` is turned into UTF-8, and back when
    /// it is saved. A folder fails with `rc` 256, and unless `optional`, a missing file with 257.
    pub fn open(task: &mut Task, path: &str, wanted: &Wanted, encoding: &str, optional: bool) -> Result<Self> {
        let entry = Self::query(path, wanted).inspect()?;
        match &entry {
            Some(entry) if entry.is_directory() => task.set("rc", 256),
            // A masked unit or rule is a link to it. It reads as empty, and `plan` refuses to change it.
            Some(null) if null.is_null_device() => {
                return Ok(Self { path: path.to_owned(), entry, content: Vec::new(), encoding: Encoding::default() });
            }
            None if !optional => {
                task.set("rc", 257);
                fail!("Path {path} does not exist !");
            }
            _ => {}
        }
        let file = Self::from_entry(path, entry)?;
        let encoding = Encoding::of(encoding, &file.content);
        Ok(Self { content: encoding.decode(file.content)?, encoding, ..file })
    }

    pub fn exists(&self) -> bool {
        self.entry.is_some()
    }

    pub fn lines(&self) -> Lines<'_> {
        Lines::new(&self.content)
    }

    /// Gives the file this content and the wanted attributes, making it and its folders if need be.
    pub fn save(&self, task: &mut Task, content: Vec<u8>, writing: &Writing) -> Result<Done> {
        let mut plan = Plan::new(task);
        self.plan(task, &mut plan, content, writing)?;
        plan.apply(task)
    }

    /// Like [`Self::save`], as a part of a larger plan.
    pub fn plan(&self, task: &mut Task, plan: &mut Plan, content: Vec<u8>, writing: &Writing) -> Result {
        match &self.entry {
            Some(entry) if entry.is_null_device() => {
                if content.is_empty() && writing.wanted.differences(entry)? == Attributes::NONE {
                    return Ok(());
                }
                fail!("{} is not a regular file", self.path)
            }
            Some(entry) if content == self.content => return plan.update(&self.path, entry, &writing.wanted).map(drop),
            Some(_) => {}
            None => plan.push(Change::MakeDirectory((path::parent(&self.path).to_owned(), Attributes::NONE))),
        }
        let header = format!("{} (content)", self.path);
        task.diff_bytes((&header, &self.content), (&header, &content));
        plan.replace(&self.path, self.entry.as_ref(), Content::Bytes(self.encoding.encode(content)?), writing)
    }

    /// Like [`Self::save`], and sets `msg` to `message`, with a remark if the attributes were wrong.
    pub fn save_saying(&self, task: &mut Task, content: Vec<u8>, writing: &Writing, message: &str) -> Result<Done> {
        let wrong = match &self.entry {
            Some(entry) => writing.wanted.differences(entry)? != Attributes::NONE,
            None => !task.check && differs_from_new(&writing.wanted),
        };
        let done = self.save(task, content, writing)?;
        let joint = if message.is_empty() { "" } else { " and " };
        let remark =
            if wrong && done.changed { [joint, "ownership, perms or SE linux context changed"] } else { [""; 2] };
        task.set("msg", [message, remark[0], remark[1]].concat());
        Ok(done)
    }

    /// The `diff` that the modules which edit a file always give `register`. Its texts are empty without `--diff`.
    pub fn registered_diff(&self, task: &Task, content: &[u8]) -> Value {
        let header = format!("{} (content)", self.path);
        let [before, after] = [&self.content, content].map(|text| spelling::text(if task.diff { text } else { b"" }));
        text_diff((&header, &before), (&header, &after))
    }
}

/// Whether a new file would lack something that is wanted. Only root can give a file to root, and its files are so already.
fn differs_from_new(wanted: &Wanted) -> bool {
    let Attributes { mode, owner, group, inode_flags, .. } = wanted.for_new(false, None);
    let is_other = |name: Option<String>| name.is_some_and(|name| name != "root" && name != "0");
    mode.is_some_and(|mode| mode != 0o666 & !super::umask())
        || is_other(owner)
        || is_other(group)
        || inode_flags.is_some()
}

impl Task {
    /// Shows how a file's content changes, unless it is binary. Each side is a header and the bytes.
    pub fn diff_bytes(&mut self, before: (&str, &[u8]), after: (&str, &[u8])) {
        if !self.diff {
            return;
        }
        if let Some((header, _)) = [after, before].into_iter().find(|(_, bytes)| bytes.contains(&0)) {
            return self.diff_prepared(format!("diff skipped: {header} appears to be binary\n"));
        }
        self.diff_text((before.0, &spelling::text(before.1)), (after.0, &spelling::text(after.1)));
    }
}
