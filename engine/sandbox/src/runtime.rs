//! wasmtime: compiling a component once, and bounding what each instance may use.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use wasmtime::component::{Component as Compiled, HasSelf, Linker};
use wasmtime::{
    Config, Engine, InstanceAllocationStrategy, PoolingAllocationConfig, ResourceLimiter, Store, UpdateDeadline,
    WasmBacktrace,
};
use wasmtime_wasi::WasiView;

use crate::cache::Cache;
use crate::catalogue::{Component, Precompiled};
use crate::gate::{self, Gate};
use crate::{Package, Stop, jinja, wasi};

/// How often a running module is checked against its CPU limit and for cancellation.
const TICK: Duration = Duration::from_millis(50);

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
pub(crate) trait Guest: WasiView + 'static {
    fn allowance(&mut self) -> &mut Allowance;
    fn check_cancelled(&self) -> Result<(), Stop>;
    fn sleep(&mut self, duration: Duration) -> Result<(), Stop>;
}

pub(crate) type Prepared = gate::ModulePre<Gate>;

pub(crate) struct Runtime {
    engine: Engine,
    linker: Linker<Gate>,
    cache: Option<Cache>,
    precompiled: Precompiled,
    is_pooled: bool,
}

fn config() -> Config {
    let mut config = Config::new();
    config.epoch_interruption(true).native_unwind_info(false);
    config
}

/// Compiles a component for Linux on any processor of this one's kind.
pub fn precompile(wasm: &[u8]) -> wasmtime::Result<Vec<u8>> {
    // Naming a target keeps this processor's optional instructions out.
    Engine::new(config().target(&format!("{}-unknown-linux-gnu", std::env::consts::ARCH))?)?.precompile_component(wasm)
}

impl Runtime {
    pub fn new(
        cache: Option<PathBuf>,
        warden: Option<std::sync::Arc<dyn crate::Warden>>,
        precompiled: Precompiled,
        pool: Option<PoolingAllocationConfig>,
    ) -> wasmtime::Result<Self> {
        let is_pooled = pool.is_some();
        let engine =
            Engine::new(config().allocation_strategy(pool.map_or(InstanceAllocationStrategy::OnDemand, Into::into)))?;
        let mut linker = Linker::new(&engine);
        gate::Module::add_to_linker::<_, HasSelf<_>>(&mut linker, |gate| gate)?;
        let ticking = engine.weak();
        std::thread::Builder::new().name("epoch".into()).spawn(move || {
            while let Some(engine) = ticking.upgrade() {
                engine.increment_epoch();
                drop(engine);
                std::thread::sleep(TICK);
            }
        })?;
        let cache = cache.and_then(|folder| Cache::open(folder, &engine, warden));
        Ok(Self { engine, linker, cache, precompiled, is_pooled })
    }

    /// Compiles and links a component, unless that is done or under way on another thread.
    pub fn prepare<'a>(&self, component: &'a Component) -> Result<&'a Prepared, Stop> {
        let prepared = if self.is_pooled { &component.pooled } else { &component.prepared };
        once(prepared, || self.link(&self.compile(&component.digest, &component.wasm)?, component.uses_wasi))
    }

    pub fn prepare_jinja<'a>(&self, component: &'a Component) -> Result<&'a jinja::Prepared, Stop> {
        once(&component.jinja, || jinja::link(&self.compile(&component.digest, &component.wasm)?, component.uses_wasi))
    }

    pub fn check(&self, package: &Package) -> Result<(), Stop> {
        let link = || {
            let compiled = self.compile(&package.digest, &package.wasm)?;
            match package.manifest.modules.is_empty() {
                true => jinja::link(&compiled, package.uses_wasi()).map(drop),
                false => self.link(&compiled, package.uses_wasi()).map(drop),
            }
        };
        once(&OnceLock::new(), link).copied()
    }

    /// `None` also where wasmtime finds that the code doesn't suit this machine.
    #[expect(unsafe_code, reason = "wasmtime cannot check native code")]
    fn load_precompiled(&self, digest: &str) -> Option<Compiled> {
        let code = (self.precompiled)(digest)?;
        // SAFETY: `precompile` made the code, and it is carried in this program's own file.
        self.map_code(code).or_else(|| unsafe { Compiled::deserialize(&self.engine, code) }.ok())
    }

    /// The kernel fills a file in memory several times as fast as wasmtime fills fresh pages with its own copy.
    #[cfg(target_os = "linux")]
    #[expect(unsafe_code, reason = "wasmtime cannot check native code")]
    fn map_code(&self, code: &[u8]) -> Option<Compiled> {
        use std::io::Write;
        use std::os::fd::AsRawFd;
        let mut file = std::fs::File::from(rustix::fs::memfd_create("module", rustix::fs::MemfdFlags::CLOEXEC).ok()?);
        file.write_all(code).ok()?;
        // SAFETY: the code is as for `load_precompiled`, and nothing writes to the file again.
        unsafe { Compiled::deserialize_file(&self.engine, format!("/proc/self/fd/{}", file.as_raw_fd())) }.ok()
    }

    #[cfg(not(target_os = "linux"))]
    fn map_code(&self, _: &[u8]) -> Option<Compiled> {
        None
    }

    fn compile(&self, digest: &str, wasm: &[u8]) -> wasmtime::Result<Compiled> {
        let compile = || Compiled::new(&self.engine, wasm);
        match (self.load_precompiled(digest), &self.cache) {
            (Some(compiled), _) => Ok(compiled),
            (None, Some(cache)) => cache.get_or_compile(&self.engine, digest, compile),
            (None, None) => compile(),
        }
    }

    fn link(&self, compiled: &Compiled, uses_wasi: bool) -> wasmtime::Result<Prepared> {
        let mut linker = Cow::Borrowed(&self.linker);
        if uses_wasi {
            wasi::add_to_linker(linker.to_mut())?;
        }
        Prepared::new(linker.instantiate_pre(compiled)?)
    }

    pub fn store<T: Guest>(&self, mut guest: T) -> Store<T> {
        let memory = guest.allowance().limits.memory;
        let mut store = Store::new(&self.engine, guest);
        store.limiter(|guest| guest.allowance());
        store.set_hostcall_fuel(memory);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|mut store| {
            store.data().check_cancelled()?;
            // More than a tick since the last check was a local machine's work, not the module's.
            store.data_mut().allowance().charge(TICK * 2)?;
            Ok(UpdateDeadline::Continue(1))
        });
        store
    }
}

fn once<T>(cell: &OnceLock<Result<T, Stop>>, link: impl FnOnce() -> wasmtime::Result<T>) -> Result<&T, Stop> {
    let failed = |error| Stop::Trapped(format!("the component cannot be loaded: {error:#}"));
    cell.get_or_init(|| link().map_err(failed)).as_ref().map_err(Stop::clone)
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

fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// What an instance has used of its limits. All its memories count together, since a component can have many.
pub(crate) struct Allowance {
    limits: Limits,
    memory: usize,
    table_elements: usize,
    cpu: Duration,
    last_charged: Duration,
}

impl Allowance {
    pub fn new(limits: Limits) -> Self {
        Self { limits, memory: 0, table_elements: 0, cpu: Duration::ZERO, last_charged: thread_time() }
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
