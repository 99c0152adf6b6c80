//! Moving the agent's program to memory, since a program that is running keeps its file system from being unmounted.

use std::ffi::CString;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rustix::fs::{AtFlags, MemfdFlags, StatxFlags, memfd_create, statx};

const OWN_FILE: &str = "/proc/self/exe";

/// Starts this program again from memory, unless it is on the root's own mount. Where that is forbidden, it returns.
pub(crate) fn leave_mount() {
    let name = std::env::args_os().next().unwrap_or_default();
    if std::fs::read_link(OWN_FILE).is_ok_and(|path| path.as_os_str().as_encoded_bytes().starts_with(b"/memfd:")) {
        // A list of processes would call it by the number of a descriptor.
        let name = Path::new(&name).file_name().unwrap_or_default();
        let _ = CString::new(name.as_encoded_bytes()).map(|name| rustix::thread::set_name(&name));
    } else if mount(OWN_FILE).zip(mount("/")).is_some_and(|(own, root)| own != root)
        && let Ok(copy) = copy()
    {
        let start = || Command::new(format!("/proc/self/fd/{}", copy.as_raw_fd()));
        // Under an emulator, it would fail only once there was no way back.
        if start().arg("--checksum").output().is_ok_and(|output| output.status.success()) {
            let _ = start().arg0(name).exec();
        }
    }
}

/// Before Linux 5.8, there is only the device to go by.
fn mount(path: &str) -> Option<u64> {
    let file = File::open(path).ok()?;
    match statx(&file, "", AtFlags::EMPTY_PATH, StatxFlags::MNT_ID) {
        Ok(status) if status.stx_mnt_id != 0 => Some(status.stx_mnt_id),
        _ => Some(file.metadata().ok()?.dev()),
    }
}

fn copy() -> io::Result<File> {
    let create = |flags| memfd_create("playbox-agent", MemfdFlags::CLOEXEC | flags);
    let mut copy = File::from(create(MemfdFlags::EXEC).or_else(|_| create(MemfdFlags::empty()))?);
    io::copy(&mut File::open(OWN_FILE)?, &mut copy).map(|_| copy)
}
