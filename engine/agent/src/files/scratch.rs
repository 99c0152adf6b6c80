//! A task's private folder, and the temporary names that changes are prepared under.

use std::ffi::{OsStr, OsString};
use std::fs::{DirBuilder, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use cap_std::fs::Dir;
use playbox_spelling::path_text;
use rustix::fs::{AtFlags, CWD, OFlags, unlinkat};

use super::attributes::set_mode;
use super::place::{names, open_folder, open_in};
use super::walk::MOST_LEVELS;
use crate::halt::{Describe, Outcome};
use crate::lock;
use crate::process::Sweeper;
use crate::protocol::Kind;
use crate::session::Context;

/// A name that nobody can guess. The standard library keys each `RandomState` from the system's entropy.
pub(super) fn unique_name(prefix: &str) -> OsString {
    format!("{prefix}{:016x}", RandomState::new().hash_one(())).into()
}

/// Dropping it removes the folder.
pub(crate) struct Scratch {
    path: PathBuf,
    _sweeper: Option<Sweeper>,
}

impl Scratch {
    fn create(context: Context) -> io::Result<Self> {
        let mut failure = io::ErrorKind::NotFound.into();
        for parent in super::temporary::parents(context) {
            let create = || -> io::Result<_> {
                DirBuilder::new().recursive(true).mode(0o700).create(&parent)?;
                let path = parent.canonicalize()?.join(unique_name("playbox-task-"));
                DirBuilder::new().mode(0o700).create(&path).map(|()| path)
            };
            match create() {
                Ok(path) => return Ok(Self { _sweeper: Sweeper::of_path(&path).ok(), path }),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if std::fs::remove_dir_all(&self.path).is_err()
            && let (Some(parent), Some(name)) = (self.path.parent(), self.path.file_name())
        {
            // An unpacked archive may hold folders that even their owner cannot change.
            let _ = open_folder(CWD, parent.as_os_str()).map(|parent| unlock(&parent, name, 0));
            let _ = std::fs::remove_dir_all(&self.path);
        }
    }
}

fn unlock(parent: &Dir, name: &OsStr, level: usize) -> io::Result<()> {
    let folder = open_folder(parent, name)?;
    set_mode((parent, name), Kind::Directory, 0o700)?;
    for name in names(&folder)?.iter().filter(|_| level < MOST_LEVELS) {
        let _ = unlock(&folder, name, level + 1);
    }
    Ok(())
}

pub(crate) fn scratch(context: Context) -> Outcome<String> {
    let mut held = lock(context.scratch);
    let scratch = match &mut *held {
        Some(scratch) => scratch,
        empty => empty.insert(Scratch::create(context).describe("create", "a temporary folder")?),
    };
    Ok(path_text(context.scopes.scratch.get_or_init(|| scratch.path.clone())))
}

/// The scratch folder, opened, and its path.
pub(super) fn open_scratch(context: Context) -> Outcome<(Dir, PathBuf)> {
    let path = scratch(context)?;
    let place = context.scopes.find(&path, false)?;
    Ok((place.enter().describe("open", &path)?, place.path))
}

/// A new file in the scratch folder, and its path.
pub(crate) fn scratch_file(context: Context) -> Outcome<(File, String)> {
    let (folder, path) = open_scratch(context)?;
    let name = unique_name("file-");
    let path = path_text(path.join(&name));
    Ok((create_private(&folder, &name).describe("create", &path)?, path))
}

pub(super) fn create_private(folder: &Dir, name: &OsStr) -> rustix::io::Result<File> {
    open_in(folder, name, OFlags::RDWR | OFlags::CREATE | OFlags::EXCL, 0o600)
}

/// A private file that has no name yet, so that nothing is left if the agent is killed while filling it.
pub(super) struct Unnamed(pub File);

impl Unnamed {
    /// It is `None` where the system or the file system has no such files.
    #[cfg(target_os = "linux")]
    pub fn create(folder: &Dir) -> Option<Self> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = Self(rustix::fs::openat(folder, ".", flags, super::place::permissions(0o600)).ok()?.into());
        std::fs::metadata(file.handle()).is_ok().then_some(file)
    }

    #[cfg(not(target_os = "linux"))]
    pub fn create(_: &Dir) -> Option<Self> {
        None
    }

    fn handle(&self) -> String {
        format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&self.0))
    }

    pub fn name(self, folder: &Dir, name: &OsStr) -> rustix::io::Result<File> {
        rustix::fs::linkat(CWD, self.handle(), folder, name, AtFlags::SYMLINK_FOLLOW).map(|()| self.0)
    }
}

/// Something under a temporary name, which is removed unless it is renamed.
pub(super) struct Temporary<'a> {
    pub folder: &'a Dir,
    pub name: OsString,
    renamed: bool,
}

impl<'a> Temporary<'a> {
    /// Has `create` make it in `folder`. The leading dot hides it from `conf.d/*` and the like.
    pub fn create<T>(
        folder: &'a Dir,
        suffix: &OsStr,
        create: impl FnOnce(&OsStr) -> rustix::io::Result<T>,
    ) -> rustix::io::Result<(Self, T)> {
        let mut name = unique_name(".playbox-");
        name.push(suffix);
        let created = create(&name)?;
        Ok((Self { folder, name, renamed: false }, created))
    }

    pub fn rename(&mut self, folder: &Dir, name: &OsStr) -> rustix::io::Result<()> {
        rustix::fs::renameat(self.folder, &self.name, folder, name).inspect(|()| self.renamed = true)
    }

    /// Fails if `name` exists.
    pub fn rename_exclusively(&mut self, folder: &Dir, name: &OsStr) -> rustix::io::Result<()> {
        use rustix::io::Errno;
        match rustix::fs::renameat_with(self.folder, &self.name, folder, name, rustix::fs::RenameFlags::NOREPLACE) {
            // NFS and old kernels lack the flag.
            Err(Errno::INVAL | Errno::NOSYS) => {
                rustix::fs::linkat(self.folder, &self.name, folder, name, AtFlags::empty())
            }
            result => result.inspect(|()| self.renamed = true),
        }
    }
}

impl Drop for Temporary<'_> {
    fn drop(&mut self) {
        if !self.renamed {
            let _ = unlinkat(self.folder, &self.name, AtFlags::empty());
        }
    }
}
