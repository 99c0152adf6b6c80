//! `replace`.

use std::ops::Range;

use playbox_sdk::files::{BYTE_ORDER_MARK, text_diff};
use playbox_sdk::pattern::Pattern;
use playbox_sdk::{Failure, Result, Task, spelling};

use crate::arguments::Replace;

pub fn replace(task: &mut Task, arguments: Replace) -> Result {
    edit(task, &arguments)?;
    task.set("rc", 0);
    Ok(())
}

fn edit(task: &mut Task, arguments: &Replace) -> Result {
    let (file, writing) = arguments.editing.open(task, &arguments.file_attributes, false)?;
    let pattern = Pattern::of("regexp", format!("(?m){}", arguments.regexp));
    let hides_mark =
        file.content.starts_with(BYTE_ORDER_MARK) && !arguments.editing.matches_mark(&pattern, &file.content)?;
    let (mark, body) = file.content.split_at(if hides_mark { BYTE_ORDER_MARK.len() } else { 0 });
    let aware = [&arguments.regexp, &arguments.replace].iter().any(|text| text.contains('\r') || text.contains("\\r"));
    let plain = (!aware && is_crlf(body)).then(|| with_endings(body, b"\r\n", b"\n"));
    let text = plain.as_deref().unwrap_or(body);

    let Some(section) = section(arguments, text)? else {
        let [after, before] = [&arguments.after, &arguments.before].map(|text| text.as_deref().unwrap_or_default());
        let lazy = if after.is_empty() || before.is_empty() { "" } else { "?" };
        let sought = format!("{after}(?P<subsection>.*{lazy}){before}");
        task.set("msg", format!("Pattern for before/after params did not match the given file: {sought}"));
        return Ok(());
    };
    let (replaced, count) = pattern.substitute(&arguments.replace, &text[section.clone()]).map_err(|failure| {
        Failure { message: format!("Unable to process replace due to error: {}", failure.message), ..failure }
    })?;
    let message = if replaced == text[section.clone()] { String::new() } else { format!("{count} replacements made") };
    let mut content = [mark, &text[..section.start], &replaced, &text[section.end..]].concat();
    drop(replaced);
    if plain.is_some() {
        content = with_endings(&content, b"\n", b"\r\n");
    }
    let diff = || text_diff((&file.path, &spelling::text(&file.content)), (&file.path, &spelling::text(&content)));
    task.set("diff", (task.diff && content != file.content).then(diff));
    file.save_saying(task, content, &writing, &message).map(drop)
}

/// The part of `text` that `after` and `before` leave, if they match.
fn section(arguments: &Replace, text: &[u8]) -> Result<Option<Range<usize>>> {
    let [after, before] =
        [&arguments.after, &arguments.before].map(|text| text.as_deref().filter(|text| !text.is_empty()));
    let find = |parameter, source: String, text: &[u8]| Pattern::of(parameter, format!("(?s){source}")).find(text);
    Ok(match (after, before) {
        (None, None) => Some(0..text.len()),
        (Some(after), None) => {
            find("after", after.to_owned(), text)?.and_then(|groups| Some(groups[0].as_ref()?.end..text.len()))
        }
        (None, Some(before)) => find("before", format!(r"\A(.*){before}"), text)?.and_then(|groups| groups[1].clone()),
        (Some(after), Some(before)) => {
            // The section's group comes after those of `after`, which an empty alternative lets us count.
            let group = find("after", format!("{after}|"), b"")?.map_or(1, |groups| groups.len());
            find("before", format!("{after}(.*?){before}"), text)?.and_then(|groups| groups[group].clone())
        }
    })
}

/// Whether there are line breaks, and all are CRLF.
fn is_crlf(text: &[u8]) -> bool {
    let mut ended = text.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")).peekable();
    ended.peek().is_some() && ended.all(|line| line.ends_with(b"\r\n"))
}

fn with_endings(text: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let mut result = Vec::with_capacity(text.len());
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        let (line, ending) = line.strip_suffix(old).map_or((line, &b""[..]), |line| (line, new));
        result.extend_from_slice(line);
        result.extend_from_slice(ending);
    }
    result
}
