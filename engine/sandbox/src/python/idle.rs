//! Instances that have been restored to their images, and wait for another task.

use std::collections::VecDeque;
use std::fs::File;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::instance::Instance;
use super::stages::Node;

/// Each holds a few megabytes, and 4 GiB of addresses.
const MOST: usize = 128;

pub(super) struct Idle {
    /// Without it, as on macOS, each task gets a new instance.
    page_map: Option<File>,
    /// The latest is last.
    instances: Mutex<VecDeque<(Arc<Node>, Instance)>>,
    /// What the first task wrote. Most of that is the interpreter's own, and so is written by every other.
    usually_written: OnceLock<Vec<Range<usize>>>,
}

impl Idle {
    pub fn new() -> Self {
        Self {
            page_map: File::open("/proc/self/pagemap").ok(),
            instances: Mutex::default(),
            usually_written: OnceLock::new(),
        }
    }

    pub fn take(&self, node: &Arc<Node>) -> Option<Instance> {
        let mut instances = self.instances.lock().unwrap_or_else(PoisonError::into_inner);
        let place = instances.iter().rposition(|(known, _)| Arc::ptr_eq(known, node))?;
        let (_, mut instance) = instances.remove(place)?;
        instance.wake();
        Some(instance)
    }

    /// Makes a new instance nearly as quick as one that has waited here.
    pub fn warm(&self, mut instance: Instance) -> Instance {
        instance.expect_writes(self.usually_written.get().map_or(&[], Vec::as_slice));
        instance
    }

    /// `instance` began as `node`'s image, and has returned from its request.
    pub fn put(&self, node: Arc<Node>, mut instance: Instance) {
        if let Some(Ok(written)) = self.page_map.as_ref().map(|page_map| instance.restore(&node.image, page_map)) {
            self.usually_written.get_or_init(|| written);
            let mut instances = self.instances.lock().unwrap_or_else(PoisonError::into_inner);
            instances.push_back((node, instance));
            let oldest = (instances.len() > MOST).then(|| instances.pop_front());
            drop(instances);
            drop(oldest);
        }
    }
}
