//! What `--diff` shows.

use std::time::Duration;

use playbox_runner::events::Diff;
use similar::TextDiff;

use super::console::{Console, Stream};
use super::masking::{mask, mask_lines};
use super::style::Style;

/// After this long, the rest of a diff is correct but not the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

pub fn show(console: &mut Console, diffs: &[Diff], context: usize) {
    let mut lines: Vec<(Style, String)> = Vec::new();
    for diff in diffs {
        let (headers, before, after) = match diff {
            Diff::Prepared(text) => {
                lines.extend((!text.is_empty()).then(|| (Style::Plain, mask(text))));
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
    let [old, new] =
        headers.map(|header| if header.is_empty() { String::new() } else { format!(": {}", mask(header)) });
    let mut lines = vec![(Style::Error, format!("--- before{old}\n")), (Style::Ok, format!("+++ after{new}\n"))];
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(before, after);
    // The lines are compared as they are, so that a secret's change shows as one.
    let (old_lines, new_lines) = (masked(diff.iter_old_slices()), masked(diff.iter_new_slices()));
    for hunk in diff.unified_diff().context_radius(context).iter_hunks() {
        lines.push((Style::Skipped, format!("{}\n", hunk.header())));
        for change in hunk.iter_changes() {
            let style = match change.tag() {
                similar::ChangeTag::Equal => Style::Plain,
                similar::ChangeTag::Delete => Style::Error,
                similar::ChangeTag::Insert => Style::Ok,
            };
            let new = || &new_lines[change.new_index().unwrap_or_default()];
            let line = change.old_index().map_or_else(new, |index| &old_lines[index]);
            let end = if change.value().ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            lines.push((style, format!("{}{line}{end}", change.tag())));
        }
    }
    lines.push((Style::Plain, "\n".into()));
    lines
}

fn masked<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let (texts, ends): (Vec<_>, Vec<_>) =
        lines.map(|line| line.split_at(line.trim_end_matches(['\r', '\n']).len())).unzip();
    mask_lines(&texts).iter().zip(ends).map(|(text, end)| format!("{text}{end}")).collect()
}
