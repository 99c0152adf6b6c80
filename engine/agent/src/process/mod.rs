//! The WIT's `process`: finding programs, and running them to their end.

mod locale;
mod program;
mod resident;
mod terminal;

use std::path::PathBuf;

use playbox_spelling::{path_text, text_path};

use crate::context::Context;
use crate::halt::{Outcome, fail, item};
use crate::launch::is_program;
pub use crate::launch::{Launch, Process, Sweeper, dismiss_peers, is_ignored, search_in};
use crate::protocol::{Command, Error, ErrorKind, Event, Output, WHOLE_LIMIT};
use crate::system;
use crate::wait::Deadline;
pub(crate) use program::Program;
pub(crate) use resident::Residents;

type Live<'a, 'b> = Option<&'a mut (dyn FnMut(Event) + 'b)>;

pub(crate) fn run_all(
    context: Context,
    residents: &Residents,
    commands: Vec<Command>,
    mut live: Live,
) -> Outcome<Vec<Result<Output, Error>>> {
    let mut kept = 0;
    let mut run_one = |command: Command| {
        let output = match command.request {
            Some(_) => resident::consult(context, residents, command, live.as_deref_mut())?,
            None => run(context, command, live.as_deref_mut())?,
        };
        kept += output.stdout.len() + output.stderr.len();
        if kept > 2 * WHOLE_LIMIT {
            return fail(ErrorKind::TooLarge, "The programs printed more than 512 MiB in all".to_owned());
        }
        Ok(output)
    };
    commands.into_iter().map(|command| item(run_one(command))).collect()
}

pub(crate) fn run(context: Context, command: Command, mut live: Live) -> Outcome<Output> {
    context.check()?;
    let mut output = Output { started: system::timestamp(), ..Output::default() };
    let mut program = Program::start(context, command)?;
    program.write(&[], true)?;
    // Tells the caller that the program has started.
    if let Some(live) = &mut live {
        live(Event::Stdout(Vec::new()));
    }
    loop {
        let Some(event) = program.next(context, Deadline::NEVER)? else { continue };
        match &event {
            Event::Stdout(bytes) => output.stdout.extend_from_slice(bytes),
            Event::Stderr(bytes) => output.stderr.extend_from_slice(bytes),
            Event::Exited(status) => {
                let now = system::now();
                return Ok(Output { status: *status, ended: now.time, utc_offset: now.utc_offset, ..output });
            }
        }
        if output.stdout.len() + output.stderr.len() > WHOLE_LIMIT {
            return fail(ErrorKind::TooLarge, format!("{} printed more than 256 MiB, and was stopped", program.name));
        }
        if let Some(live) = &mut live {
            live(event);
        }
    }
}

pub(crate) fn find_all(context: Context, programs: &[String]) -> Outcome<Vec<Option<String>>> {
    let find = |program: &String| match program.contains('/') {
        true => Some(context.host.directory.join(text_path(program).into_os_string())).filter(|path| is_program(path)),
        false => search(context, program),
    };
    Ok(programs.iter().map(|program| find(program).map(path_text)).collect())
}

/// Looks on the task's `PATH`. A `PATH` that the command sets plays no part, or it could swap a granted program.
fn search(context: Context, name: &str) -> Option<PathBuf> {
    search_in(context.variable("PATH"), &context.host.directory, name)
}
