//! `yum_repository`: one section of a `.repo` file.

use std::ops::Range;

use playbox_sdk::arguments::{FileAttributes, FromArguments};
use playbox_sdk::files::{self, Lines, Plan, Query, TextFile, Wanted, Writing};
use playbox_sdk::{Result, Task, fail, path, spelling};

use crate::{Options, remove};

pub fn yum_repository(task: &mut Task, mut options: Options) -> Result {
    let writing = Writing::new(Wanted::new(&FileAttributes::take(&mut options.0)?)?, false, None)?;
    let [name, state, folder]: [String; 3] = [options.take("name")?, options.take("state")?, options.take("reposdir")?];
    let stem = options.take::<Option<String>>("file")?.unwrap_or_else(|| name.clone());
    if name.is_empty() || name.contains(['[', ']', '\n', '\r']) {
        fail!(parameter: "name", "a repository's name cannot be empty, or have brackets or line breaks");
    }
    let wanted = if state == "present" { Some(settings(options)?) } else { None };
    task.set("repo", name.as_str());
    task.set("state", state);

    let path = path::join(&folder, &format!("{stem}.repo"));
    let [parent, entry] = files::inspect([Query::new(&folder).follow(true), TextFile::query(&path, &writing.wanted)]);
    if parent?.is_none() {
        fail!(parameter: "reposdir", "Repo directory '{folder}' does not exist.");
    }
    let file = TextFile::from_entry(&path, entry?)?;
    let diff =
        |after: &[u8]| files::text_diff((&path, &spelling::text(&file.content)), (&path, &spelling::text(after)));
    let mut lines = file.lines();
    match (section(&lines, &name), wanted) {
        (Some(range), Some(wanted)) if read(&lines, range.clone()) == wanted => {}
        (Some(range), Some(wanted)) => {
            // The heading and the comments stay, above the options.
            let body = lines.iter().take(range.end).skip(range.start + 1);
            let comments = body.filter(|line| is_remark(line) && !line.trim_ascii().is_empty());
            let body: Vec<Vec<u8>> = comments.map(<[u8]>::to_vec).chain([spell(&wanted)]).collect();
            lines.splice(range.start + 1..range.end, &body.iter().map(Vec::as_slice).collect::<Vec<_>>());
        }
        (None, Some(wanted)) => {
            if lines.iter().next_back().is_some_and(|last| !last.trim_ascii().is_empty()) {
                lines.push(b"");
            }
            lines.push(&[b"[", &*spelling::bytes(&name), b"]\n", &spell(&wanted), b"\n"].concat());
        }
        (Some(Range { start, end }), None) => {
            let blank = lines.get(end).is_some_and(|line| line.trim_ascii().is_empty());
            lines.splice(start..end + usize::from(blank), &[]);
        }
        (None, None) => {
            task.set("diff", diff(&file.content));
            return Ok(());
        }
    }
    task.set("diff", diff(&lines.to_bytes()));

    let mut plan = Plan::new(task);
    if lines.iter().any(|line| heading(line).is_some()) {
        file.plan(task, &mut plan, lines.to_bytes(), &writing)?;
    } else {
        remove(task, &mut plan, &file);
    }
    plan.apply(task).map(drop)
}

/// The section's options, sorted by name. A value may have several lines.
fn settings(mut options: Options) -> Result<Vec<(String, String)>> {
    if !["baseurl", "metalink", "mirrorlist"].iter().any(|name| options.0.contains_key(*name)) {
        fail!("state is present but any of the following are missing: baseurl, mirrorlist, metalink");
    }
    let Some(description) = options.0.remove("description") else {
        fail!("state is present but all of the following are missing: description")
    };
    options.0.insert("name".to_owned(), description);
    let settings = options.spell(["0", "1"], |name| if matches!(name, "baseurl" | "gpgkey") { "\n" } else { " " });
    let tidy =
        |value: String| value.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
    Ok(settings.into_iter().map(|(name, value)| (name, tidy(value))).collect())
}

fn spell(settings: &[(String, String)]) -> Vec<u8> {
    let lines = settings.iter().map(|(key, value)| format!("{key} = {}", value.replace('\n', "\n\t")));
    spelling::into_bytes(lines.collect::<Vec<_>>().join("\n"))
}

fn heading(line: &[u8]) -> Option<&[u8]> {
    line.strip_prefix(b"[")?.split(|byte| *byte == b']').next()
}

fn is_remark(line: &[u8]) -> bool {
    matches!(line.trim_ascii_start().first(), None | Some(b'#' | b';'))
}

/// From the heading to the last option. Comments after that belong to what follows.
fn section(lines: &Lines, name: &str) -> Option<Range<usize>> {
    let start = lines.iter().position(|line| heading(line) == Some(&spelling::bytes(name)))?;
    let body = lines.iter().enumerate().skip(start + 1).take_while(|(_, line)| heading(line).is_none());
    let last = body.filter(|(_, line)| !is_remark(line)).last().map_or(start, |(number, _)| number);
    Some(start..last + 1)
}

fn read(lines: &Lines, section: Range<usize>) -> Vec<(String, String)> {
    let mut settings: Vec<(String, String)> = Vec::new();
    for line in lines.iter().take(section.end).skip(section.start + 1).filter(|line| !is_remark(line)) {
        let line = spelling::text(line);
        match settings.last_mut() {
            Some((_, value)) if line.starts_with([' ', '\t']) => value.extend(["\n", line.trim()]),
            _ => {
                let (key, value) = line.split_once(['=', ':']).unwrap_or((&line, ""));
                settings.push((key.trim().to_lowercase(), value.trim().to_owned()));
            }
        }
    }
    settings.sort_unstable();
    settings
}
