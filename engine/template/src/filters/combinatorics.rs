//! Tuples drawn from lists, in the order of Python's `itertools`.

use playbox_value::{Args, List, Result, Value, bail};

use crate::jinja::support::{bounded_items, count_or, defined_items, flag, given, integer, required};
use crate::jinja::{Library, Takes};

pub fn register(library: &mut Library) {
    library
        .filter("zip", |_, input, args| {
            let (lists, strict) = lists_and_keyword(input, args, "strict")?;
            let shortest = lists.iter().map(|list| list.len()).min().unwrap_or(0);
            if flag(strict.as_ref(), false) && lists.iter().any(|list| list.len() != shortest) {
                bail!("the lists differ in length");
            }
            Ok(tuples(rows(&lists, shortest, &Value::None)))
        })
        .takes(Takes::Containers);
    library
        .filter("zip_longest", |_, input, args| {
            let (lists, filler) = lists_and_keyword(input, args, "fillvalue")?;
            Ok(tuples(zip_longest(&lists, &filler.unwrap_or_default())))
        })
        .takes(Takes::Containers);
    library
        .filter("product", |_, input, args| {
            let (lists, repeat) = lists_and_keyword(input, args, "repeat")?;
            let count = bounded_items(lists.len().saturating_mul(count_or(repeat.as_ref(), 1)?))?;
            Ok(tuples(product(&lists.iter().cycle().take(count).cloned().collect::<Vec<_>>())?))
        })
        .takes(Takes::Containers);
    library.filter("permutations", |_, input, args| choose(&input.iterate()?, given(args.bind(["r"])?[0]), true));
    library.filter("combinations", |_, input, args| {
        choose(&input.iterate()?, Some(required(args.bind(["r"])?[0], "r")?), false)
    });
}

fn lists_and_keyword(input: &Value, args: &Args, keyword: &str) -> Result<(Vec<List>, Option<Value>)> {
    let lists = [input].into_iter().chain(&args.positional).map(defined_items).collect::<Result<_>>()?;
    Ok((lists, Args { positional: Vec::new(), keywords: args.keywords.clone() }.bind([keyword])?[0].cloned()))
}

fn tuples(rows: Vec<List>) -> Value {
    rows.into_iter().map(Value::Tuple).collect()
}

fn rows(lists: &[List], count: usize, filler: &Value) -> Vec<List> {
    (0..count).map(|index| lists.iter().map(|list| list.get(index).unwrap_or(filler)).collect()).collect()
}

pub fn zip_longest(lists: &[List], filler: &Value) -> Vec<List> {
    rows(lists, lists.iter().map(|list| list.len()).max().unwrap_or(0), filler)
}

pub fn product(lists: &[List]) -> Result<Vec<List>> {
    let count = bounded_items(lists.iter().fold(1, |count, list| list.len().saturating_mul(count)))?;
    let row = |index: usize| {
        let mut stride = count;
        let pick = |list: &List| {
            stride /= list.len();
            list[index / stride % list.len()].clone()
        };
        lists.iter().map(pick).collect()
    };
    Ok((0..count).map(row).collect())
}

fn choose(items: &[Value], size: Option<&Value>, ordered: bool) -> Result<Value> {
    let Ok(size) = usize::try_from(size.map_or(Ok(items.len() as i128), integer)?) else {
        bail!("the size must not be negative")
    };
    let Some(spare) = items.len().checked_sub(size) else { return Ok(List::new().into()) };
    let mut count = 1;
    for step in 0..if ordered { size } else { size.min(spare) } {
        count = bounded_items(count * (items.len() - step) / if ordered { 1 } else { step + 1 })?;
    }
    let (mut rows, mut chosen, mut next) = (Vec::with_capacity(count), Vec::new(), 0);
    loop {
        let end = if ordered { items.len() } else { spare + chosen.len() + 1 };
        if chosen.len() == size {
            rows.push(chosen.iter().map(|&index| &items[index]).collect());
        } else if let Some(index) = (next..end).find(|index| !ordered || !chosen.contains(index)) {
            chosen.push(index);
            next = if ordered { 0 } else { index + 1 };
            continue;
        }
        let Some(last) = chosen.pop() else { return Ok(tuples(rows)) };
        next = last + 1;
    }
}
