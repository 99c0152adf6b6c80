//! Filters that take dictionaries apart and put them together.

use foldhash::HashSet;
use playbox_value::{Args, Error, List, Map, Result, Value, bail, sort_by_keys};

use super::sequences::{comparison_key, flatten};
use crate::jinja::support::{
    against_rule, defined_entries, flag, given, list, not_one_of, required, simple, string_or,
};
use crate::jinja::{Library, Scope, Takes};

pub fn register(library: &mut Library) {
    simple(library, "items", |input| Ok(defined_entries(input)?.into_iter().map(pair).collect::<Value>()))
        .takes(Takes::Containers);
    library.filter("dictsort", sorted_items).takes(Takes::Containers);
    library
        .filter("dict2items", |_, input, args| {
            let [key_name, value_name] = item_names(args)?;
            let entries = defined_entries(mapping(input, "dict2items requires a dictionary")?)?;
            Ok(dict_to_items(&entries, &key_name, &value_name).collect())
        })
        .takes(Takes::Containers);
    library.filter("items2dict", items_to_dict).takes(Takes::Containers);
    library.filter("combine", combine).takes(Takes::Containers);
    library.filter("extract", extract).takes(Takes::Containers);
    library.filter("rekey_on_member", rekey).takes(Takes::Containers);
    library.filter("subelements", subelements).takes(Takes::Containers);
}

fn mapping<'a>(value: &'a Value, rule: &str) -> Result<&'a Value> {
    if value.is_mapping() { Ok(value) } else { Err(against_rule(rule, value)) }
}

fn pair((key, value): (Value, Value)) -> Value {
    Value::tuple([key.as_key(), value])
}

fn sorted_items(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [case_sensitive, by, reverse] = args.bind(["case_sensitive", "by", "reverse"])?;
    let by = string_or(by, "key")?;
    if !matches!(by, "key" | "value") {
        return Err(not_one_of("by", by, &["key", "value"]));
    }
    let keyed = |(key, value): (Value, Value)| {
        Ok((comparison_key(if by == "key" { key.clone() } else { value.clone() }, case_sensitive)?, pair((key, value))))
    };
    let entries = defined_entries(input)?.into_iter().map(keyed).collect::<Result<_>>()?;
    Ok(sort_by_keys(entries, flag(reverse, false))?.into_iter().map(|(_, pair)| pair).collect())
}

fn item_names(args: &Args) -> Result<[Value; 2]> {
    let [key, value] = args.bind(["key_name", "value_name"])?;
    key.into_iter().chain(value).try_for_each(|name| name.hashable().map(drop))?;
    Ok([key.cloned().unwrap_or_else(|| "key".into()), value.cloned().unwrap_or_else(|| "value".into())])
}

pub fn dict_to_items<'a>(map: &'a Map, key_name: &'a Value, value_name: &'a Value) -> impl Iterator<Item = Value> + 'a {
    map.iter().map(move |(key, value)| Map::from([(key_name, key.as_key()), (value_name, value.clone())]).into())
}

fn items_to_dict(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [key_name, value_name] = item_names(args)?;
    let not_items = |value| against_rule("items2dict requires a list of dictionaries", value);
    let entry = |item| match Value::defined(item)?.get_item(&key_name).zip(item.get_item(&value_name)) {
        Some((key, value)) => Ok((key.hashable()?.clone(), value.defined()?.clone())),
        None if item.is_mapping() => {
            bail!("items2dict requires each dictionary in the list to contain the keys '{key_name}' and '{value_name}'")
        }
        None => Err(not_items(item)),
    };
    input.as_list().ok_or_else(|| not_items(input))?.iter().map(entry).collect::<Result<Map>>().map(Value::Map)
}

const LIST_MERGES: [&str; 6] = ["replace", "keep", "append", "prepend", "append_rp", "prepend_rp"];

fn combine(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let options = Args { positional: Vec::new(), keywords: args.keywords.clone() };
    let [recursive, lists] = options
        .bind(["recursive", "list_merge"])
        .map_err(|error| error.context("'recursive' and 'list_merge' are the only valid keyword arguments"))?;
    let (recursive, lists) = (flag(recursive, false), string_or(lists, "replace")?);
    if !LIST_MERGES.contains(&lists) {
        return Err(not_one_of("list_merge", lists, &LIST_MERGES));
    }
    let mut layers = Vec::new();
    flatten(std::slice::from_ref(input), 1, true, &mut layers)?;
    flatten(&args.positional, 1, true, &mut layers)?;
    let Some(last) = layers.pop() else { return Ok(Map::new().into()) };
    if last.is_mapping() {
        defined_entries(&last)?;
    }
    // From the right, as Ansible does: the order of keys and of merged lists depends on it.
    layers
        .iter()
        .try_rfold(last, |over, base| Ok(merge(layer_entries(base)?, &layer_entries(&over)?, recursive, lists)?.into()))
}

