//! Noticing that any of a set of files has changed.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use playbox_spelling::text_path;

use crate::protocol::Timestamp;
use crate::system;

/// A file's inode, size and time of last change.
type Version = Option<(u64, u64, (i64, i64))>;

pub(super) struct Versions {
    files: Vec<(PathBuf, Version)>,
    /// Whether one changed while the process was being made, and so perhaps after it was read.
    pub are_doubtful: bool,
}

impl Versions {
    pub fn of(paths: impl IntoIterator<Item = PathBuf>, since: Option<Timestamp>) -> Self {
        let files: Vec<_> = paths.into_iter().map(|path| (path.clone(), version(&path))).collect();
        let moment = |time: Timestamp| (time.seconds, i64::from(time.nanoseconds));
        let meanwhile = since.map(|since| moment(since)..=moment(system::timestamp()));
        let is_doubtful = |(_, version): &(_, Version)| {
            meanwhile.as_ref().zip(version.as_ref()).is_some_and(|(meanwhile, (.., time))| meanwhile.contains(time))
        };
        Self { are_doubtful: files.iter().any(is_doubtful), files }
    }

    pub fn hold(&self) -> bool {
        !self.are_doubtful && self.files.iter().all(|(path, known)| version(path) == *known)
    }
}

fn version(path: &Path) -> Version {
    fs::metadata(path).ok().map(|status| (status.ino(), status.size(), (status.ctime(), status.ctime_nsec())))
}

/// The paths that `patterns` name. One that ends in `/*` is a folder and all that is in it.
pub(super) fn locate(patterns: &str, home: &str) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for pattern in patterns.split_whitespace() {
        let path = pattern.trim_end_matches("/*");
        let path = path.strip_prefix("~/").map_or_else(|| text_path(path), |rest| text_path(home).join(rest));
        if pattern.ends_with("/*") {
            paths.extend(entries(&path));
        }
        paths.push(path);
    }
    paths
}

pub(super) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The text of a file of settings. It is empty for anything else, such as a pipe, whose reading could block.
pub(super) fn read_settings(path: &Path) -> String {
    const LONGEST: u64 = 1 << 20;
    let is_text = fs::metadata(path).is_ok_and(|status| status.is_file() && status.len() < LONGEST);
    playbox_spelling::into_text(if is_text { fs::read(path).unwrap_or_default() } else { Vec::new() })
}
