//! Starting a process in a session of its own, and stopping it with all that it started.
//!
//! The standard library can only start a session after `fork`, which is slow in a controller that has
//! mapped many Wasm memories. Without one, a program that opens /dev/tty would hang instead of failing.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, OsString, c_int, c_short};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use rustix::event::PollFlags;
use rustix::process::{Pid, Signal, WaitOptions, kill_process_group, test_kill_process_group, waitpid};

use super::chdir::{self, Forked};
use crate::lock;
use crate::wait::{self, Deadline};

#[cfg(target_os = "linux")]
const NEW_SESSION: c_int = 0x80;
#[cfg(not(target_os = "linux"))]
const NEW_SESSION: c_int = 0x400;

/// Rust ignores SIGPIPE, and a shell ignores SIGINT for a background job. Both would be inherited.
const DEFAULT_SIGNALS: [c_int; 5] = [libc::SIGPIPE, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGHUP];

/// How often a process is asked after, where nothing signals its end.
pub(crate) const EXIT_POLL: Duration = Duration::from_millis(2);

/// The children that lead to agents, until each has been reaped.
static PEERS: Mutex<BTreeSet<i32>> = Mutex::new(BTreeSet::new());

/// For a process that is about to leave at once. An ssh whose host is silent would otherwise wait out its timeout.
pub fn dismiss_peers() {
    for group in lock(&PEERS).iter().copied().filter_map(Pid::from_raw) {
        let _ = kill_process_group(group, Signal::TERM);
    }
}

