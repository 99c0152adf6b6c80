//! Compiles the plugins to components and the agent to a static binary, each by a nested cargo.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use playbox_manifest::Manifest;
use sha2::{Digest, Sha256};
use wasm_encoder::{ComponentSection, CustomSection};

const WASM: &str = "wasm32-unknown-unknown";

/// A quarter of Rust's default, since it is cleared after each task. It holds the deepest data that is allowed.
const STACK: usize = 256 << 10;

/// Enough for most tasks, which then never ask the kernel for more.
const FIRST_HEAP: usize = 128 << 10;

/// Names a target that is only type-checked here, so that nothing can be linked for it.
const TYPE_CHECK: &str = "PLAYBOX_TYPE_CHECK";

/// Agents for Linux to link in, as lines of `ARCHITECTURE=FILE`. Appending them would break a macOS binary's signature.
const LINUX_AGENTS: &str = "PLAYBOX_LINUX_AGENTS";

struct Build {
    root: PathBuf,
    out: PathBuf,
    /// Apart from the outer build's, whose lock is held, and shared by all its profiles and targets.
    target: PathBuf,
}

fn main() -> ExitCode {
    for input in ["plugins", "wit", "engine/agent", "Cargo.lock"] {
        println!("cargo::rerun-if-changed=../../{input}");
    }
    for variable in [TYPE_CHECK, LINUX_AGENTS] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    match Build::new().and_then(|build| build.all()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

impl Build {
    fn new() -> Result<Self> {
        let out = PathBuf::from(env::var("OUT_DIR")?);
        let triple = env::var("TARGET")?;
        let outer = out.ancestors().skip(4).find(|folder| !folder.ends_with(&triple));
        let target = outer.context("OUT_DIR is not inside a target folder")?.join("embedded");
        Ok(Self { root: Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../.."), out, target })
    }

    fn all(&self) -> Result<()> {
        if env::var(TYPE_CHECK) == Ok(env::var("TARGET")?) {
            return ["builtins.rs", "agents.rs"].iter().try_for_each(|name| write(&self.out.join(name), b"&[]"));
        }
        self.builtins().and_then(|()| self.agents())
    }

    fn builtins(&self) -> Result<()> {
        require_wasm_target()?;
        let mut folders = Vec::new();
        for entry in fs::read_dir(self.root.join("plugins"))? {
            let entry = entry?;
            if entry.path().join("module.yml").exists() {
                folders.push(entry.file_name().to_string_lossy().into_owned());
            }
        }
        folders.sort();
        let layout = format!("['-Clink-arg=-zstack-size={STACK}', '-Clink-arg=--initial-heap={FIRST_HEAP}']");
        let packages = folders.iter().map(|folder| format!("--package=playbox-module-{folder}"));
        let flags = [format!("--config=target.{WASM}.rustflags={layout}"), "--features=playbox-sdk/first-heap".into()];
        self.cargo("build", WASM, packages.chain(flags))?;
        let package = |folder: &String| self.package(folder).with_context(|| format!("plugins/{folder}"));
        let entries: String = folders.iter().map(package).collect::<Result<_>>()?;
        write(&self.out.join("builtins.rs"), format!("&[{entries}]").as_bytes())
    }

    /// Wraps a plugin as a component, and gives the Rust expression that describes it.
    fn package(&self, folder: &str) -> Result<String> {
        let text = fs::read_to_string(self.root.join("plugins").join(folder).join("module.yml"))?;
        let manifest = Manifest::parse(&text)?;
        let names: Vec<&str> = manifest.modules.iter().flat_map(|module| module.names()).collect();
        let service = manifest.modules.iter().find_map(|module| module.serves);
        let serves =
            service.map_or("None".into(), |service| format!("Some(playbox_sandbox::manifest::Service::{service:?})"));
        let core = self.target.join(WASM).join(format!("embedded/playbox_module_{}.wasm", folder.replace('-', "_")));
        let mut component = wit_component::ComponentEncoder::default().module(&fs::read(core)?)?.encode()?;
        let section = CustomSection { name: playbox_manifest::SECTION.into(), data: text.as_bytes().into() };
        section.append_to_component(&mut component);
        let (path, digest) = (self.out.join(format!("{folder}.wasm")), hex::encode(Sha256::digest(&component)));
        write(&path, &component)?;
        Ok(format!(
            "Builtin {{ names: &{names:?}, manifest: {text:?}, serves: {serves}, digest: {digest:?}, wasm: include_bytes!({path:?}) }},\n"
        ))
    }

    fn agents(&self) -> Result<()> {
        let (system, architecture) = (env::var("CARGO_CFG_TARGET_OS")?, env::var("CARGO_CFG_TARGET_ARCH")?);
        let mut entries = self.agent(&system, &architecture, &self.build_agent(&system)?)?;
        for line in env::var(LINUX_AGENTS).unwrap_or_default().lines() {
            let (architecture, file) =
                line.split_once('=').with_context(|| format!("{LINUX_AGENTS} should read like aarch64=FILE"))?;
            let file = self.root.join(file);
            println!("cargo::rerun-if-changed={}", file.display());
            entries += &self.agent("linux", architecture, &file)?;
        }
        write(&self.out.join("agents.rs"), format!("&[{entries}]").as_bytes())
    }

    /// Takes a copy of an agent, and gives the Rust expression that describes it.
    fn agent(&self, system: &str, architecture: &str, file: &Path) -> Result<String> {
        let copy = self.out.join(format!("agent-{system}-{architecture}"));
        write(&copy, &fs::read(file).with_context(|| format!("reading {}", file.display()))?)?;
        Ok(format!("({system:?}, {architecture:?}, include_bytes!({copy:?})),\n"))
    }

    fn build_agent(&self, system: &str) -> Result<PathBuf> {
        let target = env::var("TARGET")?;
        let mut arguments = vec!["--package=playbox-agent", "--bin=playbox-agent"];
        if system == "linux" {
            arguments.extend(["--", "-Ctarget-feature=+crt-static"]);
        }
        self.cargo("rustc", &target, arguments.into_iter().map(str::to_owned))?;
        Ok(self.target.join(target).join("embedded/playbox-agent"))
    }

    fn cargo(&self, action: &str, target: &str, arguments: impl Iterator<Item = String>) -> Result<()> {
        let mut command = Command::new(env::var("CARGO")?);
        command.current_dir(&self.root).args([action, "--quiet", "--profile=embedded", "--target", target]);
        command.arg("--target-dir").arg(&self.target).args(arguments);
        // These are meant for the controller's binary, or are clippy's way in.
        command.env_remove("CARGO_ENCODED_RUSTFLAGS").env_remove("RUSTFLAGS").env_remove("RUSTC_WORKSPACE_WRAPPER");
        ensure!(command.status()?.success(), "the build for {target} failed");
        Ok(())
    }
}

fn require_wasm_target() -> Result<()> {
    let output = Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", WASM]).output()?;
    ensure!(
        Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_dir(),
        "playbox's modules need Rust's {WASM} target. Run `make setup`, or `rustup target add {WASM}`"
    );
    Ok(())
}

fn write(path: &Path, content: &[u8]) -> Result<()> {
    fs::write(path, content).with_context(|| format!("writing {}", path.display()))
}
