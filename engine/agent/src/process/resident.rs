//! The WIT's `process.consult`: programs that are kept between tasks, each answering one request at a time.

use std::sync::Mutex;

use super::{Live, Program};
use crate::context::Context;
use crate::halt::{Outcome, fail};
use crate::protocol::{Command, ErrorKind, Event, Output, WHOLE_LIMIT};
use crate::wait::Deadline;
use crate::{lock, system};

/// Past this many, the one that has been idle longest is let go.
const MOST_IDLE: usize = 16;

/// The idle programs. One that is dropped sees the end of its input.
#[derive(Default)]
pub(crate) struct Residents(Mutex<Vec<(Identity, Program)>>);

/// All that a program cannot change once it has started.
#[derive(PartialEq)]
struct Identity {
    arguments: Vec<String>,
    directory: Option<String>,
    umask: Option<u32>,
    environment: Vec<(String, String)>,
    first_input: Vec<u8>,
    detached: bool,
}

impl Residents {
    fn take(&self, wanted: &Identity) -> Option<Program> {
        let mut idle = lock(&self.0);
        idle.retain_mut(|(_, program)| program.is_running());
        let position = idle.iter().rposition(|(identity, _)| identity == wanted)?;
        Some(idle.remove(position).1)
    }

    fn keep(&self, identity: Identity, mut program: Program) {
        program.spare(true);
        let mut idle = lock(&self.0);
        idle.push((identity, program));
        let surplus = (idle.len() > MOST_IDLE).then(|| idle.remove(0));
        drop(idle);
        if let Some((_, mut program)) = surplus {
            program.spare(false);
        }
    }
}

/// `live` hears only that the program has begun to answer, and so has read the request.
pub(super) fn consult(
    context: Context,
    residents: &Residents,
    mut command: Command,
    mut live: Live,
) -> Outcome<Output> {
    context.check()?;
    let mut output = Output { started: system::timestamp(), ..Output::default() };
    let request = command.request.take().unwrap_or_default();
    let identity = Identity {
        arguments: command.arguments.clone(),
        directory: command.directory.clone(),
        umask: command.umask,
        environment: [&context.settings.environment[..], &command.environment].concat(),
        first_input: command.stdin.clone(),
        detached: context.settings.detached,
    };
    let start = || Program::start(context, Command { timeout: None, ..command });
    let mut program = residents.take(&identity).map_or_else(start, Ok)?;
    program.spare(identity.detached);
    program.write(&request, false)?;
    loop {
        match program.next(context, Deadline::NEVER)? {
            Some(Event::Stdout(bytes)) => {
                if let Some(live) = live.take() {
                    live(Event::Stdout(Vec::new()));
                }
                let end = bytes.iter().position(|byte| *byte == 0);
                output.stdout.extend_from_slice(&bytes[..end.unwrap_or(bytes.len())]);
                if end.is_some() {
                    residents.keep(identity, program);
                    break;
                }
            }
            Some(Event::Stderr(bytes)) => output.stderr.extend(bytes),
            Some(Event::Exited(status)) => {
                output.status = status;
                break;
            }
            None => {}
        }
        if output.stdout.len() + output.stderr.len() > WHOLE_LIMIT {
            return fail(ErrorKind::TooLarge, format!("{} printed more than 256 MiB, and was stopped", program.name));
        }
    }
    let now = system::now();
    Ok(Output { ended: now.time, utc_offset: now.utc_offset, ..output })
}
