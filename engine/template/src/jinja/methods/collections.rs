//! The methods of lists, tuples and dictionaries.

use playbox_value::{Args, Entries, Error, Map, Result, Value, bail, sort_by};

use super::{clamped, integer};

/// Those of tuples come first.
pub const LIST: [&str; 11] =
    ["count", "index", "copy", "append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse"];
/// Those of lazy mappings come first.
pub const DICTIONARY: [&str; 11] =
    ["get", "items", "keys", "values", "copy", "fromkeys", "update", "pop", "popitem", "setdefault", "clear"];

/// Whether a method of this name changes a list or a dictionary in place.
pub fn mutates(name: &str) -> bool {
    LIST[3..].contains(&name) || DICTIONARY[6..].contains(&name)
}

pub fn call(value: &Value, name: &str, args: &Args) -> Result<Value> {
    let entries = || args.bind([]).map(|[]| value.to_map().unwrap_or_default());
    match name {
        "get" => {
            let [key, default] = args.bind(["key", "default"])?;
            let key = key.ok_or_else(|| Error::new("the key is missing"))?;
            Ok(value.get_item(key.hashable()?).or_else(|| default.cloned()).unwrap_or_default())
        }
        "keys" => args.bind([]).and_then(|[]| value.iterate()).map(Value::List),
        "values" => Ok(entries()?.values().collect()),
        "items" => Ok(entries()?.iter().map(|(key, item)| Value::tuple([key.as_key(), item.clone()])).collect()),
        "copy" => value.try_map_items(|item| Ok(item.clone())),
        "fromkeys" => {
            let [keys, item] = args.bind(["keys", "value"])?;
            let keys = keys.unwrap_or(&Value::None).iterate()?;
            keys.iter().map(|key| Ok((key.hashable()?, item))).collect::<Result<Map>>().map(Value::Map)
        }
        "count" => {
            let [wanted] = args.require(["value"])?;
            Ok(value.fully_defined()?.iterate()?.iter().filter(|item| *item == wanted).count().into())
        }
        "index" => {
            let ([wanted, start, stop], items) = (args.bind(["value", "start", "stop"])?, value.iterate()?);
            let start = start.map_or(Ok(0), |start| clamped(start, items.len()))?;
            let stop = stop.map_or(Ok(items.len()), |stop| clamped(stop, items.len()))?;
            Ok((start + position(&items[start..stop.max(start)], wanted.unwrap_or(&Value::None))?).into())
        }
        _ => bail!("it changes its value, so it can only be called directly in a template"),
    }
}

fn position(items: &[Value], wanted: &Value) -> Result<usize> {
    for (index, item) in items.iter().enumerate() {
        if item.defined()? == wanted {
            return Ok(index);
        }
    }
    bail!("the value is not in the list")
}

/// Python's `dict(...)`: from a mapping or pairs, then from keyword arguments.
pub fn dictionary(args: &Args) -> Result<Map> {
    let mut entries = match args.positional.as_slice() {
        [] => Entries::default(),
        [source] if let Some(map) = source.to_map() => map.into_entries(),
        [pairs] => {
            let entry = |pair: &Value| match &pair.iterate()?[..] {
                [key, value] => Ok((key.hashable()?.clone(), value.clone())),
                other => bail!("each item must be a key and a value, but one has length {}", other.len()),
            };
            pairs.iterate()?.iter().map(entry).collect::<Result<_>>()?
        }
        _ => bail!("takes at most one positional argument"),
    };
    entries.extend(args.keywords.iter().map(|(name, value)| (name.clone().into(), value.clone())));
    Ok(entries.into())
}

/// Calls a method for which [`mutates`] holds.
pub fn mutate(value: &mut Value, name: &str, args: &Args) -> Result<Value> {
    match value {
        Value::List(items) => mutate_list(items.make_mut(), name, args),
        Value::Map(map) => mutate_dictionary(map.make_mut(), name, args),
        _ => Err(super::missing(value, &name.into())),
    }
}

fn mutate_list(items: &mut Vec<Value>, name: &str, args: &Args) -> Result<Value> {
    match name {
        "append" => items.push(args.require(["object"])?[0].clone()),
        "extend" => items.extend(args.require(["iterable"])?[0].iterate()?),
        "insert" => {
            let [index, item] = args.require(["index", "object"])?;
            items.insert(clamped(index, items.len())?, item.clone());
        }
        "remove" => drop(items.remove(position(items, args.require(["value"])?[0])?)),
        "pop" => {
            let (index, length) = (args.bind(["index"])?[0].map_or(Ok(-1), integer)?, items.len() as i128);
            if !(-length..length).contains(&index) {
                bail!("index out of range");
            }
            return Ok(items.remove(index.rem_euclid(length) as usize));
        }
        "sort" => sort(items, args.bind(["reverse"])?[0].is_some_and(Value::is_truthy))?,
        "reverse" => items.reverse(),
        _ => items.clear(),
    }
    playbox_value::check_items(items.len()).map(|()| Value::None)
}

fn sort(items: &mut [Value], reverse: bool) -> Result<()> {
    sort_by(items, &|left, right| if reverse { right.compare(left) } else { left.compare(right) })
}

fn mutate_dictionary(entries: &mut Entries, name: &str, args: &Args) -> Result<Value> {
    let key_and_default = || match args.bind(["key", "default"])? {
        [Some(key), default] => Ok((key.hashable()?, default.cloned())),
        [None, _] => bail!("the key is missing"),
    };
    match name {
        "update" => entries.extend(dictionary(args)?),
        "pop" => {
            let (key, default) = key_and_default()?;
            return entries.shift_remove(key).or(default).ok_or_else(|| Error::new(format!("there is no key {key:?}")));
        }
        "popitem" => {
            let (key, value) = entries.pop().ok_or_else(|| Error::new("the dictionary is empty"))?;
            return Ok(Value::tuple([key.as_key(), value]));
        }
        "setdefault" => {
            let (key, default) = key_and_default()?;
            return Ok(entries.entry(key.clone()).or_insert(default.unwrap_or_default()).clone());
        }
        _ => entries.clear(),
    }
    playbox_value::check_items(entries.len()).map(|()| Value::None)
}
