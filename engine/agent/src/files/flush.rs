//! Getting what a call wrote onto the disk before the call ends, so that a power cut cannot take it back.

use std::fs::File;

use cap_std::fs::Dir;
use rustix::fs::{OFlags, fstat};
use rustix::io::{Errno, Result};

use crate::paths::place::open_in;

/// Each flush waits for the disk. For more than this many, flushing the whole file system is quicker.
const MOST_SINGLY: usize = 32;

/// The files and folders that have yet to be flushed.
#[derive(Default)]
pub(super) struct Unflushed {
    /// Each with its device and inode. Once `whole` is set, one stands for all of its device.
    held: Vec<((u64, u64), File)>,
    whole: bool,
}

impl Unflushed {
    pub fn add(&mut self, file: File) {
        let Ok(status) = fstat(&file) else { return };
        #[allow(clippy::unnecessary_cast, reason = "the types differ between systems")]
        let identity = (status.st_dev as u64, status.st_ino as u64);
        if !self.held.iter().any(|(known, _)| *known == identity || (self.whole && known.0 == identity.0)) {
            self.held.push((identity, file));
        }
        self.whole |= self.held.len() > MOST_SINGLY;
    }

    /// For the names in it. One that may not be read cannot be flushed.
    pub fn add_folder(&mut self, folder: &Dir) {
        if let Ok(folder) = open_in(folder, ".".as_ref(), OFlags::RDONLY | OFlags::DIRECTORY, 0) {
            self.add(folder);
        }
    }

    /// For all that is below it.
    pub fn add_tree(&mut self, folder: &Dir) {
        self.add_folder(folder);
        self.whole = true;
    }

    pub fn flush(mut self) -> Result<()> {
        if !self.whole {
            return self.held.iter().try_for_each(|(_, file)| settle(file));
        }
        self.held.sort_by_key(|((device, _), _)| *device);
        self.held.dedup_by_key(|((device, _), _)| *device);
        self.held.iter().try_for_each(|(_, file)| if_supported(settle_file_system(file)))
    }
}

/// Waits for the disk to have one file.
pub(super) fn settle(file: &File) -> Result<()> {
    if_supported(rustix::fs::fsync(file))
}

fn if_supported(result: Result<()>) -> Result<()> {
    match result {
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => Ok(()),
        result => result,
    }
}

#[cfg(target_os = "linux")]
fn settle_file_system(file: &File) -> Result<()> {
    rustix::fs::syncfs(file)
}

#[cfg(not(target_os = "linux"))]
fn settle_file_system(_: &File) -> Result<()> {
    rustix::fs::sync();
    Ok(())
}
