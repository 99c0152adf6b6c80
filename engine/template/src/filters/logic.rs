//! Defaults, choices and truth.

use playbox_value::{Args, Error, Result, Value};

use crate::jinja::support::{flag, given, required, simple};
use crate::jinja::{Library, Scope, Takes};

pub fn register(library: &mut Library) {
    for name in ["default", "d"] {
        library.filter(name, default).takes(Takes::Anything);
    }
    library.filter("mandatory", mandatory).takes(Takes::Anything);
    library.filter("ternary", ternary).takes(Takes::Anything);
    simple(library, "type_debug", |input| {
        Ok(match if input.is_undefined() { input } else { input.defined()? }.type_name() {
            "tuple" if input.is_group() => "GroupTuple",
            "method" => "builtin_function_or_method",
            name => name,
        })
    })
    .takes(Takes::Anything);
    simple(library, "bool", |input| {
        let is_yes = |text: &str| ["yes", "on", "true", "1"].iter().any(|yes| text.eq_ignore_ascii_case(yes));
        Ok(input.as_str().map_or_else(|| input.as_f64() == Some(1.0), is_yes))
    })
    .takes(Takes::Containers);
}

fn default(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [fallback, when_false] = args.bind(["default_value", "boolean"])?;
    let replace = input.is_undefined() || flag(when_false, false) && !input.defined()?.is_truthy();
    Ok(if replace { fallback.cloned().unwrap_or_else(|| "".into()) } else { input.clone() })
}

fn mandatory(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [message] = args.bind(["msg"])?;
    match (input.defined(), given(message)) {
        (Err(error), Some(message)) if error.is_undefined() => Err(Error::new(message.defined()?.to_str())),
        (Err(error), None) if error.is_undefined() => {
            Err(Error::new(match error.message.strip_suffix(" is undefined") {
                Some(name) => format!("Mandatory variable {name} not defined."),
                None => format!("Mandatory variable not defined: {}", error.message),
            }))
        }
        _ => Ok(input.clone()),
    }
}

fn ternary(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [when_true, when_false, when_none] = args.bind(["true_val", "false_val", "none_val"])?;
    let (when_true, when_false) = (required(when_true, "true_val")?, required(when_false, "false_val")?);
    let chosen = match (input, given(when_none)) {
        (Value::Undefined(_), _) => input,
        (Value::None, Some(when_none)) => when_none,
        _ if input.is_truthy() => when_true,
        _ => when_false,
    };
    Ok(chosen.clone())
}
