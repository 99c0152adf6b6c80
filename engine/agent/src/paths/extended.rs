//! Metadata that only some file systems keep: inode flags, SELinux contexts and extended attributes.

use std::ffi::OsStr;
use std::fs::File;
use std::io;

use cap_std::fs::Dir;
use rustix::fs::{OFlags, XattrFlags};

use super::place::open_in;
use crate::protocol::{Extended, Kind};

/// Grants privileges to whoever runs the file, as setuid does.
pub(crate) const CAPABILITIES: &[u8] = b"security.capability";

/// In the order that `lsattr` prints them.
const FLAGS: [(char, u32); 22] = [
    ('s', 0x1),
    ('u', 0x2),
    ('S', 0x8),
    ('D', 0x1_0000),
    ('i', 0x10),
    ('a', 0x20),
    ('d', 0x40),
    ('A', 0x80),
    ('c', 0x4),
    ('E', 0x800),
    ('j', 0x4000),
    ('I', 0x1000),
    ('t', 0x8000),
    ('T', 0x2_0000),
    ('e', 0x8_0000),
    ('C', 0x80_0000),
    ('x', 0x200_0000),
    ('F', 0x4000_0000),
    ('N', 0x1000_0000),
    ('P', 0x2000_0000),
    ('V', 0x10_0000),
    ('m', 0x400),
];

/// The flags that describe how a file is stored, and that `=` therefore leaves: `E`, `I`, `e`, `N` and `V`.
const INHERENT: u32 = 0x800 | 0x1000 | 0x8_0000 | 0x1000_0000 | 0x10_0000;

pub(crate) fn describe(folder: &Dir, name: &OsStr, kind: Kind) -> Extended {
    let file =
        matches!(kind, Kind::File | Kind::Directory).then(|| open_in(folder, name, OFlags::RDONLY, 0).ok()).flatten();
    let letters = |flags: u32| FLAGS.iter().filter(|(_, bit)| flags & bit != 0).map(|(letter, _)| letter).collect();
    Extended {
        inode_flags: file.as_ref().and_then(|file| platform::flags(file).ok()).map(letters),
        version: file.as_ref().and_then(platform::version),
        selinux_context: context(folder, name),
    }
}

/// The flags that a change names.
pub(crate) fn flag_bits(change: &str) -> io::Result<u32> {
    let mut bits = 0;
    for letter in change.trim_start_matches(['+', '-', '=']).chars() {
        let unknown = || io::Error::new(io::ErrorKind::InvalidInput, format!("there is no flag `{letter}`"));
        bits |= FLAGS.iter().find(|(known, _)| *known == letter).ok_or_else(unknown)?.1;
    }
    Ok(bits)
}

/// Applies `+i`, `-i` or `=i`. No sign means `=`.
pub(crate) fn set_flags(file: &File, change: &str) -> io::Result<()> {
    let (bits, old) = (flag_bits(change)?, platform::flags(file)?);
    let new = match change.chars().next() {
        Some('+') => old | bits,
        Some('-') => old & !bits,
        _ => old & INHERENT | bits,
    };
    if new == old { Ok(()) } else { platform::set_flags(file, new) }
}

pub(crate) use platform::{read, read_unopened, set_context};

pub(crate) const CONTEXT: &str = "security.selinux";

pub(crate) fn context(folder: &Dir, name: &OsStr) -> Option<String> {
    Some(playbox_spelling::into_text(read(folder, name, CONTEXT)?).trim_end_matches('\0').to_owned())
}

/// A file's extended attributes, which include its access control list and its SELinux context.
pub(crate) fn read_all(file: &File) -> Vec<(Vec<u8>, Vec<u8>)> {
    collect(|buffer| rustix::fs::flistxattr(file, buffer), |name, buffer| rustix::fs::fgetxattr(file, name, buffer))
}

