//! Lists the Python files of `guest/`, which the binary carries.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=guest");
    let variable = |name| env::var_os(name).map(PathBuf::from).ok_or(io::ErrorKind::NotFound);
    let (root, mut folders, mut entries) =
        (variable("CARGO_MANIFEST_DIR")?.join("guest"), vec![PathBuf::new()], Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder))? {
            let name = folder.join(entry?.file_name());
            if root.join(&name).is_dir() {
                folders.push(name);
            } else if name.extension().is_some_and(|end| end == "py") {
                entries.push(entry_for(&name));
            }
        }
    }
    entries.sort();
    fs::write(variable("OUT_DIR")?.join("guest.rs"), format!("&[{}]", entries.concat()))
}

fn entry_for(name: &Path) -> String {
    format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/guest/\", {name:?}))),\n")
}
