//! The subcommands that read and change `playbox.lock` in the current folder, and `push`.

use std::io::IsTerminal;
use std::path::Path;

use playbox_sandbox::manifest::Needs;
use playbox_sandbox::{Digest, Grants, LOCK_FILE, Locked, Package};
use playbox_value::{Error, Result, bail};

use super::{Folder, Workshop};
use crate::components::lockfile::{self, LockFile};
use crate::components::source::Source;
use crate::components::{self};
use crate::output::{console, mask};
use crate::project::current_folder;
use crate::{needs, prompt};

#[derive(clap::Args)]
pub struct Add {
    /// A component, the folder that it was built in, an HTTPS URL, or an OCI reference
    source: String,
    /// Grant what it asks for, without asking
    #[arg(short, long)]
    yes: bool,
    /// Replace the locked component of the same name
    #[arg(long)]
    update: bool,
    /// Refuse the component unless it has this digest
    #[arg(long, value_name = "sha256:HEX", value_parser = |text: &str| Digest::try_from(text.to_owned()))]
    digest: Option<Digest>,
}

impl Workshop {
    fn lock(&self) -> Result<LockFile> {
        LockFile::open(self.controller.clone(), &current_folder()?)
    }

    fn obtain(&self, source: Source) -> Result<(Source, Package)> {
        let current = current_folder()?;
        let source = match source {
            Source::File(path) => {
                let path = if path.is_dir() { Folder::open(&path)?.output } else { path };
                // A path within the project must hold in every checkout.
                Source::File(path.strip_prefix(&current).or(path.strip_prefix(".")).unwrap_or(&path).to_owned())
            }
            remote => remote,
        };
        let package = components::package(source.read(&*self.controller, &current, None)?, &source)?;
        Ok((source, package))
    }
}

pub fn add(workshop: &Workshop, arguments: &Add) -> Result<()> {
    let mut file = workshop.lock()?;
    let (source, package) = workshop.obtain(Source::given(&arguments.source)?)?;
    let (name, digest, origin) = (package.name.clone(), package.locked_digest(), source.to_string());
    if let Some(expected) = arguments.digest.as_ref().filter(|expected| **expected != digest) {
        bail!("{origin} has the digest {digest}, not {expected}");
    }
    let before = file.lock.components.remove(&name);
    if let Some(before) = before.as_ref().filter(|before| before.digest != digest && !arguments.update) {
        return Err(lockfile::changed(&origin, &digest, &before.digest));
    }
    // Another entry that has changed must not stand in the way of updating this one.
    for (other, locked) in &file.lock.components {
        if let Ok(package) = file.package(other) {
            workshop.components.add(package, &locked.source, None)?;
        }
    }
    workshop.components.add(package.clone(), &origin, None)?;

    describe(&package);
    let grants = package.needs();
    let asked = before.as_ref().map_or_else(|| grants.clone(), |before| beyond(&grants, &before.grants));
    if before.is_some() && !asked.is_empty() {
        console().print(&format!("This is more than {LOCK_FILE} grants:"));
        asked.iter().for_each(|(module, needs)| show_needs(module, needs));
    }
    if (before.is_none() || !asked.is_empty()) && !arguments.yes {
        confirm()?;
    }
    workshop.compile(&package)?;
    file.keep(&source, &package)?;
    file.lock.components.insert(name.clone(), Locked { source: origin, digest, grants });
    file.save()?;
    console().print(&format!("Recorded {name} in {LOCK_FILE}"));
    Ok(())
}

fn beyond(asked: &Grants, granted: &Grants) -> Grants {
    let nothing = Needs::default();
    let rest =
        asked.iter().map(|(module, needs)| (module.clone(), needs.beyond(granted.get(module).unwrap_or(&nothing))));
    rest.filter(|(_, needs)| *needs != nothing).collect()
}

fn confirm() -> Result<()> {
    if !std::io::stdin().is_terminal() {
        return Err(Error::new("nothing was granted, as there is no terminal to ask on").with_hint("use --yes"));
    }
    match prompt::answer("Grant this? [y/N] ", true, "--yes")?.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => bail!("nothing was granted"),
    }
}

fn describe(package: &Package) {
    console().print(&format!("{} {}", package.name, package.locked_digest()));
    package.manifest.modules.iter().for_each(|module| show_needs(&module.name, &module.needs));
    for (kind, names) in [("filter", &package.manifest.filters), ("test", &package.manifest.tests)] {
        names.keys().for_each(|name| console().print(&format!("The {kind} {name} can touch nothing.")));
    }
}

fn show_needs(module: &str, needs: &Needs) {
    let lines = needs::describe(needs);
    console().print(&format!("The module {module} {}", if lines.is_empty() { "can touch nothing." } else { "may:" }));
    // The author's own text must not pass for more lines, or push these off the screen.
    lines
        .iter()
        .for_each(|line| console().print(&format!("  - {}", line.escape_debug().to_string().replace("\\'", "'"))));
}

pub fn list(workshop: &Workshop) -> Result<()> {
    for (name, locked) in &workshop.lock()?.lock.components {
        console().print(&format!("{name}  {}  {}", locked.digest, mask(&locked.source)));
    }
    Ok(())
}

pub fn inspect(workshop: &Workshop, source: &str) -> Result<()> {
    let file = workshop.lock()?;
    let Some(locked) = file.lock.components.get(source) else {
        return workshop.obtain(Source::given(source)?).map(|(_, package)| describe(&package));
    };
    let package = file.package(source)?;
    describe(&package);
    if locked.grants != package.needs() {
        console().print(&format!("{LOCK_FILE} grants this instead:"));
        locked.grants.iter().for_each(|(module, needs)| show_needs(module, needs));
    }
    Ok(())
}

pub fn remove(workshop: &Workshop, name: &str) -> Result<()> {
    let mut file = workshop.lock()?;
    file.entry(name)?;
    file.lock.components.remove(name);
    file.save()?;
    console().print(&format!("Removed {name} from {LOCK_FILE}"));
    Ok(())
}

pub fn fetch(workshop: &Workshop) -> Result<()> {
    let file = workshop.lock()?;
    for name in file.lock.components.keys() {
        workshop.compile(&file.package(name)?)?;
        console().print(&format!("{name} is ready"));
    }
    Ok(())
}

pub fn push(workshop: &Workshop, path: &Path, reference: &str) -> Result<()> {
    let (_, package) = workshop.obtain(Source::File(path.to_owned()))?;
    let destination = Source::given(reference)?;
    destination.push(&*workshop.controller, &package)?;
    console().print(&format!(
        "Pushed {} {} to {}",
        package.name,
        package.locked_digest(),
        mask(&destination.to_string())
    ));
    Ok(())
}
