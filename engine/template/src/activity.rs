//! Which task a thread is working on, so that an audit log can say whose lookup it was.

use std::cell::RefCell;

thread_local! {
    static CURRENT: RefCell<Option<(String, String)>> = const { RefCell::new(None) };
}

/// Marks this thread as working on a task until it is dropped.
pub struct Activity(Option<(String, String)>);

impl Activity {
    pub fn begin(task: &str, host: &str) -> Self {
        Self(CURRENT.replace(Some((task.to_owned(), host.to_owned()))))
    }

    /// The names of the task and its host.
    pub fn current() -> Option<(String, String)> {
        CURRENT.with_borrow(Clone::clone)
    }
}

impl Drop for Activity {
    fn drop(&mut self) {
        CURRENT.set(self.0.take());
    }
}