/// Whether this process was told to ignore a signal, as `nohup` does.
#[allow(unsafe_code)]
pub fn is_ignored(signal: c_int) -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: without a new action, this only fills in the old one. Zeroes are a valid one too.
    unsafe {
        libc::sigaction(signal, std::ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}

/// What to start.
pub struct Launch {
    pub program: PathBuf,
    /// With the program's name first.
    pub arguments: Vec<OsString>,
    /// All of its variables.
    pub environment: Vec<(OsString, OsString)>,
    pub directory: Option<PathBuf>,
}

impl Launch {
    /// The program that `arguments` name first, on this process's `PATH` and with its environment.
    pub fn inheriting(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> io::Result<Self> {
        let arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
        let name = arguments.first().map(playbox_spelling::path_text).unwrap_or_default();
        let path = std::env::var_os("PATH").map(playbox_spelling::path_text);
        let program = if name.contains('/') {
            arguments.first().map(PathBuf::from)
        } else {
            super::search_in(path.as_deref(), "".as_ref(), &name)
        };
        let program = program.ok_or(rustix::io::Errno::NOENT)?;
        Ok(Self { program, arguments, environment: std::env::vars_os().collect(), directory: None })
    }

    /// The same, for words that may spell bytes.
    pub fn spelled(words: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<Self> {
        Self::inheriting(words.into_iter().map(|word| playbox_spelling::text_path(word.as_ref()).into_os_string()))
    }

    /// Starts it with `streams` as its input, output and errors.
    pub fn start(self, streams: [BorrowedFd; 3]) -> io::Result<Process> {
        self.start_on(None, streams)
    }

    /// With a `terminal`, that is its input instead. Opening it in the new session makes it the controlling one.
    #[allow(unsafe_code)]
    pub(crate) fn start_on(self, terminal: Option<&CStr>, streams: [BorrowedFd; 3]) -> io::Result<Process> {
        let text = |text: OsString| {
            CString::new(text.into_vec())
                .map_err(|_| io::Error::new(io::ErrorKind::InvalidInput, "an argument or variable holds a NUL byte"))
        };
        let pointers = |texts: &[CString]| {
            texts.iter().map(|text| text.as_ptr().cast_mut()).chain([std::ptr::null_mut()]).collect::<Vec<_>>()
        };
        let program = text(self.program.into())?;
        let directory = self.directory.map(|directory| text(directory.into())).transpose()?;
        let arguments = self.arguments.into_iter().map(text).collect::<io::Result<Vec<_>>>()?;
        let variables = self.environment.into_iter().map(|(name, value)| text([name, value].join("=".as_ref())));
        let variables = variables.collect::<io::Result<Vec<_>>>()?;
        let (argument_list, variable_list) = (pointers(&arguments), pointers(&variables));
        if let (Some(directory), None) = (&directory, chdir::action()) {
            let (program, arguments, variables) = (&program, &argument_list, &variable_list);
            let forked = Forked {
                program,
                arguments,
                variables,
                directory,
                terminal,
                streams,
                default_signals: DEFAULT_SIGNALS,
            };
            return Process::adopt(forked.start()?);
        }
        let (mut actions, mut attributes, mut signals) =
            (MaybeUninit::uninit(), MaybeUninit::uninit(), MaybeUninit::uninit());
        let (actions, attributes, signals) = (actions.as_mut_ptr(), attributes.as_mut_ptr(), signals.as_mut_ptr());
        let check = |status: c_int| if status == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(status)) };
        let mut pid = 0;
        // SAFETY: each structure is initialised before its use and destroyed after it. The strings
        // and the null-ended lists of them outlive the call.
        unsafe {
            check(libc::posix_spawn_file_actions_init(actions))?;
            let started = check(libc::posix_spawnattr_init(attributes)).and_then(|()| {
                let mut start = || {
                    for (number, stream) in (0..).zip(streams) {
                        check(libc::posix_spawn_file_actions_adddup2(actions, stream.as_raw_fd(), number))?;
                    }
                    if let Some(terminal) = terminal {
                        check(libc::posix_spawn_file_actions_addopen(actions, 0, terminal.as_ptr(), libc::O_RDWR, 0))?;
                    }
                    if let (Some(directory), Some(add_chdir)) = (&directory, chdir::action()) {
                        check(add_chdir(actions, directory.as_ptr()))?;
                    }
                    libc::sigemptyset(signals);
                    check(libc::posix_spawnattr_setsigmask(attributes, signals))?;
                    for signal in DEFAULT_SIGNALS {
                        libc::sigaddset(signals, signal);
                    }
                    check(libc::posix_spawnattr_setsigdefault(attributes, signals))?;
                    let flags = NEW_SESSION | libc::POSIX_SPAWN_SETSIGMASK | libc::POSIX_SPAWN_SETSIGDEF;
                    check(libc::posix_spawnattr_setflags(attributes, flags as c_short))?;
                    check(libc::posix_spawn(
                        &raw mut pid,
                        program.as_ptr(),
                        actions,
                        attributes,
                        argument_list.as_ptr(),
                        variable_list.as_ptr(),
                    ))
                };
                let started = start();
                libc::posix_spawnattr_destroy(attributes);
                started
            });
            libc::posix_spawn_file_actions_destroy(actions);
            started?;
        }
        Process::adopt(pid)
    }
}

/// A child that leads its own process group.
pub struct Process {
    handle: Handle,
    status: Option<i32>,
}

enum Handle {
    Own(Pid),
    Brokered(UnixStream),
}

impl Process {
    pub fn adopt(pid: i32) -> io::Result<Self> {
        Ok(Self { handle: Handle::Own(Pid::from_raw(pid).ok_or(io::ErrorKind::InvalidInput)?), status: None })
    }

    /// Another process's child. That process sends its status as one byte, and kills it when `line` is closed.
    pub fn brokered(line: UnixStream) -> io::Result<Self> {
        line.set_nonblocking(true)?;
        Ok(Self { handle: Handle::Brokered(line), status: None })
    }

    /// Its process group, while it is a child of ours that has not been reaped.
    pub(crate) fn group(&self) -> Option<Pid> {
        if let (Handle::Own(pid), None) = (&self.handle, self.status) { Some(*pid) } else { None }
    }

    /// Counts it among those that `dismiss_peers` ends.
    pub(crate) fn into_peer(self) -> Self {
        lock(&PEERS).extend(self.group().map(|group| group.as_raw_nonzero().get()));
        self
    }

    /// The exit code, or minus the signal, once it has ended.
    pub fn status(&mut self) -> Option<i32> {
        if self.status.is_none() {
            let mut byte = [255];
            let ended = match &self.handle {
                Handle::Own(pid) => waitpid(Some(*pid), WaitOptions::NOHANG).map(|ended| {
                    ended.and_then(|(_, status)| {
                        status.exit_status().or(status.terminating_signal().map(|signal| -signal))
                    })
                }),
                Handle::Brokered(line) => rustix::io::read(line, &mut byte).map(|_| Some(byte[0].into())),
            };
            self.status = match ended {
                Ok(status) => status,
                Err(rustix::io::Errno::INTR | rustix::io::Errno::AGAIN) => None,
                // Its status is lost, which must not pass for success.
                Err(_) => Some(255),
            };
            if let (Handle::Own(pid), Some(_)) = (&self.handle, self.status) {
                lock(&PEERS).remove(&pid.as_raw_nonzero().get());
            }
        }
        self.status
    }

    /// A descriptor that becomes readable when it ends, where the kernel has such a thing.
    pub fn watch(&self) -> Option<OwnedFd> {
        match &self.handle {
            #[cfg(target_os = "linux")]
            Handle::Own(pid) => rustix::process::pidfd_open(*pid, rustix::process::PidfdFlags::empty()).ok(),
            #[cfg(not(target_os = "linux"))]
            Handle::Own(_) => None,
            Handle::Brokered(line) => line.try_clone().ok().map(OwnedFd::from),
        }
    }

    pub fn wait(&mut self, deadline: Deadline) -> Option<i32> {
        let watch = if self.status().is_none() { self.watch() } else { None };
        while self.status().is_none() && !deadline.passed() {
            match &watch {
                Some(watch) => drop(wait::ready(watch.as_fd(), PollFlags::IN, deadline.within(Duration::from_secs(1)))),
                None => std::thread::sleep(EXIT_POLL),
            }
        }
        self.status
    }

    /// Signals the whole group, and kills what is left of it after `patience`. `meanwhile` passes the time.
    /// If the process has already ended, what it left running is a daemon, and is spared.
    pub fn stop(&mut self, signal: Signal, patience: Duration, mut meanwhile: impl FnMut()) {
        if self.status().is_some() {
            return;
        }
        let pid = match &self.handle {
            Handle::Own(pid) => *pid,
            Handle::Brokered(line) => return drop(line.shutdown(std::net::Shutdown::Write)),
        };
        let _ = kill_process_group(pid, signal);
        let _ = kill_process_group(pid, Signal::CONT);
        let deadline = Deadline::after(patience);
        // Orphans count as alive until someone reaps them, so the rest only get a moment after their leader.
        let mut stragglers = None;
        while !deadline.passed() {
            if self.status().is_some() {
                if test_kill_process_group(pid).is_err() {
                    return;
                }
                if stragglers.get_or_insert_with(|| Deadline::after(patience / 2)).passed() {
                    break;
                }
            }
            meanwhile();
        }
        let _ = kill_process_group(pid, Signal::KILL);
        self.wait(Deadline::after(Duration::from_secs(1)));
    }

    /// Asks it to end, and does not wait.
    pub fn dismiss(&mut self) {
        match (self.status(), &self.handle) {
            (Some(_), _) => {}
            (None, Handle::Own(pid)) => drop(kill_process_group(*pid, Signal::TERM)),
            (None, Handle::Brokered(line)) => drop(line.shutdown(std::net::Shutdown::Write)),
        }
    }

    /// Stops it with SIGTERM, when nothing needs doing meanwhile.
    pub fn terminate(&mut self) {
        self.stop(Signal::TERM, Duration::from_millis(500), || std::thread::sleep(EXIT_POLL));
    }
}
