//! Taking turns at an edit with every other task on the machine, and checking that what a task saw is still there.

mod circle;
mod machine;
mod queue;

use std::collections::BTreeMap;

use playbox_spelling::path_text;
use sha1::{Digest, Sha1};

use super::inspect::inspect;
use crate::context::Context;
use crate::halt::{Halt, Outcome};
use crate::protocol::{Error, Premise, Seen, Subject, Turn};
use circle::Remedy;
pub(crate) use queue::Held;
use queue::{Waited, Waiter};

/// The offset of a subject's byte. The next byte is held by whoever is first in line for it.
type Key = u32;

/// Waits for all of `turn`'s subjects. Gives those to keep, and those that are borrowed.
pub(crate) fn take_turn(context: Context, turn: &Turn) -> Outcome<(Vec<Held>, Vec<Held>)> {
    for way in &turn.ways {
        context.scopes.planters.note_way(context.scopes.find(way, true)?);
    }
    // In one order for everyone, so that no two wait for each other within one call.
    let mut wanted = BTreeMap::new();
    for (subjects, is_kept) in [(&turn.borrow, false), (&turn.keep, true)] {
        for subject in subjects {
            wanted.insert(key(context, subject)?, (subject, is_kept));
        }
    }
    let wait = |key, subject, unused: &[Held]| match (Waiter {
        turn,
        cancel: context.cancel,
        key,
        remedy: remedy(turn, subject),
        unused,
    })
    .wait()?
    {
        Waited::Must(Remedy::StartOver | Remedy::Fail) => Err(Halt::Failed(Error::circle(subject))),
        waited => Ok(waited),
    };
    'anew: loop {
        let mut taken = Vec::new();
        for (&key, &(subject, _)) in &wanted {
            match wait(key, subject, &taken)? {
                Waited::Got(held) => taken.push(held),
                Waited::Must(Remedy::Requeue) => {
                    // Asking again at once would take back what the other task is waiting for.
                    taken.clear();
                    wait(key, subject, &[])?;
                    continue 'anew;
                }
                Waited::Must(_) => {}
            }
        }
        return Ok(taken.into_iter().partition(|held| wanted[&held.0].1));
    }
}

/// How a task that waits for `subject` can get out of a circle, if it has used the turn that another waits for.
fn remedy(turn: &Turn, subject: &Subject) -> Remedy {
    match subject {
        _ if turn.may_start_over => Remedy::StartOver,
        Subject::Program(_) | Subject::Accounts if turn.insists => Remedy::Fail,
        _ => Remedy::GoAhead,
    }
}

fn key(context: Context, subject: &Subject) -> Outcome<Key> {
    let name = match subject {
        Subject::File(path) => path_text(context.scopes.find(path, true)?.path),
        Subject::Program(name) => format!("program {name}"),
        // Before any other, since a task that holds them goes on to ask for more, such as `ssh-keygen`.
        Subject::Accounts => return Ok(0),
    };
    let digest = Sha1::digest(name);
    // It is a multiple of four, and small enough for any system's offsets.
    Ok(Key::from_le_bytes([digest[0] & 0xfc, digest[1], digest[2], digest[3] & 0x7f]))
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
