//! The subcommands that read and change `playbox.lock` in the current folder, and `push`.

use std::io::IsTerminal;
use std::path::Path;

use playbox::manifest::Needs;
use playbox::packages::Source;
use playbox::value::{Error, Result, bail};
use playbox::{Digest, LOCK_FILE, Package, Workshop};
use playbox_devkit::built;

use crate::output::{Printer, needs};
use crate::terminal::Terminal;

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

pub fn add(workshop: &Workshop, terminal: &Terminal, arguments: &Add) -> Result<()> {
    let (printer, source) = (&terminal.printer, built(Source::given(&arguments.source)?)?);
    let proposal = workshop.propose(source, arguments.digest.as_ref(), arguments.update)?;
    describe(printer, &proposal.package);
    if let Some(more) = proposal.more.as_ref().filter(|more| !more.is_empty()) {
        printer.print(&format!("This is more than {LOCK_FILE} grants:"));
        more.iter().for_each(|(module, needs)| show_needs(printer, module, needs));
    }
    if proposal.more.as_ref().is_none_or(|more| !more.is_empty()) && !arguments.yes {
        confirm(terminal)?;
    }
    let name = proposal.package.name.clone();
    workshop.record(proposal).map(|()| printer.print(&format!("Recorded {name} in {LOCK_FILE}")))
}

fn confirm(terminal: &Terminal) -> Result<()> {
    if !std::io::stdin().is_terminal() {
        return Err(Error::new("nothing was granted, as there is no terminal to ask on").with_hint("use --yes"));
    }
    match terminal.prompts.answer("Grant this? [y/N] ", true, "--yes")?.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => bail!("nothing was granted"),
    }
}

fn describe(printer: &Printer, package: &Package) {
    printer.print(&format!("{} {}", package.name, package.locked_digest()));
    package.manifest.modules.iter().for_each(|module| show_needs(printer, &module.name, &module.needs));
    for (kind, names) in [("filter", &package.manifest.filters), ("test", &package.manifest.tests)] {
        names.keys().for_each(|name| printer.print(&format!("The {kind} {name} can touch nothing.")));
    }
}

fn show_needs(printer: &Printer, module: &str, needs: &Needs) {
    let lines = needs::describe(needs);
    printer.print(&format!("The module {module} {}", if lines.is_empty() { "can touch nothing." } else { "may:" }));
    // The author's own text must not pass for more lines, or push these off the screen.
    lines
        .iter()
        .for_each(|line| printer.print(&format!("  - {}", line.escape_debug().to_string().replace("\\'", "'"))));
}

pub fn list(workshop: &Workshop, printer: &Printer) -> Result<()> {
    for (name, locked) in &workshop.lock()?.lock.components {
        printer.print(&format!("{name}  {}  {}", locked.digest, printer.secrets.mask(&locked.source)));
    }
    Ok(())
}

pub fn inspect(workshop: &Workshop, printer: &Printer, source: &str) -> Result<()> {
    let file = workshop.lock()?;
    let Some(locked) = file.lock.components.get(source) else {
        return workshop.obtain(&built(Source::given(source)?)?).map(|package| describe(printer, &package));
    };
    let package = file.package(source)?;
    describe(printer, &package);
    if locked.grants != package.needs() {
        printer.print(&format!("{LOCK_FILE} grants this instead:"));
        locked.grants.iter().for_each(|(module, needs)| show_needs(printer, module, needs));
    }
    Ok(())
}

pub fn remove(workshop: &Workshop, printer: &Printer, name: &str) -> Result<()> {
    workshop.remove(name).map(|()| printer.print(&format!("Removed {name} from {LOCK_FILE}")))
}

pub fn fetch(workshop: &Workshop, printer: &Printer) -> Result<()> {
    let file = workshop.lock()?;
    for name in file.lock.components.keys() {
        workshop.compile(&file.package(name)?)?;
        printer.print(&format!("{name} is ready"));
    }
    Ok(())
}

pub fn push(workshop: &Workshop, printer: &Printer, path: &Path, reference: &str) -> Result<()> {
    let (package, destination) = (workshop.obtain(&built(Source::File(path.to_owned()))?)?, Source::given(reference)?);
    workshop.push(&package, &destination)?;
    let destination = printer.secrets.mask(&destination.to_string());
    printer.print(&format!("Pushed {} {} to {destination}", package.name, package.locked_digest()));
    Ok(())
}
