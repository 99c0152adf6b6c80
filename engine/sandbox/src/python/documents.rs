//! Parses YAML for the guest, whose PyYAML has no libyaml.

use playbox_value::{Value, yaml};
use serde_json::{Value as Json, json};

use super::Message;

/// Gives nothing for a document that is wrong, or that JSON cannot hold. The guest then parses that itself.
pub(super) fn parse(request: &Message) -> Message {
    let as_text = request.head["as_text"] == true;
    let parsed = std::str::from_utf8(&request.body).ok().and_then(|text| plain(&yaml::load(text).ok()?, as_text));
    Message::of(parsed.map(|value| json!({ "value": value })))
}

/// With `as_text`, every scalar is a string.
fn plain(value: &Value, as_text: bool) -> Option<Json> {
    let entry = |(key, value): (&Value, &Value)| Some((key.as_str()?.to_owned(), plain(value, as_text)?));
    match value {
        Value::Map(map) => map.iter().map(entry).collect::<Option<_>>().map(Json::Object),
        Value::List(items) => items.iter().map(|item| plain(item, as_text)).collect(),
        Value::Str(_) => Some(value.to_json()),
        Value::None if as_text => Some("".into()),
        Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Date(_) if as_text => Some(value.to_string().into()),
        Value::None | Value::Bool(_) => Some(value.to_json()),
        Value::Int(_) => value.as_i64().map(Json::from),
        Value::Float(number) => serde_json::Number::from_f64(*number).map(Json::Number),
        _ => None,
    }
}
