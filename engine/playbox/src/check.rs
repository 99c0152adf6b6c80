//! Every fault and trap that can be seen without a host.

use std::collections::HashSet;
use std::sync::{Arc, mpsc};

use playbox_analysis::preflight::{Coverage, Findings, Group, Preflight, Purpose};
use playbox_context::Listener;
use playbox_project::config::Settings;
use playbox_value::{Diagnostic, Severity};

use crate::failure::Result;
use crate::options::Options;
use crate::project::folders;
use crate::setup::Setup;
use crate::surroundings::Surroundings;

/// What `playbox check` finds.
pub struct Examination {
    /// The gravest first.
    pub groups: Vec<Group>,
    /// How much of the playbooks playbox can run.
    pub coverage: Coverage,
}

impl Examination {
    /// Goes on after each fault, for as long as there is anything to look at. `adjust` may change the settings.
    pub fn of(surroundings: Surroundings, adjust: impl FnOnce(&mut Settings), options: Options) -> Self {
        let (mut groups, (sender, warnings)) = (Vec::new(), mpsc::channel());
        let (secrets, collector) =
            (surroundings.context.secrets.clone(), Collector { sender, user: surroundings.frontend.clone() });
        let examined = Setup::new(surroundings).and_then(|mut setup| {
            adjust(setup.settings());
            setup.outside.context = setup.outside.context.heard_by(Arc::new(collector));
            examine(setup, options, &mut groups)
        });
        let mut coverage = examined.unwrap_or_else(|failure| {
            groups.extend(failure.diagnostics.into_iter().map(Group::from));
            Coverage::default()
        });
        groups.extend(warnings.try_iter().map(Group::from));
        let errors = findings(&groups).filter(|finding| finding.severity == Severity::Error);
        errors.filter_map(|error| error.span.as_ref()).for_each(|span| coverage.blame(span));
        for finding in groups.iter_mut().flat_map(|group| [&mut group.first].into_iter().chain(&mut group.others)) {
            *finding = secrets.mask_diagnostic(finding);
        }
        let mut seen = HashSet::new();
        groups.retain(|Group { first, .. }| seen.insert(format!("{:?} {}", first.span, first.message)));
        groups.sort_by_key(|group| std::cmp::Reverse(group.first.severity));
        Self { groups, coverage }
    }

    pub fn findings(&self) -> impl Iterator<Item = &Diagnostic> {
        findings(&self.groups)
    }
}

fn findings(groups: &[Group]) -> impl Iterator<Item = &Diagnostic> {
    groups.iter().flat_map(|group| [&group.first].into_iter().chain(&group.others))
}

struct Collector {
    sender: mpsc::Sender<Diagnostic>,
    user: Arc<dyn Listener>,
}

impl Listener for Collector {
    /// One without a position, such as that there is no inventory, is about this command and not the project.
    fn warn(&self, warning: &Diagnostic) {
        match warning.span {
            Some(_) => drop(self.sender.send(warning.clone())),
            None => self.user.warn(warning),
        }
    }
}

fn examine(mut setup: Setup, options: Options, findings: &mut Vec<Group>) -> Result<Coverage> {
    let unsupported = std::mem::take(&mut setup.configuration.unsupported);
    let mut project = setup.open(Options { only_looks: true, ..options })?;
    project.choose_hosts()?;
    project.setup.configuration.unsupported.extend(unsupported);

    let (mut playbooks, mut has_gaps) = (Vec::new(), false);
    for salvaged in project.options.playbooks.iter().map(|name| project.loader.salvage(name)) {
        findings.extend(salvaged.faults.into_iter().map(Group::from));
        playbooks.extend(salvaged.playbook);
        has_gaps |= salvaged.has_gaps;
    }
    let refusals =
        [project.setup.refuse_unsupported(folders(&playbooks), &project.options.waive), project.choose_callbacks()];
    findings
        .extend(refusals.into_iter().filter_map(Result::err).flat_map(|failure| failure.diagnostics).map(Group::from));
    let Findings { errors, warnings, notes, coverage, .. } =
        project.preflight(&playbooks, Preflight { purpose: Purpose::Check, has_gaps });
    findings.extend(errors.into_iter().map(Group::from).chain(warnings).chain(notes));
    Ok(coverage)
}
