//! The WIT's `system` and `clock.now`.

mod accounts;
mod clock;
mod network;

pub(crate) use accounts::{AccountFiles, Accounts};
pub(crate) use clock::{backup_stamp, local_moment};
pub use clock::{from_local, now, timestamp};
pub(crate) use network::describe_network;

use crate::Agent;
use crate::protocol::Identity;

pub(crate) fn identify(agent: &Agent) -> Identity {
    let names = rustix::system::uname();
    let text = |name: &std::ffi::CStr| name.to_string_lossy().into_owned();
    let (users, _) = agent.accounts.load().look_up(&[agent.info.uid.to_string()], &[]);
    Identity {
        system: text(names.sysname()),
        node_name: text(names.nodename()),
        release: text(names.release()),
        version: text(names.version()),
        machine: text(names.machine()),
        uid: agent.info.uid,
        gid: agent.info.gid,
        user: users.into_iter().next().flatten(),
        umask: agent.umask,
        directory: agent.info.directory.clone(),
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

/// The process's umask. Asking the kernel means changing it, so that is the last resort, and done once.
pub(crate) fn umask() -> u32 {
    static UMASK: std::sync::LazyLock<u32> = std::sync::LazyLock::new(|| {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let listed = status.lines().find_map(|line| u32::from_str_radix(line.strip_prefix("Umask:")?.trim(), 8).ok());
        listed.unwrap_or_else(|| {
            let umask = rustix::process::umask(rustix::fs::Mode::RWXG | rustix::fs::Mode::RWXO);
            rustix::process::umask(umask);
            umask.bits() as _
        })
    });
    *UMASK
}

/// The output of a system tool that succeeds. The task's `PATH` has no say in which.
pub(crate) fn ask(tool: &str, arguments: &[impl AsRef<std::ffi::OsStr>]) -> Option<String> {
    use std::os::unix::ffi::OsStringExt;
    let program = crate::process::search_in(None, "/".as_ref(), tool)?;
    let output =
        std::process::Command::new(program).args(arguments).stdin(std::process::Stdio::null()).output().ok()?;
    output.status.success().then(|| playbox_spelling::path_text(std::ffi::OsString::from_vec(output.stdout)))
}
