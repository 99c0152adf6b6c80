//! Expressions with the values that ansible-core gives for them, from the files in `tables/`. Each line
//! is `expression  =>  value`, with the value as Python's `repr`, or `error`.
//! `TABLES=pattern` runs other such files instead.

use std::path::Path;

use playbox_value::{Map, Span, Value};

use crate::jinja::Engine;

fn evaluate(engine: &Engine, expression: &str, folder: &Path) -> Result<Value, playbox_value::Error> {
    let variables = Map::from([("ansible_search_path", Value::from_iter([folder])), ("playbook_dir", folder.into())]);
    engine.scope(&variables).evaluate(&Value::trusted(expression, Span::whole("<test>", expression)))
}

#[test]
fn expressions_give_what_ansible_gives() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/filters/tables");
    let engine = Engine::default();
    let tables = engine.controller.glob(&std::env::var_os("TABLES").map_or_else(|| folder.join("*.txt"), Into::into));
    assert!(!tables.is_empty());
    let mut differences = Vec::new();
    for table in tables {
        for (expression, expected) in
            std::fs::read_to_string(table).unwrap().lines().map(|line| line.split_once("  =>  ").unwrap())
        {
            let result = evaluate(&engine, expression, &folder.join("files"));
            if result.as_ref().map_or("error".into(), Value::repr) != expected {
                differences.push(format!(
                    "{expression}\n  expected {expected}\n  got      {:?}",
                    result.map_err(|error| error.to_string())
                ));
            }
        }
    }
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
}
