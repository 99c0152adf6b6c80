//! The functions and names that every template has.

use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;

use num_bigint::BigInt;
use playbox_value::{Args, DateTime, Error, Result, Value, bail, has_jinja};

use super::super::budget;
use super::super::methods::{self, given, integer, string};
use super::super::operators::Operator;
use super::super::support::{defined_entries, defined_items};
use super::Interpreter;
use super::objects::{Blocks, Cycler, Function, Namespace, object};

const FUNCTIONS: [&str; 10] =
    ["lookup", "range", "query", "q", "dict", "namespace", "now", "undef", "cycler", "joiner"];

pub fn find(name: &str) -> Option<Value> {
    match name {
        "omit" => Some(Value::Omit),
        "self" => Some(object(Blocks)),
        _ => FUNCTIONS.into_iter().find(|function| *function == name).map(|name| object(Function::Global(name))),
    }
}

/// Whether the engine supplies this name, everywhere or inside some tag.
pub fn is_predefined(name: &str) -> bool {
    find(name).is_some() || matches!(name, "vars" | "loop" | "caller" | "varargs" | "kwargs" | "super")
}

pub fn is_lookup(name: &str) -> bool {
    matches!(name, "lookup" | "query" | "q")
}

impl Interpreter<'_> {
    pub(super) fn call_global(&mut self, name: &str, args: Args) -> Result<Value> {
        if is_lookup(name) {
            return self.lookup(args, name != "lookup");
        }
        args.values().try_for_each(|value| value.defined().map(drop))?;
        let result = match name {
            "range" => range(&args),
            "dict" => {
                read_entries(&args).and_then(|()| methods::dictionary(&args)).map(Value::Map).and_then(budget::bounded)
            }
            "namespace" => methods::dictionary(&args).map(|names| object(Namespace(Mutex::new(names).into()))),
            "now" => self.scope.engine().admit_volatile().and_then(|()| now(&args)),
            "undef" => {
                let hint = given(args.bind(["hint"])?[0]).map(Value::to_string);
                Ok(Value::undefined(hint.unwrap_or_else(|| "Mandatory variable has not been overridden".to_owned())))
            }
            "cycler" => Ok(object(Cycler { items: args.positional.into(), index: AtomicUsize::new(0) })),
            _ => {
                let separator = args.bind(["sep"])?[0].map_or(Ok(", "), string)?.into();
                Ok(object(Function::Joiner { separator, calls: AtomicUsize::new(0) }))
            }
        };
        result.map_err(|error| methods::blame(error, name))
    }

    fn lookup(&mut self, mut args: Args, always_list: bool) -> Result<Value> {
        if args.positional.is_empty() {
            bail!("the name of the lookup is missing");
        }
        let name = self.scope.resolve(&args.positional.remove(0));
        if self.template.parsed.embeds {
            args = args.try_map(embedded_as_templates)?;
        }
        let as_list = args.take("wantlist").is_some_and(|wanted| wanted.is_truthy()) || always_list;
        let found = self.scope.lookup(string(&name)?, args)?;
        budget::bounded(match found {
            _ if as_list => found.unwrap_or_default().into(),
            None => Value::None,
            Some(mut values) if values.len() == 1 => values.remove(0),
            Some(values) => match values.iter().map(Value::as_str).collect::<Option<Vec<_>>>() {
                Some(strings) if !strings.is_empty() => strings.join(",").into(),
                _ => values.into(),
            },
        })
    }
}

/// `lookup('env', '{{ name }}')` renders its argument. Only the template's own constants are
/// trusted strings that hold Jinja, so no data can be taken for one.
fn embedded_as_templates(value: &Value) -> Result<Value> {
    match value {
        Value::Str(text) if text.is_trusted() && has_jinja(text) => Ok(Value::Template(text.clone())),
        _ => value.try_map_items(embedded_as_templates),
    }
}

/// `dict()` reads the values of a dictionary and of pairs that are lists. It only passes on those of tuples.
fn read_entries(args: &Args) -> Result<()> {
    match args.positional.first() {
        Some(source @ Value::Map(_)) => defined_entries(source).map(drop),
        Some(Value::List(pairs)) => pairs
            .iter()
            .filter(|pair| matches!(pair, Value::List(_)))
            .try_for_each(|pair| defined_items(pair).map(drop)),
        _ => Ok(()),
    }
}

fn range(args: &Args) -> Result<Value> {
    let whole = |value: &Value| value.to_big().map_or_else(|| integer(value).map(BigInt::from), Ok);
    let (start, stop, step) = match args.bind(["start", "stop", "step"])? {
        [Some(stop), None, None] => (BigInt::ZERO, whole(stop)?, 1.into()),
        [Some(start), Some(stop), step] => (whole(start)?, whole(stop)?, step.map_or(Ok(1.into()), whole)?),
        _ => bail!("the end of the range is missing"),
    };
    if step == BigInt::ZERO {
        return Err(Error::new("the step must not be zero"));
    }
    let count = num_integer::Integer::div_ceil(&(stop - &start), &step).max(BigInt::ZERO);
    let count = usize::try_from(count).unwrap_or(usize::MAX);
    playbox_value::check_items(count)?;
    budget::spend(count / 8 * (1 + (start.bits() + step.bits()) as usize / 128))?;
    let step = Value::integer(step)?;
    let numbers = std::iter::successors(Some(Value::integer(start)?), |number| Operator::Add.apply(number, &step).ok());
    Ok(numbers.take(count).collect())
}

fn now(args: &Args) -> Result<Value> {
    budget::note_volatile();
    let [utc, format] = args.bind(["utc", "fmt"])?;
    let instant = jiff::Timestamp::now();
    let moment = if utc.is_some_and(Value::is_truthy) {
        DateTime::naive_in(&jiff::tz::TimeZone::UTC, instant)
    } else {
        DateTime::local(instant)
    };
    Ok(match format.filter(|format| format.is_truthy()) {
        Some(format) => moment.strftime(string(format)?).into(),
        None => moment.into(),
    })
}
