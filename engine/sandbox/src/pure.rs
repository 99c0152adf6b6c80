//! The guest behind a filter or a test, which has no capabilities.

use std::time::Duration;

use wasmtime::StoreContextMut;
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component as Compiled, InstancePre, Linker, ResourceType};
use wasmtime_wasi::{WasiCtxView, WasiView};

use crate::Stop;
use crate::guest::{Allowance, Guest};
use crate::log::Log;
use crate::wasi::{self, Wasi};

pub(crate) type Prepared = InstancePre<Pure>;

pub(crate) struct Pure {
    allowance: Allowance,
    log: Log,
    wasi: Option<Box<Wasi>>,
}

impl Pure {
    pub fn new(allowance: Allowance, log: Log) -> Self {
        Self { allowance, log, wasi: None }
    }
}

impl WasiView for Pure {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.wasi.get_or_insert_with(|| Wasi::new(&self.log)).view()
    }
}

impl Guest for Pure {
    fn allowance(&mut self) -> &mut Allowance {
        &mut self.allowance
    }

    fn check_cancelled(&self) -> Result<(), Stop> {
        Ok(())
    }

    fn sleep(&mut self, _: Duration) -> Result<(), Stop> {
        Err(refusal("sleep"))
    }
}

fn refusal(call: &str) -> Stop {
    Stop::Trapped(format!("denied: a filter or a test has no capabilities, and this one called `{call}`"))
}

/// Links a component so that every call to playbox ends it, except to log.
pub(crate) fn link(compiled: &Compiled, uses_wasi: bool) -> wasmtime::Result<Prepared> {
    let engine = compiled.engine();
    let mut linker = Linker::new(engine);
    if uses_wasi {
        wasi::add_to_linker(&mut linker)?;
    }
    for (interface, import) in compiled.component_type().imports(engine) {
        let (Some(short), ComponentItem::ComponentInstance(items)) =
            (interface.strip_prefix("playbox:module/"), import.ty)
        else {
            continue;
        };
        let mut instance = linker.instance(interface)?;
        for (name, item) in items.exports(engine) {
            let call = format!("{}.{name}", short.split('@').next().unwrap_or(short));
            match item.ty {
                _ if call == "log.write" => instance
                    .func_wrap(name, |store: StoreContextMut<Pure>, (line,): (String,)| {
                        Ok(store.data().log.write_line(&line)?)
                    })?,
                ComponentItem::ComponentFunc(_) => {
                    instance.func_new(name, move |_, _, _, _| Err(refusal(&call).into()))?
                }
                ComponentItem::Resource(_) => instance.resource(name, ResourceType::host::<()>(), |_, _| Ok(()))?,
                _ => {}
            }
        }
    }
    linker.instantiate_pre(compiled)
}
