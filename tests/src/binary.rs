//! Finds the `playbox` binary, building it first: Cargo builds binaries only for their own package's tests.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The binary under test: `PLAYBOX_BINARY` if that is set, or else a fresh build in the tests' own profile.
pub fn playbox() -> &'static Path {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| match env::var_os("PLAYBOX_BINARY") {
        Some(path) => crate::repository().join(path),
        None => build(),
    });
    &BINARY
}

/// Builds a package of the workspace as a core Wasm module, beside the built-ins, which have the same dependencies.
pub fn guest(package: &str) -> PathBuf {
    let target = playbox().ancestors().nth(2).expect("the binary is in a target folder").join("embedded");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--package", package, "--profile=embedded", "--target=wasm32-unknown-unknown"]);
    let built = cargo.arg("--target-dir").arg(&target).current_dir(crate::repository()).output().expect("cargo runs");
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    target.join(format!("wasm32-unknown-unknown/embedded/{}.wasm", package.replace('-', "_")))
}

fn build() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    // With `--package`, Cargo would choose other features than the tests were built with, and start over.
    cargo.current_dir(crate::repository()).args(["build", "--quiet", "--bin", "playbox"]);
    cargo.arg("--message-format=json-render-diagnostics");
    if !cfg!(debug_assertions) {
        cargo.arg("--release");
    }
    // Cargo describes this package to its tests in variables that some build scripts watch.
    for (name, _) in env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    let output = cargo.output().expect("cargo runs");
    assert!(output.status.success(), "playbox did not build:\n{}", String::from_utf8_lossy(&output.stderr));
    serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<serde_json::Value>()
        .flatten()
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .expect("cargo names the binary that it built")
}
