//! The handlers that may be due at the next flush.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexSet;
use playbox_language::playbook::Setting;
use playbox_language::template::trial;

use super::Reach;
use crate::batch::Batch;
use crate::keyword::one_or_many;

#[derive(Clone, Default)]
pub struct Pending {
    /// A run matches these at the flush, so a role that is included before then may take over a name.
    notifications: IndexSet<String>,
    /// The positions of the handlers that they may come to.
    matched: BTreeSet<usize>,
    /// The positions of those that no later role can replace.
    due: BTreeSet<usize>,
}

impl Pending {
    pub fn notify(&mut self, batch: &Arc<Batch>, notify: &Setting) {
        for name in one_or_many(&notify.value) {
            if name.needs_rendering() {
                self.notify_all(batch);
            } else {
                self.notifications.insert(name.to_string());
                self.matched.extend(matching(batch, &name.to_str()).iter());
            }
        }
    }

    pub fn notify_all(&mut self, batch: &Batch) {
        self.due.extend(0..batch.handlers.lock().tasks.len());
    }

    /// After an include has brought more handlers.
    pub fn match_again(&mut self, batch: &Arc<Batch>, reach: Reach) {
        if reach == Reach::Sure {
            self.matched.clear();
        }
        self.notifications.iter().for_each(|name| self.matched.extend(matching(batch, name).iter()));
    }

    /// During a flush, the first from this position on.
    pub fn take_next(&mut self, position: usize) -> Option<usize> {
        self.notifications.clear();
        self.due.append(&mut self.matched);
        self.due.range(position..).next().copied().inspect(|next| _ = self.due.remove(next))
    }

    pub fn add(&mut self, other: Self) {
        self.notifications.extend(other.notifications);
        self.matched.extend(other.matched);
        self.due.extend(other.due);
    }
}

fn matching(batch: &Arc<Batch>, name: &str) -> Arc<[usize]> {
    trial::run(|| batch.handlers.lock().matching(batch, name))
}
