//! Gathers what the preflight finds, each thing once, and puts together the warnings that are alike.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use playbox_runner::slice::Assigned;
use playbox_value::{Diagnostic, Severity};

use super::Coverage;

/// On a trap's line, this says that its author means it.
const INTENDED: &str = "# playbox: intended";

/// Up to this many different warnings on one topic are shown apart.
const FEW: usize = 3;

/// In the order that the tasks run.
pub struct Findings {
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Group>,
    pub notes: Vec<Group>,
    pub coverage: Coverage,
    /// For [`crate::RunOptions::assigned`].
    pub assigned: Assigned,
}

/// Findings that say the same, or much the same, of different places.
pub struct Group {
    pub first: Diagnostic,
    pub others: Vec<Diagnostic>,
}

impl From<Diagnostic> for Group {
    fn from(first: Diagnostic) -> Self {
        Self { first, others: Vec::new() }
    }
}

impl Group {
    /// The first, with a count of the others.
    pub fn summary(&self) -> Diagnostic {
        let (mut summary, count) = (self.first.clone(), self.others.len());
        if self.others.iter().any(|other| other.message != summary.message) {
            summary.message += &format!(" (and {count} more like it, which `playbox check` lists)");
        } else if count > 0 {
            summary.message += &format!(" (here and in {count} more)");
        }
        summary
    }
}

/// What findings that differ in their details have in common.
pub type Topic = Option<&'static str>;

/// By position and by the fault's own words, so that a fault is listed once, at its gravest.
#[derive(Default)]
pub struct Gathered(IndexMap<String, (Diagnostic, Topic)>);

impl Gathered {
    pub fn fault(&mut self, fault: Diagnostic, severity: Severity, topic: Topic) {
        let (key, mut shown) = (key(&fault), fault.with_severity(severity));
        match severity {
            Severity::Error => {}
            Severity::Warning => shown.message.insert_str(0, "this will fail if it is reached: "),
            Severity::Note => shown.message.insert_str(0, "this will fail unless it is omitted: "),
        }
        // A likely slip deserves a place of its own.
        let is_slip = shown.hint.as_ref().is_some_and(|hint| hint.starts_with("did you mean"));
        self.add(key, shown, topic.filter(|_| !is_slip));
    }

    pub fn trap(&mut self, trap: Diagnostic, topic: &'static str) {
        if !trap.span.as_ref().and_then(|span| span.source_line()).is_some_and(|line| line.contains(INTENDED)) {
            self.add(key(&trap), trap, Some(topic));
        }
    }

    fn add(&mut self, key: String, finding: Diagnostic, topic: Topic) {
        if self.0.get(&key).is_none_or(|(known, _)| known.severity < finding.severity) {
            self.0.insert(key, (finding, topic));
        }
    }

    pub fn finish(self, coverage: Coverage, assigned: Assigned) -> Findings {
        let of = |severity| self.0.values().filter(move |(finding, _)| finding.severity == severity);
        Findings {
            errors: of(Severity::Error).map(|(error, _)| error.clone()).collect(),
            warnings: grouped(of(Severity::Warning)),
            notes: grouped(of(Severity::Note)),
            coverage,
            assigned,
        }
    }
}

fn key(finding: &Diagnostic) -> String {
    format!("{:?} {}", finding.span, finding.message)
}

fn grouped<'a>(findings: impl Iterator<Item = &'a (Diagnostic, Topic)> + Clone) -> Vec<Group> {
    let mut messages: HashMap<&str, HashSet<&str>> = HashMap::new();
    for (finding, topic) in findings.clone() {
        topic.inspect(|topic| _ = messages.entry(*topic).or_default().insert(&finding.message));
    }
    let mut groups: IndexMap<&str, Group> = IndexMap::new();
    for (finding, topic) in findings {
        let key = topic.filter(|topic| messages[topic].len() > FEW).unwrap_or(&finding.message);
        groups
            .entry(key)
            .and_modify(|group| group.others.push(finding.clone()))
            .or_insert_with(|| finding.clone().into());
    }
    groups.into_values().collect()
}
