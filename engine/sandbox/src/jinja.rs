//! Jinja filters and tests from components. Each call gets a fresh instance, with no capabilities.

use std::sync::Arc;

use playbox_value::{Args, Error, Value};
use serde_json::Value as Json;
use wasmtime::component::{ComponentType, Lift};

use crate::catalogue::{Component, Kind};
use crate::guest::{Allowance, stop_of};
use crate::log::Log;
use crate::pure::Pure;
use crate::{Sandbox, Stop, outcome};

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
        let pure = Pure::new(Allowance::new(self.sandbox.0.limits), log.clone());
        let mut store = runtime.store(pure);
        store.set_hostcall_fuel(outcome::LARGEST_RESULT);
        let returned = prepared.instantiate(&mut store).and_then(|instance| {
            let function = instance.get_typed_func::<_, (Result<T, String>,)>(&mut store, self.kind.name())?;
            function.call(&mut store, (self.name.as_str(), positional, keywords))
        });
        returned.map(|(answer,)| answer).map_err(|error| stop_of(error, &log.lines()))
    }
}
