//! The machine's files: observe them with a [`Query`], and change them through a [`Plan`].
//!
//! ```ignore
//! let wanted = Wanted::new(&arguments.file_attributes)?;
//! let existing = wanted.query(&arguments.path).follow(true).inspect()?;
//! let mut plan = Plan::about(task, &arguments.path, existing.as_ref());
//! plan.directory(&arguments.path, existing.as_ref(), &wanted)?;
//! plan.apply(task)?;
//! ```

mod encoding;
mod lines;
mod mode;
mod owners;
mod plan;
mod status;
mod text;
mod variables;
mod wanted;
mod windows;

pub use crate::task::text_diff;
pub use encoding::Encoding;
pub use lines::{BYTE_ORDER_MARK, Lines};
pub use mode::Mode;
pub use owners::Owners;
pub use plan::{Done, Plan, Writing};
pub use text::{LARGEST_DIFF, TextFile};
pub use wanted::Wanted;
pub use windows::{WINDOW, Window};

use crate::bindings::playbox::module::files as wit;
pub use crate::bindings::playbox::module::files::{
    Access, Applied, Attributes, Change, Content, Details, Entry, Extended, Kind, Link, Listing, Node, Query, Reader,
    Stopped, Update, Usage, Write, glob, measure, scratch, umask,
};
use crate::types::{Algorithm, Error, Timestamp};
use crate::{Result, Task, path};

/// The most that one read gives.
pub const READ_SIZE: u32 = 16 << 20;

/// As a time to set: the moment of the change, by the machine's clock.
pub const NOW: Timestamp = Timestamp { seconds: 0, nanoseconds: (1 << 30) - 1 };

/// What the machine says of one path. `None` means that nothing is there.
pub type Answer = std::result::Result<Option<Entry>, Error>;

impl Query {
    /// Asks for the metadata of `path` itself, even if it is a link.
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: path.into(), details: Details::empty(), checksum: None }
    }

    pub fn follow(self, follow: bool) -> Self {
        self.detail(Details::FOLLOW, follow)
    }

    pub fn content(self) -> Self {
        self.detail(Details::CONTENT, true)
    }

    pub fn detail(mut self, detail: Details, wanted: bool) -> Self {
        self.details.set(detail, wanted);
        self
    }

    pub fn checksum(self, algorithm: impl Into<Option<Algorithm>>) -> Self {
        Self { checksum: algorithm.into(), ..self }
    }

    pub fn inspect(self) -> Result<Option<Entry>> {
        let [answer] = inspect([self]);
        Ok(answer?)
    }

    /// Lists the tree here, `depth` levels deep or whole.
    pub fn walk(&self, depth: Option<u32>) -> Result<Listing> {
        Ok(wit::walk(self, depth)?)
    }
}

/// Answers a few queries in one round trip.
pub fn inspect<const COUNT: usize>(queries: [Query; COUNT]) -> [Answer; COUNT] {
    let mut answers = inspect_all(&queries).into_iter();
    std::array::from_fn(|_| answers.next().expect("one answer for each query"))
}

/// Answers any number of queries in one round trip.
pub fn inspect_all(queries: &[Query]) -> Vec<Answer> {
    wit::inspect(queries)
}

/// Whether anything is at `path`, once links are followed.
pub fn exists(path: &str) -> Result<bool> {
    Ok(Query::new(path).follow(true).inspect()?.is_some())
}

/// The nearest thing that exists above `path`, once links are followed, if it may be inspected.
pub fn nearest_above(path: &str) -> Option<Entry> {
    // One by one, since a grant covers only the folders that really are above the path.
    let folder = path::parent(path);
    match Query::new(folder).follow(true).inspect() {
        Ok(None) if folder.len() < path.len() && path::name(folder) != ".." => nearest_above(folder),
        found => found.ok().flatten(),
    }
}

/// Fails if a file is in the way of `path`, at which nothing was found. Only check mode has to ask: a change finds out.
pub fn require_way(task: &Task, path: &str) -> Result {
    if !task.check {
        return Ok(());
    }
    // With a last slash, a file seems not to be there.
    let own = if path.ends_with('/') { Query::new(path::trim(path)).follow(true).inspect()? } else { None };
    match own.or_else(|| nearest_above(path)) {
        Some(entry) if !entry.is_directory() => Err(format!("{} is not a directory", entry.path).into()),
        _ => Ok(()),
    }
}

