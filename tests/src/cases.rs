//! Replays a case in `tests/cases` and compares it with what Ansible did, exactly as `lab/compare` does.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::{Project, Run};

/// The folder of every case, in order.
pub fn all() -> Vec<PathBuf> {
    entries(&crate::repository().join("tests/cases"))
}

/// A copy of a case, and the arguments to run it with.
pub fn set_up(case: &Path) -> (Project, String) {
    let project = Project::new();
    copy(case, project.root());
    let flags = fs::read_to_string(case.join("args")).unwrap_or_default();
    (project, format!("-i inventory.ini playbook.yml {flags}"))
}

/// Runs a case. The error is a diff against its `expected.json`, followed by the output.
pub fn replay(case: &Path) -> Result<(), String> {
    let (project, arguments) = set_up(case);
    let run = project.playbox(&format!("run {arguments}"));
    let seen = pretty(observe(&run, &project.path("out"))).replace(&*project.root().to_string_lossy(), "CASE");
    let recorded = fs::read_to_string(case.join("expected.json")).map_err(|error| error.to_string())?;
    let expected = pretty(serde_json::from_str(&recorded).map_err(|error| error.to_string())?);
    if seen == expected {
        return Ok(());
    }
    let diff = similar::TextDiff::from_lines(&expected, &seen);
    Err(format!("{}{run}", diff.unified_diff().header("Ansible", "playbox")))
}

fn pretty(mut value: Value) -> String {
    value.sort_all_objects();
    format!("{value:#}\n")
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Copies a tree with the modes that git keeps, whatever the umask of the checkout was.
fn copy(from: &Path, to: &Path) {
    for source in entries(from) {
        let target = to.join(source.file_name().expect("an entry has a name"));
        let metadata = source.symlink_metadata().expect("the entry exists");
        if let Ok(link) = fs::read_link(&source) {
            symlink(link, target).expect("the link is copied");
            continue;
        }
        let mode = if metadata.permissions().mode() & 0o100 == 0 { 0o644 } else { 0o755 };
        if metadata.is_dir() {
            fs::create_dir(&target).expect("the folder is made");
            copy(&source, &target);
        } else {
            fs::copy(&source, &target).expect("the file is copied");
        }
        fs::set_permissions(target, Permissions::from_mode(mode)).expect("the mode is set");
    }
}

fn observe(run: &Run, out: &Path) -> Value {
    let mut files = Map::new();
    describe_files(out, out, &mut files);
    json!({"exit": run.code, "steps": steps(&run.stdout), "files": files})
}

fn describe_files(root: &Path, folder: &Path, files: &mut Map<String, Value>) {
    for path in entries(folder) {
        let metadata = path.symlink_metadata().expect("the entry exists");
        let mode = metadata.permissions().mode() & 0o7777;
        let description = if let Ok(link) = fs::read_link(&path) {
            format!("link {}", link.display())
        } else if metadata.is_dir() {
            describe_files(root, &path, files);
            format!("directory {mode:04o}")
        } else {
            let bytes = fs::read(&path).expect("the file is readable");
            let text = bytes.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii()));
            format!("file {mode:04o} {}", text.collect::<String>())
        };
        let name = path.strip_prefix(root).expect("the entry is in the tree");
        files.insert(name.to_string_lossy().into(), description.into());
    }
}

/// One entry for each banner, with what each host did under it.
fn steps(output: &str) -> Vec<Value> {
    let mut steps: Vec<(&str, BTreeMap<&str, Value>)> = Vec::new();
    let mut lines = output.lines();
    while let Some(line) = lines.next() {
        if let Some(title) = banner(line) {
            steps.push((title, BTreeMap::new()));
        } else if let Some((title, hosts)) = steps.last_mut() {
            if let Some((host, event)) = event(line, &mut lines) {
                if let Some(events) = hosts.entry(host).or_insert(json!([])).as_array_mut() {
                    events.push(event.into());
                }
            } else if let ("PLAY RECAP", Some((host, counts))) = (*title, line.split_once(" : ok=")) {
                let counts: Vec<_> = counts.split_whitespace().collect();
                hosts.insert(host.trim_end(), format!("ok={}", counts.join(" ")).into());
            }
        }
    }
    steps.into_iter().map(|(banner, hosts)| json!({"banner": banner, "hosts": hosts})).collect()
}

fn banner(line: &str) -> Option<&str> {
    let title = line.strip_suffix('*')?.trim_end_matches('*').strip_suffix(' ')?;
    let named = ["PLAY [", "TASK [", "RUNNING HANDLER ["].iter().any(|start| title.starts_with(start));
    (named && title.ends_with(']') || ["PLAY RECAP", "NO MORE HOSTS LEFT"].contains(&title)).then_some(title)
}

fn event<'a>(line: &'a str, following: &mut impl Iterator<Item = &'a str>) -> Option<(&'a str, String)> {
    let (status, rest) = line.split_once(": [")?;
    let (host, rest) = rest.split_once(']')?;
    let mut event = match status {
        "FAILED - RETRYING" => return Some((host, "retrying".into())),
        "ok" | "changed" | "skipping" | "fatal" | "failed" => status.to_owned(),
        _ => return None,
    };
    if let Some(item) = item(rest) {
        event = format!("{event} item={item}");
    }
    if line.ends_with("=> {") {
        let body: String = following.take_while(|line| *line != "}").collect();
        if matches!(status, "ok" | "changed") {
            event = format!("{event} {}", as_python_dumps(&format!("{{{body}}}")));
        }
    }
    Some((host, event))
}

fn item(rest: &str) -> Option<&str> {
    let rest = rest.strip_prefix(" =>").unwrap_or(rest).strip_prefix(" (item=")?;
    let ends_label = |after: &str| after.starts_with(" =>") || after.trim().is_empty();
    rest.match_indices(')').find(|(at, _)| ends_label(&rest[at + 1..])).map(|(at, _)| &rest[..at])
}

/// One line with sorted keys, as the recordings have it. Numbers stay as written, since some pass 64 bits.
fn as_python_dumps(json: &str) -> String {
    if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json) {
        format!("[{}]", items.iter().map(|item| as_python_dumps(item.get())).collect::<Vec<_>>().join(", "))
    } else if let Ok(sorted) = serde_json::from_str::<BTreeMap<String, &RawValue>>(json) {
        let pairs = sorted.iter().map(|(key, value)| format!("{}: {}", json!(key), as_python_dumps(value.get())));
        format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "))
    } else {
        serde_json::from_str::<String>(json).map_or_else(|_| json.to_owned(), |text| json!(text).to_string())
    }
}
