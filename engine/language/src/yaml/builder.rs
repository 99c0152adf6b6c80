//! Builds nodes from the parser's events: aliases, merge keys, tags and the limits on them.

use std::collections::HashMap;
use std::sync::Arc;

use base64::Engine as _;
use granit_parser::{Event, Marker, Parser, ScalarStyle, ScanError, StrInput, Tag};
use indexmap::IndexMap;

use super::{Node, NodeKind, Trust, scalar};
use crate::value::Vaulted;
use crate::{Diagnostic, Error, Result, Source, Span, Value, limits};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Yaml,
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
    parser: Parser<'a, StrInput<'a>>,
    trust: Trust,
    dialect: Dialect,
    warnings: &'a mut Vec<Diagnostic>,
    anchors: HashMap<usize, Anchored>,
    /// Nodes so far, with aliases expanded, and the share of those that came through aliases.
    size: usize,
    aliased: usize,
    /// The greatest depth reached inside the node being built.
    deepest: usize,
}

impl<'a> Builder<'a> {
    pub fn new(source: &'a Arc<Source>, trust: Trust, dialect: Dialect, warnings: &'a mut Vec<Diagnostic>) -> Self {
        let options = granit_parser::options! {
            emit_comments: false,
            block_scalar_eof_without_line_feed: true,
            block_scalar_indent_at_least_one: true,
        };
        let parser = Parser::new_from_str_with_options(source.text(), options);
        Builder { source, parser, trust, dialect, warnings, anchors: HashMap::new(), size: 0, aliased: 0, deepest: 0 }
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
        self.node(self.trust, 0)
    }

    fn document_start(&mut self) -> Result<Option<Span>> {
        while let Some((event, span)) = self.event()? {
            if let Event::DocumentStart { .. } = event {
                return Ok(Some(span));
            }
        }
        Ok(None)
    }

    fn event(&mut self) -> Result<Option<(Event<'a>, Span)>> {
        match self.parser.next_event().transpose() {
            Ok(next) => Ok(next.map(|(event, span)| (event, self.source.span(offset(&span.start)..offset(&span.end))))),
            Err(error) => Err(self.syntax_error(&error)),
        }
    }

    fn syntax_error(&self, error: &ScanError) -> Error {
        let start = offset(error.marker());
        let span = self.source.span(start..start + 1);
        let line = span.source_line().unwrap_or("");
        let error = Error::syntax(format!("invalid YAML: {}", error.info())).at(&span);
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
        let tag = event.tag().map(tag_name);
        let trust = if tag.as_deref() == Some("!unsafe") { Trust::Untrusted } else { trust };
        self.size += 1;
        check_depth(depth, &span)?;
        let node = match &event {
            Event::Scalar { value, style, .. } => {
                let plain = matches!(style, ScalarStyle::Plain { .. });
                // The parser spells a missing value as `~`.
                let text = if plain && value == "~" && span.text() != "~" { "" } else { value };
                let value = self.scalar(text, plain, tag.as_deref(), trust, &span).map_err(|error| error.at(&span))?;
                Some(Node { kind: NodeKind::Scalar(value), span })
            }
            Event::SequenceStart { .. } | Event::MappingStart { .. } => {
                let is_list = matches!(event, Event::SequenceStart { .. });
                Some(self.collection(is_list, tag.as_deref(), trust, depth, span)?)
            }
            Event::Alias { anchor_id, .. } => Some(self.alias(*anchor_id, trust, depth, &span)?),
            _ => None,
        };
        if let (Some(id), Some(node)) = (event.anchor_id(), &node) {
            self.anchors.insert(
                id,
                Anchored { node: node.clone(), size: self.size - size_before, height: self.deepest - depth },
            );
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(node)
    }

    fn alias(&mut self, id: usize, trust: Trust, depth: usize, span: &Span) -> Result<Node> {
        let anchored = self
            .anchors
            .get(&id)
            .ok_or_else(|| Error::syntax("an alias cannot be used inside its own anchor").at(span))?;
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
        Ok(NodeKind::Map(entries.values().map(|(key, value, _)| (Node::clone(key), Node::clone(value))).collect()))
    }

    fn scalar(&self, text: &str, plain: bool, tag: Option<&str>, trust: Trust, span: &Span) -> Result<Value> {
        let string = || if trust == Trust::Trusted { Value::trusted(text, span.clone()) } else { text.into() };
        let typed = match tag {
            None if plain && self.dialect == Dialect::Json => text
                .parse()
                .map(Value::Int)
                .or_else(|_| text.parse().map(Value::Float))
                .ok()
                .or_else(|| scalar::resolve_plain(text)),
            None | Some("!" | "!unsafe") if plain => Some(scalar::resolve_plain(text).unwrap_or_else(string)),
            None | Some("!" | "!unsafe" | "!!str" | "!!python/unicode") => Some(string()),
            Some("!vault" | "!vault-encrypted") => Some(Value::Vault(Vaulted::new(text, Some(span.clone())))),
            Some("!!null") => Some(Value::None),
            Some("!!bool") => scalar::resolve_plain(&text.to_lowercase()).filter(|value| value.as_bool().is_some()),
            Some("!!int") => scalar::integer(text).map(Value::Int),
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

fn offset(marker: &Marker) -> usize {
    marker.byte_offset().unwrap_or(marker.index())
}

fn tag_name(tag: &Tag) -> String {
    match tag.suffix_in_namespace("tag:yaml.org,2002:") {
        Some(suffix) => format!("!!{suffix}"),
        None => format!("{}{}", tag.handle(), tag.suffix()),
    }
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
