//! Unpacking with the host's own `tar` or `unzip`.

mod tar;
mod zip;

use std::collections::BTreeSet;

use playbox_sdk::archives::Container;
use playbox_sdk::files::{self, Entry, Plan, Query, Reader, Wanted};
use playbox_sdk::process::{Command, Output};
use playbox_sdk::types::Effect;
use playbox_sdk::{Failure, Result, Task, fail, json, path, spelling};

use crate::arguments::Unarchive;
use crate::unarchive::handler;

struct Job<'a> {
    arguments: &'a Unarchive,
    /// Whole paths, since the programs run in `dest`.
    archive: &'a str,
    dest: &'a str,
    wanted: &'a Wanted,
    /// The archive's first bytes.
    start: &'a [u8],
}

struct Unpacked {
    /// The members, for `list_files`.
    listed: Vec<String>,
    /// Their paths below `dest`.
    placed: Vec<String>,
}

pub fn unpack(
    task: &mut Task,
    arguments: &Unarchive,
    archive: &str,
    container: Option<Container>,
    dest: &Entry,
    wanted: &Wanted,
) -> Result {
    // These are set only once the members are out, which is too late for such a slip.
    for (parameter, name) in [("owner", &wanted.owner), ("group", &wanted.group)] {
        if let Some(name) = name.as_ref().filter(|name| name.contains(':')) {
            fail!(parameter: parameter, "Invalid owner or group ID `{name}`: give `owner` and `group` one name each");
        }
    }
    let start = Reader::open(archive)?.read(0, 2)?;
    let archive = Query::new(archive).inspect()?.map_or(archive.to_owned(), |entry| entry.path);
    let container = container.unwrap_or(if start == b"PK" { Container::Zip } else { Container::Tar });
    let job = Job { arguments, archive: &archive, dest: &dest.path, wanted, start: &start };
    let unpacked = if container == Container::Zip { zip::unpack(task, &job)? } else { tar::unpack(task, &job)? };
    task.set("handler", handler(container, start == [0x1f, 0x8b]));
    if arguments.list_files {
        task.set_long_list("files", unpacked.listed.into_iter().map(Into::into));
    }
    job.give_attributes(task, &unpacked.placed)
}

impl Job<'_> {
    fn command(&self, program: &str) -> Command {
        Command::observing(program).untranslated().directory(self.dest)
    }

    fn options(&self) -> impl Iterator<Item = &String> {
        self.arguments.extra_opts.iter().filter(|word| !word.is_empty())
    }

    fn no_handler(&self, reason: impl std::fmt::Display) -> Failure {
        Failure::of("src", format!("Failed to find handler for \"{}\": {reason}", self.arguments.src))
    }

    fn extract(&self, task: &mut Task, command: Command) -> Result {
        let command = Command { effect: Effect::Changes, ..command };
        let output = command.output()?;
        let (out, err) = (spelling::text(&output.stdout), spelling::text(&output.stderr));
        task.set("extract_results", json!({"cmd": command.arguments, "rc": output.status, "out": out, "err": err}));
        if !output.succeeded() {
            fail!("failed to unpack {} to {}: {}", self.arguments.src, self.arguments.dest, complaint(&output));
        }
        Ok(())
    }

    /// As in Ansible, the folders at the top get the task's attributes too, even if they are only implied.
    fn give_attributes(&self, task: &mut Task, names: &[String]) -> Result {
        let Wanted { mode, owner, group, inode_flags, context, .. } = self.wanted;
        let is_wanted = mode.is_some() || [owner, group, inode_flags].into_iter().chain(context).any(Option::is_some);
        let names = names.iter().filter(|name| is_wanted && !name.split('/').any(|part| part == ".."));
        let names =
            names.map(|name| name.trim_matches('/')).flat_map(|name| [name, name.split('/').next().unwrap_or(name)]);
        let paths: BTreeSet<_> = names.map(|name| path::normalize(&path::join(self.dest, name))).collect();
        // What a folder holds comes first, as the folder's new mode may bar the way to it.
        let mut queries: Vec<_> = paths.iter().rev().map(|path| self.wanted.query(path)).collect();
        queries.push(Query::new(self.dest));
        let mut answers = files::inspect_all(&queries);
        let dest = answers.pop().transpose()?.flatten();
        let mut plan = Plan::about(task, self.dest, dest.as_ref());
        for (query, answer) in queries.iter().zip(answers) {
            if let Some(entry) = answer? {
                plan.update(&query.path, &entry, self.wanted)?;
            }
        }
        plan.apply(task).map(drop)
    }
}

fn complaint(output: &Output) -> String {
    spelling::text(if output.stderr.is_empty() { &output.stdout } else { &output.stderr }).trim().to_owned()
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|byte| *byte == b'\n').filter(|line| !line.is_empty())
}
