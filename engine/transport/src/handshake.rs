//! Takes two waits of 40 ms out of each SSH login.
//!
//! OpenSSH leaves Nagle's algorithm on until the session starts. Twice before that, one end sends two small
//! packets in a row, and the second waits for an acknowledgement that the other end delays. ssh has no option
//! for either, so this sets them on ssh's own socket. What is sent stays the same.
//!
//! Where the kernel won't lend the socket, or a proxy holds it, the login simply takes its usual time.

use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::time::Duration;

use playbox_agent::wait;
use rustix::event::epoll::{self, CreateFlags, EventData, EventFlags};
use rustix::event::{PollFlags, Timespec};
use rustix::io::Errno;
use rustix::net::{getpeername, sockopt};
use rustix::process::{PidfdGetfdFlags, Resource, getrlimit, pidfd_getfd};
use rustix::thread::{SecureComputingMode, secure_computing_mode};

/// ssh closes all that it inherits, so its socket has one of the first free numbers.
const DESCRIPTORS: std::ops::Range<i32> = 3..6;

/// The pauses between looks for the socket grow by half, from about the time that ssh takes to start.
const FIRST_PAUSE: Duration = Duration::from_millis(4);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

/// A login is a dozen packets from the host, and one more for each key that is turned down.
const MOST_PACKETS: usize = 20;
const LONGEST_QUIET: Timespec = Timespec { tv_sec: 0, tv_nsec: 400_000_000 };

/// Helping takes two descriptors for a while, so it is left out when fewer than these are free.
const SPARE_FILES: u64 = 256;

/// Helps the ssh behind the pidfd `ssh` through its login, on a thread that ends by itself.
pub fn hasten(ssh: OwnedFd) {
    // A new descriptor has the lowest free number.
    if getrlimit(Resource::Nofile).maximum.is_some_and(|most| ssh.as_raw_fd() as u64 + SPARE_FILES > most) {
        return;
    }
    // A filter, such as a hardened systemd service's, may answer `pidfd_getfd` by killing the process.
    if secure_computing_mode() == Ok(SecureComputingMode::Disabled) {
        let _ = std::thread::Builder::new().spawn(|| find_socket(ssh).map(acknowledge_at_once));
    }
}

fn find_socket(ssh: OwnedFd) -> Option<OwnedFd> {
    let mut pause = FIRST_PAUSE;
    while pause < LONGEST_PAUSE && !wait::ready(ssh.as_fd(), PollFlags::IN, pause).ok()? {
        for number in DESCRIPTORS {
            match pidfd_getfd(&ssh, number, PidfdGetfdFlags::empty()) {
                Ok(socket) if getpeername(&socket).is_ok() && sockopt::set_tcp_nodelay(&socket, true).is_ok() => {
                    return Some(socket);
                }
                Ok(_) | Err(Errno::BADF) => {}
                Err(_) => return None,
            }
        }
        pause += pause / 2;
    }
    None
}

/// The kernel goes back to delaying after each reply, so it is told again for each packet.
fn acknowledge_at_once(socket: OwnedFd) -> rustix::io::Result<()> {
    let watch = epoll::create(CreateFlags::CLOEXEC)?;
    // The socket is always writable, so an arrival is reported even if ssh has read it by then.
    epoll::add(&watch, &socket, EventData::new_u64(0), EventFlags::IN | EventFlags::OUT | EventFlags::ET)?;
    for _ in 0..MOST_PACKETS {
        if epoll::wait(&watch, &mut [std::mem::MaybeUninit::uninit()], Some(&LONGEST_QUIET))?.0.is_empty() {
            break;
        }
        sockopt::set_tcp_quickack(&socket, true)?;
    }
    Ok(())
}
