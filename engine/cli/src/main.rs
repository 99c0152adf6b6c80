//! The `playbox` binary: runs a subcommand, and turns its end into an exit code.

mod aliases;
mod commands;
mod execution;
mod extra_vars;
mod failure;
mod fetch;
mod flags;
mod install;
mod listing;
mod output;
mod project;
mod prompt;
mod secrets;
mod signals;

use std::process::ExitCode;

use clap::Parser;

use aliases::Request;
use output::console;

/// Runs Ansible playbooks, with every module a sandboxed WebAssembly component.
#[derive(Parser)]
#[command(version, propagate_version = true, infer_long_args = true, args_override_self = true)]
struct Playbox {
    #[command(subcommand)]
    command: commands::Command,
}

fn run() -> failure::Result<u8> {
    match aliases::translate(std::env::args_os().collect())? {
        Request::Command(words) => Playbox::parse_from(words).command.run(),
        Request::Version(text) => {
            console().print(&text);
            Ok(0)
        }
    }
}

fn main() -> ExitCode {
    let code = run().unwrap_or_else(|failure| {
        failure.diagnostics.iter().for_each(|diagnostic| console().report(diagnostic));
        failure.code
    });
    let is_output_whole = console().finish();
    ExitCode::from(if code == 0 && !is_output_whole { failure::ERROR } else { code })
}
