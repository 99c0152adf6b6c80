//! Calls filters, tests, lookups and methods, keeping from each what it cannot take.

use std::sync::atomic::Ordering;

use playbox_value::{Args, Error, ErrorKind, Result, Value, bail};

use super::library::{Plugin, Takes};
use super::{Scope, budget, methods, output};

impl<F: ?Sized> Plugin<F> {
    fn admit(&self, value: &Value) -> Result<Value> {
        match self.takes {
            Takes::Data => output::materialise(value),
            Takes::Containers => value.defined().cloned(),
            Takes::Anything => Ok(value.clone()),
        }
    }

    /// `default` and `defined` are for what is missing. They must not hide any other error.
    fn admit_input(&self, input: &Value) -> Result<Value> {
        self.admit(if input.is_undefined() || input.ciphertext().is_some() { input } else { input.defined()? })
    }

    fn note_call(&self, scope: &Scope) -> Result<()> {
        if self.volatile { scope.engine().admit_volatile() } else { Ok(()) }
    }
}

/// The lookups that only rearrange their terms or the variables, as most `with_*` loops do. A trial may call them.
fn is_pure_lookup(name: &str) -> bool {
    let pure = "dict flattened indexed_items items list nested sequence subelements together varnames vars";
    pure.split(' ').any(|pure| pure == name.strip_prefix("ansible.builtin.").unwrap_or(name))
}

/// Names the plug-in, unless the error is only passing through it.
fn blame(error: Error, kind: &str, name: &str) -> Error {
    if error.is_undefined() || error.span.is_some() {
        error
    } else {
        error.context(format_args!("The {kind} plugin '{name}' failed"))
    }
}

/// Something undefined makes a call's result undefined, so that a later `default` can replace it.
pub(super) fn defer_undefined(result: Result<Value>) -> Result<Value> {
    result.or_else(|error| if error.is_undefined() { Ok(Value::deferred(error)) } else { Err(error) })
}

impl Scope<'_> {
    /// Applies a filter by name, as `map` does. The result may be [`Value::Undefined`].
    pub fn call_filter(&self, name: &str, input: &Value, args: &Args) -> Result<Value> {
        let filter = self.engine().filter(name)?;
        if input.is_undefined() && filter.takes != Takes::Anything {
            return Ok(input.clone());
        }
        let call = || {
            let (input, args) = (filter.admit_input(input)?, args.try_map(|value| filter.admit(value))?);
            filter.note_call(self)?;
            budget::with_stack(|| (filter.function)(self, &input, &args)).map_err(|error| blame(error, "filter", name))
        };
        defer_undefined(call()).and_then(budget::bounded)
    }

    /// Applies a test by name, as `select` does.
    pub fn call_test(&self, name: &str, input: &Value, args: &Args) -> Result<bool> {
        let test = self.engine().test(name)?;
        let (input, args) = (test.admit_input(input)?, args.try_map(|value| test.admit(value))?);
        test.note_call(self)?;
        (test.function)(self, &input, &args).map_err(|error| blame(error, "test", name))
    }

    /// Calls one of Python's methods that leave their value as it is.
    pub fn call_method(&self, value: &Value, name: &str, args: &Args) -> Result<Value> {
        methods::call(value, name, args)
    }

    /// Runs a lookup as `query()` does. The terms may be unrendered, as those of `with_*` are.
    pub fn call_lookup(&self, name: &str, args: &Args) -> Result<Vec<Value>> {
        Ok(self.lookup(name, args.clone())?.unwrap_or_default())
    }

    /// Gives `None` for a failure that `errors=` excuses.
    pub(super) fn lookup(&self, name: &str, mut args: Args) -> Result<Option<Vec<Value>>> {
        let lookup = self.engine().lookup(name)?;
        let errors = args.take("errors").unwrap_or_else(|| "strict".into());
        if !matches!(errors.as_str(), Some("strict" | "warn" | "ignore")) {
            bail!("errors must be strict, warn or ignore, not {errors:?}");
        }
        args.take("allow_unsafe");
        let mut args = args.try_map(|value| match value {
            Value::Str(_) => lookup.admit(&self.resolve(&value.as_variable())),
            _ => lookup.admit(&self.resolve(value)),
        })?;
        // `default=omit` is handed back, to leave out the argument that the lookup is for.
        args.keywords.retain(|(name, value)| name.as_str() == "default" || !value.is_omit());
        let result = self.watched(|| {
            let call = || budget::descend(|| (lookup.function)(self, &args));
            if is_pure_lookup(name) {
                budget::note_volatile();
                return call();
            }
            lookup.note_call(self)?;
            let result = call();
            self.engine().has_looked_outside.store(true, Ordering::SeqCst);
            result
        });
        match result.map_err(|error| blame(error, "lookup", name)) {
            Ok(values) => Ok(Some(values)),
            Err(error) if errors == "strict" || matches!(error.kind, ErrorKind::Undefined | ErrorKind::Denied) => {
                Err(error)
            }
            Err(error) => {
                if errors == "warn" {
                    self.engine().warn(error);
                }
                Ok(None)
            }
        }
    }
}
