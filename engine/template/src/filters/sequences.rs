//! Filters on lists: measuring, ordering, grouping and flattening.

use std::cmp::Ordering;

use foldhash::HashSet;
use playbox_value::{Args, Result, Value, bail, sort_by_keys};

use super::selection::Attribute;
use crate::jinja::support::{
    bounded_items, bounded_text, count_or, defined_items, flag, given, integer, required, simple, wrong_type,
};
use crate::jinja::{Library, Scope, Takes};

pub fn register(library: &mut Library) {
    for name in ["length", "count"] {
        simple(library, name, |input| input.length().ok_or_else(|| wrong_type("something with a length", input)))
            .takes(Takes::Containers);
    }
    simple(library, "list", defined_items).takes(Takes::Containers);
    simple(library, "first", |input| Ok(or_empty(input.iterate()?.first(), "first"))).takes(Takes::Containers);
    simple(library, "last", |input| Ok(or_empty(input.iterate()?.last(), "last"))).takes(Takes::Containers);
    simple(library, "reverse", |input| match input.as_str() {
        Some(text) => Ok(Value::from(text.chars().rev().collect::<String>())),
        None => Ok(defined_items(input)?.iter().rev().collect()),
    })
    .takes(Takes::Containers);
    library.filter("join", join).takes(Takes::Containers);
    library.filter("sort", sort).takes(Takes::Containers);
    library.filter("unique", unique).takes(Takes::Containers);
    library.filter("groupby", group_by).takes(Takes::Containers);
    library.filter("min", |scope, input, args| extreme(scope, input, args, Ordering::Less)).takes(Takes::Containers);
    library.filter("max", |scope, input, args| extreme(scope, input, args, Ordering::Greater)).takes(Takes::Containers);
    library.filter("sum", sum).takes(Takes::Containers);
    library.filter("batch", batch).takes(Takes::Containers);
    library.filter("slice", slice).takes(Takes::Containers);
    library
        .filter("flatten", |_, input, args| {
            let [levels, skip_nulls] = args.bind(["levels", "skip_nulls"])?;
            let levels = given(levels).map_or(Ok(i128::MAX), super::numbers::to_integer)?;
            let mut flat = Vec::new();
            flatten(&input.iterate()?, levels, flag(skip_nulls, true), &mut flat)?;
            Ok(flat.into())
        })
        .takes(Takes::Containers);
}

fn or_empty(item: Option<&Value>, which: &str) -> Value {
    item.cloned().unwrap_or_else(|| Value::undefined(format!("there is no {which} item: the sequence is empty")))
}

/// Jinja ignores the case of strings when it orders or groups them, unless told otherwise.
pub fn comparison_key(value: Value, case_sensitive: Option<&Value>) -> Result<Value> {
    Ok(match value.fully_defined()?.as_str() {
        Some(text) if !flag(case_sensitive, false) => text.to_lowercase().into(),
        _ => value,
    })
}

fn join(scope: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [separator, path] = args.bind(["d", "attribute"])?;
    let (separator, attribute) = (separator.map(Value::to_str).unwrap_or_default(), Attribute::new(path));
    let mut joined = String::new();
    for (index, item) in input.iterate()?.iter().enumerate() {
        if index > 0 {
            joined += &separator;
        }
        joined += &attribute.of(scope, item).fully_defined()?.to_str();
        bounded_text(joined.len())?;
    }
    Ok(joined.into())
}

fn sort(scope: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [reverse, case_sensitive, paths] = args.bind(["reverse", "case_sensitive", "attribute"])?;
    let attributes: Vec<_> = match paths.and_then(Value::as_str) {
        Some(paths) => paths.split(',').map(|path| Attribute::new(Some(&path.into()))).collect(),
        None => vec![Attribute::new(paths)],
    };
    // A key is a list even for one attribute, so that equal dictionaries or `None`s are never ordered.
    let keyed = |item: Value| {
        let parts = attributes.iter().map(|attribute| comparison_key(attribute.of(scope, &item), case_sensitive));
        Ok((parts.collect::<Result<Value>>()?, item))
    };
    let entries = input.iterate()?.into_iter().map(keyed).collect::<Result<_>>()?;
    Ok(sort_by_keys(entries, flag(reverse, false))?.into_iter().map(|(_, item)| item).collect())
}

fn unique(scope: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [case_sensitive, path] = args.bind(["case_sensitive", "attribute"])?;
    let (attribute, items) = (Attribute::new(path), input.iterate()?);
    let mut keys = items.iter().map(|item| attribute.of(scope, item)).collect::<Vec<_>>();
    // With a list or a dictionary among the items, Ansible changes to a method that respects case.
    let exact =
        Value::Bool(path.is_none() && keys.iter().any(|key| key.hashable().is_err()) || flag(case_sensitive, false));
    keys = keys.into_iter().map(|key| comparison_key(key, Some(&exact))).collect::<Result<_>>()?;
    let mut seen = HashSet::default();
    Ok(items.iter().zip(&keys).filter(|(_, key)| seen.insert(*key)).map(|(item, _)| item).collect())
}

