//! `playbox check`: every fault and trap that can be seen without a host, and how much playbox can run.

use std::collections::HashSet;
use std::sync::{Arc, mpsc};

use playbox_runner::preflight::{Coverage, Findings, Group, Preflight, Purpose};
use playbox_value::{Diagnostic, Severity};
use serde_json::{Value as Json, json};

use super::run;
use crate::failure::{ERROR, Result};
use crate::output::{Stream, console, mask, without_password};
use crate::project::{Setup, place};

#[derive(clap::Args)]
#[group(id = "checking")]
pub struct Arguments {
    /// Exit with 1 on warnings too
    #[arg(long)]
    strict: bool,
    /// Short for --output json
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    run: run::Arguments,
}

pub fn run(arguments: Arguments) -> Result<u8> {
    let (mut groups, (sender, warnings)) = (Vec::new(), mpsc::channel());
    let mut coverage = examine(&arguments.run, sender, &mut groups).unwrap_or_else(|failure| {
        groups.extend(failure.diagnostics.into_iter().map(Group::from));
        Coverage::default()
    });
    groups.extend(warnings.try_iter().map(Group::from));
    let mut seen = HashSet::new();
    groups.retain(|Group { first, .. }| seen.insert(format!("{:?} {}", first.span, first.message)));
    groups.sort_by_key(|group| std::cmp::Reverse(group.first.severity));
    let findings: Vec<&Diagnostic> =
        groups.iter().flat_map(|group| [&group.first].into_iter().chain(&group.others)).collect();
    let errors = findings.iter().filter(|finding| finding.severity == Severity::Error);
    errors.filter_map(|error| error.span.as_ref()).for_each(|span| coverage.blame(span));

    let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
    let counts @ [errors, warnings, _] = [Severity::Error, Severity::Warning, Severity::Note].map(count);
    if arguments.json || arguments.run.wants_json() {
        console().print(&format!("{:#}", report(&findings, counts, &coverage)));
    } else {
        groups.iter().for_each(show);
        console().print(&summary(counts, &coverage).join("\n"));
    }
    Ok(if errors > 0 || arguments.strict && warnings > 0 { ERROR } else { 0 })
}

/// The first in full, and a line for each of the others.
fn show(Group { first, others }: &Group) {
    console().report_to(Stream::Out, first);
    if others.is_empty() {
        return;
    }
    let line = |other: &Diagnostic| {
        let place = other.span.as_ref().map(place).unwrap_or_default();
        if other.message == first.message {
            format!("  {place}\n")
        } else {
            format!("  {place}: {}\n", mask(&other.message))
        }
    };
    let lines: String = others.iter().map(line).collect();
    console().print(&format!("Likewise in {}:\n{lines}\n", counted(others.len(), "more place")));
}

/// Goes on after each fault, for as long as there is anything to look at.
fn examine(
    arguments: &run::Arguments,
    warnings: mpsc::Sender<Diagnostic>,
    findings: &mut Vec<Group>,
) -> Result<Coverage> {
    let mut setup = Setup::new()?;
    arguments.apply(&mut setup.configuration.settings);
    // One without a position, such as that there is no inventory, is about this command and not the project.
    setup.on_warning = Arc::new(move |warning| match warning.span {
        Some(_) => drop(warnings.send(warning)),
        None => console().report(&warning),
    });
    let unsupported = std::mem::take(&mut setup.configuration.unsupported);
    let execution = arguments.open(&mut setup)?;
    setup.configuration.unsupported.extend(unsupported);

    let (mut playbooks, mut has_gaps) = (Vec::new(), false);
    for salvaged in arguments.playbooks.iter().map(|name| execution.loader.salvage(name)) {
        findings.extend(salvaged.faults.into_iter().map(Group::from));
        playbooks.extend(salvaged.playbook);
        has_gaps |= salvaged.has_gaps;
    }
    if let Err(failure) = setup.refuse_unsupported(run::folders(&playbooks), &arguments.project.waive) {
        findings.extend(failure.diagnostics.into_iter().map(Group::from));
    }
    let Findings { errors, warnings, notes, coverage, .. } =
        execution.preflight(&playbooks, Preflight { purpose: Purpose::Check, has_gaps });
    findings.extend(errors.into_iter().map(Group::from).chain(warnings).chain(notes));
    Ok(coverage)
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn summary([errors, warnings, notes]: [usize; 3], coverage: &Coverage) -> Vec<String> {
    let mut lines =
        vec![format!("{}, {}, {}.", counted(errors, "error"), counted(warnings, "warning"), counted(notes, "note"))];
    let (runnable, total) = (coverage.runnable(), coverage.total());
    if errors > 0 && runnable == total {
        lines.push("playbox cannot run this until the errors are fixed.".into());
    } else if let Some(share) = (100 * runnable).checked_div(total) {
        // Rounded down, so that 100% means all.
        lines.push(format!("playbox can run {runnable} of {} ({share}%).", counted(total, "task")));
    }
    if !coverage.unseen_includes.is_empty() {
        let includes = counted(coverage.unseen_includes.len(), "dynamic include");
        lines.push(format!("That leaves out the content of {includes}, which only a run can load."));
    }
    if !coverage.python.is_empty() {
        lines.push("Would use Python, outside the sandbox:".into());
        lines.extend(coverage.python.iter().map(|(module, span)| format!("  {module} at {}", place(span))));
    }
    if !coverage.missing.is_empty() {
        lines.push("Missing:".into());
        let mut missing = Vec::from_iter(&coverage.missing);
        missing.sort_by_key(|(_, places)| std::cmp::Reverse(places.len()));
        lines.extend(
            missing
                .iter()
                .map(|(lack, places)| format!("  {} {} ({})", lack.kind, lack.name, counted(places.len(), "use"))),
        );
    }
    lines
}

fn report(findings: &[&Diagnostic], [errors, warnings, notes]: [usize; 3], coverage: &Coverage) -> Json {
    let finding = |finding: &Diagnostic| {
        let span = finding.span.as_ref();
        json!({
            "severity": format!("{:?}", finding.severity).to_lowercase(),
            "message": mask(&finding.message),
            "file": span.map(|span| span.path().to_string_lossy()),
            "line": span.map(|span| span.line()),
            "column": span.map(|span| span.column()),
            "source": span.and_then(|span| span.source_line()).map(without_password),
            "hint": finding.hint.as_deref().map(mask),
        })
    };
    let missing = coverage
        .missing
        .iter()
        .map(|(lack, places)| json!({"kind": lack.kind, "name": lack.name, "uses": places.len()}));
    let python = coverage.python.iter().map(|(module, span)| json!({"module": module, "place": place(span)}));
    json!({
        "findings": Json::from_iter(findings.iter().copied().map(finding)),
        "errors": errors,
        "warnings": warnings,
        "notes": notes,
        "tasks": coverage.total(),
        "runnable": coverage.runnable(),
        "unseen_includes": coverage.unseen_includes.len(),
        "python": Json::from_iter(python),
        "missing": Json::from_iter(missing),
    })
}
