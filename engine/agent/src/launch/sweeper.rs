//! Cleaning up after this process even if it is killed: a small shell waits for our end of a pipe to close.

use std::ffi::OsStr;
use std::io::{self, PipeWriter};
use std::os::fd::AsFd;
use std::path::Path;
use std::time::Duration;

use rustix::process::{Pid, Signal};

use super::{Launch, Process};
use crate::wait::Deadline;

/// Does its work if this process ends while holding it. Dropping it calls the work off.
pub struct Sweeper {
    shell: Process,
    _lifeline: PipeWriter,
}

impl Sweeper {
    /// Removes a file or a folder.
    pub fn of_path(path: &Path) -> io::Result<Self> {
        Self::start(r#"command -p rm -rf -- "$1""#, path.as_os_str())
    }

    /// Sends a process group the signal of that name, and kills what is left of it after `patience`.
    pub(crate) fn of_group(group: Pid, signal: &str, patience: Duration) -> io::Result<Self> {
        let work = format!(
            "kill -{signal} -$1; left={}; while kill -0 -$1; do \
             [ $left -gt 0 ] || {{ kill -KILL -$1; exit; }}; left=$((left - 1)); command -p sleep 1; done",
            patience.as_secs()
        );
        Self::start(&work, group.as_raw_nonzero().to_string().as_ref())
    }

    fn start(work: &str, subject: &OsStr) -> io::Result<Self> {
        let (theirs, lifeline) = io::pipe()?;
        let script = format!("trap '' HUP INT TERM; read -r line; {work}");
        let arguments = ["sh".as_ref(), "-c".as_ref(), script.as_ref(), "playbox-sweeper".as_ref(), subject];
        let (arguments, directory) = (arguments.map(Into::into).into(), Some("/".into()));
        let launch = Launch { program: "/bin/sh".into(), arguments, environment: Vec::new(), directory };
        // It must not hold our output open, and has nothing to say.
        Ok(Self { shell: launch.start([theirs.as_fd(); 3])?, _lifeline: lifeline })
    }
}

impl Drop for Sweeper {
    fn drop(&mut self) {
        let _ = self.shell.group().map(|group| rustix::process::kill_process_group(group, Signal::KILL));
        self.shell.wait(Deadline::after(Duration::from_secs(1)));
    }
}