fn group_by(scope: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [path, default, case_sensitive] = args.bind(["attribute", "default", "case_sensitive"])?;
    let attribute = Attribute::new(Some(required(path, "attribute")?));
    let key = |item: &Value| attribute.or(scope, item, default);
    let keyed = |item: Value| Ok((comparison_key(key(&item), case_sensitive)?, item));
    let sorted = sort_by_keys(input.iterate()?.into_iter().map(keyed).collect::<Result<_>>()?, false)?;
    let groups = sorted.chunk_by(|left, right| left.0 == right.0);
    Ok(groups.map(|group| Value::group(key(&group[0].1), group.iter().map(|(_, item)| item).collect())).collect())
}

fn extreme(scope: &Scope, input: &Value, args: &Args, better: Ordering) -> Result<Value> {
    let [case_sensitive, path] = args.bind(["case_sensitive", "attribute"])?;
    let (attribute, items) = (Attribute::new(path), input.iterate()?);
    let mut best: Option<(Value, &Value)> = None;
    for item in &items {
        let key = comparison_key(attribute.of(scope, item), case_sensitive)?;
        if best.as_ref().map_or(Ok(better), |(best, _)| key.compare(best))? == better {
            best = Some((key, item));
        }
    }
    Ok(or_empty(best.map(|(_, item)| item), if better.is_lt() { "least" } else { "greatest" }))
}

fn sum(scope: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [path, start] = args.bind(["attribute", "start"])?;
    let attribute = Attribute::new(path);
    let mut total = start.cloned().unwrap_or(Value::Int(0));
    // Python carries the rounding error along when it sums floats.
    let mut lost = 0.0;
    for item in &input.iterate()? {
        let term = attribute.of(scope, item);
        match (&mut total, term.defined()?) {
            (Value::List(all), Value::List(more)) | (Value::Tuple(all), Value::Tuple(more)) => {
                bounded_items(all.len() + more.len())?;
                all.make_mut().extend_from_slice(more);
            }
            (Value::TimeDelta(all), Value::TimeDelta(more)) => {
                all.microseconds = all.microseconds.saturating_add(more.microseconds)
            }
            (
                all @ (Value::Bool(_) | Value::Int(_) | Value::Big(_)),
                Value::Bool(_) | Value::Int(_) | Value::Big(_),
            ) => *all = crate::jinja::operators::Operator::Add.apply(all, &term)?,
            (all, _) if let Some((left, right)) = all.as_f64().zip(term.as_f64()) => {
                let (large, small) = if left.abs() >= right.abs() { (left, right) } else { (right, left) };
                lost += large - (left + right) + small;
                *all = Value::Float(left + right);
            }
            (all, _) => bail!("cannot add '{}' to '{}'", term.type_name(), all.type_name()),
        }
    }
    Ok(match total {
        Value::Float(total) if f64::is_finite(lost) => Value::Float(total + lost),
        _ => total,
    })
}

fn part_size(argument: Option<&Value>, name: &str) -> Result<usize> {
    if integer(required(argument, name)?)? < 1 {
        bail!("{name} must be positive");
    }
    count_or(argument, 1)
}

fn batch(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [size, filler] = args.bind(["linecount", "fill_with"])?;
    let size = part_size(size, "linecount")?;
    let fill = |batch: &[Value]| {
        let mut batch = batch.to_vec();
        if let Some(filler) = given(filler) {
            batch.resize(bounded_items(size)?, filler.clone());
        }
        Ok(batch)
    };
    defined_items(input)?.chunks(size).map(fill).collect()
}

fn slice(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [count, filler] = args.bind(["slices", "fill_with"])?;
    let (count, items) = (bounded_items(part_size(count, "slices")?)?, defined_items(input)?);
    let (size, longer) = (items.len() / count, items.len() % count);
    let start = |index: usize| index * size + index.min(longer);
    let part = |index| items[start(index)..start(index + 1)].iter().chain(given(filler).filter(|_| index >= longer));
    Ok((0..count).map(|index| part(index).collect::<Value>()).collect())
}

/// Ansible counts the strings `None` and `null` as nulls too.
pub fn flatten(items: &[Value], levels: i128, skip_nulls: bool, flat: &mut Vec<Value>) -> Result<()> {
    for item in items {
        match item.defined()?.as_list() {
            Some(inner) if levels > 0 => flatten(inner, levels - 1, skip_nulls, flat)?,
            _ if skip_nulls && (item.is_none() || matches!(item.as_str(), Some("None" | "null"))) => {}
            _ => flat.push(item.clone()),
        }
    }
    bounded_items(flat.len()).map(drop)
}
