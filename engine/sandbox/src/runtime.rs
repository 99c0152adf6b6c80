//! Compiling and linking each component once.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use wasmtime::component::{Component as Compiled, HasSelf, Linker};
use wasmtime::{Engine, InstanceAllocationStrategy, PoolingAllocationConfig, Store};

use crate::cache::Cache;
use crate::catalogue::Component;
use crate::engine::{Precompiled, config, start, store};
use crate::gate::Gate;
use crate::guest::Guest;
use crate::{Package, Stop, bindings, native, pure, wasi};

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

fn unloadable(error: wasmtime::Error) -> Stop {
    Stop::Trapped(format!("the component cannot be loaded: {error:#}"))
}
