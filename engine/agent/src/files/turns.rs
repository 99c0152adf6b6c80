//! Taking turns at an edit with every other task on the machine, and checking that what a task saw is still there.
//!
//! A subject is one byte of /dev/null, locked. Every user can open that, whether or not the file to edit exists, and
//! the kernel lets go when an agent dies, so nothing is left on the disk and no program's own locks are in the way.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use playbox_spelling::path_text;
use sha1::{Digest, Sha1};

use super::inspect::inspect;
use crate::context::Context;
use crate::halt::{Halt, Outcome};
use crate::lock;
use crate::protocol::{Error, Premise, Seen, Subject, Turn};

/// How often a lock of another process is tried.
const POLL: Duration = Duration::from_millis(2);

/// The turns of this process's tasks. Only the one that has a turn here waits for other processes.
static HOLDERS: Mutex<BTreeMap<Key, Holder>> = Mutex::new(BTreeMap::new());
static RELEASED: Condvar = Condvar::new();

/// The offset of a subject's byte. The next byte is held by whoever is first in line for it.
type Key = i32;

struct Holder {
    task: u64,
    /// How many `Held` there are.
    count: usize,
    /// When it got the turn from other processes too.
    since: Option<Instant>,
}

/// A turn at one subject, which ends when it is dropped.
pub(crate) struct Held(Key);

impl Drop for Held {
    fn drop(&mut self) {
        let mut holders = lock(&HOLDERS);
        let Some(holder) = holders.get_mut(&self.0) else { return };
        holder.count -= 1;
        if holder.count == 0 {
            holders.remove(&self.0);
            machine::release(self.0);
            RELEASED.notify_all();
        }
    }
}

/// Waits for all of `turn`'s subjects. Gives those to keep, and those that are borrowed.
pub(crate) fn take_turn(context: Context, turn: &Turn) -> Outcome<(Vec<Held>, Vec<Held>)> {
    for way in &turn.ways {
        context.scopes.planters.note_way(context.scopes.find(way, true)?);
    }
    // In one order for everyone, so that no two wait for each other.
    let mut keys = BTreeMap::new();
    for (subjects, is_kept) in [(&turn.borrow, false), (&turn.keep, true)] {
        for subject in subjects {
            keys.insert(key(context, subject)?, is_kept);
        }
    }
    let (mut kept, mut borrowed) = (Vec::new(), Vec::new());
    for (key, is_kept) in keys {
        if is_kept { &mut kept } else { &mut borrowed }.extend(hold(context, key, turn)?);
    }
    Ok((kept, borrowed))
}

fn key(context: Context, subject: &Subject) -> Outcome<Key> {
    let name = match subject {
        Subject::File(path) => path_text(context.scopes.find(path, true)?.path),
        Subject::Program(name) => format!("program {name}"),
        // Before any other, since a task that holds them goes on to ask for more, such as `ssh-keygen`.
        Subject::Accounts => return Ok(0),
    };
    let digest = Sha1::digest(name);
    // It is even, and small enough for any system's offsets.
    Ok(Key::from_le_bytes([digest[0] & 0xfc, digest[1], digest[2], digest[3] & 0x7f]))
}

/// Gives `None` if patience ran out. The premises then still guard the change.
fn hold(context: Context, key: Key, turn: &Turn) -> Outcome<Option<Held>> {
    let mut holders = lock(&HOLDERS);
    while let Some(holder) = holders.get_mut(&key) {
        if holder.task == turn.task {
            holder.count += 1;
            return Ok(Some(Held(key)));
        } else if holder.since.is_some_and(|since| since.elapsed() >= turn.patience) {
            return Ok(None);
        }
        context.check()?;
        holders = RELEASED.wait_timeout(holders, context.cancel.tick()).unwrap_or_else(PoisonError::into_inner).0;
    }
    holders.insert(key, Holder { task: turn.task, count: 1, since: None });
    drop(holders);
    let (held, started) = (Held(key), Instant::now());
    let seize = |byte| {
        while !machine::seize(byte) && started.elapsed() < turn.patience {
            context.check()?;
            context.cancel.sleep(POLL)?;
        }
        Ok(())
    };
    // Without the place in line, a process with many tasks would always be quicker to take the turn again.
    let seized: Outcome<()> = seize(key + 1).and_then(|()| seize(key));
    machine::release(key + 1);
    lock(&HOLDERS).entry(key).and_modify(|holder| holder.since = Some(Instant::now()));
    seized.map(|()| Some(held))
}

/// Fails with `Error::stale` unless each path is as the task saw it.
pub(crate) fn verify<'a>(context: Context, premises: impl IntoIterator<Item = &'a Premise>) -> Outcome<()> {
    for Premise { query, seen, .. } in premises {
        let is_stamped = seen.as_ref().is_some_and(|seen| seen.stamp.is_some());
        let now = inspect(context, std::slice::from_ref(query))?.pop().and_then(Result::ok);
        if now.map(|entry| entry.map(|entry| Seen::of(&entry, is_stamped))).as_ref() != Some(seen) {
            return Err(Halt::Failed(Error::stale(&query.path)));
        }
    }
    Ok(())
}

#[cfg(target_os = "linux")]
mod machine {
    use std::fs::File;
    use std::sync::LazyLock;

    use nix::errno::Errno;
    use nix::fcntl::{FcntlArg, fcntl};

    use super::Key;

    /// These locks belong to the open file, so closing another /dev/null does not drop them.
    static LOCKS: LazyLock<Option<File>> = LazyLock::new(|| File::options().write(true).open("/dev/null").ok());

    fn set(kind: i32, byte: Key) -> Option<Errno> {
        let range = libc::flock { l_type: kind as _, l_whence: 0, l_start: byte.into(), l_len: 1, l_pid: 0 };
        fcntl(LOCKS.as_ref()?, FcntlArg::F_OFD_SETLK(&range)).err()
    }

    /// Where the kernel has no such locks, there is nobody to wait for.
    pub fn seize(byte: Key) -> bool {
        set(libc::F_WRLCK, byte) != Some(Errno::EAGAIN)
    }

    pub fn release(byte: Key) {
        set(libc::F_UNLCK, byte);
    }
}

/// macOS cannot lock a device, so between its processes only the premises guard a change.
#[cfg(not(target_os = "linux"))]
mod machine {
    pub fn seize(_: super::Key) -> bool {
        true
    }

    pub fn release(_: super::Key) {}
}
