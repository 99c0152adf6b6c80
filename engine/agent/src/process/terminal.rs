//! A pseudo-terminal, for a program that will only talk to a person.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};

use rustix::fs::{Mode, OFlags, open};
use rustix::io::{Errno, ioctl_fionbio};
use rustix::pty::{grantpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, OptionalActions, Winsize, tcgetattr, tcsetattr, tcsetwinsize};

use super::{Launch, Process};
use crate::protocol::Terminal;

/// More than a terminal holds, so that one read takes all that an ended program left.
const LARGEST_READ: u64 = 1 << 20;

/// Starts the program. Also gives the terminal's other end twice, to type on and to read.
pub(super) fn start(launch: Launch, settings: Terminal) -> io::Result<(Process, File, File)> {
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let ours: OwnedFd = open("/dev/ptmx", flags, Mode::empty())?;
    grantpt(&ours)?;
    unlockpt(&ours)?;
    let path = ptsname(&ours, Vec::new())?;
    let theirs = open(&path, flags, Mode::empty())?;
    let mut modes = tcgetattr(&theirs)?;
    modes.local_modes.set(LocalModes::ECHO, settings.echo);
    tcsetattr(&theirs, OptionalActions::Now, &modes)?;
    tcsetwinsize(&theirs, Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 })?;
    ioctl_fionbio(&ours, true)?;
    let keyboard = ours.try_clone()?;
    Ok((launch.start_on(Some(&path), [theirs.as_fd(); 3])?, keyboard.into(), ours.into()))
}

/// What is on the screen, and whether that is the end. Unlike a pipe, a terminal does not tell all that it holds.
pub(super) fn read(screen: &mut File) -> io::Result<(Vec<u8>, bool)> {
    let mut bytes = Vec::new();
    let ended = match screen.take(LARGEST_READ).read_to_end(&mut bytes) {
        Ok(count) => (count as u64) < LARGEST_READ,
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => false,
        // This is how Linux says that no program has it open any more.
        Err(error) if Errno::from_io_error(&error) == Some(Errno::IO) => true,
        Err(error) => return Err(error),
    };
    Ok((bytes, ended))
}
