//! The runner's files as a job sees them.

use std::path::{Component, Path, PathBuf};

use playbox_template::controller::{Controller, Unrestricted};
use serde::{Deserialize, Serialize};

use crate::refusal::{Refusal, Verdict, require};

/// What every job may read: programs, libraries, and the settings without which they don't work.
pub const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /etc/alternatives /etc/ca-certificates /etc/crypto-policies \
    /etc/debian_version /etc/group /etc/hosts /etc/ld.so.cache /etc/localtime /etc/mime.types /etc/nsswitch.conf \
    /etc/os-release /etc/passwd /etc/pki/ca-trust /etc/pki/tls/certs /etc/protocols /etc/services /etc/ssl/certs \
    /etc/ssl/openssl.cnf /etc/timezone";

/// The job's own `TMPDIR`, which is in memory.
pub const SCRATCH: &str = "/run/playbox/tmp";
/// The job's `XDG_CACHE_HOME`, which it cannot write.
pub const CACHE_HOME: &str = "/run/playbox/cache";

const MOST_LINKS: usize = 40;

/// Absolute paths without links, sorted, so that a folder comes before what is in it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Folders {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
}

impl Folders {
    pub fn may_read(&self, path: &Path) -> bool {
        is_within(path, self.read.iter().chain(&self.write)) || is_ambient(path)
    }

    pub fn may_write(&self, path: &Path) -> bool {
        is_within(path, &self.write) || is_within(path, [SCRATCH, "/dev/shm", "/dev/null"])
    }

    /// `path` has been resolved.
    pub fn admit_read(&self, path: &Path) -> Verdict {
        // The folders on the way to a granted one exist for the job, with nothing else in them.
        let granted = self.read.iter().chain(&self.write).map(PathBuf::as_path);
        let is_approach =
            || granted.chain(["/etc/ssl", SCRATCH].map(Path::new)).any(|granted| granted.starts_with(path));
        require(self.may_read(path) || is_approach(), || {
            Refusal::lacking("files.read", format_args!("read {}", path.display()), path.display())
        })
    }

    /// `path` has been resolved.
    pub fn admit_write(&self, path: &Path) -> Verdict {
        // A file is replaced by a new one beside it, so the least that will do is its folder.
        let folder = path.parent().unwrap_or(path).display();
        require(self.may_write(path), || {
            Refusal::lacking("files.write", format_args!("write {}", path.display()), folder)
        })
    }
}

/// Whether a job has something at this path under any policy.
pub fn is_ambient(path: &Path) -> bool {
    is_within(path, SYSTEM.split(' ').chain(["/proc", "/dev", SCRATCH, CACHE_HOME]))
}

/// Whether playbox looks here unasked. Unless such a place is granted, a job finds nothing there, which is no denial.
pub fn is_looked_for(path: &Path) -> bool {
    let places = ["/etc/ansible", "~/.ansible", "~/.ansible.cfg", "~/.netrc", "~/.aws/config", "~/.aws/credentials"];
    is_within(path, places.map(|place| expand(Path::new(place))))
}

pub fn is_within(path: &Path, folders: impl IntoIterator<Item = impl AsRef<Path>>) -> bool {
    folders.into_iter().any(|folder| path.starts_with(folder))
}

/// The paths that are not inside another of them, sorted.
pub fn outermost(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut paths: Vec<_> = paths.into_iter().collect();
    paths.sort();
    paths.dedup_by(|path, before| path.starts_with(before));
    paths
}

/// What is inside both `these` and `those`.
pub fn common(these: &[PathBuf], those: &[PathBuf]) -> Vec<PathBuf> {
    let inside =
        |paths: &[PathBuf], folders| Vec::from_iter(paths.iter().filter(|path| is_within(path, folders)).cloned());
    outermost([inside(these, those), inside(those, these)].concat())
}

/// Where a path leads, and by which links.
pub struct Way {
    pub end: PathBuf,
    pub links: Vec<PathBuf>,
}

/// Resolves a path that need not exist. Its last part is followed only with `follow`.
pub fn resolve(path: &Path, follow: bool) -> Way {
    let mut way = Way { end: PathBuf::from("/"), links: Vec::new() };
    way.walk(&std::path::absolute(path).unwrap_or_else(|_| std::env::current_dir().unwrap_or_default()), follow);
    way
}

impl Way {
    fn walk(&mut self, path: &Path, follow: bool) {
        let mut parts = path.components().peekable();
        while let Some(part) = parts.next() {
            match part {
                Component::ParentDir => drop(self.end.pop()),
                Component::CurDir => {}
                _ => self.end.push(part),
            }
            let follows = (follow || parts.peek().is_some()) && self.links.len() < MOST_LINKS;
            if follows && let Ok(target) = self.end.read_link() {
                self.links.push(self.end.clone());
                self.end.pop();
                self.walk(&target, true);
            }
        }
    }
}

pub(crate) fn expand(path: &Path) -> PathBuf {
    path.to_str().map_or_else(|| path.to_owned(), |text| Unrestricted::default().expand_home(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_policies_share_only_the_inner_folders() {
        let paths = |text: &str| Vec::from_iter(text.split(' ').map(PathBuf::from));
        assert_eq!(
            common(&paths("/srv /opt/a/b /home/x"), &paths("/srv/job /opt/a /home/xy")),
            paths("/opt/a/b /srv/job")
        );
        assert_eq!(outermost(paths("/a/b /a-b /a /a/c")), paths("/a /a-b"));
    }
}
