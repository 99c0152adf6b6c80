//! A task's private folder.

use std::ffi::OsStr;
use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use cap_std::fs::Dir;
use playbox_spelling::path_text;
use rustix::fs::CWD;

use crate::context::Context;
use crate::halt::{Describe, Outcome};
use crate::launch::Sweeper;
use crate::lock;
use crate::paths::place::{MOST_LEVELS, names, open_folder, set_mode};
use crate::paths::unfinished::{create_private, unique_name};
use crate::protocol::Kind;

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
pub(crate) fn open_scratch(context: Context) -> Outcome<(Dir, PathBuf)> {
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