/// A regular file's content, if there is such a file.
pub fn read(path: &str) -> Result<Option<Vec<u8>>> {
    Ok(Query::new(path).follow(true).content().inspect()?.and_then(|entry| entry.content))
}

/// Makes changes at once, which in check mode is only allowed in `scratch`. Elsewhere, use a [`Plan`].
pub fn apply(changes: &[Change]) -> Result<Vec<Applied>> {
    wit::apply(changes).map_err(|stopped| stopped.error.into())
}

impl Listing {
    /// The entries, unless a part of the tree could not be read.
    pub fn complete(mut self) -> Result<Vec<Entry>> {
        self.skipped.pop().map_or(Ok(self.entries), |(_, error)| Err(error.into()))
    }
}

impl Attributes {
    /// Leaves everything as it is.
    pub const NONE: Self = Self {
        mode: None,
        owner: None,
        group: None,
        accessed: None,
        modified: None,
        inode_flags: None,
        selinux_context: None,
    };
}

impl Write {
    /// Replaces whatever is at `path`, with no backup and no validation.
    pub fn new(path: impl Into<String>, content: Content, attributes: Attributes) -> Self {
        Self {
            path: path.into(),
            content,
            attributes,
            follow: false,
            backup: false,
            exclusive: false,
            in_place_fallback: false,
            validate: Vec::new(),
        }
    }
}

impl Change {
    /// The path at which the change leaves something, or nothing.
    pub fn path(&self) -> &str {
        match self {
            Self::Write(Write { path, .. })
            | Self::Append((path, _))
            | Self::MakeDirectory((path, _))
            | Self::Symlink(Link { path, .. })
            | Self::HardLink(Link { path, .. })
            | Self::MakeNode(Node { path, .. })
            | Self::Update(Update { path, .. })
            | Self::Rename((_, path))
            | Self::Remove(path)
            | Self::RemoveTree(path) => path,
        }
    }
}

impl Entry {
    pub fn is_file(&self) -> bool {
        self.kind == Kind::File
    }

    pub fn is_directory(&self) -> bool {
        self.kind == Kind::Directory
    }

    pub fn is_symlink(&self) -> bool {
        self.kind == Kind::Symlink
    }

    /// Whether it is `/dev/null`, which playbooks use as an empty file, and to throw things away.
    pub fn is_null_device(&self) -> bool {
        const ON_LINUX: u64 = 0x103;
        self.kind == Kind::CharacterDevice && (self.path == "/dev/null" || self.special_device == ON_LINUX)
    }

    /// Whether both are names of one inode.
    pub fn is_same_file(&self, other: &Self) -> bool {
        (self.device, self.inode) == (other.device, other.inode)
    }

    /// Where a symlink points, by its text and its own `path`.
    pub fn leads_to(&self) -> Option<String> {
        Some(path::normalize(&path::join(path::parent(&self.path), self.link_target.as_ref()?)))
    }

    /// What the `file` module calls it.
    pub fn state(&self) -> &'static str {
        match self.kind {
            Kind::Symlink => "link",
            Kind::Directory => "directory",
            _ if self.links > 1 => "hard",
            _ => "file",
        }
    }

    pub fn selinux_context(&self) -> Option<&str> {
        self.extended.as_ref()?.selinux_context.as_deref()
    }

    pub fn inode_flags(&self) -> Option<&str> {
        self.extended.as_ref()?.inode_flags.as_deref()
    }
}

/// A mode as results spell it, such as `0644` or `01777`.
pub fn octal(mode: u32) -> String {
    format!("0{mode:03o}")
}

impl Task {
    /// Sets the keys that describe a file: `uid`, `gid`, `owner`, `group`, `mode`, `state` and `size`.
    pub fn set_file(&mut self, entry: &Entry) {
        let name = |name: &Option<String>, number: u32| name.clone().unwrap_or_else(|| number.to_string());
        self.set("uid", entry.uid);
        self.set("gid", entry.gid);
        self.set("owner", name(&entry.owner, entry.uid));
        self.set("group", name(&entry.group, entry.gid));
        self.set("mode", octal(entry.mode));
        self.set("state", entry.state());
        self.set("size", entry.size);
        if let Some(context) = entry.selinux_context() {
            self.set("secontext", context);
        }
    }
}
