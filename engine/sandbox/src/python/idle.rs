//! Instances that have been restored to their images, and wait for another task.

use std::collections::VecDeque;
use std::fs::File;
use std::sync::{Arc, Mutex, PoisonError};

use super::instance::Instance;
use super::stages::Node;

/// Each holds a few megabytes, and 4 GiB of addresses.
const MOST: usize = 48;

pub(super) struct Idle {
    /// Without it, as on macOS, each task gets a new instance.
    page_map: Option<File>,
    /// The latest is last.
    instances: Mutex<VecDeque<(Arc<Node>, Instance)>>,
}

impl Idle {
    pub fn new() -> Self {
        Self { page_map: File::open("/proc/self/pagemap").ok(), instances: Mutex::default() }
    }

    pub fn take(&self, node: &Arc<Node>) -> Option<Instance> {
        let mut instances = self.instances.lock().unwrap_or_else(PoisonError::into_inner);
        let place = instances.iter().rposition(|(known, _)| Arc::ptr_eq(known, node))?;
        let (_, mut instance) = instances.remove(place)?;
        instance.wake();
        Some(instance)
    }

    /// `instance` began as `node`'s image, and has returned from its request.
    pub fn put(&self, node: Arc<Node>, mut instance: Instance) {
        if self.page_map.as_ref().is_some_and(|page_map| instance.restore(&node.image, page_map).is_ok()) {
            let mut instances = self.instances.lock().unwrap_or_else(PoisonError::into_inner);
            instances.push_back((node, instance));
            let oldest = (instances.len() > MOST).then(|| instances.pop_front());
            drop(instances);
            drop(oldest);
        }
    }
}
