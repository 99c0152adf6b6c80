//! Reads inventories that are trees of groups: YAML, JSON and TOML.

use std::sync::Arc;

use playbox_value::yaml::{Node, NodeKind, resolve_plain};
use playbox_value::{Diagnostic, Error, Map, Result, Source, Span, Value};

use super::{Inventory, address};

impl Inventory {
    pub(super) fn read_tree(&mut self, root: &Node, origin: &Map) -> Result<()> {
        for (name, body) in entries(root, "an inventory")? {
            if body.as_map().is_some() || body.is_null() {
                self.read_group(name, body, origin)?;
            } else {
                let message = format!(
                    "`{}` is ignored: a group is a mapping, and this is of type {}",
                    key_text(name),
                    body.type_name()
                );
                self.engine.warn(Diagnostic::warning(message).at(&name.span));
            }
        }
        Ok(())
    }

    fn read_group(&mut self, name: &Node, body: &Node, origin: &Map) -> Result<usize> {
        let group = self.graph.add_group(&key_text(name)).map_err(|error| error.at(&name.span))?;
        for (key, content) in entries(body, "a group")? {
            match key.as_str() {
                Some("vars") => self.graph.set_group_vars(group, mapping(content, "`vars`")?)?,
                Some("hosts") => {
                    for (entry, vars) in members(content, "`hosts`")? {
                        let (names, port) =
                            address::expand(&key_text(&entry)).map_err(|error| entry.error(&error.message))?;
                        let added = self.add_hosts(&names, port, group, &mapping(&vars, "a host's variables")?, origin);
                        added.map_err(|error| error.at(&entry.span))?;
                    }
                }
                Some("children") => {
                    for (name, body) in members(content, "`children`")? {
                        let child = self.read_group(&name, &body, origin)?;
                        self.graph.add_child(group, child).map_err(|error| error.at(&name.span))?;
                    }
                }
                _ => {
                    let message = format!("`{}` is ignored: a group has `hosts`, `vars` and `children`", key_text(key));
                    self.engine.warn(Diagnostic::warning(message).at(&key.span));
                }
            }
        }
        Ok(group)
    }

    pub(super) fn read_toml(&mut self, source: &Arc<Source>, origin: &Map) -> Result<()> {
        source.require_utf8()?;
        let table = toml::de::DeTable::parse(source.text())
            .map_err(|error| Error::syntax(error.message()).at(&source.span(error.span().unwrap_or(0..0))))?;
        let span = source.span(table.span());
        self.read_tree(&toml_node(&toml::de::DeValue::Table(table.into_inner()), span)?, origin)
    }
}

/// A name as it is written, so that a host `010` or `no` is not read as a number or a boolean.
fn key_text(key: &Node) -> String {
    key.as_str().unwrap_or(key.span.text()).to_owned()
}

pub(super) fn entries<'a>(node: &'a Node, what: &str) -> Result<&'a [(Node, Node)]> {
    match node.as_map() {
        Some(entries) => Ok(entries),
        None if node.is_null() => Ok(&[]),
        None => Err(node.error(format!("{what} must be a mapping, not a {}", node.type_name()))),
    }
}

fn mapping(node: &Node, what: &str) -> Result<Map> {
    if !node.to_value().is_truthy() {
        return Ok(Map::new());
    }
    Ok(entries(node, what)?.iter().map(|(key, value)| (key.to_value().as_key(), value.to_value())).collect())
}

/// Names with their contents. A lone name, or a list of names as TOML has for children, has none.
fn members(node: &Node, what: &str) -> Result<Vec<(Node, Node)>> {
    let bare = |name: &Node| (name.clone(), Node::from_value(&Value::None, &name.span));
    match node.as_list() {
        Some(names) if names.iter().all(|name| name.as_str().is_some()) => Ok(names.iter().map(bare).collect()),
        _ if node.as_str().is_some() => Ok(vec![bare(node)]),
        _ => Ok(entries(node, what)?.to_vec()),
    }
}

fn toml_node(value: &toml::de::DeValue, span: Span) -> Result<Node> {
    use toml::de::DeValue;
    let at = |range| span.source().span(range);
    let node = |value: &toml::Spanned<DeValue>| toml_node(value.get_ref(), at(value.span()));
    let invalid = || Error::syntax("this number is not valid").at(&span);
    let kind = match value {
        DeValue::String(text) => NodeKind::Scalar(Value::trusted(text, span.clone())),
        DeValue::Integer(number) => {
            NodeKind::Scalar(Value::parse_integer(number.as_str(), number.radix())?.ok_or_else(invalid)?)
        }
        DeValue::Float(number) => NodeKind::Scalar(Value::Float(number.as_str().parse().map_err(|_| invalid())?)),
        DeValue::Boolean(value) => NodeKind::Scalar(Value::Bool(*value)),
        DeValue::Datetime(moment) => {
            let text = moment.to_string();
            NodeKind::Scalar(moment.date.and_then(|_| resolve_plain(&text)).unwrap_or_else(|| text.into()))
        }
        DeValue::Array(items) => NodeKind::List(items.iter().map(node).collect::<Result<_>>()?),
        DeValue::Table(table) => {
            // The parser sorts keys, but hosts run in the order that they are written.
            let mut entries: Vec<_> = table.iter().collect();
            entries.sort_by_key(|(key, _)| key.span().start);
            let entry = |(key, value): (&toml::Spanned<toml::de::DeString>, _)| {
                Ok((Node::from_value(&Value::from(&**key.get_ref()), &at(key.span())), node(value)?))
            };
            NodeKind::Map(entries.into_iter().map(entry).collect::<Result<_>>()?)
        }
    };
    Ok(Node { kind, span })
}
