//! `files.*`: the machine's files, as POSIX has them. The agent holds each path to the task's scopes.

use playbox_transport::NoSources;
use playbox_transport::protocol::posix::{Locking, Opening, Operation};
use playbox_transport::protocol::{
    Attributes, Change, Content, Denial, Details, Entry, Error, ErrorKind, Handle, Kind, Link, Need, Node, Query,
    Reply, Timestamp, Update, Write,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::state::{Answered, Fault, dispatch, misfit};
use crate::Stop;
use crate::gate::{Gate, ended};
use crate::python::Message;

const READ: &str = "files.inspect";
const CHANGE: &str = "files.apply";

/// Linux's and macOS's `EXDEV`.
const OTHER_FILE_SYSTEM: i32 = 18;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    Kind { path: String, follow: bool },
    Stat { path: String, follow: bool },
    Access { path: String, follow: bool },
    Readlink { path: String },
    Read { path: String },
    List { path: String },
    Resolve { path: String },
    Measure { path: String },
    Context { path: String },
    DefaultContext { path: String, kind: Kind },
    HasSelinux {},
    Scratch {},
    Temporary { folder: String, prefix: String, suffix: String },
    Open(Opening),
    Status { file: Handle },
    ReadAt { file: Handle, offset: Option<u64>, length: u32 },
    Write { file: Handle, truncate: bool, offset: Option<u64> },
    Copy { source: (Handle, u64), destination: (Handle, u64), length: u64 },
    Truncate { file: Handle, length: u64 },
    Sync { file: Handle },
    Lock { file: Handle, locking: Locking, range: Option<(i64, i64)> },
    Close { file: Handle },
    MakeFolder { path: String, mode: u32, umask: Option<u32> },
    MakeNode { path: String, kind: Kind, mode: u32, device: u64 },
    Symlink(Link),
    HardLink(Link),
    Remove { path: String, is_folder: bool },
    Rename { path: String, to: String },
    Update { path: String, follow: bool, attributes: Attributes },
    Touch { path: String, follow: bool },
    ListAttributes { path: String, follow: bool },
    GetAttribute { path: String, follow: bool, name: String },
    SetAttribute { path: String, follow: bool, name: String, flags: u32 },
    RemoveAttribute { path: String, follow: bool, name: String },
}

impl Request {
    /// The path that it changes.
    fn target(&self) -> Option<&str> {
        match self {
            Self::Open(opening) if opening.changes() => Some(&opening.path),
            Self::Symlink(Link { path, .. })
            | Self::HardLink(Link { path, .. })
            | Self::MakeFolder { path, .. }
            | Self::MakeNode { path, .. }
            | Self::Remove { path, .. }
            | Self::Rename { to: path, .. }
            | Self::Update { path, .. } => Some(path),
            _ => None,
        }
    }
}

impl Gate {
    pub(super) fn answer_files(&mut self, call: &str, request: &Message) -> Result<Message, Stop> {
        dispatch(call, request, |asked: Request| {
            let target = asked.target().filter(|path| !self.is_in_scratch(path)).map(str::to_owned);
            self.look_at_files(asked, &request.body).inspect(|_| self.machine_state.changed.extend(target))
        })
    }

    fn is_in_scratch(&self, path: &str) -> bool {
        self.machine_state.scratch.as_ref().is_some_and(|scratch| path.starts_with(scratch))
    }

    /// Grants a new path in `folder`. The module cannot choose the middle of its name, so it can replace nothing, and
    /// cannot make a file that is known by its name, such as `/etc/ld.so.preload`.
    fn temporary(&mut self, folder: String, prefix: &str, suffix: &str) -> Answered<String> {
        let (Ok(chance), false) = (getrandom::u64(), prefix.contains('/') || suffix.contains('/')) else {
            return Err(Error::new(ErrorKind::NotFound, "Cannot name a temporary file").into());
        };
        let name = format!("{prefix}{:08x}{suffix}", chance as u32);
        if self.is_in_scratch(&folder) {
            return Ok(format!("{folder}/{name}"));
        }
        // Nothing that it does there is meant to last.
        if self.task.check {
            return Ok(format!("{}/{name}", self.scratch_folder()?));
        }
        let is_usual = self
            .task
            .variable(&self.task.machine, "TMPDIR")?
            .is_some_and(|usual| usual.trim_end_matches('/') == folder);
        let operation = if is_usual { Operation::Resolve } else { Operation::FolderForTemporary };
        let Reply::Path(resolved) = self.posix(CHANGE, operation(folder.clone()))? else { return Err(misfit()) };
        let [path, resolved] = [folder, resolved].map(|folder| format!("{}/{name}", folder.trim_end_matches('/')));
        self.machine_state.temporary.push(resolved.clone());
        self.machine.widen(Denial { path: path.clone(), resolved, need: Need::WriteTree }).map_err(ended(CHANGE))?;
        Ok(path)
    }

