//! Jinja filters and tests from components. Each call gets a fresh instance, with no capabilities.

use std::sync::Arc;
use std::time::Duration;

use playbox_value::{Args, Error, Value};
use serde_json::Value as Json;
use wasmtime::StoreContextMut;
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component as Compiled, ComponentType, InstancePre, Lift, Linker, ResourceType};
use wasmtime_wasi::{WasiCtxView, WasiView};

use crate::catalogue::{Component, Kind};
use crate::log::Log;
use crate::runtime::{self, Allowance, Guest};
use crate::wasi::{self, Wasi};
use crate::{Sandbox, Stop, outcome};

pub(crate) type Prepared = InstancePre<Pure>;

pub(crate) struct Pure {
    allowance: Allowance,
    log: Log,
    wasi: Option<Box<Wasi>>,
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

/// A component's filter or test.
pub struct Function {
    sandbox: Sandbox,
    component: Arc<Component>,
    kind: Kind,
    name: String,
}

impl Function {
    pub fn find(sandbox: &Sandbox, kind: Kind, name: &str) -> Option<Self> {
        let component = sandbox.catalogue().provider(kind, name)?;
        Some(Self { sandbox: sandbox.clone(), component, kind, name: name.to_owned() })
    }

    /// Whether its result may differ from call to call, as WASI has a clock and chance.
    pub fn is_volatile(&self) -> bool {
        self.component.uses_wasi
    }

    pub fn filter(&self, input: &Value, args: &Args) -> Result<Value, Error> {
        let json = serde_json::from_str::<Json>(&self.call::<String>(input, args)?);
        Ok(Value::from(&json.map_err(|error| Error::new(format!("its result is not JSON: {error}")))?))
    }

    pub fn test(&self, input: &Value, args: &Args) -> Result<bool, Error> {
        self.call(input, args)
    }

    fn call<T: ComponentType + Lift + 'static>(&self, input: &Value, args: &Args) -> Result<T, Error> {
        let positional: Json = std::iter::once(input).chain(&args.positional).map(Value::to_json).collect();
        let keywords: Json = args.keywords.iter().map(|(name, value)| (name.to_string(), value.to_json())).collect();
        let answer = self.invoke(&positional.to_string(), &keywords.to_string());
        answer.unwrap_or_else(|stop| Err(stop.to_string())).map_err(Error::new)
    }

    fn invoke<T: ComponentType + Lift + 'static>(
        &self,
        positional: &str,
        keywords: &str,
    ) -> Result<Result<T, String>, Stop> {
        let (runtime, log) = (self.sandbox.runtime()?, Log::default());
        let prepared = runtime.prepare_jinja(&self.component)?;
        let pure = Pure { allowance: Allowance::new(self.sandbox.0.limits), log: log.clone(), wasi: None };
        let mut store = runtime.store(pure);
        store.set_hostcall_fuel(outcome::LARGEST_RESULT);
        let returned = prepared.instantiate(&mut store).and_then(|instance| {
            let function = instance.get_typed_func::<_, (Result<T, String>,)>(&mut store, self.kind.name())?;
            function.call(&mut store, (self.name.as_str(), positional, keywords))
        });
        returned.map(|(answer,)| answer).map_err(|error| runtime::stop_of(error, &log.lines()))
    }
}
