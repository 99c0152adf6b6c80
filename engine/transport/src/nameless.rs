//! OpenSSH refuses to start under a user id that has no account, which is how many containers run.
//! There, nss_wrapper is preloaded to give it one.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::sync::LazyLock;

use nix::unistd::{Gid, Uid, User};
use rustix::fs::{MemfdFlags, memfd_create};

/// What to add to ssh's environment. For a user with an account, nothing.
pub fn variables() -> Vec<(OsString, OsString)> {
    static ACCOUNT: LazyLock<Option<File>> =
        LazyLock::new(|| matches!(User::from_uid(Uid::current()), Ok(None) | Err(_)).then(account)?.ok());
    let Some(account) = &*ACCOUNT else { return Vec::new() };
    let mut preloaded = OsString::from("libnss_wrapper.so ");
    preloaded.extend(std::env::var_os("LD_PRELOAD"));
    vec![
        ("LD_PRELOAD".into(), preloaded),
        ("NSS_WRAPPER_PASSWD".into(), format!("/proc/{}/fd/{}", std::process::id(), account.as_raw_fd()).into()),
        ("NSS_WRAPPER_GROUP".into(), "/etc/group".into()),
    ]
}

/// A `passwd` file in memory, since no folder may be writable.
fn account() -> io::Result<File> {
    let mut file = File::from(memfd_create("passwd", MemfdFlags::CLOEXEC)?);
    let variable = |name| std::env::var(name).ok().filter(|text| !text.is_empty() && !text.contains([':', '\n']));
    let (name, home) = (variable("USER").unwrap_or("playbox".into()), variable("HOME").unwrap_or("/".into()));
    writeln!(file, "{name}:x:{}:{}::{home}:/bin/sh", Uid::current(), Gid::current())?;
    Ok(file)
}
