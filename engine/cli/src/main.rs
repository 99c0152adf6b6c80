//! The `playbox` binary: runs a subcommand, and turns its end into an exit code.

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

use output::console;

/// Runs Ansible playbooks, with every module a sandboxed WebAssembly component.
#[derive(Parser)]
#[command(version, propagate_version = true, infer_long_args = true, args_override_self = true)]
struct Playbox {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let code = Playbox::parse().command.run().unwrap_or_else(|failure| {
        failure.diagnostics.iter().for_each(|diagnostic| console().report(diagnostic));
        failure.code
    });
    let is_output_whole = console().finish();
    ExitCode::from(if code == 0 && !is_output_whole { failure::ERROR } else { code })
}
