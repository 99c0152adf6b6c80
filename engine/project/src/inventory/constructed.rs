//! The `constructed` plugin: variables and groups computed for the hosts of earlier sources.

use playbox_template::{Overlay, Scope};
use playbox_value::yaml::Node;
use playbox_value::{Error, Map, Result, Value};

use super::Inventory;
use super::graph::valid_group_name;
use super::tree::entries;
use crate::fact_cache::FactCache;

const OPTIONS: [&str; 8] = [
    "plugin",
    "strict",
    "compose",
    "groups",
    "keyed_groups",
    "leading_separator",
    "use_vars_plugins",
    "use_extra_vars",
];

struct Rules<'a> {
    /// Whether an expression that fails for some host is an error, rather than skipped for that host.
    strict: bool,
    leading_separator: bool,
    use_vars_plugins: bool,
    extra_vars: Map,
    facts: Option<FactCache>,
    compose: &'a [(Node, Node)],
    groups: &'a [(Node, Node)],
    keyed_groups: &'a [Node],
}

impl Rules<'_> {
    fn tolerate<T>(&self, outcome: Result<T>, rule: &Node) -> Result<Option<T>> {
        match outcome {
            Err(error) if self.strict => Err(error.at(&rule.span)),
            outcome => Ok(outcome.ok()),
        }
    }
}

impl Inventory {
    pub(super) fn construct(&mut self, root: &Node) -> Result<()> {
        for (key, _) in entries(root, "a plugin's options")? {
            let name = key.to_value().to_str().into_owned();
            if !OPTIONS.contains(&&*name) {
                let warning = playbox_value::Diagnostic::warning(format!("`constructed` has no option `{name}`"));
                self.engine.warn(warning.at(&key.span).suggest(&name, OPTIONS));
            }
        }
        let section = |name| root.get(name).map_or(Ok(&[][..]), |node| entries(node, name));
        let keyed_groups = root.get("keyed_groups").filter(|node| !node.is_null());
        let keyed_groups = keyed_groups.map(|node| node.as_list().ok_or_else(|| node.error("expected a list")));
        let rules = Rules {
            strict: flag(root, "strict", false)?,
            leading_separator: flag(root, "leading_separator", true)?,
            use_vars_plugins: flag(root, "use_vars_plugins", false)?,
            extra_vars: self.plugin_extra_vars(root)?,
            facts: FactCache::new(&self.settings, self.engine.controller.clone(), false),
            compose: section("compose")?,
            groups: section("groups")?,
            keyed_groups: keyed_groups.transpose()?.unwrap_or_default(),
        };
        for host in 0..self.graph.hosts.len() {
            let name = self.graph.hosts[host].name.clone();
            self.construct_host(host, &rules).map_err(|error| error.context(format_args!("for the host {name}")))?;
        }
        Ok(())
    }

    pub(super) fn plugin_extra_vars(&self, root: &Node) -> Result<Map> {
        let wanted = flag(root, "use_extra_vars", self.settings.inventory_use_extra_vars)?;
        Ok(if wanted { self.extra_vars.clone() } else { Map::new() })
    }

    fn construct_host(&mut self, host: usize, rules: &Rules) -> Result<()> {
        let facts = rules.facts.as_ref().and_then(|cache| cache.load(&self.graph.hosts[host].name)).unwrap_or_default();
        let mut composed = Map::new();
        self.with_scope(host, rules, &facts, |scope| {
            for (name, expression) in rules.compose {
                let value = rules.tolerate(evaluate(scope, expression), expression)?;
                composed.extend(value.map(|value| (name.to_value().as_key(), value)));
            }
            Ok(())
        })?;
        self.graph.set_host_vars(host, &composed);

        let mut groups = Vec::new();
        self.with_scope(host, rules, &facts, |scope| {
            for (name, condition) in rules.groups {
                if rules.tolerate(scope.condition(&condition.to_value()), condition)? == Some(true) {
                    groups.push((name.to_value().to_str().into_owned(), None));
                }
            }
            rules.keyed_groups.iter().try_for_each(|rule| keyed_groups(scope, rules, rule, &mut groups))
        })?;
        for (name, parent) in groups {
            let group = self.graph.add_group(&valid_group_name(&name))?;
            self.graph.join(host, group);
            if let Some(parent) = parent {
                let parent = self.graph.add_group(&valid_group_name(&parent))?;
                self.graph.add_child(parent, group)?;
            }
        }
        Ok(())
    }

