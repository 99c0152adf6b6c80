//! `unzip`, which cannot compare. Its options can change names and content, so it first unpacks to the side.

use playbox_sdk::files::{self, Entry, Query};
use playbox_sdk::process::{self, Command};
use playbox_sdk::types::Algorithm;
use playbox_sdk::{Result, Task, fail, path, spelling};

use super::{Job, Unpacked, complaint, lines};

pub(super) fn unpack(task: &mut Task, job: &Job) -> Result<Unpacked> {
    if process::find(["unzip"]) == [None] {
        return Err(job.no_handler("this archive or these options need unzip, which the host lacks"));
    }
    let listing = members(job, job.command("unzip").argument("-Z1")).output()?;
    if !listing.succeeded() {
        return Err(job.no_handler(complaint(&listing)));
    }
    let expected = rehearse(job)?;
    let query = |entry: &Entry| {
        Query::new(path::join(job.dest, &entry.path)).follow(entry.is_directory()).checksum(Algorithm::Sha1)
    };
    let queries: Vec<_> = expected.iter().map(query).collect();
    let before: Vec<_> = files::inspect_all(&queries).into_iter().map(|answer| answer.ok().flatten()).collect();
    let has = |option: &str| job.options().any(|word| word == option);
    let keeps_newer = job.arguments.keep_newer || has("-u") || has("-f");
    let is_spared = |entry: &Entry, found: &Option<Entry>| match found {
        Some(found) => has("-n") || keeps_newer && found.is_file() && found.modified.seconds > entry.modified.seconds,
        None => has("-f"),
    };
    let differs = |(entry, found): &(&Entry, &Option<Entry>)| {
        !is_spared(entry, found) && found.as_ref().is_none_or(|found| essence(job, found) != essence(job, entry))
    };
    let differing = expected.iter().zip(&before).filter(differs);
    let differences: String = differing.flat_map(|(entry, _)| [&entry.path, "\n"]).collect();
    if !differences.is_empty() {
        task.diff_prepared(differences);
        task.change(|task| {
            let command = job.command("unzip").argument("-o").flag("-u", job.arguments.keep_newer);
            job.extract(task, members(job, command.arguments(job.options())).arguments(["-d", job.dest]))
        })?;
    }
    let listed = lines(&listing.stdout).map(|line| spelling::text(line).into_owned()).collect();
    Ok(Unpacked { listed, placed: expected.into_iter().map(|entry| entry.path).collect() })
}

/// What `unzip` makes in an empty folder.
fn rehearse(job: &Job) -> Result<Vec<Entry>> {
    let folder = path::join(&files::scratch()?, "unpacked");
    if let Some(word) = job.options().find(|word| word.starts_with("-d") || *word == "-:") {
        fail!(parameter: "extra_opts", "the unzip option {word} would unpack outside dest");
    }
    // `-f` only replaces what exists.
    let command = job.command("unzip").arguments(["-o", "-qq"]).arguments(job.options().filter(|word| *word != "-f"));
    let output = members(job, command).arguments(["-d", &folder]).output()?;
    if !output.succeeded() {
        fail!("failed to unpack {} to {}: {}", job.arguments.src, job.arguments.dest, complaint(&output));
    }
    Query::new(folder).checksum(Algorithm::Sha1).walk(None)?.complete()
}

fn members(job: &Job, command: Command) -> Command {
    let (include, exclude) = (&job.arguments.include, &job.arguments.exclude);
    command.argument(job.archive).arguments(include).flag("-x", !exclude.is_empty()).arguments(exclude)
}

/// What unpacking again would put right. `unzip` leaves a folder that exists as it is.
fn essence<'a>(job: &Job, entry: &'a Entry) -> impl PartialEq + use<'a> {
    let mode = (entry.is_file() && job.wanted.mode.is_none()).then_some(entry.mode);
    (entry.kind, &entry.checksum, &entry.link_target, mode)
}
