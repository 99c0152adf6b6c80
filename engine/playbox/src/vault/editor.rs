//! Edits a vault's plain text in a private folder that does not outlive the command.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use playbox_transport::{Cancel, Sweeper};
use playbox_value::Error;
use rustix::process::{Pid, Signal, kill_process};

use super::files::{self, Mode};
use super::keys::Keys;
use crate::failure::{Failure, Result, exit};

#[derive(Clone, Copy)]
struct Original<'a> {
    pub sealed: &'a [u8],
    pub plain: &'a [u8],
}

/// The user's editor, with the keys to what it edits.
pub struct Editor<'a> {
    pub keys: &'a Keys,
    /// Gives what ends an edit. It is called only once the editor is about to start.
    pub cancellation: &'a dyn Fn() -> Cancel,
}

impl Editor<'_> {
    pub fn create(&self, path: &Path) -> Result<()> {
        let sealer = self.keys.sealer()?;
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).map_err(|error| Error::io("cannot create", folder.display(), &error))?;
        }
        edit(self, path, None, false, |plain| sealer.seal(plain))
    }

    pub fn edit(&self, path: &Path) -> Result<()> {
        let content = files::read(path)?;
        let opened = self.keys.open(path, &content)?;
        let (sealer, original) =
            (self.keys.sealer_after(&opened)?, Original { sealed: &content, plain: &opened.plain });
        edit(self, path, Some(original), self.keys.names_an_id(), |plain| sealer.seal(plain))
    }
}

/// The vault changes only if the editor ends well and nothing else changed it meanwhile. Otherwise
/// what the editor had saved is kept beside it, encrypted.
fn edit(
    Editor { keys, cancellation }: &Editor,
    path: &Path,
    original: Option<Original>,
    always_write: bool,
    seal: impl Fn(&[u8]) -> Result<String>,
) -> Result<()> {
    let editor = &keys.settings().editor;
    let before = original.map_or(&[][..], |original| original.plain);
    let (after, ending) = session(editor, path, before, &cancellation())
        .map_err(|error| Error::io("cannot edit with", editor, &error))?;
    let fault = match ending {
        Ending::Interrupted => "the edit was interrupted",
        Ending::Failed => "the editor failed",
        Ending::Finished if after == before && original.is_some() && !always_write => return Ok(()),
        Ending::Finished if fs::read(path).ok().as_deref() != original.map(|original| original.sealed) => {
            "something else changed the file"
        }
        Ending::Finished => match files::write(path, seal(&after)?.as_bytes(), Mode::Kept) {
            Ok(()) => return Ok(()),
            Err(_) => "the file cannot be written",
        },
    };
    let mut error = Error::new(format!("{fault}, so {} was not saved", path.display()));
    if after != before {
        let copy =
            keep(path, &seal(&after)?).map_err(|error| Error::io("cannot keep the edit of", path.display(), &error))?;
        error = error.with_hint(format!("your text is in {}, encrypted", copy.display()));
    }
    Err(Failure {
        diagnostics: vec![error],
        code: if ending == Ending::Interrupted { exit::INTERRUPTED } else { exit::ERROR },
    })
}

/// The name is hidden, so that `group_vars` and the like do not load the copy.
fn keep(path: &Path, sealed: &str) -> io::Result<PathBuf> {
    let prefix = format!(".{}.unsaved-", path.file_name().unwrap_or_default().display());
    let mut builder = tempfile::Builder::new();
    builder.prefix(&prefix);
    let (_, copy) = builder.tempfile_in(path.with_file_name(".")).or_else(|_| builder.tempfile())?.keep()?;
    fs::write(&copy, sealed).map(|()| copy)
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Finished,
    Failed,
    Interrupted,
}

/// Memory is preferred, so that the plain text never reaches a disk.
fn private_folder() -> io::Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("playbox-vault-").permissions(fs::Permissions::from_mode(0o700));
    let places = ["XDG_RUNTIME_DIR", "TMPDIR"].into_iter().filter_map(std::env::var_os).chain(["/dev/shm".into()]);
    places
        .filter(|place| !place.is_empty())
        .find_map(|place| builder.tempdir_in(place).ok())
        .map_or_else(|| builder.tempdir(), Ok)
}

fn session(editor: &str, path: &Path, text: &[u8], cancel: &Cancel) -> io::Result<(Vec<u8>, Ending)> {
    let words = shlex::split(editor).unwrap_or_default();
    let (program, arguments) = words.split_first().ok_or_else(|| io::Error::other("it is not a command"))?;

    // The editor's swap and backup files go with the folder.
    let made = private_folder()?;
    // In this order, so that the sweeper is called off only once the folder has gone.
    let (_sweeper, folder) = (Sweeper::of_path(made.path())?, made);
    let plain = folder.path().join(path.file_name().unwrap_or("vault".as_ref()));
    fs::write(&plain, text)?;
    let mut child = Command::new(program).args(arguments).arg(&plain).spawn()?;
    let ending = loop {
        let status = child.try_wait()?;
        if cancel.is_cancelled() {
            if status.is_none() {
                // Asked, not killed, so that it restores the terminal.
                let _ = kill_process(Pid::from_child(&child), Signal::TERM);
            }
            break Ending::Interrupted;
        }
        match status {
            Some(status) if status.success() => break Ending::Finished,
            Some(_) => break Ending::Failed,
            None => std::thread::sleep(Duration::from_millis(20)),
        }
    };
    Ok((fs::read(&plain)?, ending))
}
