//! JMESPath's built-in functions.

use playbox_value::{Map, Result, Value, bail, json, sort_by_keys};

use super::evaluate;
use super::parse::Node;
use crate::filters::numbers::{to_number, to_whole};
use crate::jinja::operators::Operator;
use crate::jinja::support::{dictionary, string, wrong_type};

pub fn call(name: &str, arguments: &[Node], current: &Value) -> Result<Value> {
    match (name, arguments) {
        ("map", [Node::Reference(each), items]) => {
            array(&evaluate(items, current)?)?.iter().map(|item| evaluate(each, item)).collect()
        }
        ("sort_by" | "min_by" | "max_by", [items, Node::Reference(key)]) => {
            order(name, &evaluate(items, current)?, key)
        }
        ("sort" | "min" | "max", [items]) => order(name, &evaluate(items, current)?, &Node::Current),
        _ => apply(name, &arguments.iter().map(|node| evaluate(node, current)).collect::<Result<Vec<_>>>()?),
    }
}

fn array(value: &Value) -> Result<&[Value]> {
    crate::jinja::support::list(value)
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::None => "null",
        Value::Bool(_) => "boolean",
        Value::Int(_) | Value::Big(_) | Value::Float(_) => "number",
        Value::List(_) | Value::Tuple(_) => "array",
        Value::Map(_) | Value::Lazy(_) => "object",
        _ => "string",
    }
}

fn number(value: &Value) -> Result<f64> {
    value.as_f64().filter(|_| type_of(value) == "number").ok_or_else(|| wrong_type("a number", value))
}

fn order(name: &str, items: &Value, key: &Node) -> Result<Value> {
    let keyed = |item| match evaluate(key, item)? {
        key @ (Value::Int(_) | Value::Big(_) | Value::Float(_) | Value::Str(_)) => Ok((key, item)),
        key => Err(wrong_type("a number or a string", &key)),
    };
    let sorted = sort_by_keys(array(items)?.iter().map(keyed).collect::<Result<_>>()?, name.starts_with("max"))?;
    let mut sorted = sorted.into_iter().map(|(_, item)| item);
    Ok(if name.starts_with("sort") { sorted.collect() } else { sorted.next().into() })
}

fn sum(items: &[Value]) -> Result<Value> {
    items.iter().try_fold(Value::Int(0), |sum, item| number(item).and_then(|_| Operator::Add.apply(&sum, item)))
}

fn apply(name: &str, arguments: &[Value]) -> Result<Value> {
    Ok(match (name, arguments) {
        ("ceil" | "floor", [whole]) if whole.is_integer() => whole.clone(),
        ("abs", [whole]) if whole.is_integer() && number(whole)? < 0.0 => Operator::Subtract.apply(&0.into(), whole)?,
        ("abs", [whole]) if whole.is_integer() => whole.clone(),
        ("abs", [value]) => number(value)?.abs().into(),
        ("ceil", [value]) => to_whole(&number(value)?.ceil().into())?,
        ("floor", [value]) => to_whole(&number(value)?.floor().into())?,
        ("sum", [items]) => sum(array(items)?)?,
        ("avg", [items]) => match array(items)? {
            [] => Value::None,
            items => (number(&sum(items)?)? / items.len() as f64).into(),
        },
        ("contains", [whole @ (Value::Str(_) | Value::List(_)), part]) => whole.contains(part)?.into(),
        ("starts_with", [text, start]) => string(text)?.starts_with(string(start)?).into(),
        ("ends_with", [text, end]) => string(text)?.ends_with(string(end)?).into(),
        ("join", [glue, items]) => {
            array(items)?.iter().map(string).collect::<Result<Vec<_>>>()?.join(string(glue)?).into()
        }
        ("keys", [object]) => dictionary(object)?.keys().map(Value::as_key).collect(),
        ("values", [object]) => dictionary(object)?.values().collect(),
        ("length", [value]) => {
            value.length().ok_or_else(|| wrong_type("a string, an array or an object", value))?.into()
        }
        ("merge", [_, ..]) => {
            arguments.iter().map(dictionary).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect::<Map>().into()
        }
        ("not_null", [_, ..]) => arguments.iter().find(|value| !value.is_none()).into(),
        ("reverse", [Value::Str(text)]) => text.chars().rev().collect::<String>().into(),
        ("reverse", [items]) => array(items)?.iter().rev().collect(),
        ("to_array", [same @ Value::List(_)])
        | ("to_string", [same @ Value::Str(_)])
        | ("to_number", [same @ (Value::Int(_) | Value::Big(_) | Value::Float(_))]) => same.clone(),
        ("to_array", [_]) => arguments.iter().collect(),
        ("to_string", [value]) => json::dump(
            value,
            &json::Style { item_separator: ",".into(), key_separator: ":".into(), ..Default::default() },
        )?
        .into(),
        ("to_number", [text @ Value::Str(_)]) => {
            to_whole(text).or_else(|_| to_number(text).map(Value::Float)).unwrap_or_default()
        }
        ("to_number", [_]) => Value::None,
        ("type", [value]) => type_of(value).into(),
        _ => bail!("there is no such function for ({})", arguments.iter().map(type_of).collect::<Vec<_>>().join(", ")),
    })
}
