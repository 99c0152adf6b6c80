//! Lookups of commands, the environment and variables.

use std::path::PathBuf;

use playbox_value::{Args, Diagnostic, Error, Result, Value, bail};

use super::options::{all_terms, each_term, text_terms};
use crate::controller::Program;
use crate::jinja::support::{compile, given};
use crate::jinja::{Library, Scope, Takes};

pub fn register(library: &mut Library) {
    library.lookup("pipe", |scope, args| {
        args.positional.iter().map(|command| Ok(run(scope, &command.to_str())?.trim_end().into())).collect()
    });
    library.lookup("lines", |scope, args| {
        all_terms(args, |command| {
            Ok(run(scope, command)?.lines().flat_map(|line| line.split('\r')).map(Value::from).collect())
        })
    });
    library.lookup("env", environment).takes(Takes::Anything);
    library.lookup("vars", variables).takes(Takes::Anything);
    library.lookup("varnames", variable_names);
}

/// Where commands run and where relative paths that are written to start.
pub fn playbook_folder(scope: &Scope) -> Result<PathBuf> {
    Ok(scope.variable("playbook_dir")?.map_or_else(|| ".".into(), |folder| playbox_value::text_path(&folder.to_str())))
}

fn run(scope: &Scope, command: &str) -> Result<String> {
    let program = Program { directory: Some(playbook_folder(scope)?), ..Program::shell(command) };
    let output = scope.controller().run(&program).map_err(|error| Error::io("cannot run", "the command", &error))?;
    let complaint = String::from_utf8_lossy(output.stderr.trim_ascii());
    if !output.status.success() {
        bail!("the command failed ({}){}{complaint}", output.status, if complaint.is_empty() { "" } else { ": " });
    }
    if !complaint.is_empty() {
        scope.engine().warn(Diagnostic::warning(format!("a lookup's command said: {complaint}")));
    }
    Ok(playbox_spelling::into_text(output.stdout))
}

fn environment(scope: &Scope, args: &Args) -> Result<Vec<Value>> {
    each_term(args, |term| {
        let name = term.split_whitespace().next().unwrap_or_default();
        let value =
            scope.controller().variable(name).map_err(|error| Error::io("cannot read the variable", name, &error))?;
        Ok(match (value, given(args.keyword("default"))) {
            (Some(value), _) => value.into(),
            (None, Some(default)) if default.is_undefined() => {
                Value::undefined(format!("the environment variable '{name}' is not set"))
            }
            (None, default) => default.cloned().unwrap_or_else(|| "".into()),
        })
    })
}

fn variables(scope: &Scope, args: &Args) -> Result<Vec<Value>> {
    each_term(args, |name| {
        let value = scope.variables().get(name).map(|value| scope.resolve(&value));
        value.iter().for_each(|value| scope.note_if_password(name, value));
        let value = value.unwrap_or_else(|| Value::undefined(format!("'{name}' is undefined")));
        Ok(given(args.keyword("default")).filter(|_| value.is_undefined()).cloned().unwrap_or(value))
    })
}

pub fn identifiers(args: &Args) -> Result<Vec<&str>> {
    text_terms(args).map_err(|error| error.context("Invalid setting identifier"))
}

fn variable_names(scope: &Scope, args: &Args) -> Result<Vec<Value>> {
    let names = scope.variables().names();
    identifiers(args)?;
    all_terms(args, |pattern| {
        let unusable = |error: Error| error.context(format_args!("Unable to use '{pattern}' as a pattern"));
        let pattern = compile(pattern, None, None).map_err(unusable)?;
        let matching = names.iter().map(|name| Ok(pattern.is_found(name.as_str())?.then(|| name.untrusted().into())));
        matching.filter_map(Result::transpose).collect()
    })
}
