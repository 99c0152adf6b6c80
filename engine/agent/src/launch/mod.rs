//! Finding and starting a program, apart from any task.

mod chdir;
pub(crate) mod spawn;
mod sweeper;

use std::path::{Path, PathBuf};

use playbox_spelling::{path_text, text_path};

pub use spawn::{Launch, Process, dismiss_peers, is_ignored};
pub use sweeper::Sweeper;

const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
const SYSTEM_FOLDERS: [&str; 3] = ["/sbin", "/usr/sbin", "/usr/local/sbin"];

/// Looks for a program on `path`, whose relative folders start at `directory`, and then in the `sbin` folders.
pub fn search_in(path: Option<&str>, directory: &Path, name: &str) -> Option<PathBuf> {
    let folders = path.unwrap_or(DEFAULT_PATH).split(':').filter(|folder| !folder.is_empty()).chain(SYSTEM_FOLDERS);
    let name = text_path(name).into_os_string();
    folders.map(|folder| directory.join(text_path(folder).into_os_string()).join(&name)).find(|path| is_program(path))
}

pub(crate) fn find_python(directory: &Path) -> Option<String> {
    let path = std::env::var_os("PATH").map(path_text);
    crate::protocol::PYTHONS.iter().find_map(|name| search_in(path.as_deref(), directory, name)).map(path_text)
}

pub(crate) fn is_program(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok() && path.is_file()
}
