//! The handlers that may be due at the next flush.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;
use playbox_project::playbook::Setting;
use playbox_runner::batch::Batch;
use playbox_runner::flow::matching;
use playbox_runner::handlers::Handlers;
use playbox_runner::keyword::one_or_many;
use playbox_template::Engine;

pub struct Pending {
    batch: Arc<Batch>,
    trial: Arc<Engine>,
    /// The positions of the handlers of each include that may not run, with the handlers from before it.
    doubtful: Vec<(Range<usize>, Handlers)>,
    waiting: Waiting,
}

#[derive(Clone, Default)]
pub struct Waiting {
    /// A run matches these at the flush, so a role that is included before then may take over a name.
    notifications: IndexSet<String>,
    /// The positions of the handlers that no later role can replace.
    due: BTreeSet<usize>,
}

impl Pending {
    pub fn new(batch: &Arc<Batch>, trial: &Arc<Engine>) -> Self {
        Self { batch: batch.clone(), trial: trial.clone(), doubtful: Vec::new(), waiting: Waiting::default() }
    }

    pub fn notify(&mut self, notify: &Setting) {
        for name in one_or_many(&notify.value) {
            if name.needs_rendering() {
                self.notify_all();
            } else {
                self.waiting.notifications.insert(name.to_string());
            }
        }
    }

    pub fn notify_all(&mut self) {
        self.waiting.due.extend(0..self.batch.handlers.lock().tasks.len());
    }

    /// The last handlers that came are from an include that may not run.
    pub fn doubt(&mut self, count: usize) {
        let tasks = &self.batch.handlers.lock().tasks;
        let first = tasks.len() - count;
        self.doubtful.extend((count > 0).then(|| (first..tasks.len(), Handlers::new(&tasks[..first]))));
    }

    /// During a flush, the first from this position on.
    pub fn take_next(&mut self, position: usize) -> Option<usize> {
        for name in std::mem::take(&mut self.waiting.notifications) {
            let mut found = matching(&mut self.batch.handlers.lock(), &self.batch, &self.trial, &name).to_vec();
            for (positions, earlier) in self.doubtful.iter_mut().rev() {
                if found.iter().any(|position| positions.contains(position)) {
                    found.extend(matching(earlier, &self.batch, &self.trial, &name).iter());
                }
            }
            self.waiting.due.extend(found);
        }
        let next = *self.waiting.due.range(position..).next()?;
        self.waiting.due.take(&next)
    }

    pub fn waiting(&self) -> Waiting {
        self.waiting.clone()
    }

    pub fn restore(&mut self, Waiting { notifications, due }: Waiting) {
        self.waiting.notifications.extend(notifications);
        self.waiting.due.extend(due);
    }
}
