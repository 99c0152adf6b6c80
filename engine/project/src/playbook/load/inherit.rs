//! Lays the keywords of a play, a role, an import, a block or a task over those around it.

use std::sync::Arc;

use playbox_value::yaml::Node;
use playbox_value::{Diagnostic, ErrorKind, Map, Result, Value};

use super::vocabulary::Place;
use super::{Reader, given, one_or_many, settings, text_of, wrong_type};
use crate::playbook::scope::Scope;
use crate::playbook::{Keywords, Setting};

impl Reader<'_> {
    /// The scope inside `map`, with its `vars`.
    pub(super) fn enter(&mut self, map: &Node, place: Place, outer: &Scope) -> Scope {
        let mut scope = outer.clone();
        overlay(&mut scope.vars, &self.vars(map));
        self.inherit(map, place, &mut scope);
        scope
    }

    /// Applies the keywords of `map` that `place` takes, other than `vars`.
    pub(super) fn inherit(&mut self, map: &Node, place: Place, scope: &mut Scope) {
        // First, because `module_defaults` names modules.
        if let Some(node) = map.get("collections") {
            let own = scope.play.own_collection.iter().cloned();
            Arc::make_mut(&mut scope.keywords).collections =
                own.chain(one_or_many(Some(node)).iter().map(text_of)).collect();
        }
        let mut unused = Keywords::default();
        for (key, node) in map.as_map().unwrap_or_default() {
            let Some(keyword) = key.as_str() else { continue };
            match keyword {
                "when" if place.takes(keyword) => {
                    Arc::make_mut(&mut scope.keywords).when.extend(settings(map, keyword))
                }
                "tags" => self.add_tags(node, scope),
                "environment" if place.takes(keyword) => {
                    Arc::make_mut(&mut scope.keywords).environment.extend(settings(map, keyword));
                }
                "module_defaults" if place.takes(keyword) => self.add_module_defaults(node, scope),
                // Tasks that set nothing go on sharing their surroundings' keywords.
                _ if unused.slot(keyword).is_some() && place.takes(keyword) => set(scope, keyword, node),
                _ => {}
            }
        }
    }

    pub(super) fn add_tags(&mut self, node: &Node, scope: &mut Scope) {
        // Nothing selects handlers by their tags.
        if scope.in_handlers {
            return;
        }
        let tags = self.tags(node, scope);
        for tag in self.check(tags).unwrap_or_default() {
            if !scope.keywords.tags.contains(&tag) {
                Arc::make_mut(&mut scope.keywords).tags.push(tag);
            }
        }
    }

    fn tags(&self, node: &Node, scope: &Scope) -> Result<Vec<String>> {
        let written = match node.to_value() {
            Value::None => Value::from(Vec::<Value>::new()),
            Value::Str(text) | Value::Template(text) => text.split(',').map(|tag| text.derive(tag.trim())).collect(),
            list @ Value::List(_) => list,
            _ => return Err(wrong_type(node, "`tags` must be a list or a string").with_kind(ErrorKind::Other)),
        };
        let rendered = self.render(&written, &node.span, scope).map_err(|error| error.with_kind(ErrorKind::Other))?;
        let mut tags = Vec::new();
        for entry in rendered.iterate()? {
            tags.extend(entry.as_list().map_or(std::slice::from_ref(&entry), |list| list).iter().map(Value::to_string));
        }
        Ok(tags)
    }

    /// The `vars` keyword of `map`.
    pub(super) fn vars(&mut self, map: &Node) -> Map {
        let entries = self.map(map.get("vars"), "`vars`");
        let valid = entries.iter().filter(|(key, _)| self.check(variable_name(key)).is_some());
        valid.map(|(key, value)| (key.to_value(), value.to_value())).collect()
    }
}

/// Sets a keyword for which the nearest setting wins. An empty value undoes the outer one.
pub(super) fn set(scope: &mut Scope, keyword: &str, node: &Node) {
    if let Some(slot) = Arc::make_mut(&mut scope.keywords).slot(keyword) {
        // Only for `delegate_to` does `omit` undo the outer setting too.
        let outer = slot.take().filter(|_| keyword != "delegate_to");
        *slot = given(Some(node)).map(|node| Setting::of_keyword(keyword, node)).map(|setting| Setting {
            outer: outer.filter(|_| setting.value.needs_rendering()).map(Arc::new),
            ..setting
        });
    }
}

pub(super) fn overlay(base: &mut Map, top: &Map) {
    crate::config::HashBehaviour::Replace.combine(base, top);
}

pub(super) fn variable_name(node: &Node) -> Result<&str> {
    node.as_str().filter(|name| crate::names::is_variable_name(name)).ok_or_else(|| {
        Diagnostic::new(format!("`{}` is not a valid variable name", text_of(node)))
            .at(&node.span)
            .with_hint("use letters, digits and underscores, and do not start with a digit")
    })
}
