//! Finds Python filters, tests, lookups, and inventory and vars plugins, and makes them callable.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use playbox_context::Context;
use playbox_template::{Engine, Filter, Foreign, ForeignPlugin, Kind, Lookup, Scope, Takes, Test};
use playbox_value::{Args, Error, Map, Result, Value, limits, yaml};

use super::confined::Terms;
use super::conversation::{Plugin, Request};
use super::search::plain;
use super::{Bridge, Folders};

/// Whether a file lists the names that it offers, instead of having its own.
fn is_listed(kind: Kind) -> bool {
    matches!(kind, Kind::Filter | Kind::Test)
}

/// The names that a Python file seems to offer, and whether those are all.
struct Offer {
    file: PathBuf,
    names: Vec<String>,
    is_complete: bool,
}

#[derive(Default)]
pub(super) struct Index {
    /// The project's own, which Ansible prefers to its built-in ones.
    own: HashMap<String, Vec<ForeignPlugin>>,
    /// The project's files that work out the names that they offer.
    unlisted: Vec<(Kind, PathBuf)>,
    installed: HashMap<(Kind, String), Option<ForeignPlugin>>,
}

impl Bridge {
    /// Reads the plugin folders in a playbook's or a role's folder, or with `None` the configured ones.
    pub(super) fn index_plugins(&self, within: Option<&Path>) {
        self.prepared.lock().clear();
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
                for Offer { names, is_complete, .. } in self.offers(kind, folder) {
                    index.unlisted.extend((!is_complete).then(|| (kind, folder.clone())));
                    for name in names {
                        let plugin = ForeignPlugin { kind, name: name.clone(), folder: Some(folder.clone()) };
                        index.own.entry(name).or_default().push(plugin);
                    }
                }
            }
        }
        self.has_own_plugins.store(!index.own.is_empty(), Ordering::Release);
    }

    pub(super) fn python_files(&self, folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
        let is_plugin =
            |path: &PathBuf| path.extension().is_some_and(|end| end == "py") && !path.ends_with("__init__.py");
        self.controller.list(folder).into_iter().flatten().filter(is_plugin)
    }

    fn offers(&self, kind: Kind, folder: &Path) -> Vec<Offer> {
        let offer = |file: PathBuf| {
            let (names, is_complete) = match is_listed(kind) {
                true => listed(&String::from_utf8_lossy(&self.controller.read(&file).unwrap_or_default()), kind),
                false => (Vec::from_iter(file.file_stem().map(|stem| stem.to_string_lossy().into())), true),
            };
            Offer { file, names, is_complete }
        };
        self.python_files(folder).map(offer).collect()
    }

    /// The file that holds a plugin, or for a filter or a test that no file lists, each that may.
    pub(super) fn plugin_files(&self, plugin: &Plugin) -> Vec<PathBuf> {
        let own = plugin.folder.as_ref().map(|folder| folder.join(&plugin.name));
        let Some(stem) = own.or_else(|| self.stem(plugin.kind, &plugin.name)) else { return Vec::new() };
        if !plugin.is_pure() {
            return Vec::from_iter(self.python_at(&stem));
        }
        let kind = if plugin.kind == Kind::Test.name() { Kind::Test } else { Kind::Filter };
        let (listing, others): (Vec<Offer>, Vec<Offer>) =
            (self.offers(kind, stem.parent().unwrap_or(&stem)).into_iter())
                .partition(|offer| offer.names.iter().any(|name| stem.ends_with(name)));
        let is_unlisted = listing.is_empty();
        let unsure = others.into_iter().filter(|offer| is_unlisted && !offer.is_complete);
        listing.into_iter().chain(unsure).map(|offer| offer.file).collect()
    }

    /// The project's folders of the plugins that a template can name.
    pub(super) fn own_plugin_folders(&self) -> Vec<(&'static str, PathBuf)> {
        let Folders { filter_plugins, test_plugins, lookup_plugins, .. } = &self.configured;
        let kinds = [("filter", filter_plugins), ("test", test_plugins), ("lookup", lookup_plugins)];
        let folders = kinds.into_iter().flat_map(|(kind, configured)| {
            self.own_folders(&format!("{kind}_plugins"), configured).into_iter().map(move |folder| (kind, folder))
        });
        folders.filter(|(_, folder)| self.controller.is_dir(folder)).collect()
    }

    fn installed_plugin(&self, kind: Kind, written: &str) -> Option<ForeignPlugin> {
        let name = self.redirects(kind.name(), written).pop()?;
        let stem = self.stem(kind.name(), &name)?;
        let short = name.rsplit('.').next()?;
        let offers = |Offer { names, is_complete, .. }: &Offer| {
            names.iter().any(|name| name == short) || (!is_complete && !name.starts_with("ansible.builtin."))
        };
        let exists = (self.python_at(&stem).is_some() && !name.starts_with("ansible.builtin."))
            || self.offers(kind, stem.parent()?).iter().any(offers);
        exists.then_some(ForeignPlugin { kind, name, folder: None })
    }

    /// Whether the bridge runs it. If not, the sandbox does.
    pub fn bridges_plugin(&self, name: &str) -> bool {
        self.permission.covers(name)
    }

    pub fn admit_plugin(&self, plugin: &Plugin, context: &Context) -> Result<()> {
        let place = |error: Error| match &plugin.folder {
            Some(folder) => error.with_hint(format!("it is in {}", folder.display())),
            None => error,
        };
        if self.bridges_plugin(&plugin.name) {
            self.permission.admit(&format!("{} plugin", plugin.kind), &plugin.name, context).map_err(place)?;
        }
        self.required_installation(&plugin.name).map(drop)
    }

    pub(super) fn ask<'a>(&self, scope: &Scope, request: &Request, terms: impl FnOnce() -> Terms<'a>) -> Result<Value> {
        match self.bridges_plugin(&request.plugin.name) {
            true => self.ask_helper(scope, request),
            false => self.ask_sandbox(scope, request, terms()),
        }
    }

    fn apply(&self, plugin: &Plugin, scope: &Scope, input: Option<&Value>, args: &Args) -> Result<Value> {
        let positional = input.into_iter().chain(&args.positional).collect();
        let request = Request { plugin, positional, keywords: args.keywords.iter().cloned().collect() };
        self.ask(scope, &request, || if plugin.is_pure() { Terms::default() } else { terms_of_lookup(scope, &request) })
    }

    /// The `hosts` and `groups` that an inventory plugin gives for its file, if there is a plugin of that name.
    pub fn inventory(&self, engine: &Engine, name: &str, file: &Path) -> Option<Result<Value>> {
        let plugin = Plugin::from(engine.foreign_plugin(Kind::Inventory, name)?);
        let request = Request { plugin: &plugin, positional: [file].into_iter().collect(), keywords: Map::new() };
        let terms = || {
            let source = String::from_utf8_lossy(&self.controller.read(file).unwrap_or_default()).into_owned();
            let arguments = yaml::load(&source).ok().and_then(|options| options.to_map()).unwrap_or_default();
            let names = file_options(&arguments)
                .flat_map(|value| value.as_list().map_or(std::slice::from_ref(value), |items| items));
            let names = names.filter_map(Value::as_str).filter(|name| is_name(name));
            let named = names
                .flat_map(|name| [file.with_file_name(name), name.into()])
                .filter_map(|path| std::path::absolute(path).ok());
            let files = [file.into()].into_iter().chain(named.filter(|path| self.controller.exists(path))).collect();
            Terms { arguments, source, files, ..Terms::default() }
        };
        let ask = |()| self.ask(&engine.scope(&Map::new()), &request, terms);
        Some(self.admit_plugin(&plugin, &engine.context).and_then(ask))
    }

    /// Runs an action plugin, which only the sandbox does. `task` describes the task to it.
    pub fn act(&self, plugin: &Plugin, scope: &Scope, task: Map, terms: Terms) -> Result<Value> {
        self.ask_sandbox(scope, &Request { plugin, positional: Value::None, keywords: task }, terms)
    }
}