    /// What is missing is `null`, unless the call is for its content.
    fn look_at_files(&mut self, request: Request, body: &[u8]) -> Answered {
        let plain = |follow| Details { follow, ..Details::default() };
        Ok(match request {
            Request::Kind { path, follow } => Message::of(self.describe(path, plain(follow))?.map(|entry| entry.kind)),
            Request::Stat { path, follow } => Message::of(self.describe(path, plain(follow))?.as_ref().map(status)),
            Request::Access { path, follow } => {
                let entry = self.describe(path, Details { access: true, ..plain(follow) })?;
                Message::of(entry.and_then(|entry| entry.access))
            }
            Request::Readlink { path } => Message::of(self.existing(path, plain(false))?.link_target),
            Request::Read { path } => {
                let entry = self.existing(path, Details { content: true, ..plain(true) })?;
                let what =
                    entry.content.as_ref().map(|_| "whole").or((entry.kind == Kind::Directory).then_some("folder"));
                Message::of(what).with(entry.content.unwrap_or_default())
            }
            Request::List { path } => self.pass_on("files.walk", Operation::List(path))?,
            Request::Measure { path } => {
                Message::of(self.machine.measure(vec![path]).map_err(ended("files.measure"))?.pop().transpose()?)
            }
            Request::Context { path } => {
                Message::of(self.existing(path, plain(false))?.extended.and_then(|extended| extended.selinux_context))
            }
            Request::DefaultContext { path, kind } => {
                Message::of(self.machine.default_context(path, kind).map_err(ended("files.default-context"))??)
            }
            Request::HasSelinux {} => {
                if self.machine_state.has_selinux.is_none() {
                    self.describe("/".to_owned(), plain(false))?;
                }
                Message::of(self.machine_state.has_selinux)
            }
            Request::Scratch {} => Message::of(self.scratch_folder()?),
            Request::Temporary { folder, prefix, suffix } => Message::of(self.temporary(folder, &prefix, &suffix)?),
            request => self.act_on_files(request, body)?,
        })
    }

    fn act_on_files(&mut self, request: Request, body: &[u8]) -> Answered {
        let update = |path, follow, attributes| vec![Change::Update(Update { path, attributes, follow })];
        let operation = match request {
            Request::Open(opening) => Operation::Open(opening),
            Request::Status { file } => Operation::Status(file),
            Request::Resolve { path } => Operation::Resolve(path),
            Request::ReadAt { file, offset, length } => Operation::Read { file, offset, length },
            Request::Write { file, truncate, offset } => {
                Operation::Write { file, truncate, offset, bytes: body.to_vec() }
            }
            Request::Copy { source, destination, length } => Operation::Copy { from: source, to: destination, length },
            Request::Truncate { file, length } => Operation::Truncate(file, length),
            Request::Sync { file } => Operation::Sync(file),
            Request::Lock { file, locking, range } => Operation::Lock { file, locking, range },
            Request::MakeFolder { path, mode, umask } => Operation::MakeFolder { path, mode, umask },
            Request::Symlink(link) => Operation::Symlink(link),
            Request::HardLink(link) => Operation::HardLink(link),
            Request::Remove { path, is_folder } => Operation::Remove { path, is_folder },
            Request::ListAttributes { path, follow } => Operation::ListAttributes { path, follow },
            Request::GetAttribute { path, follow, name } => Operation::GetAttribute { path, follow, name },
            Request::SetAttribute { path, follow, name, flags } => {
                Operation::SetAttribute { path, follow, name, value: Some(body.to_vec()), flags }
            }
            Request::RemoveAttribute { path, follow, name } => {
                Operation::SetAttribute { path, follow, name, value: None, flags: 0 }
            }
            Request::Close { file } => {
                self.machine.close(file);
                return Ok(Message::default());
            }
            Request::Rename { path, to } => return self.rename(path, to),
            Request::Update { path, follow, attributes } => return self.change(update(path, follow, attributes)),
            Request::Touch { path, follow } => {
                let now = Some(self.machine.now().map_err(ended(CHANGE))?.time);
                return self.change(update(path, follow, Attributes { accessed: now, modified: now, ..unchanged() }));
            }
            Request::MakeNode { path, kind, mode, device } => {
                let attributes = Attributes { mode: Some(mode), ..unchanged() };
                return self.change(vec![Change::MakeNode(Node { path, kind, special_device: device, attributes })]);
            }
            _ => return Err(misfit()),
        };
        let call = if operation.only_reads() { READ } else { CHANGE };
        if !matches!(operation, Operation::Open(_) | Operation::Status(_)) {
            return self.pass_on(call, operation);
        }
        match self.posix(call, operation)? {
            Reply::Described(file, entry) => Ok(Message::of(json!([file, status(&entry)]))),
            reply => Ok(Message::of(only_entry(reply)?.as_ref().map(status))),
        }
    }

