//! Starting a process in another folder, which `posix_spawn` cannot do before glibc 2.29.
#![expect(unsafe_code, reason = "the C library's own calls")]

use std::ffi::{CStr, CString, OsStr, c_char, c_int};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::fs::{Mode, OFlags};

pub(super) type AddAction = unsafe extern "C" fn(*mut libc::posix_spawn_file_actions_t, *const c_char) -> c_int;

/// Looked up while running, so that one binary starts on any glibc.
#[cfg(all(target_env = "gnu", not(target_feature = "crt-static")))]
pub(super) fn action() -> Option<AddAction> {
    // SAFETY: the function has this type, and a null pointer becomes `None`.
    static FOUND: std::sync::LazyLock<Option<AddAction>> = std::sync::LazyLock::new(|| unsafe {
        let found = libc::dlsym(libc::RTLD_DEFAULT, c"posix_spawn_file_actions_addchdir_np".as_ptr());
        std::mem::transmute::<*mut libc::c_void, Option<AddAction>>(found)
    });
    *FOUND
}

#[cfg(not(all(target_env = "gnu", not(target_feature = "crt-static"))))]
pub(super) fn action() -> Option<AddAction> {
    unsafe extern "C" {
        fn posix_spawn_file_actions_addchdir_np(
            actions: *mut libc::posix_spawn_file_actions_t,
            path: *const c_char,
        ) -> c_int;
    }
    Some(posix_spawn_file_actions_addchdir_np)
}

/// What `posix_spawn` would be given. The lists end with a null pointer.
pub(super) struct Forked<'a> {
    pub program: &'a CStr,
    pub arguments: &'a [*mut c_char],
    pub variables: &'a [*mut c_char],
    pub directory: &'a CStr,
    pub terminal: Option<&'a CStr>,
    pub streams: [BorrowedFd<'a>; 3],
    pub default_signals: [c_int; 5],
}

impl Forked<'_> {
    /// The slower way, where there is no `action`. Gives the process id.
    pub fn start(self) -> io::Result<i32> {
        let [input, output, errors] = self.streams.map(|stream| stream.try_clone_to_owned());
        let mut command = Command::new(OsStr::from_bytes(self.program.to_bytes()));
        command.stdin(input?).stdout(output?).stderr(errors?).current_dir(OsStr::from_bytes(self.directory.to_bytes()));
        let (terminal, signals) = (self.terminal.map(CString::from), self.default_signals);
        // As numbers, since the closure may hold no pointer.
        let [program, arguments, variables] =
            [self.program.as_ptr() as usize, self.arguments.as_ptr() as usize, self.variables.as_ptr() as usize];
        // SAFETY: the child allocates nothing and takes no lock, and has its own copy of what the pointers lead to.
        unsafe {
            command.pre_exec(move || {
                rustix::process::setsid()?;
                if let Some(terminal) = &terminal {
                    let opened = rustix::fs::open(terminal.as_c_str(), OFlags::RDWR | OFlags::CLOEXEC, Mode::empty())?;
                    libc::dup2(opened.as_raw_fd(), 0);
                }
                for signal in signals {
                    libc::signal(signal, libc::SIG_DFL);
                }
                libc::sigprocmask(libc::SIG_SETMASK, &std::mem::zeroed(), std::ptr::null_mut());
                // The standard library's `execvp` would hand a file that is no program to a shell.
                libc::execve(program as _, arguments as _, variables as _);
                Err(io::Error::last_os_error())
            });
        }
        Ok(command.spawn()?.id().cast_signed())
    }
}