    fn with_scope(
        &self,
        host: usize,
        rules: &Rules,
        facts: &Map,
        work: impl FnOnce(&Scope) -> Result<()>,
    ) -> Result<()> {
        let host = &self.graph.hosts[host];
        let mut top = facts.clone();
        top.extend(&rules.extra_vars);
        top.insert("inventory_hostname", host.name.clone());
        top.insert("inventory_hostname_short", host.short_name());
        top.insert("group_names", self.group_names(host));
        work(&self.engine.scope(&Overlay { top: &top, base: &self.layers(host, rules.use_vars_plugins)? }))
    }
}

fn flag(options: &Node, name: &str, default: bool) -> Result<bool> {
    let Some(node) = options.get(name) else { return Ok(default) };
    node.to_value().to_boolean().ok_or_else(|| node.error(format!("`{name}` must be true or false")))
}

fn evaluate(scope: &Scope, expression: &Node) -> Result<Value> {
    let value = expression.to_value();
    if value.as_str().is_none() {
        return scope.render(&value);
    }
    scope.evaluate(&value)?.fully_defined().cloned()
}

/// Adds the groups that one rule puts a host in, each with its parent.
fn keyed_groups(scope: &Scope, rules: &Rules, rule: &Node, groups: &mut Vec<(String, Option<String>)>) -> Result<()> {
    let expression = rule.get("key").ok_or_else(|| rule.error("a keyed group needs a `key`"))?;
    let text = |name| rule.get(name).filter(|node| !node.is_null()).map(|node| node.to_value().to_str().into_owned());
    let (prefix, default) = (text("prefix").unwrap_or_default(), text("default_value"));
    let separator = text("separator").unwrap_or_else(|| "_".into());
    if default.is_some() && rule.get("trailing_separator").is_some() {
        return Err(rule.error("`default_value` and `trailing_separator` cannot be used together"));
    }
    let Some(key) = rules.tolerate(evaluate(scope, expression), expression)? else { return Ok(()) };
    let parent = rule.get("parent_group").map(|node| scope.render(&node.to_value())).transpose();
    let Some(parent) = rules.tolerate(parent, rule)? else { return Ok(()) };
    let parent = parent.filter(Value::is_truthy).map(|parent| parent.to_str().into_owned());

    let is_blank = |value: &Value| value.is_none() || value.as_str() == Some("");
    let or_default = |value: &Value| default.clone().filter(|_| is_blank(value)).unwrap_or(value.to_str().into_owned());
    let trailing_separator = flag(rule, "trailing_separator", true)?;
    let pair = |(name, value): (&Value, &Value)| match or_default(value) {
        value if value.is_empty() && !trailing_separator => name.to_str().into_owned(),
        value => format!("{name}{separator}{value}"),
    };
    let names: Vec<String> = match &key {
        Value::List(items) => items.iter().map(or_default).collect(),
        Value::Map(map) => map.iter().map(pair).collect(),
        _ if is_blank(&key) && default.is_some() => vec![or_default(&key)],
        _ if key.is_omit() || !key.is_truthy() => {
            return rules.tolerate(Err::<(), _>(Error::new("the key is empty")), expression).map(drop);
        }
        Value::Str(name) => vec![name.to_string()],
        _ => {
            return Err(
                expression.error(format!("a key must be a string, a list or a mapping, not a {}", key.type_name()))
            );
        }
    };
    let separator = if prefix.is_empty() && !rules.leading_separator { "" } else { &separator };
    groups.extend(names.into_iter().map(|name| (format!("{prefix}{separator}{name}"), parent.clone())));
    Ok(())
}
