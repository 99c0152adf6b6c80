//! Lists the files that `playbox module` writes out, so that modules can be built from the binary alone.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const KIT: [&str; 5] = ["Cargo.lock", "Cargo.toml", "plugins/sdk", "sdks", "wit"];

fn main() -> io::Result<()> {
    let variable = |name| env::var_os(name).map(PathBuf::from).ok_or(io::ErrorKind::NotFound);
    let root = variable("CARGO_MANIFEST_DIR")?.join("../..");
    let mut entries = Vec::new();
    for name in KIT {
        println!("cargo::rerun-if-changed=../../{name}");
        list(&root, Path::new(name), &mut entries)?;
    }
    entries.sort();
    fs::write(variable("OUT_DIR")?.join("kit.rs"), format!("&[{}]", entries.concat()))
}

fn list(root: &Path, name: &Path, entries: &mut Vec<String>) -> io::Result<()> {
    let path = root.join(name);
    if path.is_file() {
        entries.push(format!("({name:?}, include_str!({path:?})),\n"));
        return Ok(());
    }
    for entry in fs::read_dir(path)? {
        let child = entry?.file_name();
        // Editors and linters leave caches.
        if !child.to_string_lossy().starts_with('.') && child != "__pycache__" {
            list(root, &name.join(child), entries)?;
        }
    }
    Ok(())
}
