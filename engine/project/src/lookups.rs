//! The lookups that read a project's settings and inventory.

use std::sync::Arc;

use playbox_template::lookups::{Options, identifiers};
use playbox_template::support::dictionary;
use playbox_template::{Engine, Library, Scope};
use playbox_value::{Args, Error, Map, Result, Value, bail};

use crate::config::Settings;
use crate::inventory::Inventory;
use crate::names::short_name;

/// Every built-in filter, test and lookup.
pub fn library(settings: Arc<Settings>) -> Library {
    let mut library = Library::builtin();
    library.lookup("config", move |scope, args| configuration(&settings, scope, args));
    library.lookup("inventory_hostnames", host_names);
    library
}

fn configuration(settings: &Settings, scope: &Scope, args: &Args) -> Result<Vec<Value>> {
    let options = Options::new(args);
    if options.get("show_origin").is_some_and(Value::is_truthy) {
        bail!("the option show_origin is not supported");
    }
    let (kind, plugin) = (options.text("plugin_type", ""), options.text("plugin_name", ""));
    let method = match (&*kind, short_name(&plugin)) {
        ("", "") => None,
        ("", _) | (_, "") => bail!("Both plugin_type and plugin_name are needed, or neither"),
        ("become", method @ ("sudo" | "su")) => Some(method),
        _ => bail!("of plugins' settings, only those of the become methods sudo and su can be looked up"),
    };
    let on_missing = options.text("on_missing", "error").to_lowercase();
    let mut values = Vec::new();
    for name in identifiers(args)? {
        let missing = || Error::new(format!("No config definition exists for '{name}' in playbox"));
        let found = method.map_or_else(|| settings.lookup(name), |method| become_setting(settings, method, name));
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
    let mut inventory = Inventory::load(
        Engine::new(scope.engine().controller.clone(), Library::default()).into(),
        no_sources.into(),
        &Map::new(),
    )?;
    for (group, hosts) in dictionary(&scope.variable("groups")?.unwrap_or_default())? {
        for host in &hosts.iterate()? {
            inventory.add_host(&host.to_str(), &[group.to_string()], &Map::new())?;
        }
    }
    Ok(inventory
        .select_value(&args.positional.iter().filter(|term| !term.is_none()).collect(), scope.engine())?
        .iter()
        .map(|host| host.name.untrusted().into())
        .collect())
}

#[cfg(test)]
mod tests {
    use playbox_template::controller::Unrestricted;
    use playbox_value::Span;

    use super::*;

    #[test]
    fn settings_are_looked_up_by_ansibles_names() {
        let engine = Engine::new(Arc::new(Unrestricted::default()), library(Arc::default()));
        let evaluate = |text| engine.scope(&Map::new()).evaluate(&Value::trusted(text, Span::whole("<test>", text)));
        assert_eq!(evaluate("q('config', 'DEFAULT_REMOTE_USER')").unwrap().repr(), "[None]");
        assert_eq!(evaluate("q('config', 'NOPE', on_missing='skip')").unwrap().repr(), "[]");
    }
}
