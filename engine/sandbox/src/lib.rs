//! The WebAssembly sandbox: the module catalogue, argument checking, and the gate that every effect passes.

mod arguments;
mod bindings;
mod cache;
mod catalogue;
mod credentials;
mod engine;
mod gate;
mod grant;
mod grantor;
mod guest;
mod invocation;
mod jinja;
mod lock;
mod log;
mod native;
mod outcome;
mod package;
mod pool;
mod program;
mod pure;
pub mod python;
mod python_terms;
mod relay;
mod run;
mod runtime;
mod sources;
mod task;
mod warden;
mod wasi;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

pub use arguments::{ArgumentError, Signature, check_parameters, check_rules};
pub use catalogue::{Builtin, Catalogue, Clash, Kind, Module};
pub use engine::precompile;
pub use grant::{Entry, Want, merge};
pub use grantor::{Grantor, Petition};
pub use guest::Limits;
pub use invocation::{Invocation, Observer, Project, SourceFinder, Way};
pub use jinja::Function;
pub use lock::{Digest, Grants, LOCK_FILE, Libraries, Lock, LockError, Locked, Pins, PythonGrant};
pub use outcome::{Denial, Failure, Outcome, Stop};
pub use package::{Package, PackageError};
pub use playbox_manifest as manifest;
pub use warden::{Subject, Warden};

use pool::{Pool, Slot};
use runtime::Runtime;
use task::Task;

/// Runs modules. Clones are the same sandbox.
#[derive(Clone)]
pub struct Sandbox(Arc<Shared>);

struct Shared {
    catalogue: Catalogue,
    cache: Option<PathBuf>,
    limits: Limits,
    warden: Option<Arc<dyn Warden>>,
    grantor: OnceLock<Box<dyn Grantor>>,
    /// Started on first use, so that a run with no module pays nothing for it.
    runtime: OnceLock<Result<Runtime, Stop>>,
    pool: OnceLock<Pool>,
    python: OnceLock<Result<python::Interpreter, Stop>>,
    checksums: sources::Checksums,
    issued: credentials::Issued,
}

impl Sandbox {
    /// `cache` is the folder that keeps compiled components between runs.
    pub fn new(catalogue: Catalogue, cache: Option<PathBuf>, limits: Limits, warden: Option<Arc<dyn Warden>>) -> Self {
        Self(Arc::new(Shared {
            catalogue,
            cache,
            limits,
            warden,
            grantor: OnceLock::new(),
            runtime: OnceLock::new(),
            pool: OnceLock::new(),
            python: OnceLock::new(),
            checksums: Default::default(),
            issued: Default::default(),
        }))
    }

    /// Has `grantor` decide what Python asks for beyond its grant. Only the first call counts.
    pub fn consult(&self, grantor: Box<dyn Grantor>) {
        let _ = self.0.grantor.set(grantor);
    }

    /// A module's grant, with what has been recorded for it during the run.
    pub fn grant_of(&self, module: &Module) -> manifest::Needs {
        let mut needs = module.granted().clone();
        let grantor = self.0.grantor.get().filter(|_| module.program().is_some());
        grantor.and_then(|grantor| grantor.recorded(module.name())).iter().for_each(|more| merge(&mut needs, more));
        needs
    }

    pub fn catalogue(&self) -> &Catalogue {
        &self.0.catalogue
    }

    /// Compiles or loads modules in the background, in order, so that they are ready when their tasks come.
    /// `width` is how many hosts are likely to work at once. Only the first call counts, or asks for the `modules`.
    pub fn prepare(&self, width: usize, modules: impl FnOnce() -> Vec<Module>) {
        if self.0.pool.set(Pool::new(width)).is_err() {
            return;
        }
        let modules = modules();
        if modules.is_empty() {
            return;
        }
        let sandbox = self.clone();
        // Whatever fails here fails again, and is reported, in the task that needs the module.
        let _ = std::thread::Builder::new().name("compile".into()).spawn(move || {
            for module in modules {
                let _ = match module.program() {
                    Some(_) => sandbox.start_python(),
                    None => sandbox
                        .runtime_for(&module)
                        .and_then(|(runtime, _)| runtime.prepare(&module.component).map(drop)),
                };
            }
        });
    }

    /// Compiles a module into the cache, unless it is there.
    pub fn compile_now(&self, module: &Module) -> Result<(), Stop> {
        self.runtime()?.prepare(&module.component).map(drop)
    }

    /// Compiles a package into the cache, and checks that it fits the interface. Nothing of it runs.
    pub fn compile(&self, package: &Package) -> Result<(), Stop> {
        self.runtime()?.check(package)
    }

    /// Runs one task in a fresh instance of its module.
    pub fn run(&self, module: &Module, invocation: Invocation) -> Result<Outcome, Stop> {
        let (task, arguments, sources) = Task::begin(self.clone(), invocation);
        task.run(module, arguments, Some(sources))
    }

    /// Runs Python under the module's grant, which `invocation.arguments` scope. Calls that the gate does not know go to `more`.
    pub fn run_python(
        &self,
        module: &Module,
        invocation: Invocation,
        request: &python::Message,
        more: Option<&mut dyn python::Answers>,
    ) -> Result<python::Reply, Stop> {
        let (task, arguments, _) = Task::begin(self.clone(), invocation);
        task.run_python(module, arguments, request, more)
    }

    /// Runs Python with no gate: `answers` gets every call.
    pub fn run_pure_python(
        &self,
        program: &python::Program,
        request: &python::Message,
        answers: &mut dyn python::Answers,
    ) -> Result<python::Reply, Stop> {
        self.python()?.run(program, request, answers)
    }

    /// Compiles the Python interpreter into the cache, unless it is there, and boots it.
    pub fn start_python(&self) -> Result<(), Stop> {
        self.python().map(drop)
    }

    fn python(&self) -> Result<&python::Interpreter, Stop> {
        let Shared { cache, warden, catalogue, limits, .. } = &*self.0;
        let start = || python::Interpreter::start(cache.clone(), warden.clone(), catalogue.precompiled, *limits);
        let failed = |error| Stop::Trapped(format!("Python did not start: {error:#}"));
        self.0.python.get_or_init(|| start().map_err(failed)).as_ref().map_err(Stop::clone)
    }

    fn start(&self, pool: Option<wasmtime::PoolingAllocationConfig>) -> wasmtime::Result<Runtime> {
        Runtime::new(self.0.cache.clone(), self.0.warden.clone(), self.0.catalogue.precompiled, pool)
    }

    /// Where to make one instance of `module`, with its slot if that is in the pool.
    fn runtime_for(&self, module: &Module) -> Result<(&Runtime, Option<Slot<'_>>), Stop> {
        let pool = self.0.pool.get().filter(|_| module.component.builtin);
        match pool.and_then(|pool| pool.take(|config| self.start(Some(config)).ok())) {
            Some(slot) => Ok((slot.runtime, Some(slot))),
            None => Ok((self.runtime()?, None)),
        }
    }

    fn runtime(&self) -> Result<&Runtime, Stop> {
        let failed = |error| Stop::Trapped(format!("the Wasm runtime did not start: {error:#}"));
        self.0.runtime.get_or_init(|| self.start(None).map_err(failed)).as_ref().map_err(Stop::clone)
    }
}
