//! Describing, reading and measuring what is at a path.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::mpsc;
use std::time::Duration;

use cap_std::fs::{Dir, Metadata, MetadataExt};
use playbox_spelling::path_text;
use rustix::fs::{AtFlags, FileType, OFlags, accessat};
use rustix::io::Errno;

use super::labels;
use crate::context::Context;
use crate::digest;
use crate::halt::{Describe, Halt, Outcome, fail, item};
use crate::paths::extended;
use crate::paths::place::{HANDLE, Place, asks_for_folder, link_text, open_in};
use crate::paths::scope::Scopes;
use crate::protocol::{
    Access, Algorithm, Entry, Error, ErrorKind, Extended, Kind, Need, Query, READ_LIMIT, Timestamp, Usage, WHOLE_LIMIT,
};
use crate::system::Accounts;
use crate::wait::Deadline;

/// How long a file system, such as one on a lost NFS server, gets to say how large it is.
const MEASURE_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) fn inspect(context: Context, queries: &[Query]) -> Outcome<Vec<Result<Option<Entry>, Error>>> {
    let mut describer = Describer::new(context);
    queries.iter().map(|query| item(describer.inspect(query))).collect()
}

/// Makes the entries of one call.
pub(super) struct Describer<'a> {
    pub context: Context<'a>,
    pub accounts: Accounts<'a>,
    /// How much more content the call may return.
    content_left: u64,
    /// The last path that was inspected, and its place. The next is often in the same folder.
    last: Option<(&'a str, Place)>,
}

impl<'a> Describer<'a> {
    pub fn new(context: Context<'a>) -> Self {
        Self { context, accounts: context.host.accounts.load(), content_left: 2 * WHOLE_LIMIT as u64, last: None }
    }

    fn inspect(&mut self, query: &'a Query) -> Outcome<Option<Entry>> {
        self.context.check()?;
        let (scopes, asked) = (self.context.scopes, query.path.as_str());
        let folder_only = asks_for_folder(asked.as_bytes());
        let beside = self.last.take().and_then(|(last, place)| Some(place.beside(sibling_name(last, asked)?)));
        let place = beside.map_or_else(|| scopes.find(asked, false), Ok)?;
        let metadata = place.metadata();
        let entry = if (query.details.follow || folder_only) && matches!(&metadata, Ok(Some(it)) if it.is_symlink()) {
            let target = scopes.find(asked, true)?;
            self.describe(&target, target.metadata(), query, folder_only)
        } else {
            self.describe(&place, metadata, query, folder_only)
        };
        self.last = Some((asked, place));
        entry
    }

    fn describe(
        &mut self,
        place: &Place,
        metadata: io::Result<Option<Metadata>>,
        query: &Query,
        folder_only: bool,
    ) -> Outcome<Option<Entry>> {
        self.context.scopes.require_describable(&query.path, &place.path)?;
        let Some(metadata) = metadata.describe("inspect", &query.path)? else { return Ok(None) };
        if folder_only && !metadata.is_dir() {
            return Ok(None);
        }
        if metadata.is_file() && (query.details.content || query.checksum.is_some()) {
            self.context.scopes.require(&query.path, &place.path, Need::Read)?;
        }
        let at = place.at().describe("inspect", &query.path)?;
        self.entry(at, &metadata, path_text(&place.path), query).map(Some)
    }

    /// What a change left at `place`.
    pub fn after_change(&mut self, place: &Place) -> Option<Entry> {
        let metadata = place.metadata().ok()??;
        self.entry(place.at().ok()?, &metadata, path_text(&place.path), &Query::default()).ok()
    }

    pub fn entry(
        &mut self,
        (folder, name): (&Dir, &OsStr),
        metadata: &Metadata,
        path: String,
        query: &Query,
    ) -> Outcome<Entry> {
        let kind = kind(metadata);
        let content = match kind == Kind::File && query.details.content {
            true => Some(self.content(folder, name, metadata.len(), &path)?),
            false => None,
        };
        let checksum = match (query.checksum.filter(|_| kind == Kind::File), &content) {
            (Some(algorithm), Some(content)) => self.checksum(algorithm, content.as_slice())?,
            (Some(algorithm), None) => match open_in(folder, name, OFlags::RDONLY, 0) {
                Ok(file) => self.checksum(algorithm, file)?,
                Err(_) => None,
            },
            (None, _) => None,
        };
        let may = |access| accessat(folder, name, access, AtFlags::empty()).is_ok();
        Ok(Entry {
            owner: self.accounts.user_name(metadata.uid()),
            group: self.accounts.group_name(metadata.gid()),
            link_target: (kind == Kind::Symlink).then(|| link_text(folder, name).ok().map(path_text)).flatten(),
            checksum,
            content,
            access: query.details.access.then(|| Access {
                readable: may(rustix::fs::Access::READ_OK),
                writable: may(rustix::fs::Access::WRITE_OK),
                executable: may(rustix::fs::Access::EXEC_OK),
            }),
            extended: match query.details.extended {
                true => Some(extended::describe(folder, name, kind)),
                // Results name the context wherever there is one.
                false => labels::is_enabled()
                    .then(|| Extended { selinux_context: extended::context(folder, name), ..Extended::default() }),
            },
            ..plain_entry(metadata, path)
        })
    }