fn collect(
    list: impl Fn(&mut [u8]) -> rustix::io::Result<usize>,
    get: impl Fn(&[u8], &mut [u8]) -> rustix::io::Result<usize>,
) -> Vec<(Vec<u8>, Vec<u8>)> {
    // Linux allows no longer list of names, and no longer value.
    let mut buffer = vec![0; 64 << 10];
    let mut sized = |read: &dyn Fn(&mut [u8]) -> rustix::io::Result<usize>| {
        read(&mut buffer).ok().map(|length| buffer[..length].to_vec())
    };
    let names = sized(&list).unwrap_or_default();
    // These two sign the old content.
    let kept = names.split(|byte| *byte == 0).filter(|name| !matches!(*name, b"" | b"security.ima" | b"security.evm"));
    kept.filter_map(|name| Some((name.to_vec(), sized(&|buffer| get(name, buffer))?))).collect()
}

/// Sets those attributes that the user and the file system allow.
pub(crate) fn write_all(file: &File, attributes: &[(Vec<u8>, Vec<u8>)]) {
    for (name, value) in attributes {
        let _ = rustix::fs::fsetxattr(file, name.as_slice(), value, XattrFlags::empty());
    }
}

#[cfg(target_os = "linux")]
mod platform {
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::IFlags;

    use super::*;

    /// There is no call for attributes relative to a folder, but this path goes through the open one.
    fn through(folder: &Dir, name: &OsStr) -> PathBuf {
        Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string()).join(name)
    }

    pub fn flags(file: &File) -> io::Result<u32> {
        Ok(rustix::fs::ioctl_getflags(file)?.bits())
    }

    pub fn set_flags(file: &File, flags: u32) -> io::Result<()> {
        Ok(rustix::fs::ioctl_setflags(file, IFlags::from_bits_retain(flags))?)
    }

    #[allow(unsafe_code)]
    pub fn version(file: &File) -> Option<u64> {
        let mut version: libc::c_long = 0;
        // SAFETY: this request writes at most a `long` through the pointer.
        let status = unsafe { libc::ioctl(file.as_raw_fd(), libc::FS_IOC_GETVERSION, &raw mut version) };
        (status == 0).then_some(u64::from(version as u32))
    }

    pub fn read(folder: &Dir, name: &OsStr, attribute: &str) -> Option<Vec<u8>> {
        // Nearly all fit in the first, and Linux allows none longer than the second.
        for size in [512, 64 << 10] {
            let mut value = vec![0; size];
            match rustix::fs::lgetxattr(through(folder, name), attribute, value.as_mut_slice()) {
                Err(rustix::io::Errno::RANGE) => {}
                length => return Some(value[..length.ok()?].to_vec()),
            }
        }
        None
    }

    /// What [`read_all`] gives, for a file that the user may not read. Linux then hides only the `user.` attributes.
    pub fn read_unopened(folder: &Dir, name: &OsStr) -> Vec<(Vec<u8>, Vec<u8>)> {
        let path = through(folder, name);
        collect(
            |buffer| rustix::fs::llistxattr(&path, buffer),
            |name, buffer| rustix::fs::lgetxattr(&path, name, buffer),
        )
    }

    pub fn set_context(folder: &Dir, name: &OsStr, context: &str) -> io::Result<()> {
        let value = format!("{context}\0");
        Ok(rustix::fs::lsetxattr(through(folder, name), CONTEXT, value.as_bytes(), XattrFlags::empty())?)
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use super::*;

    pub fn flags(_: &File) -> io::Result<u32> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn set_flags(_: &File, _: u32) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn version(_: &File) -> Option<u64> {
        None
    }

    pub fn read(_: &Dir, _: &OsStr, _: &str) -> Option<Vec<u8>> {
        None
    }

    pub fn read_unopened(_: &Dir, _: &OsStr) -> Vec<(Vec<u8>, Vec<u8>)> {
        Vec::new()
    }

    pub fn set_context(_: &Dir, _: &OsStr, _: &str) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
