//! The temporary names that changes are prepared under.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};

use cap_std::fs::Dir;
use rustix::fs::{AtFlags, CWD, OFlags, unlinkat};

use super::place::open_in;

/// A name that nobody can guess. The standard library keys each `RandomState` from the system's entropy.
pub(crate) fn unique_name(prefix: &str) -> OsString {
    format!("{prefix}{:016x}", RandomState::new().hash_one(())).into()
}

pub(crate) fn create_private(folder: &Dir, name: &OsStr) -> rustix::io::Result<File> {
    open_in(folder, name, OFlags::RDWR | OFlags::CREATE | OFlags::EXCL, 0o600)
}

/// A private file that has no name yet, so that nothing is left if the agent is killed while filling it.
pub(crate) struct Unnamed(pub File);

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
pub(crate) struct Temporary<'a> {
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
