//! GNU tar, which can tell by itself whether a folder differs from an archive.

use playbox_sdk::process::{self, Command};
use playbox_sdk::{Result, Task, spelling, system};

use super::{Job, Unpacked, complaint, lines};

pub(super) fn unpack(task: &mut Task, job: &Job) -> Result<Unpacked> {
    let Some(program) =
        process::find(["gtar", "tar"]).into_iter().zip(["gtar", "tar"]).find_map(|(found, name)| found.and(Some(name)))
    else {
        return Err(job.no_handler("this archive or these options need GNU tar, which the host lacks"));
    };
    let commands = [job.command(program).argument("--version"), command(job, program, "--list")];
    let mut outputs = process::run(&commands).into_iter().collect::<std::result::Result<Vec<_>, _>>()?;
    let (listing, version) = (outputs.remove(1), outputs.remove(0));
    if !version.stdout_text().contains("GNU tar") {
        return Err(job.no_handler("this archive or these options need GNU tar, and the host has another"));
    }
    if !listing.succeeded() {
        return Err(job.no_handler(complaint(&listing)));
    }
    // A member whose whole name is stripped has an empty line.
    let listed = listing.stdout.split_inclusive(|byte| *byte == b'\n').map(|line| &line[..line.len() - 1]);
    let names: Vec<_> = listed.map(|line| unescape(line).trim_start_matches('/').to_owned()).collect();

    let compared = command(job, program, "--diff").output()?;
    let excused = excused(job);
    let mut differences = String::new();
    for line in lines(&compared.stdout).chain(lines(&compared.stderr)).map(spelling::text) {
        // The last is for a member whose whole name is stripped.
        let remarks = [": Removing leading ", ": Ignoring unknown extended header", "tar: : Warning: Cannot stat"];
        let is_remark = remarks.iter().any(|remark| line.contains(remark));
        if !is_remark && !excused.iter().any(|ending| line.ends_with(ending)) {
            differences.extend([&line, "\n"]);
        }
    }
    if !compared.succeeded() && !differences.is_empty() {
        task.diff_prepared(differences);
        task.change(|task| job.extract(task, command(job, program, "--extract")))?;
    }
    Ok(Unpacked { listed: names.clone(), placed: names })
}

fn command(job: &Job, program: &str, operation: &str) -> Command {
    // What is read from the other operations must be one plain name to a line.
    let is_wanted = |word: &&String| operation == "--extract" || !["-v", "-vv", "--verbose"].contains(&word.as_str());
    job.command(program)
        .arguments([operation, "-C", job.dest, "--show-transformed-names"])
        // `tar` does not tell a short lzma file by itself.
        .flag("--xz", job.start == [0x5d, 0] && job.options().next().is_none())
        .arguments(job.options().filter(is_wanted))
        .flag("--quoting-style=escape", operation == "--list")
        .flag("--keep-newer-files", job.arguments.keep_newer && operation == "--extract")
        .arguments(job.arguments.exclude.iter().map(|wildcard| format!("--exclude={wildcard}")))
        .arguments(["-f", job.archive])
        .flag("--", !job.arguments.include.is_empty())
        .arguments(&job.arguments.include)
}

/// The differences that unpacking would not mend, or that the task's own attributes would bring back.
fn excused(job: &Job) -> Vec<&'static str> {
    let keeps_owners = system::identify().uid == 0 && !job.options().any(|word| word == "--no-same-owner");
    let kinds = [
        (": Uid differs", !keeps_owners || job.wanted.owner.is_some()),
        (": Gid differs", !keeps_owners || job.wanted.group.is_some()),
        (": Mode differs", job.wanted.mode.is_some()),
    ];
    kinds.into_iter().filter_map(|(ending, is_excused)| is_excused.then_some(ending)).collect()
}

/// Reads a name that has C's escapes.
fn unescape(mut line: &[u8]) -> String {
    let mut name = Vec::with_capacity(line.len());
    loop {
        let (byte, rest) = match line {
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', rest @ ..] => {
                ((high & 7) << 6 | (middle & 7) << 3 | low & 7, rest)
            }
            [b'\\', letter, rest @ ..] => {
                (b"abtnvfr".iter().position(|known| known == letter).map_or(*letter, |place| 7 + place as u8), rest)
            }
            [byte, rest @ ..] => (*byte, rest),
            [] => return spelling::into_text(name),
        };
        name.push(byte);
        line = rest;
    }
}
