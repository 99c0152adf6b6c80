//! The `playbox` binary: runs a subcommand, and turns its end into an exit code.

mod aliases;
mod commands;
mod confinement;
mod flags;
mod output;
mod terminal;

use std::process::ExitCode;

use clap::{Args, CommandFactory, FromArgMatches, Parser};
use playbox::{Result, exit};

use aliases::Request;
use confinement::ConfinementFlags;
use terminal::Terminal;

/// Runs Ansible playbooks, with every module a sandboxed WebAssembly component.
#[derive(Parser)]
#[command(version, propagate_version = true, infer_long_args = true, args_override_self = true)]
struct Playbox {
    #[command(subcommand)]
    command: commands::Command,
}

/// A policy holds for all of them but these, since the rest may read `ansible.cfg` and run what it names.
const WITHOUT_PROJECT: [&str; 6] = ["policy", "completions", "manuals", "links", "licenses", "bundle"];

fn command_line() -> clap::Command {
    Playbox::command().mut_subcommands(|command| match WITHOUT_PROJECT.contains(&command.get_name()) {
        true => command,
        false => ConfinementFlags::augment_args(command),
    })
}

fn run(terminal: &mut Terminal) -> Result<u8> {
    let is_job = terminal.surroundings.join_if_job()?;
    let words = match aliases::translate(std::env::args_os().collect())? {
        Request::Command(words) => words,
        Request::Version(text) => {
            terminal.printer.print(&text);
            return Ok(0);
        }
    };
    let matches = command_line().get_matches_from(&words);
    if let Some((_, own)) = matches.subcommand().filter(|(name, _)| !is_job && !WITHOUT_PROJECT.contains(name)) {
        let flags = ConfinementFlags::from_arg_matches(own).unwrap_or_else(|error| error.exit());
        if let Some(code) = flags.confine(&mut terminal.surroundings, &words[1..])? {
            return Ok(code);
        }
    }
    Playbox::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).command.run(terminal)
}

fn main() -> ExitCode {
    let mut terminal = Terminal::new();
    let code = run(&mut terminal).unwrap_or_else(|failure| {
        failure.diagnostics.iter().for_each(|diagnostic| terminal.printer.report(diagnostic));
        failure.code
    });
    let is_output_whole = terminal.printer.lock().finish();
    ExitCode::from(if code == 0 && !is_output_whole { exit::ERROR } else { code })
}
