//! Watching a child, so that a short one takes a single call.

use std::time::Duration;

use crate::context::Context;
use crate::halt::Outcome;
use crate::process::Program;
use crate::protocol::posix::Progress;
use crate::protocol::{Event, Handle, Milliseconds, READ_LIMIT};
use crate::wait::Deadline;

pub(crate) fn watch(
    context: Context,
    (child, program): (Handle, &mut Program),
    patience: Milliseconds,
    is_eager: bool,
) -> Outcome<Progress> {
    let mut progress = Progress { child, pid: program.pid(), stdout: Vec::new(), stderr: Vec::new(), status: None };
    let mut deadline = Deadline::after(Duration::from_millis(patience));
    while progress.status.is_none() && progress.stdout.len() + progress.stderr.len() < READ_LIMIT as usize {
        match program.next(context, deadline)? {
            Some(Event::Stdout(bytes)) => progress.stdout.extend(bytes),
            Some(Event::Stderr(bytes)) => progress.stderr.extend(bytes),
            Some(Event::Exited(status)) => progress.status = Some(status),
            None => break,
        }
        if is_eager {
            deadline = Deadline::after(Duration::ZERO);
        }
    }
    Ok(progress)
}
