//! How a task changes a file, as data and as the lines that `--diff` shows.

use std::time::{Duration, Instant};

use playbox_context::Secrets;
use playbox_value::{Value, json};
use similar::udiff::UnifiedHunkHeader;
use similar::{DiffOp, DiffableStr};

/// After this long, the rest of a diff is correct but coarse.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub enum Diff {
    /// A header may be empty.
    Text { before_header: String, after_header: String, before: String, after: String },
    /// Two objects, such as a file's owner and mode before and after.
    State { before: Value, after: Value },
    /// Text to print as it is.
    Prepared(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiffLine {
    Plain,
    Removed,
    Added,
    /// The `@@` that opens a hunk.
    Range,
}

impl Diff {
    pub(super) fn masked(&self, secrets: &Secrets) -> Self {
        match self {
            Self::Text { before_header, after_header, before, after } => {
                let [before_header, after_header, before, after] =
                    [before_header, after_header, before, after].map(|text| secrets.mask(text));
                Self::Text { before_header, after_header, before, after }
            }
            Self::State { before, after } => {
                Self::State { before: secrets.mask_value(before), after: secrets.mask_value(after) }
            }
            Self::Prepared(text) => Self::Prepared(secrets.mask(text)),
        }
    }
}

pub(super) fn lines(diffs: &[Diff], context: usize, secrets: &Secrets) -> Vec<(DiffLine, String)> {
    let mut lines: Vec<(DiffLine, String)> = Vec::new();
    for diff in diffs {
        let (headers, before, after) = match diff {
            Diff::Prepared(text) => {
                lines.extend((!text.is_empty()).then(|| (DiffLine::Plain, secrets.mask(text))));
                continue;
            }
            Diff::Text { before_header, after_header, before, after } => {
                ([&**before_header, after_header], before.clone(), after.clone())
            }
            Diff::State { before, after } => {
                let [before, after] = [before, after].map(|state| json::display(state, Some(4)) + "\n");
                (["", ""], before, after)
            }
        };
        lines.extend(unified(headers, &before, &after, context, secrets));
    }
    lines
}

fn unified(
    headers: [&str; 2],
    before: &str,
    after: &str,
    context: usize,
    secrets: &Secrets,
) -> Vec<(DiffLine, String)> {
    if before == after {
        return Vec::new();
    }
    let [old, new] =
        headers.map(|header| if header.is_empty() { String::new() } else { format!(": {}", secrets.mask(header)) });
    let mut lines =
        vec![(DiffLine::Removed, format!("--- before{old}\n")), (DiffLine::Added, format!("+++ after{new}\n"))];
    let (old, new) = (before.tokenize_lines(), after.tokenize_lines());
    // The lines are compared as they are, so that a secret's change shows as one.
    let edits = super::alignment::edits(&old, &new, Instant::now() + PATIENCE);
    let (old, new) = (masked(old.into_iter(), secrets), masked(new.into_iter(), secrets));
    for hunk in similar::group_diff_ops(edits, context) {
        lines.push((DiffLine::Range, format!("{}\n", UnifiedHunkHeader::new(&hunk))));
        for edit in hunk {
            let (removed, added) = (&old[edit.old_range()], &new[edit.new_range()]);
            let parts: &[_] = match edit {
                DiffOp::Equal { .. } => &[(DiffLine::Plain, ' ', removed)],
                _ => &[(DiffLine::Removed, '-', removed), (DiffLine::Added, '+', added)],
            };
            for &(kind, sign, texts) in parts {
                let end = |line: &str| if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
                lines.extend(texts.iter().map(|line| (kind, format!("{sign}{line}{}", end(line)))));
            }
        }
    }
    lines.push((DiffLine::Plain, "\n".into()));
    lines
}

fn masked<'a>(lines: impl Iterator<Item = &'a str>, secrets: &Secrets) -> Vec<String> {
    let (texts, ends): (Vec<_>, Vec<_>) =
        lines.map(|line| line.split_at(line.trim_end_matches(['\r', '\n']).len())).unzip();
    secrets.mask_lines(&texts).iter().zip(ends).map(|(text, end)| format!("{text}{end}")).collect()
}
