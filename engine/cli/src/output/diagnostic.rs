//! Warnings and errors in Ansible's layout: the message, the origin, the lines up to it, and a hint.

use std::fmt::Write;

use playbox::value::{Diagnostic, Severity, Span};
use playbox::{MASK, Secrets};

const WIDEST_LINE: usize = 120;

pub fn render(diagnostic: &Diagnostic, secrets: &Secrets) -> String {
    let label = match diagnostic.severity {
        Severity::Error => "ERROR",
        Severity::Warning => "WARNING",
        Severity::Note => "NOTE",
    };
    let mut text = format!("[{label}]: {}\n", diagnostic.message.trim_end());
    if let Some(span) = &diagnostic.span {
        let _ = writeln!(text, "Origin: {}:{}:{}\n", span.path().display(), span.line(), span.column());
        quote(span, secrets, &mut text);
    }
    if let Some(hint) = &diagnostic.hint {
        let _ = writeln!(text, "Hint: {hint}\n");
    }
    text
}

/// The span's line and the two before it, unless the source is secret.
fn quote(span: &Span, secrets: &Secrets, text: &mut String) {
    let Some(line) = span.source_line() else { return };
    let before = &span.source().text()[..span.range().start];
    let mut lines: Vec<_> = [line].into_iter().chain(before.rsplit('\n').skip(1).take(2)).collect();
    lines.reverse();
    let width = span.line().to_string().len();
    let room = WIDEST_LINE - width - 1;
    for (number, line) in (span.line() + 1 - lines.len()..).zip(lines) {
        // Masked before it is cut short, since half of a secret would not be recognised.
        let line = without_password(line.trim_end_matches('\r'), secrets);
        let (kept, ellipsis) = if line.chars().nth(room).is_some() { (room - 3, "...") } else { (room, "") };
        let shown: String = line.chars().take(kept).map(|c| if c == '\t' { ' ' } else { c }).collect();
        let _ = writeln!(text, "{number:>width$}{}{shown}{ellipsis}", if shown.is_empty() { "" } else { " " });
    }
    let column = span.column();
    if column <= room {
        let _ = writeln!(text, "{:indent$}^ column {column}", "", indent = width + column);
    }
    text.push('\n');
}

/// Inventories and playbooks often hold passwords, and errors end up in logs that more people read.
pub fn without_password(line: &str, secrets: &Secrets) -> String {
    let is_password = |&(at, _): &(usize, &str)| {
        let name = line[..at].trim_end_matches([' ', '"', '\'']);
        let value = line[at + 1..].trim_start_matches([' ', '"', '\'']);
        let is_written_out = !value.is_empty() && !value.starts_with("{{");
        is_written_out && playbox::is_secret_name(name)
    };
    let cut = line.match_indices([':', '=']).take_while(|(at, _)| *at < 4 * WIDEST_LINE).find(is_password);
    secrets.mask_written(&cut.map_or(line.into(), |(at, _)| format!("{}{MASK}", &line[..=at])))
}
