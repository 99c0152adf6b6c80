//! The files of a published crate. As a dependency it would bring a second wasmtime, so cargo only downloads it.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

/// Names a folder that holds the `.crate` files, for a build with no network.
const FOLDER: &str = "PLAYBOX_CPYTHON_CRATES";

pub struct Crate {
    pub name: &'static str,
    pub version: &'static str,
    pub sha256: &'static str,
}

impl Crate {
    /// By their paths within the crate.
    pub fn files(&self) -> Result<BTreeMap<String, Vec<u8>>> {
        let Self { name, version, .. } = self;
        if self.downloaded()?.is_none() {
            // Outside any workspace, so that it takes no lock that this build holds.
            let mut cargo = Command::new(env::var("CARGO")?);
            cargo.current_dir("/").args(["info", &format!("{name}@{version}")]);
            let output = cargo.output()?;
            ensure!(
                output.status.success(),
                "cannot download {name} {version}. Without a network, put its `.crate` file in a folder, and name \
                 that in {FOLDER}.\n{}",
                String::from_utf8_lossy(&output.stderr)
            );
        }
        let archive =
            self.downloaded()?.with_context(|| format!("no {name}-{version}.crate has the right checksum"))?;
        members(flate2::read::GzDecoder::new(&archive[..]))
    }

    fn downloaded(&self) -> Result<Option<Vec<u8>>> {
        let registries = fs::read_dir(PathBuf::from(env::var("CARGO_HOME")?).join("registry/cache"));
        let cached = registries.into_iter().flatten().flatten().map(|registry| registry.path());
        let folders = env::var_os(FOLDER).map(PathBuf::from).into_iter().chain(cached);
        let mut found =
            folders.flat_map(|folder| fs::read(folder.join(format!("{}-{}.crate", self.name, self.version))));
        Ok(found.find(|archive| hex::encode(Sha256::digest(archive)) == self.sha256))
    }
}

/// The members of a tar archive, without the folder that holds them all.
pub fn members(archive: impl Read) -> Result<BTreeMap<String, Vec<u8>>> {
    let mut files = BTreeMap::new();
    for member in tar::Archive::new(archive).entries()? {
        let (mut member, mut content) = (member?, Vec::new());
        member.read_to_end(&mut content)?;
        if let Some((_, path)) = String::from_utf8_lossy(&member.path_bytes()).split_once('/') {
            files.insert(path.to_owned(), content);
        }
    }
    Ok(files)
}

pub fn unzstd(compressed: &[u8]) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    ruzstd::decoding::StreamingDecoder::new(compressed)?.read_to_end(&mut content)?;
    Ok(content)
}
