//! Confining a job: namespaces give it a small world of its own, and Landlock and seccomp hold it there.

mod filters;
mod root;

use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

use anyhow::{Context, Result};
use rustix::process::{DumpableBehavior, Pid, Resource, Rlimit, Signal, WaitOptions, WaitStatus};
use rustix::thread::{CapabilitySet, CapabilitySets, UnshareFlags};

use crate::wire::Terms;

/// Returns in a new process, which is confined. Two stay behind and never return: this one, and the first of the
/// new process namespace, whose end takes every other with it. There must be no other thread yet.
pub fn confine(terms: &Terms, lifeline: &UnixStream) -> Result<()> {
    enter_namespaces().context(
        "a policy needs unprivileged user namespaces, which this machine refuses \
         (Docker's default seccomp profile and AppArmor on Ubuntu both do)",
    )?;
    if let Some(first) = fork()? {
        exit_with(first);
    }
    root::build(terms).context("cannot build the job's view of the files, which needs Linux 5.12")?;
    raise_loopback().context("cannot start the job's loopback interface")?;
    if let Some(processes) = terms.policy.limits().processes {
        // The kernel counts within each user namespace, so this is a limit on the job.
        let count = Some(processes.get());
        rustix::process::setrlimit(Resource::Nproc, Rlimit { current: count, maximum: count })
            .context("cannot enforce `limits.processes`")?;
    }
    drop_privileges().context("cannot drop the job's capabilities")?;
    filters::restrict_files(&terms.policy).context("a policy needs Landlock (Linux 5.13, and `landlock` in `lsm=`)")?;
    filters::restrict_calls(&terms.policy).context("a policy needs seccomp filters")?;
    match fork()? {
        Some(engine) => serve_as_init(engine, lifeline.try_clone()?),
        None => Ok(()),
    }
}

/// Closes whatever the operator's shell left open, which no rule would cover.
#[expect(unsafe_code)]
pub fn close_inherited() -> io::Result<()> {
    // SAFETY: it is called first of all, when nothing in this process owns a descriptor.
    check(unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) })
}

fn check(status: libc::c_long) -> io::Result<()> {
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

#[expect(unsafe_code)]
fn enter_namespaces() -> io::Result<()> {
    let (user, group) = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
    let kinds = UnshareFlags::NEWUSER
        | UnshareFlags::NEWNS
        | UnshareFlags::NEWPID
        | UnshareFlags::NEWNET
        | UnshareFlags::NEWIPC
        | UnshareFlags::NEWUTS
        | UnshareFlags::NEWCGROUP;
    // SAFETY: the table of descriptors, which is what could be unsound to part from, is not among them.
    unsafe { rustix::thread::unshare_unsafe(kinds) }?;
    std::fs::write("/proc/self/setgroups", "deny")?;
    std::fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    std::fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

/// Gives the child to the parent, and nothing to the child.
#[expect(unsafe_code)]
fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: the process has one thread, or the kernel would have refused it a user namespace.
    let child = unsafe { libc::fork() };
    check(child.into()).map(|()| Pid::from_raw(child))
}

#[expect(unsafe_code)]
fn raise_loopback() -> io::Result<()> {
    let socket = rustix::net::socket(rustix::net::AddressFamily::INET, rustix::net::SocketType::DGRAM, None)?;
    let mut name = [0; libc::IFNAMSIZ];
    name[..2].copy_from_slice(&b"lo".map(|byte| byte as libc::c_char));
    let request =
        libc::ifreq { ifr_name: name, ifr_ifru: libc::__c_anonymous_ifr_ifru { ifru_flags: libc::IFF_UP as _ } };
    // SAFETY: this request takes an `ifreq`, and reads only its name and flags.
    check(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const request) }.into())
}

fn drop_privileges() -> io::Result<()> {
    for number in 0..64 {
        match rustix::thread::remove_capability_from_bounding_set(CapabilitySet::from_bits_retain(1 << number)) {
            Err(rustix::io::Errno::INVAL) => break,
            dropped => dropped?,
        }
    }
    let none = CapabilitySet::empty();
    rustix::thread::set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    rustix::thread::set_no_new_privs(true)?;
    // A core could go to a handler outside the job.
    rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    // This keeps the job's programs out of the engine's memory and descriptors in /proc.
    Ok(rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?)
}

/// Passes the broker's interrupts on, and ends the job when either the engine or the broker has gone.
fn serve_as_init(engine: Pid, mut lifeline: UnixStream) -> ! {
    std::thread::spawn(move || {
        while lifeline.read_exact(&mut [0]).is_ok() {
            let _ = rustix::process::kill_process(engine, Signal::TERM);
        }
        std::process::exit(1)
    });
    exit_with(engine)
}

/// Reaps children until `child` ends, and then ends as it did.
fn exit_with(child: Pid) -> ! {
    let code = |status: WaitStatus| status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
    loop {
        match rustix::io::retry_on_intr(|| rustix::process::wait(WaitOptions::empty())) {
            Ok(Some((ended, status))) if ended == child => std::process::exit(code(status).unwrap_or(1)),
            Ok(_) => {}
            Err(_) => std::process::exit(1),
        }
    }
}
