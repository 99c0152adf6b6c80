//! What the processes of one machine tell each other of their turns, by locking bytes of /dev/null.
//!
//! Every user can open that, whether or not the file to edit exists, and the kernel lets go when an agent dies, so
//! nothing is left on the disk and no program's own locks are in the way.

use super::Key;

/// A number that goes with a turn. Each has a range of bytes, in which the one that is locked spells it.
#[derive(Clone, Copy)]
pub enum Note {
    /// Differs from one holder to the next.
    Tenure,
    /// What the holder is waiting for.
    Wait,
}

/// A range has a byte for each number. They all lie above the keys.
const RANGE: i64 = 1 << 32;

fn range_of(key: Key, note: Note) -> i64 {
    (i64::from(key / 2) + 1 + note as i64) * RANGE
}

pub fn seize(byte: Key) -> bool {
    locks::lock(byte.into())
}

pub fn release(byte: Key) {
    locks::unlock(byte.into(), 1);
}

pub fn write(key: Key, note: Note, number: Option<u32>) {
    locks::unlock(range_of(key, note), RANGE);
    if let Some(number) = number {
        locks::lock(range_of(key, note) + i64::from(number));
    }
}

/// What another process has written.
pub fn read(key: Key, note: Note) -> Option<u32> {
    let start = range_of(key, note);
    u32::try_from(locks::find(start, RANGE)? - start).ok()
}

#[cfg(target_os = "linux")]
mod locks {
    use std::fs::File;
    use std::sync::LazyLock;

    use nix::errno::Errno;
    use nix::fcntl::{FcntlArg, fcntl};

    /// These locks belong to the open file, so closing another /dev/null does not drop them.
    static LOCKS: LazyLock<Option<File>> = LazyLock::new(|| File::options().write(true).open("/dev/null").ok());

    /// `None` where a system's offsets are too small.
    fn range(kind: i32, start: i64, length: i64) -> Option<libc::flock> {
        let offset = |number: i64| i128::from(number).try_into().ok();
        Some(libc::flock { l_type: kind as _, l_whence: 0, l_start: offset(start)?, l_len: offset(length)?, l_pid: 0 })
    }

    fn set(kind: i32, start: i64, length: i64) -> Option<Errno> {
        fcntl(LOCKS.as_ref()?, FcntlArg::F_OFD_SETLK(&range(kind, start, length)?)).err()
    }

    /// Where the kernel has no such locks, there is nobody to wait for.
    pub fn lock(byte: i64) -> bool {
        set(libc::F_WRLCK, byte, 1) != Some(Errno::EAGAIN)
    }

    pub fn unlock(start: i64, length: i64) {
        set(libc::F_UNLCK, start, length);
    }

    /// Where another process's lock in this range starts.
    pub fn find(start: i64, length: i64) -> Option<i64> {
        let mut found = range(libc::F_WRLCK, start, length)?;
        fcntl(LOCKS.as_ref()?, FcntlArg::F_OFD_GETLK(&mut found)).ok()?;
        i128::from(found.l_start).try_into().ok().filter(|_| i32::from(found.l_type) != libc::F_UNLCK)
    }
}

/// macOS cannot lock a device, so between its processes only the premises guard a change.
#[cfg(not(target_os = "linux"))]
mod locks {
    pub fn lock(_: i64) -> bool {
        true
    }

    pub fn unlock(_: i64, _: i64) {}

    pub fn find(_: i64, _: i64) -> Option<i64> {
        None
    }
}
