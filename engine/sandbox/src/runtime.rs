//! wasmtime: compiling and linking each component once, and making stores for its instances.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use wasmtime::component::{Component as Compiled, HasSelf, Linker};
use wasmtime::{Config, Engine, InstanceAllocationStrategy, PoolingAllocationConfig, Store, UpdateDeadline};

use crate::cache::Cache;
use crate::catalogue::{Component, Precompiled};
use crate::gate::Gate;
use crate::guest::Guest;
use crate::{Package, Stop, bindings, native, pure, wasi};

/// How often a running module is checked against its CPU limit and for cancellation.
const TICK: Duration = Duration::from_millis(50);

pub(crate) type Prepared = bindings::ModulePre<Gate>;

/// By the digests of their components.
type Linked<T> = Mutex<HashMap<String, Arc<OnceLock<Result<T, Stop>>>>>;

pub(crate) struct Runtime {
    engine: Engine,
    linker: Linker<Gate>,
    cache: Option<Cache>,
    precompiled: Precompiled,
    modules: Linked<Prepared>,
    functions: Linked<pure::Prepared>,
}

pub(crate) fn config() -> Config {
    let mut config = Config::new();
    config.epoch_interruption(true).native_unwind_info(false);
    config
}

/// An engine whose guests are interrupted at each tick.
pub(crate) fn start(config: &Config) -> wasmtime::Result<Engine> {
    let engine = Engine::new(config)?;
    let ticking = engine.weak();
    std::thread::Builder::new().name("epoch".into()).spawn(move || {
        while let Some(engine) = ticking.upgrade() {
            engine.increment_epoch();
            drop(engine);
            std::thread::sleep(TICK);
        }
    })?;
    Ok(engine)
}

/// Compiles a component, or the Python interpreter, for Linux on any processor of this one's kind.
pub fn precompile(wasm: &[u8]) -> wasmtime::Result<Vec<u8>> {
    // Naming a target keeps this processor's optional instructions out.
    let engine = Engine::new(config().target(&format!("{}-unknown-linux-gnu", std::env::consts::ARCH))?)?;
    if wasmparser::Parser::is_component(wasm) {
        engine.precompile_component(wasm)
    } else {
        engine.precompile_module(wasm)
    }
}

impl Runtime {
    pub fn new(
        cache: Option<PathBuf>,
        warden: Option<Arc<dyn crate::Warden>>,
        precompiled: Precompiled,
        pool: Option<PoolingAllocationConfig>,
    ) -> wasmtime::Result<Self> {
        let engine =
            start(config().allocation_strategy(pool.map_or(InstanceAllocationStrategy::OnDemand, Into::into)))?;
        let mut linker = Linker::new(&engine);
        bindings::Module::add_to_linker::<_, HasSelf<_>>(&mut linker, |gate| gate)?;
        let cache = cache.and_then(|folder| Cache::open(folder, &engine, warden));
        Ok(Self { engine, linker, cache, precompiled, modules: Mutex::default(), functions: Mutex::default() })
    }

    /// Compiles and links a component, unless that is done or under way on another thread.
    pub fn prepare(&self, component: &Component) -> Result<Prepared, Stop> {
        self.once(&self.modules, component, |compiled| self.link(compiled, component.uses_wasi))
    }

    pub fn prepare_jinja(&self, component: &Component) -> Result<pure::Prepared, Stop> {
        self.once(&self.functions, component, |compiled| pure::link(compiled, component.uses_wasi))
    }

    fn once<T: Clone>(
        &self,
        linked: &Linked<T>,
        component: &Component,
        link: impl FnOnce(&Compiled) -> wasmtime::Result<T>,
    ) -> Result<T, Stop> {
        let mut cells = linked.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = cells.entry(component.digest.clone()).or_default().clone();
        drop(cells);
        let compiled = || self.compile(&component.digest, &component.wasm);
        cell.get_or_init(|| compiled().and_then(|compiled| link(&compiled)).map_err(unloadable)).clone()
    }

    pub fn check(&self, package: &Package) -> Result<(), Stop> {
        let compiled = self.compile(&package.digest, &package.wasm).map_err(unloadable)?;
        match package.manifest.modules.is_empty() {
            true => pure::link(&compiled, package.uses_wasi()).map(drop),
            false => self.link(&compiled, package.uses_wasi()).map(drop),
        }
        .map_err(unloadable)
    }

    fn compile(&self, digest: &str, wasm: &[u8]) -> wasmtime::Result<Compiled> {
        native::load(&self.engine, self.precompiled, self.cache.as_ref(), digest, wasm)
    }

    fn link(&self, compiled: &Compiled, uses_wasi: bool) -> wasmtime::Result<Prepared> {
        let mut linker = Cow::Borrowed(&self.linker);
        if uses_wasi {
            wasi::add_to_linker(linker.to_mut())?;
        }
        Prepared::new(linker.instantiate_pre(compiled)?)
    }

    pub fn store<T: Guest>(&self, guest: T) -> Store<T> {
        store(&self.engine, guest)
    }
}

pub(crate) fn store<T: Guest>(engine: &Engine, mut guest: T) -> Store<T> {
    let memory = guest.allowance().limits.memory;
    let mut store = Store::new(engine, guest);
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

fn unloadable(error: wasmtime::Error) -> Stop {
    Stop::Trapped(format!("the component cannot be loaded: {error:#}"))
}
