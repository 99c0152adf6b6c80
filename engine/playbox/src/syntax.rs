//! A syntax check that fails where Ansible's does, and nowhere else.
//!
//! ansible-lint reports a failed check as a fault that cannot be skipped, and looks no further into that file. So what
//! only playbox can foresee is a warning here.

use std::sync::Arc;

use playbox_analysis::preflight::{Findings, Preflight, Purpose};
use playbox_project::playbook::{ActionKind, Play, Playbook, Task};
use playbox_runner::walk::tasks_in;
use playbox_template::Kind;
use playbox_value::{Diagnostic, ErrorKind, Severity, Span};

use crate::failure::{Failure, Result};
use crate::project::Project;

impl Project {
    /// Reads the playbooks. Like Ansible, it gives only the first fault.
    pub fn check_syntax(&mut self) -> Result<Vec<Playbook>> {
        let playbooks = self.read().map_err(first_fault)?;
        let plays = || playbooks.iter().flat_map(|playbook| &playbook.plays);
        if let Some(unknown) = plays().flat_map(|play| tasks(play)).find_map(|task| self.unknown_plugin(task)) {
            return self.masked(Err(unknown));
        }
        let Findings { errors, warnings, .. } =
            self.preflight(&playbooks, Preflight { purpose: Purpose::SyntaxCheck, has_gaps: false });
        let is_fatal =
            |fault: &&Diagnostic| fault.span.iter().any(|span| plays().any(|play| is_read_early(play, span)));
        if let Some(fault) = errors.iter().find(is_fatal) {
            return self.masked(Err(fault.clone().with_kind(ErrorKind::Syntax)));
        }
        errors.into_iter().for_each(|fault| self.engine.warn(fault.with_severity(Severity::Warning)));
        warnings.iter().for_each(|group| self.engine.warn(group.summary()));
        Ok(playbooks)
    }

    /// Ansible refuses a module or a `with_` lookup that it lacks, whether or not the task can be reached.
    fn unknown_plugin(&self, task: &Task) -> Option<Diagnostic> {
        let fault = if let ActionKind::Unknown = task.action.kind {
            let mut fault = playbox_runner::unknown(&self.sandbox, &task.action.written);
            // By these words, ansible-lint tells its rule `syntax-check[unknown-module]`.
            fault.message = format!("couldn't resolve module/action '{}'", task.action.written);
            fault
        } else {
            let name = task.repeat.as_ref()?.lookup.as_ref()?;
            self.engine.lookup(name).err().filter(|_| self.engine.foreign_plugin(Kind::Lookup, name).is_none())?
        };
        Some(fault.with_kind(ErrorKind::Syntax).at(&task.span))
    }
}

fn tasks(play: &Play) -> impl Iterator<Item = &Arc<Task>> {
    let sections = play.sections().into_iter();
    sections
        .flat_map(|steps| tasks_in(steps, |block| [&block.block, &block.rescue, &block.always]))
        .chain(&play.handlers)
}

fn first_fault(mut failure: Failure) -> Failure {
    failure.diagnostics.truncate(1);
    for fault in &mut failure.diagnostics {
        if let Some(file) = fault.span.clone().filter(|span| is_empty(span.source().text())) {
            // By these words, ansible-lint tells its rule `syntax-check[empty-playbook]`.
            fault.message = format!("Empty playbook, nothing to do: {}", file.path().display());
            fault.span = None;
        }
    }
    failure
}

fn is_empty(yaml: &str) -> bool {
    playbox_value::yaml::load(yaml).is_ok_and(|document| document.is_none())
}

/// Whether this is the place of a keyword that Ansible's check evaluates.
fn is_read_early(play: &Play, place: &Span) -> bool {
    let keywords = [&play.hosts].into_iter().chain(play.gather_facts.iter().filter(|it| !it.value.needs_rendering()));
    keywords
        .map(|keyword| &keyword.span)
        .any(|span| span.path() == place.path() && span.range().contains(&place.range().start))
}
