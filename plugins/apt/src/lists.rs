//! The lists of available packages, which `apt-get update` fetches.

use playbox_sdk::process::{Command, Output};
use playbox_sdk::{Result, Task, clock, fail, log};

use crate::Arguments;

/// Ubuntu touches this after every update. Elsewhere, the folder's own time has to do.
const STAMP: &str = "/var/lib/apt/periodic/update-success-stamp";
const FOLDER: &str = "/var/lib/apt/lists";

pub struct Lists {
    /// When they last changed, in seconds and then in full.
    modified: String,
    exist: bool,
    /// The time by the machine's clock.
    now: i64,
    pub updated: bool,
}

impl Lists {
    /// A program, so that it can share a round trip with the search for packages.
    pub fn query() -> Command {
        Command::observing("stat").arguments(["-L", "-c", "%Y %y %n", STAMP, FOLDER])
    }

    pub fn parse(output: &Output) -> Self {
        let text = output.stdout_text();
        let modified = text.lines().next().unwrap_or_default().to_owned();
        Self { modified, exist: text.contains(FOLDER), now: output.started.seconds, updated: false }
    }

    fn seconds(&self) -> i64 {
        self.modified.split(' ').next().and_then(|seconds| seconds.parse().ok()).unwrap_or(0)
    }

    pub fn refresh(self, task: &mut Task, arguments: &Arguments) -> Result<Self> {
        let age = self.now - self.seconds();
        let due = match arguments.cache_valid_time {
            0 => arguments.update_cache == Some(true),
            valid_time => age > valid_time,
        };
        if !due && self.exist {
            return Ok(self);
        }
        if task.unless_check(|task| update(task, arguments))?.is_none() {
            return Ok(Self { updated: true, ..self });
        }
        let after = Self::parse(&Self::query().output()?);
        Ok(Self { updated: after.modified != self.modified, ..after })
    }

    pub fn report(&self, task: &mut Task) {
        task.set("cache_updated", self.updated);
        task.set("cache_update_time", self.seconds());
    }
}

fn update(task: &mut Task, arguments: &Arguments) -> Result {
    let command = Command::changing("apt-get").untranslated().arguments(["-q", "update"]);
    let mut failures = 0;
    loop {
        let output = command.output()?;
        let complaint = output.stderr_text();
        // A source that cannot be reached is only a warning to apt, which then carries on with stale lists.
        if output.succeeded() && !complaint.contains("Failed to fetch") {
            return Ok(());
        }
        // Unlike dpkg's lock, apt cannot be told to wait for the lock on its lists.
        if complaint.contains("Could not get lock") && (clock::elapsed() / 1000).cast_signed() < arguments.lock_timeout
        {
            log::progress("waiting for apt's lock");
            clock::sleep(1000);
            continue;
        }
        failures += 1;
        if failures >= arguments.update_cache_retries || complaint.contains("Permission denied") {
            task.set_output(&output);
            fail!("Failed to update apt cache after {failures} retries: {}", complaint.trim());
        }
        let seconds = (1_i64 << (failures - 1).min(30)).min(arguments.update_cache_retry_max_delay).max(0);
        // The jitter keeps a fleet from coming back to a struggling mirror all at once.
        let jitter = clock::random(1).first().map_or(0, |byte| u64::from(*byte) * 4);
        log::progress("waiting to fetch the lists again");
        clock::sleep(seconds.unsigned_abs() * 1000 + jitter);
    }
}
