//! Lookups of commands, the environment, variables, settings and the inventory.

use std::path::PathBuf;

use super::options::{Options, all_terms, each_term, text_terms};
use crate::config::Settings;
use crate::controller::Program;
use crate::filters::regex::compile;
use crate::filters::support::{dictionary, given};
use crate::inventory::Inventory;
use crate::template::{Args, Library, Scope, Takes};
use crate::{Diagnostic, Error, Map, Result, Value, bail};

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
    library.lookup("config", configuration);
    library.lookup("inventory_hostnames", host_names);
}

/// Where commands run and where relative paths that are written to start.
pub fn playbook_folder(scope: &Scope) -> Result<PathBuf> {
    Ok(scope.variable("playbook_dir")?.map_or_else(|| ".".into(), |folder| crate::value::text_path(&folder.to_str())))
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

fn identifiers(args: &Args) -> Result<Vec<&str>> {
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

fn configuration(scope: &Scope, args: &Args) -> Result<Vec<Value>> {
    let options = Options::new(args);
    if options.get("show_origin").is_some_and(Value::is_truthy) {
        bail!("the option show_origin is not supported");
    }
    let (kind, plugin) = (options.text("plugin_type", ""), options.text("plugin_name", ""));
    let method = match (&*kind, crate::playbook::short_name(&plugin)) {
        ("", "") => None,
        ("", _) | (_, "") => bail!("Both plugin_type and plugin_name are needed, or neither"),
        ("become", method @ ("sudo" | "su")) => Some(method),
        _ => bail!("of plugins' settings, only those of the become methods sudo and su can be looked up"),
    };
    let on_missing = options.text("on_missing", "error").to_lowercase();
    let (settings, mut values) = (scope.engine().settings.clone().unwrap_or_default(), Vec::new());
    for name in identifiers(args)? {
        let missing = || Error::new(format!("No config definition exists for '{name}' in playbox"));
        let found = method.map_or_else(|| settings.lookup(name), |method| become_setting(&settings, method, name));
        match (found, on_missing.as_str()) {
            (Some(value), "error" | "warn" | "skip") => values.push(value),
            (None, "error") => return Err(missing()),
            (None, "warn") => scope.engine().warn(missing()),
            (None, "skip") => {}
            (_, other) => bail!("Invalid value '{other}' for on_missing: it must be error, warn or skip"),
        }
    }
    Ok(values)
}

fn become_setting(settings: &Settings, method: &str, name: &str) -> Option<Value> {
    let default_flags = if method == "sudo" { "-H -S -n" } else { "" };
    Some(Value::from(match name {
        "become_user" => settings.become_user.as_str(),
        "become_exe" => settings.become_exe.as_deref().unwrap_or(method),
        "become_flags" => settings.become_flags.as_deref().unwrap_or(default_flags),
        _ => return None,
    }))
}

/// Patterns are matched against the `groups` variable, so hosts added during the run count.
fn host_names(scope: &Scope, args: &Args) -> Result<Vec<Value>> {
    let no_sources = Settings { inventory: Default::default(), ..Settings::default() };
    let mut inventory = Inventory::load(Default::default(), no_sources.into(), &Map::new())?;
    for (group, hosts) in dictionary(&scope.variable("groups")?.unwrap_or_default())? {
        for host in &hosts.iterate()? {
            inventory.add_host(&host.to_str(), &[group.to_string()], &Map::new())?;
        }
    }
    Ok(inventory
        .select_value(&args.positional.iter().filter(|term| !term.is_none()).collect())?
        .iter()
        .map(|host| host.name.untrusted().into())
        .collect())
}
