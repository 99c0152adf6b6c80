//! Python's `format % values`.

use playbox_value::{Error, Result, Value, bail};

use super::specification::Specification;
use super::{ascii, take_number, take_one_of};
use crate::jinja::output;

/// `values` is a tuple of arguments, a dictionary for `%(name)s`, or the one argument.
pub fn percent_format(format: &str, values: &Value) -> Result<String> {
    let mut remaining = match values {
        Value::Tuple(items) => items.iter(),
        _ => std::slice::from_ref(values).iter(),
    };
    let mut next = || remaining.next().cloned().ok_or_else(|| Error::new("not enough arguments for format string"));
    let (mut text, mut rest) = (String::new(), format);
    while let Some((before, after)) = rest.split_once('%') {
        text.push_str(before);
        rest = after;
        if take_one_of(&mut rest, "%").is_some() {
            text.push('%');
            continue;
        }
        let named = take_named(&mut rest, values)?;
        let specification = take_specification(&mut rest, &mut next)?;
        text.push_str(&convert(specification, &output::materialise(&named.map_or_else(&mut next, Ok)?)?)?);
        playbox_value::check_text(text.len())?;
    }
    // Python excuses anything that can be indexed, taking it for a mapping.
    if remaining.next().is_some() && !values.is_mapping() && !matches!(values, Value::List(_)) {
        bail!("not all arguments converted during string formatting");
    }
    Ok(text + rest)
}

fn take_named(rest: &mut &str, values: &Value) -> Result<Option<Value>> {
    let Some((name, after)) = rest.strip_prefix('(').and_then(|inner| inner.split_once(')')) else { return Ok(None) };
    *rest = after;
    values.get(name).map(Some).ok_or_else(|| Error::new(format!("the format needs a dictionary with the key '{name}'")))
}

fn take_specification(rest: &mut &str, next: &mut impl FnMut() -> Result<Value>) -> Result<Specification> {
    let flags: String = std::iter::from_fn(|| take_one_of(rest, "-+ #0")).collect();
    let mut size = |rest: &mut &str| match take_one_of(rest, "*") {
        Some(_) => next()?.as_i64().ok_or_else(|| Error::new("* wants an integer")),
        None => Ok(take_number(rest).map_or(0, |size| i64::try_from(size).unwrap_or(i64::MAX))),
    };
    let width = size(rest)?;
    let precision = take_one_of(rest, ".").map(|_| size(rest)).transpose()?;
    take_one_of(rest, "hlL");
    let Some(kind) = take_one_of(rest, "diuoxXeEfFgGcrsa") else {
        match rest.chars().next() {
            Some(other) => bail!("unsupported format character {other:?}"),
            None => bail!("incomplete format"),
        }
    };
    let left = flags.contains('-') || width < 0;
    let zero = flags.contains('0') && !left && !"crsa".contains(kind);
    Ok(Specification {
        align: Some(if left {
            '<'
        } else if zero {
            '='
        } else {
            '>'
        }),
        sign: ['+', ' '].into_iter().find(|sign| flags.contains(*sign)),
        alternate: flags.contains('#'),
        zero,
        width: width.unsigned_abs() as usize,
        precision: precision.map(|precision| precision.max(0) as usize),
        kind: Some(kind),
        ..Specification::default()
    })
}

fn convert(specification: Specification, value: &Value) -> Result<String> {
    match (specification.kind.unwrap_or('s'), value) {
        ('s', _) => specification.text(&value.to_str()),
        ('r', _) => specification.text(&value.repr()),
        ('a', _) => specification.text(&ascii(value)),
        ('c', Value::Str(text)) if text.chars().count() == 1 => specification.text(text),
        ('d' | 'i' | 'u', Value::Float(number)) if let Some(whole) = Value::truncated(*number) => {
            convert(specification, &whole)
        }
        ('d' | 'i' | 'u' | 'o' | 'x' | 'X' | 'c', _) if let Some(number) = value.to_big() => {
            specification.integer(&number)
        }
        ('e' | 'E' | 'f' | 'F' | 'g' | 'G', _) if let Some(number) = value.as_f64() => specification.float(number),
        (kind, _) => bail!("%{kind} format: a number is required, not {}", value.type_name()),
    }
}
