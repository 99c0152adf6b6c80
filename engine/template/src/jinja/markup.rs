//! Text that `escape`, `safe` or `tojson` has marked as HTML. Whatever is put into it is escaped.

use playbox_value::{Args, Result, Text, Value};

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&#34;").replace('\'', "&#39;")
}

pub fn escape_once(value: &Value) -> String {
    if value.as_text().is_some_and(Text::is_markup) { value.to_string() } else { escape(&value.to_str()) }
}

/// A string, or the strings directly in a list or dictionary, escaped. Numbers stay, so that they can be formatted.
pub(super) fn escaped(value: &Value) -> Result<Value> {
    let one = |value: &Value| Ok(if value.as_text().is_some() { escape_once(value).into() } else { value.clone() });
    match value {
        Value::Tuple(items) => items.iter().map(one).collect::<Result<Vec<_>>>().map(Value::tuple),
        Value::List(_) | Value::Map(_) => value.try_map_items(one),
        _ => one(value),
    }
}

/// Calls a method of strings on marked text. The strings that it gives are marked too.
pub(super) fn call(name: &str, args: &Args, method: impl FnOnce(&Args) -> Result<Value>) -> Result<Value> {
    let mut args = args.clone();
    match (name, args.positional.get_mut(1)) {
        ("replace", Some(new)) => *new = escaped(new)?,
        ("join" | "format" | "format_map", _) => args = args.try_map(escaped)?,
        _ => {}
    }
    Ok(match method(&args)? {
        Value::Str(text) => Text::markup(text.to_string()).into(),
        other => other,
    })
}
