//! Compiles a folder, embeds its manifest, and checks that the result loads.

use std::path::Path;

use playbox::Workshop;
use playbox_sandbox::PackageError;
use playbox_sandbox::manifest::SECTION;
use playbox_value::{Error, Result};
use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
};
use wasm_encoder::{ComponentSection, CustomSection};

use crate::folder::{Folder, write};
use crate::kit::{self, Language};
use crate::toolchain;

/// Writes all that the module's own code is compiled with.
pub fn prepare(folder: &Folder) -> Result<Language> {
    let language = Language::of(&folder.path)?;
    kit::unpack(folder, language)?;
    toolchain::make_bindings(folder, language).map(|()| language)
}

/// With a `ready` component or core module, it compiles nothing. Gives the file that it wrote, and its size.
pub fn build(workshop: &Workshop, path: &Path, ready: Option<&Path>) -> Result<(std::path::PathBuf, usize)> {
    let folder = Folder::open(path)?;
    let compiled = match ready {
        Some(ready) => ready.to_owned(),
        None => toolchain::compile(&folder, prepare(&folder)?)?,
    };
    let wasm =
        workshop.controller().read(&compiled).map_err(|error| Error::io("cannot read", compiled.display(), &error))?;
    let wasm = embed(wasm, &folder.text)
        .map_err(|error| Error::new(format!("cannot use {}: {error:#}", compiled.display())))?;
    let package = playbox::packages::package(wasm, compiled.display())?;
    workshop.compile(&package)?;
    write(&folder.output, &package.wasm)?;
    Ok((folder.output, package.wasm.len()))
}

fn embed(wasm: Vec<u8>, manifest: &str) -> anyhow::Result<Vec<u8>> {
    let mut component = if wasm.starts_with(&wasm_encoder::Module::HEADER) {
        // The adapter is left out unless the module calls WASI.
        let encoder = wit_component::ComponentEncoder::default().validate(true).module(&wasm)?;
        encoder.adapter(WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER)?.encode()?
    } else {
        anyhow::ensure!(wasm.starts_with(&wasm_encoder::Component::HEADER), PackageError::NotComponent);
        wasm
    };
    CustomSection { name: SECTION.into(), data: manifest.as_bytes().into() }.append_to_component(&mut component);
    Ok(component)
}
