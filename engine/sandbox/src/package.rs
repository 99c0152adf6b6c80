//! A component's file, read without compiling or running it: its manifest, its digest and what it imports.

use playbox_manifest::{Manifest, SECTION};
use sha2::{Digest, Sha256};
use wasmparser::{Chunk, Parser, Payload};

/// The WIT package that playbox offers, and its version.
const INTERFACE: &str = "playbox:module";
const VERSION: &str = "0.1.1";

/// The packages of WASI 0.2 that are linked, with nothing behind them.
const WASI: [&str; 6] = ["wasi:cli", "wasi:clocks", "wasi:filesystem", "wasi:io", "wasi:random", "wasi:sockets"];

const LARGEST: usize = 128 << 20;
const LARGEST_MANIFEST: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum PackageError {
    #[error("it is larger than {} MiB, or its manifest is larger than {} MiB", LARGEST >> 20, LARGEST_MANIFEST >> 20)]
    TooLarge,
    #[error("it is not a WebAssembly component")]
    NotComponent,
    #[error("it is damaged: {0}")]
    Damaged(#[from] wasmparser::BinaryReaderError),
    #[error("it must carry one manifest, which `playbox module build` embeds")]
    NoManifest,
    #[error("its manifest is wrong: {0}")]
    Manifest(#[from] playbox_manifest::Error),
    #[error("its manifest lists no module, filter or test")]
    Empty,
    #[error("it was built for {INTERFACE}@{0}, and this playbox offers {INTERFACE}@{VERSION}")]
    Version(String),
    #[error("it imports what playbox does not offer: {}", .0.join(", "))]
    Imports(Vec<String>),
    #[error("it does not export `{0}`, which its manifest calls for")]
    Export(&'static str),
    #[error("the alias `{alias}` must be the name `{module}` with a prefix, such as `acme.tools.{module}`")]
    Alias { module: String, alias: String },
}

/// A component that is not built in.
#[derive(Clone)]
pub struct Package {
    /// That of its first module, filter or test.
    pub name: String,
    pub manifest: Manifest,
    pub manifest_text: String,
    /// The SHA-256 of `wasm`, in hexadecimal.
    pub digest: String,
    pub imports: Vec<String>,
    pub exports: Vec<String>,
    pub wasm: Vec<u8>,
}

/// The outermost component's own sections.
#[derive(Default)]
struct Outline<'a> {
    manifests: Vec<&'a [u8]>,
    imports: Vec<String>,
    exports: Vec<String>,
}

impl Package {
    pub fn read(wasm: Vec<u8>) -> Result<Self, PackageError> {
        let Outline { manifests, imports, exports } = outline(&wasm)?;
        check_imports(&imports)?;
        let [text] = manifests[..] else { return Err(PackageError::NoManifest) };
        if wasm.len() > LARGEST || text.len() > LARGEST_MANIFEST {
            return Err(PackageError::TooLarge);
        }
        let manifest_text = String::from_utf8_lossy(text).into_owned();
        let manifest = Manifest::parse(&manifest_text)?;
        let name = manifest.name().ok_or(PackageError::Empty)?.to_owned();
        let unused = [
            ("run", manifest.modules.is_empty()),
            ("filter", manifest.filters.is_empty()),
            ("test", manifest.tests.is_empty()),
        ];
        let is_exported = |name: &str| exports.iter().any(|export| export == name);
        if let Some((export, _)) = unused.iter().find(|(export, unused)| !unused && !is_exported(export)) {
            return Err(PackageError::Export(export));
        }
        // A module's name bounds the facts that it may set, so a task must not be able to miss it.
        for module in &manifest.modules {
            if let Some(alias) = module.aliases.iter().find(|alias| !alias.ends_with(&format!(".{}", module.name))) {
                return Err(PackageError::Alias { module: module.name.clone(), alias: alias.clone() });
            }
        }
        Ok(Self { name, manifest, manifest_text, digest: hex::encode(Sha256::digest(&wasm)), imports, exports, wasm })
    }

    pub(crate) fn uses_wasi(&self) -> bool {
        self.imports.iter().any(|import| import.starts_with("wasi:"))
    }
}

fn outline(mut rest: &[u8]) -> Result<Outline<'_>, PackageError> {
    if !Parser::is_component(rest) {
        return Err(PackageError::NotComponent);
    }
    let (mut parser, mut outline) = (Parser::new(0), Outline::default());
    while let Chunk::Parsed { consumed, payload } = parser.parse(rest, true)? {
        rest = &rest[consumed..];
        match payload {
            Payload::ModuleSection { unchecked_range, .. } | Payload::ComponentSection { unchecked_range, .. } => {
                rest = rest.get(unchecked_range.len()..).ok_or(PackageError::NotComponent)?;
            }
            Payload::CustomSection(section) if section.name() == SECTION => outline.manifests.push(section.data()),
            Payload::ComponentImportSection(imports) => {
                for import in imports {
                    let import = import?;
                    if !matches!(import.ty, wasmparser::ComponentTypeRef::Type(_)) {
                        outline.imports.push(import.name.name.to_owned());
                    }
                }
            }
            Payload::ComponentExportSection(exports) => {
                for export in exports {
                    outline.exports.push(export?.name.name.to_owned());
                }
            }
            Payload::End(_) => break,
            _ => {}
        }
    }
    Ok(outline)
}

/// A function that is missing from an interface is named later, by the linker.
fn check_imports(imports: &[String]) -> Result<(), PackageError> {
    let series = |version: &str| version.rsplit_once('.').map(|(series, _)| series.to_owned());
    let mut foreign = Vec::new();
    for import in imports {
        let (name, version) = import.split_once('@').unwrap_or((import, "no version"));
        match name.split_once('/') {
            Some((INTERFACE, _)) if series(version) == series(VERSION) => {}
            Some((INTERFACE, _)) => return Err(PackageError::Version(version.to_owned())),
            Some((package, _)) if WASI.contains(&package) && version.starts_with("0.2.") => {}
            _ => foreign.push(import.clone()),
        }
    }
    if foreign.is_empty() { Ok(()) } else { Err(PackageError::Imports(foreign)) }
}
