//! What `--diff` shows.

use playbox::events::{DiffLine, HostResult};

use super::console::{Console, Stream};
use super::style::Style;

pub fn show(console: &mut Console, result: &HostResult, context: usize) {
    let style = |kind| match kind {
        DiffLine::Plain => Style::Plain,
        DiffLine::Removed => Style::Error,
        DiffLine::Added => Style::Ok,
        DiffLine::Range => Style::Skipped,
    };
    let lines = result.diff_lines(context);
    if !lines.is_empty() {
        console.write(Stream::Out, &lines.iter().map(|(kind, line)| (style(*kind), line.as_str())).collect::<Vec<_>>());
    }
}
