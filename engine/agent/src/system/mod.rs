//! The WIT's `system` and `clock.now`.

mod accounts;
mod clock;

pub(crate) use accounts::{AccountFiles, Accounts};
pub(crate) use clock::{backup_stamp, local_moment};
pub use clock::{from_local, now, timestamp};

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
    let program = crate::launch::search_in(None, "/".as_ref(), tool)?;
    let output =
        std::process::Command::new(program).args(arguments).stdin(std::process::Stdio::null()).output().ok()?;
    output.status.success().then(|| playbox_spelling::path_text(std::ffi::OsString::from_vec(output.stdout)))
}
