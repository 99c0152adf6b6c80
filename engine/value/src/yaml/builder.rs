//! Builds nodes from the parser's events: aliases, merge keys, tags and the limits on them.

use std::collections::HashMap;
use std::sync::Arc;

use base64::Engine as _;
use indexmap::IndexMap;

use super::events::{self, Event, Fault, Step};
use super::{Node, NodeKind, Trust, libyaml, scalar};
use crate::value::Vaulted;
use crate::{Diagnostic, Error, Result, Source, Span, Value, limits};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Yaml,
    /// Ansible tries JSON first for a file, and there `1e3` is a number.
    Json,
}

/// An anchored node, with what each use of it adds to the document.
struct Anchored {
    node: Node,
    size: usize,
    height: usize,
}

pub(super) struct Builder<'a> {
    source: &'a Arc<Source>,
    events: Box<dyn Iterator<Item = Step> + 'a>,
    trust: Trust,
    dialect: Dialect,
    /// The text is not a project's file, so Ansible's own tags mean nothing in it.
    is_data: bool,
    warnings: &'a mut Vec<Diagnostic>,
    anchors: HashMap<String, Anchored>,
    /// Nodes so far, with aliases expanded, and the share of those that came through aliases.
    size: usize,
    aliased: usize,
    /// The greatest depth reached inside the node being built.
    deepest: usize,
}

impl<'a> Builder<'a> {
    /// Text that is not JSON is read as YAML, whatever `dialect` is.
    pub fn new(source: &'a Arc<Source>, trust: Trust, dialect: Dialect, warnings: &'a mut Vec<Diagnostic>) -> Self {
        let is_data = dialect == Dialect::Yaml;
        let (events, dialect): (Box<dyn Iterator<Item = Step>>, _) = match events::of_json(source.text()) {
            Some(events) => (Box::new(events), dialect),
            None => (Box::new(libyaml::Parser::new(source.text())), Dialect::Yaml),
        };
        Builder {
            source,
            events,
            trust,
            dialect,
            is_data,
            warnings,
            anchors: HashMap::new(),
            size: 0,
            aliased: 0,
            deepest: 0,
        }
    }

    pub fn only_document(mut self) -> Result<Node> {
        let Some(node) = self.document()? else {
            return Ok(Node { kind: NodeKind::Scalar(Value::None), span: self.source.span(0..0) });
        };
        match self.document_start()? {
            None => Ok(node),
            Some(span) => Err(Error::syntax("a second YAML document starts here, but only one is allowed")
                .at(&span)
                .with_hint("remove this `---`: several plays go in one list")),
        }
    }

    pub fn document(&mut self) -> Result<Option<Node>> {
        if self.document_start()?.is_none() {
            return Ok(None);
        }
        self.anchors.clear();
        self.node(self.trust, 0)
    }

    fn document_start(&mut self) -> Result<Option<Span>> {
        while let Some((event, span)) = self.event()? {
            if let Event::Document = event {
                return Ok(Some(span));
            }
        }
        Ok(None)
    }

    fn event(&mut self) -> Result<Option<(Event, Span)>> {
        let next = self.events.next().transpose().map_err(|fault| self.syntax_error(fault))?;
        Ok(next.map(|(event, range)| (event, self.source.span(range))))
    }

    fn syntax_error(&self, Fault { mut problem, mut offset, context }: Fault) -> Error {
        match context {
            // A quote or a key that is never finished shows only later, often at the end of the file.
            Some((context, start)) if problem.contains("end of stream") || context.contains("simple key") => {
                (problem, offset) = (format!("{problem} {context}"), start)
            }
            Some((context, start)) => {
                problem = format!("{problem}, {context} that starts on line {}", self.source.span(start..start).line())
            }
            None => {}
        }
        let span = self.source.span(offset..offset + 1);
        let line = span.source_line().unwrap_or("");
        let error = Error::syntax(format!("invalid YAML: {problem}")).at(&span);
        if line.contains(": {{") || line.trim_start().starts_with("- {{") {
            error.with_hint(QUOTE_TEMPLATES)
        } else if line.trim_start_matches(' ').starts_with('\t') {
            error.with_hint("indent with spaces, not tabs")
        } else if line.matches(": ").count() > 1 {
            error.with_hint("quote a value that holds `: `")
        } else {
            error
        }
    }

