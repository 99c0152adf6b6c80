//! Tasks that wait for each other, and which of them gives way.
//!
//! A task asks for more turns as its module goes on, so no order of asking can rule that out. Instead, each turn
//! says what its holder is waiting for, and every waiting task follows that trail.

use super::Key;

/// No trail is followed further. One that leads into a circle of others has no end.
const LONGEST_TRAIL: usize = 1024;

/// What it takes for a waiting task to stop keeping another from a turn, the cheapest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remedy {
    /// The turn has not been used yet, so it is given back and asked for anew.
    Requeue,
    /// The module has changed nothing, so it runs again.
    StartOver,
    /// It does without the turn that it waits for. The premises still guard a file.
    GoAhead,
    Fail,
}

/// What the holder of a turn is waiting for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Wait {
    pub key: Key,
    pub remedy: Remedy,
}

impl Wait {
    /// A key leaves its two lowest bits free.
    pub fn to_number(self) -> u32 {
        self.key | self.remedy as u32
    }

    pub fn from_number(number: u32) -> Self {
        let remedies = [Remedy::Requeue, Remedy::StartOver, Remedy::GoAhead, Remedy::Fail];
        Self { key: number & !3, remedy: remedies[number as usize & 3] }
    }
}

/// What a task that has the turns `own` and waits for `wanted` must do, if that closes a circle in which it has the least to lose.
pub fn remedy(wanted: Key, own: &[Key], wait_of: impl Fn(Key) -> Option<Wait>) -> Option<Remedy> {
    let (mut key, mut cheapest) = (wanted, (Remedy::Fail, Key::MAX));
    for _ in 0..LONGEST_TRAIL {
        let wait = wait_of(key)?;
        cheapest = cheapest.min((wait.remedy, key));
        if own.contains(&key) {
            return (cheapest.1 == key).then_some(wait.remedy);
        }
        key = wait.key;
    }
    None
}
