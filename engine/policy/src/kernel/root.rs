//! A new root that holds only what the policy grants. What is not mounted does not exist for the job, which also
//! covers what Landlock does not: a file's mode, its mere presence, and Unix sockets.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use libc::{MOUNT_ATTR_NODEV, MOUNT_ATTR_NOSUID, MOUNT_ATTR_RDONLY};
use rustix::fs::{CWD, FileType, Mode, OFlags, ResolveFlags};
use rustix::mount::{self, MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, UnmountFlags};

use crate::folders::{CACHE_HOME, SCRATCH, SYSTEM, is_within};
use crate::wire::Terms;

/// Where the new root is put together, in the job's own namespace. Any folder that always exists would do.
const SITE: &str = "/dev";

const WRITABLE: u64 = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;
const READABLE: u64 = WRITABLE | MOUNT_ATTR_RDONLY;
/// A device can be written on a read-only mount, but its mode cannot be changed.
const DEVICE: u64 = MOUNT_ATTR_NOSUID | MOUNT_ATTR_RDONLY;

enum Part {
    /// A copy of the mounts at one of the runner's paths.
    Tree(OwnedFd),
    Link(PathBuf),
}

pub fn build(terms: &Terms) -> Result<()> {
    mount::mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
    let parts = gather(terms)?;
    let plain = MountFlags::NOSUID | MountFlags::NODEV;
    mount_new("tmpfs", "/", plain, c"mode=755")?;
    for folder in [&terms.policy.directory, Path::new(CACHE_HOME)] {
        fs::create_dir_all(at_site(folder))?;
    }
    for (path, part) in parts {
        place(&at_site(&path), part).with_context(|| path.display().to_string())?;
    }
    mount_new("tmpfs", SCRATCH, plain, c"mode=700,size=1g")?;
    mount_new("tmpfs", "/dev/shm", plain, c"mode=700,size=64m")?;
    mount_new("devpts", "/dev/pts", MountFlags::NOSUID, c"newinstance,ptmxmode=666,max=64")?;
    mount_new("proc", "/proc", plain | MountFlags::NOEXEC | MountFlags::RDONLY, c"")
        .context("a new /proc is refused where parts of the old one are masked, as they are in Docker")?;
    std::env::set_current_dir(SITE)?;
    rustix::process::pivot_root(".", ".")?;
    mount::unmount(".", UnmountFlags::DETACH)?;
    mount::mount_remount("/", plain | MountFlags::BIND | MountFlags::RDONLY, "")?;
    Ok(std::env::set_current_dir(&terms.policy.directory)?)
}

/// What goes where, with each folder before what is in it.
fn gather(terms: &Terms) -> Result<BTreeMap<PathBuf, Part>> {
    let folders = &terms.policy.folders;
    let mut parts = BTreeMap::new();
    for path in SYSTEM.split(' ').map(Path::new).filter(|path| !is_within(path, &folders.read)) {
        let Ok(real) = path.canonicalize() else { continue };
        let part = if real != path && real.starts_with("/usr") { Part::Link(real) } else { copy(&real, READABLE)? };
        parts.insert(path.to_owned(), part);
    }
    // A mount point cannot be renamed or removed, so mounting each folder on the way holds a file in its place.
    let ways = terms.pinned.iter().flat_map(|path| path.ancestors()).filter(|path| is_within(path, &folders.write));
    let readable = folders.read.iter().map(|path| (path.as_path(), READABLE));
    let writable = folders.write.iter().map(PathBuf::as_path).chain(ways).map(|path| (path, WRITABLE));
    let pinned = terms.pinned.iter().map(|path| (path.as_path(), READABLE));
    let devices = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];
    let devices = devices.map(Path::new).into_iter().filter(|path| path.exists()).map(|path| (path, DEVICE));
    for (path, attributes) in readable.chain(writable).chain(pinned).chain(devices) {
        parts.insert(path.to_owned(), copy(path, attributes)?);
    }
    if let Some(cache) = &terms.cache {
        parts.insert(Path::new(CACHE_HOME).join("playbox"), copy(cache, READABLE)?);
    }
    let links =
        [("fd", "/proc/self/fd"), ("stdin", "fd/0"), ("stdout", "fd/1"), ("stderr", "fd/2"), ("ptmx", "pts/ptmx")];
    parts.extend(links.map(|(name, target)| (Path::new("/dev").join(name), Part::Link(target.into()))));
    Ok(parts)
}

/// The path had no link when the policy was read, and another job must not have put one there since.
fn open_exactly(path: &Path) -> io::Result<OwnedFd> {
    Ok(rustix::fs::openat2(CWD, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS)?)
}

fn copy(path: &Path, attributes: u64) -> Result<Part> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_RECURSIVE
        | OpenTreeFlags::AT_EMPTY_PATH;
    let tree = open_exactly(path).and_then(|source| Ok(mount::open_tree(source, "", flags)?));
    tree.and_then(|tree| restrict(&tree, attributes).map(|()| Part::Tree(tree)))
        .with_context(|| path.display().to_string())
}

#[expect(unsafe_code)]
fn restrict(tree: &OwnedFd, attributes: u64) -> io::Result<()> {
    let change = libc::mount_attr { attr_set: attributes, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let (flags, size) = (libc::AT_EMPTY_PATH | libc::AT_RECURSIVE, size_of_val(&change));
    // SAFETY: the path and the structure outlive the call, which only reads them.
    super::check(unsafe {
        libc::syscall(libc::SYS_mount_setattr, tree.as_raw_fd(), c"".as_ptr(), flags, &raw const change, size)
    })
}

fn place(path: &Path, part: Part) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let tree = match part {
        Part::Link(target) => return symlink(target, path),
        Part::Tree(tree) => tree,
    };
    if FileType::from_raw_mode(rustix::fs::fstat(&tree)?.st_mode) == FileType::Directory {
        fs::create_dir_all(path)?;
    } else if path.symlink_metadata().is_err() {
        fs::File::create_new(path)?;
    }
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
    Ok(mount::move_mount(tree.as_fd(), "", open_exactly(path)?.as_fd(), "", flags)?)
}

fn mount_new(kind: &str, path: &str, flags: MountFlags, options: &std::ffi::CStr) -> Result<()> {
    let site = at_site(Path::new(path));
    fs::create_dir_all(&site)?;
    mount::mount(kind, &site, kind, flags, options).with_context(|| format!("cannot mount {path}"))
}

fn at_site(path: &Path) -> PathBuf {
    Path::new(SITE).join(path.strip_prefix("/").unwrap_or(path))
}
