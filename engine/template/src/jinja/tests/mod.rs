//! Each `.txt` file here is a table of `template ⇒ result`, recorded from ansible-core 2.21 with
//! `variables.yml` as the variables. `differences.txt` alone holds our own answers.
//!
//! A row that starts with `?` is a condition, `!` is `debug: var=`, and `@` is a template file.
//! `⏎` and `␍` stand for a line feed and a carriage return.

mod behaviour;
mod properties;

use std::path::Path;

use playbox_value::yaml::{self, Trust};
use playbox_value::{Map, Result, Source, Span, Value};

use super::{Engine, Options, Scope};

fn parse(text: &str) -> Map {
    let node = yaml::parse(&Source::new("variables.yml", text), Trust::Trusted, &mut Vec::new()).unwrap();
    node.to_value().to_map().unwrap()
}

fn trusted(text: &str) -> Value {
    Value::trusted(text, Span::whole("test.yml", text))
}

fn variables() -> Map {
    let mut variables = parse(include_str!("variables.yml"));
    variables.insert("playbook_dir", Path::new(env!("CARGO_MANIFEST_DIR")).join("src/jinja/tests").as_path());
    variables
}

fn render_file(scope: &Scope, content: &str) -> Result<Value> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    scope.render_file(file.path(), &Options::default(), &Map::new())
}

fn run(scope: &Scope, row: &str) -> Result<Value> {
    let text = row.replace('⏎', "\n").replace('␍', "\r");
    match text.split_at(1) {
        ("?", condition) => scope.condition(&trusted(condition)).map(Value::Bool),
        ("!", expression) => {
            let (value, _) = scope.evaluate_noting_errors(&trusted(expression))?;
            Ok(Map::from([(scope.render(&trusted(expression))?, value)]).into())
        }
        ("@", content) => render_file(scope, content),
        _ => scope.render(&trusted(&text)),
    }
}

/// JSON with Python's spacing, which tells `1` from `1.0` and keeps the order of keys.
fn show(value: &Value) -> String {
    let join = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::Omit => "OMIT".to_owned(),
        Value::Int(_) | Value::Float(_) => value.to_string(),
        Value::List(items) => format!("[{}]", join(items.iter().map(show).collect())),
        Value::Map(map) => {
            format!(
                "{{{}}}",
                join(
                    map.iter()
                        .map(|(key, item)| format!("{}: {}", show(&key.json_text().into()), show(item)))
                        .collect()
                )
            )
        }
        _ => value.to_json().to_string(),
    }
}

fn rows(table: &str) -> impl Iterator<Item = (&str, &str)> {
    table.lines().map(|line| line.split_once(" ⇒ ").unwrap())
}

fn check(table: &str) {
    let (engine, variables) = (Engine::default(), variables());
    let mut wrong = Vec::new();
    for (row, expected) in rows(table) {
        let result = run(&engine.scope(&variables), row);
        let actual = match &result {
            Ok(value) => show(value),
            Err(error) => (if error.is_undefined() { "UNDEFINED" } else { "ERROR" }).to_owned(),
        };
        if actual != expected {
            wrong.push(format!(
                "{row}\n  expected {expected}\n  but got  {}",
                result.map_or_else(|error| format!("{actual} {error}"), |_| actual.clone())
            ));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

const TABLES: [&str; 6] = [
    include_str!("operators.txt"),
    include_str!("formatting.txt"),
    include_str!("methods.txt"),
    include_str!("tags.txt"),
    include_str!("ansible.txt"),
    include_str!("differences.txt"),
];

#[test]
fn every_table_gives_its_recorded_results() {
    check(&TABLES.concat());
}
