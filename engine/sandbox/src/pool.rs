//! Memories that the built-in modules use in turn. Mapping and unmapping one costs more than most tasks do.
//!
//! Each takes 4 GiB of addresses, which emulators pay for in memory, so there are only as many as hosts at work.
//! Whatever finds none free, and every third party's module, gets a memory that nobody else has had.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use wasmtime::PoolingAllocationConfig;

use crate::runtime::Runtime;

const MOST_SLOTS: usize = 256;

/// A built-in module's stack, data and first heap fit in this. It is wiped by overwriting, and the rest by the kernel.
const KEPT_RESIDENT: usize = 512 << 10;

pub(crate) struct Pool {
    slots: u32,
    taken: AtomicU32,
    /// It is `None` where the addresses cannot be had.
    runtime: OnceLock<Option<Runtime>>,
}

/// The right to one instance, which must be dropped before this is.
pub(crate) struct Slot<'a> {
    pub runtime: &'a Runtime,
    taken: &'a AtomicU32,
}

impl Pool {
    /// For `width` hosts at once. A few slots more let a lone host's modules each keep their own.
    pub fn new(width: usize) -> Self {
        Self { slots: (width + 4).min(MOST_SLOTS) as u32, taken: AtomicU32::new(0), runtime: OnceLock::new() }
    }

    pub fn take(&self, start: impl FnOnce(PoolingAllocationConfig) -> Option<Runtime>) -> Option<Slot<'_>> {
        let runtime = self.runtime.get_or_init(|| start(self.config())).as_ref()?;
        self.taken.fetch_update(SeqCst, SeqCst, |taken| (taken < self.slots).then_some(taken + 1)).ok()?;
        Some(Slot { runtime, taken: &self.taken })
    }

    /// A built-in component has one memory, and a few small tables and core instances.
    fn config(&self) -> PoolingAllocationConfig {
        let mut config = PoolingAllocationConfig::new();
        config.total_component_instances(self.slots).total_core_instances(64 * self.slots).total_stacks(0);
        config.total_memories(self.slots).linear_memory_keep_resident(KEPT_RESIDENT);
        config.total_tables(4 * self.slots).table_keep_resident(16 << 10).max_unused_warm_slots(self.slots);
        config
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.taken.fetch_sub(1, SeqCst);
    }
}
