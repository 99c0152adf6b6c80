//! `json_query`: JMESPath, evaluated on our own values. The `jmespath` crate sorts the keys of every
//! object, where Python keeps their order.

mod functions;
mod parse;

use playbox_value::{Map, Result, Value, bail};

use crate::jinja::support::{bounded_items, string};
use crate::jinja::{Library, Takes, operators};
use parse::Node;

pub fn register(library: &mut Library) {
    library
        .filter("community.general.json_query", |_, input, args| {
            evaluate(&parse::parse(string(args.require(["expr"])?[0])?)?, input)
        })
        .takes(Takes::Containers);
}

/// Unlike in Python, zero is true.
fn is_true(value: &Value) -> bool {
    value.is_number() || value.is_truthy()
}

fn evaluate(node: &Node, value: &Value) -> Result<Value> {
    Ok(match (node, value.defined()?) {
        (Node::Current, _) => value.clone(),
        (Node::Literal(literal), _) => literal.clone(),
        (Node::Field(name), _) => value.get(name).unwrap_or_default().defined()?.clone(),
        (Node::Values, _) => value.to_map().map(|map| map.values().collect::<Value>()).into(),
        (Node::Chain(first, second), _) => evaluate(second, &evaluate(first, value)?)?,
        (Node::Not(inner), _) => (!is_true(&evaluate(inner, value)?)).into(),
        (Node::Binary(operator, left, right), _) => match (*operator, evaluate(left, value)?) {
            ("||", left) if is_true(&left) => left,
            ("&&", left) if !is_true(&left) => left,
            ("||" | "&&", _) => evaluate(right, value)?,
            (_, left) => compare(operator, &left, &evaluate(right, value)?)?,
        },
        (Node::Call(name, arguments), _) => {
            functions::call(name, arguments, value).map_err(|error| error.context(format!("{name}()")))?
        }
        (Node::Reference(_), _) => bail!("&expression is allowed only where a function asks for one"),
        (_, Value::None) => Value::None,
        (Node::List(nodes), _) => nodes.iter().map(|node| evaluate(node, value)).collect::<Result<_>>()?,
        (Node::Object(entries), _) => {
            entries.iter().map(|(key, node)| Ok((key, evaluate(node, value)?))).collect::<Result<Map>>()?.into()
        }
        (Node::Index(index), Value::List(_)) => value.get_item(&Value::Int(*index)).unwrap_or_default(),
        (Node::Slice(bounds), Value::List(_)) => operators::slice(value, &bounds.map(Value::from))?,
        (Node::Flatten, Value::List(items)) => {
            let mut flat = Vec::new();
            super::sequences::flatten(items, 1, false, &mut flat)?;
            bounded_items(flat.len()).map(|_| flat.into())?
        }
        (Node::Project(each), Value::List(items)) => items
            .iter()
            .map(|item| evaluate(each, item))
            .filter(|result| !matches!(result, Ok(Value::None)))
            .collect::<Result<_>>()?,
        (Node::Filter(condition), Value::List(items)) => {
            let kept = |item| evaluate(condition, item).map(|verdict| is_true(&verdict).then_some(item)).transpose();
            items.iter().filter_map(kept).collect::<Result<_>>()?
        }
        _ => Value::None,
    })
}

fn compare(operator: &str, left: &Value, right: &Value) -> Result<Value> {
    let is_ordered = |value: &Value| value.is_number() || matches!(value, Value::Str(_));
    let equal = left == right && left.as_bool() == right.as_bool();
    Ok(Value::Bool(match operator {
        "==" => equal,
        "!=" => !equal,
        _ if !is_ordered(left) || !is_ordered(right) => return Ok(Value::None),
        "<" => left.compare(right)?.is_lt(),
        "<=" => left.compare(right)?.is_le(),
        ">" => left.compare(right)?.is_gt(),
        _ => left.compare(right)?.is_ge(),
    }))
}