    pub(super) fn describe(&mut self, path: String, details: Details) -> Answered<Option<Entry>> {
        let entry = only_entry(self.posix(READ, Operation::Describe(Query { path, details, checksum: None }))?)?;
        if let Some(entry) = &entry {
            self.machine_state.has_selinux = Some(entry.extended.is_some());
        }
        Ok(entry)
    }

    fn existing(&mut self, path: String, details: Details) -> Answered<Entry> {
        let missing = Error::new(ErrorKind::NotFound, "No such file or directory");
        Ok(self.describe(path, details)?.ok_or(missing)?)
    }

    fn scratch_folder(&mut self) -> Answered<String> {
        if self.machine_state.scratch.is_none() {
            self.machine_state.scratch = Some(self.machine.scratch().map_err(ended("files.scratch"))??);
        }
        Ok(self.machine_state.scratch.clone().unwrap_or_default())
    }

    fn change(&self, changes: Vec<Change>) -> Answered {
        self.machine.apply(changes, &mut NoSources).map_err(ended(CHANGE))?.map_err(|stopped| stopped.error)?;
        Ok(Message::default())
    }

    /// Across file systems, `atomic_move` would go on to make a name of its own beside the destination.
    /// The answer says whether it was copied.
    fn rename(&mut self, from: String, to: String) -> Answered {
        let error = match self.change(vec![Change::Rename((from.clone(), to.clone()))]) {
            Err(Fault::Machine(error)) if self.is_in_scratch(&from) && error.code == Some(OTHER_FILE_SYSTEM) => error,
            done => return done,
        };
        let entry = self.existing(from.clone(), Details::default())?;
        let replacement = match (entry.kind, entry.link_target) {
            (Kind::Symlink, Some(target)) => Change::Symlink(Link { path: to, target }),
            (Kind::File, _) => Change::Write(Write {
                path: to,
                content: Content::File(from.clone()),
                attributes: Attributes {
                    mode: Some(entry.mode),
                    owner: Some(entry.uid.to_string()),
                    group: Some(entry.gid.to_string()),
                    accessed: Some(entry.accessed),
                    modified: Some(entry.modified),
                    original: Some(from.clone()),
                    ..unchanged()
                },
                follow: false,
                backup: false,
                exclusive: false,
                in_place_fallback: false,
                validate: Vec::new(),
            }),
            _ => return Err(error.into()),
        };
        self.change(vec![replacement, Change::Remove(from)]).map(|_| Message::of(true))
    }
}

fn unchanged() -> Attributes {
    Attributes::default()
}

fn only_entry(reply: Reply) -> Answered<Option<Entry>> {
    let Reply::Inspected(mut entries) = reply else { return Err(misfit()) };
    Ok(entries.pop().ok_or_else(misfit)??)
}

/// The fields of `struct stat`, in the order that Python has them, with each time as seconds and nanoseconds.
fn status(entry: &Entry) -> Value {
    let format = match entry.kind {
        Kind::Fifo => 0o010_000,
        Kind::CharacterDevice => 0o020_000,
        Kind::Directory => 0o040_000,
        Kind::BlockDevice => 0o060_000,
        Kind::File => 0o100_000,
        Kind::Symlink => 0o120_000,
        Kind::Socket => 0o140_000,
    };
    let time = |time: Timestamp| (time.seconds, time.nanoseconds);
    let numbers = (format | entry.mode, entry.inode, entry.device, entry.links, entry.uid, entry.gid, entry.size);
    let times = [entry.accessed, entry.modified, entry.status_changed].map(time);
    json!([numbers, times, [entry.block_size, entry.blocks, entry.special_device]])
}
