//! The file of an `async` job, which holds its result as Ansible's does.
//!
//! Whoever works on a job holds a lock on its file. So a file with neither a result nor a lock is that of a
//! job which was lost, as in a reboot.

mod keeper;

use std::fs::{DirBuilder, File, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;

use playbox_spelling::text_path;
use serde::{Deserialize, Serialize};

pub use self::keeper::{FLAG, Keeping, Orders, TIMED_OUT, keep};
use crate::Cancel;
use crate::protocol::Error;
use crate::wait::Deadline;

const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);
/// The longest result, which leaves room for its frame.
const LONGEST_RESULT: u64 = super::wire::FRAME_LIMIT as u64 - 64;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Request {
    /// Runs a program that outlives the agent, and leaves its result in the file.
    Start(Box<Orders>),
    /// Makes the file of a job that the controller carries. It counts as running while the session lasts.
    Claim,
    /// Stores this result.
    Finish(String),
    /// Waits at most this long for the job to end.
    Read(Duration),
    Erase,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Report {
    Done,
    /// The program could not be started.
    Unstarted(Error),
    Missing,
    Running,
    Lost,
    /// What the file holds. Ansible may have written it.
    Content(#[serde(with = "serde_bytes")] Vec<u8>),
}

/// After a `Claim`, `lock` has what must be held.
pub fn answer(
    file: &str,
    request: Request,
    keeping: Keeping,
    lock: &mut Option<File>,
    cancel: &Cancel,
) -> Result<Report, Error> {
    let path = text_path(file);
    let (verb, outcome) = match request {
        Request::Start(orders) => ("start the job of", keeper::start(file, *orders, keeping)),
        Request::Claim => ("create", claim(&path).map(|held| *lock = Some(held)).map(|()| Ok(Report::Done))),
        Request::Finish(result) => ("write", replace(&path, &result).map(|_| Ok(Report::Done))),
        Request::Read(patience) => ("read", read(&path, Deadline::after(patience), cancel).map(Ok)),
        Request::Erase => ("remove", found(std::fs::remove_file(&path).map(|()| Report::Done)).map(Ok)),
    };
    outcome.map_err(|error| Error::from_io(format_args!("{verb} {file}"), error))?
}

fn found(outcome: io::Result<Report>) -> io::Result<Report> {
    outcome.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(Report::Missing) } else { Err(error) })
}

/// What a file holds until its job ends. The last key tells it from one of Ansible's, which are never locked.
fn unfinished(path: &Path) -> String {
    let id = path.file_name().unwrap_or_default().display();
    format!(r#"{{"started": true, "finished": false, "ansible_job_id": "{id}", "locked": true}}"#)
}

fn claim(path: &Path) -> io::Result<File> {
    replace(path, &unfinished(path))
}

/// Gives the new file, which is locked from before anyone can see it. A result may hold secrets.
fn replace(path: &Path, content: &str) -> io::Result<File> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let part = folder.join(format!(".playbox-{:016x}", RandomState::new().hash_one(())));
    let mut file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&part)?;
    // Where there are no locks, a reader cannot take one either, and takes the job to be running.
    let _ = file.try_lock();
    let written = file.write_all(content.as_bytes()).and_then(|()| file.sync_data());
    written.and_then(|()| std::fs::rename(&part, path)).inspect_err(|_| drop(std::fs::remove_file(&part)))?;
    Ok(file)
}

fn read(path: &Path, deadline: Deadline, cancel: &Cancel) -> io::Result<Report> {
    let look = || {
        // In this order, since a result is in place before the lock is let go.
        let is_free = File::open(path)?.try_lock_shared().is_ok();
        let mut content = Vec::new();
        File::open(path)?.take(LONGEST_RESULT + 1).read_to_end(&mut content)?;
        match content == unfinished(path).as_bytes() {
            true => Ok(if is_free { Report::Lost } else { Report::Running }),
            false if content.len() as u64 > LONGEST_RESULT => Err(io::ErrorKind::FileTooLarge.into()),
            false => Ok(Report::Content(content)),
        }
    };
    let mut pause = FIRST_PAUSE;
    loop {
        let report = found(look())?;
        if report != Report::Running || deadline.passed() || cancel.sleep(deadline.within(pause)).is_err() {
            return Ok(report);
        }
        pause = LONGEST_PAUSE.min(2 * pause);
    }
}
