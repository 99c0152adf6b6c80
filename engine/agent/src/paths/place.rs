//! Finding where a path leads. The kernel is never left to follow a link or a `..`: each folder is
//! opened from the one before it, so the place that is checked is the place that is acted on.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use cap_std::fs::{Dir, Metadata, MetadataExt};
use nix::sys::stat::{FchmodatFlags, fchmodat};
use playbox_spelling::text_path;
use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, fchmod, openat, readlinkat, statat};
use rustix::io::Errno;

use crate::protocol::Kind;

/// As many links as Linux follows in one path.
const MOST_LINKS: usize = 40;

/// Opens something only to name it, which needs no permission to read it.
#[cfg(target_os = "linux")]
pub(crate) const HANDLE: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
pub(crate) const HANDLE: OFlags = OFlags::RDONLY;

/// Opens `name` in `folder`, never through a link, and without waiting on a fifo.
pub(crate) fn open_in(folder: impl AsFd, name: &OsStr, flags: OFlags, mode: u32) -> Result<File, Errno> {
    let flags = flags | OFlags::NOFOLLOW | OFlags::CLOEXEC | OFlags::NONBLOCK | OFlags::NOCTTY;
    openat(folder, name, flags, permissions(mode)).map(File::from)
}

pub(crate) fn open_folder(folder: impl AsFd, name: &OsStr) -> Result<Dir, Errno> {
    open_in(folder, name, HANDLE | OFlags::DIRECTORY, 0).map(Dir::from_std_file)
}

pub(crate) fn permissions(mode: u32) -> Mode {
    Mode::from_bits_truncate((mode & 0o7777) as _)
}

pub(crate) fn link_text(folder: &Dir, name: &OsStr) -> Result<PathBuf, Errno> {
    Ok(OsString::from_vec(readlinkat(folder, name, Vec::new())?.into_bytes()).into())
}

/// The names in a folder, sorted.
pub(crate) fn names(folder: &Dir) -> io::Result<Vec<OsString>> {
    let listing: OwnedFd = open_in(folder, ".".as_ref(), OFlags::RDONLY | OFlags::DIRECTORY, 0)?.into();
    let mut names = Vec::new();
    for entry in rustix::fs::Dir::new(listing)? {
        let entry = entry?;
        let name = entry.file_name().to_bytes();
        if name != b"." && name != b".." {
            names.push(OsStr::from_bytes(name).to_owned());
        }
    }
    names.sort_unstable();
    Ok(names)
}

pub(crate) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// As for the kernel, a last slash asks for a folder, even through a link.
pub(crate) fn asks_for_folder(path: &[u8]) -> bool {
    path.ends_with(b"/") || path.ends_with(b"/.")
}

/// Where a path leads, whether or not anything is there.
pub(crate) struct Place {
    /// The deepest folder on the way that could be opened.
    pub(crate) folder: Dir,
    /// The names below `folder`. Without an obstacle, there is exactly one.
    pub(crate) tail: Vec<OsString>,
    /// Absolute, with no link or `..` in it.
    pub path: PathBuf,
    /// What stopped the way short.
    pub(crate) obstacle: Option<Errno>,
    /// The links that were followed.
    pub(crate) links: Vec<PathBuf>,
    /// Those of them that belong neither to root, the acting user nor the owner of their target.
    pub(crate) foreign_links: Vec<ForeignLink>,
}

#[derive(Clone)]
pub(crate) struct ForeignLink {
    pub path: PathBuf,
    pub owner: u32,
    /// Resolved.
    pub target: PathBuf,
}

