//! Waiting for one turn: first among this process's tasks, and then among the machine's processes.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::Key;
use super::circle::{self, Remedy, Wait};
use super::machine::{self, Note};
use crate::protocol::Turn;
use crate::{Cancel, Interrupted, lock};

/// How often a lock of another process is tried.
const POLL: Duration = Duration::from_millis(2);

/// The turns of this process's tasks. Only the one that has a turn here waits for other processes.
static HOLDERS: Mutex<Holders> = Mutex::new(BTreeMap::new());
static CHANGED: Condvar = Condvar::new();

type Holders = BTreeMap<Key, Holder>;

struct Holder {
    task: u64,
    /// How many `Held` there are.
    count: usize,
    /// When it got the turn from other processes too.
    since: Option<Instant>,
    wait: Option<Wait>,
}

impl Holder {
    /// Says whether that is news.
    fn set_wait(&mut self, key: Key, wait: Option<Wait>) -> bool {
        let is_news = std::mem::replace(&mut self.wait, wait) != wait;
        if is_news {
            machine::write(key, Note::Wait, wait.map(Wait::to_number));
        }
        is_news
    }
}

/// A turn at one subject, which ends when it is dropped.
pub(crate) struct Held(pub(super) Key);

impl Drop for Held {
    fn drop(&mut self) {
        let mut holders = lock(&HOLDERS);
        let Some(holder) = holders.get_mut(&self.0) else { return };
        holder.count -= 1;
        if holder.count == 0 {
            holder.set_wait(self.0, None);
            holders.remove(&self.0);
            machine::write(self.0, Note::Tenure, None);
            machine::release(self.0);
            CHANGED.notify_all();
        }
    }
}

pub enum Waited {
    Got(Held),
    /// The task has to give way. [`Remedy::GoAhead`] is also what comes of running out of patience.
    Must(Remedy),
}

/// A task that wants one more turn.
pub struct Waiter<'a> {
    pub turn: &'a Turn,
    pub cancel: &'a Cancel,
    pub key: Key,
    /// What it would take to give up a turn that it has used.
    pub remedy: Remedy,
    /// The turns that it has taken for the same call.
    pub unused: &'a [Held],
}

impl Waiter<'_> {
    pub fn wait(&self) -> Result<Waited, Interrupted> {
        let waited = self.wait_for_tasks();
        for (key, holder) in lock(&HOLDERS).iter_mut().filter(|(_, holder)| holder.task == self.turn.task) {
            holder.set_wait(*key, None);
        }
        waited
    }

    fn wait_for_tasks(&self) -> Result<Waited, Interrupted> {
        let mut holders = lock(&HOLDERS);
        while let Some(holder) = holders.get_mut(&self.key) {
            if holder.task == self.turn.task {
                holder.count += 1;
                return Ok(Waited::Got(Held(self.key)));
            } else if holder.since.is_some_and(|since| since.elapsed() >= self.turn.patience) {
                return Ok(Waited::Must(Remedy::GoAhead));
            } else if let Some(remedy) = self.look_for_circle(&mut holders) {
                return Ok(Waited::Must(remedy));
            }
            self.cancel.check()?;
            holders = CHANGED.wait_timeout(holders, self.cancel.tick()).unwrap_or_else(PoisonError::into_inner).0;
        }
        holders.insert(self.key, Holder { task: self.turn.task, count: 1, since: None, wait: None });
        drop(holders);

        let held = Held(self.key);
        let remedy = self.wait_for_processes();
        machine::release(self.key + 1);
        if let Some(remedy) = remedy? {
            return Ok(Waited::Must(remedy));
        }
        lock(&HOLDERS).entry(self.key).and_modify(|holder| holder.since = Some(Instant::now()));
        Ok(Waited::Got(held))
    }

    /// Patience is with one holder, however many come before this task. When it runs out, the task still keeps the
    /// others of its own process away.
    fn wait_for_processes(&self) -> Result<Option<Remedy>, Interrupted> {
        static TENURES: AtomicU32 = AtomicU32::new(0);
        let (mut tenure, mut since) = (None, Instant::now());
        // Without the place in line, a process with many tasks would always be quicker to take the turn again.
        while !(machine::seize(self.key + 1) && machine::seize(self.key)) {
            if let Some(remedy) = self.look_for_circle(&mut lock(&HOLDERS)) {
                return Ok(Some(remedy));
            }
            let current = machine::read(self.key, Note::Tenure);
            if current != tenure {
                (tenure, since) = (current, Instant::now());
            } else if since.elapsed() >= self.turn.patience {
                return Ok(None);
            }
            self.cancel.sleep(POLL)?;
        }
        // A task's number is random, and the count tells its tries apart.
        let tenure = (self.turn.task as u32).wrapping_add(TENURES.fetch_add(1, Ordering::Relaxed));
        machine::write(self.key, Note::Tenure, Some(tenure));
        Ok(None)
    }

    /// Has each of the task's turns say what it waits for, and follows the trail from there.
    fn look_for_circle(&self, holders: &mut Holders) -> Option<Remedy> {
        let mut own = Vec::new();
        for (&key, holder) in holders.iter_mut().filter(|(_, it)| it.task == self.turn.task && it.since.is_some()) {
            let is_unused = holder.count == 1 && self.unused.iter().any(|held| held.0 == key);
            let remedy = if is_unused { Remedy::Requeue } else { self.remedy };
            if holder.set_wait(key, Some(Wait { key: self.key, remedy })) {
                CHANGED.notify_all();
            }
            own.push(key);
        }
        if own.is_empty() {
            return None;
        }
        circle::remedy(self.key, &own, |key| match holders.get(&key) {
            Some(Holder { since: Some(_), wait, .. }) => *wait,
            _ => machine::read(key, Note::Wait).map(Wait::from_number),
        })
    }
}
