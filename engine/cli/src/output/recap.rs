//! The table at the end of a playbook.

use playbox::events::{Counts, Recap};
use playbox::value::{Map, Value};

use super::console::{Console, Stream};
use super::style::Style;

pub fn show(console: &mut Console, recap: &Recap, with_custom_stats: bool) {
    console.banner("PLAY RECAP");
    for (host, counts) in &recap.hosts {
        show_host(console, host, counts);
    }
    console.print("");
    if !with_custom_stats || recap.custom.is_empty() && recap.custom_by_host.is_empty() {
        return;
    }
    let one_line = |stats: &Map| super::json(&Value::Map(stats.clone()), Some(1)).replace('\n', "");
    console.banner("CUSTOM STATS:");
    for (host, stats) in &recap.custom_by_host {
        console.print(&format!("\t{host}: {}", one_line(stats)));
    }
    if !recap.custom.is_empty() {
        console.print(&format!("\n\tRUN: {}", one_line(&recap.custom)));
    }
    console.print("");
}

fn show_host(console: &mut Console, host: &str, counts: &Counts) {
    let overall = match counts {
        Counts { failed: 0, unreachable: 0, changed: 0, .. } => Style::Ok,
        Counts { failed: 0, unreachable: 0, .. } => Style::Changed,
        _ => Style::Error,
    };
    let cells = [
        ("ok", counts.ok, Style::Ok),
        ("changed", counts.changed, Style::Changed),
        ("unreachable", counts.unreachable, Style::Unreachable),
        ("failed", counts.failed, Style::Error),
        ("skipped", counts.skipped, Style::Skipped),
        ("rescued", counts.rescued, Style::Ok),
        ("ignored", counts.ignored, Style::Warning),
    ]
    .map(|(name, count, style)| (if count == 0 { Style::Plain } else { style }, format!("{name}={count:<4}")));
    let padding = format!("{:width$} :", "", width = 26usize.saturating_sub(host.chars().count()));
    let mut pieces = vec![(overall, host), (Style::Plain, &padding)];
    pieces.extend(cells.iter().flat_map(|(style, cell)| [(Style::Plain, " "), (*style, cell.as_str())]));
    console.write(Stream::Out, &pieces);
}
