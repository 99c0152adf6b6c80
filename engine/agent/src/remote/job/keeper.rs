//! The process that runs a job's program, holds it to its time limit and stores its result. It needs
//! neither the agent that started it nor the controller.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use playbox_spelling::text_path;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Report, claim, replace};
use crate::process::Launch;
use crate::protocol::{Call, Command, Error, Output, Reply, SessionSettings, Timestamp, decode};
use crate::wait::Deadline;
use crate::{Agent, Cancel, NoSources, Session, system};

/// Makes the agent's program a keeper, which reads its orders on its input.
pub const FLAG: &str = "--keep-job";
/// The `msg` of a job that ran past its limit, as Ansible words it.
pub const TIMED_OUT: &str = "Timeout exceeded";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Orders {
    pub settings: SessionSettings,
    pub command: Command,
    /// Where relative paths start.
    pub directory: String,
    pub limit: Duration,
    /// A JSON object, with the part of the result that does not depend on how the program ends.
    pub known: String,
    /// Whether line breaks are taken off the end of its output.
    pub strips: bool,
}

/// What a keeper is.
#[derive(Clone, Copy)]
pub enum Keeping {
    /// A copy of this program, which is the agent's.
    Process,
    Thread,
}

type Answer = Result<Report, Error>;

/// Returns once the program has started, or could not.
pub(super) fn start(file: &str, orders: Orders, keeping: Keeping) -> io::Result<Answer> {
    let (mut ours, theirs) = UnixStream::pair()?;
    match keeping {
        Keeping::Thread => drop(std::thread::Builder::new().spawn(|| keep(theirs))?),
        Keeping::Process => {
            // The agent's file may have been removed, or never have existed.
            let own = Some(PathBuf::from("/proc/self/exe")).filter(|path| path.exists());
            let launch = Launch {
                program: own.map_or_else(std::env::current_exe, Ok)?,
                arguments: std::env::args_os().take(1).chain([FLAG.into()]).collect(),
                environment: std::env::vars_os().collect(),
                directory: None,
            };
            let mut process = launch.start([theirs.as_fd(); 3])?;
            drop(theirs);
            std::thread::Builder::new().spawn(move || process.wait(Deadline::NEVER))?;
        }
    }
    ours.write_all(&postcard::to_stdvec(&(file, orders)).map_err(io::Error::other)?)?;
    ours.shutdown(Shutdown::Write)?;
    receive(&ours)
}

fn receive<T: serde::de::DeserializeOwned>(mut stream: &UnixStream) -> io::Result<T> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes)?;
    decode(&bytes).map_err(|_| io::Error::other("its keeper ended"))
}

/// Does the job that `starter` orders.
pub fn keep(starter: UnixStream) -> io::Result<()> {
    let (file, orders): (String, Orders) = receive(&starter)?;
    let tell = |answer: Answer| {
        let _ = (&starter).write_all(&postcard::to_stdvec(&answer).unwrap_or_default());
        let _ = starter.shutdown(Shutdown::Both);
    };
    let path = text_path(&file);
    let claimed = claim(&path).map_err(|error| Error::from_io(format_args!("create {file}"), error));
    let Ok(_lock) = claimed.map_err(|error| tell(Err(error))) else { return Ok(()) };
    let Orders { settings, command, directory, limit, known, strips } = orders;
    let agent = Arc::new(Agent::new(text_path(&directory)));
    let session = Session::new(agent, SessionSettings { detached: true, ..settings });
    let mut has_started = false;
    let mut note_start = |_| {
        if !std::mem::replace(&mut has_started, true) {
            tell(Ok(Report::Done));
        }
    };
    let call = Call::Run { commands: vec![command], live: true };
    let outcome = match session.call(call, &mut NoSources, &mut note_start, &Cancel::new().with_timeout(limit)) {
        Reply::Ran(mut outputs) => outputs.pop(),
        _ => None,
    };
    let ending = match outcome {
        Some(Err(error)) if !has_started => {
            tell(Ok(Report::Unstarted(error)));
            return Ok(());
        }
        Some(Ok(output)) => describe(output, strips),
        Some(Err(error)) => json!({"failed": true, "changed": true, "msg": error.message}),
        None => json!({"failed": true, "msg": TIMED_OUT}),
    };
    let mut result: Map<String, Value> = serde_json::from_str(&known)?;
    if let Value::Object(ending) = ending {
        result.extend(ending);
    }
    replace(&path, &Value::Object(result).to_string()).map(drop)
}

/// The keys by which Ansible reports a program.
fn describe(output: Output, strips: bool) -> Value {
    let text = |bytes| {
        let mut text = playbox_spelling::into_text(bytes);
        text.truncate(if strips { text.trim_end_matches(['\r', '\n']).len() } else { text.len() });
        text
    };
    let microseconds = |time: Timestamp| time.seconds * 1_000_000 + i64::from(time.nanoseconds / 1000);
    let taken = (microseconds(output.ended) - microseconds(output.started)).max(0);
    let (seconds, failed) = (taken / 1_000_000, output.status != 0);
    json!({
        "changed": true,
        "failed": failed,
        "rc": output.status,
        "stdout": text(output.stdout),
        "stderr": text(output.stderr),
        "start": system::local_moment(output.started),
        "end": system::local_moment(output.ended),
        "delta": format!("{}:{:02}:{:02}.{:06}", seconds / 3600, seconds / 60 % 60, seconds % 60, taken % 1_000_000),
        "msg": if failed { "The command exited with a non-zero return code." } else { "" },
    })
}
