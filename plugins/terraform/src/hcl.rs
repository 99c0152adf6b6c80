//! Writes settings as HCL, so that they reach Terraform in a file and never in its arguments.

use playbox_sdk::{Map, Result, Value, fail};

/// The settings whose names are in `expressions` are strings that hold HCL already.
pub fn file(parameter: &str, settings: &Map, expressions: &[String]) -> Result<String> {
    let mut text = String::new();
    for (name, value) in settings {
        if name.is_empty() || !name.chars().all(|character| character.is_alphanumeric() || "_-".contains(character)) {
            fail!(parameter: parameter, "`{name}` is not a name that Terraform allows");
        }
        match value {
            Value::String(source) if expressions.contains(name) => text += &format!("{name} = (\n{source}\n)\n"),
            _ => text += &format!("{name} = {}\n", expression(value)),
        }
    }
    Ok(text)
}

fn expression(value: &Value) -> String {
    match value {
        Value::String(text) => quoted(text),
        Value::Array(items) => format!("[{}]", items.iter().map(expression).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) => {
            let entries = entries.iter().map(|(key, value)| format!("{} = {}", quoted(key), expression(value)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
        _ => value.to_string(),
    }
}

fn quoted(text: &str) -> String {
    let mut result = String::from('"');
    for character in text.chars() {
        match character {
            // `$` and `%` would begin a template.
            '"' | '\\' | '$' | '%' | '\0'..='\x1f' => result += &format!("\\u{:04x}", u32::from(character)),
            _ => result.push(character),
        }
    }
    result + "\""
}
