//! Each language's own tools: finding them, and the commands that make bindings and compile.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use playbox_value::{Error, Result, bail};
use wit_bindgen_core::wit_parser::Resolve;

use crate::folder::{Folder, write};
use crate::kit::{self, GENERATED, Language};

const RUST_TARGET: &str = "wasm32-unknown-unknown";

/// Paths from the module's folder, where every tool runs.
const WIT: &str = ".playbox/wit";
const BINDINGS: &str = ".playbox/bindings";
const COMPILED: &str = ".playbox/compiled.wasm";

/// The SDKs for Python and JavaScript export everything, and the manifest says what is used.
const WHOLE_WORLD: &str = "module-and-jinja";

struct Tool {
    names: &'static [&'static str],
    install: &'static str,
}

const CARGO: Tool = Tool { names: &["cargo"], install: "get Rust from https://rustup.rs" };
const RUSTC: Tool = Tool { names: &["rustc"], ..CARGO };
const PYTHON: Tool = Tool { names: &["componentize-py"], install: "run `pip install componentize-py==0.25.1`" };
const JCO: Tool = Tool { names: &["jco"], install: "run `npm install --global @bytecodealliance/jco@1.42.0`" };
const ZIG: Tool = Tool { names: &["zig", "python-zig"], install: "run `pip install ziglang==0.17.1`" };

impl Tool {
    /// Gives what the tool printed. Its errors go straight to the user.
    fn run(&self, folder: &Folder, arguments: &[&str]) -> Result<String> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let mut places =
            self.names.iter().flat_map(|name| std::env::split_paths(&path).map(move |place| place.join(name)));
        let name = self.names[0];
        let Some(program) = places.find(|place| place.is_file()).and_then(|place| std::path::absolute(place).ok())
        else {
            return Err(Error::new(format!("building this module needs `{name}`, which is not on the PATH"))
                .with_hint(self.install));
        };
        let output = Command::new(program).args(arguments).current_dir(&folder.path).stderr(Stdio::inherit()).output();
        let output = output.map_err(|error| Error::io("cannot run", name, &error))?;
        if !output.status.success() {
            bail!("`{name}` failed, with {}", output.status);
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

/// Writes the language's view of the WIT. Rust's is made by a macro.
pub fn make_bindings(folder: &Folder, language: Language) -> Result<()> {
    // componentize-py refuses to replace its own files.
    let _ = fs::remove_dir_all(folder.path.join(BINDINGS));
    match language {
        Language::Rust => Ok(()),
        Language::Python => PYTHON.run(folder, &["-d", WIT, "-w", WHOLE_WORLD, "bindings", BINDINGS]).map(drop),
        Language::Js => JCO.run(folder, &["guest-types", WIT, "-n", WHOLE_WORLD, "-o", BINDINGS, "--quiet"]).map(drop),
        Language::C => {
            let files =
                c_bindings(folder).map_err(|error| Error::new(format!("cannot make the bindings: {error:#}")))?;
            files.iter().try_for_each(|(name, content)| write(&folder.path.join(BINDINGS).join(name), content))
        }
    }
}

fn c_bindings(folder: &Folder) -> anyhow::Result<wit_bindgen_core::Files> {
    let has_jinja = !folder.manifest.filters.is_empty() || !folder.manifest.tests.is_empty();
    let mut resolve = Resolve::default();
    let package = resolve.push_str("world.wit", &kit::interface())?;
    let world = resolve.select_world(&[package], Some(if has_jinja { WHOLE_WORLD } else { "module" }))?;
    let mut files = wit_bindgen_core::Files::default();
    let options = wit_bindgen_c::Opts { rename_world: Some("wit".into()), ..Default::default() };
    options.build().generate(&mut resolve, world, &mut files)?;
    Ok(files)
}

/// Gives the path of a component, or of a core module that carries its WIT.
pub fn compile(folder: &Folder, language: Language) -> Result<PathBuf> {
    match language {
        Language::Rust => return compile_rust(folder),
        Language::Python => {
            let paths = ["-p", ".", "-p", GENERATED, "playbox_entry", "-o", COMPILED];
            PYTHON.run(folder, &[&["-d", WIT, "-w", WHOLE_WORLD, "componentize"], &paths[..]].concat())?
        }
        // QuickJS makes a component an eighth the size of the default engine's.
        Language::Js => {
            // It can import only from the folder of the first file.
            write(&folder.path.join(".playbox.js"), "export * from './.playbox/entry.js';\n")?;
            let options = ["--backend", "quickjs", "--backend-qjs-disable-async", "-o", COMPILED];
            JCO.run(folder, &[&["componentize", ".playbox.js", "-w", WIT, "-n", WHOLE_WORLD], &options[..]].concat())?
        }
        Language::C => {
            let sources = [".", GENERATED, BINDINGS].map(|place| c_sources(folder, place)).concat();
            let mut arguments =
                vec!["cc", "-target", "wasm32-wasi", "-mexec-model=reactor", "-Os", "-s", "-Wall", "-Wextra"];
            arguments.extend(["-I", GENERATED, "-I", BINDINGS, "-o", COMPILED]);
            arguments.extend(sources.iter().map(String::as_str));
            ZIG.run(folder, &arguments)?
        }
    };
    Ok(folder.path.join(COMPILED))
}

fn c_sources(folder: &Folder, place: &str) -> Vec<String> {
    let entries = fs::read_dir(folder.path.join(place)).into_iter().flatten().flatten();
    let paths = entries.map(|entry| format!("{place}/{}", entry.file_name().display()));
    let mut sources: Vec<_> = paths.filter(|path| path.ends_with(".c") || path.ends_with(".o")).collect();
    sources.sort();
    sources
}

fn compile_rust(folder: &Folder) -> Result<PathBuf> {
    if !Path::new(RUSTC.run(folder, &["--print", "target-libdir", "--target", RUST_TARGET])?.trim()).is_dir() {
        let error = Error::new(format!("building this module needs Rust's {RUST_TARGET} target"));
        return Err(error.with_hint(format!("run `rustup target add {RUST_TARGET}`")));
    }
    let arguments = ["build", "--release", "--target", RUST_TARGET, "--message-format=json-render-diagnostics"];
    let printed = CARGO.run(folder, &arguments)?;
    let built = printed.lines().rev().find_map(|line| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        message["filenames"]
            .as_array()?
            .iter()
            .find_map(|name| name.as_str().filter(|name| name.ends_with(".wasm")))
            .map(PathBuf::from)
    });
    built.ok_or_else(|| Error::new("cargo built no Wasm").with_hint("put `crate-type = [\"cdylib\"]` under [lib]"))
}
