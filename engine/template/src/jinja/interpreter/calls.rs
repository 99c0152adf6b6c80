//! Calls: of methods, functions and macros.

use std::sync::atomic::Ordering::Relaxed;

use playbox_value::{Args, Error, Map, Result, Text, Value, bail};

use super::super::budget;
use super::super::deferral::defer;
use super::super::methods::{self, Method};
use super::super::plugins::defer_undefined;
use super::super::syntax::ast::{self, Arguments, Expression, Kind};
use super::objects::{Closure, Function, Loop, Macro};
use super::{Interpreter, mutation, unique_number};

impl Interpreter<'_> {
    pub(super) fn arguments(&mut self, arguments: &Arguments) -> Result<Args> {
        let mut args = Args { positional: self.evaluate_all(&arguments.positional)?, keywords: Vec::new() };
        if let Some(more) = &arguments.more_positional {
            args.positional.extend(self.require(more)?.iterate()?);
        }
        for (name, value) in &arguments.keywords {
            args.keywords.push((name.clone(), self.evaluate(value)?));
        }
        match &arguments.more_keywords {
            Some(more) => args.with_keywords(&self.require(more)?),
            None => Ok(args),
        }
    }

    /// Evaluates a call. `caller` is the body of the `{% call %}` that makes it.
    pub(super) fn call(&mut self, call: &Expression, caller: Option<Value>) -> Result<Value> {
        let (target, method, arguments) = match &call.kind {
            Kind::Method(receiver, name, arguments) => (receiver, Some(name), arguments),
            Kind::Call(callee, arguments) => (callee, None, arguments),
            _ => return self.surface(call),
        };
        let target = self.surface(target)?;
        let mut args = self.arguments(arguments)?;
        if self.changes.expected {
            args = args.try_map(mutation::as_argument)?;
        }
        args.keywords.extend(caller.map(|caller| ("caller".into(), caller)));
        defer_undefined(match method {
            Some(name) => self.call_method(target, name, args),
            None => self.call_value(&target, args),
        })
    }

    fn call_method(&mut self, receiver: Value, name: &Text, args: Args) -> Result<Value> {
        if let Value::Object(object) = &receiver
            && let Some(result) = object.call_method(name, &args)
        {
            return result;
        }
        if methods::mutates(name) {
            receiver.defined()?;
        }
        if !methods::has_method(&receiver, name) {
            let callee = self.open(methods::member(&receiver, &name.clone().into(), true));
            return self.call_value(&callee, args);
        }
        if methods::reads_clock(name) {
            self.scope.engine().admit_volatile()?;
        }
        let defined = args.values().try_for_each(|value| value.defined().map(drop));
        let result = match name.as_str() {
            // The result of these is dropped as a rule, so a failure that was put off would never show.
            _ if methods::mutates(name) => defined.and_then(|()| self.changes.mutate(receiver, name, &args))?,
            _ if let Err(error) = defined => defer(Err(error))?,
            "get" | "keys" => defer(methods::call(&self.changes.current(receiver), name, &args))?,
            "items" | "values" => defer(methods::call(&self.open_items(receiver)?, name, &args))?,
            _ => defer(methods::call(&self.settle(receiver)?, name, &args))?,
        };
        Ok(self.open(result))
    }

    fn call_value(&mut self, callee: &Value, mut args: Args) -> Result<Value> {
        if let Value::Undefined(_) = callee {
            return Ok(callee.clone());
        }
        if let Some(function) = callee.as_object::<Function>() {
            return match function {
                Function::Global(name) => defer(self.call_global(name, args)),
                Function::OfDictionaries(name) if name == "fromkeys" => methods::call(&Map::new().into(), name, &args),
                Function::OfDictionaries(name) => match args.positional.first() {
                    Some(first) if first.is_mapping() => self.call_method(args.positional.remove(0), name, args),
                    _ => bail!("dict.{name}() takes a dictionary first"),
                },
                Function::Joiner { calls, .. } if calls.fetch_add(1, Relaxed) == 0 => Ok("".into()),
                Function::Joiner { separator, .. } => Ok(separator.clone().into()),
                Function::Block { name, level } => self.capture(|this| this.run_block(name, *level)),
            };
        }
        if let Some(Macro { definition, closure }) = callee.as_object() {
            return self.in_closure(closure, |this| {
                this.bind_parameters(definition, args).map_err(|error| methods::blame(error, &definition.name))?;
                this.run(&definition.body).map(drop)
            });
        }
        if let Some(Loop { recursion, depth, .. }) = callee.as_object() {
            let Some((definition, closure)) = recursion else { bail!("only a loop marked `recursive` can be called") };
            let items = args.require(["iterable"])?[0];
            return self.in_closure(closure, |this| this.run_loop(definition, items, depth + 1).map(drop));
        }
        match callee.as_object::<Method>() {
            Some(method) => budget::descend(|| self.call_method(Value::clone(&method.receiver), &method.name, args)),
            None => bail!("'{}' object is not callable", callee.type_name()),
        }
    }

    /// Refers to the names that are in sight here, for code that runs later.
    pub(super) fn closure(&mut self) -> Closure {
        let frame = self.frame.unwrap_or_default();
        let mark = &mut self.frames[frame].captured;
        if *mark == 0 {
            *mark = unique_number();
        }
        Closure { template: self.template.clone(), frame, mark: *mark }
    }

    fn in_closure(&mut self, closure: &Closure, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<Value> {
        if self.frames.get(closure.frame).is_none_or(|frame| frame.captured != closure.mark) {
            bail!("a macro cannot be called outside the template that defined or imported it");
        }
        self.in_template(&closure.template, |this| this.in_frame(Some(closure.frame), |this| this.capture(work)))
    }

    fn bind_parameters(&mut self, definition: &ast::Macro, mut args: Args) -> Result<()> {
        let mut positional = std::mem::take(&mut args.positional).into_iter();
        for (name, default) in &definition.parameters {
            let value = match (positional.next().or_else(|| args.take(name)), default) {
                (Some(value), _) => value,
                (None, Some(default)) => self.evaluate(default)?,
                (None, None) => Value::undefined(format!("parameter '{name}' was not provided")),
            };
            self.define(name, value);
        }
        if let Some(caller) = args.take("caller") {
            self.define(&"caller".into(), caller);
        }
        if definition.takes_varargs {
            self.define(&"varargs".into(), budget::bounded(Value::tuple(positional))?);
        } else if positional.next().is_some() {
            bail!("takes at most {} arguments", definition.parameters.len());
        }
        if definition.takes_kwargs {
            self.define(&"kwargs".into(), budget::bounded(args.keywords.into_iter().collect::<Map>().into())?);
        } else if let Some((name, _)) = args.keywords.first() {
            let known = definition.parameters.iter().map(|(name, _)| name);
            return Err(
                Error::new(format!("got an unexpected or repeated keyword argument '{name}'")).suggest(name, known)
            );
        }
        Ok(())
    }
}
