//! Third parties' components: where they come from, and the lock that pins them.

mod docker;
pub mod lockfile;
mod oci;
pub mod source;

use std::path::Path;

use playbox_sandbox::Package;
use playbox_template::controller::Controller;
use playbox_value::{Error, Result};

pub fn read_package(controller: &dyn Controller, path: &Path) -> Result<Package> {
    package(controller.read(path).map_err(|error| Error::io("cannot read", path.display(), &error))?, path.display())
}

pub fn package(wasm: Vec<u8>, origin: impl std::fmt::Display) -> Result<Package> {
    Package::read(wasm).map_err(|error| Error::new(format!("cannot use {origin}: {error}")))
}
