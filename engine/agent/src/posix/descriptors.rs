//! Open files.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use cap_std::fs::{FileTypeExt, Metadata, MetadataExt};
use nix::fcntl::{FcntlArg, fcntl};
use playbox_spelling::path_text;
use rustix::fs::{FlockOperation, OFlags, fchmod, flock};
use rustix::io::Errno;

use super::{corrected_mode, unless_missing};
use crate::context::Context;
use crate::files::{SETUID_BITS, label_new, plain_entry, require_setuid};
use crate::halt::{Describe, Outcome};
use crate::paths::place::{asks_for_folder, open_in, permissions};
use crate::paths::scope::deny;
use crate::protocol::posix::{Locking, Opening};
use crate::protocol::{Entry, Kind, Need, READ_LIMIT};

/// The most that one call copies, so that it can be cancelled.
const COPY_LIMIT: u64 = 256 << 20;

pub(crate) struct Descriptor {
    file: File,
    path: String,
}

impl Descriptor {
    pub fn open(context: Context, opening: &Opening) -> Outcome<Self> {
        let (scopes, asked) = (context.scopes, opening.path.as_str());
        let place = scopes.find(asked, opening.follow && !opening.exclusive)?;
        let check = scopes.require(asked, &place.path, if opening.changes() { Need::Write } else { Need::Read });
        if opening.create { check } else { unless_missing(&place, asked, check) }?;
        if opening.changes() {
            scopes.planters.refuse(asked, &place)?;
        }
        let (folder, name) = place.at().describe("open", asked)?;
        let existing = place.metadata().describe("open", asked)?;
        let admit = |metadata: &Metadata| {
            let is_device = metadata.file_type().is_char_device() || metadata.file_type().is_block_device();
            if is_device && !context.scopes.permit(Need::Devices) {
                return deny(asked, &place.path, Need::Devices);
            }
            let is_privileged = opening.write && metadata.is_file() && metadata.mode() & SETUID_BITS != 0;
            require_setuid(context, is_privileged, asked, &place.path)
        };
        match &existing {
            Some(metadata) => admit(metadata)?,
            None => require_setuid(context, opening.create && opening.mode & SETUID_BITS != 0, asked, &place.path)?,
        }
        let mut flags = match (opening.read, opening.write) {
            (true, true) => OFlags::RDWR,
            (false, true) => OFlags::WRONLY,
            (_, false) => OFlags::RDONLY,
        };
        flags.set(OFlags::APPEND, opening.append);
        flags.set(OFlags::CREATE, opening.create);
        flags.set(OFlags::EXCL, opening.create && opening.exclusive);
        if asks_for_folder(asked.as_bytes()) {
            if opening.create {
                return Err(Errno::ISDIR).describe("open", asked);
            }
            flags |= OFlags::DIRECTORY;
        }
        let file = open_in(folder, name, flags, opening.mode & !opening.umask.unwrap_or(0)).describe("open", asked)?;
        // Something else may have taken the name meanwhile.
        admit(&Metadata::from_file(&file).describe("open", asked)?)?;
        if existing.is_none() {
            if let Some(mode) = corrected_mode(context, opening.mode, opening.umask) {
                fchmod(&file, permissions(mode)).describe("change the mode of", asked)?;
            }
            label_new(context, &place, Kind::File)?;
        }
        Ok(Self { file, path: path_text(&place.path) })
    }

    pub fn status(&self) -> Outcome<Entry> {
        Ok(plain_entry(&Metadata::from_file(&self.file).describe("inspect", &self.path)?, self.path.clone()))
    }

    fn seek(&mut self, offset: Option<u64>) -> io::Result<()> {
        offset.map_or(Ok(()), |offset| self.file.seek(SeekFrom::Start(offset)).map(drop))
    }

    pub fn read(&mut self, offset: Option<u64>, length: u32) -> Outcome<Vec<u8>> {
        self.seek(offset).describe("read", &self.path)?;
        let mut bytes = Vec::new();
        match (&self.file).take(length.min(READ_LIMIT).into()).read_to_end(&mut bytes) {
            Err(error) if bytes.is_empty() => Err(error).describe("read", &self.path),
            _ => Ok(bytes),
        }
    }

    pub fn write(&mut self, truncate: bool, offset: Option<u64>, bytes: &[u8]) -> Outcome<u64> {
        // Files of /proc and /sys take `O_TRUNC`, which means nothing to them, but not always `ftruncate`.
        if truncate && self.file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0) {
            self.truncate(0)?;
        }
        // Some of those cannot seek either, even to where they are.
        if offset.is_some() && self.file.stream_position().ok().is_some_and(|position| Some(position) != offset) {
            self.seek(offset).describe("write", &self.path)?;
        }
        self.file.write_all(bytes).describe("write", &self.path)?;
        Ok(self.file.stream_position().unwrap_or(0))
    }

    /// A second descriptor of the same file, at `offset`.
    pub fn shared_at(&mut self, offset: u64) -> Outcome<File> {
        self.seek(Some(offset)).and_then(|()| self.file.try_clone()).describe("read", &self.path)
    }

    pub fn copy_from(&mut self, source: &File, offset: u64, length: u64) -> Outcome<u64> {
        let mut source = source.take(length.min(COPY_LIMIT));
        self.seek(Some(offset)).and_then(|()| io::copy(&mut source, &mut self.file)).describe("write", &self.path)
    }

    pub fn truncate(&self, length: u64) -> Outcome<()> {
        self.file.set_len(length).describe("truncate", &self.path)
    }

    pub fn sync(&self) -> Outcome<()> {
        self.file.sync_all().describe("flush", &self.path)
    }

    pub fn lock(&self, locking: Locking, range: Option<(i64, i64)>) -> Outcome<()> {
        let (whole, kind) = match locking {
            Locking::Shared => (FlockOperation::NonBlockingLockShared, libc::F_RDLCK),
            Locking::Exclusive => (FlockOperation::NonBlockingLockExclusive, libc::F_WRLCK),
            Locking::Release => (FlockOperation::NonBlockingUnlock, libc::F_UNLCK),
        };
        let Some((start, length)) = range else { return flock(&self.file, whole).describe("lock", &self.path) };
        let range = libc::flock { l_type: kind as _, l_whence: 0, l_start: start as _, l_len: length as _, l_pid: 0 };
        // One process serves many tasks, so where it can, the lock belongs to the open file.
        #[cfg(target_os = "linux")]
        let request = FcntlArg::F_OFD_SETLK(&range);
        #[cfg(not(target_os = "linux"))]
        let request = FcntlArg::F_SETLK(&range);
        fcntl(&self.file, request).map(drop).describe("lock", &self.path)
    }
}
