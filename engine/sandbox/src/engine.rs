//! wasmtime's settings, and stores that hold their guests to the limits.

use std::time::Duration;

use wasmtime::{Config, Engine, Store, UpdateDeadline};

use crate::guest::Guest;

/// How often a running module is checked against its CPU limit and for cancellation.
const TICK: Duration = Duration::from_millis(50);

/// Finds the native code that [`crate::precompile`] made for the component with this digest.
pub type Precompiled = fn(&str) -> Option<&'static [u8]>;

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