/// With dictionaries for its lazy mappings. An undefined item stays, and is an error only if the filter reads it.
fn filled(value: &Value) -> Result<Value> {
    fn within(value: &Value, depth: usize) -> Result<Value> {
        match value {
            _ if depth > limits::NESTING => Err(Error::new("the value is nested too deeply for a Python filter")),
            Value::Lazy(_) => within(&value.to_map().unwrap_or_default().into(), depth),
            _ => value.try_map_items(|item| within(item, depth + 1)),
        }
    }
    within(value, 0)
}

/// A lookup may read what its terms name on the search path, and the files that its options name.
fn terms_of_lookup<'a>(scope: &Scope, Request { positional, keywords, .. }: &Request) -> Terms<'a> {
    let files =
        [positional].into_iter().chain(file_options(keywords)).flat_map(|value| named_files(scope, value)).collect();
    let mut arguments = keywords.clone();
    arguments.insert("terms", positional.clone());
    Terms { arguments, files, ..Terms::default() }
}

fn file_options(options: &Map) -> impl Iterator<Item = &Value> {
    let is_for_a_file = |key: &str| ["path", "file", "dir", "src", "config"].iter().any(|word| key.contains(word));
    options.iter().filter(move |(key, _)| is_for_a_file(&key.to_str())).map(|(_, value)| value)
}

