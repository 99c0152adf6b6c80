//! Finds Python filters, tests, lookups and inventory plugins, and makes them callable.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use playbox_context::Context;
use playbox_template::{Engine, Filter, Foreign, ForeignPlugin as Plugin, Kind, Lookup, Scope, Test};
use playbox_value::{Args, Map, Result, Value};

use super::Bridge;
use super::helper::Request;
use super::search::plain;

/// Whether a file lists the names that it offers, instead of having its own.
fn is_listed(kind: Kind) -> bool {
    matches!(kind, Kind::Filter | Kind::Test)
}

#[derive(Default)]
pub(super) struct Index {
    /// The project's own, which Ansible prefers to its built-in ones.
    own: HashMap<String, Vec<Plugin>>,
    /// The project's files that work out the names that they offer.
    unlisted: Vec<(Kind, PathBuf)>,
    installed: HashMap<(Kind, String), Option<Plugin>>,
}

impl Bridge {
    /// Reads the plugin folders in a playbook's or a role's folder, or with `None` the configured ones.
    pub(super) fn index_plugins(&self, within: Option<&Path>) {
        let mut index = self.plugins.write();
        index.installed.retain(|_, plugin| plugin.is_some());
        for (kind, configured) in [
            (Kind::Filter, &self.configured.filter_plugins),
            (Kind::Test, &self.configured.test_plugins),
            (Kind::Lookup, &self.configured.lookup_plugins),
            (Kind::Inventory, &self.configured.inventory_plugins),
        ] {
            let own = within.map(|folder| vec![folder.join(format!("{}_plugins", kind.name()))]);
            for folder in own.as_ref().unwrap_or(configured) {
                for (names, is_complete) in self.offers(kind, folder) {
                    index.unlisted.extend((!is_complete).then(|| (kind, folder.clone())));
                    for name in names {
                        let plugin = Plugin { kind, name: name.clone(), folder: Some(folder.clone()) };
                        index.own.entry(name).or_default().push(plugin);
                    }
                }
            }
        }
        self.has_own_plugins.store(!index.own.is_empty(), Ordering::Release);
    }

    /// For each Python file in a folder, the names that it seems to offer, and whether those are all.
    fn offers(&self, kind: Kind, folder: &Path) -> Vec<(Vec<String>, bool)> {
        let is_plugin =
            |path: &PathBuf| path.extension().is_some_and(|end| end == "py") && !path.ends_with("__init__.py");
        let names = |path: PathBuf| match is_listed(kind) {
            true => listed(&String::from_utf8_lossy(&self.controller.read(&path).unwrap_or_default()), kind),
            false => (Vec::from_iter(path.file_stem().map(|stem| stem.to_string_lossy().into())), true),
        };
        self.controller.list(folder).into_iter().flatten().filter(is_plugin).map(names).collect()
    }

    fn installed_plugin(&self, kind: Kind, written: &str) -> Option<Plugin> {
        let name = self.redirects(kind.name(), written).pop()?;
        let stem = self.stem(kind.name(), &name)?;
        let short = name.rsplit('.').next()?;
        let offers = |(names, is_complete): &(Vec<String>, bool)| {
            names.iter().any(|name| name == short) || (!is_complete && !name.starts_with("ansible.builtin."))
        };
        let exists = (self.python_at(&stem).is_some() && !name.starts_with("ansible.builtin."))
            || self.offers(kind, stem.parent()?).iter().any(offers);
        exists.then_some(Plugin { kind, name, folder: None })
    }

    fn admit_plugin(&self, plugin: &Plugin, context: &Context) -> Result<()> {
        let place = |error: playbox_value::Error| match &plugin.folder {
            Some(folder) => error.with_hint(format!("it is in {}", folder.display())),
            None => error,
        };
        self.permission.admit(&format!("{} plugin", plugin.kind.name()), &plugin.name, context).map_err(place)?;
        self.required_installation(&plugin.name).map(drop)
    }

    fn apply(&self, plugin: &Plugin, scope: &Scope, input: Option<&Value>, args: &Args) -> Result<Value> {
        let positional = input.into_iter().chain(&args.positional).collect();
        let keywords = args.keywords.iter().cloned().collect();
        self.ask(scope, &Request { plugin, positional, keywords })
    }

    /// The `hosts` and `groups` that an inventory plugin gives for its file, if there is a plugin of that name.
    pub fn inventory(&self, engine: &Engine, name: &str, file: &Path) -> Option<Result<Value>> {
        let plugin = engine.foreign_plugin(Kind::Inventory, name)?;
        let ask = |()| self.apply(&plugin, &engine.scope(&Map::new()), Some(&file.into()), &Args::default());
        Some(self.admit_plugin(&plugin, &engine.context).and_then(ask))
    }
}

impl Foreign for Bridge {
    fn own_plugin(&self, kind: Kind, name: &str) -> Option<Plugin> {
        let index = self.has_own_plugins().then(|| self.plugins.read())?;
        let name = name.strip_prefix("ansible.legacy.").unwrap_or(name);
        index.own.get(name)?.iter().find(|plugin| plugin.kind == kind).cloned()
    }

