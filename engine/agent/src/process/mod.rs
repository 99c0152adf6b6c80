//! The WIT's `process`: finding programs, and running them to their end.

mod locale;
mod program;
mod resident;
mod spawn;
mod sweeper;
mod terminal;

use std::path::{Path, PathBuf};

use playbox_spelling::{path_text, text_path};

use crate::halt::{Outcome, fail, item};
use crate::protocol::{Command, Error, ErrorKind, Event, Output, WHOLE_LIMIT};
use crate::session::Context;
use crate::system;
use crate::wait::Deadline;
pub(crate) use program::Program;
pub(crate) use resident::Residents;
pub use spawn::{Launch, Process, dismiss_peers, is_ignored};
pub use sweeper::Sweeper;

const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
const SYSTEM_FOLDERS: [&str; 3] = ["/sbin", "/usr/sbin", "/usr/local/sbin"];

type Live<'a, 'b> = Option<&'a mut (dyn FnMut(Event) + 'b)>;

pub(crate) fn run_all(context: Context, commands: Vec<Command>, mut live: Live) -> Outcome<Vec<Result<Output, Error>>> {
    let mut kept = 0;
    let mut run_one = |command| {
        let output = run(context, command, live.as_deref_mut())?;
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
    if command.request.is_some() {
        return resident::consult(context, command, live);
    }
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
        true => Some(context.agent.directory.join(text_path(program).into_os_string())).filter(|path| is_program(path)),
        false => search(context, program),
    };
    Ok(programs.iter().map(|program| find(program).map(path_text)).collect())
}

/// Looks on the task's `PATH`. A `PATH` that the command sets plays no part, or it could swap a granted program.
fn search(context: Context, name: &str) -> Option<PathBuf> {
    search_in(context.variable("PATH"), &context.agent.directory, name)
}

/// Looks for a program on `path`, whose relative folders start at `directory`, and then in the `sbin` folders.
pub fn search_in(path: Option<&str>, directory: &Path, name: &str) -> Option<PathBuf> {
    let folders = path.unwrap_or(DEFAULT_PATH).split(':').filter(|folder| !folder.is_empty()).chain(SYSTEM_FOLDERS);
    let name = text_path(name).into_os_string();
    folders.map(|folder| directory.join(text_path(folder).into_os_string()).join(&name)).find(|path| is_program(path))
}

pub(crate) fn find_python(directory: &Path) -> Option<String> {
    let path = std::env::var_os("PATH").map(path_text);
    crate::protocol::PYTHONS.iter().find_map(|name| search_in(path.as_deref(), directory, name)).map(path_text)
}

fn is_program(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok() && path.is_file()
}
