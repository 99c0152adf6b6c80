//! What a running instance may use, and why it stopped.

use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use wasmtime::{ResourceLimiter, WasmBacktrace};

use crate::Stop;

const TABLE_ELEMENTS: usize = 1 << 20;

/// What one run of a module may use.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Bytes of Wasm memory.
    pub memory: usize,
    /// Time spent computing. Waiting for the machine does not count.
    pub cpu: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory: 1 << 30, cpu: Duration::from_secs(60) }
    }
}

/// What a store holds: the state of a module's task, or of a filter's call.
pub(crate) trait Guest: 'static {
    fn allowance(&mut self) -> &mut Allowance;
    fn check_cancelled(&self) -> Result<(), Stop>;
    fn sleep(&mut self, duration: Duration) -> Result<(), Stop>;
}

/// Why a call into a guest did not return. A crash comes with the end of the log, and the functions that have names.
pub(crate) fn stop_of(error: wasmtime::Error, log: &[String]) -> Stop {
    error.downcast::<Stop>().unwrap_or_else(|error| {
        let mut lines = vec![format!("the module crashed: {}", error.root_cause())];
        lines.extend_from_slice(&log[log.len().saturating_sub(20)..]);
        let trace = error.downcast_ref::<WasmBacktrace>();
        let is_named = |trace: &&WasmBacktrace| trace.frames().iter().any(|frame| frame.func_name().is_some());
        lines.extend(trace.filter(is_named).map(WasmBacktrace::to_string));
        Stop::Trapped(lines.join("\n"))
    })
}

pub(crate) fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// What an instance has used of its limits. All its memories count together, since a component can have many.
pub(crate) struct Allowance {
    pub limits: Limits,
    memory: usize,
    table_elements: usize,
    cpu: Duration,
    last_charged: Duration,
}

impl Allowance {
    pub fn new(limits: Limits) -> Self {
        Self { limits, memory: 0, table_elements: 0, cpu: Duration::ZERO, last_charged: thread_time() }
    }

    pub fn restart(&mut self) {
        (self.cpu, self.last_charged) = (Duration::ZERO, thread_time());
    }

    /// Counts this thread's CPU time since the last charge, up to `most`.
    pub fn charge(&mut self, most: Duration) -> Result<(), Stop> {
        let now = thread_time();
        self.cpu += now.saturating_sub(std::mem::replace(&mut self.last_charged, now)).min(most);
        if self.cpu > self.limits.cpu {
            let seconds = self.limits.cpu.as_secs_f64();
            return Err(Stop::Trapped(format!("the module computed for longer than its limit of {seconds} s")));
        }
        Ok(())
    }
}

impl ResourceLimiter for Allowance {
    fn memory_growing(&mut self, current: usize, desired: usize, _maximum: Option<usize>) -> wasmtime::Result<bool> {
        self.memory = self.memory.saturating_add(desired - current);
        if self.memory > self.limits.memory {
            let message =
                format!("the module asked for more memory than its limit of {} MiB", self.limits.memory >> 20);
            return Err(Stop::Trapped(message).into());
        }
        Ok(true)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _maximum: Option<usize>) -> wasmtime::Result<bool> {
        self.table_elements = self.table_elements.saturating_add(desired - current);
        Ok(self.table_elements <= TABLE_ELEMENTS)
    }

    fn instances(&self) -> usize {
        256
    }

    fn memories(&self) -> usize {
        16
    }
}
