//! Shows values as Python's `pprint` does: with keys in order, and an item to a line where they do not fit on one.

use playbox_value::Value;

const WIDTH: usize = 80;

pub fn pretty(value: &Value) -> String {
    let whole = if value.is_mapping() { value.to_map().into() } else { value.clone() };
    format(&whole, 0, Some(0))
}

/// Python's `repr()`.
pub fn line(value: &Value) -> String {
    format(value, 0, None)
}

/// Python's `str()`.
pub fn text(value: &Value) -> String {
    match value.is_mapping() || value.as_list().is_some() {
        true => line(&value.to_map().map_or_else(|| value.clone(), Value::from)),
        false => value.to_string(),
    }
}

/// The value starts at the column `indent`, and `closers` brackets or commas follow it. Without those, it stays on one line.
fn format(value: &Value, indent: usize, closers: Option<usize>) -> String {
    if let Some(closers) = closers {
        let line = line(value);
        if indent + line.chars().count() + closers <= WIDTH {
            return line;
        }
    }
    let unlabelled = |item| (String::new(), item);
    let (open, mut parts, close): (_, Vec<_>, _) = match value {
        Value::Map(map) => ("{", map.iter().map(|(key, item)| (key.repr() + ": ", item)).collect(), "}"),
        Value::List(items) => ("[", items.iter().map(unlabelled).collect(), "]"),
        Value::Tuple(items) => ("(", items.iter().map(unlabelled).collect(), if items.len() == 1 { ",)" } else { ")" }),
        // Such as `hostvars`, which would render every variable of every host.
        Value::Lazy(_) => return "{...}".into(),
        Value::Object(_) => return value.to_string(),
        _ => return value.repr(),
    };
    parts.sort_by(|(one, _), (other, _)| one.cmp(other));
    let shown = parts.iter().enumerate().map(|(index, (label, item))| {
        let closers = closers.map(|closers| if index + 1 == parts.len() { closers + close.len() } else { 1 });
        format!("{label}{}", format(item, indent + 1 + label.chars().count(), closers))
    });
    let separator = if closers.is_some() { format!(",\n{}", " ".repeat(indent + 1)) } else { ", ".into() };
    format!("{open}{}{close}", shown.collect::<Vec<_>>().join(&separator))
}
