//! Results and other data, as JSON or YAML.

use playbox::config::{ResultFormat, Settings};
use playbox::value::yaml::dump::{self as yaml_dump, VaultBehavior};
use playbox::value::{Map, Value, json};

/// The text after a result's `=>`.
pub fn dump(settings: &Settings, shown: Value, always_indent: bool) -> String {
    let indent = settings.result_indentation;
    if settings.result_format == ResultFormat::Json {
        let is_indented = always_indent || settings.verbosity > 2;
        return json::display(&shown, settings.pretty_results.unwrap_or(is_indented).then_some(indent));
    }
    let is_pretty = settings.pretty_results.unwrap_or(true);
    let style = yaml_dump::Style { indent: i32::try_from(indent).ok(), literal_blocks: is_pretty, ..block_style() };
    let text = yaml_dump::dump(&if is_pretty { readable(&shown) } else { shown }, &style)
        .unwrap_or_else(|error| error.to_string());
    let margin = |line: &str| if line.trim().is_empty() { 0 } else { indent };
    text.split_inclusive('\n').fold("\n".to_owned(), |dump, line| dump + &" ".repeat(margin(line)) + line)
}

/// Drops what repeats itself, and what would keep text from being written as a block.
fn readable(value: &Value) -> Value {
    let entry = |map: &Map, key: &Value, value| {
        let repeats =
            matches!(key.as_str(), Some(name @ ("stdout_lines" | "stderr_lines")) if map.get(&name[..6]).is_some());
        (key.clone(), if repeats { "<omitted>".into() } else { readable(value) })
    };
    match value {
        Value::Str(text) if text.contains('\n') => {
            text.split('\n').map(|line| expand_tabs(line.trim_end())).collect::<Vec<_>>().join("\n").into()
        }
        Value::List(items) => items.iter().map(readable).collect(),
        Value::Map(map) => Value::Map(map.iter().map(|(key, value)| entry(map, key, value)).collect()),
        _ => value.clone(),
    }
}

fn expand_tabs(line: &str) -> String {
    let padded = |piece: &str| match piece.strip_suffix('\t') {
        Some(text) => text.to_owned() + &" ".repeat(8 - text.chars().count() % 8),
        None => piece.to_owned(),
    };
    line.split_inclusive('\t').map(padded).collect()
}

pub fn yaml(value: &Value) -> playbox::value::Result<String> {
    yaml_dump::dump(value, &block_style())
}

fn block_style() -> yaml_dump::Style {
    yaml_dump::Style { flow: Some(false), vault: VaultBehavior::KeepEncrypted, ..yaml_dump::Style::default() }
}
