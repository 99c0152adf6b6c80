//! `getent`: entries of the machine's name service, as a fact.

use playbox_sdk::process::Command;
use playbox_sdk::{Map, Result, Task, Value, fail};

playbox_sdk::modules! { getent => getent }

fn getent(task: &mut Task, arguments: arguments::Getent) -> Result {
    let arguments::Getent { database, key, service, split, fail_key } = arguments;
    let separator = match split.as_deref() {
        Some("") => fail!(parameter: "split", "Invalid split value. The value must be a non-empty string"),
        None if ["passwd", "shadow", "group", "gshadow"].contains(&database.as_str()) => Some(":"),
        given => given,
    };
    // Alpine's `getent` knows no `--`, so that is only passed where it is needed.
    let operands: Vec<&String> = [&database].into_iter().chain(&key).collect();
    let guard = operands.iter().any(|operand| operand.starts_with('-'));
    let output = Command::observing("getent").option("-s", service).flag("--", guard).arguments(operands).output()?;

    const MISSING: &str = "One or more supplied key could not be found in the database.";
    let entries = match output.status {
        0 => parse(&output.stdout_text(), separator),
        1 => fail!(parameter: "database", "Missing arguments, or database unknown."),
        2 if fail_key => fail!(parameter: "key", "{MISSING}"),
        2 => {
            task.set("msg", MISSING);
            Map::from_iter([(key.unwrap_or_default(), Value::Null)])
        }
        3 => fail!("Enumeration not supported on this database."),
        status => fail!("getent failed with status {status}: {}", output.stderr_text().trim()),
    };
    task.fact(&format!("getent_{database}"), entries);
    Ok(())
}

fn parse(text: &str, separator: Option<&str>) -> Map {
    let mut entries = Map::new();
    for line in text.lines() {
        let fields: Vec<&str> = match separator {
            Some(separator) => line.split(separator).collect(),
            None => line.split_whitespace().collect(),
        };
        let Some((name, rest)) = fields.split_first() else { continue };
        match entries.get_mut(*name) {
            Some(Value::Array(rows)) if rows.first().is_some_and(Value::is_array) => rows.push(rest.into()),
            Some(first) => *first = vec![first.take(), rest.into()].into(),
            None => drop(entries.insert((*name).to_owned(), rest.into())),
        }
    }
    entries
}
