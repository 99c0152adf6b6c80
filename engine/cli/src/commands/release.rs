//! What packaging asks of the binary: shell completions, man pages, links, licences, and the release binary itself.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use playbox::Result;
use playbox::value::Error;

use crate::aliases::ALIASES;
use crate::terminal::Terminal;

#[derive(clap::Args)]
pub struct Completions {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
pub struct Manuals {
    /// Where to write them, such as ~/.local/share/man/man1
    folder: PathBuf,
}

#[derive(clap::Args)]
pub struct Links {
    /// Where to make them, such as ~/.local/lib/playbox/bin. Put it first on the PATH
    folder: PathBuf,
}

#[derive(clap::Args)]
pub struct Bundle {
    /// The binary to write, which may be this one
    file: PathBuf,
    /// A static agent for Linux on another processor (repeatable)
    #[arg(long, value_name = "ARCHITECTURE=FILE", value_parser = read_agent)]
    agent: Vec<(String, Vec<u8>)>,
}

pub fn completions(arguments: &Completions, terminal: &Terminal) -> Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut crate::command_line(), "playbox", &mut script);
    terminal.printer.print(&String::from_utf8_lossy(&script));
    Ok(0)
}

pub fn licenses(terminal: &Terminal) -> Result<u8> {
    terminal.printer.print(playbox::PYTHON_LICENSE);
    Ok(0)
}

pub fn manuals(Manuals { folder }: &Manuals) -> Result<u8> {
    let written = fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(crate::command_line(), folder));
    written.map_err(|error| Error::io("cannot write man pages in", folder.display(), &error))?;
    Ok(0)
}

pub fn links(Links { folder }: &Links) -> Result<u8> {
    let own = std::env::current_exe().and_then(fs::canonicalize);
    let own = own.map_err(|error| Error::io("cannot find", "playbox's own file", &error))?;
    let links = ALIASES.map(|(name, _)| folder.join(name));
    // A link from an earlier installation is replaced, also when what it led to is gone.
    let is_ours = |link: &Path| fs::read_link(link).is_ok_and(|target| target == own || target.ends_with("playbox"));
    if let Some(taken) = links.iter().find(|link| link.symlink_metadata().is_ok() && !is_ours(link)) {
        let error = Error::new(format!("{} is there already, and is not a link to playbox", taken.display()));
        return Err(error.with_hint("give the links a folder of their own, and put that first on the PATH").into());
    }
    fs::create_dir_all(folder).map_err(|error| Error::io("cannot make", folder.display(), &error))?;
    for link in &links {
        let cleared = if link.is_symlink() { fs::remove_file(link) } else { Ok(()) };
        cleared.and_then(|()| symlink(&own, link)).map_err(|error| Error::io("cannot make", link.display(), &error))?;
    }
    Ok(0)
}

pub fn bundle(Bundle { file, agent }: Bundle) -> Result<u8> {
    let write = || {
        let draft = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(Path::new(".")))?;
        // Written at once, it stays in the page cache in large pieces, which are quicker to map.
        let mut bytes = Vec::new();
        playbox::write_release(&mut bytes, agent)?;
        std::io::Write::write_all(&mut &draft, &bytes)?;
        draft.as_file().set_permissions(fs::Permissions::from_mode(0o755))?;
        draft.persist(&file).map_err(std::io::Error::from)
    };
    write().map_err(|error| Error::io("cannot write", file.display(), &error))?;
    Ok(0)
}

fn read_agent(text: &str) -> std::io::Result<(String, Vec<u8>)> {
    let (architecture, path) = text.split_once('=').ok_or(std::io::Error::other("it should read like aarch64=FILE"))?;
    Ok((architecture.to_owned(), fs::read(path)?))
}