impl Place {
    /// Finds the absolute `path` for the user `uid`. `follow` says whether a link at its end is followed.
    pub(crate) fn find(path: &Path, follow: bool, uid: u32) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if let Some(place) = Self::find_directly(path, follow) {
            return Ok(place);
        }
        let root = open_folder(CWD, "/".as_ref())?;
        let place = Self {
            folder: root,
            tail: Vec::new(),
            path: "/".into(),
            obstacle: None,
            links: Vec::new(),
            foreign_links: Vec::new(),
        };
        let mut way = Way { place, above: Vec::new(), follow, uid };
        way.go(path, true);
        Ok(way.finish())
    }

    /// Most paths have no link or `..` on the way, which the kernel can vouch for in one call.
    #[cfg(target_os = "linux")]
    fn find_directly(path: &Path, follow: bool) -> Option<Self> {
        let plain = |component| matches!(component, Component::RootDir | Component::Normal(_));
        let path: PathBuf = path.components().all(plain).then(|| path.components().collect())?;
        let (flags, resolve) = (HANDLE | OFlags::DIRECTORY | OFlags::CLOEXEC, rustix::fs::ResolveFlags::NO_SYMLINKS);
        let (folder, name) =
            (rustix::fs::openat2(CWD, path.parent()?, flags, Mode::empty(), resolve).ok()?, path.file_name()?);
        if follow && readlinkat(&folder, name, Vec::new()).is_ok() {
            return None;
        }
        let (folder, tail) = (Dir::from_std_file(folder.into()), vec![name.to_owned()]);
        Some(Self { folder, tail, path, obstacle: None, links: Vec::new(), foreign_links: Vec::new() })
    }

    /// The place of `name` in the same folder. This one must have been found without following its own last name.
    pub(crate) fn beside(mut self, name: &str) -> Self {
        let name = text_path(name).into_os_string();
        self.path.set_file_name(&name);
        self.tail.pop();
        self.tail.push(name);
        self
    }

    /// The folder and the name to act on.
    pub(crate) fn at(&self) -> Result<(&Dir, &OsStr), Errno> {
        match (self.obstacle, self.tail.as_slice()) {
            (None, [name]) => Ok((&self.folder, name)),
            (obstacle, _) => Err(obstacle.unwrap_or(Errno::NOENT)),
        }
    }

    pub(crate) fn open(&self, flags: OFlags) -> Result<File, Errno> {
        let (folder, name) = self.at()?;
        open_in(folder, name, flags, 0o666)
    }

    pub(crate) fn enter(&self) -> Result<Dir, Errno> {
        let (folder, name) = self.at()?;
        open_folder(folder, name)
    }

    /// What is there, if anything. A link is not followed.
    pub(crate) fn metadata(&self) -> io::Result<Option<Metadata>> {
        match self.at().map_err(io::Error::from).and_then(|(folder, name)| folder.symlink_metadata(name)) {
            Ok(metadata) => Ok(Some(metadata)),
            Err(error) if is_absent(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// A search under way.
struct Way {
    place: Place,
    /// The folders above `place.folder`, from the root down.
    above: Vec<Dir>,
    follow: bool,
    uid: u32,
}

impl Way {
    /// Goes along `path`. `ends` says whether its last name is the last of the whole search.
    fn go(&mut self, path: &Path, ends: bool) {
        let mut components = path.components().peekable();
        while let Some(component) = components.next() {
            match component {
                Component::RootDir => (0..self.above.len()).for_each(|_| self.up()),
                Component::ParentDir => self.up(),
                Component::Normal(name) => self.down(name, ends && components.peek().is_none()),
                Component::CurDir | Component::Prefix(_) => {}
            }
        }
    }

    fn up(&mut self) {
        self.place.path.pop();
        if self.place.tail.pop().is_none()
            && let Some(parent) = self.above.pop()
        {
            self.place.folder = parent;
        }
    }

    fn down(&mut self, name: &OsStr, last: bool) {
        if self.place.tail.is_empty() && (self.follow || !last) {
            let opened = (!last).then(|| open_folder(&self.place.folder, name));
            let obstacle = match opened {
                Some(Ok(folder)) => {
                    self.above.push(std::mem::replace(&mut self.place.folder, folder));
                    return self.place.path.push(name);
                }
                Some(Err(obstacle)) => Some(obstacle),
                None => None,
            };
            let obstacle = match self.read_link(name) {
                Ok(Some((text, owner))) => return self.follow(name, &text, owner, last),
                Ok(None) => obstacle,
                Err(obstacle) => Some(obstacle),
            };
            self.place.obstacle = self.place.obstacle.or(obstacle);
        }
        self.place.tail.push(name.to_owned());
        self.place.path.push(name);
    }

    /// The text and the owner of `name`, if it is a link.
    fn read_link(&self, name: &OsStr) -> Result<Option<(PathBuf, u32)>, Errno> {
        let folder = &self.place.folder;
        let status = || statat(folder, name, AtFlags::SYMLINK_NOFOLLOW);
        let Some(before) = status().ok().filter(|status| FileType::from_raw_mode(status.st_mode) == FileType::Symlink)
        else {
            return Ok(None);
        };
        if self.place.links.len() >= MOST_LINKS {
            return Err(Errno::LOOP);
        }
        let text = link_text(folder, name)?;
        // The owner that is trusted must be that of the link whose text was read.
        let after = status()?;
        let trusted = |status: &rustix::fs::Stat| (status.st_ino, status.st_uid, status.st_ctime, status.st_ctime_nsec);
        if trusted(&before) != trusted(&after) {
            return Err(Errno::AGAIN);
        }
        Ok(Some((text, before.st_uid)))
    }

    fn follow(&mut self, name: &OsStr, text: &Path, owner: u32, last: bool) {
        let link = self.place.path.join(name);
        self.place.links.push(link.clone());
        self.go(text, last);
        if asks_for_folder(text.as_os_str().as_bytes()) && self.reached().is_some_and(|found| !found.is_dir()) {
            self.place.obstacle.get_or_insert(Errno::NOTDIR);
        }
        if owner != 0 && owner != self.uid && self.reached().map(|found| found.uid()) != Some(owner) {
            self.place.foreign_links.push(ForeignLink { path: link, owner, target: self.place.path.clone() });
        }
    }

    /// What the search has come to.
    fn reached(&self) -> Option<Metadata> {
        match self.place.tail.as_slice() {
            [] => self.place.folder.dir_metadata().ok(),
            [name] => self.place.folder.symlink_metadata(name).ok(),
            _ => None,
        }
    }

    fn finish(mut self) -> Place {
        if self.place.tail.is_empty() {
            self.place.tail.push(self.place.path.file_name().unwrap_or(".".as_ref()).to_owned());
            if let Some(parent) = self.above.pop() {
                self.place.folder = parent;
            }
        }
        self.place
    }
}

/// Each level holds a descriptor and a stack frame.
pub(crate) const MOST_LEVELS: usize = 256;

/// Changes a mode without following a link that may have been swapped in.
pub(crate) fn set_mode((folder, name): (&Dir, &OsStr), kind: Kind, mode: u32) -> io::Result<()> {
    // The C library's way needs /proc, which a chroot may lack, so it is only for what cannot be opened.
    if matches!(kind, Kind::File | Kind::Directory)
        && let Ok(file) = open_in(folder, name, OFlags::RDONLY, 0)
    {
        return Ok(fchmod(file, permissions(mode))?);
    }
    let mode = nix::sys::stat::Mode::from_bits_truncate(permissions(mode).bits());
    Ok(fchmodat(folder, name, mode, FchmodatFlags::NoFollowSymlink)?)
}
