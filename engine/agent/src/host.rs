//! The machine as the agent's user finds it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use playbox_spelling::path_text;
use rustix::process::{getegid, geteuid};

use crate::Cancel;
use crate::protocol::{Identity, Info};
use crate::system::{self, AccountFiles};

/// Tells an agent that another started when and where that was. No task sees it.
pub(crate) const START_VARIABLE: &str = "PLAYBOX_AGENT_START";

pub(crate) struct Host {
    pub info: Arc<Info>,
    pub directory: PathBuf,
    pub umask: u32,
    pub accounts: AccountFiles,
    pub closing: Cancel,
}

impl Host {
    pub fn new(directory: PathBuf) -> Self {
        let directory = std::path::absolute(&directory).or_else(|_| std::env::current_dir()).unwrap_or("/".into());
        let accounts = AccountFiles::default();
        let uid = geteuid().as_raw();
        let user = accounts.load().user_by_id(uid);
        let home = std::env::var_os("HOME").map(path_text).or_else(|| user.as_ref().map(|user| user.home.clone()));
        let umask = system::umask();
        let variables = std::env::vars_os()
            .filter(|(name, _)| name != "PWD" && name != START_VARIABLE)
            .chain([("PWD".into(), pwd(&directory))]);
        let info = Arc::new(Info {
            environment: variables.map(|(name, value)| (path_text(name), path_text(value))).collect(),
            uid,
            gid: getegid().as_raw(),
            umask,
            python: crate::launch::find_python(&directory),
            user: user.map(|user| user.name),
            home: home.unwrap_or_else(|| "/".into()),
            directory: path_text(&directory),
            machine: machine(),
            has_profile: false,
        });
        Self { info, directory, umask, accounts, closing: Cancel::new() }
    }
}

pub(crate) fn identify(host: &Host) -> Identity {
    let names = rustix::system::uname();
    let text = |name: &std::ffi::CStr| name.to_string_lossy().into_owned();
    let (users, _) = host.accounts.load().look_up(&[host.info.uid.to_string()], &[]);
    Identity {
        system: text(names.sysname()),
        node_name: text(names.nodename()),
        release: text(names.release()),
        version: text(names.version()),
        machine: text(names.machine()),
        uid: host.info.uid,
        gid: host.info.gid,
        user: users.into_iter().next().flatten(),
        umask: host.umask,
        directory: host.info.directory.clone(),
        processors: processors(),
    }
}

/// As `nproc` counts them: by affinity, and not by a cgroup's share of time.
fn processors() -> u32 {
    #[cfg(target_os = "linux")]
    if let Ok(set) = rustix::thread::sched_getaffinity(None) {
        return set.count();
    }
    std::thread::available_parallelism().map_or(1, |count| count.get() as u32)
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
