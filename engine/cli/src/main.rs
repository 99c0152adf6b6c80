//! The `playbox` binary: runs a subcommand, and turns its end into an exit code.

mod aliases;
mod commands;
mod components;
mod confinement;
mod execution;
mod extra_vars;
mod failure;
mod fetch;
mod flags;
mod install;
mod listing;
mod needs;
mod output;
mod project;
mod prompt;
mod secrets;
mod signals;

use std::process::ExitCode;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use aliases::Request;
use confinement::ConfinementFlags;
use output::console;

/// Runs Ansible playbooks, with every module a sandboxed WebAssembly component.
#[derive(Parser)]
#[command(version, propagate_version = true, infer_long_args = true, args_override_self = true)]
struct Playbox<C: Subcommand = commands::Command> {
    #[command(subcommand)]
    command: C,
}

/// A policy holds for all of them but these, since the rest may read `ansible.cfg` and run what it names.
const WITHOUT_PROJECT: [&str; 4] = ["policy", "completions", "manuals", "bundle"];

fn command_line() -> clap::Command {
    with_confinement(<Playbox>::command())
}

fn with_confinement(command_line: clap::Command) -> clap::Command {
    command_line.mut_subcommands(|command| match WITHOUT_PROJECT.contains(&command.get_name()) {
        true => command,
        false => ConfinementFlags::augment_args(command),
    })
}

fn run() -> failure::Result<u8> {
    let is_job = confinement::join_if_job()?;
    let words = match aliases::translate(std::env::args_os().collect())? {
        Request::Command(words) => words,
        Request::Version(text) => {
            console().print(&text);
            return Ok(0);
        }
    };
    // Describing every subcommand takes a tenth of a small run. Help and mistakes still get the whole.
    let quickly = with_confinement(Playbox::<commands::OnlyRun>::command()).try_get_matches_from(&words);
    let matches = quickly.unwrap_or_else(|_| command_line().get_matches_from(&words));
    if let Some((_, own)) = matches.subcommand().filter(|(name, _)| !is_job && !WITHOUT_PROJECT.contains(name)) {
        let flags = ConfinementFlags::from_arg_matches(own).unwrap_or_else(|error| error.exit());
        if let Some(code) = flags.supervise(&words[1..])? {
            return Ok(code);
        }
    }
    <Playbox>::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).command.run()
}

fn main() -> ExitCode {
    let code = run().unwrap_or_else(|failure| {
        failure.diagnostics.iter().for_each(|diagnostic| console().report(diagnostic));
        failure.code
    });
    let is_output_whole = console().finish();
    ExitCode::from(if code == 0 && !is_output_whole { failure::ERROR } else { code })
}
