//! `lineinfile`.

use playbox_sdk::files::Lines;
use playbox_sdk::pattern::{self, Pattern};
use playbox_sdk::{Result, Task, fail, spelling};

use crate::arguments::{Lineinfile, LineinfileState};

pub fn lineinfile(task: &mut Task, arguments: Lineinfile) -> Result {
    let present = arguments.state == LineinfileState::Present;
    let literal = arguments.search_string.as_deref().map(|text| Pattern::of("search_string", pattern::escape(text)));
    let search = arguments.regexp.as_deref().map(|regexp| Pattern::of("regexp", regexp)).or(literal);
    if [&arguments.regexp, &arguments.search_string].iter().any(|text| text.as_deref() == Some("")) {
        task.warn("An empty regexp or search_string matches every line, so the last line is the one replaced. Write '^' to mean that");
    }
    match (present, &arguments.line, &search) {
        (true, ..) if arguments.backrefs && arguments.regexp.is_none() => {
            fail!("regexp is required with backrefs=true")
        }
        (true, None, _) => fail!("line is required with state=present"),
        (false, None, None) => fail!("one of line, search_string, or regexp is required with state=absent"),
        _ => {}
    }
    let line = arguments.line.as_deref().unwrap_or_default();

    let (file, writing) = arguments.editing.open(task, &arguments.file_attributes, arguments.create || !present)?;
    let bytes = &*spelling::bytes(line);
    let first = file.content.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    let is_marked = |search| arguments.editing.matches_mark(search, first);
    let edits_mark = line.starts_with('\u{feff}') || search.as_ref().map_or(Ok(false), is_marked)?;
    let mut lines = if edits_mark { Lines::with_mark(&file.content) } else { file.lines() };
    let message = if present {
        ensure(&mut lines, &arguments, line, search.as_ref())?.to_owned()
    } else if file.exists() {
        let doomed = match search {
            Some(search) => lines.matching(&search)?,
            None => (0..lines.len()).filter(|&index| lines.get(index) == Some(bytes)).collect(),
        };
        lines.remove(&doomed);
        task.set("found", doomed.len());
        if doomed.is_empty() { String::new() } else { format!("{} line(s) removed", doomed.len()) }
    } else {
        task.set("msg", "file not present");
        return Ok(());
    };

    task.set("backup", "");
    if file.exists() || !lines.is_empty() {
        let content = lines.to_bytes();
        let message = if content == file.content { "" } else { &message };
        if let Some(backup) = crate::save_lines(task, &file, content, &writing, message)?.backup {
            task.set("backup", backup);
        }
    } else {
        task.set("msg", "");
    }
    Ok(())
}

/// Puts the line in its place, and says how.
fn ensure(lines: &mut Lines, arguments: &Lineinfile, line: &str, search: Option<&Pattern>) -> Result<&'static str> {
    let bytes = &*spelling::bytes(line);
    let chosen = |numbers: Vec<usize>| if arguments.firstmatch { numbers.first() } else { numbers.last() }.copied();
    if let Some(search) = search
        && let Some(index) = chosen(lines.matching(search)?)
    {
        let old = [lines.get(index).unwrap_or_default(), b"\n"].concat();
        let expanded = if arguments.backrefs { search.expand(line, &old)? } else { None };
        let new = expanded.as_deref().unwrap_or(bytes);
        lines.set(index, new.strip_suffix(b"\n").unwrap_or(new));
        return Ok("line replaced");
    }

    let (after, before) = (arguments.insertafter.as_deref(), arguments.insertbefore.as_deref());
    let place = match (after, before) {
        (Some("BOF"), _) | (_, Some("BOF")) => Some(0),
        (Some("EOF" | ""), _) | (_, Some("")) | (None, None) => None,
        (Some(after), _) => chosen(lines.matching(&Pattern::of("insertafter", after))?).map(|index| index + 1),
        (_, Some(before)) => chosen(lines.matching(&Pattern::of("insertbefore", before))?),
    };
    // With `firstmatch`, Ansible stops looking for the line once it is just past the anchor.
    let anchored = arguments.firstmatch && after != Some("BOF") && before != Some("BOF");
    let searched = place.filter(|_| anchored).map_or(lines.len(), |place| place + 1);
    let bare = &*spelling::bytes(line.trim_end_matches('\r'));
    let existing = lines.iter().take(searched).rposition(|old| old == bare);
    match existing {
        // This adds the line break that a last line may lack, as Ansible does.
        Some(index) => lines.set(index, bytes),
        None if arguments.backrefs => return Ok(""),
        None => lines.insert(place.unwrap_or(lines.len()), bytes),
    }
    Ok(if existing.is_some() { "line replaced" } else { "line added" })
}
