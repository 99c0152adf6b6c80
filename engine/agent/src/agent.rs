//! What all of a machine's sessions share.

#[cfg(target_os = "linux")]
mod memory;
mod origin;
mod profile;
mod session_files;
mod versions;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use playbox_spelling::path_text;
use rustix::process::{getegid, geteuid};

use self::origin::Origin;
pub(crate) use self::origin::Start;
use crate::Cancel;
use crate::net::Clients;
use crate::process::Residents;
use crate::protocol::{Freshness, Info};
use crate::system::{self, AccountFiles};

/// Answers calls as the current user. It never changes the process's folder, umask or environment,
/// since for local tasks that process is the controller.
pub struct Agent {
    pub(crate) info: Arc<Info>,
    pub(crate) directory: PathBuf,
    pub(crate) umask: u32,
    pub(crate) accounts: AccountFiles,
    pub(crate) clients: Clients,
    pub(crate) residents: Residents,
    pub(crate) closing: Cancel,
    /// `None` in the controller, which is not started anew for a task under Ansible either.
    origin: Option<Origin>,
}

impl Agent {
    /// Relative paths start at `directory`.
    pub fn new(directory: PathBuf) -> Self {
        let directory = std::path::absolute(&directory).or_else(|_| std::env::current_dir()).unwrap_or("/".into());
        let accounts = AccountFiles::default();
        let uid = geteuid().as_raw();
        let user = accounts.load().user_by_id(uid);
        let home = std::env::var_os("HOME").map(path_text).or_else(|| user.as_ref().map(|user| user.home.clone()));
        let umask = system::umask();
        let variables = std::env::vars_os()
            .filter(|(name, _)| name != "PWD" && name != Start::VARIABLE)
            .chain([("PWD".into(), pwd(&directory))]);
        let info = Arc::new(Info {
            environment: variables.map(|(name, value)| (path_text(name), path_text(value))).collect(),
            uid,
            gid: getegid().as_raw(),
            umask,
            python: crate::process::find_python(&directory),
            user: user.map(|user| user.name),
            home: home.unwrap_or_else(|| "/".into()),
            directory: path_text(&directory),
            machine: machine(),
            has_profile: false,
        });
        let (clients, residents) = Default::default();
        Self { info, directory, umask, accounts, clients, residents, closing: Cancel::new(), origin: None }
    }

    /// The agent of a process that does nothing else, and has no other thread yet. It lets go of every mount.
    pub(crate) fn of_process() -> Self {
        #[cfg(target_os = "linux")]
        memory::leave_mount();
        let (start, here) = (Start::of_process(), std::env::current_dir().unwrap_or("/".into()));
        let meant = start.as_ref().filter(|_| here == Path::new("/")).map(|start| start.directory.clone());
        let agent = Self::new(meant.unwrap_or(here));
        let _ = std::env::set_current_dir("/");
        let origin = Origin::of(&agent.info, &agent.accounts, start.as_ref());
        let info = Arc::new(Info { has_profile: origin.has_active_profile(), ..(*agent.info).clone() });
        Self { origin: Some(origin), info, ..agent }
    }

    /// Whether the next task will have it replaced, so that it must not answer for that task ahead.
    pub(crate) fn is_due(&self) -> bool {
        self.origin.as_ref().is_some_and(|origin| origin.is_due(&self.accounts))
    }

    pub(crate) fn is_fresh(&self, freshness: Freshness) -> bool {
        self.origin.as_ref().is_none_or(|origin| origin.holds(freshness, &self.accounts))
    }

    pub fn info(&self) -> &Arc<Info> {
        &self.info
    }

    /// Ends every call in flight. Their programs are stopped, except those of detached sessions.
    pub fn close(&self) {
        self.closing.cancel();
    }
}

/// `PWD` as a shell that starts in `directory` sets it: it keeps the links in its own, if that leads there.
fn pwd(directory: &Path) -> OsString {
    let real = directory.canonicalize().unwrap_or_else(|_| directory.into());
    let leads_there = |path: &PathBuf| path.is_absolute() && path.canonicalize().is_ok_and(|end| end == real);
    std::env::var_os("PWD").map(PathBuf::from).filter(leads_there).unwrap_or(real).into()
}

/// Containers on one kernel share its boot, but not their processes.
fn machine() -> String {
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    format!("{} {}", boot.trim(), path_text(std::fs::read_link("/proc/self/ns/pid").unwrap_or_default()))
}
