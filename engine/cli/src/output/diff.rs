//! What `--diff` shows.

use std::time::Duration;

use playbox_runner::events::Diff;
use similar::TextDiff;

use super::console::{Console, Stream};
use super::style::Style;

/// After this long, the rest of a diff is correct but not the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

pub fn show(console: &mut Console, diffs: &[Diff], context: usize) {
    let mut lines: Vec<(Style, String)> = Vec::new();
    for diff in diffs {
        let (headers, before, after) = match diff {
            Diff::Prepared(text) => {
                lines.extend((!text.is_empty()).then(|| (Style::Plain, text.clone())));
                continue;
            }
            Diff::Text { before_header, after_header, before, after } => {
                ([&**before_header, after_header], before.clone(), after.clone())
            }
            Diff::State { before, after } => {
                let [before, after] = [before, after].map(|state| super::json(state, Some(4)) + "\n");
                (["", ""], before, after)
            }
        };
        lines.extend(unified(headers, &before, &after, context));
    }
    if !lines.is_empty() {
        console.write(Stream::Out, &lines.iter().map(|(style, line)| (*style, line.as_str())).collect::<Vec<_>>());
    }
}

fn unified(headers: [&str; 2], before: &str, after: &str, context: usize) -> Vec<(Style, String)> {
    if before == after {
        return Vec::new();
    }
    let [old, new] = headers.map(|header| if header.is_empty() { String::new() } else { format!(": {header}") });
    let mut lines = vec![(Style::Error, format!("--- before{old}\n")), (Style::Ok, format!("+++ after{new}\n"))];
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(before, after);
    for hunk in diff.unified_diff().context_radius(context).iter_hunks() {
        lines.push((Style::Skipped, format!("{}\n", hunk.header())));
        for change in hunk.iter_changes() {
            let style = match change.tag() {
                similar::ChangeTag::Equal => Style::Plain,
                similar::ChangeTag::Delete => Style::Error,
                similar::ChangeTag::Insert => Style::Ok,
            };
            let end = if change.value().ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            lines.push((style, format!("{}{}{end}", change.tag(), change.value())));
        }
    }
    lines.push((Style::Plain, "\n".into()));
    lines
}
