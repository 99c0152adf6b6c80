//! The built-in modules and the agent, which the build script compiles.

use playbox_sandbox::Builtin;

/// One component for each folder of `plugins/` that has a `module.yml`.
pub static BUILTINS: &[Builtin] = include!(concat!(env!("OUT_DIR"), "/builtins.rs"));

/// The agent's binaries, each with what `uname -m` prints on the machines that it is for.
pub static AGENTS: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/agents.rs"));
