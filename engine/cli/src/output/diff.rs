//! What `--diff` shows.

use std::time::{Duration, Instant};

use playbox_runner::events::Diff;
use similar::udiff::UnifiedHunkHeader;
use similar::{DiffOp, DiffableStr};

use super::console::{Console, Stream};
use super::masking::{mask, mask_lines};
use super::style::Style;

/// After this long, the rest of a diff is correct but coarse.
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
    let (old, new) = (before.tokenize_lines(), after.tokenize_lines());
    // The lines are compared as they are, so that a secret's change shows as one.
    let edits = super::alignment::edits(&old, &new, Instant::now() + PATIENCE);
    let (old, new) = (masked(old.into_iter()), masked(new.into_iter()));
    for hunk in similar::group_diff_ops(edits, context) {
        lines.push((Style::Skipped, format!("{}\n", UnifiedHunkHeader::new(&hunk))));
        for edit in hunk {
            let (removed, added) = (&old[edit.old_range()], &new[edit.new_range()]);
            let parts: &[_] = match edit {
                DiffOp::Equal { .. } => &[(Style::Plain, ' ', removed)],
                _ => &[(Style::Error, '-', removed), (Style::Ok, '+', added)],
            };
            for &(style, sign, texts) in parts {
                let end = |line: &str| if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
                lines.extend(texts.iter().map(|line| (style, format!("{sign}{line}{}", end(line)))));
            }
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
