//! Values on their way to and from the helper. What JSON lacks is an object with one key that says what it is.

use std::sync::Arc;

use playbox_value::{Error, LazyMap, Map, Result, Value, yaml};
use serde_json::{Value as Json, json};

/// The mappings that the helper may ask about during one request, by number.
#[derive(Default)]
pub struct Lazies(pub Vec<Arc<dyn LazyMap>>);

impl Lazies {
    pub fn encode(&mut self, value: &Value) -> Json {
        match value {
            Value::Int(_) | Value::Big(_) if value.as_i64().is_none() => json!({"int": value.to_string()}),
            Value::Str(text) if playbox_spelling::has_escapes(text) => {
                json!({"text": hex::encode(playbox_spelling::bytes(text))})
            }
            Value::Float(number) if !number.is_finite() => json!({"float": number.to_string()}),
            Value::Bytes(bytes) => json!({"bytes": hex::encode(bytes)}),
            Value::Date(_) => json!({"date": value.json_text()}),
            Value::DateTime(_) => json!({"datetime": value.json_text()}),
            Value::TimeDelta(delta) => json!({"timedelta": delta.total_seconds()}),
            Value::List(items) | Value::Tuple(items) => items.iter().map(|item| self.encode(item)).collect(),
            Value::Map(map) => {
                let pair = |(key, value)| json!([self.encode(key), self.encode(value)]);
                json!({"map": map.iter().map(pair).collect::<Json>()})
            }
            Value::Lazy(lazy) => {
                self.0.push(lazy.clone());
                json!({"lazy": self.0.len() - 1})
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
