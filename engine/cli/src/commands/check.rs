//! `playbox check`: every fault and trap that can be seen without a host, and how much playbox can run.

use playbox::analysis::preflight::{Coverage, Group, Provision, Runs};
use playbox::exit::ERROR;
use playbox::value::{Diagnostic, Severity};
use playbox::{Examination, Result, Secrets};
use serde_json::{Value as Json, json};

use super::run;
use crate::output::{Printer, Stream, place, without_password};
use crate::terminal::Terminal;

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

pub fn run(arguments: Arguments, terminal: &Terminal) -> Result<u8> {
    let (surroundings, printer) = (terminal.surroundings.clone(), &terminal.printer);
    let examination = Examination::of(surroundings, |settings| arguments.run.apply(settings), arguments.run.options());
    let (findings, Examination { groups, coverage }) = (Vec::from_iter(examination.findings()), &examination);
    let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
    let counts @ [errors, warnings, _] = [Severity::Error, Severity::Warning, Severity::Note].map(count);
    if arguments.json || arguments.run.wants_json() {
        printer.print(&format!("{:#}", report(&findings, counts, coverage, &printer.secrets)));
    } else {
        groups.iter().for_each(|group| show(printer, group));
        printer.print(&summary(counts, coverage).join("\n"));
    }
    Ok(if errors > 0 || arguments.strict && warnings > 0 { ERROR } else { 0 })
}

/// The first in full, and a line for each of the others.
fn show(printer: &Printer, Group { first, others }: &Group) {
    printer.lock().report_to(Stream::Out, first);
    if others.is_empty() {
        return;
    }
    let line = |other: &Diagnostic| {
        let place = other.span.as_ref().map(place).unwrap_or_default();
        if other.message == first.message { format!("  {place}\n") } else { format!("  {place}: {}\n", other.message) }
    };
    let lines: String = others.iter().map(line).collect();
    printer.print(&format!("Likewise in {}:\n{lines}\n", counted(others.len(), "more place")));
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
    lines.extend(provisions(coverage));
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

/// Each way of running, with its word in JSON and its heading.
const WAYS: [(Runs, &str, &str); 5] = [
    (Runs::BuiltIn, "built_in", "Built in"),
    (Runs::Sandboxed, "sandboxed", "Sandboxed"),
    (Runs::Bridged, "bridged", "On the bridge"),
    (Runs::NeedsBridge, "needs_bridge", "Needs the bridge"),
    (Runs::Never, "cannot_run", "Cannot run"),
];

/// Nothing, if all is built in.
fn provisions(Coverage { provisions, .. }: &Coverage) -> Vec<String> {
    let mut lines = Vec::new();
    if provisions.values().all(|(provision, _)| provision.runs == Runs::BuiltIn) {
        return lines;
    }
    for (runs, _, heading) in WAYS {
        let entries: Vec<_> = provisions.iter().filter(|(_, (provision, _))| provision.runs == runs).collect();
        if entries.is_empty() {
            continue;
        }
        if runs == Runs::BuiltIn {
            let names: Vec<_> = entries.iter().map(|((_, name), _)| name.as_str()).collect();
            lines.push(format!("{heading}: {}", names.join(", ")));
            continue;
        }
        lines.push(format!("{heading}:"));
        for ((kind, name), (Provision { reason, .. }, span)) in entries {
            let kind = if *kind == "module" { String::new() } else { format!("the {kind} ") };
            lines.push(format!("  {kind}{name} at {}: {reason}", place(span)));
        }
    }
    lines
}

fn report(
    findings: &[&Diagnostic],
    [errors, warnings, notes]: [usize; 3],
    coverage: &Coverage,
    secrets: &Secrets,
) -> Json {
    let finding = |finding: &Diagnostic| {
        let span = finding.span.as_ref();
        json!({
            "severity": format!("{:?}", finding.severity).to_lowercase(),
            "message": finding.message,
            "file": span.map(|span| span.path().to_string_lossy()),
            "line": span.map(|span| span.line()),
            "column": span.map(|span| span.column()),
            "source": span.and_then(|span| span.source_line()).map(|line| without_password(line, secrets)),
            "hint": finding.hint,
        })
    };
    let missing = coverage
        .missing
        .iter()
        .map(|(lack, places)| json!({"kind": lack.kind, "name": lack.name, "uses": places.len()}));
    let python = coverage.python.iter().map(|(module, span)| json!({"module": module, "place": place(span)}));
    let modules = coverage.provisions.iter().map(|((kind, name), (Provision { runs, reason, libraries }, span))| {
        let runs = WAYS.iter().find(|(known, ..)| known == runs).map(|(_, word, _)| word);
        json!({"kind": kind, "name": name, "place": place(span), "runs": runs, "reason": reason, "libraries": libraries})
    });
    json!({
        "findings": Json::from_iter(findings.iter().copied().map(finding)),
        "errors": errors,
        "warnings": warnings,
        "notes": notes,
        "tasks": coverage.total(),
        "runnable": coverage.runnable(),
        "unseen_includes": coverage.unseen_includes.len(),
        "modules": Json::from_iter(modules),
        "python": Json::from_iter(python),
        "missing": Json::from_iter(missing),
    })
}
