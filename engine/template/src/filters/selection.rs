//! `map`, `select` and their kin, and the dotted paths by which they reach into items.

use playbox_value::{Args, List, Result, Value, bail};

use crate::jinja::support::{given, string};
use crate::jinja::{Library, Scope, Takes};

pub fn register(library: &mut Library) {
    library.filter("map", map).takes(Takes::Anything);
    for (name, by_attribute, keep) in
        [("select", false, true), ("reject", false, false), ("selectattr", true, true), ("rejectattr", true, false)]
    {
        library
            .filter(name, move |scope, input, args| select(scope, input, args, by_attribute, keep))
            .takes(Takes::Containers);
    }
    library
        .filter("attr", |scope, input, args| {
            let [name] = args.require(["name"])?;
            if let Some(method) = scope.method(input, string(name)?) {
                return Ok(method);
            }
            let is_item = input.is_mapping() && input.contains(name)?;
            Ok(if is_item {
                Value::undefined(format!("{name:?} is a key, not an attribute"))
            } else {
                scope.item(input, name)
            })
        })
        .takes(Takes::Containers);
}

/// A path such as `users.0.name`. Without one, it leads to the item itself.
pub struct Attribute(Vec<Value>);

impl Attribute {
    pub fn new(path: Option<&Value>) -> Attribute {
        let step = |part: &str| match part.parse() {
            Ok(index) if part.bytes().all(|byte| byte.is_ascii_digit()) => Value::Int(index),
            _ => part.into(),
        };
        Attribute(match given(path) {
            Some(Value::Str(path)) => path.split('.').map(step).collect(),
            other => other.into_iter().cloned().collect(),
        })
    }

    pub fn of(&self, scope: &Scope, item: &Value) -> Value {
        self.or(scope, item, None)
    }

    pub fn or(&self, scope: &Scope, item: &Value, default: Option<&Value>) -> Value {
        // The filters that reach into items may be given them unrendered.
        let open = |value: Value| match value {
            Value::Template(_) | Value::Vault(_) => scope.resolve_once(&value),
            _ => value,
        };
        self.0.iter().fold(open(item.clone()), |value, step| match (open(scope.item(&value, step)), given(default)) {
            (found, Some(default)) if found.is_undefined() => default.clone(),
            (found, _) => found,
        })
    }
}

/// These filters read anything false, `None` above all, as an empty list.
fn items(input: &Value) -> Result<List> {
    if input.defined()?.is_truthy() { input.iterate() } else { Ok(List::new()) }
}

fn after_first(args: &Args) -> Option<(&Value, Args)> {
    let (first, rest) = args.positional.split_first()?;
    Some((first, Args { positional: rest.to_vec(), keywords: args.keywords.clone() }))
}

fn map(scope: &Scope, input: &Value, args: &Args) -> Result<Value> {
    if let Value::Undefined(_) = input {
        return Ok(input.clone());
    }
    let items = items(input)?;
    if let Some((name, args)) = after_first(args) {
        return items.iter().map(|item| scope.call_filter_deferring(string(name)?, item, &args)).collect();
    }
    let [Some(path), default] = args.bind(["attribute", "default"])? else {
        bail!("needs a filter's name or attribute=")
    };
    let attribute = Attribute::new(Some(path.defined()?));
    Ok(items.iter().map(|item| attribute.or(scope, item, default)).collect())
}

fn select(scope: &Scope, input: &Value, args: &Args, by_attribute: bool, keep: bool) -> Result<Value> {
    let (attribute, args) = match after_first(args) {
        _ if !by_attribute => (Attribute::new(None), args.clone()),
        Some((path, rest)) => (Attribute::new(Some(path)), rest),
        None => bail!("needs an attribute's name"),
    };
    let test = after_first(&args);
    let mut selected = Vec::new();
    for item in &items(input)? {
        let subject = scope.resolve_once(&attribute.of(scope, item));
        let passes = match &test {
            Some((name, args)) => scope.call_test(string(name)?, &subject, args)?,
            None => subject.defined()?.is_truthy(),
        };
        if passes == keep {
            selected.push(item.clone());
        }
    }
    Ok(selected.into())
}
