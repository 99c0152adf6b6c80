//! YAML 1.1 as Ansible reads it, into a tree that keeps every position.

mod builder;
pub mod dump;
mod events;
mod libyaml;
mod scalar;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use scalar::resolve_plain;

use crate::{Diagnostic, Error, Result, Source, Span, Value};
use builder::{Builder, Dialect};

/// Whether the strings of a document may be templates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// The project's own files and command line.
    Trusted,
    /// Anything from a host, a lookup or a filter.
    Untrusted,
}

/// A value and where it is written. Cloning is O(1).
#[derive(Clone, Debug)]
pub struct Node {
    pub kind: NodeKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum NodeKind {
    Scalar(Value),
    List(Arc<[Node]>),
    /// Keys are unique, and merge keys have been applied.
    Map(Arc<[(Node, Node)]>),
}

impl Node {
    /// A tree for a value that was not read from YAML, with `span` as every position.
    pub fn from_value(value: &Value, span: &Span) -> Node {
        let node = |value| Node::from_value(value, span);
        let kind = match value {
            Value::List(items) | Value::Tuple(items) => NodeKind::List(items.iter().map(node).collect()),
            Value::Map(map) => NodeKind::Map(map.iter().map(|(key, value)| (node(key), node(value))).collect()),
            _ => NodeKind::Scalar(value.clone()),
        };
        Node { kind, span: span.clone() }
    }

    pub fn to_value(&self) -> Value {
        match &self.kind {
            NodeKind::Scalar(value) => value.clone(),
            NodeKind::List(items) => items.iter().map(Node::to_value).collect(),
            NodeKind::Map(entries) => {
                Value::Map(entries.iter().map(|(key, value)| (key.to_value(), value.to_value())).collect())
            }
        }
    }

    pub fn as_scalar(&self) -> Option<&Value> {
        match &self.kind {
            NodeKind::Scalar(value) => Some(value),
            _ => None,
        }
    }

    /// A string's text, template or not.
    pub fn as_str(&self) -> Option<&str> {
        self.as_scalar()?.as_str()
    }

    pub fn as_list(&self) -> Option<&[Node]> {
        match &self.kind {
            NodeKind::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&[(Node, Node)]> {
        match &self.kind {
            NodeKind::Map(entries) => Some(entries),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        self.as_scalar().is_some_and(Value::is_none)
    }

    /// A mapping's entry, by a linear search.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.as_map()?.iter().find(|(candidate, _)| candidate.as_str() == Some(key)).map(|(_, value)| value)
    }

    /// Python's name for the type.
    pub fn type_name(&self) -> &'static str {
        match &self.kind {
            NodeKind::Scalar(value) => value.type_name(),
            NodeKind::List(_) => "list",
            NodeKind::Map(_) => "dict",
        }
    }

    /// An error that points here.
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(message).at(&self.span)
    }
}

/// Reads a file of one document, YAML or JSON. An empty file is a null node. Repeated keys are
/// added to `warnings`.
pub fn parse(source: &Arc<Source>, trust: Trust, warnings: &mut Vec<Diagnostic>) -> Result<Node> {
    source.require_utf8()?;
    Builder::new(source, trust, Dialect::Json, warnings).only_document()
}

/// Reads one YAML document of data, as `from_yaml` does. Nothing in it is trusted.
pub fn load(text: &str) -> Result<Value> {
    let source = Source::new("<string>", text);
    let node = Builder::new(&source, Trust::Untrusted, Dialect::Yaml, &mut Vec::new()).only_document();
    Ok(node.map_err(without_quote)?.to_value())
}

/// Reads any number of YAML documents of data, as `from_yaml_all` does.
pub fn load_all(text: &str) -> Result<Vec<Value>> {
    let (source, mut warnings) = (Source::new("<string>", text), Vec::new());
    let mut builder = Builder::new(&source, Trust::Untrusted, Dialect::Yaml, &mut warnings);
    std::iter::from_fn(|| builder.document().transpose())
        .map(|node| Ok(node.map_err(without_quote)?.to_value()))
        .collect()
}

/// Data may be secret, and the position worth showing is that of the template that parses it.
fn without_quote(mut error: Error) -> Error {
    if let Some(span) = error.span.take() {
        error.message = format!("{} (line {}, column {})", error.message, span.line(), span.column());
    }
    error
}
