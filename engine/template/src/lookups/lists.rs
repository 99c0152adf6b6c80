//! Lookups that only reshape their terms.

use playbox_value::{Error, List, Result, Value, bail};

use crate::filters::random::Random;
use crate::filters::{dict_to_items, product, values_or_items, zip_longest};
use crate::jinja::support::{against_rule, defined_entries, dictionary, flag};
use crate::jinja::{Library, Takes, is_space};

pub fn register(library: &mut Library) {
    let mut add = |name, reshape: fn(&[Value]) -> Result<Vec<Value>>| {
        library.lookup(name, move |_, args| reshape(&args.positional)).takes(Takes::Containers);
    };
    add("list", |terms| Ok(terms.to_vec()));
    add("items", flatten_once);
    add("indexed_items", |terms| {
        Ok(flatten_once(terms)?
            .into_iter()
            .enumerate()
            .map(|(index, item)| Value::tuple([index.into(), item]))
            .collect())
    });
    add("community.general.flattened", |terms| flattened(terms).iter().map(|item| item.defined().cloned()).collect());
    add("together", |terms| {
        zip_longest(&lists(terms)?, &Value::None).iter().map(|row| flatten_once(row).map(Value::from)).collect()
    });
    add("nested", nested);
    add("community.general.cartesian", cartesian);
    add("subelements", subelements);
    add("dict", |terms| {
        let unfit = |term| against_rule("this lookup plugin expects a dictionary", term);
        let maps = terms
            .iter()
            .map(|term| if term.is_mapping() { defined_entries(term) } else { Err(unfit(term)) })
            .collect::<Result<Vec<_>>>()?;
        let (key, value) = ("key".into(), "value".into());
        Ok(maps.iter().flat_map(|map| dict_to_items(map, &key, &value)).collect())
    });
    add("random_choice", |terms| {
        if terms.is_empty() { Ok(Vec::new()) } else { Ok(vec![Random::System.choice(terms)?.clone()]) }
    });
}

fn flatten_once(terms: &[Value]) -> Result<Vec<Value>> {
    let mut flat = Vec::new();
    crate::filters::sequences::flatten(terms, 1, false, &mut flat).map(|()| flat)
}

/// Ansible stops reading a list at the string `None` or `null`, and leaves a tuple whole.
fn flattened(terms: &[Value]) -> Vec<Value> {
    let terms = terms.iter().take_while(|term| !matches!(term.as_str(), Some("None" | "null")));
    terms.flat_map(|term| if let Value::List(inner) = term { flattened(inner) } else { vec![stripped(term)] }).collect()
}

fn stripped(term: &Value) -> Value {
    match term.as_str().filter(|text| text.starts_with(is_space) || text.ends_with(is_space)) {
        Some(text) => text.trim_matches(is_space).into(),
        None => term.clone(),
    }
}

fn lists(terms: &[Value]) -> Result<Vec<List>> {
    if terms.is_empty() {
        bail!("needs at least one list");
    }
    terms.iter().map(Value::iterate).collect()
}

/// Ansible flattens a row each time that it adds an item to it, and once more at the end.
fn nested(terms: &[Value]) -> Result<Vec<Value>> {
    let flatten_row = |row: List| {
        let row = row[1..]
            .iter()
            .try_fold(row[0].clone(), |row, item| flatten_once(&[row, item.clone()]).map(Value::from))?;
        flatten_once(&row.iterate()?).map(Value::from)
    };
    product(&lists(terms)?)?.into_iter().map(flatten_row).collect()
}

/// Unlike in `nested`, a string or a number is a list of itself.
fn cartesian(terms: &[Value]) -> Result<Vec<Value>> {
    let listed = |term: &Value| {
        let has_items = term.as_list().is_some() || term.is_mapping() || matches!(term, Value::Bytes(_));
        if has_items { term.clone() } else { vec![stripped(term)].into() }
    };
    let rows = product(&lists(&terms.iter().map(listed).collect::<Vec<_>>())?)?;
    rows.iter().map(|row| flatten_once(row).map(Value::from)).collect()
}

fn subelements(terms: &[Value]) -> Result<Vec<Value>> {
    let (items, path, skip_missing) = match terms {
        [items, path] => (items, path, false),
        [items, path, flags] => {
            let flags = flags.to_map().ok_or_else(|| against_rule("the optional third item must be a dict", flags))?;
            (items, path, flags.get("skip_missing").and_then(Value::to_boolean) == Some(true))
        }
        _ => bail!("it expects a list of two or three items: a list, a key and optionally a dict of flags"),
    };
    let unfit = |term| against_rule("the terms must be first a dict or a list, second a string", term);
    let is_skipped = |result: &Value| flag(result.get("skipped").as_ref(), false);
    let path: Vec<_> = path.as_str().ok_or_else(|| unfit(path))?.split('.').collect();
    let mut pairs = Vec::new();
    let all = values_or_items(items).map_err(|_| unfit(items))?;
    for item in all.iter().filter(|item| !is_skipped(items) && !is_skipped(item)) {
        match take(&dictionary(item)?.into(), &path) {
            Ok((rest, elements)) => {
                let listed =
                    elements.as_list().ok_or_else(|| against_rule("the key should point to a list", &elements))?;
                pairs.extend(listed.iter().map(|element| Value::tuple([rest.clone(), element.clone()])))
            }
            Err(_) if skip_missing => {}
            Err(error) => return Err(error),
        }
    }
    Ok(pairs)
}

/// A dictionary without the value at a path, and that value. Unlike the filter, the lookup removes it.
fn take(value: &Value, path: &[&str]) -> Result<(Value, Value)> {
    let Some((mut map, (key, further))) = value.to_map().zip(path.split_first()) else {
        return Err(against_rule(&format!("the way to '{}' should point to a dictionary", path.join(".")), value));
    };
    let missing = || Error::new(format!("could not find '{key}' key in iterated item"));
    let taken = if further.is_empty() {
        map.remove(key).ok_or_else(missing)?
    } else {
        let (rest, taken) = take(map.get(key).ok_or_else(missing)?, further)?;
        map.insert(*key, rest);
        taken
    };
    Ok((map.into(), taken))
}
