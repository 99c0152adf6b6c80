//! The roles and collections that are in a folder.

use std::path::{Path, PathBuf};

use playbox_template::controller::Controller;
use playbox_value::{Diagnostic, Result};

use super::collections::{as_root, package};
use super::requirements::is_collection_name;
use super::{failed, roles};
use crate::outside::Outside;

pub struct Installed {
    pub name: String,
    pub version: Option<String>,
}

/// As with Ansible, a folder without `meta/main.yml` does not count.
pub fn installed_roles(controller: &dyn Controller, folder: &Path) -> Result<Vec<Installed>> {
    let places = controller.list(folder).map_err(failed("cannot list", folder))?;
    let describe =
        |role: &PathBuf| Installed { name: name_of(role), version: roles::installed_version(controller, role) };
    Ok(places.iter().filter(|place| roles::meta_file(place, "main").is_some()).map(describe).collect())
}

/// The `ansible_collections` folder of a search path, and those of its collections that `wanted` accepts by name.
pub fn installed_collections(
    outside: &Outside,
    folder: PathBuf,
    wanted: &dyn Fn(&str) -> bool,
) -> Result<(PathBuf, Vec<Installed>)> {
    let (controller, root) = (&*outside.controller, as_root(folder));
    let folders_in = |parent: &Path| -> Result<Vec<PathBuf>> {
        if !controller.is_dir(parent) {
            return Ok(Vec::new());
        }
        let entries = controller.list(parent).map_err(failed("cannot list", parent))?;
        Ok(entries.into_iter().filter(|path| controller.is_dir(path) && !path.ends_with("__pycache__")).collect())
    };
    let mut found = Vec::new();
    for namespace in folders_in(&root)? {
        for place in folders_in(&namespace)? {
            let name = format!("{}.{}", name_of(&namespace), name_of(&place));
            if is_collection_name(&name) && wanted(&name) {
                found.push(Installed { name, version: collection_version(outside, &place)? });
            }
        }
    }
    Ok((root, found))
}

fn collection_version(outside: &Outside, place: &Path) -> Result<Option<String>> {
    if !package::is_collection(place) {
        let message = format!("{} has no MANIFEST.json and no galaxy.yml, so it has no version", place.display());
        outside.context.warn(Diagnostic::warning(message));
        return Ok(None);
    }
    let info = package::info(&*outside.controller, place).map_err(|error| error.context(place.display()))?;
    Ok(package::written_version(&info))
}

fn name_of(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
