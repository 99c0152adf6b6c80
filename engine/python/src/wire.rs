//! Values on their way to and from a plugin. What JSON lacks is an object with one key that says what it is.

use std::sync::Arc;

use playbox_value::{Error, LazyMap, Map, Result, TimeDelta, Value, has_jinja, yaml};
use serde_json::{Value as Json, json};

/// What stays in the engine during one request, for the plugin to ask about by number.
#[derive(Default)]
pub struct Withheld {
    pub mappings: Vec<Arc<dyn LazyMap>>,
    pub templates: Vec<Value>,
    /// Whether to say which strings are the project's own, which a plugin may then evaluate as expressions.
    pub tells_trust: bool,
}

impl Withheld {
    pub fn encode(&mut self, value: &Value) -> Json {
        match value {
            Value::Int(_) | Value::Big(_) if value.as_i64().is_none() => json!({"int": value.to_string()}),
            Value::Str(text) if playbox_spelling::has_escapes(text) => {
                json!({"text": hex::encode(playbox_spelling::bytes(text))})
            }
            Value::Str(text) if self.tells_trust && text.is_trusted() && !has_jinja(text) => {
                json!({"trusted": text.as_str()})
            }
            Value::Float(number) if !number.is_finite() => json!({"float": number.to_string()}),
            Value::Bytes(bytes) => json!({"bytes": hex::encode(bytes)}),
            Value::Date(_) => json!({"date": value.json_text()}),
            Value::DateTime(_) => json!({"datetime": value.json_text()}),
            Value::TimeDelta(delta) => json!({"timedelta": delta.total_seconds()}),
            Value::List(items) => items.iter().map(|item| self.encode(item)).collect(),
            Value::Tuple(items) => json!({"tuple": items.iter().map(|item| self.encode(item)).collect::<Json>()}),
            Value::Map(map) => {
                let pair = |(key, value)| json!([self.encode(key), self.encode(value)]);
                json!({"map": map.iter().map(pair).collect::<Json>()})
            }
            Value::Lazy(lazy) => {
                self.mappings.push(lazy.clone());
                json!({"lazy": self.mappings.len() - 1})
            }
            Value::Template(_) | Value::Vault(_) | Value::Undefined(_) => {
                self.templates.push(value.clone());
                json!({"template": self.templates.len() - 1})
            }
            Value::Omit => json!({"omit": true}),
            _ => value.to_json(),
        }
    }
}

/// Gives data, in which nothing is a template.
pub fn decode(json: &Json) -> Result<Value> {
    if let Some(items) = json.as_array() {
        items.iter().map(decode).collect()
    } else if let Some(pairs) = json["map"].as_array() {
        let pair = |pair: &Json| Ok((decode(&pair[0])?, decode(&pair[1])?));
        pairs.iter().map(pair).collect::<Result<Map>>().map(Value::Map)
    } else if let Some(items) = json["tuple"].as_array() {
        items.iter().map(decode).collect::<Result<Vec<Value>>>().map(Value::tuple)
    } else if let Some(microseconds) = json["microseconds"].as_i64() {
        Ok(TimeDelta { microseconds }.into())
    } else if let Some(digits) = json["bytes"].as_str() {
        hex::decode(digits).map(|bytes| Value::Bytes(bytes.into())).map_err(|error| Error::new(error.to_string()))
    } else if let Some(digits) = json["text"].as_str() {
        hex::decode(digits).map(playbox_template::support::spelled).map_err(|error| Error::new(error.to_string()))
    } else if let Some(scalar) = json["yaml"].as_str() {
        yaml::load(scalar)
    } else if json["omit"] == true {
        Ok(Value::Omit)
    } else {
        Ok(json.into())
    }
}
