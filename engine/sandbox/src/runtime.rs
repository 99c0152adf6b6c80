//! wasmtime: compiling a component once, and bounding what each instance may use.

use std::path::PathBuf;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use wasmtime::component::{HasSelf, Linker};
use wasmtime::{Config, Engine, ResourceLimiter, Store, UpdateDeadline};

use crate::Stop;
use crate::cache::Cache;
use crate::catalogue::{Component, Precompiled};
use crate::gate::{self, Gate};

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

pub(crate) type Prepared = gate::ModulePre<Gate>;

pub(crate) struct Runtime {
    engine: Engine,
    linker: Linker<Gate>,
    cache: Option<Cache>,
    precompiled: Precompiled,
}

fn config() -> Config {
    let mut config = Config::new();
    config.epoch_interruption(true).native_unwind_info(false);
    config
}

/// Compiles a component for Linux on any processor of this one's kind.
pub fn precompile(wasm: &[u8]) -> Result<Vec<u8>, String> {
    let compile = || {
        // Naming a target keeps this processor's optional instructions out.
        let engine = Engine::new(config().target(&format!("{}-unknown-linux-gnu", std::env::consts::ARCH))?)?;
        engine.precompile_component(wasm)
    };
    compile().map_err(|error| format!("{error:#}"))
}

impl Runtime {
    pub fn new(cache: Option<PathBuf>, precompiled: Precompiled) -> wasmtime::Result<Self> {
        let engine = Engine::new(&config())?;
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
        let cache = cache.and_then(|folder| Cache::open(folder, &engine));
        Ok(Self { engine, linker, cache, precompiled })
    }

    /// Compiles and links a component, unless that is done or under way on another thread.
    pub fn prepare<'a>(&self, component: &'a Component) -> Result<&'a Prepared, Stop> {
        let prepared = component.prepared.get_or_init(|| self.link(component).map_err(|error| format!("{error:#}")));
        prepared.as_ref().map_err(|error| Stop::Trapped(format!("the module cannot be loaded: {error}")))
    }

    fn link(&self, component: &Component) -> wasmtime::Result<Prepared> {
        let compile = || wasmtime::component::Component::new(&self.engine, &component.wasm);
        let compiled = match (self.load_precompiled(component), &self.cache) {
            (Some(compiled), _) => compiled,
            (None, Some(cache)) => cache.get_or_compile(&self.engine, &component.digest, compile)?,
            (None, None) => compile()?,
        };
        Prepared::new(self.linker.instantiate_pre(&compiled)?)
    }

    /// `None` also where wasmtime finds that the code doesn't suit this machine.
    #[expect(unsafe_code, reason = "wasmtime cannot check native code")]
    fn load_precompiled(&self, component: &Component) -> Option<wasmtime::component::Component> {
        let code = (self.precompiled)(&component.digest)?;
        // SAFETY: `precompile` made the code, and it is carried in this program's own file.
        unsafe { wasmtime::component::Component::deserialize(&self.engine, code) }.ok()
    }

    pub fn store(&self, gate: Gate, limits: Limits) -> Store<Gate> {
        let mut store = Store::new(&self.engine, gate);
        store.limiter(|gate| &mut gate.memory);
        store.set_hostcall_fuel(limits.memory);
        store.set_epoch_deadline(1);
        let (mut spent, mut last) = (Duration::ZERO, thread_time());
        store.epoch_deadline_callback(move |store| {
            store.data().check_cancelled()?;
            // More than a tick since the last check was a local machine's work, not the module's.
            let now = thread_time();
            spent += now.saturating_sub(std::mem::replace(&mut last, now)).min(TICK * 2);
            if spent > limits.cpu {
                let seconds = limits.cpu.as_secs_f64();
                return Err(
                    Stop::Trapped(format!("the module computed for longer than its limit of {seconds} s")).into()
                );
            }
            Ok(UpdateDeadline::Continue(1))
        });
        store
    }
}

fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// Counts all of an instance's memories together, since a component can have many.
pub(crate) struct Memory {
    limit: usize,
    used: usize,
    table_elements: usize,
}

impl Memory {
    pub fn new(limit: usize) -> Self {
        Self { limit, used: 0, table_elements: 0 }
    }
}

impl ResourceLimiter for Memory {
    fn memory_growing(&mut self, current: usize, desired: usize, _maximum: Option<usize>) -> wasmtime::Result<bool> {
        self.used = self.used.saturating_add(desired - current);
        if self.used > self.limit {
            let message = format!("the module asked for more memory than its limit of {} MiB", self.limit >> 20);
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