/// The root, and `.` or `..` alone, name no file.
fn is_name(text: &str) -> bool {
    text.len() < 4096 && !text.contains('\n') && text.contains(char::is_alphanumeric)
}

/// The controller's files and folders that a value's strings name.
pub fn named_files(scope: &Scope, value: &Value) -> Vec<PathBuf> {
    match value {
        Value::Map(map) => map.get("path").map(|path| named_files(scope, path)).unwrap_or_default(),
        Value::List(items) => items.iter().flat_map(|item| named_files(scope, item)).collect(),
        _ => {
            let Some(name) = value.as_str().filter(|name| is_name(name)) else { return Vec::new() };
            let found = ["files", "templates"].into_iter().filter_map(|folder| scope.find_file(folder, name).ok());
            let in_current = Some(PathBuf::from(name)).filter(|path| scope.controller().exists(path));
            let mut files: Vec<_> = found.chain(in_current).filter_map(|path| std::path::absolute(path).ok()).collect();
            files.dedup();
            files
        }
    }
}

impl Foreign for Bridge {
    fn own_plugin(&self, kind: Kind, name: &str) -> Option<ForeignPlugin> {
        let index = self.has_own_plugins().then(|| self.plugins.read())?;
        let name = name.strip_prefix("ansible.legacy.").unwrap_or(name);
        index.own.get(name)?.iter().find(|plugin| plugin.kind == kind).cloned()
    }

    fn other_plugin(&self, kind: Kind, name: &str) -> Option<ForeignPlugin> {
        let name = plain(name)?;
        let key = (kind, name.to_owned());
        if let Some(known) = self.plugins.read().installed.get(&key) {
            return known.clone();
        }
        let guessed = || {
            let index = self.plugins.read();
            let (_, folder) = index.unlisted.iter().find(|(other, _)| *other == kind && !name.contains('.'))?;
            Some(ForeignPlugin { kind, name: name.into(), folder: Some(folder.clone()) })
        };
        let found = self.installed_plugin(kind, name).or_else(guessed);
        self.plugins.write().installed.insert(key, found.clone());
        found
    }

    fn aliases(&self, kind: Kind, name: &str) -> Vec<String> {
        let name = plain(name).filter(|name| name.contains('.'));
        name.map(|name| self.redirects(kind.name(), name).split_off(1)).unwrap_or_default()
    }

    fn filter(self: Arc<Self>, plugin: ForeignPlugin, context: &Context) -> Result<Filter> {
        let plugin = Plugin::from(plugin);
        self.admit_plugin(&plugin, context)?;
        let mut filter = Filter::new(move |scope, input, args| {
            self.apply(&plugin, scope, Some(&filled(input)?), &args.try_map(filled)?)
        });
        filter.takes(Takes::Containers).volatile();
        Ok(filter)
    }

    fn test(self: Arc<Self>, plugin: ForeignPlugin, context: &Context) -> Result<Test> {
        let plugin = Plugin::from(plugin);
        self.admit_plugin(&plugin, context)?;
        let test = Test::new(move |scope, input, args| {
            self.apply(&plugin, scope, Some(input), args).map(|verdict| verdict.as_bool() == Some(true))
        });
        Ok(test.volatile_if(true))
    }

    fn lookup(self: Arc<Self>, plugin: ForeignPlugin, context: &Context) -> Result<Lookup> {
        let plugin = Plugin::from(plugin);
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
