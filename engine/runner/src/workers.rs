//! The threads on which hosts work side by side. They are started on demand and kept for the run.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

/// Templates and includes recurse. Only the pages that are touched take memory.
const STACK_SIZE: usize = 64 << 20;

/// Computing for this long is worth waking the other cores for.
const WORTH_SHARING: Duration = Duration::from_millis(5);

/// An item that takes this long is probably waiting, in a lookup, and not computing.
const PROBABLY_WAITING: Duration = Duration::from_millis(20);

/// What the items of some work spend their time on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    Computing,
    Waiting,
}

type Errand = Arc<dyn Fn() + Send + Sync>;

#[derive(Default)]
pub struct Workers(Arc<Shared>);

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    posted: Condvar,
}

#[derive(Default)]
struct Queue {
    errands: VecDeque<Errand>,
    idle: usize,
    closed: bool,
}

/// One call of [`Workers::map`].
struct Work<T, R, F> {
    items: Vec<T>,
    function: F,
    next: AtomicUsize,
    results: Mutex<Vec<(usize, thread::Result<R>)>>,
    finished: Condvar,
}

impl<T, R, F: Fn(&T) -> R> Work<T, R, F> {
    /// Does the next item, if one is left.
    fn advance(&self) -> bool {
        let index = self.next.fetch_add(1, Ordering::Relaxed);
        let Some(item) = self.items.get(index) else { return false };
        let result = panic::catch_unwind(AssertUnwindSafe(|| (self.function)(item)));
        let mut results = self.results.lock();
        results.push((index, result));
        if results.len() == self.items.len() {
            self.finished.notify_one();
        }
        true
    }
}

impl Workers {
    /// Applies `function` to the items, starting them in order, with at most `width` under way at
    /// once. The calling thread takes part, and does quick computations alone.
    pub fn map<T, R, F>(&self, items: Vec<T>, width: usize, pace: Pace, function: F) -> Vec<R>
    where
        T: Send + Sync + 'static,
        R: Send + 'static,
        F: Fn(&T) -> R + Send + Sync + 'static,
    {
        let width = width.min(items.len());
        if width <= 1 {
            return items.iter().map(function).collect();
        }
        let results = Mutex::new(Vec::with_capacity(items.len()));
        let work = Arc::new(Work { items, function, next: AtomicUsize::new(0), results, finished: Condvar::new() });
        let shared = work.clone();
        let errand: Errand = Arc::new(move || while shared.advance() {});

        let (started, mut threads, mut done) = (Instant::now(), 1, 0);
        loop {
            let wanted = match started.elapsed() {
                _ if pace == Pace::Waiting => width,
                elapsed if done > 0 && elapsed > PROBABLY_WAITING * done => width,
                elapsed if elapsed > WORTH_SHARING => width.min(cores()),
                _ => 1,
            };
            self.post(&errand, wanted.saturating_sub(threads));
            threads = threads.max(wanted);
            if !work.advance() {
                break;
            }
            done += 1;
        }

        let mut results = work.results.lock();
        work.finished.wait_while(&mut results, |results| results.len() < work.items.len());
        results.sort_unstable_by_key(|(index, _)| *index);
        results.drain(..).map(|(_, result)| result.unwrap_or_else(|payload| panic::resume_unwind(payload))).collect()
    }

    fn post(&self, errand: &Errand, copies: usize) {
        for _ in 0..copies {
            let mut queue = self.0.queue.lock();
            queue.errands.push_back(errand.clone());
            let has_taker = queue.errands.len() <= queue.idle;
            drop(queue);
            let shared = self.0.clone();
            if has_taker {
                self.0.posted.notify_one();
            } else if builder().spawn(move || shared.serve()).is_err() {
                // The threads that there are do all the work.
                return;
            }
        }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.0.queue.lock().closed = true;
        self.0.posted.notify_all();
    }
}

impl Shared {
    fn serve(&self) {
        loop {
            let mut queue = self.queue.lock();
            queue.idle += 1;
            self.posted.wait_while(&mut queue, |queue| queue.errands.is_empty() && !queue.closed);
            queue.idle -= 1;
            let Some(errand) = queue.errands.pop_front() else { return };
            drop(queue);
            errand();
        }
    }
}

pub fn cores() -> usize {
    static CORES: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    *CORES.get_or_init(|| thread::available_parallelism().map_or(1, usize::from))
}

/// For a thread that may render templates.
pub fn builder() -> thread::Builder {
    thread::Builder::new().stack_size(STACK_SIZE)
}

pub fn with_large_stack<R: Send>(function: impl Fn() -> R + Sync) -> R {
    thread::scope(|scope| match builder().spawn_scoped(scope, &function) {
        Ok(thread) => thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload)),
        Err(_) => function(),
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn results_keep_their_order_and_the_width_is_reached_but_never_passed() {
        let workers = Workers::default();
        for _ in 0..3 {
            let (barrier, busy) = (Barrier::new(4), AtomicUsize::new(0));
            let doubled = workers.map((0..40).collect(), 4, Pace::Waiting, move |number: &u32| {
                assert!(busy.fetch_add(1, Ordering::SeqCst) < 4);
                barrier.wait();
                busy.fetch_sub(1, Ordering::SeqCst);
                number * 2
            });
            assert_eq!(doubled, (0..40).map(|number| number * 2).collect::<Vec<_>>());
        }
    }
}
