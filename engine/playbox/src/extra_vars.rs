//! `--extra-vars`, in its three forms.

use std::path::Path;

use playbox_project::config::{Settings, absolute};
use playbox_template::Engine;
use playbox_value::key_value::{RAW_PARAMS, split_key_values};
use playbox_value::{Diagnostic, Error, Map, Source, Value};

use crate::failure::{Failure, Result};

/// Later arguments win.
pub fn read(engine: &Engine, settings: &Settings, current: &Path, arguments: &[String]) -> Result<Map> {
    let mut variables = Map::new();
    for argument in arguments.iter().filter(|argument| !argument.is_empty()) {
        settings.hash_behaviour.combine(&mut variables, &read_one(engine, settings, current, argument)?);
    }
    Ok(variables)
}

fn read_one(engine: &Engine, settings: &Settings, current: &Path, argument: &str) -> Result<Map> {
    let source = match argument.strip_prefix('@') {
        Some(path) => engine.read_source(&absolute(&*engine.controller, current, path))?,
        // Passwords are often passed this way, so errors don't quote the text.
        None => Source::secret("<--extra-vars>", argument),
    };
    if argument.starts_with(['/', '.']) {
        return Err(Failure::options(Error::new(format!("to read extra variables from a file, write `@{argument}`"))));
    }
    if !argument.starts_with(['@', '[', '{']) {
        let span = source.span(0..argument.len());
        let pairs = split_key_values(argument, false).map_err(|error| Error::syntax(error.to_string()).at(&span))?;
        if pairs.iter().any(|(key, _)| key == RAW_PARAMS) {
            let warning = Diagnostic::warning("part of --extra-vars is not `name=value`, and sets nothing");
            engine.warn(warning.with_hint("quote a value that has spaces, and put `@` before the name of a file"));
        }
        return Ok(pairs.into_iter().map(|(key, value)| (key, Value::trusted(&value, span.clone()))).collect());
    }
    let node = settings.parse_yaml(engine, &source)?;
    match node.to_value() {
        Value::Map(variables) => Ok(variables),
        _ => {
            Err(Failure::options(node.error(format!("extra variables must be a mapping, not a {}", node.type_name()))))
        }
    }
}
