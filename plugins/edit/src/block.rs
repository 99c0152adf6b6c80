//! `blockinfile`.

use playbox_sdk::files::Lines;
use playbox_sdk::pattern::{self, Pattern};
use playbox_sdk::{Result, Task, spelling};

use crate::arguments::{Blockinfile, BlockinfileState};

pub fn blockinfile(task: &mut Task, arguments: Blockinfile) -> Result {
    let present = arguments.state == BlockinfileState::Present;
    let [begin, end] = [&arguments.marker_begin, &arguments.marker_end]
        .map(|mark| spelling::into_bytes(arguments.marker.replace("{mark}", mark)));
    let (file, writing) = arguments.editing.open(task, &arguments.file_attributes, arguments.create)?;
    if !file.exists() && !present {
        task.set("msg", format!("File {} not present", file.path));
        return Ok(());
    }

    let mut lines = file.lines();
    let last = |marker: &[u8]| lines.iter().rposition(|line| line == marker);
    let old = match (last(&begin), last(&end)) {
        (Some(first), Some(last)) => first.min(last)..first.max(last) + 1,
        _ => place(&lines, &arguments).map(|place| place..place)?,
    };
    let text = &*spelling::bytes(&arguments.block);
    let given = text.strip_suffix(b"\n").unwrap_or(text).split(|&byte| byte == b'\n');
    let mut block = Vec::new();
    if present && !text.is_empty() {
        let filled =
            |index: Option<usize>| index.and_then(|index| lines.get(index)).is_some_and(|line| !line.is_empty());
        let blank = |wanted: bool| wanted.then_some(&b""[..]);
        block.extend(blank(arguments.prepend_newline && filled(old.start.checked_sub(1))));
        block.extend([&begin[..]].into_iter().chain(given).chain([&end[..]]));
        block.extend(blank(arguments.append_newline && filled(Some(old.end))));
    }
    // A block that is right keeps its bytes, whatever its lines end in, unless the task spells out CRLF.
    if !lines.iter().take(old.end).skip(old.start).eq(block.iter().copied()) {
        lines.splice(old, &block);
    }

    let content = lines.to_bytes();
    let message = match () {
        () if !file.exists() => "File created",
        () if content == file.content => "",
        () if block.is_empty() => "Block removed",
        () => "Block inserted",
    };
    crate::save_lines(task, &file, content, &writing, message).map(drop)
}

/// The number of the line before which a new block goes.
fn place(lines: &Lines, arguments: &Blockinfile) -> Result<usize> {
    let (parameter, source, after) = match (arguments.insertafter.as_deref(), arguments.insertbefore.as_deref()) {
        (_, Some("BOF")) => return Ok(0),
        (Some("EOF"), _) | (None, None) => return Ok(lines.len()),
        (Some(source), _) => ("insertafter", source, true),
        (_, Some(source)) => ("insertbefore", source, false),
    };
    let (pattern, text) = (Pattern::of(parameter, source), lines.plain());
    let line = if pattern::leading_flags(source).contains('m') {
        let found = pattern.find(&text)?.and_then(|mut groups| groups.swap_remove(0));
        found
            .map(|span| text[..if after { span.end } else { span.start }].iter().filter(|&&byte| byte == b'\n').count())
    } else {
        pattern.matching_lines(&text)?.pop()
    };
    Ok(line.map_or(lines.len(), |line| (line + usize::from(after)).min(lines.len())))
}