    fn other_plugin(&self, kind: Kind, name: &str) -> Option<Plugin> {
        let name = plain(name)?;
        let key = (kind, name.to_owned());
        if let Some(known) = self.plugins.read().installed.get(&key) {
            return known.clone();
        }
        let guessed = || {
            let index = self.plugins.read();
            let (_, folder) = index.unlisted.iter().find(|(other, _)| *other == kind && !name.contains('.'))?;
            Some(Plugin { kind, name: name.into(), folder: Some(folder.clone()) })
        };
        let found = self.installed_plugin(kind, name).or_else(guessed);
        self.plugins.write().installed.insert(key, found.clone());
        found
    }

    fn aliases(&self, kind: Kind, name: &str) -> Vec<String> {
        let name = plain(name).filter(|name| name.contains('.'));
        name.map(|name| self.redirects(kind.name(), name).split_off(1)).unwrap_or_default()
    }

    fn filter(self: Arc<Self>, plugin: Plugin, context: &Context) -> Result<Filter> {
        self.admit_plugin(&plugin, context)?;
        Ok(Filter::new(move |scope, input, args| self.apply(&plugin, scope, Some(input), args)).volatile_if(true))
    }

    fn test(self: Arc<Self>, plugin: Plugin, context: &Context) -> Result<Test> {
        self.admit_plugin(&plugin, context)?;
        let test = Test::new(move |scope, input, args| {
            self.apply(&plugin, scope, Some(input), args).map(|verdict| verdict.as_bool() == Some(true))
        });
        Ok(test.volatile_if(true))
    }

    fn lookup(self: Arc<Self>, plugin: Plugin, context: &Context) -> Result<Lookup> {
        self.admit_plugin(&plugin, context)?;
        Ok(Lookup::new(move |scope, args| {
            let found = self.apply(&plugin, scope, None, args)?;
            Ok(found.as_list().map_or_else(|| vec![found.clone()], |items| items.to_vec()))
        }))
    }
}

/// The names that a file's `filters()` or `tests()` gives, by its text, and whether those are surely all.
fn listed(source: &str, kind: Kind) -> (Vec<String>, bool) {
    let depth = |line: &str| line.len() - line.trim_start().len();
    let head = format!("def {}s(", kind.name());
    let code = || source.lines().map(|line| line.split('#').next().unwrap_or_default());
    let mut lines = code().filter(|line| !line.trim().is_empty()).skip_while(|line| !line.contains(&head));
    let Some(first) = lines.next() else { return (Vec::new(), true) };
    let body: Vec<&str> = [first].into_iter().chain(lines.take_while(|line| depth(line) > depth(first))).collect();
    let mut names: Vec<String> = body.iter().flat_map(|line| keys(line)).collect();
    if body.iter().any(|line| line.contains("dict(")) {
        let pieces = body.iter().flat_map(|line| line.split(['(', ',']));
        let keywords = pieces.filter_map(|piece| Some(piece.split_once('=')?.0.trim_start()));
        names.extend(keywords.filter(|word| plain(word).is_some()).map(String::from));
    }
    let computes = |line: &&str| [" for ", ".update(", "**"].iter().any(|sign| line.contains(sign));
    let is_complete = !names.is_empty() && !body.iter().any(computes);
    if !is_complete {
        let functions = code().filter_map(|line| Some(line.strip_prefix("def ")?.split_once('(')?.0));
        let functions: Vec<&str> = functions.chain(["lambda"]).collect();
        let names_one = |line: &&str| line.split([':', ' ', ',', '}']).any(|word| functions.contains(&word));
        names.extend(code().filter(names_one).flat_map(keys).chain(functions.iter().map(|name| name.to_string())));
    }
    (names, is_complete)
}

/// The quoted words that stand as keys in a line.
fn keys(line: &str) -> Vec<String> {
    let pieces: Vec<&str> = line.split(['\'', '"']).collect();
    let is_key = |after: &str| after.trim_start().starts_with(':') || after.starts_with("] =");
    let keys = pieces.windows(2).skip(1).filter(|pair| plain(pair[0]).is_some() && is_key(pair[1]));
    keys.map(|pair| pair[0].to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_for_the_names_that_it_offers() {
        let offers = |body: &str| {
            let source = format!("def a(x):\n  return {{'no': 1}}\nclass M:\n  def filters(self):\n    {body}\n");
            listed(&source, Kind::Filter)
        };
        assert_eq!(offers("return {'b': a, \"c\" : a}  # 'd': a"), (vec!["b".into(), "c".into()], true));
        assert_eq!(offers("return dict(b=a,\n      c=a)"), (vec!["b".into(), "c".into()], true));
        let (names, is_complete) = offers("return {f.__name__: f for f in [a]}");
        assert!(!is_complete && names.contains(&"a".into()) && !names.contains(&"no".into()));
    }
}