fn layer_entries(layer: &Value) -> Result<Map> {
    if !layer.defined()?.is_mapping() {
        bail!("failed to combine variables, expected dicts but got a '{}'", layer.type_name());
    }
    defined_entries(layer)
}

fn merge(mut base: Map, over: &Map, recursive: bool, lists: &str) -> Result<Map> {
    // So a list is not appended to itself when the two dictionaries are equal.
    if base.is_empty() || base == *over {
        return Ok(over.clone());
    }
    for (key, new) in over {
        let merged = match (base.get_value(key), new) {
            (Some(old), _) if recursive && old.is_mapping() && new.is_mapping() => {
                merge(defined_entries(old)?, &defined_entries(new)?, recursive, lists)?.into()
            }
            (Some(Value::List(old)), Value::List(new)) => merge_lists(old, new, lists)?,
            _ => new.clone(),
        };
        base.insert(key, merged);
    }
    Ok(base)
}

fn merge_lists(old: &List, new: &List, how: &str) -> Result<Value> {
    if how.ends_with("_rp") {
        old.iter().chain(new).try_for_each(|item| item.defined().map(drop))?;
    }
    let dropped: HashSet<_> = new.iter().filter(|_| how.ends_with("_rp")).collect();
    let kept = old.iter().filter(|item| !dropped.contains(item));
    Ok(match how {
        "replace" => new.clone().into(),
        "keep" => old.clone().into(),
        "append" | "append_rp" => kept.chain(new).collect(),
        _ => new.iter().chain(kept).collect(),
    })
}

fn extract(scope: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [container, more] = args.bind(["container", "morekeys"])?;
    let more = match given(more) {
        Some(Value::List(keys)) => &keys[..],
        other => other.map(std::slice::from_ref).unwrap_or_default(),
    };
    let first = scope.item(required(container, "container")?, input);
    let found = more.iter().fold(first, |value, key| scope.item(&value, key));
    scope.note_if_password(more.last().unwrap_or(input).as_str().unwrap_or_default(), &found);
    Ok(found)
}

fn rekey(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [key, duplicates] = args.bind(["key", "duplicates"])?;
    let (key, duplicates) = (required(key, "key")?, string_or(duplicates, "error")?);
    if !matches!(duplicates, "error" | "overwrite") {
        bail!("duplicates parameter to rekey_on_member has unknown value '{duplicates}': use error or overwrite");
    }
    let mut rekeyed = Map::new();
    for item in values_or_items(input).map_err(|_| Error::new("Type is not a valid list, set, or dict"))? {
        if !item.defined()?.is_mapping() {
            bail!("List item is not a valid dict, but a value of type '{}'", item.type_name());
        }
        let Some(new_key) = item.get_item(key) else { bail!("the key {key:?} was not found in an item") };
        if rekeyed.insert(new_key.hashable()?, item).is_some() && duplicates == "error" {
            bail!("the key {new_key:?} is not unique, cannot convert to dict");
        }
    }
    Ok(rekeyed.into())
}

pub fn values_or_items(input: &Value) -> Result<Vec<Value>> {
    input.to_map().map_or_else(|| list(input).map(<[_]>::to_vec), |map| Ok(map.values().cloned().collect()))
}

fn subelements(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [path, skip_missing] = args.bind(["subelements", "skip_missing"])?;
    let path = match required(path, "subelements")? {
        Value::List(keys) => keys.clone(),
        Value::Str(path) => path.split('.').collect(),
        other => return Err(against_rule("subelements must be a list or a string", other)),
    };
    let items =
        values_or_items(input).map_err(|_| against_rule("obj must be a list of dicts or a nested dict", input))?;
    let mut pairs = Vec::new();
    'items: for item in items {
        let mut inner = item.clone();
        for key in &path {
            inner = match inner.defined()?.get_item(key) {
                Some(found) => found,
                None if !inner.is_mapping() => {
                    return Err(against_rule(&format!("the way to {key:?} should point to a dictionary"), &inner));
                }
                None if flag(skip_missing, false) => continue 'items,
                None => bail!("could not find {key:?} in an item"),
            };
        }
        let elements = inner.as_list().ok_or_else(|| against_rule("the key should point to a list", &inner))?;
        pairs.extend(elements.iter().map(|element| Value::tuple([item.clone(), element.clone()])));
    }
    Ok(pairs.into())
}