    fn content(&mut self, folder: &Dir, name: &OsStr, size: u64, path: &str) -> Outcome<Vec<u8>> {
        let limit = self.content_left.min(WHOLE_LIMIT as u64);
        let mut content = Vec::new();
        if size <= limit {
            content.reserve_exact(size as usize + 1);
            let file = open_in(folder, name, OFlags::RDONLY, 0).describe("read", path)?;
            file.take(limit + 1).read_to_end(&mut content).describe("read", path)?;
        }
        if size.max(content.len() as u64) > limit {
            return fail(
                ErrorKind::TooLarge,
                format!("{path} is too large to read whole: the limit is 256 MiB a file, and 512 MiB a call"),
            );
        }
        self.content_left -= content.len() as u64;
        Ok(content)
    }

    fn checksum(&self, algorithm: Algorithm, content: impl Read) -> Outcome<Option<String>> {
        let checksum = digest(algorithm, &mut Watched(self.context, content)).ok();
        self.context.check().map(|()| checksum)
    }
}

/// What the metadata alone says.
pub(crate) fn plain_entry(metadata: &Metadata, path: String) -> Entry {
    let time = |seconds, nanoseconds: i64| Timestamp { seconds, nanoseconds: nanoseconds as u32 };
    Entry {
        path,
        kind: kind(metadata),
        mode: metadata.mode() & 0o7777,
        uid: metadata.uid(),
        gid: metadata.gid(),
        size: metadata.len(),
        inode: metadata.ino(),
        device: metadata.dev(),
        special_device: metadata.rdev(),
        links: metadata.nlink(),
        blocks: metadata.blocks(),
        block_size: metadata.blksize(),
        accessed: time(metadata.atime(), metadata.atime_nsec()),
        modified: time(metadata.mtime(), metadata.mtime_nsec()),
        status_changed: time(metadata.ctime(), metadata.ctime_nsec()),
        owner: None,
        group: None,
        link_target: None,
        checksum: None,
        content: None,
        access: None,
        extended: None,
    }
}

/// The last name of `path`, if it differs from `other` in that alone.
fn sibling_name<'a>(other: &str, path: &'a str) -> Option<&'a str> {
    let ((other_folder, other_name), (folder, name)) = (other.rsplit_once('/')?, path.rsplit_once('/')?);
    let is_plain = |name| !matches!(name, "" | "." | "..");
    (other_folder == folder && is_plain(other_name) && is_plain(name)).then_some(name)
}

/// A reader that fails once the call is cancelled.
struct Watched<'a, R>(Context<'a>, R);

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.check().map_err(|_| io::ErrorKind::Other)?;
        self.1.read(buffer)
    }
}

pub(super) fn kind(metadata: &Metadata) -> Kind {
    kind_of(FileType::from_raw_mode(metadata.mode() as _))
}

pub(crate) fn kind_of(format: FileType) -> Kind {
    match format {
        FileType::Directory => Kind::Directory,
        FileType::Symlink => Kind::Symlink,
        FileType::Fifo => Kind::Fifo,
        FileType::Socket => Kind::Socket,
        FileType::CharacterDevice => Kind::CharacterDevice,
        FileType::BlockDevice => Kind::BlockDevice,
        FileType::RegularFile | FileType::Unknown => Kind::File,
    }
}

/// Opens a regular file. Anything else is refused unopened, since opening a device can have effects.
pub(super) fn open_regular(place: &Place, asked: &str) -> Outcome<File> {
    match place.metadata().describe("read", asked)?.as_ref().map(kind) {
        Some(Kind::Directory) => Err(Errno::ISDIR).describe("read", asked),
        Some(Kind::File) | None => place.open(OFlags::RDONLY).describe("read", asked),
        Some(_) => fail(ErrorKind::Invalid, format!("Could not read {asked}: it is not a regular file")),
    }
}

pub(crate) fn open(context: Context, path: &str) -> Outcome<File> {
    open_regular(&context.scopes.to_observe(path, true, Need::Read)?, path)
}

pub(crate) fn read(file: &mut File, path: &str, offset: u64, length: u32) -> Outcome<Vec<u8>> {
    let length = u64::from(length.min(READ_LIMIT));
    let size = file.metadata().describe("read", path)?.len();
    let mut bytes = Vec::with_capacity(size.saturating_sub(offset).min(length) as usize);
    file.seek(SeekFrom::Start(offset))
        .and_then(|_| file.take(length).read_to_end(&mut bytes))
        .describe("read", path)?;
    Ok(bytes)
}

/// Measures on another thread, which is left behind if a file system hangs.
pub(crate) fn measure(context: Context, paths: &[String]) -> Outcome<Vec<Result<Usage, Error>>> {
    let mut usages = Vec::with_capacity(paths.len());
    while usages.len() < paths.len() {
        let (sender, receiver) = mpsc::channel();
        let (scopes, left) = (context.scopes.clone(), paths[usages.len()..].to_vec());
        let worker = move || left.iter().all(|path| sender.send(usage(&scopes, path)).is_ok());
        std::thread::Builder::new().spawn(worker).describe("start", "a thread")?;
        for path in &paths[usages.len()..] {
            let Some(usage) = context.receive(&receiver, Deadline::after(MEASURE_TIMEOUT))? else {
                usages.push(Err(Error::new(ErrorKind::TimedOut, format!("The file system of {path} did not answer"))));
                break;
            };
            usages.push(item(usage)?);
        }
    }
    Ok(usages)
}

fn usage(scopes: &Scopes, path: &str) -> Result<Usage, Halt> {
    let place = scopes.to_describe(path, true)?;
    let status = place.open(HANDLE).and_then(rustix::fs::fstatvfs).describe("measure", path)?;
    Ok(Usage {
        block_size: status.f_bsize,
        fragment_size: status.f_frsize,
        blocks: status.f_blocks,
        blocks_free: status.f_bfree,
        blocks_available: status.f_bavail,
        inodes: status.f_files,
        inodes_free: status.f_ffree,
        inodes_available: status.f_favail,
    })
}
