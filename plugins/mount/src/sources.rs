//! The places where `mount_facts` finds mounts.

use playbox_sdk::files::{self, Query};
use playbox_sdk::process::Command;
use playbox_sdk::{Result, Task, Value, fail, spelling};

use crate::arguments::MountFacts as Arguments;
use crate::facts::run_in_time;
use crate::table::unescape;

const DYNAMIC: [&str; 2] = ["/etc/mtab", "/proc/mounts"];
const STATIC: &str = "/etc/fstab";
const PROGRAM: &str = "mount";

pub struct Mount {
    pub source: String,
    pub line: String,
    pub device: String,
    pub path: String,
    pub kind: String,
    pub options: String,
    /// The dump and pass fields, as far as the line has them.
    pub numbers: Vec<i64>,
}

impl Mount {
    fn new(source: &str, line: &str, fields: [String; 4], numbers: Vec<i64>) -> Self {
        let [device, path, kind, options] = fields;
        Self { source: source.to_owned(), line: line.to_owned(), device, path, kind, options, numbers }
    }

    fn from_table(source: &str, line: &str) -> Option<Self> {
        let mut words = line.split_ascii_whitespace().take_while(|word| !word.starts_with('#'));
        let fields = [words.next()?, words.next()?, words.next()?, words.next().unwrap_or("defaults")].map(unescape);
        Some(Self::new(source, line.trim(), fields, words.map_while(|word| word.parse().ok()).collect()))
    }

    /// As in `/dev/sda1 on /srv type ext4 (rw,noatime)`.
    fn from_listing(line: &str) -> Option<Self> {
        let (device, rest) = line.split_once(" on ")?;
        let (path, rest) = rest.rsplit_once(" type ")?;
        let (kind, options) = rest.split_once(" (")?;
        let fields = [device, path, kind, options.rsplit_once(')')?.0];
        Some(Self::new(PROGRAM, line, fields.map(str::to_owned), Vec::new()))
    }
}

/// Every mount of every source, in order.
pub fn read(task: &mut Task, arguments: &Arguments) -> Result<Vec<Mount>> {
    let program = match &arguments.mount_binary {
        Value::Null => None,
        Value::String(program) => Some(program.as_str()),
        other => fail!(parameter: "mount_binary", "argument 'mount_binary' must be a string or null, not {other}"),
    };
    let sources = expand(task, arguments.sources.as_deref().unwrap_or_default())?;
    let queries: Vec<_> = sources.iter().map(|source| Query::new(*source).follow(true).content()).collect();
    let (mut mounts, mut seen) = (Vec::new(), Vec::new());
    for (&source, answer) in sources.iter().zip(files::inspect_all(&queries)) {
        if source == PROGRAM || Some(source) == program {
            let Some(program) = program else {
                fail!(parameter: "sources", "the source `mount` needs a `mount_binary`")
            };
            mounts.extend(list(task, arguments, program)?);
        } else if let Some(entry) = answer.ok().flatten().filter(|entry| !seen.contains(&entry.path)) {
            let text = spelling::into_text(entry.content.unwrap_or_default());
            mounts.extend(text.lines().filter_map(|line| Mount::from_table(source, line)));
            seen.push(entry.path);
        }
    }
    let is_current = |mount: &Mount| DYNAMIC.contains(&mount.source.as_str()) || mount.source == PROGRAM;
    if let Some(program) = program
        && sources.iter().any(|source| DYNAMIC.contains(source))
        && !mounts.iter().any(is_current)
    {
        mounts.extend(list(task, arguments, program)?);
    }
    Ok(mounts)
}

fn expand<'a>(task: &mut Task, given: &'a [String]) -> Result<Vec<&'a str>> {
    let mut sources = Vec::new();
    for name in given.iter().map(String::as_str).chain(given.is_empty().then_some("all")) {
        let members = match name {
            "" => fail!(parameter: "sources", "sources contains an empty string"),
            "all" => [&DYNAMIC[..], &[STATIC]].concat(),
            "dynamic" => DYNAMIC.to_vec(),
            "static" => vec![STATIC],
            path => vec![path],
        };
        for source in members {
            match sources.contains(&source) {
                true => task.warn(format!("`sources` has {source} more than once. It is read only the first time.")),
                false => sources.push(source),
            }
        }
    }
    Ok(sources)
}

fn list(task: &mut Task, arguments: &Arguments, program: &str) -> Result<Vec<Mount>> {
    let command = Command::observing(program).untranslated();
    let Some(output) = run_in_time(task, arguments, vec![(format!("Command '{program}'"), command)])?.remove(0) else {
        return Ok(Vec::new());
    };
    if !output.succeeded() {
        fail!(parameter: "mount_binary", "Failed to execute {program}: status {}. {}", output.status, output.stderr_text().trim());
    }
    Ok(spelling::text(&output.stdout).lines().filter_map(Mount::from_listing).collect())
}
