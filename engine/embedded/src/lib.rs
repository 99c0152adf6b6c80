//! The built-in modules and the agent, which the build script compiles, and what a release adds to them.

mod attachments;

use std::io::{self, Write};

use playbox_sandbox::{Builtin, python};
use playbox_transport::AgentBinary;

/// One component for each folder of `plugins/` that has a `module.yml`.
pub static BUILTINS: &[Builtin] = include!(concat!(env!("OUT_DIR"), "/builtins.rs"));

/// Each with its system and its architecture.
static LINKED_AGENTS: &[(&str, &str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/agents.rs"));

/// The agent for this platform, and in a release, those for Linux on other processors.
pub fn agents() -> Vec<AgentBinary> {
    let linked = LINKED_AGENTS.iter().map(|&(system, architecture, bytes)| AgentBinary { system, architecture, bytes });
    let attached = attachments::own().iter().filter_map(|(name, bytes)| {
        Some(AgentBinary { system: "linux", architecture: name.strip_prefix("agent/")?, bytes })
    });
    linked.chain(attached).collect()
}

/// In a release, the native code of the built-in with this digest.
pub fn precompiled(digest: &str) -> Option<&'static [u8]> {
    attachments::own().iter().find(|(name, _)| name.strip_prefix("code/") == Some(digest)).map(|(_, code)| *code)
}

/// Writes a release: this program, its built-ins precompiled, the agents that it has, and more by their architectures.
pub fn write_release(output: impl Write, agents: Vec<(String, Vec<u8>)>) -> io::Result<()> {
    let mut files: Vec<_> = agents.into_iter().map(|(name, bytes)| (format!("agent/{name}"), bytes)).collect();
    let is_kept = |name: &str| name.starts_with("agent/") && files.iter().all(|(new, _)| new != name);
    let kept: Vec<_> = attachments::own().iter().filter(|(name, _)| is_kept(name)).collect();
    files.extend(kept.into_iter().map(|(name, bytes)| (name.clone(), bytes.to_vec())));
    let builtins = BUILTINS.iter().map(|builtin| (builtin.digest, builtin.wasm));
    for (digest, wasm) in builtins.chain([(python::DIGEST, python::WASM)]) {
        files.push((format!("code/{digest}"), playbox_sandbox::precompile(wasm).map_err(io::Error::other)?));
    }
    attachments::write(output, &files)
}