    /// The next node, or `None` at the end of the collection that is being read.
    fn node(&mut self, trust: Trust, depth: usize) -> Result<Option<Node>> {
        let Some((event, span)) = self.event()? else { return Ok(None) };
        let (size_before, deepest_before) = (self.size, std::mem::replace(&mut self.deepest, depth));
        let (anchor, tag) = match &event {
            Event::Scalar { properties, .. } | Event::List(properties) | Event::Map(properties) => {
                (properties.anchor.as_ref(), properties.tag.as_deref().map(tag_name))
            }
            _ => (None, None),
        };
        if let Some(own @ ("!unsafe" | "!vault" | "!vault-encrypted")) = tag.as_deref().filter(|_| self.is_data) {
            return Err(unknown_tag(own).at(&span));
        }
        let trust = if tag.as_deref() == Some("!unsafe") { Trust::Untrusted } else { trust };
        self.size += 1;
        check_depth(depth, &span)?;
        let node = match &event {
            Event::Scalar { text, is_plain, .. } => {
                let value =
                    self.scalar(text, *is_plain, tag.as_deref(), trust, &span).map_err(|error| error.at(&span))?;
                Some(Node { kind: NodeKind::Scalar(value), span })
            }
            Event::List(_) => Some(self.collection(true, tag.as_deref(), trust, depth, span)?),
            Event::Map(_) => Some(self.collection(false, tag.as_deref(), trust, depth, span)?),
            Event::Alias(name) => Some(self.alias(name, trust, depth, &span)?),
            Event::Document | Event::End => None,
        };
        if let (Some(name), Some(node)) = (anchor, &node) {
            self.anchors.insert(
                name.clone(),
                Anchored { node: node.clone(), size: self.size - size_before, height: self.deepest - depth },
            );
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(node)
    }

    fn alias(&mut self, name: &str, trust: Trust, depth: usize, span: &Span) -> Result<Node> {
        let anchored = self.anchors.get(name).ok_or_else(|| {
            Error::syntax(format!("no anchor `{name}` ends before this alias"))
                .at(span)
                .with_hint("quote a value that starts with `*`")
        })?;
        self.size += anchored.size;
        self.aliased += anchored.size;
        self.deepest = depth + anchored.height;
        check_depth(self.deepest, span)?;
        if self.aliased > limits::ALIAS_NODES {
            return Err(Error::limit(format!("aliases expand to more than {} values", limits::ALIAS_NODES)).at(span));
        }
        Ok(if trust == self.trust {
            anchored.node.clone()
        } else {
            Node::from_value(&anchored.node.to_value().untrusted(), span)
        })
    }

    fn collection(
        &mut self,
        is_list: bool,
        tag: Option<&str>,
        trust: Trust,
        depth: usize,
        start: Span,
    ) -> Result<Node> {
        let mut children = Vec::new();
        while let Some(child) = self.node(trust, depth + 1)? {
            children.push(child);
        }
        let end = children.last().map_or(0, |last| last.span.range().end).max(start.range().end);
        let span = self.source.span(start.range().start..end);
        let kind = match (tag, is_list) {
            (None | Some("!" | "!unsafe" | "!!seq"), true) => NodeKind::List(children.into()),
            (None | Some("!" | "!unsafe" | "!!map" | "!!python/dict"), false) => self.mapping(&children)?,
            (Some("!!set"), false) => NodeKind::List(children.into_iter().step_by(2).collect()),
            (Some("!!omap" | "!!pairs"), true) => NodeKind::List(children.iter().map(pair).collect::<Result<_>>()?),
            (Some(tag), _) => return Err(unknown_tag(tag).at(&span)),
        };
        Ok(Node { kind, span })
    }

    fn mapping(&mut self, children: &[Node]) -> Result<NodeKind> {
        let pairs = children.as_chunks::<2>().0;
        let is_merge = |key: &Node| key.as_str() == Some("<<") && key.span.text() == "<<";
        // Merged entries come first and lose to the mapping's own; among them the first listed wins.
        let mut entries = IndexMap::<&Value, (&Node, &Node, bool), foldhash::fast::RandomState>::default();
        for [_, merged] in pairs.iter().filter(|[key, _]| is_merge(key)) {
            for map in merged.as_list().unwrap_or(std::slice::from_ref(merged)).iter().rev() {
                let not_a_map = || Error::syntax("`<<` merges a mapping or a list of mappings").at(&map.span);
                for (key, value) in map.as_map().ok_or_else(not_a_map)? {
                    entries.insert(key_of(key)?, (key, value, false));
                }
            }
        }
        for [key, value] in pairs.iter().filter(|[key, _]| !is_merge(key)) {
            let name = key_of(key)?;
            if let Some((earlier, _, true)) = entries.insert(name, (key, value, true)) {
                let warning = Diagnostic::warning(format!("the key {name:?} is repeated, and its last value is used"));
                self.warnings
                    .push(warning.at(&key.span).with_hint(format!("it is also on line {}", earlier.span.line())));
            }
        }
        if self.dialect == Dialect::Json
            && let [[key, value]] = pairs
            && let (Some(key), Some(text)) = (key.as_str(), value.as_str())
        {
            // How Ansible writes `!unsafe` and `!vault` in JSON.
            match key {
                "__ansible_unsafe" => return Ok(NodeKind::Scalar(text.into())),
                "__ansible_vault" => {
                    return Ok(NodeKind::Scalar(Value::Vault(Vaulted::new(text, Some(value.span.clone())))));
                }
                _ => {}
            }
        }
        // Of keys that are equal, as `1`, `1.0` and `true` are, the first gives the type.
        let key_node = |name: &Value, key: &Node| match name {
            Value::Bool(_) | Value::Int(_) | Value::Float(_) => Node::from_value(name, &key.span),
            _ => key.clone(),
        };
        Ok(NodeKind::Map(
            entries.iter().map(|(name, (key, value, _))| (key_node(name, key), Node::clone(value))).collect(),
        ))
    }

    fn scalar(&self, text: &str, plain: bool, tag: Option<&str>, trust: Trust, span: &Span) -> Result<Value> {
        let string = || if trust == Trust::Trusted { Value::trusted(text, span.clone()) } else { text.into() };
        let typed = match tag {
            None if plain && self.dialect == Dialect::Json => Some(crate::json::load(text)?),
            Some("!") if text.is_empty() => Some(string()),
            None | Some("!" | "!unsafe") if plain => match scalar::resolve_plain(text) {
                None if scalar::is_out_of_range(text) => {
                    return Err(Error::syntax("this is written as a number or a date, but is out of range")
                        .with_hint("quote it, if it is text"));
                }
                typed => Some(typed.unwrap_or_else(string)),
            },
            None | Some("!" | "!unsafe" | "!!str" | "!!python/unicode") => Some(string()),
            Some("!vault" | "!vault-encrypted") => Some(Value::Vault(Vaulted::new(text, Some(span.clone())))),
            Some("!!null") => Some(Value::None),
            Some("!!bool") => scalar::resolve_plain(&text.to_lowercase()).filter(|value| value.as_bool().is_some()),
            Some("!!int") => scalar::integer(text),
            Some("!!float") => scalar::float(text).or_else(|| text.parse().ok()).map(Value::Float),
            Some("!!timestamp") => scalar::timestamp(text),
            Some("!!binary") => {
                let bytes =
                    base64::engine::general_purpose::STANDARD.decode(text.split_whitespace().collect::<String>());
                bytes.ok().map(|bytes| Value::Bytes(bytes.into()))
            }
            Some(tag) => return Err(unknown_tag(tag)),
        };
        typed.ok_or_else(|| Error::syntax(format!("this is not a valid {}", tag.unwrap_or("value"))))
    }
}

const QUOTE_TEMPLATES: &str = "quote a value that starts with a template: \"{{ name }}\"";

fn tag_name(tag: &str) -> String {
    tag.strip_prefix("tag:yaml.org,2002:").map_or_else(|| tag.to_owned(), |suffix| format!("!!{suffix}"))
}

fn unknown_tag(tag: &str) -> Error {
    Error::syntax(format!("the YAML tag `{tag}` cannot be used here")).with_hint("quote a value that starts with `!`")
}

fn check_depth(depth: usize, span: &Span) -> Result<()> {
    if depth > limits::NESTING {
        return Err(Error::limit(format!("values are nested more than {} deep", limits::NESTING)).at(span));
    }
    Ok(())
}

/// An unquoted `{{ name }}` reads as a mapping whose key is a mapping.
fn key_of(key: &Node) -> Result<&Value> {
    key.as_scalar().ok_or_else(|| {
        let error = Error::syntax(format!("invalid YAML: a {} cannot be a key", key.type_name())).at(&key.span);
        if key.as_map().is_some() { error.with_hint(QUOTE_TEMPLATES) } else { error }
    })
}

/// One item of an `!!omap`, as a list of its key and value.
fn pair(item: &Node) -> Result<Node> {
    match item.as_map() {
        Some([(key, value)]) => {
            Ok(Node { kind: NodeKind::List([key.clone(), value.clone()].into()), span: item.span.clone() })
        }
        _ => Err(Error::syntax("expected a mapping of one key").at(&item.span)),
    }
}
