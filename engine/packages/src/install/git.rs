//! Fetches a revision with the system's git, so that the user's keys and credential helpers work.

use std::ffi::OsStr;
use std::path::Path;

use playbox_template::controller::{Controller, Program};
use playbox_value::{Error, Result};

use super::without_credentials;

/// Clones into the new folder `clone`. Without a revision, that is the default branch.
pub fn check_out(controller: &dyn Controller, address: &str, revision: Option<&str>, clone: &Path) -> Result<()> {
    let shown = without_credentials(address);
    if let Some(revision) = revision.filter(|revision| revision.starts_with('-')) {
        return Err(Error::new(format!("`{revision}` is not a branch, a tag or a commit")));
    }
    let mut arguments = vec!["clone", "--quiet"];
    arguments.extend(revision.is_none().then_some("--depth=1"));
    let arguments = arguments.into_iter().chain(["--", address]).map(OsStr::new).chain([clone.as_os_str()]);
    git(controller, None, arguments)
        .map_err(|reason| Error::new(format!("cannot clone {shown}: {}", reason.message.replace(address, &shown))))?;
    let Some(revision) = revision else { return Ok(()) };
    git(controller, Some(clone), ["checkout", "--quiet", revision, "--"].map(OsStr::new))
        .map_err(|reason| Error::new(format!("cannot check out `{revision}` of {shown}: {reason}")))
}

/// Writes what is checked out as a tar archive, which leaves out what is marked `export-ignore`.
pub fn archive(controller: &dyn Controller, clone: &Path, file: &Path) -> Result<()> {
    let arguments =
        ["archive", "--format=tar", "HEAD", "--output"].map(OsStr::new).into_iter().chain([file.as_os_str()]);
    git(controller, Some(clone), arguments).map_err(|reason| Error::new(format!("git archive failed: {reason}")))
}

fn git<'a>(
    controller: &dyn Controller,
    directory: Option<&Path>,
    arguments: impl IntoIterator<Item = &'a OsStr>,
) -> Result<()> {
    let program = Program { directory: directory.map(Path::to_owned), ..Program::new("git", arguments) };
    let output = controller.run(&program).map_err(|error| Error::new(format!("git cannot be run: {error}")))?;
    if output.status.success() { Ok(()) } else { Err(Error::new(playbox_spelling::text(&output.stderr).trim())) }
}
