//! The WIT, the SDKs and the templates that the binary carries, and writing them into a module's folder.

use std::path::Path;

use heck::ToUpperCamelCase;
use playbox_value::{Error, Result, bail};

use crate::folder::{Folder, write};
use crate::types;

/// Each file by its path in the repository.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/kit.rs"));

/// Where a module's folder gets all that playbox makes again at each build.
pub const GENERATED: &str = ".playbox";

const IGNORED: &str = "/.playbox*\n/*.wasm\n/target\n/node_modules\n__pycache__\n";

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Rust,
    Python,
    Js,
    C,
}

impl Language {
    const ENTRIES: [(Self, &str); 4] =
        [(Self::Rust, "Cargo.toml"), (Self::Python, "main.py"), (Self::Js, "main.js"), (Self::C, "main.c")];

    pub fn of(folder: &Path) -> Result<Self> {
        let found = Self::ENTRIES.iter().find(|(_, entry)| folder.join(entry).is_file());
        found.map(|(language, _)| *language).ok_or_else(|| {
            Error::new(format!("{} has none of {}", folder.display(), Self::ENTRIES.map(|(_, entry)| entry).join(", ")))
                .with_hint(
                    "for another language, build against `playbox module wit`, and pass the result as --component",
                )
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Rust => "rust",
            Self::Python => "python",
            Self::Js => "js",
            Self::C => "c",
        }
    }
}

/// The files below a folder of the repository, by their paths from it.
fn below(folder: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES.iter().filter_map(move |(path, text)| Some((path.strip_prefix(folder)?, *text)))
}

fn file(path: &str) -> &'static str {
    FILES.iter().find(|(known, _)| *known == path).map_or("", |(_, text)| text)
}

/// The package as one file, which must begin with its name.
pub fn interface() -> String {
    let others = below("wit/").filter(|(name, _)| name.ends_with(".wit") && *name != "world.wit");
    others.fold(file("wit/world.wit").to_owned(), |whole, (_, text)| whole + "\n" + text)
}

/// The package as a language's tools get it. JavaScript spells an exact version in each `import`, so there
/// it keeps its first one, and sources go on building. The linker takes that for today's.
fn interface_for(language: Language) -> String {
    let whole = interface();
    if language != Language::Js {
        return whole;
    }
    // WIT refuses a `@since` that is later than its package.
    let lines = whole.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("@since("));
    lines.map(|line| if line.starts_with("package ") { "package playbox:module@0.1.0;\n" } else { line }).collect()
}

pub fn scaffold(path: &Path, language: Language) -> Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_plain = |character| matches!(character, 'a'..='z' | '0'..='9' | '_');
    if !name.starts_with(|first: char| first.is_ascii_lowercase()) || !name.chars().all(is_plain) {
        bail!("`{name}` cannot name a module: use lower-case letters, digits and `_`, and begin with a letter");
    }
    if playbox::is_built_in(&name) {
        bail!("`{name}` is the name of a built-in");
    }
    if std::fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_some()) {
        bail!("{} is not empty", path.display());
    }
    let own = format!("sdks/{}/template/", language.name());
    for (file, text) in below("sdks/template/").chain(below(&own)).chain([(".gitignore", IGNORED)]) {
        write(
            &path.join(file),
            text.replace("example_module", &name).replace("ExampleModule", &name.to_upper_camel_case()),
        )?;
    }
    unpack(&Folder::open(path)?, language)
}

/// Writes the SDK that goes with this binary. It needs no toolchain.
pub fn unpack(folder: &Folder, language: Language) -> Result<()> {
    let root = folder.path.join(GENERATED);
    let copy = |from: &str, to: &str| below(from).try_for_each(|(name, text)| write(&root.join(to).join(name), text));
    write(&root.join("wit/world.wit"), interface_for(language))?;
    copy(&format!("sdks/{}/sdk/", language.name()), "")?;
    match language {
        Language::Python => write(&root.join("arguments.py"), types::python(&folder.manifest)),
        Language::Js => write(&root.join("arguments.d.ts"), types::typescript(&folder.manifest)),
        Language::C => Ok(()),
        Language::Rust => {
            copy("plugins/sdk/", "plugins/sdk")?;
            copy("wit/manifest/", "wit/manifest")?;
            copy("wit/spelling/", "wit/spelling")?;
            write(&root.join("Cargo.toml"), workspace())?;
            // Cargo keeps what it needs of the versions that the SDK is tested with.
            let lock = folder.path.join("Cargo.lock");
            if lock.exists() { Ok(()) } else { write(&lock, file("Cargo.lock")) }
        }
    }
}

/// The SDK's crates inherit from the repository's workspace, so they get one with its settings and no other members.
fn workspace() -> String {
    let whole = file("Cargo.toml");
    let shared = &whole[whole.find("[workspace.package]").unwrap_or(0)..whole.find("[profile").unwrap_or(whole.len())];
    format!("[workspace]\nresolver = \"3\"\nmembers = [\"plugins/sdk\"]\n\n{shared}")
}
