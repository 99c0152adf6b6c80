//! Reads the model from YAML. A fault is noted and reading goes on, so that all are shown at once.

mod action;
mod defaults;
mod files;
mod include;
mod inherit;
mod play;
mod role;
mod specs;
mod task;
mod variables;
mod vocabulary;

use std::collections::HashSet;
use std::sync::Arc;

use playbox_value::yaml::{Node, NodeKind};
use playbox_value::{Diagnostic, ErrorKind, Result, Span, limits};

use super::scope::Scope;
use super::{LoadError, Loader, Playbook, Role, Salvaged, Setting, Task};
pub(super) use include::RoleRequest;

/// Ansible's exit codes for a malformed playbook, and for any other error.
const MALFORMED: u8 = 4;
const FAILED: u8 = 1;

/// One call of the [`Loader`].
pub(super) struct Reader<'a> {
    loader: &'a Loader,
    faults: Vec<Diagnostic>,
    exit_code: u8,
    /// What has been reported, since a file that is imported twice is read twice.
    reported: HashSet<String>,
    /// What the roles read so far add to the play.
    handlers: Vec<Arc<Task>>,
    roles: Vec<Arc<Role>>,
    entries_read: usize,
    /// A limit was passed, and reading is winding up.
    stopped: bool,
    /// Some part could not be read, and is left out.
    has_gaps: bool,
}

impl<'a> Reader<'a> {
    pub fn new(loader: &'a Loader) -> Self {
        Reader {
            loader,
            faults: Vec::new(),
            exit_code: MALFORMED,
            reported: HashSet::new(),
            handlers: Vec::new(),
            roles: Vec::new(),
            entries_read: 0,
            stopped: false,
            has_gaps: false,
        }
    }

    /// `loaded` is `None` only after a fault.
    pub fn finish<T>(self, loaded: Option<T>) -> Result<T, LoadError> {
        loaded.filter(|_| self.faults.is_empty()).ok_or(LoadError { faults: self.faults, exit_code: self.exit_code })
    }

    pub fn salvage(self, playbook: Option<Playbook>) -> Salvaged {
        Salvaged { playbook: playbook.filter(|_| !self.stopped), has_gaps: self.has_gaps, faults: self.faults }
    }

    pub fn take_additions(&mut self) -> (Vec<Arc<Task>>, Vec<Arc<Role>>) {
        (std::mem::take(&mut self.handlers), std::mem::take(&mut self.roles))
    }

    /// Notes the error, if there is one.
    pub fn check<T>(&mut self, result: Result<T>) -> Option<T> {
        self.has_gaps |= result.is_err();
        result.map_err(|fault| self.report(fault)).ok()
    }

    fn report(&mut self, fault: Diagnostic) {
        if self.faults.is_empty() && fault.kind != ErrorKind::Syntax {
            self.exit_code = FAILED;
        }
        if self.is_new(&fault) {
            self.faults.push(fault);
        }
    }

    fn warn(&mut self, warning: Diagnostic) {
        if self.is_new(&warning) {
            self.loader.engine.warn(warning);
        }
    }

    fn is_new(&mut self, diagnostic: &Diagnostic) -> bool {
        self.reported.insert(format!("{:?} {}", diagnostic.span, diagnostic.message))
    }

    /// Counts one more play, role or task against the limits. False once they have been passed.
    fn admit(&mut self, depth: usize, span: &Span) -> bool {
        self.entries_read += 1;
        let fault = match (depth > limits::INCLUDE_DEPTH, self.entries_read > limits::TASKS) {
            _ if self.stopped => return false,
            (false, false) => return true,
            (true, _) => Diagnostic::limit(format!(
                "includes, imports, roles and blocks are nested more than {} deep",
                limits::INCLUDE_DEPTH
            ))
            .with_hint("look for a file or a role that leads back to itself"),
            (_, true) => Diagnostic::limit(format!("the playbook expands to more than {} tasks", limits::TASKS)),
        };
        self.report(fault.at(span));
        self.stopped = true;
        false
    }

    /// The entries of a list, of which a missing or empty value has none.
    fn list<'n>(&mut self, node: Option<&'n Node>, what: &str) -> &'n [Node] {
        let Some(node) = given(node) else { return &[] };
        let items = node.as_list().ok_or_else(|| {
            wrong_type(node, &format!("expected a list of {what}")).with_hint("start each entry with `- `")
        });
        self.check(items).unwrap_or_default()
    }

    /// The entries of a map, of which a missing or empty value has none.
    fn map<'n>(&mut self, node: Option<&'n Node>, what: &str) -> &'n [(Node, Node)] {
        let Some(node) = given(node) else { return &[] };
        self.check(node.as_map().ok_or_else(|| wrong_type(node, &format!("{what} must be a map")))).unwrap_or_default()
    }
}

impl Scope {
    fn deeper(mut self) -> Scope {
        self.depth += 1;
        self
    }
}

/// A fault for which Ansible exits with [`MALFORMED`].
fn malformed(span: &Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::syntax(message).at(span)
}

fn wrong_type(node: &Node, expectation: &str) -> Diagnostic {
    let found = match node.type_name() {
        "dict" => "a map",
        "list" => "a list",
        "str" => "a string",
        "bool" => "a boolean",
        "int" | "float" => "a number",
        "NoneType" => "nothing",
        other => other,
    };
    malformed(&node.span, format!("{expectation}, but found {found}"))
}

/// A value, unless it is missing or empty.
fn given(node: Option<&Node>) -> Option<&Node> {
    node.filter(|node| !node.is_null())
}

/// Role skeletons say "nothing here" in several ways, and Ansible takes them all.
fn is_empty(node: &Node) -> bool {
    match &node.kind {
        NodeKind::Scalar(value) => !value.is_truthy(),
        NodeKind::List(items) => items.is_empty(),
        NodeKind::Map(entries) => entries.is_empty(),
    }
}

fn setting(map: &Node, keyword: &str) -> Option<Setting> {
    given(map.get(keyword)).map(|node| Setting::of_keyword(keyword, node))
}

/// The entries of a list, or a lone value as the only one.
fn one_or_many(node: Option<&Node>) -> &[Node] {
    given(node).map_or(&[], |node| node.as_list().unwrap_or(std::slice::from_ref(node)))
}

fn settings(map: &Node, keyword: &str) -> Vec<Setting> {
    one_or_many(map.get(keyword)).iter().map(Setting::from).collect()
}

/// A key or a scalar as text, whatever YAML took it for.
fn text_of(node: &Node) -> String {
    node.as_str().map_or_else(|| node.to_value().to_string(), str::to_owned)
}
